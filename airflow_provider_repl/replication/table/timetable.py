"""When a table without triggers is compared, and which of its rows a pass reads."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from airflow_provider_repl.databases.source import Source
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.catalog import Column
from airflow_provider_repl.model.conditions import Between, Condition, HasValue, KeyRange
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.model.state import LastPass, now
from airflow_provider_repl.model.types import Kind
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.table.extracts import find_column

OVERLAP = timedelta(minutes=10)
"""A row is still found if it commits this long after its `changed_at` was set."""
_SLACK = timedelta(minutes=5)
_MARKING = (Kind.TIMESTAMP, Kind.INSTANT, Kind.INTEGER, Kind.DECIMAL)
_LATEST_ZONE = timedelta(hours=14)


def interval(table: Table) -> timedelta | None:
    """Between two passes over every row. None if each drain makes one."""
    return table.compare_every or (timedelta(days=1) if table.changed_at else None)


def is_whole_due(table: Table, last: LastPass | None) -> bool:
    every = interval(table)
    if not (every and last) or last.column != table.changed_at:
        return True
    # Without the slack, a daily run would find the last one a few seconds too recent.
    return now() - last.whole_at >= every - min(every / 10, _SLACK)


def advise(table: Table, extract: Extract) -> Iterator[Advice]:
    if not table.changed_at:
        return
    column = _marking(table, extract)
    if column.type.kind not in _MARKING or column.hashed:
        problem = f"changed_at names {column.name}, which is {column.type.sql}"
        yield Advice(problem, "Choose a timestamp, or a number that only rises.", blocking=True)
    elif not (_is_indexed(column, extract) or extract.relation.is_view):
        problem = f"no index begins with {column.name}, so each drain scans the table for changes"
        delay = "Without it, changes wait for `backlog.max_wait` under @changes or @continuous."
        yield Advice(problem, f"Create one. {delay}")


def marked_rows(table: Table, extract: Extract, since: str | None) -> Condition:
    column = _marking(table, extract)
    return HasValue(column) if since is None else KeyRange([column], [since], None)


def can_tell_changes(table: Table, extract: Extract) -> bool:
    """Whether `has_changes` costs no scan."""
    return _is_indexed(_marking(table, extract), extract)


def has_changes(source: Source, table: Table, extract: Extract, last: LastPass) -> bool:
    """Whether a pass by `changed_at` is worth a worker."""
    if last.settling and now() - last.settling[1] >= OVERLAP:
        return True  # one more look, for transactions that were open
    column = _marking(table, extract)
    newer = [marked_rows(table, extract, last.latest), _not_in_future(column)]
    return source.reader.has_rows(extract.table, newer)


def advanced(
    source: Source,
    table: Table,
    extract: Extract,
    last: LastPass | None,
    began: datetime,
    *,
    whole: bool,
) -> LastPass:
    """Return how far a pass has come. Call it in that pass's snapshot."""
    whole_at = began if whole or not last else last.whole_at
    if not table.changed_at:
        return LastPass(at=began, whole_at=whole_at)
    column = _marking(table, extract)
    latest = source.reader.greatest(extract.table, column, [_not_in_future(column)])
    since, settling = latest, None
    if last and last.column == table.changed_at and last.column_type == column.type.kind:
        since, settling = last.since, last.settling
        if settling and began - settling[1] >= OVERLAP:
            since, settling = settling[0], None
        if not settling and latest != since:
            settling = (latest, began)
    return LastPass(
        at=began,
        whole_at=whole_at,
        column=table.changed_at,
        column_type=column.type.kind,
        latest=latest,
        since=since,
        settling=settling,
    )


def _marking(table: Table, extract: Extract) -> Column:
    return find_column(table, extract.relation, table.changed_at or "", "changed_at")


def _is_indexed(column: Column, extract: Extract) -> bool:
    return any(i.plain and i.columns[0] == column.name for i in extract.relation.indexes)


def _not_in_future(column: Column) -> Condition:
    """One row that is dated 9999 would hide every later change."""
    if column.type.kind is Kind.INSTANT:
        return Between(column, None, f"{now() + OVERLAP:%F %T}+00")
    if column.type.kind is Kind.TIMESTAMP:
        return Between(column, None, f"{now() + _LATEST_ZONE:%F %T}")
    return HasValue(column)
