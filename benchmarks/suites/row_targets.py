"""Processor time for SIZE rows from PostgreSQL to MariaDB and to Oracle.

Only the copying process's own processor time counts, driver included, after it has warmed up by
copying ten rows. Oracle is the emulator. The drain follows an update of every row.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from airflow_provider_repl.databases import Endpoint
from benchmarks.bench import Bench, sql
from benchmarks.mariadb import mariadb_endpoint
from benchmarks.oracle import emulator
from benchmarks.orders import create_orders, update_orders
from benchmarks.replica import Replica
from benchmarks.report import Figure
from benchmarks.suites.row_path import GOAL, METRIC, cpu_rate
from tests.support.mysql import MariaDbServer, mariadb_program

SIZE = 50_000


@contextmanager
def _mariadb(bench: Bench) -> Iterator[Endpoint]:
    with MariaDbServer(mariadb_program(), bench.new_folder()) as server, server.database() as db:
        yield mariadb_endpoint(db, server.port)


@contextmanager
def _oracle(bench: Bench) -> Iterator[Endpoint]:
    with emulator(bench) as (account, _):
        yield Endpoint("oracle", "oracle", account.connect)


TARGETS = {"MariaDB": _mariadb, "Oracle": _oracle}


def measure(bench: Bench) -> Iterator[Figure]:
    for name, open_target in TARGETS.items():
        with bench.databases() as pair, open_target(bench) as target:
            create_orders(pair.source, bench.size)
            create_orders(pair.source, 10, "warm_up")
            load = cpu_rate(bench, partial(_ours, pair.source, target, Replica.install))
            sql(pair.source, update_orders("true"), update_orders("true", "warm_up"))
            drain = cpu_rate(bench, partial(_ours, pair.source, target, Replica.drain))
            _ours(pair.source, target, Replica.verify, "orders")
        yield Figure(METRIC, f"to {name}, load", load, at_least=GOAL)
        yield Figure(METRIC, f"to {name}, drain", drain, at_least=GOAL)


def _ours(source: str, target: Endpoint, step: Callable[[Replica], object], table: str) -> None:
    step(Replica.from_postgres(source, target, tables=[table]))
