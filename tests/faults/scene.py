"""A bank replicated between two hosts, on which faults are played one after another."""

import random
import re
import time
from contextlib import ExitStack
from functools import partial

from airflow_provider_repl.pipeline import Pipeline
from airflow_provider_repl.replication.link import Link
from tests.faults import Violation
from tests.faults.bank import PIPELINE, Bank
from tests.faults.faults import FAULTS
from tests.faults.hosts import HOSTS
from tests.faults.worker import HANG_SECONDS, Job, Worker
from tests.support.words import Untrue, check_words

_IMPATIENT = {"lock": "1s", "idle": "1s", "statement": "2s"}
_PATIENT = {"idle": "40s", "statement": "40s"}


class Scene(ExitStack):
    faults, pipeline, hosts, bank_class = FAULTS, PIPELINE, HOSTS, Bank

    def __init__(self, kinds, directory, seed):
        super().__init__()
        self.kinds, self.directory, self.seed = kinds, directory, seed
        self.random = random.Random(seed)
        self.sabotage = None

    def __enter__(self):
        with ExitStack() as on_error:
            on_error.push(self)
            self.source = self.enter_context(self.hosts[self.kinds[0]](self.directory / "source"))
            self.target = self.enter_context(self.hosts[self.kinds[1]](self.directory / "target"))
            self.bank = self.bank_class(self.source, self.target, self.seed)
            self._must(self.job("install"))
            self.enter_context(self.bank.open())
            self._feed()
            if self.pipeline["archive"]:
                self._must(self.job("archive"))
            on_error.pop_all()
        return self

    def job(self, operation, tables=(), *, impatient=False):
        pipeline = self.pipeline | {"timeouts": _IMPATIENT if impatient else _PATIENT}
        endpoints = self.source.endpoint("source"), self.target.endpoint("target")
        return Job(operation, tuple(tables), pipeline, *endpoints, self.sabotage)

    def retried(self, job):
        """Retry as Airflow would, until the job works or needs a person."""
        deadline, pause = time.monotonic() + HANG_SECONDS, 0.05
        while (outcome := Worker(job).outcome()).kind == "transient":
            if time.monotonic() > deadline:
                raise Violation(f"The {job.operation} never recovers: {outcome.message}")
            time.sleep(pause := min(2 * pause, 1))
        return outcome

    def play(self, name, step):
        """Strike at a step, recover and audit. Return what the workers said meanwhile."""
        fault, operation = self.faults[name], step.partition(":")[0]
        tables = ["tellers" if operation == "install" else "money"]
        job = self.job(operation, tables, impatient=fault.impatient)
        if operation == "install":
            self._forget_tellers()
        strike = fault.strike(self, job)
        next(strike)
        try:
            strike.send(self._held(job, step))
        except StopIteration as end:
            outcomes = end.value
        with self.bank.quiet():
            self.check_words(rewound=fault.rewinds)
        outcomes += self._recover(fault, self.job(operation, tables))
        for outcome in outcomes:
            if outcome.kind == "permanent" and not re.search(fault.loud or "$^", outcome.message):
                raise Violation(f"An error that does not fit the fault: {outcome.message}")
        return outcomes

    def check_words(self, *, stuck=(), rewound=False):
        """Hold what the product says against the bank's comparison. The writers must be quiet."""
        job, compare = self.job("status"), partial(self.bank.compare, rewound=rewound)
        try:
            with self._link(job) as link:
                return check_words(link, self.target.database, compare, stuck=stuck)
        except Untrue as error:
            raise Violation(str(error)) from None

    def _link(self, job):
        return Link(Pipeline.model_validate(job.pipeline), job.source, job.target)

    def _held(self, job, step):
        for _ in range(20):
            self._feed()
            worker = Worker(job, step)
            if worker.reaches_step():
                self.bank.await_commits(2, 10 if self.sabotage else 0.2)
                return worker
            # A short timeout can run out on a busy machine, and a writer can hold every event.
            if worker.outcome().kind == "permanent":
                break
            if job.operation == "install":
                self._forget_tellers()
        raise Violation(f"The step was never reached: {worker.outcome()}")

    def _feed(self):
        if not self.bank.await_commits(3, HANG_SECONDS):
            raise Violation(f"The application cannot write. {self.bank.violations[:1]}")
        self.bank.age_events()

    def _forget_tellers(self):
        self._must(self.job("uninstall", ["tellers"]))
        self.target.database.run("DROP TABLE IF EXISTS tellers")

    def _recover(self, fault, job):
        """Only a fault that turns back time gets a person's help, and only when that is asked."""
        outcomes = [self.retried(job)]
        with self.bank.quiet():
            if job.operation == "archive" or (fault.rewinds and self.pipeline["archive"]):
                outcomes.append(last := self.retried(self.job("archive")))
                if last.kind == "permanent" and fault.rewinds:
                    self.bank.mend_events()
                    self.source.database.run(last.message.partition("go on with: ")[2])
                    self.bank.age_events()
                    self._must(self.job("archive"))
                self.bank.audit_events()
            outcomes.append(last := self.retried(self.job("drain")))
            if last.kind == "permanent" and fault.rewinds:
                if self.check_words(rewound=True).all_is_well:
                    raise Violation(f"The page says that all is well, after: {last.message}")
                self._must(self.job("rebind"))
            try:
                self.bank.audit(rewound=fault.rewinds)
            except Violation as wrong:  # rows that wait behind an error must not pass for lost
                said = [each.message for each in outcomes if each.kind == "permanent"]
                raise Violation(f"{wrong}. The retries' errors: {said or 'none'}") from None
            words = self.check_words(rewound=fault.rewinds)
            for name in words.tables:
                if not words.is_delivered(name):
                    raise Violation(f"All is delivered. {words.describe(name)}")
        return outcomes

    def _must(self, job):
        if (outcome := self.retried(job)).kind != "done":
            raise Violation(f"The {job.operation} failed: {outcome.message}")
