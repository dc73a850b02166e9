"""Tries a table's install script and the query of its drains, without locking out its writers."""

from dataclasses import replace
from typing import TYPE_CHECKING

from airflow_provider_repl.databases.postgres.rehearsal import rehearse as rehearse_steps
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.capture import Capture
from airflow_provider_repl.model.digest import digest
from airflow_provider_repl.model.extract import Extract, Keying

if TYPE_CHECKING:
    from airflow_provider_repl.databases.postgres.source import PostgresSource

# What the script needs of the real table and its partitions, which a scratch table cannot show.
_LACKING = """
    WITH RECURSIVE tree(oid) AS (
        SELECT CAST(to_regclass(:table) AS oid)
        UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = oid
        JOIN pg_partitioned_table ON partrelid = inhparent)
    SELECT DISTINCT format(remedy, nspname, relname, current_user)
    FROM tree JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = relnamespace, LATERAL (
        VALUES (has_schema_privilege(n.oid, 'USAGE'), 'GRANT USAGE ON SCHEMA %1$I TO %3$I;'),
            (pg_has_role(relowner, 'USAGE'), 'ALTER TABLE %1$I.%2$I OWNER TO %3$I;'),
            (NOT pg_has_role(relowner, 'USAGE') OR has_table_privilege(c.oid, 'TRIGGER'),
             'GRANT TRIGGER ON %1$I.%2$I TO %3$I;'),
            (c.oid <> to_regclass(:table) OR has_table_privilege(c.oid, 'UPDATE, DELETE, TRUNCATE'),
             'GRANT UPDATE ON %1$I.%2$I TO %3$I;')  -- to lock it
    ) AS needs(held, remedy)
    WHERE NOT held ORDER BY 1"""


def rehearse(source: "PostgresSource", extract: Extract, capture: Capture | None) -> None:
    session = source.session
    if not capture and (lacking := session.catalog.about(extract.table, _LACKING)):
        raise PermanentError(
            f"this account lacks rights to put triggers on {extract.table} or its partitions. "
            "Have a superuser run what `install --sql` prints, or: "
            + " ".join(remedy for (remedy,) in lacking)
        )

    def steps() -> None:
        queries = source.queries(extract if capture else _capture_scratch(source, extract))
        if extract.history:
            query = queries.images("")
        elif extract.keying is Keying.ENFORCED and not extract.loose:
            query = queries.rows_by_key(None)
        else:
            query = queries.rows_by_equality(None)
        session.execute(f"EXPLAIN {query}")

    rehearse_steps(session, steps)


def _capture_scratch(source: "PostgresSource", extract: Extract) -> Extract:
    """Put the triggers on an empty table, and return the real one's extract with their log."""
    session, extract = source.session, replace(extract, id=digest(["rehearsal", extract.id], 12))
    table = source.object_name(extract.id, "try")
    if table.schema not in session.catalog.schemas():
        session.execute(f"CREATE SCHEMA {session.quote(table.schema)}")
    session.execute(f"CREATE TABLE {session.quote(table)} ()")
    scratch = replace(extract, relation=replace(extract.relation, name=table))
    # The script changes the path for the rest of the transaction, and `where` may need it.
    ((path,),) = session.catalog.once("SHOW search_path")
    session.execute(source.scripts.install(scratch, source.registry.renewed(scratch, "", None)))
    session.execute("SELECT set_config('search_path', :path, true)", {"path": path})
    return extract
