"""DDL on a PostgreSQL target, and the types that it gives to other databases' columns."""

from collections.abc import Sequence
from dataclasses import replace

from airflow_provider_repl.databases.postgres.rights import TABLE_RIGHTS
from airflow_provider_repl.databases.postgres.session import PostgresSession
from airflow_provider_repl.databases.postgres.target import dependent_views
from airflow_provider_repl.databases.postgres.target.type_copier import TypeCopier
from airflow_provider_repl.databases.postgres.types import PostgresType, cast_type
from airflow_provider_repl.databases.sql.definitions import SqlDefinitions
from airflow_provider_repl.model.catalog import Column, Index, Name
from airflow_provider_repl.model.mapping import TableMapping
from airflow_provider_repl.model.types import CENTS, NUMBERS, Kind, Type
from airflow_provider_repl.pipeline import Pipeline


class PostgresDefinitions(SqlDefinitions):
    """Chooses PostgreSQL's types, and brings along those that a source defines."""

    session: PostgresSession

    def __init__(self, session: PostgresSession, pipeline: Pipeline) -> None:
        super().__init__(session, pipeline.target.schema_name)
        tables = [*pipeline.tables, *pipeline.archive]
        names = frozenset((table.target_table or table.name).casefold() for table in tables)
        self._types = TypeCopier(session, self.schema, names)

    def column_type(self, source: Type, *, key: bool) -> str:
        if source.amount and source.money_scale != self.session.catalog.money_scale:
            return _number_type(source.amount)
        if isinstance(source, PostgresType):
            return self._types.sql(source)
        seconds = "" if source.scale is None or source.scale >= 6 else f"({source.scale})"
        if source.kind in (Kind.INTEGER, Kind.DECIMAL):
            return _number_type(source)
        if source.kind is Kind.TEXT and source.padded:  # so that 'NEW' still finds 'NEW '
            return f"character({source.length})"
        return {
            Kind.BOOLEAN: "boolean",
            Kind.FLOAT: "real" if source.precision == 32 else "double precision",
            Kind.TEXT: f"varchar({source.length})" if source.length else "text",
            Kind.BINARY: "bytea",
            Kind.DATE: "date",
            Kind.TIME: f"time{seconds}",
            Kind.TIMESTAMP: f"timestamp{seconds}",
            Kind.INSTANT: f"timestamptz{seconds}",
            Kind.INTERVAL: "interval",
            Kind.JSON: "jsonb",
            Kind.UUID: "uuid",
        }.get(source.kind, "text")

    def may_alter(self, table: Name) -> bool:
        return all(row.owns for row in self.session.catalog.about(table, TABLE_RIGHTS, rights=[]))

    def foresee(self, sql: str) -> Type:
        return self.session.catalog.named_type(sql)

    def foresee_provided(self, source: Type) -> Type:
        priced = source.money_scale is not None
        return replace(source, money_scale=self.session.catalog.money_scale) if priced else source

    def provide_type(self, source: Type) -> None:
        if isinstance(source, PostgresType):
            self._types.provide(source)

    def add_labels(self, source: Type, target: Type) -> None:
        if isinstance(source, PostgresType) and isinstance(target, PostgresType):
            self._types.add_labels(source, target)

    def create_table(self, table: Name, columns: dict[str, str], key: Sequence[str] = ()) -> None:
        with self.session.transaction():
            super().create_table(table, columns, key)
            if not key:  # a publication of all tables would forbid deleting from it
                self._alter(table, "REPLICA IDENTITY FULL")

    def new_index_name(self, table: Name, columns: Sequence[Column]) -> str:
        """An earlier table of this name may have been renamed, and still have our indexes."""
        query, binds = (
            "SELECT CAST(to_regclass(:table) AS oid)",
            {"table": self.session.quote(table)},
        )
        return super().new_index_name(
            replace(table, name=str(self.session.scalar(query, binds))), columns
        )

    def drop_key(self, table: Name, key: Index) -> None:
        self._alter(table, f"DROP CONSTRAINT {self.session.quote(key.name)}")

    def allow_null(self, table: Name, column: Column) -> None:
        self._alter(
            table, f"ALTER COLUMN {self.session.quote(column.name)} DROP IDENTITY IF EXISTS"
        )
        super().allow_null(table, column)

    def retype_column(self, table: Name, column: Column, type_: str) -> None:
        name, new = self.session.quote(column.name), self.session.catalog.named_type(type_)
        # Not every pair of types has a cast, but each can be read from text.
        resized = cast_type(column.type) == cast_type(new)
        using = "" if resized else f" USING {name}::text::{cast_type(new)}"
        if column.type.amount and new.kind in NUMBERS:
            # Our session counts in cents, whatever the database's lc_monetary does.
            using = f" USING {name}::numeric * 1e{CENTS - self.session.catalog.money_scale}"
        with dependent_views.set_aside(self.session, table, column.name):
            self._alter(table, f"ALTER COLUMN {name} TYPE {type_}{using}")

    def renew_change_stage(self, mapping: TableMapping) -> None:
        """Each drain makes a temporary one."""

    def _index_name(self, name: Name) -> str:
        return self.session.quote(name.name)


def _number_type(source: Type) -> str:
    if source.smallest_integer:
        return source.smallest_integer
    if source.precision is None or source.scale is None:
        return "numeric"
    scale = max(source.scale, 0)
    return f"numeric({max(source.precision - source.scale, 0) + scale},{scale})"
