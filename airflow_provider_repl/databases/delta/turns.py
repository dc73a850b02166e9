"""Workers take turns at a table, so that short drains cannot overtake a long one for ever.

A turn is a file that says until when it is taken. It is only a courtesy: two workers may both
think that it is theirs, and then the table refuses the second commit.
"""

import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from random import uniform
from secrets import token_hex
from threading import Event, Thread

from airflow_provider_repl.databases.delta.storage import Storage
from airflow_provider_repl.errors import Busy, ReplError
from airflow_provider_repl.pipeline import Timeouts

_LONGEST_SECONDS = 10
"""For which a worker that has died keeps others waiting."""


class Turns:
    """One worker's turns at a schema's tables."""

    def __init__(self, folder: Storage, timeouts: Timeouts) -> None:
        self._folder, self._worker = folder, token_hex(8)
        self._seconds = min(timeouts.idle.total_seconds(), _LONGEST_SECONDS)
        self._patience = timeouts.idle.total_seconds() / 4

    @contextmanager
    def taken(self, ids: Collection[str]) -> Iterator[None]:
        """:raises Busy: if another worker keeps one for too long"""
        with ExitStack() as held:
            for table_id in sorted(ids):
                self._take(table_id)
                held.enter_context(self._kept(table_id))
            yield

    def _take(self, table_id: str) -> None:
        deadline = time.monotonic() + self._patience
        while time.monotonic() < deadline:
            if self._renew(table_id) and self._is_free(table_id):
                return
            time.sleep(uniform(0.05, 0.25))
        raise Busy("Another worker is writing this table. Try again when it has ended.")

    def _is_free(self, table_id: str) -> bool:
        worker, _, until = (self._folder.read(table_id) or b"").decode().partition(" ")
        # A time far ahead is from a wrong clock, and would keep us out until then.
        return worker in ("", self._worker) or not 0 < float(until) - time.time() < 60

    def _renew(self, table_id: str) -> bool:
        if is_free := self._is_free(table_id):
            self._folder.write(table_id, f"{self._worker} {time.time() + self._seconds}".encode())
        return is_free

    @contextmanager
    def _kept(self, table_id: str) -> Iterator[None]:
        ended = Event()

        def keep() -> None:
            while not ended.wait(self._seconds / 4):
                with suppress(ReplError):
                    self._renew(table_id)

        (thread := Thread(target=keep, daemon=True)).start()
        try:
            yield
        finally:
            ended.set()
            thread.join()
            with suppress(ReplError):  # it runs out by itself
                if self._is_free(table_id):
                    self._folder.delete(table_id)
