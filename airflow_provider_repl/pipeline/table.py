"""One table of a pipeline, and the options that shape its replica."""

import re
from collections import Counter
from datetime import timedelta
from decimal import Decimal, InvalidOperation
from typing import Literal, Self

from pydantic import Field, model_validator

from airflow_provider_repl.pipeline.values import (
    Choice,
    Count,
    Duration,
    Many,
    Mistake,
    Model,
    PositiveDuration,
    Text,
)


class Owns(Model):
    """The keys that this side writes: a range, both ends included, or a list of values."""

    column: Text
    between: tuple[str, str] | None = None
    values: Many[str] | None = Field(default=None, alias="in")

    @model_validator(mode="after")
    def _one_set_of_keys(self) -> Self:
        if (self.between is None) == (self.values is None):
            raise Mistake("Give either between: [low, high] or in: [value, ...].")
        if self.values == ():
            raise Mistake("This owns no key. List at least one value.", "in")
        if any(low > high for low, high in self._ranges()):
            raise Mistake("This range is empty. Put its low end first.", "between")
        return self

    def overlaps(self, other: "Owns") -> bool:
        """Whether both surely own some key. Only a database can order text, so that is left."""
        if self.column.casefold() != other.column.casefold():
            return False
        if set(self.between or self.values or ()) & set(other.between or other.values or ()):
            return True
        theirs = other._ranges()
        return any(
            low <= end and start <= high for low, high in self._ranges() for start, end in theirs
        )

    def _ranges(self) -> list[tuple[Decimal, Decimal]]:
        """The owned keys as ranges of numbers; none if they are not numbers."""
        ends = [self.between] if self.between else [(value, value) for value in self.values or ()]
        try:
            ranges = [(Decimal(low), Decimal(high)) for low, high in ends]
        except InvalidOperation:
            return []
        return [(low, high) for low, high in ranges if low.is_finite() and high.is_finite()]


class TableOptions(Model):
    """What can be said of a table besides its name, and so what `defaults` takes."""

    schema_name: Text | None = Field(default=None, alias="schema")
    target_table: Text | None = None
    key: Many[Text] = ()
    where: Text | None = None
    exclude: Many[Text] = ()
    rename: dict[Text, Text] = Field(default_factory=dict)
    types: dict[Text, Text] = Field(default_factory=dict)
    origin: dict[Text, Text] = Field(default_factory=dict)
    owns: Owns | None = None
    mode: Choice[Literal["mirror", "history"]] = "mirror"
    deletes: Choice[Literal["apply", "flag", "ignore"]] = "apply"
    on_bad_row: Choice[Literal["fail", "quarantine"]] = "fail"
    on_gap: Choice[Literal["resync", "fail"]] = "resync"
    on_nul: Choice[Literal["bad_row", "strip"]] = "bad_row"
    copy_indexes: bool = False
    columns: Many[Text] = ()
    mask: dict[Text, Choice[Literal["hash", "redact"]]] = Field(default_factory=dict)
    synced_at: bool = False
    versions_view: Text | None = None
    capture: Choice[Literal["trigger", "compare"]] = "trigger"
    changed_at: Text | None = None
    compare_every: PositiveDuration | None = None


class Table(TableOptions):
    """A source table. Without `schema` it is in the source's; without `target_table` the
    target's table is named after it. The string "crm.customers" stands for schema and name.
    """

    name: Text

    @property
    def label(self) -> str:
        """The name that people, tasks and stored state know this table by."""
        return f"{self.schema_name}.{self.name}" if self.schema_name else self.name

    @property
    def lags_by(self) -> str | None:
        """The option, if any, by which a drain leaves some changes for a later one."""
        return "changed_at" if self.changed_at else "compare_every" if self.compare_every else None

    def __hash__(self) -> int:
        return hash(self.label)

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, entry: object) -> object:
        return split_name(entry) if isinstance(entry, str) else entry

    @model_validator(mode="after")
    def _has_meaning(self) -> Self:
        refuse_what_has_no_meaning(self)
        return self


def refuse_what_has_no_meaning(table: TableOptions) -> None:
    _key_and_mode_agree(table)
    _columns_and_masks_agree(table)
    _options_suit_the_capture(table)


def _key_and_mode_agree(table: TableOptions) -> None:
    # Names that differ only by letter case may be two columns: the catalog settles those.
    owned = [table.owns.column] if table.owns else []
    for column in (*table.key, *owned):
        if column in table.exclude:
            raise Mistake(
                f"{column!r} is part of the key, which finds the row on the target, "
                "so it cannot be excluded.",
                "exclude",
            )
    if (
        table.owns
        and table.key
        and table.owns.column.casefold() not in map(str.casefold, table.key)
    ):
        raise Mistake(f"Choose a column of the key: {', '.join(table.key)}.", "owns", "column")
    if table.mode == "history" and (table.owns or table.deletes != "apply"):
        option = "owns" if table.owns else "deletes"
        raise Mistake(
            f"mode: history records every change, so {option} has no meaning. Remove one.",
            option,
        )
    code = re.sub(r"'[^']*'|--.*", "", table.where or "") if table.mode == "history" else ""
    for column in (*table.exclude, *(c for c, how in table.mask.items() if how == "redact")):
        if re.search(rf"(?i)(?<!\w){re.escape(column)}(?![\w(])", code):
            raise Mistake(
                f"A history filters what it logs, and never logs the excluded {column!r}.",
                "where",
            )
    for column in _repeated(*table.key):
        raise Mistake(f"{column!r} is listed twice. Remove one.", "key")
    for column in _repeated(*table.rename.values(), *table.origin):
        raise Mistake(f"Two target columns would be called {column!r}. Change one.", "rename")


def _columns_and_masks_agree(table: TableOptions) -> None:
    if table.columns and table.exclude:
        raise Mistake("Give either columns or exclude. Remove one.", "columns")
    for column in _repeated(*table.columns):
        raise Mistake(f"{column!r} is listed twice. Remove one.", "columns")
    for column in (*table.key, *([table.owns.column] if table.owns else [])):
        if table.mask.get(column) == "redact":
            raise Mistake(
                f"{column!r} is part of the key, which finds the row on the target, "
                "so it cannot be redacted. Use hash.",
                *("mask", column),
            )
    for option, name in (
        ("owns", table.owns and table.owns.column),
        ("changed_at", table.changed_at),
    ):
        if name and name.casefold() in map(str.casefold, table.mask):
            raise Mistake(f"{name!r} is masked. Choose another column.", option)
    if table.versions_view and table.mode != "history":
        raise Mistake("This is a view over a history. Add mode: history.", "versions_view")


def _options_suit_the_capture(table: TableOptions) -> None:
    if table.capture == "compare" and table.mode == "history":
        raise Mistake(
            "A history needs every change, which only triggers see. Use capture: trigger.",
            "capture",
        )
    if table.capture == "compare" and table.owns:
        raise Mistake("Two-way replication needs triggers. Use capture: trigger.", "capture")
    if table.changed_at and table.capture != "compare":
        raise Mistake(
            "Triggers need no such column. Remove it, or add capture: compare.", "changed_at"
        )
    if table.compare_every and table.capture != "compare":
        raise Mistake("Remove this, or add capture: compare.", "compare_every")


_NOT_FOR_ARCHIVES = {
    "where": "Put the condition in move_where.",
    "owns": "Put the condition in move_where.",
    "exclude": "The excluded values would be deleted without a copy. Write exclude: [].",
    "columns": "The other columns would be deleted without a copy. Write columns: [].",
    "mask": "The masked values would be deleted without a copy. Write mask: {}.",
    "mode": "An archive captures no changes. Remove it.",
    "capture": "An archive captures no changes. Remove it.",
    "synced_at": "An archive never changes a row. Remove it.",
    "deletes": "An archive captures no changes. Remove it.",
    "on_gap": "An archive captures no changes. Remove it.",
    "on_nul": "The stripped characters would be deleted without a copy. Remove it.",
    "on_bad_row": "A rejected row stops the archive and stays on the source. Remove it.",
}


class ArchiveTable(Table):
    """A table whose rows matching `move_where` move to the target, `batch_rows` at a time."""

    move_where: Text
    batch_rows: Count = 5000
    pause: Duration = timedelta(0)

    __hash__ = Table.__hash__

    @model_validator(mode="after")
    def _refuse_options_of_capture(self) -> Self:
        for option, remedy in _NOT_FOR_ARCHIVES.items():
            if getattr(self, option) != Table.model_fields[option].get_default(
                call_default_factory=True
            ):
                raise Mistake(f"{option} does not apply to an archive. {remedy}", option)
        return self


def why_not_apart(*shares: tuple[dict[str, str], Owns | None]) -> str | None:
    """Say why two writers of a table, each given by `origin` and `owns`, could meet in a row."""
    ours, theirs = ({name.casefold(): v for name, v in origin.items()} for origin, _ in shares)
    (_, owns), (_, other) = shares
    if ours.keys() != theirs.keys():
        return "To share it, both need the same origin columns; otherwise set target_table."
    if ours != theirs:
        return None
    if owns and other:
        return "Some keys are owned by both: make them disjoint." if owns.overlaps(other) else None
    return "Give each its own origin, such as {site: east}, or owns, or target_table."


def split_name(text: str) -> dict[str, str]:
    """Read the short form of a table, `name` or `schema.name`."""
    match text.split("."):
        case [name]:
            return {"name": name}
        case [schema, name] if schema and name:
            return {"schema": schema, "name": name}
    raise Mistake(
        f"{text!r} is neither table nor schema.table. "
        "Where a name itself holds a dot, write {name: ..., schema: ...}."
    )


def _repeated(*names: str) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]
