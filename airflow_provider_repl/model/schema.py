"""What a schema has besides its rows. Expressions are in the SQL of the database that has them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import ClassVar, Self

from airflow_provider_repl.model.catalog import Name

Change = Callable[[str], str]


class NotCarried(Exception):
    """The target does not get an object. The message says why, to end up in a list."""


@dataclass(frozen=True, kw_only=True)
class SchemaObject:
    """Two are equal if they have the same name and say the same."""

    kind: ClassVar[str]
    namespace: ClassVar[str]
    """Kinds that share one cannot share a name within a table."""

    owner: Name
    """Its table. What belongs to no table is its own owner."""
    name: str
    """Its own or, if it is a property of a column, the column's."""
    text: str = field(default="", compare=False)
    """Its definition, for a person to read."""
    valid: bool = field(default=True, compare=False)
    """False while an index is half built, or old rows have not been checked."""
    anonymous: bool = field(default=False, compare=False)
    """The server made its name up."""

    @property
    def slot(self) -> tuple[str, Name, str]:
        """A database has at most one object in each."""
        return self.namespace, self.owner, self.name

    @property
    def title(self) -> str:
        return self._titled(self.kind)

    def _titled(self, kind: str) -> str:
        alone = self.name == self.owner.name
        return f"{kind} {self.owner}" if alone else f"{kind} {self.name} of {self.owner}"

    def mapped(self, column: Change, sql: Change) -> Self:
        """Return it with each column's name, and each expression, changed."""
        return self


@dataclass(frozen=True, kw_only=True)
class OfColumn(SchemaObject):
    """A property of the column `name`."""

    @property
    def title(self) -> str:
        return f"{self.kind} of {self.owner}.{self.name}"

    def mapped(self, column: Change, sql: Change) -> Self:
        return replace(self, name=column(self.name))


@dataclass(frozen=True)
class Counter:
    """Which numbers a sequence or an identity column hands out."""

    increment: int
    low: int
    high: int
    cycles: bool
    start: int = field(compare=False)
    cache: int = field(default=1, compare=False)
    bits: int = field(default=64, compare=False)

    def within(self, low: int, high: int) -> "Counter":
        if not low <= self.start <= high:
            raise NotCarried(f"it has reached {self.start}, which the target cannot count to")
        return replace(self, low=max(self.low, low), high=min(self.high, high))

    def __str__(self) -> str:
        return (
            f"START WITH {self.start} INCREMENT BY {self.increment}"
            f" MINVALUE {self.low} MAXVALUE {self.high}{' CYCLE' if self.cycles else ''}"
        )


@dataclass(frozen=True, kw_only=True)
class SequenceObject(SchemaObject):
    """A sequence, other than an identity column's."""

    kind = namespace = "sequence"
    counter: Counter


@dataclass(frozen=True, kw_only=True)
class NotNull(OfColumn):
    """Several are added at once, so that their table is read only once."""

    kind = namespace = "NOT NULL"
    also: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.name, *self.also)

    @property
    def title(self) -> str:
        return ", ".join([super().title, *self.also])


@dataclass(frozen=True, kw_only=True)
class Default(OfColumn):
    """What a column gets if an INSERT leaves it out."""

    kind = namespace = "default"
    expression: str

    def mapped(self, column: Change, sql: Change) -> Self:
        return replace(self, name=column(self.name), expression=sql(self.expression))


@dataclass(frozen=True, kw_only=True)
class Identity(OfColumn):
    """A column that numbers its rows."""

    kind, namespace = "identity", "default"
    always: bool
    counter: Counter
    sequence: str = field(default="", compare=False)


@dataclass(frozen=True, kw_only=True)
class Ownership(OfColumn):
    """A sequence is dropped with this column, and is found through it, like a `serial`'s."""

    kind = namespace = "owned sequence"
    sequence: Name


class Nulls(StrEnum):
    """Which rows a unique key exempts for their NULLs."""

    ANY = "any"  # those with a NULL in any column, as in standard SQL
    ALL = "all"  # those with NULL in every column, as on Oracle
    NONE = "none"

    def equivalents(self, nullable: Sequence[bool]) -> set["Nulls"]:
        """Return the rules that exempt the same rows, given which columns can be NULL."""
        if not any(nullable):
            return set(Nulls)
        if len(nullable) == 1:
            alike = {Nulls.ANY, Nulls.ALL}
        else:
            alike = set() if all(nullable) else {Nulls.ALL, Nulls.NONE}
        return alike if self in alike else {self}


@dataclass(frozen=True)
class Part:
    """One column or expression of an index."""

    column: str = ""
    expression: str = ""
    descending: bool = False
    options: str = ""
    """What only its own kind of database understands, such as an operator class."""
    nulls_turned: bool = False
    """NULLs sort at the other end than is usual."""


@dataclass(frozen=True, kw_only=True)
class IndexObject(SchemaObject):
    """An index that is no constraint's."""

    kind = namespace = "index"
    parts: tuple[Part, ...]
    unique: bool = False
    nulls: Nulls = Nulls.ANY
    predicate: str = ""
    included: tuple[str, ...] = ()
    method: str = ""
    """Empty for an ordinary tree."""
    storage: str = field(default="", compare=False)

    @property
    def columns(self) -> tuple[str, ...] | None:
        """None unless it is an ordinary tree over whole columns of all rows."""
        names = tuple(part.column for part in self.parts)
        return names if all(names) and not (self.predicate or self.method) else None

    def mapped(self, column: Change, sql: Change) -> Self:
        parts = tuple(
            replace(part, column=column(part.column))
            if part.column
            else replace(part, expression=sql(part.expression))
            for part in self.parts
        )
        predicate = self.predicate and sql(self.predicate)
        included = tuple(map(column, self.included))
        return replace(self, parts=parts, predicate=predicate, included=included)


class Timing(StrEnum):
    """When a constraint is checked, as SQL says it."""

    AT_ONCE = ""
    DEFERRABLE = " DEFERRABLE"
    DEFERRED = " DEFERRABLE INITIALLY DEFERRED"

    @classmethod
    def of(cls, deferrable: bool, deferred: bool) -> "Timing":
        return cls.DEFERRED if deferred else cls.DEFERRABLE if deferrable else cls.AT_ONCE


@dataclass(frozen=True, kw_only=True)
class Unique(IndexObject):
    """A unique constraint, with its index."""

    kind = "unique constraint"
    unique: bool = True
    timing: Timing = Timing.AT_ONCE

    @property
    def index(self) -> IndexObject:
        fields = {name: value for name, value in vars(self).items() if name != "timing"}
        return IndexObject(**fields)


@dataclass(frozen=True, kw_only=True)
class PrimaryKey(Unique):
    """`install` makes it, so only its name is left to carry."""

    kind = "primary key"


@dataclass(frozen=True, kw_only=True)
class Check(SchemaObject):
    """A CHECK constraint."""

    kind, namespace = "check", "constraint"
    condition: str
    timing: Timing = Timing.AT_ONCE
    inherited: bool = True
    """Tables that inherit from its own have it too."""

    def mapped(self, column: Change, sql: Change) -> Self:
        return replace(self, condition=sql(self.condition))


@dataclass(frozen=True, kw_only=True)
class Reference(SchemaObject):
    """A foreign key."""

    kind, namespace = "foreign key", "constraint"
    columns: tuple[str, ...]
    parent: Name
    parent_columns: tuple[str, ...]
    on_delete: str = "NO ACTION"
    on_update: str = "NO ACTION"
    cleared: tuple[str, ...] = ()
    """The columns that `on_delete` sets, if not all."""
    match_full: bool = False
    timing: Timing = Timing.AT_ONCE

    def mapped(self, column: Change, sql: Change) -> Self:
        columns, cleared = (tuple(map(column, each)) for each in (self.columns, self.cleared))
        return replace(self, columns=columns, cleared=cleared)


@dataclass(frozen=True, kw_only=True)
class Comment(SchemaObject):
    """A comment on the object `name`."""

    on: str
    """table, column, index, constraint or sequence."""
    words: str

    @property
    def slot(self) -> tuple[str, Name, str]:
        return f"comment on {self.on}", self.owner, self.name

    @property
    def title(self) -> str:
        return self._titled(f"comment on {self.on}")


@dataclass(frozen=True, kw_only=True)
class Other(SchemaObject):
    """Something that is never made on the target, such as a view."""

    what: str
    why: str = field(compare=False)

    @property
    def slot(self) -> tuple[str, Name, str]:
        return self.what, self.owner, self.name

    @property
    def title(self) -> str:
        return self._titled(self.what)
