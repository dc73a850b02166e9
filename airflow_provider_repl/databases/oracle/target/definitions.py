"""DDL on an Oracle target, and the types that it gives to a source's columns."""

from collections.abc import Sequence
from secrets import token_hex

from airflow_provider_repl.databases.oracle.errors import has_code
from airflow_provider_repl.databases.oracle.session import OracleSession
from airflow_provider_repl.databases.oracle.target.rivals import creating
from airflow_provider_repl.databases.oracle.types import NUMBER_DIGITS, declared, is_extended
from airflow_provider_repl.databases.sql.definitions import SqlDefinitions
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import Column, Name
from airflow_provider_repl.model.digest import digest
from airflow_provider_repl.model.mapping import TableMapping
from airflow_provider_repl.model.types import Kind, Type

_KEY_BYTES = 1500
"""For a key of unlimited length. An index entry holds four of these in a block of 8 KB."""
_SPELLED = {Kind.TIME: 18, Kind.UUID: 36, Kind.INTERVAL: 100}
"""The length of the text that stands in for a type which Oracle lacks."""
_SINCE_RELEASE = {"JSON": 21, "BOOLEAN": 23}
_NOT_IN_PLACE = ("ORA-01439", "ORA-01440", "ORA-22858", "ORA-22859")


class OracleDefinitions(SqlDefinitions):
    """Chooses Oracle's types, and replaces a column that it cannot retype in place."""

    session: OracleSession

    def column_type(self, source: Type, *, key: bool) -> str:
        source = source.amount or source
        if source.dialect == "oracle" and self._carries_over(source, key=key):
            return source.sql
        seconds = 6 if source.scale is None else source.scale
        match source.kind:
            case Kind.BOOLEAN:
                return "BOOLEAN" if self._has("BOOLEAN") else "NUMBER(1,0)"
            case Kind.INTEGER:
                return f"NUMBER({len(str(source.bounds[1]))},0)"
            case Kind.DECIMAL:
                fits = source.scale is not None and 0 < (source.precision or 0) <= NUMBER_DIGITS
                return f"NUMBER({source.precision},{source.scale})" if fits else "NUMBER"
            case Kind.FLOAT:
                return "BINARY_FLOAT" if source.precision == 32 else "BINARY_DOUBLE"
            case Kind.DATE:
                return "DATE"
            case Kind.TIMESTAMP:
                return f"TIMESTAMP({seconds})"
            case Kind.INSTANT:  # a key cannot have a zone of its own
                return f"TIMESTAMP({seconds}) WITH {'LOCAL ' if key else ''}TIME ZONE"
        return _string_type(source, key=key)

    def foresee(self, sql: str) -> Type | None:
        return declared(sql)

    def _carries_over(self, source: Type, *, key: bool) -> bool:
        """No MERGE can read a LONG, and XMLTYPE and VECTOR would parse their values anew."""
        if source.sql in ("LONG", "LONG RAW", "XMLTYPE", "VECTOR") or is_extended(source):
            return False
        return self._has(source.sql) and not (key and source.kind is Kind.INSTANT)

    def _has(self, type_: str) -> bool:
        return self.session.catalog.release >= _SINCE_RELEASE.get(type_, 0)

    def create_schema(self) -> None:
        if self.schema not in self.session.catalog.schemas():
            raise PermanentError(
                f"{self.session.name} has no schema {self.schema}. Have the DBA create that user."
            )

    def create_table(self, table: Name, columns: dict[str, str], key: Sequence[str] = ()) -> None:
        with creating(self.session, table):
            super().create_table(table, columns, key)

    def _drop(self, table: Name) -> None:
        self.session.execute(f"DROP TABLE {self.session.quote(table)} PURGE")

    def _is_too_wide(self, error: PermanentError) -> bool:
        return has_code(error, "ORA-01450")

    def renew_change_stage(self, mapping: TableMapping) -> None:
        """A temporary table costs little redo, and does not stay as large as its largest drain."""
        quote, name = self.session.quote, self.stage_name(mapping.id)
        listed = ", ".join(
            f"{quote(c)} {type_}" for c, type_ in self.stage_columns(mapping).items()
        )
        self.drop_table(name)
        with creating(self.session, name):
            self.session.execute(
                f"CREATE GLOBAL TEMPORARY TABLE {quote(name)} ({listed}) ON COMMIT DELETE ROWS"
            )

    def add_column(self, table: Name, column: str, type_: str) -> None:
        relation = self.session.catalog.describe(table)
        columns = relation.columns if relation else ()
        # A replacement that was cut short has left the values under another name.
        if copies := [c for c in columns if c.name.startswith(_copy_prefix(column))]:
            self.rename_column(table, copies[-1], column)
        else:
            self._alter(table, f"ADD ({self.session.quote(column)} {type_})")

    def allow_null(self, table: Name, column: Column) -> None:
        self._alter(table, f"MODIFY ({self.session.quote(column.name)} NULL)")

    def retype_column(self, table: Name, column: Column, type_: str) -> None:
        try:
            self._alter(table, f"MODIFY ({self.session.quote(column.name)} {type_})")
        except PermanentError as error:
            if not has_code(error, *_NOT_IN_PLACE):
                raise
            self._replace_column(table, column, type_)

    def _replace_column(self, table: Name, column: Column, type_: str) -> None:
        """Each attempt makes a whole copy of its own before it drops anything."""
        quote, relation = self.session.quote, self.session.catalog.describe(table)
        indexed = relation and any(column.name in index.columns for index in relation.indexes)
        if indexed or column.has_default or not column.nullable:
            raise PermanentError(
                f"Oracle cannot change column {column.name} of {table} to {type_} in place, and "
                "replacing it would lose its index, default or NOT NULL. Change it by hand."
            )
        copy = Column(_copy_prefix(column.name) + token_hex(3).upper(), column.type)
        self._alter(table, f"ADD ({quote(copy.name)} {type_})")
        try:
            self.session.execute(
                f"UPDATE {quote(table)} SET {quote(copy.name)} = {quote(column.name)}"
            )
        except PermanentError:
            self._alter(table, f"DROP COLUMN {quote(copy.name)}")
            raise
        self._alter(table, f"DROP COLUMN {quote(column.name)}")
        self.rename_column(table, copy, column.name)


def _copy_prefix(column: str) -> str:
    return f"REPL_{digest(column, 8).upper()}_"


def _string_type(source: Type, *, key: bool) -> str:
    length = _SPELLED.get(source.kind) or source.length
    if source.kind is Kind.BINARY:
        if length and length <= 2000:
            return f"RAW({length})"
        return f"RAW({_KEY_BYTES})" if key else "BLOB"
    if length and length <= 4000:
        return f"{'CHAR' if source.padded and length <= 500 else 'VARCHAR2'}({length} CHAR)"
    return f"VARCHAR2({_KEY_BYTES} BYTE)" if key else "CLOB"
