"""Delivers the changes that wait."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from threading import Event, Timer
from typing import Any

from airflow.sdk import Context
from airflow.sdk.exceptions import AirflowSkipException, DagRunTriggerException

from airflow_provider_repl.errors import CutOver, NeedsResync, PermanentError, Resyncing
from airflow_provider_repl.operators import assets
from airflow_provider_repl.operators.base import ReplOperator
from airflow_provider_repl.operators.progress import Progress
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.drain import drain, drain_idle
from airflow_provider_repl.replication.follow import follow
from airflow_provider_repl.replication.install.matched import Newcomers
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.resync import catch_up
from airflow_provider_repl.replication.resync.plan import loads_to_resume
from airflow_provider_repl.replication.table import runs


class DrainOperator(ReplOperator):
    """Delivers what waits for these tables and the rest of their groups.

    Emits an Asset event for each table that it changed, for their groups and for the pipeline.
    It installs and loads a table that a pattern has newly found.

    :param follow: go on delivering changes as they come, for this long
    :param resync_dag_id: the pipeline's resync DAG, to be started on a gap. Without it, or if
        another table has failed, this task copies the table itself.
    """

    _skips_after_cutover = True

    def __init__(
        self,
        *,
        follow: timedelta | None = None,
        resync_dag_id: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.follow = follow
        self.resync_dag_id = resync_dag_id
        ours: list[Any] = assets.declared(self.pipeline, self.chosen())
        if self.pipeline.matches and not (self.tables and self.chosen()):
            ours.append(assets.alias(self.pipeline))
        self.outlets = [*self.outlets, *(each for each in ours if each not in self.outlets)]
        self._stop: Event | None = None

    def chosen(self) -> Sequence[Table]:
        return self.with_groups(super().chosen())

    def on_kill(self) -> None:
        if self._stop:
            self._stop.set()
        super().on_kill()

    def work(self, link: Link, context: Context) -> None:
        self._gaps: list[str] = []
        self._copying: list[str] = []
        units = self.pipeline.units(self.chosen())
        newcomers, idle = Newcomers(link, self.chosen()), drain_idle(link, self.chosen())
        self.delivered(idle)
        others = {*self.chosen()} - {*newcomers.tables, *(each.table for each in idle)}
        for unit in self.pipeline.units(others).values():
            with self.apart():
                self._drain(link, unit)
        for table in newcomers.tables:
            with self.apart():
                self.delivered(newcomers.load(table, Progress()))
        if self.follow and not (self._gaps or self._copying or self._failures):
            with suppress(CutOver):
                self._follow(link, self.follow)
        if self._gaps and self._failures:  # a task cannot both start a DAG and fail
            for unit in self.pipeline.units(self.pipeline.select(self._gaps)).values():
                with self.apart():
                    self.delivered(catch_up(link, unit, Progress()))
        elif self._gaps:
            self._start_resync(link, context)
        if len(self._copying) == len(units):
            raise AirflowSkipException(" ".join(self._copying))

    def _drain(self, link: Link, tables: Sequence[Table]) -> None:
        if self.resync_dag_id is None:
            self.delivered(catch_up(link, tables, Progress()))
            return
        try:
            deliveries = drain(link, tables)
            self.delivered(deliveries)
            drained = {delivery.table for delivery in deliveries}
            loads = loads_to_resume(link, [table for table in tables if table not in drained])
            self._gaps += [table.label for table in loads]
        except Resyncing as under_way:
            self.log.info("%s", under_way)
            self._copying.append(str(under_way))
        except NeedsResync as gap:
            if not gap.automatic:
                raise
            self.log.warning("%s", gap)
            self._gaps += gap.reasons

    def _follow(self, link: Link, duration: timedelta) -> None:
        stop = self._stop = Event()
        timer = Timer(duration.total_seconds(), stop.set)
        timer.start()
        try:
            while not (stop.is_set() or self._gaps or self._copying):
                try:
                    follow(link, self.chosen(), stop, lambda d: self.delivered([d]), persist=False)
                except (NeedsResync, Resyncing):
                    self._drain(link, self.chosen())
        finally:
            timer.cancel()

    def _start_resync(self, link: Link, context: Context) -> None:
        dag_id = str(self.resync_dag_id)
        # Every drain asks again until the copy has begun, so requests must not pile up unseen.
        queued = context["ti"].get_dr_count(dag_id, states=["queued"])
        if queued and context["ti"].get_dag(dag_id).is_paused:
            with runs.failures_recorded(link, self.pipeline.select(self._gaps), "resync"):
                raise PermanentError(
                    f"{', '.join(self._gaps)}: a resync is needed, but {dag_id} is paused. "
                    "Unpause that DAG."
                )
        if queued > len(self.pipeline.tables):
            self.log.info("%d runs of %s are queued already", queued, dag_id)
            return
        self.log.info("Starting %s, which copies %s again", dag_id, ", ".join(self._gaps))
        raise DagRunTriggerException(
            trigger_dag_id=dag_id,
            dag_run_id=f"gap__{datetime.now(UTC).isoformat()}",
            conf={"tables": self._gaps, "only_gaps": True},
            reset_dag_run=False,
            skip_when_already_exists=True,
            wait_for_completion=False,
            allowed_states=[],
            failed_states=[],
            poke_interval=0,
            deferrable=False,
        )
