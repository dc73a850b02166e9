"""What is read from one source table, and how its changes are recognised."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from airflow_provider_repl.model.catalog import Column, Name, Relation
from airflow_provider_repl.model.conditions import Condition, Verbatim
from airflow_provider_repl.model.digest import digest


class Keying(StrEnum):
    """How far the key that the triggers log can be trusted to tell rows apart."""

    ENFORCED = "enforced"  # the source guarantees one row for each key, and no NULL
    DECLARED = "declared"  # the user says so, and we check
    NONE = "none"  # rows may share a key, NULLs too; all that do are replaced together


@dataclass(frozen=True)
class Extract:
    """The columns and rows of a source table that are replicated, and the key that is logged."""

    id: str
    """Identifies this table in this pipeline, on the source and on the target."""
    relation: Relation
    columns: tuple[Column, ...]
    key: tuple[Column, ...]
    keying: Keying
    where: str | None = None
    owned: Condition | None = None
    """Over one column of the key. Changes to other keys are passed over."""
    history: bool = False
    skip_users: tuple[str, ...] = ()
    former: tuple[Column, ...] = ()
    """Dropped or renamed since the last drain. A history's waiting images may hold them."""
    closed: bool = False
    """A column that the table gains is left out."""
    redacted: tuple[Column, ...] = ()
    """Left out too, though the target has a column for each."""

    @property
    def table(self) -> Name:
        return self.relation.name

    @property
    def logged(self) -> tuple[Column, ...]:
        """The columns that the trigger names."""
        return self.columns if self.history else self.key

    @property
    def conditions(self) -> list[Condition]:
        """Which rows belong on the target."""
        return [*([Verbatim(self.where)] if self.where else []), *filter(None, [self.owned])]

    @property
    def has_hashed(self) -> bool:
        return any(column.hashed for column in self.columns)

    @property
    def has_hashed_key(self) -> bool:
        """If so, no key of the target tells which row of the source it stands for."""
        return any(column.hashed for column in self.key)

    @property
    def loose(self) -> bool:
        return any(column.type.loose for column in self.key)

    @cached_property
    def layout(self) -> str:
        """Changes when waiting log rows would lose their meaning. A history's never do."""
        return digest("history" if self.history else [(c.name, c.type.kind) for c in self.key])
