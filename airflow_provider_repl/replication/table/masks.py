"""Keeps a new mask from passing for one that hides everything, while old values stay."""

from airflow_provider_repl.databases.target import Target
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import Relation
from airflow_provider_repl.model.conditions import Condition, HasValue, OneOf
from airflow_provider_repl.model.plan import TablePlan
from airflow_provider_repl.model.state import State


def refuse_plain_values(
    target: Target, plan: TablePlan, state: State, relation: Relation | None
) -> None:
    """A resync replaces a mirror's values, but none in a history or in a row that is kept."""
    known, mode, label = state.known, plan.mode, plan.table.label
    if not (known and relation) or (mode.removes and not mode.deleted_at):
        return
    masked = [wanted for wanted in plan.line if wanted.source.hashed]
    masked += plan.redacted if mode.appends else ()  # any other table has those emptied
    ours: list[Condition] = [
        OneOf([column], [[value]])
        for name, value in known.origin.items()
        if (column := relation.column(name))
    ]
    for wanted in masked:
        name, old = wanted.source.name, known.columns.get(wanted.source.name)
        column = relation.column(old.target if old else wanted.name)
        if not column or (old and old.hashed_under):
            continue
        if target.reader.has_rows(relation.name, [*ours, HasValue(column)]):
            raise PermanentError(
                f"{label}: {name} is now masked, but {relation.name} keeps old rows, in which its "
                f"values would stay as they are. Set {column.name} to NULL there, or delete the "
                "rows, and resync the table."
            )
        if any(name in (each.image or {}) for each in target.store.rejections(state.id)):
            raise PermanentError(
                f"{label}: {name} is now masked, but images in quarantine hold its values. "
                "Delete them from repl_quarantine, and resync the table."
            )
