"""Puts each table before `diagnose`, without a lock, and adds what its backlog and runs tell."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from airflow_provider_repl.databases.installer import RENEW
from airflow_provider_repl.errors import LockTimeout, PermanentError, ReplError, TransientError
from airflow_provider_repl.model.capture import BacklogSize, Capture
from airflow_provider_repl.model.records import Run
from airflow_provider_repl.model.state import State, now
from airflow_provider_repl.pipeline import Pipeline, Table
from airflow_provider_repl.replication.install import find_capture
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.status import lateness
from airflow_provider_repl.replication.status.outcomes import with_outcomes
from airflow_provider_repl.replication.table.cutover_health import remarks
from airflow_provider_repl.replication.table.diagnose import (
    Diagnosis,
    TargetSide,
    absent,
    diagnose,
    paused,
)
from airflow_provider_repl.replication.table.health import Health, Problem, TableHealth
from airflow_provider_repl.replication.table.replica import Replica
from airflow_provider_repl.replication.table.runs import state_by_label

EXACT_ROWS = 100_000


@dataclass(frozen=True)
class Survey:
    """The health of some tables at one time."""

    tables: list[TableHealth]
    target_error: str | None


def survey(
    link: Link, tables: Sequence[Table], *, count_to: int = EXACT_ROWS, with_runs: bool = True
) -> Survey:
    """Raises only if the source cannot be reached.

    :param with_runs: read the history of runs too, which tells of failures and differences
    """
    pipeline, captures, error = link.pipeline, link.source.captures(), None
    limit = max(count_to, pipeline.backlog.min_rows, pipeline.backlog.alert_rows or 0)
    members = [table for unit in pipeline.units(tables).values() for table in unit]
    found = [_count(link, table, find_capture(link, table, captures), limit) for table in members]
    try:
        states = link.target.store.states()
        if states and any(each.waiting for each in found):
            link.target.store.refuse_read_only()
        runs = link.target.store.last_runs(pipeline.name) if with_runs else []
    except ReplError as cause:
        link.close_target()
        error = str(cause)
        found = [_without_target(each, error) for each in found]
    else:
        found = [_examine(link, each, states, runs) for each in found]
    wanted = set(tables)
    return Survey([each for each in hold_groups(pipeline, found) if each.table in wanted], error)


def hold_groups(pipeline: Pipeline, tables: Sequence[TableHealth]) -> list[TableHealth]:
    """A group drains whole or not at all. Only a table that was never loaded holds up no other."""
    found = {each.table: each for each in tables}
    for name, unit in pipeline.units(found).items():
        members = [found[table] for table in unit if table in found]
        stuck = [
            each
            for each in members
            if each.obstacle
            and each.obstacle.health not in (Health.UNKNOWN, Health.HELD)
            and each.state
            and each.state.fingerprint
        ]
        labels = ", ".join(each.table.label for each in stuck)
        error = PermanentError(
            f"The group {name} waits for {labels}. It drains again as soon as that can."
        )
        for each in members if stuck else ():
            if not each.obstacle:
                found[each.table] = each.having(Problem.of(Health.HELD, "held_by_group", error))
    return list(found.values())


def no_answer(error: str) -> Problem:
    return Problem.of(Health.UNKNOWN, "no_answer", TransientError(error))


def _count(link: Link, table: Table, capture: Capture | None, limit: int) -> TableHealth:
    found = TableHealth(table, capture=capture)
    if capture is None:
        return found
    try:
        backlog = link.source.log.backlog(capture, limit + 1)
    except LockTimeout as error:
        return found.having(no_answer(str(error)))
    except PermanentError as error:
        return replace(found, chore=str(error))  # `diagnose` finds the cause
    waiting, exact = min(backlog.rows, limit), backlog.rows <= limit
    found = replace(found, waiting=waiting, counted=True, exact=exact, age=backlog.age)
    return found.having(*lateness.alerts(link.pipeline, table, backlog))


def _without_target(found: TableHealth, error: str) -> TableHealth:
    if found.capture is None:
        return found.having(absent(found.table))
    if found.capture.paused:
        return found.having(paused(found.table, found.capture.paused))
    return found if found.obstacle else found.having(no_answer(error))


def _examine(
    link: Link, found: TableHealth, states: dict[str, State], runs: Sequence[Run]
) -> TableHealth:
    capture = found.capture
    state = states.get(capture.id) if capture else state_by_label(link, states, found.table)
    found = replace(found, state=state)
    if found.obstacle:
        return found
    target = None
    try:
        with link.source.transaction(), link.target.transaction():
            target, diagnosis = _diagnose(link, found, runs)
            if diagnosis.obstacle and (known := capture or state):
                # A drain may have moved on since we read: believe only what we see twice.
                table_id = known.id
                capture = link.source.captures().get(table_id)
                state = link.target.store.states([table_id]).get(table_id)
                found = replace(found, capture=capture, state=state)
                target, diagnosis = _diagnose(link, found, runs)
            found = _with_diagnosis(link.pipeline, found, diagnosis)
            return with_outcomes(link, found, target, runs)
    except PermanentError as error:
        found = found.having(Problem.of(Health.STOPPED, "refused", error))
    except TransientError as error:
        found = found.having(no_answer(str(error)))
    try:
        return with_outcomes(link, found, target, runs)
    except ReplError:
        return found  # which already says that something is wrong


def _diagnose(
    link: Link, found: TableHealth, runs: Sequence[Run]
) -> tuple[TargetSide | None, Diagnosis]:
    target = TargetSide.read(link, found.table, found.state, runs) if found.state else None
    backlog = BacklogSize(found.waiting, found.age) if found.counted else None
    return target, diagnose(link, found.table, found.capture, target, backlog=backlog)


def _with_diagnosis(pipeline: Pipeline, found: TableHealth, diagnosis: Diagnosis) -> TableHealth:
    replica = diagnosis.replica
    if replica:
        found = replace(found, notices=tuple(_notices(replica)))
    for remark in remarks(found.state, found.capture, found.waiting) if found.state else ():
        is_notice = remark.health is Health.OK
        found = (
            replace(found, notices=(*found.notices, remark)) if is_notice else found.having(remark)
        )
    if diagnosis.obstacle:
        return found.having(diagnosis.obstacle)
    if found.age and not found.alerts and lateness.is_overdue(pipeline, found.age):
        found = found.having(lateness.overdue(pipeline))
    chore = diagnosis.verdict.reason if diagnosis.verdict else replica and _chore(replica)
    return replace(found, chore=chore or found.chore)


def _chore(replica: Replica) -> str | None:
    link, state = replica.link, replica.state
    if replica.fingerprint != state.fingerprint:
        return "its catalog entry has changed"
    if state.cleanup:
        return "the clean-up after a resync is unfinished"
    keep_log = None if state.resync or state.baseline else link.pipeline.keep_log
    oldest = link.source.log.oldest_kept(replica.capture) if keep_log else None
    # A tenth more, so that purging does not take a drain for every row.
    if keep_log and oldest and now() - oldest > keep_log * 1.1:
        return "kept log rows have expired"
    return None


def _notices(replica: Replica) -> Iterator[Problem]:
    installer = replica.link.source.installer
    if not replica.defect and (why := installer.why_dated(replica.extract, replica.capture)):
        yield Problem(Health.OK, "trigger_dated", f"{replica.table.label}: {why}", RENEW)
    for risk in installer.risks(replica.extract):
        cause = f"{replica.table.label}: {risk.problem}"
        yield Problem(Health.OK, "writes_at_risk", cause, risk.remedy)
    relation = replica.destination.relation
    for name in replica.state.stale_columns_given(replica.fingerprint):
        if relation and relation.column(name):
            yield Problem(
                Health.OK,
                "stale_column",
                f"{replica.table.label}: column {name} of {relation.name} is no longer kept up to "
                "date, as it was dropped or renamed on the source",
                "Change whatever reads it, and drop it on the target.",
            )
