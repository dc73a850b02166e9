"""Checksums in Oracle, by STANDARD_HASH, which needs no grant."""

import hashlib
from typing import TYPE_CHECKING

from airflow_provider_repl.databases.oracle.types import family
from airflow_provider_repl.databases.oracle.values import codec
from airflow_provider_repl.databases.sql.checksums import SqlChecksums, truth
from airflow_provider_repl.model.checksums import Field, Form, Recipe
from airflow_provider_repl.model.types import Kind

if TYPE_CHECKING:
    from airflow_provider_repl.databases.oracle.session import OracleSession

_UTF8 = "AL32UTF8"
_SHORT = 1000
"""So many characters fit a VARCHAR2 in any character set. A conversion would cut more."""
_TO_MICROSECONDS = len(" 2024-06-01 12:00:00.000000")


class OracleChecksums(SqlChecksums):
    """Gives up on a long LOB, whose bucket is then read as rows."""

    session: "OracleSession"
    short_strings = True

    def spells(self, field: Field) -> bool:
        name = family(field.column.type.sql)
        if field.form in (Form.NUMBER, Form.MOMENT) or name in ("RAW", "BLOB"):
            return field.form is not Form.TEXT
        # Only UTF-8 has every character that national text can hold.
        national = name in ("NVARCHAR2", "NCHAR", "NCLOB") and self._is_utf8
        return national or name in ("VARCHAR2", "CHAR", "CLOB")

    @property
    def _is_utf8(self) -> bool:
        return self.session.catalog.character_set == _UTF8

    def spelled(self, field: Field, sql: str, recipe: Recipe) -> str:
        type_ = field.column.type
        if type_.kind is Kind.BOOLEAN:
            return truth(sql)
        if field.form is Form.NUMBER:
            digits = f"TO_CHAR(ABS({sql}), 'TM9')"  # which leaves out a zero before the point
            return (
                f"CASE WHEN {sql} < 0 THEN '-' END"
                f" || CASE WHEN ABS({sql}) < 1 AND {sql} <> 0 THEN '0' END || {digits}"
            )
        if field.form is Form.MOMENT:
            text = codec(field.column).select.format(sql)
            text = f"SUBSTR({text}, 1, {_TO_MICROSECONDS})" if field.microseconds else text
            return f"LTRIM({text if type_.sql == 'DATE' else _without_zeros(text)})"
        return self._digested(field, sql, recipe)

    def _digested(self, field: Field, sql: str, recipe: Recipe) -> str:
        """Empty text is NULL here, so a LOB with nothing in it has to be told apart beforehand."""
        type_, value = field.column.type, sql
        empty = hashlib.new(_algorithm(recipe).lower(), usedforsecurity=False).hexdigest()
        if type_.large:
            value = f"DBMS_LOB.SUBSTR({value}, {_SHORT}, 1)"
        if type_.sql.startswith("N"):
            value = f"TO_CHAR({value})"
        if field.form is Form.TEXT and not self._is_utf8:
            value = f"CONVERT({value}, '{_UTF8}')"
        cases = [f"WHEN {sql} IS NULL THEN NULL"]
        if value != sql:
            length = f"DBMS_LOB.GETLENGTH({sql})" if type_.large else f"LENGTH({sql})"
            cases += [f"WHEN {length} > {_SHORT} THEN '{recipe.mark}'"]
            cases += [f"WHEN {length} = 0 THEN '{empty}'"]
        if field.trimmed:
            value = f"RTRIM({value}, ' ')"
            cases += [f"WHEN NVL(LENGTH({value}), 0) = 0 THEN '{empty}'"]
        return f"CASE {' '.join(cases)} ELSE {self.hashed(value, recipe)} END"

    def set_apart(self, text: str, recipe: Recipe) -> str:
        """`spelled` has digested it."""
        return text

    def hashed(self, text: str, recipe: Recipe) -> str:
        return f"LOWER(RAWTOHEX(STANDARD_HASH({text}, '{_algorithm(recipe)}')))"

    def leading(self, digest: str, digits: int) -> str:
        return f"TO_NUMBER(SUBSTR({digest}, 1, {digits}), '{'x' * digits}')"

    def total(self, number: str) -> str:
        return f"TO_CHAR(SUM({number}))"


def _algorithm(recipe: Recipe) -> str:
    return "SHA256" if recipe.sha256 else "MD5"


def _without_zeros(moment: str) -> str:
    return f"RTRIM(RTRIM({moment}, '0'), '.')"
