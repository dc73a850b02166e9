"""Tells whether a catalog's rendering of an expression is the one that we gave it."""

import re
from decimal import Decimal
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

_OPPOSITES: dict[type, type] = {exp.EQ: exp.NEQ, exp.LT: exp.GTE, exp.GT: exp.LTE, exp.And: exp.Or}
_OPPOSITES |= {other: one for one, other in _OPPOSITES.items()}
_NO_FRACTION = re.compile(r"(?<=^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)\.0+$")


def canonical(sql: str, dialect: str | None) -> str:
    """Leave out what servers change: brackets, quotes, the place of NOT, a constant's type."""
    try:
        return _shape(sqlglot.parse_one(sql, read=dialect))
    except SqlglotError:
        return sql


def _shape(node: Any, negated: bool = False) -> str:
    if isinstance(node, list):
        return ", ".join(map(_shape, node))
    if not isinstance(node, exp.Expression):
        return str(node)
    if isinstance(node, exp.Paren | exp.Not):
        return _shape(node.this, negated != isinstance(node, exp.Not))
    negated ^= bool(node.args.get("negate"))
    kind = _OPPOSITES.get(type(node), type(node)) if negated else type(node)
    if isinstance(node, exp.And | exp.Or):
        sides = (_shape(side, negated) for side in (node.this, node.expression))
        start = f"{kind.__name__}("
        inner = (side[len(start) : -1] if side.startswith(start) else side for side in sides)
        return f"{start}{', '.join(inner)})"
    given = sorted((name, arg) for name, arg in node.args.items() if arg and name != "negate")
    shape = _leaf(node) or f"{kind.__name__}({', '.join(f'{n}={_shape(a)}' for n, a in given)})"
    return f"not {shape}" if negated and kind is type(node) else shape


def _leaf(node: Any) -> str | None:
    match node:
        case exp.Identifier():
            return repr(node.name if node.quoted else node.name.upper())
        case exp.Literal() if node.is_string:
            return f"text {_NO_FRACTION.sub('', node.this)!r}"
        case exp.Literal():
            return "{}/{}".format(*Decimal(node.this).as_integer_ratio())
        case exp.Introducer():
            return _shape(node.expression)
        case exp.Cast() if node.this.is_number or (
            node.this.is_string and node.is_type("timestamp", "date")
        ):
            return _shape(node.this)
        case exp.Anonymous():
            return f"{node.name.upper()}({_shape(node.expressions)})"
    return None
