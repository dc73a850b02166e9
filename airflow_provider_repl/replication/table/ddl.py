"""Creates the target's table, and keeps its columns and key in step with the source's.

Every step can be repeated, and none drops a column or a row.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from secrets import token_hex

from airflow_provider_repl.databases.target import Target
from airflow_provider_repl.errors import BadRow, Busy, PermanentError, cause_and_remedy
from airflow_provider_repl.model.catalog import Column, Name, Relation
from airflow_provider_repl.model.conditions import OneOf
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.model.fitting import map_onto
from airflow_provider_repl.model.mapping import TableMapping
from airflow_provider_repl.model.plan import PlannedColumn, TablePlan
from airflow_provider_repl.model.state import Cleanup, ColumnPrint, Fingerprint, State
from airflow_provider_repl.model.types import Kind
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table import versions
from airflow_provider_repl.replication.table.fingerprints import Change
from airflow_provider_repl.replication.table.locking import locked
from airflow_provider_repl.replication.table.replica import Replica, needs_resync

log = logging.getLogger(__name__)


def create(target: Target, name: Name, plan: TablePlan, *, with_key: bool = True) -> Relation:
    """Create a table with nothing but its primary key, which a first load is quicker without."""
    relation = define(target, name, plan, with_key=with_key)
    log.info("Created %s on %s", name, target.name)
    return relation


def define(target: Target, name: Name, plan: TablePlan, *, with_key: bool = True) -> Relation:
    """Do so without a word, as a rehearsal needs."""
    columns = {wanted.name: _column_type(target, wanted) for wanted in plan.columns}
    key = [wanted.name for wanted in plan.primary_key]
    with target.transaction():
        target.definitions.create_table(name, columns, key)
        if key and with_key:
            keyed = [Column(wanted.name, wanted.source.type) for wanted in plan.primary_key]
            target.definitions.add_key(name, keyed)
    return target.catalog.require(name)


def align(
    target: Target,
    name: Name,
    plan: TablePlan,
    before: Fingerprint,
    edits: Sequence[dict[str, ColumnPrint]] = (),
) -> Relation:
    """Carry over to the table what has happened to the source's columns since `before`.

    :param edits: other names and types that the table's columns may have been given since
    """
    definitions, relation = target.definitions, target.catalog.require(name)
    for wanted in plan.columns:
        column = plan.find(wanted, relation)
        past = [old for each in (before.columns, *edits) if (old := each.get(wanted.source.name))]
        renamed = next(filter(None, (relation.column(old.target) for old in past)), None)
        if column is None and renamed:
            with _unless_column(target, name, wanted.name):
                definitions.rename_column(name, renamed, wanted.name)
            column = replace(renamed, name=wanted.name)
        if column is None:
            log.info("Adding column %s to %s", wanted.name, name)
            with _unless_column(target, name, wanted.name):
                definitions.add_column(name, wanted.name, _column_type(target, wanted))
        elif past:
            _widen(target, name, column, wanted, past)
    relation = target.catalog.require(name)
    wanted_now = {plan.find(wanted, relation) for wanted in plan.columns}
    key = relation.primary_key.columns if relation.primary_key else ()
    for former in [*(old.target for old in before.columns.values()), *before.origin]:
        column = relation.column(former)
        if column and column not in wanted_now and not column.nullable and column.name not in key:
            with _unless_column(target, name, column.name, nullable=True):
                definitions.allow_null(name, column)
    return target.catalog.require(name)


@contextmanager
def _unless(done: Callable[[], bool]) -> Iterator[None]:
    """DDL runs without the table's lock, so another worker may get there first."""
    try:
        yield
    except (PermanentError, Busy):
        if not done():
            raise


def _unless_column(
    target: Target, table: Name, name: str, *, nullable: bool = False
) -> AbstractContextManager[None]:
    def done() -> bool:
        columns = target.catalog.require(table).columns
        return any(c.name == name and (c.nullable or not nullable) for c in columns)

    return _unless(done)


def reshape(replica: Replica) -> None:
    """Follow a schema change that gave no old row a new value."""
    link, before = replica.link, replica.state.fingerprint
    assert before  # only a loaded table drains
    assert replica.destination.relation
    with locked(link, [replica.state.id]) as states:
        if state := states.get(replica.state.id):
            state.layout = None  # if we are cut short, the next drain comes here again
            link.target.store.save(state)
    # A new column may find a dropped one's values under its name.
    reused = [
        column.name
        for wanted in replica.plan.line
        if wanted.source.name not in before.columns
        and (column := replica.plan.find(wanted, replica.destination.relation))
    ]
    relation = align(link.target, replica.state.target, replica.plan, before)
    mapping = map_onto(replica.plan, relation)
    if replica.state.cleanup.indexes and not mapping.has_key:
        add_key(link.target, mapping)
    # The tasks of tables that foreign keys tie together all come here at once. DDL can commit, so
    # it takes a second session to keep them, and any drain, from the stage meanwhile.
    with (
        link.another() as guard,
        guard.target.begin([mapping.id], token_hex(8)) as lock,
        lock.kept_alive(),
    ):
        link.target.definitions.renew_change_stage(mapping)
    versions.provide(link, replica.plan, mapping)
    # The facts stay as they were, for the next drain to judge.
    described = ("columns", "excluded", "hidden_identities")
    columns = {field: getattr(replica.fingerprint, field) for field in described}
    with locked(link, [mapping.id]) as states:
        if (state := states.get(mapping.id)) and state.fingerprint == before:
            blank(link.target, mapping, [*reused, *newly_excluded(replica)])
            state.stale_columns = state.stale_columns_given(replica.fingerprint)
            state.last_pass = None  # a new column's values come only with a pass over every row
            state.fingerprint, state.layout = before.model_copy(update=columns), mapping.layout
            link.target.store.save(state)


def up_to_date(link: Link, table: Table) -> Replica:
    """Return a loaded table, once the target has every column that the source has now."""
    replica = Replica.loaded(link, table)
    verdict, relation = replica.verdict(), replica.destination.relation
    if verdict and verdict.change is Change.RESHAPE:
        reshape(replica)
        return Replica.loaded(link, table)
    if verdict and relation and replica.plan.missing(relation):
        raise needs_resync([(replica, verdict)])
    return replica


def newly_excluded(replica: Replica) -> list[str]:
    """Name the target's columns whose values the pipeline no longer wants there."""
    before = replica.state.fingerprint.columns if replica.state.fingerprint else {}
    filled = {column.target for column in replica.fingerprint.columns.values()}
    excluded = (before[name].target for name in replica.fingerprint.excluded if name in before)
    return [name for name in excluded if name not in filled]


def blank(target: Target, mapping: TableMapping, names: Iterable[str]) -> None:
    """Set these columns to NULL in our rows. A history's past stays as it is."""
    for column in filter(None, map(mapping.relation.column, names)):
        if column.nullable and not column.generated and not mapping.mode.appends:
            with _rewriting(mapping, f"empty column {column.name}"):
                target.update(mapping, {column: None}, mapping.scope)


@contextmanager
def _rewriting(mapping: TableMapping, purpose: str) -> Iterator[None]:
    """Old rows can break a constraint that came after them, and cannot be set aside."""
    try:
        yield
    except BadRow as error:
        raise PermanentError(
            f"table {mapping.table.name}: its rows cannot be updated to {purpose}: {error.reason}. "
            "Correct the target's table, or those of its rows that it refuses."
        ) from None


def rekey(target: Target, plan: TablePlan, state: State) -> TableMapping:
    """Give a loaded table the key that it needs now, or clear the way to it."""
    relation = target.catalog.require(state.target)
    mapping = map_onto(plan, relation)
    key = relation.primary_key
    outdated = key and set(key.columns) != {c.name for c in mapping.full_key if mapping.mode.unique}
    if not state.created or (mapping.has_key and not outdated):
        return mapping
    if key:
        target.definitions.drop_key(state.target, key)
        relation = target.catalog.require(state.target)
        for column in relation.columns:
            if column.name in key.columns and not column.nullable:
                target.definitions.allow_null(state.target, column)
    if mapping.mode.unique:
        try:
            add_key(target, mapping)
        except PermanentError as error:
            if plan.table.deletes != "apply":
                raise  # replacing the rows would lose those that only the target has
            log.info("%s gets its new key once its rows are replaced (%s)", state.target, error)
    return map_onto(plan, target.catalog.require(state.target))


def add_key(target: Target, mapping: TableMapping) -> None:
    with _unless(lambda: replace(mapping, relation=target.catalog.require(mapping.table)).has_key):
        target.definitions.add_key(mapping.table, mapping.full_key)


def provide_stage(target: Target, name: Name, mapping: TableMapping) -> None:
    """Make a resync's staging table."""
    if not target.catalog.exists(name):
        with _unless(lambda: target.catalog.exists(name)):
            target.definitions.create_stage(name, mapping)


def clean_up(replica: Replica) -> None:
    """Run the DDL that a commit left to be done, and then strike it off."""
    link, target, mapping = replica.link, replica.link.target, replica.mapping
    done = replica.state.cleanup
    for resync in done.stages:
        target.definitions.drop_table(target.definitions.stage_name(mapping.id, resync))
    if done.indexes and not mapping.has_key:
        add_key(target, mapping)
    if done.indexes and replica.table.copy_indexes:
        copy_indexes(target, replica.extract, mapping)
    # If the next drain has begun, it repeats these steps and strikes them off itself.
    with suppress(Busy), locked(link, [mapping.id]) as states:
        if (state := states.get(mapping.id)) and state.cleanup == done:
            state.cleanup = Cleanup()
            target.store.save(state)


def copy_indexes(target: Target, extract: Extract, mapping: TableMapping) -> None:
    mapping = replace(mapping, relation=target.catalog.require(mapping.table))
    for columns in lacking_indexes(extract, mapping):
        if any(column.type.large for column in columns):
            log.warning("%s: the target cannot index %s", mapping.table, _listed(columns))
            continue
        try:
            target.definitions.create_index(mapping.table, columns)
        except PermanentError as error:
            raise cannot_index(mapping, [columns], cause_and_remedy(error)[0]) from error


def lacking_indexes(extract: Extract, mapping: TableMapping) -> list[Sequence[Column]]:
    """Return the target's columns for each of the source's plain indexes that it lacks."""
    mapped = {c.name: column for c, column in zip(extract.columns, mapping.columns, strict=False)}
    present = {index.columns for index in mapping.relation.indexes}
    wanted = {
        tuple(mapped[name].name for name in index.columns): [mapped[n] for n in index.columns]
        for index in extract.relation.indexes
        if index.plain and mapped.keys() >= set(index.columns)
    }
    return [columns for names, columns in wanted.items() if names not in present]


def cannot_index(
    mapping: TableMapping, indexes: Iterable[Sequence[Column]], why: str
) -> PermanentError:
    return PermanentError(
        f"copy_indexes cannot index {mapping.table} on {', '.join(map(_listed, indexes))}: {why}. "
        "Have the table's owner create each such index, or switch copy_indexes off."
    )


def _listed(columns: Sequence[Column]) -> str:
    return f"({', '.join(column.name for column in columns)})"


def _column_type(target: Target, wanted: PlannedColumn) -> str:
    if wanted.chosen:
        return wanted.chosen
    target.definitions.provide_type(wanted.source.type)
    return target.definitions.column_type(wanted.source.type, key=wanted.key)


def _widen(
    target: Target, table: Name, column: Column, wanted: PlannedColumn, past: Sequence[ColumnPrint]
) -> None:
    source, old = wanted.source.type, past[0]
    if source.labels != old.type.labels and not wanted.chosen and column.type.labels:
        target.definitions.add_labels(source, column.type)
    widened = not source.same_as(old.type) and source.holds(old.type)
    widened |= any(wanted.source.hashed != bool(each.hashed_under) for each in past)
    is_asked = any(wanted.chosen != each.chosen for each in past)
    if is_asked or (widened and not wanted.chosen and not column.type.holds(source)):
        type_ = _column_type(target, wanted)
        # Where any number becomes one with some fixed scale, that may be less than the column has.
        if not is_asked and source.kind is column.type.kind is Kind.DECIMAL:
            new = target.definitions.foresee(type_)
            if new and new.kind is Kind.DECIMAL and not new.holds(column.type):
                return
        if type_.casefold() != column.type.sql.casefold():
            log.info("Changing column %s of %s to %s", column.name, table, type_)
            try:
                target.definitions.retype_column(table, column, type_)
            except PermanentError as error:
                raise PermanentError(
                    f"Column {column.name} of {table} must become {type_}: {error}. Or change it "
                    "by hand, dropping and making again any view that uses it."
                ) from None


def relabel(link: Link, mapping: TableMapping, origin: dict[str, str]) -> None:
    """Hand the rows of our former origin to the new one, and record that in the same commit."""
    if not mapping.origin:
        return
    with locked(link, [mapping.id]) as states:
        state = states[mapping.id]
        known = state.known
        if not known or known.origin == origin:
            return
        if not (state.fingerprint or state.created):
            return  # an adoption that was never published has made no row ours
        old = {c: v for name, v in known.origin.items() if (c := mapping.relation.column(name))}
        former = old or dict.fromkeys(column for column, _ in mapping.origin)
        ours = [OneOf([column], [[value]]) for column, value in former.items()]
        # Another writer may have the same origin. But no row can stay without one, for the key.
        owned = [mapping.owned] if mapping.owned and old else []
        with _rewriting(mapping, "have their new origin"):
            link.target.update(mapping, dict(mapping.origin), ours + owned)
        known.origin = origin
        if state.fingerprint:
            state.edits.append(state.fingerprint.columns)
        link.target.store.save(state)
