"""Reading a table's rows, from a source or a target."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from airflow_provider_repl.databases.checksums import Checksums
from airflow_provider_repl.model.catalog import Column, Name
from airflow_provider_repl.model.conditions import Condition, KeyRange, Pages
from airflow_provider_repl.rows.batch import RowBatch


class Reader(ABC):
    """Reads the rows that meet some conditions, and answers questions about them."""

    checksums: Checksums

    @abstractmethod
    def read(
        self, table: Name, columns: Sequence[Column], conditions: Sequence[Condition] = ()
    ) -> Iterator[RowBatch]:
        """Stream these columns, in bounded memory and in no order."""

    def packing(self, columns: Sequence[Column]) -> str | None:
        """Name the binary form of such rows. Two databases that name the same can exchange them."""
        return None

    def read_packed(
        self, table: Name, columns: Sequence[Column], conditions: Sequence[Condition]
    ) -> Iterator[bytes]:
        """Stream blocks of whole rows in that form.

        :raises BadRow: for a row that has to go as text
        """
        raise NotImplementedError

    @abstractmethod
    def row_size(self, table: Name, columns: Sequence[Column]) -> int:
        """Estimate a row's bytes as text."""

    @abstractmethod
    def key_ranges(
        self, table: Name, key: Sequence[Column], rows: int, conditions: Sequence[Condition] = ()
    ) -> Iterator[KeyRange]:
        """Cut all possible keys into ranges, each with so many of these rows, but the last."""

    def is_shuffled(self, table: Name, key: Sequence[Column]) -> bool:
        """Whether the rows are known to be stored in an order that is far from the key's."""
        return False

    def page_ranges(self, table: Name, rows: int) -> list[Pages]:
        """Cut a table's storage into ranges of about so many rows. None if that cannot be done."""
        return []

    def storage(self, table: Name) -> str | None:
        """Return what changes when the table is rewritten, which voids its `page_ranges`."""
        return None

    @abstractmethod
    def count(
        self, table: Name, among: Sequence[Condition] = (), but: Sequence[Condition] = ()
    ) -> int:
        """Count the rows that meet all of `among`, less those that also meet all of `but`."""

    @abstractmethod
    def has_rows(self, table: Name, conditions: Sequence[Condition]) -> bool: ...

    def have_rows(self, tables: Sequence[tuple[Name, Sequence[Condition]]]) -> list[bool]:
        """Answer `has_rows` for many tables, each with its conditions."""
        return [self.has_rows(table, conditions) for table, conditions in tables]

    def greatest(self, table: Name, column: Column, conditions: Sequence[Condition]) -> str | None:
        """Return a column's greatest value in these rows. Only a source needs it."""
        raise NotImplementedError

    @abstractmethod
    def try_reading(
        self, table: Name, columns: Sequence[Column], conditions: Sequence[Condition] = ()
    ) -> None:
        """Read no row, but raise whatever the database has against this read."""

    @abstractmethod
    def refuse_false_key(
        self, label: str, table: Name, key: Sequence[Column], conditions: Sequence[Condition]
    ) -> None:
        """Check that a key which nothing enforces tells these rows apart."""
