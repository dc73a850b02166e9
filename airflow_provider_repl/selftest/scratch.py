"""Scratch tables in the user's own databases, each replicated by a pipeline of its own."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from secrets import token_hex

from airflow_provider_repl.databases.database import Database
from airflow_provider_repl.databases.dialects import load_samples
from airflow_provider_repl.databases.sql.database import SqlDatabase
from airflow_provider_repl.databases.sql.session import Session
from airflow_provider_repl.errors import PermanentError, ReplError
from airflow_provider_repl.model.catalog import Name, Row
from airflow_provider_repl.model.state import now
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.drain import drain
from airflow_provider_repl.replication.drain.feed import Delivery
from airflow_provider_repl.replication.install import install, uninstall
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.resync import complete
from airflow_provider_repl.replication.table.conversion import RowConverter
from airflow_provider_repl.replication.table.quarantine import Quarantine
from airflow_provider_repl.replication.table.replica import Replica
from airflow_provider_repl.rows.batch import RowBatch, rows_of
from airflow_provider_repl.selftest.outcomes import Disproved

log = logging.getLogger(__name__)


def session_of(database: Database) -> Session:
    """The trials play the application, so they speak SQL themselves."""
    assert isinstance(database, SqlDatabase)
    return database.session


@dataclass(frozen=True)
class Scratch:
    """In a statement, `{t}` stands for the table."""

    link: Link
    table: Table
    name: Name
    copy: Name

    def on_source(self, *statements: str, link: Link | None = None) -> None:
        session = session_of((link or self.link).source)
        for statement in statements:
            session.execute(statement.replace("{t}", session.quote(self.name)))

    def on_target(self, *statements: str) -> None:
        session = session_of(self.link.target)
        for statement in statements:
            session.execute(statement.replace("{t}", session.quote(self.copy)))

    def damage(self, rows: Mapping[int, Row | None]) -> None:
        """Put these values under these keys on the target, or remove the rows. No SQL is needed."""
        replica = Replica.loaded(self.link, self.table)
        mapping, blank = replica.mapping, [None] * (len(replica.mapping.columns) - 1)
        lines = ([str(k), *(row or blank), None if row else "1"] for k, row in rows.items())
        refusing = RowConverter(replica.plan, mapping, Quarantine(mapping.id, mapping.label))
        with self.link.target.begin([mapping.id], token_hex(8)) as transaction:
            transaction.open(mapping, refusing)
            transaction.write(mapping.id, RowBatch.of(lines))
            transaction.apply()
            transaction.commit()

    def install(self) -> None:
        if plan := install(self.link, self.table):
            complete(self.link, [plan])

    def drain(self) -> list[Delivery]:
        return drain(self.link, [self.table])

    def delivered(self) -> list[Row]:
        relation = self.link.target.catalog.describe(self.copy)
        if relation is None:
            raise Disproved("the target's table was not created")
        batches = self.link.target.reader.read(self.copy, relation.columns)
        return list(rows_of(batches))


Trials = Mapping[str, Callable[[Scratch], None]]
"""By name. They run in order, on one scratch table."""


class Workshop:
    """Hands out scratch tables, and sees that nothing is left of them."""

    def __init__(self, ends: Link) -> None:
        self.ends = ends
        self.samples = load_samples(ends.endpoints[0])
        self._tag = f"selftest_{token_hex(3)}"
        self._marks = [self._tag]
        """Every table that we make has one of these in its name."""
        self._latest: Scratch | None = None
        """Until it has been removed."""
        self._had_state = ends.target.store.exists()
        for side in (ends.source, ends.target):
            if side.schema not in side.catalog.schemas():
                raise PermanentError(
                    f"{side.name} has no schema {side.schema}. Create it, or name another."
                )

    @contextmanager
    def scratch(self, *, chunk_rows: int = 1000, **options: str) -> Iterator[Scratch]:
        """:param options: of the table, which the caller creates"""
        source, target = self.ends.source, self.ends.target
        label = f"repl_{self._tag}_{len(self._marks)}"
        name = Name(source.schema, source.catalog.fold(label))
        copy = Name(target.schema, target.catalog.fold(f"{label}_copy"))
        table = Table.model_validate({"name": name.name, "target_table": copy.name, **options})
        pipeline = self.ends.pipeline.model_copy(
            update={"name": self._tag, "tables": (table,), "chunk_rows": chunk_rows}
        )
        with Link(pipeline, *self.ends.endpoints) as link:
            self._marks.append(link.source.capture_id(name))
            scratch = self._latest = Scratch(link, table, name, copy)
            try:
                yield scratch
            finally:
                self._remove(scratch)

    def _remove(self, scratch: Scratch) -> None:
        link = scratch.link
        link.close()  # a trial that was cut short may have left a session in any state
        with _carrying_on(scratch):
            uninstall(link, scratch.table, force=True)
            if link.target.store.exists():
                link.target.store.prune_forgotten_runs(self._tag, before=now())
        with _carrying_on(scratch):
            if link.source.catalog.exists(scratch.name):
                scratch.on_source(self.samples.drop_table.format("{t}"))
        with _carrying_on(scratch):
            link.target.definitions.drop_table(scratch.copy)
        self._latest = None

    def tidy(self) -> list[str]:
        """Remove the state tables if only we used them, and name whatever is left."""
        self.ends.close()
        if self._latest:  # an interrupt came while it was being removed
            with self._latest.link:
                self._remove(self._latest)
        source, target = self.ends.source, self.ends.target
        if not self._had_state and not target.store.states():
            for name in target.store.names:
                target.definitions.drop_table(name)
        return [
            f"{side.schema}.{name} on {side.name}"
            for side in (source, target)
            for name in side.catalog.tables(side.schema)
            if any(mark in name.lower() for mark in self._marks)
            if side.catalog.exists(Name(side.schema, name))  # a store may list an empty folder
        ]


@contextmanager
def _carrying_on(scratch: Scratch) -> Iterator[None]:
    try:
        yield
    except ReplError as error:
        scratch.link.close()
        log.error("Could not remove all of %s: %s", scratch.name, error)
