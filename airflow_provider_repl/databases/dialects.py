"""Finds a database's folder by name, so that a driver is imported only when it is used."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from airflow_provider_repl.databases import Endpoint
from airflow_provider_repl.databases.counters import Counters
from airflow_provider_repl.databases.database import Database
from airflow_provider_repl.databases.fences import Fences
from airflow_provider_repl.databases.samples import Samples
from airflow_provider_repl.databases.schema import Interpreter, SchemaReader, SchemaWriter
from airflow_provider_repl.databases.source import Source
from airflow_provider_repl.databases.target import Target
from airflow_provider_repl.errors import PipelineError
from airflow_provider_repl.pipeline import Pipeline


def open_source(endpoint: Endpoint, pipeline: Pipeline) -> Source:
    source: Source = _module(endpoint, "source").connect(endpoint, pipeline)
    return source


def open_target(endpoint: Endpoint, pipeline: Pipeline) -> Target:
    target: Target = _module(endpoint, "target").connect(endpoint, pipeline)
    return target


def open_fences(endpoint: Endpoint, database: Database) -> Fences:
    fences: Fences | None = _optional(endpoint, "fences", database)
    return fences or Fences()


def open_counters(endpoint: Endpoint, database: Database) -> Counters | None:
    """Every source has them. None for a target whose sequences we cannot set."""
    counters: Counters | None = _optional(endpoint, "counters", database)
    return counters


def load_samples(source: Endpoint) -> Samples:
    samples: Samples = _module(source, "source.samples").SAMPLES
    return samples


def schema_reader(endpoint: Endpoint, database: Database) -> SchemaReader:
    reader: SchemaReader = _module(endpoint, "schema").READER(database)
    return reader


def schema_interpreter(endpoint: Endpoint, source: Source) -> Interpreter:
    interpreter: Interpreter = _module(endpoint, "schema").INTERPRETER(source)
    return interpreter


def schema_writer(endpoint: Endpoint, target: Target) -> SchemaWriter:
    writer: SchemaWriter = _module(endpoint, "schema").WRITER(target)
    return writer


def _optional(endpoint: Endpoint, part: str, database: Database) -> Any:
    name = f"{__package__}.{endpoint.dialect}.{part}"
    return find_spec(name) and import_module(name).of(database)


def _module(endpoint: Endpoint, role: str) -> Any:
    name = f"{__package__}.{endpoint.dialect}.{role}"
    if find_spec(name) is None:
        raise PipelineError(
            f"Connection {endpoint.name} is of type {endpoint.dialect}, which cannot be a {role}."
        )
    return import_module(name)
