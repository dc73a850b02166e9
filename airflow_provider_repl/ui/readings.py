"""Reads a pipeline's databases in the background, once for all who watch."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from threading import Thread

from airflow_provider_repl.errors import ReplError
from airflow_provider_repl.model.state import now
from airflow_provider_repl.pipeline import Pipeline
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.status import Status, status
from airflow_provider_repl.replication.status.survey import no_answer
from airflow_provider_repl.replication.table.health import TableHealth
from airflow_provider_repl.ui.timeline import Span, Timeline

log = logging.getLogger(__name__)

REST = timedelta(seconds=15)
"""The shortest pause between two readings."""
LONGEST_REST = timedelta(minutes=2)
STATEMENT_TIMEOUT = timedelta(seconds=30)

OpenLink = Callable[[Pipeline], AbstractContextManager[Link]]


@dataclass(frozen=True)
class Reading:
    """What a pipeline's two databases said at one time."""

    status: Status
    timelines: dict[Span, Timeline] = field(default_factory=dict)
    taken_at: datetime = field(default_factory=now)

    @classmethod
    def blank(cls, pipeline: Pipeline, *errors: str) -> "Reading":
        unknown = (no_answer(next(iter(errors), "")),)
        tables = [TableHealth(table, unknown) for table in pipeline.tables]
        return cls(Status(tables, [], list(errors)))


class ReadingCache:
    """One pipeline's latest reading. At most one is under way, and none while nobody looks.

    Only the event loop's thread calls `refresh`.
    """

    def __init__(self, pipeline: Pipeline, open_link: OpenLink) -> None:
        self.pipeline = pipeline
        self.latest: Reading | None = None
        self.busy_since: datetime | None = None
        self._open_link = open_link
        self._due = now()

    def refresh(self) -> None:
        """Begin a reading if one is due, and return at once."""
        if self.busy_since is None and now() >= self._due:
            if now() > self._due + LONGEST_REST:
                self.latest = None  # yesterday's "all is well" must not greet whoever is woken
            self.busy_since = now()
            # A daemon, so that a silent database cannot keep the API server from stopping.
            Thread(target=self._update, name=f"repl-{self.pipeline.name}", daemon=True).start()

    def _update(self) -> None:
        began = now()
        try:
            self.latest = self._read()
        except ReplError as error:
            self.latest = Reading.blank(self.pipeline, str(error))
        except Exception as error:
            # Only our own messages are known to hold no password and no row.
            log.exception("Could not read the pipeline %s", self.pipeline.name)
            why = f"Reading it failed with {type(error).__name__}. See the API server's log."
            self.latest = Reading.blank(self.pipeline, why)
        # Databases that are slow to answer are asked less often.
        self._due = now() + min(max((now() - began) * 9, REST), LONGEST_REST)
        self.busy_since = None

    def _read(self) -> Reading:
        pipeline = self.pipeline
        statement = min(pipeline.timeouts.statement, STATEMENT_TIMEOUT)
        timeouts = pipeline.timeouts.model_copy(update={"statement": statement})
        with self._open_link(pipeline.model_copy(update={"timeouts": timeouts})) as link:
            found = status(link)
            # Only the target gives runs: without any it is down, or has no history to draw.
            drawn = any(table.last or table.last_error for table in found.tables)
            try:
                return Reading(found, {span: _timeline(link, span) for span in Span if drawn})
            except ReplError as error:
                return Reading(replace(found, errors=[*found.errors, str(error)]))


def _timeline(link: Link, span: Span) -> Timeline:
    starts = span.starts(now())
    units = {table.label: name for name, unit in link.pipeline.units().items() for table in unit}
    return Timeline(starts, link.target.store.activity(link.pipeline.name, starts), units)
