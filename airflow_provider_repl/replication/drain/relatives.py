"""Which tables must drain together, beyond the groups that the pipeline names."""

from collections import defaultdict
from collections.abc import Sequence

from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.capturing import capturing
from airflow_provider_repl.replication.table.runs import labelled_states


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
    states, captures = labelled_states(link, pipeline.tables), link.source.captures()
    candidates = {
        table: state.target
        for table, state in states.items()
        if capturing(link.source, table).capture(captures.get(state.id), state)
    }
    # Asked of all at once, so that each end of a key is named as the pipeline names it.
    keys = target.catalog.foreign_keys([*names, *candidates.values()])
    neighbours: dict[Name, set[Name]] = defaultdict(set)
    writers = defaultdict(list)
    for key in keys:
        for end in (key.parent, key.child):
            neighbours[end] |= {key.parent, key.child}
    for table, name in candidates.items():
        writers[name].append(table)
    newest, taken = list(unit), set(unit)
    while newest:
        ours = {*names, *(candidates[table] for table in newest if table in candidates)}
        tied = {table for name in ours for end in neighbours[name] for table in writers[end]}
        newest = [t for group in pipeline.units(tied - taken).values() for t in group]
        tables += newest
        taken.update(newest)
    return tables


def is_newly_tied(link: Link, tables: Sequence[Table]) -> bool:
    """Whether a foreign key has come while a drain waited for its lock, and may refuse its rows."""
    return len(with_relatives(link, tables)) > len(tables)
