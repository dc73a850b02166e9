"""Decides which target column takes which source column, and refuses pairs that are unsafe."""

from collections import Counter
from dataclasses import dataclass, replace

from airflow_provider_repl.databases.target import Ability
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import Column, Name, Relation
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.model.mapping import GONE
from airflow_provider_repl.model.modes import HASH, SYNCED_AT, mode_of, text_column
from airflow_provider_repl.model.plan import PlannedColumn, TablePlan
from airflow_provider_repl.pipeline import ArchiveTable, Table
from airflow_provider_repl.pipeline.mask_key import read_mask_key
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.extracts import by_column

_ORIGIN_LENGTH = 64


def plan_table(link: Link, table: Table, extract: Extract) -> TablePlan:
    _refuse_unable(link, table)
    fold = link.target.catalog.fold
    renamed = by_column(table, extract.relation, "rename")
    chosen = by_column(table, extract.relation, "types")
    mode = mode_of(table, extract.keying)

    def own(column: Column, *, key: bool = False) -> PlannedColumn:
        return PlannedColumn(fold(column.name), column, key)

    def copied(column: Column) -> PlannedColumn:
        name = column.name
        finds_rows = (mode.unique and not mode.audit) or bool(table.versions_view)
        return PlannedColumn(
            fold(renamed[name]) if name in renamed else link.names.carried(name),
            replace(column, type=HASH) if column.hashed else column,
            key=finds_rows and column in extract.key,
            chosen=chosen.get(name),
        )

    line, mask_key = {column: copied(column) for column in extract.columns}, link.pipeline.mask_key
    audit = [own(column, key=column is mode.audit[0]) for column in mode.audit]
    plan = TablePlan(
        table,
        extract,
        mode,
        line=(*line.values(), *audit),
        key=tuple(audit[:1] or [line[column] for column in extract.key]),
        origin=tuple(
            own(text_column(name, _ORIGIN_LENGTH), key=mode.unique) for name in table.origin
        ),
        deleted_at=own(mode.deleted_at) if mode.deleted_at else None,
        synced_at=own(SYNCED_AT) if table.synced_at else None,
        redacted=tuple(map(copied, extract.redacted)),
        mask_key=read_mask_key(mask_key) if mask_key else None,
        versions_view=table.versions_view and fold(table.versions_view),
    )
    for name, count in Counter(wanted.name for wanted in plan.columns).items():
        if count > 1 or name.lower() == GONE.name or not link.target.catalog.column_name_fits(name):
            fault = (
                "would name two columns"
                if count > 1
                else "is too long for the target, or reserved or not allowed there"
            )
            raise PermanentError(f"{table.label}: {name!r} {fault}. Change it with `rename`.")
    return plan


def _refuse_unable(link: Link, table: Table) -> None:
    target, pipeline = link.target, link.pipeline
    is_grouped = target.lacks and any(len(unit) > 1 for unit in pipeline.units([table]).values())
    options = (
        (Ability.GROUPS, is_grouped, "its group"),
        (Ability.TWO_WAY, table.owns, "`owns`"),
        (Ability.MIGRATING, pipeline.cutover, "the section `cutover`"),
        (Ability.ARCHIVING, isinstance(table, ArchiveTable), "its archive"),
        (Ability.VIEWS, table.versions_view, "`versions_view`"),
        (Ability.INDEXES, table.copy_indexes, "`copy_indexes`"),
    )
    for ability, is_wanted, option in options:
        if is_wanted:
            target.require(ability, f"{table.label}: {option}", "Remove it from the file.")


@dataclass(frozen=True)
class Destination:
    """The target's table. It is read beforehand, so that a snapshot never waits for the target."""

    name: Name
    relation: Relation | None

    @classmethod
    def of(cls, link: Link, table: Table) -> "Destination":
        name = link.names.on_target(table)
        return cls(name, link.target.catalog.describe(name))

    def refuse_name(self, link: Link, label: str) -> None:
        """Refuse a name that the target cannot give to this table, or to our own."""
        catalog, store, name = link.target.catalog, link.target.store, self.name
        if not catalog.name_fits(name.schema):
            raise PermanentError(
                f"{label}: the schema's name is too long for the target. Set target.schema."
            )
        if not catalog.name_fits(name.name) or name in store.names:
            fault = (
                "that of one of our state tables"
                if name in store.names
                else "too long for the target, or not allowed there"
            )
            raise PermanentError(f"{label}: the name is {fault}. Set target_table.")
        for new in [*([] if self.relation else [name]), *([] if store.exists() else store.names)]:
            if kind := catalog.other_kind(new):
                option = "target_table" if new == name else "target.schema"
                raise PermanentError(
                    f"{label}: {new} on the target is {kind}, not a table. "
                    f"Rename that, or set {option}."
                )
