"""What PostgreSQL 17 and 18 let a table have, and what a managed server refuses."""

import re

import pytest

from airflow_provider_repl.demo.postgres import default_version
from airflow_provider_repl.errors import NeedsResync, PermanentError
from tests.postgres.test_owners import findings
from tests.postgres.test_rights import CREATOR

VIRTUAL = "integer GENERATED ALWAYS AS (n * 2) VIRTUAL"
PARTITIONED = "PARTITION BY LIST (n); CREATE TABLE part PARTITION OF t DEFAULT"
WRITES = [
    "INSERT INTO t (n) VALUES (3), (4)",
    "UPDATE t SET n = n + 10",
    "DELETE FROM t WHERE n = 13",
]


@pytest.fixture
def pg18(new_database, new_pair):
    return new_pair(new_database("postgres", version=18), "postgres")


@pytest.mark.parametrize("layout", ["", PARTITIONED], ids=["plain", "partitioned"])
def test_a_keyless_table_has_and_gains_virtual_columns(pg18, layout):
    pg18.source.run(f"CREATE TABLE t (n integer, twice {VIRTUAL}) {layout}")
    pg18.install("t")
    for column in ("later", "last"):
        pg18.source.run(*WRITES)
        pg18.catch_up()
        pg18.assert_equal()
        pg18.source.run(f"ALTER TABLE t ADD {column} {VIRTUAL}")


def test_a_virtual_column_is_no_key_and_fails_no_write_under_a_keys_name(pg18):
    pg18.source.run("CREATE TABLE t (n integer, k serial)")
    pg18.install({"name": "t", "key": ["k"]})
    with pg18.source.connect(autocommit=True) as application:
        for statement in (*WRITES, f"ALTER TABLE t DROP k, ADD k {VIRTUAL}", *WRITES):
            application.execute(statement)
    with pytest.raises(PermanentError, match=r"column k is virtual.* Choose another `key`"):
        pg18.catch_up()
    pg18.configure({"name": "t", "key": ["n"]})
    pg18.resync()
    assert pg18.target.rows("t", "n, k") == pg18.source.rows("t", "n, k")


def test_a_history_stops_until_its_virtual_column_is_excluded(pg18):
    history = {"name": "t", "mode": "history"}
    pg18.source.run("CREATE TABLE t (n integer PRIMARY KEY)")
    pg18.install(history)
    pg18.source.run(f"ALTER TABLE t ADD twice {VIRTUAL}", "INSERT INTO t VALUES (1)")
    with pytest.raises(PermanentError, match=r"column twice is virtual.* `exclude`") as raised:
        pg18.catch_up()
    assert pg18.status().problem == str(raised.value)
    pg18.configure(history | {"exclude": ["twice"]})
    pg18.catch_up()
    assert pg18.target.rows("t WHERE repl_operation = 'insert'", "n") == [(1,)]


@pytest.mark.parametrize("kind", ["VIRTUAL", "STORED"])
def test_a_new_expression_is_a_gap(pg18, kind):
    twice = VIRTUAL.replace("VIRTUAL", kind)
    pg18.source.run(f"CREATE TABLE t (n integer PRIMARY KEY, twice {twice})", *WRITES)
    pg18.install("t")
    pg18.source.run("ALTER TABLE t ALTER twice SET EXPRESSION AS (n * 3)")
    with pytest.raises(NeedsResync):
        pg18.drain()
    pg18.catch_up()
    assert pg18.target.rows("t") == [(14, 42)]


@pytest.mark.parametrize("altered", ["t", "part"])
def test_a_new_expression_of_a_partitioned_table_or_a_partition_is_a_gap(
    new_database, new_pair, altered
):
    version = 17 if default_version() == 17 else 18
    pair = new_pair(new_database("postgres", version=version), "postgres")
    twice = VIRTUAL.replace("VIRTUAL", "STORED")
    pair.source.run(f"CREATE TABLE t (n integer PRIMARY KEY, twice {twice}) {PARTITIONED}", *WRITES)
    pair.install("t")
    pair.source.autocommit("VACUUM FULL t")
    pair.drain()
    pair.source.run(f"ALTER TABLE {altered} ALTER twice SET EXPRESSION AS (n * 3)")
    with pytest.raises(NeedsResync):
        pair.drain()
    pair.catch_up()
    assert pair.target.rows("t") == [(14, 42)]


def test_a_foreign_key_that_is_not_enforced_cascades_nothing_from_an_archive(pg18):
    pg18.source.run(
        "CREATE TABLE t (n integer PRIMARY KEY); INSERT INTO t VALUES (1)",
        "CREATE TABLE child (n integer REFERENCES t ON DELETE CASCADE NOT ENFORCED)",
        "INSERT INTO child VALUES (1)",
    )
    pg18.archive({"name": "t", "move_where": "true"})
    assert pg18.target.rows("t") == pg18.source.rows("child") == [(1,)]


def test_a_not_null_that_is_not_valid_still_binds_the_targets_new_rows(
    table, new_database, new_pair
):
    pair = new_pair(table.source, new_database("postgres", version=18))
    pair.target.run(
        "CREATE TABLE t (id integer PRIMARY KEY, v text, tenant integer)",
        "ALTER TABLE t ADD NOT NULL tenant NOT VALID, ADD CONSTRAINT named NOT NULL v NOT VALID",
    )
    pair.configure("t")
    assert "may not be NULL: tenant" in findings(pair)
    assert "DROP CONSTRAINT named" in findings(pair)


def test_an_account_that_cannot_hand_the_triggers_to_the_owner_is_told(pg18):
    admin, owner = pg18.source, pg18.source.account(CREATOR)
    owner.run("CREATE TABLE t (n integer PRIMARY KEY)")
    pg18.source = admin.account(f"GRANT {owner.user} TO {{}} WITH SET FALSE")
    pg18.configure("t")
    (remedy,) = re.findall("the triggers would run as .*?(GRANT .*?;)", findings(pg18))
    admin.run(remedy)
    assert "would run as" not in findings(pg18)
    pg18.install()
    owners = "SELECT pg_get_userbyid(proowner) FROM pg_proc WHERE proname ~ '^repl_'"
    assert admin.run(owners) == [(owner.user,)]


def refuse(admin, *functions):
    admin.run(*(f"REVOKE EXECUTE ON FUNCTION {name} FROM PUBLIC" for name in functions))


def test_a_source_that_refuses_the_wal_functions_drains_with_no_new_copy(table):
    admin, table.source = table.source, table.source.account(CREATOR, "ALTER TABLE t OWNER TO {}")
    table.install({"name": "t", "on_gap": "fail"})
    refuse(admin, *(f"pg_current_wal{each}_lsn" for each in ("", "_flush", "_insert")))
    table.link.close()
    admin.run("DELETE FROM t WHERE id = 1")
    table.drain()
    table.assert_equal()
    assert "unnoticed" not in findings(table)

    refuse(admin, "pg_control_system", "pg_control_checkpoint")
    table.link.close()
    assert "a failover may go unnoticed" in findings(table)
    table.resync()
    admin.run("DELETE FROM t")
    assert table.drain()[0].removed == 1
