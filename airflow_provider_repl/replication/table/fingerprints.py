"""Tells whether a table is still the one that its log and its copy were made for."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from operator import attrgetter

from airflow_provider_repl.databases.source import Source
from airflow_provider_repl.model.capture import COMPARED, Capture
from airflow_provider_repl.model.digest import digest
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.model.facts import Fact, Facts, read_bound, split, what_happened
from airflow_provider_repl.model.formats import options_in_format_1
from airflow_provider_repl.model.plan import TablePlan
from airflow_provider_repl.model.state import ColumnPrint, Fingerprint
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.table import masks

_OUTDATED = "its triggers were made for other columns or options"
_INDEXES = "copy_indexes"
_SHAPING_OPTIONS = {"where", "owns", "mode", "deletes", "on_nul", _INDEXES}
_SIDE_EFFECTS = ("triggers_outdated", Fact.STORAGE, Fact.COLUMNS, Fact.LABELS)
"""Gaps that a change of the table's columns explains."""


class Change(Enum):
    """What it takes to get past something that has happened to a table."""

    RESHAPE = auto()  # DDL on the target is enough
    RELOAD = auto()  # a schema change gave old rows new values: resync, whatever on_gap says
    GAP = auto()  # on_gap decides
    UNSAFE = auto()  # could lose data: only a person's resync accepts it


@dataclass(frozen=True)
class Verdict:
    """Why the log alone cannot bring a table up to date."""

    change: Change
    code: str
    """Printed for monitors, so it never changes."""
    reason: str


EDITED = Verdict(Change.GAP, "options_changed", "its options in the pipeline have changed")


def inspect(source: Source, extract: Extract, capture: Capture) -> tuple[Facts, str | None]:
    """Return the source's facts, and why the capture must be installed again, if it must."""
    facts, defect = source.inspector.inspect(extract)
    if capture.layout != extract.layout or not source.installer.suits(extract, capture):
        return facts, _OUTDATED
    return facts, defect


def take(plan: TablePlan, generation: str, facts: Facts) -> Fingerprint:
    extract, keyed = plan.extract, plan.mode.unique and not plan.mode.audit
    return Fingerprint(
        generation=generation,
        facts=_without_masked_bounds(extract, facts),
        key=sorted(column.name for column in extract.key) if keyed else [],
        columns=plan.column_prints,
        excluded=[c.name for c in extract.relation.columns if c not in extract.columns],
        options=_options(plan.table),
        history=extract.history,
        origin=plan.origin_values,
        versions_view=plan.versions_view,
        hidden_identities=masks.hidden_identities(extract),
    )


def _without_masked_bounds(extract: Extract, facts: Facts) -> Facts:
    """A partition's bound is made of its column's values."""
    masked = {c.name for c in extract.columns if c.hashed} | {c.name for c in extract.redacted}
    return {
        name: value
        for name, value in facts.items()
        if not (masked and split(name)[0] is Fact.BOUND and read_bound(value).column in masked)
    }


def judge(
    source: Source, plan: TablePlan, before: Fingerprint, now: Fingerprint, defect: str | None
) -> Verdict | None:
    table, extract = plan.table, plan.extract
    if unsafe := _unsafe(before, now):
        return unsafe
    if reason := masks.renamed(plan, before):
        return Verdict(Change.UNSAFE, "masked_column_renamed", reason)
    if (before.generation == COMPARED) != (now.generation == COMPARED):
        return Verdict(Change.RELOAD, "capture_changed", "its kind of capture has changed")
    reshaped = before.columns != now.columns
    if gap := _gap(source, extract, before, now, defect):
        expected = reshaped and gap.code in _SIDE_EFFECTS
        return replace(gap, change=Change.RELOAD) if expected else gap
    same_options = before.options == now.options or any(
        before.options in _stored_options(table, indexes=each) for each in (False, True)
    )
    if not same_options or before.origin != now.origin or is_remapped(before, now.columns):
        return EDITED
    if now.versions_view not in (None, before.versions_view):  # it needs a snapshot with its mark
        return EDITED
    if refilled := _refilled(extract, before, now):
        reason = f"column {refilled} has values that no trigger saw"
        return Verdict(Change.RELOAD, "column_filled", reason)
    if reshaped:
        return Verdict(Change.RESHAPE, "columns_changed", "its columns have changed")
    return None


def wants_indexes(table: Table, before: Fingerprint | None) -> bool:
    """Whether `copy_indexes` has been switched on. That changes no row, so it needs no copy."""
    was_on = before and before.options in _stored_options(table, indexes=True)
    return table.copy_indexes and not was_on


def same_owns(table: Table, before: Fingerprint) -> bool:
    return _options(table).get("owns") == before.options.get("owns")


def _options(table: Table) -> dict[str, str]:
    options = table.model_dump(mode="json", include=_SHAPING_OPTIONS, exclude_defaults=True)
    return {name: digest(value) for name, value in options.items()}


def _stored_options(table: Table, *, indexes: bool) -> list[dict[str, str]]:
    """The table's options as each format stores them, with `copy_indexes` on or off."""
    table = table.model_copy(update={_INDEXES: indexes})
    return [_options(table), options_in_format_1(table)]


def is_remapped(before: Fingerprint, columns: dict[str, ColumnPrint]) -> bool:
    """Whether `rename`, `types` or `mask` says something else of a column that was there before."""
    pairs = [(old, columns[name]) for name, old in before.columns.items() if name in columns]
    options = attrgetter("target", "chosen", "hashed_under")
    return any(options(old) != options(new) for old, new in pairs)


def _gap(
    source: Source, extract: Extract, before: Fingerprint, now: Fingerprint, defect: str | None
) -> Verdict | None:
    if defect:
        code = "triggers_outdated" if defect == _OUTDATED else "capture_broken"
        return Verdict(Change.GAP, code, defect)
    if fact := source.inspector.gap(extract, before.facts, now.facts):
        return Verdict(Change.GAP, split(fact)[0], what_happened(fact))
    if before.generation != now.generation:
        return Verdict(Change.GAP, "capture_renewed", "its capture was paused or installed again")
    return None


def _unsafe(before: Fingerprint, now: Fingerprint) -> Verdict | None:
    if before.key != now.key:
        old_key, new_key = (", ".join(each.key) or "none" for each in (before, now))
        reason = f"its key changed from ({old_key}) to ({new_key}); check the target's key"
        return Verdict(Change.UNSAFE, "key_changed", reason)
    for name in before.columns.keys() & now.columns:
        checks = {before.columns[name].hashed_under, now.columns[name].hashed_under}
        if len(checks) > 1 and None in checks:
            continue  # the pipeline has changed its type, not the source
        if len(checks) > 1:
            reason = (
                "mask_key has changed, so new hashes would not match those that the target has; "
                "unless that is meant, restore the key"
            )
            return Verdict(Change.UNSAFE, "mask_key_changed", reason)
        old, new = before.columns[name].type, now.columns[name].type
        if old.shape == new.shape and not new.same_as(old):
            reason = f"column {name} changed its decimals with lc_monetary; check the target"
            return Verdict(Change.UNSAFE, "column_narrowed", reason)
        if not new.holds(old):
            return Verdict(
                Change.UNSAFE,
                "column_narrowed",
                f"column {name} changed from {old.sql} to {new.sql}, which could lose data; "
                "check that the target's column suits it",
            )
    return None


def _refilled(extract: Extract, before: Fingerprint, now: Fingerprint) -> str | None:
    # A new name beside a vanished one may be an old column, renamed.
    renamed = before.excluded != now.excluded or not before.columns.keys() <= now.columns.keys()
    for column in extract.columns:
        old, new = before.columns.get(column.name), now.columns[column.name]
        if old is None and (renamed or column.has_default or column.generated):
            return column.name
        if old and (old.identity != new.identity or set(old.type.labels) - set(new.type.labels)):
            return column.name
        if old and old.hashed_kind != new.hashed_kind:  # its values are spelled in another way
            return column.name
    return None
