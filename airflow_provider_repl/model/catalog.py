"""What a database's catalog says about a table. Names are exact, and never quoted."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from airflow_provider_repl.model.types import Type
from airflow_provider_repl.pipeline import match_name


@dataclass(frozen=True, order=True)
class Name:
    """A table or another object, with its schema."""

    schema: str
    name: str

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}"


@dataclass(frozen=True)
class Column:
    """A column of a source's or a target's table."""

    name: str
    type: Type
    nullable: bool = True
    has_default: bool = False
    """It gets a value where none is given, or did so when it was added."""
    generated: bool = False
    """It is computed, and accepts no value."""
    frozen: bool = False
    """It accepts a value in an INSERT only, like GENERATED ALWAYS AS IDENTITY."""
    fills_null: bool = False
    """Given NULL, it takes its default instead, like DEFAULT ON NULL."""
    identity: str = ""
    """Changes when the column is dropped and added again, if the database can tell."""
    loggable: bool = True
    """A trigger can read it, which PostgreSQL's cannot if it is virtual."""
    hashed: bool = False
    """The pipeline masks it, so nothing may store or show its values."""


@dataclass(frozen=True)
class Index:
    """An index, or the constraint that it enforces."""

    name: str
    columns: tuple[str, ...]
    """In the index's order if it is plain; otherwise all that it depends on."""
    unique: bool = False
    primary: bool = False
    plain: bool = True
    """An ordinary tree over whole columns: no expression, prefix or predicate."""
    deferrable: bool = False
    nulls_distinct: bool = False
    """A NULL in any one column exempts a row from uniqueness."""


@dataclass(frozen=True)
class ForeignKey:
    """A foreign key that is enforced."""

    name: str
    child: Name
    columns: tuple[str, ...]
    parent: Name
    parent_columns: tuple[str, ...]
    deferrable: bool = False
    cascades: bool = False
    """Deleting a parent deletes or alters its children."""
    declared_on: Name | None = None
    """Where tables are partitioned, this may be a partition of `child`, or its whole table."""

    @property
    def holder(self) -> Name:
        """The table with exactly the rows that the key binds."""
        return self.declared_on or self.child


@dataclass(frozen=True)
class Constraint:
    """A condition on rows that their columns' types and their keys do not tell, such as a CHECK."""

    name: str
    title: str
    """What a message calls it."""
    condition: str
    """In its own database's SQL."""
    removal: str
    """The statement that drops it."""
    validated: bool = True
    """Old rows meet it too."""


@dataclass(frozen=True)
class Relation:
    """A table with its columns and indexes."""

    name: Name
    columns: tuple[Column, ...]
    indexes: tuple[Index, ...] = ()
    """The primary key and unique constraints among them."""
    partitioned: bool = False
    has_parent: bool = False
    """Statements on another table can change its rows, as they do a partition's."""
    has_heirs: bool = False
    """Statements on it also reach the rows of tables that inherit from it."""
    is_view: bool = False
    """Or anything else that can only be read."""
    keyed_by_us: bool = False
    """Its store enforces no key, and a drain keeps to whichever the pipeline has."""
    identity: str = field(default="", compare=False)
    """Changes when the table is made again, if its columns have identities."""

    def column(self, name: str) -> Column | None:
        """Find a column by its exact name or, failing that, whatever its letter case."""
        columns = {column.name: column for column in self.columns}
        found = name if name in columns else match_name(name, list(columns))
        return None if found is None else columns[found]

    @property
    def primary_key(self) -> Index | None:
        return next((index for index in self.indexes if index.primary), None)

    def is_unique(self, columns: set[str]) -> bool:
        """Whether a unique index is made of exactly these columns."""
        fitting = (i.unique and i.plain and set(i.columns) == columns for i in self.indexes)
        return self.keyed_by_us or any(fitting)


Row = Sequence[str | None]


def parents_first(tables: Sequence[Name], keys: Sequence[ForeignKey]) -> list[Name]:
    """Put parents first, as far as cycles allow."""
    between = [key for key in keys if key.parent != key.child]
    for heeded in (between, [key for key in between if not key.deferrable]):
        graph = {table: [key.parent for key in heeded if key.child == table] for table in tables}
        with suppress(CycleError):
            return list(TopologicalSorter(graph).static_order())
    return list(tables)
