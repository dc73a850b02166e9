"""Spreads a copy over Airflow's workers. What is done is known to the target, not to Airflow."""

from collections.abc import Sequence
from typing import Any

from airflow.sdk import Context, TriggerRule

from airflow_provider_repl.errors import NeedsResync, ReplError
from airflow_provider_repl.operators.base import ReplOperator
from airflow_provider_repl.operators.progress import Progress
from airflow_provider_repl.operators.resync import ChunkNumbers, CopyingOperator
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.resync.chunks import copy_chunk
from airflow_provider_repl.replication.resync.plan import CopyProgress, progress
from airflow_provider_repl.replication.resync.publishing import publish


def spread(planner: CopyingOperator) -> None:
    """Have mapped tasks copy what `planner` plans, and a last task see to the rest."""
    planner.spread = True
    copies = CopyChunksOperator.partial(
        task_id="copy",
        pipeline=planner.pipeline,
        map_index_template="{{ share_name }}",
        # A slot that comes free goes to a drain first, however many chunks wait.
        priority_weight=planner.priority_weight - 1,
    ).expand(share=planner.output)
    finish = FinishCopyOperator(
        task_id="finish",
        pipeline=planner.pipeline,
        planner_id=planner.task_id,
        trigger_rule=TriggerRule.ALL_DONE_MIN_ONE_SUCCESS,
    )
    finish.set_upstream([planner, copies])


class ShareOperator(ReplOperator):
    """A mapped task, with its share of some tables' chunks."""

    def __init__(self, *, share: ChunkNumbers, **kwargs: Any) -> None:
        self.share = share
        super().__init__(**kwargs)

    def chosen(self) -> Sequence[Table]:
        return [table for table in self.pipeline.tables if table.label in self.share]

    def show_name(self, context: Context) -> None:
        parts = (f"{label} {numbers[0] + 1}" for label, numbers in self.share.items())
        context["share_name"] = ", ".join(parts)[:200] or "nothing"  # type: ignore[typeddict-unknown-key]


class CopyChunksOperator(ShareOperator):
    """Copies its share of the chunks. Whichever task copies a table's last one publishes it."""

    def work(self, link: Link, context: Context) -> None:
        self.show_name(context)
        for table in self.chosen():
            with self.apart():
                try:
                    self._copy(link, table)
                except NeedsResync as gap:
                    if not gap.automatic:
                        raise
                    self.log.warning("%s The last task begins again.", gap)

    def _copy(self, link: Link, table: Table) -> None:
        report = Progress()
        for number in [None, *self.share[table.label]]:
            if number is not None:
                copy_chunk(link, table, number)
            if plan := progress(link, table):
                report(plan)
        if plan and not plan.pending:
            try:
                self.delivered(publish(link, [table]))
            except ReplError as error:
                link.close()
                self.log.info("Publishing is left to the last task: %s", error)


class FinishCopyOperator(CopyingOperator):
    """Copies and publishes whatever is left, and fails if any table could not be copied."""

    def __init__(self, *, planner_id: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.planner_id = planner_id

    def plan(self, link: Link, context: Context) -> list[CopyProgress]:
        outcome = context["ti"].xcom_pull(self.planner_id, key="plan")
        self.tables = outcome["tables"]
        self._failures += outcome["failures"]
        plans = [plan for table in self.chosen() if (plan := progress(link, table))]
        self.log.info("%d of %d tables are live", len(self.tables) - len(plans), len(self.tables))
        return plans
