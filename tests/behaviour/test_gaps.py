"""What triggers cannot see is noticed, even with an empty log, then healed or reported."""

import pytest

from airflow_provider_repl.errors import NeedsResync, Paused
from airflow_provider_repl.replication.install import pause
from airflow_provider_repl.replication.resync.chunks import copy_chunk
from airflow_provider_repl.replication.resync.plan import plan_resync
from airflow_provider_repl.replication.status.cap import enforce_cap
from airflow_provider_repl.replication.status.survey import survey
from airflow_provider_repl.replication.table.health import Health
from tests.support.interruptions import before

SWITCH = {"postgres": "ALTER TABLE t {} TRIGGER USER", "oracle": "ALTER TABLE t {} ALL TRIGGERS"}


def truncate(source):
    source.run("TRUNCATE TABLE t")


def switch_triggers_off_for_a_while(source):
    switch = SWITCH[source.dialect]
    source.run(switch.format("DISABLE"), "DELETE FROM t WHERE id = 1", switch.format("ENABLE"))


def recreate(source):
    source.run(
        "DROP TABLE t",
        "CREATE TABLE t (id integer PRIMARY KEY, v varchar(20), n numeric(10, 2))",
        "INSERT INTO t VALUES (7, 'new', 7)",
    )


@pytest.mark.only(targets=["postgres", "delta"])
@pytest.mark.parametrize("gap", [truncate, switch_triggers_off_for_a_while, recreate])
def test_a_gap_on_the_source_is_noticed_and_healed(loaded, gap):
    old = loaded.target.rows("t")
    gap(loaded.source)
    sighting = loaded.status()
    assert (sighting.health, sighting.waiting, sighting.is_due()) == (Health.GAP, 0, True)
    with pytest.raises(NeedsResync):
        loaded.drain()
    assert loaded.target.rows("t") == old

    loaded.catch_up()
    loaded.source.run("INSERT INTO t VALUES (4, 'four', 4)")
    loaded.drain()
    loaded.assert_equal()


@pytest.mark.only(targets=["postgres"])
def test_a_truncated_log_is_a_gap(loaded):
    source = loaded.link.source
    log = source.object_name(loaded.link.names.table_id(loaded.table()), "log")
    loaded.source.run("UPDATE t SET v = 'lost'")
    loaded.source.run(f"TRUNCATE TABLE {source.session.quote(log)}")
    with pytest.raises(NeedsResync, match="its log was truncated"):
        loaded.drain()
    loaded.catch_up()
    assert loaded.target.rows("t", "v") == [("lost",)] * 3


@pytest.mark.only(sources=["postgres"])
@pytest.mark.parametrize("damage", ["DELETE FROM t", "DROP TABLE t"])
def test_an_emptied_or_dropped_target_is_loaded_again(loaded, damage):
    loaded.target.run(damage)
    assert loaded.status().health is Health.GAP
    loaded.catch_up()
    loaded.assert_equal()
    assert loaded.status().health is Health.OK


@pytest.mark.only(targets=["postgres"])
def test_with_on_gap_fail_only_a_person_resyncs(table):
    table.install({"name": "t", "on_gap": "fail"})
    table.source.run("INSERT INTO t VALUES (9, 'x', 9)", "TRUNCATE TABLE t")
    table.source.run("INSERT INTO t VALUES (4, 'four', 4)")
    with pytest.raises(NeedsResync, match="truncated"):
        table.catch_up()
    with pytest.raises(NeedsResync, match="truncated"):
        table.install()
    assert (table.status().health, len(table.target.rows("t"))) == (Health.STOPPED, 3)
    table.resync()
    assert table.target.rows("t") == [(4, "four", 4)]


@pytest.mark.only(targets=["postgres"])
def test_a_bulk_load_between_pause_and_resume_is_not_logged_but_arrives(loaded):
    pause.pause(loaded.link, loaded.table())
    loaded.source.run("UPDATE t SET v = 'bulk'")
    assert (loaded.status().health, loaded.waiting()) == (Health.PAUSED, 0)
    with pytest.raises(Paused):
        loaded.catch_up()
    pause.resume(loaded.link, loaded.table())
    loaded.catch_up()
    assert loaded.target.rows("t", "v") == [("bulk",)] * 3


@pytest.mark.only(targets=["postgres"])
def test_a_growing_backlog_raises_alerts_and_then_pauses_capture(table):
    table.install("t", backlog={"alert_rows": 3, "alert_age": "0.001s", "cap_rows": 5})

    def look():
        (sighting,) = enforce_cap(table.link, survey(table.link, [table.table()]).tables)
        return sighting.health, len(sighting.alerts)

    assert look() == (Health.OK, 0)
    table.source.run("UPDATE t SET n = 1")
    assert look() == (Health.BEHIND, 2)
    table.source.run("UPDATE t SET n = 2")
    assert look() == (Health.PAUSED, 3)
    table.source.run("UPDATE t SET n = 3")
    assert table.waiting() == 6
    assert table.status().needs_attention


def capped(pair, **options):
    pair.install("t", backlog={"cap_rows": 4}, **options)
    pair.source.run("UPDATE t SET n = 1", "DELETE FROM t WHERE id = 1", "UPDATE t SET n = 2")
    assert after_the_cap(pair) is Health.PAUSED


def after_the_cap(pair):
    return enforce_cap(pair.link, [pair.status()])[0].health


@pytest.mark.only(targets=["postgres"])
@pytest.mark.parametrize("options", [{}, {"keep_log": "1d"}], ids=["plain", "kept"])
def test_a_capped_table_stays_resumed_until_its_resync_and_is_capped_anew(table, options):
    capped(table, **options)
    pause.resume(table.link, table.table())
    assert (after_the_cap(table), table.waiting()) == (Health.GAP, 0)
    table.source.run(*3 * ["UPDATE t SET n = n + 1"])
    assert after_the_cap(table) is Health.PAUSED

    pause.resume(table.link, table.table())
    table.catch_up()
    table.assert_equal()
    assert after_the_cap(table) is Health.OK


@pytest.mark.only(targets=["postgres"])
def test_a_late_resume_gives_up_no_change_that_came_after_the_gap(table):
    capped(table)
    log = table.link.source.log

    def another_resumes_and_writes():
        pause.resume(table.link, table.table())
        table.catch_up()
        table.source.run(*3 * ["UPDATE t SET n = n + 1"])

    with before(type(log), "backlog", another_resumes_and_writes):
        pause.resume(table.link, table.table())
    assert table.waiting() == 6
    table.catch_up()
    table.assert_equal()


@pytest.mark.only(targets=["postgres"])
def test_a_resync_that_was_under_way_at_the_cap_begins_again(table):
    table.install("t", backlog={"cap_rows": 1})
    plan = plan_resync(table.link, table.table(), by_person=True)
    for chunk in plan.pending:
        copy_chunk(table.link, plan.table, chunk)
    table.source.run("UPDATE t SET n = 7")
    assert after_the_cap(table) is Health.PAUSED
    pause.resume(table.link, table.table())
    table.catch_up()
    table.assert_equal()


@pytest.mark.only(targets=["postgres"])
def test_a_log_that_no_target_has_claimed_is_emptied_too(table):
    capped(table)
    table.source.run("UPDATE repl_captures SET token = NULL")
    pause.resume(table.link, table.table())
    assert table.waiting() == 0


@pytest.mark.only(targets=["postgres"])
def test_a_capped_table_whose_log_was_dropped_is_resumed(table):
    capped(table)
    source = table.link.source
    log = source.object_name(table.link.names.table_id(table.table()), "log")
    cascade = " CASCADE" * (table.source.dialect == "postgres")
    table.source.run(f"DROP TABLE {source.session.quote(log)}{cascade}")
    pause.resume(table.link, table.table())
    table.resync()
    table.assert_equal()


@pytest.mark.only(targets=["postgres"])
def test_a_history_that_is_resumed_keeps_a_backlog_past_the_cap(table):
    table.install({"name": "t", "mode": "history"}, backlog={"cap_rows": 1})
    table.source.run("UPDATE t SET n = 1")
    pause.pause(table.link, table.table())
    waiting = table.waiting()
    pause.resume(table.link, table.table())
    assert table.waiting() == waiting > 1
