"""Adds to a MySQL or MariaDB schema."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from types import MappingProxyType
from typing import cast

from airflow_provider_repl.databases.mysql.schema.reader import AUTO_INCREMENT, text_literal
from airflow_provider_repl.databases.mysql.session import MySqlSession
from airflow_provider_repl.databases.mysql.target import limits
from airflow_provider_repl.databases.mysql.target.definitions import MySqlDefinitions
from airflow_provider_repl.databases.schema import Manner, Statement
from airflow_provider_repl.databases.sql.schema.writer import (
    FUNCTIONS,
    GREATEST,
    LEAST,
    LOGIC,
    SqlSchemaWriter,
)
from airflow_provider_repl.databases.sql.target import SqlTarget
from airflow_provider_repl.model.catalog import Column, Name
from airflow_provider_repl.model.schema import (
    Check,
    Comment,
    Default,
    Identity,
    IndexObject,
    NotCarried,
    NotNull,
    Nulls,
    PrimaryKey,
    Reference,
    SchemaObject,
    SequenceObject,
    Unique,
)
from airflow_provider_repl.model.terms import Term
from airflow_provider_repl.model.types import Kind

_CONSTANT = re.compile(r"-?[\d.]+|'.*'", re.DOTALL)
_NULLITY = re.compile(r"^( NOT NULL| NULL)?( DEFAULT NULL)?")


class MySqlSchemaWriter(SqlSchemaWriter):
    """MODIFY forgets whatever it does not repeat, so each builds on the one before it."""

    session: MySqlSession
    dialect = "mysql"
    null_rules = (Nulls.ANY,)
    acts_on_update = compares_lobs = True
    spelling = MappingProxyType(
        {
            **LOGIC,
            **FUNCTIONS,
            **{op: f"(({{0}} + 0.0) {op} {{1}})" for op in "+-*"},  # an integer would overflow
            "length": "CHAR_LENGTH({0})",
            "trunc": "TRUNCATE({0}, 0)",
            "now": "UTC_TIMESTAMP(6)",  # an instant is stored in UTC
            "clock": "UTC_TIMESTAMP(6)",
            "local": "CURRENT_TIMESTAMP(6)",
            "day": "CAST({0} AS DATE)",
        }
    )

    def __init__(self, target: SqlTarget) -> None:
        super().__init__(target)
        self._attributes: dict[tuple[Name, str], str] = {}

    def spell(self, term: Term) -> str:
        if term.op == "clock" and term.value != "UTC":
            raise NotCarried(f"a default cannot tell the time in {term.value} on this target")
        if term.op == "second" and term.args[0].op in ("clock", "local"):
            return self.spell(term.args[0]).replace("(6)", "()")
        column = term.args[0].column if term.args else None
        if column and _strips_blanks(column):
            term = replace(
                term, args=tuple(replace(a, value=a.value.rstrip(" ")) for a in term.args)
            )
        return super().spell(term)

    def _text(self, value: str) -> str:
        return text_literal(value)

    def _next(self, sequence: Name) -> str:
        return f"NEXTVAL({self.quote(sequence)})"

    def _normal(self, within: SchemaObject, sql: str) -> str:
        sql = re.sub(
            r"'(?:[^'\\]|\\.)*'|(now)\(", lambda m: "current_timestamp(" if m[1] else m[0], sql
        )
        return super()._normal(within, sql)

    # What the target can have

    def adapt(self, wanted: SchemaObject) -> list[SchemaObject]:
        if isinstance(wanted, Default) and _strips_blanks(self._column(wanted.owner, wanted.name)):
            return [replace(wanted, expression=re.sub(r" +'$", "'", wanted.expression))]
        if not isinstance(wanted, SequenceObject):
            return super().adapt(wanted)
        if not self.session.mariadb:
            raise NotCarried("MySQL has no sequences. For a key, use AUTO_INCREMENT")
        return [replace(wanted, counter=wanted.counter.within(LEAST + 1, GREATEST - 1))]

    def _adapt_identity(self, wanted: Identity) -> list[SchemaObject]:
        key, counter = self._relation(wanted.owner).primary_key, wanted.counter
        whole = self._column(wanted.owner, wanted.name).type.kind is Kind.INTEGER
        leads = key and key.columns[0] == wanted.name
        if whole and leads and counter.increment == 1 and not counter.cycles:
            return [
                replace(wanted, always=False, counter=AUTO_INCREMENT),
                *self._not_always(wanted),
            ]
        return super()._adapt_identity(wanted)

    def _adapt_index(self, wanted: IndexObject) -> list[SchemaObject]:
        if isinstance(wanted, PrimaryKey):
            return [replace(wanted, name="PRIMARY")]
        super()._adapt_index(wanted)
        if wanted.unique and self._prefixes(wanted):
            raise NotCarried("its columns are too long for a unique index. See `types`")
        return [wanted.index if isinstance(wanted, Unique) else wanted]

    def _prefixes(self, index: IndexObject) -> dict[str, int]:
        names = (part.column for part in index.parts)
        return dict(limits.shortened({n: self._column(index.owner, n).type.sql for n in names}))

    # Statements

    def _add_not_null(self, wanted: NotNull) -> list[Statement]:
        actions = (
            self._modified(wanted.owner, name, lambda old: _NULLITY.sub(" NOT NULL", old, count=1))
            for name in wanted.columns
        )
        return [self._alter(wanted, ", ".join(actions), Manner.ONLINE)]

    def _drop_not_null(self, found: NotNull) -> Statement:
        action = self._modified(
            found.owner, found.name, lambda old: old.replace(" NOT NULL", "", 1)
        )
        del self._attributes[found.owner, found.name]  # it is only shown
        return self._alter(found, action)

    def _add_identity(self, wanted: Identity) -> Statement:
        action = self._modified(wanted.owner, wanted.name, lambda old: f"{old} AUTO_INCREMENT")
        return self._alter(wanted, action)

    def _add_comment(self, wanted: Comment) -> Statement:
        action = comment = f"COMMENT {self._text(wanted.words)}"
        if wanted.on == "column":
            action = self._modified(wanted.owner, wanted.name, lambda old: f"{old} {comment}")
        return self._alter(wanted, action)

    def _modified(self, table: Name, name: str, change: Callable[[str], str]) -> str:
        column, definitions = (
            self._column(table, name),
            cast(MySqlDefinitions, self.target.definitions),
        )
        if (table, name) not in self._attributes:
            self._attributes[table, name] = definitions.attributes(table, column)
        attributes = self._attributes[table, name] = change(self._attributes[table, name])
        return f"MODIFY {self.quote(name)} {column.type.sql}{attributes}"

    def _add_default(self, wanted: Default) -> Statement:
        large = self._column(wanted.owner, wanted.name).type.large
        if _CONSTANT.fullmatch(wanted.expression) and not large:
            return super()._add_default(wanted)
        # MySQL's SET DEFAULT takes no value for a TEXT column, even in brackets.
        default = f" DEFAULT ({wanted.expression})"
        action = self._modified(
            wanted.owner, wanted.name, lambda old: old.replace(" DEFAULT NULL", "", 1) + default
        )
        return self._alter(wanted, action)

    def _add_index(self, wanted: IndexObject, begun: SchemaObject | None) -> list[Statement]:
        prefixes = {name: f"({length})" for name, length in self._prefixes(wanted).items()}
        parts = (replace(part, options=prefixes.get(part.column, "")) for part in wanted.parts)
        kind, listed = "UNIQUE" if wanted.unique else "INDEX", ", ".join(map(self._part, parts))
        return [
            self._alter(wanted, f"ADD {kind} {self.quote(wanted.name)} ({listed})", Manner.ONLINE)
        ]

    def _add_constraint(
        self, wanted: Check | Reference, begun: SchemaObject | None
    ) -> list[Statement]:
        # Our session checks no foreign key, which also spares the server a copy of the table.
        proof = Statement(self._violations(wanted), Manner.PROOF)
        return [proof] * isinstance(wanted, Reference) + super()._add_constraint(wanted, begun)

    def renaming(self, found: IndexObject, name: str) -> list[Statement]:
        return [self._alter(found, f"RENAME INDEX {self.quote(found.name)} TO {self.quote(name)}")]

    def removal(self, found: SchemaObject) -> Statement | None:
        if isinstance(found, Reference):
            return self._alter(found, f"DROP FOREIGN KEY {self.quote(found.name)}")
        return super().removal(found)

    def _drop_index(self, found: IndexObject) -> Statement:
        return self._alter(found, f"DROP INDEX {self.quote(found.name)}")

    def run(self, statement: Statement) -> None:
        """Drains and readers queue behind DDL that waits for its lock."""
        session = self.session
        ours, usual = (
            math.ceil(t.total_seconds()) for t in (session.timeouts.lock, session.lock_wait)
        )
        if statement.manner is Manner.EXCLUSIVE:
            session.execute(f"SET SESSION lock_wait_timeout = {ours}")
        try:
            super().run(statement)
        finally:
            session.execute(f"SET SESSION lock_wait_timeout = {usual}")

    def preamble(self) -> list[str]:
        return [
            "SET NAMES utf8mb4",
            "SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO'",
            "SET SESSION foreign_key_checks = 0",
        ]


def _strips_blanks(column: Column) -> bool:
    """A CHAR is read without the blanks that fill it, so its constants must have none either."""
    return column.type.sql.startswith("char(")
