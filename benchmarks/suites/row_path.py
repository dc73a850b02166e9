"""Processor time for SIZE rows from Oracle to PostgreSQL, against dlt and GenericTransfer.

The source is the emulator, so only the copying process's own processor time counts, driver
included, after it has warmed up by copying ten rows. dlt runs with its defaults, and again with
its Arrow backend and COPY; `pip install -e '.[benchmark]'` brings it.
"""

import json
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.oracle import Account, oracle_orders, require_same_totals
from benchmarks.orders import create_orders, update_orders
from benchmarks.replica import Replica, airflow_connection
from benchmarks.report import PRODUCT, Figure
from benchmarks.usage import usage

SIZE = 200_000
METRIC = "Rows per second of processor time"
GOAL = 300_000

DLT_MODES = {"dlt": ("sqlalchemy", "insert_values"), "dlt, Arrow": ("pyarrow", "csv")}


def measure(bench: Bench) -> Iterator[Figure]:
    os.environ["AIRFLOW_HOME"] = str(bench.new_folder())
    os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
    rates, rate = {}, partial(cpu_rate, bench)

    with oracle_orders(bench) as account:
        with bench.databases() as pair:
            create_orders(pair.target)
            create_orders(pair.target, table="warm_up")
            rates["GenericTransfer"] = rate(partial(_transfer, account, pair.target))
            require_same_totals(account, pair.target)

        for name, mode in DLT_MODES.items():
            with bench.databases() as pair:
                rates[name] = rate(partial(_dlt, account, pair.target, bench.new_folder(), *mode))
                require_same_totals(account, pair.target, "copied.orders")

        with bench.databases() as pair:
            load = rate(partial(_ours, account, pair.target, Replica.install))
            account.run(update_orders("1 = 1"), update_orders("1 = 1", "warm_up"))
            drain = rate(partial(_ours, account, pair.target, Replica.drain))
            require_same_totals(account, pair.target)

    yield Figure(METRIC, f"{PRODUCT}, load", load, at_least=GOAL)
    yield Figure(METRIC, f"{PRODUCT}, drain", drain, at_least=GOAL)
    for name, theirs in rates.items():
        yield Figure(METRIC, name, theirs)
        yield Figure("Our load, times as fast as", name, load / theirs, at_least=1)


def cpu_rate(bench: Bench, copy: Callable[[str], object]) -> float:
    """:param copy: takes a table's name"""
    return bench.size / usage(partial(copy, "orders"), partial(copy, "warm_up")).cpu_seconds


def _ours(account: Account, target: str, step: Callable[[Replica], object], table: str) -> None:
    step(Replica.from_oracle(account.connect, target, tables=[table]))


def _transfer(account: Account, target: str, table: str) -> None:
    from airflow.providers.common.sql.operators.generic_transfer import GenericTransfer

    os.environ["AIRFLOW_CONN_SOURCE"] = json.dumps(account.airflow_connection())
    os.environ["AIRFLOW_CONN_TARGET"] = json.dumps(airflow_connection(target))
    GenericTransfer(
        task_id="transfer",
        sql=f"SELECT * FROM {table}",
        source_conn_id="source",
        destination_conn_id="target",
        destination_table=table,
        insert_args={"executemany": True},
    ).execute({})


def _dlt(
    account: Account, target: str, folder: Path, backend: str, file_format: str, table: str
) -> None:
    import dlt
    import sqlalchemy as sa
    from dlt.sources.sql_database import sql_table

    source = sa.create_engine("oracle+oracledb://", creator=account.connect)
    # The emulator's catalog is not whole enough for SQLAlchemy to reflect.
    types = {"id": sa.BigInteger, "customer_id": sa.Integer, "status": sa.String(16)}
    types |= {"amount": sa.Numeric(12, 2), "placed_at": sa.TIMESTAMP, "note": sa.String(200)}
    known = sa.Table(table, sa.MetaData(), *(sa.Column(*each) for each in types.items()))
    rows = sql_table(source, table, metadata=known.metadata, backend=backend)
    url = "postgresql://{login}:unused@{host}:{port}/{schema}".format(**airflow_connection(target))
    dlt.pipeline(
        "bench",
        pipelines_dir=str(folder),
        destination=dlt.destinations.postgres(url),
        dataset_name="copied",
    ).run(rows, loader_file_format=file_format)
