"""Adds to a PostgreSQL schema. Whatever reads a table does so under a lock that drains ignore."""

import re
from contextlib import closing
from dataclasses import replace
from types import MappingProxyType

from airflow_provider_repl.databases.postgres.schema.interpreter import NEXT
from airflow_provider_repl.databases.postgres.schema.reader import (
    NOT_NULL_PROOF,
    SEARCH_PATH,
    looking_in,
)
from airflow_provider_repl.databases.postgres.session import (
    SPELLING,
    PostgresSession,
    milliseconds,
)
from airflow_provider_repl.databases.postgres.types import cast_type
from airflow_provider_repl.databases.schema import Manner, Statement
from airflow_provider_repl.databases.sql.schema.writer import (
    FUNCTIONS,
    GREATEST,
    LEAST,
    LOGIC,
    SqlSchemaWriter,
)
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.digest import digest
from airflow_provider_repl.model.schema import (
    Check,
    Default,
    Identity,
    IndexObject,
    NotCarried,
    NotNull,
    Nulls,
    Other,
    Ownership,
    Part,
    Reference,
    SchemaObject,
    SequenceObject,
    Unique,
)
from airflow_provider_repl.model.terms import Term
from airflow_provider_repl.model.types import Kind

_INTEGERS = {16: "smallint", 32: "integer", 64: "bigint"}
_CONCURRENT = re.compile(r"(CREATE (UNIQUE )?|DROP )INDEX CONCURRENTLY ")
_EXACT = "CAST({0} AS numeric)"  # an integer would overflow, or turn into a float


class PostgresSchemaWriter(SqlSchemaWriter):
    """PostgreSQL can have all that a source describes."""

    session: PostgresSession
    null_rules = (Nulls.ANY, Nulls.NONE, Nulls.ALL)
    compares_lobs = True
    spelling = MappingProxyType(
        {
            **LOGIC,
            **FUNCTIONS,
            **{
                op: FUNCTIONS[op].replace("{0}", _EXACT)
                for op in ("+", "-", "*", "mod", "round", "trunc")
            },
            "trim": "BTRIM({0})",
            "substr": "SUBSTR({0}, {1}, {2})",
            "nullif": "NULLIF({0}, {1})",
            "join": "(COALESCE({0}, '') || COALESCE({1}, ''))",
            "now": "statement_timestamp()",
            "local": "CAST(statement_timestamp() AS timestamp)",
            "clock": "(statement_timestamp() AT TIME ZONE {value})",
            "second": "date_trunc('second', {0})",
            "day": "date_trunc('day', {0})",
            "add days": "({0} + {1} * INTERVAL '24 hours')",
            "guid": "uuid_send(gen_random_uuid())",
            "hex": "UPPER(encode({0}, 'hex'))",
        }
    )

    def _constant(self, term: Term) -> str:
        if term.kind is Kind.BOOLEAN:
            return "true" if term.value == "t" else "false"
        if term.kind in (Kind.TIMESTAMP, Kind.BINARY):
            type_ = "bytea" if term.kind is Kind.BINARY else "timestamp"
            return f"{type_} {self._text(term.value)}"
        return super()._constant(term)

    def _next(self, sequence: Name) -> str:
        return f"nextval({self._text(self.quote(sequence))}::regclass)"

    # What the target can have

    def adapt(self, wanted: SchemaObject) -> list[SchemaObject]:
        match wanted:
            case SequenceObject():
                return [replace(wanted, counter=wanted.counter.within(LEAST, GREATEST))]
            case Identity():
                return self._adapt_identity(wanted)
            case IndexObject(nulls=Nulls.ALL):
                return self._exempting_all_nulls(wanted)
            case Check() if wanted.timing:
                raise NotCarried("the target cannot defer a check")
        return [wanted]

    def _adapt_identity(self, wanted: Identity) -> list[SchemaObject]:
        type_ = self._column(wanted.owner, wanted.name).type
        if type_.kind is Kind.INTEGER:
            return [replace(wanted, counter=wanted.counter.within(*type_.bounds))]
        return super()._adapt_identity(wanted)

    def _not_always(self, wanted: Identity, remedy: str = "") -> list[SchemaObject]:
        return super()._not_always(wanted, ". Only an integer type, under `types`, can be ALWAYS")

    def _exempting_all_nulls(self, wanted: IndexObject) -> list[SchemaObject]:
        some = " OR ".join(
            f"{self._part(Part(p.column, p.expression))} IS NOT NULL" for p in wanted.parts
        )
        if not isinstance(wanted, Unique):
            return [replace(wanted, nulls=Nulls.NONE, predicate=some)]
        # No constraint can be partial, and no foreign key can refer to a partial index.
        name = self._fitting(f"{wanted.name}_nulls", "nulls_")
        rest: SchemaObject = replace(wanted.index, name=name, nulls=Nulls.NONE, predicate=some)
        if wanted.timing:
            why = "rows with a NULL in it may repeat on the target, as no index can be deferred"
            rest = Other(owner=wanted.owner, name=wanted.name, what="NULLs in", why=why)
        return [replace(wanted, nulls=Nulls.ANY), rest]

    def _normal(self, within: SchemaObject, sql: str) -> str:
        try:
            return self._planned(within, sql)
        except NotCarried:
            return sql

    def _planned(self, within: SchemaObject, sql: str) -> str:
        """Have the server read an expression, and return its own words for it."""
        if isinstance(within, Default):
            sql = f"CAST(({sql}) AS {cast_type(self._column(within.owner, within.name).type)})"
        query = f"SELECT {sql} FROM unnest(CAST(NULL AS {self.quote(within.owner)}[])) t"
        try:
            with looking_in(self.session, self.target.schema):
                (plan,) = self.session.scalar(f"EXPLAIN (VERBOSE, FORMAT JSON) {query}")
        except PermanentError as error:
            raise NotCarried(f"the target refuses its expression: {error}") from None
        return str(plan["Plan"]["Output"])

    # Statements

    def addition(self, wanted: SchemaObject, begun: SchemaObject | None) -> list[Statement]:
        # Its sequences may be still to come.
        wanted.mapped(str, lambda sql: self._planned(wanted, re.sub(NEXT, "0::bigint", sql)))
        if isinstance(wanted, SequenceObject | IndexObject) and not begun:
            self._refuse_taken(Name(wanted.owner.schema, wanted.name))
        if isinstance(wanted, Ownership):
            column = f"{self.quote(wanted.owner)}.{self.quote(wanted.name)}"
            return [Statement(f"ALTER SEQUENCE {self.quote(wanted.sequence)} OWNED BY {column}")]
        return super().addition(wanted, begun)

    def renaming(self, found: IndexObject, name: str) -> list[Statement]:
        self._refuse_taken(Name(found.owner.schema, name))
        return super().renaming(found, name)

    def _refuse_taken(self, name: Name) -> None:
        if self.session.scalar("SELECT to_regclass(:name)", {"name": self.quote(name)}):
            raise NotCarried(f"another table, index or sequence of the target is called {name}")

    def _create_sequence(self, wanted: SequenceObject) -> str:
        counter = wanted.counter
        created = super()._create_sequence(wanted)
        return f"{created} AS {_INTEGERS[counter.bits]} CACHE {counter.cache}"

    def _add_not_null(self, wanted: NotNull) -> list[Statement]:
        """SET NOT NULL would read the table under its lock, unless a CHECK has proved the same."""

        def each(action: str, manner: Manner = Manner.EXCLUSIVE) -> Statement:
            names = [(self.quote(name), self._proof(name)) for name in wanted.columns]
            actions = (action.format(column=column, proof=proof) for column, proof in names)
            return self._alter(wanted, ",\n    ".join(actions), manner)

        drop = "DROP CONSTRAINT IF EXISTS {proof}"
        return [
            each(drop + ", ADD CONSTRAINT {proof} CHECK ({column} IS NOT NULL) NOT VALID"),
            each("VALIDATE CONSTRAINT {proof}", Manner.ONLINE),
            Statement(f"{each('ALTER COLUMN {column} SET NOT NULL').sql};\n{each(drop).sql}"),
        ]

    def _drop_not_null(self, found: NotNull) -> Statement:
        if found.valid:
            return super()._drop_not_null(found)
        return self._alter(found, f"DROP CONSTRAINT {self._proof(found.name)}")

    def _proof(self, column: str) -> str:
        return self.quote(self._fitting(NOT_NULL_PROOF + column, NOT_NULL_PROOF))

    def _fitting(self, name: str, prefix: str) -> str:
        return name if self.session.catalog.name_fits(name) else prefix + digest(name)

    def _add_identity(self, wanted: Identity) -> Statement:
        sequence = Name(wanted.owner.schema, wanted.sequence)
        self._refuse_taken(sequence)
        return self._alter(
            wanted,
            f"ALTER COLUMN {self.quote(wanted.name)}"
            f" ADD GENERATED {'ALWAYS' if wanted.always else 'BY DEFAULT'} AS IDENTITY"
            f" (SEQUENCE NAME {self.quote(sequence)} {wanted.counter}"
            f" CACHE {wanted.counter.cache})",
        )

    def _add_index(self, wanted: IndexObject, begun: SchemaObject | None) -> list[Statement]:
        if self._relation(wanted.owner).partitioned:
            raise NotCarried("a partitioned table cannot be indexed while it is written")
        statements = [self._drop_index(wanted)] if begun and not begun.valid else []
        if not (begun and begun.valid):
            statements.append(Statement(self._create_index(wanted), Manner.ONLINE))
        if isinstance(wanted, Unique):
            index = self.quote(wanted.name)
            statements.append(self._add(wanted, f"UNIQUE USING INDEX {index}{wanted.timing}"))
        return statements

    def _create_index(self, wanted: IndexObject) -> str:
        return (
            f"CREATE {'UNIQUE ' if wanted.unique else ''}INDEX CONCURRENTLY"
            f" {self.quote(wanted.name)} ON {self.quote(wanted.owner)}"
            + (wanted.method and f" USING {self.quote(wanted.method)}")
            + f" ({self._parts(wanted)})"
            + (f" INCLUDE ({self._listed(wanted.included)})" if wanted.included else "")
            + (" NULLS NOT DISTINCT" if wanted.nulls is Nulls.NONE else "")
            + (wanted.storage and f" WITH ({wanted.storage})")
            + (wanted.predicate and f" WHERE {wanted.predicate}")
        )

    def _part(self, part: Part) -> str:
        turned = " NULLS LAST" if part.descending else " NULLS FIRST"
        return super()._part(part) + (turned if part.nulls_turned else "")

    def _drop_index(self, found: IndexObject) -> Statement:
        return Statement(f"DROP INDEX CONCURRENTLY {self._beside(found)}", Manner.ONLINE)

    def _add_constraint(
        self, wanted: Check | Reference, begun: SchemaObject | None
    ) -> list[Statement]:
        adding = self._add(wanted, f"{self._rule(wanted)} NOT VALID")
        checking = self._alter(
            wanted, f"VALIDATE CONSTRAINT {self.quote(wanted.name)}", Manner.ONLINE
        )
        return [*([] if begun else [adding]), *([checking] if wanted.valid else [])]

    def is_violated(self, wanted: Check | Reference) -> bool:
        with looking_in(self.session, self.target.schema):
            return super().is_violated(wanted)

    def run(self, statement: Statement) -> None:
        if _CONCURRENT.match(statement.sql):
            self._run_outside_transaction(statement.sql)
            return
        with looking_in(self.session, self.target.schema):
            if statement.manner is Manner.EXCLUSIVE:  # drains and readers queue behind its wait
                wait = milliseconds(self.session.timeouts.lock)
                self.session.execute(f"SET LOCAL lock_timeout = {wait}")
            super().run(statement)

    def _run_outside_transaction(self, sql: str) -> None:
        """It waits for every older transaction, and no write waits for it meanwhile."""
        with closing(self.session.another()) as session:
            if not session.is_pooled:
                session.execute(f"SET lock_timeout = 0; {self._search_path()}")
            with session.errors():
                session.driver.autocommit = True
                session.driver.execute(sql.encode())

    def preamble(self) -> list[str]:
        wait = milliseconds(self.session.timeouts.lock)
        return [
            self._search_path(),
            "SET client_encoding = 'UTF8'",
            *(f"SET {name} = '{SPELLING[name]}'" for name in ("TimeZone", "lc_monetary")),
            f"-- To keep others from queueing behind a statement: SET lock_timeout = {wait}",
        ]

    def _search_path(self) -> str:
        path = self.session.scalar(f"SELECT {SEARCH_PATH}", {"schema": self.target.schema})
        return f"SET search_path = {path}"
