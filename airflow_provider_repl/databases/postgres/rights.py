"""What an account may do, as both a source and a target need to know."""

from airflow_provider_repl.databases.postgres.session import PostgresSession
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.catalog import Name

TABLE_RIGHTS = """
    SELECT quote_ident(current_user) AS account, c.relpersistence = 'u' AS unlogged,
        pg_has_role(c.relowner, 'USAGE') AS owns, row_security_active(c.oid) AS hides_rows,
        c.relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid) AS has_heirs,
        ARRAY(SELECT wanted FROM unnest(CAST(:rights AS text[])) AS wanted
              WHERE NOT has_table_privilege(c.oid, wanted)) AS lacking,
        has_schema_privilege(n.oid, 'USAGE') AS reaches,
        ARRAY(SELECT tgname::text FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal
              AND tgname !~ '^repl_.*_[0-9a-f]{12}_...$'
              AND tgname || tgfoid::regproc ~* 'repl|bucardo|londiste|pgq|logtrigger|sym_on|cdc'
        ) AS rivals
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname = :schema AND c.relname = :name"""


_CREATE = """
    SELECT quote_ident(current_user), quote_ident(current_database()), n.oid IS NOT NULL,
        coalesce(has_schema_privilege(n.oid, 'CREATE'),
                 has_database_privilege(current_database(), 'CREATE'))
    FROM (SELECT) AS one LEFT JOIN pg_namespace n ON n.nspname = :schema"""


def on_table(session: PostgresSession, table: Name, rights: list[str]) -> list[Advice]:
    (row,) = session.catalog.about(table, TABLE_RIGHTS, rights=rights)
    advice = []
    if not row.reaches:
        grant = f"GRANT USAGE ON SCHEMA {session.quote(table.schema)} TO {row.account};"
        advice.append(Advice(f"this account cannot use schema {table.schema}", grant, True))
    if lacking := ", ".join(row.lacking):
        grant = f"GRANT {lacking} ON {session.quote(table)} TO {row.account};"
        advice.append(
            Advice(f"the account of {session.name} lacks {lacking} on {table}", grant, True)
        )
    if row.hides_rows:
        text = f"row-level security can hide rows of {table}, which would look deleted"
        advice.append(Advice(text, f"ALTER ROLE {row.account} BYPASSRLS;", True))
    return advice


def on_creating(session: PostgresSession, schema: str) -> list[Advice]:
    ((account, database, exists, allowed),) = session.catalog.once(_CREATE, {"schema": schema})
    if allowed:
        return []
    place = f"SCHEMA {session.quote(schema)}" if exists else f"DATABASE {database}"
    text = f"this account cannot create tables in schema {schema}"
    return [Advice(text, f"GRANT CREATE ON {place} TO {account};", True, general=True)]
