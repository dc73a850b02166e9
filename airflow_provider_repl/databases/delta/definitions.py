"""Creates and alters Delta tables. To rename or retype a column, every file is written again."""

from collections.abc import Callable, Sequence

import pyarrow as pa
from deltalake import DeltaTable, Schema, TableFeatures

from airflow_provider_repl.databases.definitions import Definitions
from airflow_provider_repl.databases.delta import files, types
from airflow_provider_repl.databases.delta.catalog import DeltaCatalog, stage_name
from airflow_provider_repl.databases.delta.columns import typed
from airflow_provider_repl.databases.delta.ledger import Ledger, properties
from airflow_provider_repl.databases.delta.storage import log_path
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import Column, Index, Name
from airflow_provider_repl.model.mapping import TableMapping
from airflow_provider_repl.model.types import Kind, Type
from airflow_provider_repl.rows.arrow import spelled
from airflow_provider_repl.rows.conversion import Unfit, converter
from airflow_provider_repl.rows.fetching import stepped


class DeltaDefinitions(Definitions):
    """A table has no key, no index and no constraint, so that the oldest readers can open it."""

    def __init__(self, catalog: DeltaCatalog, ledger: Ledger, schema: str) -> None:
        self._catalog, self._ledger, self._schema = catalog, ledger, schema

    def column_type(self, source: Type, *, key: bool) -> str:
        return types.column_type(source)

    def foresee(self, sql: str) -> Type:
        return types.named(sql)

    def foresee_provided(self, source: Type) -> Type:
        return source

    def may_alter(self, table: Name) -> bool:
        return True

    def stage_name(self, table_id: str, resync: str = "changes") -> Name:
        return stage_name(self._schema, table_id, resync)

    def create_table(self, table: Name, columns: dict[str, str], key: Sequence[str] = ()) -> None:
        if len({name.lower() for name in columns}) < len(columns):
            raise PermanentError(
                f"{table}: Delta takes no two columns whose names differ only by letter case. "
                "Change one with `rename`."
            )
        # One that is made again after it was dropped must still know the source's token.
        known = filter(None, map(self._ledger.newest, self._ledger.ids()))
        documents = [each for each in known if each[1].state.target == table]
        folder = self._catalog.folder(table)
        with folder.errors():
            DeltaTable.create(
                folder.uri,
                _schema(columns),
                mode="ignore",
                configuration=properties(folder, documents),
                storage_options=folder.options,
                raise_if_key_not_exists=False,
            )
        folder.flush([log_path(0)])

    def drop_table(self, table: Name) -> None:
        self._catalog.folder(table).delete_all()

    def add_column(self, table: Name, column: str, type_: str) -> None:
        version = self._catalog.opened(table)
        with version.storage.errors():
            version.handle.alter.add_columns(Schema.from_arrow(_schema({column: type_})).fields)

    def allow_null(self, table: Name, column: Column) -> None:
        version = self._catalog.opened(table)
        with version.storage.errors():
            version.handle.alter.drop_column_not_null(column.name)

    def rename_column(self, table: Name, column: Column, name: str) -> None:
        self._rewrite(table, column, Column(name, column.type), lambda values: values)

    def retype_column(self, table: Name, column: Column, type_: str) -> None:
        new = Column(column.name, types.named(type_))
        convert = converter(column.type, new.type, rounding=True)

        def converted(values: pa.Array) -> pa.Array:
            try:
                return typed([new], [[text] for text in stepped(spelled(values), convert)])[0]
            except Unfit as why:
                raise PermanentError(str(why)) from None

        if new.type.kind is Kind.TIMESTAMP:
            version = self._catalog.opened(table)
            with version.storage.errors():
                version.handle.alter.add_feature(TableFeatures.TimestampWithoutTimezone, True)
        if new.type != column.type:
            self._rewrite(table, column, new, converted)

    def _rewrite(
        self, table: Name, old: Column, new: Column, convert: Callable[[pa.Array], pa.Array]
    ) -> None:
        version = self._catalog.opened(table)
        place = version.schema.get_field_index(old.name)
        for file in list(version.files):
            parts = (
                r.set_column(place, new.name, convert(r[place])) for r in file.read(version.schema)
            )
            version.replace([file], [files.write(version.storage, rows) for rows in parts])
        field = types.as_field(Column(new.name, new.type, old.nullable))
        version.overwrite(version.schema.set(place, field))

    # None of these has anything to do here.

    def provide_type(self, source: Type) -> None: ...

    def add_labels(self, source: Type, target: Type) -> None: ...

    def create_schema(self) -> None: ...

    def add_key(self, table: Name, key: Sequence[Column]) -> None: ...

    def drop_key(self, table: Name, key: Index) -> None: ...

    def create_index(self, table: Name, columns: Sequence[Column]) -> None: ...

    def create_stage(self, name: Name, mapping: TableMapping) -> None: ...

    def renew_change_stage(self, mapping: TableMapping) -> None: ...


def _schema(columns: dict[str, str]) -> pa.Schema:
    return pa.schema(types.as_field(Column(n, types.named(sql))) for n, sql in columns.items())
