"""Installing, loading and uninstalling."""

import pytest

from airflow_provider_repl.errors import Busy, NotInstalled, PermanentError
from airflow_provider_repl.replication import install
from airflow_provider_repl.replication.install.pause import pause
from airflow_provider_repl.replication.resync.chunks import copy_chunk
from airflow_provider_repl.replication.status import status
from airflow_provider_repl.replication.table import tokens
from airflow_provider_repl.replication.table.health import Health
from tests.support.interruptions import Crash, before
from tests.support.postgres import since

OWN_TABLE = "CREATE TABLE t (id integer NOT NULL PRIMARY KEY, v varchar(20), n numeric(10, 2))"


def test_writes_during_the_first_load_arrive_with_it(table):
    link = table.configure("t", chunk_rows=2)
    plan = install.install(link, table.table())
    assert plan.pending == (0, 1)
    copy_chunk(link, table.table(), 0)
    table.source.run(
        "UPDATE t SET id = 9 WHERE id = 1",
        "UPDATE t SET id = 0 WHERE id = 3",
        "UPDATE t SET v = 'changed' WHERE id = 2",
    )
    assert table.status().health is Health.LOADING
    table.install()
    assert table.target.rows("t") == [(0, None, 3), (2, "changed", None), (9, "one", 1)]
    assert table.waiting() == 0

    captures = link.source.registry.captures()
    assert table.install() == []
    assert link.source.registry.captures() == captures


def test_an_install_that_is_cut_short_at_every_step_resumes(table):
    link = table.configure("t")
    steps = [
        (link.target.definitions, "create_table"),
        (link.source.installer, "install"),
        (tokens, "claim_log"),
        (link.source.registry, "swap_token"),
        (link.target.store, "add_chunks"),
        (link.target.store, "finish_chunk"),
        (link.target.definitions, "add_key"),
        (link.source.log, "acknowledge"),
    ]
    if table.target.dialect in ("mysql", "db2", "delta"):  # no key is added later there
        steps.remove((link.target.definitions, "add_key"))
    for number, (owner, step) in enumerate(steps, 10):
        with before(owner, step, Crash), pytest.raises(Crash):
            table.install()
        table.source.insert("t", (number, step[:20], number))
    table.install()
    table.drain()
    assert len(table.target.rows("t")) == 3 + len(steps)
    table.assert_equal()


def test_a_target_with_rows_is_refused_unless_adopted(table):
    table.target.run(OWN_TABLE)
    table.target.insert("t", (1, "one", 1), (2, "stale", None), (8, "surplus", 8))
    with pytest.raises(PermanentError, match="already has rows"):
        table.install("t")
    assert table.link.source.registry.captures() == {}

    (delivery,) = table.install(adopt=True)
    assert (delivery.written, delivery.removed) == (2, 1)
    table.assert_equal()


def test_schema_only_then_no_load_send_only_later_changes(table):
    link = table.configure("t")
    install.install(link, table.table(), capture=False)
    assert table.target.rows("t") == []
    assert link.source.registry.captures() == {}

    table.install(load=False)
    table.source.run("UPDATE t SET v = 'later' WHERE id = 2")
    table.drain()
    assert table.target.rows("t") == [(2, "later", None)]


def test_uninstall_refuses_while_changes_wait_and_leaves_nothing(loaded):
    link, table = loaded.link, loaded.table()
    loaded.source.run("DELETE FROM t WHERE id = 1")
    with pytest.raises(PermanentError, match="changes that the target lacks"):
        install.uninstall(link, table)
    loaded.source.run("DELETE FROM t WHERE id = 2")
    loaded.drain()
    install.uninstall(link, table)

    loaded.source.run("DELETE FROM t")
    assert [name.lower() for name in link.source.session.catalog.tables(link.source.schema)] == [
        "t"
    ]
    assert loaded.target.rows("t") == [(3, None, 3)]
    with pytest.raises(NotInstalled):
        loaded.drain()


@pytest.mark.only(targets=["postgres"])
def test_capture_left_behind_is_reported_and_pruned(table):
    table.source.run("CREATE TABLE u (id integer PRIMARY KEY)")
    table.install("t", "u")
    table.source.insert("u", (1,))
    link = table.configure("t")
    assert [left.name.lower() for left in status(link, link.pipeline.tables).leftovers] == ["u"]
    install.prune(link)
    assert not status(link, link.pipeline.tables).needs_attention
    assert len(link.source.registry.captures()) == 1


@pytest.mark.only(targets=["postgres"])
@pytest.mark.parametrize("cause", ["gap", "pause", "quarantine"])
def test_uninstall_refuses_when_the_log_is_empty_and_the_target_is_behind(table, cause):
    table.install({"name": "t", "types": {"v": "varchar(4)"}, "on_bad_row": "quarantine"})
    if cause == "pause":
        pause(table.link, table.table())
    elif cause == "gap":
        table.source.run("TRUNCATE TABLE t")
    else:
        table.source.run("UPDATE t SET v = 'too long'")
        table.drain()
    with pytest.raises(PermanentError, match="may lack changes"):
        install.uninstall(table.link, table.table())
    install.uninstall(table.link, table.table(), force=True)
    assert table.link.source.registry.captures() == {}


@pytest.mark.only(targets=["postgres"])
@since(15)
def test_a_table_is_never_its_own_target(table, new_pair):
    itself = new_pair(table.source, table.source)
    with pytest.raises(PermanentError, match="the same table"):
        itself.install({"name": "t", "where": "id = 1"}, adopt=True)
    with pytest.raises(PermanentError, match="the same table"):
        itself.archive({"name": "t", "move_where": "id = 1"})
    itself.install({"name": "t", "target_table": "twin"})
    assert table.source.rows("twin", "id") == table.source.rows("t", "id") == [(1,), (2,), (3,)]


@pytest.mark.only(targets=["postgres", "mariadb"])
def test_the_slower_of_two_first_installs_is_told_to_try_again(table, new_pair):
    rival, store = new_pair(table.source, table.target), table.configure("t").target.store
    with before(store, "add", lambda: rival.install("t")), pytest.raises(Busy):
        table.install()
    assert table.install() == []
    table.assert_equal()
