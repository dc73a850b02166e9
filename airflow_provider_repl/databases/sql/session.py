"""One connection: its transactions, its statements and its errors."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import wraps
from inspect import GEN_SUSPENDED, getgeneratorstate
from typing import Any, ClassVar, Concatenate, ParamSpec, TypeVar
from weakref import WeakSet

import sqlalchemy as sa

from airflow_provider_repl.databases import Endpoint
from airflow_provider_repl.databases.catalog import Catalog
from airflow_provider_repl.databases.sql.reader import SqlReader
from airflow_provider_repl.databases.sql.syntax import Binds, Syntax
from airflow_provider_repl.errors import BadRow, LockTimeout, PermanentError, ReplError
from airflow_provider_repl.model.catalog import Column, Name
from airflow_provider_repl.pipeline import Timeouts
from airflow_provider_repl.rows.batch import RowBatch

Statement = str | sa.Executable
Stream = Generator[RowBatch, None, None]
P = ParamSpec("P")
R = TypeVar("R", bound=SqlReader)

T = TypeVar("T")

QUERIES_AT_ONCE = 200
QUOTED = re.compile(r"""--[^\n]*|"[^"]*"|'[^']*'|`[^`]*`""")


def in_lists(items: Iterable[T], size: int = 1000) -> list[list[T]]:
    """Cut items into lists that suit any database's IN. Oracle takes 1,000."""
    every = list(items)
    return [every[start : start + size] for start in range(0, len(every), size)]


def streaming(
    method: Callable[Concatenate[R, P], Stream],
) -> Callable[Concatenate[R, P], Iterator[RowBatch]]:
    """Mark a read that occupies the connection until its last batch has been taken."""

    @wraps(method)
    def registered(reader: R, /, *arguments: P.args, **options: P.kwargs) -> Stream:
        stream = method(reader, *arguments, **options)
        reader.session.streams.add(stream)
        return stream

    return registered


class Session(ABC):
    """A statement outside `transaction` commits by itself. Driver errors never escape."""

    url: ClassVar[str]
    """A bare SQLAlchemy URL, naming the dialect. The endpoint makes the connection."""
    engine_options: ClassVar[Mapping[str, Any]] = {}
    driver_error: ClassVar[type[Exception]]

    def __init__(self, endpoint: Endpoint, timeouts: Timeouts, lock_wait: timedelta) -> None:
        self.name = endpoint.name
        self.timeouts = timeouts
        self.lock_wait = lock_wait
        self.driver: Any = None
        self.catalog, self.syntax, self.reader = self._parts()
        self.streams: WeakSet[Stream] = WeakSet()
        self._deferred: dict[Statement, list[Binds]] = {}

        def connect() -> Any:
            self.driver = endpoint.connect()
            self._configure()
            return self.driver

        engine = sa.create_engine(
            self.url,
            creator=connect,
            poolclass=sa.NullPool,
            hide_parameters=True,
            **self.engine_options,
        )
        with self.errors():
            self.connection = engine.connect()

    def close(self) -> None:
        # No farewell ROLLBACK, which a dead server would never answer.
        if not self.connection.closed:
            self.connection.invalidate()
            self.connection.close()

    @contextmanager
    def closed_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.close()
            raise

    def cancel(self) -> None:
        """Stop the running statement. Called from another thread or a signal handler."""
        self.driver.cancel()

    @abstractmethod
    def _parts(self) -> tuple[Catalog, Syntax, SqlReader]:
        """Make the dialect's own."""

    @abstractmethod
    def _configure(self) -> None:
        """Give `self.driver` its timeouts and the settings that spell values as we expect."""

    @abstractmethod
    def _sort(self, error: Any) -> ReplError:
        """Sort a driver's error: TransientError, LockTimeout, BadRow or else PermanentError."""

    @contextmanager
    def errors(self) -> Iterator[None]:
        # The driver's own message can quote a whole row, so it is not chained.
        try:
            yield
        except sa.exc.DBAPIError as error:
            raise self._sort(error.orig) from None
        except self.driver_error as error:
            raise self._sort(error) from None

    # Transactions

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit at the end, or join the transaction that is open."""
        if self.connection.in_transaction():
            yield
        else:
            with self._ending(self.connection.begin):
                try:
                    yield
                finally:
                    self._end_streams()

    def _end_streams(self) -> None:
        """A reader that raised has left its stream open, and a ROLLBACK would queue behind it."""
        for stream in list(self.streams):
            if getgeneratorstate(stream) == GEN_SUSPENDED:
                stream.close()

    @contextmanager
    def savepoint(self, *, well_formed: bool = False) -> Iterator[None]:
        """:param well_formed: nothing inside has a syntax error, which can save a round trip"""
        self._catch_up()
        with self._ending(self.connection.begin_nested):
            yield

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Suppress a refusal of the reads inside, and leave any transaction as good as before."""
        self._catch_up()
        with suppress(PermanentError, LockTimeout):
            yield

    @contextmanager
    def _ending(self, begin: Any) -> Iterator[None]:
        with self.errors():
            transaction = begin()
        try:
            yield
            self._catch_up()
        except BaseException as cause:
            self._deferred.clear()
            try:
                with self.errors():
                    transaction.rollback()
            except ReplError:
                # The session is lost, and nothing more of this transaction may run on another.
                self.connection.invalidate()
                if not isinstance(cause, BadRow):
                    raise cause from None
                raise
            raise
        try:
            with self.errors():
                transaction.commit()
        except BaseException as error:
            if not isinstance(error, ReplError):  # interrupted: the server may never have heard
                self.connection.invalidate()
            with suppress(ReplError), self.errors():
                transaction.rollback()  # it has ended, but SQLAlchemy begins no other until told so
            if isinstance(error, AssertionError) and error.__context__:
                # SQLAlchemy asserts that the transaction has ended, even on an interrupt's way out.
                raise error.__context__ from None
            raise

    # Statements

    def execute(self, statement: Statement, binds: Binds | list[Binds] | None = None) -> int:
        """Run SQL, with `:name` for each bind, and return the number of rows it changed."""
        with self.transaction(), self.errors():
            return self.result(statement, binds).rowcount

    def defer(self, statement: Statement, binds: Binds | None = None) -> None:
        """Run a statement before any other in this transaction, which then has its error too.

        One that is deferred for many binds is run for all of them where it first stood.
        """
        if self.connection.in_transaction() and binds:
            self._deferred.setdefault(statement, []).append(binds)
        else:
            self.execute(statement, binds)

    def _catch_up(self) -> None:
        deferred, self._deferred = self._deferred, {}
        for statement, binds in deferred.items():
            self.execute(statement, binds)

    def rows(self, statement: Statement, binds: Binds | None = None) -> Sequence[Any]:
        with self.transaction(), self.errors():
            return self.result(statement, binds).all()

    def rows_of_each(self, queries: Sequence[str], binds: Binds | None = None) -> list[list[Any]]:
        """Run many queries whose columns are named and typed alike, in few round trips."""
        if len(queries) == 1:
            return [list(self.rows(queries[0], binds))]
        found: list[list[Any]] = [[] for _ in queries]
        for some in in_lists(enumerate(queries), QUERIES_AT_ONCE):
            union = " UNION ALL ".join(f"SELECT q.*, {n} AS place FROM ({q}) q" for n, q in some)
            named = set(re.findall(r":(\w+)", union))
            for row in self.rows(union, {k: v for k, v in (binds or {}).items() if k in named}):
                found[int(row.place)].append(row)
        return found

    def scalar(self, statement: Statement, binds: Binds | None = None) -> Any:
        rows = self.rows(statement, binds)
        return rows[0][0] if rows else None

    def lock_rows(self, table: sa.Table, condition: sa.ColumnElement[bool]) -> None:
        """Lock rows, or raise LockTimeout."""
        self.rows(sa.select(*table.primary_key).where(condition).with_for_update())

    def result(
        self, statement: Statement, binds: Binds | list[Binds] | None
    ) -> sa.CursorResult[Any]:
        self._catch_up()
        if not isinstance(statement, str):
            return self.connection.execute(statement, binds)
        if not binds:
            options = {"no_parameters": True}
            return self.connection.exec_driver_sql(statement, execution_options=options)
        # SQLAlchemy would take a colon inside a name or a literal for a bind.
        escaped = QUOTED.sub(lambda quoted: quoted[0].replace(":", "\\:"), statement)
        return self.connection.execute(sa.text(escaped), binds)

    # Names

    def quote(self, name: str | Name) -> str:
        if isinstance(name, Name):
            return f"{self.quote(name.schema)}.{self.quote(name.name)}"
        return '"' + name.replace('"', '""') + '"'

    def listed(self, columns: Sequence[Column], alias: str = "") -> str:
        return ", ".join(self.reference(column, alias) for column in columns)

    def reference(self, column: Column, alias: str = "") -> str:
        return f"{alias}.{self.quote(column.name)}" if alias else self.quote(column.name)
