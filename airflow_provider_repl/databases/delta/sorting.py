"""Brings together the rows that lie near each other by some columns, in bounded memory."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import pairwise
from tempfile import TemporaryFile
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from airflow_provider_repl.errors import no_room

MEMORY_BYTES = 32 << 20
"""About how much of a pile is in memory at once. Working on it takes several times that."""
_PIECES = 256
"""Of each sorted run. A part reads those that reach into its range."""


class Pile(ExitStack):
    """Takes rows in any order. What is too much for memory goes to a file, in sorted runs."""

    def __init__(self, schema: pa.Schema, columns: Sequence[str]) -> None:
        super().__init__()
        self.schema, self.columns, self.rows = schema, columns, 0
        self._pending: list[pa.Table] = []
        self._pending_bytes = 0
        self._pieces: list[tuple[Any, Any, int, int]] = []
        """Each one's first and last value, and its offset and size in the file."""
        self._file: Any = None

    def add(self, rows: pa.Table) -> None:
        self._pending.append(rows)
        self._pending_bytes += rows.nbytes
        self.rows += len(rows)
        # Rows that never go to the file need fewer copies, so there is room for more of them.
        if self._pending_bytes > (MEMORY_BYTES if self._pieces else 2 * MEMORY_BYTES):
            self._spill()

    @property
    def in_memory(self) -> pa.Table | None:
        """All rows so far, in no order, unless some are in the file."""
        everything = [self.schema.empty_table(), *self._pending]
        return None if self._pieces else pa.concat_tables(everything)

    def _take_sorted(self) -> pa.Table:
        rows = pa.concat_tables([self.schema.empty_table(), *self._pending])
        self._pending, self._pending_bytes = [], 0
        order = [(name, "ascending") for name in self.columns]
        places = pc.sort_indices(self._sortable(rows), sort_keys=order)
        return rows if places == pa.arange(0, len(rows)).view(places.type) else rows.take(places)

    def _sortable(self, rows: pa.Table) -> pa.Table:
        """NaN has no place in an order, so floats go by their text."""
        columns = {name: rows[name] for name in self.columns}
        return pa.table(
            {
                n: c.cast(pa.string()) if pa.types.is_floating(c.type) else c
                for n, c in columns.items()
            }
        )

    def _spill(self) -> None:
        rows = self._take_sorted()
        step = len(rows) // _PIECES + 1
        try:
            self._file = self._file or self.enter_context(TemporaryFile(buffering=0))  # noqa: SIM115
            for start in range(0, len(rows), step):
                (piece,) = rows.slice(start, step).combine_chunks().to_batches()
                values, content = self._sortable(piece), piece.serialize()
                ends = _rank(values, 0), _rank(values, -1)
                self._pieces.append((*ends, self._file.seek(0, 2), content.size))
                view = memoryview(content)
                while view:
                    view = view[self._file.write(view) :]
        except OSError as error:
            raise no_room(error.strerror) from None

    def parts(self) -> Iterator[pa.Table]:
        """Yield all rows in sorted parts. Rows with equal values are in the same one."""
        if not self._pieces:
            yield self._take_sorted()
            return
        self._spill()
        pieces, rest, loaded = sorted(self._pieces, key=lambda piece: piece[0]), [], 0
        for place, (_, _, offset, size) in enumerate(pieces):
            self._file.seek(offset)
            rest.append(pa.table(pa.ipc.read_record_batch(self._file.read(size), self.schema)))
            loaded += size
            following = pieces[place + 1][0] if place + 1 < len(pieces) else None
            if following is None or loaded > MEMORY_BYTES:
                # No piece that is still to come has a value below the next one's first.
                self._pending, loaded = rest, 0
                rows = self._take_sorted()
                cut, rank = len(rows), partial(_rank, self._sortable(rows))
                cut = cut if following is None else bisect_left(range(cut), following, key=rank)
                yield rows.slice(0, cut)
                rest = [rows.take(pa.arange(cut, len(rows)))]


def _rank(rows: pa.Table, place: int) -> list[tuple[bool, Any]]:
    """NULL comes last, as it does in Arrow."""
    values = (column[place].as_py() for column in rows.columns)
    return [(True, 0) if value is None else (False, value) for value in values]


def cut(rows: pa.Table, places: Sequence[int]) -> Iterator[pa.Table]:
    starts = sorted({0, *places, len(rows)})
    for start, end in pairwise(starts):
        yield rows.slice(start, end - start)
