"""A log shrinks after a backlog while writers go on, and loses nothing by it."""

from contextlib import ExitStack, contextmanager

import pytest

from airflow_provider_repl.databases.postgres.source import rotation
from airflow_provider_repl.databases.postgres.source.change_log import PostgresChangeLog
from airflow_provider_repl.demo.postgres import PostgresServer
from airflow_provider_repl.errors import NeedsResync
from airflow_provider_repl.replication import install
from tests.formats.stored import as_if_never_moved, folder, restore
from tests.postgres.test_rights import CREATOR, own, psql
from tests.support.interruptions import before
from tests.support.postgres import PostgresDatabase

BUFFERS = """
    SELECT sum(pg_stat_get_xact_blocks_fetched(oid))::integer FROM pg_class
    WHERE relname ~ '^(t|t_pkey|repl_.*)$' AND relkind IN ('r', 'i')"""
BACKLOG = "INSERT INTO t SELECT generate_series(1001, 4000), 'backlog'"


@pytest.fixture(autouse=True)
def _small_logs(monkeypatch):
    monkeypatch.setattr(rotation, "GROWN_BYTES", 64_000)


@contextmanager
def overlapping_writers(database):
    """Give a function that begins the next write, and only then commits the one before."""
    with ExitStack() as stack:
        writers = [stack.enter_context(database.connect()) for _ in range(2)]
        keys = iter(range(10, 1000))

        def write():
            writers.reverse()
            writers[0].execute("SET LOCAL lock_timeout = '20s'")
            writers[0].execute("INSERT INTO t VALUES (%s, 'late')", [next(keys)])
            writers[1].commit()

        yield write


def buffers_of_a_drain(pair):
    found = []
    pair.link.close()
    with before(
        PostgresChangeLog, "seen", lambda: found.append(pair.link.source.session.scalar(BUFFERS))
    ):
        pair.drain()
    return found[0]


def rows_in_second(pair, name="t"):
    second = pair.link.source.own(pair.link.names.table_id(pair.table(name)), "lg2")
    return len(pair.source.run(f"SELECT 1 FROM {second}"))


@pytest.mark.parametrize("mode", ["mirror", "history"])
def test_a_small_drain_is_cheap_again_after_each_backlog(table, mode):
    table.install({"name": "t", "mode": mode, "on_gap": "fail"})
    with overlapping_writers(table.source) as write:
        write()
        write()
        usual = buffers_of_a_drain(table)
        for first in (1001, 5001):
            table.source.run(f"INSERT INTO t SELECT generate_series({first}, {first + 3000}), 'x'")
            costs = []
            for _ in range(4):
                write()
                costs.append(buffers_of_a_drain(table))
            assert costs[1] > 2 * usual >= costs[-1]
    table.drain()
    assert table.target.rows("t", "id, v") == table.source.rows("t")


def test_a_commit_that_comes_long_after_the_turn_arrives(loaded):
    with loaded.source.transaction() as slow:
        slow("INSERT INTO t VALUES (3, 'slow')")
        loaded.source.run(BACKLOG)
        for _ in range(3):
            loaded.drain()
            loaded.source.run("UPDATE t SET v = v || '!' WHERE id = 1")
        slow("UPDATE t SET id = 4 WHERE id = 2")
    assert (loaded.waiting(), rows_in_second(loaded)) == (4, 3)
    loaded.drain()
    loaded.assert_equal()
    assert loaded.waiting() == 0


def test_an_account_that_owns_nothing_turns_the_log_and_leaves_the_rest_to_vacuum(table):
    admin = table.source
    owner = admin.account("ALTER TABLE t OWNER TO {}", CREATOR)
    table.source = admin.account()
    link = table.configure({"name": "t", "on_gap": "fail"})
    psql(owner, install.install_script(link, link.pipeline.tables))
    table.install()
    with overlapping_writers(owner) as write:
        owner.run(BACKLOG)
        for _ in range(3):
            write()
            table.drain()
        write()
        admin.autocommit(f"VACUUM {own(table, 'log')}")
        assert admin.run(f"SELECT pg_relation_size('{own(table, 'log')}')") == [(0,)]
    table.drain()
    table.assert_equal()


@pytest.mark.parametrize(
    "damage",
    [
        "DROP TABLE {lg2}",
        "TRUNCATE {lg2}",
        "ALTER TABLE {lg2} NO INHERIT {log}",
        "ALTER TABLE {lg2} SET UNLOGGED",
        "DROP SEQUENCE {swt}",
    ],
)
def test_damage_to_the_second_table_is_a_gap_and_fails_no_write(loaded, damage):
    names = {end: own(loaded, end) for end in ("log", "lg2", "swt")}
    loaded.source.run(f"SELECT nextval('{names['swt']}')", "DELETE FROM t WHERE id = 1")
    loaded.source.run(damage.format_map(names))
    with pytest.raises(NeedsResync):
        loaded.drain()
    loaded.source.run("INSERT INTO t VALUES (3, 'three')")
    loaded.resync()
    loaded.source.run("INSERT INTO t VALUES (4, 'four')")
    loaded.drain()
    loaded.assert_equal()


def test_a_published_log_does_not_turn(loaded):
    loaded.source.run("CREATE PUBLICATION everything FOR ALL TABLES", BACKLOG)
    loaded.drain()
    loaded.source.run("DELETE FROM t WHERE id = 1")
    assert rows_in_second(loaded) == 0


def test_a_log_of_format_1_drains_a_backlog_and_turns_once_it_is_renewed(pg):
    restore(pg, folder(1, "postgres"))
    as_if_never_moved(pg, folder(1, "postgres"))
    pg.source.run("INSERT INTO visits SELECT generate_series(1, 2000), now()")
    pg.drain("visits")
    with pg.source.transaction() as writer:
        writer("INSERT INTO visits VALUES ('during the renewal', now())")
        assert install.install(pg.link, pg.table("visits")) is None
    assert not pg.drain("visits")[0].published
    pg.source.run("INSERT INTO visits VALUES ('after', now())")
    assert rows_in_second(pg, "visits") == 1
    pg.drain("visits")
    pg.assert_equal("visits")


def test_only_the_script_gives_a_published_log_its_second_table(new_pair, tmp_path, caplog):
    second = "SELECT count(*) FROM pg_class WHERE relname LIKE 'repl%lg2'"
    with PostgresServer(tmp_path, {"wal_level": "logical"}) as server:
        pair = new_pair(PostgresDatabase(server), "postgres")
        restore(pair, folder(1, "postgres"))
        as_if_never_moved(pair, folder(1, "postgres"))
        pair.source.run("CREATE PUBLICATION everything FOR ALL TABLES")
        pair.source.run("SELECT pg_create_logical_replication_slot('subscriber', 'pgoutput')")
        install.install(pair.link, pair.table("visits"))
        assert (pair.source.run(second), "install --sql" in caplog.text) == ([(0,)], True)
        pair.source.autocommit(install.install_script(pair.link, [pair.table("visits")]))
        assert pair.source.run(second) == [(1,)]
