"""The cutover's DAG, what the other DAGs do afterwards, and what the page shows."""

import json
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from airflow.sdk import DAG
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException
from airflow.sdk.execution_time.context import OutletEventAccessors

from airflow_provider_repl import CutoverOperator, PipelineError, build_dags
from airflow_provider_repl.replication.cutover import baseline
from tests.support import product
from tests.support.interruptions import Crash, before
from tests.support.migration import is_fenced


@pytest.fixture
def run(shop, monkeypatch):
    """Give a function that runs one task of the pipeline's DAGs, with a form's values."""
    monkeypatch.setenv("AIRFLOW_CONN_ERP", json.dumps(shop.source.airflow_connection()))
    monkeypatch.setenv("AIRFLOW_CONN_WAREHOUSE", json.dumps(shop.target.airflow_connection()))
    shop.configure("t", cutover={})

    def run(purpose, task_id, try_number=1, **form):
        dag = build_dags(shop.pipeline)[f"shop_{purpose}"]
        task = dag.get_task(task_id)
        context = {
            "task": task,
            "params": dag.params.dump() | form,
            "ti": Mock(try_number=try_number),
        }
        context |= {"dag_run": SimpleNamespace(run_type="scheduled")}
        context |= {"outlet_events": OutletEventAccessors()}
        if task._pre_execute_hook:
            task._pre_execute_hook(context)
        return task.execute(context)

    return run


def test_the_dag_cuts_over_only_when_a_person_confirms(shop, run):
    run("cutover", "cutover")
    assert "cutover: prepared" in product.front_page(shop.link)
    with pytest.raises(AirflowFailException, match="type shop under Confirm"):
        run("cutover", "cutover", action="cutover", confirm="yes")
    with pytest.raises(AirflowFailException, match="a cleared task"):
        run("cutover", "cutover", try_number=2, action="cutover", confirm="shop")
    assert not is_fenced(shop.source)

    with pytest.raises(Crash), before(baseline, "drain_out", Crash):
        run("cutover", "cutover", action="cutover", confirm="shop")
    page = product.front_page(shop.link)
    assert "Cutting over" in page
    assert "All is well" not in page
    run("cutover", "cutover", action="abort")
    assert not is_fenced(shop.source)

    assert run("cutover", "cutover", action="cutover", confirm="shop")["pipeline"] == "shop"
    assert "cutover: moved" in product.front_page(shop.link)
    for purpose, task_id in (
        ("replicate", "backlog"),
        ("replicate", "drain_t"),
        ("verify", "verify_t"),
    ):
        with pytest.raises(AirflowSkipException):
            run(purpose, task_id)
    with pytest.raises(AirflowFailException, match="writes its target no more"):
        run("setup", "install")


def test_the_operator_refuses_what_it_cannot_do(pg):
    pipeline = pg.configure("t").pipeline
    assert "shop_cutover" not in build_dags(pipeline)
    for mistake in ({"action": "go"}, {"tables": ["t"]}):
        with pytest.raises(PipelineError):
            CutoverOperator(task_id="task", pipeline=pipeline, **mistake)


def test_the_operator_is_retried_only_if_it_is_itself_told_to_be(pg):
    pipeline = pg.configure("t").pipeline
    with DAG("own", schedule=None, default_args={"retries": 3}):
        assert CutoverOperator(task_id="usual", pipeline=pipeline).retries == 0
        assert CutoverOperator(task_id="told", pipeline=pipeline, retries=1).retries == 1
