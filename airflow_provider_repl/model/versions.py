"""A view that shows a history as a slowly changing dimension."""

from dataclasses import dataclass

from airflow_provider_repl.model.catalog import Column, Name
from airflow_provider_repl.model.mapping import TableMapping
from airflow_provider_repl.model.modes import AUDIT_COLUMNS, MISSING, SYNCED_AT

VALIDITY = ("valid_from", "valid_to")


@dataclass(frozen=True)
class Versions:
    """One row for each state that a key of the source has had."""

    name: Name
    history: TableMapping
    key: tuple[Column, ...]
    """The history's columns for the source's key."""
    values: tuple[Column, ...]
    """A change in any of these makes a version."""

    @property
    def shown(self) -> list[Column]:
        """In the table's order, so that a new column comes last and none ever has to go."""
        ours = {column.name for column in (*AUDIT_COLUMNS, MISSING, SYNCED_AT)}
        return [c for c in self.history.relation.columns if c.name.lower() not in ours]
