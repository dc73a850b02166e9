"""A table's capture on the source, and what a look at its log gives."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from airflow_provider_repl.model.catalog import Name

COMPARED = "compared"
"""The generation of what stands in for the capture of a table that has no triggers."""
UNFINISHED = "unfinished"
"""A capture's definition while its triggers may be on and its install has not ended."""


@dataclass(frozen=True)
class Capture:
    """A table's row in the source's registry: its triggers and log are installed."""

    id: str
    pipeline: str
    table_schema: str
    table_name: str
    format_version: int
    installation: str
    """Random, and kept until the capture is uninstalled."""
    generation: str
    """Random, and renewed whenever we touch the triggers."""
    layout: str
    """`Extract.layout` when the log was made."""
    definition: str
    """`Source.definition` when the triggers were made."""
    token: str | None = None
    """Of the last drain that acknowledged; None until a target claims the log."""
    paused: str | None = None
    """Why capture is switched off, if it is."""

    @property
    def table(self) -> Name:
        return Name(self.table_schema, self.table_name)

    @property
    def unfinished(self) -> bool:
        """Only where DDL commits can an install stop half way."""
        return self.definition == UNFINISHED


@dataclass(frozen=True)
class BacklogSize:
    """How many changes wait in a log, as far as they were counted."""

    rows: int
    age: timedelta | None
    """Of the oldest change among those counted."""


@dataclass(frozen=True)
class Receipt:
    """Which log rows a snapshot saw."""

    capture: Capture
    seen: Any
    """Whatever the source needs to find exactly those rows again."""
    resync: str | None
    """A resync under way or a cutover's mark, which will want these rows again."""
    keep_since: datetime
    """Delivered rows that were captured before this may be purged."""
