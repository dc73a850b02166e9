"""The one way in which a loaded table is written."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from airflow_provider_repl.errors import BadRow
from airflow_provider_repl.model.catalog import Name, Row
from airflow_provider_repl.model.conditions import Condition
from airflow_provider_repl.model.mapping import Stage, TableMapping
from airflow_provider_repl.model.state import State
from airflow_provider_repl.rows.batch import RowBatch
from airflow_provider_repl.rows.spool import Spool


class BadRowHandler(Protocol):
    """Decides what becomes of the rows that the target refuses."""

    def reject(self, row: Row, error: BadRow) -> None:
        """Set the row aside, so that the others are written without it. Or raise."""

    def kept_keys(self) -> list[Row]:
        """Return the keys that were set aside. Their live rows must stay as they are."""


@dataclass
class RowCounts:
    """What a transaction did to one table."""

    received: int = 0
    written: int = 0
    removed: int = 0


class TargetTransaction(ABC):
    """Holds some tables' locks, and writes them. Nothing lasts unless `commit` is called.

    Nothing in it may end it early: no DDL that commits, no reconnecting, no retrying a statement.
    """

    states: dict[str, State]
    """Of the locked tables that the target knows, by id, as they were once the lock was taken."""

    @abstractmethod
    def kept_alive(self) -> AbstractContextManager[None]:
        """Let the caller turn to the source. Inside, it may use only `open` and `write`."""

    @abstractmethod
    def open(
        self,
        mapping: TableMapping,
        bad_rows: BadRowHandler,
        *,
        in_key_order: bool = False,
        copy: Stage | None = None,
        replacing: Sequence[Condition] | None = None,
    ) -> None:
        """Announce a table's changes.

        :param in_key_order: they come sorted by key, where the key is exact
        :param copy: a resync's staging table, which these changes bring up to date, and which is
            applied with them
        :param replacing: they take the place of the live rows that meet these conditions, so any
            of those that they lack is gone
        """

    @abstractmethod
    def write(self, table_id: str, batch: RowBatch) -> None:
        """Take some of a table's changes. This never waits for the target."""

    @abstractmethod
    def apply(self) -> dict[str, RowCounts]:
        """Finish writing every open table, in an order that suits their constraints."""

    @abstractmethod
    def insert(
        self, table: Name, mapping: TableMapping, rows: Spool, bad_rows: BadRowHandler
    ) -> int:
        """Add a resync's rows to a table that is not live yet, and count those that it took."""

    def insert_packed(self, table: Name, mapping: TableMapping, blocks: Iterable[bytes]) -> int:
        """Likewise, for a target whose reader names a `packing`.

        :raises BadRow: without saying which. The transaction is lost.
        """
        raise NotImplementedError

    @abstractmethod
    def retire(self, stage: Name, mapping: TableMapping, rows: Sequence[Condition]) -> int:
        """Add the keys of these live rows to a resync's staging table as gone, and count them."""

    @abstractmethod
    def withdraw(self, table: Name, mapping: TableMapping, rows: Sequence[Condition]) -> int:
        """Remove and count some of the rows that `insert` added to a table."""

    @abstractmethod
    def commit(self) -> None:
        """Make it all durable, and release the locks."""
