"""Operators on real databases, executed in this process with a stand-in for Airflow's context."""

import asyncio
import json
import traceback
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from importlib.metadata import version
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from airflow.sdk import DAG, Asset
from airflow.sdk.exceptions import (
    AirflowFailException,
    AirflowSkipException,
    DagRunTriggerException,
    DownstreamTasksSkipped,
    TaskDeferred,
)
from airflow.sdk.execution_time.context import OutletEventAccessors
from airflow.sdk.execution_time.task_runner import RuntimeTaskInstance

from airflow_provider_repl import (
    ArchiveOperator,
    BackfillOperator,
    BacklogSensor,
    DrainOperator,
    InstallCaptureOperator,
    ResyncOperator,
    UninstallCaptureOperator,
    VerifyOperator,
    build_dags,
)
from airflow_provider_repl.demo.processes import wait_until
from airflow_provider_repl.errors import TransientError
from airflow_provider_repl.operators import metrics
from airflow_provider_repl.replication.install.pause import pause
from airflow_provider_repl.replication.resync.plan import plan_resync
from tests.airflow.deployment import numbered, wait_until_equal
from tests.support.interruptions import Crash, before

AIRFLOW_3_2 = version("apache-airflow").startswith("3.2.")


@pytest.fixture
def shop(pg, monkeypatch):
    """The tables a and b, not yet installed, and no task under way in any other run."""
    monkeypatch.setenv("AIRFLOW_CONN_ERP", json.dumps(pg.source.airflow_connection()))
    monkeypatch.setenv("AIRFLOW_CONN_WAREHOUSE", json.dumps(pg.target.airflow_connection()))
    monkeypatch.setattr(RuntimeTaskInstance, "get_ti_count", Mock(return_value=0))
    numbered(pg.source, "a", "b")
    pg.configure("a", "b")
    return pg


def context(run_type="scheduled", queued=0, user=None):
    return {
        "ti": Mock(get_dr_count=Mock(return_value=queued)),
        "dag_run": SimpleNamespace(run_type=run_type, triggering_user_name=user),
        "outlet_events": OutletEventAccessors(),
    }


def execute(operator_class, pair, run_type="scheduled", user=None, **arguments):
    task = operator_class(task_id="task", pipeline=pair.pipeline, **arguments)
    return task.execute(context(run_type, user=user))


def skipped_by_sensor(pair):
    try:
        build_dags(pair.pipeline)["shop_replicate"].get_task("backlog").execute(context())
    except DownstreamTasksSkipped as skip:
        return skip.tasks
    except AirflowSkipException:
        return "all"
    return []


@pytest.mark.parametrize(
    ("typed", "skipped"),
    [(["A"], ["verify_b"]), (["g"], ["verify_a"]), (["new"], ["verify_a", "verify_b"])],
)
def test_the_verify_form_takes_a_name_as_every_command_does(shop, typed, skipped):
    shop.configure("a", "b", {"match": "n*"}, groups={"g": ["b"]})
    choose = build_dags(shop.pipeline)["shop_verify"].get_task("choose")
    with pytest.raises(DownstreamTasksSkipped) as skip:
        choose.execute({"params": {"tables": typed}})
    assert skip.value.tasks == skipped


def test_a_cleared_task_repairs_no_table_that_the_form_left_out(shop):
    dag, form = build_dags(shop.pipeline)["shop_verify"], {"repair": True, "strict": False}
    chosen, other = dag.get_task("verify_a"), dag.get_task("verify_b")
    chosen._pre_execute_hook({"task": chosen, "params": form | {"tables": ["a"]}})
    assert chosen.repair
    with pytest.raises(AirflowSkipException):
        other._pre_execute_hook({"task": other, "params": form | {"tables": ["a"]}})


def test_a_form_that_airflow_would_ignore_fails_the_task(shop, monkeypatch):
    monkeypatch.setenv("AIRFLOW__CORE__DAG_RUN_CONF_OVERRIDES_PARAMS", "False")
    shop.configure(archive=[{"name": "a", "move_where": "id > 0"}])
    dag, run = build_dags(shop.pipeline)["shop_archive"], SimpleNamespace(conf={"dry_run": True})
    task = dag.get_task("archive")
    with pytest.raises(AirflowFailException, match="dag_run_conf_overrides_params"):
        task._pre_execute_hook({"task": task, "params": dag.params.dump(), "dag_run": run})


def test_an_uninstall_warns_of_the_capture_that_stays_or_comes_back(shop, monkeypatch):
    execute(InstallCaptureOperator, shop)
    shop.configure({"match": "a"})
    monkeypatch.setattr(UninstallCaptureOperator, "log", log := Mock())
    execute(UninstallCaptureOperator, shop)
    *_, returning, staying = (call.args[-1] for call in log.warning.call_args_list)
    assert "Pause the replicate DAG" in returning
    assert "Capture stays on 1 table that the file no longer lists: public.b" in staying


def test_each_operator_does_its_work(shop):
    assert execute(InstallCaptureOperator, shop)["a"] == {"written": 3, "removed": 0}
    assert execute(InstallCaptureOperator, shop) == {}

    shop.target.run("UPDATE a SET v = 'damaged'")
    execute(BackfillOperator, shop, tables=["a"], column="id", from_value=0, to_value="2")
    assert shop.target.rows("a") == [(1, "v1"), (2, "v2"), (3, "damaged")]

    with pytest.raises(AirflowFailException, match=r"a: 3 rows on the source.*; 1 different"):
        execute(VerifyOperator, shop)
    assert execute(VerifyOperator, shop, repair=True)["a"] == {
        "rows": 3,
        "target_rows": 3,
        "compared": 3,
        "left_out": 0,
        "differences": 1,
        "repaired": 1,
    }

    shop.target.run("DELETE FROM b WHERE id = 1")
    assert execute(ResyncOperator, shop, only_gaps=True) == {}
    execute(ResyncOperator, shop, tables="b")
    shop.assert_equal("a", "b")

    shop.source.run("DELETE FROM a")
    with pytest.raises(AirflowFailException, match="changes that the target lacks"):
        execute(UninstallCaptureOperator, shop)
    assert shop.status("b").capture is not None
    execute(UninstallCaptureOperator, shop, force=True)
    assert shop.status("b").capture is None
    assert shop.status("a").capture is None


def test_a_strict_verify_fails_on_rows_that_it_left_out(shop):
    shop.install()
    shop.source.run("UPDATE a SET v = 'new' WHERE id > 1")
    counts = execute(VerifyOperator, shop)["a"]
    assert (counts["compared"], counts["left_out"], counts["differences"]) == (1, 2, 0)
    task = build_dags(shop.pipeline)["shop_verify"].get_task("verify_a")
    task._pre_execute_hook(
        {"task": task, "params": {"tables": None, "repair": False, "strict": True}}
    )
    with pytest.raises(AirflowFailException, match=r"2 left out.*strict verify"):
        task.execute(context())


def test_tasks_treat_a_group_as_one(shop):
    shop.configure("a", "b", groups={"both": ["a", "b"]})
    shop.target.run("CREATE TABLE b (id int PRIMARY KEY, v text)", "INSERT INTO b VALUES (9)")
    with pytest.raises(AirflowFailException, match="already has rows"):
        execute(InstallCaptureOperator, shop)
    assert shop.link.source.registry.captures() == {}
    assert shop.link.target.session.catalog.tables("public") == ["b"]

    execute(InstallCaptureOperator, shop, adopt=True)
    with pytest.raises(AirflowFailException, match="only as a whole"):
        execute(UninstallCaptureOperator, shop, tables=["a"], force=True)
    assert len(shop.link.source.registry.captures()) == 2


def test_archive(shop):
    shop.configure(archive=[{"name": "a", "move_where": "id < 3"}])
    assert execute(ArchiveOperator, shop, dry_run=True) == {"a": {"rows": 2}}
    assert len(shop.source.rows("a")) == 3
    assert execute(ArchiveOperator, shop) == {"a": {"rows": 2}}
    assert (shop.source.rows("a", "id"), shop.target.rows("a", "id")) == ([(3,)], [(1,), (2,)])

    execute(UninstallCaptureOperator, shop)
    assert shop.source.run("SELECT relname FROM pg_class WHERE relname LIKE 'repl%'") == []
    assert len(shop.target.rows("a")) == 2


def test_a_drain_announces_only_the_tables_that_changed(shop, monkeypatch):
    shop.install("a", "b", groups={"both": ["a", "b"]})
    shop.source.run("UPDATE b SET v = 'new' WHERE id > 1")
    monkeypatch.setattr(metrics, "Stats", stats := Mock())
    task = DrainOperator(task_id="t", pipeline=shop.pipeline, tables=["a"], outlets=[Asset("own")])
    wider = ["repl://shop/both", "repl://shop"]
    assert [each.name for each in task.outlets] == ["own", "repl://shop/a", "repl://shop/b", *wider]

    task.execute(context())

    assert [asset.name for asset in task.outlets] == ["own", "repl://shop/b", *wider]
    stats.incr.assert_any_call("repl.rows_written", 2, tags={"pipeline": "shop", "table": "b"})
    stats.incr.assert_any_call("repl.rows_written.shop.b", 2)
    assert {"repl.lag", "repl.duration"} <= {call.args[0] for call in stats.timing.call_args_list}

    lineage = task.get_openlineage_facets_on_complete(None)
    for datasets, database in [(lineage.inputs, shop.source), (lineage.outputs, shop.target)]:
        assert [(each.namespace, each.name) for each in datasets] == [
            (f"postgres://127.0.0.1:{database.server.port}", f"{database.name}.public.{table}")
            for table in "ab"
        ]


def test_a_retry_announces_what_the_failed_try_had_written(shop):
    shop.install("a")
    shop.source.run("UPDATE a SET v = 'new'")
    with before(shop.link.source.log, "acknowledge", Crash), pytest.raises(Crash):
        shop.drain()
    task = DrainOperator(task_id="t", pipeline=shop.pipeline)
    task.execute(context())
    assert [asset.name for asset in task.outlets] == ["repl://shop/a", "repl://shop"]


def test_an_error_fails_or_retries_and_quotes_no_value(shop, monkeypatch):
    shop.install()
    shop.target.run("ALTER TABLE a ADD CHECK (length(v) < 5)")
    shop.source.run(*(f"UPDATE {table} SET v = 'confi' || 'dential'" for table in "ab"))
    with pytest.raises(AirflowFailException, match=r"table a, key \(id=") as failure:
        execute(DrainOperator, shop)
    assert "confidential" not in "".join(traceback.format_exception(failure.value))
    shop.assert_equal("b")

    shop.target.autocommit(
        f"ALTER DATABASE {shop.target.name} SET default_transaction_read_only = on"
    )
    with pytest.raises(TransientError):
        execute(DrainOperator, shop)

    monkeypatch.setenv("AIRFLOW_CONN_ERP", json.dumps({"conn_type": "generic"}))
    with pytest.raises(AirflowFailException, match="has the type 'generic'"):
        execute(DrainOperator, shop)


def test_an_outage_of_the_secrets_backend_is_retried(shop, monkeypatch):
    shop.install()
    backend = "airflow.secrets.environment_variables.EnvironmentVariablesBackend.get_connection"
    with monkeypatch.context() as outage:
        outage.delenv("AIRFLOW_CONN_ERP")
        outage.setattr(backend, Mock(side_effect=TimeoutError))
        with pytest.raises(TransientError, match=r"'erp', or .* did not answer"):
            execute(DrainOperator, shop)
    execute(DrainOperator, shop)


def test_a_gap_is_handed_to_the_resync_dag_or_else_healed_in_place(shop):
    shop.install()
    shop.source.run("TRUNCATE a")
    task = DrainOperator(task_id="task", pipeline=shop.pipeline, resync_dag_id="shop_resync")
    with pytest.raises(DagRunTriggerException) as request:
        task.execute(context())
    assert request.value.conf == {"tables": ["a"], "only_gaps": True}
    with pytest.raises(AirflowFailException, match="Unpause that DAG"):
        task.execute(context(queued=3))

    plan_resync(shop.link, shop.table("a"), by_person=False)
    with pytest.raises(AirflowSkipException, match="a is being copied"):
        execute(DrainOperator, shop, tables=["a"], resync_dag_id="shop_resync")

    execute(DrainOperator, shop)
    assert shop.target.rows("a") == []


def test_one_tables_failure_keeps_no_gap_of_another_open(shop):
    shop.install()
    pause(shop.link, shop.table("b"))
    shop.source.run("TRUNCATE a")
    with pytest.raises(AirflowFailException, match="b: capture is paused"):
        execute(DrainOperator, shop, resync_dag_id="shop_resync")
    assert shop.target.rows("a") == []


def test_only_a_person_resyncs_where_the_pipeline_says_to_fail(shop):
    shop.install("a", defaults={"on_gap": "fail"})
    shop.source.run("TRUNCATE a")
    with pytest.raises(AirflowFailException, match="A resync copies"):
        execute(DrainOperator, shop, resync_dag_id="shop_resync")
    by_task = ("manual", None) if AIRFLOW_3_2 else ("operator_triggered", "ann")
    with pytest.raises(AirflowFailException, match="A resync copies"):
        execute(ResyncOperator, shop, *by_task, only_gaps=True)
    execute(ResyncOperator, shop, "manual", "ann", only_gaps=True)
    assert shop.target.rows("a") == []


def test_following_delivers_what_comes_meanwhile(shop):
    shop.install()
    shop.source.run("UPDATE a SET v = 'first'")
    task = DrainOperator(task_id="task", pipeline=shop.pipeline, follow=timedelta(minutes=5))
    with ThreadPoolExecutor(1) as pool:
        following = pool.submit(task.execute, context())
        try:
            wait_until_equal(shop, "a")
            shop.source.run("UPDATE b SET v = 'second'")
            wait_until(lambda: following.done() or not shop.waiting("b"), "the second drain")
        finally:
            task.on_kill()
        following.exception()  # the kill may have cut a statement short
    shop.assert_equal("b")
    assert execute(DrainOperator, shop, follow=timedelta(milliseconds=50)) == {}


def test_the_sensor_lets_through_what_needs_a_drain(shop):
    shop.install("a", "b", backlog={"min_rows": 3, "alert_rows": 6})
    shop.source.run("UPDATE a SET v = 'new' WHERE id < 3")
    assert skipped_by_sensor(shop) == "all"
    sensor = BacklogSensor(
        task_id="s", pipeline=shop.pipeline, max_wait="0s", dag=DAG("own", schedule=None)
    )
    assert sensor.poke(context())

    shop.source.run("UPDATE a SET v = 'new' WHERE id = 3")
    assert skipped_by_sensor(shop) == ["drain_b", "alerts"]
    shop.source.run("UPDATE a SET v = 'newer'")
    assert skipped_by_sensor(shop) == ["drain_b"]

    RuntimeTaskInstance.get_ti_count.side_effect = lambda _, task_ids, states: "drain_a" in task_ids
    shop.source.run("TRUNCATE b")
    assert skipped_by_sensor(shop) == ["drain_a"]


def test_a_paused_table_rests_with_its_group(shop):
    shop.install("a", "b", groups={"both": ["a", "b"]})
    pause(shop.link, shop.table("a"))
    shop.source.run("UPDATE b SET v = 'new'")
    assert skipped_by_sensor(shop) == "all"


def test_a_waiting_sensor_wakes_for_a_change_but_not_for_a_table_that_has_just_failed(shop):
    shop.install()
    shop.target.run("ALTER TABLE a ADD CHECK (v <> 'bad')")
    shop.source.run("UPDATE a SET v = 'bad'")
    with pytest.raises(AirflowFailException):
        execute(DrainOperator, shop)
    with DAG("waiting", schedule=None):
        sensor = BacklogSensor(
            task_id="s", pipeline=shop.pipeline, deferrable=True, poke_interval=0.05
        )
    with pytest.raises(TaskDeferred) as deferral:
        sensor.execute(context())
    trigger = type(deferral.value.trigger)(**deferral.value.trigger.serialize()[1])

    async def wait():
        event = asyncio.ensure_future(anext(trigger.run()))
        done, _ = await asyncio.wait([event], timeout=0.5)
        assert not done
        shop.source.run("UPDATE b SET v = 'new'")
        await asyncio.wait_for(event, 120)

    asyncio.run(wait())
    sensor.execute_complete(context())
