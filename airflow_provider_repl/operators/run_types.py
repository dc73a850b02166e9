"""How a run was started. This is the one place that tells Airflow 3.2 from later versions."""

from airflow.sdk import Context
from airflow.utils.types import DagRunType

# Airflow 3.2 has no type for a run that a task has started, and calls it manual.
_HAS_OPERATOR_TYPE = "OPERATOR_TRIGGERED" in DagRunType.__members__

TRIGGERED = ["manual", "operator_triggered"] if _HAS_OPERATOR_TYPE else ["manual"]
"""The types of the runs that a person or a task starts."""


def is_by_person(context: Context) -> bool:
    run = context["dag_run"]
    # On 3.2, only the lack of a user's name shows that a task started the run.
    return run.run_type == "manual" and (_HAS_OPERATOR_TYPE or bool(run.triggering_user_name))
