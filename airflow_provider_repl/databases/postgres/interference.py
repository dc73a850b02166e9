"""What, besides its columns and keys, has a say in the rows of a PostgreSQL table."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.catalog import Constraint, Name
from airflow_provider_repl.model.mapping import TableMapping

if TYPE_CHECKING:
    from airflow_provider_repl.databases.postgres.catalog import PostgresCatalog
    from airflow_provider_repl.databases.postgres.session import PostgresSession

_TREE = """
    WITH RECURSIVE tree AS (
        SELECT oid, relkind, true AS root FROM pg_class WHERE oid = to_regclass(:table)
        UNION ALL
        SELECT c.oid, c.relkind, false
        FROM tree JOIN pg_inherits ON inhparent = tree.oid JOIN pg_class c ON c.oid = inhrelid
        WHERE tree.relkind = 'p'),
    named AS (
        SELECT tree.*, format('%I.%I', nspname, relname) AS quoted,
            CASE WHEN root THEN '' ELSE ' on partition ' || relname END AS place
        FROM tree JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = relnamespace)"""

# What a partition has from its table is said of the table alone.
_CONSTRAINTS = f"""{_TREE},
    made_of AS (
        SELECT quote_ident(attname) AS path, atttypid AS type FROM pg_attribute
        WHERE attrelid = to_regclass(:table) AND attnum > 0 AND NOT attisdropped
        UNION ALL
        SELECT path || step, part FROM made_of JOIN pg_type t ON t.oid = type, LATERAL (
            SELECT '', typbasetype WHERE typbasetype <> 0
            UNION ALL SELECT '[]', typelem WHERE typelem <> 0
            UNION ALL SELECT '', rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid)
            UNION ALL SELECT '.' || quote_ident(attname), atttypid FROM pg_attribute
                WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped) AS p(step, part))
    SELECT conname, CASE contype WHEN 'c' THEN 'CHECK ' ELSE 'exclusion ' END
            || 'constraint ' || conname || place,
        coalesce(pg_get_expr(conbin, conrelid), pg_get_constraintdef(k.oid)),
        format('ALTER TABLE %s DROP CONSTRAINT %I;', quoted, conname), convalidated
    FROM named JOIN pg_constraint k ON conrelid = named.oid
    WHERE contype IN ('c', 'x') AND (root OR coninhcount = 0)
        AND to_jsonb(k) ->> 'conenforced' IS DISTINCT FROM 'false'  -- new in 18
    UNION ALL
    SELECT relname, 'unique index ' || relname || place,
        regexp_replace(pg_get_indexdef(indexrelid), '^.*? USING ', 'UNIQUE '),
        coalesce((SELECT format('ALTER TABLE %s DROP CONSTRAINT %I;', quoted, conname)
                  FROM pg_constraint WHERE conindid = indexrelid AND contype IN ('p', 'u')),
                 format('DROP INDEX %s.%I;', relnamespace::regnamespace, relname)), indisvalid
    FROM named JOIN pg_index ON indrelid = named.oid JOIN pg_class c ON c.oid = indexrelid
    WHERE indisunique AND NOT relispartition AND (NOT root OR indexprs IS NOT NULL)
    UNION ALL
    SELECT a.attname, 'NOT NULL of ' || a.attname || place, format('(%I IS NOT NULL)', a.attname),
        format('ALTER TABLE %s ALTER %I DROP NOT NULL;', quoted, a.attname), true
    FROM named JOIN pg_attribute a ON a.attrelid = named.oid JOIN pg_inherits ON inhrelid = oid
    JOIN pg_attribute above ON (above.attrelid, above.attname) = (inhparent, a.attname)
    WHERE NOT root AND a.attnotnull AND NOT above.attnotnull
    UNION ALL
    SELECT conname, 'NOT NULL of ' || attname, format('(%I IS NOT NULL)', attname),
        format('ALTER TABLE %s DROP CONSTRAINT %I;', quoted, conname), false
    FROM named JOIN pg_constraint ON conrelid = named.oid
    JOIN pg_attribute ON (attrelid, attnum) = (conrelid, conkey[1])
    WHERE root AND contype = 'n' AND NOT convalidated  -- new in 18
    UNION ALL
    SELECT conname, format('constraint %s of domain %s in column %s', conname, type::regtype, path),
        regexp_replace(pg_get_expr(conbin, 0), '\\mVALUE\\M', replace(path, '\\', '\\\\'), 'g'),
        format('ALTER DOMAIN %s DROP CONSTRAINT %I;', type::regtype, conname), convalidated
    FROM made_of JOIN pg_constraint ON contypid = type AND contype = 'c'
    UNION ALL
    SELECT typname, format('NOT NULL of domain %s in column %s', type::regtype, path),
        format('(%s IS NOT NULL)', path), format('ALTER DOMAIN %s DROP NOT NULL;', type::regtype),
        true
    FROM made_of JOIN pg_type t ON t.oid = type WHERE typnotnull
    ORDER BY 2"""

_COMPUTED = """
    SELECT attname, pg_get_expr(adbin, adrelid)
    FROM pg_attribute JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE attrelid = to_regclass(:table) AND attgenerated <> ''"""

_INSERT, _DELETE, _UPDATE = 4, 8, 16
# A write to a table fires no statement trigger of its partitions. Our own capture changes nothing.
_TRIGGERS = f"""{_TREE}
    SELECT tgname || place AS title, tgenabled AS enabled, quote_literal(session_user) AS account,
        format('ALTER TABLE %s DISABLE TRIGGER %I;', quoted, tgname) AS removal
    FROM named JOIN pg_trigger t ON tgrelid = named.oid
    WHERE NOT tgisinternal AND tgenabled <> 'D' AND tgtype & CAST(:events AS int) <> 0
        AND (root OR tgtype & 1 = 1 AND NOT EXISTS (
            SELECT FROM pg_trigger WHERE oid = t.tgparentid AND tgenabled = t.tgenabled))
        AND tgname !~ '^repl_.*_[0-9a-f]{{12}}_...$'
        AND strpos(pg_get_triggerdef(t.oid),
                   format(' WHEN ((SESSION_USER <> %L::name)) EXECUTE ', session_user)) = 0
    ORDER BY 1"""

_RULES = """
    SELECT rulename FROM pg_rewrite
    WHERE ev_class = to_regclass(:table) AND (ev_enabled <> 'D' OR :merging) ORDER BY 1"""

_STORAGE = f"""{_TREE}
    SELECT quoted, relname AS name, named.relkind = 'f' AS is_foreign,
        relpersistence = 'u' AND named.relkind = 'r' AS unlogged,
        root AND relispartition AS is_partition,
        partstrat IN ('r', 'l') AND partdefid = 0 AS lacks_default,
        ARRAY(SELECT inhrelid::regclass::text FROM pg_inherits
              WHERE inhparent = c.oid AND named.relkind = 'r') AS heirs,
        named.relkind = 'r' AND relreplident <> 'f' AND NOT EXISTS (
            SELECT FROM pg_index WHERE indrelid = c.oid AND indimmediate
                AND (indisreplident OR indisprimary AND relreplident = 'd')
        ) AND EXISTS (
            SELECT FROM pg_publication p, pg_get_publication_tables(pubname) AS published
            WHERE (pubupdate OR pubdelete)
                AND published.relid IN (c.oid, pg_partition_root(c.oid))) AS unidentified
    FROM named JOIN pg_class c USING (oid) LEFT JOIN pg_partitioned_table ON partrelid = c.oid
    ORDER BY 1"""


def constraints(catalog: "PostgresCatalog", table: Name) -> list[Constraint]:
    return [Constraint(*row) for row in catalog.about(table, _CONSTRAINTS)]


def computed(catalog: "PostgresCatalog", table: Name) -> dict[str, str]:
    return dict(map(tuple, catalog.about(table, _COMPUTED)))


def on_triggers(
    session: "PostgresSession", mapping: TableMapping, as_replica: set[bool]
) -> Iterator[Advice]:
    """:param as_replica: whether we write under the replica role; both, if only sometimes"""
    firing = {"A", *("R" if replica else "O" for replica in as_replica)}
    events = _INSERT if mapping.mode.appends else _INSERT | _UPDATE | _DELETE
    for row in session.catalog.about(mapping.table, _TRIGGERS, events=events):
        if row.enabled in firing:
            yield Advice(
                f"unless it is disabled or has WHEN (session_user <> {row.account}), a trigger of "
                "the target fires on our writes, and can change or refuse them:",
                row.removal,
                about=row.title,
            )
        elif row.enabled == "O":
            yield Advice(
                "drains suspend the target's foreign keys, and so do not fire its trigger",
                "It will fire if they are dropped, or if this account may no longer suspend them.",
                about=row.title,
                harmless=True,
            )


def on_rules(session: "PostgresSession", mapping: TableMapping) -> Iterator[Advice]:
    """MERGE refuses a table with any rule, even a disabled one."""
    table = session.quote(mapping.table)
    effect = (
        "fails every write, as MERGE allows none" if mapping.mode.unique else "rewrites our writes"
    )
    for (name,) in session.catalog.about(mapping.table, _RULES, merging=mapping.mode.unique):
        drop = f"DROP RULE {session.quote(name)} ON {table};"
        yield Advice(f"a rule of the target {effect}:", drop, mapping.mode.unique, about=name)


def on_durability(session: "PostgresSession", table: Name) -> list[Advice]:
    return [_on_unlogged(row) for row in session.catalog.about(table, _STORAGE) if row.unlogged]


def _on_unlogged(row: Any) -> Advice:
    problem = "a crash of the target empties the unlogged table"
    return Advice(problem, f"ALTER TABLE {row.quoted} SET LOGGED;", about=row.name)


def on_storage(session: "PostgresSession", mapping: TableMapping) -> Iterator[Advice]:
    for row in session.catalog.about(mapping.table, _STORAGE):
        table, name = row.quoted, row.name
        if row.is_foreign and mapping.mode.unique:
            problem = "every write fails, as MERGE allows no foreign partition:"
            yield Advice(problem, "Detach it, or make it a local table.", True, about=name)
        if row.unidentified and not mapping.mode.appends:
            problem = "the target refuses to change rows that it publishes with no identity, in"
            yield Advice(problem, f"ALTER TABLE {table} REPLICA IDENTITY FULL;", True, about=name)
        if row.unlogged:
            yield _on_unlogged(row)
        if row.is_partition:
            problem = "the target refuses a row outside the bounds of the partition"
            yield Advice(problem, "Set target_table to its partitioned table.", about=name)
        if row.lacks_default:
            default = session.quote(Name(mapping.table.schema, f"{name[:40]}_default"))
            create = f"CREATE TABLE {default} PARTITION OF {table} DEFAULT;"
            yield Advice("the target refuses a row that fits no partition of", create, about=name)
        for heir in row.heirs:
            problem = "our updates and deletes also reach a table that inherits from the target's:"
            yield Advice(problem, f"ALTER TABLE {heir} NO INHERIT {table};", about=heir)
