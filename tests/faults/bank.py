"""The application: writers that move money on the source, and a reader that sums the target.

Nothing here uses the product's code.
"""

import itertools
import random
import time
from collections import Counter, deque
from contextlib import closing, contextmanager
from threading import Event, Lock, Thread

from tests.faults import Violation
from tests.support.words import difference

GROUP = ("checking", "savings")
MIRRORS = (*GROUP, "tellers")
WRITERS, ACCOUNTS, BALANCE = 2, 40, 1000
TOTAL = len(GROUP) * WRITERS * ACCOUNTS * BALANCE

PIPELINE = {
    "name": "bank",
    "source": {"conn_id": "source"},
    "target": {"conn_id": "target"},
    "tables": [*MIRRORS, {"name": "transfers", "mode": "history"}],
    "groups": {"money": [*GROUP, "transfers"]},
    "archive": [
        {"name": "events", "move_where": "id <= (SELECT id FROM horizon)", "batch_rows": 20}
    ],
    "chunk_rows": 50,
}


class _Client(Thread):
    """Repeats `work` on one connection. An error counts unless its host is meant to be out."""

    def __init__(self, bank, host):
        super().__init__(daemon=True)
        self.bank, self.host = bank, host
        self.turn = Lock()

    def run(self):
        while not self.bank.closed.is_set():
            outages = self.host.outages
            try:
                with closing(self.host.database.connect()) as connection:
                    while not self.bank.closed.is_set():
                        self.pace()
                        with self.turn:
                            self.work(connection)
            except Exception as error:  # noqa: BLE001, for the audit to report
                excused = outages % 2 or outages != self.host.outages
                if not (excused and isinstance(error, self.host.driver_error)):
                    self.bank.violations.append(f"{type(self).__name__} failed: {error!r}")
                time.sleep(0.05)


class Writer(_Client):
    """Has accounts of its own, so that any deadlock is the product's doing."""

    def __init__(self, bank, number, seed):
        super().__init__(bank, bank.source)
        self.number, self.random = number, random.Random(f"{seed} {number}")
        self.last = 0

    def pace(self):
        self.bank.hurried.wait(0.3)

    def work(self, connection):
        def run(statement):
            with self.bank.timed():
                return self.host.database.execute(connection, statement)

        def account():
            return f"slot = {self.number * ACCOUNTS + self.random.randrange(ACCOUNTS)}"

        choice, amount, transfer = (
            self.random.choice,
            self.random.randint(1, 99),
            next(self.bank.ids),
        )
        run(f"UPDATE {choice(GROUP)} SET balance = balance - {amount} WHERE {account()}")
        run(f"INSERT INTO transfers VALUES ({transfer}, 0)")
        if self.random.random() < 0.05:
            time.sleep(0.3)  # a long transaction, which commits behind newer ones
        if self.random.random() < 0.3:
            run(f"UPDATE {choice(MIRRORS)} SET id = {transfer} WHERE {account()}")
        run(f"UPDATE {choice(GROUP)} SET balance = balance + {amount} WHERE {account()}")
        run(f"UPDATE tellers SET balance = balance + 1 WHERE {account()}")
        run(f"UPDATE transfers SET amount = {amount} WHERE id = {transfer}")
        run(f"UPDATE events SET touches = touches + 1 WHERE id = {self.last}")
        run(f"INSERT INTO touches SELECT id FROM events WHERE id = {self.last}")
        run(f"INSERT INTO events VALUES ({transfer}, 0)")
        if self.random.random() < 0.1:
            connection.rollback()
        else:
            with self.bank.timed():
                connection.commit()
            self.last = transfer
            self.bank.commits += 1


class Reader(_Client):
    def pace(self):
        time.sleep(0.03)

    def work(self, connection):
        sums = " + ".join(f"(SELECT SUM(balance) FROM {table})" for table in GROUP)
        outages = self.host.outages
        ((total,),) = self.host.database.execute(connection, f"SELECT {sums}")
        connection.rollback()
        if total != TOTAL and outages == self.host.outages and not outages % 2:
            self.bank.violations.append(f"The target's total was {total}, not {TOTAL}.")


class Bank:
    def __init__(self, source, target, seed):
        self.source, self.target = source, target
        source.outages = target.outages = 0
        self.ids = itertools.count(1000)
        self.commits = self.audited = 0
        self.violations = []
        self._waits = deque()
        self.closed, self.hurried = Event(), Event()
        self.writers = [Writer(self, number, seed) for number in range(WRITERS)]
        self.reader = Reader(self, target)
        source.owner.run(
            *(
                f"CREATE TABLE {t} (id integer PRIMARY KEY, slot integer, balance integer)"
                for t in MIRRORS
            ),
            "CREATE TABLE transfers (id integer PRIMARY KEY, amount integer)",
            "CREATE TABLE events (id integer, touches integer)",
            "CREATE TABLE touches (id integer)",
            "CREATE TABLE horizon (id integer)",
            "INSERT INTO horizon VALUES (0)",
        )
        for table in MIRRORS:
            source.owner.insert(table, *((n, n, BALANCE) for n in range(WRITERS * ACCOUNTS)))

    @property
    def clients(self):
        return [*self.writers, self.reader]

    @contextmanager
    def open(self):
        clients = self.clients
        for client in clients:
            client.start()
        try:
            yield
        finally:
            self.closed.set()
            for client in clients:
                client.join(30)

    @contextmanager
    def outage(self, host):
        """The application may fail inside. An odd count means that the host is out."""
        host.outages += 1
        try:
            yield
        finally:
            host.outages += 1

    @contextmanager
    def timed(self):
        """Note how long a writer's statement takes, unless the source is out meanwhile."""
        outages, started = self.source.outages, time.monotonic()
        yield
        if outages == self.source.outages and not outages % 2:
            self._waits.append(time.monotonic() - started)

    def longest_wait(self):
        """In seconds, since the last call."""
        return max((self._waits.popleft() for _ in range(len(self._waits))), default=0)

    @contextmanager
    def quiet(self):
        for writer in self.writers:
            if not writer.turn.acquire(timeout=120):
                raise Violation("The application is blocked.")
        try:
            yield
        finally:
            for writer in self.writers:
                writer.turn.release()

    def await_commits(self, count, seconds):
        """Writers that never rested would take the processor from the faults."""
        goal, deadline = self.commits + count, time.monotonic() + seconds
        self.hurried.set()
        while self.commits < goal and time.monotonic() < deadline:
            time.sleep(0.005)
        self.hurried.clear()
        return self.commits >= goal

    def age_events(self):
        """Let the archive have the events so far, and no later ones, so that it comes to an end."""
        self.source.database.run(f"UPDATE horizon SET id = {next(self.ids)}")

    def audit(self, *, rewound):
        """Compare both sides, with the writers quiet and all delivered.

        :param rewound: a side went back in time, so a change may be missing from the history
        """
        source = self.source.database
        if self.violations:
            raise Violation("\n".join(self.violations[:5]))
        for table in (*MIRRORS, "transfers"):
            if wrong := self.compare(table, rewound=rewound):
                raise Violation(f"{table}: {wrong}")
        for log in self.source.logs():
            _expect(log, source.rows(log), [])
        self.audited = next(self.ids)

    def compare(self, table, *, rewound):
        """Say how a table's copy is wrong, if it is. Of the history, since the last audit."""
        source, target = self.source.database, self.target.database
        if table in MIRRORS:
            return difference(target.rows(table), source.rows(table))
        recent = f"id > {self.audited}"
        made = [
            (transfer, operation, value)
            for transfer, amount in source.rows(f"transfers WHERE {recent}")
            for operation, value in (("insert", 0), ("before", 0), ("after", amount))
        ]
        recorded = target.rows(
            f"transfers WHERE {recent} AND repl_operation <> 'snapshot'",
            "id, repl_operation, amount",
        )
        return difference(recorded, set(recorded) if rewound else made)

    def audit_events(self):
        source, target = self.source.database, self.target.database
        touches = Counter(event for (event,) in source.rows("touches"))
        made = [(event, touches[event]) for (event,) in source.rows("transfers", "id")]
        _expect("the events", source.rows("events") + target.rows("events"), made)

    def mend_events(self):
        """Do what a person would after a restore: put each event back on the source, once."""
        self.target.database.run("DELETE FROM events")
        self.source.database.run(
            "DELETE FROM events",
            "INSERT INTO events SELECT id, (SELECT COUNT(*) FROM touches c WHERE c.id = t.id)"
            " FROM transfers t",
        )


def _expect(what, found, wanted):
    if wrong := difference(found, wanted):
        raise Violation(f"{what}: {wrong}")
