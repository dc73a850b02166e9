"""Conditions and values in MySQL's SQL."""

from typing import TYPE_CHECKING

from airflow_provider_repl.databases.mysql import values
from airflow_provider_repl.databases.sql.syntax import Binds, Syntax
from airflow_provider_repl.model.catalog import Column
from airflow_provider_repl.model.types import Kind

if TYPE_CHECKING:
    from airflow_provider_repl.databases.mysql.session import MySqlSession


class MySqlSyntax(Syntax):
    """Binds and compares values so that MySQL keeps them exact."""

    session: "MySqlSession"

    def one_row(self, skip: int = 0) -> str:
        return f"LIMIT 1 OFFSET {skip}"

    def first_rows(self, count: int) -> str:
        return f"LIMIT {count:d}"

    def bytewise(self, column: Column, sql: str) -> str:
        text = column.type.kind is Kind.TEXT
        return f"CAST(CONVERT({sql} USING utf8mb4) AS BINARY)" if text else sql

    def text(self, value: str) -> str:
        return super().text(value.replace("\\", "\\\\"))

    def bind(self, column: Column, value: str, binds: Binds) -> str:
        name, bound = f"b{len(binds)}", values.bound(column, value)
        binds[name] = bound.hex() if isinstance(bound, bytes) else bound
        if isinstance(bound, bytes):
            return f"UNHEX(:{name})"
        if column.type.kind is Kind.FLOAT and column.type.precision == 32:
            return f"CAST(:{name} AS FLOAT)"
        return f":{name}"
