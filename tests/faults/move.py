"""An application that moves forth and back between two hosts, with a fault in every cutover.

It writes to both all the time, so only the fences keep it right. Whatever either accepts must last.
"""

import re
import time
from collections import deque
from contextlib import ExitStack
from threading import Event

from tests.faults import Violation
from tests.faults.bank import Bank, _Client, _expect
from tests.faults.faults import FAULTS, SIDES
from tests.faults.hosts import HOSTS
from tests.faults.scene import _IMPATIENT, _PATIENT, Scene
from tests.faults.steps import moving
from tests.faults.worker import HANG_SECONDS, Job, Worker
from tests.support.migration import REFUSED, is_fenced

MOVE_FAULTS = ["kill -9", "frozen worker", "rival workers", "full target"] + [
    f"{side} {fault}"
    for side in SIDES
    for fault in ("stopped", "cut", "silent", "commit reply lost")
]
_OVERTAKEN = "has taken the place|made the target's rows final|writes its target no more"
_TABLES = (
    "CREATE TABLE orders (id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY, v integer)",
    "CREATE TABLE totals (id integer PRIMARY KEY, v integer)",
)
_WRITE = "UPDATE totals SET v = v"


class Clerk(_Client):
    def pace(self):
        self.bank.hurried.wait(0.05)

    def work(self, connection):
        try:
            with self.bank.timed(), connection.transaction():
                connection.execute("SET LOCAL synchronous_commit = on")
                order = connection.execute(
                    "INSERT INTO orders (v) VALUES (1) RETURNING *"
                ).fetchone()
                time.sleep(0.01)
                connection.execute("UPDATE totals SET v = v + 1")
        except self.host.driver_error as error:
            if REFUSED not in str(error):
                raise
        else:
            self.bank.orders.add(order)
            self.bank.commits += 1


class Shop(Bank):
    def __init__(self, *hosts):
        self.commits, self.orders, self.violations = 0, set(), []
        self.source = hosts[0]  # whose outages do not count as waits
        self._waits, self.closed, self.hurried = deque(), Event(), Event()
        self.writers = [Clerk(self, host) for host in hosts]
        for host in hosts:
            host.outages = 0
            host.owner.run(*_TABLES)
        hosts[0].owner.run("INSERT INTO totals VALUES (1, 0)")

    @property
    def clients(self):
        return self.writers


class Move(Scene):
    """`source` and `target` change places after each cutover."""

    def __enter__(self):
        with ExitStack() as on_error:
            on_error.push(self)
            hosts = [HOSTS["postgres"](self.directory / name) for name in SIDES]
            self.source, self.target = map(self.enter_context, hosts)
            self.bank, self.name = Shop(*hosts), "forth"
            self._must(self.job("install"))
            self._move()  # from now on, one side is always fenced
            self.enter_context(self.bank.open())
            on_error.pop_all()
        return self

    def job(self, operation, tables=(), *, impatient=False):
        pipeline = moving(self.name) | {"timeouts": _IMPATIENT if impatient else _PATIENT}
        sides = (self.source, pipeline["source"]), (self.target, pipeline["target"])
        endpoints = (host.endpoint(side["conn_id"]) for host, side in sides)
        return Job(operation, (), pipeline, *endpoints, self.sabotage)

    def play(self, name, step):
        fault = FAULTS[name]
        job = self.job("cutover", impatient=fault.impatient)
        strike = fault.strike(self, job)
        next(strike)
        try:
            strike.send(self._held(job, step))
        except StopIteration as end:
            outcomes = end.value
        for outcome in outcomes:
            if outcome.kind == "permanent" and not re.search(_OVERTAKEN, outcome.message):
                raise Violation(f"An error that does not fit the fault: {outcome.message}")
        if self.random.random() < 0.5:
            aborted = self.retried(self.job("abort"))
            if aborted.kind == "done":
                self._expect_open(self.source)
            elif "past its swap" not in aborted.message:
                raise Violation(f"The abort failed: {aborted.message}")
        self._move()
        self._feed()
        self._audit()
        return outcomes

    def _held(self, job, step):
        for _ in range(5):  # a short timeout can run out on a busy machine
            if (worker := Worker(job, step)).reaches_step():
                return worker
        raise Violation(f"The step was never reached: {worker.outcome()}")

    def _move(self):
        self._must(self.job("cutover"))
        self._expect_open(self.target)
        self.source, self.target = self.target, self.source
        self.name = moving(self.name)["cutover"]["way_back"]

    def _expect_open(self, wanted):
        found = [h for h in (self.source, self.target) if not is_fenced(h.database, _WRITE)]
        if found != [wanted]:
            raise Violation(f"Open for writes: {[host.directory.name for host in found]}")

    def _feed(self):
        if not self.bank.await_commits(3, HANG_SECONDS):
            raise Violation(f"The application cannot write. {self.bank.violations[:1]}")

    def _audit(self):
        with self.bank.quiet():
            self._must(self.job("drain"))
            if self.bank.violations:
                raise Violation("\n".join(self.bank.violations[:5]))
            orders = self.source.database.rows("orders")
            _expect("the orders that were accepted", self.bank.orders & {*orders}, self.bank.orders)
            for host in (self.source, self.target):
                _expect("orders", host.database.rows("orders"), orders)
                _expect("totals", host.database.rows("totals"), [(1, len(orders))])
