"""What is to be said of a table that has no log to count."""

from dataclasses import replace

from airflow_provider_repl.model.state import now
from airflow_provider_repl.pipeline.values import CONTINUOUS, ON_CHANGES
from airflow_provider_repl.replication.status import lateness
from airflow_provider_repl.replication.table import timetable
from airflow_provider_repl.replication.table.health import Health, Problem, TableHealth
from airflow_provider_repl.replication.table.replica import Replica


def with_last_pass(found: TableHealth, replica: Replica) -> TableHealth:
    """Say how old the copy may be, and whether a drain should compare it."""
    table, last, pipeline = replica.table, replica.state.last_pass, replica.link.pipeline
    if last is None:
        return replace(found, chore="it was never compared")
    cause = f"{table.label}: every row was last compared at {last.whole_at:%F %T} UTC"
    since = "deletes, and changes that changed_at does not mark," if table.changed_at else "changes"
    notice = Problem(Health.OK, "compared", cause, f"Later {since} wait for the next comparison.")
    found = replace(found, notices=(*found.notices, notice))

    every, age = timetable.interval(table), now() - last.whole_at
    if lateness.is_overdue(pipeline, age - every if every else age):
        found = found.having(lateness.uncompared(pipeline))
    if found.chore:
        return found
    if every and timetable.is_whole_due(table, last):
        return replace(found, chore="its comparison is due")
    source, extract = replica.link.source, replica.extract
    if table.changed_at and timetable.can_tell_changes(table, extract):
        changed = timetable.has_changes(source, table, extract, last)
        return replace(found, chore="rows may have changed" if changed else None)
    if every and not table.changed_at:
        return found
    # Only looking tells. Each run does, unless runs follow each other as fast as they can.
    can_wait = now() - last.at < pipeline.backlog.max_wait
    if can_wait and pipeline.schedule in (CONTINUOUS, ON_CHANGES):
        return found
    return replace(found, chore="rows may have changed", can_wait=can_wait)
