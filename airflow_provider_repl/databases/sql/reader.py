"""Reads rows with SELECT."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from airflow_provider_repl.databases.reader import Reader
from airflow_provider_repl.databases.sql.checksums import SqlChecksums
from airflow_provider_repl.databases.sql.syntax import Binds
from airflow_provider_repl.errors import PermanentError, spell_key
from airflow_provider_repl.model.catalog import Column, Name, Row
from airflow_provider_repl.model.conditions import Condition, HasValue, KeyRange
from airflow_provider_repl.rows.batch import RowBatch

if TYPE_CHECKING:
    from airflow_provider_repl.databases.sql.session import Session

SAMPLE_ROWS = 50


class SqlReader(Reader):
    """Builds every read on `select`, which a dialect gives."""

    hashing: ClassVar[type[SqlChecksums]]
    checksums: SqlChecksums

    def __init__(self, session: "Session") -> None:
        self.session = session
        self.checksums = self.hashing(session)

    @abstractmethod
    def select(
        self, table: Name, columns: Sequence[Column], where: str, binds: Binds
    ) -> Iterator[RowBatch]:
        """Stream the rows that match, in batches of about `BATCH_BYTES`."""

    def rows_in(self, table: Name) -> str:
        """Spell a table for a FROM clause."""
        return self.session.quote(table)

    def read(
        self, table: Name, columns: Sequence[Column], conditions: Sequence[Condition] = ()
    ) -> Iterator[RowBatch]:
        binds: Binds = {}
        return self.select(table, columns, self.session.syntax.where(conditions, binds), binds)

    def first(
        self, table: Name, columns: Sequence[Column], where: str, binds: Binds, skip: int = 0
    ) -> Row | None:
        """Return one row that matches. `where` may end in GROUP BY or ORDER BY."""
        with self.session.transaction():
            batch = RowBatch.join(
                self.select(table, columns, f"{where} {self.session.syntax.one_row(skip)}", binds)
            )
        return next(iter(batch.rows()), None)

    def row_size(self, table: Name, columns: Sequence[Column]) -> int:
        where = f"1 = 1 {self.session.syntax.first_rows(SAMPLE_ROWS)}"
        sizes = [(batch.size, len(batch)) for batch in self.select(table, columns, where, {})]
        return sum(size for size, _ in sizes) // max(1, sum(rows for _, rows in sizes))

    def key_ranges(
        self, table: Name, key: Sequence[Column], rows: int, conditions: Sequence[Condition] = ()
    ) -> Iterator[KeyRange]:
        ends = list(self._every(rows, table, key, conditions))
        return map(partial(KeyRange, key), [None, *ends], [*ends, None])

    def _every(
        self, rows: int, table: Name, key: Sequence[Column], conditions: Sequence[Condition]
    ) -> Iterator[Row]:
        """Yield the last key of every so many rows, each query going on where the last ended."""
        after: Row | None = None
        while True:
            binds: Binds = {}
            where = self.session.syntax.where([*conditions, KeyRange(key, after, None)], binds)
            ordered = f"{where} ORDER BY {self.session.listed(key, self.session.quote(table))}"
            if (after := self.first(table, key, ordered, binds, skip=rows - 1)) is None:
                return
            yield after

    def numbered(
        self,
        rows: int,
        table: Name,
        key: Sequence[Column],
        conditions: Sequence[Condition],
        binds: Binds,
    ) -> str:
        """Spell from FROM on a query for the same keys, in one pass through the key's index."""
        listed, where = self.session.listed(key), self.session.syntax.where(conditions, binds)
        return f"""(
            SELECT {listed}, ROW_NUMBER() OVER (ORDER BY {listed}) AS repl_place
            FROM {self.rows_in(table)} WHERE {where}) repl_keys
            WHERE MOD(repl_place, {rows:d}) = 0 ORDER BY repl_place"""

    def count(
        self, table: Name, among: Sequence[Condition] = (), but: Sequence[Condition] = ()
    ) -> int:
        session, binds = self.session, Binds()
        where = session.syntax.where(among, binds)
        if but:  # NOT would also leave out the rows for which a condition is NULL
            where += f" AND CASE WHEN {session.syntax.where(but, binds)} THEN 0 ELSE 1 END = 1"
        query = f"SELECT COUNT(*) FROM {self.rows_in(table)} WHERE {where}"
        return int(session.scalar(query, binds))

    def has_rows(self, table: Name, conditions: Sequence[Condition]) -> bool:
        binds: Binds = {}
        return bool(self.session.rows(self.any_row(table, conditions, binds), binds))

    def have_rows(self, tables: Sequence[tuple[Name, Sequence[Condition]]]) -> list[bool]:
        binds: Binds = {}
        queries = [self.any_row(table, conditions, binds) for table, conditions in tables]
        return list(map(bool, self.session.rows_of_each(queries, binds)))

    def any_row(self, table: Name, conditions: Sequence[Condition], binds: Binds) -> str:
        """Spell a query that gives one row if any meets the conditions."""
        syntax = self.session.syntax
        where = f"{syntax.where(conditions, binds)} {self._quickest_order(table, conditions)}"
        return f"SELECT 1 AS present FROM {self.rows_in(table)} WHERE {where} {syntax.one_row()}"

    def _quickest_order(self, table: Name, conditions: Sequence[Condition]) -> str:
        return ""

    def greatest(self, table: Name, column: Column, conditions: Sequence[Condition]) -> str | None:
        session, binds = self.session, Binds()
        where = session.syntax.where([*conditions, HasValue(column)], binds)
        order = f"ORDER BY {session.reference(column, session.quote(table))} DESC"
        (value,) = self.first(table, [column], f"{where} {order}", binds) or [None]
        return value

    def try_reading(
        self, table: Name, columns: Sequence[Column], conditions: Sequence[Condition] = ()
    ) -> None:
        binds: Binds = {}
        where = self.session.syntax.where(conditions, binds)
        self.first(table, columns, f"{where} AND 1 = 0", binds)

    def refuse_false_key(
        self, label: str, table: Name, key: Sequence[Column], conditions: Sequence[Condition]
    ) -> None:
        session, binds = self.session, Binds()
        where = session.syntax.where(conditions, binds)
        null = " OR ".join(f"{session.reference(column)} IS NULL" for column in key)
        faults = {
            "a row has NULL in it": f"{where} AND ({null})",
            "rows share it": f"{where} GROUP BY {session.listed(key)} HAVING COUNT(*) > 1",
        }
        for fault, query in faults.items():
            if found := self.first(table, key, query, binds):
                pairs = zip(key, found, strict=True)
                values = spell_key((c.name, "(masked)" if c.hashed else v) for c, v in pairs)
                raise PermanentError(
                    f"{label}: the declared key is no key: {fault} ({values}). "
                    "Correct the rows, declare another key, or remove `key`."
                )
