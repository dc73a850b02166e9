"""Keeps a pattern from delivering the copy of a table without that table's masks."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.model.state import State
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.pipeline.match import MatchedTable
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.extracts import read_extract
from airflow_provider_repl.replication.table.masks import hidden


class _Original(NamedTuple):
    label: str
    columns: set[str]
    hidden: set[str]


class Twins:
    """A table with all of another's columns may be that one, renamed, or a copy or part of it."""

    def __init__(self, link: Link, states: Iterable[State] = ()) -> None:
        self._link = link
        self._known = {
            state.id: _Original(state.label, {*known.columns, *known.excluded}, hidden(known))
            for state in states
            if state.pipeline == link.pipeline.name and (known := state.known)
        }

    def refuse(self, table: Table, extract: Extract) -> None:
        """Raise if a pattern has newly found this table, and would expose what its twin hides."""
        if not isinstance(table, MatchedTable) or extract.id in self._known:
            return
        names, plain = _names(extract)
        for other in self._originals:
            if names >= other.columns and (exposed := sorted(other.hidden & plain)):
                raise PermanentError(
                    f"{table.label} is new, and may hold the rows of {other.label}, which does "
                    f"not deliver {', '.join(exposed)} as it is. List {table.label} by name with "
                    "the options that it needs, or under `except`."
                )

    def refuse_any(self) -> None:
        """Do so for every table of the pipeline. Whatever else is wrong with one is passed over."""
        matched = [t for t in self._link.pipeline.tables if isinstance(t, MatchedTable)]
        for table, extract in self._extracts(matched).items():
            self.refuse(table, extract)

    @cached_property
    def _originals(self) -> list[_Original]:
        """The tables that hide columns, as the target knows them and as the file has them now."""
        found = list(self._known.values())
        hiding = [t for t in self._link.pipeline.tables if t.mask or t.exclude or t.columns]
        for table, extract in self._extracts(hiding).items():
            names, plain = _names(extract)
            found.append(_Original(table.label, names, names - plain))
        return [each for each in found if each.hidden]

    def _extracts(self, tables: Sequence[Table]) -> dict[Table, Extract]:
        found = {}
        with self._link.looking_at_source(tables):
            for table in tables:
                with suppress(PermanentError):  # reported when that table is installed
                    found[table] = read_extract(self._link, table)
        return found


def _names(extract: Extract) -> tuple[set[str], set[str]]:
    """Name all of a table's columns, and those that are delivered as they are."""
    every = {column.name for column in extract.relation.columns}
    return every, {column.name for column in extract.columns if not column.hashed}
