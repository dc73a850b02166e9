"""The rehearsal of a cutover, which runs while the application works and does it no harm."""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from airflow_provider_repl.databases.target import Ability
from airflow_provider_repl.errors import LockTimeout, PermanentError, PipelineError
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.cutover import CutoverStage
from airflow_provider_repl.replication.check import Finding, Severity
from airflow_provider_repl.replication.check.findings import merged
from airflow_provider_repl.replication.cutover import baseline, fencing, report, sequences
from airflow_provider_repl.replication.cutover.attempt import states_of, unless_overtaken
from airflow_provider_repl.replication.cutover.undoing import undo_if_unprepared
from airflow_provider_repl.replication.cutover.way_back import NoWayBack, way_back_over
from airflow_provider_repl.replication.drain import drain
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.resync import catch_up
from airflow_provider_repl.replication.schema import plan_schema
from airflow_provider_repl.replication.table.locking import locked, retry_on_lock_timeout
from airflow_provider_repl.replication.table.replica import Replica

log = logging.getLogger(__name__)

_SHORT_SECONDS = 1
_SHRINKING = 0.7


@dataclass(frozen=True)
class Readiness:
    """What the checks found, none of which stands in the cutover's way."""

    findings: list[Finding]
    fenced: list[Name]
    """The source's tables that this account can fence."""
    sequences: list[sequences.Pairing]
    seconds: float
    """An estimate of the window."""


def prepare(link: Link, back: Link | None = None) -> Readiness:
    """Check all that could fail in the window, begin to keep keys, and compare every row.

    :raises PermanentError: with each error that the checks found
    """
    with unless_overtaken(link):
        return _prepare(link, way_back_over(link, back))


def _prepare(link: Link, way_back: NoWayBack) -> Readiness:
    ready = _check(link, way_back)
    baseline.take(link, afresh=True)
    way_back.stand_by()
    ready = replace(ready, seconds=ready.seconds + _compare_latest(link))
    try:
        fencing.await_locks(link, with_way_back=bool(way_back.name))
    except LockTimeout as error:
        problem = f"the cutover would have to wait: {error}"
        ready.findings.insert(0, Finding.of(problem, None, Severity.WARNING))
    return ready


def make_ready(link: Link, way_back: NoWayBack, *, writers_stopped: bool) -> Readiness:
    """As `prepare`, but a table that has been compared is not compared whole again."""
    states = states_of(link).values()
    if any(state.cutover_stage is CutoverStage.FENCED for state in states):
        log.warning("The source may be fenced already. If this fails, `cutover --abort` opens it.")
    ready = _check(link, way_back)
    for finding in ready.findings:
        (log.warning if finding.severity is Severity.WARNING else log.info)(
            "%s %s", finding.subject, finding.remedy
        )
    if len(ready.fenced) < len(link.pipeline.tables) and not writers_stopped:
        raise PermanentError(
            "This account cannot fence every table, so a person must stop the writers. Run "
            "`airflow-repl cutover --prepare`, stop them, and then run the cutover with "
            "--writers-stopped, or in Airflow with `writers_stopped`."
        )
    undo_if_unprepared(link, way_back)
    baseline.take(link, afresh=False)
    way_back.stand_by()
    _compare_latest(link)
    await_locks = partial(fencing.await_locks, link, with_way_back=bool(way_back.name))
    retry_on_lock_timeout("A table", await_locks)
    return ready


def _compare_latest(link: Link) -> float:
    """Compare the rows that have changed, and return the seconds that the last round took.

    Each round leaves to the next what changed while it ran, so go on while they get shorter.
    """
    before = math.inf
    while True:
        began, marks = time.monotonic(), baseline.new_mark(link)
        drain(link, link.pipeline.tables)
        baseline.compare(link, marks)
        seconds = time.monotonic() - began
        if seconds < _SHORT_SECONDS or seconds > before * _SHRINKING:
            return seconds
        before = seconds


def _check(link: Link, way_back: NoWayBack) -> Readiness:
    pipeline = link.pipeline
    if not pipeline.tables:
        raise PipelineError("This pipeline only has archives, so there is nothing to cut over.")
    link.target.require(Ability.MIGRATING, "A cutover", "Migrate to a database.")
    for table in pipeline.tables:
        if table.capture == "compare":
            raise PermanentError(
                f"{table.label} has `capture: compare`, and a short window needs a log of its "
                "changes. Give it triggers first."
            )
        if table.mask:
            raise PermanentError(
                f"{table.label} has `mask`, so the application would lose those values. "
                "Remove that option, and resync the table."
            )
        if table.owns:
            raise PermanentError(
                f"{table.label} has `owns`, so the other side writes it too, and a fence would "
                "stop that. Move its writers by hand, and uninstall both pipelines."
            )
    catch_up(link, pipeline.tables)
    began = time.monotonic()
    with locked(link, states_of(link)) as states:
        replicas = baseline.refuse_unfit(link, states)
    pairings, advice = sequences.pair(link, replicas)
    findings = [Finding.advised(replace(each, general=True), "") for each in advice]
    findings += way_back.check(replicas, pairings)
    # The window visits each table and sequence about as these checks do.
    seconds = time.monotonic() - began
    unfenced = {replica.extract.table: each for replica in replicas for each in _on_fence(replica)}
    findings += [*unfenced.values(), *_on_opening(link, replicas), *_on_schema(link)]
    findings = merged([*findings, *_on_unlisted(link, replicas)])
    if errors := [each for each in findings if each.severity is Severity.ERROR]:
        raise PermanentError("\n".join(f"{each.subject} {each.remedy}" for each in errors))
    fenced = [
        replica.extract.table for replica in replicas if replica.extract.table not in unfenced
    ]
    return Readiness(findings, fenced, pairings, seconds)


def _on_fence(replica: Replica) -> Iterator[Finding]:
    if advice := replica.link.source_fences.advise(replica.extract.table):
        problem = f"it cannot be fenced, as {advice.problem}"
        remedy = f"Stop its writers before the cutover, and keep them stopped. Or: {advice.remedy}"
        yield Finding(Severity.WARNING, replica.table.label, problem, remedy)


def _on_schema(link: Link) -> Iterator[Finding]:
    """Only a person knows what the application can do without, so nothing here is an error."""
    if fencing.on_target(link) and link.endpoints[0].dialect != link.endpoints[1].dialect:
        # The application has run there before. Translated twice, much would seem to differ.
        remedy = "Give the target any constraint, default or index that was added since."
        yield Finding(Severity.WARNING, None, "the two schemas were not compared", remedy)
        return
    try:
        plan = plan_schema(link)
    except (PermanentError, PipelineError) as error:
        yield Finding.of(f"the two schemas were not compared: {error}", None, Severity.WARNING)
        return
    if lacking := "; ".join(step.title for step in plan.steps):
        remedy = "Run `airflow-repl schema`."
        yield Finding(Severity.WARNING, None, f"the target lacks {lacking}", remedy)
    if left := "; ".join(leftover.title for leftover in plan.leftovers):
        remedy = "`airflow-repl schema --sql` says why."
        yield Finding(Severity.WARNING, None, f"this is left to you: {left}", remedy)


def _on_unlisted(link: Link, replicas: Sequence[Replica]) -> Iterator[Finding]:
    if tables := ", ".join(map(str, report.unlisted(link, [r.extract.table for r in replicas]))):
        problem = f"the pipeline does not list {tables}, whose rows stay behind, with no fence"
        remedy = "If the application needs them, move them too."
        yield Finding(Severity.WARNING, None, problem, remedy)


def _on_opening(link: Link, replicas: Sequence[Replica]) -> Iterator[Finding]:
    labels = {replica.mapping.table: replica.table.label for replica in replicas}
    for table, label in labels.items():
        for name, enabling in link.target_fences.disabled_triggers(table).items():
            gist = "the application would run without the target's disabled trigger"
            remedy = f"If it needs it, run this after the cutover and before it writes: {enabling}"
            yield Finding.naming(Severity.WARNING, label, gist, name, remedy)
    for fence in fencing.on_target(link):
        if advice := link.target_fences.advise(fence.table):
            problem = f"the fence on the target cannot be lifted, as {advice.problem}"
            yield Finding(Severity.ERROR, labels[fence.table], problem, advice.remedy)
