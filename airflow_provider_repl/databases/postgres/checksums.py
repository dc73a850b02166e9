"""Checksums in PostgreSQL."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from airflow_provider_repl.databases.sql.checksums import SqlChecksums, truth
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.checksums import Field, Form, Recipe, Style, Total
from airflow_provider_repl.model.conditions import Condition
from airflow_provider_repl.model.types import Kind

if TYPE_CHECKING:
    from airflow_provider_repl.databases.postgres.session import PostgresSession

_READ_AS_UTF8 = ("UTF8", "SQL_ASCII")


class PostgresChecksums(SqlChecksums):
    """Between two servers with the same types, hashes a row its own way, which is quicker."""

    session: "PostgresSession"

    @property
    def native(self) -> str:
        return f"postgres {self._encoding}"

    @property
    def _encoding(self) -> str:
        return str(self.session.driver.info.parameter_status("server_encoding"))

    def spells(self, field: Field) -> bool:
        # Other encodings have bytes with no form in UTF-8, and one would fail the whole query.
        convertible = self._encoding in _READ_AS_UTF8 or self._encoding.startswith("LATIN")
        return convertible or field.form is not Form.TEXT

    def sums(
        self, table: Name, recipe: Recipe, buckets: int, conditions: Sequence[Condition]
    ) -> dict[int, Total]:
        with self.session.transaction():
            # The planner cannot know how few buckets there are, and would sort the rows.
            self.session.execute("SET LOCAL enable_sort = off")
            return super().sums(table, recipe, buckets, conditions)

    def spelled(self, field: Field, sql: str, recipe: Recipe) -> str:
        kind = field.column.type.kind
        match field.form:
            case Form.NUMBER if kind is Kind.BOOLEAN:
                return truth(sql)
            case Form.NUMBER if kind is Kind.DECIMAL:
                return f"trim_scale({sql})::text"
            case Form.MOMENT if kind is Kind.DATE:
                return f"{sql}::text || ' 00:00:00'"
            case Form.MOMENT if kind is Kind.INSTANT:
                return f"({sql} AT TIME ZONE 'UTC')::text"
            case Form.NUMBER | Form.MOMENT:
                return f"{sql}::text"
            case Form.BYTES:
                return _hashed(f"NULLIF({sql}, '')" if field.empty_as_null else sql, recipe)
        # Unlike a cast, concat spells a value as COPY does.
        text = f'CASE num_nulls({sql}) WHEN 0 THEN concat({sql}) END COLLATE "C"'
        text = f"NULLIF({text}, '')" if field.empty_as_null else text
        return f"rtrim({text}, ' ')" if field.trimmed else text

    def hashed(self, text: str, recipe: Recipe) -> str:
        as_it_is = self._encoding in _READ_AS_UTF8 and not recipe.sha256
        return _hashed(text if as_it_is else f"convert_to({text}, 'UTF8')", recipe)

    def leading(self, digest: str, digits: int) -> str:
        return f"('x' || left({digest}, {digits}))::bit({4 * digits})::bigint"

    def finite(self, field: Field) -> str:
        key = super().finite(field)
        if field.column.type.infinite:
            return f"CASE WHEN abs({key}) < 'Infinity' THEN {key} END"
        return key

    def digest(self, fields: Sequence[Field], recipe: Recipe) -> str:
        if recipe.style is not Style.NATIVE:
            return super().digest(fields, recipe)
        session, columns = self.session, [field.column for field in fields]
        if not session.reader.packing(columns):
            return f'hashtextextended(ROW({session.listed(columns)})::text COLLATE "C", 0)'
        # Quicker still. The casts take off domains, and only an array's hash can be had of bytes.
        values = ", ".join(f"{session.reference(c)}::{c.type.sql}" for c in columns)
        return f"hash_array_extended(ARRAY[record_send(ROW({values}))], 0)"

    def key_hash(self, recipe: Recipe) -> str:
        if recipe.style is not Style.NATIVE:
            return super().key_hash(recipe)
        return f"{self.digest(recipe.key, recipe)} & 1048575"

    def row_hash(self, digest: str, recipe: Recipe) -> str:
        return digest if recipe.style is Style.NATIVE else super().row_hash(digest, recipe)


def _hashed(data: str, recipe: Recipe) -> str:
    return f"encode(sha256({data}), 'hex')" if recipe.sha256 else f"md5({data})"
