import pytest

from airflow_provider_repl.replication.cutover import undoing
from airflow_provider_repl.replication.table import locking
from tests.support.interruptions import Crash

TABLE = "CREATE TABLE t (id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY, v text)"


@pytest.fixture
def shop(pg):
    """The table t with three rows, installed. Both sides number it by an identity."""
    pg.source.run(TABLE, "INSERT INTO t (v) VALUES ('one'), ('two'), ('three')")
    pg.target.run(TABLE)
    pg.install("t", timeouts={"lock": "100ms"})
    return pg


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(locking, "_PAUSES", (0.01,))


@pytest.fixture(autouse=True)
def a_dead_worker_undoes_nothing(monkeypatch):
    take_back = undoing._take_back

    def unless_dead(attempt, way_back, error):
        if not isinstance(error, Crash):
            take_back(attempt, way_back, error)

    monkeypatch.setattr(undoing, "_take_back", unless_dead)
