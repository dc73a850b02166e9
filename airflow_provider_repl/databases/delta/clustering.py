"""Keeps a table's files sorted and apart by its key, so that a change rewrites few of them."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from airflow_provider_repl.databases.delta.files import DataFile, comparable, has_statistics
from airflow_provider_repl.databases.delta.sorting import cut
from airflow_provider_repl.model.mapping import TableMapping

FEWEST_ROWS, _MOST_ROWS = 50_000, 1_000_000
_FILES = 200
"""Files grow with their table, so that it has about so many until they are at their largest."""
_MOST_SMALL = 20
_MOST_SORTED = 8
"""Columns. In a table without a key, all count as the key."""


def sort_order(mapping: TableMapping) -> list[str]:
    """A history is written in the order of its log, which its key does not follow."""
    first = [
        c.name for c in mapping.columns if mapping.mode.audit and c.name.lower() == "repl_order"
    ]
    return [*first, *(column.name for column in mapping.key)][:_MOST_SORTED]


class Layout:
    """The files that may hold one writer's rows."""

    def __init__(self, files: Sequence[DataFile], columns: Sequence[str]) -> None:
        self.files, self.column, self._further = files, columns[0], columns[1:]
        total = sum(file.rows or 0 for file in files)
        self.file_rows = min(max(total // _FILES, FEWEST_ROWS), _MOST_ROWS)
        spanned = [(span, file) for file in files if (span := file.span(self.column))]
        self._spanned = sorted(spanned, key=lambda each: each[0][1])
        self._ends = [span[1] for span, _ in self._spanned]

    def touched(self, rows: pa.Table) -> set[DataFile]:
        """Return the files that may have rows with these rows' keys."""
        return _may_hold(self.files, rows, [self.column, *self._further])

    def joined(self, rows: pa.Table) -> set[DataFile]:
        """Return the files that new rows join: those around them, or a small one before."""
        if not (values := _distinct(rows[self.column])):
            return set(filter(self._is_small, self.files)) if len(rows) else set()
        found = _may_hold([file for _, file in self._spanned], rows, [self.column, *self._further])
        before = [file for _, file in self._spanned[: bisect_left(self._ends, values[-1])][-1:]]
        beside = _may_hold(self.files, rows, [self.column]) if self._further else ()
        return found | set(filter(self._is_small, [*before, *beside]))

    def fragments(self) -> set[DataFile]:
        """Return the small files, once they are so many that they slow down readers."""
        small = set(filter(self._is_small, self.files))
        return small if len(small) > _MOST_SMALL + len(self.files) // 2 else set()

    def _is_small(self, file: DataFile) -> bool:
        return (file.rows or 0) < self.file_rows // 2 and not file.is_bulky

    def cut(self, parts: Iterable[pa.Table], rewritten: Collection[DataFile]) -> Iterator[pa.Table]:
        """Cut sorted rows into files, none of which reaches over one that stays."""
        fences = sorted(span[0] for span, file in self._spanned if file not in rewritten)
        for rows in parts:
            values = rows[self.column].drop_null()
            places = [bisect_left(values, at, key=lambda v: comparable(v.as_py())) for at in fences]
            for run in cut(rows, places):
                count = -(-len(run) // (self.file_rows * 3 // 2))
                yield from cut(run, [len(run) * n // count for n in range(count)])


def _distinct(column: pa.Array) -> list[Any] | None:
    """Return the values in order, or None if statistics say nothing of some of them."""
    values = pc.unique(column).sort().to_pylist()
    if values and not (has_statistics(values[0]) and values[-1] is not None):
        return None
    return [*map(comparable, values)] if values and isinstance(values[0], str) else values


def _may_hold(files: Iterable[DataFile], rows: pa.Table, columns: Sequence[str]) -> set[DataFile]:
    found = set(files)
    for name in columns:
        if found and (values := _distinct(rows[name])) is not None:
            found = {file for file in found if file.may_hold(name, values)}
    return found
