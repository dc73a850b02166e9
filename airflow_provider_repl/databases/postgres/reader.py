"""Reads rows from PostgreSQL."""

import codecs
import selectors
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import psycopg
from psycopg import pq

from airflow_provider_repl.databases.postgres.checksums import PostgresChecksums
from airflow_provider_repl.databases.postgres.types import PostgresType
from airflow_provider_repl.databases.sql.reader import SAMPLE_ROWS, SqlReader
from airflow_provider_repl.databases.sql.session import Stream, streaming
from airflow_provider_repl.databases.sql.syntax import Binds
from airflow_provider_repl.errors import BadRow
from airflow_provider_repl.model.catalog import Column, Name
from airflow_provider_repl.model.conditions import Between, Condition, OneOf, Pages
from airflow_provider_repl.model.types import Kind
from airflow_provider_repl.rows.batch import BATCH_BYTES, RowBatch
from airflow_provider_repl.rows.long_row import LONG_BYTES, LongRow

if TYPE_CHECKING:
    from airflow_provider_repl.databases.postgres.session import PostgresSession

# These store bytes that have no form in UTF-8. The server would end the whole COPY at the first,
# without naming its row, so we decode them ourselves.
_CODECS = {"SQL_ASCII": "utf-8"} | {f"WIN{n}": f"cp{n}" for n in (874, *range(1250, 1259))}

PACKED_START, PACKED_END = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"
"""What encloses the rows of a binary COPY."""
_UNPACKED = (Kind.OTHER, Kind.INTERVAL)

_SHUFFLED = """
    SELECT max(abs(correlation)) < 0.5 FROM pg_stats
    WHERE schemaname = :schema AND tablename = :name AND attname = ANY (:key) AND n_distinct <> 1"""
_PAGES = """
    SELECT pg_relation_size(oid) / current_setting('block_size')::integer FROM pg_class
    WHERE oid = to_regclass(:table) AND relkind = 'r' AND NOT relhassubclass
        AND relam = (SELECT oid FROM pg_am WHERE amname = 'heap')"""


class PostgresReader(SqlReader):
    """Streams a query's rows by COPY."""

    session: "PostgresSession"
    hashing = PostgresChecksums

    def select(
        self, table: Name, columns: Sequence[Column], where: str, binds: Binds
    ) -> Iterator[RowBatch]:
        return self.copy_out(
            f"SELECT {self.session.listed(columns)} FROM {self.rows_in(table)} WHERE {where}"
        )

    def _quickest_order(self, table: Name, conditions: Sequence[Condition]) -> str:
        """The planner expects a scan to meet our rows soon, though all of another's may come first.

        Asking for the first by the primary key makes it use that index, if it leads to ours.
        """
        narrowed = {c.name for each in conditions if isinstance(each, OneOf) for c in each.columns}
        narrowed |= {each.column.name for each in conditions if isinstance(each, Between)}
        catalog = self.session.catalog
        relation = (catalog.described.get(table) or catalog.describe(table)) if narrowed else None
        key = relation.primary_key.columns if relation and relation.primary_key else ()
        if not narrowed.intersection(key[:1]):
            return ""
        return f"ORDER BY {', '.join(map(self.session.quote, key))}"

    def row_size(self, table: Name, columns: Sequence[Column]) -> int:
        sizes = f"sum(octet_length(concat(ROW({self.session.listed(columns)})))) / count(*)"
        sample = (
            f"SELECT {self.session.listed(columns)} FROM {self.rows_in(table)} LIMIT {SAMPLE_ROWS}"
        )
        return int(self.session.scalar(f"SELECT {sizes} FROM ({sample}) AS sample") or 0)

    def is_shuffled(self, table: Name, key: Sequence[Column]) -> bool:
        binds = {"schema": table.schema, "name": table.name, "key": [c.name for c in key]}
        return bool(self.session.scalar(_SHUFFLED, binds))

    def page_ranges(self, table: Name, rows: int) -> list[Pages]:
        pages = self.session.scalar(_PAGES, {"table": self.session.quote(table)})
        if pages is None:
            return []
        (explained,) = self.session.scalar(
            f"EXPLAIN (FORMAT JSON) SELECT FROM {self.rows_in(table)}"
        )
        step = int(rows * max(1, pages) / max(1, explained["Plan"]["Plan Rows"]))
        starts = range(0, max(1, pages), step) if step else range(0)
        return [*map(Pages, starts, [*starts[1:], None])]

    def storage(self, table: Name) -> str:
        query = "SELECT pg_relation_filenode(to_regclass(:table))"
        return str(self.session.scalar(query, {"table": self.session.quote(table)}))

    def packing(self, columns: Sequence[Column]) -> str | None:
        """Arrays and composites name types by OID, and intervals gained values in version 17."""
        types = [column.type for column in columns]
        plain = all(
            isinstance(type_, PostgresType) and type_.built_in and type_.kind not in _UNPACKED
            for type_ in types
        )
        if not plain or self.session.driver.info.parameter_status("server_encoding") in _CODECS:
            return None
        return f"postgres {[type_.sql for type_ in types]}"

    def read_packed(
        self, table: Name, columns: Sequence[Column], conditions: Sequence[Condition]
    ) -> Iterator[bytes]:
        session = self.session
        where = session.syntax.where(conditions, {})
        query = f"SELECT {session.listed(columns)} FROM {self.rows_in(table)} WHERE {where}"
        statement = f"COPY ({query}) TO STDOUT (FORMAT binary)".encode()
        with session.transaction(), session.errors(), session.driver.cursor().copy(statement):
            blocks = map(_as_block, _receive(session.driver.pgconn, None))
            block = next(blocks).removeprefix(PACKED_START)
            for following in blocks:
                yield block
                block = following
            yield block.removesuffix(PACKED_END)

    @streaming
    def copy_out(self, query: str) -> Stream:
        encoding = self.session.driver.info.parameter_status("server_encoding")
        codec = _CODECS.get(encoding)
        options = f" (ENCODING '{encoding}')" if codec else ""
        statement = f"COPY ({query}) TO STDOUT{options}".encode()
        with (
            self.session.transaction(),
            self.session.errors(),
            self.session.driver.cursor().copy(statement),
        ):
            yield from _receive(self.session.driver.pgconn, codec)


def _receive(pgconn: pq.abc.PGconn, codec: str | None) -> Iterator[RowBatch]:
    """Read a COPY straight from libpq: psycopg would run a generator for each row."""
    read, text = pgconn.get_copy_data, bytearray()
    with selectors.DefaultSelector() as selector:
        selector.register(pgconn.socket, selectors.EVENT_READ)
        while True:
            size, line = read(1)
            if 0 < size < LONG_BYTES:
                text += line
                if len(text) >= BATCH_BYTES:
                    yield _take(text, codec)
            elif size > 0:
                if text:
                    yield _take(text, codec)
                with line:  # which frees it before the row goes on
                    row = _long_row(line, codec)
                yield row
            elif size == 0:
                selector.select()
                pgconn.consume_input()
            else:
                break
    for result in list(iter(pgconn.get_result, None)):
        if result.status != pq.ExecStatus.COMMAND_OK:
            raise psycopg.errors.error_from_result(result)
    if text:
        yield _take(text, codec)


def _as_block(received: RowBatch) -> bytes:
    if isinstance(received, LongRow):
        raise BadRow("the row is too long to be held in memory")
    return received.text


def _take(text: bytearray, codec: str | None) -> RowBatch:
    lines = bytes(text)
    text.clear()
    return RowBatch.decoded(lines, codec) if codec else RowBatch(lines)


def _long_row(line: memoryview, codec: str | None) -> LongRow:
    blocks = (bytes(line[at : at + BATCH_BYTES]) for at in range(0, len(line), BATCH_BYTES))
    if codec is None:
        return LongRow(blocks)
    texts = codecs.iterdecode(blocks, codec, "surrogateescape")
    return LongRow(text.encode(errors="surrogatepass") for text in texts)
