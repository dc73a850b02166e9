"""Takes one table's changes from the worker to a stage on the target."""

from collections.abc import Sequence
from dataclasses import replace

from airflow_provider_repl.databases.sql.apply import Work
from airflow_provider_repl.databases.sql.pieces import Pieces
from airflow_provider_repl.databases.transaction import RowCounts
from airflow_provider_repl.model.conditions import Condition, OneOf
from airflow_provider_repl.model.mapping import Stage, TableMapping
from airflow_provider_repl.model.modes import Keyless

_KEYS_AT_ONCE = 250


class TableChanges:
    """Spools a table's changes as they come. What is not written in pieces is staged at the end."""

    def __init__(
        self, pieces: Pieces, copy: Stage | None, replacing: Sequence[Condition] | None
    ) -> None:
        self.pieces, self.spool, self.counts = pieces, pieces.spool, pieces.counts
        self._target, self._mapping, self._sieve = pieces.target, pieces.mapping, pieces.sieve
        self._copy, self._replacing = copy, replacing
        self._works: list[Work] = []

    def stage(self) -> list[Work]:
        """Write what can go in pieces, load the rest into a stage, and say what to apply."""
        while self.pieces.advance():
            pass
        target, mapping = self._target, self._mapping
        if not self.spool.size and not self._copy and self._replacing is None:
            return []
        changes = target.open_stage(mapping)
        self._sieve.load(changes.table, [*mapping.columns, target.gone], self.spool)
        own = changes if self._replacing is None else self._in_place_of(self._replacing, changes)
        target.analyze(changes)
        stages = self._with_copy(self._copy, changes) if self._copy else [own]
        if not mapping.has_key:  # it is yet to be built, so nothing matches old rows to new ones
            stages[-1] = replace(stages[-1], mapping=self._keyless(stages[-1]))
        if mapping.declared:
            present = [OneOf([target.gone], [[None]])]
            target.reader.refuse_false_key(mapping.label, stages[0].table, mapping.key, present)
        if stages[0].complete or stages[0].mapping.loose:
            self._keep_rejected(stages[0])
        self._works = [Work(stage, changes, self._sieve) for stage in stages]
        return self._works

    def close(self) -> RowCounts:
        if stage := self._works[0].scratch if self._works else self.pieces.stage:
            self._target.close_stage(stage)
        self.counts.received = self.spool.lines
        self.counts.written += sum(work.written for work in self._works)
        self.counts.removed += sum(work.removed for work in self._works)
        return self.counts

    def _in_place_of(self, rows: Sequence[Condition], changes: Stage) -> Stage:
        mapping = self._mapping
        if not rows:
            return replace(changes, complete=True)
        self._target.retire(changes.table, mapping.table, mapping.key, [*mapping.visible, *rows])
        return replace(changes, mapping=replace(mapping, loose=True))

    def _with_copy(self, copy: Stage, changes: Stage) -> list[Stage]:
        mapping = self._mapping
        if not mapping.mode.appends:
            self._target.patch(copy, changes)
        self._target.analyze(copy)
        return [changes, copy] if mapping.mode.appends else [copy]

    def _keyless(self, stage: Stage) -> TableMapping:
        """With no copy, this is a first load by pages, which may have read a changed row twice."""
        mapping = stage.mapping
        return replace(mapping, mode=mapping.mode.without_key() if self._copy else Keyless())

    def _keep_rejected(self, stage: Stage) -> None:
        """Give the stage the live version of each rejected row, which it would otherwise remove."""
        target, keys = self._target, self._sieve.handler.kept_keys()
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            some = OneOf(self._mapping.key, keys[start : start + _KEYS_AT_ONCE])
            sql = target.statements(target.session, stage)
            target.session.execute(sql.stage_live(some), sql.binds)
