"""Where the lines of one source table go on the target."""

from dataclasses import dataclass
from functools import cached_property

from airflow_provider_repl.model.catalog import Column, Index, Name, Relation
from airflow_provider_repl.model.conditions import Condition, OneOf
from airflow_provider_repl.model.digest import digest
from airflow_provider_repl.model.modes import WriteMode
from airflow_provider_repl.model.types import Kind, Type

GONE = Column("repl_gone", Type(dialect="", sql="", kind=Kind.INTEGER, precision=16))


@dataclass(frozen=True)
class TableMapping:
    """A table's plan, fitted to the columns that the target's table really has."""

    id: str
    label: str
    relation: Relation
    mode: WriteMode
    columns: tuple[Column, ...]
    """The target's column for each field of a row."""
    key: tuple[Column, ...]
    """Among `columns`. Together with `origin`, it identifies a row if the mode is `unique`."""
    loose: bool = False
    """A key can arrive both as gone and as present."""
    declared: bool = False
    """Nothing on the source enforces the key, so the rows that arrive must be checked."""
    origin: tuple[tuple[Column, str], ...] = ()
    owned: Condition | None = None
    deleted_at: Column | None = None
    synced_at: Column | None = None

    @property
    def table(self) -> Name:
        return self.relation.name

    @property
    def full_key(self) -> tuple[Column, ...]:
        return (*(column for column, _ in self.origin), *self.key)

    @property
    def has_key(self) -> bool:
        """Whether the table enforces the key that it needs."""
        return not self.mode.unique or self.relation.is_unique({c.name for c in self.full_key})

    @property
    def scope(self) -> list[Condition]:
        """The rows that are ours to write and remove."""
        origin = [OneOf([column], [[value]]) for column, value in self.origin]
        return [*origin, *filter(None, [self.owned])]

    @property
    def visible(self) -> list[Condition]:
        """The rows that should equal the source's."""
        return [*self.scope, *([OneOf([self.deleted_at], [[None]])] if self.deleted_at else [])]

    @property
    def written(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if not column.generated)

    @property
    def filled(self) -> set[Column]:
        """The columns to which a new row gives a value."""
        return {*self.columns, *self.full_key, *filter(None, [self.synced_at])}

    @property
    def other_uniques(self) -> list[Index]:
        """The unique indexes on which two rows with different keys can collide."""
        key = {column.name for column in self.full_key}
        return [
            index
            for index in self.relation.indexes
            if index.unique and not (self.mode.unique and index.plain and key <= set(index.columns))
        ]

    @cached_property
    def layout(self) -> str:
        """Changes when a staging table made for this mapping would no longer fit."""
        return digest([[(c.name, c.type.sql) for c in self.columns], [c.name for c in self.key]])


@dataclass(frozen=True)
class Stage:
    """A table of lines on the target: the mapping's columns, all nullable, then `GONE`."""

    table: Name
    mapping: TableMapping
    complete: bool = False
    """It holds every row of the source, so a key that it lacks is gone."""
