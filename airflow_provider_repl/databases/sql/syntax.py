"""Turns conditions and values into SQL."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from airflow_provider_repl.model.catalog import Column, Row
from airflow_provider_repl.model.conditions import (
    Between,
    Bound,
    Condition,
    HasValue,
    InBuckets,
    KeyRange,
    OneOf,
    Verbatim,
    Within,
)

if TYPE_CHECKING:
    from airflow_provider_repl.databases.sql.session import Session

Binds = dict[str, Any]


class Syntax(ABC):
    """Spells conditions in standard SQL, with every value bound. A dialect overrides parts."""

    def __init__(self, session: "Session") -> None:
        self.session = session

    def operand(self, column: Column, alias: str = "") -> str:
        """Refer to a column that is to be compared."""
        return self.session.reference(column, alias)

    @abstractmethod
    def bind(self, column: Column, value: str, binds: Binds) -> str:
        """Return SQL for a value of the column's type, adding to `binds` what it needs."""

    def text(self, value: str) -> str:
        """Spell text for DDL, which takes no binds."""
        return "'" + value.replace("'", "''") + "'"

    def one_row(self, skip: int = 0) -> str:
        return f"OFFSET {skip} ROWS FETCH NEXT 1 ROWS ONLY" if skip else "FETCH FIRST 1 ROWS ONLY"

    def first_rows(self, count: int) -> str:
        return f"FETCH FIRST {count:d} ROWS ONLY"

    def where(self, conditions: Sequence[Condition], binds: Binds, alias: str = "") -> str:
        terms = [term for each in conditions for term in self._terms(each, binds, alias)]
        return " AND ".join(f"({term})" for term in terms) or "1 = 1"

    def _terms(self, condition: Condition, binds: Binds, alias: str) -> Iterator[str]:
        match condition:
            case Verbatim(sql):
                yield f"\n{sql}\n"  # it may end in a comment
            case Between(column, low, high, bytewise):
                left = self.operand(column, alias)
                left = self.bytewise(column, left) if bytewise else left
                for operator, value in ((">=", low), ("<=", high)):
                    if value is not None:
                        yield f"{left} {operator} {self.bind(column, value, binds)}"
            case OneOf(columns, rows):
                yield " OR ".join(self._equals(columns, row, binds, alias) for row in rows)
            case HasValue(column):
                yield f"{self.session.reference(column, alias)} IS NOT NULL"
            case KeyRange():
                yield from self._range(condition, binds)
            case Within(bounds):
                yield " OR ".join(self._holds(*each, binds, alias) for each in bounds)
            case InBuckets():
                yield self.session.reader.checksums.within(condition)
            case _:
                raise NotImplementedError(condition)

    def _range(self, keys: KeyRange, binds: Binds) -> Iterator[str]:
        columns, after, upto = keys.columns, keys.after, keys.upto
        # An index finds both ends only by the column in which they first differ.
        while after and upto and after[0] == upto[0] and columns[1:]:
            yield self._equals(columns[:1], after[:1], binds)
            columns, after, upto = columns[1:], after[1:], upto[1:]
        if after is not None:
            yield self.beyond(columns, after, binds)
        if upto is not None:
            yield self.within(columns, upto, binds)

    def _holds(self, column: Column, bound: Bound, binds: Binds, alias: str) -> str:
        if bound.values:
            return self.where([OneOf([column], [[value] for value in bound.values])], binds, alias)
        left, above = self.operand(column, alias), [Between(column, bound.low, None)]
        if bound.high is None:
            return f"{self.where(above, binds, alias)} OR {left} IS NULL"
        return (
            f"{self.where(above, binds, alias)} AND {left} < {self.bind(column, bound.high, binds)}"
        )

    def _equals(self, columns: Sequence[Column], row: Row, binds: Binds, alias: str = "") -> str:
        return " AND ".join(
            self.operand(column, alias)
            + (" IS NULL" if value is None else f" = {self.bind(column, value, binds)}")
            for column, value in zip(columns, row, strict=True)
        )

    def bytewise(self, column: Column, sql: str) -> str:
        return sql

    def beyond(self, key: Sequence[Column], row: Row, binds: Binds) -> str:
        return self._compare(key, row, binds, ">", ">")

    def within(self, key: Sequence[Column], row: Row, binds: Binds) -> str:
        return self._compare(key, row, binds, "<", "<=")

    def _compare(
        self, key: Sequence[Column], row: Row, binds: Binds, strict: str, last: str
    ) -> str:
        """Spell out a comparison of row values, leading with a bound that an index can use."""
        column, value = self.session.reference(key[0]), self.bind(key[0], row[0] or "", binds)
        if len(key) == 1:
            return f"{column} {last} {value}"
        rest = self._compare(key[1:], row[1:], binds, strict, last)
        return f"{column} {strict}= {value} AND ({column} {strict} {value} OR {rest})"
