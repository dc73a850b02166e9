"""Runs whole resyncs in this process, where Airflow would spread their chunks over workers."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Lock

from airflow_provider_repl.errors import NeedsResync, Resyncing
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.drain import drain, drain_idle
from airflow_provider_repl.replication.drain.feed import Delivery
from airflow_provider_repl.replication.drain.relatives import with_relatives
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.resync.chunks import copy_chunk
from airflow_provider_repl.replication.resync.plan import (
    CopyProgress,
    loads_to_resume,
    plan_resync,
    progress,
)
from airflow_provider_repl.replication.resync.publishing import publish

log = logging.getLogger(__name__)

Report = Callable[[CopyProgress], None]
"""Told of a plan before its first chunk and after each, by one thread at a time."""

_THREADS = 2
_ATTEMPTS = 3


def resync(
    link: Link, tables: Sequence[Table], *, by_person: bool, report: Report | None = None
) -> list[Delivery]:
    plans = [plan_resync(link, table, by_person=by_person) for table in tables]
    return complete(link, plans, report)


def complete(
    link: Link, plans: Sequence[CopyProgress], report: Report | None = None
) -> list[Delivery]:
    """Copy and publish, beginning again with any table that changes shape meanwhile."""
    tables = [plan.table for plan in plans]
    for attempts_left in reversed(range(_ATTEMPTS)):
        try:
            for plan in _unfinished(link, tables):
                _copy(link, plan, report or (lambda _: None))
            return publish(link, tables)
        except NeedsResync as gap:
            if not gap.automatic or not attempts_left:
                raise
            log.warning("%s", gap)
            for table in _tables(link, gap):
                plan_resync(link, table, by_person=False)
    raise AssertionError


def catch_up(link: Link, tables: Sequence[Table], report: Report | None = None) -> list[Delivery]:
    """Drain, healing gaps where the pipeline allows and finishing resyncs that were cut short."""
    idle = {delivery.table: delivery for delivery in drain_idle(link, tables)}
    deliveries: list[Delivery] = []
    for unit in link.pipeline.units(tables).values():
        before = len(deliveries)
        try:
            deliveries += [idle[table] for table in unit] if unit[0] in idle else drain(link, unit)
        except NeedsResync as gap:
            if not gap.automatic:
                raise
            log.warning("%s", gap)
            deliveries += resync(link, _tables(link, gap), by_person=False, report=report)
        except Resyncing:
            begun = [plan.table for plan in _unfinished(link, unit)]
            deliveries += resync(link, begun or unit, by_person=False, report=report)
        drained = {delivery.table for delivery in deliveries[before:]}
        if loads := loads_to_resume(link, [table for table in unit if table not in drained]):
            deliveries += resync(link, loads, by_person=False, report=report)
    return deliveries


def _tables(link: Link, gap: NeedsResync) -> list[Table]:
    return [table for table in link.pipeline.tables if table.label in gap.reasons]


def _unfinished(link: Link, tables: Sequence[Table]) -> list[CopyProgress]:
    """The plans that must be complete before these tables can be published."""
    units = link.pipeline.units(tables).values() if tables else ()
    related = dict.fromkeys(table for unit in units for table in with_relatives(link, unit))
    return [plan for table in related if (plan := progress(link, table))]


def _copy(link: Link, plan: CopyProgress, report: Report) -> None:
    """While one thread reads a chunk from the source, another writes one to the target."""
    report(plan)
    numbers, failed, reporting = iter(plan.pending), Event(), Lock()

    def work(own: Link) -> None:
        try:
            for number in numbers:
                if failed.is_set():
                    return
                copy_chunk(own, plan.table, number)
                with reporting:
                    if current := progress(own, plan.table):
                        report(current)
        except BaseException:
            failed.set()
            raise

    def help_out() -> None:
        with link.another() as own:
            work(own)

    with ThreadPoolExecutor(_THREADS) as pool:
        helpers = [pool.submit(help_out) for _ in range(min(_THREADS, len(plan.pending)) - 1)]
        work(link)
        for helper in helpers:
            helper.result()
