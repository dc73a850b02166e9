"""Has each database try what an install and a drain would run, and undo it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from airflow_provider_repl.databases.target import Target
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.capture import Capture
from airflow_provider_repl.model.fitting import map_onto
from airflow_provider_repl.model.mapping import TableMapping
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table import ddl
from airflow_provider_repl.replication.table.capturing import capturing
from airflow_provider_repl.replication.table.forecast import Forecast
from airflow_provider_repl.replication.table.preparation import Preparation


def rehearse_source(preparation: Preparation, capture: Capture | None) -> None:
    installer, extract = preparation.link.source.installer, preparation.extract
    if not capturing(preparation.link.source, preparation.table).has_log:
        return
    if capture is None or installer.suits(extract, capture):  # else its log is to be replaced
        with _naming(preparation.table.label):
            installer.rehearse(extract, capture)


def rehearse_target(link: Link, forecast: Forecast) -> None:
    with _naming(forecast.table.label):
        prepare = partial(_prepare, link.target, forecast)
        link.target.rehearse(forecast.plan, forecast.mapping.table, prepare)


def _prepare(target: Target, forecast: Forecast) -> TableMapping | None:
    plan, name = forecast.plan, forecast.mapping.table
    if not target.store.exists():
        target.definitions.create_schema()
        target.store.create()
    if not forecast.exists:
        mapping = map_onto(plan, ddl.define(target, name, plan))
        if plan.table.copy_indexes:
            ddl.copy_indexes(target, plan.extract, mapping)
        return mapping
    # Altering a table that exists would lock out its readers, so only its new types are tried.
    relation = target.catalog.describe(name) or target.catalog.require(name)
    if (missing := plan.missing(relation)) and not target.definitions.may_alter(name):
        raise PermanentError(
            f"{name} lacks column {', '.join(wanted.name for wanted in missing)}, and this account "
            "may not alter it. Have its owner add that, or make this account its owner."
        )
    for wanted in (each for each in plan.line if not each.chosen):
        if (column := plan.find(wanted, relation)) is None:
            target.definitions.provide_type(wanted.source.type)
        elif column.name in forecast.provided:
            target.definitions.add_labels(wanted.source.type, column.type)
    return forecast.mapping if forecast.mapping.relation == relation else None


@contextmanager
def _naming(label: str) -> Iterator[None]:
    try:
        yield
    except PermanentError as error:
        raise PermanentError(f"{label}: {str(error).removeprefix(f'{label}: ')}") from None
