"""A row of many megabytes, which stays in a temporary file on its way through the worker."""

import weakref
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from tempfile import TemporaryFile
from typing import Self

from airflow_provider_repl.errors import no_room
from airflow_provider_repl.model.catalog import Row
from airflow_provider_repl.rows import copytext
from airflow_provider_repl.rows.batch import BATCH_BYTES, RowBatch
from airflow_provider_repl.rows.copytext import Values

LONG_BYTES = 4 * BATCH_BYTES
"""A line of this size is a long row."""
MOST_BYTES = 512_000_000
"""A larger one is a bad row. PostgreSQL's driver needs twice a row's size to receive it."""

_NULL = b"\\N"


class LongRow(RowBatch):
    """A batch of one row. Its long fields are read into memory only by `text` and `rows`."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        """:param blocks: the line, in pieces"""
        ends, size, last = [], 0, b""
        self._has_nul = self._has_undecodable = False
        try:
            self._file = _File()
            for block in blocks:
                self._file.add(block)
                ends += [size + place for place in _places(b"\t", block)]
                self._has_nul |= RowBatch(block).has_nul
                self._has_undecodable |= RowBatch(last + block).has_undecodable
                size, last = size + len(block), block[-1:]
        except OSError as error:
            raise no_room(error.strerror) from None
        spans = map(range, [0, *(end + 1 for end in ends)], [*ends, size - 1])
        self._fields: list[bytes | range] = [
            span if len(span) > BATCH_BYTES else b"".join(self._file.read(span)) for span in spans
        ]

    @classmethod
    def of_values(cls, values: Sequence[str | bytes | None]) -> Self:
        """Take a row's text, and its binary values as they are."""

        def blocks() -> Iterator[bytes]:
            for place, value in enumerate(values, 1):
                yield _NULL if value is None else b"\\\\x" if isinstance(value, bytes) else b""
                for start in range(0, len(value or ""), BATCH_BYTES):
                    part = (value or "")[start : start + BATCH_BYTES]
                    yield copytext.encode([[part.hex() if isinstance(part, bytes) else part]])[:-1]
                yield b"\t" if place < len(values) else b"\n"

        return cls(blocks())

    def blocks(self) -> Iterator[bytes]:
        for place, field in enumerate(self._fields, 1):
            yield from self._file.read(field) if isinstance(field, range) else [field]
            yield b"\t" if place < len(self._fields) else b"\n"

    @property
    def text(self) -> bytes:
        return b"".join(self.blocks())

    def __len__(self) -> int:
        return 1

    def __bool__(self) -> bool:
        return True

    @property
    def size(self) -> int:
        return sum(self.field_sizes) + len(self._fields)

    @property
    def field_sizes(self) -> list[int]:
        return [len(field) for field in self._fields]

    @property
    def has_nul(self) -> bool:
        return self._has_nul

    @property
    def has_undecodable(self) -> bool:
        return self._has_undecodable

    @property
    def has_flagged(self) -> bool:
        return self._fields[-1] != _NULL

    def rows(self) -> list[list[str | None]]:
        return [[self._value(field) for field in self._fields]]

    def columns(self) -> list[Values]:
        return [[value] for value in self.first()]

    def first(self) -> Row:
        return self.rows()[0]

    def halves(self) -> None:
        return None

    def with_flag(self) -> RowBatch:
        return self._with([*self._fields, _NULL])

    def without_flag(self) -> RowBatch:
        return self._with(self._fields[:-1])

    # Most steps look at the short fields alone.

    def is_long(self, place: int) -> bool:
        return isinstance(self._fields[place], range)

    def outlines(self) -> list[list[str | None]]:
        return [[None if isinstance(each, range) else self._value(each) for each in self._fields]]

    def outline(self) -> Row:
        return self.outlines()[0]

    def with_outline(self, outline: Row) -> RowBatch:
        """Replace the short fields."""
        short = copytext.encode([outline])[:-1].split(b"\t")
        pairs = zip(self._fields, short, strict=True)
        return self._with([old if isinstance(old, range) else new for old, new in pairs])

    def _with(self, fields: list[bytes | range]) -> Self:
        other = copy(self)
        other._fields = fields
        return other

    def _value(self, field: bytes | range) -> str | None:
        return copytext.decode_field(
            self._file.read(field) if isinstance(field, range) else [field]
        )


class _File:
    """A temporary file that lasts as long as any row refers to it."""

    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.raw.close)

    def add(self, block: bytes) -> None:
        self._file.write(block)
        self._file.flush()

    def read(self, span: range) -> Iterator[bytes]:
        for start in span[::BATCH_BYTES]:
            self._file.seek(start)
            yield self._file.read(min(BATCH_BYTES, span.stop - start))


def _places(byte: bytes, block: bytes) -> Iterator[int]:
    place = -1
    while (place := block.find(byte, place + 1)) >= 0:
        yield place
