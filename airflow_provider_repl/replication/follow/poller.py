"""Watches a pipeline for work, for the sensor and for `drain --follow`."""

import time
from collections.abc import Sequence
from dataclasses import replace

from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.capture import Capture
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.status.cap import enforce_cap
from airflow_provider_repl.replication.status.survey import Survey, survey


class Poller:
    """Surveys the tables now and then. In between it only peeks into their logs, which is cheap.

    :param interval: the seconds between surveys. Only those find a gap, which logs nothing.
    """

    def __init__(self, link: Link, interval: float, *, with_runs: bool = True) -> None:
        self._link = link
        self._interval = interval
        self._with_runs = with_runs
        self._captures: dict[Table, Capture] = {}
        self._stale_at = 0.0

    @property
    def is_stale(self) -> bool:
        """Whether it is time to survey all the tables again."""
        return time.monotonic() >= self._stale_at

    def survey(self, tables: Sequence[Table], *, whole: bool = True) -> Survey:
        """Judge these tables, and pause the capture of any whose log has outgrown `cap_rows`.

        :param whole: they are all that is watched, and not only those that have changed
        """
        link, began = self._link, time.monotonic()
        found = survey(link, tables, with_runs=self._with_runs)
        found = replace(found, tables=enforce_cap(link, found.tables))
        if whole:
            # With many tables a survey takes a while, and must not take most of our time.
            self._stale_at = began + max(self._interval, 20 * (time.monotonic() - began))
            self._captures = {
                each.table: each.capture
                for each in found.tables
                if each.capture and not each.capture.paused
            }
        return found

    def changed(self) -> list[Table]:
        """Return the tables, with their groups, whose logs hold anything."""
        source = self._link.source
        try:
            with source.catalog.looking_at(each.table for each in self._captures.values()):
                tables = [t for t, c in self._captures.items() if source.log.backlog(c, 1).rows]
        except PermanentError:
            self._stale_at = 0.0  # a survey tells whose log is at fault
            return []
        return [table for unit in self._link.pipeline.units(tables).values() for table in unit]
