"""A pipeline of SIZE small tables: through the command, and with 5 of them busy in a real Airflow.

Each command runs in a process of its own, on servers with the default room for locks. Its time
has about a second of imports. A proxy counts its round trips, on both sides and with logging in.

Airflow's part compares that pipeline with the 5 busy tables alone, and is left out if SIZE is over
200. Runs are started by hand, after a change to every row of the busy tables; the first run of
each, which warms the workers, is not counted. The sensor's connections are counted in the source
server's log.
"""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import replace
from datetime import datetime
from functools import partial
from importlib import import_module
from io import StringIO

from airflow_provider_repl.cli import main
from airflow_provider_repl.demo.airflow import AirflowCluster
from airflow_provider_repl.demo.api import Json
from benchmarks.bench import Bench, BenchError, Pair, require_equal, sql
from benchmarks.orders import create_orders, insert_orders, update_orders
from benchmarks.replica import Replica
from benchmarks.report import Figure
from benchmarks.runners import real_airflow
from benchmarks.usage import usage
from tests.support.wire import Wire

SIZE = 200
SETTINGS = {"log_connections": "on", "log_line_prefix": "%n %d "}
BUSY = [f"orders_{number}" for number in range(5)]
ROWS = 1_000
IDLE_ROWS = 10


def measure(bench: Bench) -> Iterator[Figure]:
    with bench.databases("few") as few, bench.databases("many") as many:
        replicas = [_create("few", few, len(BUSY)), _create("many", many, bench.size)]
        yield from _commands(bench, replicas[1], many)
        if bench.size > SIZE:
            return
        replicas[0].install()

        file = replicas[1].save(bench.new_folder())
        parsing = usage(partial(_build_dags, str(file)), _import_dag_factory)
        yield Figure("Building the DAGs, seconds", "many", parsing.seconds, at_most=1)

        durations = {}
        with real_airflow(bench, replicas) as airflow:
            for name, pair in 2 * [("few", few), ("many", many)]:
                run = _run(airflow, name, pair)
                began, ended = _interval(run)
                durations[name] = ended - began
            tasks = airflow.api.task_instances(run)

    for name, duration in durations.items():
        yield Figure("A run, seconds", name, duration)
    ratio = durations["many"] / durations["few"]
    yield Figure("A run, times as long as with the busy tables alone", "many", ratio, at_most=2)

    [(began, ended)] = [_interval(task) for task in tasks if task["operator"] == "BacklogSensor"]
    log = (bench.source.directory / "postgres.log").read_text()
    logins = re.findall(r"^([\d.]+) many LOG:  connection authorized", log, re.MULTILINE)
    count = sum(began <= float(moment) <= ended for moment in logins)
    if not count:
        raise BenchError("The server's log shows no connection of the sensor's.")
    yield Figure("The sensor's connections to the source", "many", count, at_most=1)


def _create(name: str, pair: Pair, count: int) -> Replica:
    tables = [f"orders_{number}" for number in range(max(count, len(BUSY)))]
    for table in BUSY:
        create_orders(pair.source, ROWS, table)
    idle = [
        f"CREATE TABLE {table} (LIKE {BUSY[0]} INCLUDING ALL);"
        + insert_orders(1, IDLE_ROWS, "open", table)
        for table in tables[len(BUSY) :]
    ]
    sql(pair.source, *idle, "ANALYZE")
    return Replica.of(pair, name=name, tables=tables, schedule=None)


def _commands(bench: Bench, replica: Replica, pair: Pair) -> Iterator[Figure]:
    folder = bench.new_folder()
    file = str(replica.save(folder))

    def run(name: str, arguments: list[str], most: int | None) -> Iterator[Figure]:
        with Wire(bench.source.port) as source, Wire(bench.target.port) as target:
            wired = pair.at_ports(source.port, target.port)
            counted = name != "install"  # which is long enough without a proxy
            environment = replace(replica, pair=wired if counted else pair).environment
            warm_up = partial(_import_airflow, environment | {"AIRFLOW_HOME": str(folder)})
            used = usage(partial(_command, [*arguments, file]), warm_up)
        yield Figure("Seconds", name, used.seconds)
        yield Figure("Seconds of our own processor time", name, used.cpu_seconds)
        if counted:
            yield Figure("Round trips", name, len(source.trips + target.trips), at_most=most)

    yield from run("install", ["install"], None)
    yield from run("status", ["status"], 60)
    yield from run("an idle drain", ["drain"], 60)
    sql(pair.source, update_orders("id <= 10", BUSY[0]))
    yield from run("a drain of 10 rows of one table", ["drain", f"--table={BUSY[0]}"], 40)
    require_equal(pair, *BUSY, replica.options["tables"][-1])
    yield from run("check", ["check"], 5 * max(100, bench.size))


def _import_airflow(environment: dict[str, str]) -> None:
    os.environ.update(environment | {"AIRFLOW__LOGGING__LOGGING_LEVEL": "ERROR"})
    import_module("airflow_provider_repl.hooks.postgres")
    import_module("airflow.models.connection")


def _command(arguments: list[str]) -> None:
    with redirect_stdout(StringIO()):
        if main(arguments):
            raise BenchError(f"`{arguments[0]}` has failed.")


def _import_dag_factory() -> None:
    import_module("airflow_provider_repl.dag_factory")


def _build_dags(file: str) -> None:
    sys.modules["airflow_provider_repl.dag_factory"].build_dags(file)


def _run(airflow: AirflowCluster, name: str, pair: Pair) -> Json:
    sql(pair.source, *(update_orders("true", table) for table in BUSY))
    run = airflow.api.wait_for_run(airflow.api.trigger(f"{name}_replicate"))
    if run["state"] != "success":
        raise BenchError(f"A run of {run['dag_id']} failed.")
    require_equal(pair, *BUSY)
    return run


def _interval(run_or_task: Json) -> tuple[float, float]:
    began, ended = (datetime.fromisoformat(run_or_task[key]) for key in ("start_date", "end_date"))
    return began.timestamp(), ended.timestamp()
