"""Reads expressions as PostgreSQL's catalog prints them."""

import re

from sqlglot import exp

from airflow_provider_repl.databases.postgres.schema.reader import looking_in
from airflow_provider_repl.databases.sql.database import SqlDatabase
from airflow_provider_repl.databases.sql.schema.interpreter import (
    NUMBER,
    Node,
    SqlInterpreter,
    Unknown,
    moment,
)
from airflow_provider_repl.model.catalog import Column, Name, Relation
from airflow_provider_repl.model.terms import NULL, Term, constant
from airflow_provider_repl.model.types import Kind

_NAME = r'(?>"(?:[^"]|"")+"|[a-z_][a-z0-9_$]*)'
_TEXT = r"'(?:[^']|'')*'"
NEXT = r"nextval\('(?P<sequence>(?:[^']|'')*)'::regclass\)"
_TYPE_WORDS = "varying|precision|with|without|time|zone|year|month|day|hour|minute|second|to"
# How an IN over a varchar is printed. Given back so, it would be printed in yet another way.
_VARCHAR_IN = re.compile(
    rf"{_TEXT}|\(({_NAME})\)::text ((?:=|<>) (?:ANY|ALL)) "
    rf"\(\(ARRAY\[((?:{_TEXT}::character varying(?:, )?)+)\]\)::text\[\]\)"
)
_SEQUENCE = """
    SELECT nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE c.oid = CAST(:name AS regclass)"""

_NOW = r"now\(\)|CURRENT_TIMESTAMP|(?:statement|transaction|clock)_timestamp\(\)"
_LOCAL = Term("local", kind=Kind.TIMESTAMP)
_CLOCKS = {
    _NOW: Term("now", kind=Kind.INSTANT),
    "LOCALTIMESTAMP": _LOCAL,
    rf"CURRENT_DATE|\(({_NOW})\)::date": Term("day", (_LOCAL,), Kind.TIMESTAMP),
    rf"\(({_NOW}) AT TIME ZONE '(?i:utc)'::text\)|timezone\('(?i:utc)'::text, ({_NOW})\)": Term(
        "clock", kind=Kind.TIMESTAMP, value="UTC"
    ),
}
_NUMBERS = ("SMALLINT", "INT", "BIGINT", "DECIMAL", "FLOAT", "DOUBLE")
_TEXTS = ("TEXT", "VARCHAR", "BPCHAR", "USERDEFINED", "JSON", "JSONB", "UUID")


class PostgresInterpreter(SqlInterpreter):
    """The catalog spells out every cast, and has lower case only in names."""

    dialect = "postgres"
    pieces = re.compile(
        rf"{NEXT}|{_TEXT}|EXTRACT\(\w+|\d[\w.]*|(?:COLLATE |\.){_NAME}"
        rf"|::{_NAME}(?:\.{_NAME})?(?:\([\d,]+\))?(?: (?:{_TYPE_WORDS})\b)*"
        rf"|(?P<column>{_NAME})(?![.(]| =>)|{_NAME}"
    )

    def __init__(self, source: SqlDatabase) -> None:
        self.session = source.session

    def _stored(self, name: str) -> str:
        return name[1:-1].replace('""', '"') if name.startswith('"') else name

    def _sequence(self, name: str, relation: Relation) -> Name:
        with looking_in(self.session, relation.name.schema):
            return Name(*self.session.rows(_SEQUENCE, {"name": name.replace("''", "'")})[0])

    def verbatim(self, sql: str, relation: Relation) -> Term:
        return super().verbatim(_VARCHAR_IN.sub(_as_written, sql), relation)

    def meaning(self, sql: str, relation: Relation, into: Column | None = None) -> Term:
        for spelled, clock in _CLOCKS.items():
            if into and re.fullmatch(spelled, sql):
                return self._assigned(clock, into)
        return super().meaning(sql, relation, into)

    def _own(self, node: Node, relation: Relation) -> Term | None:
        if found := re.fullmatch(r"NEXTVAL\(CAST\('(.*)' AS REGCLASS\)\)", node.sql(self.dialect)):
            return Term("next", kind=Kind.DECIMAL, sequence=self._sequence(found[1], relation))
        if isinstance(node, exp.Cast):
            return _cast(self._term(node.this, relation), node.to)
        if (
            isinstance(node, exp.Func)
            and not isinstance(node, exp.Binary)
            and re.match(r"TRUNC\(", node.sql(self.dialect))
        ):
            return self._apply("trunc", [self._term(n, relation) for n in node.iter_expressions()])
        if isinstance(node, exp.Trim) and node.args.get("position") == "BOTH":
            node.set("position", None)
        if isinstance(node, exp.EQ | exp.NEQ) and (listed := _listed(node)):
            among = self._apply("in", [self._term(each, relation) for each in (node.this, *listed)])
            return among if isinstance(node, exp.EQ) else Term("not", (among,))
        return None


def _as_written(found: re.Match[str]) -> str:
    column, operator, constants = found.groups()
    if not column:
        return found[0]
    if among := {"= ANY": "IN", "<> ALL": "NOT IN"}.get(operator):
        return f"{column} {among} ({constants})"
    return f"{column} {operator} (ARRAY[{constants}])"


def _listed(comparison: Node) -> list[Node]:
    """Return the items of `= ANY (ARRAY[...])` or `<> ALL (ARRAY[...])`, as IN is printed."""
    right = comparison.expression
    word = "ANY" if isinstance(comparison, exp.EQ) else "ALL"
    if not re.match(rf"{word} ?\(", right.sql("postgres")):
        return []
    array = right.expressions[0] if isinstance(right, exp.Anonymous) else right.this
    while isinstance(array, exp.Paren) or (
        isinstance(array, exp.Cast) and array.to.sql("postgres") == "TEXT[]"
    ):
        array = array.this
    return list(array.expressions) if isinstance(array, exp.Array) else []


def _cast(term: Term, to: Node) -> Term:
    """Accept a constant's type, and a cast that changes no value."""
    name = "" if to.expressions else getattr(to.this, "name", "")
    padded = term.column and term.column.type.padded
    if term == NULL or (term.kind is Kind.DECIMAL and name == "DECIMAL"):
        return term
    if term.kind is Kind.TEXT and name in ("TEXT", "VARCHAR") and not padded:
        return term
    if term.op == "constant":
        whole = "INT" not in name or "." not in term.value
        if name in _NUMBERS and NUMBER.fullmatch(term.value) and whole:
            return constant(Kind.DECIMAL, term.value)
        if term.kind is Kind.TEXT and name in _TEXTS:
            return term
        if name in ("DATE", "TIMESTAMP"):
            return moment(term.value, Kind(name.lower()))
    raise Unknown
