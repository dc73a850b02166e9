"""The one judge of whether a table can drain, and if not, why.

A drain asks under the table's lock and inside its snapshot, and acts on the answer. The sensor,
`status` and the page ask through `survey`, which takes no lock.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from airflow_provider_repl.errors import NotInstalled, Paused, Resyncing
from airflow_provider_repl.model.capture import COMPARED, BacklogSize, Capture
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.conditions import Bound, Condition, OneOf, owned
from airflow_provider_repl.model.facts import Fact
from airflow_provider_repl.model.records import Chunk, Rejection, Run
from airflow_provider_repl.model.state import Phase, Resync, State, now
from airflow_provider_repl.pipeline import Table, match_name
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table import partitions, tokens
from airflow_provider_repl.replication.table.capturing import capturing
from airflow_provider_repl.replication.table.cutover_health import closed
from airflow_provider_repl.replication.table.edits import moved_log
from airflow_provider_repl.replication.table.fingerprints import Change, Verdict
from airflow_provider_repl.replication.table.health import Health, Problem
from airflow_provider_repl.replication.table.planning import Destination
from airflow_provider_repl.replication.table.replica import Replica, needs_resync, not_installed
from airflow_provider_repl.replication.table.runs import by_table

BY_HAND = "by hand"
"""Why a capture is paused, unless the cap did it."""
STALLED = timedelta(minutes=15)
"""A table that waits for a copy asks for another worker after this long without progress."""


@dataclass(frozen=True)
class TargetSide:
    """What the target says of a table. It is read first, so that no snapshot waits for it."""

    state: State
    destination: Destination
    emptied: bool
    """It had rows after the last drain, and has none now."""
    chunks: Sequence[Chunk]
    """Of the resync under way."""
    failure: Run | None
    """The error that this resync has not got past."""
    quarantined: Sequence[Rejection]

    @classmethod
    def read(
        cls, link: Link, table: Table, state: State, runs: Sequence[Run] | None = None
    ) -> "TargetSide":
        return cls.read_all(link, {table: state}, runs)[table]

    @classmethod
    def read_all(
        cls, link: Link, states: Mapping[Table, State], runs: Sequence[Run] | None = None
    ) -> dict[Table, "TargetSide"]:
        """:param runs: the pipeline's last runs, if the caller has them"""
        store = link.target.store
        with link.looking_at_target(states):
            places = {table: Destination.of(link, table) for table in states}
        left = {t: rows for t, s in states.items() if (rows := _rows_left(s, places[t]))}
        kept = dict(zip(left, link.target.reader.have_rows(list(left.values())), strict=True))
        chunks = store.chunks_of({s.id: s.resync.id for s in states.values() if s.resync})
        rejections = store.rejections_of([state.id for state in states.values()])
        if runs is None:
            copying = any(state.phase is not Phase.READY for state in states.values())
            runs = store.last_runs(link.pipeline.name) if copying else []
        runs_by_table, sides = by_table(runs), {}
        for table, state in states.items():
            emptied, its_chunks = not kept.get(table, True), chunks.get(state.id, [])
            side = cls(state, places[table], emptied, its_chunks, None, rejections[state.id])
            sides[table] = replace(side, failure=side._failure_among(runs_by_table[state.id]))
        return sides

    def _failure_among(self, runs: Sequence[Run]) -> Run | None:
        failures, resync = (r for r in runs if r.error and r.action == "resync"), self.state.resync
        # Other chunks may finish after one has failed, and that mends nothing.
        stuck = any(chunk.has_failed for chunk in self.chunks)
        since = resync.started_at if resync and stuck else self.progressed_at
        return next((run for run in failures if since and run.ended_at > since), None)

    @property
    def progressed_at(self) -> datetime | None:
        """When the resync under way began, or last finished a chunk."""
        if self.state.resync is None:
            return None
        touched = filter(None, (chunk.touched_at for chunk in self.chunks))
        return max([self.state.resync.started_at, *touched])

    @property
    def is_copied(self) -> bool:
        """Whether a resync has all its chunks, and is ready to be published."""
        return bool(self.chunks) and all(chunk.rows is not None for chunk in self.chunks)

    @property
    def lacks_worker(self) -> bool:
        """Whether the copy that the table waits for has failed or stalled since it was taken up."""
        if not (self.state.resync and self.progressed_at):
            return True
        taken_up = self.state.resync.resumed_at or self.state.resync.started_at
        failed = self.failure is not None and self.failure.ended_at > taken_up
        return failed or now() - max(taken_up, self.progressed_at) > STALLED


@dataclass(frozen=True)
class Diagnosis:
    """The judge's answer for one table."""

    obstacle: Problem | None = None
    """What keeps it from draining."""
    replica: Replica | None = None
    verdict: Verdict | None = None
    """Why it needs a resync or, if there is no obstacle, DDL on the target."""
    backlog: BacklogSize | None = None


def diagnose(
    link: Link,
    table: Table,
    capture: Capture | None,
    target: TargetSide | None,
    *,
    backlog: BacklogSize | None = None,
    publishing: bool = False,
) -> Diagnosis:
    """Judge a table. Reads the source alone.

    :param backlog: if the caller has counted it already
    :param publishing: judge its completed copy, in place of the live table
    """
    state = target.state if target else None
    capture = capturing(link.source, table).capture(capture, state)
    if problem := closed(state) or _foreign(table, capture, state):
        return Diagnosis(problem)
    if capture and capture.paused:
        return Diagnosis(paused(table, capture.paused))
    if not (capture and target and state) or (state.phase is Phase.LOADING and not state.resync):
        return Diagnosis(_not_set_up(link, table, capture, state))

    replica = Replica.read(link, table, capture, state, target.destination)
    if state.phase is Phase.READY and not publishing:
        verdict = replica.verdict()
        if verdict is None or verdict.change is Change.RESHAPE:
            backlog = backlog or count_backlog(replica)
            verdict = _beyond_a_drain(replica, target, backlog) or verdict
    elif state.resync and (spoiled := copy_verdict(replica, state.resync, final=publishing)):
        verdict = spoiled
    elif publishing:
        verdict, backlog = None, backlog or count_backlog(replica)
    elif target.lacks_worker:
        verdict = Verdict(Change.RELOAD, "copy_interrupted", "its load or resync was interrupted")
    else:
        return Diagnosis(_being_copied(table, state), replica)

    if verdict is None or verdict.change is Change.RESHAPE:
        return Diagnosis(None, replica, verdict, backlog)
    error = needs_resync([(replica, verdict)])
    health = Health.GAP if error.automatic else Health.STOPPED
    return Diagnosis(Problem.of(health, verdict.code, error), replica, verdict)


def absent(table: Table) -> Problem:
    return Problem.of(Health.NOT_INSTALLED, "not_installed", not_installed(table))


def _foreign(table: Table, capture: Capture | None, state: State | None) -> Problem | None:
    if capture and tokens.is_foreign(capture, state):
        return Problem.of(Health.STOPPED, "foreign_log", tokens.foreign(table))
    return None


def _not_set_up(link: Link, table: Table, capture: Capture | None, state: State | None) -> Problem:
    if capture and capture.unfinished:
        return _unfinished(table)
    if state and state.fingerprint and state.fingerprint.generation == COMPARED:
        error = NotInstalled(
            f"{table.label} was compared so far, and has no triggers yet. Run the setup DAG or "
            "`airflow-repl install`, which copies only the rows that differ."
        )
        return Problem.of(Health.STOPPED, "capture_changed", error)
    return _capture_gone(link, table, state) if state and state.fingerprint else absent(table)


def _unfinished(table: Table) -> Problem:
    error = NotInstalled(
        f"{table.label}: its install has not finished, and its trigger may be filling the log. "
        "Unless that is still running, run `install` again, or `uninstall --force`."
    )
    return Problem.of(Health.STOPPED, "install_unfinished", error)


def paused(table: Table, why: str) -> Problem:
    problem = Problem.of(Health.PAUSED, "paused", Paused(table.label, why))
    return problem if why == BY_HAND else replace(problem, code="log_capped", alert=True)


def count_backlog(replica: Replica) -> BacklogSize:
    most = replica.link.pipeline.backlog.resync_rows
    return replica.capturing.backlog(replica.capture, most + 1)


def copy_verdict(replica: Replica, resync: Resync, *, final: bool = False) -> Verdict | None:
    """A copy is of use only if all that has happened since it began is logged, or can be redone.

    :param final: it is to be published, so nothing may be left to redo
    """
    verdict, relation = replica.since(resync.fingerprint), replica.destination.relation
    if verdict and not _can_redo(replica, resync):
        change = Change.RELOAD if verdict.change is Change.RESHAPE else verdict.change
        reason = f"{verdict.reason} while it was being copied"
        return replace(verdict, change=change, reason=reason)
    if not relation or replica.plan.missing(relation) or replica.mapping.layout != resync.layout:
        reason = "the target's table changed while it was being copied"
        return Verdict(Change.RELOAD, "copy_spoiled", reason)
    reader, table = replica.link.source.reader, replica.extract.table
    if resync.storage and resync.storage != reader.storage(table):
        return Verdict(Change.RELOAD, "copy_spoiled", "it was rewritten while it was being copied")
    if final and to_redo(replica, resync):
        return Verdict(Change.GAP, Fact.PARTITION, "a partition changed while it was being copied")
    return None


def to_redo(replica: Replica, resync: Resync) -> list[Bound]:
    """Return the partitions that have had a gap since a copy began."""
    since = partitions.touched(replica, resync.fingerprint) or []
    return list(dict.fromkeys([*resync.touched, *since]))


def _can_redo(replica: Replica, resync: Resync) -> bool:
    bounds = partitions.touched(replica, resync.fingerprint)
    if bounds is None or not (resync.direct and replica.plan.mode.unique):
        return bounds is not None
    # A row that has moved to such a partition would be loaded twice, and break the table's key.
    return {bound.column for bound in bounds} <= {column.name for column in replica.extract.key}


def _beyond_a_drain(replica: Replica, target: TargetSide, backlog: BacklogSize) -> Verdict | None:
    if target.emptied:
        return Verdict(Change.GAP, "target_emptied", "the target's table was emptied")
    most = replica.link.pipeline.backlog.resync_rows
    if backlog.rows > most and not replica.plan.mode.appends:
        reason = f"more than {most:,} changes wait, too many for one snapshot"
        return Verdict(Change.RELOAD, "backlog_too_large", reason)
    return None


def _capture_gone(link: Link, table: Table, state: State) -> Problem:
    gone = (
        f"{table.label}: its capture is gone from the source, so the target falls behind. Run the "
        "setup DAG or `airflow-repl install`, or `airflow-repl uninstall` if it is not wanted."
    )
    return Problem.of(Health.STOPPED, "capture_gone", NotInstalled(moved_log(link, state) or gone))


def _being_copied(table: Table, state: State) -> Problem:
    health = Health.LOADING if state.phase is Phase.LOADING else Health.RESYNCING
    error = Resyncing(f"{table.label} is being copied. It drains again when that is done.")
    return Problem.of(health, health.value, error)


def _rows_left(state: State, destination: Destination) -> tuple[Name, list[Condition]] | None:
    """Say where the last drain left rows, if it did, as its state describes them."""
    relation, known = destination.relation, state.fingerprint
    if not (state.had_rows and relation and known):
        return None
    ours: list[Condition] = [
        OneOf([column], [[value]])
        for name, value in known.origin.items()
        if (column := relation.column(name))
    ]
    if state.share and (owns := state.share.owns):
        name = match_name(owns.column, known.columns)
        if name and (column := relation.column(known.columns[name].target)):
            ours.append(owned(owns, column))
    return relation.name, ours
