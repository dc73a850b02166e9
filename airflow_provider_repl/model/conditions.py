"""Ways to choose rows. `Session.where` turns them into SQL, with every value bound."""

from collections.abc import Sequence
from dataclasses import dataclass

from airflow_provider_repl.model.catalog import Column, Row
from airflow_provider_repl.model.checksums import Buckets, Recipe
from airflow_provider_repl.pipeline import Owns


@dataclass(frozen=True)
class Between:
    """Both ends are included, and either may be open."""

    column: Column
    low: str | None
    high: str | None
    bytewise: bool = False
    """Order text by its bytes, so that two databases agree on who is inside."""


@dataclass(frozen=True)
class OneOf:
    """The columns equal one of the rows. Here NULL equals NULL."""

    columns: Sequence[Column]
    rows: Sequence[Row]


@dataclass(frozen=True)
class HasValue:
    """The column has a value."""

    column: Column


@dataclass(frozen=True)
class KeyRange:
    """`after < key <= upto` in the database's own order. Either end may be open."""

    columns: Sequence[Column]
    after: Row | None
    upto: Row | None


@dataclass(frozen=True)
class Pages:
    """The rows stored from page `first` to just before `end`, or to the table's end."""

    first: int
    end: int | None


@dataclass(frozen=True)
class Bound:
    """What a partition holds: one of `values` or, if it has none, `low <= column < high`."""

    column: str
    low: str | None = None
    high: str | None = None
    values: tuple[str | None, ...] = ()


@dataclass(frozen=True)
class Within:
    """Any of these bounds holds. NULL counts as above all values, as it does on Oracle."""

    bounds: Sequence[tuple[Column, Bound]]


@dataclass(frozen=True)
class InBuckets:
    """The key falls into one of these buckets of a checksum."""

    recipe: Recipe
    buckets: Buckets


@dataclass(frozen=True)
class Verbatim:
    """The user's own SQL, from the pipeline file."""

    sql: str


Condition = Between | OneOf | HasValue | KeyRange | Pages | Within | InBuckets | Verbatim


def owned(owns: Owns, column: Column) -> Condition:
    if owns.between:
        return Between(column, *owns.between, bytewise=True)
    return OneOf([column], [[value] for value in owns.values or ()])
