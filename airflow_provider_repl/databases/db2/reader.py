"""Reads rows from Db2."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from airflow_provider_repl.databases.db2 import values
from airflow_provider_repl.databases.db2.checksums import Db2Checksums
from airflow_provider_repl.databases.sql.reader import SqlReader
from airflow_provider_repl.databases.sql.session import Stream, streaming
from airflow_provider_repl.databases.sql.syntax import Binds
from airflow_provider_repl.model.catalog import Column, Name, Row
from airflow_provider_repl.model.conditions import Condition
from airflow_provider_repl.rows.batch import RowBatch, rows_of
from airflow_provider_repl.rows.fetching import fetch_batches

if TYPE_CHECKING:
    from airflow_provider_repl.databases.db2.session import Db2Session


class Db2Reader(SqlReader):
    """Fetches a query's rows, a few megabytes at a time."""

    session: "Db2Session"
    hashing = Db2Checksums

    def select(
        self, table: Name, columns: Sequence[Column], where: str, binds: Binds
    ) -> Iterator[RowBatch]:
        return self._stream(columns, f"{self.session.quote(table)} WHERE {where}", binds)

    def _every(
        self, rows: int, table: Name, key: Sequence[Column], conditions: Sequence[Condition]
    ) -> Iterator[Row]:
        """With no OFFSET to count on, `first` would fetch every key."""
        binds: Binds = {}
        return rows_of(self._stream(key, self.numbered(rows, table, key, conditions, binds), binds))

    @streaming
    def _stream(self, columns: Sequence[Column], source: str, binds: Binds) -> Stream:
        items, texts = zip(
            *(values.selected(c, self.session.reference(c)) for c in columns), strict=True
        )
        query = f"SELECT {', '.join(items)} FROM {source} FOR READ ONLY"
        with (
            self.session.transaction(),
            self.session.errors(),
            self.session.result(query, binds) as result,
        ):
            yield from fetch_batches(result, columns, texts)

    def first(
        self, table: Name, columns: Sequence[Column], where: str, binds: Binds, skip: int = 0
    ) -> Row | None:
        """Count rows here: z/OS has OFFSET only if the driver's packages were bound for 12."""
        batches = self.select(table, columns, f"{where} FETCH FIRST {skip + 1} ROWS ONLY", binds)
        rows = rows_of(batches)
        return next(iter(list(islice(rows, skip, None))), None)
