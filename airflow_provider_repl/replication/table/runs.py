"""The history of runs that `status` shows."""

import logging
import socket
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from airflow_provider_repl.errors import (
    Busy,
    CutOver,
    NeedsResync,
    PermanentError,
    ReplError,
    TransientError,
)
from airflow_provider_repl.model.records import Run
from airflow_provider_repl.model.state import State, now
from airflow_provider_repl.pipeline import ArchiveTable, Table
from airflow_provider_repl.replication.link import Link

log = logging.getLogger(__name__)


def record(link: Link, state: State, action: str, started_at: datetime, **outcome: Any) -> None:
    ended_at = now()
    seconds = (ended_at - started_at).total_seconds()
    identity = (state.id, state.pipeline, state.label, action, started_at)
    run = Run(*identity, seconds, socket.gethostname(), **outcome)
    expired = ended_at - link.pipeline.keep_runs
    link.target.store.add_run(run, prune_before=expired)
    if action in ("resync", "verify"):  # which are rare enough to afford a scan
        link.target.store.prune_forgotten_runs(state.pipeline, expired)


@contextmanager
def failures_recorded(
    link: Link, tables: Sequence[Table], action: str, chunk: int | None = None
) -> Iterator[None]:
    """:param chunk: the number of the resync's chunk that is being copied"""
    started_at = now()
    try:
        yield
    except (Busy, CutOver):
        raise
    except (PermanentError, TransientError) as error:
        if isinstance(error, NeedsResync) and error.automatic:
            raise  # no failure: a resync follows, and `diagnose` shows the gap until then
        if isinstance(error, TransientError):
            link.close()  # either session may be the broken one
        try:
            for state in labelled_states(link, tables).values():
                record(link, state, action, started_at, error=str(error))
                if state.resync and chunk is not None:
                    link.target.store.fail_chunk(state.id, state.resync.id, chunk)
        except ReplError as second:
            link.close_target()
            log.info("The target could not record the failure: %s", second)
        raise


def runs_of(state: State, runs: Iterable[Run]) -> list[Run]:
    """Pick those of this installation of a table, oldest first."""
    ours = (run for run in runs if run.table_id == state.id)
    recent = (run for run in ours if run.ended_at >= (state.installed_at or run.ended_at))
    return sorted(recent, key=lambda run: run.ended_at)


def by_table(runs: Iterable[Run]) -> defaultdict[str, list[Run]]:
    sorted_out = defaultdict(list)
    for run in runs:
        sorted_out[run.table_id].append(run)
    return sorted_out


def known_differences(state: State, runs: Iterable[Run]) -> int:
    """Count what the last verify left differing, unless a resync or a whole pass has followed."""
    whole = [r for r in runs_of(state, runs) if r.action in ("verify", "resync") and not r.error]
    if not whole or (state.last_pass and state.last_pass.whole_at > whole[-1].ended_at):
        return 0
    return whole[-1].differences


def state_by_label(link: Link, states: dict[str, State], table: Table) -> State | None:
    return labelled_states(link, [table], states).get(table)


def labelled_states(
    link: Link, tables: Sequence[Table], states: dict[str, State] | None = None
) -> dict[Table, State]:
    """Find tables' states without asking the source.

    :param states: all that the target has, if the caller has read them
    """
    if states is None and tables:
        store = link.target.store
        states = store.states_naming(tables[0].label) if len(tables) == 1 else store.states()
    known = {(s.pipeline, s.label, s.archive): s for s in reversed((states or {}).values())}
    wanted = {t: (link.pipeline.name, t.label, isinstance(t, ArchiveTable)) for t in tables}
    return {table: known[key] for table, key in wanted.items() if key in known}
