"""Which units have nothing to write, and so can share one drain without holding each other up."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.state import Phase, State
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.drain.feed import Feed
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.capturing import capturing
from airflow_provider_repl.replication.table.replica import find_captures

# A drain takes a lock for each capture, and the application shares the source's room for locks.
_AT_ONCE = 1000
_PURGED_AT_ONCE = 250


def likely_idle(link: Link, units: Iterable[Sequence[Table]]) -> list[list[Table]]:
    """Gather into batches the units that seem idle. It is only a guess, made without locks.

    It keeps the shared drain from waiting for tables that another worker is likely to hold.
    """
    units = list(units)
    logged = (t for unit in units for t in unit if capturing(link.source, t).has_log)
    captures = find_captures(link, link.names.found(logged))
    states = link.target.store.states([capture.id for capture in captures.values()])
    resting = {table: each for table, each in captures.items() if _rests(states.get(each.id))}
    empty = set()
    with link.source.catalog.looking_at(capture.table for capture in resting.values()):
        for table, capture in resting.items():
            with suppress(PermanentError):  # its own drain says why
                if not link.source.log.backlog(capture, 1).rows:
                    empty.add(table)
    most = _PURGED_AT_ONCE if link.pipeline.keep_log else _AT_ONCE
    batches: list[list[Table]] = []
    for unit in filter(empty.issuperset, units):
        if not batches or len(batches[-1]) + len(unit) > most:
            batches.append([])
        batches[-1] += unit
    return batches


def _rests(state: State | None) -> bool:
    return bool(state and state.phase is Phase.READY and not (state.resync or state.cleanup))


def admit_idle(link: Link, feeds: Sequence[Feed]) -> list[Feed]:
    """In place of `refuse_obstacles`: leave out each unit that cannot drain, or has work.

    This snapshot keeps no lock on the application's tables, so it records no change of theirs.
    """
    captures, idle = link.source.captures([feed.state.id for feed in feeds]), set()
    for feed in feeds:
        with suppress(PermanentError):
            found = feed.diagnose(captures.get(feed.state.id))
            if found.replica and found.backlog and not (found.obstacle or found.verdict):
                feed.replica, feed.backlog = found.replica, found.backlog
                retries = any(each.image is not None for each in feed.target.quarantined)
                unchanged = found.replica.fingerprint == feed.state.fingerprint
                if unchanged and not (found.backlog.rows or retries):
                    idle.add(feed.table)
    units = link.pipeline.units(idle).values()
    admitted = {table for unit in units if idle.issuperset(unit) for table in unit}
    return [feed for feed in feeds if feed.table in admitted]
