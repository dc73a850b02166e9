"""A pipeline's DAGs under a real scheduler."""

import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from airflow_provider_repl.demo.postgres import program
from airflow_provider_repl.demo.processes import wait_until
from tests.airflow.conftest import MAX_MAP_LENGTH
from tests.airflow.deployment import numbered, wait_until_equal

pytestmark = pytest.mark.slow

ODD = "{{ 1/0 }} 100% 'é\": x"
QUOTED = '"' + ODD.replace('"', '""') + '"'
STARTER = """
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sdk import DAG

with DAG("{name}_starter"):
    TriggerDagRunOperator(task_id="t", trigger_dag_id="{name}_resync", conf=dict(only_gaps=True))
"""


def test_from_setup_to_uninstall(pg, deploy):
    numbered(pg.source, "big", rows=100)
    numbered(pg.source, "idle", QUOTED)
    shop = deploy(pg, "big", "idle", {"name": ODD}, chunk_rows=10)

    run = shop.run("setup")
    pg.assert_equal("big", "idle", QUOTED)
    assert shop.states(run)["uninstall"] == "skipped"
    again = {"dag_run_id": run["dag_run_id"], "task_ids": ["uninstall"]}
    again |= {"dry_run": False, "only_failed": False}
    shop.api.request("POST", f"dags/{run['dag_id']}/clearTaskInstances", json=again)
    assert shop.states(shop.finish(run))["uninstall"] == "skipped"
    assert len(shop.tasks(run, "copy")) == MAX_MAP_LENGTH
    assert "rows/s" in shop.log(run, "copy")

    pg.source.run("DELETE FROM big WHERE id = 1", f"UPDATE {QUOTED} SET v = 'confidential'")
    run = shop.run("replicate")
    pg.assert_equal("big", QUOTED)
    assert shop.states(run) == {
        "backlog": "success",
        "big": "success",
        ODD: "success",
        "idle": "skipped",
    }
    assert shop.tasks(run, "idle")[0]["try_number"] == 0
    events = shop.asset_events(run)
    assert len(events.keys() - {f"repl://{shop.name}/"}) == 2
    assert events[f"repl://{shop.name}/big"] == {"written": 0, "removed": 1}
    assert "confidential" not in shop.account(run)

    assert set(shop.states(shop.run("replicate")).values()) == {"skipped"}

    pg.target.run(f"UPDATE {QUOTED} SET v = 'damaged' WHERE id = 2")
    run = shop.run("verify", "failed", tables=[ODD])
    assert shop.states(run)["big"] == "skipped"
    assert "different (id=2): v" in shop.log(run, ODD)

    pg.source.run("DELETE FROM big WHERE id > 25")
    pg.target.run("DELETE FROM big WHERE id > 25 OR id = 15")
    run = shop.run("verify", tables=["big"], repair=True)
    assert [task["state"] for task in shop.tasks(run, "compare")] == 3 * ["success"]
    assert "missing (id=15)" in shop.log(run, "big")

    run = shop.run("setup", action="uninstall")
    assert {name for name, state in shop.states(run).items() if state != "skipped"} == {
        "check",
        "uninstall",
    }
    assert pg.source.run("SELECT relname FROM pg_class WHERE relname LIKE 'repl%'") == []


def test_a_group_is_whole_at_every_reading_under_pgbench(pg, deploy):
    pgbench = [program("pgbench"), pg.source.server.conninfo(pg.source.name)]
    subprocess.run([*pgbench, "--initialize", "--quiet"], check=True, capture_output=True)
    tables = ["pgbench_accounts", "pgbench_tellers", "pgbench_branches"]
    bank = deploy(pg, *tables, groups={"bank": tables}, schedule="@continuous", chunk_rows=50_000)
    sums = ", ".join(f"(SELECT sum({name[8]}balance) FROM {name})" for name in tables)
    seen = set()

    def three_states_seen():
        [(accounts, tellers, branches)] = pg.target.run(f"SELECT {sums}")
        assert accounts == tellers == branches
        seen.add(accounts)
        return len(seen) > 3

    with subprocess.Popen([*pgbench, "--client=2", "--rate=100", "--time=3600"]) as writer:
        try:
            bank.run("setup")
            bank.api.unpause(f"{bank.name}_replicate")
            wait_until(three_states_seen, "three drains")
        finally:
            writer.terminate()
    wait_until_equal(pg, *tables)
    assert "failed" not in {run["state"] for run in bank.runs("replicate")}


def test_a_gap_starts_a_resync_that_holds_up_no_other_table(pg, deploy):
    numbered(pg.source, "emptied", "other")
    shop = deploy(pg, "emptied", "other")
    pg.install()
    pg.source.run("TRUNCATE emptied", "INSERT INTO emptied VALUES (7, 'new')")
    shop.api.wait_for_dag(f"{shop.name}_resync")

    with pg.target.transaction() as reader:
        reader("LOCK emptied IN SHARE MODE")  # the copy cannot be published
        shop.run("replicate")
        [resync] = shop.runs("resync")
        assert resync["conf"]["tables"] == ["emptied"]
        shop.wait_for_task(resync, "plan", "success")

        pg.source.run("UPDATE other SET v = 'meanwhile'")
        assert shop.states(shop.run("replicate"))["emptied"] == "skipped"
        pg.assert_equal("other")
        assert len(pg.target.rows("emptied")) == 3

    shop.finish(resync)
    pg.assert_equal("emptied")
    assert set(shop.asset_events(resync)) == {f"repl://{shop.name}/{t}" for t in ("", "emptied")}
    assert len(shop.runs("resync")) == 1


def test_a_resync_that_a_task_starts_has_not_the_rights_of_a_person(pg, deploy):
    numbered(pg.source, "t")
    shop = deploy(pg, "t", defaults={"on_gap": "fail"})
    shop.add_file(f"{shop.name}_starter.py", STARTER.format(name=shop.name))
    pg.install()
    pg.source.run("TRUNCATE t")
    shop.api.wait_for_dag(f"{shop.name}_resync")

    shop.run("starter")
    [resync] = shop.runs("resync")
    shop.finish(resync, "failed")
    assert "A resync copies" in shop.log(resync, "plan")
    assert len(pg.target.rows("t")) == 3

    shop.run("resync", only_gaps=True)
    assert pg.target.rows("t") == []


def test_tables_in_trouble_hold_up_no_other(pg, deploy):
    numbered(pg.source, "sound", "rejected", "stuck", "absent")
    shop = deploy(
        pg,
        *("sound", "rejected", "stuck", "absent"),
        schedule="@continuous",
        airflow={"retry_delay": "10m"},
    )
    whole = pg.pipeline
    pg.link.pipeline = whole.model_copy(update={"tables": whole.tables[:3]})
    pg.install()
    pg.target.run(
        "ALTER TABLE rejected ADD CHECK (v <> 'confidential')",
        "CREATE FUNCTION clash() RETURNS trigger LANGUAGE plpgsql AS "
        "$$BEGIN RAISE deadlock_detected; END$$",
        "CREATE TRIGGER clash BEFORE UPDATE ON stuck EXECUTE FUNCTION clash()",
        "ALTER TABLE stuck ENABLE ALWAYS TRIGGER clash",
    )
    pg.source.run(*(f"UPDATE {t} SET v = 'confidential'" for t in ("sound", "rejected", "stuck")))

    shop.api.unpause(f"{shop.name}_replicate")
    first = wait_until(lambda: shop.runs("replicate"), "a run")[0]
    shop.wait_for_task(first, "stuck", "up_for_retry")
    shop.wait_for_task(first, "sound", "success")
    for name in ("rejected", "absent"):
        assert shop.wait_for_task(first, name, "failed")["try_number"] == 1
    assert "table rejected, key (id=" in shop.log(first, "rejected")
    assert "Not installed: absent" in shop.log(first, "absent")
    assert "confidential" not in shop.account(first)

    pg.source.run("UPDATE sound SET v = 'later'")
    wait_until_equal(pg, "sound")
    assert shop.states(first)["stuck"] == "up_for_retry"
    later = [shop.states(run) for run in shop.runs("replicate")[1:]]
    delivering = [states for states in later if states["sound"] in ("running", "success")]
    assert delivering[-1]["stuck"] == "skipped"


def test_airflows_own_backfill_is_harmless(pg, deploy):
    numbered(pg.source, "t")
    shop = deploy(pg, "t", schedule="@daily")
    pg.install()
    pg.source.run("UPDATE t SET v = 'new'", "DELETE FROM t WHERE id = 1")
    dag_id, today = f"{shop.name}_replicate", datetime.now(UTC)
    shop.api.wait_for_dag(dag_id)
    days = {"from_date": today - timedelta(days=5), "to_date": today - timedelta(days=2)}
    body = {"dag_id": dag_id, "max_active_runs": 3, **{k: v.isoformat() for k, v in days.items()}}
    shop.api.unpause(dag_id)
    shop.api.request("POST", "backfills", json=body)

    runs = [shop.finish(run) for run in shop.runs("replicate")]

    assert sum(run["run_type"] == "backfill" for run in runs) == 3
    pg.assert_equal()
    assert sum(bool(shop.asset_events(run)) for run in runs) == 1
