"""Keeps the view that shows a history as versions, each with the time for which it was valid."""

from dataclasses import replace

from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.mapping import TableMapping
from airflow_provider_repl.model.plan import TablePlan
from airflow_provider_repl.model.state import State
from airflow_provider_repl.model.types import Kind
from airflow_provider_repl.model.versions import VALIDITY, Versions
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.locking import locked


def planned(link: Link, plan: TablePlan, mapping: TableMapping, state: State) -> Versions | None:
    """:raises PermanentError: if the target cannot have the view that the plan asks for"""
    if not plan.versions_view:
        return None
    target, label = link.target, plan.table.label
    name, catalog = Name(mapping.table.schema, plan.versions_view), target.catalog
    taken = name == mapping.table or catalog.exists(name) or catalog.other_kind(name)
    if (taken and state.versions_view != name.name) or not catalog.name_fits(name.name):
        raise PermanentError(
            f"{label}: the name {name} is taken, or too long. Drop what has it, or choose "
            "another under versions_view."
        )
    # That a number has several spellings is no obstacle, as an equal one is no new version.
    values = tuple(
        replace(c, type=replace(c.type, loose=False)) if c.type.kind is Kind.DECIMAL else c
        for c in mapping.columns[: len(plan.extract.columns)]
    )
    for column in values:
        if column.name.lower() in VALIDITY:
            raise PermanentError(
                f"{label}: its versions_view needs the name {column.name}. "
                "Give the column another with `rename`."
            )
        if not target.can_compare(column):
            raise PermanentError(
                f"{label}: the target cannot tell whether column {column.name} has changed, so a "
                "resync would make false versions. `exclude` it, or remove versions_view."
            )
    key = tuple(values[plan.extract.columns.index(column)] for column in plan.extract.key)
    return Versions(name, mapping, key, values)


def provide(link: Link, plan: TablePlan, mapping: TableMapping) -> None:
    """Make the view, or make it again for the columns that the table has now."""
    if not plan.versions_view:
        return
    state = link.target.store.states([mapping.id])[mapping.id]
    versions = planned(link, plan, mapping, state)
    assert versions
    link.target.provide_view(versions, is_ours=state.versions_view == plan.versions_view)
    with locked(link, [mapping.id]) as states:
        states[mapping.id].versions_view = plan.versions_view
        link.target.store.save(states[mapping.id])
