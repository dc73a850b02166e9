"""A psycopg connection that moves rows by COPY."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from types import MappingProxyType
from typing import Any

import psycopg
import sqlalchemy as sa
from psycopg import generators, sql

from airflow_provider_repl.databases import Endpoint
from airflow_provider_repl.databases.catalog import Catalog
from airflow_provider_repl.databases.postgres.catalog import PostgresCatalog
from airflow_provider_repl.databases.postgres.errors import sort_error
from airflow_provider_repl.databases.postgres.reader import PostgresReader
from airflow_provider_repl.databases.postgres.syntax import PostgresSyntax
from airflow_provider_repl.databases.sql.reader import SqlReader
from airflow_provider_repl.databases.sql.syntax import Syntax
from airflow_provider_repl.databases.sql.watchdog import WatchedSession
from airflow_provider_repl.errors import PermanentError, ReplError
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.pipeline import Timeouts
from airflow_provider_repl.rows.batch import RowBatch

Settings = dict[str, str | list[str]]

SPELLING = {
    "DateStyle": "ISO",
    "IntervalStyle": "iso_8601",
    "TimeZone": "UTC",
    "bytea_output": "hex",
    "extra_float_digits": "3",
    "lc_monetary": "C",
}
"""The settings under which a value's text is exact, and the same on every server."""

FENCE_PASS = "repl.fence_pass"
"""The setting in which a session shows its pass to the fence of a cutover."""

COPY_IN = "/* airflow-repl */ COPY"
"""Marks our statements in pg_stat_activity."""

_SEARCH_PATH = """
    SELECT CAST(current_schemas(false) AS text[]), ARRAY(
        SELECT DISTINCT nspname::text FROM pg_operator o
        JOIN pg_namespace n ON n.oid = oprnamespace
        JOIN pg_depend ON classid = o.tableoid AND objid = o.oid AND deptype = 'e'
        WHERE oprname = '=' AND NOT pg_operator_is_visible(o.oid))"""

_SETTINGS = SPELLING | {
    "client_encoding": "UTF8",
    "standard_conforming_strings": "on",
    "array_nulls": "on",
    "xmloption": "content",
    "row_security": "off",  # raise, rather than hide rows
    "default_transaction_isolation": "read committed",
    "jit": "off",
    "work_mem": "64MB",
    "tcp_keepalives_idle": "30",
    "tcp_keepalives_interval": "10",
    "tcp_keepalives_count": "3",
}


def milliseconds(duration: timedelta) -> str:
    return str(max(1, round(duration.total_seconds() * 1000)))


class _Savepoint:
    """Ends even when it is rolled back. SQLAlchemy's stays open then, and keeps a lock."""

    def __init__(self, connection: sa.Connection) -> None:
        self._run = connection.exec_driver_sql
        self._run("SAVEPOINT repl")

    def commit(self) -> None:
        self._run("RELEASE repl")

    def rollback(self) -> None:
        self._run("ROLLBACK TO repl; RELEASE repl")


def brief_wait(timeouts: Timeouts) -> str:
    """For a lock that writers queue behind. It ends before the server looks for a deadlock."""
    return milliseconds(min(timeouts.lock, timedelta(milliseconds=500)))


class PostgresSession(WatchedSession):
    """A connection whose settings spell every value exactly, and alike on every server.

    A pooler may run each transaction in another server process, which it shares with the
    application. So behind one, every transaction makes the settings anew and leaves nothing behind.
    """

    url = "postgresql+psycopg://"
    engine_options = MappingProxyType({"use_native_hstore": False})
    driver_error = psycopg.Error
    catalog: PostgresCatalog
    syntax: PostgresSyntax
    reader: PostgresReader
    is_pooled: bool
    is_standby: bool
    has_lookout = False
    """It is inside `giving_way`."""

    def __init__(self, endpoint: Endpoint, timeouts: Timeouts, lock_wait: timedelta) -> None:
        self._settings: Settings = {**_SETTINGS}
        self._endpoint = endpoint
        super().__init__(endpoint, timeouts, lock_wait)

    def _parts(self) -> tuple[Catalog, Syntax, SqlReader]:
        return PostgresCatalog(self), PostgresSyntax(self), PostgresReader(self)

    def _configure(self) -> None:
        with self._watched():
            pid, version, self.is_standby, commits_lazily = self.driver.execute(
                "SELECT pg_backend_pid(), current_setting('server_version_num')::integer,"
                " pg_is_in_recovery(), current_setting('synchronous_commit') = 'off'"
            ).fetchone()
            # A pooler makes up the process id that it gives its clients.
            self.is_pooled = pid != self.driver.info.backend_pid
            if self.is_pooled:
                self.driver.prepare_threshold = None
            self._settings |= self._timeouts(version // 10_000)
            if commits_lazily:
                self._settings["synchronous_commit"] = "on"
            self.driver.execute(self._spelled(self._settings))
            self.find_operators()
            self.driver.commit()

    def _timeouts(self, major: int) -> Settings:
        timeouts = {
            "lock_timeout": milliseconds(self.lock_wait),
            "statement_timeout": milliseconds(self.timeouts.statement),
            "idle_in_transaction_session_timeout": milliseconds(self.timeouts.idle),
            # The only timeout that frees a server blocked on sending to a frozen worker.
            "tcp_user_timeout": milliseconds(self.timeouts.idle / 4),
        }
        # Ours take the place of these, which would end one side while we work on the other.
        since = {"idle_session_timeout": 14, "transaction_timeout": 17}
        return {**timeouts, **{name: "0" for name in since if major >= since[name]}}

    def set(self, **settings: str | list[str]) -> None:
        """Change settings for as long as this session lasts."""
        with self.transaction(), self.errors():
            self._set(settings)

    def _set(self, settings: Settings) -> None:
        self.driver.execute(self._spelled(settings))
        self._settings |= settings

    def _spelled(self, settings: Settings) -> str:
        scope = "LOCAL" if self.is_pooled else "SESSION"
        lists = {name: [v] if isinstance(v, str) else v for name, v in settings.items()}
        return ";".join(
            f"SET {scope} {name} = {', '.join(map(self.literal, values))}"
            for name, values in lists.items()
        )

    def find_operators(self) -> None:
        """An extension's type compares as it should only while its schema is on the search path."""
        path, missing = self.driver.execute(_SEARCH_PATH).fetchone()
        if missing:
            self._set({"search_path": path + missing})

    @contextmanager
    def transaction(self) -> Iterator[None]:
        begins = not self.connection.in_transaction()
        with super().transaction():
            if begins and self.is_pooled:
                # Neither is a query, so the caller can still choose when its snapshot is taken.
                isolation = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED"
                self.execute(f"{isolation};{self._spelled(self._settings)}")
            yield

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        with self._ending(lambda: _Savepoint(self.connection)):
            yield

    def another(self) -> "PostgresSession":
        return PostgresSession(self._endpoint, self.timeouts, self.lock_wait)

    def cancel(self) -> None:
        self.driver.cancel_safe(timeout=5)

    def _sort(self, error: Any) -> ReplError:
        return sort_error(error, self.name)

    def require_version(self, major: int, role: str) -> None:
        if self.driver.info.server_version < major * 10_000:
            raise PermanentError(
                f"{self.name} is {self.catalog.server}; "
                f"a {role} must be PostgreSQL {major} or later."
            )

    def literal(self, value: str) -> str:
        return sql.Literal(value).as_string(self.driver)

    def copy_in(self, table: Name, columns: str, batches: Sequence[RowBatch]) -> None:
        statement = f"{COPY_IN} {self.quote(table)} ({columns}) FROM STDIN".encode()
        with self.transaction(), self.errors(), self.driver.cursor().copy(statement) as copy:
            for batch in batches:
                for block in [batch.escaped] if batch.has_undecodable else batch.blocks():
                    copy.write(block)
                    # Else libpq would hold all that the server has not taken yet.
                    self.driver.wait(generators.send(self.driver.pgconn))
