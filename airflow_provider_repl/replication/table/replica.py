"""One table as both databases have it now, and whether its log can still be trusted."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from airflow_provider_repl.databases.installer import NEEDS_OWNER
from airflow_provider_repl.errors import NeedsResync, NotInstalled, ReplError
from airflow_provider_repl.model.capture import Capture
from airflow_provider_repl.model.catalog import Relation
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.model.fitting import map_onto
from airflow_provider_repl.model.mapping import TableMapping
from airflow_provider_repl.model.plan import TablePlan
from airflow_provider_repl.model.state import Fingerprint, Phase, State
from airflow_provider_repl.pipeline import Table, match_name
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table import fingerprints
from airflow_provider_repl.replication.table.capturing import Triggers, capturing
from airflow_provider_repl.replication.table.cutover_health import refuse_closed
from airflow_provider_repl.replication.table.extracts import read_extract
from airflow_provider_repl.replication.table.fingerprints import Change, Verdict
from airflow_provider_repl.replication.table.history import HistoryRules
from airflow_provider_repl.replication.table.mirror import MirrorRules
from airflow_provider_repl.replication.table.planning import Destination


@dataclass
class Replica:
    """An installed table: its plan, its capture on the source, and its state on the target."""

    link: Link
    plan: TablePlan
    capture: Capture
    state: State
    destination: Destination
    fingerprint: Fingerprint
    """As the source is now. The state has the one from the last drain."""
    defect: str | None
    """Why its capture must be installed again, if it must."""

    @classmethod
    def read(
        cls, link: Link, table: Table, capture: Capture, state: State, destination: Destination
    ) -> "Replica":
        """Reads the source alone."""
        extract = read_extract(link, table)
        facts, defect = capturing(link.source, table).inspect(extract, capture)
        plan = rules_for(table).plan(link, table, extract, destination, state.known, facts)
        fingerprint = fingerprints.take(plan, capture.generation, facts)
        return cls(link, plan, capture, state, destination, fingerprint, defect)

    @classmethod
    def installed(cls, link: Link, table: Table) -> "Replica":
        """Read a table without locking it."""
        table_id = link.names.table_id(table)
        capture = link.source.capture(table_id)
        state = link.target.store.states([table_id]).get(table_id)
        capture = capturing(link.source, table).capture(capture, state)
        refuse_closed(state)
        if capture is None or state is None:
            raise not_installed(table)
        return cls.read(link, table, capture, state, Destination.of(link, table))

    @classmethod
    def loaded(cls, link: Link, table: Table) -> "Replica":
        replica = cls.installed(link, table)
        if replica.state.phase is Phase.LOADING:
            raise NotInstalled(f"{table.label} is not loaded yet. Let its install finish.")
        return replica

    @property
    def table(self) -> Table:
        return self.plan.table

    @property
    def extract(self) -> Extract:
        return self.plan.extract

    @property
    def capturing(self) -> Triggers:
        return capturing(self.link.source, self.table)

    @property
    def takes_keys(self) -> bool:
        """Whether a row of the target can be sent again, by putting its key into a log."""
        return self.capturing.has_log and not self.extract.has_hashed_key

    @cached_property
    def mapping(self) -> TableMapping:
        if self.destination.relation is None:
            raise NeedsResync({self.table.label: "the target's table is gone"}, automatic=False)
        return map_onto(self.plan, self.destination.relation)

    def since(self, before: Fingerprint | None) -> Verdict | None:
        """Judge what has happened to the source and the pipeline."""
        verdict = self._since(before)
        if verdict and self.defect and not self.link.source.installer.may_mend(self.extract):
            return Verdict(Change.UNSAFE, "needs_owner", f"{verdict.reason}; {NEEDS_OWNER}")
        return verdict

    def _since(self, before: Fingerprint | None) -> Verdict | None:
        if before is None:
            return Verdict(Change.RELOAD, "never_loaded", "it was never loaded")
        source, now = self.link.source, self.fingerprint
        usual = fingerprints.judge(source, self.plan, before, now, self.defect)
        return rules_for(self.table).judge(source, self.plan, self.capture, before, now, usual)

    def verdict(self) -> Verdict | None:
        """Judge all that has happened since the last drain, short of the target being emptied."""
        verdict, relation = self.since(self.state.fingerprint), self.destination.relation
        if verdict and verdict.change is not Change.RESHAPE:
            return verdict
        if self.state.edits:
            return fingerprints.EDITED  # even if the edit was reverted
        if self.destination.name != self.state.target:
            return Verdict(Change.GAP, "options_changed", "its target_table has changed")
        if relation is None:
            return Verdict(Change.GAP, "target_dropped", "the target's table was dropped")
        return self._on_columns(relation, verdict)

    def _on_columns(self, relation: Relation, verdict: Verdict | None) -> Verdict | None:
        known = self.state.fingerprint.columns if self.state.fingerprint else {}
        for wanted in self.plan.missing(relation):
            was_filled = verdict is None or wanted.source.name in known
            if was_filled and wanted not in self.plan.unfilled:
                reason = f"the target's column {wanted.name} was dropped"
                return Verdict(Change.GAP, "target_column_dropped", reason)
        if verdict:
            return verdict
        if self.plan.missing(relation):
            return Verdict(Change.RESHAPE, "columns_changed", "its options add a column")
        if not self.mapping.has_key:
            change = Change.RESHAPE if self.state.cleanup.indexes else Change.GAP
            return Verdict(change, "target_key_dropped", "the target's table has lost its key")
        if self.mapping.layout != self.state.layout:
            return Verdict(Change.RESHAPE, "columns_changed", "the target's columns have changed")
        return None

    def heals_itself(self, verdict: Verdict) -> bool:
        if verdict.change is Change.GAP:
            return self.table.on_gap == "resync"
        return verdict.change is not Change.UNSAFE


def rules_for(table: Table) -> MirrorRules:
    return HistoryRules() if table.mode == "history" else MirrorRules()


def needs_resync(verdicts: list[tuple[Replica, Verdict]]) -> NeedsResync:
    return NeedsResync(
        {replica.table.label: verdict.reason for replica, verdict in verdicts},
        automatic=all(replica.heals_itself(verdict) for replica, verdict in verdicts),
    )


def not_installed(*tables: Table) -> ReplError:
    labels = ", ".join(table.label for table in tables)
    return NotInstalled(f"Not installed: {labels}. Run the setup DAG, or `airflow-repl install`.")


def find_capture(
    link: Link, table: Table, captures: dict[str, Capture] | None = None
) -> Capture | None:
    return find_captures(link, [table], captures).get(table)


def find_captures(
    link: Link, tables: Collection[Table], captures: dict[str, Capture] | None = None
) -> dict[Table, Capture]:
    """Find captures by name, as their tables may be gone. Even a compared table may have one."""
    alike: dict[tuple[str, str], dict[str, Capture]] = defaultdict(dict)
    for each in (link.source.captures() if captures is None else captures).values():
        alike[each.table_schema, each.table_name.casefold()][each.table_name] = each
    schemas, listed = link.names.source_schemas(tables), {t.name for t in link.pipeline.tables}
    found = {}
    for table in tables:
        named = alike[schemas[table.schema_name], table.name.casefold()]
        name = match_name(table.name, named)
        # Another table of the pipeline may be spelled exactly so.
        if name and (name == table.name or name not in listed):
            found[table] = named[name]
    return found
