"""Sends a slice of a table again, by putting its keys into the log and draining."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from airflow_provider_repl.errors import BadRow, PermanentError, PipelineError
from airflow_provider_repl.model.catalog import Column
from airflow_provider_repl.model.conditions import Between
from airflow_provider_repl.model.state import now
from airflow_provider_repl.model.types import Kind
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.backfill.slices import between, in_utc, moments
from airflow_provider_repl.replication.drain import drain
from airflow_provider_repl.replication.drain.feed import Delivery
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.ddl import up_to_date
from airflow_provider_repl.replication.table.extracts import find_column
from airflow_provider_repl.replication.table.replica import Replica
from airflow_provider_repl.replication.table.resending import refuse_flood, refuse_undrainable
from airflow_provider_repl.rows.batch import RowBatch, rows_of
from airflow_provider_repl.rows.conversion import converter
from airflow_provider_repl.rows.row_hashes import KeySet, Suspect
from airflow_provider_repl.rows.spool import Spool, spooled
from airflow_provider_repl.rows.translation import Translator

log = logging.getLogger(__name__)

_KEYS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Slice:
    """What a person asked to have sent again. Both ends are included, and one may be open."""

    column: str | None
    """Without one, the slice is of the times at which changes were captured."""
    low: str | None
    high: str | None


def backfill(
    link: Link, table: Table, column: str | None, low: str | None, high: str | None
) -> list[Delivery]:
    """Make one table's slice on the target equal to the source's."""
    the_slice = Slice(column, low, high)
    check_backfill(link, the_slice, [table])
    return send_again(link, the_slice, [table])


def check_backfill(link: Link, the_slice: Slice, tables: Sequence[Table]) -> None:
    """Change nothing, and refuse a slice that one of these tables cannot send."""
    if not (the_slice.low or the_slice.high):
        raise PipelineError("Give a value to start from, or one to end at. A resync sends all.")
    for table in tables:
        if table.mode == "history":
            raise PipelineError(f"{table.label} is a history, which a backfill cannot change.")
        (_on_source if the_slice.column else _window)(Replica.loaded(link, table), the_slice)
    refuse_undrainable(link, *tables)


def send_again(link: Link, the_slice: Slice, tables: Sequence[Table]) -> list[Delivery]:
    """Log the keys of a slice that has been checked, in one transaction, and drain them."""
    with ExitStack() as spools:
        found: list[tuple[Replica, Spool]] = []
        whole = []
        for table in tables:
            replica = up_to_date(link, table)
            if the_slice.column and not replica.takes_keys:
                log.warning("%s: no log takes its keys, so every row is compared", table.label)
                whole.append(table)
                continue
            keys = (_by_value if the_slice.column else _by_time)(replica, the_slice)
            found.append((replica, lines := spools.enter_context(spooled(keys))))
            refuse_flood(replica, lines.lines)
        with link.source.transaction():
            for replica, lines in found:
                link.source.log.enqueue(replica.extract, lines)
                log.info("%s: %d keys logged again", replica.table.label, lines.lines)
    return drain(link, tables, comparing=whole)


def _on_source(replica: Replica, the_slice: Slice) -> Between:
    link, extract = replica.link, replica.extract
    column = find_column(replica.table, extract.relation, the_slice.column or "", "the backfill")
    if column.hashed or column not in extract.columns:
        why = "masked" if column.hashed or column in extract.redacted else "excluded"
        raise PipelineError(f"{column.name} is {why}, so the target cannot be sliced by it.")
    low, high = the_slice.low or None, the_slice.high or None
    condition = between(column, low, high, ZoneInfo(link.pipeline.timezone))
    try:
        link.source.reader.try_reading(extract.table, extract.key, [condition])
    except BadRow:
        given = " or ".join(repr(end) for end in (low, high) if end)
        labels = f" Its labels are {', '.join(column.type.labels)}." if column.type.labels else ""
        raise PipelineError(
            f"{column.name} holds values of type {column.type.sql}, and {given} is not one.{labels}"
        ) from None
    return condition


def _on_target(ours: Between, theirs: Column, the_slice: Slice, zone: ZoneInfo) -> Between:
    source, low, high = ours.column.type, the_slice.low or None, the_slice.high or None
    if source.kind is Kind.INSTANT and theirs.type.kind is not Kind.INSTANT:
        low, high = in_utc(low, high, zone)
    elif source.kind is Kind.BOOLEAN:
        convert = converter(source, theirs.type) or str
        low, high = (end and convert(end) for end in (ours.low, ours.high))
    elif source.labels:
        return Between(theirs, low, high)  # as text, the labels may sort the other way round
    return between(theirs, low, high, zone)


def _by_value(replica: Replica, the_slice: Slice) -> Iterator[RowBatch]:
    link, extract, mapping = replica.link, replica.extract, replica.mapping
    translator = Translator(replica.plan, mapping)
    ours = _on_source(replica, the_slice)
    column = mapping.columns[extract.columns.index(ours.column)]
    theirs = _on_target(ours, column, the_slice, ZoneInfo(link.pipeline.timezone))
    with KeySet(lambda key: translator.identity(translator.target_key(key))) as keys:
        found = link.source.reader.read(extract.table, extract.key, [*extract.conditions, ours])
        keys.add(map(Suspect, rows_of(found)))
        # The target's keys too: those that the source lacks, or has outside the slice, are surplus.
        found = link.target.reader.read(mapping.table, mapping.key, [*mapping.visible, theirs])
        fitting = (key for key in rows_of(found) if translator.fits(key, "source"))
        keys.add(Suspect(translator.source_key(key)) for key in fitting)
        for batch in keys.batches(_KEYS_AT_ONCE):
            yield RowBatch.of(each.key for each in batch)


def _by_time(replica: Replica, the_slice: Slice) -> Iterator[RowBatch]:
    start, end = _window(replica, the_slice)
    if not the_slice.low:
        since = _shown(start, replica)
        log.warning(
            "%s: starting at %s, as far as the log reaches back", replica.table.label, since
        )
    return replica.link.source.log.kept_keys(replica.extract, start, end)


def _window(replica: Replica, the_slice: Slice) -> tuple[datetime, datetime]:
    pipeline = replica.link.pipeline
    if not replica.capturing.has_log:
        raise PipelineError(f"{replica.table.label} has no log to tell the time by. Name a column.")
    if pipeline.keep_log is None:
        raise PipelineError("A backfill by time needs keep_log. Set it, or name a column.")
    start, end = moments(the_slice.low, the_slice.high, ZoneInfo(pipeline.timezone))
    earliest = (
        replica.state.log_complete_since
        or replica.link.source.log.oldest_kept(replica.capture)
        or now()
    )
    start, end = start or earliest, end or now()
    if min(start, end) < earliest:
        raise PermanentError(
            f"{replica.table.label}: the log reaches back only to {_shown(earliest, replica)}. "
            "Start then or later, backfill by a column, or resync."
        )
    return start, end


def _shown(earliest: datetime, replica: Replica) -> str:
    """Round up to a second, so that the time is accepted when it is typed back."""
    rounded = (earliest + timedelta(microseconds=999_999)).replace(microsecond=0)
    return rounded.astimezone(ZoneInfo(replica.link.pipeline.timezone)).isoformat()
