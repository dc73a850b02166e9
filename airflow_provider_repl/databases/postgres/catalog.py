"""Reads tables from PostgreSQL's catalog, without locking them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from airflow_provider_repl.databases.postgres import filters, interference, money
from airflow_provider_repl.databases.postgres.plural import by_place, for_each
from airflow_provider_repl.databases.postgres.types import PostgresType, Types
from airflow_provider_repl.databases.sql.catalog import SqlCatalog
from airflow_provider_repl.databases.sql.session import Session
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.catalog import (
    Column,
    Constraint,
    ForeignKey,
    Index,
    Name,
    Relation,
)
from airflow_provider_repl.model.types import Type

if TYPE_CHECKING:
    from airflow_provider_repl.databases.postgres.session import PostgresSession

COLUMN_OPTIONS = """(SELECT string_agg(option, ', ') FROM unnest({}.attoptions) AS option
    WHERE NOT starts_with(option, 'pg_'))"""
"""Without the server's own, which no statement may set. Release 15.20 added the first."""

# Unlike to_regclass, this needs no right on the schema.
_TABLE = """
    SELECT oid FROM pg_class WHERE relname = :name AND relkind IN ('r', 'p')
        AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = :schema)"""

_VIEW = _TABLE.replace("'r', 'p'", "'v', 'm', 'f'")

# OFFSET keeps an EXISTS from being answered by hashing its whole catalog.
# An added column's default for old rows is kept by each partition, not by their table.
_COLUMNS = f"""
    SELECT c.relkind = 'p' AS partitioned, a.attname AS name, a.attrelid, a.attnum,
        a.attinhcount > 0 AS inherited,
        a.attnotnull AND NOT EXISTS (  -- from 18 on, it can be NOT VALID and leave old NULLs
            SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'n'
                AND conkey[1] = a.attnum AND NOT convalidated OFFSET 0) AS attnotnull,
        c.relkind = 'r' AND EXISTS (
            SELECT FROM pg_inherits WHERE inhparent = c.oid OFFSET 0) AS has_heirs,
        a.atttypid, a.atttypmod, a.attgenerated <> '' AS generated, a.attgenerated = 'v' AS virtual,
        a.atthasdef OR a.atthasmissing OR a.attidentity <> '' OR c.relkind = 'p' AND EXISTS (
            WITH RECURSIVE below(oid) AS (
                SELECT c.oid UNION SELECT inhrelid FROM below JOIN pg_inherits ON inhparent = oid)
            SELECT FROM below JOIN pg_attribute ON attrelid = below.oid
            WHERE attname = a.attname AND atthasmissing) AS has_default,
        a.attidentity = 'a' AS frozen,
        (SELECT collname FROM pg_collation
         WHERE oid = a.attcollation AND NOT collisdeterministic) AS loose_collation
    FROM pg_class c
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    WHERE c.oid = ({_TABLE})
    ORDER BY a.attnum"""

_INDEXES = f"""
    SELECT c.relname AS name, i.indisunique OR i.indisexclusion AS is_unique, i.indisprimary,
        NOT i.indimmediate AS is_deferrable,
        (i.indkey::int2[])[0:i.indnkeyatts - 1] AS key,
        i.indexprs IS NULL AND i.indpred IS NULL AND NOT i.indisexclusion AND i.indisvalid
            AND c.relam = (SELECT oid FROM pg_am WHERE amname = 'btree') AS plain,
        ARRAY(SELECT refobjsubid FROM pg_depend WHERE classid = 'pg_class'::regclass
              AND objid = i.indexrelid AND refobjid = i.indrelid) AS used,
        to_jsonb(i) ->> 'indnullsnotdistinct' = 'true' AS nulls_collide  -- new in 15
    FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
    WHERE i.indrelid = ({_TABLE})  -- a unique index binds new rows while it is still being built
        AND (i.indisvalid OR i.indisunique AND i.indisready AND NOT i.indisprimary)
    ORDER BY c.relname"""

_COLUMN_TYPES = f"""
    SELECT atttypid, atttypmod FROM pg_attribute
    WHERE attrelid = ({_TABLE}) AND attnum > 0 AND NOT attisdropped"""

# Either end of a key may be a partition of one of our tables, or the table that ours is a
# partition of. It is then given our table's name. Any other partition goes by its root's.
_NAME = """(SELECT ARRAY[nspname, relname]::text[] FROM pg_class c
    JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = {})"""
_FOREIGN_KEYS = f"""
    WITH ours AS (
        SELECT c.oid FROM unnest(CAST(:schemas AS text[]), CAST(:names AS text[])) AS t(nsp, rel)
        JOIN pg_namespace n ON n.nspname = t.nsp
        JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = t.rel),
    kin AS (
        SELECT oid AS our, oid AS relid FROM ours
        UNION SELECT oid, relid FROM ours, pg_partition_tree(oid)
        UNION SELECT oid, relid FROM ours, pg_partition_ancestors(oid))
    SELECT k.conname, k.condeferrable, k.confdeltype IN ('c', 'n', 'd') AS cascades,
        {_NAME.format("coalesce(below.our, pg_partition_root(conrelid), conrelid)")} AS child,
        {_NAME.format("coalesce(above.our, pg_partition_root(confrelid), confrelid)")} AS parent,
        {_NAME.format("conrelid")} AS declared_on,
        ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = k.conrelid
              AND attnum = ANY (k.conkey) ORDER BY array_position(k.conkey, attnum)) AS columns,
        ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = k.confrelid
              AND attnum = ANY (k.confkey) ORDER BY array_position(k.confkey, attnum)) AS referred
    FROM pg_constraint k
    LEFT JOIN kin below ON below.relid = k.conrelid LEFT JOIN kin above ON above.relid = k.confrelid
    WHERE k.contype = 'f' AND k.conparentid = 0 AND coalesce(below.our, above.our) IS NOT NULL
        AND to_jsonb(k) ->> 'conenforced' IS DISTINCT FROM 'false'  -- new in 18
        AND k.oid = ANY (ARRAY(  -- which spares a scan of all constraints
            SELECT objid FROM pg_depend WHERE refclassid = 'pg_class'::regclass
                AND refobjid = ANY (ARRAY(SELECT relid FROM kin))))
    ORDER BY k.conname"""

# A table needs its name for its row type too. An array type gives its own name up.
_OTHER_KIND = """
    SELECT CASE relkind WHEN 'v' THEN 'a view' WHEN 'm' THEN 'a materialized view'
        WHEN 'f' THEN 'a foreign table' WHEN 'S' THEN 'a sequence' WHEN 'c' THEN 'a type'
        WHEN 'i' THEN 'an index' WHEN 'I' THEN 'an index' END
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE nspname = :schema AND relname = :name
    UNION ALL
    SELECT 'a type' FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace
    WHERE nspname = :schema AND typname = :name AND typrelid = 0 AND typarray <> 0"""

Naming = Callable[[Name], Mapping[str, str]]

_SCANNING = ("enable_seqscan", "enable_hashjoin", "enable_mergejoin")
_SYSTEM_COLUMNS = ("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid")


def _relation(
    types: Mapping[tuple[int, int], Type], table: Name, rows: Sequence[Any], indexes: Sequence[Any]
) -> Relation | None:
    if not rows:
        return None
    columns = {row.attnum: _column(row, types[row.atttypid, row.atttypmod]) for row in rows}
    return Relation(
        table,
        tuple(columns.values()),
        tuple(_index(columns, row) for row in indexes),
        partitioned=rows[0].partitioned,
        has_parent=any(row.inherited for row in rows),
        has_heirs=rows[0].has_heirs,
        identity=str(rows[0].attrelid),
    )


def foreign_keys(session: Session, tables: Sequence[Name]) -> list[ForeignKey]:
    binds = {"schemas": [t.schema for t in tables], "names": [t.name for t in tables]}
    return [
        ForeignKey(
            row.conname,
            Name(*row.child),
            tuple(row.columns),
            Name(*row.parent),
            tuple(row.referred),
            deferrable=row.condeferrable,
            cascades=row.cascades,
            declared_on=Name(*row.declared_on),
        )
        for row in session.rows(_FOREIGN_KEYS, binds)
    ]


def _column(row: Any, type_: Type) -> Column:
    if row.loose_collation:
        type_ = replace(type_, loose=True, shape=f"{type_.shape} collate {row.loose_collation}")
    return Column(
        row.name,
        type_,
        nullable=not row.attnotnull,
        has_default=row.has_default,
        generated=row.generated,
        frozen=row.frozen,
        identity=str(row.attnum),
        loggable=not row.virtual,
    )


def _index(columns: dict[int, Column], row: Any) -> Index:
    numbers = row.key if row.plain else dict.fromkeys([*row.key, *row.used])
    return Index(
        row.name,
        tuple(columns[number].name for number in numbers if number in columns),
        unique=row.is_unique,
        primary=row.indisprimary,
        plain=row.plain,
        deferrable=row.is_deferrable,
        nulls_distinct=row.plain and not row.nulls_collide,
    )


class PostgresCatalog(SqlCatalog):
    """Answers from PostgreSQL's own catalog."""

    session: "PostgresSession"

    def __init__(self, session: "PostgresSession") -> None:
        super().__init__(session)
        self.described: dict[Name, Relation | None] = {}
        """Each table as `describe` last found it."""
        self.unlockable: set[Name] = set()
        """The materialized views and foreign tables among `views`, which LOCK refuses."""

    def about(
        self, table: Name, query: str, naming: Naming | None = None, **shared: Any
    ) -> Sequence[Any]:
        """Run a query about one table, which binds its `schema`, `name` or quoted `table`.

        :param naming: gives a table other binds than those
        :param shared: binds that are the same for every table
        """
        return self.about_each([table], query, naming, **shared)[0]

    def about_each(
        self, tables: Sequence[Name], query: str, naming: Naming | None = None, **shared: Any
    ) -> Sequence[Sequence[Any]]:
        session = self.session

        def ask(tables: Sequence[Name]) -> list[list[Any]]:
            binds = list(map(naming or self._naming, tables))
            (rows,) = self._by_index(for_each(query, binds, session.literal, **shared))
            return by_place(rows, len(tables))

        return self.look.answers((query, repr(shared)), tables, ask) if tables else []

    def _by_index(self, *queries: str) -> list[list[Any]]:
        """Run queries that look up rows. Left to itself, the planner may scan for each table."""
        off, on = ([f"SET LOCAL {plan} TO {to}" for plan in _SCANNING] for to in ("off", "DEFAULT"))
        return self.session.rows_of_each([*off, *queries, *on])[len(off) : -len(on)]

    def _naming(self, table: Name) -> dict[str, str]:
        return {"schema": table.schema, "name": table.name, "table": self.session.quote(table)}

    def name_fits(self, name: str) -> bool:
        return len(name.encode()) <= 63

    def column_name_fits(self, name: str) -> bool:
        return self.name_fits(name) and name not in _SYSTEM_COLUMNS

    @cached_property
    def default_schema(self) -> str:
        return str(self.session.scalar("SELECT coalesce(current_schema(), 'public')"))

    @cached_property
    def server(self) -> str:
        return f"PostgreSQL {self.session.driver.info.parameter_status('server_version')}"

    @cached_property
    def instance(self) -> str:
        return f"{self.session.driver.info.host}:{self.session.driver.info.port}"

    @cached_property
    def database(self) -> str:
        return str(
            self.session.scalar("SELECT pg_postmaster_start_time() || ' ' || current_database()")
        )

    def schemas(self) -> list[str]:
        return [name for (name,) in self.once("SELECT nspname FROM pg_namespace")]

    def find_schema(self, schema: str | None) -> str:
        # Such a name stays as it is, even if that schema has gone since.
        if schema in self.session.schemas_at_login:
            return schema
        return super().find_schema(schema)

    def tables(self, schema: str) -> list[str]:
        query = """
            SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE nspname = :schema AND relkind IN ('r', 'p') AND NOT relispartition ORDER BY 1"""
        return [name for (name,) in self.session.rows(query, {"schema": schema})]

    def tables_starting(self, prefix: Name) -> list[str]:
        query = """
            SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE nspname = :schema AND relkind IN ('r', 'p') AND relname LIKE :pattern"""
        binds = {
            "schema": prefix.schema,
            "pattern": re.sub(r"[\\%_]", r"\\\g<0>", prefix.name) + "%",
        }
        return [name for (name,) in self.session.rows(query, binds)]

    def exists(self, table: Name) -> bool:
        return bool(self.about(table, _TABLE))

    def other_kind(self, name: Name) -> str | None:
        return next((kind for (kind,) in self.about(name, _OTHER_KIND)), None)

    @cached_property
    def _types(self) -> Types:
        return Types(self.session)

    def named_type(self, sql: str) -> Type:
        def ask() -> Type:
            with self.session.one_trip():
                result = self.session.driver.execute(f"SELECT NULL::{sql}".encode()).pgresult
            return self._types.get(result.ftype(0), result.fmod(0))

        return self.look.once(("type", sql), ask)

    def find_type(self, name: Name) -> PostgresType | None:
        oid = self.session.scalar(
            "SELECT CAST(to_regtype(:name) AS oid)", {"name": self.session.quote(name)}
        )
        return self._types.get(oid, -1) if oid else None

    @property
    def money_scale(self) -> int:
        return self._types.money_scale

    def describe(self, table: Name) -> Relation | None:
        return self.look.answer("describe", table, self._describe)

    def views(self, schema: str) -> list[str]:
        query = """
            SELECT relname, relkind = 'v' FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
            WHERE nspname = :schema AND relkind IN ('v', 'm', 'f')"""
        rows = self.once(query, {"schema": schema})
        self.unlockable.update(Name(schema, name) for name, is_plain in rows if not is_plain)
        return [name for name, _ in rows]

    def describe_view(self, view: Name) -> Relation | None:
        found = self.look.answer("describe view", view, partial(self._describe, chosen=_VIEW))
        return found and replace(found, is_view=True)

    def _describe(self, tables: Sequence[Name], chosen: str = _TABLE) -> list[Relation | None]:
        session, binds = self.session, list(map(self._naming, tables))
        *queries, used = (
            for_each(query.replace(_TABLE, chosen), binds, session.literal)
            for query in (_COLUMNS, _INDEXES, _COLUMN_TYPES)
        )
        used = f"SELECT atttypid, atttypmod FROM ({used}) AS used"
        columns, indexes, *early = self._by_index(*queries, *self._types.first_query(used))
        wanted = list({(row.atttypid, row.atttypmod) for row in columns})
        types = dict(zip(wanted, self._types.get_all(wanted, *early), strict=True))
        each = (by_place(rows, len(tables)) for rows in (columns, indexes))
        relations = list(map(partial(_relation, types), tables, *each))
        if chosen == _TABLE:
            self.described.update(zip(tables, relations, strict=True))
        return relations

    def has_foreign_keys(self, tables: Sequence[Name]) -> bool:
        def ask(tables: Sequence[Name]) -> list[bool]:
            ends = {end for key in self.foreign_keys(tables) for end in (key.child, key.parent)}
            return [table in ends for table in tables]

        return any(self.look.answers("has foreign keys", tables, ask))

    def foreign_keys(self, tables: Sequence[Name]) -> list[ForeignKey]:
        return foreign_keys(self.session, tables)

    def constraints(self, table: Name) -> list[Constraint]:
        return interference.constraints(self, table)

    def computed(self, table: Name) -> dict[str, str]:
        return interference.computed(self, table)

    def beyond_row(self, condition: str, relation: Relation) -> list[str]:
        return filters.beyond_row(self.session, condition, relation)

    def advise_on_money(self) -> list[Advice]:
        return self.look.once("money", partial(money.on_other_accounts, self.session))

    @cached_property
    def currency(self) -> str:
        return money.currency(self.session)
