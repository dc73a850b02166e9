"""What a source must do. Its folder's package `source` offers `connect(endpoint, pipeline)`."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager
from itertools import product

from airflow_provider_repl.databases.archiver import Archiver
from airflow_provider_repl.databases.change_log import ChangeLog
from airflow_provider_repl.databases.database import Database
from airflow_provider_repl.databases.installer import Installer
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.capture import Capture
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.conditions import Bound
from airflow_provider_repl.model.digest import digest
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.model.facts import Fact, Facts, read_bound, split
from airflow_provider_repl.pipeline import Pipeline


class Inspector(ABC):
    """Reads in the source's catalog what its triggers cannot see."""

    @abstractmethod
    def inspect(self, extract: Extract) -> tuple[Facts, str | None]:
        """Return the facts, and the defect that keeps changes from being captured, if any."""

    def gap(self, extract: Extract, before: Facts, after: Facts) -> str | None:
        """Name the fact that shows a change, between two inspections, which the log lacks."""
        return next(self._gaps(extract, before, after), None)

    def touched(self, extract: Extract, before: Facts, after: Facts) -> list[Bound] | None:
        """Return the bounds of the partitions that had gaps. None if any gap went further."""
        bounds: dict[str, None] = {}
        for gap in self._gaps(extract, before, after):
            partitions = self._partitions_behind(gap, before, after)
            if partitions is None:
                return None
            for partition, facts in product(partitions, (before, after)):
                if partition in facts:
                    bounds[facts.get(Fact.BOUND.about(split(partition)[1]), "")] = None
        return None if "" in bounds else [*map(read_bound, bounds)]

    def _gaps(self, extract: Extract, before: Facts, after: Facts) -> Iterator[str]:
        for fact in {**after, **before}:
            old, new = before.get(fact), after.get(fact)
            changed = old != new and split(fact)[0] is not Fact.BOUND
            if changed and not self._is_harmless(extract, fact, old, new):
                yield fact

    def _partitions_behind(self, gap: str, before: Facts, after: Facts) -> list[str] | None:
        """Name the facts of the only partitions that a gap can concern, if it is so confined."""
        return [gap] if split(gap)[0] in (Fact.PARTITION, Fact.PARTITION_SEGMENT) else None

    @abstractmethod
    def _is_harmless(self, extract: Extract, fact: str, old: str | None, new: str | None) -> bool:
        """Whether a fact could change like this with every row still accounted for."""

    def missed_writes(self, capture: Capture) -> bool:
        """Whether a trigger let a write go ahead that it could not log."""
        return False

    def await_uncaptured(self, extract: Extract, before: Facts, now: Facts) -> None:  # noqa: B027
        """Wait for transactions that wrote while a trigger was off, if one can outlast that."""


class Source(Database):
    """A database whose tables are captured, in four parts that can be written one at a time."""

    log: ChangeLog
    installer: Installer
    inspector: Inspector
    archiver: Archiver
    pipeline: Pipeline
    log_schema: str

    @abstractmethod
    def is_registered_in(self, log_schema: str, capture_id: str) -> bool:
        """Whether the pipeline has this capture in a schema other than its present one."""

    @abstractmethod
    def captures(self, ids: Collection[str] | None = None) -> dict[str, Capture]:
        """Return these of the pipeline's captures, or all, by id."""

    @abstractmethod
    def advise_on_reading(self, extract: Extract) -> list[Advice]:
        """Report what would keep a plain read of a table from giving all its rows as they are."""

    def capture(self, capture_id: str) -> Capture | None:
        return self.captures([capture_id]).get(capture_id)

    def capture_id(self, table: Name) -> str:
        return digest([self.pipeline.name, table.schema, table.name], 12)

    def reading(self, table: Name) -> AbstractContextManager[None]:
        return self.log.snapshot([table])
