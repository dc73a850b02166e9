"""What `check` should say about a server's settings, whether it is the source or the target."""

from collections.abc import Mapping, Sequence

from airflow_provider_repl.databases.postgres.session import PostgresSession
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.catalog import Name

# A subscription stops at a change to a table that it lacks, and its slot then holds on to the WAL.
_PUBLICATIONS = """
    SELECT quote_ident(pubname) FROM pg_publication p
    WHERE (puballtables OR EXISTS (
            SELECT FROM pg_depend ours JOIN pg_depend theirs USING (classid, objid)
            WHERE (ours.refclassid, ours.refobjid) = (p.tableoid, p.oid)
                AND (theirs.refclassid, theirs.refobjid)
                    = (CAST('pg_namespace' AS regclass), to_regnamespace(quote_ident(:schema)))))
        AND EXISTS (SELECT FROM pg_replication_slots
                    WHERE database = current_database() AND plugin = 'pgoutput')"""

_ENDS_IDLE_SESSIONS = """
    SELECT quote_ident(session_user) FROM pg_settings
    WHERE name = 'idle_session_timeout' AND reset_val <> '0'"""

# One transaction locks each of a unit's tables, with its partitions and all their indexes.
_CROWDING = """
    WITH RECURSIVE tree(unit, oid) AS (
        SELECT unit, CAST(to_regclass(name) AS oid)
        FROM unnest(CAST(:units AS text[]), CAST(:tables AS text[])) AS listed(unit, name)
        UNION SELECT unit, inhrelid FROM tree JOIN pg_inherits ON inhparent = oid)
    SELECT unit, count(DISTINCT oid) + count(indexrelid), room
    FROM tree LEFT JOIN pg_index ON indrelid = oid, LATERAL (
        SELECT CAST(current_setting('max_locks_per_transaction') AS integer)
            * CAST(current_setting('max_connections') AS integer)) AS server(room)
    GROUP BY unit, room HAVING count(DISTINCT oid) + count(indexrelid) > room / 2 ORDER BY unit"""


def publications(session: PostgresSession, schema: str) -> list[str]:
    """Name those that would send a new table of this schema to a subscriber."""
    return [name for (name,) in session.catalog.once(_PUBLICATIONS, {"schema": schema})]


def on_server(session: PostgresSession, units: Mapping[str, Sequence[Name]]) -> list[Advice]:
    binds = {
        "units": [unit for unit, tables in units.items() for _ in tables],
        "tables": [session.quote(table) for tables in units.values() for table in tables],
    }
    advice = [
        Advice(
            f"a drain of {unit} takes up to {locks:,} locks on {session.name}, which has room for "
            f"about {room:,} in all its sessions",
            "Raise max_locks_per_transaction there, or make the group smaller.",
        )
        for unit, locks, room in session.rows(_CROWDING, binds)
    ]
    if session.is_pooled and (account := session.scalar(_ENDS_IDLE_SESSIONS)):
        problem = (
            f"{session.name} is behind a pooler, where we cannot turn off idle_session_timeout; in "
            "session mode, that ends a drain while it waits for the other side"
        )
        advice.append(Advice(problem, f"ALTER ROLE {account} SET idle_session_timeout = 0;"))
    return advice
