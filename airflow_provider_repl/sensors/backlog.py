"""Waits for changes, and lets only the drains that have work start a worker."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.sdk import BaseSensorOperator, Context, conf
from airflow.sdk.exceptions import (
    AirflowSensorTimeout,
    AirflowSkipException,
    DownstreamTasksSkipped,
)

from airflow_provider_repl.operators import metrics
from airflow_provider_repl.operators.alerts import AlertsOperator
from airflow_provider_repl.operators.base import PipelineTask
from airflow_provider_repl.operators.drain import DrainOperator
from airflow_provider_repl.operators.matched import DueMatchesOperator
from airflow_provider_repl.operators.names import MATCHED
from airflow_provider_repl.pipeline import Backlog, Table
from airflow_provider_repl.pipeline.match import MatchedTable
from airflow_provider_repl.replication.table.health import TableHealth
from airflow_provider_repl.sensors.watch import Look, Watch
from airflow_provider_repl.triggers.backlog import BacklogTrigger


class BacklogSensor(PipelineTask, BaseSensorOperator):
    """Waits until a table needs a drain, then skips the `DrainOperator`s directly after it that
    have nothing to do. If none has by `timeout`, it ends skipped. It also enforces `cap_rows`.

    :param min_rows: a table needs a drain once this many changes wait,
    :param max_wait: or once the oldest has waited this long. Both default to the pipeline's.
    :param deferrable: wait in the triggerer, and leave the worker free
    """

    def __init__(
        self,
        *,
        min_rows: int | None = None,
        max_wait: timedelta | str | None = None,
        deferrable: bool = conf.getboolean("operators", "default_deferrable", fallback=False),
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.deferrable = deferrable
        self._look = Look(tables=(), due=(), held=())
        given = {"min_rows": min_rows, "max_wait": max_wait}
        given = {name: value for name, value in given.items() if value is not None}
        backlog = Backlog.model_validate(self.pipeline.backlog.model_dump() | given)
        self.pipeline = self.pipeline.model_copy(update={"backlog": backlog})

    def poke(self, context: Context) -> bool:
        with self.connected() as link:
            watch = Watch(link, self.dag_id, self._drains())
            self._look = watch.look(self.chosen())
            return not self.timeout or watch.is_pressing(self._look)

    def execute(self, context: Context) -> None:
        if context["dag_run"].run_type == "backfill":
            self.timeout = 0  # there is nothing to wait for in the past
        if not self.deferrable:
            with suppress(AirflowSensorTimeout):
                super().execute(context)
        elif not self.poke(context):
            trigger = BacklogTrigger(
                pipeline=self.pipeline.model_dump_json(exclude_defaults=True),
                tables=[table.label for table in self.chosen()] if self.tables else [],
                dag_id=self.dag_id,
                drains=self._drains(),
                poke_interval=self.poke_interval,
                until=datetime.now(UTC) + timedelta(seconds=self.timeout),
            )
            self.defer(trigger=trigger, method_name="execute_complete")
        self._conclude(context, self._look)

    def execute_complete(self, context: Context, event: object = None) -> None:
        self.timeout = 0
        self.poke(context)
        self._conclude(context, self._look)

    def chosen(self) -> Sequence[Table]:
        return self.with_groups(super().chosen())

    def _drains(self) -> dict[str, list[str]]:
        watched = {table.label for table in self.chosen()}
        drains = {
            task.task_id: [table.label for table in self._tables_of(task)]
            for task in self.downstream_list
            if isinstance(task, DrainOperator) and task.pipeline.name == self.pipeline.name
        }
        return {key: labels for key, labels in drains.items() if watched.issuperset(labels)}

    def _tables_of(self, drain: DrainOperator) -> Sequence[Table]:
        """Only this task has seen what the patterns match."""
        if not self.pipeline.matches:
            return drain.chosen()
        return self.with_groups(self.pipeline.select(drain.names()))

    def _conclude(self, context: Context, look: Look) -> None:
        self._report(look)
        if not look.due and not look.alerts:
            raise AirflowSkipException("There is nothing to deliver.")
        due = {each.table.label for each in look.due}
        idle = [task_id for task_id, labels in self._drains().items() if due.isdisjoint(labels)]
        if look.alerts:
            context["ti"].xcom_push("alerts", look.alerts)
        else:
            idle += [t.task_id for t in self.downstream_list if isinstance(t, AlertsOperator)]
        if matched := [
            each.table.label for each in look.due if isinstance(each.table, MatchedTable)
        ]:
            context["ti"].xcom_push(MATCHED, matched)
        else:
            idle += [t.task_id for t in self.downstream_list if isinstance(t, DueMatchesOperator)]
        if idle:
            raise DownstreamTasksSkipped(tasks=idle)

    def _report(self, look: Look) -> None:
        for each in look.tables:
            if each.counted:
                age = each.age.total_seconds() if each.age else 0
                metrics.gauge(self.pipeline, each.table, "backlog", each.waiting)
                metrics.gauge(self.pipeline, each.table, "backlog_seconds", age)
            for problem in each.problems:
                self.log.warning("%s is %s. %s", each.table.label, problem.health, problem)
            for notice in each.notices:
                self.log.info("%s", notice)
        for each in look.due:
            if each.waiting or each.chore:
                self.log.info("%s: %s", each.table.label, _waiting(each))
        for each in look.held:
            self.log.info("%s: %s, for an earlier drain", each.table.label, _waiting(each))
        for alert in look.alerts:
            self.log.error("%s", alert)
        self.log.info("%d of %d tables need a drain", len(look.due), len(look.tables))


def _waiting(each: TableHealth) -> str:
    count = f"{'' if each.exact else 'more than '}{each.waiting:,}"
    return each.chore or ("1 change waits" if count == "1" else f"{count} changes wait")
