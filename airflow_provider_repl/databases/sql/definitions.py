"""DDL in standard SQL."""

import logging
from abc import abstractmethod
from collections.abc import Sequence

from airflow_provider_repl.databases.definitions import Definitions
from airflow_provider_repl.databases.sql.session import Session
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import Column, Index, Name
from airflow_provider_repl.model.digest import digest
from airflow_provider_repl.model.mapping import GONE, TableMapping
from airflow_provider_repl.model.types import Type

log = logging.getLogger(__name__)


class SqlDefinitions(Definitions):
    """The statements here are standard SQL; a dialect overrides those that it spells otherwise."""

    def __init__(self, session: Session, schema: str | None) -> None:
        self.session = session
        self.schema = session.catalog.find_schema(schema)

    @abstractmethod
    def column_type(self, source: Type, *, key: bool) -> str:
        """Choose the type for a source's column. A key's must tell all its values apart."""

    def foresee(self, sql: str) -> Type | None:
        return None

    def foresee_provided(self, source: Type) -> Type:
        return source

    def provide_type(self, source: Type) -> None:
        """Create or extend whatever `column_type` refers to."""

    def add_labels(self, source: Type, target: Type) -> None:
        """Give the enums in a column's type the labels that their sources have gained."""

    def create_schema(self) -> None:
        if self.schema not in self.session.catalog.schemas():
            self.session.execute(f"CREATE SCHEMA {self.session.quote(self.schema)}")

    def create_table(self, table: Name, columns: dict[str, str], key: Sequence[str] = ()) -> None:
        quote = self.session.quote
        listed = ", ".join(
            f"{quote(name)} {type_}{' NOT NULL' if name in key else ''}"
            for name, type_ in columns.items()
        )
        self.session.execute(f"CREATE TABLE {quote(table)} ({listed})")

    def drop_table(self, table: Name) -> None:
        """DDL runs without the table's lock, so another worker may get there first."""
        try:
            if self.session.catalog.exists(table):
                self._drop(table)
        except PermanentError:
            if self.session.catalog.exists(table):
                raise

    def add_key(self, table: Name, key: Sequence[Column]) -> None:
        self._alter(table, f"ADD PRIMARY KEY ({self.session.listed(key)})")

    def drop_key(self, table: Name, key: Index) -> None:
        self._alter(table, "DROP PRIMARY KEY")

    def add_column(self, table: Name, column: str, type_: str) -> None:
        self._alter(table, f"ADD {self.session.quote(column)} {type_}")

    def rename_column(self, table: Name, column: Column, name: str) -> None:
        quote = self.session.quote
        self._alter(table, f"RENAME COLUMN {quote(column.name)} TO {quote(name)}")

    def retype_column(self, table: Name, column: Column, type_: str) -> None:
        self._alter(table, f"ALTER COLUMN {self.session.quote(column.name)} SET DATA TYPE {type_}")

    def allow_null(self, table: Name, column: Column) -> None:
        self._alter(table, f"ALTER COLUMN {self.session.quote(column.name)} DROP NOT NULL")

    def may_alter(self, table: Name) -> bool:
        return True

    def create_index(self, table: Name, columns: Sequence[Column]) -> None:
        """How wide a key may be depends on the table's storage, so the server is left to say."""
        try:
            self._create_index(table, columns)
        except PermanentError as error:
            if not self._is_too_wide(error):
                raise
            names = ", ".join(column.name for column in columns)
            log.warning("%s: no index on %s, whose key is too wide for the target", table, names)

    def _is_too_wide(self, error: PermanentError) -> bool:
        return False

    def _create_index(self, table: Name, columns: Sequence[Column]) -> None:
        name = self.new_index_name(table, columns)
        self.session.execute(
            f"CREATE INDEX {self._index_name(Name(table.schema, name))}"
            f" ON {self.session.quote(table)} ({self.session.listed(columns)})"
        )

    def new_index_name(self, table: Name, columns: Sequence[Column]) -> str:
        return self.session.catalog.fold(f"repl_{digest([str(table), [c.name for c in columns]])}")

    def stage_name(self, table_id: str, resync: str = "changes") -> Name:
        return Name(self.schema, self.session.catalog.fold(f"repl_{table_id}_{resync}"))

    def create_stage(self, name: Name, mapping: TableMapping) -> None:
        self.create_table(name, self.stage_columns(mapping))

    def renew_change_stage(self, mapping: TableMapping) -> None:
        """Make the table that `Target.open_stage` hands out."""
        self.drop_table(self.stage_name(mapping.id))
        self.create_stage(self.stage_name(mapping.id), mapping)

    def stage_columns(self, mapping: TableMapping) -> dict[str, str]:
        gone = {self.session.catalog.fold(GONE.name): self.column_type(GONE.type, key=False)}
        return {column.name: column.type.sql for column in mapping.columns} | gone

    def _drop(self, table: Name) -> None:
        self.session.execute(f"DROP TABLE {self.session.quote(table)}")

    def _index_name(self, name: Name) -> str:
        return self.session.quote(name)

    def _alter(self, table: Name, action: str) -> None:
        self.session.execute(f"ALTER TABLE {self.session.quote(table)} {action}")
