"""A psycopg connection that moves rows by COPY."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from functools import partial
from itertools import count
from types import MappingProxyType
from typing import Any

import psycopg
from psycopg import generators, sql

from airflow_provider_repl.databases import Endpoint
from airflow_provider_repl.databases.catalog import Catalog
from airflow_provider_repl.databases.postgres import outbox
from airflow_provider_repl.databases.postgres.catalog import PostgresCatalog
from airflow_provider_repl.databases.postgres.errors import sort_error
from airflow_provider_repl.databases.postgres.plural import row_maker
from airflow_provider_repl.databases.postgres.reader import PostgresReader
from airflow_provider_repl.databases.postgres.syntax import PostgresSyntax
from airflow_provider_repl.databases.sql.reader import SqlReader
from airflow_provider_repl.databases.sql.session import QUERIES_AT_ONCE, Statement, in_lists
from airflow_provider_repl.databases.sql.syntax import Binds, Syntax
from airflow_provider_repl.databases.sql.watchdog import WatchedSession
from airflow_provider_repl.errors import LockTimeout, PermanentError, ReplError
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

# A pooler makes up the process id that it gives its clients. Behind one, the settings end with this
# script. The second query needs them, to spell names in our encoding.
_GREETING = f"""
    SELECT set_config(name, value, is_pooled)
    FROM json_each_text(%(settings)s) AS settings(name, value),
        (SELECT pg_backend_pid() <> %(pid)s) AS server(is_pooled)
    WHERE NOT (is_pooled AND name = ANY (%(unpooled)s));
    SELECT pg_backend_pid() <> %(pid)s, pg_is_in_recovery(),
        current_setting('synchronous_commit') = 'off', coalesce(current_schema(), 'public'),
        ARRAY(SELECT nspname::text FROM pg_namespace), *
    FROM ({_SEARCH_PATH}) AS search_path"""

_UNPOOLED = ["temp_buffers"]
"""Once a process has used them, their size is fixed."""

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


def brief_wait(timeouts: Timeouts) -> str:
    """For a lock that writers queue behind. It ends before the server looks for a deadlock."""
    return milliseconds(min(timeouts.lock, timedelta(milliseconds=500)))


class PostgresSession(WatchedSession):
    """A connection whose settings spell every value exactly, and alike on every server.

    A pooler may run each transaction in another server process, which it shares with the
    application. So behind one, every transaction makes the settings anew and leaves nothing behind.
    """

    url = outbox.URL
    engine_options = MappingProxyType({"use_native_hstore": False})
    driver_error = psycopg.Error
    catalog: PostgresCatalog
    syntax: PostgresSyntax
    reader: PostgresReader
    is_pooled: bool
    is_standby: bool
    has_lookout = False
    """It is inside `giving_way`."""
    schemas_at_login: frozenset[str]

    def __init__(
        self, endpoint: Endpoint, timeouts: Timeouts, lock_wait: timedelta, **settings: str
    ) -> None:
        self._first_settings = _SETTINGS | settings
        self._settings: Settings = {}
        """Those that were made after the first."""
        self._savepoints = count()
        self._defers_all = False
        self._endpoint = endpoint
        super().__init__(endpoint, timeouts, lock_wait)

    def _parts(self) -> tuple[Catalog, Syntax, SqlReader]:
        return PostgresCatalog(self), PostgresSyntax(self), PostgresReader(self)

    def _configure(self) -> None:
        info = self.driver.info
        first = self._first_settings | self._timeouts(info.server_version // 10_000)
        self._pooled_settings = {name: v for name, v in first.items() if name not in _UNPOOLED}
        binds = {"settings": json.dumps(first), "pid": info.backend_pid, "unpooled": _UNPOOLED}
        with self._watched():
            self._outbox = outbox.Outbox(self.driver)
            self.is_pooled, self.is_standby, commits_lazily, schema, schemas, path, missing = (
                self.driver.execute(_GREETING, binds).fetchone()
            )
            vars(self.catalog).setdefault("default_schema", schema)
            self.schemas_at_login = frozenset(schemas)
            further = self._settings | ({"synchronous_commit": "on"} if commits_lazily else {})
            further |= {"search_path": path + missing} if missing else {}
            if further or self.is_pooled:  # a pooler that allows no transaction says so now
                self.driver.execute(f"BEGIN;{self._spelled(further)};COMMIT")
        self._settings = further

    def _timeouts(self, major: int) -> dict[str, str]:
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

    def _spelled(self, settings: Mapping[str, str | list[str]]) -> str:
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
                settings = self._spelled({**self._pooled_settings, **self._settings})
                # Not deferred: a script is parsed whole, under the settings from before it.
                self.execute(f"{isolation};{settings}")
            yield

    @contextmanager
    def one_trip(self) -> Iterator[None]:
        """For a single read. Outside a transaction, it needs neither BEGIN nor COMMIT."""
        alone = not (self.connection.in_transaction() or self.is_pooled)
        with self.transaction(), self.errors():
            if alone:
                self._outbox.in_transaction = False
            yield

    @contextmanager
    def savepoint(self, *, well_formed: bool = False) -> Iterator[None]:
        # A syntax error would fail a whole script, with any savepoint that was sent in it.
        name = f"repl_{next(self._savepoints)}"
        with self._ending(partial(outbox.Savepoint, self._outbox, name, at_once=not well_formed)):
            yield

    @contextmanager
    def attempt(self) -> Iterator[None]:
        within = self.connection.in_transaction()
        try:
            with self.savepoint(well_formed=True) if within else nullcontext():
                yield
        except (PermanentError, LockTimeout):
            if self.connection.invalidated:  # what failed had been deferred, before the savepoint
                raise

    # Statements

    def defer(self, statement: Statement, binds: Binds | None = None) -> None:
        with self._outbox.holding() if self.connection.in_transaction() else nullcontext():
            super().execute(statement, binds)

    @contextmanager
    def deferring(self) -> Iterator[None]:
        """Inside, `execute` only defers, and so counts no rows."""
        self._defers_all = True
        try:
            yield
        finally:
            self._defers_all = False

    def execute(self, statement: Statement, binds: Binds | list[Binds] | None = None) -> int:
        if self._defers_all and not isinstance(binds, list):
            self.defer(statement, binds)
            return 0
        return super().execute(statement, binds)

    def rows(self, statement: Statement, binds: Binds | None = None) -> Sequence[Any]:
        with self.one_trip():
            return super().rows(statement, binds)

    def rows_of_each(self, queries: Sequence[str], binds: Binds | None = None) -> list[list[Any]]:
        """Here any statements will do. Values are spelled out in them, so there are no binds."""
        if len(queries) <= QUERIES_AT_ONCE:
            with self.one_trip():
                return self._results(queries)
        # The server's table of locks is small, and the application needs it too.
        undo = "ROLLBACK TO repl_reading"
        script = [each for some in in_lists(queries, QUERIES_AT_ONCE) for each in (*some, undo)]
        with self.transaction(), self.errors():
            results = self._results(["SAVEPOINT repl_reading", *script, "RELEASE repl_reading"])
        return [rows for each, rows in zip(script, results[1:], strict=False) if each is not undo]

    def _results(self, statements: Sequence[str]) -> list[list[Any]]:
        if not statements:
            return []
        results: list[list[Any]] = []
        with self.driver.cursor() as cursor:
            self._outbox.send(statements, cursor)
            while not results or cursor.nextset():
                names = tuple(column.name for column in cursor.description or ())
                results.append(list(map(row_maker(names), cursor)) if names else [])
        return results[-len(statements) :]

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

    def literal(self, value: object) -> str:
        if self.driver.closed:  # libpq needs a connection to quote, and a transaction makes one
            with self.transaction(), self.errors():
                return sql.Literal(value).as_string(self.driver)
        return sql.Literal(value).as_string(self.driver)

    def copy_in(self, table: Name, columns: str, batches: Sequence[RowBatch]) -> None:
        statement = f"{COPY_IN} {self.quote(table)} ({columns}) FROM STDIN".encode()
        with self.transaction(), self.errors(), self.driver.cursor().copy(statement) as copy:
            for batch in batches:
                for block in [batch.escaped] if batch.has_undecodable else batch.blocks():
                    copy.write(block)
                    # Else libpq would hold all that the server has not taken yet.
                    self.driver.wait(generators.send(self.driver.pgconn))
