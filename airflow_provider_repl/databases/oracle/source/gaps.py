"""Finds in the dictionary what the trigger cannot see."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from airflow_provider_repl.databases.oracle.rights import granting
from airflow_provider_repl.databases.oracle.session import OracleSession
from airflow_provider_repl.databases.oracle.source import advice
from airflow_provider_repl.databases.oracle.source.bounds import bounds
from airflow_provider_repl.databases.source import Inspector
from airflow_provider_repl.databases.sql.source import SourcePart
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.advice import refuse
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.digest import digest
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.model.facts import Fact, Facts, split

if TYPE_CHECKING:
    from airflow_provider_repl.databases.oracle.source import OracleSource

_OBJECTS = """
    SELECT object_name, object_type, subobject_name, object_id, data_object_id, status,
        last_ddl_time, SYSDATE AS clock, object_name AS about
    FROM all_objects WHERE owner = :owner AND object_name IN (:names)"""

_TRIGGERS = """
    SELECT status, table_name, trigger_name AS about FROM all_triggers
    WHERE owner = :owner AND trigger_name IN (:names)"""

# An index-organized table keeps its rows in the segments of its index.
_IOTS = """
    SELECT index_name, table_name AS about FROM all_indexes
    WHERE table_owner = :owner AND table_name IN (:names) AND index_type = 'IOT - TOP'"""

_LOG_KEYS = """
    SELECT status, index_name AS about FROM all_indexes
    WHERE owner = :owner AND index_name IN (:names)"""

_EXPRESSIONS = """
    SELECT column_name, data_default, table_name AS about FROM all_tab_cols
    WHERE owner = :owner AND table_name IN (:names) AND virtual_column = 'YES'"""


@dataclass(frozen=True)
class _Entries:
    """What the dictionary has on one table and its capture."""

    database_name: str
    state: str | None
    """Whether its trigger is enabled."""
    log_key: str | None
    """Whether its log's index is usable."""
    iot: str | None
    rows: list[Any]
    """Of ALL_OBJECTS."""


def _read(source: "OracleSource", tables: Sequence[Name]) -> list[_Entries]:
    catalog, captures = source.session.catalog, list(map(source.objects, tables))
    database_name = catalog.context("DB_UNIQUE_NAME")
    triggers = catalog.rows_about_each(_TRIGGERS, [each.trigger for each in captures])
    log_keys = catalog.rows_about_each(_LOG_KEYS, [each.log_key for each in captures])
    iots = [rows[0].index_name if rows else None for rows in catalog.rows_about_each(_IOTS, tables)]
    wanted = [
        [(each.table, "TABLE"), (each.trigger, "TRIGGER"), (each.log, ""), (each.sequence, "")]
        + ([(Name(each.table.schema, iot), "INDEX")] if iot else [])
        for each, iot in zip(captures, iots, strict=True)
    ]
    names = [name for pairs in wanted for name, _ in pairs]
    found = dict(zip(names, catalog.rows_about_each(_OBJECTS, names), strict=True))
    return [
        _Entries(
            database_name,
            next((row.status for row in rows if row.table_name == table.name), None),
            log_key[0].status if log_key else None,
            iot,
            [
                row
                for name, kind in pairs
                for row in found[name]
                if row.object_type.startswith(kind)
            ],
        )
        for table, rows, log_key, iot, pairs in zip(
            tables, triggers, log_keys, iots, wanted, strict=True
        )
    ]


def inspect(source: "OracleSource", extract: Extract) -> tuple[Facts, str | None]:
    session, objects = source.session, source.objects(extract.table)
    around = session.catalog.look.answer("facts", extract.table, partial(_read, source))
    rows = around.rows
    whole = {(row.object_type, row.object_name): row for row in rows if not row.subobject_name}
    table, log = whole.get(("TABLE", objects.table.name)), whole.get(("TABLE", objects.log.name))
    if not (table and log and ("SEQUENCE", objects.sequence.name) in whole):
        return {}, "its log table or sequence is missing"
    if around.state is None:
        return {}, "its trigger is missing"
    if not (trigger := whole.get(("TRIGGER", objects.trigger.name))):
        raise PermanentError(
            f"This account cannot see when the trigger on {objects.table} was last switched off. "
            f"Run: {granting(session, f'DEBUG ON {session.quote(objects.table)}')}"
        )
    if trigger.last_ddl_time == trigger.clock:
        _leave_second(session, trigger.clock)

    facts: Facts = {
        Fact.SERVER: around.database_name,
        **({Fact.INCARNATION: session.catalog.incarnation} if session.catalog.incarnation else {}),
        Fact.TABLE: str(table.object_id),
        Fact.SEGMENT: str(whole.get(("INDEX", around.iot or ""), table).data_object_id),
        Fact.LOG: str(log.data_object_id),
        Fact.TRIGGER_DDL: f"{trigger.object_id} {trigger.last_ddl_time}",
        Fact.COLUMN_ORDER: json.dumps([column.name for column in extract.columns]),
    }
    facts |= {
        Fact.PADDING.about(c.name): str(c.type.length) for c in extract.columns if c.type.padded
    }
    parts = [row for row in rows if row.subobject_name and row.data_object_id]
    facts |= {Fact.PARTITION_SEGMENT.about(p.object_id): str(p.data_object_id) for p in parts}
    facts |= bounds(session, extract.relation, {p.object_id: p.subobject_name for p in parts})
    if around.iot and not any(row.data_object_id for row in rows if row is not log):
        # ALL_OBJECTS hides an index's partitions from those who may only read the table.
        if table.last_ddl_time == table.clock:
            _leave_second(session, table.clock)
        facts[Fact.TABLE_DDL] = str(table.last_ddl_time)
    if virtual := {column.name for column in extract.columns if column.generated}:
        expressions = session.catalog.rows_about(objects.table, _EXPRESSIONS)
        facts |= {
            Fact.EXPRESSION.about(n): digest(sql) for n, sql, _ in expressions if n in virtual
        }
    if around.state != "ENABLED":
        return facts, "its trigger is disabled"
    if around.log_key == "UNUSABLE":
        rebuild = f"ALTER INDEX {session.quote(objects.log_key)} REBUILD"
        return facts, f"its log was moved, which fails the application's writes until {rebuild}"
    return facts, None if trigger.status == "VALID" else "its trigger is invalid"


def is_harmless(extract: Extract, name: str, before: str | None, now: str | None) -> bool:
    """Whether a fact can differ so with no row changed unseen."""
    fact, subject = split(name)
    if fact is Fact.PARTITION_SEGMENT:
        # A partition keeps the segment that it was born with, empty, until DDL swaps it.
        return before is None and subject == now
    if fact is Fact.PADDING and now is None:
        # A CHAR that becomes a VARCHAR2 keeps its blanks. Its copy can lose them on the way.
        return all(column.name != subject for column in extract.columns)
    if before is None or now is None:
        return fact in (Fact.INCARNATION, Fact.PADDING, Fact.EXPRESSION, Fact.TABLE_DDL)
    if fact is Fact.COLUMN_ORDER:
        old, new = json.loads(before), json.loads(now)
        return [each for each in old if each in new] == [each for each in new if each in old]
    return False


def _leave_second(session: OracleSession, second: Any) -> None:
    """LAST_DDL_TIME counts seconds, so it would not show more DDL within the same one."""
    while session.scalar("SELECT SYSDATE FROM dual") == second:
        time.sleep(0.05)


class OracleInspector(SourcePart, Inspector):
    """Compares the catalog's facts from one drain to the next."""

    source: "OracleSource"
    session: OracleSession

    def inspect(self, extract: Extract) -> tuple[Facts, str | None]:
        refuse(extract.table, advice.obstacles(self.session, extract))
        return inspect(self.source, extract)

    def _is_harmless(self, extract: Extract, fact: str, old: str | None, new: str | None) -> bool:
        return is_harmless(extract, fact, old, new)

    def await_uncaptured(self, extract: Extract, before: Facts, now: Facts) -> None:
        if before.get(Fact.TRIGGER_DDL) != now.get(Fact.TRIGGER_DDL):
            self.source.run(self.source.scripts.settle(self.source.objects(extract.table)))
