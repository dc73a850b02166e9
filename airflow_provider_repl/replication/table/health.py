"""What can be said of a table's health. `diagnose` says it; everything else only shows it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from enum import StrEnum

from airflow_provider_repl.errors import ReplError, cause_and_remedy
from airflow_provider_repl.model.capture import Capture
from airflow_provider_repl.model.records import Rejection, Run
from airflow_provider_repl.model.state import State
from airflow_provider_repl.pipeline import Table


class Health(StrEnum):
    """Worst first."""

    STOPPED = "stopped"  # a person must act
    CUTTING_OVER = "cutting over"  # a cutover has begun its window, and has not ended
    FAILING = "failing"  # a drain, load or resync failed, and has made no progress since
    GAP = "gap"  # a resync is needed, and the next drain starts it
    UNKNOWN = "unknown"  # a database did not answer
    PAUSED = "paused"  # capture is off
    HELD = "held"  # another table of its group cannot drain
    NOT_INSTALLED = "not installed"
    DIFFERS = "differs"  # a verify found differences
    QUARANTINED = "quarantined"  # the target would not take some rows
    UNVERIFIED = "unverified"  # the last verify ended in an error
    BEHIND = "behind"  # changes wait for too long, or too many do
    LOADING = "loading"
    RESYNCING = "resyncing"  # and not draining meanwhile
    STANDBY = "standby"  # a way back, before the cutover that starts it
    MOVED = "moved"  # it has been cut over
    OK = "ok"

    @property
    def rank(self) -> int:
        return list(Health).index(self)


CLOSED = (Health.STANDBY, Health.MOVED)
"""States in which the pipeline has no work, because of a cutover."""
_RESTING = (Health.PAUSED, Health.HELD, Health.LOADING, Health.RESYNCING, *CLOSED)
_WAITING = (*_RESTING, Health.CUTTING_OVER)
"""States that no drain of this table would end."""
_CHOSEN = (*_RESTING, Health.NOT_INSTALLED)
"""States that a person asked for, or that another table answers for."""


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong with a table, and what ends it."""

    health: Health
    code: str
    """Printed for monitors, so it never changes. docs/health.md lists the codes."""
    cause: str
    remedy: str
    error: ReplError | None = field(default=None, compare=False)
    """What a drain raises, if this keeps the table from draining."""
    alert: bool = False
    """The pipeline's `backlog` settings ask to be told of it."""

    @classmethod
    def of(cls, health: Health, code: str, error: ReplError | str) -> "Problem":
        """Read one of our messages, which give the cause and then the remedy."""
        raised = error if isinstance(error, ReplError) else None
        return cls(health, code, *cause_and_remedy(error), raised)

    def __str__(self) -> str:
        return f"{self.cause}. {self.remedy}".rstrip()


@dataclass(frozen=True)
class TableHealth:
    """All that is known of one table, from whichever of its databases answered."""

    table: Table
    problems: tuple[Problem, ...] = ()
    """Worst first."""
    notices: tuple[Problem, ...] = ()
    """Worth knowing, though the table is well."""
    waiting: int = 0
    counted: bool = False
    """If not, the source did not say how many changes wait."""
    exact: bool = True
    """If not, more than `waiting` changes wait."""
    age: timedelta | None = None
    chore: str | None = None
    """What a drain would do here even with an empty log."""
    can_wait: bool = False
    """Its chore comes with every run, so it is no reason to start one."""
    capture: Capture | None = None
    state: State | None = None
    last: Mapping[str, Run] = field(default_factory=dict)
    """The latest run that worked, by action."""
    last_error: Run | None = None
    """The error that holds up delivery, or else the latest."""
    quarantined: Sequence[Rejection] = ()
    chunks: tuple[int, int] | None = None
    """Done and in all, while it is being copied."""

    @property
    def health(self) -> Health:
        return self.problems[0].health if self.problems else Health.OK

    @property
    def problem(self) -> str | None:
        return str(self.problems[0]) if self.problems else None

    @property
    def obstacle(self) -> Problem | None:
        """What keeps the table from draining."""
        return next((problem for problem in self.problems if problem.error), None)

    @property
    def alerts(self) -> list[str]:
        return [str(problem) for problem in self.problems if problem.alert]

    @property
    def needs_attention(self) -> bool:
        return any(problem.alert or problem.health not in _CHOSEN for problem in self.problems)

    def is_due(self, min_rows: int = 1, max_wait: timedelta | None = None) -> bool:
        """Whether a drain would deliver something, start a resync, or fail with a remedy."""
        if self.obstacle and self.obstacle.health is not Health.UNKNOWN:
            return self.obstacle.health not in _WAITING
        overdue = max_wait is not None and self.age is not None and self.age >= max_wait
        return self.waiting >= max(min_rows, 1) or overdue or self.chore is not None

    def having(self, *problems: Problem) -> "TableHealth":
        ranked = sorted([*self.problems, *problems], key=lambda problem: problem.health.rank)
        return replace(self, problems=tuple(ranked))
