"""The throwaway Airflow."""

from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from airflow_provider_repl.demo.airflow import AirflowCluster
from airflow_provider_repl.demo.processes import DemoError

DAG = """
from airflow.sdk import Connection, dag, task

@dag
def greeting():
    @task
    def greet(**context):
        raise ValueError(f"{context['dag_run'].conf['word']} {Connection.get('friend').login}")
    greet()

greeting()
"""


@pytest.mark.slow
def test_runs_a_dag_after_a_restart_on_loopback_alone_and_leaves_nothing(tmp_path):
    (tmp_path / "dags").mkdir()
    (tmp_path / "dags" / "greeting.py").write_text(DAG)
    connections = {"friend": {"conn_type": "generic", "login": "world"}}
    before = set(psutil.Process().children(recursive=True))

    with AirflowCluster(tmp_path / "home", tmp_path / "dags", connections) as airflow:
        airflow.restart("scheduler")
        run = airflow.api.wait_for_run(airflow.api.trigger("greeting", {"word": "hello"}))
        [task] = airflow.api.task_instances(run)
        assert (run["state"], task["state"]) == ("failed", "failed")
        assert "ValueError: hello world" in airflow.api.log(task)

        started = set(psutil.Process().children(recursive=True)) - before
        pids = {process.pid for process in started}
        listening = [c for c in psutil.net_connections() if c.pid in pids and c.status == "LISTEN"]
        assert {tuple(c.laddr) for c in listening} == {
            ("127.0.0.1", airflow.port),
            ("127.0.0.1", airflow.database.port),
        }

    assert not [p for p in started if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.slow
def test_a_broken_dag_file_ends_the_wait_for_a_dag_unless_it_is_gone(tmp_path):
    (dags := tmp_path / "dags").mkdir()
    (dags / "broken.py").write_text(f"{DAG}1 / 0\n")

    with AirflowCluster(tmp_path / "home", dags) as airflow:
        with pytest.raises(DemoError, match=r"(?s)broken\.py is broken.*ZeroDivisionError"):
            airflow.api.wait_for_dag("greeting")

        airflow.stop("dag-processor")  # so that the error outlasts its file
        (dags / "broken.py").unlink()
        (dags / "greeting.py").write_text(DAG)
        assert airflow.api.request("GET", "importErrors")["total_entries"] == 1
        with ThreadPoolExecutor() as pool:
            found = pool.submit(airflow.api.wait_for_dag, "greeting")
            airflow.start("dag-processor")
            found.result()
