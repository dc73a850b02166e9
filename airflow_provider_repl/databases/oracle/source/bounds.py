"""Reads which rows each partition of a table may hold, so that its gap concerns only those."""

import re
from collections.abc import Mapping

from airflow_provider_repl.databases.oracle.catalog import naming
from airflow_provider_repl.databases.oracle.session import OracleSession
from airflow_provider_repl.model.catalog import Relation
from airflow_provider_repl.model.conditions import Bound
from airflow_provider_repl.model.facts import Fact, Facts, spell_bound
from airflow_provider_repl.model.types import Kind

_PARTITIONS = """
    SELECT p.partition_name, p.partition_position, p.high_value, t.partitioning_type, k.column_name
    FROM all_tab_partitions p
    JOIN all_part_tables t ON t.owner = p.table_owner AND t.table_name = p.table_name
    JOIN all_part_key_columns k
        ON k.owner = p.table_owner AND k.name = p.table_name AND k.object_type = 'TABLE'
    WHERE p.table_owner = :owner AND p.table_name = :name AND t.partitioning_key_count = 1"""
_SUBPARTITIONS = """
    SELECT subpartition_name, partition_name FROM all_tab_subpartitions
    WHERE table_owner = :owner AND table_name = :name"""

_MOMENT = r" (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d+)?)"
_VALUE = re.compile(
    rf"(?:(-?\d*\.?\d+)|TO_DATE\('{_MOMENT}', 'SYYYY-MM-DD HH24:MI:SS', 'NLS_CALENDAR=GREGORIAN'\)"
    rf"|TIMESTAMP'{_MOMENT}'|NULL|MAXVALUE)(?:, |$)"
)


def bounds(session: OracleSession, relation: Relation, names: Mapping[int, str]) -> Facts:
    """:param names: of the partitions or subpartitions that hold rows, by object id"""
    ordered = {c.name for c in relation.columns if c.type.kind in (Kind.DECIMAL, Kind.TIMESTAMP)}
    rows = session.rows(_PARTITIONS, naming(relation.name)) if names else []
    found: dict[str, Bound] = {}
    low = None
    for row in sorted(rows, key=lambda row: row.partition_position):
        values = _values(row.high_value or "") if row.column_name in ordered else ()
        if values and row.partitioning_type == "LIST":
            found[row.partition_name] = Bound(row.column_name, values=values)
        elif values and row.partitioning_type == "RANGE":
            found[row.partition_name], low = Bound(row.column_name, low, values[0]), values[0]
    if found and not {row.partition_name for row in rows}.issuperset(names.values()):
        parents = session.rows(_SUBPARTITIONS, naming(relation.name))
        found |= {name: found[parent] for name, parent in parents if parent in found}
    return {
        Fact.BOUND.about(n): spell_bound(found[name]) for n, name in names.items() if name in found
    }


def _values(high_value: str) -> tuple[str | None, ...]:
    """Read a list of constants. Anything else, such as DEFAULT, gives none."""
    if _VALUE.sub("", high_value):
        return ()
    return tuple("".join(groups) or None for groups in _VALUE.findall(high_value))
