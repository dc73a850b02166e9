"""What `check` should say about an account's rights and a table's surroundings."""

from dataclasses import replace

from airflow_provider_repl.databases.postgres.rights import TABLE_RIGHTS, on_creating, on_table
from airflow_provider_repl.databases.postgres.server_advice import publications
from airflow_provider_repl.databases.postgres.session import PostgresSession
from airflow_provider_repl.model.advice import Advice, on_rival
from airflow_provider_repl.model.catalog import Name

# From 16 on, a member of the owner's role may lack the right to give it anything.
_RUNS_AS_US = """
    SELECT quote_ident(current_user), string_agg(remedy, ' ')
    FROM pg_class c LEFT JOIN pg_namespace n ON nspname = :log_schema, LATERAL (
        VALUES (has_schema_privilege(relowner, n.oid, 'USAGE')
                AND has_schema_privilege(relowner, n.oid, 'CREATE'),
                format('GRANT USAGE, CREATE ON SCHEMA %s TO %s;', n.oid::regnamespace,
                       relowner::regrole)),
            (pg_has_role(relowner, CASE WHEN current_setting('server_version_num') < '16'
                                        THEN 'MEMBER' ELSE 'SET' END),
             format('GRANT %s TO %I WITH SET TRUE;', relowner::regrole, current_user))
    ) AS needs(held, remedy)
    WHERE c.oid = to_regclass(:table) AND NOT held
        AND pg_get_userbyid(relowner) <> current_user AND current_setting('is_superuser') = 'off'
    HAVING count(*) > 0"""

# The application's account may have a limit of its own. A bare number counts kilobytes.
_SPILLS = r"""
    SELECT pg_size_pretty(min(bytes)) FROM (
        SELECT reset_val FROM pg_settings WHERE name = 'temp_file_limit'
        UNION ALL SELECT substring(setting FROM '^temp_file_limit=(.*)')
        FROM pg_db_role_setting LEFT JOIN pg_database d ON d.oid = setdatabase,
            unnest(setconfig) AS setting
        WHERE setdatabase = 0 OR datname = current_database()
    ) AS limits(setting), regexp_match(setting, '^([0-9.]+) *([kMGT]B)?$') AS parts,
        pg_size_bytes(parts[1] || coalesce(parts[2], 'kB')) AS bytes
    HAVING min(bytes) < (SELECT 2 * CAST(current_setting('block_size') AS bigint) * relpages
                         FROM pg_class WHERE oid = to_regclass(:table))"""

_HEIRS = [
    Advice(
        "other tables inherit from it, and only its own rows are replicated",
        "List those tables too, if you want their rows.",
    )
]


def on_hypertable(session: PostgresSession, table: Name) -> list[Advice]:
    """Its chunks inherit from it, so it would pass for an empty table."""
    view = "timescaledb_information.hypertables"
    listed = f"SELECT 1 FROM {view} WHERE hypertable_schema = :schema AND hypertable_name = :name"
    ((installed,),) = session.catalog.once("SELECT to_regclass(:view)", {"view": view})
    if installed and session.catalog.about(table, listed):
        text = "it is a TimescaleDB hypertable, whose chunks come, go and are compressed unseen"
        return [Advice(text, "Leave it out, or replicate an ordinary table that you fill.", True)]
    return []


def on_publishing(session: PostgresSession, log_schema: str) -> list[Advice]:
    return [
        Advice(
            f"publication {name} would publish the new tables in {log_schema}, and a subscriber "
            "that lacks them would stop",
            "Choose a log_schema that it does not cover, or make it list its tables. Or install "
            "with `install --sql`, and at once create the repl_ tables on each subscriber.",
            blocking=True,
            general=True,
        )
        for name in publications(session, log_schema)
    ]


def on_reading(session: PostgresSession, table: Name) -> list[Advice]:
    (row,) = session.catalog.about(table, TABLE_RIGHTS, rights=["SELECT"])
    on_heirs = on_hypertable(session, table) or (_HEIRS if row.has_heirs else [])
    return on_table(session, table, ["SELECT"]) + on_heirs


def on_source(
    session: PostgresSession, table: Name, log_schema: str, *, installed: bool, capped: bool
) -> list[Advice]:
    advice = on_table(session, table, ["SELECT"])
    (row,) = session.catalog.about(table, TABLE_RIGHTS, rights=["SELECT"])
    if not installed:
        advice += on_creating(session, log_schema) + on_publishing(session, log_schema)
    if not installed and row.owns:
        advice += [
            Advice(
                f"the triggers would run as {account}, so revoking its rights on {log_schema} "
                "would leave writes unlogged",
                grants,
            )
            for account, grants in session.catalog.about(table, _RUNS_AS_US, log_schema=log_schema)
        ]
    if not row.owns and not installed:
        text = "only the table's owner can install its triggers"
        advice.append(Advice(text, "Have the owner run what `install --sql` prints.", True))
    if not row.owns and capped:
        text = "only the table's owner can pause capture, so backlog.cap_rows cannot act"
        advice.append(Advice(text, "Make this account a member of the owner's role."))
    advice += on_hypertable(session, table) or (_HEIRS if row.has_heirs else [])
    if row.unlogged:
        text = "it is unlogged, so a crash empties it unseen"
        advice.append(Advice(text, "Make it LOGGED, or schedule a verify."))
    advice += [on_rival(name) for name in row.rivals]
    return advice


def on_spilling(session: PostgresSession, table: Name) -> list[Advice]:
    """For statement triggers, the server keeps each changed row twice in temporary files."""
    return [
        Advice(
            f"its triggers need temporary files, so with a temp_file_limit of {limit} one "
            "statement that changes most of its rows would fail",
            "Raise that to twice the table's size for the application, or write in batches.",
        )
        for (limit,) in session.catalog.about(table, _SPILLS)
    ]


def on_archive(session: PostgresSession, table: Name, markers: Name) -> list[Advice]:
    advice = on_table(session, table, ["SELECT", "UPDATE", "DELETE"])  # UPDATE, to lock rows
    if session.catalog.exists(markers):
        return advice + on_table(session, markers, ["SELECT", "INSERT", "UPDATE"])
    if markers.schema not in session.catalog.schemas():
        create = f"CREATE SCHEMA {session.quote(markers.schema)};"
        return [*advice, Advice(f"there is no schema {markers.schema}", create, True)]
    published = [replace(each, blocking=False) for each in on_publishing(session, markers.schema)]
    return advice + on_creating(session, markers.schema) + published
