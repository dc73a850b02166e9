"""Makes the target's tables agree with their stages, whatever constraints the user gave them."""

import logging
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

from airflow_provider_repl.databases.sql.sifting import Sieve
from airflow_provider_repl.databases.sql.statements import Statements
from airflow_provider_repl.databases.sql.writers import writer_for
from airflow_provider_repl.errors import BadRow, WouldCascade
from airflow_provider_repl.model.catalog import Column, ForeignKey, Index, Name, parents_first
from airflow_provider_repl.model.conditions import Condition, OneOf, Verbatim
from airflow_provider_repl.model.mapping import Stage
from airflow_provider_repl.model.records import MOST_REJECTED
from airflow_provider_repl.model.rings import postponed
from airflow_provider_repl.rows.batch import RowBatch
from airflow_provider_repl.rows.spool import spooled

if TYPE_CHECKING:
    from airflow_provider_repl.databases.sql.target import SqlTarget

log = logging.getLogger(__name__)


@dataclass
class Work:
    """One stage that is to be applied to its table."""

    stage: Stage
    scratch: Stage
    """Where parts of the stage are tried when the whole fails. It may be the stage itself."""
    sieve: Sieve
    written: int = 0
    removed: int = 0

    @property
    def table(self) -> Name:
        return self.stage.mapping.table


def apply(target: "SqlTarget", works: Sequence[Work]) -> None:
    """Suspend foreign keys where the account may; else defer them and write in their order."""
    tables = [work.table for work in works]
    keys = target.catalog.foreign_keys(tables)
    if keys and target.can_suspend_foreign_keys(tables):
        with target.foreign_keys_suspended():
            _Applier(target, works, []).run()
    elif not (keys and target.lifts_foreign_keys and _apply_whole(target, works, keys)):
        _apply_in_order(target, works, keys)


def _apply_whole(target: "SqlTarget", works: Sequence[Work], keys: Sequence[ForeignKey]) -> bool:
    """Write every row or none, with the foreign keys lifted if no order of writes will do.

    Two parents that swap a unique value are such a case: neither can make way while it has
    children. Putting a key back checks its whole table, so this is the last resort.
    """
    try:
        with target.session.savepoint():
            _apply_in_order(target, works, keys, whole=True)
    except (BadRow, WouldCascade) as error:
        uniques = [index for work in works for index in work.stage.mapping.other_uniques]
        tying = {key.name for key in keys} | {index.name for index in uniques}
        if isinstance(error, BadRow) and error.constraint not in tying:
            return False
    else:
        return True
    # In a table that nothing replicates, a cascade does what its owner asked for.
    replicated = {state.target for state in target.store.states().values()}
    lifted = [key for key in keys if key.child in replicated and target.may_lift(key)]
    if not lifted:
        return False
    try:
        with target.session.savepoint(), target.foreign_keys_lifted(lifted):
            _apply_in_order(target, works, [key for key in keys if key not in lifted], whole=True)
    except (BadRow, WouldCascade):
        return False
    return True


def _apply_in_order(
    target: "SqlTarget", works: Sequence[Work], keys: Sequence[ForeignKey], *, whole: bool = False
) -> None:
    indexes = [index for work in works for index in work.stage.mapping.relation.indexes]
    if any(key.deferrable for key in keys) or any(index.deferrable for index in indexes):
        try:
            with target.session.savepoint():
                target.defer_constraints(deferred=True)
                _Applier(target, works, keys, whole=whole).run()
                target.defer_constraints(deferred=False)
        except BadRow:
            # A deferred failure names no row. Find it by trying again with nothing deferred.
            target.defer_constraints(deferred=False)
        else:
            return
    _Applier(target, works, keys, whole=whole).run()


def apply_alone(target: "SqlTarget", work: Work) -> None:
    """Apply a stage to a table that has no foreign key, and nothing to defer."""
    _Applier(target, [work], []).run()


class _Applier:
    """Writes parents before their children, and removes children before their parents."""

    def __init__(
        self,
        target: "SqlTarget",
        works: Sequence[Work],
        keys: Sequence[ForeignKey],
        *,
        whole: bool = False,
    ) -> None:
        """:param whole: raise for a row that the target refuses, and set none aside"""
        self.target = target
        self.session = target.session
        self.keys = keys
        self.whole = whole
        by_table = {work.table: work for work in works}
        between = [key for key in keys if key.child in by_table and key.parent in by_table]
        late = postponed(between, lambda key: bool(_nullable(by_table[key.child], [key])))
        self.late = {t: _nullable(by_table[t], [k for k in late if k.child == t]) for t in by_table}
        """By table, the columns that close a ring of foreign keys. They are written last."""
        order = parents_first(list(by_table), [key for key in keys if key not in late])
        self.works = sorted(works, key=lambda work: order.index(work.table))

    def run(self) -> None:
        parents = {key.parent for key in self.keys}
        for work in self.works:
            work.written = work.removed = 0
            if work.table not in parents:
                self._remove(work)
            self._write_without(work, self.late[work.table])
        for work in self.works:
            if columns := self.late[work.table]:
                self._close_ring(work, columns)
        for work in reversed(self.works):
            if work.table in parents:
                self._remove(work)

    def _write_without(self, work: Work, columns: Sequence[Column]) -> None:
        stage = work.stage
        if columns:
            some = (
                replace(c, generated=True) if c in columns else c for c in stage.mapping.columns
            )
            work.stage = replace(stage, mapping=replace(stage.mapping, columns=tuple(some)))
        try:
            self._write(work)
        finally:
            work.stage = stage

    def _close_ring(self, work: Work, columns: Sequence[Column]) -> None:
        """Now that the parents are there, refer to them. Rows that are leaving let go of theirs."""
        written, work.written = work.written, 0
        self._write(work)
        work.written = max(written, work.written)  # most are the same rows
        sql = self._statements(work)
        if doomed := writer_for(work.stage.mapping).doomed(sql):
            emptied = {self.session.quote(column.name): "NULL" for column in columns}
            # If a CHECK forbids that, removing the parents fails, and names one.
            with suppress(BadRow), self.session.savepoint():
                self.session.execute(sql.update(emptied, doomed), sql.binds)

    def _remove(self, work: Work) -> None:
        writer = writer_for(work.stage.mapping)
        if not writer.removal(self._statements(work)):
            return
        self._refuse_cascade(work, writer.doomed, for_good=True)

        def remove(stage: Stage) -> int:
            sql = self.target.statements(self.session, stage)
            return self.session.execute(str(writer.removal(sql)), sql.binds)

        try:
            with self.session.savepoint(well_formed=True):
                work.removed += remove(work.stage)
        except BadRow as error:
            if work.stage.complete:
                label = work.stage.mapping.label
                raise BadRow(error.reason, constraint=error.constraint, table=label) from None
            work.removed += self._sift(work, remove, gone="1")

    def _write(self, work: Work) -> None:
        mapping = work.stage.mapping
        writer = writer_for(mapping)
        displaced = self._delete(work, writer.displaced)
        work.removed += 0 if mapping.mode.unique else displaced
        if self._try_writing(work):
            return
        if mapping.other_uniques and writer.makes_way:
            self._make_way(work)
            if self._try_writing(work):
                return
        work.written += self._sift(work, self.target.write, gone=None)

    def _try_writing(self, work: Work) -> bool:
        try:
            with self.session.savepoint(well_formed=True):
                work.written += self.target.write(work.stage)
        except BadRow:
            return False
        return True

    def _make_way(self, work: Work) -> None:
        """Free the unique values that pass from one row to another: the write puts all right."""
        for index in work.stage.mapping.other_uniques:
            try:
                with self.session.savepoint():
                    self._free(work, index)
            except (BadRow, WouldCascade) as error:
                # Writing the rows one after another still works, unless they form a ring.
                log.warning("%s: no room can be made in %s: %s", work.table, index.name, error)

    def _free(self, work: Work, index: Index) -> None:
        sql = self._statements(work)
        referred = {n for key in self.keys if key.parent == work.table for n in key.parent_columns}
        spare: list[Column] = [
            column
            for column in sql.updated
            if column.nullable and column.name in set(index.columns) - referred
        ]
        if spare and index.nulls_distinct:
            emptying = sql.update(
                {self.session.quote(spare[0].name): "NULL"}, sql.in_the_way(index)
            )
            self.session.execute(emptying, sql.binds)
        else:
            self._delete(work, lambda sql: sql.in_the_way(index))

    def _delete(self, work: Work, choose: Callable[[Statements], str | None]) -> int:
        """Delete rows that the write may put back."""
        sql = self._statements(work)
        if not (rows := choose(sql)):
            return 0
        self._refuse_cascade(work, choose, for_good=False)
        return self.session.execute(sql.delete(rows), sql.binds)

    def _refuse_cascade(
        self, work: Work, choose: Callable[[Statements], str | None], *, for_good: bool
    ) -> None:
        cascading = [key for key in self.keys if key.parent == work.table and key.cascades]
        if cascading and for_good:
            # In a table that nothing replicates, a cascade does what its owner asked for.
            replicated = {state.target for state in self.target.store.states().values()}
            cascading = [key for key in cascading if {key.child, key.holder} & replicated]
        for key in cascading:
            sql = self._statements(work)
            if not (doomed := choose(sql)):
                return
            leaving = [w.stage for w in self.works if w.table == key.child and for_good]
            if found := self.target.find_orphaning(sql, doomed, key, next(iter(leaving), None)):
                raise WouldCascade(
                    f"{work.stage.mapping.label}: deleting key ({', '.join(map(str, found))}) "
                    f"would cascade through {key.name} to rows of {key.child} that must stay. "
                    "Drain that table first, drop the foreign key, or let this account suspend "
                    "foreign keys."
                )

    def _sift(self, work: Work, step: Callable[[Stage], int], *, gone: str | None) -> int:
        """Take a step for as many lines as allow it, reject the rest, and count rows."""
        target, mapping, count = self.target, work.stage.mapping, 0
        scratch = replace(work.scratch, mapping=mapping)
        columns = [*mapping.columns, target.gone]

        def attempt(batch: RowBatch) -> None:
            nonlocal count
            # Not under the savepoint: undoing that would bring back all that the stage had held,
            # and on PostgreSQL leave a dead catalog row for every later attempt to step over.
            target.clear(scratch)
            target.load(scratch.table, columns, [batch])
            with self.session.savepoint():
                count += step(scratch)

        read, chosen = self.session.reader.read, list[Condition]([OneOf([target.gone], [[gone]])])
        if gone and mapping.loose:  # alone, such a line would remove a row that another keeps
            sql = self._statements(work)
            chosen.append(Verbatim(f"NOT {sql.has_line(f's.{sql.gone} IS NULL', sql.staged)}"))
        with (
            spooled(read(work.stage.table, columns, chosen)) as lines,
            spooled(read(scratch.table, columns)) as contents,
        ):
            for line, error in self._failing(work, lines, attempt):
                if self.whole:
                    raise error
                work.sieve.reject(line, error)
            target.clear(scratch)
            target.load(scratch.table, columns, contents)
        return count

    def _failing(
        self, work: Work, lines: Iterable[RowBatch], attempt: Callable[[RowBatch], None]
    ) -> Iterable[tuple[RowBatch, BadRow]]:
        failures = work.sieve.sift(lines, attempt)
        recursive = any(key.parent == key.child == work.table for key in self.keys)
        if not recursive and not work.stage.mapping.other_uniques:
            return failures
        # A line may have failed only for coming before another.
        failed = list(islice(failures, MOST_REJECTED + 1))
        while 0 < len(failed) <= MOST_REJECTED:
            again = list(work.sieve.sift([line for line, _ in reversed(failed)], attempt))
            if len(again) == len(failed):
                break
            failed = again
        return failed

    def _statements(self, work: Work) -> Statements:
        return self.target.statements(self.session, work.stage)


def _nullable(work: Work, keys: Sequence[ForeignKey]) -> list[Column]:
    """Return those columns of a table's foreign keys that a row can do without for a while."""
    mapping, names = work.stage.mapping, {name for key in keys for name in key.columns}
    if not mapping.mode.unique or mapping.mode.appends:
        return []
    return [c for c in mapping.written if c.name in names and c.nullable and c not in mapping.key]
