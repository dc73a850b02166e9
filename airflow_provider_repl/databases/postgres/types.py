"""PostgreSQL's types, read from its catalog. A domain counts as the type beneath it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from airflow_provider_repl.databases.postgres import money
from airflow_provider_repl.databases.sql.session import Session
from airflow_provider_repl.model.types import Kind, Referent, Type

_FIRST_USER_OID = 16384
_HEADER = 4  # a type modifier includes the length word
_ALL_INTERVAL_FIELDS = 0x7FFF
_ELEMENT = re.compile(r'"((?:[^"\\]|\\.)*)"|([^{},"]+)', re.DOTALL)

_TYPES = """
    SELECT t.oid, wanted.modifier, format_type(t.oid, wanted.modifier) AS sql, t.typname AS name,
        t.typtype AS category, t.typbasetype AS base, t.typtypmod AS base_modifier,
        t.typnamespace = 'pg_catalog'::regnamespace AS built_in,
        (SELECT nspname FROM pg_namespace WHERE oid = t.typnamespace) AS schema,
        (SELECT relkind <> 'c' FROM pg_class WHERE oid = t.typrelid) AS of_table,
        (SELECT collname FROM pg_collation WHERE oid = r.rngcollation AND collname <> 'default'
            AND collnamespace = 'pg_catalog'::regnamespace) AS collation,
        (SELECT e.oid FROM pg_type e WHERE e.oid = t.typelem AND e.typarray = t.oid) AS element,
        r.rngsubtype AS subtype,
        (SELECT typname FROM pg_type WHERE oid = r.rngmultitypid) AS plural,
        (SELECT rngtypid FROM pg_range WHERE rngmultitypid = t.oid) AS singular,
        ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = t.oid
              ORDER BY enumsortorder) AS labels,
        ARRAY(SELECT oid FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder) AS label_oids,
        (SELECT json_agg(json_build_array(attname, atttypid::bigint, atttypmod) ORDER BY attnum)
         FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped
        ) AS fields,
        (SELECT extname FROM pg_depend JOIN pg_extension x ON x.oid = refobjid
         WHERE classid = 'pg_type'::regclass AND objid = t.oid AND deptype = 'e') AS extension
    FROM /* wanted */ AS wanted(oid, modifier)
    JOIN pg_type t ON t.oid = wanted.oid LEFT JOIN pg_range r ON r.rngtypid = t.oid"""


@dataclass(frozen=True, kw_only=True)
class PostgresType(Type):
    """Also says what another server needs in order to define the same type."""

    name: str
    schema: str
    built_in: bool = False
    extension: str | None = None
    element: "PostgresType | None" = None
    subtype: "PostgresType | None" = None
    collation: str | None = None
    """Which orders a range's bounds, unless it is the database's own."""
    plural: str = ""
    """The name of a range's multirange."""
    singular: "PostgresType | None" = None
    """A multirange's range."""
    fields: tuple[tuple[str, "PostgresType"], ...] = ()
    of_table: bool = False
    """It is a table's row type."""
    enum: bool = False
    label_oids: tuple[int, ...] = ()
    in_domain: bool = False
    """The column, or its elements, are really of a domain over this type."""

    @property
    def parts(self) -> list["PostgresType"]:
        """The types that it is made of."""
        fields = [type_ for _, type_ in self.fields]
        return list(filter(None, [self.element, self.subtype, self.singular, *fields]))

    @property
    def modifier(self) -> str:
        """Such as `(3)`, for an extension's type."""
        return self.sql[self.sql.rindex("(") :] if self.sql.endswith(")") else ""

    @property
    def referent(self) -> Referent | None:
        if self.built_in and self.name in ("oid", "oidvector"):  # `lo` is a domain over oid
            return Referent.LARGE_OBJECT
        if self.built_in and self.name == "tid":
            return Referent.ROW
        if self.built_in and self.name.startswith(("reg", "aclitem")):
            return Referent.NAMED_OBJECT
        return next(filter(None, (part.referent for part in self.parts)), None)

    def same_as(self, other: Type) -> bool:
        """A copy of an enum may have had to take another name, so its labels tell too."""
        if super().same_as(other):
            return True
        if not isinstance(other, PostgresType) or not (self.labels and other.labels):
            return False
        if self.enum or other.enum:
            return self.enum == other.enum and not set(self.labels).isdisjoint(other.labels)
        return self.structure == other.structure and all(
            ours.same_as(theirs) for ours, theirs in zip(self.parts, other.parts, strict=True)
        )

    def elements(self, text: str) -> list[tuple[Type, str]]:
        if self.element is None:
            return []
        return [
            (self.element, bare or re.sub(r"(?s)\\(.)", r"\1", quoted))
            for quoted, bare in _ELEMENT.findall(text.partition("{")[2])
            if bare != "NULL"
        ]

    @property
    def structure(self) -> tuple[bool, bool, bool, int]:
        """Equal for two types that are made of their parts in the same way."""
        return bool(self.element), bool(self.subtype), bool(self.singular), len(self.fields)

    def fields_beside(self, other: Type) -> list[tuple[list[str], list[str]]]:
        if not isinstance(other, PostgresType):
            return []
        pairs = zip(self.parts, other.parts, strict=False)
        inner = [names for ours, theirs in pairs for names in ours.fields_beside(theirs)]
        ours, theirs = ([name for name, _ in each.fields] for each in (self, other))
        return [(ours, theirs), *inner] if ours and theirs else inner


def numbered_labels(type_: Type) -> Iterator[tuple[int, str]]:
    if isinstance(type_, PostgresType):
        yield from zip(type_.label_oids, type_.labels, strict=type_.enum)
        for part in type_.parts:
            yield from numbered_labels(part)


def cast_type(type_: Type) -> str:
    """The type to cast text to. A cast to a limited type would trim or round the value."""
    if type_.sql.startswith("character varying") and type_.kind is Kind.TEXT:
        return "varchar"
    if type_.padded:
        return "bpchar"
    return {
        Kind.DECIMAL: "numeric",
        Kind.TIMESTAMP: "timestamp",
        Kind.INSTANT: "timestamptz",
        Kind.TIME: "time",
        Kind.INTEGER: type_.sql or "bigint",  # our own columns have no type in SQL
    }.get(type_.kind, type_.sql)


class Types:
    """Reads types from one server's catalog, and remembers what it can."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._built_in: dict[tuple[int, int], PostgresType] = {}

    @cached_property
    def money_scale(self) -> int:
        """The decimals of money under the lc_monetary that this account gets when it logs in."""
        return money.scale(self._session)

    def get(self, oid: int, modifier: int) -> PostgresType:
        return self.get_all([(oid, modifier)])[0]

    def first_query(self, wanted: str) -> list[str]:
        """While no type is known, spell what reads those whose OID and modifier a query gives."""
        distinct = f"(SELECT DISTINCT * FROM ({wanted}) AS wanted)"
        return [] if self._built_in else [_TYPES.replace("/* wanted */", distinct)]

    def get_all(
        self, wanted: Sequence[tuple[int, int]], rows: Sequence[Any] = ()
    ) -> list[PostgresType]:
        """Read types by OID and modifier, in one query. Only built-in ones cannot change.

        :param rows: of `first_query`
        """
        known = dict(self._built_in)
        if unknown := set(wanted) - known.keys() - {(row.oid, row.modifier) for row in rows}:
            oids, modifiers = map(list, zip(*unknown, strict=True))
            listed = "unnest(CAST(:oids AS oid[]), CAST(:modifiers AS int[]))"
            query = _TYPES.replace("/* wanted */", listed)
            rows = [*rows, *self._session.rows(query, {"oids": oids, "modifiers": modifiers})]
        for row in sorted(rows, key=lambda row: row.oid):  # a type's parts are older than it
            known[row.oid, row.modifier] = type_ = self._priced(self._described(row))
            if row.oid < _FIRST_USER_OID:
                self._built_in[row.oid, row.modifier] = type_
        return [known[each] for each in wanted]

    def _priced(self, type_: PostgresType) -> PostgresType:
        is_money = type_.built_in and type_.name == "money"
        if is_money or any(part.money_scale is not None for part in type_.parts):
            return replace(type_, money_scale=self.money_scale)
        return type_

    def _described(self, row: Any) -> PostgresType:
        if row.category == "d":
            return replace(self.get(row.base, row.base_modifier), in_domain=True)
        other = PostgresType(
            dialect="postgres",
            sql=row.sql,
            kind=Kind.OTHER,
            name=row.name,
            schema=row.schema,
            loose=True,
        )
        if row.element:
            element = self.get(row.element, row.modifier)
            array = replace(other, sql=f"{element.sql}[]", shape=f"{element.shape}[]")
            return replace(
                array, labels=element.labels, element=element, in_domain=element.in_domain
            )
        if row.built_in:
            return replace(other, built_in=True, **_traits(row.name, row.modifier))
        if row.extension:
            kind = Kind.TEXT if row.name == "citext" else Kind.OTHER
            shape = row.name + other.modifier
            return replace(other, kind=kind, shape=shape, extension=row.extension)
        return self._user_type(other, row)

    def _user_type(self, other: PostgresType, row: Any) -> PostgresType:
        if row.category == "e":
            enum = replace(other, kind=Kind.TEXT, length=63, loose=False, enum=True)
            enum = replace(enum, label_oids=tuple(row.label_oids))
            return replace(enum, shape=f"enum {row.name}", labels=tuple(row.labels))
        if row.subtype:
            subtype = self.get(row.subtype, -1)
            range_ = replace(other, shape=f"range of {subtype.shape}", labels=subtype.labels)
            return replace(range_, subtype=subtype, plural=row.plural, collation=row.collation)
        if row.singular:
            one = self.get(row.singular, -1)
            return replace(other, shape=f"multi{one.shape}", labels=one.labels, singular=one)
        if row.fields:
            fields = tuple((name, self.get(oid, modifier)) for name, oid, modifier in row.fields)
            shape = f"({', '.join(field.shape for _, field in fields)})"
            labels = tuple(label for _, field in fields for label in field.labels)
            return replace(other, shape=shape, labels=labels, fields=fields, of_table=row.of_table)
        return replace(other, shape=row.name)


def _traits(name: str, modifier: int) -> dict[str, Any]:
    size = modifier - _HEADER if modifier >= 0 else None
    seconds = min(modifier & 0xFFFF, 6)
    dated = {"infinite": True, "ancient": True}
    known: dict[str, dict[str, Any]] = {
        "bool": {"kind": Kind.BOOLEAN},
        "int2": {"kind": Kind.INTEGER, "precision": 16},
        "int4": {"kind": Kind.INTEGER, "precision": 32},
        "int8": {"kind": Kind.INTEGER, "precision": 64},
        "numeric": {"kind": Kind.DECIMAL, "infinite": True, **_digits(size)},
        "float4": {"kind": Kind.FLOAT, "precision": 32, "infinite": True, "loose": True},
        "float8": {"kind": Kind.FLOAT, "precision": 64, "infinite": True, "loose": True},
        "text": {"kind": Kind.TEXT},
        "varchar": {"kind": Kind.TEXT, "length": size},
        "bpchar": {"kind": Kind.TEXT, "length": size, "padded": True, "loose": size is None},
        "name": {"kind": Kind.TEXT, "length": 63, "in_bytes": True},
        "bytea": {"kind": Kind.BINARY},
        "date": {"kind": Kind.DATE, **dated},
        "time": {"kind": Kind.TIME, "scale": seconds},
        "timestamp": {"kind": Kind.TIMESTAMP, "scale": seconds, **dated},
        "timestamptz": {"kind": Kind.INSTANT, "scale": seconds, **dated},
        "json": {"kind": Kind.JSON, "large": True},
        "jsonb": {"kind": Kind.JSON, "loose": True},
        "uuid": {"kind": Kind.UUID},
    }
    if modifier < 0 or modifier >> 16 == _ALL_INTERVAL_FIELDS:
        known["interval"] = {"kind": Kind.INTERVAL, "scale": seconds, "loose": True}
    return {"loose": False} | known[name] if name in known else {}


def _digits(size: int | None) -> dict[str, Any]:
    if size is None:
        return {"loose": True}
    scale = ((size & 0x7FF) ^ 1024) - 1024  # eleven bits, signed
    return {"precision": size >> 16, "scale": scale}
