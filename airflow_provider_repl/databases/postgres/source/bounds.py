"""Reads which rows each partition of a table may hold, so that its gap concerns only those."""

import re

from airflow_provider_repl.databases.postgres.session import PostgresSession
from airflow_provider_repl.model.catalog import Relation
from airflow_provider_repl.model.checksums import EXACT_NUMBERS
from airflow_provider_repl.model.conditions import Bound
from airflow_provider_repl.model.facts import Fact, Facts, spell_bound
from airflow_provider_repl.model.types import MOMENTS

# Parents come first. Given no table, pg_get_expr locks none.
_BOUNDS = """
    WITH RECURSIVE tree AS (
        SELECT inhrelid, inhparent, 1 AS depth FROM pg_inherits
        WHERE inhparent = to_regclass(:table)
        UNION ALL
        SELECT i.inhrelid, i.inhparent, depth + 1
        FROM tree JOIN pg_inherits i ON i.inhparent = tree.inhrelid)
    SELECT inhrelid, inhparent, pg_get_expr(relpartbound, 0), (
        SELECT attname FROM pg_partitioned_table
        JOIN pg_attribute ON attrelid = partrelid AND attnum = partattrs[0]
        JOIN pg_opclass o ON o.oid = partclass[0] AND opcdefault
        WHERE partrelid = inhparent AND partnatts = 1)
    FROM tree JOIN pg_class ON oid = inhrelid ORDER BY depth"""
_RANGE = re.compile(r"FOR VALUES FROM \((.+)\) TO \((.+)\)")
_LIST = re.compile(r"FOR VALUES IN \((.+)\)")


def bounds(session: PostgresSession, relation: Relation) -> Facts:
    """A partition with no bound on a number or a time has its parent's, if that has one."""
    ordered = {c.name for c in relation.columns if c.type.kind in (*EXACT_NUMBERS, *MOMENTS)}
    found: dict[int, Bound | None] = {}
    for oid, parent, sql, column in session.catalog.about(relation.name, _BOUNDS):
        found[oid] = (_read(column, sql or "") if column in ordered else None) or found.get(parent)
    return {Fact.BOUND.about(oid): spell_bound(bound) for oid, bound in found.items() if bound}


def _read(column: str, sql: str) -> Bound | None:
    if ends := _RANGE.fullmatch(sql):
        return Bound(column, _value(ends[1]), _value(ends[2]))
    listed = _LIST.fullmatch(sql)
    return listed and Bound(column, values=tuple(map(_value, listed[1].split(", "))))


def _value(sql: str) -> str | None:
    return None if sql in ("MINVALUE", "MAXVALUE", "NULL") else sql.strip("'")
