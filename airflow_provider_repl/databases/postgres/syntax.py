"""Conditions and values in PostgreSQL's SQL."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from airflow_provider_repl.databases.postgres.types import PostgresType, cast_type
from airflow_provider_repl.databases.sql.syntax import Binds, Syntax
from airflow_provider_repl.model.catalog import Column, Row
from airflow_provider_repl.model.conditions import Condition, Pages
from airflow_provider_repl.model.types import Kind, Type
from airflow_provider_repl.rows.copytext import UNDECODABLE, with_octal_bytes

if TYPE_CHECKING:
    from airflow_provider_repl.databases.postgres.session import PostgresSession


class PostgresSyntax(Syntax):
    """Binds and compares values so that PostgreSQL keeps them exact."""

    session: "PostgresSession"

    def bind(self, column: Column, value: str, binds: Binds) -> str:
        # COPY takes no parameters, so libpq quotes the value instead.
        if UNDECODABLE.search(value):
            escaped = value.replace("\\", "\\\\").replace("'", "''")
            literal = f"E'{with_octal_bytes(escaped)}'"
        else:
            literal = self.session.literal(value)
        return f"CAST({literal} AS {cast_type(column.type)})"

    def operand(self, column: Column, alias: str = "") -> str:
        # No operator takes a domain over an enum, or an array of a domain beside its base type's.
        type_, reference = column.type, self.session.reference(column, alias)
        hidden = isinstance(type_, PostgresType) and type_.in_domain and not type_.built_in
        return f"{reference}::{type_.sql}" if hidden else reference

    def bytewise(self, column: Column, sql: str) -> str:
        return f'{sql}::text COLLATE "C"' if column.type.kind is Kind.TEXT else sql

    def equal(self, column: Column, left: str, right: str) -> str:
        """Compare two values that may be NULL. Unlike IS NOT DISTINCT FROM, this can be hashed."""
        cast = "text" if column.type.kind in (Kind.OTHER, Kind.JSON) else cast_type(column.type)
        return f"ARRAY[{left}::{cast}] = ARRAY[{right}::{cast}]"

    def _terms(self, condition: Condition, binds: Binds, alias: str) -> Iterator[str]:
        if not isinstance(condition, Pages):
            yield from super()._terms(condition, binds, alias)
            return
        yield f"ctid >= '({condition.first:d},0)'"
        if condition.end is not None:
            yield f"ctid < '({condition.end:d},0)'"

    def beyond(self, key: Sequence[Column], row: Row, binds: Binds) -> str:
        return self._beside(key, ">", row, binds)

    def within(self, key: Sequence[Column], row: Row, binds: Binds) -> str:
        return self._beside(key, "<=", row, binds)

    def _beside(self, key: Sequence[Column], operator: str, row: Row, binds: Binds) -> str:
        values = (self.bind(c, value or "", binds) for c, value in zip(key, row, strict=True))
        # hstore has an order but no `>`. Records are compared by the order, though with no index.
        row_of = "ROW({})::record" if any(_is_hstore(column.type) for column in key) else "({})"
        left, right = (row_of.format(", ".join(side)) for side in (map(self.operand, key), values))
        return f"{left} {operator} {right}"


def _is_hstore(type_: Type) -> bool:
    return isinstance(type_, PostgresType) and type_.extension == "hstore"
