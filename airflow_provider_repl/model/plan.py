"""What a table's copy must look like, whether or not it exists yet."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from airflow_provider_repl.model.catalog import Column, Relation
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.model.modes import WriteMode
from airflow_provider_repl.model.state import ColumnPrint
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.pipeline.mask_key import MaskKey


@dataclass(frozen=True)
class PlannedColumn:
    """A column that the target's table must have."""

    name: str
    source: Column
    """The source's column, or one of our own. A hashed one has the type of its hashes."""
    key: bool = False
    chosen: str | None = None
    """The type that the pipeline gives it."""


@dataclass(frozen=True)
class TablePlan:
    """What is read from a source table, which columns its copy needs, and how it is written."""

    table: Table
    extract: Extract
    """The columns and rows in scope."""
    mode: WriteMode
    line: tuple[PlannedColumn, ...]
    """The column for each field of a row."""
    key: tuple[PlannedColumn, ...]
    origin: tuple[PlannedColumn, ...]
    deleted_at: PlannedColumn | None
    before: Mapping[str, ColumnPrint] = field(default_factory=dict)
    """The source's columns at the last drain, where waiting changes may still hold those."""
    synced_at: PlannedColumn | None = None
    redacted: tuple[PlannedColumn, ...] = ()
    mask_key: MaskKey | None = None
    versions_view: str | None = None

    @property
    def from_source(self) -> tuple[PlannedColumn, ...]:
        return self.line[: len(self.extract.columns)]

    @property
    def column_prints(self) -> dict[str, ColumnPrint]:
        check = self.mask_key.check if self.mask_key else None
        prints = {
            c.source.name: ColumnPrint.of(c.source, c.name, c.chosen, check)
            for c in self.from_source
        }
        for column in self.extract.columns:
            prints[column.name].hashed_kind = column.type.kind if column.hashed else None
        return prints

    @property
    def origin_values(self) -> dict[str, str]:
        return {c.name: v for c, v in zip(self.origin, self.table.origin.values(), strict=True)}

    @property
    def columns(self) -> list[PlannedColumn]:
        line = list(self.line)
        if self.redacted:  # each goes where the source has it
            places = {column.name: n for n, column in enumerate(self.extract.relation.columns)}
            copied = sorted(
                [*self.from_source, *self.redacted], key=lambda c: places[c.source.name]
            )
            line[: len(self.from_source)] = copied
        return [*line, *self.origin, *filter(None, [self.deleted_at, self.synced_at])]

    @property
    def unfilled(self) -> list[PlannedColumn]:
        """Those that can be added to a loaded table, as NULL is right for its rows."""
        return [*self.redacted, *filter(None, [self.synced_at])]

    @property
    def primary_key(self) -> list[PlannedColumn]:
        return [*self.origin, *self.key] if self.mode.unique else []

    def missing(self, relation: Relation) -> list[PlannedColumn]:
        return [wanted for wanted in self.columns if self.find(wanted, relation) is None]

    def find(self, wanted: PlannedColumn, relation: Relation) -> Column | None:
        column = relation.column(wanted.name)
        # With both "a" and "A" wanted, neither stands in for the other.
        if column and column.name != wanted.name and column.name in {w.name for w in self.columns}:
            return None
        return column
