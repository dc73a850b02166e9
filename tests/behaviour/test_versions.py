"""A history, shown as a slowly changing dimension."""

from contextlib import closing
from itertools import pairwise

import pytest

from airflow_provider_repl.errors import LockTimeout, PermanentError
from airflow_provider_repl.replication.install import uninstall
from airflow_provider_repl.replication.resync import complete
from airflow_provider_repl.replication.resync.plan import plan_resync

HISTORY = {"name": "t", "mode": "history", "versions_view": "versions"}


def versions(pair, columns="v"):
    """By key, each version in order of time, with whether it is the current one."""
    found = {}
    for key, start, end, *values in pair.target.rows(
        "versions", f"id, valid_from, valid_to, {columns}"
    ):
        assert end is None or start <= end
        found.setdefault(key, []).append((*values, end is None))
    return found


@pytest.mark.only(targets=["postgres"])
def test_a_history_that_is_installed_again_goes_on_after_its_old_rows(table):
    table.install(HISTORY)
    table.source.run(*(f"UPDATE t SET v = 'old {n}' WHERE id = 1" for n in range(5)))
    table.drain()
    uninstall(table.link, table.table())
    table.target.run("DROP VIEW versions")
    table.install()
    table.source.run("UPDATE t SET v = 'new' WHERE id = 1")
    table.drain()
    assert [version for version in versions(table)[1] if version[-1]] == [("new", True)]


def test_each_change_makes_a_version_and_a_resync_makes_none(table):
    table.install(HISTORY | {"origin": {"site": "it's \\ east"}})
    for statement in (
        "UPDATE t SET v = 'uno' WHERE id = 1",
        "UPDATE t SET v = 'uno' WHERE id = 1",
        "UPDATE t SET v = 'one' WHERE id = 1",
        "DELETE FROM t WHERE id = 2",
        "INSERT INTO t VALUES (2, 'two', NULL)",
        "UPDATE t SET id = 4 WHERE id = 3",
    ):
        table.source.run(statement)
    table.drain()
    assert versions(table) == {
        1: [("one", False), ("uno", False), ("one", True)],
        2: [("two", False), ("two", True)],
        3: [(None, False)],
        4: [(None, True)],
    }
    spans = table.target.rows("versions WHERE id = 1", "valid_from, valid_to")
    assert all(earlier[1] == later[0] for earlier, later in pairwise(spans))

    before = table.target.rows("versions")
    table.resync()
    table.resync()
    assert table.target.rows("versions") == before


def test_a_snapshot_closes_the_keys_that_it_lacks_even_if_it_is_empty(table):
    table.install(HISTORY)
    table.source.run("TRUNCATE TABLE t")
    table.catch_up()
    assert versions(table) == {1: [("one", False)], 2: [("two", False)], 3: [(None, False)]}

    table.source.run("INSERT INTO t VALUES (1, 'one', 1)", "INSERT INTO t VALUES (2, 'two', 2)")
    table.source.run("TRUNCATE TABLE t", "INSERT INTO t VALUES (1, 'new', 1)")
    table.catch_up()
    current = table.target.rows("versions WHERE valid_to IS NULL", "id, v")
    assert current == [(1, "new")]


def test_changes_that_a_snapshot_has_seen_make_no_false_version(table):
    table.install(HISTORY)
    plan = plan_resync(table.link, table.table(), by_person=True)
    for statement in (
        "UPDATE t SET v = 'a' WHERE id = 1",
        "UPDATE t SET v = 'b' WHERE id = 1",
        "DELETE FROM t WHERE id = 2",
        "INSERT INTO t VALUES (5, 'five', 5)",
    ):
        table.source.run(statement)
    complete(table.link, [plan])
    assert versions(table) == {
        1: [("one", False), ("a", False), ("b", True)],
        2: [("two", False)],
        3: [(None, True)],
        5: [("five", True)],
    }


@pytest.mark.only(sources=["postgres"], targets=["postgres"])
def test_a_snapshot_waits_for_a_change_that_stands_before_it(table):
    table.install(HISTORY)
    table.configure(HISTORY, timeouts={"idle": "2s"})
    with closing(table.source.connect()) as late:
        table.source.execute(late, "UPDATE t SET v = 'late' WHERE id = 1")
        with pytest.raises(LockTimeout, match="older transaction"):
            table.resync()
        late.commit()
    table.configure(HISTORY)
    table.resync()
    assert versions(table)[1] == [("one", False), ("late", True)]


def test_the_view_follows_the_columns_and_can_be_added_later(table):
    table.install({"name": "t", "mode": "history"})
    table.configure(HISTORY)
    table.catch_up()
    table.source.run("ALTER TABLE t ADD w varchar(5)")
    table.catch_up()
    table.source.run("UPDATE t SET w = 'w' WHERE id = 1")
    table.configure(HISTORY | {"rename": {"v": "word"}})
    table.catch_up()
    assert versions(table, "word, w")[1] == [("one", None, False), ("one", "w", True)]


def test_somebody_elses_view_is_never_replaced(table):
    table.target.run(
        "CREATE TABLE other (id integer)", "CREATE VIEW versions AS SELECT id FROM other"
    )
    with pytest.raises(PermanentError, match=r"(?i)taken|already"):
        table.install(HISTORY)
    assert table.target.rows("versions") == []
