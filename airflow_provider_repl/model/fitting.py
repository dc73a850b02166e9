"""Fits a plan to the target's table, and refuses columns that could alter or merge values."""

from dataclasses import replace

from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import Column, Relation
from airflow_provider_repl.model.conditions import Between, OneOf, owned
from airflow_provider_repl.model.extract import Keying
from airflow_provider_repl.model.mapping import TableMapping
from airflow_provider_repl.model.plan import PlannedColumn, TablePlan
from airflow_provider_repl.model.types import CENTS, NUMBERS, Kind, Type

_FREELY_SPELLED = (Kind.TEXT, Kind.JSON, Kind.OTHER)


def map_onto(plan: TablePlan, relation: Relation) -> TableMapping:
    table, extract = plan.table, plan.extract

    def found(wanted: PlannedColumn) -> Column:
        column = plan.find(wanted, relation)
        if column is None:
            raise PermanentError(
                f"{table.label}: {relation.name} has no column {wanted.name}. "
                "Add it there, or use `rename` or `exclude`."
            )
        if fault := _unsafe(wanted, column, plan):
            raise PermanentError(f"{table.label}: column {column.name} of {relation.name} {fault}")
        return column

    mapping = TableMapping(
        extract.id,
        table.label,
        relation,
        plan.mode,
        columns=tuple(map(found, plan.line)),
        key=tuple(map(found, plan.key)),
        loose=extract.loose or extract.keying is not Keying.ENFORCED,
        declared=extract.keying is Keying.DECLARED,
        origin=tuple(zip(map(found, plan.origin), table.origin.values(), strict=True)),
        deleted_at=found(plan.deleted_at) if plan.deleted_at else None,
        synced_at=found(plan.synced_at) if plan.synced_at else None,
    )
    if table.owns and isinstance(condition := extract.owned, Between | OneOf):
        column = condition.column if isinstance(condition, Between) else condition.columns[0]
        return replace(mapping, owned=owned(table.owns, mapping.key[extract.key.index(column)]))
    return mapping


def _unsafe(wanted: PlannedColumn, column: Column, plan: TablePlan) -> str | None:
    source, target = wanted.source.type.toward(column.type), column.type
    if wanted.source.hashed and not _holds_hashes(target):
        return f"is {target.sql}, and cannot hold a hash. Make it text of 64 characters."
    if plan.versions_view and wanted in plan.from_source and not column.nullable:
        return (
            "is NOT NULL, and the row that marks a snapshot for versions_view is empty. Allow NULL."
        )
    if fault := _misreads_money(wanted, target) or _misreads_fields(source, target):
        return fault
    if target.same_as(source):
        return None
    if target.kind is Kind.OTHER and not wanted.chosen:
        return (
            f"is {target.sql}, which may alter the source's {source.sql} unseen. "
            "Give it the source's type, or accept that by naming its type under `types`."
        )
    if wanted not in plan.key or not (fault := _merges(source, target)):
        return None
    if not plan.mode.unique:
        return (
            f"is {target.sql} and {fault}, so it cannot help to find the rows of a table with no "
            "key. Name its type under `types`, or declare a `key`."
        )
    return (
        f"is {target.sql} and {fault}, so it could merge two keys. "
        "Give it a type and collation that tell all the source's keys apart."
    )


def _holds_hashes(type_: Type) -> bool:
    return type_.kind is Kind.TEXT and not type_.labels and (type_.length or 64) >= 64


def _misreads_money(wanted: PlannedColumn, target: Type) -> str | None:
    """Money has the decimals that its server's lc_monetary gives it, and none of its own."""
    source = wanted.source.type
    ours, theirs = (CENTS if t.money_scale is None else t.money_scale for t in (source, target))
    if ours == theirs or (source.amount and target.kind in NUMBERS):
        return None
    if source.money_scale is None:
        return (
            f"is {target.sql} with {theirs} decimals, by the target's lc_monetary, so amounts "
            f"would arrive {10 ** abs(ours - theirs)} times off. Replace it with a numeric "
            "column, also under `types`, and resync the table if it is loaded."
        )
    remedies = ["list it under `exclude`"]
    if source.amount and wanted.chosen:
        remedies = [f"make it {source.amount.sql}, both there and under `types`"]
    elif source.amount:
        remedies = [f"replace it with a {source.amount.sql}, and resync the table if it is loaded"]
    if target.money_scale is not None:
        remedies.insert(0, "give the target's database the source's lc_monetary")
    remedy = ", or ".join(remedies)
    return (
        f"is {target.sql}, where an amount would have {theirs} decimals and be "
        f"{10 ** abs(ours - theirs)} times off, as the source's lc_monetary gives money {ours}. "
        f"{remedy[0].upper()}{remedy[1:]}."
    )


def _misreads_fields(source: Type, target: Type) -> str | None:
    """A composite travels by position, so each field must not land under another's name."""
    for ours, theirs in source.fields_beside(target):
        if any(name in theirs and theirs.index(name) != place for place, name in enumerate(ours)):
            return (
                f"is {target.sql}, which has the fields ({', '.join(theirs)}) where the source has "
                f"({', '.join(ours)}), so they would change places. Replace it with a column whose "
                "type has the source's order, and resync the table if it is loaded."
            )
    return None


def _merges(source: Type, target: Type) -> str | None:
    """Say how two values could become one, with no converter to notice."""
    spelled = source.kind in _FREELY_SPELLED
    text = spelled and target.kind is Kind.TEXT and bool(source.dialect)
    if text and target.loose:
        return "ignores letter case, accents or trailing blanks"
    if text and target.padded and not source.padded:
        return "pads values with blanks"
    if target.kind is Kind.OTHER or (spelled and not _keeps_spelling(target)):
        return "may read several spellings as one value"
    if target.kind is Kind.FLOAT and not target.holds(source) and source.kind is not Kind.FLOAT:
        return "rounds numbers"
    if source.scale is not None and target.scale is not None:
        return "keeps fewer digits than the source" if target.scale < min(source.scale, 6) else None
    return None


def _keeps_spelling(type_: Type) -> bool:
    """Whether text is stored as it is or rejected, where `y` and `yes` would both be true."""
    whole = type_.kind is Kind.DECIMAL and type_.scale == 0
    return whole or type_.kind in (Kind.TEXT, Kind.BINARY, Kind.INTEGER, Kind.UUID)
