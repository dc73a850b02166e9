"""First tasks that read the form, and skip the tasks that it leaves out."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from airflow.sdk import BaseOperator, Context
from airflow.sdk.exceptions import AirflowSkipException, DownstreamTasksSkipped

from airflow_provider_repl.errors import PipelineError
from airflow_provider_repl.operators.capture import CheckOperator
from airflow_provider_repl.pipeline import Pipeline


class SetupCheckOperator(CheckOperator):
    """Checks before an install. Nothing that it could find should stand in an uninstall's way."""

    def execute(self, context: Context) -> None:
        if context["params"]["action"] == "uninstall":
            others = self.get_flat_relative_ids(upstream=False) - {"uninstall"}
            raise DownstreamTasksSkipped(tasks=sorted(others))
        super().execute(context)
        raise DownstreamTasksSkipped(tasks=["uninstall"])


class ChooseTablesOperator(BaseOperator):
    """:param task_ids: of each table's task, by its label"""

    def __init__(self, *, pipeline: Pipeline, task_ids: Mapping[str, str], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.pipeline = pipeline
        self.task_ids = task_ids

    def execute(self, context: Context) -> None:
        chosen = _chosen(self.pipeline, context)
        if others := [task_id for label, task_id in self.task_ids.items() if label not in chosen]:
            raise DownstreamTasksSkipped(tasks=others)


def if_chosen(fill: Callable[[Context], None]) -> Callable[[Context], None]:
    """Skip a table's task unless the form names it, as a cleared task is not skipped again."""

    def fill_or_skip(context: Context) -> None:
        task: Any = context["task"]
        if _chosen(task.pipeline, context).isdisjoint(table.label for table in task.chosen()):
            raise AirflowSkipException("This run was not started for this table.")
        fill(context)

    return fill_or_skip


def _chosen(pipeline: Pipeline, context: Context) -> set[str]:
    """Return the labels of the listed tables that the form names."""
    names = context["params"]["tables"] or ()
    chosen = set() if names else set(pipeline.tables)
    for name in names:
        with suppress(PipelineError):  # a pattern may find it, or else the task `plan` fails
            chosen.update(pipeline.select([name]))
    return {table.label for table in chosen}
