"""What a pipeline's DAGs, tasks and assets are called. Users' DAGs and links rely on these."""

import re
from hashlib import sha256
from urllib.parse import quote

from airflow_provider_repl.pipeline import Pipeline, Table


def dag_id(pipeline: Pipeline, purpose: str) -> str:
    return f"{pipeline.name}_{purpose}"


def task_id(verb: str, name: str) -> str:
    """The id of the task that does `verb` to a table or group."""
    return f"{verb}_{slug(name)}"


def slug(name: str) -> str:
    """Respell any name for an id, a log's path or a metric, keeping different names apart."""
    plain = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:80]
    return name if plain == name else f"{plain}-{sha256(name.encode()).hexdigest()[:8]}"


def asset_uri(pipeline: Pipeline, table: Table) -> str:
    return pipeline_uri(pipeline, table.label)


MATCHED, MATCHED_DRAIN, MATCHED_VERIFY = "matched", "matched_drain", "matched_verify"
"""The ids of the task that deals out a pattern's tables, and of those that it maps."""


def pipeline_uri(pipeline: Pipeline, part: str | None = None) -> str:
    """:param part: a group's name, or a table's label"""
    whole = f"repl://{quote(pipeline.name)}"
    return whole if part is None else f"{whole}/{quote(part, safe='')}"
