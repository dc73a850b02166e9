"""The jobs that read a whole table of SIZE rows: a first load, a verify, and a resync.

Each program is timed through its command, less what that takes on a table of 10 rows. A peer that
is not on PATH is left out: pgcopydb (Debian), sling (the program in PyPI's sling-linux-amd64) and
reladiff (PyPI, with psycopg2-binary and mysql-connector-python). The resync mends 10 wrong rows.
Bytes are counted on the loopback interface, so nothing else may use that meanwhile. The copy in
MariaDB has a quarter of the rows.
"""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

import psutil
from psycopg.conninfo import conninfo_to_dict

from airflow_provider_repl.demo.postgres import program
from airflow_provider_repl.demo.processes import LOOPBACK
from benchmarks.bench import Bench, BenchError, Pair, require_equal, seconds, sql
from benchmarks.command import ready_command
from benchmarks.orders import create_orders
from benchmarks.replica import Replica
from benchmarks.report import PRODUCT, Figure
from tests.support.mysql import MariaDbServer, mariadb_program

SIZE = 2_000_000
LOADS = {
    "pg_dump": 'pg_dump -t orders "$S" | psql -q "$T"',
    "pgcopydb": 'pgcopydb clone --dir work --source "$S" --target "$T"',
    "sling": 'S="$S?sslmode=disable" T="$T?sslmode=disable" sling run --src-conn S --tgt-conn T'
    " --src-stream public.orders --tgt-object public.orders --primary-key id --mode full-refresh",
}
RELADIFF = 'reladiff "$S" orders "$T" orders -k id -c % -j 2'
_PATH = f"{os.environ['PATH']}:{Path(program('pg_dump')).parent}"
_START_UP: dict[str, float] = {}
"""Seconds, by our verb or a peer's command."""


def measure(bench: Bench) -> Iterator[Figure]:
    if not _START_UP:
        with bench.databases("tiny") as pair:
            create_orders(pair.source, 10)
            for verb in ("install", "verify", "resync"):
                _START_UP[verb] = _ours(bench, pair, verb)[0]
    with bench.databases() as pair:
        create_orders(pair.source, bench.size)
        loads = dict(_peers_loads(bench, pair))
        loads[PRODUCT] = bench.size / _ours(bench, pair, "install")[0]
        require_equal(pair, "orders")
        yield from (Figure("First load, rows per second", *each) for each in loads.items())
        best = max(rate for name, rate in loads.items() if name != PRODUCT)
        yield Figure("Times the best peer's load", "our load", loads[PRODUCT] / best, at_least=1.1)

        sql(pair.target, "VACUUM ANALYZE orders")
        size = sql(pair.source, "SELECT sum(length(orders::text)) FROM orders")
        took, moved = _ours(bench, pair, "verify")
        yield from _verified(bench, pair, _url(pair.target), "PostgreSQL", bench.size, took, 1.5)
        yield Figure("Bytes moved, % of the table", "verify", 100 * moved / size, at_most=2)

        sql(pair.target, f"UPDATE orders SET note = 'x' WHERE id % {max(bench.size // 10, 1)} = 7")
        took, moved = _ours(bench, pair, "resync")
        require_equal(pair, "orders")
        rate = bench.size / took
        yield Figure("Resync, rows per second", PRODUCT, rate)
        yield Figure("Times the best peer's load", "our resync", rate / best, at_least=1.3)
        yield Figure("Bytes moved, % of the table", "resync", 100 * moved / size, at_most=10)
    yield from _to_mariadb(bench, bench.size // 4)


def _peers_loads(bench: Bench, pair: Pair) -> Iterator[tuple[str, float]]:
    for name, command in LOADS.items():
        if _has(name):
            pair.settle()
            took = _peer(bench, command, pair.source, _url(pair.target))
            if sql(pair.target, "SELECT count(*) FROM orders") != bench.size:
                raise BenchError(f"{name} lost rows.")
            sql(pair.target, "DROP TABLE orders")
            yield name, bench.size / (took - _start_up(bench, command))


def _to_mariadb(bench: Bench, rows: int) -> Iterator[Figure]:
    with (
        bench.databases() as pair,
        MariaDbServer(mariadb_program(), bench.new_folder()) as server,
        server.database() as target,
    ):
        create_orders(pair.source, rows)
        target.run("SET GLOBAL innodb_buffer_pool_size = 512 * 1024 * 1024")
        elsewhere = {"AIRFLOW_CONN_BENCH_TARGET": json.dumps(target.airflow_connection())}
        _ours(bench, pair, "install", elsewhere)
        took, _ = _ours(bench, pair, "verify", elsewhere)
        url = f"mysql://{target.user}:{target.password}@{LOOPBACK}:{server.port}/{target.schema}"
        yield from _verified(bench, pair, url, "MariaDB", rows, took, 1)


def _verified(
    bench: Bench, pair: Pair, url: str, target: str, rows: int, took: float, goal: float
) -> Iterator[Figure]:
    metric = f"Verify of a copy in {target}, rows per second"
    yield Figure(metric, PRODUCT, rows / took)
    if _has("reladiff"):
        theirs = _peer(bench, RELADIFF, pair.source, url) - _start_up(bench, RELADIFF)
        yield Figure(metric, "reladiff", rows / theirs)
        yield Figure("Our verify, times as fast as reladiff", target, theirs / took, at_least=goal)


def _ours(
    bench: Bench, pair: Pair, verb: str, environment: Mapping[str, str] | None = None
) -> tuple[float, int]:
    """Return the command's seconds less start-up, and the bytes that it moved."""
    replica, folder = Replica.of(pair), bench.new_folder()
    environment = {**replica.environment, "AIRFLOW_HOME": str(folder), **(environment or {})}
    with ready_command(verb, str(replica.save(folder)), environment=environment) as run:
        pair.settle()
        before = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
        took = seconds(run) - _START_UP.get(verb, 0)
        return took, psutil.net_io_counters(pernic=True)["lo"].bytes_sent - before


def _peer(bench: Bench, command: str, source: str, target_url: str) -> float:
    folder = bench.new_folder()
    environment = {"PATH": _PATH, "HOME": str(folder), "S": _url(source), "T": target_url}
    environment["SLING_DISABLE_TELEMETRY"] = "true"

    def run() -> None:
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            raise BenchError(f"{command}: {done.stdout[-500:]}{done.stderr[-1000:]}")

    return seconds(run)


def _start_up(bench: Bench, command: str) -> float:
    if command not in _START_UP:
        with bench.databases("tiny") as pair:
            for conninfo in (pair.source, pair.target) if command == RELADIFF else [pair.source]:
                create_orders(conninfo, 10)
            _START_UP[command] = _peer(bench, command, pair.source, _url(pair.target))
    return _START_UP[command]


@cache
def _has(name: str) -> bool:
    if not (found := shutil.which(name, path=_PATH)):
        print(f"Left out {name}, which is not on PATH", file=sys.stderr)
    return bool(found)


def _url(conninfo: str) -> str:
    return "postgresql://{user}@{host}:{port}/{dbname}".format(**conninfo_to_dict(conninfo))
