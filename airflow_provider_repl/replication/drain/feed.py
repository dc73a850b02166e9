"""One table's part in a drain."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain

from airflow_provider_repl.databases.transaction import RowCounts, TargetTransaction
from airflow_provider_repl.model.capture import BacklogSize, Capture, Receipt
from airflow_provider_repl.model.mapping import Stage
from airflow_provider_repl.model.state import Phase, now
from airflow_provider_repl.model.words import counted
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table import runs, tokens
from airflow_provider_repl.replication.table.capturing import capturing
from airflow_provider_repl.replication.table.diagnose import Diagnosis, TargetSide, diagnose
from airflow_provider_repl.replication.table.fingerprints import wants_indexes
from airflow_provider_repl.replication.table.quarantine import Quarantine
from airflow_provider_repl.replication.table.replica import Replica, rules_for
from airflow_provider_repl.rows.batch import RowBatch

log = logging.getLogger(__name__)

ABANDONED = timedelta(days=2)
"""A table gives up a resync that rests this long, or the log kept for it would grow for ever."""


@dataclass(frozen=True)
class Delivery:
    """What one drain did for one table."""

    table: Table
    changes: int
    """Log rows that were waiting."""
    written: int
    removed: int
    quarantined: int
    lag: timedelta | None
    """How long the oldest of them had waited."""
    published: bool = False
    """It also made a load's or resync's copy live."""

    def __str__(self) -> str:
        what = "copied" if self.published else counted(self.changes, "change")
        aside = f", {self.quarantined:,} set aside" if self.quarantined else ""
        counts = f"{counted(self.written, 'row')} written, {self.removed:,} removed{aside}"
        return f"{self.table.label}: {what}; {counts}"


class Feed:
    """Carries one table's changes through the steps of a drain, in the order of its methods.

    The last drain of a resync uses a subclass, which also makes the copy live.
    """

    action = "drain"
    """What the history of runs calls it."""
    kept_for: str | None = None
    """A resync whose changes, delivered already but kept in the log, are read again."""

    replica: Replica
    backlog: BacklogSize
    receipt: Receipt | None = None

    def __init__(self, link: Link, table: Table, target: TargetSide) -> None:
        """Step 1. Reads the target, which is not to be waited for once the snapshot is open."""
        self.link, self.table, self.target, self.state = link, table, target, target.state
        self.started_at, self.capturing = now(), capturing(link.source, table)
        self.is_loaded = self.state.phase is not Phase.LOADING
        self.ends_resync = bool(target.progressed_at and now() - target.progressed_at > ABANDONED)
        held = {each.key_digest: each for each in target.quarantined}
        self.quarantine = Quarantine(self.state.id, table.label, held)

    def prepare(self) -> None:
        """Step 1, too. Do what must come after the lock and before the snapshot."""

    def diagnose(self, capture: Capture | None) -> Diagnosis:
        """Step 3."""
        return diagnose(self.link, self.table, capture, self.target)

    def changes(self, transaction: TargetTransaction) -> Iterator[RowBatch]:
        """Step 4. Open the table in the transaction, and stream its changes from the snapshot."""
        source, replica = self.link.source, self.replica
        plan, extract, mapping = replica.plan, replica.extract, replica.mapping
        altered = self.state.fingerprint != replica.fingerprint
        converter = rules_for(self.table).converter(plan, mapping, self.quarantine, altered=altered)
        # Sorted changes are quicker to write, if the target's key sorts as the source's does.
        same_key = [c.type.kind for c in extract.key] == [c.type.kind for c in mapping.key]
        in_key_order = source.log.sorts_changes and same_key and not plan.mode.audit
        transaction.open(mapping, converter, in_key_order=in_key_order, copy=self.copy())
        pending = bool(self.backlog.rows or self.kept_for)
        changes = source.log.changes(extract, replica.capture, self.kept_for) if pending else ()
        yield from converter.convert(chain(changes, self.own_rows()))

        keep_log = self.link.pipeline.keep_log
        if pending or self.ends_resync or (keep_log and self._has_kept_for(keep_log)):
            # A resync that is under way will read these changes again, so step 6 keeps them for it.
            resync = self.state.resync.id if self.state.resync and not self.ends_resync else None
            resync = resync or self._keep_for_cutover()  # and so will a cutover
            seen = source.log.seen(replica.capture)
            self.receipt = tokens.receipt(self.link, replica.capture, seen, resync)

    def _has_kept_for(self, span: timedelta) -> bool:
        oldest = self.link.source.log.oldest_kept(self.replica.capture)
        return oldest is not None and now() - oldest > span

    def _keep_for_cutover(self) -> str | None:
        """Return the mark of a prepared cutover, unless its kept rows could fill the source."""
        state, cap = self.state, self.link.pipeline.backlog.cap_rows
        if state.baseline and state.cutover_mark:
            state.baseline.kept += self.backlog.rows
            if cap and state.baseline.kept > cap and not state.cutover:
                state.baseline = None
                log.warning(
                    "%s: the keys kept for a cutover have outgrown cap_rows. Prepare it again.",
                    self.table.label,
                )
        return state.cutover_mark

    def own_rows(self) -> Iterable[RowBatch]:
        """Return rows to deliver that are not the source's."""
        return ()

    def copy(self) -> Stage | None:
        """Return that resync's staging table."""
        return None

    def record(self, counts: RowCounts, token: str) -> Delivery:
        """Step 5. Save the state, the quarantine and the run, in the rows' own transaction."""
        link, replica, state, age = self.link, self.replica, self.state, self.backlog.age
        store, mapping = link.target.store, replica.mapping
        if self.ends_resync:
            store.drop_chunks(state.id)
            state.end_resync()
        # What the next drain needs to notice an emptied target, and changed columns on each side.
        if counts.received or counts.removed or self.kept_for:
            state.had_rows = link.target.has_rows(mapping)
        stale = state.stale_columns_given(replica.fingerprint)
        state.stale_columns = [name for name in stale if mapping.relation.column(name)]
        state.label, state.layout = self.table.label, mapping.layout
        state.cleanup.indexes |= wants_indexes(self.table, state.fingerprint)
        state.fingerprint = replica.fingerprint
        state.log_schema = link.source.log_schema

        state.log_complete_since = self.log_complete_since()
        if self.receipt:
            state.log_complete_since = max(state.log_complete_since, self.receipt.keep_since)
            tokens.issue(state, replica.capture, token)
        store.save(state)
        self.quarantine.save(store)
        runs.record(
            link,
            state,
            self.action,
            self.started_at,
            source_instance=link.source.catalog.instance,
            written=counts.written,
            removed=counts.removed,
            lag_seconds=age and age.total_seconds(),
        )
        rows = (self.backlog.rows, counts.written, counts.removed, len(self.quarantine.found))
        delivery = Delivery(self.table, *rows, age, published=self.kept_for is not None)
        log.info("%s", delivery)
        return delivery

    def log_complete_since(self) -> datetime:
        """How far back a backfill by time can reach. The first release did not store that."""
        known = self.state.log_complete_since
        return known or self.link.source.log.oldest_kept(self.replica.capture) or now()
