"""Reads an expression by sqlglot, and accepts only what means the same on every database.

sqlglot could also write the target's SQL, but it goes by a function's name, whatever the types,
collations and NULLs. So it only parses here.
"""

import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any, ClassVar

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from airflow_provider_repl.databases.schema import Interpreter
from airflow_provider_repl.model.catalog import Column, Name, Relation
from airflow_provider_repl.model.schema import NotCarried
from airflow_provider_repl.model.terms import COMPARISONS, NULL, Term, constant, family
from airflow_provider_repl.model.types import Kind

Node = Any
NUMBER = re.compile(r"-?\d+(\.\d+)?")
MOMENT = re.compile(r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d{1,6})?)?")

_OPERATIONS: dict[type, str] = {
    exp.EQ: "=",
    exp.NEQ: "<>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
    exp.In: "in",
    exp.Between: "between",
    exp.Like: "like",
    exp.Is: "is null",
    exp.And: "and",
    exp.Or: "or",
    exp.Not: "not",
    exp.Coalesce: "coalesce",
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Mod: "mod",
    exp.Neg: "negative",
    exp.Abs: "abs",
    exp.Round: "round",
    exp.Upper: "upper",
    exp.Lower: "lower",
    exp.Length: "length",
    exp.Trim: "trim",
    exp.Substring: "substr",
    exp.DPipe: "||",
}
_N, _T = Kind.DECIMAL, Kind.TEXT
_SIGNATURES: dict[str, tuple[tuple[Kind, ...], Kind | None]] = {
    **dict.fromkeys(("+", "-", "*", "mod", "round"), ((_N, _N), _N)),
    **dict.fromkeys(("negative", "abs", "trunc"), ((_N,), _N)),
    **dict.fromkeys(("upper", "lower", "trim"), ((_T,), _T)),
    **dict.fromkeys(("||", "join"), ((_T, _T), _T)),
    "length": ((_T,), _N),
    "substr": ((_T, _N, _N), _T),
    "like": ((_T, _T), None),
    "day": ((Kind.TIMESTAMP,), Kind.TIMESTAMP),
    "add days": ((Kind.TIMESTAMP, _N), Kind.TIMESTAMP),
}
# Past the first operand, these agree only on some constants. Oracle's MOD(n, 0) is n, say.
_CONSTANT_OPERANDS = {
    "mod": r"[1-9]\d*",
    "round": r"\d",
    "substr": r"[1-9]\d*",
    "like": r"[^\\]*",
}
# What sqlglot notes on a node without changing what it computes.
_REMARKS = {"negate", "safe", "is_nvl", "casts_non_integer_decimals"}
_ORDERED = (Kind.DECIMAL, Kind.FLOAT, Kind.TIMESTAMP, Kind.INSTANT)


class Unknown(Exception):
    """An operation is not known to mean the same everywhere, with these operands."""


class SqlInterpreter(Interpreter):
    """A dialect adds its own spellings, and says where its meaning differs from the standard's."""

    dialect: ClassVar[str]
    """As sqlglot names it."""
    pieces: ClassVar[re.Pattern[str]]
    """Matches a possible `column`, a `sequence`, a `comment`, and whatever could pass for one."""

    @abstractmethod
    def _stored(self, name: str) -> str:
        """Return a name, quoted or not, as the catalog has it."""

    @abstractmethod
    def _sequence(self, name: str, relation: Relation) -> Name: ...

    @abstractmethod
    def _own(self, node: Node, relation: Relation) -> Term | None:
        """Read a node that only this dialect has, or means in its own way."""

    def verbatim(self, sql: str, relation: Relation) -> Term:
        columns, terms, done = {c.name: c for c in relation.columns}, list[Term](), 0
        for found in self.pieces.finditer(sql):
            if found.lastgroup == "sequence":
                term = Term("next", sequence=self._sequence(found["sequence"], relation))
            elif found.lastgroup == "column" and self._stored(found[0]) in columns:
                term = Term("column", column=columns[self._stored(found[0])])
            elif found.lastgroup == "comment":
                term = Term("sql", value=" ")
            else:
                continue
            terms += [Term("sql", value=sql[done : found.start()]), term]
            done = found.end()
        return Term("verbatim", (*terms, Term("sql", value=sql[done:])))

    def meaning(self, sql: str, relation: Relation, into: Column | None = None) -> Term:
        try:
            tree = sqlglot.parse_one(sql, read=self.dialect)
        except SqlglotError:
            raise NotCarried("its expression cannot be read") from None
        term = self._term(tree, relation)
        return self._assigned(term, into) if into and term != NULL else term

    def _term(self, node: Node, relation: Relation) -> Term:
        try:
            term = self._own(node, relation) or self._standard(node, relation)
        except Unknown:
            spelled = node.sql(self.dialect, comments=False)
            raise NotCarried(f"{spelled} is not known to mean the same on the target") from None
        return Term("not", (term,)) if node.args.get("negate") else term

    def _standard(self, node: Node, relation: Relation) -> Term:
        match node:
            case exp.Paren():
                return self._term(node.this, relation)
            case exp.Null():
                return NULL
            case exp.Boolean():
                return constant(Kind.BOOLEAN, "t" if node.this else "f")
            case exp.Literal() if node.is_string:
                return constant(Kind.TEXT, node.this)
            case exp.Literal():
                return constant(Kind.DECIMAL, f"{Decimal(node.this):f}")
            case exp.Column() if not node.table:
                name = self._stored(node.sql(self.dialect, comments=False))
                if column := next((c for c in relation.columns if c.name == name), None):
                    return Term("column", kind=family(column.type.kind), column=column)
            case exp.Case():
                return self._case(node, relation)
            case _ if type(node) in _OPERATIONS:
                return self._apply(_OPERATIONS[type(node)], self._operands(node, relation))
        raise Unknown

    def _operands(self, node: Node, relation: Relation) -> list[Term]:
        given = [node.args.get(name) for name in node.arg_types if name not in _REMARKS]
        nodes = [each for arg in given if arg for each in (arg if isinstance(arg, list) else [arg])]
        if not all(isinstance(each, exp.Expression) for each in nodes):
            raise Unknown  # an option, as in TRIM(LEADING ...)
        return [self._term(each, relation) for each in nodes]

    def _case(self, node: Node, relation: Relation) -> Term:
        term = self._term(node.args["default"], relation) if node.args.get("default") else NULL
        for branch in reversed(node.args["ifs"]):
            when = self._term(branch.this, relation)
            if node.this:
                when = self._apply("=", [self._term(node.this, relation), when])
            then = self._term(branch.args["true"], relation)
            term = Term("if", (as_condition(when), then, term), _common_kind([then, term]))
        return term

    def _apply(self, op: str, args: Sequence[Term]) -> Term:
        if op in ("and", "or", "not"):
            return Term(op, tuple(map(as_condition, args)))
        if op in COMPARISONS:
            return _comparison(op, args)
        if op == "coalesce":
            return Term(op, tuple(args), _common_kind(args))
        if op == "is null":
            if args[1] != NULL or args[0].is_condition:
                raise Unknown
            return Term(op, (args[0],))
        if op == "negative" and args[0].op == "constant" and args[0].kind is Kind.DECIMAL:
            return constant(Kind.DECIMAL, f"{Decimal(args[0].value).copy_negate():f}")
        if op == "round" and len(args) == 1:
            args = [*args, constant(Kind.DECIMAL, "0")]
        return _call(op, args)

    def _assigned(self, term: Term, column: Column) -> Term:
        """Spell out the conversion that storing a value in a column makes."""
        kind, fixed = family(column.type.kind), term.op == "constant"
        if term.op == "now" and kind in (Kind.TIMESTAMP, Kind.DATE):
            term = Term("local", kind=Kind.TIMESTAMP)
        if term.kind is Kind.TIMESTAMP and kind is Kind.DATE and not fixed:
            return Term("day", (term,), kind)
        if fixed and {term.kind, kind} in ({_N, _T}, {_N, Kind.FLOAT}):
            # Between numbers and text, only whole numbers are read and written alike everywhere.
            spelled = r"0|-?[1-9]\d*" if _T in (term.kind, kind) else NUMBER.pattern
            term = constant(kind, term.value) if re.fullmatch(spelled, term.value) else term
        if fixed and term.kind is Kind.TEXT and kind in (Kind.JSON, Kind.UUID):
            return term
        if fixed and term.kind is Kind.TEXT and column.type.padded:
            return _padded(term, column)
        if term.kind is not kind or (column.type.padded and term.op != "hex"):
            raise NotCarried(f"its conversion to {column.type.sql} may differ on the target")
        return term


def moment(text: str, kind: Kind = Kind.TIMESTAMP) -> Term:
    if not MOMENT.fullmatch(text):
        raise Unknown
    timed = kind is Kind.TIMESTAMP and " " not in text
    return constant(kind, f"{text} 00:00:00" if timed else text)


def as_condition(term: Term) -> Term:
    """Most databases keep a truth value as a number, which is no condition."""
    if term.is_condition:
        return term
    return _comparison("=", [term, constant(Kind.BOOLEAN, "t")])


def _call(op: str, args: Sequence[Term]) -> Term:
    kinds, result = _SIGNATURES[op]
    if tuple(_common_kind([arg]) for arg in args) != kinds:
        raise Unknown
    if (allowed := _CONSTANT_OPERANDS.get(op)) and not all(
        arg.op == "constant" and re.fullmatch(allowed, arg.value) for arg in args[1:]
    ):
        raise Unknown
    return Term(op, tuple(args), result)


def _common_kind(terms: Sequence[Term]) -> Kind | None:
    """Return the one kind that these values have. Every database converts in its own way."""
    kinds = {term.kind for term in terms if term != NULL}
    types = [term.column.type for term in terms if term.column]
    peculiar = any(t.padded or t.large or (t.loose and t.kind is Kind.TEXT) for t in types)
    if peculiar or len(kinds) > 1 or kinds & {None, Kind.OTHER, Kind.JSON, Kind.INTERVAL}:
        raise Unknown
    return next(iter(kinds), None)


def _comparison(op: str, args: Sequence[Term]) -> Term:
    first, *others = args
    fixed = all(other.op == "constant" for other in others)
    if fixed and first.column and first.column.type.padded and not first.column.type.loose:
        others = [_padded(other, first.column) for other in others]
        kind = _common_kind([replace(first, column=None), *others])
    elif fixed and first.kind is Kind.FLOAT:
        # A fraction would be rounded to the column's precision by some, and not by others.
        if not all(o.kind is _N and re.fullmatch(r"-?\d{1,7}", o.value) for o in others):
            raise Unknown
        kind = Kind.FLOAT
    else:
        kind = _common_kind([replace(a, kind=Kind.TIMESTAMP) if _is_date(a) else a for a in args])
    if op not in ("=", "<>", "in") and kind not in _ORDERED:
        raise Unknown  # text sorts by its collation
    return Term(op, (first, *others))


def _is_date(term: Term) -> bool:
    return term.kind is Kind.DATE


def _padded(text: Term, column: Column) -> Term:
    """Fill a constant up as the column's values are, since not every target ignores the blanks."""
    if text.kind is not Kind.TEXT or (column.type.in_bytes and not text.value.isascii()):
        raise NotCarried(f"the blanks that fill {column.name} may count otherwise on the target")
    return replace(text, value=text.value.rstrip(" ").ljust(column.type.length or 0))
