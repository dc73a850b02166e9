"""Reads tables from the catalog. Each Db2 has its own, so each has queries that answer alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from airflow_provider_repl.databases.db2.types import LOBS, UTF8, read_type
from airflow_provider_repl.databases.sql.catalog import SqlCatalog
from airflow_provider_repl.model.catalog import (
    Column,
    Constraint,
    ForeignKey,
    Index,
    Name,
    Relation,
)

if TYPE_CHECKING:
    from airflow_provider_repl.databases.db2.session import Db2Session


@dataclass(frozen=True)
class CatalogQueries:
    """The same questions, as LUW's or z/OS's catalog is asked them."""

    schemas: str
    tables: str
    """Ends in a condition, and calls the table's name `name`."""
    columns: str
    indexes: str
    references: str
    checks: str
    triggers: str
    access_control: str
    """R for rows, C for columns, B for both, or a blank."""


# A schema's name is padded to eight characters here.
LUW = CatalogQueries(
    schemas="SELECT RTRIM(schemaname) FROM syscat.schemata",
    tables="""
        SELECT tabname AS name, 'UNICODE' AS scheme FROM syscat.tables
        WHERE tabschema = :owner AND type = 'T'""",
    columns="""
        SELECT colname AS name, RTRIM(typeschema) AS type_schema, typename AS type_name,
            COALESCE(stringunitslength, length) AS type_size, typestringunits AS units, scale,
            codepage AS code_page, collationname AS collation_name, nulls AS nullable,
            CASE WHEN identity = 'Y' AND generated = 'A' THEN 'identity'
                WHEN generated = 'A' THEN 'computed'
                WHEN generated = 'D' OR "DEFAULT" IS NOT NULL THEN 'default' END AS filling,
            tabname AS about
        FROM syscat.columns WHERE tabschema = :owner AND tabname IN (:names) ORDER BY colno""",
    indexes="""
        SELECT i.indname AS name, i.iid AS token, i.uniquerule, k.colname, i.tabname AS about
        FROM syscat.indexes i
        JOIN syscat.indexcoluse k ON k.indschema = i.indschema AND k.indname = i.indname
        WHERE i.tabschema = :owner AND i.tabname IN (:names) AND i.indextype IN ('REG', 'CLUS')
            AND k.colorder <> 'I'
        ORDER BY i.iid, k.colseq""",
    references="""
        SELECT r.constname AS name, RTRIM(r.tabschema) AS child_schema, r.tabname AS child,
            f.colname AS child_column, RTRIM(r.reftabschema) AS parent_schema,
            r.reftabname AS parent, p.colname AS parent_column, r.deleterule
        FROM syscat.references r
        JOIN syscat.tabconst c ON c.tabschema = r.tabschema AND c.tabname = r.tabname
            AND c.constname = r.constname
        JOIN syscat.keycoluse f ON f.tabschema = r.tabschema AND f.tabname = r.tabname
            AND f.constname = r.constname
        JOIN syscat.keycoluse p ON p.tabschema = r.reftabschema AND p.tabname = r.reftabname
            AND p.constname = r.refkeyname AND p.colseq = f.colseq
        WHERE c.enforced = 'Y' AND (r.tabschema = :schema OR r.reftabschema = :schema)
        ORDER BY r.tabschema, r.tabname, r.constname, f.colseq""",
    checks="""
        SELECT k.constname, k.text FROM syscat.checks k
        JOIN syscat.tabconst c ON c.tabschema = k.tabschema AND c.tabname = k.tabname
            AND c.constname = k.constname
        WHERE k.tabschema = :schema AND k.tabname = :name AND k.type = 'C' AND c.enforced = 'Y'
        ORDER BY k.constname""",
    triggers="""
        SELECT RTRIM(trigschema), trigname, trigevent FROM syscat.triggers
        WHERE tabschema = :schema AND tabname = :name ORDER BY trigname""",
    access_control="""
        SELECT control FROM syscat.tables WHERE tabschema = :schema AND tabname = :name""",
)

ZOS = CatalogQueries(
    schemas="SELECT DISTINCT RTRIM(creator) FROM sysibm.systables",
    tables="""
        SELECT name, CASE encoding_scheme WHEN 'E' THEN 'EBCDIC' WHEN 'A' THEN 'ASCII'
            ELSE 'UNICODE' END AS scheme
        FROM sysibm.systables WHERE creator = :owner AND type = 'T'""",
    columns="""
        SELECT name, RTRIM(typeschema) AS type_schema,
            CASE WHEN coltype = 'DISTINCT' THEN typename
                WHEN coltype = 'FLOAT' AND length = 4 THEN 'REAL' ELSE RTRIM(coltype)
                END AS type_name,
            CASE WHEN coltype IN ('BLOB', 'CLOB', 'DBCLOB') THEN length2 ELSE length
                END AS type_size,
            '' AS units,
            CASE WHEN coltype = 'TIMESTMP' AND length = 10 AND scale = 0 THEN 6 ELSE scale
                END AS scale,
            CASE WHEN foreignkey = 'B' THEN 0 ELSE "CCSID" END AS code_page,
            '' AS collation_name, nulls AS nullable,
            CASE WHEN "DEFAULT" = 'I' THEN 'identity'
                WHEN "DEFAULT" IN ('A', 'E', 'Q', 'R', 'X', 'a', 'b', 'd') THEN 'computed'
                WHEN "DEFAULT" <> 'N' AND ("DEFAULT" <> 'Y' OR nulls = 'N') THEN 'default'
                END AS filling,
            tbname AS about
        FROM sysibm.syscolumns
        WHERE tbcreator = :owner AND tbname IN (:names) AND colno > 0
            AND name NOT LIKE 'DB2_GENERATED_%'
        ORDER BY colno""",
    indexes="""
        SELECT i.name, RTRIM(i.indexspace) AS token, i.uniquerule, k.colname, i.tbname AS about
        FROM sysibm.sysindexes i
        LEFT JOIN sysibm.syskeys k ON k.ixcreator = i.creator AND k.ixname = i.name
            AND k.ordering <> ' '
        WHERE i.tbcreator = :owner AND i.tbname IN (:names)
        ORDER BY i.indexspace, k.colseq""",
    # A key that refers to the primary key names no index.
    references="""
        SELECT r.relname AS name, RTRIM(r.creator) AS child_schema, r.tbname AS child,
            f.colname AS child_column, RTRIM(r.reftbcreator) AS parent_schema,
            r.reftbname AS parent, p.colname AS parent_column, r.deleterule
        FROM sysibm.sysrels r
        JOIN sysibm.sysforeignkeys f ON f.creator = r.creator AND f.tbname = r.tbname
            AND f.relname = r.relname
        JOIN sysibm.sysindexes i ON i.tbcreator = r.reftbcreator AND i.tbname = r.reftbname
        JOIN sysibm.syskeys p ON p.ixcreator = i.creator AND p.ixname = i.name
            AND p.colseq = f.colseq
        WHERE r.enforced = 'Y' AND (r.creator = :schema OR r.reftbcreator = :schema)
            AND (i.creator = r.ixowner AND i.name = r.ixname
                OR r.ixname = ' ' AND i.uniquerule = 'P')
        ORDER BY r.creator, r.tbname, r.relname, f.colseq""",
    checks="""
        SELECT checkname, checkcondition FROM sysibm.syschecks
        WHERE tbowner = :schema AND tbname = :name ORDER BY checkname""",
    # A trigger has a row for each of its versions.
    triggers="""
        SELECT DISTINCT RTRIM("SCHEMA"), name, trigevent FROM sysibm.systriggers
        WHERE tbowner = :schema AND tbname = :name ORDER BY name""",
    access_control="SELECT control FROM sysibm.systables WHERE creator = :schema AND name = :name",
)

_SPELLED_OUT = {
    "CHARACTER": "CHAR",
    "FLOAT": "DOUBLE",
    "LONGVAR": "VARCHAR",
    "LONGVARG": "VARGRAPHIC",
    "TIMESTMP": "TIMESTAMP",
    "TIMESTZ": "TIMESTAMP(12) WITH TIME ZONE",
    "VARBIN": "VARBINARY",
    "VARG": "VARGRAPHIC",
}
_SIZED = ("CHAR", "VARCHAR", "GRAPHIC", "VARGRAPHIC", "BINARY", "VARBINARY", *LOBS)


class Db2Catalog(SqlCatalog):
    """Answers from the catalog of Db2 LUW or of Db2 for z/OS."""

    upper_case = True

    session: "Db2Session"

    @property
    def _queries(self) -> CatalogQueries:
        return ZOS if self.session.zos else LUW

    def schemas(self) -> list[str]:
        return [name for (name,) in self.session.rows(self._queries.schemas)]

    def tables(self, schema: str) -> list[str]:
        rows = self.session.rows(self._queries.tables, {"owner": schema})
        return sorted(row.name for row in rows)

    def scheme(self, table: Name) -> str | None:
        """Name a table's encoding scheme, as z/OS has them. None if there is no such table."""
        tables = self._queries.tables
        query = f"SELECT scheme, name AS about FROM ({tables}) found WHERE name IN (:names)"
        return next((row.scheme for row in self.rows_about(table, query)), None)

    def describe(self, table: Name) -> Relation | None:
        if (scheme := self.scheme(table)) is None:
            return None
        rows = self.rows_about(table, self._queries.columns)
        columns = tuple(self._column(row, scheme) for row in rows)
        return Relation(table, columns, tuple(self.indexes(table, columns).values()))

    def indexes(self, table: Name, columns: Sequence[Column]) -> dict[str, Index]:
        """Return a table's indexes by what error messages call them."""
        everything, indexes = tuple(column.name for column in columns), {}
        rows = self.rows_about(table, self._queries.indexes)
        for token, group in groupby(rows, attrgetter("token")):
            parts = list(group)
            names, rule = tuple(part.colname for part in parts), parts[0].uniquerule
            # An expression may depend on any column.
            plain = set(names) <= set(everything)
            if not str(names[0]).startswith("DB2_GENERATED_"):
                indexes[str(token)] = Index(
                    parts[0].name,
                    names if plain else everything,
                    unique=rule != "D",
                    primary=rule == "P",
                    plain=plain,
                    nulls_distinct=rule == "N",
                )
        return indexes

    def foreign_keys(self, tables: Sequence[Name]) -> list[ForeignKey]:
        schemas = sorted({table.schema for table in tables})
        keys = dict.fromkeys(key for schema in schemas for key in self._foreign_keys_of(schema))
        wanted = set(tables)
        return [key for key in keys if key.child in wanted or key.parent in wanted]

    def _foreign_keys_of(self, schema: str) -> Iterator[ForeignKey]:
        rows = self.session.rows(self._queries.references, {"schema": schema})
        for (*child, name), group in groupby(rows, attrgetter("child_schema", "child", "name")):
            parts = list(group)
            yield ForeignKey(
                name,
                Name(*child),
                tuple(part.child_column for part in parts),
                Name(parts[0].parent_schema, parts[0].parent),
                tuple(part.parent_column for part in parts),
                cascades=parts[0].deleterule in ("C", "N"),
            )

    def constraints(self, table: Name) -> list[Constraint]:
        quote = self.session.quote
        return [
            Constraint(
                name,
                f"CHECK constraint {name}",
                condition,
                f"ALTER TABLE {quote(table)} DROP CONSTRAINT {quote(name)};",
            )
            for name, condition in self._about(table, self._queries.checks)
        ]

    def triggers(self, table: Name) -> list[tuple[Name, str]]:
        """List a table's triggers, each with the initial of its event, or M for several."""
        rows = self._about(table, self._queries.triggers)
        return [(Name(schema, name), event) for schema, name, event in rows]

    def access_control(self, table: Name) -> list[str]:
        """Say which of ROW and COLUMN access control is active."""
        ((control,),) = self._about(table, self._queries.access_control)
        return {"R": ["ROW"], "C": ["COLUMN"], "B": ["ROW", "COLUMN"]}.get(control, [])

    def _about(self, table: Name, query: str) -> Sequence[Any]:
        return self.session.rows(query, {"schema": table.schema, "name": table.name})

    def _column(self, row: Any, scheme: str) -> Column:
        sql = self._type_sql(row)
        if scheme != "UNICODE" and row.code_page in (UTF8, 1200):
            sql += f" CCSID {row.code_page}"
        return Column(
            row.name,
            read_type(
                sql, zos=self.session.zos, ccsid=row.code_page, collation=row.collation_name or ""
            ),
            nullable=row.nullable == "Y",
            has_default=row.filling is not None,
            generated=row.filling == "computed",
            frozen=row.filling == "identity",
        )

    def _type_sql(self, row: Any) -> str:
        if row.type_schema != "SYSIBM":
            return self.session.quote(Name(row.type_schema, row.type_name))
        name: str = _SPELLED_OUT.get(row.type_name, row.type_name)
        if name in _SIZED:
            units = f" {row.units}" if row.units == "CODEUNITS32" else ""
            bits = " FOR BIT DATA" if "CHAR" in name and not row.code_page else ""
            return f"{name}({row.type_size}{units}){bits}"
        sizes = {
            "DECIMAL": f"({row.type_size},{row.scale})",
            "DECFLOAT": "(16)" if row.type_size == 8 else "(34)",
            "TIMESTAMP": f"({row.scale})",
        }
        return name + sizes.get(name, "")

    def _compared(self, name: str) -> str:
        return name.rstrip(" ")

    def name_fits(self, name: str) -> bool:
        return len(name.encode()) <= 128 and not name.endswith(" ")

    def column_name_fits(self, name: str) -> bool:
        """From version 13 a subsystem may allow more than 30 bytes, so the server decides."""
        short = self.session.zos and self.session.version < (13,)
        return self.name_fits(name) and not (short and len(name.encode()) > 30)

    @cached_property
    def default_schema(self) -> str:
        return self._register("CURRENT SCHEMA") or self.user

    @cached_property
    def user(self) -> str:
        return self._register("SESSION_USER")

    @cached_property
    def server(self) -> str:
        product = (
            "Db2 for z/OS"
            if self.session.zos
            else "Db2 LUW"
            if self.session.luw
            else self.session.product
        )
        return f"{product} {'.'.join(map(str, self.session.version))}"

    @cached_property
    def instance(self) -> str:
        return self._register("CURRENT SERVER")

    def _register(self, name: str) -> str:
        return str(self.session.scalar(f"SELECT {name} FROM SYSIBM.SYSDUMMY1")).rstrip()

    def exists(self, table: Name) -> bool:
        return self.scheme(table) is not None
