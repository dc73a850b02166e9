"""MySQL has no MERGE, and ON DUPLICATE KEY would write to whichever row any unique index finds."""

from collections.abc import Sequence

from airflow_provider_repl.databases.sql.session import Session
from airflow_provider_repl.databases.sql.statements import Statements, assigned
from airflow_provider_repl.model.catalog import Column
from airflow_provider_repl.model.types import Kind


class MySqlStatements(Statements):
    """Applies a stage without MERGE, which MySQL lacks."""

    now = "UTC_TIMESTAMP(6)"

    def equal(self, column: Column, left: str, right: str) -> str:
        return f"{left} <=> {right}"

    @classmethod
    def can_compare(cls, session: Session, column: Column) -> bool:
        return True

    def differs(self, columns: Sequence[Column]) -> str:
        """Compare strings by their bytes, whatever their collation."""
        alike = []
        for column in columns:
            sides = self.pair(column)
            if column.type.kind in (Kind.TEXT, Kind.JSON, Kind.OTHER):
                sides = (f"CAST({sides[0]} AS BINARY)", f"CAST({sides[1]} AS BINARY)")
            alike.append(self.equal(column, *sides))
        return f"NOT ({' AND '.join(alike)})"

    def delete(self, condition: str) -> str:
        return f"DELETE t FROM {self._candidates()} WHERE {condition}"

    def update(self, values: dict[str, str], condition: str) -> str:
        return f"UPDATE {self._candidates()} SET {self._assigned(values)} WHERE {condition}"

    def merge(self) -> list[str]:
        names, values = self.new_row()
        match, present = f"{self.same_key()} AND {self.ours()}", f"s.{self.gone} IS NULL"
        insert = (
            f"INSERT INTO {self.live} ({names}) SELECT {values}"
            f" FROM {self.staged} s LEFT JOIN {self.live} t ON {match}"
            f" WHERE {present} AND {self.session.reference(self.mapping.key[0], 't')} IS NULL"
        )
        if not (assignments := self.assignments()):
            return [insert]
        update = (
            f"UPDATE {self.staged} s STRAIGHT_JOIN {self._by_key()} ON {match}"
            f" SET {self._assigned(assignments)} WHERE {present} AND {self.outdated()}"
        )
        return [update, insert]

    def _candidates(self) -> str:
        """Reach `t` through a stage of changes: it names every row that a statement may touch.

        Left to itself, the server would scan the live table, and wait for any row that is locked.
        """
        if self.stage.complete or not self.mapping.mode.unique or self.staged == self.live:
            return f"{self.live} t"
        return f"{self.staged} line STRAIGHT_JOIN {self._by_key()} ON {self.same_key('t', 'line')}"

    def _by_key(self) -> str:
        """Look each row up, even in a table that the server believes small enough to scan."""
        key = {column.name for column in self.mapping.full_key}
        for index in self.mapping.relation.indexes:
            if index.unique and index.plain and set(index.columns) == key:
                return f"{self.live} t FORCE INDEX ({self.session.quote(index.name)})"
        return f"{self.live} t"

    def _assigned(self, values: dict[str, str]) -> str:
        """A column that is left out would take the time, if it is ON UPDATE CURRENT_TIMESTAMP."""
        timed = [c for c in self.mapping.written if c.type.kind in (Kind.TIMESTAMP, Kind.INSTANT)]
        kept = {self.session.reference(c): self.session.reference(c, "t") for c in timed}
        return assigned({f"t.{column}": value for column, value in (kept | values).items()})
