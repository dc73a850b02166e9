"""Oracle's spelling of the statements that apply a stage."""

from collections.abc import Sequence

from airflow_provider_repl.databases.oracle.session import OracleSession
from airflow_provider_repl.databases.oracle.values import codec
from airflow_provider_repl.databases.sql.session import Session
from airflow_provider_repl.databases.sql.statements import Statements, assigned
from airflow_provider_repl.databases.sql.syntax import Binds
from airflow_provider_repl.model.catalog import Column
from airflow_provider_repl.model.mapping import Stage


class OracleStatements(Statements):
    """Applies a stage in Oracle's SQL."""

    session: OracleSession

    def __init__(self, session: OracleSession, stage: Stage, binds: Binds | None = None) -> None:
        super().__init__(session, stage, binds)
        # Oracle keeps one plan for each text. That of a large drain would scan the live table.
        digits = len(str(session.table_sizes.get(stage.table, 0)))
        self.staged += f" /* under 1e{digits} rows */"

    def equal(self, column: Column, left: str, right: str) -> str:
        return self.session.syntax.equal(column, left, right)

    @classmethod
    def can_compare(cls, session: Session, column: Column) -> bool:
        assert isinstance(session, OracleSession)
        if column.type.large and not column.type.loose:
            return bool(codec(column).lob) and session.catalog.has_dbms_lob
        return not column.type.loose

    def differs(self, columns: Sequence[Column]) -> str:
        if not all(self.can_compare(self.session, column) for column in columns):
            return "1 = 1"
        alike = " AND ".join(self.session.syntax.same(c, *self.pair(c)) for c in columns)
        return f"CASE WHEN {alike} THEN 0 ELSE 1 END = 1"

    def same_key(self, left: str = "t", right: str = "s") -> str:
        """MERGE cannot update its key, so `Bob` replaces `bob` even where the two are equal."""
        loose = [self.pair(c, left, right) for c in self.mapping.key if c.type.loose]
        exact = [
            f"{one} COLLATE BINARY = {other}" for one, other in loose if self.mapping.mode.unique
        ]
        return " AND ".join([super().same_key(left, right), *exact])

    def merge(self) -> list[str]:
        names, values = self.new_row()
        assignments = self.assignments()
        update = f"WHEN MATCHED THEN UPDATE SET {assigned(assignments)} WHERE {self.outdated()}"
        merge = (
            f"MERGE INTO {self.live} t"
            f" USING (SELECT * FROM {self.staged} WHERE {self.gone} IS NULL) s"
            f" ON ({self.same_key()} AND {self.ours()}) {update if assignments else ''}"
            f" WHEN NOT MATCHED THEN INSERT ({names}) VALUES ({values})"
        )
        return [merge]
