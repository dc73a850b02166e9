"""One operation in a process of its own, which can be held at a step, frozen or killed."""

import os
import pkgutil
from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from airflow_provider_repl.databases import Endpoint
from airflow_provider_repl.errors import PermanentError, TransientError
from airflow_provider_repl.pipeline import Pipeline
from airflow_provider_repl.replication.link import Link
from tests.faults import Violation
from tests.faults.sabotage import SABOTAGE
from tests.faults.steps import CUTOVER_STEPS, LAKE_STEPS, OPERATIONS, STEPS
from tests.support.forks import FORKS, preload
from tests.support.interruptions import before
from tests.support.pieces import shrink_pieces

HANG_SECONDS = 180

preload(
    __name__,
    "tests.faults.hosts",
    *(f"sqlalchemy.dialects.{name}" for name in ("postgresql", "mysql", "oracle")),
    *(
        f"airflow_provider_repl.databases.{module}"
        for module in ("postgres.source", "postgres.target", "oracle.source", "mysql.target")
    ),
)


@dataclass(frozen=True)
class Job:
    operation: str
    tables: tuple[str, ...]
    pipeline: dict
    source: Endpoint
    target: Endpoint
    sabotage: str | None = None


@dataclass(frozen=True)
class Outcome:
    kind: str
    """done, transient, permanent or killed"""
    message: str = ""


class Worker:
    def __init__(self, job, step=None):
        self.job, self.step = job, step
        self._outcome = None
        self._pipe, theirs = FORKS.Pipe()
        self._process = FORKS.Process(target=_work, args=(job, step, theirs), daemon=True)
        self._process.start()
        theirs.close()

    def reaches_step(self):
        """Wait until it is held at its step, or has ended before that."""
        message = self._receive()
        self._outcome = message if isinstance(message, Outcome) else None
        return self._outcome is None

    def release(self):
        self._pipe.send("go")

    def signal(self, number):
        os.kill(self._process.pid, number)

    def ends_within(self, seconds):
        return self._pipe.poll(seconds)

    def outcome(self):
        self._outcome = self._outcome or self._receive()
        self._process.join()
        if self._outcome.kind == "killed" and self._process.exitcode >= 0:
            raise Violation(f"The {self.job.operation} crashed; its traceback is above.")
        return self._outcome

    def _receive(self):
        if not self._pipe.poll(HANG_SECONDS):
            self._process.kill()
            raise Violation(f"The {self.job.operation} hangs.")
        try:
            return self._pipe.recv()
        except (EOFError, ConnectionResetError):
            return Outcome("killed")


def _work(job, step, pipe):
    def hold():
        pipe.send("held")
        pipe.recv()

    stack = ExitStack()  # never left: the patches last as long as the process
    shrink_pieces(pytest.MonkeyPatch(), 100)
    if job.sabotage:
        SABOTAGE[job.sabotage]()
    if step:
        at = (STEPS | CUTOVER_STEPS | LAKE_STEPS)[step]
        owner = pkgutil.resolve_name(at.owner) if isinstance(at.owner, str) else at.owner
        stack.enter_context(before(owner, at.function, hold, skip=at.skip))
    pipeline = Pipeline.model_validate(job.pipeline)
    try:
        with Link(pipeline, job.source, job.target) as link:
            OPERATIONS[job.operation](link, pipeline.select(job.tables))
    except TransientError as error:
        pipe.send(Outcome("transient", str(error)))
    except PermanentError as error:
        pipe.send(Outcome("permanent", str(error)))
    else:
        pipe.send(Outcome("done"))
