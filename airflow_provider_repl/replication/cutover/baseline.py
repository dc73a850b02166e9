"""Proves the target equal to the source, at a cost that follows the changes and not the tables.

Drains first begin to keep the keys that they deliver, and only then is every row compared. So a row
has been found equal, or its key waits in the log, or its key is kept. The kept keys are compared in
rounds, each under a new mark, and the last round, behind the fence, has only the latest few.
"""

import logging
from collections.abc import Iterator, Mapping
from contextlib import suppress
from secrets import token_hex

from airflow_provider_repl.errors import Busy, PermanentError, ReplError, Resyncing
from airflow_provider_repl.model.cutover import MARK, Baseline
from airflow_provider_repl.model.state import State
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.cutover import report
from airflow_provider_repl.replication.cutover.attempt import States, changing
from airflow_provider_repl.replication.drain import drain
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.cutover_health import refuse_closed
from airflow_provider_repl.replication.table.diagnose import TargetSide, diagnose
from airflow_provider_repl.replication.table.locking import locked
from airflow_provider_repl.replication.table.replica import Replica, not_installed
from airflow_provider_repl.replication.verify import Difference, verify_or_pass_over
from airflow_provider_repl.replication.verify.comparer import Comparer
from airflow_provider_repl.replication.verify.results import Omission
from airflow_provider_repl.rows.row_hashes import KeySet, Suspect

log = logging.getLogger(__name__)

Marks = Mapping[str, list[str]]
"""By table id."""

_KEYS_AT_ONCE = 10_000
_LAST_DRAINS = 3
_REPAIR = "Run `airflow-repl verify --repair`, and then the cutover again."


def take(link: Link, *, afresh: bool) -> None:
    """Compare every row of the tables that have no baseline yet, or of all."""
    own, ids = token_hex(4), {link.names.table_id(table): table for table in link.pipeline.tables}
    with changing(link) as states:
        refuse_unfit(link, states)
        wanted = [s for s in states.values() if afresh or not (s.baseline and s.baseline.result)]
        for state in wanted:
            if state.cutover:
                raise PermanentError(
                    "A cutover of this pipeline is under way. Unless it is still running, run it "
                    "again to finish it, or `cutover --abort`."
                )
            marks = [MARK + own] if ids[state.id].mode == "mirror" else []
            kept = state.baseline.kept if state.baseline else 0  # those stay in the log too
            state.baseline = Baseline(id=own, marks=marks, kept=kept)
    try:
        for state in wanted:
            _verify(link, ids[state.id], own)
    except PermanentError:
        with suppress(ReplError), changing(link) as states:  # or keys would be kept for ever
            for state in states.values():
                if state.baseline and state.baseline.id == own:
                    state.baseline = None
        raise


def _verify(link: Link, table: Table, own: str) -> None:
    found, table_id = verify_or_pass_over(link, table), link.names.table_id(table)
    if found.differing:
        raise PermanentError(f"{found}. {_REPAIR}")
    if found.caveat and table.mode == "mirror":
        raise PermanentError(f"{table.label}: {found.caveat}")
    with locked(link, [table_id]) as states:
        state = states[table_id]
        if _baseline(state).id != own:
            raise Busy("Another worker has begun to prepare this cutover. Let that one finish.")
        _baseline(state).result = report.comparison(found)
        link.target.store.save(state)


def new_mark(link: Link) -> Marks:
    """Have drains keep keys under a new mark, and return the earlier ones."""
    mark, earlier = MARK + token_hex(4), {}
    with changing(link) as states:
        for state in states.values():
            refuse_closed(state)
            if marks := _baseline(state).marks:
                earlier[state.id] = list(marks)
                marks.append(mark)
    return earlier


def compare(link: Link, marks: Marks, *, final: bool = False) -> None:
    """Compare the rows whose keys were kept under these marks, and strike the marks off.

    A drain must have ended since the last that could use them, or it might still add keys.

    :param final: no change is expected any more. Otherwise one that waits gets the new mark.
    """
    counts = {
        table_id: _compare(Replica.loaded(link, table), marks[table_id], final=final)
        for table in link.pipeline.tables
        if (table_id := link.names.table_id(table)) in marks
    }
    with changing(link) as states:
        for table_id, count in counts.items():
            baseline = _baseline(states[table_id])
            baseline.marks = [mark for mark in baseline.marks if mark not in marks[table_id]]
            baseline.keys_compared += count


def _compare(replica: Replica, marks: list[str], *, final: bool) -> int:
    comparer, label = Comparer(replica), replica.table.label
    translator = comparer.translator
    with KeySet(translator.identity) as keys:
        keys.add(Suspect(translator.target_key(key)) for key in _changed_keys(replica, marks))
        for _, outcome in comparer.confirm(keys.batches(_KEYS_AT_ONCE)):
            if isinstance(outcome, Difference):
                raise PermanentError(f"{label}: the target has a row wrong, {outcome}. {_REPAIR}")
            if final and outcome is Omission.WAITING:
                raise _still_written(label)
        return len(keys)


def _changed_keys(replica: Replica, marks: list[str]) -> Iterator[list[str | None]]:
    """Yield the keys that are kept under these marks, or wait."""
    source = replica.link.source
    with source.transaction():
        for mark in marks:
            for batch in source.log.waiting_keys(replica.extract, mark):
                yield from batch.rows()


def drain_out(link: Link) -> None:
    """Drain until the logs are empty. A scheduled drain can make ours leave its rows in them."""
    captures = link.source.captures()
    for drains_left in reversed(range(_LAST_DRAINS + 1)):
        behind = [
            table
            for table in link.pipeline.tables
            if (capture := captures.get(link.names.table_id(table)))
            and link.source.log.backlog(capture, 1).rows
        ]
        if not behind:
            return
        if not drains_left:
            raise _still_written(behind[0].label)
        drain(link, behind)


def refuse_unfit(link: Link, states: States) -> list[Replica]:
    """Raise unless every table drains, whole. The caller holds their locks."""
    captures, replicas = link.source.captures(), []
    for table in link.pipeline.tables:
        state = states.get(link.names.table_id(table))
        if state is None:
            raise not_installed(table)
        refuse_closed(state)
        found = diagnose(link, table, captures.get(state.id), TargetSide.read(link, table, state))
        if found.obstacle and found.obstacle.error:
            raise found.obstacle.error
        if state.resync:
            raise Resyncing(f"{table.label} is being copied. Cut over when that is done.")
        if found.verdict:
            raise Busy(f"{table.label}: {found.verdict.reason} just now. Try again.")
        if link.target.store.rejections(state.id):
            raise PermanentError(
                f"{table.label} has rows in quarantine, which the target lacks. "
                "`airflow-repl status` says how to deliver them."
            )
        assert found.replica
        replicas.append(found.replica)
    if left := states.keys() - {replica.state.id for replica in replicas}:
        raise PermanentError(
            f"{states[min(left)].label} is installed, and the file no longer lists it. "
            "List it again, or run `airflow-repl install --prune`."
        )
    return replicas


def refuse_changes(link: Link, states: States) -> None:
    """Raise unless every row has been found equal, and none has changed since."""
    for replica in refuse_unfit(link, states):
        baseline = _baseline(replica.state)
        if baseline.result is None:
            raise _void(replica.state)
        waiting = link.source.log.backlog(replica.capture, 1).rows
        if waiting or sum(1 for _ in _changed_keys(replica, baseline.marks)):
            raise _still_written(replica.table.label)


def _baseline(state: State) -> Baseline:
    if state.baseline is None:
        raise _void(state)
    return state.baseline


def _void(state: State) -> ReplError:
    return PermanentError(
        f"{state.label}: a resync, an abort or `cap_rows` has voided the preparation. "
        "Run the cutover again."
    )


def _still_written(label: str) -> ReplError:
    return PermanentError(
        f"{label} changed on the source during the cutover. Stop every writer that no fence keeps "
        "out, and any repair or backfill, and run the cutover again."
    )
