"""A connection to Oracle."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from types import MappingProxyType
from typing import Any

import oracledb
import sqlalchemy as sa

from airflow_provider_repl.databases.catalog import Catalog
from airflow_provider_repl.databases.oracle import errors, writing
from airflow_provider_repl.databases.oracle.catalog import OracleCatalog
from airflow_provider_repl.databases.oracle.reader import OracleReader
from airflow_provider_repl.databases.oracle.syntax import OracleSyntax, typed_variable
from airflow_provider_repl.databases.sql.reader import SqlReader
from airflow_provider_repl.databases.sql.session import Session
from airflow_provider_repl.databases.sql.syntax import Binds, Syntax
from airflow_provider_repl.errors import PermanentError, ReplError
from airflow_provider_repl.model.catalog import Column, Name
from airflow_provider_repl.rows.batch import RowBatch

# A logon trigger or the client's locale could have set any of these otherwise.
_SETTINGS = """
    ALTER SESSION SET time_zone = '+00:00' nls_comp = BINARY nls_sort = BINARY
        nls_calendar = GREGORIAN nls_numeric_characters = '.,'
        nls_date_format = 'YYYY-MM-DD HH24:MI:SS' ddl_lock_timeout = {seconds}
        commit_wait = FORCE_WAIT"""


class OracleSession(Session):
    """DDL commits the open transaction here, so none may run inside one that matters."""

    url = "oracle+oracledb://"
    engine_options = MappingProxyType({"arraysize": 1000})  # the rows of many tables' catalogs
    driver_error = oracledb.Error
    catalog: OracleCatalog
    syntax: OracleSyntax
    reader: OracleReader

    @property
    def wait_seconds(self) -> int:
        """`lock_wait`, as DDL and `FOR UPDATE WAIT` take it."""
        return math.ceil(self.lock_wait.total_seconds())

    def _parts(self) -> tuple[Catalog, Syntax, SqlReader]:
        return OracleCatalog(self), OracleSyntax(self), OracleReader(self)

    def _configure(self) -> None:
        self.driver.call_timeout = round(self.timeouts.statement.total_seconds() * 1000)
        self.driver.inputtypehandler = typed_variable
        with self.driver.cursor() as cursor:
            cursor.execute(_SETTINGS.format(seconds=self.wait_seconds))

    def _sort(self, error: Any) -> ReplError:
        return errors.sort(error, self.name)

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            with super().errors():
                yield
        except OSError as error:
            raise self._sort(error) from None

    @contextmanager
    def cursor(self) -> Iterator[oracledb.Cursor]:
        """The driver's own cursor, within a transaction."""
        with self.transaction(), self.errors(), self.driver.cursor() as cursor:
            yield cursor

    def lock_rows(self, table: sa.Table, condition: sa.ColumnElement[bool]) -> None:
        """Lock rows, or raise LockTimeout. UPDATE and DELETE would wait without end."""
        rows = sa.select(*table.primary_key).where(condition)
        self.rows(rows.suffix_with(f"FOR UPDATE WAIT {self.wait_seconds}"))

    # The catalog

    @cached_property
    def table_sizes(self) -> dict[Name, int]:
        """How many rows each stage held when it was last filled."""
        return {}

    def rows_if_granted(self, query: str, binds: Binds | None = None) -> Sequence[Any] | None:
        try:
            return self.rows(query, binds)
        except PermanentError as error:
            if not errors.has_code(error, "ORA-00942", "ORA-01031"):
                raise
            return None

    # Values

    def insert_lines(
        self,
        table: Name,
        columns: Sequence[Column],
        batches: Iterable[RowBatch],
        constants: dict[str, str] | None = None,
    ) -> None:
        """Insert lines by array. `constants` has SQL for further columns."""
        names = [self.reference(column) for column in columns]
        writer = writing.Writer(self.quote(table), columns, names, constants or {})
        for batch in filter(None, batches):
            texts = batch.columns()
            if not batch.text.isascii() and (
                encoding := writing.python_encoding(self.catalog.character_set)
            ):
                writing.refuse_lost_characters(columns, texts, encoding)
            with self.cursor() as cursor:
                writer.write(cursor, texts)
