"""Applies one table's changes, by writing again only the files in which a row changes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from airflow_provider_repl.databases.delta import files
from airflow_provider_repl.databases.delta.clustering import Layout, sort_order
from airflow_provider_repl.databases.delta.columns import (
    accepted,
    identities,
    may_meet,
    meets,
    typed,
)
from airflow_provider_repl.databases.delta.files import DataFile, fitted
from airflow_provider_repl.databases.delta.merging import Merge
from airflow_provider_repl.databases.delta.sorting import Pile
from airflow_provider_repl.databases.delta.table import Version
from airflow_provider_repl.databases.transaction import BadRowHandler, RowCounts
from airflow_provider_repl.model.mapping import GONE, TableMapping
from airflow_provider_repl.model.state import now
from airflow_provider_repl.rows.spool import Spool

_FILE, _ROW = "repl file", "repl row"  # no table can have such a column
_CHANGE, _COPIED = -1, -2
"""In place of a live file's number."""


class TableChanges:
    """First finds the rows that go and come, and then writes the files that have any.

    :param copy: a resync's files, which the changes bring up to date
    :param complete: with those, the lines are all of the source's rows
    """

    def __init__(
        self,
        version: Version,
        mapping: TableMapping,
        bad_rows: BadRowHandler,
        spool: Spool,
        copy: Sequence[DataFile] = (),
        *,
        complete: bool = False,
    ) -> None:
        self.spool, self._version, self._mapping, self._bad_rows = spool, version, mapping, bad_rows
        self._copy, self._complete = copy, complete and not mapping.mode.appends
        self._order, self._schema = sort_order(mapping), pa.schema(_nullable(version.schema))
        tags = [(GONE.name, pa.bool_()), (_FILE, pa.int32()), (_ROW, pa.int64())]
        self._tagged = pa.schema([*self._schema, *tags])

    def apply(self) -> RowCounts:
        counts, mapping = RowCounts(received=self.spool.lines), self._mapping
        if not (self.spool.lines or self._copy or self._complete):
            return counts
        ours = may_meet(self._version.files, mapping.scope)
        if self._copy and (mapping.mode.appends or not (ours or mapping.declared)):
            # With no live rows to be compared with, the copy's files are the table's as they are.
            adopted = list(map(self._adopt, self._copy))
            self._version.replace((), adopted)
            ours, self._copy, self._complete = [*ours, *adopted], (), False
            counts.written = sum(file.rows or 0 for file in adopted)
            if mapping.deleted_at or not mapping.mode.removes:  # no row is kept that never was live
                self._mapping = replace(
                    mapping, mode=replace(mapping.mode, removes=True), deleted_at=None
                )
        layout = Layout(ours, self._order)
        with Pile(self._schema, self._order) as added:
            dirty, dropped = self._compare(layout, added, counts)
            if dirty or added.rows:
                self._rewrite(layout, dirty | layout.fragments(), dropped, added)
        return counts

    def _adopt(self, file: DataFile) -> DataFile:
        """The copy's own folder is out of reach of a VACUUM, and can be removed without a doubt."""
        storage, path = self._version.storage, files.new_path(bulky=file.is_bulky)
        file.storage.copy(file.path, storage, path)
        return replace(file, storage=storage, path=path)

    def _compare(
        self, layout: Layout, added: Pile, counts: RowCounts
    ) -> tuple[set[DataFile], dict[DataFile, list[pa.Array]]]:
        """Return the files that must be written again, and the numbers of their rows that go."""
        mapping, dirty, dropped = self._mapping, set[DataFile](), defaultdict(list)
        with Pile(self._tagged, self._order) as pile:
            touched = set(layout.files) if self._complete else set()
            for lines in self._lines():
                touched |= layout.touched(lines) if len(touched) < len(layout.files) else set()
                pile.add(lines)
            live = list(touched)
            self._add_live(pile, live)

            kept = typed(mapping.key, self._bad_rows.kept_keys())
            merge = Merge(mapping, kept, self._complete, now())
            for part in pile.parts() if (everything := pile.in_memory) is None else [everything]:
                is_live = pc.greater_equal(part[_FILE], 0)
                outcome = merge.of(part.filter(is_live), self._patched(part))
                counts.written += outcome.written
                counts.removed += outcome.removed
                added.add(outcome.added.select(self._schema.names))
                dirty |= layout.joined(outcome.added)
                for number in pc.unique(outcome.dropped[_FILE]).to_pylist():
                    gone = outcome.dropped[_ROW].filter(pc.equal(outcome.dropped[_FILE], number))
                    dropped[live[number]].append(gone.combine_chunks())
        return dirty | set(dropped), dropped

    def _add_live(self, pile: Pile, live: Sequence[DataFile]) -> None:
        key, lines = [c.name for c in self._mapping.key], None if self._complete else pile.in_memory
        keys = None if lines is None else identities(lines, key)
        for number, file in enumerate(live):
            for rows in self._numbered(file, number):
                wanted = meets(rows, self._mapping.scope)
                if keys is not None:
                    wanted = pc.and_(wanted, pc.is_in(identities(rows, key), keys))
                pile.add(rows.filter(wanted))

    def _lines(self) -> Iterator[pa.Table]:
        for batch in self.spool:
            for lines in accepted(batch, self._mapping.columns, self._bad_rows, flagged=True):
                yield self._tag(lines, _CHANGE)
        for file in self._copy:
            yield from self._numbered(file, _COPIED)

    def _numbered(self, file: DataFile, number: int) -> Iterator[pa.Table]:
        start = 0
        for rows in file.read(self._schema):
            gone = pa.repeat(pa.scalar(False), len(rows))
            yield self._tag(rows.append_column(GONE.name, gone), number, start)
            start += len(rows)

    def _tag(self, rows: pa.Table, number: int, start: int = 0) -> pa.Table:
        rows = rows.append_column(_FILE, pa.repeat(pa.scalar(number, pa.int32()), len(rows)))
        return fitted(rows.append_column(_ROW, pa.arange(start, start + len(rows))), self._tagged)

    def _patched(self, part: pa.Table) -> pa.Table:
        """Return the changes, and the copy's rows for all other keys."""
        changes, copied = (part.filter(pc.equal(part[_FILE], each)) for each in (_CHANGE, _COPIED))
        key = [column.name for column in self._mapping.key]
        is_changed = pc.is_in(identities(copied, key), identities(changes, key))
        return pa.concat_tables([changes, copied.filter(pc.invert(is_changed))])

    def _rewrite(
        self,
        layout: Layout,
        dirty: set[DataFile],
        dropped: dict[DataFile, list[pa.Array]],
        rows: Pile,
    ) -> None:
        for file in dirty:
            gone = pa.concat_arrays([pa.array([], pa.int64()), *dropped.get(file, ())])
            for old in self._numbered(file, 0):
                rows.add(
                    old.filter(pc.invert(pc.is_in(old[_ROW], gone))).select(self._schema.names)
                )
        storage = self._version.storage
        written = [files.write(storage, each) for each in layout.cut(rows.parts(), dirty)]
        self._version.replace(dirty, written)


def _nullable(schema: pa.Schema) -> Iterable[tuple[str, pa.DataType]]:
    return [(field.name, field.type) for field in schema]
