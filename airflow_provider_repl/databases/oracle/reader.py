"""Reads rows from Oracle."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from airflow_provider_repl.databases.oracle.checksums import OracleChecksums
from airflow_provider_repl.databases.oracle.reading import RowFetcher, Undecodable
from airflow_provider_repl.databases.sql.reader import SqlReader
from airflow_provider_repl.databases.sql.syntax import Binds
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import Column, Name, Row
from airflow_provider_repl.model.conditions import Condition
from airflow_provider_repl.rows.batch import RowBatch, rows_of

if TYPE_CHECKING:
    from airflow_provider_repl.databases.oracle.session import OracleSession


class OracleReader(SqlReader):
    """Fetches a query's rows, a few megabytes at a time."""

    session: "OracleSession"
    hashing = OracleChecksums

    def select(
        self, table: Name, columns: Sequence[Column], where: str, binds: Binds
    ) -> Iterator[RowBatch]:
        expressions = [self.session.reference(column) for column in columns]
        return self.stream(
            table, columns, expressions, f"{self.session.quote(table)} WHERE {where}", binds
        )

    def _every(
        self, rows: int, table: Name, key: Sequence[Column], conditions: Sequence[Condition]
    ) -> Iterator[Row]:
        """Only a key's first column would tell the index where to go on."""
        binds: Binds = {}
        numbered = self.numbered(rows, table, key, conditions, binds)
        return rows_of(
            self.stream(table, key, [*map(self.session.reference, key)], numbered, binds)
        )

    def stream(
        self,
        table: Name,
        columns: Sequence[Column],
        expressions: Sequence[str | None],
        source: str,
        binds: Binds,
        hint: str = "",
    ) -> Iterator[RowBatch]:
        """Stream `SELECT expressions FROM source`, which gives values of the table's columns."""
        inline = any(column.type.large for column in columns) and self.session.catalog.has_dbms_lob
        reader = RowFetcher(columns, expressions, inline=inline)
        query = f"SELECT {hint}{reader.select_list} FROM {source}"
        try:
            with self.session.transaction(), self.session.errors():
                cursor = (
                    self.session.driver.cursor()
                )  # left to the collector: its session may be gone
                yield from reader.batches(cursor, query, binds)
        except Undecodable as error:
            relation = self.session.catalog.describe(table)
            key = relation.primary_key.columns if relation and relation.primary_key else ()
            row = error.row | {column.name: "(masked)" for column in columns if column.hashed}
            values = ", ".join(f"{name}={row.get(name)!a}" for name in key)
            raise PermanentError(
                f"table {table}, key ({values}), column {error.column}: the text is not valid in "
                "the database's character set. Correct the row."
            ) from None
