"""Sends a statement whose answer nobody needs together with the next, which saves a round trip.

BEGIN, a savepoint or a table's new state need no answer but an error, and that can come a little
later. They are joined as text, with their values quoted by libpq. Unlike a pipeline, that also
carries scripts, prepares nothing that a pooler could mislay, and is one message however long.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Self

import psycopg
from psycopg.pq import TransactionStatus
from sqlalchemy.dialects import registry
from sqlalchemy.dialects.postgresql.psycopg import PGDialect_psycopg

URL = "postgresql+repl://"


class Outbox:
    """Holds one connection's waiting statements. As its cursor factory, it sees all others."""

    def __init__(self, driver: psycopg.Connection[Any]) -> None:
        self.waiting: list[str] = []
        self.in_transaction = False
        """As far as we are concerned. The server learns of it with the first statement."""
        self.holds = False
        """Whether a cursor adds its statement to those that wait, in place of running it."""
        self._driver = driver
        driver.commit()
        driver.autocommit, driver.cursor_factory = True, self  # type: ignore[assignment]

    def __call__(self, driver: psycopg.Connection[Any], **options: Any) -> "Cursor":
        return Cursor(driver, **options)

    def send(self, statements: Sequence[str] = (), cursor: "Cursor | None" = None) -> None:
        """Run what waits, and then these, in one round trip."""
        begin = ["BEGIN"] if self.in_transaction and self._status is TransactionStatus.IDLE else []
        waiting, self.waiting = self.waiting, []
        if script := "\n;".join([*begin, *waiting, *statements]):  # each may end in a comment
            try:
                psycopg.ClientCursor.execute(cursor or Cursor(self._driver), script)
            except psycopg.Error:
                if begin and self._status is TransactionStatus.IDLE:
                    self.waiting = waiting  # the script could not be parsed, so none of it has run
                raise

    def commit(self) -> None:
        try:
            if self.waiting:
                self.send(["COMMIT"])
            self._driver.commit()
        except psycopg.Error:
            with suppress(psycopg.OperationalError):  # the first error says why
                self.rollback()
            raise
        finally:
            self.in_transaction = False

    def rollback(self) -> None:
        self.in_transaction, self.waiting = False, []
        self._driver.rollback()

    @contextmanager
    def holding(self) -> Iterator[None]:
        self.holds = True
        try:
            yield
        finally:
            self.holds = False

    @property
    def _status(self) -> TransactionStatus:
        return self._driver.info.transaction_status


class Cursor(psycopg.ClientCursor[Any]):
    """Sends what waits along with its own statement. Of a script, it shows the last result."""

    @property
    def _outbox(self) -> Outbox:
        assert isinstance(self.connection.cursor_factory, Outbox)
        return self.connection.cursor_factory

    def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
        statement = self.mogrify(query, params)
        if self._outbox.holds:
            self._outbox.waiting.append(statement)
        else:
            self._outbox.send([statement], self)
            while self.nextset():
                pass
        return self

    def executemany(self, *arguments: Any, **options: Any) -> None:
        self._outbox.send()
        super().executemany(*arguments, **options)

    def copy(self, *arguments: Any, **options: Any) -> Any:
        self._outbox.send()
        return super().copy(*arguments, **options)


class Savepoint:
    """Ends even when it is rolled back. SQLAlchemy's stays open then, and keeps a lock."""

    def __init__(self, outbox: Outbox, name: str, *, at_once: bool) -> None:
        self._outbox, self._name = outbox, name
        outbox.waiting.append(f"SAVEPOINT {name}")
        if at_once:
            outbox.send()

    def commit(self) -> None:
        self._outbox.waiting.append(f"RELEASE {self._name}")

    def rollback(self) -> None:
        waiting, start = self._outbox.waiting, f"SAVEPOINT {self._name}"
        if start in waiting:
            del waiting[waiting.index(start) :]
        else:
            waiting.clear()
            self._outbox.send([f"ROLLBACK TO {self._name}", f"RELEASE {self._name}"])


class Dialect(PGDialect_psycopg):
    """Leaves transactions to the outbox, and asks a new connection nothing."""

    supports_statement_cache = True

    def initialize(self, connection: Any) -> None:
        version = connection.connection.dbapi_connection.info.server_version
        self.server_version_info = divmod(version, 10_000)
        self.default_schema_name = self.default_isolation_level = None

    def do_begin(self, dbapi_connection: Any) -> None:
        dbapi_connection.cursor_factory.in_transaction = True

    def do_commit(self, dbapi_connection: Any) -> None:
        dbapi_connection.cursor_factory.commit()

    def do_rollback(self, dbapi_connection: Any) -> None:
        dbapi_connection.cursor_factory.rollback()


registry.register("postgresql.repl", __name__, Dialect.__name__)
