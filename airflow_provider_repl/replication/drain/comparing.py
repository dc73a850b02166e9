"""Finds a table's changes with no log, by comparing it with its copy.

The drain holds the table's lock, so the copy is totalled before the source's snapshot opens. The
source's rows in each bucket that differs then take the place of the target's.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from airflow_provider_repl.databases.transaction import RowCounts, TargetTransaction
from airflow_provider_repl.model.checksums import BUCKET_ROWS, Buckets, Total
from airflow_provider_repl.model.conditions import Condition
from airflow_provider_repl.model.state import LastPass, now
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.drain.admission import OutOfShape
from airflow_provider_repl.replication.drain.feed import Delivery, Feed
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table import timetable
from airflow_provider_repl.replication.table.capturing import capturing
from airflow_provider_repl.replication.table.comparison import Comparison, bucket_count
from airflow_provider_repl.replication.table.conversion import RowConverter
from airflow_provider_repl.replication.table.diagnose import TargetSide
from airflow_provider_repl.replication.table.replica import Replica
from airflow_provider_repl.rows.batch import RowBatch

_MOST_BUCKETS = 200_000
_MOST_LISTED = 20_000


class _Pass:
    """One comparison of every row."""

    def __init__(self, replica: Replica) -> None:
        """Reads the target alone."""
        self.fingerprint, self._comparison = replica.fingerprint, Comparison(replica)
        self._totals: dict[int, Total] = {}
        self._buckets = 0
        if recipes := self._comparison.recipes:
            reader, mapping = replica.link.target.reader, replica.mapping
            rows = reader.count(mapping.table, mapping.visible)
            self._buckets = bucket_count(min(rows, _MOST_BUCKETS * BUCKET_ROWS))
            self._totals = reader.checksums.sums(
                mapping.table, recipes[1], self._buckets, mapping.visible
            )

    def differing(self) -> tuple[list[Condition], list[Condition]] | None:
        """Choose the rows that may differ, on the source and on the target. None if none does."""
        comparison, theirs = self._comparison, self._totals
        if not (comparison.recipes and theirs):
            return [], []
        source = comparison.source
        ours = source.database.reader.checksums.sums(
            source.table, comparison.recipes[0], self._buckets, source.conditions
        )
        labels = {*ours, *theirs}
        differing = sorted(label for label in labels if ours.get(label) != theirs.get(label))
        if len(differing) > min(len(labels) / 2, _MOST_LISTED):
            return [], []
        return comparison.only(Buckets(self._buckets, tuple(differing))) if differing else None


class ComparingFeed(Feed):
    """Compares every row, whenever that was last done. Any log that the table has is left alone."""

    _pass: _Pass | None = None
    _last_pass: LastPass | None = None

    def prepare(self) -> None:
        self.began, self.is_whole = now(), self._is_whole_due()
        if not self.is_whole:
            return
        found = self.diagnose(self.link.source.capture(self.state.id))
        if found.replica and not (found.obstacle or found.verdict):  # or else step 3 says why
            self._pass = _Pass(found.replica)

    def _is_whole_due(self) -> bool:
        return True

    def changes(self, transaction: TargetTransaction) -> Iterator[RowBatch]:
        source, replica, last = self.link.source, self.replica, self.state.last_pass
        extract, mapping = replica.extract, replica.mapping
        wanted: list[Condition] | None = None
        replaced = None
        if self.is_whole:
            if not self._pass or self._pass.fingerprint != replica.fingerprint:
                raise OutOfShape([])
            wanted, replaced = self._pass.differing() or (None, None)
            self.quarantine.retried = set(self.quarantine.held)  # any that still differs is read
        elif self.table.changed_at and last:
            wanted = [timetable.marked_rows(self.table, extract, last.since)]

        converter = RowConverter(replica.plan, mapping, self.quarantine)
        transaction.open(mapping, converter, replacing=replaced)
        if wanted is not None:
            rows = source.reader.read(
                extract.table, extract.columns, [*extract.conditions, *wanted]
            )
            yield from converter.convert(batch.with_flag() for batch in rows)
        if not self.capturing.has_log and (self.is_whole or self.table.changed_at):
            self._last_pass = timetable.advanced(
                source, self.table, extract, last, self.began, whole=self.is_whole
            )

    def record(self, counts: RowCounts, token: str) -> Delivery:
        self.state.last_pass = self._last_pass or self.state.last_pass
        self.backlog = replace(self.backlog, rows=counts.written + counts.removed)
        return super().record(counts, token)

    def log_complete_since(self) -> datetime:
        return super().log_complete_since() if self.capturing.has_log else now()


class ScheduledFeed(ComparingFeed):
    """Compares every row if that is due, and otherwise reads those that `changed_at` marks."""

    def _is_whole_due(self) -> bool:
        return timetable.is_whole_due(self.table, self.state.last_pass)


def feed_for(link: Link, table: Table, target: TargetSide) -> Feed:
    """Return the feed of an ordinary drain."""
    return (Feed if capturing(link.source, table).has_log else ScheduledFeed)(link, table, target)
