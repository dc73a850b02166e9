"""Reads tables' descriptions from the ALL_ views, which need no grant of their own."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from airflow_provider_repl.databases.oracle import filters
from airflow_provider_repl.databases.oracle.types import described
from airflow_provider_repl.databases.sql.catalog import SqlCatalog
from airflow_provider_repl.databases.sql.syntax import Binds
from airflow_provider_repl.model.catalog import (
    Column,
    Constraint,
    ForeignKey,
    Index,
    Name,
    Relation,
)

if TYPE_CHECKING:
    from airflow_provider_repl.databases.oracle.session import OracleSession

TABLES = """
    SELECT table_name, partitioned FROM all_tables
    WHERE owner = :owner AND nested = 'NO' AND secondary = 'N' AND dropped = 'NO'
        AND (iot_type IS NULL OR iot_type = 'IOT')"""

_TABLE = f"SELECT table_name AS about, partitioned FROM ({TABLES}) WHERE table_name IN (:names)"

_SPECIAL_TABLES = """
    SELECT table_name, 'a temporary table' AS kind FROM all_tables
    WHERE owner = :owner AND temporary = 'Y'
    UNION ALL
    SELECT table_name, 'an external table' FROM all_external_tables WHERE owner = :owner
    UNION ALL
    SELECT table_name, 'a materialized view log' FROM all_tables
    WHERE owner = :owner AND SUBSTR(table_name, 1, 6) = 'MLOG$_'"""

_EXECUTORS = """
    SELECT grantee FROM all_tab_privs
    WHERE table_schema = 'SYS' AND table_name = :name AND privilege = 'EXECUTE'"""

# ALL_TAB_COLUMNS would leave out invisible columns.
_COLUMNS = """
    SELECT c.column_name, c.data_type, c.data_length, c.data_precision, c.data_scale,
        c.char_length, c.char_used, c.collation, c.nullable, c.default_length, c.virtual_column,
        c.default_on_null, c.data_type_owner, c.table_name AS about
    FROM all_tab_cols c
    WHERE c.owner = :owner AND c.table_name IN (:names) AND c.user_generated = 'YES'
    ORDER BY c.internal_column_id"""

_KEYS = """
    SELECT k.constraint_name, k.constraint_type, k.index_name, k.deferrable AS deferral,
        c.column_name, k.table_name AS about
    FROM all_constraints k
    JOIN all_cons_columns c ON c.owner = k.owner AND c.constraint_name = k.constraint_name
    WHERE k.owner = :owner AND k.table_name IN (:names) AND c.table_name IN (:names)
        AND k.constraint_type IN ('P', 'U') AND k.status = 'ENABLED' AND k.validated = 'VALIDATED'
    ORDER BY k.constraint_name, c.position"""

_INDEXES = """
    SELECT i.index_name, i.uniqueness, i.index_type, i.visibility, c.column_name,
        i.table_name AS about
    FROM all_indexes i
    JOIN all_ind_columns c ON c.index_owner = i.owner AND c.index_name = i.index_name
    WHERE i.table_owner = :owner AND i.table_name IN (:names)
        AND c.table_owner = :owner AND c.table_name IN (:names) AND i.status <> 'UNUSABLE'
    ORDER BY i.index_name, c.column_position"""

_TREES = ("NORMAL", "NORMAL/REV", "IOT - TOP")

_FOREIGN_KEYS = """
    SELECT k.constraint_name, k.owner, k.table_name, k.deferrable AS deferral, k.delete_rule,
        c.column_name, p.owner AS parent_owner, p.table_name AS parent_name,
        p.column_name AS parent_column
    FROM all_constraints k
    JOIN all_cons_columns c ON c.owner = k.owner AND c.constraint_name = k.constraint_name
    JOIN all_cons_columns p ON p.owner = k.r_owner AND p.constraint_name = k.r_constraint_name
        AND p.position = c.position
    WHERE k.constraint_type = 'R' AND k.status = 'ENABLED'
        AND (k.owner = :owner OR k.r_owner = :owner)
    ORDER BY k.owner, k.constraint_name, c.position"""

_CHECKS = """
    SELECT constraint_name, search_condition_vc AS spelled, validated FROM all_constraints
    WHERE owner = :owner AND table_name = :name AND constraint_type = 'C' AND status = 'ENABLED'
    ORDER BY constraint_name"""


def naming(table: Name) -> Binds:
    return {"owner": table.schema, "name": table.name}


def find(session: "OracleSession", table: Name) -> Any:
    """Return the table's row of `TABLES`, or None."""
    return next(iter(session.catalog.rows_about(table, _TABLE)), None)


def describe(session: "OracleSession", table: Name) -> Relation | None:
    if not (found := find(session, table)):
        return None
    columns = _columns(session, table)
    indexes = tuple(_indexes(session, table, tuple(column.name for column in columns)))
    return Relation(table, columns, indexes, partitioned=found.partitioned == "YES")


def _columns(session: "OracleSession", table: Name) -> tuple[Column, ...]:
    return tuple(
        Column(
            row.column_name,
            described(row),
            nullable=row.nullable == "Y",
            has_default=bool(row.default_length),
            # An XMLTYPE is listed as virtual, over a hidden column that stores it.
            generated=row.virtual_column == "YES" and row.data_type != "XMLTYPE",
            fills_null=row.default_on_null == "YES",
        )
        for row in session.catalog.rows_about(table, _COLUMNS)
    )


def foreign_keys(session: "OracleSession", tables: Sequence[Name]) -> list[ForeignKey]:
    keys = {
        ForeignKey(
            first.constraint_name,
            Name(first.owner, first.table_name),
            tuple(row.column_name for row in rows),
            Name(first.parent_owner, first.parent_name),
            tuple(row.parent_column for row in rows),
            deferrable=first.deferral == "DEFERRABLE",
            cascades=first.delete_rule != "NO ACTION",
        ): None
        for schema in sorted({table.schema for table in tables})
        for first, rows in _grouped(session.rows(_FOREIGN_KEYS, {"owner": schema}), by=2)
    }
    wanted = set(tables)
    return [key for key in keys if key.child in wanted or key.parent in wanted]


def constraints(session: "OracleSession", table: Name) -> list[Constraint]:
    """A column's NOT NULL is listed as a CHECK too."""
    columns = session.catalog.rows_about(table, _COLUMNS)
    implied = {f'"{row.column_name}" IS NOT NULL' for row in columns if row.nullable == "N"}
    return [
        Constraint(
            name,
            f"CHECK constraint {name}",
            condition or "",
            f"ALTER TABLE {session.quote(table)} DROP CONSTRAINT {session.quote(name)};",
            validated == "VALIDATED",
        )
        for name, condition, validated in session.rows(_CHECKS, naming(table))
        if condition not in implied
    ]


def is_indexed(session: "OracleSession", key: ForeignKey) -> bool:
    """Whether a visible tree begins with the key's columns, in any order."""
    return any(
        index.visibility == "VISIBLE"
        and index.index_type.removeprefix("FUNCTION-BASED ") in _TREES
        and {row.column_name for row in rows[: len(key.columns)]} == set(key.columns)
        for index, rows in _grouped(session.catalog.rows_about(key.child, _INDEXES), by=1)
    )


def _indexes(
    session: "OracleSession", table: Name, every_column: tuple[str, ...]
) -> Iterator[Index]:
    # A NULL exempts a row from uniqueness only if all the index's columns are NULL.
    enforcing = set()
    for key, rows in _grouped(session.catalog.rows_about(table, _KEYS), by=1):
        enforcing.add(key.index_name)
        yield Index(
            key.constraint_name,
            tuple(row.column_name for row in rows),
            unique=True,
            primary=key.constraint_type == "P",
            deferrable=key.deferral == "DEFERRABLE",
            nulls_distinct=len(rows) == 1,
        )
    for index, rows in _grouped(session.catalog.rows_about(table, _INDEXES), by=1):
        if index.index_name not in enforcing:
            columns = tuple(row.column_name for row in rows)
            whole = set(columns) <= set(every_column)  # an expression is a hidden column
            yield Index(
                index.index_name,
                columns if whole else every_column,
                unique=index.uniqueness == "UNIQUE",
                plain=whole and index.index_type in _TREES,
                nulls_distinct=len(rows) == 1,
            )


def _grouped(rows: Sequence[Any], by: int) -> list[tuple[Any, list[Any]]]:
    """Group rows by their leading fields; give each group's first row, then all of them."""
    groups = defaultdict(list)
    for row in rows:
        groups[row[:by]].append(row)
    return [(group[0], group) for group in groups.values()]


class OracleCatalog(SqlCatalog):
    """Answers from Oracle's own catalog."""

    session: "OracleSession"

    upper_case = True

    def name_fits(self, name: str) -> bool:
        return len(name.encode()) <= self.session.connection.dialect.max_identifier_length and (
            '"' not in name
        )

    @cached_property
    def default_schema(self) -> str:
        return self.context("CURRENT_SCHEMA")

    @cached_property
    def user(self) -> str:
        return self.context("SESSION_USER")

    @cached_property
    def server(self) -> str:
        return f"Oracle {self.session.driver.version}"

    @cached_property
    def release(self) -> int:
        return int(self.session.driver.version.split(".")[0])

    @cached_property
    def character_set(self) -> str:
        query = "SELECT value FROM nls_database_parameters WHERE parameter = 'NLS_CHARACTERSET'"
        return str(self.session.scalar(query))

    @cached_property
    def instance(self) -> str:
        return self.context("INSTANCE_NAME")

    @cached_property
    def database(self) -> str:
        """Only the host tells a clone apart, so two nodes of a cluster pass for two databases."""
        return " ".join(map(self.context, ("SERVER_HOST", "DB_UNIQUE_NAME", "CON_NAME")))

    @cached_property
    def privileges(self) -> frozenset[str]:
        return frozenset(
            name for (name,) in self.session.rows("SELECT privilege FROM session_privs")
        )

    def executors(self, package: str) -> set[str]:
        """Name those of PUBLIC, this account and its roles who may run one of Oracle's packages."""
        return {name for (name,) in self.once(_EXECUTORS, {"name": package})}

    @cached_property
    def has_dbms_lob(self) -> bool:
        """A hardened database revokes it from PUBLIC."""
        return bool(self.executors("DBMS_LOB"))

    @cached_property
    def incarnation(self) -> str | None:
        """Changes when the database is restored. None if this account may not look."""
        rows = self.session.rows_if_granted("SELECT resetlogs_change# FROM v$database")
        return str(rows[0][0]) if rows else None

    @cached_property
    def can_be_redacted(self) -> bool:
        """Whether the server has Data Redaction, and this account is subject to it."""
        query = "SELECT 1 FROM v$option WHERE parameter = 'Data Redaction' AND value = 'TRUE'"
        return "EXEMPT REDACTION POLICY" not in self.privileges and bool(self.session.rows(query))

    @cached_property
    def sees_redaction(self) -> bool:
        return (
            self.session.rows_if_granted("SELECT 1 FROM sys.redaction_columns WHERE 1 = 0")
            is not None
        )

    def context(self, name: str) -> str:
        return str(self.session.scalar(f"SELECT SYS_CONTEXT('USERENV', '{name}') FROM dual"))

    def schemas(self) -> list[str]:
        return [name for (name,) in self.once("SELECT username FROM all_users")]

    def tables(self, schema: str) -> list[str]:
        return sorted(row.table_name for row in self.session.rows(TABLES, {"owner": schema}))

    def special_tables(self, schema: str) -> dict[str, str]:
        rows = self.once(_SPECIAL_TABLES, {"owner": schema})
        return {row.table_name: row.kind for row in rows}

    def exists(self, table: Name) -> bool:
        return find(self.session, table) is not None

    def describe(self, table: Name) -> Relation | None:
        return describe(self.session, table)

    def views(self, schema: str) -> list[str]:
        query = "SELECT view_name FROM all_views WHERE owner = :owner"
        return [name for (name,) in self.once(query, {"owner": schema})]

    def describe_view(self, view: Name) -> Relation | None:
        columns = _columns(self.session, view)
        return Relation(view, columns, is_view=True) if columns else None

    def foreign_keys(self, tables: Sequence[Name]) -> list[ForeignKey]:
        return foreign_keys(self.session, tables)

    def constraints(self, table: Name) -> list[Constraint]:
        return constraints(self.session, table)

    def beyond_row(self, condition: str, relation: Relation) -> list[str]:
        return filters.beyond_row(self.session, condition, relation)
