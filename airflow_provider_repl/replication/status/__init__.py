"""All that is known of a pipeline's tables, from whichever of its databases answer."""

from collections.abc import Sequence
from dataclasses import dataclass

from airflow_provider_repl.errors import ReplError
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.cutover import CutoverStage
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.install import leftovers
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.status import coverage
from airflow_provider_repl.replication.status.outcomes import with_outcomes
from airflow_provider_repl.replication.status.survey import no_answer, survey
from airflow_provider_repl.replication.table.health import TableHealth
from airflow_provider_repl.replication.table.runs import by_table, labelled_states

_NAMED = 10


@dataclass(frozen=True)
class Status:
    """What the command and the page show of a pipeline."""

    tables: list[TableHealth]
    leftovers: list[Name]
    """Source tables that are still captured, though the pipeline no longer lists them."""
    errors: list[str]
    """Of the databases that did not answer."""
    dropped: Sequence[Name] = ()
    """Matched tables that are gone from the source. Their copies stay."""
    uncovered: Sequence[Name] = ()

    @property
    def dropped_notes(self) -> list[str]:
        return [
            f"{name} is gone from the source, and its copy stays as it is. "
            "`airflow-repl install --prune` removes what we still keep for it."
            for name in self.dropped
        ]

    @property
    def notes(self) -> list[str]:
        """What is worth knowing of tables that are not among `tables`."""
        notes = self.dropped_notes
        if self.uncovered:
            named, more = self.uncovered[:_NAMED], len(self.uncovered[_NAMED:])
            rest = f" and {more:,} more" if more else ""
            notes.append(f"No entry of the file covers {', '.join(map(str, named))}{rest}.")
        return notes

    @property
    def needs_attention(self) -> bool:
        return bool(self.errors or self.leftovers) or any(t.needs_attention for t in self.tables)

    @property
    def cutover(self) -> CutoverStage | None:
        """How far a cutover has come with every table, if one has been begun with any."""
        stages = {each.state.cutover_stage for each in self.tables if each.state}
        if stages == {None, CutoverStage.PREPARED}:
            return CutoverStage.PREPARING
        return next((stage for stage in CutoverStage if stage in stages), None)


def status(link: Link, tables: Sequence[Table] | None = None) -> Status:
    """:param tables: by default all, with those that the pipeline's patterns find"""
    try:
        link.find_matches()
        found, left = (
            survey(link, link.pipeline.tables if tables is None else tables),
            leftovers(link),
        )
        gone = [] if found.target_error else coverage.dropped(link, left)
        captured = [capture.table for capture in left if capture.table not in gone]
        others = [] if tables is not None else coverage.uncovered(link)
    except ReplError as error:
        link.close()
        return _without_source(link, link.pipeline.tables if tables is None else tables, str(error))
    errors = [found.target_error] if found.target_error else []
    return Status(found.tables, captured, errors, gone, [n for n in others if n not in captured])


def _without_source(link: Link, tables: Sequence[Table], error: str) -> Status:
    unknown = (no_answer(error),)
    try:
        store, states = link.target.store, labelled_states(link, tables)
        runs = by_table(store.last_runs(link.pipeline.name))
        rejections = store.rejections_of([state.id for state in states.values()])
    except ReplError as second:
        return Status([TableHealth(table, unknown) for table in tables], [], [error, str(second)])
    found = {table: TableHealth(table, unknown, state=states.get(table)) for table in tables}
    for table, state in states.items():
        found[table] = with_outcomes(found[table], None, runs[state.id], rejections[state.id])
    return Status(list(found.values()), [], [error])
