"""Copying a loaded table again, while it is written, drained and read."""

from contextlib import suppress
from functools import partial

import pytest

from airflow_provider_repl.errors import TransientError
from airflow_provider_repl.replication import install
from airflow_provider_repl.replication.resync import plan as resync_plan
from airflow_provider_repl.replication.resync import publishing
from airflow_provider_repl.replication.resync.chunks import copy_chunk
from airflow_provider_repl.replication.resync.publishing import publish
from airflow_provider_repl.replication.table import ddl
from airflow_provider_repl.replication.table.replica import Replica
from tests.support.interruptions import Crash, before


def test_an_interrupted_resync_resumes_and_readers_see_no_part_of_it(pair):
    pair.source.run("CREATE TABLE t (id integer PRIMARY KEY, v integer)")
    pair.source.insert("t", *((n, 0) for n in range(1, 11)))
    pair.install("t", chunk_rows=4)
    pair.target.run("CREATE VIEW seen AS SELECT id, v FROM t")
    pair.target.run("UPDATE t SET v = 99 WHERE id IN (2, 9)", "INSERT INTO t VALUES (50, 99)")
    link, table = pair.link, pair.table()

    plan = resync_plan.plan_resync(link, table, by_person=True)
    assert plan.pending == (0, 1, 2)
    assert [copy_chunk(link, table, 0), copy_chunk(link, table, 0)] == [4, 0]
    with before(link.target.store, "finish_chunk", Crash), pytest.raises(Crash):
        copy_chunk(link, table, 1)
    assert publish(link, [table]) == []

    # Changes behind the chunk that is done: some drained meanwhile, and some not.
    pair.source.run("UPDATE t SET v = 1 WHERE id = 1", "DELETE FROM t WHERE id = 3")
    pair.drain()
    assert pair.target.rows("seen")[:3] == [(1, 1), (2, 99), (4, 0)]
    pair.source.run("UPDATE t SET id = -1 WHERE id = 10", "UPDATE t SET id = 20 WHERE id = 4")

    resumed = resync_plan.plan_resync(link, table, by_person=True)
    assert (resumed.id, resumed.pending) == (plan.id, (1, 2))
    pair.resync()
    assert pair.target.rows("seen") == pair.source.rows("t")
    assert pair.waiting() == 0
    assert not [
        name for name in link.target.session.catalog.tables(link.target.schema) if plan.id in name
    ]


def test_text_and_composite_keys_are_cut_evenly(pair):
    pair.source.run("CREATE TABLE t (k varchar(9), n integer, PRIMARY KEY (k, n))")
    skewed = [("a", n) for n in range(7)] + [(k, 10**9) for k in ("B", "é", "b'", "z")]
    pair.source.insert("t", *skewed)
    pair.install("t", chunk_rows=3)
    pair.target.run("DELETE FROM t WHERE n > 3")

    plan = resync_plan.plan_resync(pair.link, pair.table(), by_person=True)
    assert [copy_chunk(pair.link, plan.table, n) for n in plan.pending] == [3, 3, 3, 2]
    publish(pair.link, [plan.table])
    assert pair.target.rows("t") == sorted(skewed)
    assert pair.verify().total == 0


def test_a_group_is_published_at_one_instant(pair):
    for name in "tu":
        pair.source.run(f"CREATE TABLE {name} (id integer PRIMARY KEY, n integer)")
        pair.source.insert(name, (1, 50))
    pair.install("t", "u", groups={"money": ["t", "u"]})
    plan = resync_plan.plan_resync(pair.link, pair.table("t"), by_person=True)
    copy_chunk(pair.link, plan.table, 0)
    pair.source.run("UPDATE t SET n = 30", "UPDATE u SET n = 70")
    publish(pair.link, [plan.table])
    assert (pair.target.rows("t"), pair.target.rows("u")) == ([(1, 30)], [(1, 70)])


@pytest.mark.only(targets=["postgres"])
def test_a_gap_during_the_copy_begins_it_again(loaded):
    plan = resync_plan.plan_resync(loaded.link, loaded.table(), by_person=True)
    copy_chunk(loaded.link, plan.table, 0)
    loaded.source.run("TRUNCATE TABLE t", "INSERT INTO t VALUES (4, 'four', 4)")
    loaded.install()
    assert loaded.target.rows("t") == [(4, "four", 4)]


@pytest.mark.only(targets=["postgres"])
def test_a_backlog_too_large_for_one_snapshot_falls_back_to_a_resync(table):
    table.install("t", backlog={"resync_rows": 2})
    table.source.run("UPDATE t SET n = 8")
    (delivery,) = table.catch_up()
    assert delivery.published
    assert table.waiting() == 0
    table.assert_equal()


@pytest.mark.only(targets=["postgres", "mariadb"])
@pytest.mark.parametrize("damage", ["DROP TABLE {}", "DELETE FROM {}"])
@pytest.mark.parametrize("chunks_done", [1, 2])
def test_a_copy_that_lost_rows_is_never_published(table, damage, chunks_done):
    table.install("t", chunk_rows=2)
    table.target.run("UPDATE t SET v = 'wrong'")
    link = table.link
    plan = resync_plan.plan_resync(link, table.table(), by_person=True)
    for number in range(chunks_done):
        copy_chunk(link, plan.table, number)
    stage = link.target.definitions.stage_name(link.names.table_id(plan.table), plan.id)
    table.target.run(damage.format(stage.name))
    (delivery,) = table.resync()
    assert delivery.removed == 0
    table.assert_equal()


@pytest.mark.only(targets=["postgres"])
def test_a_table_emptied_during_its_first_load_is_loaded_again(table):
    table.configure("t")
    with before(publishing, "_build_key", lambda: table.target.run("DELETE FROM t")):
        table.install()
    table.assert_equal()


def test_another_worker_may_build_the_key_first(table):
    link = table.configure("t")
    plan = install.install(link, table.table())
    mapping = Replica.installed(link, plan.table).mapping
    for _ in range(2):
        ddl.add_key(link.target, mapping)
    assert Replica.installed(link, plan.table).mapping.has_key


@pytest.mark.only(sources=["postgres"], targets=["postgres", "mariadb", "oracle", "db2"])
def test_another_worker_may_make_the_staging_table_first_and_drop_it_first(loaded):
    link, table = loaded.link, loaded.table()
    definitions = link.target.definitions
    loaded.target.run("DELETE FROM t WHERE id = 1")
    with link.another() as rival:
        plan_too = partial(resync_plan.plan_resync, rival, table, by_person=True)
        # Some databases' refusal is known to pass, and a task is retried for it.
        with before(type(definitions), "create_stage", plan_too), suppress(TransientError):
            resync_plan.plan_resync(link, table, by_person=True)
        plan = resync_plan.plan_resync(link, table, by_person=True)
        for chunk in plan.pending:
            copy_chunk(link, table, chunk)
        stage = definitions.stage_name(link.names.table_id(table), plan.id)
        drop_too = partial(rival.target.definitions.drop_table, stage)
        with before(type(definitions), "_drop", drop_too), suppress(TransientError):
            publish(link, [table])
    assert not link.target.catalog.exists(stage)
    loaded.assert_equal()
