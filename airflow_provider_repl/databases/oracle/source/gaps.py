"""Finds in the dictionary what the trigger cannot see."""

import json
import time
from typing import TYPE_CHECKING, Any

from airflow_provider_repl.databases.oracle.catalog import naming
from airflow_provider_repl.databases.oracle.rights import granting
from airflow_provider_repl.databases.oracle.session import OracleSession
from airflow_provider_repl.databases.oracle.source import advice
from airflow_provider_repl.databases.oracle.source.bounds import bounds
from airflow_provider_repl.databases.oracle.source.capture import Objects
from airflow_provider_repl.databases.source import Inspector
from airflow_provider_repl.databases.sql.source import SourcePart
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.advice import refuse
from airflow_provider_repl.model.digest import digest
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.model.facts import Fact, Facts, split

if TYPE_CHECKING:
    from airflow_provider_repl.databases.oracle.source import OracleSource

# An index-organized table keeps its rows in the segments of its index.
_OBJECTS = """
    SELECT object_name, object_type, subobject_name, object_id, data_object_id, status,
        last_ddl_time, SYSDATE AS clock
    FROM all_objects
    WHERE owner = :owner AND object_name = :name AND object_type LIKE 'TABLE%'
        OR owner = :owner AND object_name = :trigger_name AND object_type = 'TRIGGER'
        OR owner = :log_owner AND object_name IN (:log_name, :sequence_name)
        OR owner = :owner AND object_name = :iot AND object_type LIKE 'INDEX%'"""

_SURROUNDINGS = """
    SELECT SYS_CONTEXT('USERENV', 'DB_UNIQUE_NAME') AS database_name,
        (SELECT MIN(status) FROM all_triggers
         WHERE owner = :owner AND trigger_name = :trigger_name AND table_name = :name) AS state,
        (SELECT MIN(index_name) FROM all_indexes
         WHERE table_owner = :owner AND table_name = :name AND index_type = 'IOT - TOP') AS iot,
        (SELECT MIN(status) FROM all_indexes
         WHERE owner = :log_owner AND index_name = :log_key) AS log_key
    FROM dual"""

_EXPRESSIONS = """
    SELECT column_name, data_default FROM all_tab_cols
    WHERE owner = :owner AND table_name = :name AND virtual_column = 'YES'"""


def inspect(session: OracleSession, extract: Extract, objects: Objects) -> tuple[Facts, str | None]:
    names = naming(objects.table)
    names |= {"trigger_name": objects.trigger.name, "log_owner": objects.log.schema}
    (around,) = session.rows(_SURROUNDINGS, names | {"log_key": objects.log_key.name})
    names |= {
        "log_name": objects.log.name,
        "sequence_name": objects.sequence.name,
        "iot": around.iot,
    }
    rows = session.rows(_OBJECTS, names)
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
        Fact.SEGMENT: str(whole.get(("INDEX", around.iot), table).data_object_id),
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
        expressions = session.rows(_EXPRESSIONS, naming(objects.table))
        facts |= {Fact.EXPRESSION.about(n): digest(sql) for n, sql in expressions if n in virtual}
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
        with self.session.transaction():
            refuse(extract.table, advice.obstacles(self.session, extract))
            return inspect(self.session, extract, self.source.objects(extract.table))

    def _is_harmless(self, extract: Extract, fact: str, old: str | None, new: str | None) -> bool:
        return is_harmless(extract, fact, old, new)

    def await_uncaptured(self, extract: Extract, before: Facts, now: Facts) -> None:
        if before.get(Fact.TRIGGER_DDL) != now.get(Fact.TRIGGER_DDL):
            self.source.run(self.source.scripts.settle(self.source.objects(extract.table)))
