"""Unique indexes and foreign keys of the target that the source's changes could violate."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from airflow_provider_repl.model.catalog import ForeignKey, Index, Name
from airflow_provider_repl.model.rings import closes_ring
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.check.findings import Finding, Severity
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.forecast import Forecast

_DROP_KEY = "drop the foreign key, or let this account suspend foreign keys."


def check_constraints(
    link: Link,
    forecast: Forecast,
    written: Mapping[Name, Table],
    all_keys: Mapping[Name, Sequence[ForeignKey]],
    compared: Collection[str],
) -> Iterator[Finding]:
    """Check the keys of one table.

    :param written: every table of the target that the pipeline writes
    :param all_keys: the foreign keys from and to each of those
    :param compared: the indexes whose counterparts are sought by their definitions instead
    """
    target, name = link.target, forecast.mapping.table
    keys = all_keys.get(name, [])
    if keys and target.can_suspend_foreign_keys([name]):
        keys = []
    for index in forecast.mapping.other_uniques:
        children = [key for key in keys if key.parent == name and not target.may_lift(key)]
        yield from _check_unique(forecast, index, children, compared=index.name in compared)
    for key in keys:
        if key.child == name:
            yield from _check_child(link, forecast.table, key, written, all_keys)
        elif key.child not in written and forecast.table.deletes == "apply":
            effect = "also changes" if key.cascades else "fails while it has rows in"
            yield Finding(
                Severity.WARNING,
                forecast.table.label,
                f"by foreign key {key.name}, deleting a row {effect} {key.child}, "
                "which this pipeline does not write",
                f"Replicate that table too, set deletes: flag, {_DROP_KEY}",
            )


def _check_unique(
    forecast: Forecast, index: Index, children: Sequence[ForeignKey], *, compared: bool
) -> Iterator[Finding]:
    table, mapping = forecast.table, forecast.mapping
    sources = {column.name: wanted.source.name for wanted, column in forecast.pairs()}
    covered = {sources[name] for name in index.columns if name in sources}
    if not covered:
        return  # over the target's own columns, which are its owner's affair
    it = f"unique index {index.name} of {mapping.table}"
    drop = "Make it an ordinary index."
    if mapping.mode.appends:
        problem = f"{it} would reject a row's second image"
        yield Finding(Severity.ERROR, table.label, problem, drop)
    elif table.deletes != "apply":
        problem = f"{it} would reject a row that reuses the values of a deleted one, which is kept"
        yield Finding(Severity.WARNING, table.label, problem, drop)
    elif table.changed_at:
        problem = (
            f"{it} would reject a row that reuses the values of a deleted one, which `changed_at` "
            "keeps until the next full comparison"
        )
        yield Finding(Severity.WARNING, table.label, problem, drop)
    elif any(column.name not in index.columns for column, _ in mapping.origin):
        problem = f"{it} would reject a row whose values another source has too"
        yield Finding(Severity.WARNING, table.label, problem, "Add the origin columns to it.")
    elif not compared and not any(
        theirs.unique and (theirs.plain or not index.plain) and set(theirs.columns) <= covered
        for theirs in forecast.extract.relation.indexes
    ):
        gist = "rows may collide in a unique index that has no counterpart on the source:"
        remedy = f"{drop} `check --scan` finds any."
        yield Finding.naming(Severity.WARNING, table.label, gist, index.name, remedy)
    elif not index.deferrable and _cannot_make_way(forecast, index, children):
        problem = (
            f"if two rows swap their values in {it}, neither can be written, "
            f"as foreign key {children[0].name} keeps both from being deleted"
        )
        remedy = f"Make the index deferrable or ordinary, {_DROP_KEY}"
        yield Finding(Severity.WARNING, table.label, problem, remedy)


def _cannot_make_way(forecast: Forecast, index: Index, children: Sequence[ForeignKey]) -> bool:
    """A drain frees a unique value by setting it to NULL, or else by deleting its row."""
    free = set(index.columns) - {name for key in children for name in key.parent_columns}
    spare = any(column.nullable and column.name in free for column in forecast.mapping.written)
    binding = any(key.cascades or not key.deferrable for key in children)
    return binding and not (spare and index.nulls_distinct)


def _check_child(
    link: Link,
    table: Table,
    key: ForeignKey,
    written: Mapping[Name, Table],
    all_keys: Mapping[Name, Sequence[ForeignKey]],
) -> Iterator[Finding]:
    parent, it = written.get(key.parent), f"foreign key {key.name}"
    if parent is None:
        problem = f"{it} rejects rows that {key.parent} lacks, and this pipeline does not write it"
        yield Finding(
            Severity.WARNING, table.label, problem, f"Replicate that table too, {_DROP_KEY}"
        )
    elif parent.deletes == "apply" and (table.deletes != "apply" or table.mode == "history"):
        problem = f"it keeps deleted rows, so {it} would stop every delete in {parent.label}"
        remedy = f"Give both tables the same `deletes`, {_DROP_KEY}"
        yield Finding(Severity.ERROR, table.label, problem, remedy)
    elif _in_ring(link, key, written, all_keys):
        problem = f"{it} closes a ring of foreign keys, so no table of it can be written first"
        yield Finding(Severity.ERROR, table.label, problem, f"Make one deferrable, {_DROP_KEY}")
    elif parent != table and (late := [each for each in (table, parent) if each.lags_by]):
        option = late[0].lags_by
        problem = f"{it} can stop drains, as `{option}` delays some changes to {late[0].label}"
        yield Finding(Severity.WARNING, table.label, problem, f"Remove that option, {_DROP_KEY}")
    elif parent.where:
        problem = f"{it} rejects rows whose parent the `where` of {parent.label} leaves out"
        yield Finding(Severity.WARNING, table.label, problem, f"Filter both alike, {_DROP_KEY}")
    elif len(link.pipeline.units([table, parent])) > 1:
        problem = f"{it} ties it to {parent.label}, so each one's task drains both"
        yield Finding(Severity.NOTE, table.label, problem, "Put them in one group.")


def _in_ring(
    link: Link,
    key: ForeignKey,
    written: Collection[Name],
    all_keys: Mapping[Name, Sequence[ForeignKey]],
) -> bool:
    """Whether it closes a ring in which no key can be deferred, lifted, or be NULL for a while."""

    def is_rigid(each: ForeignKey) -> bool:
        columns = link.target.catalog.require(each.child).columns
        nullable = any(column.nullable for column in columns if column.name in each.columns)
        return not nullable and not link.target.may_lift(each)

    ours, reached = [], {key.child}
    children = [key.child]
    for child in children:  # only keys that lead on from this one can be in its ring
        for each in all_keys.get(child, []):
            if each.child == child and each.parent in written:
                ours.append(each)
                children += {each.parent} - reached
                reached.add(each.parent)
    if not (closes_ring(key, ours) and is_rigid(key)):
        return False
    return closes_ring(key, [each for each in ours if closes_ring(each, ours) and is_rigid(each)])
