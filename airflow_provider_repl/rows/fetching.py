"""Between lines and the values of a driver that works row by row."""

import math
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import chain
from typing import Any

from airflow_provider_repl.model.catalog import Column
from airflow_provider_repl.model.types import Kind
from airflow_provider_repl.rows.batch import BATCH_BYTES, RowBatch
from airflow_provider_repl.rows.conversion import shortest_float
from airflow_provider_repl.rows.copytext import Values

Step = Callable[[Any], Any] | None
"""What is done to each value of a column but NULL. None leaves it as it is."""

_FETCH_BYTES = 16 * BATCH_BYTES
_MOST_ROWS = 2000


def binary_text(content: bytes) -> str:
    return "\\x" + content.hex()


def binary_value(text: str) -> bytes:
    return bytes.fromhex(text.removeprefix("\\x"))


def float_text(number: float, bits: int | None) -> str:
    return shortest_float(number, bits) if math.isfinite(number) else str(Decimal(number))


def stepped(values: Sequence[Any], step: Step) -> Sequence[Any]:
    return [None if value is None else step(value) for value in values] if step else values


def columns_of(rows: Sequence[Sequence[Any]]) -> list[Sequence[Any]]:
    """`zip` would keep an iterator for each row, and so set off the garbage collector."""
    values, width = list(chain.from_iterable(rows)), len(rows[0])
    return [values[place::width] for place in range(width)]


def as_text(rows: Sequence[Sequence[Any]], texts: Sequence[Step]) -> list[Values]:
    """Take each column through its step. There must be at least one row."""
    columns = zip(columns_of(rows), texts, strict=True)
    return [stepped(values, text) for values, text in columns]


def fetch_batches(
    cursor: Any, columns: Sequence[Column], texts: Sequence[Step]
) -> Iterator[RowBatch]:
    """Read a cursor's result as lines, with fewer rows at once the larger they can be."""
    count = min(max(_FETCH_BYTES // sum(map(_likely_bytes, columns)), 1), _MOST_ROWS)
    lines = bytearray()
    while rows := cursor.fetchmany(count):
        lines += RowBatch.of_columns(as_text(rows, texts)).text
        if len(lines) >= BATCH_BYTES:
            yield RowBatch(bytes(lines))
            lines.clear()
    if lines:
        yield RowBatch(bytes(lines))


def _likely_bytes(column: Column) -> int:
    if column.type.kind in (Kind.TEXT, Kind.BINARY, Kind.JSON, Kind.OTHER):
        return min(column.type.length or BATCH_BYTES, BATCH_BYTES)
    return 32
