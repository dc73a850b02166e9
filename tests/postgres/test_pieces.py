"""A backlog is written in pieces while it is read, and still arrives whole or not at all."""

import signal
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from sqlalchemy.engine import RootTransaction

from airflow_provider_repl.databases.postgres.outbox import Savepoint
from airflow_provider_repl.databases.postgres.source.change_log import PostgresChangeLog
from airflow_provider_repl.databases.postgres.target import PostgresTarget
from airflow_provider_repl.demo.processes import wait_until
from airflow_provider_repl.errors import BadRow, NeedsResync, PermanentError, TransientError
from airflow_provider_repl.rows import spool
from tests.support.interruptions import Crash, before, before_commit
from tests.support.pieces import shrink_pieces

OURS = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database()"
WRITING = f"{OURS} AND pid IN (SELECT pid FROM pg_locks WHERE relation = 't'::regclass"
WRITING += " AND mode = 'RowExclusiveLock')"
QUEUEING = f"{OURS} AND wait_event_type = 'Lock'"


@pytest.fixture
def backlog(pg, monkeypatch):
    """Fifty rows, of which 40 are updated and 10 deleted, and 30 new ones."""
    pg.source.run(
        "CREATE TABLE t (v text, id integer PRIMARY KEY)",
        "INSERT INTO t SELECT 'old', generate_series(1, 50)",
    )
    pg.install({"name": "t", "on_gap": "fail"})
    pg.source.run(
        "DELETE FROM t WHERE id % 5 = 0",
        "UPDATE t SET v = 'changed'",
        "INSERT INTO t SELECT 'new', generate_series(51, 80)",
    )
    shrink_pieces(monkeypatch, 40)
    return pg


def at_the_end_of_the_read(action):
    return before(PostgresChangeLog, "seen", action)


def test_the_target_begins_before_the_read_ends_and_shows_nothing_before_the_commit(backlog):
    def look():
        wait_until(lambda: backlog.target.run(WRITING), "the first piece")
        assert backlog.target.rows("t", "v") == [("old",)] * 50

    with at_the_end_of_the_read(look):
        (delivery,) = backlog.drain()
    assert (delivery.changes, delivery.written, delivery.removed) == (80, 70, 10)
    backlog.assert_equal()


def test_a_read_that_fails_takes_its_pieces_back(backlog):
    def fail():
        wait_until(lambda: backlog.target.run(WRITING), "the first piece")
        raise Crash

    with at_the_end_of_the_read(fail), pytest.raises(Crash):
        backlog.drain()
    assert (backlog.target.rows("t", "v"), backlog.waiting()) == ([("old",)] * 50, 80)


def test_a_piece_that_waits_holds_no_lock_on_the_source(backlog):
    def await_the_queue():
        wait_until(lambda: backlog.target.run(QUEUEING), "the first piece")

    with ThreadPoolExecutor(1) as pool, at_the_end_of_the_read(await_the_queue):
        with backlog.target.transaction() as reader:
            reader("SELECT FROM t WHERE id = 1 FOR UPDATE")
            draining = pool.submit(backlog.drain)
            await_the_queue()
            backlog.source.run("SET lock_timeout = '20s'", "LOCK TABLE t")
            assert backlog.target.run(QUEUEING)
        draining.result()
    backlog.assert_equal()


@pytest.mark.parametrize("reading", [True, False], ids=["during the read", "after it"])
def test_an_interrupt_stops_the_piece_that_is_being_written(backlog, reading):
    queued, drainer = threading.Event(), threading.get_ident()

    def end_the_read():
        wait_until(lambda: backlog.target.run(QUEUEING), "the first piece")
        queued.set()
        if reading:
            raise KeyboardInterrupt

    def awaits_the_piece():
        return sys._current_frames()[drainer].f_code is threading.Condition.wait.__code__

    def watch():
        assert queued.wait(300)
        if not reading:
            wait_until(awaits_the_piece, "the drain to await the piece")
            backlog.source.run("LOCK TABLE t")  # the read has let go of it
            signal.pthread_kill(drainer, signal.SIGINT)
        wait_until(lambda: not backlog.target.run(QUEUEING), "the piece to stop", timeout=30)

    backlog.configure("t", timeouts={"idle": "4m"})  # a lock is awaited for a minute
    with ThreadPoolExecutor(1) as pool, backlog.target.transaction() as reader:
        reader("SELECT FROM t WHERE id = 1 FOR UPDATE")
        watching = pool.submit(watch)
        with at_the_end_of_the_read(end_the_read), pytest.raises(KeyboardInterrupt):
            backlog.drain()
        watching.result()
    assert (backlog.target.rows("t", "v"), backlog.waiting()) == ([("old",)] * 50, 80)


def test_an_interrupt_at_the_commit_of_the_read_leaves_a_link_that_works(backlog):
    source, read = backlog.link.source.session, []
    with (
        at_the_end_of_the_read(lambda: read.append(True)),
        before_commit(source, KeyboardInterrupt, when=lambda: read),
        pytest.raises(KeyboardInterrupt),
    ):
        backlog.drain()
    backlog.source.run("SET lock_timeout = '20s'", "LOCK TABLE t")
    assert (backlog.target.rows("t", "v"), backlog.waiting()) == ([("old",)] * 50, 80)
    backlog.drain()
    backlog.assert_equal()


@pytest.mark.parametrize(
    "step",
    [(Savepoint, "commit"), (RootTransaction, "_do_commit")],
    ids=["savepoint", "transaction"],
)
def test_an_interrupt_just_before_a_commit_stays_an_interrupt(loaded, step):
    session = loaded.link.target.session
    with (
        before(*step, KeyboardInterrupt),
        pytest.raises(KeyboardInterrupt),
        session.transaction(),
        session.savepoint(),
    ):
        session.execute("DELETE FROM t")
    assert session.scalar("SELECT count(*) FROM t") == 2


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_on_the_worker_is_named(backlog, monkeypatch):
    full_disk = Path("/dev/full").open
    monkeypatch.setattr(spool, "BATCH_BYTES", 100)
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: full_disk("w+b"))
    with pytest.raises(TransientError, match=r"No space left.*TMPDIR"):
        backlog.drain()
    assert (backlog.target.rows("t", "v"), backlog.waiting()) == ([("old",)] * 50, 80)


def test_a_rule_on_the_target_is_not_passed_over(loaded):
    loaded.target.run("CREATE RULE r AS ON INSERT TO t DO ALSO NOTIFY added")
    loaded.source.run("INSERT INTO t VALUES (3, 'three')")
    with pytest.raises(PermanentError, match="MERGE"):
        loaded.drain()


def test_pieces_do_not_hide_that_the_target_was_emptied(backlog):
    backlog.target.run("TRUNCATE t")
    with pytest.raises(NeedsResync, match="emptied"):
        backlog.drain()


def test_pieces_may_empty_the_target(backlog):
    backlog.source.run("DELETE FROM t")
    assert backlog.drain()[0].removed == 50
    assert backlog.drain()[0].changes == 0


def test_unique_values_trade_places_between_the_first_row_and_the_last(backlog):
    backlog.source.run("UPDATE t SET v = id")
    backlog.drain()
    backlog.target.run("ALTER TABLE t ADD UNIQUE (v)")
    backlog.source.run("UPDATE t SET v = 81 - id")
    backlog.drain()
    backlog.assert_equal()


def test_rows_past_the_last_need_no_stage(loaded, monkeypatch):
    loaded.source.run(r"INSERT INTO t VALUES (3, NULL), (4, E'\t1\n'), (5, E'\t\\N\n'), (6, '')")
    monkeypatch.setattr(PostgresTarget, "open_stage", None)
    assert loaded.drain()[0].written == 4
    loaded.assert_equal()


@pytest.mark.parametrize(
    ("change", "counts"),
    [("UPDATE t SET v = 'last' WHERE id = 2", (3, 0)), ("DELETE FROM t WHERE id = 4", (1, 0))],
    ids=["the last row changed", "a new row deleted"],
)
def test_new_rows_among_other_changes(loaded, change, counts):
    loaded.source.run("INSERT INTO t VALUES (3, 'three'), (4, 'four')", change)
    (delivery,) = loaded.drain()
    assert (delivery.written, delivery.removed) == counts
    loaded.assert_equal()


def test_a_bad_row_in_a_late_piece_is_named_or_set_aside(backlog):
    backlog.target.run("ALTER TABLE t ADD CHECK (id NOT IN (3, 70)) NOT VALID")
    backlog.source.run("DELETE FROM t WHERE id = 3")
    with pytest.raises(BadRow, match=r"key \(id=70\)"):
        backlog.drain()
    assert backlog.target.rows("t", "v") == [("old",)] * 50
    backlog.configure({"name": "t", "on_bad_row": "quarantine"})
    (delivery,) = backlog.drain()
    assert (delivery.written, delivery.removed, delivery.quarantined) == (68, 11, 1)
    assert backlog.target.rows("t") == backlog.source.rows("t WHERE id <> 70")


def test_a_trigger_on_the_target_sees_all_rows_at_once(backlog):
    backlog.target.run(
        "CREATE TABLE fired (rows bigint)",
        """CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
           'BEGIN INSERT INTO fired SELECT count(*) FROM added; RETURN NULL; END'""",
        "CREATE TRIGGER n AFTER INSERT ON t REFERENCING NEW TABLE added EXECUTE FUNCTION note()",
    )
    backlog.drain()
    assert backlog.target.rows("fired") == [(30,)]
