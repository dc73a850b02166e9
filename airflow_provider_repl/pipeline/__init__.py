"""The pipeline model and its file. Knows no database and no Airflow."""

from airflow_provider_repl.pipeline.file import load_pipeline
from airflow_provider_repl.pipeline.model import Pipeline
from airflow_provider_repl.pipeline.names import match_name
from airflow_provider_repl.pipeline.settings import (
    AirflowSettings,
    Backlog,
    CutoverSettings,
    SourceSettings,
    TargetSettings,
    Timeouts,
)
from airflow_provider_repl.pipeline.table import ArchiveTable, Owns, Table

__all__ = [
    "AirflowSettings",
    "ArchiveTable",
    "Backlog",
    "CutoverSettings",
    "Owns",
    "Pipeline",
    "SourceSettings",
    "Table",
    "TargetSettings",
    "Timeouts",
    "load_pipeline",
    "match_name",
]
