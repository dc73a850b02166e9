"""The fences around a pipeline's source."""

import logging
from collections.abc import Collection, Iterable
from functools import partial

from airflow_provider_repl.databases.fences import Fences
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.cutover import Fence
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.extracts import read_extract
from airflow_provider_repl.replication.table.locking import retry_on_lock_timeout

log = logging.getLogger(__name__)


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


def erect(link: Link, attempt: str, tables: Iterable[Name], *, passing: str | None) -> None:
    """Those of an earlier attempt are lifted only once ours stand."""
    earlier = on_source(link)
    for table in tables:
        fence = Fence(table, link.source.capture_id(table), attempt)
        retry_on_lock_timeout(str(table), partial(link.source_fences.erect, fence, passing))
    lift(link.source_fences, earlier)


def lift(fences: Fences, which: Iterable[Fence]) -> None:
    for fence in which:
        retry_on_lock_timeout(str(fence.table), partial(fences.lift, fence))


def await_writers(link: Link) -> None:
    tables = [link.names.on_source(table) for table in link.pipeline.tables]
    retry_on_lock_timeout("The source", partial(link.source_fences.await_writers, tables))


def refuse_breach(link: Link, attempt: str, fenced: Collection[Name]) -> None:
    standing = {fence.table for fence in on_source(link, attempt) if fence.stands}
    if fallen := [str(table) for table in fenced if table not in standing]:
        raise PermanentError(
            f"Someone has dropped or disabled the fence on {', '.join(fallen)}. "
            "Leave the triggers alone, and run the cutover again."
        )
    if len(fenced) < len(link.pipeline.tables):
        await_writers(link)


def remove_capture(link: Link) -> None:
    """Remove the pipeline's capture, where this account may. `status` tells of the rest."""
    installer, captures = link.source.installer, link.source.captures()
    for table in link.pipeline.tables:
        capture = captures.get(link.names.table_id(table))
        if capture and installer.may_mend(read_extract(link, table)):
            remove = partial(installer.together([capture]).remove, force=True)
            retry_on_lock_timeout(table.label, remove)
