"""Finds a share's rows in a target's table that may not fit the plan yet."""

from airflow_provider_repl.model.catalog import Relation
from airflow_provider_repl.model.conditions import Condition, OneOf, owned
from airflow_provider_repl.model.plan import TablePlan
from airflow_provider_repl.model.state import Share


def rows_of(plan: TablePlan, share: Share, relation: Relation) -> list[Condition] | None:
    """Return None if the target lacks a column that would tell."""
    rows: list[Condition] = []
    for name, value in share.origin.items():
        if not (column := relation.column(name)):
            return None
        rows.append(OneOf([column], [[value]]))
    if owns := share.owns:
        original = plan.extract.relation.column(owns.column)
        wanted = next((each for each in plan.key if each.source == original), None)
        if not (column := plan.find(wanted, relation) if wanted else None):
            return None
        rows.append(owned(owns, column))
    return rows
