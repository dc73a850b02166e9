"""Keeps a table's files sorted and apart by one column, so that a change rewrites few of them."""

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


def cluster_column(mapping: TableMapping) -> str:
    """A history is written in the order of its log, which its key does not follow."""
    if mapping.mode.audit:
        return next(c.name for c in mapping.columns if c.name.lower() == "repl_order")
    return mapping.key[0].name


class Layout:
    """The files that may hold one writer's rows."""

    def __init__(self, files: Sequence[DataFile], column: str) -> None:
        self.files, self.column = files, column
        total = sum(file.rows or 0 for file in files)
        self.file_rows = min(max(total // _FILES, FEWEST_ROWS), _MOST_ROWS)
        spanned = [(span, file) for file in files if (span := file.span(column))]
        self._spanned = sorted(spanned, key=lambda each: each[0][1])
        self._ends = [span[1] for span, _ in self._spanned]

    def _distinct(self, rows: pa.Table) -> list[Any] | None:
        """The column's values in order. None if statistics say nothing of some of them."""
        values = pc.unique(rows[self.column]).sort().to_pylist()
        if values and not (has_statistics(values[0]) and values[-1] is not None):
            return None
        return [*map(comparable, values)] if values and isinstance(values[0], str) else values

    def touched(self, rows: pa.Table) -> set[DataFile]:
        """Return the files that may have rows with these rows' keys."""
        values = self._distinct(rows)
        return {f for f in self.files if values is None or f.may_hold(self.column, values)}

    def joined(self, rows: pa.Table) -> set[DataFile]:
        """Return the files that new rows join: those around them, or a small one before."""
        if not (values := self._distinct(rows)):
            return set(filter(self._is_small, self.files)) if len(rows) else set()
        found = {file for _, file in self._spanned if file.may_hold(self.column, values)}
        before = bisect_left(self._ends, values[-1])
        return found | {file for _, file in self._spanned[:before][-1:] if self._is_small(file)}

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
