"""Sends figures to Airflow's metrics."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from airflow.sdk import conf
from airflow.sdk.observability.stats import Stats

from airflow_provider_repl.operators.names import slug
from airflow_provider_repl.pipeline import Pipeline, Table


def gauge(pipeline: Pipeline, table: Table, metric: str, value: float) -> None:
    _send(Stats.gauge, pipeline, table, metric, value)


def count(pipeline: Pipeline, table: Table, metric: str, value: int) -> None:
    _send(Stats.incr, pipeline, table, metric, value)


def timing(pipeline: Pipeline, table: Table, metric: str, value: timedelta) -> None:
    _send(Stats.timing, pipeline, table, metric, value)


def _send(
    send: Callable[..., None], pipeline: Pipeline, table: Table, metric: str, value: Any
) -> None:
    tags = {"pipeline": slug(pipeline.name), "table": slug(table.label)}
    send(f"repl.{metric}", value, tags=tags)
    # Plain StatsD has no tags, so Airflow also spells them out in the names of its own metrics.
    if conf.getboolean("metrics", "legacy_names_on"):
        send(".".join(["repl", metric, *tags.values()]), value)
