"""Finds the Airflow task whose log tells what happened to a table."""

from datetime import datetime
from typing import Any, Literal

import sqlalchemy as sa
from airflow.models import DagRun, TaskInstance
from airflow.utils.session import create_session
from sqlalchemy.orm import Session

from airflow_provider_repl.operators.names import MATCHED_DRAIN, MATCHED_VERIFY, task_id
from airflow_provider_repl.ui.deployment import Deployment

Action = Literal["drain", "resync", "verify"]
"""As the run history names it. A first load is a resync."""

_PURPOSES = {
    "drain": ["replicate", "backfill"],
    "resync": ["setup", "resync"],
    "verify": ["verify"],
}
_RUNS_SEARCHED = 100


def log_path(deployment: Deployment, label: str, action: Action, at: datetime | None) -> list[str]:
    """Return the path, in Airflow's UI, of the task that did `action` to a table at this time.

    If there is none, as when the command did it, take the latest task that did so, or else the DAG.
    """
    pipeline = deployment.pipeline
    unit, own_tasks = label, {"replicate": MATCHED_DRAIN, "verify": MATCHED_VERIFY}
    named: sa.ColumnElement[bool] = _shown_as(label)
    if listed := [table for table in pipeline.tables if table.label == label]:
        (unit,), named = pipeline.units(listed), sa.true()
        own_tasks = {"replicate": task_id("drain", unit), "verify": task_id("verify", label)}
    dags = {p: dag for each in _PURPOSES.values() for p in each if (dag := deployment.dag(p))}
    usual = [dags[purpose] for purpose in _PURPOSES[action] if purpose in dags]
    with create_session(scoped=False) as session:
        concerned = [
            (TaskInstance.dag_id == dag) & (TaskInstance.task_id == own_tasks[purpose]) & named
            if purpose in own_tasks
            else _in_runs_for(session, dag, {label, unit}) & _copies(label)
            for purpose, dag in dags.items()
        ]
        for query in _searches(sa.or_(sa.false(), *concerned), usual, at):
            if task := session.execute(query.limit(1)).first():
                mapped = ["mapped", str(task.map_index)] if task.map_index >= 0 else []
                return ["dags", task.dag_id, "runs", task.run_id, "tasks", task.task_id, *mapped]
    if action == "drain" or not usual:
        return ["dags", deployment.dag_id, "tasks", own_tasks["replicate"]]
    return ["dags", usual[0]]


def _shown_as(label: str) -> sa.ColumnElement[bool]:
    """A mapped task's name lists its matched tables."""
    shown = sa.literal(", ") + TaskInstance._rendered_map_index + sa.literal(", ")
    return shown.contains(f", {label}, ", autoescape=True)


def _in_runs_for(session: Session, dag: str, names: set[str]) -> sa.ColumnElement[bool]:
    """These DAGs have no task for each table, so a run's form says which tables it was for."""
    latest = sa.select(DagRun.run_id, DagRun.conf).where(DagRun.dag_id == dag)
    run_ids = []
    for run_id, form in session.execute(latest.order_by(DagRun.id.desc()).limit(_RUNS_SEARCHED)):
        tables = (form or {}).get("tables")
        if not tables or names.intersection(tables):
            run_ids.append(run_id)
    return (TaskInstance.dag_id == dag) & TaskInstance.run_id.in_(run_ids)


def _copies(label: str) -> sa.ColumnElement[bool]:
    """A mapped task has a number until it ends, and then a name such as "orders 3, products 1"."""
    name = sa.type_coerce(TaskInstance.rendered_map_index, sa.String)
    return sa.or_(
        TaskInstance.map_index < 0,
        name == sa.cast(TaskInstance.map_index, sa.String),
        name.startswith(f"{label} ", autoescape=True),
        name.contains(f", {label} ", autoescape=True),
    )


def _searches(
    concerned: sa.ColumnElement[bool], usual: list[str], at: datetime | None
) -> list[sa.Select[Any]]:
    """Return queries to try in turn.

    :param usual: the DAGs that exist for the action. Others may do it too: a load drains its group.
    """
    task = TaskInstance
    begun = sa.select(task.dag_id, task.run_id, task.task_id, task.map_index).where(
        concerned, task.try_number > 0, task.start_date.is_not(None), task.state != "skipped"
    )
    begun, is_usual = begun.order_by(task.start_date.desc()), task.dag_id.in_(usual)
    if at is None:
        return [begun.where(is_usual)]
    then = begun.where(task.start_date <= at, (task.end_date >= at) | (task.state == "running"))
    return [then.where(is_usual), then, begun.where(is_usual)]
