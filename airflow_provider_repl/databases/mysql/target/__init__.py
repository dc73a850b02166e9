"""MySQL or MariaDB as a target."""

from collections.abc import Callable, Iterable, Sequence

from sqlalchemy.dialects import mysql

from airflow_provider_repl.databases import Endpoint
from airflow_provider_repl.databases.mysql.errors import RowTooWide
from airflow_provider_repl.databases.mysql.session import MySqlSession
from airflow_provider_repl.databases.mysql.target import advice
from airflow_provider_repl.databases.mysql.target.definitions import MySqlDefinitions
from airflow_provider_repl.databases.mysql.target.rehearsal import refuse_table
from airflow_provider_repl.databases.mysql.target.statements import MySqlStatements
from airflow_provider_repl.databases.sql.store import SqlStore
from airflow_provider_repl.databases.sql.target import SqlTarget, lock_wait
from airflow_provider_repl.errors import BadRow, PermanentError
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.catalog import Column, Name
from airflow_provider_repl.model.mapping import Stage, TableMapping
from airflow_provider_repl.model.plan import TablePlan
from airflow_provider_repl.model.types import Kind
from airflow_provider_repl.pipeline import Pipeline
from airflow_provider_repl.rows.batch import RowBatch


def connect(endpoint: Endpoint, pipeline: Pipeline) -> SqlTarget:
    session = MySqlSession(endpoint, pipeline.timeouts, lock_wait(pipeline))
    with session.closed_on_error():
        if session.version < ((10, 6) if session.mariadb else (8, 0, 17)):
            raise PermanentError(
                f"{session.name} is {session.catalog.server}; a target must be MySQL 8.0.17, "
                "MariaDB 10.6 or later."
            )
        definitions = MySqlDefinitions(session, pipeline.target.schema_name)
        store = SqlStore(
            session,
            definitions.schema,
            document=mysql.LONGTEXT(),
            timestamp=mysql.DATETIME(fsp=6),
            mysql_engine="InnoDB",
            mysql_collate=definitions.collation,
        )
        return MySqlTarget(session, definitions, store)


class MySqlTarget(SqlTarget):
    """Loads with many-row INSERTs, and never has the server check a foreign key."""

    session: MySqlSession
    statements = MySqlStatements

    def load(self, table: Name, columns: Sequence[Column], batches: Iterable[RowBatch]) -> None:
        for batch in filter(None, batches):
            self.session.insert_lines(table, columns, batch)

    def write(self, stage: Stage) -> int:
        # Given NULL, an AUTO_INCREMENT or TIMESTAMP column makes a value up, even when strict.
        written = stage.mapping.written
        self.refuse_nulls(
            stage, [c for c in written if c.has_default or c.type.kind is Kind.INSTANT]
        )
        try:
            return super().write(stage)
        except RowTooWide:
            raise BadRow("the row's values together are too long for an InnoDB page") from None

    def advise(self, table: Name) -> list[Advice]:
        return advice.on_target(self.session, table.schema)

    def advise_on_durability(self, table: Name) -> list[Advice]:
        return advice.on_durability(self.session)

    def interference(self, mapping: TableMapping, unit: Sequence[Name]) -> list[Advice]:
        return list(advice.on_interference(self.session, mapping))

    def rehearse(
        self, plan: TablePlan, table: Name, prepare: Callable[[], TableMapping | None]
    ) -> None:
        if not self.catalog.exists(table):
            refuse_table(self.session, self.definitions, plan, table)

    def constrained_columns(self, table: Name, constraint: str) -> list[str]:
        relation = self.session.catalog.describe(table)
        if relation is None:
            return []
        # MySQL puts the table's name first. MariaDB does so for a column's own CHECK.
        name = constraint.removeprefix(f"{table.name}.")
        named = {column.name: (column.name,) for column in relation.columns}
        return list(
            (named | {index.name: index.columns for index in relation.indexes}).get(name, ())
        )

    def can_suspend_foreign_keys(self, tables: Sequence[Name]) -> bool:
        """Any account may, and the session has."""
        return True
