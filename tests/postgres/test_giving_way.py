"""However long we need our locks on the source, nobody waits for them for long."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from airflow_provider_repl.databases.postgres.session import PostgresSession
from airflow_provider_repl.databases.sql.transaction import SqlTransaction
from airflow_provider_repl.demo.processes import wait_until
from airflow_provider_repl.errors import LockTimeout
from airflow_provider_repl.replication.backfill import backfill
from airflow_provider_repl.replication.check import check
from airflow_provider_repl.replication.drain.feed import Feed
from airflow_provider_repl.replication.install import removal
from airflow_provider_repl.replication.table.extracts import read_extract
from tests.support.interruptions import before
from tests.support.pgbouncer import pooled

BRIEF = {"lock": "300ms"}
GAVE_WAY = "erp: we gave way to a session that had waited"


def application(database, statement):
    """An action that fails if our locks outlast it. They would be ours for two minutes."""
    return lambda: database.run("SET lock_timeout = '20s'", statement)


@pytest.fixture
def group(table, new_pair):
    """Replicated by an account that is no superuser."""
    table.source.run("CREATE TABLE u (id integer PRIMARY KEY)")
    owner = table.source.account(
        "GRANT CREATE ON SCHEMA public TO {}",
        "ALTER TABLE t OWNER TO {}",
        "ALTER TABLE u OWNER TO {}",
    )
    pair = new_pair(owner, table.target)
    pair.install("t", "u", groups={"both": ["t", "u"]}, timeouts=BRIEF)
    pair.source.run("UPDATE t SET v = 'new'", "INSERT INTO u VALUES (1)")
    return pair


def test_a_snapshot_gives_way_to_a_migration_and_delivers_no_part_of_its_group(group):
    migration = application(group.source, "ALTER TABLE u ALTER id TYPE bigint")
    with before(Feed, "changes", migration, skip=1), pytest.raises(LockTimeout, match=GAVE_WAY):
        group.drain()
    assert group.target.rows("t", "v") == [("one",), ("two",)]
    group.catch_up()
    group.assert_equal("t", "u")


def test_a_lookout_that_answers_late_still_explains_the_end_of_the_session(group, monkeypatch):
    scalar = PostgresSession.scalar

    def late(session, statement, binds=None):
        answer = scalar(session, statement, binds)
        if answer and "pg_terminate_backend" in str(statement):
            time.sleep(1)
        return answer

    monkeypatch.setattr(PostgresSession, "scalar", late)
    migration = application(group.source, "ALTER TABLE u ALTER id TYPE bigint")
    with before(Feed, "changes", migration, skip=1), pytest.raises(LockTimeout, match=GAVE_WAY):
        group.drain()


def test_a_snapshot_gives_way_in_the_middle_of_a_statement_behind_a_pooler(loaded, new_pair):
    with pooled(loaded.source, "transaction") as source:
        link = new_pair(source, loaded.target).configure("t", timeouts=BRIEF)
        table = link.names.on_source(link.pipeline.tables[0])
        with closing(loaded.source.connect()) as migration:

            def read_slowly():
                with link.source.log.snapshot([table]):
                    migration.pgconn.send_query(b"ALTER TABLE t ADD n integer")
                    link.source.session.rows("SELECT pg_sleep(30)")

            with pytest.raises(LockTimeout, match=GAVE_WAY):
                read_slowly()


def test_a_snapshot_stays_while_sessions_wait_only_for_each_other(group):
    def quarrel():
        with group.source.transaction() as first:
            first("DELETE FROM u")
            with pytest.raises(Exception, match="lock timeout"):
                group.source.run("SET lock_timeout = '1s'", "DELETE FROM u")

    with before(Feed, "changes", quarrel):
        group.drain()
    group.assert_equal("t")


def test_an_archive_gives_way_to_a_writer_while_the_target_is_slow_to_commit(table):
    link = table.configure(archive=[{"name": "t", "move_where": "id = 1"}], timeouts=BRIEF)
    writer = application(table.source, "UPDATE t SET v = 'late' WHERE id = 1")

    def slow_commit():
        stack.enter_context(before(SqlTransaction, "commit", writer))

    with (
        ExitStack() as stack,
        before(link.source.archiver.markers, "mark", slow_commit),
        pytest.raises(LockTimeout, match=GAVE_WAY),
    ):
        table.archive()
    assert table.target.rows("t") == [(1, "one")]
    table.archive()
    assert table.target.rows("t") == [(1, "late")]
    assert table.source.rows("t") == [(2, "two")]


QUEUED = "SELECT 1 FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND NOT granted"
SCANS = {
    "backfill": lambda pair: backfill(pair.link, pair.table(), "v", "a", "z"),
    "declared key": lambda pair: check(pair.link, pair.pipeline.tables, scan=True),
    "new partition": lambda pair: pair.link.source.inspector.gap(
        read_extract(pair.link, pair.table()), {}, {"partition_changed:0": ""}
    ),
    "dry run": lambda pair: pair.archive(dry_run=True),
}


@pytest.mark.parametrize("scan", SCANS)
def test_a_scan_gives_way_to_a_migration_and_the_writer_behind_it(pg, scan):
    source = pg.source
    source.run(
        "CREATE TABLE t (id integer, v text); CREATE TABLE old (LIKE t)",
        "CREATE TABLE delay (s integer)",
        """CREATE FUNCTION slowly() RETURNS boolean LANGUAGE sql
           AS 'SELECT count(pg_sleep(s)) >= 0 FROM delay'""",
        "INSERT INTO t VALUES (1, 'one'); INSERT INTO old DEFAULT VALUES",
    )
    archive = [{"name": "old", "move_where": "slowly()"}]
    pg.install({"name": "t", "key": ["id"], "where": "slowly()"}, archive=archive, timeouts=BRIEF)
    source.run("INSERT INTO delay VALUES (30)")
    table = "old" if scan == "dry run" else "t"
    sleeping = """
        SELECT 1 FROM pg_stat_activity
        WHERE wait_event = 'PgSleep' AND datname = current_database()"""
    with ThreadPoolExecutor(2) as pool:
        scanning = pool.submit(SCANS[scan], pg)
        wait_until(lambda: scanning.done() or source.run(sleeping), "the scan")
        migration = pool.submit(application(source, f"ALTER TABLE {table} ADD n integer"))
        wait_until(lambda: migration.done() or source.run(QUEUED), "the migration")
        application(source, f"DELETE FROM {table}")()
        migration.result()
        with pytest.raises(LockTimeout, match=GAVE_WAY):
            scanning.result()


def test_a_careful_uninstall_gives_way_while_it_checks_and_then_tries_again(group):
    group.drain()
    with before(removal, "diagnose", application(group.source, "ALTER TABLE u ADD n integer")):
        assert len(removal.uninstall_tables(group.link, group.pipeline.tables)) == 2
    assert group.link.source.captures() == {}
