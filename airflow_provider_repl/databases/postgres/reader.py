"""Reads rows from PostgreSQL."""

import codecs
import selectors
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import psycopg
from psycopg import pq

from airflow_provider_repl.databases.sql.reader import SqlReader
from airflow_provider_repl.databases.sql.session import Stream, streaming
from airflow_provider_repl.databases.sql.syntax import Binds
from airflow_provider_repl.model.catalog import Column, Name
from airflow_provider_repl.model.conditions import Between, Condition, OneOf
from airflow_provider_repl.rows.batch import BATCH_BYTES, RowBatch
from airflow_provider_repl.rows.long_row import LONG_BYTES, LongRow

if TYPE_CHECKING:
    from airflow_provider_repl.databases.postgres.session import PostgresSession

# These store bytes that have no form in UTF-8. The server would end the whole COPY at the first,
# without naming its row, so we decode them ourselves.
_CODECS = {"SQL_ASCII": "utf-8"} | {f"WIN{n}": f"cp{n}" for n in (874, *range(1250, 1259))}


class PostgresReader(SqlReader):
    """Streams a query's rows by COPY."""

    session: "PostgresSession"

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
