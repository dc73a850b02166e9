"""An expression as a tree that means the same whichever database reads or spells it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from airflow_provider_repl.model.catalog import Column, Name
from airflow_provider_repl.model.types import Kind

COMPARISONS = ("=", "<>", "<", "<=", ">", ">=", "in", "between")
_CONDITIONS = (*COMPARISONS, "and", "or", "not", "is null", "like")


@dataclass(frozen=True)
class Term:
    """One operation and its operands. NULL and the empty string are two values, as in standard SQL.

    Most operations have their names from SQL. The others are:

    - `constant`, `column` and `next`, which is a sequence's next number;
    - `if`: a CASE with one condition; `join`: text put together, with NULL counting as empty;
    - `now`: the instant; `local`: the session's wall clock; `clock`: that of the zone in `value`;
    - `second` and `day`, which cut a time short, and `add days`;
    - `guid`: 16 bytes that are never repeated; `hex`: bytes in upper-case hexadecimal;
    - `verbatim`: pieces of `sql` between columns and sequences, for the same kind of database.
    """

    op: str
    args: tuple["Term", ...] = ()
    kind: Kind | None = None
    """None for NULL and for a condition. Every exact number is DECIMAL."""
    value: str = ""
    column: Column | None = None
    sequence: Name | None = None

    @property
    def is_condition(self) -> bool:
        return self.op in _CONDITIONS

    def walk(self) -> Iterator["Term"]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    def mapped(
        self, column: Callable[[Column], Column], sequence: Callable[[Name], Name]
    ) -> "Term":
        return replace(
            self,
            args=tuple(arg.mapped(column, sequence) for arg in self.args),
            column=self.column and column(self.column),
            sequence=self.sequence and sequence(self.sequence),
        )


NULL = Term("null")


def constant(kind: Kind, value: str) -> Term:
    """:param value: spelled as `Kind` says"""
    return Term("constant", kind=kind, value=value)


def family(kind: Kind) -> Kind:
    """Return the kind of a term that reads a column of this kind."""
    return Kind.DECIMAL if kind is Kind.INTEGER else kind
