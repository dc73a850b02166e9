"""Which of PostgreSQL's commands are gaps, and which are not."""

import pytest

from airflow_provider_repl.errors import NeedsResync
from airflow_provider_repl.replication.install import pause
from airflow_provider_repl.replication.status.cap import enforce_cap
from airflow_provider_repl.replication.table.health import Health
from tests.support.postgres import since

HOUSEKEEPING = [
    "VACUUM",
    "ANALYZE",
    "VACUUM FREEZE",
    "VACUUM FULL t",
    "VACUUM FULL",
    "VACUUM FULL pg_class, pg_attribute, pg_trigger, pg_proc",
    "CLUSTER t USING t_pkey",
    "REINDEX TABLE t",
    "CREATE INDEX ON t (v)",
    "ALTER TABLE t ALTER v SET STATISTICS 500",
    "GRANT SELECT (v) ON t TO PUBLIC",
]


@pytest.fixture
def partitioned(pg):
    pg.source.run(
        "CREATE TABLE t (id integer, v integer, PRIMARY KEY (id, v)) PARTITION BY LIST (v)",
        "CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1)",
        "CREATE TABLE t78 PARTITION OF t FOR VALUES IN (7, 8) PARTITION BY HASH (id)",
        "CREATE TABLE t78a PARTITION OF t78 FOR VALUES WITH (MODULUS 1, REMAINDER 0)",
        "INSERT INTO t VALUES (5, 1), (6, 7)",
    )
    pg.install({"name": "t", "on_gap": "fail"})
    return pg


@pytest.mark.parametrize("kind", ["loaded", pytest.param("partitioned", marks=since(15))])
def test_housekeeping_is_no_gap(request, kind):
    pair = request.getfixturevalue(kind)
    for command in HOUSEKEEPING:
        pair.source.run("UPDATE t SET id = id + 10")
        pair.source.autocommit(command.replace("VACUUM FREEZE", "VACUUM FREEZE t, pg_trigger"))
        assert pair.status().health is Health.OK, command
        pair.drain()
    pair.assert_equal()


def test_vacuum_full_is_no_gap_when_it_stores_an_added_columns_default(table):
    table.source.run("ALTER TABLE t ADD n integer DEFAULT 5")
    table.install("t")
    table.source.autocommit("VACUUM FULL t")
    assert table.status().health is Health.OK

    table.source.run("ALTER TABLE t ALTER n TYPE integer USING n + 1")
    table.catch_up()
    assert table.target.rows("t", "n") == [(6,), (6,)]


def test_values_rewritten_by_alter_table_are_a_gap(loaded):
    loaded.source.run("ALTER TABLE t ALTER v TYPE text USING upper(v)")
    with pytest.raises(NeedsResync, match="rewritten"):
        loaded.drain()


@pytest.mark.parametrize(
    "command",
    [
        "ALTER TABLE t ENABLE TRIGGER USER",  # and so no longer ALWAYS
        "DROP TRIGGER {row} ON t",
        "ALTER TABLE t DISABLE TRIGGER {upd}",
        "DROP FUNCTION {fun} CASCADE",
        "DROP TABLE {log} CASCADE",
    ],
)
def test_damaged_capture_is_a_gap_that_a_resync_mends(loaded, command):
    source, table_id = loaded.link.source, loaded.link.names.table_id(loaded.table())
    names = {end: source.object_name(table_id, end).name for end in ("row", "upd", "fun", "log")}
    loaded.source.run(command.format(**names))
    assert loaded.status().health is Health.STOPPED
    loaded.resync()
    loaded.source.run("SET session_replication_role = replica", "DELETE FROM t WHERE id = 1")
    loaded.drain()
    assert loaded.target.rows("t") == [(2, "two")]


def test_rows_move_between_partitions_old_and_new(partitioned):
    partitioned.source.run(
        "CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2)",
        "INSERT INTO t VALUES (1, 1), (2, 1)",
        "UPDATE t SET v = 2 WHERE id = 1",
        "DELETE FROM t78a",
    )
    partitioned.drain()
    assert partitioned.target.rows("t") == [(1, 2), (2, 1), (5, 1)]


@pytest.mark.parametrize(
    "commands",
    [
        (
            "CREATE TABLE t3 (LIKE t); INSERT INTO t3 VALUES (9, 3);"
            " ALTER TABLE t ATTACH PARTITION t3 FOR VALUES IN (3)"
        ),
        "TRUNCATE t1",
        "TRUNCATE t78a",
        "DROP TABLE t78",
        "ALTER TABLE t DETACH PARTITION t1",
        (
            "ALTER TABLE t DETACH PARTITION t1; DELETE FROM t1;"
            " ALTER TABLE t ATTACH PARTITION t1 FOR VALUES IN (1)"
        ),
        "ALTER TABLE t1 DISABLE TRIGGER USER; DELETE FROM t1; ALTER TABLE t1 ENABLE TRIGGER USER",
    ],
    ids=["attach", "truncate", "truncate below", "drop", "detach", "exchange", "disable"],
)
def test_partition_commands_are_gaps(partitioned, commands):
    partitioned.source.run(commands)
    with pytest.raises(NeedsResync):
        partitioned.drain()
    partitioned.resync()
    partitioned.source.run("UPDATE t SET id = id + 1")
    partitioned.drain()
    partitioned.assert_equal()


def test_truncating_a_partition_that_came_after_the_install_is_a_gap(partitioned):
    partitioned.source.run(
        "CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2)", "INSERT INTO t VALUES (1, 2)"
    )
    partitioned.drain()
    partitioned.source.run("TRUNCATE t2")
    with pytest.raises(NeedsResync, match="partition"):
        partitioned.drain()


def test_a_capped_backlog_that_is_given_up_arrives_with_the_resync(partitioned):
    partitioned.configure("t", backlog={"cap_rows": 1})
    partitioned.source.run("UPDATE t SET id = id + 10")
    assert enforce_cap(partitioned.link, [partitioned.status()])[0].health is Health.PAUSED
    pause.resume(partitioned.link, partitioned.table())
    assert partitioned.waiting() == 0
    partitioned.catch_up()
    partitioned.assert_equal()


def test_a_detached_partition_is_no_longer_watched(partitioned):
    partitioned.source.run("ALTER TABLE t DETACH PARTITION t1")
    partitioned.resync()
    partitioned.source.run("TRUNCATE t1", "INSERT INTO t1 VALUES (1, 1)")
    assert partitioned.drain()[0].changes == 0


def test_a_partitioned_tables_column_is_widened_whatever_on_gap_says(partitioned):
    partitioned.source.run("ALTER TABLE t ADD n integer")
    partitioned.drain()
    partitioned.source.run("ALTER TABLE t ALTER n TYPE bigint", "UPDATE t SET n = 1e12")
    partitioned.catch_up()
    partitioned.assert_equal()


def test_a_default_that_only_the_partitions_remember_reaches_old_rows(partitioned):
    partitioned.source.run(
        "ALTER TABLE t ADD c integer NOT NULL DEFAULT 5", "ALTER TABLE t ALTER c DROP DEFAULT"
    )
    partitioned.catch_up()
    assert partitioned.target.rows("t", "c") == [(5,), (5,)]


def test_a_truncate_by_a_transaction_older_than_the_install_is_a_gap(table):
    with table.source.transaction() as old:
        old("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "SELECT 1")
        table.install("t")
        old("TRUNCATE t")
    with pytest.raises(NeedsResync, match="truncated"):
        table.drain()
