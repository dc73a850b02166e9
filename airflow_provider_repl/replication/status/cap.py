"""Keeps a growing log from filling the source, by pausing its capture."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from airflow_provider_repl.errors import LockTimeout, PermanentError
from airflow_provider_repl.model.modes import mode_of
from airflow_provider_repl.replication.install.pause import pause
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.status.survey import hold_groups
from airflow_provider_repl.replication.table.diagnose import paused
from airflow_provider_repl.replication.table.health import Health, Problem, TableHealth

log = logging.getLogger(__name__)


def enforce_cap(link: Link, tables: Sequence[TableHealth]) -> list[TableHealth]:
    """Pause capture wherever the log has outgrown `cap_rows`. Needs only the source."""
    cap = link.pipeline.backlog.cap_rows
    return hold_groups(link.pipeline, [_capped(link, t, cap) for t in tables]) if cap else [*tables]


def _capped(link: Link, found: TableHealth, cap: int) -> TableHealth:
    capture, table = found.capture, found.table
    if capture is None or capture.paused or (mode_of(table).appends and not capture.unfinished):
        return found
    if (found.waiting if found.exact else link.source.log.backlog(capture, cap + 1).rows) <= cap:
        return found
    why = f"more than {cap:,} changes were waiting"
    try:
        pause(link, table, why)
    except (PermanentError, LockTimeout) as error:
        cause = f"{table.label}: {why}, and capture could not be paused"
        log.warning("%s: %s", cause, error)
        return found.having(Problem(Health.BEHIND, "cap_failed", cause, str(error), alert=True))
    others = tuple(problem for problem in found.problems if not problem.error)
    return replace(found, problems=others).having(paused(table, why))
