"""Reducing a table's rows to sums, inside the database."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.checksums import Field, Recipe, Total
from airflow_provider_repl.model.conditions import Condition


class Checksums(ABC):
    """Hashes rows as `model/checksums.py` lays down."""

    short_strings: ClassVar[bool] = False
    """Whether a whole row may be too long to be one string here."""

    @property
    def native(self) -> str | None:
        """Equal for two databases that hash the same types alike in their own way."""
        return None

    @property
    def has_md5(self) -> bool:
        return True

    @abstractmethod
    def spells(self, field: Field) -> bool:
        """If not, the table is compared by its rows."""

    @abstractmethod
    def sums(
        self, table: Name, recipe: Recipe, buckets: int, conditions: Sequence[Condition]
    ) -> dict[int, Total]:
        """Sort rows into about so many buckets, and total each that has any, by its label."""
