"""Every way of changing rows is logged, though a plain table's triggers fire once a statement."""

import pytest

from airflow_provider_repl.demo.postgres import PostgresServer
from airflow_provider_repl.demo.processes import wait_until
from airflow_provider_repl.errors import NeedsResync
from tests.support.postgres import PostgresDatabase, since

PARENT = "CREATE TABLE parent (LIKE t) PARTITION BY RANGE (id)"
ATTACH = "ALTER TABLE parent ATTACH PARTITION t DEFAULT"


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO t VALUES (2, 'b'), (3, 'c') ON CONFLICT (id) DO UPDATE SET id = 9",
        pytest.param(
            """MERGE INTO t USING (VALUES (1), (2), (3)) AS s(id) ON s.id = t.id
           WHEN MATCHED AND t.id = 1 THEN DELETE WHEN MATCHED THEN UPDATE SET id = 9
           WHEN NOT MATCHED THEN INSERT VALUES (s.id)""",
            marks=since(15),
        ),
        pytest.param(
            """MERGE INTO t USING (VALUES (0), (1), (3), (2)) AS s(id) ON s.id = t.id
           WHEN MATCHED THEN UPDATE SET id = t.id + 10
           WHEN NOT MATCHED THEN INSERT VALUES (s.id)""",
            marks=since(15),
        ),
        """WITH a AS (DELETE FROM t WHERE id = 1), b AS (INSERT INTO t VALUES (3)),
           c AS (UPDATE t SET id = 9 WHERE id = 2) INSERT INTO t VALUES (4)""",
        "COPY t FROM PROGRAM 'echo 3,c' (FORMAT csv)",
        "CREATE VIEW seen AS TABLE t; UPDATE seen SET id = id + 10",
        "SET work_mem = 64; INSERT INTO t SELECT generate_series(3, 9000); UPDATE t SET id = -id",
        "SET session_replication_role = replica; UPDATE t SET id = id + 10",
        "SET session_replication_role = local; UPDATE t SET id = id + 10",
    ],
    ids=[
        "upsert",
        "merge",
        "merge, inserting first",
        "with",
        "copy",
        "view",
        "spilled",
        "replica",
        "local",
    ],
)
def test_a_statement_is_logged(loaded, statement):
    before = loaded.target.rows("t")
    loaded.source.run(statement)
    loaded.drain()
    assert loaded.target.rows("t") == loaded.source.rows("t") != before


def test_cascades_are_logged(pg):
    pg.source.run(
        """CREATE TABLE t (id integer PRIMARY KEY,
               boss integer REFERENCES t ON UPDATE CASCADE ON DELETE CASCADE)""",
        "CREATE TABLE u (id integer PRIMARY KEY, t integer REFERENCES t ON DELETE SET NULL)",
        "INSERT INTO t VALUES (1, NULL), (2, 1), (3, 2), (4, 3), (5, NULL), (6, 5), (7, 6)",
        "INSERT INTO u VALUES (1, 4), (2, 3)",
    )
    pg.install("t", "u")
    pg.source.run("DELETE FROM t WHERE id = 1", "UPDATE t SET id = 50 WHERE id = 5")
    pg.drain()
    assert pg.target.rows("t") == [(6, 50), (7, 6), (50, None)]
    assert pg.target.rows("u") == [(1, None), (2, None)]


def test_columns_may_be_named_like_the_triggers_variables(pg):
    names = "own, gap, found, tg_op, old_k1, old_rows, new_rows"
    pg.source.run(f"CREATE TABLE t ({names.replace(',', ' integer,')} integer)")
    pg.install("t")
    pg.source.run("INSERT INTO t VALUES (1, 2, 3, 4, 5, 6, 7)", "UPDATE t SET new_rows = 8")
    pg.drain()
    assert pg.target.rows("t") == [(1, 2, 3, 4, 5, 6, 8)]


def test_what_a_subscription_writes_is_logged(loaded, tmp_path):
    with PostgresServer(tmp_path, {"wal_level": "logical"}) as server:
        publisher = PostgresDatabase(server)
        publisher.run(
            "CREATE TABLE t (id integer PRIMARY KEY, v text)",
            "INSERT INTO t VALUES (3, 'copied')",
            "CREATE PUBLICATION everything FOR ALL TABLES",
        )
        loaded.source.autocommit(
            f"CREATE SUBSCRIPTION s CONNECTION $${server.conninfo()}$$ PUBLICATION everything"
        )
        wait_until(lambda: loaded.source.rows("t WHERE id = 3"), "the subscription's copy")
        assert loaded.drain()[0].written == 1
        publisher.run("UPDATE t SET id = 4, v = 'streamed'")
        wait_until(lambda: loaded.source.rows("t WHERE id = 4"), "the subscription's change")
        loaded.source.autocommit("DROP SUBSCRIPTION s")
    loaded.drain()
    assert loaded.target.rows("t") == [(1, "one"), (2, "two"), (4, "streamed")]


@pytest.mark.parametrize(
    "adoption",
    [f"{PARENT}; {ATTACH}", "CREATE TABLE parent (id integer); ALTER TABLE t INHERIT parent"],
    ids=["partition", "heir"],
)
def test_a_table_that_gains_a_parent_is_a_gap_and_is_then_logged_by_row(loaded, adoption):
    loaded.source.run(adoption, "DELETE FROM parent WHERE id = 1")
    with pytest.raises(NeedsResync):
        loaded.drain()
    loaded.resync()
    loaded.source.run("UPDATE parent SET id = 3", "INSERT INTO t VALUES (4, 'four')")
    assert loaded.drain()[0].changes == 3
    assert loaded.target.rows("t") == [(3, "two"), (4, "four")]


def test_a_table_that_was_a_partition_for_a_while_is_a_gap(loaded):
    loaded.source.run(PARENT, ATTACH, "DELETE FROM parent", "ALTER TABLE parent DETACH PARTITION t")
    with pytest.raises(NeedsResync, match="a partition for a while"):
        loaded.drain()
