"""Reads and empties Oracle's logs."""

import time
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from secrets import token_hex
from typing import TYPE_CHECKING, Any

from airflow_provider_repl.databases.oracle.errors import has_code, is_out_of_space
from airflow_provider_repl.databases.oracle.session import OracleSession
from airflow_provider_repl.databases.oracle.source import log
from airflow_provider_repl.databases.oracle.source.changes import LogQueries
from airflow_provider_repl.databases.sql.source import SqlChangeLog
from airflow_provider_repl.errors import LockTimeout, TransientError
from airflow_provider_repl.model.capture import BacklogSize, Capture, Receipt
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.extract import Extract, Keying
from airflow_provider_repl.rows.batch import RowBatch

if TYPE_CHECKING:
    from airflow_provider_repl.databases.oracle.source import OracleSource

_UTC_NOW = "SYS_EXTRACT_UTC(SYSTIMESTAMP)"


_EXPIRED = f"kept_since < {_UTC_NOW} - :age"


_BY_AGE = "/*+ INDEX(l (kept_since)) */"


_RUNS_AT_ONCE = 10_000


_DDL_SETTLES_SECONDS = 10


_JUST_ALTERED = f"""
    SELECT object_name FROM all_objects
    WHERE owner = :owner AND object_type = 'TABLE'
        AND last_ddl_time > SYSDATE - INTERVAL '{_DDL_SETTLES_SECONDS}' SECOND"""


class OracleChangeLog(SqlChangeLog):
    """Tells the rows that a snapshot saw by their ids."""

    source: "OracleSource"
    session: OracleSession

    def backlog(self, capture: Capture, limit: int) -> BacklogSize:
        found = self._ask(
            capture,
            f"""SELECT COUNT(*) AS changes, MIN(logged_at) AS oldest, {_UTC_NOW} AS clock FROM (
                SELECT {log.BY_KEY} logged_at FROM {{log}} l WHERE state = '{log.WAITING}'
                ORDER BY id FETCH FIRST {limit:d} ROWS ONLY)""",
        )
        return BacklogSize(found.changes, found.clock - found.oldest if found.changes else None)

    @contextmanager
    def snapshot(self, tables: Sequence[Name], *, for_rows: bool = True) -> Iterator[None]:
        # Readers lock nothing here. DDL after this instant makes a read fail, to be tried again.
        self._await_readable(tables)
        with self.session.transaction():
            self.session.execute("SET TRANSACTION READ ONLY")
            yield

    def make_durable(self, table: Name) -> None:
        # A commit is visible before its redo is written. Ours waits for all redo before it, but
        # only if it has changed something. A row of a state that no one else uses holds up nobody.
        session, ours = self.session, {"state": token_hex(8)}
        its_log = session.quote(self.source.objects(table).log)
        try:
            with session.transaction():
                session.execute(f"INSERT INTO {its_log} (state, id) VALUES (:state, 0)", ours)
                session.execute(f"DELETE {log.BY_KEY} FROM {its_log} l WHERE state = :state", ours)
        except TransientError as error:
            if not is_out_of_space(error):
                raise
            # Only a drain empties a full log, so make a change that takes no room.
            registry = self.source.registry.table
            its_row = registry.c.id == self.source.capture_id(table)
            with session.transaction():
                session.lock_rows(registry, its_row)
                session.execute(registry.update().where(its_row).values(token=registry.c.token))

    def _await_readable(self, tables: Sequence[Name]) -> None:
        """For a few seconds after DDL on a table, a snapshot counts as older than it."""
        wanted = {
            self.source.registry.name,
            *tables,
            *(self.source.objects(table).log for table in tables),
        }
        altered = wanted & {
            Name(schema, name)
            for schema in {table.schema for table in wanted}
            for (name,) in self.session.rows(_JUST_ALTERED, {"owner": schema})
        }
        for _ in range(_DDL_SETTLES_SECONDS if altered else 0):
            try:
                with self.session.transaction():
                    self.session.execute("SET TRANSACTION READ ONLY")
                    for table in map(self.session.quote, altered):
                        self.session.rows(f"SELECT 1 FROM {table} {self.session.syntax.one_row()}")
                    return
            except TransientError as error:
                if not has_code(error, "ORA-01466"):
                    raise
            time.sleep(1)

    def changes(self, extract: Extract, capture: Capture, resync: str | None) -> Iterator[RowBatch]:
        changes = self._changes(extract)
        if extract.history:
            return changes.images(capture.installation)
        if extract.keying is Keying.ENFORCED and not extract.loose:
            return changes.rows_by_key(resync)
        return changes.rows_by_equality(resync)

    def has_incomplete_images(self, extract: Extract) -> bool:
        return self._changes(extract).has_incomplete_image()

    def seen(self, capture: Capture) -> "array[int]":
        """Return the first and last id of each run of consecutive ids, one after the other.

        An id that commits late leaves a hole, which ends a run. So the runs hold no other row.
        """
        ends = array("q")
        with self.session.cursor() as cursor:
            cursor.arraysize = _RUNS_AT_ONCE
            cursor.execute(
                f"""SELECT MIN(id), MAX(id) FROM (
                    SELECT {log.BY_KEY} id, id - ROW_NUMBER() OVER (ORDER BY id) AS run
                    FROM {self._waiting(capture)}) GROUP BY run"""
            )
            for run in cursor:
                ends.extend(map(int, run))
        return ends

    def waiting_keys(self, extract: Extract, mark: str | None = None) -> Iterator[RowBatch]:
        return self._changes(extract).waiting_keys(mark)

    def kept_keys(self, extract: Extract, start: datetime, end: datetime) -> Iterator[RowBatch]:
        return self._changes(extract).kept_keys(start, end)

    def enqueue(self, extract: Extract, keys: Iterable[RowBatch]) -> None:
        objects = self.source.objects(extract.table)
        fields = [replace(column, name=log.field(column)) for column in extract.key]
        next_id = f"{self.session.quote(objects.sequence)}.NEXTVAL"
        self.session.insert_lines(objects.log, fields, keys, {"id": next_id})

    def next_order(self, capture: Capture) -> int:
        sequence = self.session.quote(self.source.objects(capture.table).sequence)
        return int(self.session.scalar(f"SELECT {sequence}.NEXTVAL FROM dual"))

    def await_writers(self, capture: Capture) -> None:
        self.source.run(self.source.scripts.settle(self.source.objects(capture.table)))

    def oldest_kept(self, capture: Capture) -> datetime | None:
        oldest = self._ask(capture, f"SELECT {_BY_AGE} MIN(kept_since) AS oldest FROM {{log}} l")[0]
        return None if oldest is None else oldest.replace(tzinfo=UTC)

    def acknowledge(self, receipts: Mapping[str, Receipt], token: str | None) -> list[str]:
        registry = self.source.registry.table
        with self.session.transaction():
            try:
                for capture_id in sorted(receipts):
                    self.session.lock_rows(registry, registry.c.id == capture_id)
            except LockTimeout:
                raise LockTimeout(
                    f"{self.session.name}: the changes are delivered, but stay in the log, which "
                    "another worker is emptying. If that one hangs, end it or its Oracle session."
                ) from None
            return super().acknowledge(receipts, token)

    def _remove(self, receipt: Receipt, *, keep: bool) -> None:
        table, ends = self._log(receipt.capture), receipt.seen
        verb = f"DELETE {log.BY_KEY} FROM {table} l"
        binds = {}
        if keep:
            verb = f"UPDATE {log.BY_KEY} {table} l SET state = :state, kept_since = logged_at"
            binds = {"state": receipt.resync or log.KEPT}
        statement = f"{verb} WHERE state = '{log.WAITING}' AND id BETWEEN :low AND :high"
        for start in range(0, len(ends), 2 * _RUNS_AT_ONCE):
            part = ends[start : start + 2 * _RUNS_AT_ONCE]
            runs = zip(part[::2], part[1::2], strict=True)
            self.session.execute(statement, [{**binds, "low": a, "high": b} for a, b in runs])

    def _purge(self, capture: Capture, age: timedelta) -> None:
        purge = f"DELETE {_BY_AGE} FROM {self._log(capture)} l WHERE {_EXPIRED}"
        self.session.execute(purge, {"age": age})

    def _ask(self, capture: Capture, query: str) -> Any:
        """Return the one row of a query of `{log}`."""

        def ask(tables: Sequence[Name]) -> list[list[Any]]:
            logs = (self.session.quote(self.source.objects(table).log) for table in tables)
            return self.session.rows_of_each([query.replace("{log}", each) for each in logs])

        return self.source.catalog.look.answer(query, capture.table, ask)[0]

    def _log(self, capture: Capture) -> str:
        return self.session.quote(self.source.objects(capture.table).log)

    def _waiting(self, capture: Capture) -> str:
        return f"{self._log(capture)} l WHERE state = '{log.WAITING}'"

    def _changes(self, extract: Extract) -> LogQueries:
        return LogQueries(self.session, extract, self.source.objects(extract.table).log)
