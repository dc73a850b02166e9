"""Writes a table's changes a piece at a time, so that the target can begin before the last is read.

All pieces share the drain's transaction. Only tables whose rows do not depend on each other
qualify; the others wait for all their changes, and are applied at once.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from airflow_provider_repl.databases.sql.apply import Work, apply_alone
from airflow_provider_repl.databases.sql.sifting import Sieve
from airflow_provider_repl.databases.transaction import RowCounts
from airflow_provider_repl.errors import BadRow
from airflow_provider_repl.model.mapping import Stage, TableMapping
from airflow_provider_repl.model.types import Kind
from airflow_provider_repl.rows.batch import BATCH_BYTES, RowBatch
from airflow_provider_repl.rows.spool import Spool

if TYPE_CHECKING:
    from airflow_provider_repl.databases.sql.target import SqlTarget

PIECE_BYTES = BATCH_BYTES
_LARGEST_PIECE = 4 * PIECE_BYTES


@dataclass
class Pieces:
    """Takes a table's changes from the front of its spool, and writes them."""

    target: "SqlTarget"
    mapping: TableMapping
    sieve: Sieve
    spool: Spool
    counts: RowCounts
    in_key_order: bool
    refused: bool
    stage: Stage | None = None

    @property
    def is_due(self) -> bool:
        """Whether enough waits to be worth another thread."""
        return not self.refused and self.spool.size >= PIECE_BYTES

    def advance(self) -> bool:
        """Write the next piece, if there is one and the table qualifies."""
        mapping, spool = self.mapping, self.spool
        if spool.size and not spool.taken and not self.refused:
            independent = not mapping.loose and not mapping.other_uniques
            self.refused = not (independent and self.target.takes_pieces(mapping))
        if self.refused or not spool.size:
            return False
        # Pieces grow, as each costs round trips.
        piece = spool.take(max(PIECE_BYTES, min(spool.taken // 16, _LARGEST_PIECE)))
        if not self._append(piece):
            self._merge(piece)
        return True

    def _append(self, piece: RowBatch) -> bool:
        """Load rows numbered past the table's last straight into it, with no stage between."""
        session, mapping = self.target.session, self.mapping
        numbered = [column.type.kind for column in mapping.full_key] == [Kind.INTEGER]
        plain = numbered and mapping.written == mapping.columns and not mapping.synced_at
        if not (self.in_key_order and plain) or piece.has_flagged:
            return False
        (key,) = mapping.key
        last = session.scalar(
            f"SELECT MAX({session.reference(key)}) FROM {session.quote(mapping.table)}"
        )
        if last is not None and int(piece.outline()[mapping.columns.index(key)] or 0) <= last:
            return False
        try:
            with session.savepoint():
                self.target.load(mapping.table, mapping.columns, [piece.without_flag()])
        except BadRow:
            return False  # the stage finds the row that is at fault
        self.counts.written += len(piece)
        return True

    def _merge(self, piece: RowBatch) -> None:
        target, mapping = self.target, self.mapping
        if self.stage:
            target.clear(self.stage)
        self.stage = stage = self.stage or target.open_stage(mapping)
        self.sieve.load(stage.table, [*mapping.columns, target.gone], [piece])
        work = Work(stage, stage, self.sieve)
        with target.by_key():
            apply_alone(target, work)
        self.counts.written += work.written
        self.counts.removed += work.removed
