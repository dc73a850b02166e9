"""Takes back a cutover that has not swapped."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from airflow_provider_repl.errors import CutOver, PermanentError, ReplError
from airflow_provider_repl.replication.cutover import fencing
from airflow_provider_repl.replication.cutover.attempt import (
    Attempt,
    Superseded,
    changing,
    is_swapped,
    states_of,
)
from airflow_provider_repl.replication.cutover.way_back import NoWayBack, way_back_over
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.cutover_health import refuse_closed
from airflow_provider_repl.replication.table.tokens import new_token

log = logging.getLogger(__name__)


def abort(link: Link, back: Link | None = None) -> bool:
    """Open the source, and stop keeping keys. Return whether there was anything to take back."""
    if is_swapped(link):
        raise PermanentError(
            f"The cutover of {link.pipeline.name} is past its swap, and cannot be aborted. Run it "
            "again if it has not finished. To fall back, run the cutover of its way back."
        )
    way_back, fences = way_back_over(link, back), fencing.on_source(link)
    with changing(link) as states:
        for state in states.values():
            refuse_closed(state)
        found = any(state.cutover_stage for state in states.values())
        fenced = any(state.cutover for state in states.values())
        for state in states.values():
            state.baseline = None  # without which nothing swaps
    # With no table installed, a fence is that of a finished cutover.
    if fenced or (fences and states):
        undo(link, way_back)
    with link.target.begin(states, new_token()) as lock, lock.kept_alive():
        if not any(state.cutover_stage for state in lock.states.values()):  # or another has begun
            way_back.forget()
    return found or bool(fences and states)


def undo(link: Link, way_back: NoWayBack, only: str | None = None) -> None:
    """Lift the fences, and remove the way back's capture. A preparation stays good.

    :param only: give up if this is no longer the attempt under way
    """
    # 1. Take the attempt's place, so that it can neither swap nor put up another fence.
    undoing = Attempt(link)
    undoing.begin(succeeding=only)
    # 2. If our turn has lasted until after we looked, every fence that we saw is of a dead attempt.
    fences = fencing.on_source(link)
    with undoing.holding():
        fencing.lift(link.source_fences, fences)
        way_back.disarm()
    # 3. Until now `status` says that the source may be fenced, and a crash leaves it saying so.
    undoing.end()


@contextmanager
def undone_on_failure(attempt: Attempt, way_back: NoWayBack) -> Iterator[None]:
    """The application comes first, so a cutover that fails or is told to stop opens the source."""
    try:
        yield
    except BaseException as error:  # Airflow's timeout is no Exception, and nor is Ctrl-C
        _take_back(attempt, way_back, error)
        raise


def _take_back(attempt: Attempt, way_back: NoWayBack, error: BaseException) -> None:
    link = attempt.link
    if not isinstance(error, Exception):
        link.cancel()  # or a statement that still runs could put up one more fence
    link.close()  # either session may be the broken one
    way_back.close()
    try:
        if not attempt.may_have_swapped:
            # This needs no target, which may be what has failed.
            fencing.lift(link.source_fences, fencing.on_source(link, attempt.id))
        with suppress(Superseded):
            undo(link, way_back, only=attempt.id)
            log.warning("The cutover is undone, and the source takes writes.")
    except CutOver as swapped:
        log.warning("%s", swapped)
    except ReplError as second:
        link.close()
        log.error("Run the cutover again, or `cutover --abort`: it is not undone, as %s", second)


def undo_if_unprepared(link: Link, way_back: NoWayBack) -> None:
    """An attempt that died may have left the source fenced, and comparing every row takes long."""
    states = states_of(link).values()
    if any(s.cutover for s in states) and not all(s.baseline and s.baseline.result for s in states):
        undo(link, way_back)
