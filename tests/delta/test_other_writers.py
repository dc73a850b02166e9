"""No stale worker, and no upkeep by others, puts old rows over new ones or goes unnoticed."""

import shutil
import time
from contextlib import nullcontext, suppress
from pathlib import Path

import pytest

from airflow_provider_repl.databases.delta.ledger import Entry
from airflow_provider_repl.databases.delta.table import Version
from airflow_provider_repl.databases.delta.turns import Turns
from airflow_provider_repl.errors import Busy, PermanentError
from airflow_provider_repl.replication import resync
from airflow_provider_repl.replication.drain import drain
from tests.support.interruptions import Crash, before


@pytest.fixture
def no_turns(monkeypatch):
    """As when a worker has been frozen for longer than its turn."""
    monkeypatch.setattr(Turns, "taken", lambda *_: nullcontext())


def by_another_worker(pair, *statements):
    def act():
        pair.source.run(*statements)
        with pair.link.another() as link:
            drain(link, link.pipeline.tables)

    return act


def tidy(table):
    table.optimize.z_order(["v"])
    table.vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False, full=True)


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ("UPDATE t SET v = 'old'", "UPDATE t SET v = 'new'"),
        # The second drain changes no row, and must still keep the first from committing.
        ("INSERT INTO t VALUES (9, 'old')", "DELETE FROM t WHERE id = 9"),
    ],
    ids=["update", "insert"],
)
def test_a_stale_worker_cannot_commit(loaded, no_turns, first, then):
    loaded.source.run(first)
    with before(Entry, "commit", by_another_worker(loaded, then)), pytest.raises(Busy):
        loaded.drain()
    loaded.assert_equal()
    assert (loaded.status().health, loaded.waiting()) == ("ok", 0)


def test_a_stale_resync_cannot_publish(loaded, no_turns):
    def overtake():
        with before(Entry, "commit", by_another_worker(loaded, "DELETE FROM t WHERE id = 1")):
            publish(*arguments)

    publish = resync.publish
    with pytest.MonkeyPatch.context() as patch:
        arguments = []
        patch.setattr(resync, "publish", lambda *given: (arguments.extend(given), overtake()))
        with pytest.raises(Busy):
            loaded.resync()
    loaded.assert_equal()
    loaded.catch_up()
    loaded.assert_equal()


def test_a_long_drain_keeps_its_turn(loaded):
    loaded.configure("t", timeouts={"idle": "4s"})

    def rival():
        for _ in range(6):  # each waits for a quarter of a turn
            with pytest.raises(Busy, match="is writing this table"):
                by_another_worker(loaded, "UPDATE t SET v = v || '!'")()

    loaded.source.run("DELETE FROM t WHERE id = 1")
    with before(Entry, "commit", rival):
        loaded.drain()
    loaded.drain()
    loaded.assert_equal()


@pytest.mark.parametrize("step", [(Version, "commit"), (Entry, "_publish")], ids=str)
def test_a_crash_between_the_parts_of_a_commit_loses_nothing(loaded, step):
    for number in range(7):
        loaded.source.insert("t", (10 + number, "new"))
        with before(*step, Crash), pytest.raises(Crash):
            loaded.drain()
        assert loaded.waiting() == number + 1
    loaded.drain()
    loaded.assert_equal()
    assert (loaded.status().health, loaded.waiting()) == ("ok", 0)


def test_a_restored_table_is_noticed_and_a_resync_mends_it(loaded):
    earlier = loaded.target.table("t").version()
    loaded.source.run("UPDATE t SET v = 'new' WHERE id = 1")
    loaded.drain()
    loaded.target.table("t").restore(earlier)
    assert loaded.status().needs_attention
    loaded.source.run("DELETE FROM t WHERE id = 2")
    with pytest.raises(PermanentError, match="restored"):
        loaded.catch_up()
    loaded.resync()
    loaded.assert_equal()
    assert loaded.status().health == "ok"


def test_a_restore_between_our_two_commits_is_noticed(loaded):
    earlier = loaded.target.table("t").version()
    loaded.source.run("UPDATE t SET v = 'new' WHERE id = 1")
    restoring = before(Entry, "_publish", lambda: loaded.target.table("t").restore(earlier))
    with restoring, pytest.raises(Busy, match="restored"):
        loaded.drain()
    loaded.drain()
    loaded.assert_equal()


def test_of_a_lake_and_its_clone_only_one_is_fed(lake, new_pair):
    lake.source.run("CREATE TABLE t (id integer PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    lake.install("t")
    clone = new_pair(lake.source, "delta")
    shutil.copytree(lake.target.uri, clone.target.uri, dirs_exist_ok=True)
    clone.configure("t")
    lake.source.insert("t", (2,))
    lake.drain()
    lake.source.insert("t", (3,))
    with pytest.raises(PermanentError, match=r"different target|not the target's"):
        clone.catch_up()
    lake.drain()
    lake.assert_equal()


def test_optimize_and_vacuum_do_no_harm_at_any_moment(loaded):
    def tidied():
        tidy(loaded.target.table("t"))

    for number, step in enumerate([(Entry, "commit"), (Entry, "_publish")]):
        for change in ("UPDATE t SET v = v || '!'", f"INSERT INTO t VALUES ({10 + number}, 'new')"):
            loaded.source.run(change)
            with before(*step, tidied), suppress(Busy):
                loaded.drain()
            loaded.drain()
            loaded.assert_equal()
    loaded.target.run("UPDATE t SET v = 'wrong'")
    with before(resync, "publish", tidied):
        loaded.resync()
    loaded.assert_equal()
    assert loaded.verify().total == 0


def test_a_file_that_is_vacuumed_too_early_is_never_committed(loaded):
    def vacuum():
        how = {"enforce_retention_duration": False, "dry_run": False, "full": True}
        time.sleep(1)  # S3 dates a file by the second
        loaded.target.table("t").vacuum(retention_hours=0, **how)

    loaded.source.run("UPDATE t SET v = 'new'")
    with before(Entry, "commit", vacuum), pytest.raises(Busy, match="VACUUM"):
        loaded.drain()
    loaded.drain()
    loaded.assert_equal()


def test_a_lost_file_is_named_with_a_remedy_that_works(lake):
    lake.source.run("CREATE TABLE t (id integer PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    lake.install("t")
    for file in Path(lake.target.path("t")).glob("*.parquet"):
        file.unlink()
    with pytest.raises(PermanentError, match="Remove that folder"):
        lake.resync()
    shutil.rmtree(lake.target.path("t"))
    lake.resync()
    lake.assert_equal()


def test_a_restore_that_crosses_no_drain_is_noticed_too(loaded):
    earlier = loaded.target.table("t").version()
    loaded.configure({"name": "t", "exclude": ["v"]})
    loaded.catch_up()
    loaded.target.table("t").restore(earlier)
    assert loaded.status().needs_attention


def test_a_compared_table_is_safe_from_stale_workers_and_restores(lake, no_turns):
    lake.source.run("CREATE TABLE t (id integer PRIMARY KEY, at timestamp DEFAULT now())")
    lake.install({"name": "t", "capture": "compare"})
    lake.source.run("INSERT INTO t VALUES (9)")
    with before(Entry, "commit", by_another_worker(lake, "DELETE FROM t")), pytest.raises(Busy):
        lake.drain()
    assert lake.target.rows("t") == []

    lake.source.run("INSERT INTO t VALUES (1)", "CREATE INDEX ON t (at)")
    lake.configure({"name": "t", "capture": "compare", "changed_at": "at"})
    lake.resync()
    earlier = lake.target.table("t").version()
    lake.source.run("DELETE FROM t")
    lake.resync()
    lake.target.table("t").restore(earlier)
    assert lake.status().is_due()
    lake.catch_up()
    assert lake.target.rows("t") == []


def test_the_slower_of_two_first_installs_is_told_to_try_again(lake, new_pair, no_turns):
    lake.source.run("CREATE TABLE t (id integer PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    rival, store = new_pair(lake.source, lake.target), lake.configure("t").target.store
    with before(store, "add", lambda: rival.install("t")), pytest.raises(Busy, match="begun"):
        lake.install()
    assert lake.install() == []
    lake.assert_equal()


def test_a_slow_chunk_leaves_nothing_of_a_resync_that_others_have_finished(lake, new_pair):
    lake.source.run("CREATE TABLE t (id integer PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    rival, store = new_pair(lake.source, lake.target), lake.configure("t").target.store
    with before(store, "finish_chunk", lambda: rival.install("t")):
        lake.install()
    assert list(Path(lake.target.uri).glob("*/_repl/copies/*/*")) == []
    lake.assert_equal()
