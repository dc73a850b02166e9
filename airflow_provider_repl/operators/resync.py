"""Copies whole tables: in one task, or by planning the chunks that mapped tasks then copy."""

from collections.abc import Sequence
from math import ceil
from typing import Any

from airflow.sdk import Context, conf

from airflow_provider_repl.errors import NeedsResync, Resyncing
from airflow_provider_repl.operators.base import ReplOperator
from airflow_provider_repl.operators.progress import Progress
from airflow_provider_repl.operators.run_types import is_by_person
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.drain import drain
from airflow_provider_repl.replication.install.preflight import Preflight
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.resync import complete
from airflow_provider_repl.replication.resync.plan import CopyProgress, loads_to_resume, plan_resync
from airflow_provider_repl.replication.table import runs

ChunkNumbers = dict[str, list[int]]
"""One mapped task's chunks: their numbers, by table."""


class CopyingOperator(ReplOperator):
    """Copies the tables that a subclass's `plan` begins."""

    spread = False
    """Whether the copying is left to the tasks that `chunks.spread` has put after this one."""

    def plan(self, link: Link, context: Context) -> list[CopyProgress]:
        raise NotImplementedError

    def work(self, link: Link, context: Context) -> list[ChunkNumbers] | None:
        plans = self.plan(link, context)
        if not self.spread:
            self.finish(link, plans)
            return None
        if plans:
            # Failing now would keep the other tables from being copied, so the last task does.
            outcome = {"tables": [plan.table.label for plan in plans], "failures": self._failures}
            context["ti"].xcom_push("plan", outcome)
            self._failures = []
        return shares(plans, conf.getint("core", "max_map_length"))

    def finish(self, link: Link, plans: Sequence[CopyProgress]) -> None:
        for unit in self.pipeline.units(plan.table for plan in plans).values():
            with self.apart():
                ours = [plan for plan in plans if plan.table in unit]
                self.delivered(complete(link, ours, Progress()))


def shares(plans: Sequence[CopyProgress], most: int) -> list[ChunkNumbers]:
    """Deal the chunks to at most `most` tasks, short tables first."""
    plans = sorted(plans, key=lambda plan: len(plan.pending))
    chunks = [(plan.table.label, number) for plan in plans for number in plan.pending]
    # With no task to map, Airflow would skip the last one too.
    return deal(chunks, most) or ([{}] if plans else [])


def deal(chunks: Sequence[tuple[str, int]], most: int) -> list[ChunkNumbers]:
    size = ceil(len(chunks) / most) or 1
    dealt: list[ChunkNumbers] = [{} for _ in range(ceil(len(chunks) / size))]
    for position, (label, number) in enumerate(chunks):
        dealt[position // size].setdefault(label, []).append(number)
    return dealt


class ResyncOperator(CopyingOperator):
    """Copies whole tables again, while they are written and read. Resumes an unfinished copy.

    Only in a run started by hand does it take a log from another target, or accept a change that
    could lose data.

    :param only_gaps: leave out the tables that a drain can bring up to date
    """

    def __init__(self, *, only_gaps: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.only_gaps = only_gaps

    def plan(self, link: Link, context: Context) -> list[CopyProgress]:
        by_person = is_by_person(context)
        tables = self._with_gaps(link, by_person) if self.only_gaps else self.chosen()
        plans, preflight = [], Preflight(link)
        for group in self.pipeline.by_group(tables):
            with self.apart(), runs.failures_recorded(link, group, "resync"):
                preflight.resync(group, by_person=by_person)
                plans += [plan_resync(link, table, by_person=by_person) for table in group]
        return plans

    def _with_gaps(self, link: Link, by_person: bool) -> list[Table]:
        labels: set[str] = set()
        for unit in self.pipeline.units(self.chosen()).values():
            with self.apart():
                try:
                    self.delivered(drain(link, unit))
                    labels.update(table.label for table in loads_to_resume(link, unit))
                except Resyncing as under_way:
                    self.log.info("%s", under_way)
                except NeedsResync as gap:
                    if not (gap.automatic or by_person):
                        raise
                    self.log.warning("%s", gap)
                    labels.update(gap.reasons)
        return [table for table in self.pipeline.tables if table.label in labels]
