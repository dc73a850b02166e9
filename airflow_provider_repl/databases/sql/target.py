"""The steps that a SQL target's transaction is made of. A dialect overrides some."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from datetime import timedelta
from typing import ClassVar

from airflow_provider_repl.databases.sql.database import SqlDatabase
from airflow_provider_repl.databases.sql.definitions import SqlDefinitions
from airflow_provider_repl.databases.sql.journal import SqlJournal
from airflow_provider_repl.databases.sql.session import Session
from airflow_provider_repl.databases.sql.statements import Statements
from airflow_provider_repl.databases.sql.store import SqlStore
from airflow_provider_repl.databases.sql.syntax import Binds
from airflow_provider_repl.databases.sql.transaction import SqlTransaction
from airflow_provider_repl.databases.sql.versions import versions_query
from airflow_provider_repl.databases.sql.writers import writer_for
from airflow_provider_repl.databases.target import Target
from airflow_provider_repl.databases.transaction import TargetTransaction
from airflow_provider_repl.errors import BadRow
from airflow_provider_repl.model.catalog import Column, ForeignKey, Name, Row
from airflow_provider_repl.model.conditions import Condition, OneOf
from airflow_provider_repl.model.mapping import GONE, Stage, TableMapping
from airflow_provider_repl.model.modes import Keyless, Mirror
from airflow_provider_repl.model.versions import Versions
from airflow_provider_repl.pipeline import Pipeline
from airflow_provider_repl.rows.batch import RowBatch


def lock_wait(pipeline: Pipeline) -> timedelta:
    """How long a target's session waits for a lock. No application queues behind it there."""
    return pipeline.timeouts.idle / 4


class SqlTarget(SqlDatabase, Target):
    """Nothing here runs DDL that commits, so all of it is safe inside a drain's transaction."""

    statements: ClassVar[type[Statements]] = Statements
    defers_constraints: ClassVar[bool] = False
    lifts_foreign_keys: ClassVar[bool] = False
    store: SqlStore
    definitions: SqlDefinitions

    def __init__(self, session: Session, definitions: SqlDefinitions, store: SqlStore) -> None:
        super().__init__(session, definitions.schema)
        self.definitions, self.store, self.journal = definitions, store, SqlJournal(self)
        self.gone = replace(GONE, name=self.catalog.fold(GONE.name))

    def begin(self, ids: Collection[str], token: str) -> AbstractContextManager[TargetTransaction]:
        return SqlTransaction.begin(self, ids, token)

    @abstractmethod
    def load(self, table: Name, columns: Sequence[Column], batches: Iterable[RowBatch]) -> None:
        """Insert lines in bulk. Raises BadRow, with the column if the database names it."""

    def load_packed(self, table: Name, columns: Sequence[Column], blocks: Iterable[bytes]) -> int:
        """Insert and count rows in the form that our reader's `packing` names, if it names one."""
        raise NotImplementedError

    def constrained_columns(self, table: Name, constraint: str) -> list[str]:
        """Name the columns behind a constraint that a BadRow names."""
        return []

    def evict_hung_workers(self) -> None:
        """End those of our sessions that hang where the server's own timeouts do not reach."""

    # Views

    def can_compare(self, column: Column) -> bool:
        return self.statements.can_compare(self.session, column)

    def provide_view(self, versions: Versions, *, is_ours: bool) -> None:
        sql = self.statements(self.session, Stage(versions.history.table, versions.history))
        create = "CREATE OR REPLACE VIEW" if is_ours else "CREATE VIEW"
        query = versions_query(sql, versions)
        self.session.execute(f"{create} {self.session.quote(versions.name)} AS {query}")

    # Constraints

    def foreign_keys_suspended(self) -> AbstractContextManager[None]:
        """Neither check nor cascade inside."""
        return nullcontext()

    def foreign_keys_lifted(self, keys: Sequence[ForeignKey]) -> AbstractContextManager[None]:
        """Be without these keys inside, and check all of their rows at the end."""
        return nullcontext()

    def defer_constraints(self, *, deferred: bool) -> None:
        """Ending the deferral checks them, so that a savepoint can undo a failure."""
        if self.defers_constraints:
            self.session.execute(f"SET CONSTRAINTS ALL {'DEFERRED' if deferred else 'IMMEDIATE'}")

    # Stages

    def open_stage(self, mapping: TableMapping) -> Stage:
        """Return an empty stage for this transaction's changes."""
        return Stage(self.definitions.stage_name(mapping.id), mapping)

    def analyze(self, stage: Stage) -> None:
        """Tell the planner what a stage holds now."""

    def takes_pieces(self, mapping: TableMapping) -> bool:
        """Whether `by_key` works for a table, and no foreign key or trigger sees its writes."""
        return False

    def by_key(self) -> AbstractContextManager[None]:
        """Inside, look up each line of an unanalyzed stage by its key, and scan no live table."""
        return nullcontext()

    def clear(self, stage: Stage) -> None:
        self.session.execute(f"DELETE FROM {self.session.quote(stage.table)}")

    def close_stage(self, stage: Stage) -> None:
        self.clear(stage)

    def patch(self, copy: Stage, changes: Stage) -> None:
        """Bring a copy that was read in chunks, at many instants, to the instant of `changes`."""
        mapping = replace(
            copy.mapping,
            relation=replace(copy.mapping.relation, name=copy.table, indexes=()),
            columns=tuple(Column(c.name, c.type) for c in copy.mapping.columns),
            origin=(),
            owned=None,
            synced_at=None,
            mode=Mirror() if copy.mapping.mode.unique else Keyless(),
        )
        sql = self.statements(self.session, replace(changes, mapping=mapping))
        self.session.execute(sql.delete(sql.replaced()), sql.binds)
        self.session.execute(sql.insert(), sql.binds)
        if not copy.complete:
            self.retire(copy.table, changes.table, mapping.key, [OneOf([self.gone], [["1"]])])

    def retire(
        self, stage: Name, table: Name, key: Sequence[Column], conditions: Sequence[Condition]
    ) -> int:
        """Add the keys of some of a table's rows to a stage, as gone."""
        session, binds = self.session, Binds()
        keys, where = session.listed(key), session.syntax.where(conditions, binds)
        return session.execute(
            f"INSERT INTO {session.quote(stage)} ({keys}, {session.reference(self.gone)})"
            f" SELECT {keys}, 1 FROM {session.quote(table)} WHERE {where}",
            binds,
        )

    # The live table

    def update(
        self, mapping: TableMapping, values: Mapping[Column, str | None], rows: Sequence[Condition]
    ) -> None:
        session, sql = self.session, self.statements(self.session, Stage(mapping.table, mapping))
        syntax, binds = session.syntax, sql.binds
        assignments = {
            session.quote(column.name): "NULL" if v is None else syntax.bind(column, v, binds)
            for column, v in values.items()
        }
        updated = [OneOf(list(values), [list(values.values())])]
        same = syntax.where(updated, binds, "t")
        others = f"{syntax.where(rows, binds, 't')} AND CASE WHEN {same} THEN 0 ELSE 1 END = 1"
        session.execute(sql.update(assignments | sql.stamp(), others), binds)
        if self.reader.count(mapping.table, rows, but=updated):
            raise BadRow("a trigger or a rule has skipped or changed the update")

    def write(self, stage: Stage) -> int:
        """Make the stage's rows live, and count those that were missing or different."""
        sql = self.statements(self.session, stage)
        statements = writer_for(stage.mapping).writes(sql)
        return sum(self.session.execute(statement, sql.binds) for statement in statements)

    def refuse_nulls(self, stage: Stage, columns: Iterable[Column]) -> None:
        """Name the first of these columns that is NOT NULL and that a line leaves empty."""
        session = self.session
        lines = f"{session.quote(stage.table)} WHERE {session.reference(self.gone)} IS NULL"
        for column in columns:
            null = f"SELECT 1 FROM {lines} AND {session.reference(column)} IS NULL"
            if not column.nullable and session.rows(f"{null} {session.syntax.one_row()}"):
                raise BadRow("the column cannot be NULL", column=column.name)

    def find_orphaning(
        self, sql: Statements, doomed: str, key: ForeignKey, children: Stage | None
    ) -> Row | None:
        """Find a row among `doomed` with a child, other than one leaving `children` too."""
        quote = self.session.quote
        pairs = zip(key.columns, key.parent_columns, strict=True)
        attached = " AND ".join(f"c.{quote(ours)} = t.{quote(theirs)}" for ours, theirs in pairs)
        if children:
            leaving = self.statements(self.session, children, sql.binds).leaving("c")
            attached += f" AND NOT ({leaving})"
        child = f"SELECT 1 FROM {quote(key.holder)} c WHERE {attached}"
        return self.first_key(sql, f"{doomed} AND EXISTS ({child})")

    def first_key(self, sql: Statements, condition: str) -> Row | None:
        key, one = self.session.listed(sql.mapping.key, "t"), self.session.syntax.one_row()
        query = f"SELECT {key} FROM {sql.live} t WHERE {condition} {one}"
        rows = self.session.rows(query, sql.binds)
        return [str(value) for value in rows[0]] if rows else None
