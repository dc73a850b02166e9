"""Who sees what, under the FAB auth manager: an API server with real users and roles."""

import re
import sys
from contextlib import ExitStack
from importlib.util import find_spec

import httpx
import pytest

from airflow_provider_repl.demo.airflow import AirflowCluster
from airflow_provider_repl.demo.api import AirflowApi
from airflow_provider_repl.demo.processes import Daemon, wait_until
from tests.support.pair import Pair

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not find_spec("airflow.providers.fab"), reason="apache-airflow-providers-fab is missing"
    ),
]

TABLES = {"shop": "orders", "payroll": "wages"}
PURPOSES = ("setup", "replicate", "resync", "backfill", "verify")
OWN_ROLES = {
    "Shop": [f"shop_{purpose}" for purpose in PURPOSES],
    "ShopDrains": ["shop_replicate"],
    "ShopSetup": ["shop_setup"],
}
SEES = {
    "Admin": {"shop", "payroll"},
    "Viewer": {"shop", "payroll"},
    "Shop": {"shop"},
    "ShopDrains": {"shop"},
    "ShopSetup": set(),
    "Public": set(),
}
DAG_FILE = """
from pathlib import Path
from airflow_provider_repl import build_dags
for file in Path(__file__).parent.glob("*.yaml"):
    globals().update(build_dags(file))
"""
# Starting Airflow costs more than any of these commands, so one process runs them all.
RUN_EACH = """
import sys
from airflow.cli.cli_parser import get_parser
for line in sys.argv[1:]:
    arguments = get_parser().parse_args(line.split())
    arguments.func(arguments)
"""


def commands(password):
    yield from ("db migrate", "dags reserialize", "sync-perm --include-dags")
    yield f"roles create {' '.join(OWN_ROLES)}"
    for role, dags in OWN_ROLES.items():
        yield f"roles add-perms {role} -a can_read -r {' '.join(f'DAG:{dag}' for dag in dags)}"
    for role in SEES:
        yield f"users create -u {role} -r {role} -p {password} -f a -l b -e {role}@example.com"
    yield "api-server --apps core"


@pytest.fixture(scope="module")
def airflow(postgres_server, tmp_path_factory):
    """Two pipelines, each with a rejected row. Of Airflow, only the API server runs."""
    folder = tmp_path_factory.mktemp("fab")
    dags = folder / "dags"
    dags.mkdir()
    (dags / "pipelines.py").write_text(DAG_FILE)
    with ExitStack() as stack:
        databases = [stack.enter_context(postgres_server.database()) for _ in range(2)]
        pair = stack.enter_context(Pair(*databases))
        for name, table in TABLES.items():
            pair.source.run(f"CREATE TABLE {table} (id text PRIMARY KEY)")
            pair.install({"name": table, "on_bad_row": "quarantine"}, name=name)
            pair.target.run(f"ALTER TABLE {table} ADD CHECK (id = '')")
            pair.source.insert(table, (f"key-of-{name}",))
            pair.drain()
            (dags / f"{name}.yaml").write_text(pair.pipeline.model_dump_json(exclude_defaults=True))

        connections = {
            "erp": pair.source.airflow_connection(),
            "warehouse": pair.target.airflow_connection(),
        }
        manager = "airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager"
        settings = {"AIRFLOW__CORE__AUTH_MANAGER": manager}
        airflow = AirflowCluster(folder / "home", dags, connections, settings)
        stack.enter_context(airflow.database)
        server = Daemon(
            [sys.executable, "-c", RUN_EACH, *commands(airflow.password)],
            airflow.home / "api-server.log",
            environment=airflow.environment,
        )
        stack.callback(server.stop)

        def answers():
            server.check()
            try:
                return get(airflow, "/api/v2/version").is_success
            except httpx.TransportError:
                return False

        wait_until(answers, "the API server")
        yield airflow


def get(airflow, path, token=None):
    """As a browser asks, with the cookie that a login leaves."""
    headers = {"Cookie": f"_token={token}"} if token else {}
    return httpx.get(f"{airflow.url}{path}", headers=headers, trust_env=False, timeout=120)


def log_in(airflow, role):
    api = AirflowApi(airflow.url, role, airflow.password)
    api.http.close()
    return api.http.headers["Authorization"].removeprefix("Bearer ")


def front_page(airflow, token):
    def read():
        answer = get(airflow, "/replication/", token)
        assert answer.status_code == 200
        return "aria-busy" not in answer.text and answer.text

    return wait_until(read, "a reading")


def paths(name):
    query = f"dag={name}_replicate&table={TABLES[name]}"
    return f"/replication/table?{query}", f"/replication/log?{query}"


@pytest.mark.parametrize("role", SEES)
def test_a_role_sees_the_pipelines_whose_drains_it_may_read(airflow, role):
    token = log_in(airflow, role)
    front = front_page(airflow, token)
    assert ("No pipelines" in front) == (not SEES[role])
    for name, table in TABLES.items():
        allowed = name in SEES[role]
        detail, log = (get(airflow, path, token) for path in paths(name))
        assert (detail.status_code, log.status_code) == ((200, 307) if allowed else (404, 404))
        assert (table in front, name in front) == (allowed, allowed)
        assert (f"key-of-{name}" in detail.text) == allowed


@pytest.mark.parametrize("role", ["Shop", "ShopDrains"])
def test_no_link_leads_to_a_dag_that_the_role_may_not_read(airflow, role):
    front = front_page(airflow, log_in(airflow, role))
    # Setup is offered only for a problem that it mends.
    assert set(re.findall(r'href="/dags/(\w+)', front)) == set(OWN_ROLES[role]) - {"shop_setup"}


@pytest.mark.parametrize(("token", "statuses"), [(None, {401}), ("stale", {401, 403})])
def test_nothing_is_shown_without_a_login(airflow, token, statuses):
    for path in ("/replication/", *paths("shop")):
        answer = get(airflow, path, token)
        assert answer.status_code in statuses
        assert "orders" not in answer.text
