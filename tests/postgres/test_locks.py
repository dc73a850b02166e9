"""Our DDL holds up no writer, even if our link goes quiet, and fails nobody else's DDL."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from airflow_provider_repl.demo.postgres import PostgresServer
from airflow_provider_repl.demo.processes import wait_until
from airflow_provider_repl.errors import LockTimeout, PermanentError
from airflow_provider_repl.replication import install
from airflow_provider_repl.replication.install.pause import pause, resume
from airflow_provider_repl.replication.table.extracts import read_extract
from tests.postgres.test_rights import CREATOR, own
from tests.support.interruptions import before
from tests.support.postgres import PostgresDatabase

BLOCKING = """
    SELECT relation::regclass::text, mode FROM pg_locks JOIN pg_database d ON d.oid = database
    WHERE datname = current_database() AND locktype = 'relation' AND granted
        AND mode IN ('ShareLock', 'ShareRowExclusiveLock', 'ExclusiveLock', 'AccessExclusiveLock')
        AND pid IN (SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend')"""


@pytest.mark.parametrize("force", [False, True], ids=["careful", "forced"])
def test_no_lock_that_blocks_writers_outlasts_its_statement(table, force):
    link, held = table.configure("t"), []
    with table.source.connect(autocommit=True) as watcher:
        sa.event.listen(
            link.source.session.connection,
            "after_cursor_execute",
            lambda *_: held.append(watcher.execute(BLOCKING).fetchall()),
        )
        table.install()
        pause(link, table.table())
        resume(link, table.table())
        table.resync()
        install.uninstall(link, table.table(), force=force)
        assert link.source.captures() == {}
    assert held
    assert not any(held)


def test_a_change_that_comes_just_before_the_lock_refuses_the_uninstall(loaded):
    source = loaded.link.source
    with (
        before(source, "run", lambda: loaded.source.run("DELETE FROM t")),
        pytest.raises(PermanentError, match=r"public\.t has changes that the target lacks"),
    ):
        install.uninstall(loaded.link, loaded.table())
    assert loaded.drain()[0].removed == 2


def attempts(pair):
    """One try at each kind of DDL, with no retry."""
    source, extract = pair.link.source, read_extract(pair.link, pair.table())

    def together():
        return source.installer.together(list(source.captures().values()))

    return {
        "install": lambda: source.installer.install(extract),
        "pause": lambda: together().pause("by hand"),
        "uninstall": lambda: together().remove(force=True),
    }


@pytest.mark.parametrize("action", ["install", "pause", "uninstall"])
def test_an_index_that_is_built_concurrently_is_never_a_deadlocks_victim(loaded, action):
    """It waits for our snapshot. If our own check for a deadlock has passed, its check is next."""
    source, attempt = loaded.source, attempts(loaded)[action]
    waiting = """
        SELECT 1 FROM pg_locks
        WHERE relation = 't'::regclass AND waitstart < now() - interval '1.1 s'"""
    building = "SELECT 1 FROM pg_stat_progress_create_index WHERE datname = current_database()"
    with ThreadPoolExecutor(2) as pool:
        with source.transaction() as writer:
            writer("DELETE FROM t")
            index = pool.submit(source.autocommit, "CREATE INDEX CONCURRENTLY ON t (v)")
            wait_until(lambda: source.run(building), "the build to begin")
            ours = pool.submit(attempt)
            wait_until(lambda: ours.done() or source.run(waiting), "our attempt")
        index.result()
        with pytest.raises(LockTimeout):
            ours.result()


@pytest.mark.slow
def test_an_install_outwaits_autovacuum(new_pair, tmp_path):
    slow = "autovacuum_vacuum_cost_delay = 100, autovacuum_vacuum_cost_limit = 1"
    with PostgresServer(tmp_path, {"autovacuum": "on", "autovacuum_naptime": 1}) as server:
        admin = PostgresDatabase(server)
        owner = admin.account(CREATOR)
        owner.run(
            f"CREATE TABLE t (id integer) WITH ({slow})",
            "INSERT INTO t SELECT generate_series(1, 100000)",
        )
        pair = new_pair(owner, "postgres")
        pair.configure("t")
        vacuuming = "SELECT 1 FROM pg_stat_progress_vacuum WHERE relid = 't'::regclass"
        wait_until(lambda: admin.run(vacuuming), "autovacuum")
        attempts(pair)["install"]()
        assert pair.link.source.captures()


def test_healing_does_not_delete_many_unlogged_writes_one_by_one_under_its_lock(loaded):
    gaps = own(loaded, "gap")
    loaded.source.run(f"INSERT INTO {gaps} SELECT 'unlogged' FROM generate_series(1, 30000)")
    loaded.resync()
    assert loaded.source.run(f"SELECT pg_relation_size('{gaps}') <= 8192") == [(True,)]
    loaded.source.run("DELETE FROM t")
    assert loaded.drain()[0].removed == 2
