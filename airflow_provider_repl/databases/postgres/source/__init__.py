"""PostgreSQL as a source."""

from collections.abc import Mapping, Sequence
from typing import Any

from airflow_provider_repl.databases import Endpoint
from airflow_provider_repl.databases.postgres.giving_way import scanning
from airflow_provider_repl.databases.postgres.reader import PostgresReader
from airflow_provider_repl.databases.postgres.server_advice import on_server
from airflow_provider_repl.databases.postgres.session import PostgresSession
from airflow_provider_repl.databases.postgres.source import advice
from airflow_provider_repl.databases.postgres.source.archiving import PostgresArchiver
from airflow_provider_repl.databases.postgres.source.capture import Scripts
from airflow_provider_repl.databases.postgres.source.change_log import PostgresChangeLog
from airflow_provider_repl.databases.postgres.source.changes import LogQueries
from airflow_provider_repl.databases.postgres.source.gaps import PostgresInspector
from airflow_provider_repl.databases.postgres.source.installer import PostgresInstaller
from airflow_provider_repl.databases.postgres.source.server import Server
from airflow_provider_repl.databases.source import Source
from airflow_provider_repl.databases.sql.session import Stream, streaming
from airflow_provider_repl.databases.sql.source import SqlSource
from airflow_provider_repl.databases.sql.syntax import Binds
from airflow_provider_repl.errors import TransientError
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.capture import Capture
from airflow_provider_repl.model.catalog import Column, Name
from airflow_provider_repl.model.conditions import Condition
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.pipeline import Pipeline
from airflow_provider_repl.pipeline.model import has_triggers


def connect(endpoint: Endpoint, pipeline: Pipeline) -> Source:
    # One of the application's processors is enough, and a drain's first row comes sooner.
    session = PostgresSession(
        endpoint, pipeline.timeouts, pipeline.timeouts.lock, max_parallel_workers_per_gather="0"
    )
    with session.closed_on_error():
        session.require_version(14, "source")
        if session.is_standby and (has_triggers(pipeline) or pipeline.archive):
            raise TransientError(
                f"{session.name} is a standby, and a source must be the primary, unless every "
                "table has `capture: compare`."
            )
        session.reader = SourceReader(session)
        return PostgresSource(session, pipeline, Server.probe(session))


class SourceReader(PostgresReader):
    """Reads the application's tables. Any read may be a long scan, so each gives way."""

    @streaming
    def select(self, table: Name, columns: Sequence[Column], where: str, binds: Binds) -> Stream:
        with scanning(self.session):
            yield from super().select(table, columns, where, binds)

    def count(
        self, table: Name, among: Sequence[Condition] = (), but: Sequence[Condition] = ()
    ) -> int:
        with scanning(self.session):
            return super().count(table, among, but)

    def has_rows(self, table: Name, conditions: Sequence[Condition]) -> bool:
        with scanning(self.session):
            return super().has_rows(table, conditions)

    def rows_in(self, table: Name) -> str:
        """Leave out the rows of inheriting tables, which are tables of their own to a pipeline."""
        catalog, quoted = self.session.catalog, self.session.quote(table)
        relation = catalog.described.get(table) or catalog.describe(table)
        return f"ONLY {quoted}" if relation and not relation.partitioned else quoted


class PostgresSource(SqlSource):
    """Logs through statement triggers where it can, and through a row trigger elsewhere."""

    session: PostgresSession
    installer: PostgresInstaller

    def __init__(self, session: PostgresSession, pipeline: Pipeline, server: Server) -> None:
        super().__init__(session, pipeline)
        self.server = server
        self.log, self.installer = PostgresChangeLog(self), PostgresInstaller(self)
        self.inspector, self.archiver = PostgresInspector(self), PostgresArchiver(self)
        self.scripts = Scripts(session, self.registry, self.object_name, pipeline.source.tablespace)

    def advise_on_server(self, units: Mapping[str, Sequence[Name]]) -> list[Advice]:
        return on_server(self.session, units)

    def advise_on_reading(self, extract: Extract) -> list[Advice]:
        return advice.on_reading(self.session, extract.table)

    def run(self, script: str, *, commit: bool = False) -> None:
        """Send a script and its COMMIT together, so that no writer waits for our link.

        :param commit: even if a transaction is open
        """
        ends = commit or not self.session.connection.in_transaction()
        self.session.execute(f"{script}COMMIT" if ends else script)

    def own(self, capture_id: str, suffix: str) -> str:
        return self.session.quote(self.object_name(capture_id, suffix))

    def names(self, captured: Extract | Capture) -> dict[str, str]:
        """Quote the names of a table and of its capture's objects."""
        return self.names_of(captured.table)

    def names_of(self, table: Name) -> dict[str, str]:
        capture_id = self.capture_id(table)
        tables = {"log": "log", "kept": "kpt", "gaps": "gap", "second": "lg2"}
        suffixes = tables | {"function": "fun", "sequence": "seq", "flag": "flg", "switch": "swt"}
        own = {role: self.own(capture_id, suffix) for role, suffix in suffixes.items()}
        return own | {"table": self.session.quote(table)}

    def about(self, table: Name, query: str) -> Sequence[Any]:
        """Run a query of the catalog, which may bind any of the table's `names`."""
        return self.session.catalog.about(table, query, self.names_of)

    def read(self, table: Name, query: str) -> Sequence[Any]:
        """Run a query of a capture's own tables, with `{log}` and the like for their `names`."""

        def ask(tables: Sequence[Name]) -> list[list[Any]]:
            return self.session.rows_of_each([query.format_map(self.names_of(t)) for t in tables])

        return self.catalog.look.answer(query, table, ask)

    def queries(self, extract: Extract) -> LogQueries:
        log, kept = self.own(extract.id, "log"), self.own(extract.id, "kpt")
        return LogQueries(self.session, extract, log, kept)
