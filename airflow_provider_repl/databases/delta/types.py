"""Delta's types, and those that other databases' columns get."""

import re

import pyarrow as pa

from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import Column
from airflow_provider_repl.model.types import Kind, Type

_MOST_DIGITS = 38
ANY_NUMBER = "decimal(38,10)"
"""For a number with no declared precision. A value that does not fit is a bad row."""


def _type(sql: str, kind: Kind, **more: int | bool | None) -> Type:
    return Type(dialect="delta", sql=sql, kind=kind, **more)  # type: ignore[arg-type]


_PLAIN = {
    each.sql: (each, arrow)
    for each, arrow in (
        (_type("boolean", Kind.BOOLEAN), pa.bool_()),
        (_type("byte", Kind.INTEGER, precision=8), pa.int8()),
        (_type("short", Kind.INTEGER, precision=16), pa.int16()),
        (_type("integer", Kind.INTEGER, precision=32), pa.int32()),
        (_type("long", Kind.INTEGER, precision=64), pa.int64()),
        (_type("float", Kind.FLOAT, precision=32, infinite=True), pa.float32()),
        (_type("double", Kind.FLOAT, precision=64, infinite=True), pa.float64()),
        (_type("string", Kind.TEXT), pa.string()),
        (_type("binary", Kind.BINARY), pa.binary()),
        (_type("date", Kind.DATE), pa.date32()),
        (_type("timestamp", Kind.INSTANT, scale=6), pa.timestamp("us", "UTC")),
        (_type("timestamp_ntz", Kind.TIMESTAMP, scale=6), pa.timestamp("us")),
    )
}
_ALIASES = {"tinyint": "byte", "smallint": "short", "int": "integer", "bigint": "long"}
_ALIASES |= {"real": "float", "text": "string"}
_DECIMAL = re.compile(r"(?:decimal|numeric)\((\d+)(?:,(\d+))?\)")
_VARCHAR = re.compile(r"varchar\(([1-9]\d*)\)")
DECLARED_AS = "__CHAR_VARCHAR_TYPE_STRING"
"""Delta has only `string`. Spark notes a limit on the length here, in a field's metadata."""


def named(sql: str) -> Type:
    """:raises PermanentError: unless it is a type that we can write"""
    name = "".join(sql.lower().split())
    if plain := _PLAIN.get(_ALIASES.get(name, name)):
        return plain[0]
    if found := _VARCHAR.fullmatch(name):
        return _type(name, Kind.TEXT, length=int(found[1]))
    if found := _DECIMAL.fullmatch(name):
        precision, scale = map(int, found.groups("0"))
        if scale <= precision and 0 < precision <= _MOST_DIGITS:
            sql = f"decimal({precision},{scale})"
            return _type(sql, Kind.DECIMAL, precision=precision, scale=scale)
    raise PermanentError(
        f"{sql} is none of Delta's types {', '.join(_PLAIN)}, varchar(N) and decimal(P,S), with "
        f"up to {_MOST_DIGITS} digits"
    )


def as_arrow(type_: Type) -> pa.DataType:
    if type_.kind is Kind.DECIMAL:
        return pa.decimal128(type_.precision, type_.scale)
    return pa.string() if type_.length else _PLAIN[type_.sql][1]


def as_field(column: Column) -> pa.Field:
    noted = {DECLARED_AS: column.type.sql} if column.type.length else None
    return pa.field(column.name, as_arrow(column.type), column.nullable, noted)


def column_type(source: Type) -> str:
    """A time with no zone is stored as if in UTC, since old readers lack timestamp_ntz."""
    source = source.amount or source
    if source.kind in (Kind.INTEGER, Kind.DECIMAL):
        return _number_type(source)
    return {
        Kind.BOOLEAN: "boolean",
        Kind.FLOAT: "float" if source.precision == 32 else "double",
        Kind.BINARY: "binary",
        Kind.DATE: "date",
        Kind.TIMESTAMP: "timestamp",
        Kind.INSTANT: "timestamp",
    }.get(source.kind, "string")


def _number_type(source: Type) -> str:
    if source.smallest_integer:
        return named(source.smallest_integer).sql
    if source.precision is None or source.scale is None:
        return ANY_NUMBER
    scale = max(source.scale, 0)
    digits = max(source.precision - source.scale, 0) + scale
    return f"decimal({digits},{scale})" if digits <= _MOST_DIGITS else "string"
