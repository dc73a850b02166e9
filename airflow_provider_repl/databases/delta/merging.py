"""Works out what some lines do to a table's rows, in each write mode. It touches no file."""

from dataclasses import dataclass
from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc

from airflow_provider_repl.databases.delta.columns import identities
from airflow_provider_repl.errors import PermanentError, spell_key
from airflow_provider_repl.model.mapping import GONE, TableMapping
from airflow_provider_repl.rows.arrow import lines_of


@dataclass(frozen=True)
class Outcome:
    """The live rows that go, and the rows that come."""

    dropped: pa.Table
    added: pa.Table
    written: int
    removed: int


@dataclass(frozen=True)
class Merge:
    """One table's lines against its live rows, a range of keys at a time."""

    mapping: TableMapping
    kept: pa.Table
    """The keys of the rows that were set aside, whose live versions stay."""
    complete: bool
    """The lines are all of the source's rows, so a key that they lack is gone."""
    at: datetime

    def of(self, live: pa.Table, lines: pa.Table) -> Outcome:
        """:param live: our rows in the lines' range, with the same columns as they have"""
        mapping, mode = self.mapping, self.mapping.mode
        present = lines.filter(pc.invert(lines[GONE.name]))
        if mapping.declared:
            self._refuse_false_key(present)
        if mode.appends:
            new = present.filter(pc.invert(self._has_key_in(present, live)))
            return Outcome(live.slice(0, 0), self._stamped(new), len(new), 0)

        live = live if self.complete else live.filter(self._has_key_in(live, lines))
        is_flagged = pa.repeat(pa.scalar(False), len(live))
        if mapping.deleted_at:
            is_flagged = live[mapping.deleted_at.name].combine_chunks().is_valid()
        is_same, is_there = self._unchanged(live, present, is_flagged)
        new, has_version = present.filter(pc.invert(is_there)), self._has_key_in(live, present)
        replaced = live.filter(pc.and_not(has_version, is_same))
        stays = pc.or_(pc.or_(has_version, is_flagged), self._has_key_in(live, self.kept))
        leaving = live.filter(pc.invert(stays)) if mode.removes else live.slice(0, 0)

        added = [self._with_others(new, replaced) if mode.unique else new]
        if mapping.deleted_at:
            added.append(_set(leaving, mapping.deleted_at.name, self.at))
        removed = len(leaving) + (0 if mode.unique else len(replaced))
        dropped = pa.concat_tables([replaced, leaving])
        return Outcome(dropped, self._stamped(pa.concat_tables(added)), len(new), removed)

    def _keys(self, rows: pa.Table) -> pa.Array:
        return identities(rows, [column.name for column in self.mapping.key])

    def _has_key_in(self, rows: pa.Table, others: pa.Table) -> pa.Array:
        return pc.is_in(self._keys(rows), self._keys(others))

    def _unchanged(
        self, live: pa.Table, present: pa.Table, is_flagged: pa.Array
    ) -> tuple[pa.Array, pa.Array]:
        """Find on each side the rows of which the other has just as many."""
        if not (len(live) and len(present)):
            return pa.repeat(pa.scalar(False), len(live)), pa.repeat(pa.scalar(False), len(present))
        names = [column.name for column in self.mapping.columns]
        if self.mapping.mode.unique:
            places = pc.index_in(self._keys(live), self._keys(present))
            is_same = pc.and_not(places.is_valid(), is_flagged)
            for name in names:  # with ever fewer rows left to compare
                if pc.any(is_same).as_py():
                    pair = live[name].filter(is_same), present[name].take(places.filter(is_same))
                    is_same = pc.replace_with_mask(is_same, is_same, _are_same(*pair))
            return is_same, pc.is_in(pa.arange(0, len(present)), places.filter(is_same))
        ours, theirs = identities(live, names), identities(present, names)
        here, there = pc.value_counts(ours.filter(pc.invert(is_flagged))), pc.value_counts(theirs)
        counts = there.field(1).take(pc.index_in(here.field(0), there.field(0)))
        same = here.field(0).filter(pc.equal(here.field(1), counts))
        return pc.and_not(pc.is_in(ours, same), is_flagged), pc.is_in(theirs, same)

    def _with_others(self, new: pa.Table, old: pa.Table) -> pa.Table:
        """A changed row keeps its values in the columns that we do not fill."""
        ours = {c.name for c in (*self.mapping.filled, self.mapping.deleted_at) if c}
        others = [c.name for c in self.mapping.relation.columns if c.name not in ours]
        places = pc.index_in(self._keys(new), self._keys(old)) if others else None
        for name in others:
            new = new.set_column(new.schema.get_field_index(name), name, old[name].take(places))
        return new

    def _stamped(self, rows: pa.Table) -> pa.Table:
        return stamped(rows, self.mapping, self.at)

    def _refuse_false_key(self, present: pa.Table) -> None:
        key = present.select([column.name for column in self.mapping.key])
        keys = self._keys(key)
        firsts = pc.index_in(keys, keys).cast(pa.int64())
        faults = {"rows share it": key.filter(pc.not_equal(firsts, pa.arange(0, len(key))))}
        for name in key.schema.names:
            if key[name].null_count:
                faults = {"a row has NULL in it": key.filter(key[name].is_null())}
        for fault, rows in faults.items():
            if len(rows):
                named = zip(key.schema.names, lines_of(rows.slice(0, 1)).first(), strict=True)
                raise PermanentError(
                    f"{self.mapping.label}: the declared key is no key: {fault} "
                    f"({spell_key(named)}). Correct the rows, declare another key, or remove `key`."
                )


def stamped(rows: pa.Table, mapping: TableMapping, at: datetime) -> pa.Table:
    """Give rows what all that we write have: our origin, and the time."""
    for column, value in mapping.origin:
        rows = _set(rows, column.name, value)
    return _set(rows, mapping.synced_at.name, at) if mapping.synced_at else rows


def _are_same(ours: pa.ChunkedArray, theirs: pa.ChunkedArray) -> pa.Array:
    """NULL is NULL here, NaN is NaN, and -0 is not 0."""
    if pa.types.is_floating(ours.type):
        ours, theirs = ours.cast(pa.string()), theirs.cast(pa.string())
    both_null = pc.and_(ours.is_null(), theirs.is_null())
    return pc.coalesce(pc.equal(ours, theirs), both_null).combine_chunks()


def _set(rows: pa.Table, name: str, value: object) -> pa.Table:
    place = rows.schema.get_field_index(name)
    values = pa.repeat(pa.scalar(value).cast(rows.schema[place].type), len(rows))
    return rows.set_column(place, name, values)
