"""Orders on the Oracle emulator. It is far slower than Oracle, so only our side is measured."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg

from airflow_provider_repl.demo.postgres import PostgresServer
from benchmarks.bench import Bench, BenchError, sql
from benchmarks.orders import insert_orders
from tests.support.oracle import Account, Listener

CREATE_ORDERS = """
    CREATE TABLE {} (
        id NUMBER(18) PRIMARY KEY, customer_id NUMBER(9), status VARCHAR2(16),
        amount NUMBER(12, 2), placed_at TIMESTAMP, note VARCHAR2(200))"""
TOTALS = "SELECT count(*), sum(id), sum(amount), max(placed_at), max(note) FROM {}"


@contextmanager
def emulator(bench: Bench) -> Iterator[tuple[Account, PostgresServer]]:
    """An empty account, and the server in which the emulator stores its tables."""
    folder = bench.new_folder()
    with (
        PostgresServer(folder / "data") as storage,
        Listener(storage.conninfo(), folder, os.devnull) as oracle,
    ):
        yield Account("APP", "app", oracle.dsn), storage


@contextmanager
def oracle_orders(bench: Bench) -> Iterator[Account]:
    """An account that owns `orders`, of `bench.size` rows, and a small `warm_up` like it."""
    with emulator(bench) as (account, storage):
        for table, rows in {"orders": bench.size, "warm_up": 10}.items():
            account.run(CREATE_ORDERS.format(table))
            # Straight into the emulator's storage: through its listener this would take minutes.
            sql(storage.conninfo(), insert_orders(1, rows, "open", f"app.{table}"), "ANALYZE")
        yield account


def require_same_totals(account: Account, target: str, table: str = "orders") -> None:
    [expected] = account.run(TOTALS.format("orders"))
    with psycopg.connect(target) as connection:
        if connection.execute(TOTALS.format(table).encode()).fetchone() != expected:
            raise BenchError(f"The target's {table} differs from the source's.")
