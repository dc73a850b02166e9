"""Tables with no triggers, whose changes are found by comparing them with their copies."""

from datetime import datetime, timedelta

import pytest

from airflow_provider_repl.errors import NotInstalled, PermanentError, PipelineError
from airflow_provider_repl.model.state import now
from airflow_provider_repl.replication.backfill import backfill
from airflow_provider_repl.replication.check import check
from airflow_provider_repl.replication.install import install
from airflow_provider_repl.replication.install.removal import uninstall_tables
from airflow_provider_repl.replication.resync import complete
from airflow_provider_repl.replication.resync.chunks import copy_chunk
from airflow_provider_repl.replication.status import compared, status
from airflow_provider_repl.replication.table import timetable
from tests.support.product import command, due_tables
from tests.support.traffic import statistic

COMPARED = {"name": "t", "capture": "compare"}


@pytest.fixture
def many(pair):
    """Enough rows for several buckets."""
    pair.source.run("CREATE TABLE t (id integer PRIMARY KEY, v varchar(20), n numeric(10, 2))")
    pair.source.insert("t", *((n, f"v{n}", n) for n in range(1500)))
    return pair


@pytest.fixture
def later(monkeypatch):
    def advance(**span):
        for module in (timetable, compared):
            monkeypatch.setattr(module, "now", lambda: now() + timedelta(**span))
        monkeypatch.setattr("airflow_provider_repl.replication.drain.comparing.now", timetable.now)

    return advance


def counts(deliveries):
    return [(each.written, each.removed) for each in deliveries]


def test_inserts_updates_and_deletes_arrive_with_nothing_installed(many):
    many.install(COMPARED, chunk_rows=400)
    many.assert_equal()
    assert many.link.source.catalog.tables(many.link.source.schema) in (["t"], ["T"])
    assert counts(many.drain()) == [(0, 0)]

    many.source.run("UPDATE t SET v = 'new' WHERE id = 7", "DELETE FROM t WHERE id = 900")
    many.source.insert("t", (5000, None, None))
    assert due_tables(many.link) == {"t"}
    assert counts(many.drain()) == [(2, 1)]
    many.assert_equal()

    many.source.run("TRUNCATE TABLE t")
    assert counts(many.drain()) == [(0, 1500)]
    found = many.status()
    assert (found.health, [each.code for each in found.notices]) == ("ok", ["compared"])
    uninstall_tables(many.link, many.pipeline.tables)
    assert many.status().health == "not installed"


def test_a_load_ends_with_a_pass_over_what_changed_between_its_chunks(many):
    many.configure(COMPARED, chunk_rows=400)
    plan = install(many.link, many.table())
    copy_chunk(many.link, many.table(), plan.pending[0])
    many.source.run("UPDATE t SET id = 9000 WHERE id = 1", "UPDATE t SET v = 'new' WHERE id = 2")
    complete(many.link, [plan])
    many.assert_equal()


def test_options_mean_what_they_do_with_triggers(many):
    options = {
        "where": "n < 1000",
        "deletes": "flag",
        "origin": {"site": "east"},
        "synced_at": True,
    }
    many.install(COMPARED | options | {"types": {"v": "varchar(6)"}, "on_bad_row": "quarantine"})
    many.source.run(
        "UPDATE t SET n = 2000 WHERE id = 1", "UPDATE t SET v = 'too long' WHERE id < 4"
    )
    assert counts(many.drain()) == [(0, 1)]
    assert len(many.status().quarantined) == 3
    assert many.target.rows("t WHERE id < 3 AND repl_deleted_at IS NULL", "v") == [("v0",), ("v2",)]

    many.source.run("DELETE FROM t WHERE id = 0", "UPDATE t SET v = 'ok' WHERE id < 4")
    assert counts(many.drain()) == [(2, 1)]
    assert (many.status().quarantined, many.verify().differences) == ([], [])


def test_a_view_is_copied_and_a_duplicate_key_stops_it(table):
    table.source.run("CREATE VIEW seen AS SELECT n AS id, v FROM t WHERE n > 0")
    table.source.run("CREATE VIEW twins AS SELECT v FROM t")
    with pytest.raises(PermanentError, match="or give it `capture: compare`"):
        table.install("seen")
    table.install({"name": "seen", "key": "id"}, "twins", defaults={"capture": "compare"})
    table.source.run("UPDATE t SET v = 'one'")
    table.drain()
    table.assert_equal("seen", "twins")
    assert table.verify("seen").differences == []

    table.source.run("UPDATE t SET n = 1")
    with pytest.raises(PermanentError, match="rows share it"):
        table.drain("seen")


def test_changed_at_reads_new_rows_and_leaves_deletes_to_the_whole_pass(pair, later):
    def at(minute):
        return datetime(2024, 6, 1, 12, minute)

    pair.source.run(
        "CREATE TABLE t (id integer PRIMARY KEY, seen timestamp)",
        "CREATE INDEX by_time ON t (seen)",
    )
    pair.source.insert("t", (1, at(0)), (2, at(1)), (3, datetime(9999, 1, 1)))
    pair.install(COMPARED | {"changed_at": "seen"})
    assert due_tables(pair.link) == set()

    pair.source.run("DELETE FROM t WHERE id = 1")
    pair.source.insert("t", (4, at(30)))
    assert due_tables(pair.link) == {"t"}
    assert counts(pair.drain()) == [(1, 0)]
    assert due_tables(pair.link) == set()
    assert "deletes" in pair.status().notices[0].remedy

    pair.source.insert("t", (5, at(29)))  # it commits late, but within the overlap
    later(minutes=11)
    assert due_tables(pair.link) == {"t"}
    assert counts(pair.drain()) == [(1, 0)]
    pair.source.insert("t", (6, at(28)))
    assert counts(pair.drain()) == [(0, 0)]
    assert pair.verify().total == 2

    later(days=1)
    assert due_tables(pair.link) == {"t"}
    assert counts(pair.drain()) == [(1, 1)]
    pair.assert_equal()
    assert pair.status().health == "ok"


def test_between_comparisons_a_repair_or_a_backfill_compares_at_once(table):
    table.install(COMPARED | {"compare_every": "1h"})
    table.source.run("DELETE FROM t WHERE id = 1")
    assert (due_tables(table.link), counts(table.drain())) == (set(), [(0, 0)])
    assert table.verify(repair=True).repaired == 1
    table.source.run("DELETE FROM t WHERE id = 2")
    backfill(table.link, table.table(), "id", "0", None)
    table.assert_equal()
    with pytest.raises(PipelineError, match="Name a column"):
        backfill(table.link, table.table(), None, "2024-01-01", None)


def test_a_table_moves_between_the_two_kinds_with_no_new_copy(many):
    many.install("t")
    many.source.run("UPDATE t SET v = 'a' WHERE id = 1")
    many.configure(COMPARED)
    assert counts(many.catch_up()) == [(1, 0)]
    assert (many.link.source.captures(), status(many.link).needs_attention) == ({}, False)

    many.source.run("UPDATE t SET v = 'b' WHERE id = 1")
    many.configure("t")
    with pytest.raises(NotInstalled, match="was compared so far"):
        many.catch_up()
    assert counts(many.install()) == [(1, 0)]
    many.source.run("DELETE FROM t WHERE id = 1")
    assert counts(many.drain()) == [(0, 1)]


def test_a_group_may_mix_the_two_kinds_and_follows_new_columns(table):
    table.source.run("CREATE TABLE u (id integer PRIMARY KEY)")
    table.install(COMPARED, "u", groups={"both": ["t", "u"]})
    table.source.run("ALTER TABLE t ADD w integer")
    table.source.run("UPDATE t SET w = 1", "INSERT INTO u VALUES (1)")
    table.catch_up()
    table.assert_equal("t", "u")
    assert "t: skipped" in command(table.link, "pause").err


def test_select_is_the_only_grant_even_beside_another_pipelines_registry(pg):
    pg.source.run(
        "CREATE TABLE t (id integer PRIMARY KEY, day date)",
        "INSERT INTO t VALUES (1, '2024-06-01')",
        "CREATE MATERIALIZED VIEW m AS TABLE t",
    )
    pg.install({"name": "t", "target_table": "others"}, name="other")
    owner, pg.source = pg.source, pg.source.account("GRANT SELECT ON m TO {}")
    pg.configure("t", "m", defaults={"capture": "compare"})
    (grant,) = [f.remedy for f in check(pg.link, pg.pipeline.tables) if f.severity == "error"]
    owner.run(grant)
    assert command(pg.link, "install").status == 0
    owner.run("INSERT INTO t VALUES (2, NULL)", "REFRESH MATERIALIZED VIEW m")
    pg.drain()
    pg.assert_equal("t", "m")

    pg.configure(COMPARED | {"changed_at": "day"})
    with pytest.raises(PermanentError, match="Choose a timestamp"):
        pg.drain()


def test_with_changed_at_a_drain_scans_neither_side(pg):
    def scans(side):
        rows = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 't'"
        return statistic(pg, side, rows)

    pg.source.run(
        "CREATE TABLE t (id integer PRIMARY KEY, at timestamptz DEFAULT now())",
        "INSERT INTO t SELECT generate_series(1, 200000); CREATE INDEX ON t (at); ANALYZE t",
    )
    pg.install(COMPARED | {"changed_at": "at"})
    pg.source.run(
        "UPDATE t SET at = now() WHERE id = ANY (ARRAY(SELECT generate_series(1, 200000, 2000)))"
    )
    before = scans(pg.source), scans(pg.target)
    assert counts(pg.drain()) == [(100, 0)]
    assert scans(pg.source) - before[0] < 2000
    assert scans(pg.target) - before[1] < 2000
