"""Puts each table before `diagnose`, without a lock, and adds what its backlog and runs tell."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from airflow_provider_repl.databases.installer import RENEW
from airflow_provider_repl.errors import (
    LockTimeout,
    NotInstalled,
    PermanentError,
    ReplError,
    TransientError,
)
from airflow_provider_repl.model.capture import BacklogSize, Capture
from airflow_provider_repl.model.records import Run
from airflow_provider_repl.model.state import State, now
from airflow_provider_repl.pipeline import Pipeline, Table
from airflow_provider_repl.replication.install.matched import NeedsOwner, Newcomers
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.status import lateness
from airflow_provider_repl.replication.status.compared import with_last_pass
from airflow_provider_repl.replication.status.outcomes import with_outcomes
from airflow_provider_repl.replication.table.capturing import capturing
from airflow_provider_repl.replication.table.cutover_health import remarks
from airflow_provider_repl.replication.table.diagnose import (
    Diagnosis,
    TargetSide,
    absent,
    diagnose,
    paused,
)
from airflow_provider_repl.replication.table.health import Health, Problem, TableHealth
from airflow_provider_repl.replication.table.replica import Replica, find_captures
from airflow_provider_repl.replication.table.runs import by_table, labelled_states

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
    pipeline, error = link.pipeline, None
    found = count(link, tables, count_to)
    try:
        states = link.target.store.states()
        if states and any(each.waiting for each in found):
            link.target.store.refuse_read_only(states.values())
        runs = link.target.store.last_runs(pipeline.name) if with_runs else []
    except ReplError as cause:
        link.close_target()
        error = str(cause)
        found = [_without_target(each, error) for each in found]
    else:
        found = _with_newcomers(link, _examine(link, _with_states(link, found, states), runs))
    wanted = set(tables)
    return Survey([each for each in hold_groups(pipeline, found) if each.table in wanted], error)


def count(link: Link, tables: Sequence[Table], count_to: int = EXACT_ROWS) -> list[TableHealth]:
    """Tell only what waits for these tables and the rest of their groups. Needs only the source."""
    pipeline = link.pipeline
    limit = max(count_to, pipeline.backlog.min_rows, pipeline.backlog.alert_rows or 0)
    members = [table for unit in pipeline.units(tables).values() for table in unit]
    captures = find_captures(link, [t for t in members if capturing(link.source, t).has_log])
    with link.source.catalog.looking_at(capture.table for capture in captures.values()):
        return [_count(link, table, captures.get(table), limit) for table in members]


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
            f"The group {name} waits for {labels}. Its tables only drain together."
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


def _with_newcomers(link: Link, tables: Sequence[TableHealth]) -> list[TableHealth]:
    """Say of each new match that the next drain installs it, or why it cannot."""
    found = {each.table: each for each in tables}
    missing = [each.table for each in tables if each.health is Health.NOT_INSTALLED]
    if not (link.pipeline.matches and missing):
        return list(tables)
    with link.looking_at_source(missing), link.looking_at_target(missing):
        newcomers = Newcomers(link, missing, quick=True)
        for table in newcomers.tables:
            error = NotInstalled(f"{table.label} is new. The next drain installs and loads it.")
            problem = Problem.of(Health.NOT_INSTALLED, "new_match", error)
            try:
                newcomers.check(table)
            except PermanentError as refusal:
                code = "needs_owner" if isinstance(refusal, NeedsOwner) else "cannot_install"
                problem = Problem.of(Health.STOPPED, code, refusal)
            found[table] = replace(found[table], problems=(problem,))
    return list(found.values())


def _without_target(found: TableHealth, error: str) -> TableHealth:
    if found.capture is None and found.table.capture == "trigger":
        return found.having(absent(found.table))
    if found.capture and found.capture.paused:
        return found.having(paused(found.table, found.capture.paused))
    return found if found.obstacle else found.having(no_answer(error))


def _with_states(
    link: Link, tables: Sequence[TableHealth], states: dict[str, State]
) -> list[TableHealth]:
    labelled = labelled_states(link, [each.table for each in tables], states)
    return [
        replace(
            each, state=states.get(each.capture.id) if each.capture else labelled.get(each.table)
        )
        for each in tables
    ]


def _examine(link: Link, tables: Sequence[TableHealth], runs: Sequence[Run]) -> list[TableHealth]:
    judged = _judge_all(link, [each for each in tables if not each.obstacle], runs)
    # A drain may have moved on since we read: believe only what we see twice.
    doubted = {
        known.id: each
        for each in tables
        if (first := judged.get(each.table)) and first.obstacle and not _is_unanswered(first)
        if (known := each.capture or each.state)
    }
    if doubted:
        captures = link.source.captures(doubted)
        try:
            states = link.target.store.states(doubted)
        except ReplError as error:
            judged |= {each.table: each.having(_failed(error)) for each in doubted.values()}
        else:
            again = [
                replace(
                    each,
                    capture=captures.get(table_id) if each.table.capture == "trigger" else None,
                    state=states.get(table_id),
                )
                for table_id, each in doubted.items()
            ]
            judged |= _judge_all(link, again, runs)
    return [judged.get(each.table, each) for each in tables]


def _is_unanswered(found: TableHealth) -> bool:
    return any(problem.health is Health.UNKNOWN for problem in found.problems)


def _judge_all(
    link: Link, tables: Sequence[TableHealth], runs: Sequence[Run]
) -> dict[Table, TableHealth]:
    sides, runs_by_table = {}, by_table(runs)
    with suppress(ReplError):  # each is then read alone, to find the one at fault
        sides = TargetSide.read_all(link, {t.table: t.state for t in tables if t.state}, runs)
    with link.looking_at_source([each.table for each in tables if each.capture or each.state]):
        return {
            each.table: _judge(
                link,
                each,
                sides.get(each.table),
                runs_by_table[each.state.id] if each.state else [],
            )
            for each in tables
        }


def _judge(
    link: Link, found: TableHealth, target: TargetSide | None, runs: Sequence[Run]
) -> TableHealth:
    table, state = found.table, found.state
    backlog = BacklogSize(found.waiting, found.age) if found.counted else None
    try:
        if state and not target:
            target = TargetSide.read(link, table, state, runs)
        diagnosis = diagnose(link, table, found.capture, target, backlog=backlog)
        found = _with_diagnosis(link.pipeline, found, diagnosis)
    except (PermanentError, TransientError) as error:
        found = found.having(_failed(error))
    if target:
        return with_outcomes(found, target, runs, target.quarantined)
    try:
        return with_outcomes(
            found, None, runs, link.target.store.rejections(state.id) if state else []
        )
    except ReplError:
        return found  # which already says that something is wrong


def _failed(error: ReplError) -> Problem:
    if isinstance(error, TransientError):
        return no_answer(str(error))
    return Problem.of(Health.STOPPED, "refused", error)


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
    found = replace(found, chore=chore or found.chore)
    return with_last_pass(found, replica) if replica and not replica.capturing.has_log else found


def _chore(replica: Replica) -> str | None:
    link, state = replica.link, replica.state
    if replica.fingerprint != state.fingerprint:
        return "its catalog entry has changed"
    if state.cleanup:
        return "the clean-up after a resync is unfinished"
    keep_log = None if state.resync or state.baseline else link.pipeline.keep_log
    keeps = keep_log and replica.capturing.has_log
    oldest = link.source.log.oldest_kept(replica.capture) if keeps else None
    # A tenth more, so that purging does not take a drain for every row.
    if keep_log and oldest and now() - oldest > keep_log * 1.1:
        return "kept log rows have expired"
    return None


def _notices(replica: Replica) -> Iterator[Problem]:
    if replica.capturing.has_log:
        yield from _on_triggers(replica)
    yield from _on_stale_columns(replica)


def _on_triggers(replica: Replica) -> Iterator[Problem]:
    installer = replica.link.source.installer
    if not replica.defect and (why := installer.why_dated(replica.extract, replica.capture)):
        yield Problem(Health.OK, "trigger_dated", f"{replica.table.label}: {why}", RENEW)
    for risk in installer.risks(replica.extract):
        cause = f"{replica.table.label}: {risk.problem}"
        yield Problem(Health.OK, "writes_at_risk", cause, risk.remedy)


def _on_stale_columns(replica: Replica) -> Iterator[Problem]:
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
