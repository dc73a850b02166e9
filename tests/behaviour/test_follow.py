"""Draining without pause."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import pytest

from airflow_provider_repl.demo.processes import wait_until
from airflow_provider_repl.errors import BadRow, NeedsResync
from airflow_provider_repl.replication.follow import follow
from airflow_provider_repl.replication.follow.poller import Poller

pytestmark = pytest.mark.only(targets=["postgres"])


@contextmanager
def following(pair):
    """Give a function that waits for a table's rows on the target."""
    stop, deliveries = Event(), []
    with pair.link.another() as link, ThreadPoolExecutor(1) as pool:
        tables = link.pipeline.tables
        follower = pool.submit(follow, link, tables, stop, deliveries.append, persist=True)

        def arrives(table):
            rows = pair.source.rows(table)
            wait_until(lambda: follower.done() or pair.target.rows(table) == rows, "the rows")
            assert not follower.done(), follower.exception()

        try:
            yield arrives
        finally:
            stop.set()
        follower.result()
    assert deliveries


def test_changes_and_gaps_are_followed_and_one_tables_trouble_holds_up_no_other(table):
    table.source.run("CREATE TABLE u (id integer PRIMARY KEY, v integer)")
    table.target.run("CREATE TABLE u (id integer PRIMARY KEY, v integer NOT NULL)")
    table.install("u", "t")
    table.source.run("INSERT INTO u VALUES (1, NULL)")
    with following(table) as arrives:
        table.source.run("DELETE FROM t WHERE id = 1")
        arrives("t")
        table.source.run("TRUNCATE TABLE t", "INSERT INTO t VALUES (4, 'four', 4)")
        arrives("t")
        table.source.run("UPDATE u SET v = 1")
        arrives("u")


def fail_to_load_a_member(table):
    table.install("t")
    table.source.run("CREATE TABLE u (id integer PRIMARY KEY)", "INSERT INTO u VALUES (1)")
    table.target.run("CREATE TABLE u (id integer PRIMARY KEY, CONSTRAINT never CHECK (id < 0))")
    with pytest.raises(BadRow):
        table.install("t", "u", groups={"both": ["t", "u"]})


def test_the_failed_first_load_of_a_groups_member_is_taken_up(table):
    fail_to_load_a_member(table)
    table.target.run("ALTER TABLE u DROP CONSTRAINT never")
    table.source.run("UPDATE t SET v = 'new'")
    with following(table) as arrives:
        arrives("u")


@pytest.mark.only(sources=["postgres"], targets=["postgres"])
def test_a_first_load_that_keeps_failing_is_not_tried_with_every_drain(table, caplog, monkeypatch):
    monkeypatch.setattr("airflow_provider_repl.replication.follow._LONGEST_PAUSE", 3600)
    fail_to_load_a_member(table)
    with following(table) as arrives:
        for number in range(5):
            table.source.run(f"UPDATE t SET n = {number}")
            arrives("t")
            wait_until(lambda: "never" in caplog.text, "the load to fail")
    assert [record.levelname for record in caplog.records].count("ERROR") == 1


def test_following_goes_on_when_its_sessions_are_ended(pg):
    pg.source.run("CREATE TABLE t (id integer PRIMARY KEY)")
    pg.install("t")
    end_others = """
        SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity
        WHERE datname = current_database() AND pid <> pg_backend_pid()
            AND backend_type = 'client backend'"""
    with following(pg) as arrives:
        for number, side in enumerate((pg.target, pg.source, None)):
            pg.source.run(f"INSERT INTO t VALUES ({number})")
            arrives("t")
            if side:
                side.run(end_others)


def test_under_a_scheduler_the_first_error_is_raised(loaded):
    loaded.source.run("TRUNCATE TABLE t")
    with pytest.raises(NeedsResync):
        follow(loaded.link, loaded.pipeline.tables, Event(), print, persist=False)


def test_a_look_at_the_changed_tables_does_not_stand_for_a_survey(pg):
    pg.source.run("CREATE TABLE t (id int PRIMARY KEY)", "CREATE TABLE u (id int PRIMARY KEY)")
    pg.install("t", "u")
    poller = Poller(pg.link, 30)
    poller.survey([pg.table("t")], whole=False)
    assert poller.is_stale
    poller.survey(pg.pipeline.tables)
    poller.survey([pg.table("t")], whole=False)
    pg.source.run("INSERT INTO u VALUES (1)")
    assert poller.changed() == [pg.table("u")]
