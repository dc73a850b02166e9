"""A lake's schemas and tables are its folders."""

import re
from collections.abc import Sequence
from functools import cached_property
from importlib.metadata import version

from airflow_provider_repl.databases.catalog import Catalog
from airflow_provider_repl.databases.delta.storage import Storage
from airflow_provider_repl.databases.delta.table import Version
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import Constraint, ForeignKey, Name, Relation

OURS = "_repl"
"""The folder of a schema that holds its states. Readers of a lake pass over such a name."""
_STAGE = re.compile(r"repl_([0-9a-f]{12})_(\w*)")


class DeltaCatalog(Catalog):
    """Opens tables. One that a transaction holds is seen as that transaction has it."""

    def __init__(self, lake: Storage) -> None:
        self.lake = lake
        self.held: dict[Name, Version] = {}
        self.expected: list[str] = []
        """Schemas that count as there, since a folder comes only with its first table."""
        self._folders: dict[Name, Storage] = {}

    def folder(self, table: Name) -> Storage:
        if table not in self._folders:
            if stage := _STAGE.fullmatch(table.name):
                self._folders[table] = self.lake / table.schema / OURS / "copies" / stage[0]
            else:
                self._folders[table] = self.lake / table.schema / table.name
        return self._folders[table]

    def open(self, table: Name) -> Version | None:
        return self.held.get(table) or self.look.once(table, lambda: self.open_latest(table))

    def open_latest(self, table: Name) -> Version | None:
        fits = self.name_fits(table.schema) and self.name_fits(table.name)
        handle = self.folder(table).table() if fits else None
        return Version(table, self.folder(table), handle) if handle else None

    def opened(self, table: Name) -> Version:
        if found := self.open(table):
            return found
        raise PermanentError(f"{table} is gone from the target. A resync creates it again.")

    def name_fits(self, name: str) -> bool:
        """It becomes a folder's name, and part of a URL."""
        return bool(re.fullmatch(r"[^\W_][\w$-]{0,127}", name))

    def column_name_fits(self, name: str) -> bool:
        """Others would need column mapping, which old readers lack."""
        return not re.search(r"[\s,;{}()=]", name)

    @cached_property
    def default_schema(self) -> str:
        return "default"

    @cached_property
    def server(self) -> str:
        return f"Delta Lake, by deltalake {version('deltalake')}"

    @cached_property
    def instance(self) -> str:
        return self.lake.uri

    def schemas(self) -> list[str]:
        return list(dict.fromkeys([*self.lake.names(folders=True), *self.expected]))

    def tables(self, schema: str) -> list[str]:
        return [name for name in self.lake.names(schema, folders=True) if name != OURS]

    def tables_starting(self, prefix: Name) -> list[str]:
        """Go by their files, as some stores list a folder for a while after it was emptied."""
        files = self.lake.names(f"{prefix.schema}/{OURS}/copies", deep=True)
        return sorted({file.partition("/")[0] for file in files if file.startswith(prefix.name)})

    def exists(self, table: Name) -> bool:
        """A resync's copy is only files, so there is nothing to create for one."""
        return is_stage(table) or self.open(table) is not None

    def other_kind(self, name: Name) -> str | None:
        has_files = self.name_fits(name.name) and self.folder(name).names()
        return "a folder with other files" if has_files and not self.open(name) else None

    def describe(self, table: Name) -> Relation | None:
        found = self.open(table)
        return found.relation if found else None

    def foreign_keys(self, tables: Sequence[Name]) -> list[ForeignKey]:
        return []

    def constraints(self, table: Name) -> list[Constraint]:
        return []


def is_stage(table: Name) -> bool:
    return bool(_STAGE.fullmatch(table.name))


def stage_name(schema: str, table_id: str, resync: str) -> Name:
    return Name(schema, f"repl_{table_id}_{resync}")
