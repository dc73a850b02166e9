"""What a cutover keeps in a table's state, and the objects that it handles on a database."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from pydantic import BaseModel

from airflow_provider_repl.model.catalog import Name

MARK = "cutover_"
"""Begins the mark on the log rows that are kept for a cutover. A resync's is its id."""


class CutoverStage(StrEnum):
    """How far a table has come in a cutover. `status --json` prints these."""

    PREPARING = "preparing"  # changed keys are kept, and every row is being compared
    PREPARED = "prepared"  # that comparison found no difference
    FENCED = "fenced"  # the source may refuse writes; an abort still restores everything
    SWAPPED = "swapped"  # the target's rows are final, and the cutover can only be finished
    MOVED = "moved"  # it is finished
    STANDBY = "standby"  # of a way back, until the other pipeline's swap


class Baseline(BaseModel):
    """A comparison of every row, which holds for each key that has not changed since it began."""

    id: str
    marks: list[str]
    """On the kept keys that are still to be compared. Drains use the last."""
    result: dict[str, Any] | None = None
    """As the report gives it, once the comparison has ended."""
    keys_compared: int = 0
    kept: int = 0
    """The log rows that the source keeps for the cutover, under any mark."""


@dataclass(frozen=True)
class Fence:
    """The triggers that refuse the writes to one table."""

    table: Name
    table_id: str
    attempt: str
    """Each try at a cutover has fences of its own, so that a late worker can lift no newer one."""
    stands: bool = True


class Cutover(BaseModel):
    """A table's part in a cutover, from the fence on."""

    stage: CutoverStage
    since: datetime
    attempt: str = ""
    """The one try that may go on. In a way back, the one that may start it."""
    way_back: str | None = None
    """The name of the pipeline that the swap starts."""
    to_lift: list[Fence] = []
    """What an earlier cutover, the other way, left on the target's table."""
    report: dict[str, Any] | None = None
    """Of the whole pipeline, so only one of its tables has it."""


@dataclass(frozen=True)
class Counter:
    """A sequence, whether it stands alone or numbers an identity column."""

    name: Name
    step: int
    low: int
    high: int
    cycles: bool
    identity: bool
    feeds: tuple[tuple[Name, str], ...]
    """The tables and columns that it is known to fill."""

    def __str__(self) -> str:
        return "{}.{}".format(*self.feeds[0]) if self.identity else str(self.name)
