"""Builds a pipeline's DAGs."""

from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import partial
from os import PathLike
from typing import Any

from airflow.sdk import (
    DAG,
    Asset,
    AssetWatcher,
    CronTriggerTimetable,
    DeltaTriggerTimetable,
    TriggerRule,
)
from airflow.utils.dates import cron_presets

from airflow_provider_repl.dag_factory import forms
from airflow_provider_repl.dag_factory.cutover import cutover_dag
from airflow_provider_repl.dag_factory.discovery import SENSOR_ID, TAG
from airflow_provider_repl.dag_factory.forms import filling
from airflow_provider_repl.dag_factory.routing import (
    ChooseTablesOperator,
    SetupCheckOperator,
    if_chosen,
)
from airflow_provider_repl.operators import assets, matched, ranges
from airflow_provider_repl.operators.alerts import AlertsOperator
from airflow_provider_repl.operators.archive import ArchiveOperator
from airflow_provider_repl.operators.backfill import BackfillOperator
from airflow_provider_repl.operators.capture import InstallCaptureOperator, UninstallCaptureOperator
from airflow_provider_repl.operators.chunks import spread
from airflow_provider_repl.operators.drain import DrainOperator
from airflow_provider_repl.operators.names import (
    MATCHED,
    MATCHED_DRAIN,
    MATCHED_VERIFY,
    dag_id,
    task_id,
)
from airflow_provider_repl.operators.resync import ResyncOperator
from airflow_provider_repl.operators.run_types import TRIGGERED
from airflow_provider_repl.operators.verify import VerifyOperator
from airflow_provider_repl.pipeline import Pipeline, Table, load_pipeline
from airflow_provider_repl.pipeline.model import entries_of
from airflow_provider_repl.pipeline.values import CONTINUOUS, ON_CHANGES
from airflow_provider_repl.sensors.backlog import BacklogSensor
from airflow_provider_repl.triggers.changes import ChangesTrigger

__all__ = ["build_dags"]

_MINUTE = timedelta(minutes=1)
_MATCHED_RUNS = 8
"""How many more runs may be active, for tables whose number is not known."""

NewDag = Callable[..., DAG]


def build_dags(
    pipeline: Pipeline | str | PathLike[str], *, default_args: Mapping[str, Any] | None = None
) -> dict[str, DAG]:
    """Return the DAGs of a pipeline, or of the file at this path, by id. Touches no database.

    :param default_args: for every task, such as an `on_failure_callback`. They override the
        pipeline's `airflow` section.
    """
    pipeline = pipeline if isinstance(pipeline, Pipeline) else load_pipeline(pipeline)
    new_dag, dags = partial(_dag, pipeline, default_args or {}), []
    entries = entries_of(pipeline)
    if entries:
        dags += [build(new_dag, pipeline) for build in (_setup, _replicate, _resync)]
    if any(entry.mode == "mirror" for entry in entries):
        mirrors = [table for table in pipeline.tables if table.mode == "mirror"]
        dags += [build(new_dag, pipeline, mirrors) for build in (_backfill, _verify)]
    if entries and pipeline.cutover:
        dags.append(cutover_dag(new_dag, pipeline))
    if pipeline.archive:
        dags.append(_archive(new_dag, pipeline))
    return {dag.dag_id: dag for dag in dags}


def _setup(new_dag: NewDag, pipeline: Pipeline) -> DAG:
    about = "Checks, installs capture and loads new tables; or uninstalls."
    with new_dag("setup", about, params=forms.setup(pipeline), max_active_runs=1) as dag:
        check = SetupCheckOperator(
            task_id="check", pipeline=pipeline, pre_execute=filling("tables", "scan")
        )
        install = InstallCaptureOperator(
            task_id="install",
            pipeline=pipeline,
            pre_execute=forms.filling_for("install", "tables", "load", "adopt"),
        )
        uninstall = UninstallCaptureOperator(
            task_id="uninstall",
            pipeline=pipeline,
            pre_execute=forms.filling_for("uninstall", "tables", "force"),
        )
        check.set_downstream([install, uninstall])
        spread(install)
    return dag


def _replicate(new_dag: NewDag, pipeline: Pipeline) -> DAG:
    """Runs overlap, so that a table that is slow or retrying holds up only the run it is in.

    That rules out Airflow's own @continuous, which allows one run. In its place a few runs
    stand in line, and their sensors take turns to wait.
    """
    units, backlog = pipeline.units(), pipeline.backlog
    continuous, as_json = (
        pipeline.schedule == CONTINUOUS,
        pipeline.model_dump_json(exclude_defaults=True),
    )
    schedule: Any = timedelta(seconds=1) if continuous else pipeline.schedule
    if schedule == ON_CHANGES:
        watcher = AssetWatcher(dag_id(pipeline, "watcher"), ChangesTrigger(pipeline=as_json))
        schedule = [Asset(dag_id(pipeline, "has_work"), watchers=[watcher])]
    with new_dag(
        "replicate",
        "Delivers the changes that wait.",
        schedule=schedule,
        max_active_runs=min(_runs(pipeline), 8 if continuous else 16),
        # Airflow's Backfill would make a run for every second.
        allowed_run_types=["scheduled", *TRIGGERED] if continuous else None,
    ) as dag:
        sensor = BacklogSensor(
            task_id=SENSOR_ID,
            pipeline=pipeline,
            deferrable=True,
            poke_interval=1,
            timeout=_MINUTE if continuous else 0,
            max_active_tis_per_dag=1,
            doc_json=as_json,
        )
        for name, tables in units.items():
            sensor >> DrainOperator(
                task_id=task_id("drain", name),
                task_display_name=name,
                pipeline=pipeline,
                tables=tables,
                resync_dag_id=dag_id(pipeline, "resync"),
                max_active_tis_per_dag=1,
            )
        if pipeline.matches:
            due = matched.DueMatchesOperator(task_id=MATCHED)
            due.set_upstream(sensor)
            matched.DrainMatchedOperator.partial(
                task_id=MATCHED_DRAIN,
                pipeline=pipeline,
                resync_dag_id=dag_id(pipeline, "resync"),
                outlets=[*assets.declared(pipeline, []), assets.alias(pipeline)],
                map_index_template="{{ share_name }}",
            ).expand(share=due.output)
        if backlog.alert_rows or backlog.alert_age or backlog.cap_rows:
            sensor >> AlertsOperator(task_id="alerts")
    return dag


def _resync(new_dag: NewDag, pipeline: Pipeline) -> DAG:
    about = "Copies whole tables again, online."
    runs = _runs(pipeline)
    with new_dag("resync", about, params=forms.resync(pipeline), max_active_runs=runs) as dag:
        spread(
            ResyncOperator(
                task_id="plan", pipeline=pipeline, pre_execute=filling("tables", "only_gaps")
            )
        )
    return dag


def _runs(pipeline: Pipeline) -> int:
    """One for each table or group, so that none waits for another."""
    return len(pipeline.units()) + 1 + (_MATCHED_RUNS if pipeline.matches else 0)


def _backfill(new_dag: NewDag, pipeline: Pipeline, mirrors: list[Table]) -> DAG:
    form = forms.backfill([table.label for table in mirrors], pipeline)
    with new_dag("backfill", "Sends a slice of chosen tables again.", params=form) as dag:
        BackfillOperator(task_id="backfill", pipeline=pipeline, pre_execute=filling(*form))
    return dag


def _verify(new_dag: NewDag, pipeline: Pipeline, mirrors: list[Table]) -> DAG:
    task_ids = {table.label: task_id("verify", table.label) for table in mirrors}
    with new_dag(
        "verify",
        "Compares every row, and repairs if asked.",
        schedule=pipeline.verify_schedule,
        max_active_runs=1,
    ) as dag:
        choose = ChooseTablesOperator(task_id="choose", pipeline=pipeline, task_ids=task_ids)
        plan = ranges.PlanRangesOperator(
            task_id="plan", pipeline=pipeline, pre_execute=filling("tables")
        )
        verifiers = [
            VerifyOperator(
                task_id=task_ids[table.label],
                task_display_name=table.label,
                pipeline=pipeline,
                tables=[table],
                pre_execute=if_chosen(filling("repair", "strict")),
                priority_weight=choose.priority_weight - 1,
            )
            for table in mirrors
        ]
        choose.set_downstream([plan, *verifiers])
        compare = ranges.spread(plan, verifiers)
        if pipeline.matches:
            found = matched.MatchedMirrorsOperator(
                task_id=MATCHED,
                pipeline=pipeline,
                pre_execute=filling("tables"),
                trigger_rule=TriggerRule.ALL_DONE,
            )
            found.set_upstream(compare)
            matched.VerifyMatchedOperator.partial(
                task_id=MATCHED_VERIFY,
                pipeline=pipeline,
                pre_execute=filling("repair", "strict"),
                map_index_template="{{ share_name }}",
            ).expand(share=found.output)
    # Last, or each table's task would get its own copy of the list of all tables.
    dag.params.update(forms.verify(list(task_ids), pipeline))
    return dag


def _archive(new_dag: NewDag, pipeline: Pipeline) -> DAG:
    with new_dag(
        "archive",
        "Moves old rows from the source to the target.",
        schedule=pipeline.schedule,
        params=forms.archive(pipeline),
        max_active_runs=1,
    ) as dag:
        ArchiveOperator(
            task_id="archive",
            pipeline=pipeline,
            pre_execute=filling("tables", only_count="dry_run"),
            max_active_tis_per_dag=1,
        )
    return dag


def _dag(
    pipeline: Pipeline,
    default_args: Mapping[str, Any],
    purpose: str,
    description: str,
    schedule: Any = None,
    **options: Any,
) -> DAG:
    settings = {name: value for name, value in pipeline.airflow if value not in (None, ())}
    if "max_active_tasks" in settings:
        options["max_active_tasks"] = settings.pop("max_active_tasks")
    return DAG(
        dag_id(pipeline, purpose),
        description=description,
        schedule=_timetable(schedule, pipeline.timezone),
        catchup=False,
        # A DAG with no schedule does nothing unasked, and must be ready when it is asked.
        is_paused_upon_creation=None if schedule else False,
        tags={TAG, pipeline.name, *settings.pop("tags", ())},
        default_args={
            "retry_exponential_backoff": 2.0,
            "weight_rule": "absolute",
            **settings,
            **default_args,
        },
        **options,
    )


def _timetable(schedule: str | timedelta | list[Asset] | None, timezone: str) -> Any:
    if isinstance(schedule, list):
        return schedule
    if schedule in (CONTINUOUS, ON_CHANGES):  # a verify or an archive has no log to wait on
        schedule = _MINUTE if schedule == CONTINUOUS else timedelta(hours=1)
    if isinstance(schedule, timedelta):
        return DeltaTriggerTimetable(schedule)
    # Airflow 3.2 refuses some of its own presets here, such as @quarterly.
    return schedule and CronTriggerTimetable(
        cron_presets.get(schedule, schedule), timezone=timezone
    )
