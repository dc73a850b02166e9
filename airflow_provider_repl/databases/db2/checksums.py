"""Checksums in Db2 for Linux, UNIX and Windows. On z/OS, tables are compared by their rows."""

from typing import TYPE_CHECKING

from airflow_provider_repl.databases.db2.types import Db2Type
from airflow_provider_repl.databases.sql.checksums import (
    SqlChecksums,
    truth,
    without_zero_fraction,
)
from airflow_provider_repl.model.checksums import Field, Form, Recipe
from airflow_provider_repl.model.types import Kind

if TYPE_CHECKING:
    from airflow_provider_repl.databases.db2.session import Db2Session


class Db2Checksums(SqlChecksums):
    """HASH_MD5 digests a string as it is stored, so text must be in UTF-8."""

    session: "Db2Session"
    short_strings = True

    def spells(self, field: Field) -> bool:
        type_ = field.column.type
        if self.session.zos or type_.kind is Kind.TIME:
            return False
        if field.form is not Form.TEXT:
            return True
        in_utf8 = isinstance(type_, Db2Type) and type_.repertoire == "utf-8"
        wide = "GRAPHIC" in type_.sql or "DBCLOB" in type_.sql
        return type_.kind is Kind.TEXT and in_utf8 and not wide

    def spelled(self, field: Field, sql: str, recipe: Recipe) -> str:
        kind = field.column.type.kind
        match field.form:
            case Form.NUMBER if kind is Kind.BOOLEAN:
                return truth(sql)
            case Form.NUMBER if kind is Kind.INTEGER:
                return f"CAST({sql} AS VARCHAR(20))"
            case Form.NUMBER:
                return _decimal(sql)
            case Form.MOMENT:
                return _moment(f"CAST({sql} AS TIMESTAMP)" if kind is Kind.DATE else sql)
            case Form.BYTES:
                return self.hashed(sql, recipe)
        return f"RTRIM({sql})" if field.trimmed else sql

    def hashed(self, text: str, recipe: Recipe) -> str:
        assert not recipe.sha256  # every source has MD5
        return f"LOWER(HEX(HASH_MD5({text})))"

    def leading(self, digest: str, digits: int) -> str:
        """Db2 has no function that reads hex."""
        places = (
            f"CAST(LOCATE(SUBSTR({digest}, {n + 1}, 1), '123456789abcdef') AS DECIMAL(2))"
            f" * {16 ** (digits - n - 1)}."
            for n in range(digits)
        )
        return f"CAST({' + '.join(places)} AS DECIMAL(20))"


def _decimal(sql: str) -> str:
    """Db2 may leave out the zero before the point, and give a DECFLOAT an exponent."""
    text = f"CAST({sql} AS VARCHAR(45))"
    has_fraction = f"LOCATE('.', {text}) > 0 AND LOCATE('E', {text}) = 0"
    digits = f"CASE WHEN {has_fraction} THEN {without_zero_fraction(text)} ELSE {text} END"
    return (
        f"CASE WHEN {sql} < 0 THEN '-' ELSE '' END"
        f" || CASE WHEN ABS({sql}) < 1 THEN '0' ELSE '' END"
        f" || TRIM(LEADING '0' FROM TRIM(LEADING '-' FROM {digits}))"
    )


def _moment(sql: str) -> str:
    text = f"CAST({sql} AS VARCHAR(32))"  # 2024-06-01-12.00.00.500000
    day, hour, minute, second = (
        f"SUBSTR({text}, {start}, {size})" for start, size in ((1, 10), (12, 2), (15, 2), (18, 2))
    )
    fraction = without_zero_fraction(f"RTRIM(SUBSTR({text}, 20))")
    return f"{day} || ' ' || {hour} || ':' || {minute} || ':' || {second} || {fraction}"
