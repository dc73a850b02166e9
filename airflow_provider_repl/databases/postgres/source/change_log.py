"""Reads and empties PostgreSQL's logs."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from airflow_provider_repl.databases.postgres.giving_way import giving_way
from airflow_provider_repl.databases.postgres.session import PostgresSession
from airflow_provider_repl.databases.postgres.source.capture import fields
from airflow_provider_repl.databases.postgres.source.rotation import rotate
from airflow_provider_repl.databases.postgres.source.uncastable import refuse_uncastable
from airflow_provider_repl.databases.sql.source import SqlChangeLog
from airflow_provider_repl.errors import LockTimeout
from airflow_provider_repl.model.capture import BacklogSize, Capture, Receipt
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.extract import Extract, Keying
from airflow_provider_repl.rows.batch import RowBatch

if TYPE_CHECKING:
    from airflow_provider_repl.databases.postgres.source import PostgresSource


_WRITERS = """
    SELECT DISTINCT virtualtransaction FROM pg_locks
    WHERE relation = to_regclass(:table) AND mode = 'RowExclusiveLock' AND granted
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"""
_POLL_SECONDS = 0.1


class PostgresChangeLog(SqlChangeLog):
    """Tells the rows that a snapshot saw by their transaction ids."""

    source: "PostgresSource"
    session: PostgresSession
    sorts_changes = True
    _seen: str

    def backlog(self, capture: Capture, limit: int) -> BacklogSize:
        # Writes that the trigger could not log fill the source too, so they count.
        ((rows, oldest, clock),) = self.source.read(
            capture.table,
            f"""SELECT count(*), min(logged_at), clock_timestamp() FROM (
                SELECT logged_at FROM {{log}} UNION ALL
                SELECT NULL FROM {{gaps}} WHERE cause = 'unlogged'
                LIMIT {limit:d}) AS waiting""",
        )
        return BacklogSize(rows, clock - oldest if oldest else None)

    @contextmanager
    def snapshot(self, tables: Sequence[Name], *, for_rows: bool = True) -> Iterator[None]:
        # The locks come before the first query: a table rewritten after it would read as empty.
        names = [*map(self.session.quote, sorted({*tables} - self.session.catalog.unlockable))]
        lock = f"LOCK TABLE {', '.join(names)} IN ACCESS SHARE MODE" if names else ""
        if not for_rows:  # each is given back at once, and only shows that we may still read it
            tries = (f"LOCK ONLY {name} IN ACCESS SHARE MODE; ROLLBACK TO tried" for name in names)
            lock = ";".join(["SAVEPOINT tried", *tries, "RELEASE tried"])
        with self.session.transaction():
            self.session.defer(
                "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;"
                f" SET LOCAL lock_timeout = {self.source.scripts.brief_wait}; {lock}"
            )
            with giving_way(self.session) as self._seen:
                yield

    def make_durable(self, table: Name) -> None:
        # With synchronous_commit off, a commit is visible before it is on disk. Locking a row makes
        # this a commit of our own, which waits for all before it. That lock holds up no drain.
        self.session.rows(
            f"""SELECT 1 FROM {self.session.quote(self.source.registry.name)}
                WHERE {self.source.server.may_have_unflushed_commits}
                LIMIT 1 FOR KEY SHARE"""
        )

    def changes(self, extract: Extract, capture: Capture, resync: str | None) -> Iterator[RowBatch]:
        queries = self.source.queries(extract)
        if extract.history:
            if resync and extract.where:  # only a resync follows a retyping that can fail a cast
                refuse_uncastable(queries)
            yield from self.session.reader.copy_out(queries.images(capture.installation))
        elif extract.keying is Keying.NONE:
            # No index helps, and a log that the planner thinks empty would invite a nested loop.
            self.session.execute("SET LOCAL enable_nestloop = off")
            yield from self.session.reader.copy_out(queries.rows_by_equality(resync))
            self.session.defer("SET LOCAL enable_nestloop TO DEFAULT")
        elif extract.loose or extract.keying is Keying.DECLARED:
            yield from self.session.reader.copy_out(queries.rows_by_equality(resync))
        else:
            yield from self.session.reader.copy_out(queries.rows_by_key(resync))

    def has_incomplete_images(self, extract: Extract) -> bool:
        queries = self.source.queries(extract)
        with self.session.transaction():
            if extract.where:
                refuse_uncastable(queries)
            return bool(self.session.rows(queries.incomplete_image()))

    def stray_columns(self, extract: Extract) -> list[str]:
        return [name for (name,) in self.session.rows(self.source.queries(extract).stray_columns())]

    def seen(self, capture: Capture) -> str:
        return self._seen

    def waiting_keys(self, extract: Extract, mark: str | None = None) -> Iterator[RowBatch]:
        return self.session.reader.copy_out(self.source.queries(extract).keys(mark))

    def kept_keys(self, extract: Extract, start: datetime, end: datetime) -> Iterator[RowBatch]:
        return self.session.reader.copy_out(self.source.queries(extract).kept_keys(start, end))

    def enqueue(self, extract: Extract, keys: Iterable[RowBatch]) -> None:
        log = self.source.object_name(extract.id, "log")
        for batch in keys:
            self.session.copy_in(log, ", ".join(fields(extract)), [batch])

    def next_order(self, capture: Capture) -> int:
        sequence = {"sequence": self.source.own(capture.id, "seq")}
        return int(self.session.scalar("SELECT nextval(CAST(:sequence AS regclass))", sequence))

    def await_writers(self, capture: Capture) -> None:
        # The sequence is locked by whoever has drawn from it, through any partition.
        session, binds = self.session, {"table": self.source.own(capture.id, "seq")}
        deadline = time.monotonic() + session.timeouts.idle.total_seconds() / 4
        writers = set(session.rows(_WRITERS, binds))
        while writers := writers and writers & set(session.rows(_WRITERS, binds)):
            if time.monotonic() > deadline:
                raise LockTimeout(
                    f"{session.name}: an older transaction is still writing {capture.table}. "
                    "Try again when it has ended."
                )
            time.sleep(_POLL_SECONDS)

    def oldest_kept(self, capture: Capture) -> datetime | None:
        query = "SELECT extract(epoch FROM min(logged_at)) FROM {kept}"
        ((seconds,),) = self.source.read(capture.table, query)
        return None if seconds is None else datetime.fromtimestamp(float(seconds), UTC)

    def acknowledge(self, receipts: Mapping[str, Receipt], token: str | None) -> list[str]:
        acknowledged = super().acknowledge(receipts, token)
        rotate(self.source, [receipts[each].capture for each in acknowledged])
        return acknowledged

    def _remove(self, receipt: Receipt, *, keep: bool) -> None:
        # A transaction id from the future came with a dump of another server, long committed.
        remove = f"""
            DELETE FROM {self.source.own(receipt.capture.id, "log")}
            WHERE pg_visible_in_snapshot(txid, CAST(:seen AS pg_snapshot))
                OR txid >= (SELECT pg_snapshot_xmax(pg_current_snapshot()))"""
        if keep:
            kept = self.source.own(receipt.capture.id, "kpt")
            remove = f"""
                WITH delivered AS ({remove} RETURNING *)
                INSERT INTO {kept} SELECT *, :resync FROM delivered"""
        self.session.defer(remove, {"seen": receipt.seen, "resync": receipt.resync})

    def _purge(self, capture: Capture, age: timedelta) -> None:
        purge = f"DELETE FROM {self.source.own(capture.id, 'kpt')} WHERE logged_at < now() - :age"
        self.session.defer(purge, {"age": age})
