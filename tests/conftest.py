"""Databases for every test. A server starts when a test first asks for it."""

import gc
import os
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest

pytest.register_assert_rewrite("tests.support")
pytest_plugins = ["tests.support.postgres", "tests.support.oracle", "tests.support.mysql"]
pytest_plugins += ["tests.support.delta"]
pytest_plugins += ["tests.support.db2", "tests.support.selection", "tests.support.order"]

SOURCES = ["postgres", "oracle"]
TARGETS = ["postgres", "oracle", "mariadb", "mysql", "db2", "delta"]


def pytest_generate_tests(metafunc):
    """A test that takes `pair` runs for each source and target, or those that `only` names."""
    from tests.support.selection import pairs_of

    if "kinds" in metafunc.fixturenames:
        metafunc.parametrize("kinds", list(pairs_of(metafunc.definition, SOURCES, TARGETS)))


def pytest_collection_finish():
    """What is imported by now stays, so spare the collector from walking Airflow over and over."""
    gc.freeze()
    gc.set_threshold(20_000)
    startup = str(Path(__file__).parent / "support" / "startup")  # the same for child processes
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.getenv("PYTHONPATH"), startup]))


@pytest.fixture(scope="session", autouse=True)
def _interruptible():
    """A background job inherits an ignored SIGINT, and would pass that on to its own processes."""
    usual = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}
    for number, handler in usual.items():
        if signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, handler)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, usual)


@pytest.fixture
def new_database(request):
    """Give a function that makes an empty database, or schema, on a kind of server."""

    def database(kind, version=None):
        fixture = request.getfixturevalue
        server = fixture(f"{kind}_servers")(version) if version else fixture(f"{kind}_server")
        return stack.enter_context(server.database())

    with ExitStack() as stack:
        yield database


@pytest.fixture
def new_pair(new_database):
    """Give a function that pairs two databases, each given itself or by its kind."""
    from tests.support.pair import Pair
    from tests.support.postgres import target_version

    def database(side):
        return new_database(side) if isinstance(side, str) else side

    def pair(source, target):
        if target == "postgres":
            target = new_database(target, target_version())
        return stack.enter_context(Pair(database(source), database(target)))

    with ExitStack() as stack:
        yield pair


@pytest.fixture
def pair(kinds, new_pair):
    return new_pair(*kinds)


@pytest.fixture
def pg(new_pair):
    """A pair of PostgreSQL databases."""
    return new_pair("postgres", "postgres")
