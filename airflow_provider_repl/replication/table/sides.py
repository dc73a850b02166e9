"""One side of a table, read a chunk at a time."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self

from airflow_provider_repl.databases.database import Database
from airflow_provider_repl.errors import TransientError
from airflow_provider_repl.model.catalog import Column, Name
from airflow_provider_repl.model.checksums import EXACT_NUMBERS, Recipe, Total
from airflow_provider_repl.model.conditions import Condition, KeyRange
from airflow_provider_repl.model.extract import Extract, Keying
from airflow_provider_repl.model.mapping import TableMapping
from airflow_provider_repl.model.records import Chunk
from airflow_provider_repl.model.types import MOMENTS
from airflow_provider_repl.rows.batch import RowBatch

_CHUNK_BYTES = 256 << 20


@dataclass(frozen=True)
class Side:
    """The rows of a source's or a target's table that should be equal to the other's."""

    database: Database
    table: Name
    columns: Sequence[Column]
    key: Sequence[Column]
    """What ranges are cut by. Empty if there is no key, or a NULL could fall outside them all."""
    conditions: Sequence[Condition]
    within: Sequence[Condition] = ()
    """Narrows it to some partitions."""
    indexed: bool = True
    """An index finds a range of keys."""

    @classmethod
    def of_source(cls, source: Database, extract: Extract) -> Self:
        # The ends of a range are stored on the target, and a view would be sorted for each.
        uncut = extract.keying is Keying.NONE or extract.has_hashed_key or extract.relation.is_view
        key = () if uncut else extract.key
        names = tuple(column.name for column in key)
        indexed = extract.keying is Keying.ENFORCED or any(
            index.plain and index.columns[: len(key)] == names for index in extract.relation.indexes
        )
        return cls(source, extract.table, extract.columns, key, extract.conditions, (), indexed)

    @classmethod
    def of_target(cls, target: Database, mapping: TableMapping) -> Self:
        ranged = mapping.mode.unique and not any(column.nullable for column in mapping.key)
        key = mapping.key if ranged else ()
        return cls(target, mapping.table, mapping.columns, key, mapping.visible)

    def follows_key(self) -> bool:
        """Whether a range of keys lies together on disk. If not, each range reads every page."""
        rising = all(column.type.kind in (*EXACT_NUMBERS, *MOMENTS) for column in self.key)
        return (
            bool(self.key)
            and self.indexed
            and rising
            and not self.database.reader.is_shuffled(self.table, self.key)
        )

    def cut(self, most_rows: int, *, by_pages: bool = False) -> list[Chunk]:
        """Cut it into chunks, of fewer rows where rows are large.

        :param by_pages: by where the rows are stored, if the database can
        """
        reader = self.database.reader
        with self.database.reading(self.table):
            row_size = max(1, reader.row_size(self.table, self.columns))
            rows = max(1, min(most_rows, _CHUNK_BYTES // row_size))
            if by_pages and (ranges := reader.page_ranges(self.table, rows)):
                pages = ranges if len(ranges) > 1 else [None]
                return [Chunk(n, pages=each, size=rows) for n, each in enumerate(pages)]
            if not self.key:
                return [Chunk(0, size=rows)]
            keys = reader.key_ranges(self.table, self.key, rows, self.within)
            return [Chunk(n, each.after, each.upto, size=rows) for n, each in enumerate(keys)]

    def measured(self, chunks: Sequence[Chunk]) -> list[Chunk]:
        """Count the rows of the last chunk, which has whatever the others left."""
        *full, last = chunks
        with self.database.reading(self.table):
            size = self.database.reader.count(self.table, self.where(last))
        return [*full, replace(last, size=size)]

    def where(self, chunk: Chunk, *more: Condition) -> list[Condition]:
        place = chunk.pages or KeyRange(self.key, chunk.after, chunk.upto)
        return [*self.conditions, *self.within, place, *more]

    def read(self, chunk: Chunk, *more: Condition) -> Generator[RowBatch, None, None]:
        """Stream a chunk's rows, in a snapshot of their own."""
        with self.database.reading(self.table):
            yield from self.database.reader.read(self.table, self.columns, self.where(chunk, *more))

    @property
    def packing(self) -> str | None:
        hashed = any(column.hashed for column in self.columns)
        return None if hashed else self.database.reader.packing(self.columns)

    def read_packed(self, chunk: Chunk, *more: Condition) -> Generator[bytes, None, None]:
        reader = self.database.reader
        with self.database.reading(self.table):
            yield from reader.read_packed(self.table, self.columns, self.where(chunk, *more))

    def sums(self, chunks: Sequence[Chunk], recipe: Recipe, buckets: int) -> dict[int, Total]:
        """Sums add up, so each side can total the same buckets over chunks of its own."""
        checksums, found = self.database.reader.checksums, dict[int, Total]()
        for chunk in chunks:
            with self.database.reading(self.table):
                sums = checksums.sums(self.table, recipe, buckets, self.where(chunk))
            found |= {label: found.get(label, Total()) + sums[label] for label in sums}
        return found

    @contextmanager
    def unmoved(self) -> Iterator[None]:
        """Chunks by pages miss rows if the table is rewritten between two of them."""
        storage = self.database.reader.storage(self.table)
        yield
        if self.database.reader.storage(self.table) != storage:
            raise TransientError(
                f"{self.database.name}: {self.table} was rewritten while it was read. Try again."
            )
