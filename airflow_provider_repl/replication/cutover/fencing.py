"""The fences around a pipeline's source."""

import logging
import time
from collections.abc import Callable, Collection, Iterable
from functools import partial

from airflow_provider_repl.databases.fences import Fences
from airflow_provider_repl.errors import LockTimeout, PermanentError
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.cutover import Fence
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.extracts import read_extract
from airflow_provider_repl.replication.table.locking import retry_on_lock_timeout

log = logging.getLogger(__name__)

_WAITS = 5
_PAUSE_SECONDS = 0.2


class Patience:
    """The time that one window may lose to locks, in all. The application waits meanwhile."""

    def __init__(self, link: Link) -> None:
        self._seconds = _WAITS * link.pipeline.timeouts.lock.total_seconds()

    def retry(self, attempt: Callable[[], object]) -> None:
        while True:
            began = time.monotonic()
            try:
                attempt()
                return
            except LockTimeout:
                self._seconds -= time.monotonic() - began + _PAUSE_SECONDS
                if self._seconds < 0:
                    raise
                time.sleep(_PAUSE_SECONDS)


def on_source(link: Link, attempt: str | None = None) -> list[Fence]:
    """List this pipeline's fences, or those of one attempt."""
    return [
        fence
        for fence in link.source_fences.find()
        if fence.table_id == link.source.capture_id(fence.table)
        and attempt in (None, fence.attempt)
    ]


def on_target(link: Link) -> list[Fence]:
    """List the fences that a cutover the other way has left on the tables that we write."""
    tables = {link.names.on_target(table) for table in link.pipeline.tables}
    return [fence for fence in link.target_fences.find() if fence.table in tables]


def erect(
    link: Link, attempt: str, tables: Iterable[Name], passing: str | None, patience: Patience
) -> None:
    for table in tables:
        fence = Fence(table, link.source.capture_id(table), attempt)
        patience.retry(partial(link.source_fences.erect, fence, passing))


def lift(fences: Fences, which: Iterable[Fence]) -> None:
    """One table that is in use keeps no other fenced."""
    standing = list(which)

    def lift_each() -> None:
        errors = {}
        for fence in standing:
            try:
                fences.lift(fence)
            except (LockTimeout, PermanentError) as error:
                errors[fence] = error
        standing[:] = errors
        if standing:
            raise errors[standing[0]]

    retry_on_lock_timeout("A fenced table", lift_each)


def await_locks(link: Link, *, with_way_back: bool) -> None:
    """Wait, before the window and blocking nobody, for whatever the window would wait for."""
    tables = link.pipeline.tables
    sides = [(link.source_fences, link.names.on_source)]
    if with_way_back or on_target(link):
        sides.append((link.target_fences, link.names.on_target))
    for fences, name_of in sides:
        names = [name_of(table) for table in tables]
        fences.await_upkeep(names)
        fences.await_writers(names)


def await_writers(link: Link, patience: Patience) -> None:
    tables = [link.names.on_source(table) for table in link.pipeline.tables]
    patience.retry(partial(link.source_fences.await_writers, tables))


def refuse_breach(link: Link, attempt: str, fenced: Collection[Name], patience: Patience) -> None:
    standing = {fence.table for fence in on_source(link, attempt) if fence.stands}
    if fallen := [str(table) for table in fenced if table not in standing]:
        raise PermanentError(
            f"Someone has dropped or disabled the fence on {', '.join(fallen)}. "
            "Leave the triggers alone, and run the cutover again."
        )
    if len(fenced) < len(link.pipeline.tables):
        await_writers(link, patience)


def remove_capture(link: Link) -> None:
    """Remove the pipeline's capture, where this account may. `status` tells of the rest."""
    installer, captures = link.source.installer, link.source.captures()
    for table in link.pipeline.tables:
        capture = captures.get(link.names.table_id(table))
        if capture and installer.may_mend(read_extract(link, table)):
            remove = partial(installer.together([capture]).remove, force=True)
            retry_on_lock_timeout(table.label, remove)
