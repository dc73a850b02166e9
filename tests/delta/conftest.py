from importlib.util import find_spec

import pytest

collect_ignore_glob = [] if find_spec("deltalake") else ["test_*.py"]


@pytest.fixture
def lake(new_pair):
    """From PostgreSQL to a folder."""
    return new_pair("postgres", "delta")


@pytest.fixture(params=["delta", pytest.param("s3", marks=pytest.mark.slow)])
def loaded(request, new_pair):
    """The table t, with three rows, in a folder and on S3."""
    pair = new_pair("postgres", request.param)
    pair.source.run("CREATE TABLE t (id integer PRIMARY KEY, v text)")
    pair.source.insert("t", (1, "one"), (2, "two"), (3, "three"))
    pair.install("t")
    return pair
