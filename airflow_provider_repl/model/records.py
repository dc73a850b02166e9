"""The rows of the state tables on the target, other than a table's state itself."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum

from airflow_provider_repl.model.catalog import Row
from airflow_provider_repl.model.checksums import Total
from airflow_provider_repl.model.conditions import Bound, Pages
from airflow_provider_repl.model.types import Type

MOST_REJECTED = 10_000
"""Rows that one drain or chunk sets aside. More mean a wrong column, not a few bad rows."""


class Task(StrEnum):
    """What a chunk does."""

    COPY = "copy"  # stages the source's rows
    RETIRE = "retire"  # stages the target's keys as gone, unless a row is staged for them
    COMPARE = "compare"  # does both, but only where the checksums differ
    NOTHING = "nothing"  # stands in for the chunks of a resync that needs none


@dataclass(frozen=True)
class Findings:
    """What a verify's first look at some rows has found."""

    on_source: Total = field(default_factory=Total)
    on_target: Total = field(default_factory=Total)
    suspects: Sequence[tuple[Row, int, int]] = ()


@dataclass(frozen=True)
class Chunk:
    """Some of a table's rows, which one worker copies or compares in one transaction."""

    number: int
    after: Row | None = None
    upto: Row | None = None
    rows: int | None = None
    """How many the source had. None until it is done."""
    touched_at: datetime | None = None
    """When it was planned or done. A failure erases that."""
    pages: Pages | None = None
    """In place of a range of keys."""
    within: tuple[Bound, ...] = ()
    """Only the rows of these partitions."""
    in_buckets: bool = False
    """Only the rows of its resync's `buckets`."""
    size: int = 0
    """About how many rows it was cut for."""
    task: Task = Task.COPY
    lines: int | None = None
    """How many it added to the copy. Format 1 did not say, as that was always `rows`."""
    findings: Findings | None = None

    @property
    def has_failed(self) -> bool:
        return self.touched_at is None


@dataclass(frozen=True)
class Run:
    """One drain, resync, verify or archive of one table, whether it worked or failed."""

    table_id: str
    pipeline: str
    table_label: str
    action: str
    """drain, resync, verify or archive"""
    started_at: datetime
    seconds: float
    worker: str
    source_instance: str | None = None
    written: int = 0
    removed: int = 0
    differences: int = 0
    lag_seconds: float | None = None
    error: str | None = None

    @property
    def ended_at(self) -> datetime:
        return self.started_at + timedelta(seconds=self.seconds)


@dataclass(frozen=True)
class Activity:
    """One table's drains in one period."""

    table_label: str
    period: int
    rows: int
    """Written and removed."""
    lag_seconds: float | None
    """The longest."""
    failures: int


@dataclass(frozen=True)
class Value:
    """A value of an image in quarantine, and the type whose spelling it has."""

    text: str
    type: Type


@dataclass(frozen=True)
class Rejection:
    """A row in quarantine."""

    key_digest: str
    key: dict[str, str | None]
    column: str | None
    reason: str
    image: dict[str, Value] | None = field(default=None, repr=False)
    """All that a history's row holds but NULLs, by the source's names. Never shown."""
