"""The ways in which the command ends."""

import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from threading import Timer
from types import FrameType

_STOPS = (signal.SIGINT, signal.SIGTERM)


class Exit(IntEnum):
    """The command's exit status."""

    DONE = 0
    FAILED = 1  # or differences or alerts were found
    USAGE = 2  # or the pipeline file is wrong

    @classmethod
    def failed_if(cls, trouble: object) -> "Exit":
        return cls.FAILED if trouble else cls.DONE


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM. Drivers know to leave a connection in order on a KeyboardInterrupt."""

    def __init__(self, number: int) -> None:
        super().__init__()
        self.number = number


@contextmanager
def interrupting(cancel: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Unwind on the first signal, and die of the second.

    :param cancel: stops the statements that other threads are waiting for
    """

    def interrupt(number: int, frame: FrameType | None) -> None:
        if any(each.f_code is insist.__code__ for each, _ in traceback.walk_stack(frame)):
            _signal_again(number)  # an exception in that hook would be discarded too
            return
        for stop in _STOPS:
            signal.signal(stop, signal.SIG_DFL)
        cancel()
        raise Interrupted(number)

    def insist(lost: "sys.UnraisableHookArgs") -> None:
        """Python discards an exception that lands in a finalizer."""
        if isinstance(lost.exc_value, Interrupted):
            signal.signal(lost.exc_value.number, interrupt)
            _signal_again(lost.exc_value.number)
        else:
            report(lost)

    previous = {stop: signal.signal(stop, interrupt) for stop in _STOPS}
    report, sys.unraisablehook = sys.unraisablehook, insist
    try:
        yield
    finally:
        sys.unraisablehook = report
        for stop, handler in previous.items():
            signal.signal(stop, handler)


def _signal_again(number: int) -> None:
    Timer(0.05, os.kill, [os.getpid(), number]).start()
