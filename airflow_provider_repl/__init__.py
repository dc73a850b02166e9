"""Table replication by triggers, run by Apache Airflow.

The public names load on first use: Airflow imports this package while it is itself starting, and
the command must not wait for Airflow only to print its help.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

__all__ = [
    "ArchiveOperator",
    "BackfillOperator",
    "BacklogSensor",
    "BadRow",
    "Busy",
    "CutOver",
    "CutoverOperator",
    "DrainOperator",
    "InstallCaptureOperator",
    "LockTimeout",
    "NeedsResync",
    "NotInstalled",
    "Paused",
    "PermanentError",
    "Pipeline",
    "PipelineError",
    "ReplError",
    "ResyncOperator",
    "Resyncing",
    "Table",
    "TransientError",
    "UninstallCaptureOperator",
    "VerifyOperator",
    "build_dags",
    "load_pipeline",
]

if TYPE_CHECKING:
    from airflow_provider_repl.dag_factory import build_dags
    from airflow_provider_repl.errors import (
        BadRow,
        Busy,
        CutOver,
        LockTimeout,
        NeedsResync,
        NotInstalled,
        Paused,
        PermanentError,
        PipelineError,
        ReplError,
        Resyncing,
        TransientError,
    )
    from airflow_provider_repl.operators.archive import ArchiveOperator
    from airflow_provider_repl.operators.backfill import BackfillOperator
    from airflow_provider_repl.operators.capture import (
        InstallCaptureOperator,
        UninstallCaptureOperator,
    )
    from airflow_provider_repl.operators.cutover import CutoverOperator
    from airflow_provider_repl.operators.drain import DrainOperator
    from airflow_provider_repl.operators.resync import ResyncOperator
    from airflow_provider_repl.operators.verify import VerifyOperator
    from airflow_provider_repl.pipeline import Pipeline, Table, load_pipeline
    from airflow_provider_repl.sensors.backlog import BacklogSensor

_MODULES = {
    "ArchiveOperator": "operators.archive",
    "BackfillOperator": "operators.backfill",
    "BacklogSensor": "sensors.backlog",
    "BadRow": "errors",
    "Busy": "errors",
    "CutOver": "errors",
    "CutoverOperator": "operators.cutover",
    "DrainOperator": "operators.drain",
    "InstallCaptureOperator": "operators.capture",
    "LockTimeout": "errors",
    "NeedsResync": "errors",
    "NotInstalled": "errors",
    "Paused": "errors",
    "PermanentError": "errors",
    "Pipeline": "pipeline",
    "PipelineError": "errors",
    "ReplError": "errors",
    "ResyncOperator": "operators.resync",
    "Resyncing": "errors",
    "Table": "pipeline",
    "TransientError": "errors",
    "UninstallCaptureOperator": "operators.capture",
    "VerifyOperator": "operators.verify",
    "build_dags": "dag_factory",
    "load_pipeline": "pipeline",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
