"""From Airflow's Connections to the engine's endpoints."""

import os
import sys
from importlib import import_module
from pkgutil import resolve_name
from typing import Any

from airflow.sdk import BaseHook
from airflow.sdk.exceptions import AirflowNotFoundException

from airflow_provider_repl.databases import Endpoint
from airflow_provider_repl.errors import PermanentError, TransientError
from airflow_provider_repl.pipeline import Pipeline
from airflow_provider_repl.replication.link import Link

# By conn_type: the dialect, and the class in the module of that name. Each loads on first use.
_HOOKS = {
    "postgres": ("postgres", "ReplPostgresHook"),
    "oracle": ("oracle", "ReplOracleHook"),
    "mysql": ("mysql", "ReplMySqlHook"),
    "ibmdb2": ("db2", "ReplDb2Hook"),
    "delta": ("delta", "ReplDeltaHook"),
}


def open_link(pipeline: Pipeline) -> Link:
    """The pipeline's two databases, for a `with` block. Each is connected when first used."""
    return Link(pipeline, endpoint(pipeline.source.conn_id), endpoint(pipeline.target.conn_id))


def endpoint(conn_id: str) -> Endpoint:
    """The database of a Connection. It is looked up once, so any thread may connect later."""
    connection = _look_up(conn_id)
    if connection.conn_type not in _HOOKS:
        raise PermanentError(
            f"The Connection {conn_id!r} has the type {connection.conn_type!r}. "
            f"Give it one of these: {', '.join(_HOOKS)}."
        )
    dialect, class_name = _HOOKS[connection.conn_type]
    try:
        hook_class = resolve_name(f"{__name__}.{dialect}:{class_name}")
        for module in getattr(hook_class, "needs", ()):
            import_module(module)
    except ModuleNotFoundError as error:
        raise PermanentError(
            f"The Connection {conn_id!r} needs the module {error.name}. "
            f"Install airflow-provider-repl[{dialect}]."
        ) from None
    if prepare := getattr(hook_class, "_prepare", None):
        prepare(connection)

    related = getattr(hook_class, "_related", lambda _: ())(connection)
    others = {other: _look_up(other) for other in related}

    def connect() -> Any:
        hook = hook_class(conn_id)
        hook.get_connection = lambda wanted: others.get(wanted, connection)
        return hook.get_conn()

    return Endpoint(dialect, conn_id, connect)


def _look_up(conn_id: str) -> Any:
    try:
        if _supervised():
            return BaseHook.get_connection(conn_id)
        # Outside Airflow's own processes the SDK leaves the metadata database out of its search.
        from airflow.models.connection import Connection

        return Connection.get_connection_from_secrets(conn_id)
    except AirflowNotFoundException:
        variable = f"AIRFLOW_CONN_{conn_id.upper()}"
        if os.environ.get(variable):  # Airflow passes over one that it cannot parse
            raise PermanentError(
                f"Airflow cannot read {variable}. Write it as JSON, or as a URI with the "
                "password percent-encoded."
            ) from None
        # Airflow says the same when a secrets backend, its API server or its database is down.
        raise TransientError(
            f"There is no Airflow Connection {conn_id!r}, or the secrets backend or database that "
            "keeps it did not answer. If it is missing, add it under Admin > Connections, or set "
            f"the environment variable {variable}."
        ) from None


def _supervised() -> bool:
    """Whether this is a task or a trigger, by the test that Airflow itself uses."""
    return hasattr(sys.modules.get("airflow.sdk.execution_time.task_runner"), "SUPERVISOR_COMMS")
