"""Ends a transaction of ours that keeps another session waiting.

Even our weakest lock holds up a migration, and every writer queues behind the migration. How long
we need the lock depends on the tables, the backlog and the network, so no timeout would suit all.
Instead we keep it for as long as nobody minds.
"""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from datetime import datetime
from threading import Event, Lock, Thread
from typing import TYPE_CHECKING

from airflow_provider_repl.errors import LockTimeout, ReplError, TransientError

if TYPE_CHECKING:
    from airflow_provider_repl.databases.postgres.session import PostgresSession

log = logging.getLogger(__name__)

_ANSWER_SECONDS = 5

# A cancel would do nothing between two statements. The start time tells our transaction from a
# later one, which behind a pooler could be the application's.
_END_IF_IN_THE_WAY = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE pid = :pid AND xact_start = :began AND EXISTS (
        SELECT FROM pg_locks AS waiter
        WHERE CASE WHEN waitstart < clock_timestamp() - :patience
                   THEN :pid = ANY (pg_blocking_pids(waiter.pid)) END)"""


@contextmanager
def giving_way(session: "PostgresSession") -> Iterator[str]:
    """Raise LockTimeout, with the open transaction ended, once it has held up someone for long.

    Gives the transaction's snapshot, which the same round trip can tell.
    """
    ((pid, began, snapshot),) = session.rows(
        "SELECT pg_backend_pid(), now(), CAST(pg_current_snapshot() AS text)"
    )
    lookout = _Lookout(session, pid, began)
    Thread(target=lookout.watch, daemon=True).start()
    session.has_lookout = True
    try:
        yield snapshot
    except TransientError:
        # The server ends our session before it tells the lookout. By then we hold no locks.
        if not lookout.dismiss(at_least=_ANSWER_SECONDS if session.driver.closed else 0):
            raise
    finally:
        session.has_lookout = False
        ended = lookout.dismiss()
    if ended:
        raise LockTimeout(
            f"{session.name}: we gave way to a session that had waited for our locks for "
            f"{lookout.patience.total_seconds():g} s. Nothing is lost; try again. "
            "If that keeps happening, raise timeouts.lock."
        )


@contextmanager
def scanning(session: "PostgresSession") -> Iterator[None]:
    """Give way during one read, which may be part of a transaction that does so already."""
    with session.transaction(), nullcontext() if session.has_lookout else giving_way(session):
        yield


class _Lookout:
    """Watches one transaction from a second connection, which a short transaction never needs."""

    def __init__(self, session: "PostgresSession", pid: int, began: datetime) -> None:
        self.patience = session.timeouts.lock
        self._session = session
        self._binds = {"pid": pid, "began": began, "patience": self.patience}
        self._dismissed, self._looking = Event(), Lock()
        self._ended = False

    def watch(self) -> None:
        seconds = self.patience.total_seconds()
        if self._dismissed.wait(seconds / 2):
            return
        try:
            with closing(self._session.another()) as second:
                second.set(role="none")  # only the account that logged in may end its sessions
                while not self._ended and not self._dismissed.wait(seconds / 8):
                    with self._looking:
                        self._ended = bool(second.scalar(_END_IF_IN_THE_WAY, self._binds))
        except ReplError as error:
            log.warning("Cannot see whether our locks keep anyone waiting: %s", error)

    def dismiss(self, at_least: float = 0) -> bool:
        """Stop watching, and return whether the transaction was ended.

        :param at_least: the seconds for which to await a look that is under way
        """
        self._dismissed.set()
        if self._looking.acquire(timeout=max(at_least, self.patience.total_seconds())):
            self._looking.release()
        return self._ended
