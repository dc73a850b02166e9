"""The ways in which a table's changes are written. Each table has exactly one.

A mode says what it does and which columns it adds. `databases/sql/writers.py` has its statements.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

from airflow_provider_repl.model.catalog import Column
from airflow_provider_repl.model.extract import Keying
from airflow_provider_repl.model.types import Kind, Type
from airflow_provider_repl.pipeline import Table

DELETED_AT = Column("repl_deleted_at", Type(dialect="", sql="", kind=Kind.INSTANT, scale=6))


SYNCED_AT = Column("repl_synced_at", DELETED_AT.type)


def text_column(name: str, length: int) -> Column:
    """Describe a column of our own, which never holds an empty string."""
    return Column(name, Type(dialect="", sql="", kind=Kind.TEXT, length=length, empty_is_null=True))


HASH = text_column("", 64).type
"""Of a hashed column's values, once they have left the source."""

AUDIT_COLUMNS = (
    # The key is "<installation>:<log id>:<time>", as a restored source hands out ids again.
    text_column("repl_change", 64),
    Column("repl_order", Type(dialect="", sql="", kind=Kind.INTEGER, precision=64)),  # log id
    text_column("repl_operation", 16),  # insert, before, after, delete, snapshot or copied
    Column("repl_changed_at", DELETED_AT.type),
    text_column("repl_transaction", 64),
    text_column("repl_user", 128),
)


MISSING = text_column("repl_missing", 1000)
"""Names the columns whose NULL is no value. A history gains it when an image first needs it."""


@dataclass(frozen=True)
class WriteMode:
    """What all modes must say of themselves."""

    unique: bool = True
    """The key identifies one row on the target."""
    removes: bool = True
    """A row that is gone from the source is deleted or flagged."""

    appends: ClassVar[bool] = False
    """Rows are only ever added, so the source's current rows cannot stand in for them. Verify,
    backfill, `cap_rows` and `resync_rows` all count on that, and do not apply."""
    audit: ClassVar[tuple[Column, ...]] = ()
    """Our own columns, which follow the source's in each row. The first is then the key."""
    deleted_at: ClassVar[Column | None] = None

    def without_key(self) -> "WriteMode":
        """The mode for a table that has lost its key, until that is built again."""
        return Keyless(removes=self.removes)


@dataclass(frozen=True)
class Mirror(WriteMode):
    """The target has one row for each of the source's keys, and no others."""


@dataclass(frozen=True)
class FlaggedDeletes(WriteMode):
    """A mirror that keeps a deleted row, and notes when it was deleted."""

    deleted_at = DELETED_AT


@dataclass(frozen=True)
class IgnoredDeletes(WriteMode):
    """A mirror that keeps a deleted row as it was."""

    removes: bool = False


@dataclass(frozen=True)
class Keyless(WriteMode):
    """No key tells rows apart, so all that share the logged values are replaced together."""

    unique: bool = False


@dataclass(frozen=True)
class Append(WriteMode):
    """Rows are added and never touched again, as in an archive."""

    removes: bool = False
    appends = True

    def without_key(self) -> WriteMode:
        return replace(self, unique=False)


@dataclass(frozen=True)
class History(Append):
    """Each change adds the row's image before it and after it, exactly once."""

    audit = AUDIT_COLUMNS


_BY_DELETES = {"apply": Mirror(), "flag": FlaggedDeletes(), "ignore": IgnoredDeletes()}


def mode_of(table: Table, keying: Keying = Keying.ENFORCED) -> WriteMode:
    if table.mode == "history":
        return History()
    mode = _BY_DELETES[table.deletes]
    return mode.without_key() if keying is Keying.NONE else mode
