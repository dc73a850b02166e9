"""Reads rows from MySQL."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from airflow_provider_repl.databases.mysql import values
from airflow_provider_repl.databases.mysql.checksums import MySqlChecksums
from airflow_provider_repl.databases.sql.reader import SqlReader
from airflow_provider_repl.databases.sql.session import Stream, streaming
from airflow_provider_repl.databases.sql.syntax import Binds
from airflow_provider_repl.model.catalog import Column, Name
from airflow_provider_repl.rows.fetching import fetch_batches

if TYPE_CHECKING:
    from airflow_provider_repl.databases.mysql.session import MySqlSession


class MySqlReader(SqlReader):
    """Fetches a query's rows, a few megabytes at a time."""

    session: "MySqlSession"
    hashing = MySqlChecksums

    @streaming
    def select(self, table: Name, columns: Sequence[Column], where: str, binds: Binds) -> Stream:
        items, texts = zip(
            *(values.selected(c, self.session.reference(c)) for c in columns), strict=True
        )
        query = f"SELECT {', '.join(items)} FROM {self.session.quote(table)} WHERE {where}"
        with self.session.transaction(), self.session.errors():
            # A table can be larger than memory, so its rows stay on the server until fetched.
            self.session.connection.execution_options(stream_results=True)
            try:
                result = self.session.result(query, binds)
            finally:
                self.session.connection.execution_options(stream_results=False)
            with result:
                yield from fetch_batches(result, columns, texts)
