"""Each command's effect, words and exit status."""

import json
import re

import pytest

from airflow_provider_repl import __version__

ROWS = [(1, "a"), (2, "b"), (3, "c")]


@pytest.fixture
def shop(repl):
    """Two tables of three rows, listed and not yet installed."""
    for table in ("t", "u"):
        repl.source.run(f"CREATE TABLE {table} (id int PRIMARY KEY, v text)")
        repl.source.insert(table, *ROWS)
    repl.configure("t", "u")
    return repl


def test_from_check_to_uninstall(shop):
    assert shop("check shop.yaml --scan").out == "Checked 2 tables. Nothing stands in the way.\n"
    assert "t: copied; 3 rows written" in shop("install shop.yaml").out

    shop.source.run("UPDATE t SET v = 'x' WHERE id < 3", "DELETE FROM u WHERE id = 1")
    assert re.search(r"(?m)^t +ok +2 +\d+s +\d+s ago +3 +0 ", shop("status shop.yaml").out)
    assert shop("drain shop.yaml --table t").out == "t: 2 changes; 2 rows written, 0 removed\n"

    refused = shop("uninstall shop.yaml --table u", status=1)
    assert "has changes that the target lacks" in refused.err
    assert "1 table had nothing waiting" in shop("drain shop.yaml --table t --table u").out
    assert shop("verify shop.yaml --strict").out.splitlines() == [
        "t: 3 rows on the source, 3 on the target; 3 compared, 0 left out; equal",
        "u: 2 rows on the source, 2 on the target; 2 compared, 0 left out; equal",
    ]

    t, _ = shop.status()["tables"]
    assert (t["table"], t["state"], t["waiting"], t["last_error"]) == ("t", "ok", 0, None)
    assert t["last_verify"]["differences"] == 0
    assert t["last_drain"]["worker"]

    shop("uninstall shop.yaml")
    assert shop.source.rows("pg_tables WHERE schemaname = 'public'", "tablename") == [
        ("t",),
        ("u",),
    ]
    assert shop.target.rows("u") == ROWS[1:]


def test_damage_is_listed_and_mended_three_ways(shop):
    shop("install shop.yaml --table t")
    for remedy in ("verify --repair", "resync", "backfill --column id --from -1 --to 9"):
        shop.target.run("UPDATE t SET v = 'x' WHERE id = 1", "INSERT INTO t VALUES (9, 'z')")
        found = shop("verify shop.yaml --table t", status=1).out
        assert "  different (id=1): v\n  surplus (id=9)\n" in found
        shop(f"{remedy} shop.yaml --table t")
        assert shop.target.rows("t") == ROWS


def test_one_failing_table_does_not_hold_up_the_others(shop):
    shop.target.run("CREATE TABLE t (id int PRIMARY KEY, v varchar(1))")
    shop.configure("nowhere", "t", "u")
    told = shop("check shop.yaml", status=1).out
    assert "error: nowhere: erp has no table" in told
    assert "give that as `schema` under `source`" in told
    assert "no table public.nowhere" in shop("install shop.yaml", status=1).err

    shop.configure("t", "u")
    shop.source.run("UPDATE t SET v = 'secret' WHERE id = 2", "DELETE FROM u")
    failed = shop("drain shop.yaml", status=1).err
    assert "table t, key (id=2), column v" in failed
    assert "secret" not in failed
    assert shop.target.rows("u") == []
    shown = shop("status shop.yaml", status=1).out
    assert re.search(r"(?m)^t +failing +1 ", shown)
    assert "error: t: the last drain failed" in shown

    shop.configure({"name": "t", "on_bad_row": "quarantine"}, "u")
    shop("drain shop.yaml")
    assert "t (id=2), column v: " in shop("status shop.yaml", status=1).out
    (row,) = shop.status(status=1)["tables"][0]["quarantined"]
    assert (row["key"], row["column"]) == ({"id": "2"}, "v")
    shop("verify shop.yaml --repair", status=1)
    shop.target.run("ALTER TABLE t ALTER v TYPE text")
    shop("verify shop.yaml --repair")
    assert not shop.status()["needs_attention"]


def test_ways_to_install(shop):
    shop("install shop.yaml --schema-only")
    assert shop.target.rows("t") == []
    assert [table["state"] for table in shop.status()["tables"]] == ["not installed"] * 2

    shop.target.run("INSERT INTO t VALUES (7, 'old')", "INSERT INTO u VALUES (7, 'old')")
    assert "already has rows" in shop("install shop.yaml", status=1).err
    shop("install shop.yaml --table t --adopt")
    shop("install shop.yaml --table u --no-load")
    assert (shop.target.rows("t"), shop.target.rows("u")) == (ROWS, [(7, "old")])

    shop.configure("t")
    assert shop.status(status=1)["leftovers"] == ["public.u"]
    assert "public.u: capture removed" in shop("install shop.yaml --prune").out
    assert shop.status()["leftovers"] == []


def test_scripts_for_a_dba_need_no_target_and_change_nothing(shop):
    triggers = "SELECT count(*) > 0 FROM pg_trigger"
    shop.connect("warehouse", shop.target.airflow_connection() | {"schema": "absent"})
    for command, installed in (("install", True), ("uninstall", False)):
        script = shop(f"{command} shop.yaml --sql").out
        assert shop.source.run(triggers) == [(not installed,)]
        shop.source.autocommit(script)
        assert shop.source.run(triggers) == [(installed,)]


def test_a_pause_is_a_gap_that_the_next_drain_heals(shop):
    shop.configure("t")
    shop("install shop.yaml")
    shop("pause shop.yaml")
    shop.source.run("DELETE FROM t WHERE id = 1")
    assert "airflow-repl resume" in shop("drain shop.yaml", status=1).err
    assert "the next drain resyncs" in shop("resume shop.yaml").out
    shop("drain shop.yaml")
    assert shop.target.rows("t") == ROWS[1:]


def test_alerts_and_the_cap_act_while_the_target_is_away(shop):
    shop.configure("t", backlog={"alert_rows": 2, "cap_rows": 2})
    shop("install shop.yaml")
    shop.source.run("DELETE FROM t WHERE id < 3")
    assert "2 or more changes are waiting" in shop("status shop.yaml", status=1).out

    shop.connect("warehouse", shop.target.airflow_connection() | {"schema": "absent"})
    shop.source.run("DELETE FROM t")
    assert "capture is paused" in shop("drain shop.yaml", status=1).err
    report = shop.status(status=1)
    assert "absent" in report["errors"][0]
    assert (report["tables"][0]["state"], report["tables"][0]["waiting"]) == ("paused", 3)

    shop("resume shop.yaml")  # which needs no target either
    shop.connect("warehouse", shop.target.airflow_connection())
    shop("drain shop.yaml")
    assert shop.target.rows("t") == []
    shop("status shop.yaml")


def test_archive(shop):
    shop.configure(archive=[{"name": "t", "move_where": "id < 3"}])
    shop("check shop.yaml --table t")
    assert shop("archive shop.yaml --dry-run").out == "t: 2 rows match\n"
    assert shop.source.rows("t") == ROWS
    assert shop("archive shop.yaml --table t").out == "t: 2 rows moved\n"
    assert (shop.target.rows("t"), shop.source.rows("t")) == (ROWS[:2], ROWS[2:])
    assert shop("status shop.yaml").out.splitlines()[-1].startswith("Archive t: 2 rows moved ")

    shop.target.run("ALTER TABLE t ADD CHECK (v <> 'z')")
    shop.source.run("INSERT INTO t VALUES (0, 'z')")
    assert "key (id=0)" in shop("archive shop.yaml", status=1).err
    (failing,) = shop.status(status=1)["archives"]
    assert (failing["needs_attention"], failing["last_archive"]["written"]) == (True, 2)
    shop("uninstall shop.yaml")
    assert shop.source.rows("pg_tables WHERE tablename LIKE 'repl%'", "tablename") == []
    assert shop.target.rows("t") == ROWS[:2]


def test_a_copy_tells_its_rate_and_time_left(shop):
    shop.configure("t", chunk_rows=2)
    lines = shop("install shop.yaml").err
    assert re.search(r"t: 2 of 2 chunks, 3 rows; [\d,]+ rows/s, 0:00:00 left", lines)
    shop.environment["FORCE_COLOR"] = "1"  # with which a file counts as a terminal
    bar = shop("resync shop.yaml").err
    assert "━" in bar
    assert "3 rows; publishing" in bar


def test_verify_says_what_it_left_out_and_keeps_a_record(shop):
    shop.configure("t", {"name": "u", "mode": "history"})
    shop("install shop.yaml")
    shop.source.run("UPDATE t SET v = 'new'")
    assert shop("verify shop.yaml").out.splitlines() == [
        "t: 3 rows on the source, 3 on the target; 0 compared, 3 left out; nothing to go by",
        "  left out: 3 whose changes wait in the log; drain, and verify again",
        "u: not compared",
        "  a history has no source to be compared with",
    ]
    record = json.loads(shop("verify shop.yaml --strict --json", status=1).out)
    t, u = record["tables"]
    assert (record["passed"], record["version"]) == (False, __version__)
    assert record["source"]["server"].startswith("PostgreSQL")
    assert record["started_at"] <= t["started_at"] < t["ended_at"] <= record["ended_at"]
    assert (t["result"], t["source_rows"], t["compared"], t["left_out"]) == ("incomplete", 3, 0, 3)
    assert (u["result"], u["source_rows"]) == ("incomplete", None)

    shop("drain shop.yaml")
    shop.target.run("DELETE FROM t WHERE id = 2")
    (t,) = json.loads(shop("verify shop.yaml --table t --strict --repair --json").out)["tables"]
    assert (t["result"], t["repaired"]) == ("repaired", 1)
    assert t["keys"] == [{"fault": "missing", "key": {"id": "2"}, "columns": []}]

    shop.configure("nowhere")
    (failed,) = json.loads(shop("verify shop.yaml --json", status=1).out)["tables"]
    assert failed["result"] == "error"
    assert "no table public.nowhere" in failed["error"]
