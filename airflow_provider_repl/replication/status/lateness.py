"""Whether too many changes wait, or have waited for too long."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from croniter import croniter

from airflow_provider_repl.model.capture import BacklogSize
from airflow_provider_repl.model.state import now
from airflow_provider_repl.pipeline import Pipeline, Table
from airflow_provider_repl.pipeline.values import CONTINUOUS, ON_CHANGES
from airflow_provider_repl.replication.table.health import Health, Problem

GRACE = timedelta(minutes=5)
"""How long a drain may take to start and finish before its changes are overdue."""


def is_overdue(pipeline: Pipeline, age: timedelta) -> bool:
    """Whether the schedule should have delivered a change of this age, however few wait."""
    schedule, due = pipeline.schedule, now() - age + pipeline.backlog.max_wait
    if schedule is None:
        return False
    if isinstance(schedule, timedelta):
        due += schedule
    elif schedule not in (CONTINUOUS, ON_CHANGES):
        schedule = "0 0 1 */3 *" if schedule == "@quarterly" else schedule  # Airflow's own preset
        due = croniter(schedule, due.astimezone(ZoneInfo(pipeline.timezone))).get_next(datetime)
    return now() > due + GRACE


def overdue(pipeline: Pipeline) -> Problem:
    return _behind(pipeline, "overdue", "A drain should have delivered the waiting changes by now")


def uncompared(pipeline: Pipeline) -> Problem:
    return _behind(pipeline, "overdue", "A drain should have compared every row by now")


def alerts(pipeline: Pipeline, table: Table, backlog: BacklogSize) -> Iterator[Problem]:
    settings = pipeline.backlog
    if settings.alert_rows and backlog.rows >= settings.alert_rows:
        cause = f"{table.label}: {settings.alert_rows:,} or more changes are waiting"
        yield replace(_behind(pipeline, "backlog_rows", cause), alert=True)
    if settings.alert_age and backlog.age and backlog.age >= settings.alert_age:
        cause = f"{table.label}: a change has waited for more than {settings.alert_age}"
        yield replace(_behind(pipeline, "backlog_age", cause), alert=True)


def _behind(pipeline: Pipeline, code: str, cause: str) -> Problem:
    remedy = f"See whether {pipeline.name}_replicate is running, and what its tasks wait for."
    return Problem(Health.BEHIND, code, cause, remedy)
