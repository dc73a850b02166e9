"""Which tables must drain together, beyond the groups that the pipeline names."""

from collections.abc import Sequence

from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.runs import state_by_label


def with_relatives(link: Link, unit: Sequence[Table]) -> list[Table]:
    """Add the tables that foreign keys on the target tie to these, unless keys can be suspended.

    Drained apart, each of two such tables can be waiting for a row of the other.
    """
    target, pipeline, tables = link.target, link.pipeline, list(unit)
    if len(unit) == len(pipeline.tables):
        return tables
    names = [link.names.on_target(table) for table in tables]
    keys = target.catalog.foreign_keys(names)
    if not keys or target.can_suspend_foreign_keys(names):
        return tables
    states, captures = target.store.states(), link.source.captures()
    candidates = {
        table: state.target
        for table in pipeline.tables
        if (state := state_by_label(link, states, table)) and state.id in captures
    }
    # Asked of all at once, so that each end of a key is named as the pipeline names it.
    keys = target.catalog.foreign_keys([*names, *candidates.values()])
    while True:
        ours = {*names, *(candidates[table] for table in tables if table in candidates)}
        ends = {end for k in keys if {k.parent, k.child} & ours for end in (k.parent, k.child)}
        tied = [t for t, name in candidates.items() if name in ends and t not in tables]
        if not tied:
            return tables
        tables += [t for group in pipeline.units(tied).values() for t in group if t not in tables]


def is_newly_tied(link: Link, tables: Sequence[Table]) -> bool:
    """Whether a foreign key has come while a drain waited for its lock, and may refuse its rows."""
    return len(with_relatives(link, tables)) > len(tables)
