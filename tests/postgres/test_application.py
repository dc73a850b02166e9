"""The application comes first: its writes neither fail nor wait for long."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from airflow_provider_repl.databases.sql.transaction import SqlTransaction
from airflow_provider_repl.demo.postgres import OLDEST_TARGET, PostgresServer, default_version
from airflow_provider_repl.demo.processes import wait_until
from airflow_provider_repl.errors import LockTimeout, NeedsResync, PermanentError
from airflow_provider_repl.replication import install
from airflow_provider_repl.replication.check import check
from airflow_provider_repl.replication.install.pause import pause
from tests.support.interruptions import before
from tests.support.postgres import PostgresDatabase, since

OBJECTS = """
    SELECT relname::text FROM pg_class WHERE oid > 16383
    UNION ALL SELECT proname FROM pg_proc WHERE oid > 16383
    UNION ALL SELECT tgname FROM pg_trigger
    UNION ALL SELECT typname FROM pg_type WHERE oid > 16383
    UNION ALL SELECT nspname FROM pg_namespace ORDER BY 1"""


def wait_for_a_queue(database, mode):
    queued = f"""
        SELECT 1 FROM pg_locks JOIN pg_database d ON d.oid = database
        WHERE NOT granted AND mode = '{mode}' AND datname = current_database()"""
    wait_until(lambda: database.run(queued), f"a wait for {mode}")


def test_a_renamed_key_column_fails_no_write_and_loses_none(loaded):
    with loaded.source.connect(autocommit=True) as application:
        application.execute("INSERT INTO t VALUES (3, 'three')")  # its plans are now cached
        application.execute("ALTER TABLE t DROP COLUMN v")
        application.execute("INSERT INTO t VALUES (4)")
        application.execute("ALTER TABLE t RENAME id TO ident")
        application.execute("INSERT INTO t VALUES (5)")
        with pytest.raises(NeedsResync, match=r"key changed from \(id\) to \(ident\)"):
            loaded.catch_up()
        loaded.resync()
        application.execute("DELETE FROM t WHERE ident = 1")
    loaded.drain()
    assert loaded.target.rows("t", "ident") == [(2,), (3,), (4,), (5,)]


@pytest.mark.parametrize("mode", ["mirror", "history"])
def test_writes_while_a_logged_column_had_another_name_or_type_are_a_gap(table, mode):
    table.install({"name": "t", "mode": mode})
    table.source.run(
        "ALTER TABLE t RENAME id TO ident",
        "INSERT INTO t VALUES (3, 'three')",
        "ALTER TABLE t RENAME ident TO id",
    )
    with pytest.raises(NeedsResync, match="dropped, renamed or retyped"):
        table.drain()
    table.catch_up()
    table.source.run(
        "INSERT INTO t VALUES (4, 'four')",
        "ALTER TABLE t ALTER id TYPE bigint",
        "INSERT INTO t VALUES (5000000000, 'five')",
    )
    table.catch_up()
    assert set(table.target.rows("t", "id, v")) == set(table.source.rows("t"))


def test_a_renamed_table_fails_no_write_and_drains_once_it_has_its_name_again(loaded):
    loaded.source.run("ALTER TABLE t RENAME TO u", "DELETE FROM u WHERE id = 1")
    with pytest.raises(PermanentError, match="dropped or renamed"):
        loaded.drain()
    loaded.link.close()
    assert "has no table public.t" in loaded.status().problem
    loaded.source.run("ALTER TABLE u RENAME TO t")
    loaded.drain()
    assert loaded.target.rows("t") == [(2, "two")]


def test_capture_moves_to_the_table_that_is_swapped_in(loaded):
    loaded.source.run(
        "ALTER TABLE t RENAME TO old",
        "CREATE TABLE t (LIKE old INCLUDING ALL)",
        "INSERT INTO t VALUES (7, 'new')",
    )
    loaded.resync()
    loaded.source.run("TRUNCATE old", "INSERT INTO old VALUES (8)", "INSERT INTO t VALUES (9)")
    assert loaded.drain()[0].changes == 1
    loaded.assert_equal()


def test_the_widest_keyless_rows_fit_the_log(pg):
    columns = ", ".join(f"c{n} timestamptz DEFAULT now()" for n in range(600))
    pg.source.run(f"CREATE TABLE t ({columns})")
    pg.install("t")
    pg.source.run("INSERT INTO t DEFAULT VALUES")
    pg.drain()
    pg.assert_equal()


def test_install_gives_way_to_writers_and_tries_again(table):
    table.source.run("CREATE TABLE a (id integer PRIMARY KEY)")
    table.configure("a", "t")
    with ThreadPoolExecutor(1) as pool:
        with table.source.transaction() as slow:
            slow("INSERT INTO t VALUES (3, 'slow')")
            installing = pool.submit(table.install)
            wait_for_a_queue(table.source, "ShareRowExclusiveLock")
            # This would wait for as long as `slow` if install kept its place in the queue.
            table.source.run("SET lock_timeout = '20s'", "INSERT INTO t VALUES (4, 'quick')")
            slow("INSERT INTO a VALUES (1)")
        installing.result()
    table.drain()
    table.assert_equal("a", "t")


def test_a_repeat_install_takes_no_lock_on_the_table(loaded):
    with loaded.source.transaction() as migration:
        migration("LOCK TABLE t IN ACCESS EXCLUSIVE MODE")
        assert loaded.install() == []


def test_a_snapshot_locks_the_table_before_it_reads_anything(loaded):
    """A table that is rewritten after a snapshot began reads as empty, as if all were deleted."""
    loaded.source.run("UPDATE t SET v = 'new'")

    def rewrite():
        with pytest.raises(Exception, match="lock timeout"):
            loaded.source.run(
                "SET lock_timeout = 1", "ALTER TABLE t ALTER v TYPE text USING v || ''"
            )

    with before(loaded.link.source.registry, "captures", rewrite):
        loaded.drain()
    assert loaded.target.rows("t") == [(1, "new"), (2, "new")]


def test_a_drain_gives_way_to_a_migration(loaded):
    with loaded.source.transaction() as migration:
        migration("UPDATE t SET v = 'new'", "LOCK TABLE t")
        with pytest.raises(LockTimeout):
            loaded.drain()
    loaded.drain()
    loaded.assert_equal()


def test_a_slow_target_holds_no_lock_on_the_source(loaded):
    loaded.source.run("UPDATE t SET v = 'new'")
    with before(SqlTransaction, "apply", lambda: loaded.source.run("LOCK TABLE t NOWAIT")):
        loaded.drain()
    loaded.assert_equal()


def test_uninstall_leaves_the_catalog_as_it_was(table):
    table.source.run(
        "CREATE TABLE p (id integer PRIMARY KEY) PARTITION BY HASH (id)",
        "CREATE TABLE p0 PARTITION OF p FOR VALUES WITH (MODULUS 1, REMAINDER 0)",
        "CREATE TABLE dropped (id integer)",
    )
    untouched = [row for row in table.source.run(OBJECTS) if "dropped" not in row[0]]
    tables = ["p", "dropped", {"name": "t", "mode": "history"}]
    table.install(*tables, source={"log_schema": "logs"}, keep_log="1d")
    table.source.run("DROP TABLE dropped", "INSERT INTO p VALUES (1)", "DELETE FROM t")
    for each in table.pipeline.tables:
        install.uninstall(table.link, each, force=True)
    assert table.source.run(OBJECTS) == untouched


def test_the_log_drains_where_every_table_is_published(table):
    table.source.run("CREATE PUBLICATION everything FOR ALL TABLES")
    table.install("t", keep_log="0.001s")
    for _ in range(2):
        table.source.run("UPDATE t SET v = v || '!'")
        table.drain()
    assert table.waiting() == 0


def test_a_renamed_schema_fails_no_write_and_is_a_gap_once_it_has_its_name_again(loaded):
    with loaded.source.connect(autocommit=True) as application:
        application.execute("INSERT INTO t VALUES (3, 'three')")  # its plans are now cached
        application.execute("ALTER SCHEMA public RENAME TO aside")
        application.execute("DELETE FROM aside.t WHERE id = 1")
        application.execute("ALTER SCHEMA aside RENAME TO public")
    with pytest.raises(NeedsResync, match="could not be logged"):
        loaded.drain()
    loaded.resync()
    loaded.assert_equal()


def test_a_dropped_log_fails_no_write(loaded):
    ours = loaded.source.run("SELECT tablename FROM pg_tables WHERE tablename ~ '^repl_shop_'")
    with loaded.source.connect(autocommit=True) as application:
        for (name,) in sorted(ours, reverse=True):
            application.execute("UPDATE t SET id = id + 10")
            loaded.source.run(f"DROP TABLE IF EXISTS {name} CASCADE")
        application.execute("TRUNCATE t; INSERT INTO t VALUES (3, 'three')")
    loaded.resync()
    assert loaded.target.rows("t") == [(3, "three")]


def test_a_renamed_table_can_still_be_paused(loaded):
    loaded.source.run("ALTER TABLE t RENAME TO u")
    pause(loaded.link, loaded.table())
    loaded.source.run("DELETE FROM u")
    assert loaded.waiting() == 0


@pytest.mark.parametrize(
    "covered", ["ALL TABLES", pytest.param("TABLES IN SCHEMA public", marks=since(15))]
)
def test_no_table_is_made_that_would_stop_a_subscriber(new_pair, tmp_path, covered):
    with PostgresServer(tmp_path, {"wal_level": "logical"}) as server:
        source = PostgresDatabase(server)
        source.run("CREATE TABLE t (id integer PRIMARY KEY)", f"CREATE PUBLICATION p FOR {covered}")
        source.run("SELECT pg_create_logical_replication_slot('subscriber', 'pgoutput')")
        pair = new_pair(source, "postgres")
        with pytest.raises(PermanentError, match="publication p would publish"):
            pair.install("t")
        assert pair.link.source.session.catalog.tables("public") == ["t"]
        source.run("DROP PUBLICATION p", "CREATE PUBLICATION p FOR TABLE t")
        assert pair.install()[0].published
        if default_version() >= OLDEST_TARGET:
            source.run(
                "CREATE SCHEMA copy",
                f"CREATE PUBLICATION q FOR {covered.replace('public', 'copy')}",
            )
            link = new_pair(source, source).configure("t", target={"schema": "copy"})
            (warning,) = [
                each for each in check(link, link.pipeline.tables) if "staging" in str(each)
            ]
            assert "publication q" in warning.problem
