"""Lets a test act at an exact step of the product's work. The step itself still runs for real."""

import itertools
import threading
from contextlib import contextmanager

import pytest
import sqlalchemy as sa


class Crash(BaseException):
    """Stands for a worker that dies: no handler of the product catches it."""


@contextmanager
def before(owner, name, action, *, skip=0):
    """Call `action`, or raise it, once: just before `owner.name` is called, after `skip` calls."""
    original, calls = getattr(owner, name), 0

    def interrupted(*arguments, **options):
        nonlocal calls
        calls += 1
        if calls == skip + 1:
            if isinstance(action, type):
                raise action
            action()
        return original(*arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, interrupted)
        yield
    assert calls > skip, f"{name} was never reached"


@contextmanager
def before_commit(session, crash, *, when):
    """Raise in place of a session's first commit at which `when()` holds."""

    def commit(connection):
        if when():
            raise crash

    sa.event.listen(session.connection, "commit", commit)
    try:
        yield
    finally:
        sa.event.remove(session.connection, "commit", commit)


@contextmanager
def crash_at_commit(number):
    """Die in place of this commit, counted over both databases, if there are so many."""
    commits = itertools.count(1)

    def commit(connection):
        # A lookout's commits come when the clock says, and nobody would see it die.
        if not threading.current_thread().daemon and next(commits) >= number:
            raise Crash

    sa.event.listen(sa.Engine, "commit", commit)
    try:
        yield
    finally:
        sa.event.remove(sa.Engine, "commit", commit)


@contextmanager
def crash_before(owner, name):
    """Die at every call of `owner.name`, in any thread, if there is one."""

    def crash(*arguments, **options):
        raise Crash

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, crash)
        yield
