"""Decides which tables a run should drain. The sensor and its trigger both go by this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from airflow.sdk.execution_time.task_runner import RuntimeTaskInstance

from airflow_provider_repl.model.state import now
from airflow_provider_repl.operators.names import MATCHED_DRAIN
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.pipeline.match import MatchedTable
from airflow_provider_repl.replication.follow.poller import Poller
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.health import Health, TableHealth

_UNDER_WAY = ["scheduled", "queued", "running", "restarting", "up_for_retry"]
_IDS_PER_URL = 50
_SURVEY_SECONDS = 30
_REST = timedelta(minutes=1)


@dataclass(frozen=True)
class Look:
    """Which tables a run should drain now."""

    tables: Sequence[TableHealth]
    due: Sequence[TableHealth]
    held: Sequence[TableHealth]
    """Due, but left to a drain of an earlier run."""

    @property
    def alerts(self) -> list[str]:
        return [alert for each in self.tables for alert in each.alerts]


class Watch:
    """Holds back the drains of tables that an earlier run is still working on.

    :param drains: the labels of the tables that each drain task of the DAG delivers
    """

    def __init__(self, link: Link, dag_id: str, drains: Mapping[str, Sequence[str]]) -> None:
        self.link = link
        self.dag_id = dag_id
        self.drains = drains
        self.poller = Poller(link, _SURVEY_SECONDS)

    def look(self, tables: Sequence[Table], *, whole: bool = True) -> Look:
        found, backlog = self.poller.survey(tables, whole=whole), self.link.pipeline.backlog
        surveyed = found.tables
        due = [each for each in surveyed if each.is_due(backlog.min_rows, backlog.max_wait)]
        held: set[str] = set()
        if due and self._under_way(list(self.drains)):
            wanted = {each.table.label for each in due}
            for task_id, labels in self.drains.items():
                # While the target is down, one run's retries are enough to find out when it is up.
                if wanted.intersection(labels) and (
                    found.target_error or self._under_way([task_id])
                ):
                    held.update(labels)
        if matched := {each.table.label for each in due if isinstance(each.table, MatchedTable)}:
            # A mapped task that has yet to start may be for any of them.
            states = _UNDER_WAY if found.target_error else ["scheduled", "queued"]
            held |= matched if self._under_way([MATCHED_DRAIN], states) else set()
        return Look(
            surveyed,
            due=[each for each in due if each.table.label not in held],
            held=[each for each in due if each.table.label in held],
        )

    def is_pressing(self, look: Look) -> bool:
        """Whether to stop waiting. A table that would only fail again is no reason to hurry."""
        return any(
            not (each.can_wait or _is_refused(each) or _has_just_failed(each)) for each in look.due
        )

    def _under_way(self, task_ids: list[str], states: list[str] = _UNDER_WAY) -> bool:
        return any(
            RuntimeTaskInstance.get_ti_count(
                self.dag_id, task_ids=task_ids[start : start + _IDS_PER_URL], states=states
            )
            for start in range(0, len(task_ids), _IDS_PER_URL)
        )


def _is_refused(table: TableHealth) -> bool:
    return table.health in (Health.STOPPED, Health.NOT_INSTALLED)


def _has_just_failed(table: TableHealth) -> bool:
    error = table.last_error if table.health is Health.FAILING else None
    return error is not None and now() - error.ended_at < _REST
