"""Tells when a gap concerns only some partitions, and finds their rows on both sides."""

from collections.abc import Sequence
from dataclasses import replace

from airflow_provider_repl.databases.target import Ability
from airflow_provider_repl.model.catalog import Column
from airflow_provider_repl.model.checksums import EXACT_NUMBERS
from airflow_provider_repl.model.conditions import Bound, Within
from airflow_provider_repl.model.state import Fingerprint
from airflow_provider_repl.model.types import MOMENTS
from airflow_provider_repl.replication.table.replica import Replica
from airflow_provider_repl.rows.conversion import Unfit, converter

_MOST_BOUNDS = 50
"""Testing each row against more would cost more than comparing the whole table."""


def touched(replica: Replica, before: Fingerprint) -> list[Bound] | None:
    """Return the bounds of the partitions that have had a gap. None if more has happened."""
    extract = replica.extract
    if not extract.relation.partitioned or replica.plan.mode.appends or extract.has_hashed_key:
        return None
    if Ability.EDITING_COPIES in replica.link.target.lacks:
        return None
    relation, inspector = replica.destination.relation, replica.link.source.inspector
    if (
        not relation
        or replica.plan.missing(relation)
        or replica.since(but_for_gaps(replica, before))
    ):
        return None
    bounds = inspector.touched(replica.extract, before.facts, replica.fingerprint.facts)
    if bounds is None or len(bounds) > _MOST_BOUNDS:
        return None
    return bounds if all(_on_target(replica, bound) for bound in bounds) else None


def but_for_gaps(replica: Replica, before: Fingerprint) -> Fingerprint:
    """What `before` would be if none of the source's facts had changed since."""
    return before.model_copy(update={"facts": replica.fingerprint.facts})


def conditions(replica: Replica, bounds: Sequence[Bound]) -> tuple[Within, Within]:
    """Choose the rows within any of these bounds, on the source and on the target."""
    columns = {column.name: column for column in replica.extract.columns}
    on_target = [found for bound in bounds if (found := _on_target(replica, bound))]
    assert len(on_target) == len(bounds)
    return Within([(columns[bound.column], bound) for bound in bounds]), Within(on_target)


def keeps_order(replica: Replica, column: Column) -> bool:
    """Whether a source's column is a number or a time that arrives unchanged."""
    place = replica.extract.columns.index(column)
    kinds = {column.type.kind, replica.mapping.columns[place].type.kind}
    may_round = replica.plan.line[place].chosen and not replica.plan.line[place].key
    return not may_round and (kinds <= set(EXACT_NUMBERS) or kinds <= set(MOMENTS))


def _on_target(replica: Replica, bound: Bound) -> tuple[Column, Bound] | None:
    columns = replica.extract.columns
    source = next((column for column in columns if column.name == bound.column), None)
    if source is None or not keeps_order(replica, source):
        return None
    target = replica.mapping.columns[columns.index(source)]
    convert = converter(source.type, target.type, key=True) or str
    try:
        low, high, *values = (v and convert(v) for v in (bound.low, bound.high, *bound.values))
    except Unfit:
        return None
    return target, replace(bound, low=low, high=high, values=tuple(values))
