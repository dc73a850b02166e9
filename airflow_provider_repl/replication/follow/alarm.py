"""Decides when a pipeline that has no timetable needs a run."""

import time
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

from airflow_provider_repl.errors import ReplError
from airflow_provider_repl.replication.follow.poller import Poller
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.health import TableHealth

_SURVEY_SECONDS = 30
_FIRST_PAUSE, _LONGEST_PAUSE = 60.0, 3600.0
_OUTAGE = ""
"""In place of a table's label."""


@dataclass(frozen=True)
class _Call:
    """A run that was asked for, and how its table stood then."""

    standing: Hashable
    at: float
    pause: float


class Alarm:
    """Rings for each table that has work, and ever more rarely for one that a run did not help."""

    def __init__(self, link: Link) -> None:
        self._link, self._poller = link, Poller(link, _SURVEY_SECONDS)
        self._calls: dict[str, _Call] = {}

    def ring(self) -> list[str] | None:
        """Look once. If a run should start, return the labels of the tables that ask for it."""
        try:
            wanting = self._look()
        except ReplError:
            self._link.close()
            self._poller = Poller(self._link, _SURVEY_SECONDS)
            wanting = {_OUTAGE: None}  # so that a task fails, which is what notifiers listen for
        moment = time.monotonic()
        if not any(self._is_news(label, each, moment) for label, each in wanting.items()):
            return None
        for label, standing in wanting.items():
            last = self._calls.get(label)
            if not last or last.standing != standing:
                self._calls[label] = _Call(standing, moment, _FIRST_PAUSE)
            elif self._is_news(label, standing, moment):
                self._calls[label] = _Call(standing, moment, min(2 * last.pause, _LONGEST_PAUSE))
        return sorted(filter(None, wanting))

    def _is_news(self, label: str, standing: Hashable, moment: float) -> bool:
        last = self._calls.get(label)
        return not last or last.standing != standing or moment >= last.at + last.pause

    def _look(self) -> Mapping[str, Hashable]:
        link, poller = self._link, self._poller
        if whole := poller.is_stale:
            link.find_matches()
        tables = link.pipeline.tables if whole else poller.changed()
        if not (tables or whole):
            return {}
        found, backlog = poller.survey(tables, whole=whole), link.pipeline.backlog
        wanting = {
            each.table.label: (_standing(each), bool(found.target_error))
            for each in found.tables
            if each.alerts
            or (each.is_due(backlog.min_rows, backlog.max_wait) and not each.can_wait)
        }
        if whole:
            self._calls = {label: call for label, call in self._calls.items() if label in wanting}
        return wanting


def _standing(table: TableHealth) -> Hashable:
    """Changes when a run has got somewhere, or a person has removed what was in its way."""
    delivered = [run.ended_at for run in table.last.values() if run.action != "verify"]
    return max(delivered, default=None), table.obstacle and table.obstacle.code
