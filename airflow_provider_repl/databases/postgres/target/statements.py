"""Where PostgreSQL's statements differ from the standard ones."""

from collections.abc import Sequence

from airflow_provider_repl.databases.postgres.session import PostgresSession
from airflow_provider_repl.databases.sql.session import Session
from airflow_provider_repl.databases.sql.statements import Statements
from airflow_provider_repl.model.catalog import Column


class PostgresStatements(Statements):
    """Compares rows by their bytes, so that any type will do."""

    session: PostgresSession
    now = "statement_timestamp()"  # the transaction began before it had the table's lock
    overriding = "OVERRIDING SYSTEM VALUE"

    def equal(self, column: Column, left: str, right: str) -> str:
        return self.session.syntax.equal(column, left, right)

    @classmethod
    def can_compare(cls, session: Session, column: Column) -> bool:
        return True

    def differs(self, columns: Sequence[Column]) -> str:
        """Compare bytes: that works for every type, and tells 1.0 from 1.00."""
        live = ", ".join(f"{self.session.reference(c, 't')}::{c.type.sql}" for c in columns)
        return f"record_image_ne(ROW({live}), ROW({self.session.listed(columns, 's')}))"

    @property
    def updated(self) -> list[Column]:
        """A key that is equal but spelled anew, `Bob` for `bob`, is written too."""
        respelled = [c for c in self.mapping.key if c.type.loose and c in self.mapping.written]
        return super().updated + respelled
