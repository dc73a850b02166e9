"""Moves old rows to the target for good, in small batches.

The target commits a batch, with a journal of it, before the source commits its deletion. So a
crash leaves rows on both sides and never on neither, and whoever comes next settles the batch.
"""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass

from airflow_provider_repl.errors import BadRow, PermanentError, TransientError
from airflow_provider_repl.model.catalog import parents_first
from airflow_provider_repl.model.mapping import TableMapping
from airflow_provider_repl.model.state import Journal, now
from airflow_provider_repl.model.words import counted
from airflow_provider_repl.pipeline import ArchiveTable
from airflow_provider_repl.replication.archive.journal import settle, settled
from airflow_provider_repl.replication.archive.route import Route, archive_id
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table import runs
from airflow_provider_repl.replication.table.conversion import RowConverter
from airflow_provider_repl.replication.table.locking import locked
from airflow_provider_repl.replication.table.quarantine import Quarantine
from airflow_provider_repl.replication.table.tokens import new_token
from airflow_provider_repl.rows.spool import spooled

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Moved:
    """The outcome of one table's archive run."""

    table: ArchiveTable
    rows: int
    left: int = 0
    """Rows that match, but were locked or have children."""
    dry_run: bool = False

    def __str__(self) -> str:
        verb = "match" if self.dry_run else "moved"
        left = f"; {self.left:,} stay, being locked or referred to" if self.left else ""
        return f"{self.table.label}: {counted(self.rows, 'row')} {verb}{left}"


def archive(link: Link, tables: Sequence[ArchiveTable], *, dry_run: bool = False) -> list[Moved]:
    """Move these tables' rows, children first. Nothing moves unless every table can."""
    routes = _checked(link, tables, recording=not dry_run)
    if dry_run:
        return [Moved(route.table, route.count(), dry_run=True) for route in routes]
    settle_all(link, tables)
    return [_move(route) for route in routes]


def settle_all(link: Link, tables: Sequence[ArchiveTable]) -> None:
    """Settle the batches that earlier runs left, or refuse where the two sides disagree."""
    for table in tables:
        table_id = archive_id(link, table)
        if link.source.archiver.markers.has(table_id):
            with runs.failures_recorded(link, [table], "archive"):
                settle(link, table, table_id)


def check_archive(link: Link, tables: Sequence[ArchiveTable]) -> None:
    """Change nothing, and raise what `archive` would raise before its first batch."""
    _checked(link, tables)


def retire(link: Link, table: ArchiveTable) -> None:
    """Remove an archive's marker and state. Its rows stay."""
    source, target, table_id = link.source, link.target, archive_id(link, table)
    if source.archiver.markers.has(table_id):
        settle(link, table, table_id)
        source.archiver.markers.remove(table_id)
    if target.store.exists():
        with locked(link, [table_id]):
            target.store.forget(table_id)
        target.journal.drop(table_id)


def _checked(link: Link, tables: Sequence[ArchiveTable], *, recording: bool = False) -> list[Route]:
    """:param recording: a refusal counts as a run that failed, for `status` to tell"""
    routes = {}
    for table in tables:
        with runs.failures_recorded(link, [table] if recording else [], "archive"):
            route = Route.of(link, table)
            route.check()
        routes[route.extract.table] = route
    keys = [key for route in routes.values() for key in route.referrers if key.child in routes]
    return [routes[name] for name in reversed(parents_first(list(routes), keys))]


def _move(route: Route) -> Moved:
    link, table, started_at, moved = route.link, route.table, now(), 0
    with runs.failures_recorded(link, [table], "archive"):
        link.source.archiver.markers.provide(route.id)
        settle(link, table, route.id)
        state, mapping = route.prepare()
        while rows := _move_batch(route, mapping):
            moved += rows
            log.info("%s: %s moved so far", table.label, counted(moved, "row"))
            time.sleep(table.pause.total_seconds())
        instance = link.source.catalog.instance
        runs.record(link, state, "archive", started_at, source_instance=instance, written=moved)
        return Moved(table, moved, route.count())


def _move_batch(route: Route, mapping: TableMapping) -> int:
    link, table, token = route.link, route.table, new_token()
    source, target = link.source, link.target
    converter = RowConverter(route.plan, mapping, Quarantine(route.id, table.label))
    # The inner transaction, the target's, commits first. To give way is as safe as to crash.
    with (
        source.transaction(),
        source.archiver.giving_way(),
        settled(link, table, route.id) as state,
    ):
        taken = source.archiver.take(
            route.extract, table.move_where, route.referrers, table.batch_rows
        )
        try:
            with spooled(converter.convert(taken)) as lines:
                if lines.lines:
                    target.journal.write(mapping, lines, converter)
        except BadRow as error:
            raise PermanentError(
                f"{error.located}. The batch stays on the source. Correct the row or the "
                "target's table, or leave the row out with move_where."
            ) from None
        if not lines.lines:
            return 0
        # Our delete now keeps DDL out, but a column added before it would go without a copy.
        altered = source.catalog.describe(route.extract.table) != route.extract.relation
        if state is None or altered or not source.archiver.markers.mark(route.id, token):
            raise TransientError(f"{table.label} was altered while it was being archived.")
        key = [column.name for column in mapping.key]
        state.journal = Journal(token=token, key=key, unique=mapping.mode.unique)
        target.store.save(state)
    return lines.lines
