"""What `check` should say about the target's account and tables."""

from airflow_provider_repl.databases.postgres.rights import on_creating, on_table
from airflow_provider_repl.databases.postgres.server_advice import publications
from airflow_provider_repl.databases.postgres.session import PostgresSession
from airflow_provider_repl.errors import BadRow
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.mapping import TableMapping

# The sequences and functions behind constraints, indexes and the defaults of columns.
_DENIED = """
    WITH users(classid, objid, filled) AS (
        SELECT d.tableoid, d.oid, attname
        FROM pg_attrdef d JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
        WHERE adrelid = to_regclass(:table)
        UNION ALL SELECT tableoid, oid, NULL FROM pg_constraint
        WHERE conrelid = to_regclass(:table)
        UNION ALL SELECT CAST('pg_class' AS regclass), indexrelid, NULL FROM pg_index
        WHERE indrelid = to_regclass(:table))
    SELECT upper(type), identity, quote_ident(current_user), filled
    FROM users JOIN pg_depend USING (classid, objid), pg_identify_object(refclassid, refobjid, 0)
    WHERE CASE type WHEN 'function' THEN NOT has_function_privilege(refobjid, 'EXECUTE')
        WHEN 'sequence' THEN NOT has_sequence_privilege(refobjid, 'USAGE, UPDATE') END
    ORDER BY 1, 2"""

# Between them, the partitions of a table that is hashed must take every remainder.
_UNCOVERED = r"""
    SELECT CAST(CAST(partrelid AS regclass) AS text)
    FROM pg_partition_tree(to_regclass(:table)) JOIN pg_partitioned_table ON partrelid = relid
    WHERE partstrat = 'h' AND 0.999999 > (
        SELECT coalesce(sum(1 / CAST(modulus AS float)), 0)
        FROM pg_inherits JOIN pg_class ON oid = inhrelid,
            substring(pg_get_expr(relpartbound, oid), '\d+') AS modulus
        WHERE inhparent = partrelid)
    ORDER BY 1"""

# Columns that get a NULL from us, and may refuse it though old rows can have one.
_WITHOUT_DEFAULT = """
    SELECT attname, attnotnull, atttypid FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
    WHERE attrelid = to_regclass(:table) AND attnum > 0 AND (attnotnull OR typtype = 'd')
        AND NOT atthasdef AND attidentity = '' AND typdefaultbin IS NULL
    ORDER BY attnum"""


def on_target(session: PostgresSession, table: Name) -> list[Advice]:
    advice = on_creating(session, table.schema)
    if session.catalog.exists(table):
        advice += on_table(session, table, ["SELECT", "INSERT", "UPDATE", "DELETE"])
    ((account, database, allowed),) = session.catalog.once(
        "SELECT quote_ident(current_user), quote_ident(current_database()),"
        " has_database_privilege(current_database(), 'TEMPORARY')"
    )
    if not allowed:
        grant = f"GRANT TEMPORARY ON DATABASE {database} TO {account};"
        text = "this account cannot create temporary tables"
        advice.append(Advice(text, grant, True, general=True))
    return advice


def on_expressions(session: PostgresSession, mapping: TableMapping) -> list[Advice]:
    """The server asks for these rights only when it writes a row, which a rehearsal does not."""
    written = [column.name for column in (*mapping.written, *mapping.full_key)]
    denied = session.catalog.about(mapping.table, _DENIED)
    return [
        Advice(
            "a default, constraint or index of the target needs a right that this account lacks on",
            f"GRANT {'USAGE' if kind == 'SEQUENCE' else 'EXECUTE'} ON {kind} {name} TO {account};",
            blocking=True,
            about=name,
        )
        for kind, name, account in dict.fromkeys(r[:3] for r in denied if r.filled not in written)
    ]


def on_unfilled(session: PostgresSession, mapping: TableMapping) -> list[Advice]:
    """A domain can forbid NULL, and so can a NOT NULL that is not yet valid."""
    filled = mapping.filled
    unfilled = {c.name for c in mapping.relation.columns if c.nullable and c not in filled}
    return [
        Advice(
            "nothing fills a column of the target that may not be NULL:",
            "Give it a default, allow NULL, or `rename` a source column to it.",
            blocking=True,
            about=name,
        )
        for name, not_null, type_ in session.catalog.about(mapping.table, _WITHOUT_DEFAULT)
        if name in unfilled and (not_null or _refuses_null(session, type_))
    ]


def _refuses_null(session: PostgresSession, domain: int) -> bool:
    try:
        with session.transaction(), session.savepoint():
            session.rows(f"SELECT domain_in(NULL, {domain:d}, -1) IS NULL")
    except BadRow:
        return True
    return False


def on_publishing(session: PostgresSession, schema: str) -> list[Advice]:
    return [
        Advice(
            f"publication {name} of the target also publishes our state and staging tables in "
            f"{schema}, and a subscriber that lacks one stops",
            "Make it list its tables, as each resync has a staging table with a new name.",
        )
        for name in publications(session, schema)
    ]


def on_hashing(session: PostgresSession, mapping: TableMapping) -> list[Advice]:
    problem = "the target refuses a row whose hash has no partition in"
    return [
        Advice(problem, "Create a partition for every remainder.", blocking=True, about=name)
        for (name,) in session.catalog.about(mapping.table, _UNCOVERED)
    ]
