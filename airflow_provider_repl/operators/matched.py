"""Mapped tasks for the tables that a pattern finds, which no DAG can know when it is built."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from airflow.sdk import BaseOperator, Context, conf
from airflow.sdk.exceptions import AirflowFailException

from airflow_provider_repl.errors import Busy, TransientError
from airflow_provider_repl.operators.base import PipelineTask
from airflow_provider_repl.operators.drain import DrainOperator
from airflow_provider_repl.operators.names import MATCHED
from airflow_provider_repl.operators.verify import VerifyOperator
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.pipeline.match import MatchedTable

Share = list[str]
"""The labels of one mapped task's tables."""


def deal(labels: Sequence[str]) -> list[Share]:
    """Give each table a task, or several to one where Airflow would map no more."""
    tasks = min(len(labels), conf.getint("core", "max_map_length"))
    return [list(labels[first::tasks]) for first in range(tasks)]


class DueMatchesOperator(BaseOperator):
    """Deals out the matched tables that the sensor before it has found due.

    Airflow maps only over what a task returns, and one that skips others returns nothing.
    """

    def execute(self, context: Context) -> list[Share]:
        (sensor,) = self.upstream_task_ids
        return deal(context["ti"].xcom_pull(sensor, key=MATCHED) or [])


class MatchedMirrorsOperator(PipelineTask):
    """Deals out the matched tables that a verify is to compare."""

    def execute(self, context: Context) -> list[Share]:
        with self.connected():
            matched = [table for table in self.chosen() if isinstance(table, MatchedTable)]
        return deal([table.label for table in matched if table.mode == "mirror"])


class _OnShare(PipelineTask):
    share: Share

    def chosen(self) -> Sequence[Table]:
        """One that has been dropped since is left out."""
        return [table for table in self.pipeline.tables if table.label in self.share]

    def show_name(self, context: Context) -> None:
        context["share_name"] = ", ".join(self.share)[:200]  # type: ignore[typeddict-unknown-key]


class DrainMatchedOperator(_OnShare, DrainOperator):
    """Airflow cannot tell the sensor which tables earlier runs are at, so these tasks give way."""

    def __init__(self, *, share: Share, **kwargs: Any) -> None:
        self.share = share
        super().__init__(**kwargs)

    def execute(self, context: Context) -> Any:
        self.show_name(context)
        try:
            return super().execute(context)
        except TransientError as error:
            # If each run retried, one table could keep all that may be active for itself.
            ti, waiting = context["ti"], {"task_ids": [self.task_id], "states": ["up_for_retry"]}
            here = ti.get_ti_count(self.dag_id, run_ids=[ti.run_id], **waiting)  # type: ignore[arg-type]
            if ti.try_number == 1 and ti.get_ti_count(self.dag_id, **waiting) > here:  # type: ignore[arg-type]
                raise AirflowFailException(f"{error} A later run tries again.") from None
            raise

    @contextmanager
    def apart(self) -> Iterator[None]:
        with super().apart():
            try:
                yield
            except Busy as error:
                self.log.info("%s", error)


class VerifyMatchedOperator(_OnShare, VerifyOperator):
    """Gives the verdict on its share of the matched tables."""

    spread = True

    def __init__(self, *, share: Share, **kwargs: Any) -> None:
        self.share = share
        super().__init__(**kwargs)

    def execute(self, context: Context) -> Any:
        self.show_name(context)
        return super().execute(context)
