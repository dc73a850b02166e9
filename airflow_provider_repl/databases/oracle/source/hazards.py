"""Finds what has been done to a capture's log that could cost writes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.catalog import Name

if TYPE_CHECKING:
    from airflow_provider_repl.databases.oracle.source import OracleSource

# A NOT NULL is a constraint too, and the log has three of its own.
_ADDITIONS = """
    SELECT 'constraint' AS kind, owner, constraint_name, table_name AS about FROM all_constraints
    WHERE owner = :owner AND table_name IN (:names) AND status = 'ENABLED'
        AND (constraint_type IN ('R', 'U') OR constraint_type = 'C' AND search_condition_vc NOT IN (
            '"STATE" IS NOT NULL', '"ID" IS NOT NULL', '"LOGGED_AT" IS NOT NULL'))
    UNION ALL
    SELECT 'index', owner, index_name, table_name FROM all_indexes
    WHERE table_owner = :owner AND table_name IN (:names) AND uniqueness = 'UNIQUE'
        AND index_type <> 'LOB' AND index_name NOT IN (
            SELECT index_name FROM all_constraints
            WHERE owner = :owner AND table_name IN (:names) AND index_name IS NOT NULL)
    UNION ALL
    SELECT 'trigger', owner, trigger_name, table_name FROM all_triggers
    WHERE table_owner = :owner AND table_name IN (:names) AND status = 'ENABLED'
        AND triggering_event LIKE '%INSERT%'"""


def on_risks(source: "OracleSource", table: Name) -> list[Advice]:
    catalog, quote, log = source.session.catalog, source.session.quote, source.objects(table).log

    def ask(tables: Sequence[Name]) -> list[list[Any]]:
        return catalog.rows_about_each(_ADDITIONS, [source.objects(each).log for each in tables])

    return [
        Advice(
            f"{kind} {name} of {log} is not ours, and can fail the application's writes",
            f"ALTER TABLE {quote(log)} DROP CONSTRAINT {quote(name)};"
            if kind == "constraint"
            else f"DROP {kind.upper()} {quote(Name(owner, name))};",
        )
        for kind, owner, name, _ in catalog.look.answer(_ADDITIONS, table, ask)
    ]
