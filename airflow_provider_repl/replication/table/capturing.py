"""The two ways in which a table's changes are found. Each table has exactly one."""

from collections.abc import Iterator

from airflow_provider_repl.databases.source import Source
from airflow_provider_repl.model.advice import Advice, refuse
from airflow_provider_repl.model.capture import COMPARED, BacklogSize, Capture
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.model.facts import Facts
from airflow_provider_repl.model.formats import FORMAT
from airflow_provider_repl.model.state import State
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.table import fingerprints, timetable
from airflow_provider_repl.rows.batch import RowBatch


class Triggers:
    """Triggers write the key of each changed row to a log."""

    has_log = True

    def __init__(self, source: Source, table: Table) -> None:
        self.source, self.table = source, table

    def capture(self, registered: Capture | None, state: State | None) -> Capture | None:
        return registered

    def advise(self, extract: Extract, capture: Capture | None) -> list[Advice]:
        return self.source.installer.advise(extract, capture)

    def inspect(self, extract: Extract, capture: Capture) -> tuple[Facts, str | None]:
        return fingerprints.inspect(self.source, extract, capture)

    def backlog(self, capture: Capture, limit: int) -> BacklogSize:
        return self.source.log.backlog(capture, limit)

    def waiting_keys(self, extract: Extract) -> Iterator[RowBatch]:
        return self.source.log.waiting_keys(extract)


class Comparing(Triggers):
    """Nothing is installed. Each drain compares the table with its copy, so nothing is a gap."""

    has_log = False

    def capture(self, registered: Capture | None, state: State | None) -> Capture | None:
        """The table counts as installed once the target knows it."""
        if state is None:
            return None
        name = state.source
        return Capture(
            state.id, state.pipeline, name.schema, name.name, FORMAT, "", COMPARED, "", ""
        )

    def advise(self, extract: Extract, capture: Capture | None) -> list[Advice]:
        return [*self.source.advise_on_reading(extract), *timetable.advise(self.table, extract)]

    def inspect(self, extract: Extract, capture: Capture) -> tuple[Facts, str | None]:
        refuse(self.table.label, self.advise(extract, capture))
        return {}, None

    def backlog(self, capture: Capture, limit: int) -> BacklogSize:
        return BacklogSize(0, None)

    def waiting_keys(self, extract: Extract) -> Iterator[RowBatch]:
        return iter(())


_WAYS = {"trigger": Triggers, "compare": Comparing}


def capturing(source: Source, table: Table) -> Triggers:
    return _WAYS[table.capture](source, table)
