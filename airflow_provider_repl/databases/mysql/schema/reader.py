"""Reads what a MySQL or MariaDB target has of a schema."""

import re
from collections.abc import Collection, Iterator
from itertools import groupby
from operator import attrgetter
from typing import Any, cast

from airflow_provider_repl.databases.mysql.session import MySqlSession
from airflow_provider_repl.databases.schema import SchemaReader
from airflow_provider_repl.databases.sql.database import SqlDatabase
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.schema import (
    Check,
    Comment,
    Counter,
    Default,
    Identity,
    IndexObject,
    NotNull,
    Part,
    PrimaryKey,
    Reference,
    SchemaObject,
    SequenceObject,
)

AUTO_INCREMENT = Counter(increment=1, low=1, high=2**63 - 1, cycles=False, start=1)

_THE_TABLE = "table_schema = :schema AND table_name = :name"
_COMMENT = f"SELECT table_comment FROM information_schema.tables WHERE {_THE_TABLE}"
_COLUMNS = f"""
    SELECT column_name AS name, is_nullable = 'NO' AS required, extra AS extra,
        CAST(column_default AS CHAR) AS given, CAST(column_comment AS CHAR) AS words,
        numeric_precision IS NOT NULL AS is_number
    FROM information_schema.columns WHERE {_THE_TABLE} ORDER BY ordinal_position"""
_INDEXES = f"""
    SELECT index_name AS name, non_unique = 0 AS is_unique, column_name AS column_name,
        collation = 'D' AS descending, sub_part AS prefix
    FROM information_schema.statistics WHERE {_THE_TABLE} ORDER BY index_name, seq_in_index"""
_RULES = """
    SELECT table_name, constraint_name, delete_rule, update_rule
    FROM information_schema.referential_constraints WHERE constraint_schema = :schema"""
_SEQUENCES = """
    SELECT table_name FROM information_schema.tables
    WHERE table_schema = :schema AND table_type = 'SEQUENCE'"""
# MySQL's information_schema garbles a check's strings.
_CHECK = re.compile(
    r"(?m)^  CONSTRAINT `((?:[^`]|``)+)` CHECK (\(.*\))( /\*.*NOT ENFORCED \*/)?,?$"
)


class MySqlSchemaReader(SchemaReader):
    """Asks table by table, since MariaDB would otherwise open them all."""

    def __init__(self, database: SqlDatabase) -> None:
        self.session = cast(MySqlSession, database.session)

    def of_tables(self, schema: str, tables: Collection[str]) -> Iterator[SchemaObject]:
        names = [Name(schema, table) for table in tables if self._exists(Name(schema, table))]
        for table in names:
            binds = {"schema": schema, "name": table.name}
            if words := self.session.scalar(_COMMENT, binds):
                yield Comment(owner=table, name=table.name, on="table", words=words, text=words)
            for row in self.session.rows(_COLUMNS, binds):
                yield from self._of_column(table, row)
            for name, rows in groupby(self.session.rows(_INDEXES, binds), attrgetter("name")):
                yield _index(table, name, list(rows))
            ((_, created),) = self.session.rows(f"SHOW CREATE TABLE {self.session.quote(table)}")
            for name, sql, is_off in _CHECK.findall(created):
                text = sql + is_off
                yield Check(owner=table, name=name.replace("``", "`"), condition=text, text=text)
        yield from self._references(schema, names)

    def _exists(self, table: Name) -> bool:
        return self.session.catalog.exists(table)

    def _of_column(self, table: Name, row: Any) -> Iterator[SchemaObject]:
        if row.required:
            yield NotNull(owner=table, name=row.name)
        if "auto_increment" in row.extra:
            yield Identity(owner=table, name=row.name, always=False, counter=AUTO_INCREMENT)
        if sql := self._default(row):
            yield Default(owner=table, name=row.name, expression=sql, text=sql)
        if row.words:
            yield Comment(owner=table, name=row.name, on="column", words=row.words, text=row.words)

    def _default(self, row: Any) -> str | None:
        """MariaDB shows SQL. MySQL shows a bare value, or SQL with one more level of escapes."""
        if row.given is None or self.session.mariadb:
            return None if row.given == "NULL" else row.given
        if "DEFAULT_GENERATED" in row.extra:
            return re.sub(r"\\(.)", r"\1", row.given)
        return str(row.given) if row.is_number else text_literal(row.given)

    def _references(self, schema: str, tables: list[Name]) -> Iterator[Reference]:
        rules = {row[:2]: row[2:] for row in self.session.rows(_RULES, {"schema": schema})}
        for key in self.session.catalog.foreign_keys(tables):
            if key.child in tables:
                on_delete, on_update = (
                    rule.replace("RESTRICT", "NO ACTION")
                    for rule in rules[key.child.name, key.name]
                )
                yield Reference(
                    owner=key.child,
                    name=key.name,
                    columns=key.columns,
                    parent=key.parent,
                    parent_columns=key.parent_columns,
                    on_delete=on_delete,
                    on_update=on_update,
                )

    def sequences(self, schema: str) -> Iterator[SchemaObject]:
        for (name,) in self.session.rows(_SEQUENCES, {"schema": schema}):
            owner = Name(schema, name)
            ((step, low, high, cycles, start),) = self.session.rows(
                "SELECT increment, minimum_value, maximum_value, cycle_option, start_value"
                f" FROM {self.session.quote(owner)}"
            )
            counter = Counter(step, low, high, bool(cycles), start)
            yield SequenceObject(owner=owner, name=name, counter=counter, text=str(counter))


def text_literal(value: str) -> str:
    return "'" + value.replace("\\", "\\\\").replace("'", "''") + "'"


def _index(table: Name, name: str, rows: list[Any]) -> IndexObject:
    unique = bool(rows[0].is_unique)
    parts = tuple(
        # A prefix changes what an index means only if it is unique.
        Part(
            r.column_name or "",
            "",
            bool(r.descending),
            f"({r.prefix})" if unique and r.prefix else "",
        )
        for r in rows
    )
    kind = PrimaryKey if name == "PRIMARY" else IndexObject
    text = f"{'UNIQUE ' * unique}({', '.join(part.column + part.options for part in parts)})"
    return kind(owner=table, name=name, parts=parts, unique=unique, text=text)
