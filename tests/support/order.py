"""The order of the tests, and how workers share them, so that the workers finish together."""

import pytest

from tests.support.selection import path_of

SHARING_AN_AIRFLOW = "airflow/"
# The long ones go first. The grammar judges what all before it have sent to Oracle, and it is long
# too, so it is followed by short files that have little to do with Oracle.
FIRST = (SHARING_AN_AIRFLOW, "ui/", "demo/", "faults/", "cli/", "behaviour/")
LAST = ("oracle/test_grammar.py", "postgres/", "db2/", "pipeline/", "databases/", "surface/")


def _rank(item):
    path = path_of(item)
    ranks = [*enumerate(FIRST, -len(FIRST)), *enumerate(LAST, 1)]
    return next((rank for rank, start in ranks if path.startswith(start)), 0)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    items.sort(key=_rank)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    from xdist.scheduler import LoadFileScheduling

    class Scheduling(LoadFileScheduling):
        """A file's tests stay on one worker, to share what they start. So do Airflow's."""

        def _split_scope(self, nodeid):
            folder = f"tests/{SHARING_AN_AIRFLOW}"
            return folder if nodeid.startswith(folder) else super()._split_scope(nodeid)

    config.option.loadscopereorder = False
    return Scheduling(config, log)


class Folder(pytest.Package):
    """A folder whose package-scoped fixtures end with it, though it has no __init__.py."""

    def setup(self):
        pass


def pytest_collect_directory(path, parent):
    """An idle Airflow would take processor time from every later test."""
    if path == parent.config.rootpath / "tests" / SHARING_AN_AIRFLOW:
        return Folder.from_parent(parent, path=path)
    return None
