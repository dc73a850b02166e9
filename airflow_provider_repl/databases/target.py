"""What a target must do. Its folder's package `target` offers `connect(endpoint, pipeline)`."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from enum import Enum, auto
from typing import ClassVar, Protocol

from airflow_provider_repl.databases.database import Database
from airflow_provider_repl.databases.definitions import Definitions
from airflow_provider_repl.databases.store import Store
from airflow_provider_repl.databases.transaction import BadRowHandler, TargetTransaction
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.catalog import Column, ForeignKey, Name
from airflow_provider_repl.model.conditions import Condition
from airflow_provider_repl.model.mapping import TableMapping
from airflow_provider_repl.model.plan import TablePlan
from airflow_provider_repl.model.state import State
from airflow_provider_repl.model.versions import Versions
from airflow_provider_repl.rows.spool import Spool


class ArchiveJournal(Protocol):
    """Keeps each archive's last batch beside its table, until the source has deleted it."""

    def provide(self, mapping: TableMapping, *, renew: bool) -> None:
        """Make an archive's journal if there is none, or make it again for other columns."""

    def drop(self, archive_id: str) -> None: ...

    def write(self, mapping: TableMapping, rows: Spool, bad_rows: BadRowHandler) -> None:
        """Add a batch to both the journal and the table, all of it or else raise."""

    def clear(self, state: State, *, take_back: bool) -> None:
        """Empty the journal, and if asked remove its batch from the table too."""


class Ability(Enum):
    """What not every target can do."""

    GROUPS = auto()  # commit several tables as one
    TWO_WAY = auto()
    MIGRATING = auto()  # take an application's schema, and then the application
    ARCHIVING = auto()
    VIEWS = auto()
    INDEXES = auto()
    EDITING_COPIES = auto()  # load straight into a table, and change what a chunk has staged


class Target(Database):
    """A database that keeps the copies, and their state."""

    store: Store
    definitions: Definitions
    journal: ArchiveJournal
    lacks: ClassVar[Mapping[Ability, str]] = {}
    """What it cannot do, each with the reason."""

    def require(self, ability: Ability, what: str, remedy: str) -> None:
        if reason := self.lacks.get(ability):
            raise PermanentError(f"{what} is not possible on {self.name}, as {reason}. {remedy}")

    @abstractmethod
    def begin(self, ids: Collection[str], token: str) -> AbstractContextManager[TargetTransaction]:
        """Open a transaction, and lock these tables' states by writing the token to them.

        A target with no locks makes `commit` fail instead, or the end of a block without one.

        :raises Busy: if another worker holds one for too long
        """

    def has_rows(self, mapping: TableMapping) -> bool:
        return self.reader.has_rows(mapping.table, mapping.scope)

    @abstractmethod
    def update(
        self, mapping: TableMapping, values: Mapping[Column, str | None], rows: Sequence[Condition]
    ) -> None:
        """Give these rows of a table these values, where they have others."""

    def can_compare(self, column: Column) -> bool:
        """Whether a view here can tell any two values of a column apart, and equal ones not."""
        return False

    def provide_view(self, versions: Versions, *, is_ours: bool) -> None:
        """:param is_ours: we have made it before, so it may be replaced"""
        raise NotImplementedError

    def advise(self, table: Name) -> list[Advice]:
        """Report missing grants and the like, for a table that may not exist yet."""
        return []

    def advise_on_durability(self, table: Name) -> list[Advice]:
        """Report what would let a crash take rows from a table after their commit."""
        return []

    @abstractmethod
    def interference(self, mapping: TableMapping, unit: Sequence[Name]) -> list[Advice]:
        """Report a table's triggers, and all but constraints that can change or refuse a write.

        :param unit: the tables that are written in one transaction with it, itself included
        """

    def rehearse(
        self, plan: TablePlan, table: Name, prepare: Callable[[], TableMapping | None]
    ) -> None:
        """Raise what an install or a drain would, as far as can be told, and leave nothing behind.

        :param prepare: runs the install's DDL, so it is only for a database that can undo that.
            It returns None if the table is still to be altered.
        """

    def may_lift(self, key: ForeignKey) -> bool:
        """Whether a drain can take a foreign key off and put it back, within its transaction."""
        return False

    def can_suspend_foreign_keys(self, tables: Sequence[Name]) -> bool:
        """Whether these tables can be written in any order, whatever foreign keys they have."""
        return False
