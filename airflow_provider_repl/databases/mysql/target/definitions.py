"""DDL on a MySQL target, and the types that it gives to other databases' columns."""

import re
from collections.abc import Mapping as Map
from collections.abc import Sequence

from airflow_provider_repl.databases.mysql.catalog import ROW_NUMBER, row_number
from airflow_provider_repl.databases.mysql.errors import RowTooWide
from airflow_provider_repl.databases.mysql.session import MySqlSession
from airflow_provider_repl.databases.mysql.target import limits
from airflow_provider_repl.databases.mysql.types import read_type
from airflow_provider_repl.databases.sql.definitions import SqlDefinitions
from airflow_provider_repl.model.catalog import Column, Index, Name
from airflow_provider_repl.model.mapping import TableMapping
from airflow_provider_repl.model.types import Kind, Type

_LONGEST_VARYING, _LONGEST_FIXED = 4000, 255
_DIGITS, _SCALE = 65, 30
_DEMANDS_KEY = """
    SHOW VARIABLES WHERE value = 'ON' AND variable_name IN ('sql_require_primary_key',
        'sql_generate_invisible_primary_key', 'innodb_force_primary_key')"""


class MySqlDefinitions(SqlDefinitions):
    """Chooses MySQL's types, and fits tables to its limits."""

    session: MySqlSession

    @property
    def collation(self) -> str:
        """Tells all strings apart. Plain utf8mb4_bin ignores trailing blanks."""
        return "utf8mb4_nopad_bin" if self.session.mariadb else "utf8mb4_0900_bin"

    def column_type(self, source: Type, *, key: bool) -> str:
        source = source.amount or source
        seconds = 6 if source.scale is None else min(source.scale, 6)
        known = {
            Kind.BOOLEAN: "tinyint(1)",
            Kind.FLOAT: "double",  # clients would see six digits of a FLOAT
            Kind.DATE: "date",
            Kind.TIME: f"time({seconds})",
            Kind.TIMESTAMP: f"datetime({seconds})",
            Kind.INSTANT: f"datetime({seconds})",  # a TIMESTAMP ends in 2038
        }
        if source.kind in known:
            return known[source.kind]
        if source.kind in (Kind.INTEGER, Kind.DECIMAL):
            return _number_type(source)
        # JSON is text too: MySQL's own type rounds numbers.
        length = {Kind.UUID: 36, Kind.INTERVAL: 100}.get(source.kind, source.length)
        short = length and length <= _LONGEST_VARYING
        if source.kind is Kind.BINARY:
            type_ = f"varbinary({length})" if short else "longblob"
        elif source.padded and length and length <= _LONGEST_FIXED:
            type_ = f"char({length}) COLLATE {self.collation}"  # so that 'NEW' still finds 'NEW '
        else:
            type_ = f"{f'varchar({length})' if short else 'longtext'} COLLATE {self.collation}"
        return limits.as_key({"": type_}).get("", type_) if key else type_

    def foresee(self, sql: str) -> Type | None:
        alias = self.session.mariadb and sql.lower() == "json"
        type_ = read_type("longtext" if alias else sql, self.collation)
        return None if type_.kind is Kind.OTHER else type_

    def create_table(self, table: Name, columns: dict[str, str], key: Sequence[str] = ()) -> None:
        """InnoDB stores rows in their primary key, so adding it later would copy the table."""
        columns = columns | limits.as_key({name: columns[name] for name in key})
        primary = [f"PRIMARY KEY ({', '.join(map(self.session.quote, key))})"] if key else []
        self._create(table, columns, key, primary or self._stand_in_key())

    def _stand_in_key(self) -> list[str]:
        """Define a column that numbers the rows, if the server takes no table without a key."""
        if not self.session.rows(_DEMANDS_KEY):
            return []
        hidden = " INVISIBLE" if self.session.mariadb or self.session.version >= (8, 0, 23) else ""
        return [f"{ROW_NUMBER} bigint NOT NULL AUTO_INCREMENT{hidden} PRIMARY KEY"]

    def create_stage(self, name: Name, mapping: TableMapping) -> None:
        """MariaDB joins only by index, and some servers take no table without a primary key."""
        key = [column for column in mapping.key if not column.type.large][: limits.INDEX_PARTS]
        extras = [f"{ROW_NUMBER} bigint AUTO_INCREMENT PRIMARY KEY"]
        extras += [f"INDEX ({self._index_parts(key)})"] if key else []
        self._create(name, self.stage_columns(mapping), [column.name for column in key], extras)

    def _create(
        self, table: Name, columns: Map[str, str], indexed: Sequence[str], extras: list[str]
    ) -> None:
        def create(types: Map[str, str]) -> None:
            parts = [f"{self.session.quote(name)} {type_}" for name, type_ in types.items()]
            self.session.execute(
                f"CREATE TABLE {self.session.quote(table)} ({', '.join(parts + extras)})"
                f" ENGINE = InnoDB ROW_FORMAT = DYNAMIC COLLATE = {self.collation}"
            )

        roomy = {n: t if n in indexed else limits.off_row(t) for n, t in columns.items()}
        try:
            create(roomy if limits.overflows_page(columns.values()) else columns)
        except RowTooWide:
            create(roomy)

    def add_key(self, table: Name, key: Sequence[Column]) -> None:
        relation = self.session.catalog.describe(table)
        if relation and relation.is_unique({column.name for column in key}):
            return
        fitted = limits.as_key({column.name: column.type.sql for column in key})
        changes = [f"MODIFY {self.session.quote(name)} {type_}" for name, type_ in fitted.items()]
        if stand_in := row_number(self.session, table):
            changes += ["DROP PRIMARY KEY", f"DROP COLUMN {stand_in}"]
        self._alter(table, ", ".join([*changes, f"ADD PRIMARY KEY ({self.session.listed(key)})"]))

    def drop_key(self, table: Name, key: Index) -> None:
        self._alter(table, ", ADD ".join(["DROP PRIMARY KEY", *self._stand_in_key()]))

    def add_column(self, table: Name, column: str, type_: str) -> None:
        relation = self.session.catalog.describe(table)
        if relation and limits.overflows_page([*(c.type.sql for c in relation.columns), type_]):
            type_ = limits.off_row(type_)
        try:
            super().add_column(table, column, type_)
        except RowTooWide:
            super().add_column(table, column, limits.off_row(type_))

    def retype_column(self, table: Name, column: Column, type_: str) -> None:
        relation = self.session.catalog.describe(table)
        key = relation.primary_key.columns if relation and relation.primary_key else ()
        if relation and column.name in key:
            types = {c.name: c.type.sql for c in relation.columns if c.name in key}
            type_ = limits.as_key(types | {column.name: type_}).get(column.name, type_)
        attributes = self.attributes(table, column)
        try:
            self._modify(table, column, type_ + attributes)
        except RowTooWide:
            self._modify(table, column, limits.off_row(type_) + attributes)

    def allow_null(self, table: Name, column: Column) -> None:
        attributes = self.attributes(table, column).replace(" NOT NULL", " NULL", 1)
        self._modify(table, column, column.type.sql + attributes)

    def create_index(self, table: Name, columns: Sequence[Column]) -> None:
        name = self.session.quote(self.new_index_name(table, columns))
        self._alter(table, f"ADD INDEX {name} ({self._index_parts(columns)})")

    def _index_parts(self, columns: Sequence[Column]) -> str:
        prefixes = limits.shortened({column.name: column.type.sql for column in columns})
        return ", ".join(
            self.session.reference(c) + (f"({prefixes[c.name]})" if c.name in prefixes else "")
            for c in columns
        )

    def _modify(self, table: Name, column: Column, definition: str) -> None:
        self._alter(table, f"MODIFY {self.session.reference(column)} {definition}")

    def attributes(self, table: Name, column: Column) -> str:
        """Return what follows a column's type, such as its default: MODIFY forgets all else."""
        ((_, table_sql),) = self.session.rows(f"SHOW CREATE TABLE {self.session.quote(table)}")
        start = f"  {self.session.reference(column)} {column.type.sql.partition(' COLLATE ')[0]}"
        line = rf"(?m)^{re.escape(start)}(?: CHARACTER SET \w+)?(?: COLLATE \w+)?(.*?),?$"
        return str(re.findall(line, table_sql)[0])


def _number_type(source: Type) -> str:
    if source.smallest_integer:
        return source.smallest_integer
    if source.precision is None or source.scale is None:
        return f"decimal({_DIGITS},{_SCALE})"
    whole = max(source.precision - source.scale, 0)
    scale = min(max(source.scale, 0), _SCALE)
    return f"decimal({min(whole + scale, _DIGITS)},{scale})"
