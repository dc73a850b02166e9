"""What is kept of runs: the last of each kind, and sums for the page's charts."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from pydantic import TypeAdapter

from airflow_provider_repl.databases.delta.storage import Storage
from airflow_provider_repl.model.records import Activity, Run

_RUN, _SUMS = TypeAdapter(Run), TypeAdapter(list[Activity])
_IN_MINUTES = timedelta(hours=2)
"""Older drains are summed up by twelve minutes, two of which make a bar of the day's chart."""


class Runs:
    """Each kind of run has its own file, so that none can replace the record of another."""

    def __init__(self, folder: Storage) -> None:
        self._folder = folder

    def add(self, run: Run, prune_before: datetime) -> None:
        stem = f"{run.pipeline}/{run.table_id}"
        outcome = "failed" if run.error else "done"
        self._folder.write(f"{stem}.{run.action}.{outcome}.json", _RUN.dump_json(run))
        if run.action != "drain":
            return
        started, rows = int(run.started_at.timestamp()), run.written + run.removed
        new = Activity(run.table_label, started, rows, run.lag_seconds, bool(run.error))
        recent = started - _IN_MINUTES.total_seconds()
        kept = [
            replace(each, period=each.period - each.period % (60 if each.period > recent else 720))
            for each in (*self._sums(f"{stem}.sums"), new)
            if each.period >= prune_before.timestamp()
        ]
        self._folder.write(f"{stem}.sums", _SUMS.dump_json(_summed(kept)))

    def _sums(self, path: str) -> list[Activity]:
        """Each `period` is the time at which it began."""
        return _SUMS.validate_json(self._folder.read(path) or b"[]")

    def last(self, pipeline: str) -> list[Run]:
        names = (name for name in self._folder.names(pipeline) if name.endswith(".json"))
        contents = filter(None, (self._folder.read(f"{pipeline}/{name}") for name in names))
        return sorted(map(_RUN.validate_json, contents), key=lambda run: run.started_at)

    def activity(self, pipeline: str, starts: Sequence[datetime]) -> list[Activity]:
        names = (name for name in self._folder.names(pipeline) if name.endswith(".sums"))
        numbered = (
            replace(each, period=bisect_right(starts, datetime.fromtimestamp(each.period, UTC)) - 1)
            for name in names
            for each in self._sums(f"{pipeline}/{name}")
        )
        return _summed([each for each in numbered if each.period >= 0])

    def prune(self, pipeline: str, known: Sequence[str], before: datetime) -> None:
        runs = self.last(pipeline)
        gone = {run.table_id for run in runs} - {
            *known,
            *(r.table_id for r in runs if r.started_at >= before),
        }
        names = (name for name in self._folder.names(pipeline) if name.partition(".")[0] in gone)
        self._folder.delete(*(f"{pipeline}/{name}" for name in names))


def _summed(parts: Sequence[Activity]) -> list[Activity]:
    sums: dict[tuple[str, int], Activity] = {}
    for part in parts:
        if old := sums.get((part.table_label, part.period)):
            lags = [each.lag_seconds for each in (old, part) if each.lag_seconds is not None]
            rows, failures = old.rows + part.rows, old.failures + part.failures
            part = replace(part, rows=rows, lag_seconds=max(lags, default=None), failures=failures)  # noqa: PLW2901
        sums[part.table_label, part.period] = part
    return list(sums.values())
