"""A drain's transaction on a SQL target."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Self

from airflow_provider_repl.databases.sql.apply import apply
from airflow_provider_repl.databases.sql.background_writer import background_writer
from airflow_provider_repl.databases.sql.pieces import Pieces
from airflow_provider_repl.databases.sql.sifting import Sieve
from airflow_provider_repl.databases.sql.staging import TableChanges
from airflow_provider_repl.databases.sql.syntax import Binds
from airflow_provider_repl.databases.transaction import BadRowHandler, RowCounts, TargetTransaction
from airflow_provider_repl.errors import Busy, LockTimeout
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.conditions import Condition, OneOf
from airflow_provider_repl.model.mapping import Stage, TableMapping
from airflow_provider_repl.model.state import State
from airflow_provider_repl.rows.batch import RowBatch
from airflow_provider_repl.rows.spool import Spool, spooled

if TYPE_CHECKING:
    from airflow_provider_repl.databases.sql.target import SqlTarget


class _NotCommitted(Exception):
    """Rolls back a transaction whose block ended without `commit`."""


class SqlTransaction(TargetTransaction):
    """Spools what it is given, and writes it through stages."""

    def __init__(self, target: "SqlTarget", held: ExitStack, states: dict[str, State]) -> None:
        self.states = states
        self._target = target
        self._held = held
        """The session's transaction and the spools. Closing it commits."""
        self._tables: dict[str, TableChanges] = {}
        self._background: Callable[[Callable[[], object]], None] | None = None

    @classmethod
    @contextmanager
    def begin(cls, target: "SqlTarget", ids: Collection[str], token: str) -> Iterator[Self]:
        states = None
        try:
            with suppress(_NotCommitted), ExitStack() as held:
                held.enter_context(target.session.transaction())
                states = target.store.lock(ids, token) if ids else {}
                yield cls(target, held, states)
                raise _NotCommitted
        except LockTimeout:
            target.evict_hung_workers()  # so that none is there the next time
            if states is not None:
                raise
            raise Busy(
                "Another worker is writing this table. Try again when it has ended."
            ) from None

    @contextmanager
    def kept_alive(self) -> Iterator[None]:
        with background_writer(self._target.session) as self._background:
            yield
        self._background = None

    def open(
        self,
        mapping: TableMapping,
        bad_rows: BadRowHandler,
        *,
        in_key_order: bool = False,
        copy: Stage | None = None,
        replacing: Sequence[Condition] | None = None,
    ) -> None:
        at_once = bool(copy) or replacing is not None
        spool, sieve = self._held.enter_context(spooled()), Sieve(self._target, mapping, bad_rows)
        pieces = Pieces(self._target, mapping, sieve, spool, RowCounts(), in_key_order, at_once)
        self._tables[mapping.id] = TableChanges(pieces, copy, replacing)

    def write(self, table_id: str, batch: RowBatch) -> None:
        changes = self._tables[table_id]
        changes.spool.add(batch)
        if self._background and changes.pieces.is_due:
            self._background(changes.pieces.advance)

    def apply(self) -> dict[str, RowCounts]:
        if works := [work for changes in self._tables.values() for work in changes.stage()]:
            apply(self._target, works)
        return {table_id: changes.close() for table_id, changes in self._tables.items()}

    def insert(
        self, table: Name, mapping: TableMapping, rows: Spool, bad_rows: BadRowHandler
    ) -> int:
        sieve = Sieve(self._target, mapping, bad_rows)
        return rows.lines - sieve.load(table, mapping.columns, rows)

    def insert_packed(self, table: Name, mapping: TableMapping, blocks: Iterable[bytes]) -> int:
        return self._target.load_packed(table, mapping.columns, blocks)

    def retire(self, stage: Name, mapping: TableMapping, rows: Sequence[Condition]) -> int:
        return self._target.retire(stage, mapping.table, mapping.key, rows)

    def withdraw(self, table: Name, mapping: TableMapping, rows: Sequence[Condition]) -> int:
        session, binds = self._target.session, Binds()
        present = [] if table == mapping.table else [OneOf([self._target.gone], [[None]])]
        where = session.syntax.where([*rows, *present], binds)
        return session.execute(f"DELETE FROM {session.quote(table)} WHERE {where}", binds)

    def commit(self) -> None:
        self._held.close()
