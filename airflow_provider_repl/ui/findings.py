"""The states that the page shows: a table's health, and what only Airflow knows."""

from dataclasses import dataclass
from enum import Enum, IntEnum

from airflow_provider_repl.replication.table.health import Health


class Level(IntEnum):
    """How a state is coloured."""

    BAD = 0
    WARNING = 1
    BUSY = 2
    NOTICE = 3
    GOOD = 4


class Badge(Enum):
    """Worst first. Each has its level, its name on the page, and the DAG that mends it.

    Every `Health` has one of the same name, and they keep its order.
    """

    UNREACHABLE = Level.BAD, "No answer"
    AIRFLOW_DOWN = Level.BAD, "Not scheduled"
    DAG_BROKEN = Level.BAD, "DAG broken"
    RESYNC_PAUSED = Level.BAD, "DAG paused", "resync"
    SETUP_PAUSED = Level.BAD, "DAG paused", "setup"
    STOPPED = Level.BAD, "Stopped", "resync"
    CUTTING_OVER = Level.BAD, "Cutting over", "cutover"
    FAILING = Level.BAD, "Failing"
    GAP = Level.BAD, "Needs a resync", "resync"
    RUN_FAILED = Level.BAD, "Run failed"
    ARCHIVE_FAILED = Level.WARNING, "Archive failed", "archive"
    DAG_PAUSED = Level.WARNING, "DAG paused", "replicate"
    UNKNOWN = Level.WARNING, "Unknown"
    PAUSED = Level.WARNING, "Capture paused"
    HELD = Level.WARNING, "Held by its group"
    NOT_INSTALLED = Level.WARNING, "Not installed", "setup"
    DIFFERS = Level.WARNING, "Differs", "verify"
    QUARANTINED = Level.WARNING, "Quarantined", "verify"
    UNVERIFIED = Level.WARNING, "Verify failed", "verify"
    BEHIND = Level.WARNING, "Behind", "replicate"
    LEFTOVER = Level.WARNING, "Still captured"
    LOADING = Level.BUSY, "Loading"
    RESYNCING = Level.BUSY, "Resyncing"
    STANDBY = Level.NOTICE, "Standby"
    MOVED = Level.NOTICE, "Moved"
    NOTICE = Level.NOTICE, "Notice"
    OK = Level.GOOD, "OK"

    def __init__(self, level: Level, title: str, dag: str | None = None) -> None:
        self.level = level
        self.title = title
        self.dag = dag
        self.rank = len(type(self).__members__)

    @classmethod
    def of(cls, health: Health) -> "Badge":
        return cls[health.name]


@dataclass(frozen=True)
class Remark:
    """One thing that the page says of a pipeline as a whole."""

    kind: Badge
    message: str
