"""Each fault is a generator: it prepares, yields to get a worker held at a step, and strikes."""

import signal
from collections.abc import Callable
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from threading import Event, Thread

from tests.faults import Violation
from tests.faults.bank import GROUP, MIRRORS
from tests.faults.hosts import PASSWORD
from tests.faults.worker import Worker

MIGRATION_SECONDS = 20
"""Less than any timeout of a patient worker, so that only giving way can end the wait."""

ANOTHER_TARGET = "different target|last batch is not the target's"

RESTORED = f"{ANOTHER_TARGET}|Not installed: tellers"  # if the backup is older than the install


@dataclass(frozen=True)
class Fault:
    strike: Callable
    """Takes the scene and the job, yields once, and returns the outcomes that it brought about."""
    impatient: bool = False
    """It ends only by a timeout, so the pipeline gets short ones."""
    loud: str | None = None
    """Matches the permanent errors that it may cause. Any other is a violation."""
    rewinds: bool = False
    sources: tuple[str, ...] = ("postgres", "oracle")


def finish(worker):
    worker.release()
    return [worker.outcome()]


def kill(scene, job):
    worker = yield
    worker.signal(signal.SIGKILL)
    return [worker.outcome()]


def _succeed(scene, worker):
    """Do the job of a worker whose session on the source lingers, which Oracle never ends."""
    holds_source = worker.job.operation == "archive" or worker.step.endswith("acknowledge")
    if scene.kinds[0] == "oracle" and holds_source:
        return Worker(worker.job).outcome()
    return scene.retried(worker.job)


def freeze(scene, job):
    worker = yield
    worker.signal(signal.SIGSTOP)
    try:
        successor = _succeed(scene, worker)
    finally:
        worker.signal(signal.SIGCONT)
    return [successor, *finish(worker)]


def rivals(scene, job):
    worker = yield
    others = [Worker(job) for _ in range(scene.random.randint(1, 3))]
    # If nothing keeps them out, they get ahead of the worker.
    for other in others:
        other.ends_within(10 if job.sabotage else 0.3)
    return [*finish(worker), *(other.outcome() for other in others)]


def stop(side):
    def strike(scene, job):
        worker, host = (yield), getattr(scene, side)
        with scene.bank.outage(host):
            host.stop()
            outcomes = finish(worker)
            host.start()
        return outcomes

    return strike


def network(side, action):
    def strike(scene, job):
        worker, proxy = (yield), getattr(scene, side).proxy
        getattr(proxy, action)()
        outcomes = finish(worker)
        if action == "silence":  # the server still thinks that we are there
            outcomes.append(_succeed(scene, worker) if side == "source" else scene.retried(job))
        proxy.cut()
        return outcomes

    return strike


@contextmanager
def _user(host, *statements):
    """Run statements on the side, and hold their locks until the block ends."""
    ended, began = Event(), Event()

    def run():
        # The user may be the one whom the server picks to break a deadlock.
        with closing(host.database.connect()) as connection, suppress(host.driver_error):
            for statement in statements:
                host.database.execute(connection, statement)
                if not began.is_set():
                    began.set()
                    ended.wait(0.2)
            if len(statements) == 1:
                ended.wait()

    thread = Thread(target=run, daemon=True)
    thread.start()
    began.wait(0.3)  # unless the worker has those locks already
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _lock_what_comes_next(job):
    table = "checking" if job.operation in ("drain", "resync") else "repl_runs"
    return f"SELECT 1 FROM {table} FOR UPDATE"


def user_lock(scene, job):
    worker = yield
    with _user(scene.target, "SELECT 1 FROM repl_tables, checking FOR UPDATE"):
        return [*finish(worker), Worker(job).outcome()]


def deadlock(scene, job):
    """A user takes rows that the worker needs, then asks for those that the worker has."""
    worker = yield
    with _user(scene.target, _lock_what_comes_next(job), "SELECT 1 FROM repl_tables FOR UPDATE"):
        return finish(worker)


def migration(scene, job):
    """The worker stays where it is until the migration, which writers queue behind, has ended."""
    worker, source = (yield), scene.source
    try:
        for table in (*MIRRORS, "transfers", "events"):
            changes = (f"ALTER TABLE {table} {change}" for change in ("ADD n integer", "DROP n"))
            source.owner.run(f"SET lock_timeout = '{MIGRATION_SECONDS}s'", *changes)
    except source.driver_error as error:
        finish(worker)
        raise Violation(f"The migration failed: {error}") from None
    return finish(worker)


def setting(side, name, broken, mended, *, must_be):
    """The worker may not feel it, being logged in; the next one must, and say so."""

    def strike(scene, job):
        worker, change = (yield), getattr(getattr(scene, side), name)
        change(broken)
        outcomes = [*finish(worker), Worker(scene.job("drain", ["money"])).outcome()]
        try:
            with scene.bank.quiet():
                scene.check_words(stuck=GROUP)
        finally:
            change(mended)
        if outcomes[-1].kind != must_be:
            raise Violation(f"Expected a {must_be} error, not {outcomes[-1]}.")
        return outcomes

    return strike


def full_target(scene, job):
    worker, host = (yield), scene.target
    with scene.bank.outage(host):
        host.disk_full.touch()
        outcomes = finish(worker)
        host.stop()  # if it has not stopped by itself
        host.disk_full.unlink()
        host.start()
    return outcomes


def rewind(side, save, restore):
    def strike(scene, job):
        host = getattr(scene, side)
        saved = getattr(host, save)()
        if job.sabotage or scene.random.random() < 0.5:
            scene.bank.await_commits(3, 30)
            scene.retried(scene.job("drain", ["money"]))
        worker = yield
        with scene.bank.outage(host):
            getattr(host, restore)(saved)
        return finish(worker)

    return strike


def second_target(scene, job):
    worker = yield
    operation = "archive" if job.operation == "archive" else "install"
    other = scene.target.endpoint("other", "other")
    intruder = Worker(replace(job, operation=operation, tables=("money",), target=other))
    intruder.ends_within(3)
    outcomes = [*finish(worker), intruder.outcome()]
    if outcomes[-1].kind == "done":
        raise Violation("A second target was accepted.")
    return outcomes


SIDES = ("source", "target")
FAULTS = {
    "kill -9": Fault(kill),
    "frozen worker": Fault(freeze, impatient=True),
    "rival workers": Fault(rivals),
    **{f"{side} stopped": Fault(stop(side)) for side in SIDES},
    **{f"{side} cut": Fault(network(side, "cut")) for side in SIDES},
    **{f"{side} silent": Fault(network(side, "silence"), impatient=True) for side in SIDES},
    **{
        f"{side} commit reply lost": Fault(network(side, "lose_next_commit_reply"))
        for side in SIDES
    },
    "deadlock": Fault(deadlock),
    "user's lock": Fault(user_lock, impatient=True),
    "migration": Fault(migration, sources=("postgres",)),
    "read-only target": Fault(setting("target", "set_read_only", True, False, must_be="transient")),
    "full target": Fault(full_target, impatient=True),
    **{
        f"{side} {name}": Fault(
            setting(side, change, broken, mended, must_be="permanent"),
            loud=loud,
            sources=("postgres",) if side == "source" else Fault.sources,
        )
        for name, change, broken, mended, loud in (
            ("grant revoked", "set_granted", False, True, "denied.*lists the grants"),
            ("password changed", "set_password", "changed", PASSWORD, "Correct the Conn"),
        )
        for side in SIDES
    },
    "target restored": Fault(rewind("target", "dump", "restore"), loud=RESTORED, rewinds=True),
    "second target": Fault(second_target, loud=ANOTHER_TARGET),
    "source restored": Fault(
        rewind("source", "dump", "restore"),
        loud=RESTORED,
        rewinds=True,
        sources=("postgres",),
    ),
    "source failed over": Fault(
        rewind("source", "standby", "fail_over"),
        loud=RESTORED,
        rewinds=True,
        sources=("postgres",),
    ),
}
