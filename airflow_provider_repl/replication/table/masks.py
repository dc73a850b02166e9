"""Keeps masked values from reaching the target under another name, and from staying there."""

from collections.abc import Sequence

from airflow_provider_repl.databases.target import Target
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import Column, Relation
from airflow_provider_repl.model.conditions import Condition, HasValue, OneOf
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.model.plan import TablePlan
from airflow_provider_repl.model.state import Fingerprint, Share, State
from airflow_provider_repl.pipeline.match import MatchedTable
from airflow_provider_repl.replication.table.shares import rows_of


def hidden(known: Fingerprint) -> set[str]:
    """Name the source's columns whose values did not go to the target as they are."""
    return {*known.excluded, *(name for name, c in known.columns.items() if c.hashed_under)}


def hidden_identities(extract: Extract) -> dict[str, str]:
    """Name each hidden column under an identity that outlasts its name, if the source has one."""
    plain = {column.name for column in extract.columns if not column.hashed}
    hiding = (c for c in extract.relation.columns if c.identity and c.name not in plain)
    return {_identity(extract, column): column.name for column in hiding}


def _identity(extract: Extract, column: Column) -> str:
    return f"{extract.relation.identity}.{column.identity}"


def renamed(plan: TablePlan, before: Fingerprint) -> str | None:
    """Say why a column that would be copied as it is may be a hidden one, renamed."""
    if not (found := _known_renamed(plan.extract, before) or _maybe_renamed(plan, before)):
        return None
    former, names = found
    return (
        f"the masked or excluded column {former} may have been renamed, so that "
        f"{', '.join(names)} holds its values; first mask or exclude that too, and if it does not "
        "hold them, take it out of `exclude` again afterwards"
    )


def _known_renamed(extract: Extract, before: Fingerprint) -> tuple[str, list[str]] | None:
    for column in extract.columns:
        former = before.hidden_identities.get(_identity(extract, column), column.name)
        newly_chosen = extract.closed and column.name not in before.columns
        if former != column.name and not (column.hashed or newly_chosen):
            return former, [column.name]
    return None


def _maybe_renamed(plan: TablePlan, before: Fingerprint) -> tuple[str, list[str]] | None:
    """Go by the columns' names and order, which every source has."""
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
    return (min(suspects), new) if suspects else None


def refuse_plain_values(
    target: Target, plan: TablePlan, state: State, relation: Relation | None
) -> None:
    known, mode, label = state.known, plan.mode, plan.table.label
    if known and (reason := renamed(plan, known)):
        raise PermanentError(f"{label}: {reason}.")
    if relation and not known:
        _refuse_filled(target, plan, relation)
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
                "Discard them, as the manual says under Shaping, and resync the table."
            )


def _refuse_filled(target: Target, plan: TablePlan, relation: Relation) -> None:
    """Nothing writes a redacted column, so a table that is taken over would keep its values."""
    ours = rows_of(plan, Share(origin=plan.origin_values, owns=plan.table.owns), relation)
    if ours is None:
        return
    for column in filter(None, (plan.find(wanted, relation) for wanted in plan.redacted)):
        if target.reader.has_rows(relation.name, [*ours, HasValue(column)]):
            raise PermanentError(
                f"{plan.table.label}: column {column.name} is redacted, but {relation.name} "
                "already has values in it. Set it to NULL there first."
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
