"""Reads tables from information_schema, which locks nothing for longer than the query."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from airflow_provider_repl.databases.mysql.types import read_type
from airflow_provider_repl.databases.sql.catalog import SqlCatalog
from airflow_provider_repl.databases.sql.session import Session
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import (
    Column,
    Constraint,
    ForeignKey,
    Index,
    Name,
    Relation,
)

if TYPE_CHECKING:
    from airflow_provider_repl.databases.mysql.session import MySqlSession

ROW_NUMBER = "repl_line"
"""The primary key of a table of ours that needs none, for servers that demand one."""
_RESERVED = (ROW_NUMBER, "db_row_id", "db_trx_id", "db_roll_ptr", "fts_doc_id")

# With both names constant, MariaDB opens one table and not all. So nothing is joined.
_THE_TABLE = "table_schema = :schema AND table_name = :name"
_THE_TABLES = "table_schema = :owner AND table_name IN (:names)"

TABLES = """
    SELECT table_name FROM information_schema.tables
    WHERE table_schema = :schema AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')"""

_TABLE = f"""
    SELECT engine AS engine, create_options AS options, table_name AS about,
        engine IN (SELECT engine FROM information_schema.engines WHERE savepoints = 'YES') AS safe
    FROM information_schema.tables
    WHERE {_THE_TABLES} AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')"""

_COLUMNS = f"""
    SELECT column_name AS name, CAST(column_type AS CHAR) AS column_type,
        collation_name AS collation, is_nullable = 'YES' AS nullable,
        column_default IS NOT NULL AND column_default <> 'NULL'
            OR extra LIKE '%auto_increment%' AS has_default,
        COALESCE(generation_expression, '') <> '' AS computed,
        extra LIKE '%auto_increment%' AS counts,
        extra LIKE '%auto_increment%' AND column_key = 'PRI' AND (
            column_name = '{ROW_NUMBER}' OR column_name = 'my_row_id' AND extra LIKE '%INVISIBLE%'
        ) AS numbers_rows,
        table_name AS about
    FROM information_schema.columns WHERE {_THE_TABLES} ORDER BY ordinal_position"""

_INDEXES = f"""
    SELECT index_name AS name, non_unique = 0 AS is_unique, column_name AS column_name,
        sub_part IS NULL AND index_type IN ('BTREE', 'HASH') AS whole, table_name AS about
    FROM information_schema.statistics WHERE {_THE_TABLES} ORDER BY index_name, seq_in_index"""

_REFERENCES = """
    SELECT table_name AS child, constraint_name AS name, column_name AS child_column,
        referenced_table_schema AS parent_schema, referenced_table_name AS parent,
        referenced_column_name AS parent_column
    FROM information_schema.key_column_usage
    WHERE table_schema = :schema AND referenced_table_name IS NOT NULL
    ORDER BY table_name, constraint_name, ordinal_position"""

_CASCADING = """
    SELECT table_name, constraint_name FROM information_schema.referential_constraints
    WHERE constraint_schema = :schema AND delete_rule NOT IN ('RESTRICT', 'NO ACTION')"""

_MARIADB_CHECKS = """
    SELECT constraint_name, check_clause, level = 'Column' FROM information_schema.check_constraints
    WHERE constraint_schema = :schema AND table_name = :name ORDER BY constraint_name"""

_MYSQL_CHECKS = f"""
    SELECT constraint_name, check_clause, 0 FROM information_schema.table_constraints
    JOIN information_schema.check_constraints USING (constraint_schema, constraint_name)
    WHERE {_THE_TABLE} AND constraint_type = 'CHECK' AND enforced = 'YES'
    ORDER BY constraint_name"""

_COMPUTED = f"""
    SELECT column_name, CAST(generation_expression AS CHAR) FROM information_schema.columns
    WHERE {_THE_TABLE} AND generation_expression <> ''"""


def find(session: "MySqlSession", table: Name) -> Any:
    rows = session.catalog.rows_about(table, _TABLE)
    return rows[0] if rows else None


def describe(session: "MySqlSession", table: Name) -> Relation | None:
    if (found := find(session, table)) is None:
        return None
    rows, parts = (session.catalog.rows_about(table, query) for query in (_COLUMNS, _INDEXES))
    # A key that only numbers the rows, ours or the server's own, leaves the table keyless.
    hidden = {row.name for row in rows if row.numbers_rows}
    columns = tuple(_column(row) for row in rows if row.name not in hidden)
    indexes = tuple(i for i in _indexes(columns, parts) if hidden.isdisjoint(i.columns))
    if not found.safe:
        raise PermanentError(
            f"{table} is stored by {found.engine}, which cannot roll back, so a failed drain would "
            f"leave half a transaction. Run: ALTER TABLE {session.quote(table)} ENGINE = InnoDB;"
        )
    return Relation(table, columns, indexes, partitioned="partitioned" in (found.options or ""))


def row_number(session: "MySqlSession", table: Name) -> str | None:
    """Name the column that `describe` leaves out, if the table has one."""
    rows = session.catalog.rows_about(table, _COLUMNS)
    return next((row.name for row in rows if row.numbers_rows), None)


def foreign_keys(session: Session, tables: Sequence[Name]) -> list[ForeignKey]:
    """Children in other databases are left out: MariaDB would open every table to find them."""
    schemas = sorted({table.schema for table in tables})
    keys = [key for schema in schemas for key in _foreign_keys_in(session, schema)]
    wanted = set(tables)
    return [key for key in keys if key.child in wanted or key.parent in wanted]


def constraints(session: Session, table: Name, *, mariadb: bool) -> list[Constraint]:
    query = _MARIADB_CHECKS if mariadb else _MYSQL_CHECKS
    dropping = f"ALTER TABLE {session.quote(table)} DROP {'CONSTRAINT' if mariadb else 'CHECK'}"
    return [
        Constraint(
            name,
            f"CHECK constraint {name}",
            condition,
            f"MODIFY column {name} of {table}, leaving its CHECK out."
            if of_column
            else f"{dropping} {session.quote(name)};",
        )
        for name, condition, of_column in session.rows(
            query, {"schema": table.schema, "name": table.name}
        )
        if condition != f"json_valid({session.quote(name)})"  # MariaDB's own spelling of JSON
    ]


def computed(session: Session, table: Name) -> dict[str, str]:
    return dict(map(tuple, session.rows(_COMPUTED, {"schema": table.schema, "name": table.name})))


def _foreign_keys_in(session: Session, schema: str) -> Iterator[ForeignKey]:
    rows = session.rows(_REFERENCES, {"schema": schema})
    cascading = set(map(tuple, session.rows(_CASCADING, {"schema": schema}))) if rows else set()
    for (child, name), group in groupby(rows, attrgetter("child", "name")):
        parts = list(group)
        yield ForeignKey(
            name,
            Name(schema, child),
            tuple(part.child_column for part in parts),
            Name(parts[0].parent_schema, parts[0].parent),
            tuple(part.parent_column for part in parts),
            cascades=(child, name) in cascading,
        )


def _column(row: Any) -> Column:
    return Column(
        row.name,
        read_type(row.column_type + (f" COLLATE {row.collation}" if row.collation else "")),
        nullable=bool(row.nullable),
        has_default=bool(row.has_default),
        generated=bool(row.computed),
        fills_null=bool(row.counts),
    )


def _indexes(columns: Sequence[Column], rows: Sequence[Any]) -> Iterator[Index]:
    for name, group in groupby(rows, attrgetter("name")):
        parts = list(group)
        names = tuple(part.column_name for part in parts)
        # An expression has no name, and may depend on any column.
        computed = None in names
        plain = not computed and all(part.whole for part in parts)
        yield Index(
            name,
            tuple(column.name for column in columns) if computed else names,
            unique=bool(parts[0].is_unique),
            primary=name == "PRIMARY",
            plain=plain,
            nulls_distinct=not computed,
        )


class MySqlCatalog(SqlCatalog):
    """Answers from MySQL's own catalog."""

    session: "MySqlSession"

    def fold(self, name: str) -> str:
        return name.lower() if self.session.lowers_names == 1 else name

    def _compared(self, name: str) -> str:
        return name.lower() if self.session.lowers_names else name

    def name_fits(self, name: str) -> bool:
        return len(name) <= 64 and not name.endswith(" ") and max(name) <= "\uffff"

    def column_name_fits(self, name: str) -> bool:
        return self.name_fits(name) and name.lower() not in _RESERVED

    @cached_property
    def default_schema(self) -> str:
        if schema := self.session.scalar("SELECT DATABASE()"):
            return str(schema)
        raise PermanentError(
            f"Connection {self.session.name} names no database. "
            "Fill in its Schema, or set target.schema."
        )

    @cached_property
    def server(self) -> str:
        product = "MariaDB" if self.session.mariadb else "MySQL"
        return f"{product} {'.'.join(map(str, self.session.version))}"

    @cached_property
    def instance(self) -> str:
        return str(self.session.host)

    def schemas(self) -> list[str]:
        return [
            name
            for (name,) in self.session.rows("SELECT schema_name FROM information_schema.schemata")
        ]

    def tables(self, schema: str) -> list[str]:
        return sorted(name for (name,) in self.session.rows(TABLES, {"schema": schema}))

    def exists(self, table: Name) -> bool:
        return find(self.session, table) is not None

    def other_kind(self, name: Name) -> str | None:
        query = f"SELECT table_type FROM information_schema.tables WHERE {_THE_TABLE}"
        kind = self.session.scalar(query, {"schema": name.schema, "name": name.name})
        return {"VIEW": "a view", "SEQUENCE": "a sequence"}.get(kind)

    def describe(self, table: Name) -> Relation | None:
        return describe(self.session, table)

    def foreign_keys(self, tables: Sequence[Name]) -> list[ForeignKey]:
        return foreign_keys(self.session, tables)

    def constraints(self, table: Name) -> list[Constraint]:
        return constraints(self.session, table, mariadb=self.session.mariadb)

    def computed(self, table: Name) -> dict[str, str]:
        return computed(self.session, table)
