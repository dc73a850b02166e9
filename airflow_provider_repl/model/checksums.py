"""How two databases spell a table's rows alike, so that each can reduce them to a few sums.

A row's hash is 64 bits of a digest of its spelling. Rows fall into buckets by their key, and a
bucket is equal on both sides if its count and its sum of hashes are.

A false mismatch only costs time, as the bucket's rows are then read. A false match would lose data.
So two values are spelled alike only if one is what the other becomes on its way to the target.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Self

from airflow_provider_repl.model.catalog import Column
from airflow_provider_repl.model.types import MOMENTS, Kind

BUCKET_ROWS = 128
"""About how many rows a bucket holds. Its sums then weigh under 1% of ordinary rows."""
EXACT_NUMBERS = (Kind.INTEGER, Kind.DECIMAL)


class Form(Enum):
    """How a value is spelled. NULL is the only value that is spelled as nothing."""

    NUMBER = auto()  # -0.5, 0, 120; true is 1
    MOMENT = auto()  # 2024-06-01 12:00:00.5 in UTC, a date at 00:00:00, or a time of day alone
    TEXT = auto()  # the value's text in UTF-8, set apart as the `Style` says
    BYTES = auto()  # their digest, in lower-case hex


class Style(Enum):
    """How a row's values are put together."""

    NATIVE = auto()  # the database's own way, which is quicker, as both are of one kind
    QUOTED = auto()  # each after a comma; text in double quotes, with those inside it doubled
    DIGESTED = auto()  # likewise, but text as its digest, for a database whose strings are short


@dataclass(frozen=True)
class Field:
    """One side's column, and what to do to its values so that the other side's can be equal."""

    column: Column
    form: Form
    trimmed: bool = False
    """Without the blanks that pad it."""
    empty_as_null: bool = False
    microseconds: bool = False
    """Without finer digits, which the target does not keep."""


@dataclass(frozen=True)
class Recipe:
    """How one side hashes a table's rows."""

    style: Style
    fields: tuple[Field, ...]
    key: tuple[Field, ...]
    """Those that choose the bucket."""
    by_value: bool
    """The key is one number, so neighbours share a bucket, and no hash is needed to find it."""
    sha256: bool
    """In place of MD5, which one side lacks."""
    mark: str
    """Stands for a value that cannot be spelled, such as a long LOB. The other side's differs."""


@dataclass(frozen=True)
class Total:
    """Some rows, reduced to their number and the sum of their hashes."""

    rows: int = 0
    checksum: int = 0

    def __add__(self, other: "Total") -> "Total":
        return Total(self.rows + other.rows, (self.checksum + other.checksum) % 2**64)

    @classmethod
    def of(cls, hashes: Iterable[bytes]) -> Self:
        numbers = [int.from_bytes(each[:8]) for each in hashes]
        return cls(len(numbers), sum(numbers) % 2**64)


@dataclass(frozen=True)
class Buckets:
    """Some of the buckets into which rows were sorted."""

    count: int
    """How many there were in all."""
    labels: tuple[int, ...]


def fields_of(source: Column, target: Column, *, key: bool) -> tuple[Field, Field] | None:
    """Pair a column with its copy. None if only the worker can tell whether they are equal."""
    ours, theirs = source.type, target.type
    kinds, same = {ours.kind, theirs.kind}, theirs.same_as(ours)
    if kinds <= {*EXACT_NUMBERS, Kind.BOOLEAN} and not (same and ours.loose):  # 1.0 is not 1.00
        return Field(source, Form.NUMBER), Field(target, Form.NUMBER)
    if kinds <= set(MOMENTS) or kinds == {Kind.TIME}:
        cut = not key and (theirs.scale or 0) <= 6
        return Field(source, Form.MOMENT, microseconds=cut), Field(target, Form.MOMENT)
    if kinds == {Kind.BINARY}:
        form = Form.BYTES
    elif same or theirs.kind is Kind.TEXT or (len(kinds) == 1 and Kind.OTHER not in kinds):
        form = Form.TEXT
    else:
        return None
    trimmed = form is Form.TEXT and theirs.padded and not same
    vanishes = theirs.empty_is_null and not key
    return (
        Field(source, form, trimmed=trimmed and ours.padded, empty_as_null=vanishes),
        Field(target, form, trimmed=trimmed),
    )
