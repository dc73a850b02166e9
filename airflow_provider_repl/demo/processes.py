"""Starting, awaiting and stopping the servers of a throwaway installation."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from signal import Signals
from typing import TypeVar

from airflow_provider_repl.demo import tether
from airflow_provider_repl.errors import ReplError

LOOPBACK = "127.0.0.1"

T = TypeVar("T")

_STOPS = (Signals.SIGINT, Signals.SIGTERM, Signals.SIGHUP)
_recent_ports: deque[int] = deque(maxlen=100)


class DemoError(ReplError):
    """A throwaway server could not be found or started, or did not do its work in time."""


def free_port() -> int:
    """Never a recent one: the system takes a port for free until its server has started."""
    while True:
        with socket.create_server((LOOPBACK, 0)) as listener:
            port = int(listener.getsockname()[1])
        if port not in _recent_ports:
            _recent_ports.append(port)
            return port


def wait_until(condition: Callable[[], T | None], what: str, *, timeout: float = 300) -> T:
    """Poll `condition` until it returns something true, and return that."""
    deadline = time.monotonic() + timeout
    pause = 0.02
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise DemoError(f"Gave up after {timeout:g} s of waiting for {what}.")
        time.sleep(pause)
        pause = min(pause * 1.3, 0.5)
    return result


@contextmanager
def orderly_interrupts() -> Iterator[None]:
    """Treat being terminated as Ctrl-C, and let no second signal cut the clean-up short."""

    def interrupt(*_: object) -> None:
        for stop in _STOPS:
            signal.signal(stop, lambda *_: None)
        raise KeyboardInterrupt

    with _handling_stops(interrupt):
        yield


@contextmanager
def held_interrupts() -> Iterator[None]:
    """Keep a signal back until the end, by when what was made inside has its clean-up."""
    held: list[int] = []
    try:
        with _handling_stops(lambda number, _: held.append(number)):
            yield
    finally:
        if held:
            signal.raise_signal(held[0])


@contextmanager
def _handling_stops(handle: Callable[[int, object], None]) -> Iterator[None]:
    previous = {stop: signal.signal(stop, handle) for stop in _STOPS}
    try:
        yield
    finally:
        for stop, handler in previous.items():
            signal.signal(stop, handler)


class Daemon:
    """A running server that ends, with all its children, no later than this process does.

    :param log: the file that its output is added to
    :param stop_signal: the signal that asks it to stop
    :param uid: the user it runs as, if not this one
    """

    def __init__(
        self,
        command: Sequence[str | Path],
        log: Path,
        *,
        stop_signal: Signals = Signals.SIGTERM,
        environment: Mapping[str, str] | None = None,
        uid: int | None = None,
    ) -> None:
        self.log = log
        self._name = log.stem
        user = os.geteuid() if uid is None else uid
        with log.open("ab") as output:
            # A session of its own keeps Ctrl-C away, so that servers stop in the owner's order.
            self._tether = subprocess.Popen(
                [sys.executable, "-P", tether.__file__, str(user), str(stop_signal), *command],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                cwd=log.parent,
                env=environment,
                start_new_session=True,
            )

    def check(self) -> None:
        """Raise, quoting the end of its log, if the server has stopped."""
        if self._tether.poll() is not None:
            tail = "\n".join(self.log.read_text(errors="replace").splitlines()[-30:])
            raise DemoError(f"{self._name} has stopped. Its log ends:\n{tail}")

    def stop(self, stop_signal: Signals | None = None) -> None:
        if self._tether.returncode is None:
            self._tether.communicate(b"%d" % stop_signal if stop_signal else None)
