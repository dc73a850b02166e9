"""Makes a completed copy live, by one drain of its whole group.

The chunks were read at different times. That drain reads again every row that has changed since the
resync began, which makes the copy consistent, and then merges its differences into the live table.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace

from airflow_provider_repl.databases.transaction import RowCounts
from airflow_provider_repl.errors import Resyncing
from airflow_provider_repl.model.capture import Capture
from airflow_provider_repl.model.mapping import Stage
from airflow_provider_repl.model.state import Phase
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.drain import deliver
from airflow_provider_repl.replication.drain.comparing import ComparingFeed, feed_for
from airflow_provider_repl.replication.drain.feed import Delivery, Feed
from airflow_provider_repl.replication.drain.relatives import with_relatives
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.resync.plan import copy_table, lines_in, lost_rows, progress
from airflow_provider_repl.replication.table import ddl, runs
from airflow_provider_repl.replication.table.capturing import capturing
from airflow_provider_repl.replication.table.diagnose import (
    Diagnosis,
    TargetSide,
    copy_verdict,
    diagnose,
)
from airflow_provider_repl.replication.table.replica import Replica, rules_for
from airflow_provider_repl.rows.batch import RowBatch

log = logging.getLogger(__name__)


class Publication(Feed):
    """The feed of a table whose copy is complete."""

    action = "resync"

    def __init__(self, link: Link, table: Table, target: TargetSide) -> None:
        super().__init__(link, table, target)
        assert self.state.resync
        self._resync = self.state.resync
        self.is_loaded, self.ends_resync = True, True
        self.started_at, self.kept_for = self._resync.started_at, self._resync.id
        if self._resync.within:  # it vouches for too little to count as the table's last resync
            self.action = Feed.action
        self.quarantine.left_out = link.target.store.rejections(self.state.id, self._resync.id)
        self._lost = lost_rows(link, target)

    def prepare(self) -> None:
        self._mark: list[RowBatch] = []
        if self.table.versions_view:  # drawing its order is a write, so not for the snapshot
            replica = Replica.installed(self.link, self.table)
            self._mark = rules_for(self.table).mark_of_copy(
                self.link.source, replica.plan, replica.capture, self._resync
            )

    def own_rows(self) -> list[RowBatch]:
        return self._mark

    def diagnose(self, capture: Capture | None) -> Diagnosis:
        found = diagnose(self.link, self.table, capture, self.target, publishing=True)
        return found if found.obstacle else replace(found, verdict=self._lost)

    def copy(self) -> Stage | None:
        if self._resync.direct:
            return None
        table, mapping = copy_table(self.link, self.state), self.replica.mapping
        if self._resync.partial:
            return Stage(table, replace(mapping, loose=True))
        return Stage(table, mapping, complete=True)

    def record(self, counts: RowCounts, token: str) -> Delivery:
        target, state, resync = self.link.target, self.state, self._resync
        if not resync.within:
            target.store.release_older(state.id, resync.id)
        ddl.blank(target, self.replica.mapping, ddl.newly_excluded(self.replica))
        if resync.direct:
            counts.written += lines_in(self.target.chunks)
        if state.phase is not Phase.READY:  # the log lacks what came before the copy
            state.log_complete_since = max(self.log_complete_since(), resync.started_at)
        state.phase, state.cleanup.indexes, state.edits = Phase.READY, True, []
        return super().record(counts, token)


class ComparedPublication(ComparingFeed, Publication):
    """No log tells what changed while the chunks were read, so every row is compared."""


def publish(link: Link, tables: Sequence[Table]) -> list[Delivery]:
    """Make completed copies live, each group in one transaction. Safe to call early, or twice.

    A group, with the tables that foreign keys tie to it, waits for the last of its chunks.

    :raises NeedsResync: if a table had a gap or a schema change while it was copied
    """
    deliveries: list[Delivery] = []
    for unit in link.pipeline.units(tables).values():
        plans = [plan for table in with_relatives(link, unit) if (plan := progress(link, table))]
        if not plans or any(plan.pending for plan in plans):
            continue
        copied = [plan.table for plan in plans]
        try:
            with runs.failures_recorded(link, copied, "resync"):
                for table in copied:
                    _build_key(link, table)
                deliveries += deliver(link, unit, _feed_for)
        except Resyncing as waiting:
            log.info("%s", waiting)  # whoever copies that table publishes these with it
    return deliveries


def _build_key(link: Link, table: Table) -> None:
    """A table that was loaded directly needs its key before changes are merged into it.

    Chunks by pages may have read a changed row twice, so then the key waits for those changes.
    """
    replica = Replica.installed(link, table)
    resync = replica.state.resync
    if (
        resync
        and resync.direct
        and not resync.storage
        and not copy_verdict(replica, resync)
        and not replica.mapping.has_key
    ):
        ddl.add_key(link.target, replica.mapping)


def _feed_for(link: Link, table: Table, target: TargetSide) -> Feed:
    if not target.is_copied:
        return feed_for(link, table, target)
    has_log = capturing(link.source, table).has_log
    return (Publication if has_log else ComparedPublication)(link, table, target)
