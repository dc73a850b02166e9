"""Turns a query's rows into lines, holding only a few megabytes, or one row's LOBs, at a time."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

import oracledb

from airflow_provider_repl.databases.oracle.values import codec
from airflow_provider_repl.model.catalog import Column
from airflow_provider_repl.rows.batch import BATCH_BYTES, RowBatch
from airflow_provider_repl.rows.fetching import columns_of
from airflow_provider_repl.rows.long_row import LONG_BYTES, LongRow

_FETCH_BYTES = 8 * BATCH_BYTES
_MOST_ROWS = 5000
_NUMBER_LENGTH = 172
"""The longest NUMBER, written with no exponent."""
_LOBS = (oracledb.DB_TYPE_CLOB, oracledb.DB_TYPE_NCLOB, oracledb.DB_TYPE_BLOB)


class Undecodable(Exception):
    """Text in a row is not valid in the database's character set."""

    def __init__(self, row: dict[str, Any], column: str) -> None:
        self.row = row
        self.column = column


class RowFetcher:
    """Reads these columns from the SQL expressions that stand for them, None for NULL.

    :param inline: fetch short LOBs with their rows, which takes DBMS_LOB
    """

    def __init__(
        self, columns: Sequence[Column], expressions: Sequence[str | None], *, inline: bool
    ) -> None:
        self._columns = columns
        self._codecs = [codec(column) for column in columns]
        pairs = list(zip(self._codecs, expressions, strict=True))
        items = [
            each.trim.format(each.select.format(sql)) if sql else "NULL" for each, sql in pairs
        ]
        self._inline: dict[int, int] = {}
        for place, (each, sql) in enumerate(pairs):
            if inline and each.inline and sql:
                self._inline[place] = len(items)
                items.append(each.inline.format(sql))
        # FETCH FIRST wraps the query in a view, whose columns must have names of their own.
        self.select_list = ", ".join(f"{item} AS v{n}" for n, item in enumerate(items))

    def batches(
        self, cursor: oracledb.Cursor, sql: str, binds: dict[str, Any]
    ) -> Iterator[RowBatch]:
        row_bytes = sum(map(_most_bytes, self._columns))
        cursor.arraysize = min(max(_FETCH_BYTES // row_bytes, 1), _MOST_ROWS)
        cursor.outputtypehandler = _exact_variable
        cursor.execute(sql, binds)
        has_lobs = any(column.type.large for column in self._columns)
        while rows := cursor.fetchmany():
            yield from self._with_lobs_read(rows) if has_lobs else [self._encode(rows)]

    def _with_lobs_read(self, rows: list[Any]) -> Iterator[RowBatch]:
        batch, size = [], 0
        for fetched in rows:
            row = list(fetched[: len(self._columns)])
            for place, value in enumerate(row):
                if isinstance(value, oracledb.LOB):
                    short = fetched[self._inline[place]] if place in self._inline else None
                    row[place] = short or value.read()
            row_size = sum(len(value) for value in row if isinstance(value, str | bytes))
            if row_size >= LONG_BYTES:
                yield self._long_row(row)
                continue
            batch.append(row)
            if (size := size + row_size) >= BATCH_BYTES:
                yield self._encode(batch)
                batch, size = [], 0
        if batch:
            yield self._encode(batch)

    def _long_row(self, row: list[Any]) -> LongRow:
        return LongRow.of_values(
            [
                value if isinstance(value, bytes) else each.texts([value])[0]
                for each, value in zip(self._codecs, row, strict=True)
            ]
        )

    def _encode(self, rows: list[Any]) -> RowBatch:
        fetched = zip(self._codecs, columns_of(rows), strict=True)
        columns = [each.texts(values) for each, values in fetched]
        try:
            return RowBatch.of_columns(columns)
        except UnicodeEncodeError as error:
            number = error.object.count("\n", 0, error.start)
            place = error.object[: error.start].rpartition("\n")[2].count("\t")
            row = {c.name: values[number] for c, values in zip(self._columns, columns, strict=True)}
            raise Undecodable(row, self._columns[place].name) from None


def _most_bytes(column: Column) -> int:
    if column.type.sql.startswith("LONG"):
        return BATCH_BYTES  # a guess: a LONG arrives whole, and SQL cannot measure it first
    return 8000 if column.type.large else 4 * (column.type.length or 16)


def _exact_variable(cursor: oracledb.Cursor, column: oracledb.FetchInfo) -> oracledb.Var | None:
    """Fetch alike whatever `oracledb.defaults` says: numbers as text, LOBs as locators."""
    rows = cursor.arraysize
    if column.type is oracledb.DB_TYPE_NUMBER:
        if cursor.connection.thin:  # it spells every digit, where the client library may round
            return cursor.var(str, _NUMBER_LENGTH, arraysize=rows)
        return cursor.var(Decimal, arraysize=rows, outconverter="{:f}".format)
    if column.type in _LOBS:
        return cursor.var(column.type, arraysize=rows)
    if column.type == oracledb.STRING:
        size = column.internal_size or 0
        return cursor.var(column.type, size, arraysize=rows, encoding_errors="surrogateescape")
    return None
