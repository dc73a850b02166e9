"""Round trips of the commands to one kind of database, for SIZE tables and for twice as many.

A proxy counts them, with logging in. Oracle is the emulator, as a source, and MariaDB is a target.
PostgreSQL's count is of both sides together. The drain is idle, and `check` follows the install.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from airflow_provider_repl.demo.processes import LOOPBACK
from benchmarks.bench import Bench, BenchError, Pair
from benchmarks.mariadb import mariadb_endpoint
from benchmarks.oracle import CREATE_ORDERS, emulator
from benchmarks.orders import create_orders
from benchmarks.replica import Replica
from benchmarks.report import Figure
from tests.support.mysql import MariaDbServer, mariadb_program
from tests.support.wire import Wire

SIZE = 4
COMMANDS = ("install", "status", "drain", "check")

Wired = Iterator[tuple[Replica, list[Wire]]]


@contextmanager
def _postgres(bench: Bench, pair: Pair, tables: list[str]) -> Wired:
    for table in tables:
        create_orders(pair.source, 10, table)
    with Wire(bench.source.port) as source, Wire(bench.target.port) as target:
        wired = pair.at_ports(source.port, target.port)
        yield Replica.of(wired, tables=tables), [source, target]


@contextmanager
def _oracle(bench: Bench, pair: Pair, tables: list[str]) -> Wired:
    with emulator(bench) as (account, _):
        account.run(*map(CREATE_ORDERS.format, tables))
        address, service = account.dsn.split("/")
        with Wire(int(address.rpartition(":")[2])) as wire:
            wired = replace(account, dsn=f"{LOOPBACK}:{wire.port}/{service}")
            yield Replica.from_oracle(wired.connect, pair.target, tables=tables), [wire]


@contextmanager
def _mariadb(bench: Bench, pair: Pair, tables: list[str]) -> Wired:
    for table in tables:
        create_orders(pair.source, 10, table)
    server = MariaDbServer(mariadb_program(), bench.new_folder())
    with server, server.database() as db, Wire(server.port) as wire:
        target = mariadb_endpoint(db, wire.port)
        yield Replica.from_postgres(pair.source, target, tables=tables), [wire]


def measure(bench: Bench) -> Iterator[Figure]:
    for name, wired in {"PostgreSQL": _postgres, "Oracle": _oracle, "MariaDB": _mariadb}.items():
        few, many = (_trips(bench, wired, count) for count in (bench.size, 2 * bench.size))
        for verb in COMMANDS:
            each = (many[verb] - few[verb]) / bench.size
            yield Figure("Round trips, fixed", f"{name}, {verb}", few[verb] - each * bench.size)
            yield Figure("Round trips for each table", f"{name}, {verb}", each)


def _trips(bench: Bench, wired: Callable, count: int) -> dict[str, int]:
    from tests.support.product import command  # it imports Airflow, which logs to the output

    tables, trips = [f"orders_{number}" for number in range(count)], {}
    with bench.databases() as pair, wired(bench, pair, tables) as (replica, wires):
        for verb in COMMANDS:
            earlier = sum(len(wire.trips) for wire in wires)
            with replica.link() as link:
                if (ended := command(link, verb)).status:
                    raise BenchError(f"`{verb}` has failed: {ended}")
            trips[verb] = sum(len(wire.trips) for wire in wires) - earlier
    return trips
