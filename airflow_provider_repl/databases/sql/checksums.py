"""Checksums in SQL. The hash need resist no attacker, so it is MD5 where both sides have that."""

from abc import abstractmethod
from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from airflow_provider_repl.databases.checksums import Checksums
from airflow_provider_repl.databases.sql.syntax import Binds
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.checksums import BUCKET_ROWS, Field, Form, Recipe, Style, Total
from airflow_provider_repl.model.conditions import Condition, InBuckets

if TYPE_CHECKING:
    from airflow_provider_repl.databases.sql.session import Session

_FIELDS_AT_ONCE = 50
"""No spelling but text's is over 65 bytes, so these fit Oracle's 4,000."""
_LONGEST_LIST = 1000


class SqlChecksums(Checksums):
    """Puts rows together and totals them. A dialect spells the values, and names the functions."""

    def __init__(self, session: "Session") -> None:
        self.session = session

    @abstractmethod
    def spelled(self, field: Field, sql: str, recipe: Recipe) -> str:
        """Spell the value `sql` in the field's form, or give NULL for NULL."""

    @abstractmethod
    def hashed(self, text: str, recipe: Recipe) -> str:
        """In lower-case hex."""

    @abstractmethod
    def leading(self, digest: str, digits: int) -> str:
        """Read a digest's first digits as a number. Sixteen may come out signed."""

    def joined(self, texts: Sequence[str]) -> str:
        return " || ".join(texts)

    def total(self, number: str) -> str:
        return f"SUM({number})"

    def sums(
        self, table: Name, recipe: Recipe, buckets: int, conditions: Sequence[Condition]
    ) -> dict[int, Total]:
        session, binds = self.session, Binds()
        query = f"""
            SELECT repl_bucket, COUNT(*), {self.total(self.row_hash("repl_digest", recipe))}
            FROM (SELECT {self.bucket(recipe, buckets)} AS repl_bucket,
                    {self.digest(recipe.fields, recipe)} AS repl_digest
                FROM {session.reader.rows_in(table)}
                WHERE {session.syntax.where(conditions, binds)}) repl_rows
            GROUP BY repl_bucket"""
        return {
            _whole(label): Total(int(rows), _whole(checksum or 0) % 2**64)
            for label, rows, checksum in session.rows(query, binds)
        }

    def within(self, condition: InBuckets) -> str:
        bucket, labels = (
            self.bucket(condition.recipe, condition.buckets.count),
            condition.buckets.labels,
        )
        lists = (labels[n : n + _LONGEST_LIST] for n in range(0, len(labels), _LONGEST_LIST))
        tests = [f"{bucket} IN ({', '.join(f'{label:d}' for label in some)})" for some in lists]
        return " OR ".join(tests) or "1 = 0"

    def bucket(self, recipe: Recipe, count: int) -> str:
        if not recipe.key:
            return "0"
        if recipe.by_value:
            # A label is a multiple of the run's length, as no two dialects divide alike.
            key = self.finite(recipe.key[0])
            return f"COALESCE(MOD({key}, {count * BUCKET_ROWS}) - MOD({key}, {BUCKET_ROWS}), 0)"
        return f"MOD({self.key_hash(recipe)}, {count})"

    def finite(self, field: Field) -> str:
        return self.session.reference(field.column)

    def key_hash(self, recipe: Recipe) -> str:
        return self.leading(self.digest(recipe.key, recipe), 5)

    def row_hash(self, digest: str, recipe: Recipe) -> str:
        return self.leading(digest, 16)

    def digest(self, fields: Sequence[Field], recipe: Recipe) -> str:
        values = [self.or_nothing(field, self._field(field, recipe)) for field in fields]
        while len(values) > _FIELDS_AT_ONCE:
            starts = range(0, len(values), _FIELDS_AT_ONCE)
            values = [self._digest(values[n : n + _FIELDS_AT_ONCE], recipe) for n in starts]
        return self._digest(values, recipe)

    def _digest(self, values: Sequence[str], recipe: Recipe) -> str:
        return self.hashed(self.joined([t for value in values for t in ("','", value)]), recipe)

    def _field(self, field: Field, recipe: Recipe) -> str:
        spelled = self.spelled(field, self.session.reference(field.column), recipe)
        return self.set_apart(spelled, recipe) if field.form is Form.TEXT else spelled

    def or_nothing(self, field: Field, spelled: str) -> str:
        return f"COALESCE({spelled}, '')"

    def set_apart(self, text: str, recipe: Recipe) -> str:
        """Keep text from running into the next field, and tell empty text from NULL."""
        if recipe.style is Style.DIGESTED:
            return self.hashed(text, recipe)
        return self.joined(["'\"'", f"""REPLACE({text}, '"', '""')""", "'\"'"])


def without_zero_fraction(text: str) -> str:
    """Trim a number or a time that is known to have a point."""
    return f"TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM {text}))"


def truth(sql: str) -> str:
    return f"CASE WHEN {sql} THEN '1' WHEN NOT {sql} THEN '0' END"


def _whole(number: object) -> int:
    """Drivers give a large number as an int, a Decimal or text."""
    return int(Decimal(str(number)))
