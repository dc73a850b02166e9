"""Reads a PostgreSQL schema's definitions."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from airflow_provider_repl.databases.postgres.schema import queries
from airflow_provider_repl.databases.schema import SchemaReader
from airflow_provider_repl.databases.sql.database import SqlDatabase
from airflow_provider_repl.databases.sql.session import Session
from airflow_provider_repl.model import expressions
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.schema import (
    Check,
    Comment,
    Counter,
    Default,
    Identity,
    IndexObject,
    NotNull,
    Nulls,
    Other,
    Ownership,
    Part,
    PrimaryKey,
    Reference,
    SchemaObject,
    SequenceObject,
    Timing,
    Unique,
)

NOT_NULL_PROOF = "repl_not_null_"
"""Begins the name of a CHECK by which a column becomes NOT NULL without a long lock."""

SEARCH_PATH = (
    """concat_ws(', ', quote_ident(:schema), nullif(current_setting('search_path'), ''))"""
)

_ACTIONS = {"a": "NO ACTION", "r": "RESTRICT", "c": "CASCADE", "n": "SET NULL", "d": "SET DEFAULT"}
_LATER = "Add it once the application has moved"
_BY_HAND = "`pg_dump --schema-only` prints the statement that makes it"
_WHY = {
    **dict.fromkeys(("trigger", "rule"), f"it would act on the rows that drains write. {_LATER}"),
    **dict.fromkeys(("policy", "row security of"), f"it would hide rows from drains. {_LATER}"),
    **dict.fromkeys(
        ("grants on", "grants on column", "grants on sequence"),
        "the target's server has its own roles",
    ),
    "computed column": "the target's is an ordinary column, which holds the source's values",
    "domain of column": "the target's column has the type beneath the domain, without its rules",
    "table": "it is not in the pipeline",
}


@contextmanager
def looking_in(session: Session, schema: str) -> Iterator[None]:
    """Inside, names in this schema need no qualifier, so they can pass to another schema."""
    with session.transaction():
        session.execute(
            f"SELECT set_config('search_path', {SEARCH_PATH}, true)", {"schema": schema}
        )
        yield


class PostgresSchemaReader(SchemaReader):
    """Takes the same few queries for any number of tables."""

    def __init__(self, database: SqlDatabase) -> None:
        self.session = database.session

    def of_tables(self, schema: str, tables: Collection[str]) -> Iterator[SchemaObject]:
        binds = {"schema": schema, "tables": list(tables)}
        asked = queries.COLUMNS, queries.INDEXES, queries.CONSTRAINTS, queries.COMMENTS
        with looking_in(self.session, schema):
            columns, indexes, constraints, comments, others = [
                self.session.rows(query, binds) for query in (*asked, queries.OTHERS)
            ]
        for row in columns:
            yield from _of_column(Name(schema, row.relname), row)
        yield from (_index(Name(schema, row.relname), row) for row in indexes)
        yield from (_constraint(Name(schema, row.relname), row) for row in constraints)
        for table, on, name, words in comments:
            yield Comment(owner=Name(schema, table), name=name, on=on, words=words, text=words)
        for table, what, name, text in others:
            why = _WHY.get(what, _BY_HAND)
            yield Other(owner=Name(schema, table), name=name, what=what, text=text, why=why)

    def sequences(self, schema: str) -> Iterator[SchemaObject]:
        for row in self.session.rows(queries.SEQUENCES, {"schema": schema}):
            name, counter = Name(schema, row.relname), _counter(row)
            yield SequenceObject(owner=name, name=name.name, counter=counter, text=str(counter))
            if words := row.words:
                yield Comment(owner=name, name=name.name, on="sequence", words=words, text=words)

    def rest(self, schema: str) -> Iterator[SchemaObject]:
        with looking_in(self.session, schema):
            asked = queries.REST, queries.SEQUENCE_GRANTS
            rows = [row for query in asked for row in self.session.rows(query, {"schema": schema})]
        for what, name, text in rows:
            why = _WHY.get(what, _BY_HAND)
            yield Other(owner=Name(schema, name), name=name, what=what, text=text or "", why=why)


def _counter(row: Any) -> Counter:
    return Counter(
        row.seqincrement, row.seqmin, row.seqmax, row.seqcycle, row.seqstart, row.seqcache, row.bits
    )


def _of_column(table: Name, row: Any) -> Iterator[SchemaObject]:
    name = row.attname
    if row.attnotnull:
        yield NotNull(owner=table, name=name)
    if row.attidentity:
        always, counter = row.attidentity == "a", _counter(row)
        text = f"GENERATED {'ALWAYS' if always else 'BY DEFAULT'} AS IDENTITY ({counter})"
        yield Identity(
            owner=table, name=name, always=always, counter=counter, sequence=row.sequence, text=text
        )
    elif row.sequence:
        yield Ownership(owner=table, name=name, sequence=Name(row.sequence_schema, row.sequence))
    if row.expression and not row.attgenerated:
        yield Default(owner=table, name=name, expression=row.expression, text=row.expression)


def _index(table: Name, row: Any) -> SchemaObject:
    common: dict[str, Any] = {"owner": table, "name": row.name, "text": row.text}
    if row.indisexclusion:
        why = "it cannot be built while the table is written. Add it between two drains"
        return Other(**common, what="exclusion constraint", why=why)
    common |= {
        "parts": tuple(Part(*part) for part in row.parts),
        "nulls": Nulls.NONE if row.nulls_collide else Nulls.ANY,
        "included": tuple(row.included),
        "storage": row.storage or "",
        "valid": row.indisvalid,
    }
    if row.contype:
        timing = Timing.of(row.condeferrable, row.condeferred)
        return (PrimaryKey if row.contype == "p" else Unique)(**common, timing=timing)
    predicate, method = row.predicate or "", row.method or ""
    return IndexObject(**common, unique=row.indisunique, predicate=predicate, method=method)


def _constraint(table: Name, row: Any) -> SchemaObject:
    if row.conname.startswith(NOT_NULL_PROOF):
        return NotNull(owner=table, name=row.columns[0], valid=False)
    common: dict[str, Any] = {"owner": table, "name": row.conname, "text": row.text}
    if row.is_off or row.is_temporal:
        why = "the source does not enforce it" if row.is_off else _BY_HAND
        return Other(**common, what="constraint", why=why)
    if row.contype != "f":
        condition = row.condition or expressions.not_null(row.columns[0])
        inherited = not row.connoinherit
        return Check(**common, condition=condition, inherited=inherited, valid=row.convalidated)
    return Reference(
        **common,
        columns=tuple(row.columns),
        parent=Name(row.parent_schema, row.parent),
        parent_columns=tuple(row.referred),
        on_delete=_ACTIONS[row.confdeltype],
        on_update=_ACTIONS[row.confupdtype],
        cleared=tuple(row.cleared),
        match_full=row.confmatchtype == "f",
        timing=Timing.of(row.condeferrable, row.condeferred),
        valid=row.convalidated,
    )
