"""Rings of foreign keys, in which no table can be written first."""

from collections.abc import Callable, Sequence

from airflow_provider_repl.model.catalog import ForeignKey


def closes_ring(key: ForeignKey, others: Sequence[ForeignKey]) -> bool:
    """Whether keys that cannot be deferred lead from this one's parent back to its child."""
    if key.deferrable or key.parent == key.child:
        return False
    reached, newest = set(), {key.parent}
    while newest:
        reached |= newest
        newest = {k.parent for k in others if k.child in newest and not k.deferrable} - reached
    return key.child in reached


def postponed(
    keys: Sequence[ForeignKey], can_wait: Callable[[ForeignKey], bool]
) -> list[ForeignKey]:
    """Choose keys whose columns are written last, so that the others form no ring."""
    kept, late = [key for key in keys if not can_wait(key)], list[ForeignKey]()
    for key in filter(can_wait, keys):
        (late if closes_ring(key, kept) else kept).append(key)
    return late
