"""Finds the rows that the target refuses, by halving what fails under savepoints."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from airflow_provider_repl.databases.transaction import BadRowHandler
from airflow_provider_repl.errors import BadRow
from airflow_provider_repl.model.catalog import Column, Name
from airflow_provider_repl.model.mapping import TableMapping
from airflow_provider_repl.rows.batch import RowBatch
from airflow_provider_repl.rows.spool import Spool

if TYPE_CHECKING:
    from airflow_provider_repl.databases.sql.target import SqlTarget


class Sieve:
    """Writes all of one table's rows that can be written, and hands on the others."""

    def __init__(self, target: "SqlTarget", mapping: TableMapping, handler: BadRowHandler) -> None:
        self._target = target
        self._mapping = mapping
        self.handler = handler

    def load(self, table: Name, columns: Sequence[Column], batches: Spool | list[RowBatch]) -> int:
        """Insert every row that the columns accept, and count the others."""
        target, rejected = self._target, 0

        def attempt(some: Iterable[RowBatch]) -> None:
            with target.session.savepoint():
                target.load(table, columns, some)

        try:
            attempt(batches)
        except BadRow:
            for row, error in self.sift(batches, lambda batch: attempt([batch])):
                self.reject(row, error)
                rejected += 1
        return rejected

    def sift(
        self, batches: Iterable[RowBatch], attempt: Callable[[RowBatch], object]
    ) -> Iterator[tuple[RowBatch, BadRow]]:
        """Attempt all rows, and yield those that fail alone. A failed attempt must undo itself."""
        for batch in batches:
            try:
                attempt(batch)
            except BadRow as error:
                if halves := batch.halves():
                    yield from self.sift(halves, attempt)
                else:
                    yield batch, error

    def reject(self, row: RowBatch, error: BadRow) -> None:
        if error.column is None and error.constraint:
            columns = self._target.constrained_columns(self._mapping.table, error.constraint)
            error = BadRow(error.reason, column=", ".join(columns))
        self.handler.reject(row.first(), error)
