"""The application changes its table while it is replicated."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from airflow_provider_repl.errors import NeedsResync, TransientError
from airflow_provider_repl.replication.drain import drain

RETYPE = {"postgres": "ALTER TABLE t ALTER {} TYPE {}", "oracle": "ALTER TABLE t MODIFY {} {}"}
DROP_KEY = {
    "postgres": "ALTER TABLE t DROP CONSTRAINT t_pkey",
    "oracle": "ALTER TABLE t DROP PRIMARY KEY",
}


def test_added_widened_and_dropped_columns_reach_the_target(table):
    table.target.run(
        "CREATE TABLE t (id integer NOT NULL PRIMARY KEY, v varchar(20), n numeric(10, 2) NOT NULL)"
    )
    table.source.run("UPDATE t SET n = 2 WHERE id = 2")
    table.install({"name": "t", "on_gap": "fail"})
    table.source.run(
        "ALTER TABLE t ADD plain varchar(9)",
        RETYPE[table.source.dialect].format("v", "varchar(200)"),
        f"UPDATE t SET v = '{'x' * 200}', plain = 'new' WHERE id = 1",
    )
    table.catch_up()
    table.assert_equal()

    table.source.run("ALTER TABLE t ADD filled integer DEFAULT 5 NOT NULL")
    table.catch_up()
    assert table.target.rows("t", "filled") == [(5,)] * 3

    table.source.run("ALTER TABLE t DROP COLUMN n", "INSERT INTO t (id) VALUES (4)")
    table.catch_up()
    assert table.target.rows("t", "id, n") == [(1, 1), (2, 2), (3, 3), (4, None)]


@pytest.mark.only(targets=["postgres"])
def test_a_narrowed_type_stops_the_table_and_keeps_its_backlog(loaded):
    loaded.source.run(
        RETYPE[loaded.source.dialect].format("v", "varchar(5)"), "DELETE FROM t WHERE id = 1"
    )
    with pytest.raises(NeedsResync, match="could lose data"):
        loaded.catch_up()
    assert (loaded.waiting(), len(loaded.target.rows("t"))) == (1, 3)
    loaded.resync()
    loaded.assert_equal()


def test_a_changed_key_stops_the_table_until_a_person_resyncs(pair):
    pair.source.run("CREATE TABLE t (a integer PRIMARY KEY, b integer NOT NULL)")
    pair.source.insert("t", (1, 1))
    pair.install("t")
    pair.source.run(
        DROP_KEY[pair.source.dialect],
        "ALTER TABLE t ADD PRIMARY KEY (b)",
        "INSERT INTO t VALUES (1, 2)",
    )
    with pytest.raises(NeedsResync, match=r"(?i)key changed from \(a\) to \(b\)"):
        pair.catch_up()
    pair.resync()
    pair.source.run("INSERT INTO t VALUES (1, 3)")
    pair.drain()
    assert pair.target.rows("t") == [(1, 1), (1, 2), (1, 3)]


def test_a_new_column_does_not_inherit_the_values_of_a_dropped_one(loaded):
    loaded.source.run("ALTER TABLE t DROP COLUMN v")
    loaded.catch_up()
    loaded.source.run("ALTER TABLE t ADD v varchar(20)", "UPDATE t SET v = 'new' WHERE id = 2")
    loaded.catch_up()
    assert loaded.target.rows("t", "id, v") == [(1, None), (2, "new"), (3, None)]


@pytest.mark.only(targets=["postgres"])
def test_verify_needs_no_drain_after_a_column_is_added(loaded):
    loaded.source.run("ALTER TABLE t ADD plain integer")
    assert loaded.verify().total == 0
    loaded.source.run("ALTER TABLE t ADD filled integer DEFAULT 5 NOT NULL")
    with pytest.raises(NeedsResync, match="no trigger saw"):
        loaded.verify()


@pytest.mark.only(targets=["postgres"])
def test_a_view_does_not_keep_a_column_from_widening(loaded):
    loaded.target.run("CREATE VIEW seen AS SELECT v FROM t")
    loaded.source.run(RETYPE[loaded.source.dialect].format("v", "varchar(200)"))
    loaded.source.run(f"UPDATE t SET v = '{'x' * 200}'")
    loaded.catch_up()
    assert loaded.target.rows("seen") == [("x" * 200,)] * 3


@pytest.mark.only(sources=["postgres"], targets=["delta", "mariadb"])
def test_a_number_that_loses_its_precision_on_the_source_loses_no_digit(pair):
    pair.source.run(
        "CREATE TABLE t (id integer PRIMARY KEY, fine numeric(30, 20), wide numeric(38, 0))",
        f"INSERT INTO t VALUES (1, 0.12345678901234567891, {'9' * 38})",
    )
    pair.install("t")
    pair.source.run("ALTER TABLE t ALTER fine TYPE numeric, ALTER wide TYPE numeric")
    pair.catch_up()
    pair.assert_equal()


@pytest.mark.only(sources=["postgres"], targets=["oracle"])
def test_workers_that_follow_one_change_at_once_keep_out_of_each_others_stage(loaded):
    def drain_on(link):
        with link, suppress(TransientError):
            drain(link, link.pipeline.tables)

    loaded.source.run("ALTER TABLE t DROP COLUMN n", "UPDATE t SET v = 'new'")
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(drain_on, [loaded.link.another() for _ in range(5)]))
    loaded.catch_up()
    assert loaded.target.rows("t", "v") == [("new",)] * 3
