"""The pipeline that carries the application's changes to the old source, after the cutover.

It is never loaded: the cutover has proved its two sides equal. Until the swap its states say that
it stands by, or that its own cutover has moved it, and either way none of its drains writes.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.cutover import Cutover, CutoverStage
from airflow_provider_repl.model.state import Phase, State, now
from airflow_provider_repl.pipeline import Pipeline, Table
from airflow_provider_repl.replication.check import Finding, Severity, check
from airflow_provider_repl.replication.check.columns import may_round
from airflow_provider_repl.replication.cutover import fencing, sequences
from airflow_provider_repl.replication.cutover.attempt import changing, refuse_superseded, states_of
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table import fingerprints
from airflow_provider_repl.replication.table.cutover_health import closed
from airflow_provider_repl.replication.table.locking import locked
from airflow_provider_repl.replication.table.planning import Destination
from airflow_provider_repl.replication.table.preparation import Preparation
from airflow_provider_repl.replication.table.replica import Replica

_WHOLE = {"name", "schema_name", "target_table", "key", "rename", "types", "copy_indexes"}
_WHOLE |= {"on_bad_row", "on_gap", "on_nul", "pattern"}
"""The options under which a copy has every row and column of its table, and nothing else."""
_IDLE = (CutoverStage.STANDBY, CutoverStage.MOVED)
_WRITE_IT = "`airflow-repl init --reverse` prints one that fits."
_WEAKENS = re.compile(r"\b(DISABLE|DROP|NO INHERIT)\b")
"""In a remedy that takes from a table what the application may rely on."""


def refuse_partial_copies(pipeline: Pipeline, allowed: Sequence[str] = ()) -> None:
    """Raise if sending these tables' copies back would remove or blank what was left out."""
    for table in pipeline.tables:
        if options := table.model_dump(exclude={*_WHOLE, *allowed}, exclude_defaults=True):
            raise PermanentError(
                f"{table.label} of pipeline {pipeline.name} has `{min(options)}`, so a way back "
                "would damage the old source. Remove that option, or cut over with no way back."
            )


def way_back_over(link: Link, back: Link | None) -> "NoWayBack":
    return WayBack(link, back) if back else NoWayBack()


class NoWayBack:
    """What a cutover asks of its way back, where it has none."""

    name: str | None = None

    def check(
        self, replicas: Sequence[Replica], pairings: Sequence[sequences.Pairing]
    ) -> list[Finding]:
        """Say what would go wrong with it, and change nothing."""
        return []

    def stand_by(self) -> None:
        """Keep anyone from installing it, and its DAGs from failing, until the cutover."""

    def arm(self, attempt: str, patience: fencing.Patience) -> None:
        """Capture its tables, and take them as loaded as they are now."""

    def start(self, attempt: str) -> None:
        """Let it drain, if this attempt was the last to arm it."""

    def disarm(self) -> None:
        """Undo `arm`."""

    def forget(self) -> None:
        """Undo `stand_by`."""

    def close(self) -> None:
        """Drop its connections, which open again when they are used."""


class WayBack(NoWayBack):
    """Uses only its own link, so it can work while the forward one holds the tables' locks."""

    def __init__(self, forward: Link, back: Link) -> None:
        back.find_matches()
        self._forward, self._link = forward, back
        self.name = back.pipeline.name

    def check(
        self, replicas: Sequence[Replica], pairings: Sequence[sequences.Pairing]
    ) -> list[Finding]:
        link = self._link
        refuse_partial_copies(self._forward.pipeline)
        refuse_partial_copies(link.pipeline, allowed=["exclude"])
        self._refuse_other_ends()
        self._refuse_other_tables(replicas)
        states = states_of(link).values()
        for state in states:
            self._refuse_busy(state)
        # That it stands by, and that its target has rows, is as it should be.
        expected = {problem.remedy for state in states if (problem := closed(state))}
        findings = [
            self._sparing_the_application(finding)
            for finding in check(link, link.pipeline.tables)
            if not (finding.needs_adopt or finding.remedy in expected)
        ]
        findings += self._on_falling_back(replicas, pairings)
        findings += (each for replica in replicas for each in _on_losses(replica))
        return [replace(each, problem=f"on the way back, {each.problem}") for each in findings]

    def _sparing_the_application(self, finding: Finding) -> Finding:
        """`check` takes its target for an idle copy, and the application is running on this one."""
        if not _WEAKENS.search(finding.remedy):
            return finding
        when = (
            "Cut over with no way back, unless it can do without this"
            if finding.severity is Severity.ERROR
            else "So wait until after the cutover, and run this before it writes again. Undo it "
            "if you fall back"
        )
        live = f"The application still runs on {self._forward.source.name}."
        return replace(finding, remedy=f"{live} {when}: {finding.remedy}")

    def _refuse_other_ends(self) -> None:
        forward, link = self._forward, self._link
        if self.name == forward.pipeline.name:
            raise PermanentError(f"The way back needs a name of its own. {_WRITE_IT}")
        for ours, theirs in ((link.source, forward.target), (link.target, forward.source)):
            if ours.name != theirs.name and ours.catalog.database != theirs.catalog.database:
                raise PermanentError(
                    f"The way back has {ours.name} where it should have {theirs.name}. {_WRITE_IT}"
                )

    def _refuse_other_tables(self, replicas: Sequence[Replica]) -> None:
        link = self._link
        routes = {
            (link.names.on_source(t), link.names.on_target(t)): t for t in link.pipeline.tables
        }
        for replica in replicas:
            table = routes.pop((replica.mapping.table, replica.extract.table), None)
            if table is None:
                raise PermanentError(
                    f"The way back does not carry {replica.mapping.table} to "
                    f"{replica.extract.table}. {_WRITE_IT}"
                )
            plan, relation = Preparation.of(link, table).plan, replica.extract.relation
            returning = {each.source.name: plan.find(each, relation) for each in plan.from_source}
            for ours, theirs in zip(replica.extract.columns, replica.mapping.columns, strict=True):
                if returning.get(theirs.name) != ours and not ours.generated:
                    raise PermanentError(
                        f"The way back does not carry column {theirs.name} of {table.label} to "
                        f"{ours.name}. {_WRITE_IT}"
                    )
        for table in routes.values():
            raise PermanentError(
                f"The way back lists {table.label}, which this cutover does not move. {_WRITE_IT}"
            )

    def _refuse_busy(self, state: State) -> None:
        if state.cutover_stage is CutoverStage.SWAPPED:
            raise PermanentError(
                f"The cutover of {self.name} has not finished. Run it again first."
            )
        if state.cutover_stage not in _IDLE:
            raise PermanentError(
                f"The way back {self.name} is installed, and may write the source. "
                "Uninstall it with --force: the cutover installs it."
            )

    def _on_falling_back(
        self, replicas: Sequence[Replica], pairings: Sequence[sequences.Pairing]
    ) -> Iterator[Finding]:
        link = self._link
        for replica in replicas:
            label, table = replica.table.label, replica.extract.table
            is_fenced = not self._forward.source_fences.advise(table)
            if is_fenced and (advice := link.target_fences.advise(table)):
                problem = f"falling back could not lift the fence, as {advice.problem}"
                yield Finding(Severity.ERROR, label, problem, advice.remedy)
        tables, moved = {r.extract.table for r in replicas}, {each.source for each in pairings}
        for advice in sequences.advise_on_returning(link, tables, moved):
            yield Finding.advised(replace(advice, general=True), "")

    def stand_by(self) -> None:
        link, store = self._link, self._link.target.store
        store.create()
        tables = {link.names.table_id(table): table for table in link.pipeline.tables}
        with locked(link, tables) as states:
            for table in (table for id_, table in tables.items() if id_ not in states):
                state = Preparation.of(link, table).new_state(Destination.of(link, table))
                state.cutover = Cutover(stage=CutoverStage.STANDBY, since=now())
                store.add(state)

    def arm(self, attempt: str, patience: fencing.Patience) -> None:
        table_id = self._forward.names.table_id(self._forward.pipeline.tables[0])
        with self._forward.another() as witness:
            confirm = partial(refuse_superseded, witness, attempt, table_id)
            for table in self._link.pipeline.tables:
                self._arm(table, attempt, patience, confirm)

    def _arm(
        self, table: Table, attempt: str, patience: fencing.Patience, confirm: Callable[[], None]
    ) -> None:
        link, preparation = self._link, Preparation.of(self._link, table)
        extract, capture = preparation.extract, preparation.capture()
        if (
            capture is None
            or capture.paused
            or fingerprints.inspect(link.source, extract, capture)[1]
        ):
            patience.retry(partial(link.source.installer.install, extract))
        with locked(link, [extract.id]) as states:
            # We may have stalled and lost our turn. Whoever takes it after this look arms after us.
            confirm()
            known, destination = states.get(extract.id), Destination.of(link, table)
            if known is None or known.cutover is None:
                raise PermanentError(
                    f"{self.name} was uninstalled just now. Run the cutover again."
                )
            self._refuse_busy(known)
            capture = link.source.captures()[extract.id]
            state = preparation.new_state(destination)
            replica = Replica.read(link, table, capture, state, destination)
            # From this fingerprint on, the way back sees every gap. With no layout, its first
            # drain makes what it needs to stage changes.
            state.phase, state.fingerprint = Phase.READY, replica.fingerprint
            state.had_rows = link.target.has_rows(replica.mapping)
            state.tokens = [capture.token] if capture.token else []
            state.cutover = known.cutover.model_copy(update={"attempt": attempt})
            link.target.store.save(state)

    def start(self, attempt: str) -> None:
        with changing(self._link) as states:
            for state in states.values():
                if state.cutover and state.cutover.attempt == attempt:
                    state.cutover = None

    def disarm(self) -> None:
        states = states_of(self._link).values()
        if states and all(state.cutover_stage in _IDLE for state in states):
            fencing.remove_capture(self._link)

    def forget(self) -> None:
        with locked(self._link, states_of(self._link)) as states:
            for state in states.values():
                if state.cutover_stage is CutoverStage.STANDBY:
                    self._link.target.store.forget(state.id)

    def close(self) -> None:
        self._link.close()


def _on_losses(replica: Replica) -> Iterator[Finding]:
    """The copy is equal only after its conversion, and the way back would write that back."""
    label, pairs = (
        replica.table.label,
        zip(replica.plan.from_source, replica.mapping.columns, strict=False),
    )
    remedy = (
        "An update of such a row would overwrite the original value, and a fall back refuses "
        "until `verify --repair` has overwritten them all. Unless no value is affected, remove "
        "that option or cut over with no way back."
    )
    if rounded := ", ".join(ours.source.name for ours, theirs in pairs if may_round(ours, theirs)):
        yield Finding(Severity.WARNING, label, f"`types` may have rounded {rounded}", remedy)
    if replica.table.on_nul == "strip":
        yield Finding(Severity.WARNING, label, "`on_nul` may have stripped characters", remedy)
