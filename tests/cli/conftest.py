import os
from multiprocessing import forkserver

import pytest

from tests.cli.command import Command
from tests.support.forks import preload


@pytest.fixture(scope="session")
def forks(tmp_path_factory, pytestconfig):
    """Airflow settles on its home as it is imported. This one has no metadata database."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AIRFLOW_HOME", str(tmp_path_factory.mktemp("airflow_home")))
        patch.setenv("AIRFLOW__LOGGING__LOGGING_LEVEL", "ERROR")
        patch.setenv("PYTHONPATH", str(pytestconfig.rootpath), prepend=os.pathsep)
        preload("tests.cli.preloaded")
        forkserver.ensure_running()


@pytest.fixture
def repl(forks, pg, tmp_path):
    """The command, between two PostgreSQL databases."""
    with Command(pg, tmp_path) as command:
        yield command


@pytest.fixture
def any_repl(forks, pair, tmp_path):
    with Command(pair, tmp_path) as command:
        yield command
