"""What must be in place before a table is copied: its target, its capture, and their bond.

Each step can be repeated, so that an install or resync that was cut short resumes. The target
comes first, so that a table which it refuses leaves no trigger on the source.
"""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from airflow_provider_repl.databases.target import Ability
from airflow_provider_repl.errors import Busy, LockTimeout, NeedsResync, Paused, PermanentError
from airflow_provider_repl.model.capture import Capture
from airflow_provider_repl.model.catalog import Name, Relation
from airflow_provider_repl.model.extract import Extract, Keying
from airflow_provider_repl.model.fitting import map_onto
from airflow_provider_repl.model.mapping import TableMapping
from airflow_provider_repl.model.plan import TablePlan
from airflow_provider_repl.model.state import Phase, Share, State, now
from airflow_provider_repl.pipeline import ArchiveTable, Table
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table import ddl, edits, fingerprints, tokens, versions
from airflow_provider_repl.replication.table.capturing import capturing
from airflow_provider_repl.replication.table.cutover_health import refuse_closed
from airflow_provider_repl.replication.table.extracts import read_extract
from airflow_provider_repl.replication.table.fingerprints import Change
from airflow_provider_repl.replication.table.locking import locked, retry_on_lock_timeout
from airflow_provider_repl.replication.table.masks import refuse_plain_values
from airflow_provider_repl.replication.table.planning import Destination
from airflow_provider_repl.replication.table.replica import Replica, not_installed, rules_for

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Preparation:
    """Makes a table ready for an install's or a resync's copy, or says what refuses that."""

    link: Link
    plan: TablePlan

    @classmethod
    def of(cls, link: Link, table: Table) -> "Preparation":
        kind = cls if capturing(link.source, table).has_log else _WithoutTriggers
        return kind(link, rules_for(table).plan(link, table, read_extract(link, table)))

    @property
    def table(self) -> Table:
        return self.plan.table

    @property
    def extract(self) -> Extract:
        return self.plan.extract

    @property
    def may_load_directly(self) -> bool:
        """Whether nobody else writes the table, its key cannot fail, and no row needs a time."""
        unchecked = self.extract.keying is Keying.DECLARED
        unable = Ability.EDITING_COPIES in self.link.target.lacks
        return not (self.share or unchecked or self.plan.synced_at or unable)

    @property
    def share(self) -> Share | None:
        table = self.table
        return Share(origin=table.origin, owns=table.owns) if table.origin or table.owns else None

    def capture(self) -> Capture | None:
        return self.link.source.capture(self.extract.id)

    def state(self) -> State | None:
        return self.link.target.store.states([self.extract.id]).get(self.extract.id)

    def is_in_place(self, state: State | None) -> bool:
        """Whether the table is loaded and can drain, so that an install has nothing to do."""
        refuse_closed(state)
        if not (state and state.phase is Phase.READY and self.capture()):
            return False
        replica = Replica.installed(self.link, self.table)
        verdict = replica.verdict()
        if verdict and not replica.heals_itself(verdict):
            if replica.capture.paused:
                raise Paused(self.table.label, replica.capture.paused)
            reason = verdict.reason
            if replica.defect and self.link.source.installer.defects_fail_writes:
                self.mend_capture()  # the application comes first
                reason += " (its triggers have been made again, so that they fail no write)"
            raise NeedsResync({self.table.label: reason}, automatic=False)
        return verdict is None or verdict.change is Change.RESHAPE

    def refuse_resync(self, *, by_person: bool) -> None:
        """Only a person may take a log from another target, or accept an unsafe change."""
        refuse_closed(self.state())
        if self.capture() is None:
            raise not_installed(self.table)
        if not by_person:
            tokens.refuse_foreign_log(self.link, self.table)
            replica = Replica.installed(self.link, self.table)
            verdict = replica.since(replica.state.fingerprint)
            if verdict and verdict.change is Change.UNSAFE and replica.state.phase is Phase.READY:
                raise NeedsResync({self.table.label: verdict.reason}, automatic=False)

    def shape_target(self, *, adopt: bool, loading: bool) -> TableMapping:
        """Create or align the table and its state.

        :param adopt: rows that the table already has may be changed and removed
        :param loading: rows follow at once, so a new table's key can wait for them
        """
        target, table = self.link.target, self.table
        if self._capture_is_faulty():
            self.link.source.installer.refuse_mending(self.extract)
        if self.extract.keying is Keying.DECLARED:
            source, extract = self.link.source, self.extract
            source.reader.refuse_false_key(
                table.label, extract.table, extract.key, extract.conditions
            )
        destination = Destination.of(self.link, table)
        known_state = self.state()
        self.refuse_edits(known_state, destination, adopt=adopt)
        refuse_plain_values(
            target, self.plan, known_state or self.new_state(destination), destination.relation
        )
        state = self._enrol(destination, adopt=adopt)
        before, relation = state.fingerprint, destination.relation
        if relation is None:
            later = loading and before is None and self.may_load_directly
            relation = self._create(state.target, with_key=not later)
        elif known := state.known:
            relation = ddl.align(target, state.target, self.plan, known, state.edits)
        mapping = map_onto(self.plan, relation)
        ddl.relabel(self.link, mapping, self.plan.origin_values)
        if before:
            mapping = ddl.rekey(target, self.plan, state)
        elif state.created and not mapping.has_key and not loading:
            ddl.add_key(target, mapping)
        if not state.created:
            self.refuse_keyless(mapping)
        if mapping.layout != state.layout:
            target.definitions.renew_change_stage(mapping)
        versions.provide(self.link, self.plan, mapping)
        return mapping

    def _create(self, name: Name, *, with_key: bool) -> Relation:
        relation = ddl.create(self.link.target, name, self.plan, with_key=with_key)
        try:
            map_onto(self.plan, relation)
        except PermanentError:
            # It would be refused even after `types` is corrected. A shared one may be in use.
            if self.share is None:
                self.link.target.definitions.drop_table(name)
            raise
        return relation

    def _enrol(self, destination: Destination, *, adopt: bool) -> State:
        """Record that the table is ours before touching it."""
        link, target, table_id = self.link, self.link.target, self.extract.id
        self.refuse_destination(
            destination, target.store.states_naming(destination.name.name).values()
        )
        target.definitions.create_schema()
        target.store.create()
        with locked(link, [table_id]) as states:
            known = state = states.get(table_id)
            refuse_closed(state)
            if state is None or state.target != destination.name:
                state = self.new_state(destination)
                state.tokens = known.tokens if known else []
            if destination.relation is None:
                if state.resync and target.catalog.exists(destination.name):
                    raise Busy(f"{self.table.label}: another worker has just begun to load it.")
                state.created = True
                state.end_resync()
            elif state.fingerprint is None and state.resync is None:
                mapping = map_onto(self.plan, destination.relation)
                if not state.created:
                    self.refuse_keyless(mapping)
                if not adopt:
                    self.refuse_rows(mapping)
            self.refuse_other_mode(state)
            self._note_edit(state)
            self._note_dropped_columns(state, destination.relation)
            state.share, state.label = self.share, self.table.label
            state.log_schema = link.source.log_schema
            (target.store.save if known else target.store.add)(state)
        return state

    def _note_edit(self, state: State) -> None:
        """Record an edit before its DDL, so that a revert can undo it even if it was cut short."""
        known = state.known
        columns = self.plan.column_prints
        if known and fingerprints.is_remapped(known, columns) and columns not in state.edits:
            state.edits.append(columns)
        if known and known.columns != columns:
            state.layout = None  # the stage is made again, whichever columns win

    def _note_dropped_columns(self, state: State, relation: Relation | None) -> None:
        """Once one is added again nothing shows that it is empty, so no comparison so far holds."""
        filled = state.known.columns if state.known else {}
        for wanted in self.plan.missing(relation) if relation else ():
            if wanted in self.plan.unfilled:
                continue
            old = filled.get(wanted.source.name)
            if old is None or old.target == wanted.name:
                state.end_resync()
            if old and old.target == wanted.name and state.phase is Phase.READY:
                state.phase = Phase.STALE

    def new_state(self, destination: Destination) -> State:
        return State(
            id=self.extract.id,
            pipeline=self.link.pipeline.name,
            label=self.table.label,
            source=self.extract.table,
            target=destination.name,
            share=self.share,
            installed_at=now(),
            log_complete_since=now(),
            archive=isinstance(self.table, ArchiveTable),
        )

    def refuse_rows(self, mapping: TableMapping) -> None:
        if not mapping.mode.appends and self.link.target.has_rows(mapping):
            raise PermanentError(
                f"{self.table.label}: {mapping.table} already has rows. Empty it, or "
                "install with adopt, which makes them equal to the source's."
            )

    def refuse_edits(self, state: State | None, destination: Destination, *, adopt: bool) -> None:
        if state is None:
            return
        edits.refuse_moved_log(self.link, state)
        edits.refuse_ending_history(self.link, self.plan, state)
        if destination.relation and state.target == destination.name and not adopt:
            edits.refuse_others_rows(self.link, self.plan, state, self.share, destination.relation)

    def refuse_other_mode(self, state: State) -> None:
        if state.fingerprint and state.fingerprint.history != self.extract.history:
            raise PermanentError(
                f"{self.table.label}: a mirror and a history cannot share {state.target}. "
                "Set target_table along with mode."
            )

    def refuse_destination(self, destination: Destination, others: Iterable[State]) -> None:
        source, target = self.link.source.catalog, self.link.target.catalog
        if destination.name == self.extract.table and source.database == target.database:
            raise PermanentError(
                f"{self.table.label}: source and target are the same table. "
                "Correct the Connections, or set target.schema or target_table."
            )
        destination.refuse_name(self.link, self.table.label)
        for other in others:
            rival = other.target == destination.name and other.id != self.extract.id
            if rival and other.archive != isinstance(self.table, ArchiveTable):
                raise PermanentError(
                    f"{self.table.label}: {other.label} of pipeline {other.pipeline} also writes "
                    f"{destination.name}, and a mirror would remove archived rows. "
                    "Set target_table."
                )
            if rival and not (self.share and other.share and self.share.is_apart_from(other.share)):
                renamed = (
                    f" If {other.pipeline} is this pipeline's former name, uninstall it under that "
                    "name instead, and then install with adopt."
                    if other.source == self.extract.table
                    else ""
                )
                raise PermanentError(
                    f"{self.table.label}: {other.label} of pipeline {other.pipeline} also writes "
                    f"{destination.name}. Give each its own origin or target_table, or disjoint "
                    f"owns.{renamed}"
                )

    def refuse_keyless(self, mapping: TableMapping) -> None:
        if not mapping.has_key:
            key = ", ".join(column.name for column in mapping.full_key)
            raise PermanentError(
                f"{self.table.label}: {mapping.table} needs a primary key or a unique index on "
                f"exactly ({key}). Create one."
            )

    def refuse_indexes(self, mapping: TableMapping) -> None:
        lacking = ddl.lacking_indexes(self.extract, mapping) if self.table.copy_indexes else []
        if lacking and not self.link.target.definitions.may_alter(mapping.table):
            raise ddl.cannot_index(mapping, lacking, "this account does not own the table")

    def mend_capture(self) -> None:
        link, capture = self.link, self.capture()
        if capture and capture.paused:
            raise Paused(self.table.label, capture.paused)
        if capture is None or self._capture_is_faulty():
            retry_on_lock_timeout(
                self.table.label, partial(link.source.installer.install, self.extract)
            )
            log.info("%s: capture installed", self.table.label)
        try:
            self.renew_capture()
        except LockTimeout:
            log.warning("%s: the table is busy, so its triggers are not renewed", self.table.label)
        if capture:  # only now have the old triggers logged their last change
            plan = Replica.installed(link, self.table).plan if self.state() else self.plan
            rules_for(self.table).prepare_target(link, plan)

    def renew_capture(self) -> None:
        """Replace sound triggers by better ones, which costs no copy."""
        installer, capture = self.link.source.installer, self.capture()
        if capture and installer.why_dated(self.extract, capture):
            retry_on_lock_timeout(self.table.label, partial(installer.renew, self.extract, capture))

    def _capture_is_faulty(self) -> bool:
        capture = self.capture()
        return bool(capture and fingerprints.inspect(self.link.source, self.extract, capture)[1])


class _WithoutTriggers(Preparation):
    """Of a table that is compared. All that it can need on the source is to lose old triggers."""

    def capture(self) -> Capture | None:
        return capturing(self.link.source, self.table).capture(None, self.state())

    def mend_capture(self) -> None:
        source, label = self.link.source, self.table.label
        if not (old := source.capture(self.extract.id)):
            return
        if source.installer.may_mend(self.extract):
            retry_on_lock_timeout(
                label, partial(source.installer.together([old]).remove, force=True)
            )
            log.warning("%s: its triggers and its log are removed, as it is now compared", label)
        else:
            log.warning(
                "%s: its old triggers still fill their log. Have the table's owner run what "
                "`airflow-repl install --sql --prune` prints.",
                label,
            )

    def renew_capture(self) -> None:
        pass

    def _capture_is_faulty(self) -> bool:
        return False
