"""Decides which target column takes which source column, and refuses pairs that are unsafe."""

from collections import Counter
from dataclasses import dataclass, replace

from airflow_provider_repl.databases.catalog import Column, Relation
from airflow_provider_repl.databases.conditions import Between, OneOf
from airflow_provider_repl.databases.extract import Extract, Keying
from airflow_provider_repl.databases.mapping import AUDIT_COLUMNS, DELETED_AT, Mapping, text_column
from airflow_provider_repl.databases.types import Kind, Type
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.extracts import by_column, owned
from airflow_provider_repl.replication.link import Link

_ORIGIN_LENGTH = 64
_FREELY_SPELLED = (Kind.TEXT, Kind.JSON, Kind.OTHER)


@dataclass(frozen=True)
class Wanted:
    """A column that the target's table must have."""

    name: str
    source: Column
    """The source's column, or one of our own."""
    key: bool = False
    chosen: str | None = None
    """The type that the pipeline gives it."""


@dataclass(frozen=True)
class Blueprint:
    """What the target's table must have, whether or not it exists."""

    line: tuple[Wanted, ...]
    key: tuple[Wanted, ...]
    unique: bool
    origin: tuple[Wanted, ...]
    deleted_at: Wanted | None

    @property
    def columns(self) -> list[Wanted]:
        return [*self.line, *self.origin, *filter(None, [self.deleted_at])]

    @property
    def primary_key(self) -> list[Wanted]:
        return [*self.origin, *self.key] if self.unique else []

    def missing(self, relation: Relation) -> list[Wanted]:
        return [wanted for wanted in self.columns if self.find(wanted, relation) is None]

    def find(self, wanted: Wanted, relation: Relation) -> Column | None:
        column = relation.column(wanted.name)
        # With both "a" and "A" wanted, neither stands in for the other.
        if column and column.name != wanted.name and column.name in {w.name for w in self.columns}:
            return None
        return column


def draw_blueprint(link: Link, table: Table, extract: Extract) -> Blueprint:
    fold = link.target.session.fold
    renamed = by_column(table, extract.relation, "rename")
    chosen = by_column(table, extract.relation, "types")
    unique = extract.history or extract.keying is not Keying.NONE

    def own(column: Column, *, key: bool = False) -> Wanted:
        return Wanted(fold(column.name), column, key)

    line = {
        column: Wanted(
            fold(renamed[column.name]) if column.name in renamed else link.carried(column.name),
            column,
            key=unique and not extract.history and column in extract.key,
            chosen=chosen.get(column.name),
        )
        for column in extract.columns
    }
    audit = [own(c, key=c is AUDIT_COLUMNS[0]) for c in AUDIT_COLUMNS] if extract.history else []
    blueprint = Blueprint(
        line=(*line.values(), *audit),
        key=tuple(audit[:1] or [line[column] for column in extract.key]),
        unique=unique,
        origin=tuple(own(text_column(name, _ORIGIN_LENGTH), key=unique) for name in table.origin),
        deleted_at=own(DELETED_AT) if table.deletes == "flag" else None,
    )
    for name, count in Counter(wanted.name for wanted in blueprint.columns).items():
        if count > 1 or not link.target.session.column_name_fits(name):
            fault = "would name two columns" if count > 1 else "is too long for the target"
            raise PermanentError(f"{table.label}: {name!r} {fault}. Change it with `rename`.")
    return blueprint


def map_onto(table: Table, extract: Extract, blueprint: Blueprint, relation: Relation) -> Mapping:
    def found(wanted: Wanted) -> Column:
        column = blueprint.find(wanted, relation)
        if column is None:
            raise PermanentError(
                f"{table.label}: {relation.name} has no column {wanted.name}. "
                "Add it there, or use `rename` or `exclude`."
            )
        if fault := _unsafe(wanted, column, in_key=wanted in blueprint.key):
            raise PermanentError(f"{table.label}: column {column.name} of {relation.name} {fault}")
        return column

    mapping = Mapping(
        extract.id,
        relation,
        columns=tuple(map(found, blueprint.line)),
        key=tuple(map(found, blueprint.key)),
        unique=blueprint.unique,
        loose=extract.loose or extract.keying is not Keying.ENFORCED,
        origin=tuple(zip(map(found, blueprint.origin), table.origin.values(), strict=True)),
        removes=table.deletes != "ignore" and not extract.history,
        deleted_at=found(blueprint.deleted_at) if blueprint.deleted_at else None,
        append_only=extract.history,
    )
    if table.owns and isinstance(condition := extract.owned, Between | OneOf):
        column = condition.column if isinstance(condition, Between) else condition.columns[0]
        return replace(mapping, owned=owned(table.owns, mapping.key[extract.key.index(column)]))
    return mapping


def _unsafe(wanted: Wanted, column: Column, *, in_key: bool) -> str | None:
    source, target = wanted.source.type, column.type
    if target.same_as(source):
        return None
    if target.kind is Kind.OTHER and not wanted.chosen:
        return (
            f"is {target.sql}, which may alter the source's {source.sql} unseen. "
            "Give it the source's type, or accept that by naming its type under `types`."
        )
    if not in_key:
        return None
    text = source.kind is Kind.TEXT and target.kind is Kind.TEXT and bool(source.dialect)
    if text and target.loose:
        fault = "ignores letter case, accents or trailing blanks"
    elif text and target.padded and not source.padded:
        fault = "pads values with blanks"
    elif _respells(source, target):
        fault = "reads several spellings as one value"
    elif target.kind is Kind.FLOAT and not target.holds(source) and source.kind is not Kind.FLOAT:
        fault = "rounds numbers"
    elif None not in (source.scale, target.scale) and (target.scale or 0) < min(
        source.scale or 0, 6
    ):
        fault = "keeps fewer digits than the source"
    else:
        return None
    return (
        f"is {target.sql} and {fault}, so it could merge two keys. "
        "Give it a type and collation that tell all the source's keys apart."
    )


def _respells(source: Type, target: Type) -> bool:
    """Whether `y` and `yes`, or 1.5 and 1.50, could become one, with no converter to notice."""
    if source.kind is target.kind:
        return False
    if source.kind not in _FREELY_SPELLED:
        return target.kind is Kind.OTHER
    if target.kind is Kind.DECIMAL:
        return target.scale != 0
    return target.kind not in (Kind.TEXT, Kind.BINARY, Kind.INTEGER, Kind.UUID)
