"""Adds to an Oracle schema."""

from functools import cached_property
from types import MappingProxyType

from airflow_provider_repl.databases.oracle.session import OracleSession
from airflow_provider_repl.databases.schema import Manner, Statement
from airflow_provider_repl.databases.sql.schema.writer import FUNCTIONS, LOGIC, SqlSchemaWriter
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.schema import (
    Check,
    Default,
    IndexObject,
    NotCarried,
    NotNull,
    Nulls,
    Reference,
    SchemaObject,
    SequenceObject,
    Unique,
)
from airflow_provider_repl.model.terms import Term
from airflow_provider_repl.model.types import Kind

_ONLINE = "SELECT 1 FROM v$option WHERE parameter = 'Online Index Build' AND value = 'TRUE'"


class OracleSchemaWriter(SqlSchemaWriter):
    """No column that exists can become an identity here, so a sequence and a default stand in."""

    session: OracleSession
    dialect = "oracle"
    null_rules = (Nulls.ALL,)
    allows_twins = False
    indexes_expressions = True
    # TRIM and SUBSTR are missing, as an empty result would be NULL.
    spelling = MappingProxyType(
        {
            **LOGIC,
            **FUNCTIONS,
            "now": "SYSTIMESTAMP",
            "local": "LOCALTIMESTAMP",
            "clock": "SYS_EXTRACT_UTC(SYSTIMESTAMP)",  # no other kind of source knows another zone
            "day": "TRUNC(CAST({0} AS DATE))",
        }
    )

    def _constant(self, term: Term) -> str:
        if term.kind is Kind.BOOLEAN and self.session.catalog.release >= 23:
            return "TRUE" if term.value == "t" else "FALSE"
        if term.kind in (Kind.DATE, Kind.TIMESTAMP):
            return f"{term.kind.upper()} {self._text(term.value)}"
        if not term.value:
            raise NotCarried("an empty string is NULL on the target")
        return super()._constant(term)

    def _next(self, sequence: Name) -> str:
        return f"{self.quote(sequence)}.NEXTVAL"

    def _normal(self, within: SchemaObject, sql: str) -> str:
        return super()._normal(within, sql.replace('."NEXTVAL"', ".NEXTVAL"))

    def _create_sequence(self, wanted: SequenceObject) -> str:
        # The usual cache may hold more than one whole cycle, which Oracle refuses.
        return super()._create_sequence(wanted) + (" NOCACHE" if wanted.counter.cycles else "")

    def _add_not_null(self, wanted: NotNull) -> list[Statement]:
        listed = ", ".join(f"{self.quote(name)} NOT NULL" for name in wanted.columns)
        return [self._alter(wanted, f"MODIFY ({listed})")]

    def _drop_not_null(self, found: NotNull) -> Statement:
        return self._alter(found, f"MODIFY ({self.quote(found.name)} NULL)")

    def _add_default(self, wanted: Default) -> Statement:
        return self._alter(
            wanted, f"MODIFY ({self.quote(wanted.name)} DEFAULT {wanted.expression})"
        )

    def _add_index(self, wanted: IndexObject, begun: SchemaObject | None) -> list[Statement]:
        unusable = [self._drop_index(wanted)] if begun and not begun.valid else []
        if isinstance(wanted, Unique) or not self._builds_online:
            return unusable + super()._add_index(wanted, begun)
        return [*unusable, Statement(f"{self._create_index(wanted)} ONLINE", Manner.ONLINE)]

    @cached_property
    def _builds_online(self) -> bool:
        return bool(self.session.rows(_ONLINE))

    def _add_constraint(
        self, wanted: Check | Reference, begun: SchemaObject | None
    ) -> list[Statement]:
        adding = self._add(wanted, f"{self._rule(wanted)} ENABLE NOVALIDATE")
        checking = f"MODIFY CONSTRAINT {self.quote(wanted.name)} VALIDATE"
        later = [self._alter(wanted, checking, Manner.ONLINE)] if wanted.valid else []
        return later if begun else [adding, *later]
