"""One real Airflow for the slow tests. Each puts in a pipeline of its own."""

import secrets
from contextlib import ExitStack

import pytest

from airflow_provider_repl.demo.airflow import AirflowCluster
from tests.airflow.deployment import Deployment

MAX_MAP_LENGTH = 4
MASK_KEY = "known to the workers alone"


@pytest.fixture(scope="package")
def dags_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("dags")


@pytest.fixture(scope="package")
def airflow(tmp_path_factory, dags_folder):
    settings = {
        "AIRFLOW__CORE__MAX_MAP_LENGTH": str(MAX_MAP_LENGTH),
        "AIRFLOW__DAG_PROCESSOR__REFRESH_INTERVAL": "1",
        "AIRFLOW__DAG_PROCESSOR__BUNDLE_REFRESH_CHECK_INTERVAL": "1",
        "AIRFLOW__WORKERS__MIN_HEARTBEAT_INTERVAL": "1",
        "MASK_KEY": MASK_KEY,
    }
    with AirflowCluster(tmp_path_factory.mktemp("airflow"), dags_folder, {}, settings) as cluster:
        yield cluster


@pytest.fixture
def new_deployment(airflow, dags_folder):
    with ExitStack() as stack:
        yield lambda name: stack.enter_context(Deployment(airflow, dags_folder, name))


@pytest.fixture
def deploy(new_deployment):
    def deploy(pair, *tables, **options):
        deployment = new_deployment(f"p{secrets.token_hex(4)}")
        deployment.add_pipeline(pair, *tables, **options)
        return deployment

    return deploy
