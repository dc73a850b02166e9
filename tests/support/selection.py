"""Which pairs of databases a test runs on, and the marks by which scripts/test chooses tests."""

import zlib

import pytest

QUICK_PAIRS = {("postgres", "postgres"), ("oracle", "postgres"), ("postgres", "mariadb")}
# A quick run takes only this core of the behaviour suite to the other two of those pairs.
CORE_BEHAVIOUR = ("behaviour/test_drain.py", "behaviour/test_history.py")
POSTGRES_FIXTURES = {"pg", "postgres_server", "postgres_servers"}
POSTGRES_FILES = ("postgres/", "faults/", "demo/test_postgres.py")
# The rest of that folder is about Oracle's own side, whatever the target is.
ORACLE_TO_POSTGRES = ("oracle/test_source_values.py", "oracle/test_names.py")


def pairs_of(test, sources, targets):
    """Give each pair that a test can run on, with its marks."""
    only = {"sources": sources, "targets": targets}
    for mark in reversed(list(test.iter_markers("only"))):
        only |= mark.kwargs
    pairs = [(source, target) for source in only["sources"] for target in only["targets"]]
    quick = QUICK_PAIRS.intersection(pairs) or pairs[:1]
    if (path := path_of(test)).startswith("behaviour/") and path not in CORE_BEHAVIOUR:
        quick = [pair for pair in pairs[:1] if pair[0] == "postgres"]
    spare = _spare_pairs(test, pairs)
    # To see a version of PostgreSQL at work, once at each end is enough.
    with_postgres = [pair for pair in pairs if "postgres" in pair]
    alone = ("postgres", "postgres")
    versioned = [alone] if alone in pairs else with_postgres
    for pair in pairs:
        marks = {"slow": pair not in quick, "spare": pair in spare, "pg_version": pair in versioned}
        marks = [getattr(pytest.mark, name) for name, applies in marks.items() if applies]
        yield pytest.param(pair, id="-".join(pair), marks=marks)


def _spare_pairs(test, pairs):
    """Of the pairs without PostgreSQL, a test keeps those that it names, or else one at most.

    Where there are several, the tests of a file take them in turn, and half of the tests take none.
    """
    crossed = [pair for pair in pairs if "postgres" not in pair]
    if mark := test.get_closest_marker("keep_pairs"):
        return [pair for pair in crossed if "-".join(pair) not in mark.args]
    if len(crossed) < 2:
        return []
    place = [name for name in vars(test.module) if name.startswith("test_")].index(test.name)
    turn = (zlib.crc32(test.path.name.encode()) + place) % (2 * len(crossed))
    return [pair for number, pair in enumerate(crossed) if number != turn]


def path_of(item):
    return item.nodeid.removeprefix("tests/").partition("::")[0]


def runs_on_postgres(item):
    """Whether a test that takes no `pair` has PostgreSQL at an end, and no scheduler or browser."""
    fixtures, path = set(item.fixturenames), path_of(item)
    if fixtures & {"kinds", "airflow", "browser"}:
        return False
    if path.startswith("oracle/"):
        return path in ORACLE_TO_POSTGRES
    if "[oracle-" in item.name:  # it has a twin between two PostgreSQLs
        return False
    if fixtures & POSTGRES_FIXTURES or path.startswith(POSTGRES_FILES):
        return True
    return "new_database" in fixtures and '"postgres"' in item.path.read_text()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if runs_on_postgres(item):
            item.add_marker(pytest.mark.pg_version)
