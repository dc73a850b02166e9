"""PostgreSQL as a target."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import islice

from airflow_provider_repl.databases import Endpoint
from airflow_provider_repl.databases.fences import pass_of
from airflow_provider_repl.databases.postgres import interference
from airflow_provider_repl.databases.postgres.reader import PACKED_END, PACKED_START
from airflow_provider_repl.databases.postgres.rehearsal import rehearse
from airflow_provider_repl.databases.postgres.server_advice import on_server
from airflow_provider_repl.databases.postgres.session import COPY_IN, FENCE_PASS, PostgresSession
from airflow_provider_repl.databases.postgres.target import advice, lifting
from airflow_provider_repl.databases.postgres.target.definitions import PostgresDefinitions
from airflow_provider_repl.databases.postgres.target.statements import PostgresStatements
from airflow_provider_repl.databases.sql.store import SqlStore
from airflow_provider_repl.databases.sql.target import SqlTarget, lock_wait
from airflow_provider_repl.databases.sql.writers import writer_for
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.catalog import Column, ForeignKey, Name
from airflow_provider_repl.model.mapping import Stage, TableMapping
from airflow_provider_repl.model.plan import TablePlan
from airflow_provider_repl.model.versions import Versions
from airflow_provider_repl.pipeline import Pipeline
from airflow_provider_repl.rows.batch import RowBatch

_BATCHES_PER_COPY = 8
_FEW, _MANY = 10, 100
_SCANNING = ("enable_seqscan", "enable_hashjoin", "enable_mergejoin", "enable_material")


def connect(endpoint: Endpoint, pipeline: Pipeline) -> SqlTarget:
    settings = {"temp_buffers": "128MB", FENCE_PASS: pass_of(pipeline.name)}
    session = PostgresSession(endpoint, pipeline.timeouts, lock_wait(pipeline), **settings)
    with session.closed_on_error():
        session.require_version(15, "target")
        definitions = PostgresDefinitions(session, pipeline)
        return PostgresTarget(session, definitions, SqlStore(session, definitions.schema))


class PostgresTarget(SqlTarget):
    """Loads by COPY, into temporary stages that end with their transaction."""

    session: PostgresSession
    statements = PostgresStatements
    defers_constraints = lifts_foreign_keys = True

    def load(self, table: Name, columns: Sequence[Column], batches: Iterable[RowBatch]) -> None:
        # Each COPY is short, so that a long one is known to be hung.
        remaining = iter(batches)
        while some := list(islice(remaining, _BATCHES_PER_COPY)):
            self.session.copy_in(table, self.session.listed(columns), some)

    def load_packed(self, table: Name, columns: Sequence[Column], blocks: Iterable[bytes]) -> int:
        session, remaining, rows = self.session, iter(blocks), 0
        into = f"{session.quote(table)} ({session.listed(columns)})"
        while some := list(islice(remaining, _BATCHES_PER_COPY)):
            with session.transaction(), session.errors():
                cursor = session.driver.cursor()
                with cursor.copy(f"{COPY_IN} {into} FROM STDIN (FORMAT binary)".encode()) as copy:
                    for block in (PACKED_START, *some, PACKED_END):
                        copy.write(block)
                rows += cursor.rowcount
        return rows

    def evict_hung_workers(self) -> None:
        """No timeout fires while the server waits for COPY data."""
        self.session.execute(
            """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
               WHERE usename = session_user AND datname = current_database()
                   AND state = 'active' AND wait_event = 'ClientRead'
                   AND starts_with(query, :copy) AND query_start < now() - :idle""",
            {"copy": COPY_IN, "idle": self.session.timeouts.idle},
        )

    def advise(self, table: Name) -> list[Advice]:
        return advice.on_target(self.session, table)

    def advise_on_server(self, units: Mapping[str, Sequence[Name]]) -> list[Advice]:
        return on_server(self.session, units) + advice.on_publishing(self.session, self.schema)

    def advise_on_durability(self, table: Name) -> list[Advice]:
        return interference.on_durability(self.session, table)

    def interference(self, mapping: TableMapping, unit: Sequence[Name]) -> list[Advice]:
        # A drain writes some of the unit's tables, and suspends foreign keys if those have any.
        table, session = [mapping.table], self.session
        as_replica = {
            session.catalog.has_foreign_keys(keyed) and self.can_suspend_foreign_keys(written)
            for keyed, written in ((table, unit), (unit, table))
        }
        return [
            *interference.on_triggers(session, mapping, as_replica),
            *interference.on_rules(session, mapping),
            *interference.on_storage(session, mapping),
            *advice.on_expressions(session, mapping),
            *advice.on_unfilled(session, mapping),
            *advice.on_hashing(session, mapping),
        ]

    def rehearse(
        self, plan: TablePlan, table: Name, prepare: Callable[[], TableMapping | None]
    ) -> None:
        def steps() -> None:
            if mapping := prepare():
                sql, writer = (
                    self.statements(self.session, self.open_stage(mapping)),
                    writer_for(mapping),
                )
                displaced = writer.displaced(sql)
                removals = [writer.removal(sql), displaced and sql.delete(displaced)]
                # Even with no row to write, running them would fire the table's statement triggers.
                for statement in filter(None, [*removals, *writer.writes(sql)]):
                    self.session.execute(f"EXPLAIN {statement}", sql.binds)

        rehearse(self.session, steps)

    def provide_view(self, versions: Versions, *, is_ours: bool) -> None:
        """A view keeps the name that a column had, and cannot be replaced by one with another."""
        session, view = self.session, self.session.quote(versions.name)
        names = """
            SELECT attname FROM pg_attribute WHERE attrelid = to_regclass(:view) AND attnum > 2
            ORDER BY attnum"""
        with session.transaction():
            old = session.rows(names, {"view": view}) if is_ours else []
            for (name,), column in zip(old, versions.shown, strict=False):
                if name != column.name:
                    renaming = f"{session.quote(name)} TO {session.quote(column.name)}"
                    session.execute(f"ALTER VIEW {view} RENAME COLUMN {renaming}")
            super().provide_view(versions, is_ours=is_ours)

    def constrained_columns(self, table: Name, constraint: str) -> list[str]:
        query = """
            SELECT attname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid
            WHERE conrelid = to_regclass(:table) AND conname = :name AND attnum = ANY (conkey)"""
        binds = {"table": self.session.quote(table), "name": constraint}
        return [name for (name,) in self.session.rows(query, binds)]

    def can_suspend_foreign_keys(self, tables: Sequence[Name]) -> bool:
        # The replica role would also let duplicates into a deferrable unique constraint.
        query = """
            SELECT has_parameter_privilege('session_replication_role', 'SET') AND NOT EXISTS (
                SELECT FROM pg_index WHERE NOT indimmediate AND indrelid = to_regclass(:table))"""
        return all(may for ((may,),) in self.session.catalog.about_each(tables, query))

    @contextmanager
    def foreign_keys_suspended(self) -> Iterator[None]:
        self.session.execute("SET LOCAL session_replication_role = replica")
        yield
        self.session.defer("SET LOCAL session_replication_role TO DEFAULT")

    def may_lift(self, key: ForeignKey) -> bool:
        return lifting.may_lift(self.session, key)

    def foreign_keys_lifted(self, keys: Sequence[ForeignKey]) -> AbstractContextManager[None]:
        return lifting.lifted(self.session, keys)

    def open_stage(self, mapping: TableMapping) -> Stage:
        quote = self.session.quote
        name = Name("pg_temp", self.definitions.stage_name(mapping.id).name)
        columns = self.definitions.stage_columns(mapping)
        listed = ", ".join(f"{quote(column)} {type_}" for column, type_ in columns.items())
        self.session.defer(f"CREATE TABLE {quote(name)} ({listed}) ON COMMIT DROP")
        return Stage(name, mapping)

    def analyze(self, stage: Stage) -> None:
        session, mapping = self.session, stage.mapping
        staged, live = session.quote(stage.table), session.quote(mapping.table)
        session.execute(
            "SET LOCAL default_statistics_target = 10;"
            f" ANALYZE {staged} ({session.listed([*mapping.key, self.gone])});"
            " SET LOCAL default_statistics_target TO DEFAULT"
        )
        # Expecting hardly a live row, the planner would scan the stage for each that there is.
        ours = f"SELECT FROM {live} WHERE {session.syntax.where(mapping.scope, {})}"
        if (
            self._expected(f"TABLE {staged}") > _MANY
            and self._expected(ours) < _FEW
            and session.rows(f"{ours} {session.syntax.one_row(skip=_MANY)}")
        ):
            session.execute(f"ANALYZE (SKIP_LOCKED) {live}")

    def _expected(self, query: str) -> float:
        """How many rows the planner thinks that a query returns."""
        return float(self.session.scalar(f"EXPLAIN (FORMAT JSON) {query}")[0]["Plan"]["Plan Rows"])

    def takes_pieces(self, mapping: TableMapping) -> bool:
        # A primary key suits the probes, and no other index may tempt the planner.
        key = {column.name for column in mapping.key}
        on_key = [index for index in mapping.relation.indexes if key & set(index.columns)]
        if mapping.scope or [(i.primary, set(i.columns)) for i in on_key] != [(True, key)]:
            return False
        # Foreign keys and deferrable constraints are triggers too. Statistics that make the table
        # or our scope look empty are left for `analyze` to mend.
        query = """
            SELECT NOT (relhastriggers OR relhasrules OR relhassubclass
                        OR reltuples BETWEEN 0 AND relpages - 1)
            FROM pg_class WHERE oid = to_regclass(:table)"""
        return bool(self.session.scalar(query, {"table": self.session.quote(mapping.table)}))

    @contextmanager
    def by_key(self) -> Iterator[None]:
        self.session.defer(";".join(f"SET LOCAL {plan} = off" for plan in _SCANNING))
        yield
        self.session.defer(";".join(f"SET LOCAL {plan} TO DEFAULT" for plan in _SCANNING))

    def clear(self, stage: Stage) -> None:
        self.session.execute(f"TRUNCATE {self.session.quote(stage.table)}")

    def close_stage(self, stage: Stage) -> None:
        """It is dropped on commit."""
