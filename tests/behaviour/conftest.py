import pytest

from tests.support.pieces import shrink_pieces


@pytest.fixture
def table(pair):
    """A pair whose source has the table t, with three rows."""
    pair.source.run("CREATE TABLE t (id integer PRIMARY KEY, v varchar(20), n numeric(10, 2))")
    pair.source.insert("t", (1, "one", 1), (2, "two", None), (3, None, 3))
    return pair


@pytest.fixture
def loaded(table):
    table.install("t")
    return table


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    shrink_pieces(monkeypatch, 16)
