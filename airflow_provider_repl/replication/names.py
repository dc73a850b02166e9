"""Finds the names that a pipeline's tables have on its two databases."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from typing import TYPE_CHECKING

from airflow_provider_repl.databases.catalog import Catalog
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.pipeline import Table, match_name
from airflow_provider_repl.pipeline.match import MatchedTable
from airflow_provider_repl.pipeline.names import suggest
from airflow_provider_repl.pipeline.table import TableOptions

if TYPE_CHECKING:
    from airflow_provider_repl.replication.link import Link


# Logs, stages and state. Any other table whose name begins with repl_ is the user's.
_OURS = re.compile(
    r"repl_(captures|archives|tables|chunks|runs|quarantine|(.+_)?[0-9a-f]{12}_\w+)", re.IGNORECASE
)


def is_ours(table: str) -> bool:
    return bool(_OURS.fullmatch(table))


class Names:
    """Matches the names in the pipeline file to those in the catalogs, whatever their case."""

    def __init__(self, link: "Link") -> None:
        self.link = link
        self._source_names: dict[Table, Name] = {}
        self._settled: dict[Table, Name] = {}

    def found(self, tables: Iterable[Table]) -> dict[Table, Name]:
        """Find many tables on the source at once. Leave out those for which `on_source` raises."""
        tables, known = list(tables), self._source_names
        if unknown := [table for table in tables if table not in known]:
            schemas = self.source_schemas(unknown)
            exact = {table: Name(schemas[table.schema_name], table.name) for table in unknown}
            known |= _find_all(self.link.source.catalog, exact, self._find)
        return {table: known[table] for table in tables if table in known}

    @contextmanager
    def settled(self, tables: Iterable[Table]) -> Iterator[list[Name]]:
        """Find many tables on the target at once. Inside, `on_target` keeps to those names."""
        tables, exact = list(tables), {}
        unsettled = [table for table in tables if table not in self._settled]
        found = self.found(table for table in unsettled if not table.target_table)
        for table in unsettled:
            if table.target_table or table in found:
                exact[table] = self._expected(table)
        new = _find_all(self.link.target.catalog, exact, self._match) if exact else {}
        self._settled |= new
        try:
            yield [self._settled[table] for table in tables if table in self._settled]
        finally:
            for table in new:
                del self._settled[table]

    def on_source(self, table: Table) -> Name:
        if table not in self._source_names:
            self._source_names[table] = self._find(
                table, Name(self.source_schema(table), table.name)
            )
        return self._source_names[table]

    def source_schema(self, table: TableOptions) -> str:
        source = self.link.source
        return source.catalog.find_schema(table.schema_name) if table.schema_name else source.schema

    def source_schemas(self, tables: Iterable[Table]) -> dict[str | None, str]:
        """Return the catalog's name for each `schema_name` of these tables."""
        samples = {table.schema_name: table for table in tables}
        return {written: self.source_schema(table) for written, table in samples.items()}

    def users_tables(self, schema: str) -> list[str]:
        """List the tables of a source's schema that could be replicated. No partition is one."""
        catalog = self.link.source.catalog
        special = catalog.special_tables(schema)
        return [name for name in catalog.tables(schema) if not (is_ours(name) or name in special)]

    def unlisted(self, schema: str) -> list[str]:
        """Likewise, less those that the pipeline lists by name."""
        pipeline, names = self.link.pipeline, self.users_tables(schema)
        listed = [
            t for t in (*pipeline.tables, *pipeline.archive) if not isinstance(t, MatchedTable)
        ]
        schemas = self.source_schemas(listed)
        here = {table.name for table in listed if schemas[table.schema_name] == schema}
        inexact = {name.casefold() for name in here.difference(names)}
        return [name for name in names if name not in here and name.casefold() not in inexact]

    def matched(self) -> list[MatchedTable]:
        """Find the tables that the pipeline's patterns stand for now. The first to match wins."""
        found: dict[Name, MatchedTable] = {}
        unlisted = cache(self.unlisted)
        for match in self.link.pipeline.matches:
            schema = self.source_schema(match)
            for name in filter(match.takes, unlisted(schema)):
                found.setdefault(Name(schema, name), match.table(name))
        return list(found.values())

    def is_matched(self, table: Name) -> bool:
        """Whether a pattern would take a table of this name, if there were one."""
        matches = self.link.pipeline.matches
        return any(m.takes(table.name) and self.source_schema(m) == table.schema for m in matches)

    def table_id(self, table: Table) -> str:
        return self.link.source.capture_id(self.on_source(table))

    def carried(self, name: str) -> str:
        """Give a name from the source the letter case that it has on the target."""
        source, target = self.link.source.catalog, self.link.target.catalog
        return name if source.upper_case == target.upper_case else target.fold(source.unfold(name))

    def on_target(self, table: Table) -> Name:
        """Return the name of the target's table, or the one it would get."""
        return self._settled.get(table) or self._match(table, self._expected(table))

    def _expected(self, table: Table) -> Name:
        target = self.link.target
        chosen = table.target_table and target.catalog.fold(table.target_table)
        return Name(target.schema, chosen or self.carried(self.on_source(table).name))

    def _match(self, table: Table, name: Name) -> Name:
        catalog = self.link.target.catalog
        # Two source tables that differ only by letter case must not find the same one.
        if catalog.exists(name) or self._spellings[table.name.casefold()] > 1:
            return name
        return Name(name.schema, match_name(name.name, catalog.namesakes(name)) or name.name)

    @cached_property
    def _spellings(self) -> Counter[str]:
        return Counter(table.name.casefold() for table in self.link.pipeline.tables)

    def _find(self, table: Table, exact: Name) -> Name:
        database = self.link.source
        if database.catalog.exists(exact):
            return exact
        if found := match_name(table.name, database.catalog.namesakes(exact)):
            return Name(exact.schema, found)
        view = match_name(table.name, database.catalog.views(exact.schema))
        if view and table.capture == "compare":
            return Name(exact.schema, view)
        if kind := database.catalog.other_kind(exact) or (view and "a view"):
            otherwise = ", or give it `capture: compare`" if view else ""
            raise PermanentError(
                f"{exact} on {database.name} is {kind}, and only a table can be captured. "
                f"List the tables that hold its rows instead{otherwise}."
            )
        remedy = suggest(table.name, database.catalog.tables(exact.schema))
        if not (table.schema_name or self.link.pipeline.source.schema_name):
            remedy += " If it is in another schema, give that as `schema` under `source`."
        raise PermanentError(
            f"{database.name} has no table {exact}, or this account may not see it. {remedy}"
        )


def _find_all(
    catalog: Catalog, exact: dict[Table, Name], find: Callable[[Table, Name], Name]
) -> dict[Table, Name]:
    found = {}
    with catalog.looking_at(exact.values()):
        for table, name in exact.items():
            with suppress(PermanentError):  # it is raised again for whoever asks for that table
                found[table] = find(table, name)
    return found
