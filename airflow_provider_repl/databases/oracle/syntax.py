"""Conditions and values in Oracle's SQL."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import oracledb

from airflow_provider_repl.databases.oracle.values import codec, driver_values
from airflow_provider_repl.databases.sql.syntax import Binds, Syntax
from airflow_provider_repl.model.catalog import Column, Row
from airflow_provider_repl.model.conditions import Between, Condition

if TYPE_CHECKING:
    from airflow_provider_repl.databases.oracle.session import OracleSession


class OracleSyntax(Syntax):
    """Binds and compares values so that Oracle keeps them exact."""

    session: "OracleSession"

    def bind(self, column: Column, value: str, binds: Binds) -> str:
        name, each = f"b{len(binds)}", codec(column)
        (content,) = driver_values(column, [value])
        if each.lob:
            with self.session.errors():
                binds[name] = self.session.driver.createlob(each.lob, content)
        else:
            binds[name] = _Typed(content, each.db_type)
        return each.bind.format(f":{name}")

    def same(self, column: Column, left: str, right: str) -> str:
        """Compare two values, NULL being equal to NULL."""
        return f"({_compared(column, left, right)} OR {left} IS NULL AND {right} IS NULL)"

    def equal(self, column: Column, left: str, right: str) -> str:
        """Like `same`, in a way that a hash join can use."""
        each = codec(column)
        hashed = " = ".join(
            f"NVL({(each.inline or '{0}').format(side)}, {each.sample})" for side in (left, right)
        )
        return f"{hashed} AND {self.same(column, left, right)}"

    def _terms(self, condition: Condition, binds: Binds, alias: str) -> Iterator[str]:
        if not isinstance(condition, Between):
            yield from super()._terms(condition, binds, alias)
            return
        column, left = condition.column, self.session.reference(condition.column, alias)
        for operator, end in ((">=", condition.low), ("<=", condition.high)):
            if end is None:
                continue
            if column.type.sql == "DATE" and _FRACTION.search(end):
                # No index would serve its comparison with a TIMESTAMP.
                whole = self.bind(column, _FRACTION.sub("", end), binds)
                yield _compared(column, left, whole, operator.replace(">=", ">"))
            else:
                yield _compared(column, left, self.bind(column, end, binds), operator)

    def _equals(self, columns: Sequence[Column], row: Row, binds: Binds, alias: str = "") -> str:
        return " AND ".join(
            f"{self.session.reference(column, alias)} IS NULL"
            if value is None
            else _compared(
                column, self.session.reference(column, alias), self.bind(column, value, binds)
            )
            for column, value in zip(columns, row, strict=True)
        )


_FRACTION = re.compile(r"\.0*[1-9]\d*")


@dataclass(frozen=True)
class _Typed:
    """A bind with its type. The driver's own guess would lose a NaN, padding or national text."""

    value: Any
    db_type: oracledb.DbType


def literal(value: object) -> str:
    return "'" + str(value).replace("'", "''") + "'"


def _compared(column: Column, left: str, right: str, operator: str = "=") -> str:
    if codec(column).lob:
        return f"DBMS_LOB.COMPARE({left}, {right}) {operator} 0"
    return f"{left} {operator} {right}"


def typed_variable(cursor: oracledb.Cursor, value: Any, rows: int) -> oracledb.Var | None:
    if not isinstance(value, _Typed):
        return None
    return cursor.var(value.db_type, arraysize=rows, inconverter=attrgetter("value"))
