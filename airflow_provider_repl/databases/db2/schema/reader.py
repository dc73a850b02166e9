"""Reads what a Db2 target has of a schema. On z/OS, only indexes are looked at."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import Any, cast

from airflow_provider_repl.databases.db2.catalog import LUW
from airflow_provider_repl.databases.db2.session import Db2Session
from airflow_provider_repl.databases.db2.target import reorg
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
    Nulls,
    Part,
    PrimaryKey,
    Reference,
    SchemaObject,
    SequenceObject,
    Unique,
)

_THE_TABLE = "tabschema = :schema AND tabname = :name"
_COUNTER = "increment, minvalue, maxvalue, cycle, start"
_COMMENT = f"SELECT remarks FROM syscat.tables WHERE {_THE_TABLE}"
_COLUMNS = f"""
    SELECT colname, nulls, "DEFAULT", remarks, generated FROM syscat.columns WHERE {_THE_TABLE}"""
_IDENTITY = f"SELECT colname, {_COUNTER} FROM syscat.colidentattributes WHERE {_THE_TABLE}"
_KEYS = """
    SELECT c.constname, c.type, k.colname FROM syscat.tabconst c
    JOIN syscat.keycoluse k ON k.tabschema = c.tabschema AND k.tabname = c.tabname
        AND k.constname = c.constname
    WHERE c.tabschema = :schema AND c.tabname = :name AND c.type IN ('P', 'U') AND c.enforced = 'Y'
    ORDER BY c.constname, k.colseq"""
_INDEXES = """
    SELECT i.indname, i.uniquerule, k.colname, k.colorder FROM syscat.indexes i
    JOIN syscat.indexcoluse k ON k.indschema = i.indschema AND k.indname = i.indname
    WHERE i.tabschema = :schema AND i.tabname = :name AND i.user_defined = 1 AND k.colorder <> 'I'
    ORDER BY i.indname, k.colseq"""
_SEQUENCES = f"""
    SELECT seqname, {_COUNTER} FROM syscat.sequences WHERE seqschema = :schema AND seqtype = 'S'"""
_ACTIONS = {"C": "CASCADE", "N": "SET NULL"}


class Db2SchemaReader(SchemaReader):
    """Asks table by table."""

    def __init__(self, database: SqlDatabase) -> None:
        self.session = cast(Db2Session, database.session)

    def _about(self, table: Name, query: str) -> Sequence[Any]:
        return self.session.rows(query, {"schema": table.schema, "name": table.name})

    def of_tables(self, schema: str, tables: Collection[str]) -> Iterator[SchemaObject]:
        for table in (Name(schema, name) for name in tables):
            if self.session.zos:
                yield from self._on_zos(table)
                continue
            yield from self._of_columns(table)
            yield from self._indexes(table)
            for name, sql in self._about(table, LUW.checks):
                yield Check(owner=table, name=name, condition=sql, text=sql)
            for (words,) in self._about(table, _COMMENT):
                if words:
                    yield Comment(owner=table, name=table.name, on="table", words=words, text=words)
        if not self.session.zos:
            yield from (key for key in self._references(schema) if key.owner.name in tables)

    def _on_zos(self, table: Name) -> Iterator[SchemaObject]:
        relation = self.session.catalog.describe(table)
        for index in relation.indexes if relation else ():
            nulls = Nulls.NONE if index.unique and not index.nulls_distinct else Nulls.ANY
            parts = tuple(map(Part, index.columns)) if index.plain else ()
            kind = PrimaryKey if index.primary else IndexObject
            yield kind(owner=table, name=index.name, parts=parts, unique=index.unique, nulls=nulls)

    def _of_columns(self, table: Name) -> Iterator[SchemaObject]:
        counters = {row[0]: _counter(row[1:]) for row in self._about(table, _IDENTITY)}
        usable = not reorg.is_pending(self.session, table)
        for name, nullable, default, words, generated in self._about(table, _COLUMNS):
            if nullable == "N":
                yield NotNull(owner=table, name=name, valid=usable)
            if name in counters:
                always = generated == "A"
                yield Identity(owner=table, name=name, always=always, counter=counters[name])
            elif default and default != "NULL":
                yield Default(owner=table, name=name, expression=default, text=default)
            if words:
                yield Comment(owner=table, name=name, on="column", words=words, text=words)

    def _indexes(self, table: Name) -> Iterator[SchemaObject]:
        for (name, rule), rows in groupby(self._about(table, _KEYS), lambda row: row[:2]):
            parts, kind = tuple(Part(row[2]) for row in rows), PrimaryKey if rule == "P" else Unique
            yield kind(owner=table, name=name, parts=parts, nulls=Nulls.NONE)
        for (name, rule), rows in groupby(self._about(table, _INDEXES), lambda row: row[:2]):
            parts = tuple(Part(row[2], descending=row[3] == "D") for row in rows)
            unique, nulls = (False, Nulls.ANY) if rule == "D" else (True, Nulls.NONE)
            yield IndexObject(owner=table, name=name, parts=parts, unique=unique, nulls=nulls)

    def _references(self, schema: str) -> Iterator[Reference]:
        rows = self.session.rows(LUW.references, {"schema": schema})
        for (name, *child), group in groupby(rows, lambda row: row[:3]):
            parts = list(group)
            yield Reference(
                owner=Name(*child),
                name=name,
                columns=tuple(part.child_column for part in parts),
                parent=Name(parts[0].parent_schema, parts[0].parent),
                parent_columns=tuple(part.parent_column for part in parts),
                on_delete=_ACTIONS.get(parts[0].deleterule, "NO ACTION"),
            )

    def sequences(self, schema: str) -> Iterator[SchemaObject]:
        for row in () if self.session.zos else self.session.rows(_SEQUENCES, {"schema": schema}):
            name, counter = row[0], _counter(row[1:])
            yield SequenceObject(owner=Name(schema, name), name=name, counter=counter)


def _counter(row: Sequence[Any]) -> Counter:
    step, low, high, cycles, start = row
    return Counter(int(step), int(low), int(high), cycles == "Y", int(start))
