"""A reading, arranged for the page: worst first, and each problem said once."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property

from airflow_provider_repl.model.state import now
from airflow_provider_repl.operators.names import dag_id
from airflow_provider_repl.ui.deployment import Deployment
from airflow_provider_repl.ui.findings import Badge, Level, Remark
from airflow_provider_repl.ui.readings import STATEMENT_TIMEOUT, Reading
from airflow_provider_repl.ui.rows import Row

SILENCE = STATEMENT_TIMEOUT * 2
STALE = timedelta(minutes=1)
"""A reading older than this no longer says how things are."""
_RETRIED_BY = {"load_failed": "setup", "resync_failed": "resync"}


@dataclass
class Card:
    """All that one pipeline has of one kind."""

    deployment: Deployment
    kind: Badge
    messages: dict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))

    @property
    def subject(self) -> str:
        return "Airflow" if self.kind is Badge.AIRFLOW_DOWN else self.deployment.pipeline.name

    @property
    def rows(self) -> list[Row]:
        return list({row.label: row for rows in self.messages.values() for row in rows}.values())

    @property
    def dags(self) -> list[str]:
        """The purposes of the DAGs that mend it."""
        if self.kind is Badge.FAILING:
            codes = {problem.code for row in self.rows for problem in row.status.problems}
            return [purpose for code, purpose in _RETRIED_BY.items() if code in codes]
        return [self.kind.dag] if self.kind.dag else []


@dataclass(frozen=True)
class Overview:
    """A pipeline's latest reading, and what Airflow knows of its DAGs."""

    deployment: Deployment
    latest: Reading | None
    busy_since: datetime | None = None

    @cached_property
    def reading(self) -> Reading:
        pipeline = self.deployment.pipeline
        if self.busy_since and now() - self.busy_since > SILENCE:
            either = f"{pipeline.source.conn_id} or {pipeline.target.conn_id}"
            return Reading.blank(pipeline, f"{either} has not answered for over a minute.")
        return self.latest or Reading.blank(pipeline)

    @property
    def pending(self) -> bool:
        """Whether the first reading is still under way."""
        return self.latest is None and not self.reading.status.errors

    @property
    def stale(self) -> bool:
        return now() - self.reading.taken_at > STALE

    @cached_property
    def rows(self) -> list[Row]:
        pipeline = self.deployment.pipeline
        units = {table: name for name, tables in pipeline.units().items() for table in tables}
        rows = [
            Row(each, units.get(each.table, each.table.label))
            for each in self.reading.status.tables
        ]
        return sorted(
            rows, key=lambda row: (row.kind.rank, not row.status.chunks, -row.age, row.label)
        )

    @cached_property
    def problems(self) -> list[Card]:
        cards = {kind: Card(self.deployment, kind) for kind in Badge}
        errors = self.reading.status.errors
        for row in [] if self.pending else self.rows:
            for problem in row.status.problems:
                kind = Badge.of(problem.health)
                # A database that is down is said once, not for each table.
                if kind.level < Level.BUSY and str(problem.error) not in errors:
                    cards[kind].messages[str(problem)].append(row)
        for finding, rows in self._held_copies():
            cards[finding.kind].messages[finding.message] = rows
        explained = errors or any(c.messages for c in cards.values() if c.kind.level is Level.BAD)
        for finding in self._own_findings(explained=bool(explained)):
            cards[finding.kind].messages[finding.message] = []
        return [card for card in cards.values() if card.messages]

    @cached_property
    def notices(self) -> list[Card]:
        """What is worth knowing of tables that may be well. There is one card, or none."""
        card = Card(self.deployment, Badge.NOTICE)
        for row in self.rows:
            for notice in row.status.notices:
                card.messages[str(notice)].append(row)
        # Not the tables that no entry covers: a viewer may have no right to know of them.
        card.messages.update({note: [] for note in self.reading.status.dropped_notes})
        return [card] if card.messages else []

    @property
    def kind(self) -> Badge:
        kinds = [card.kind for card in self.problems] + [row.kind for row in self.rows]
        return min(kinds, key=lambda kind: kind.rank, default=Badge.OK)

    def _held_copies(self) -> Iterator[tuple[Remark, list[Row]]]:
        """Name each paused DAG that tables wait for.

        A copy under way waits only if a run is held up: the command may be making it.
        """
        for purpose, kind, wanted in (
            ("resync", Badge.RESYNC_PAUSED, Badge.GAP),
            ("setup", Badge.SETUP_PAUSED, Badge.NOT_INSTALLED),
        ):
            dag = dag_id(self.deployment.pipeline, purpose)
            if (run_held := self.deployment.paused_copies.get(dag)) is None:
                continue
            if rows := [
                row for row in self.rows if row.has(wanted) or (run_held and row.status.chunks)
            ]:
                message = f"Nothing is copied, because {dag} is paused. Unpause it."
                yield Remark(kind, message), rows

    def _own_findings(self, *, explained: bool) -> list[Remark]:
        deployment, status = self.deployment, self.reading.status
        findings = [Remark(Badge.UNREACHABLE, self._with_side(error)) for error in status.errors]
        if component := deployment.lacks:
            message = f"The {component} has no heartbeat, so no drain starts. Start it again."
            findings.append(Remark(Badge.AIRFLOW_DOWN, message))
        if deployment.broken:
            message = (
                f"Nothing is scheduled, because the file of {deployment.dag_id} cannot be "
                "imported. Airflow's home page shows the import error."
            )
            findings.append(Remark(Badge.DAG_BROKEN, message))
        failed = deployment.failed_runs
        if deployment.dag_id in failed and not (explained or deployment.paused or self.pending):
            message = f"The last run of {deployment.dag_id} failed. Its log says why."
            findings.append(Remark(Badge.RUN_FAILED, message))
        if (archive := deployment.dag("archive")) in failed:
            message = f"The last run of {archive} failed. Its log says why."
            findings.append(Remark(Badge.ARCHIVE_FAILED, message))
        # `drain --follow` may be doing the work of a paused DAG.
        if deployment.paused and any(row.age > timedelta(minutes=1) for row in self.rows):
            message = f"Changes are waiting, and {deployment.dag_id} is paused. Unpause it."
            findings.append(Remark(Badge.DAG_PAUSED, message))
        findings += [
            Remark(
                Badge.LEFTOVER,
                f"{name} has left the pipeline, but its log still grows. "
                "Run `airflow-repl install --prune`.",
            )
            for name in status.leftovers
        ]
        return findings

    def _with_side(self, error: str) -> str:
        """A database's errors begin with its Connection. Say which end of the pipeline that is."""
        pipeline = self.deployment.pipeline
        sides = {pipeline.target.conn_id: "target", pipeline.source.conn_id: "source"}
        side = sides.get(error.partition(": ")[0])
        return f"The {side}, {error}" if side else error
