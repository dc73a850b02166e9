"""All that sets a history apart from a mirror: its waiting images exist nowhere else."""

import logging
from collections.abc import Iterable
from dataclasses import replace

from airflow_provider_repl.databases.source import Source
from airflow_provider_repl.model.capture import Capture
from airflow_provider_repl.model.catalog import Column
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.model.facts import Fact, Facts
from airflow_provider_repl.model.fitting import map_onto
from airflow_provider_repl.model.mapping import TableMapping
from airflow_provider_repl.model.modes import MISSING
from airflow_provider_repl.model.plan import PlannedColumn, TablePlan
from airflow_provider_repl.model.state import Fingerprint, Resync, now
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.conversion import RowConverter
from airflow_provider_repl.replication.table.fingerprints import Change, Verdict
from airflow_provider_repl.replication.table.images import INCOMPLETE, ImageConverter
from airflow_provider_repl.replication.table.mirror import MirrorRules
from airflow_provider_repl.replication.table.planning import Destination, plan_table
from airflow_provider_repl.replication.table.quarantine import Quarantine
from airflow_provider_repl.rows.batch import RowBatch

log = logging.getLogger(__name__)


class HistoryRules(MirrorRules):
    """Keeps images true through changes of the table's columns, and makes copies into images."""

    def plan(
        self,
        link: Link,
        table: Table,
        extract: Extract,
        destination: Destination | None = None,
        before: Fingerprint | None = None,
        facts: Facts | None = None,
    ) -> TablePlan:
        """Its rows end in `MISSING` if the target's table has that column."""
        plan = plan_table(link, table, _with_former(extract, before, facts or {}))
        missing = PlannedColumn(link.target.catalog.fold(MISSING.name), MISSING)
        relation = (destination or Destination.of(link, table)).relation
        if relation and relation.column(missing.name):
            plan = replace(plan, line=(*plan.line, missing))
        return replace(plan, before=before.columns) if before else plan

    def judge(
        self,
        source: Source,
        plan: TablePlan,
        capture: Capture,
        before: Fingerprint,
        now: Fingerprint,
        usual: Verdict | None,
    ) -> Verdict | None:
        """Stop for a person where a change of columns would cost values or whole changes."""
        # A column that came and went leaves the columns as they were, but not the facts.
        if (before.columns, before.facts) == (now.columns, now.facts) or not now.facts:
            return usual
        if before.columns != now.columns and source.inspector.missed_writes(capture):
            return Verdict(
                Change.UNSAFE,
                "changes_unlogged",
                "its trigger could not log some writes after a column was dropped, renamed or "
                "retyped, so the history will lack those changes",
            )
        if not source.log.backlog(capture, 1).rows:
            return usual
        vanished = before.columns.keys() - now.columns.keys() - set(now.excluded)
        if names := ", ".join(sorted({*vanished, *source.log.stray_columns(plan.extract)})):
            return Verdict(
                Change.UNSAFE,
                "column_vanished",
                f"column {names} was dropped or renamed, and the changes that wait would arrive "
                f"without its values, as {MISSING.name} will then say; "
                "to keep them, rename it back or add it again until they have arrived",
            )
        if (
            (usual is None or usual.change is Change.RESHAPE)
            and plan.line[-1].source is not MISSING
            and source.log.has_incomplete_images(plan.extract)
        ):
            return Verdict(Change.RELOAD, "images_incomplete", INCOMPLETE)
        return usual

    def prepare_target(self, link: Link, plan: TablePlan) -> None:
        """Give the target's table the column `MISSING`, if an image that waits needs it."""
        target, table = link.target, plan.table
        relation = Destination.of(link, table).relation
        if not relation or plan.line[-1].source is MISSING or plan.missing(relation):
            return
        if not link.source.log.has_incomplete_images(plan.extract):
            return
        name, definitions = target.catalog.fold(MISSING.name), target.definitions
        log.warning(
            "%s: changes that wait lack some columns, which %s will name", table.label, name
        )
        definitions.add_column(
            relation.name, name, definitions.column_type(MISSING.type, key=False)
        )
        if altered := target.catalog.describe(relation.name):
            definitions.renew_change_stage(map_onto(self.plan(link, table, plan.extract), altered))

    def converter(
        self,
        plan: TablePlan,
        mapping: TableMapping,
        quarantine: Quarantine,
        *,
        altered: bool = False,
    ) -> RowConverter:
        return ImageConverter(plan, mapping, quarantine, altered=altered)

    def snapshot_order(self, source: Source, capture: Capture) -> int | None:
        return source.log.next_order(capture)

    def await_earlier_changes(self, source: Source, plan: TablePlan, capture: Capture) -> None:
        if plan.versions_view:  # which would take the snapshot's older row for a new version
            source.log.await_writers(capture)

    def mark_of_copy(
        self, source: Source, plan: TablePlan, capture: Capture, resync: Resync
    ) -> list[RowBatch]:
        """It shows a snapshot that has no row, and which changes a snapshot may have seen."""
        if not plan.versions_view:
            return []
        began, last = f"{resync.started_at:%F %T.%f}+00", str(source.log.next_order(capture))
        audit = [f"{resync.id}:copied", str(resync.order), "copied", began, last, None]
        return [RowBatch.of([[*(None for _ in plan.extract.columns), *audit, None]])]

    def as_copied(
        self, batches: Iterable[RowBatch], resync: Resync, chunk: int
    ) -> Iterable[RowBatch]:
        """Make each row a snapshot image."""
        read_at, count = f"{now():%Y-%m-%d %H:%M:%S.%f}+00", 0
        for batch in batches:
            rows = batch.rows()
            for row in rows:
                count += 1
                change = f"{resync.id}:{chunk}:{count}"
                row += [change, str(resync.order), "snapshot", read_at, None, None]
            yield RowBatch.of(rows)


def _with_former(extract: Extract, before: Fingerprint | None, facts: Facts) -> Extract:
    """Tell the source which columns its waiting images may hold, though the table does not."""
    if not before:
        return extract
    names = {column.name for column in extract.relation.columns}
    # Another table, even a restored copy of this one, may number its columns differently.
    same_table = all(
        before.facts.get(each) == facts.get(each) for each in (Fact.SERVER, Fact.TABLE)
    )
    former = [
        Column(name, old.type, identity=old.identity if same_table else "")
        for name, old in before.columns.items()
        if name not in names
    ]
    return replace(extract, former=tuple(former))
