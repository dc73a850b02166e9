"""All that is known of a pipeline's tables, from whichever of its databases answer."""

from collections.abc import Sequence
from dataclasses import dataclass

from airflow_provider_repl.errors import ReplError
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.cutover import CutoverStage
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.install import leftovers
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.status.outcomes import with_outcomes
from airflow_provider_repl.replication.status.survey import no_answer, survey
from airflow_provider_repl.replication.table.health import TableHealth
from airflow_provider_repl.replication.table.runs import by_table, labelled_states


@dataclass(frozen=True)
class Status:
    """What the command and the page show of a pipeline."""

    tables: list[TableHealth]
    leftovers: list[Name]
    """Source tables that are still captured, though the pipeline no longer lists them."""
    errors: list[str]
    """Of the databases that did not answer."""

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


def status(link: Link, tables: Sequence[Table]) -> Status:
    try:
        found, left = survey(link, tables), [capture.table for capture in leftovers(link)]
    except ReplError as error:
        link.close()
        return _without_source(link, tables, str(error))
    return Status(found.tables, left, [found.target_error] if found.target_error else [])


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
