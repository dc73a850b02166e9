"""Checksums in MySQL and MariaDB."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from airflow_provider_repl.databases.sql.checksums import SqlChecksums, without_zero_fraction
from airflow_provider_repl.model.checksums import Field, Form, Recipe
from airflow_provider_repl.model.types import Kind

if TYPE_CHECKING:
    from airflow_provider_repl.databases.mysql.session import MySqlSession


class MySqlChecksums(SqlChecksums):
    """A row longer than max_allowed_packet hashes as NULL, so its bucket differs and is read."""

    session: "MySqlSession"

    @property
    def has_md5(self) -> bool:
        """MySQL 9.4 deprecates it, and 9.6 has it only as an optional component."""
        return self.session.mariadb or self.session.version < (9, 4)

    def spells(self, field: Field) -> bool:
        return field.column.type.kind is not Kind.OTHER

    def spelled(self, field: Field, sql: str, recipe: Recipe) -> str:
        type_ = field.column.type
        if field.form is Form.BYTES:
            return self.hashed(sql, recipe)
        text = f"CONVERT({sql} + 0 USING utf8mb4)" if "zerofill" in type_.sql else _text(sql)
        if type_.kind is Kind.DATE:
            return f"CONCAT({text}, ' 00:00:00')"
        if type_.kind is Kind.FLOAT:  # the server may print fewer digits than it has
            inexact = f"WHEN {sql} IS NOT NULL THEN '{recipe.mark}'"
            return f"CASE WHEN {text} + 0e0 = {sql} THEN {text} {inexact} END"
        if field.form is Form.TEXT:
            return f"RTRIM({text})" if field.trimmed else text
        return without_zero_fraction(text) if type_.scale else text

    def or_nothing(self, field: Field, spelled: str) -> str:
        """A value that is too long to spell must not pass for NULL."""
        return f"IF({self.session.reference(field.column)} IS NULL, '', {spelled})"

    def hashed(self, text: str, recipe: Recipe) -> str:
        return f"SHA2({text}, 256)" if recipe.sha256 else f"MD5({text})"

    def leading(self, digest: str, digits: int) -> str:
        return f"CAST(CONV(LEFT({digest}, {digits}), 16, 10) AS UNSIGNED)"

    def joined(self, texts: Sequence[str]) -> str:
        return f"CONCAT({', '.join(texts)})"


def _text(sql: str) -> str:
    return f"CONVERT({sql} USING utf8mb4)"
