"""Applies a table's options to what the source's catalog says of it."""

from collections.abc import Sequence
from dataclasses import replace

from airflow_provider_repl.errors import BadRow, PermanentError
from airflow_provider_repl.model.catalog import Column, Relation
from airflow_provider_repl.model.conditions import owned
from airflow_provider_repl.model.extract import Extract, Keying
from airflow_provider_repl.model.types import Kind
from airflow_provider_repl.pipeline import Owns, Table
from airflow_provider_repl.pipeline.match import MatchedTable
from airflow_provider_repl.pipeline.names import suggest
from airflow_provider_repl.replication.link import Link

# Every database finds two of these equal exactly when the others do.
_COMPARES_ALIKE = {Kind.BOOLEAN, Kind.INTEGER, Kind.DECIMAL, Kind.TEXT, Kind.BINARY, Kind.UUID}
_COMPARES_ALIKE |= {Kind.DATE, Kind.TIME, Kind.TIMESTAMP, Kind.INSTANT}
# A log row of many more could outgrow a page, and fail the application's write.
_MOST_TWIN_COLUMNS = 200


def read_extract(link: Link, table: Table) -> Extract:
    name = link.names.on_source(table)
    catalog = link.source.catalog
    relation = catalog.describe(name)
    if relation is None and table.capture == "compare":
        relation = catalog.describe_view(name)
    if relation is None:
        raise PermanentError(f"{name} is gone from the source. Remove it from the pipeline.")
    masks = by_column(table, relation, "mask")
    relation = _with_hashed(relation, masks)
    left_out = _left_out(table, relation)
    redacted = tuple(c for c in relation.columns if masks.get(c.name) == "redact")
    columns = tuple(c for c in relation.columns if c not in left_out and c not in redacted)
    if not columns:
        raise PermanentError(f"{table.label}: its options leave no column to copy. Correct them.")
    key, keying = _choose_key(table, relation, columns)
    for column in key:
        if column not in columns:
            way = "left out of `columns`" if table.columns else "excluded"
            raise PermanentError(
                f"{table.label}: {column.name} is part of the key, which finds the row on the "
                f"target, so it cannot be {'redacted' if column in redacted else way}."
            )
    if table.capture == "trigger":
        _refuse_unloggable(table, columns if table.mode == "history" else key, key)
    owns = table.owns
    if keying is Keying.NONE:
        _refuse_options_of_keys(table)
    return Extract(
        link.source.capture_id(name),
        relation,
        columns,
        key,
        keying,
        where=table.where,
        owned=owned(owns, _owned_column(table, owns, relation, key)) if owns else None,
        history=table.mode == "history",
        skip_users=link.pipeline.skip_users,
        closed=bool(table.columns),
        redacted=tuple(column for column in redacted if column not in left_out),
    )


def _with_hashed(relation: Relation, masks: dict[str, str]) -> Relation:
    if not masks:
        return relation
    columns = (replace(c, hashed=masks.get(c.name) == "hash") for c in relation.columns)
    return replace(relation, columns=tuple(columns))


def _left_out(table: Table, relation: Relation) -> list[Column]:
    option = "columns" if table.columns else "exclude"
    named = [column for column, _ in _named(table, relation, option)]
    return [c for c in relation.columns if c not in named] if table.columns else named


def _refuse_unloggable(table: Table, logged: Sequence[Column], key: Sequence[Column]) -> None:
    if unseen := [column for column in logged if not column.loggable]:
        remedy = "Choose another `key`" if unseen[0] in key else "Add it to `exclude`"
        raise PermanentError(
            f"{table.label}: column {unseen[0].name} is virtual, so no trigger can log it. "
            f"{remedy}, or make it a stored column."
        )


def _refuse_options_of_keys(table: Table) -> None:
    options = {
        "owns": table.owns,
        "deletes: flag": table.deletes == "flag",
        "synced_at": table.synced_at and table.mode == "mirror",
        "versions_view": table.versions_view,
        "changed_at": table.changed_at,
    }
    for option in filter(options.get, options):
        raise PermanentError(f"{table.label}: {option} needs a key. Declare one with `key`.")


def find_column(table: Table, relation: Relation, name: str, option: str) -> Column:
    if column := relation.column(name):
        return column
    hint = suggest(name, [column.name for column in relation.columns])
    raise PermanentError(f"{table.label}: {option} names {name!r}, which is not a column. {hint}")


def by_column(table: Table, relation: Relation, option: str) -> dict[str, str]:
    """Return `rename`, `types` or `mask`, keyed by the catalog's names."""
    choices: dict[str, str] = getattr(table, option)
    return {column.name: choices[name] for column, name in _named(table, relation, option)}


def _named(table: Table, relation: Relation, option: str) -> list[tuple[Column, str]]:
    """Find the columns that an option names. Not every table of a `match` has them all."""
    names = getattr(table, option)
    if isinstance(table, MatchedTable):
        return [
            (column, name)
            for name in names
            for column in relation.columns
            if column.name.casefold() == name.casefold()
        ]
    return [(find_column(table, relation, name, option), name) for name in names]


def _choose_key(
    table: Table, relation: Relation, columns: tuple[Column, ...]
) -> tuple[tuple[Column, ...], Keying]:
    def named(names: Sequence[str]) -> tuple[Column, ...]:
        return tuple(find_column(table, relation, name, "key") for name in names)

    enforced = [
        named(index.columns)
        for index in sorted(relation.indexes, key=lambda i: (not i.primary, len(i.columns), i.name))
        if index.unique and index.plain and not any(c.nullable for c in named(index.columns))
    ]
    if table.key:
        key = named(table.key)
        is_enforced = any(set(candidate) <= set(key) for candidate in enforced)
        is_enforced &= not any(column.nullable for column in key)
        return key, Keying.ENFORCED if is_enforced else Keying.DECLARED
    for key in enforced:
        if relation.primary_key or set(key) <= set(columns):
            return key, Keying.ENFORCED
    return _key_of_twins(table, relation, columns), Keying.NONE


def _key_of_twins(
    table: Table, relation: Relation, columns: tuple[Column, ...]
) -> tuple[Column, ...]:
    """Any columns will do, as all rows that share them are replaced; more replace fewer rows."""
    retyped = by_column(table, relation, "types")
    comparable = tuple(
        c for c in columns if c.loggable and not c.type.large and c.name not in retyped
    )
    safest = tuple(
        column
        for column in comparable
        if column.type.kind in _COMPARES_ALIKE
        and (column.type.kind is Kind.DECIMAL or (column.type.scale or 0) <= 6)
    )
    if not comparable:
        raise PermanentError(
            f"{table.label} has no key, and no column that SQL can compare. Add a primary key."
        )
    plain = tuple(column for column in safest if not column.hashed)
    return (plain or safest or comparable)[:_MOST_TWIN_COLUMNS]


def _owned_column(table: Table, owns: Owns, relation: Relation, key: Sequence[Column]) -> Column:
    column = find_column(table, relation, owns.column, "owns")
    if column not in key:
        names = ", ".join(column.name for column in key)
        raise PermanentError(f"{table.label}: owns must name a column of the key: {names}.")
    return column


def try_conditions(link: Link, table: Table, extract: Extract) -> None:
    """Have the source parse `where` and `owns`, without reading a row."""
    for condition in extract.conditions:
        try:
            link.source.reader.try_reading(extract.table, extract.key, [condition])
        except PermanentError as error:
            option = "owns" if condition is extract.owned else "where"
            cause = error.reason if isinstance(error, BadRow) else str(error).removesuffix(".")
            raise PermanentError(
                f"{table.label}: the source refuses its `{option}`: {cause}. Correct it."
            ) from None
