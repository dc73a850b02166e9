"""Switching capture off and on. Whatever is written in between is a gap."""

import logging
from collections.abc import Sequence
from functools import partial

from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.advice import refuse
from airflow_provider_repl.model.capture import Capture
from airflow_provider_repl.model.modes import mode_of
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table import tokens
from airflow_provider_repl.replication.table.diagnose import BY_HAND
from airflow_provider_repl.replication.table.extracts import read_extract
from airflow_provider_repl.replication.table.locking import retry_on_lock_timeout
from airflow_provider_repl.replication.table.replica import find_capture, not_installed

log = logging.getLogger(__name__)


def pause(link: Link, table: Table, why: str = BY_HAND) -> None:
    """Needs only the source."""
    pause_together(link, [table], why)


def pause_together(link: Link, tables: Sequence[Table], why: str = BY_HAND) -> None:
    """Pause all of these tables, or none."""
    together = link.source.installer.together(list(_captures(link, tables).values()))
    retry_on_lock_timeout(", ".join(table.label for table in tables), partial(together.pause, why))
    for table in tables:
        log.warning("%s: capture is paused (%s); the target falls behind", table.label, why)


def resume(link: Link, table: Table) -> None:
    """The next drain then finds the gap."""
    resume_together(link, [table])


def resume_together(link: Link, tables: Sequence[Table]) -> list[Table]:
    """Resume none of these tables if one is refused. Return those that were paused."""
    source, captures = link.source, _captures(link, tables)
    paused = {table: read_extract(link, table) for table in tables if captures[table].paused}
    for table, extract in paused.items():
        refuse(table.label, source.installer.advise(extract, captures[table]))
        source.installer.refuse_mending(extract)
    for table, extract in paused.items():
        _give_up_capped_backlog(link, table, captures[table])
        retry_on_lock_timeout(table.label, partial(source.installer.install, extract))
        log.info("%s: capture is on again", table.label)
    return list(paused)


def _give_up_capped_backlog(link: Link, table: Table, capture: Capture) -> None:
    """Empty a log that is past `cap_rows`, or the cap would pause it again before its resync.

    Nothing is lost by that. If capture is still paused after the snapshot, all that the snapshot
    saw lies before a gap, and the resync that the gap needs will read those rows anyway.
    """
    changes, cap = link.source.log, link.pipeline.backlog.cap_rows
    if not cap or mode_of(table).appends:
        return
    try:
        if changes.backlog(capture, cap + 1).rows <= cap:
            return
    except PermanentError:
        return  # the log is gone, and resuming makes it again
    with changes.snapshot([capture.table], for_rows=False):
        seen = changes.seen(capture)
    capture = _captures(link, [table])[table]
    receipt = tokens.receipt(link, capture, seen)
    # The token stays as the target knows it.
    if capture.paused and changes.acknowledge({capture.id: receipt}, capture.token):
        log.warning("%s: its backlog was past cap_rows, and is left to the resync", table.label)


def _captures(link: Link, tables: Sequence[Table]) -> dict[Table, Capture]:
    captures = link.source.captures()
    found = {table: each for table in tables if (each := find_capture(link, table, captures))}
    if missing := [table for table in tables if table not in found]:
        raise not_installed(*missing)
    return found
