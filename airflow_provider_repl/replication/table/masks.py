"""Keeps masked values from reaching the target under another name, and from staying there."""

from collections.abc import Iterable, Sequence

from airflow_provider_repl.databases.target import Target
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import Relation
from airflow_provider_repl.model.conditions import Condition, HasValue, OneOf
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.model.plan import TablePlan
from airflow_provider_repl.model.state import Fingerprint, State
from airflow_provider_repl.pipeline.match import MatchedTable


def hidden(known: Fingerprint) -> set[str]:
    """Name the source's columns whose values did not go to the target as they are."""
    return {*known.excluded, *(name for name, c in known.columns.items() if c.hashed_under)}


def renamed(plan: TablePlan, before: Fingerprint) -> str | None:
    """Say why a new column that would be copied as it is may be a hidden one, renamed."""
    old, extract = {*before.columns, *before.excluded}, plan.extract
    plain = [c for c in before.columns.values() if not c.hashed_under]
    new = [
        column.name
        for column in extract.columns
        if not (column.hashed or column.name in old or extract.closed)
        if not any(column.identity and column.identity == each.identity for each in plain)
    ]
    if not (new and (secret := hidden(before))):
        return None
    names = [column.name for column in extract.relation.columns]
    # A pattern passes over a name that no column has. For a listed table that is an error.
    gone = secret.difference(names) if isinstance(plan.table, MatchedTable) else set()
    # An added column comes last. So a hidden name that follows a new one has been used again.
    suspects = gone | secret.intersection(names[names.index(new[0]) :])
    if not suspects:
        return None
    return (
        f"the masked or excluded column {min(suspects)} may have been renamed, so that "
        f"{', '.join(new)} holds its values; first mask or exclude that too, and if it does not "
        "hold them, take it out of `exclude` again afterwards"
    )


def refuse_twin(extract: Extract, label: str, others: Iterable[State]) -> None:
    """A table with all of another's columns may be that one, renamed, or a copy or part of it."""
    names = {column.name for column in extract.relation.columns}
    plain = {column.name for column in extract.columns if not column.hashed}
    for other in others:
        if (known := other.known) and names >= {*known.columns, *known.excluded}:  # noqa: SIM102
            if exposed := sorted(hidden(known) & plain):
                raise PermanentError(
                    f"{label} is new, and may hold the rows of {other.label}, which does not "
                    f"deliver {', '.join(exposed)} as it is. List {label} by name with the options "
                    "that it needs, or under `except`."
                )


def refuse_plain_values(
    target: Target, plan: TablePlan, state: State, relation: Relation | None
) -> None:
    known, mode, label = state.known, plan.mode, plan.table.label
    if known and (reason := renamed(plan, known)):
        raise PermanentError(f"{label}: {reason}.")
    if not (known and relation):
        return
    ours: list[Condition] = [
        OneOf([column], [[value]])
        for name, value in known.origin.items()
        if (column := relation.column(name))
    ]
    _refuse_former_names(target, plan, state, relation, ours)
    # A resync replaces a mirror's values, but none in a history or in a row that is kept.
    if mode.removes and not mode.deleted_at:
        return
    masked = [wanted for wanted in plan.line if wanted.source.hashed]
    masked += plan.redacted if mode.appends else ()  # any other table has those emptied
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


def _refuse_former_names(
    target: Target, plan: TablePlan, state: State, relation: Relation, ours: Sequence[Condition]
) -> None:
    masked = [*(wanted for wanted in plan.line if wanted.source.hashed), *plan.redacted]
    if not (known := state.known) or not (new := {w.source.name for w in masked} - hidden(known)):
        return
    stale = state.stale_columns_given(known.model_copy(update={"columns": plan.column_prints}))
    harmless = {c.target for c in known.columns.values() if c.hashed_under}
    harmless |= {wanted.name for wanted in plan.redacted}
    for column in filter(None, (relation.column(name) for name in stale if name not in harmless)):
        if target.reader.has_rows(relation.name, [*ours, HasValue(column)]):
            raise PermanentError(
                f"{plan.table.label}: {min(new)} is now masked, but column {column.name} of "
                f"{relation.name} is no longer kept up to date, and may hold its values under a "
                "former name. Drop that column, or set it to NULL, and resync the table."
            )
