"""Upgrades a running Airflow from each release to this checkout: `pytest tests/formats/upgrade.py`.

It follows docs/upgrading.md while an application writes. The releases are built from this
repository's history, which a shallow clone lacks, so scripts/test leaves this file out.
"""

import os
import subprocess
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from threading import Event, Thread

import pytest

from airflow_provider_repl.demo.airflow import COMPONENTS, AirflowCluster
from airflow_provider_repl.demo.processes import wait_until
from airflow_provider_repl.model.formats import FORMAT
from tests.airflow.deployment import Deployment, wait_until_equal

RELEASES = {1: "f97d13e"}
"""The commit of each released format."""
TABLES = [
    "CREATE TABLE orders (id INTEGER PRIMARY KEY, item VARCHAR(9))",
    "CREATE TABLE order_lines (id INTEGER PRIMARY KEY, amount INTEGER)",
    "CREATE TABLE prices (id INTEGER PRIMARY KEY, price INTEGER)",
    "INSERT INTO prices VALUES (1, 0)",
]


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory):
    """Give its format, and a folder in which it is installed."""
    tree, installed = tmp_path_factory.mktemp("tree"), tmp_path_factory.mktemp("installed")
    archive = ["git", "-C", Path(__file__).parents[2], "archive", RELEASES[request.param]]
    subprocess.run(["tar", "-xC", tree], input=subprocess.check_output(archive), check=True)
    install = [sys.executable, "-m", "uv", "pip", "install", "--no-deps", "--target", installed]
    subprocess.run([*install, tree], check=True)
    return request.param, installed


@contextmanager
def application(database):
    """Give the prices that it has committed so far, and let each sale change all three tables."""
    prices, errors, stopped = [], [], Event()

    def sell():
        for n in count(1):
            if stopped.wait(0.5):
                return
            try:
                database.run(
                    f"INSERT INTO orders VALUES ({n}, 'tea')",
                    f"INSERT INTO order_lines VALUES ({n}, {n})",
                    f"DELETE FROM order_lines WHERE id = {n // 2}",
                    f"UPDATE prices SET price = {n}",
                )
                prices.append(n)
            except Exception as error:  # noqa: BLE001, of either driver
                errors.append(error)

    (writer := Thread(target=sell)).start()
    try:
        yield prices
    finally:
        stopped.set()
        writer.join()
    assert errors == []


@pytest.mark.parametrize("source", ["postgres", "oracle"])
def test_nothing_is_lost_or_copied_again(release, source, new_pair, tmp_path):
    version, installed = release
    pair = new_pair(source, "postgres")
    pair.source.run(*TABLES)
    (dags := tmp_path / "dags").mkdir()
    (home := tmp_path / "airflow").mkdir()

    def formats():
        return {number for (number,) in pair.target.rows("repl_tables", "format_version")}

    def delivered():
        return [price for (price,) in pair.target.rows(updates, "price")]

    def wait_for_next_sale():
        sale = len(prices) + 1
        wait_until(lambda: sale in delivered(), "a scheduled drain")

    updates = "prices WHERE repl_operation = 'after'"
    copies = "repl_runs WHERE action <> 'drain'"
    with (
        AirflowCluster(home, dags, environment={"PYTHONPATH": str(installed)}) as airflow,
        Deployment(airflow, dags, "shop") as shop,
    ):
        tables = "orders", "order_lines", {"name": "prices", "mode": "history"}
        shop.add_pipeline(pair, *tables, groups={"sales": list(tables[:2])}, schedule="20s")
        shop.run("setup")
        loads = pair.target.rows(copies)
        with application(pair.source) as prices:
            shop.api.unpause("shop_replicate")
            wait_for_next_sale()
            for component in reversed(COMPONENTS):
                airflow.stop(component)
            wait_until(lambda: len(prices) > len(delivered()) + 5, "changes to wait")
            assert formats() == {version}

            airflow.environment["PYTHONPATH"] = os.environ["PYTHONPATH"]
            airflow.start(*COMPONENTS)
            wait_for_next_sale()
            for verb in ("check", "status", "install"):
                command = [Path(sys.prefix, "bin", "airflow-repl"), verb, dags / "shop.yaml"]
                subprocess.run(command, env=airflow.environment, check=True)
            wait_for_next_sale()

        wait_until_equal(pair, "orders", "order_lines")
        wait_until(lambda: delivered() == prices, "each price, once")
        assert formats() == {FORMAT}
        assert len(loads) == len(tables)
        assert pair.target.rows(copies) == loads
        assert shop.runs("resync") == []
        assert [problem.code for problem in pair.status("orders").problems] == []
        shop.run("verify")
