"""Reads expressions as people have written them for Oracle."""

import logging
import re
from datetime import datetime
from functools import cached_property
from zoneinfo import ZoneInfo

from sqlglot import exp

from airflow_provider_repl.databases.sql.schema.interpreter import Node, SqlInterpreter, moment
from airflow_provider_repl.databases.sql.source import SqlSource
from airflow_provider_repl.model.catalog import Column, Name, Relation
from airflow_provider_repl.model.schema import NotCarried
from airflow_provider_repl.model.terms import NULL, Term, constant
from airflow_provider_repl.model.types import Kind

log = logging.getLogger(__name__)

_NAME = r'(?>"[^"]+"|[^\W\d][\w$#]*)'
_NEXT = rf'(?P<sequence>(?:{_NAME}\.)?{_NAME})\."?NEXTVAL\b"?'
_ISO_DATE = r"TO_(?:DATE|TIMESTAMP)\(' ?(.*)', 'S?YYYY-MM-DD( HH24:MI:SS(\.FF\d?)?)?'\)"

_LOCAL = Term("local", kind=Kind.TIMESTAMP)
_HOSTS_INSTANT = Term("now", kind=Kind.INSTANT, value="host")
_FIXED = {
    "SYSTIMESTAMP": _HOSTS_INSTANT,
    "CURRENT_TIMESTAMP": Term("now", kind=Kind.INSTANT),
    "LOCALTIMESTAMP": _LOCAL,
    "CURRENT_DATE": Term("second", (_LOCAL,), Kind.TIMESTAMP),
    "SYS_EXTRACT_UTC(SYSTIMESTAMP)": Term("clock", kind=Kind.TIMESTAMP, value="UTC"),
    "SYS_GUID()": Term("guid", kind=Kind.BINARY),
    "EMPTY_CLOB()": constant(Kind.TEXT, ""),
    "EMPTY_BLOB()": constant(Kind.BINARY, "\\x"),
}


class OracleInterpreter(SqlInterpreter):
    """Oracle has no empty string: whatever would be one is NULL."""

    dialect = "oracle"
    pieces = re.compile(
        r"(?P<comment>--[^\n]*|/\*.*?\*/)|n?q'(?:\[.*?\]|\{.*?\}|<.*?>|\(.*?\))'|n?'(?:[^']|'')*'"
        rf"|\d[\w.]*|{_NEXT}|\.{_NAME}|(?:EXTRACT\s*\(|AS\s|TO\s)\s*\w+"
        rf"|(?P<column>{_NAME})(?!\s*[.('])|{_NAME}",
        re.IGNORECASE | re.DOTALL,
    )

    def __init__(self, source: SqlSource) -> None:
        self.source = source

    def _stored(self, name: str) -> str:
        return name[1:-1] if name.startswith('"') else name.upper()

    def _sequence(self, name: str, relation: Relation) -> Name:
        return Name(*[relation.name.schema, *map(self._stored, re.findall(_NAME, name))][-2:])

    def meaning(self, sql: str, relation: Relation, into: Column | None = None) -> Term:
        # sqlglot reads TRUNC(d, 'DAY'), which is the start of the week, as TRUNC(d).
        if re.search(r"(?is)\bTRUNC\b.*,\s*'(DAY|DY|D)'", sql):
            raise NotCarried("the week begins as the session's territory says")
        return super().meaning(sql, relation, into)

    def _own(self, node: Node, relation: Relation) -> Term | None:
        spelled = node.sql(self.dialect, comments=False)
        if spelled.upper() == "SYSDATE":
            return Term("second", (self._hosts_clock,), Kind.TIMESTAMP)
        if found := re.fullmatch(_NEXT, spelled, re.IGNORECASE):
            return Term("next", kind=Kind.DECIMAL, sequence=self._sequence(found[1], relation))
        if found := re.fullmatch(_ISO_DATE, spelled, re.IGNORECASE):
            return moment(found[1])
        if isinstance(node, exp.National | exp.RawString) or node.is_string:
            return constant(Kind.TEXT, node.name) if node.name else NULL
        return _FIXED.get(spelled.upper()) or self._function(node, relation)

    def _function(self, node: Node, relation: Relation) -> Term | None:
        if isinstance(node, exp.DateTrunc) and node.text("unit") in ("DD", "DAY"):
            return self._apply("day", [self._term(node.this, relation)])
        if isinstance(node, exp.Anonymous) and node.name.upper() == "TRUNC":
            args = [self._term(each, relation) for each in node.expressions]
            return self._apply("day" if args[0].kind is Kind.TIMESTAMP else "trunc", args)
        if isinstance(node, exp.Add | exp.Sub):
            left, right = self._operands(node, relation)
            if left.kind is Kind.TIMESTAMP and right.op == "constant" and right.value.isdigit():
                days = right if isinstance(node, exp.Add) else self._apply("negative", [right])
                return self._apply("add days", [_to_the_second(left), days])
            return self._apply("+" if isinstance(node, exp.Add) else "-", [left, right])
        if isinstance(node, exp.DPipe):
            return _never_empty(self._apply("join", self._operands(node, relation)))
        if isinstance(node, exp.Trim | exp.Substring):
            return _never_empty(self._standard(node, relation))
        return None

    def _assigned(self, term: Term, column: Column) -> Term:
        kind = column.type.kind
        if term.op == "now" and kind is Kind.TIMESTAMP:
            term = self._hosts_clock if term == _HOSTS_INSTANT else _LOCAL
        if term.kind is Kind.TIMESTAMP and column.type.sql == "DATE":
            term = _to_the_second(term)  # where others would round
        if term.op == "guid" and kind is Kind.TEXT:
            term = Term("hex", (term,), kind)
        return super()._assigned(term, column)

    @cached_property
    def _hosts_clock(self) -> Term:
        """Oracle tells only its host's present offset, so the pipeline must name the zone."""
        zone = self.source.pipeline.timezone
        offset = self.source.session.scalar("SELECT TO_CHAR(SYSTIMESTAMP, 'TZH:TZM') FROM dual")
        if offset.replace(":", "") != f"{datetime.now(ZoneInfo(zone)):%z}":
            raise NotCarried(
                f"the clock of Oracle's host is at {offset}, unlike the pipeline's {zone}. "
                "Set `timezone` to the host's zone"
            )
        log.warning("SYSDATE is taken to be the time in %s, the pipeline's `timezone`.", zone)
        return Term("clock", kind=Kind.TIMESTAMP, value=zone)


def _never_empty(text: Term) -> Term:
    return Term("nullif", (text, constant(Kind.TEXT, "")), Kind.TEXT)


def _to_the_second(time: Term) -> Term:
    whole = time.op in ("second", "day", "add days") or (
        time.op == "constant" and "." not in time.value
    )
    return time if whole else Term("second", (time,), Kind.TIMESTAMP)
