"""A pipeline as Airflow runs it, and the ways from the page to its DAGs."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from airflow_provider_repl.operators.names import dag_id
from airflow_provider_repl.pipeline import Pipeline
from airflow_provider_repl.pipeline.values import CONTINUOUS, ON_CHANGES


@dataclass(frozen=True)
class Deployment:
    """A pipeline, with what Airflow's own database knows of its DAGs."""

    pipeline: Pipeline
    dag_id: str
    """Of the DAG that drains it."""
    paused: bool = False
    broken: bool = False
    """Its DAG file cannot be imported."""
    failed_runs: Mapping[str, str] = field(default_factory=dict)
    """By DAG id, the id of the last run that finished, if it failed."""
    readable: frozenset[str] = frozenset()
    """The DAGs that the viewer may read."""
    stopped: frozenset[str] = frozenset()
    """Airflow's components that have no heartbeat."""
    paused_copies: Mapping[str, bool] = field(default_factory=dict)
    """The setup and resync DAGs that are paused, by id, and whether a run of each is held up."""

    @property
    def lacks(self) -> str | None:
        """The stopped component that keeps its DAG from running, if there is one."""
        waits = self.pipeline.schedule in (CONTINUOUS, ON_CHANGES)  # no other needs the triggerer
        needed = [] if self.paused else ["scheduler", "triggerer"] if waits else ["scheduler"]
        return next((name for name in needed if name in self.stopped), None)

    def dag(self, purpose: str) -> str | None:
        """Return the id of the pipeline's DAG for `setup`, `resync` and so on, if it is there."""
        wanted = dag_id(self.pipeline, purpose)
        return wanted if wanted in self.readable else None
