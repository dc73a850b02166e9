"""The statements that apply a stage, in SQL that both Db2s accept.

On z/OS, MERGE reads a table only if the driver's packages were bound for version 12 or later.
"""

from collections.abc import Sequence

from airflow_provider_repl.databases.sql.statements import Statements
from airflow_provider_repl.model.catalog import Column
from airflow_provider_repl.model.types import Kind


class Db2Statements(Statements):
    """Applies a stage in SQL that both kinds of Db2 take."""

    now = "CURRENT TIMESTAMP - CURRENT TIMEZONE"

    def equal(self, column: Column, left: str, right: str) -> str:
        """Db2 pads the shorter of two strings with blanks before it compares them."""
        equal = super().equal(column, left, right)
        if not column.type.ignores_padding:
            return equal
        return f"{equal} AND ({left} IS NULL OR LENGTH({left}) = LENGTH({right}))"

    def same_key(self, left: str = "t", right: str = "s") -> str:
        """Text that ends in a blank never gets this far as a key, but FOR BIT DATA can."""
        padded = [
            c for c in self.mapping.key if c.type.kind is Kind.BINARY and c.type.ignores_padding
        ]
        exact = [self.equal(column, *self.pair(column, left, right)) for column in padded]
        return " AND ".join([super().same_key(left, right), *exact])

    def merge(self) -> list[str]:
        present = f"s.{self.gone} IS NULL"
        live = f"SELECT 1 FROM {self.live} t WHERE {self.same_key()} AND {self.ours()}"
        insert = f"{self.insert()} AND NOT EXISTS ({live})"
        changes = [self._from_line(self.updated)] if self.updated else []
        if flag := self.mapping.deleted_at:
            changes.append(f"{self.session.reference(flag)} = NULL")
        if not changes:
            return [insert]
        changes += [f"{column} = {now}" for column, now in self.stamp().items()]
        outdated = f"{self.ours()} AND {self.has_line(f'{present} AND {self.outdated()}')}"
        return [f"UPDATE {self.live} t SET {', '.join(changes)} WHERE {outdated}", insert]

    def _from_line(self, columns: Sequence[Column]) -> str:
        listed = self.session.listed
        return (
            f"({listed(columns)}) = (SELECT {listed(columns, 's')} FROM {self.staged} s"
            f" WHERE {self.same_key()} AND s.{self.gone} IS NULL)"
        )
