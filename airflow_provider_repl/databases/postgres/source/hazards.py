"""Finds what has been done to a capture's own objects that could cost writes."""

from typing import TYPE_CHECKING

from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.catalog import Name

if TYPE_CHECKING:
    from airflow_provider_repl.databases.postgres.source import PostgresSource

# The triggers run as the function's owner.
MAY_LOG = """(
    SELECT has_schema_privilege(proowner, pronamespace, 'USAGE') AND bool_and(
        CASE relkind WHEN 'S' THEN has_sequence_privilege(proowner, c.oid, 'USAGE, UPDATE')
        ELSE has_table_privilege(proowner, c.oid, 'INSERT') AND (
            NOT relrowsecurity OR rolsuper OR rolbypassrls
            OR NOT relforcerowsecurity AND pg_has_role(proowner, relowner, 'USAGE')) END)
    FROM pg_proc p JOIN pg_roles r ON r.oid = proowner, pg_class c
    WHERE p.oid = to_regproc(:function)
        AND c.oid IN (to_regclass(:log), to_regclass(:gaps), to_regclass(:sequence),
                      to_regclass(:second), to_regclass(:switch))
    GROUP BY proowner, pronamespace)"""

# Whoever has the log gets the rest, and can then install again.
_RIGHTS = f"""
    WITH ours AS (
        SELECT format('%s.%I', relnamespace::regnamespace, relname) AS name, * FROM pg_class
        WHERE oid IN (to_regclass(:log), to_regclass(:kept), to_regclass(:gaps),
                      to_regclass(:sequence), to_regclass(:flag),
                      to_regclass(:second), to_regclass(:switch)))
    SELECT proowner::regrole::text, string_agg(statement, ' ' ORDER BY step, statement)
    FROM pg_proc p, (SELECT relowner::regrole FROM ours WHERE oid = to_regclass(:log)) AS log(who),
    LATERAL (
        SELECT 1, format('ALTER FUNCTION %s OWNER TO %s;', CAST(:function AS text), who)
        WHERE proowner <> who
        UNION ALL SELECT 2, format('ALTER TABLE %s OWNER TO %s;', name, who)
        FROM ours WHERE relowner <> who
        UNION ALL SELECT 3, format('GRANT USAGE ON SCHEMA %s TO %s;', schema, who)
        FROM CAST(pronamespace AS regnamespace) AS schema
        WHERE NOT has_schema_privilege(who, schema, 'USAGE')
        UNION ALL SELECT 4, format('GRANT ALL ON %s TO %s;', name, who) FROM ours
        WHERE NOT (has_table_privilege(relowner, oid, 'UPDATE')
                   AND (relkind = 'S' OR has_table_privilege(relowner, oid, 'INSERT')))
        UNION ALL SELECT 5, format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY;', name)
        FROM ours WHERE relforcerowsecurity
    ) AS remedies(step, statement)
    WHERE p.oid = to_regproc(:function) AND NOT {MAY_LOG}
    GROUP BY proowner"""

# Only a subtransaction for each write could catch these, and that would slow the whole server.
_ADDITIONS = """
    WITH ours(name, oid) AS (
        SELECT name, to_regclass(name)
        FROM unnest(CAST(ARRAY[:log, :second, :gaps] AS text[])) AS name)
    SELECT format('column %I of %s', attname, name),
        format('ALTER TABLE %s DROP %I;', name, attname)
    FROM ours JOIN pg_attribute ON attrelid = ours.oid JOIN pg_type t ON t.oid = atttypid
    WHERE attnum > 0 AND (attnotnull OR typtype = 'd') AND NOT atthasdef AND attidentity = ''
        AND attislocal AND attname !~ '^(operation|image|cause|k[0-9]+)$'
    UNION ALL SELECT format('constraint %I of %s', conname, name),
        format('ALTER TABLE %s DROP CONSTRAINT %I;', name, conname)
    FROM ours JOIN pg_constraint ON conrelid = ours.oid
    WHERE conislocal AND contype IN ('c', 'f', 'p', 'u', 'x')
    UNION ALL SELECT format('index %s', indexrelid::regclass),
        format('DROP INDEX %s;', (pg_identify_object('pg_class'::regclass, indexrelid, 0)).identity)
    FROM ours JOIN pg_index ON indrelid = ours.oid
    WHERE (indisunique OR indexprs IS NOT NULL)
        AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid)
    UNION ALL SELECT format('rule %I of %s', rulename, name),
        format('DROP RULE %I ON %s;', rulename, name)
    FROM ours JOIN pg_rewrite ON ev_class = ours.oid
    UNION ALL SELECT format('trigger %I of %s', tgname, name),
        format('DROP TRIGGER %I ON %s;', tgname, name)
    FROM ours JOIN pg_trigger ON tgrelid = ours.oid
    WHERE tgtype & 4 > 0 AND tgenabled <> 'D' AND NOT tgisinternal  -- on INSERT
    UNION ALL SELECT NULL,
        format('GRANT EXECUTE ON FUNCTION %s TO %s;', CAST(:function AS text), relowner::regrole)
    FROM pg_class WHERE oid = to_regclass(:table) AND relkind = 'p'
        AND NOT has_function_privilege(relowner, to_regproc(:function), 'EXECUTE')"""


def on_rights(source: "PostgresSource", table: Name) -> list[Advice]:
    return [
        Advice(f"its triggers run as {role}, who may not write their log", statements, True)
        for role, statements in source.about(table, _RIGHTS)
    ]


def on_risks(source: "PostgresSource", table: Name) -> list[Advice]:
    return [
        Advice(
            f"{addition} is not ours, and can fail the application's writes"
            if addition
            else "its owner can add no partition without a right on the triggers' function",
            remedy,
        )
        for addition, remedy in source.about(table, _ADDITIONS)
    ]
