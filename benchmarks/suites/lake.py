"""From PostgreSQL to Delta tables in a folder, against dlt.

SIZE rows are loaded, and then SIZE changes are drained, each step in a new process that has warmed
up on ten rows. dlt uses its Arrow backend and an upsert. It is handed just the inserted and updated
rows, and is spared the deletes, which it cannot see. `pip install -e '.[benchmark]'` brings it.

Memory is measured at ten times SIZE, and the bytes that 100 changes rewrite at fifty times. Last,
a tenth of SIZE takes 1,000 drains of 20 changes. The 10th and the 1,000th are each the mean of ten,
as every tenth commit writes a checkpoint.
"""

import os
import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from airflow_provider_repl.databases import Endpoint
from airflow_provider_repl.databases.delta.location import Location
from benchmarks.bench import Bench, BenchError, seconds, sql
from benchmarks.orders import create_orders, insert_orders, mixed, update_orders
from benchmarks.replica import Replica, airflow_connection
from benchmarks.report import PRODUCT, Figure
from benchmarks.usage import Usage, usage

SIZE = 200_000
DRAINS = 1000


def measure(bench: Bench) -> Iterator[Figure]:
    os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
    ours, theirs = (
        _load_and_drain(bench, bench.size, _ours),
        _load_and_drain(bench, bench.size, _dlt),
    )
    for step, our, their in zip(("load", "drain"), ours, theirs, strict=True):
        yield Figure(f"Seconds for the {step}", PRODUCT, our.seconds)
        yield Figure(f"Seconds for the {step}", "dlt", their.seconds)
        yield Figure("Times as fast as dlt", step, their.seconds / our.seconds, at_least=2)
    large = _load_and_drain(bench, 10 * bench.size, _ours)
    for step, used in zip(("load", "drain"), large, strict=True):
        yield Figure("MB above idle, at ten times", step, used.megabytes_above_idle, at_most=500)
    yield _rewritten(bench, 50 * bench.size)
    yield from _ageing(bench)


def _load_and_drain(bench: Bench, size: int, copy: Callable[..., None]) -> tuple[Usage, Usage]:
    workload, folder = mixed(size), bench.new_folder()

    def step(*, first: bool) -> Usage:
        work = partial(copy, pair.source, folder, first)
        return usage(partial(work, "orders"), partial(work, "warm_up"))

    with bench.databases() as pair:
        create_orders(pair.source, workload.rows)
        create_orders(pair.source, 10, "warm_up")
        pair.settle()
        load = step(first=True)
        statements = [s for s in workload.statements if copy is _ours or "DELETE" not in s]
        sql(pair.source, *statements, update_orders("id < 5", "warm_up"))
        pair.settle()
        drain = step(first=False)
        _require_same_totals(pair.source, folder)
    return load, drain


def _replica(source: str, folder: Path, table: str = "orders") -> Replica:
    lake = Endpoint("delta", "lake", partial(Location, str(folder)))
    replica = Replica.from_postgres(source, lake, tables=[table])
    replica.options["target"]["schema"] = "copied"
    return replica


def _ours(source: str, folder: Path, first: bool, table: str) -> None:
    replica = _replica(source, folder, table)
    replica.install() if first else replica.drain()


def _dlt(source: str, folder: Path, first: bool, table: str) -> None:
    import dlt
    from dlt.sources.sql_database import sql_table

    def changed(query: Any, table: Any) -> Any:
        return query if first else query.where(table.c.status != "open")

    url = "postgresql+psycopg2://{login}@{host}:{port}/{schema}".format(
        **airflow_connection(source)
    )
    rows = sql_table(url, table, backend="pyarrow", query_adapter_callback=changed)
    dlt.pipeline(
        "bench",
        pipelines_dir=str(folder / "work"),
        destination=dlt.destinations.filesystem(str(folder)),
        dataset_name="copied",
    ).run(
        rows,
        table_format="delta",
        write_disposition="append" if first else {"disposition": "merge", "strategy": "upsert"},
    )


@contextmanager
def _loaded(bench: Bench, rows: int) -> Iterator[tuple[str, Replica, Path]]:
    with bench.databases() as pair:
        create_orders(pair.source, rows)
        replica = _replica(pair.source, folder := bench.new_folder())
        replica.install()
        yield pair.source, replica, folder
        _require_same_totals(pair.source, folder)


def _rewritten(bench: Bench, rows: int) -> Figure:
    with _loaded(bench, rows) as (source, replica, folder):
        before = _bytes(folder)
        sql(source, update_orders(f"id BETWEEN {rows // 2 - 49} AND {rows // 2 + 50}"))
        replica.drain()
        share = 100 * (_bytes(folder) - before) / before
    return Figure("Bytes rewritten by 100 neighbouring changes, %", PRODUCT, share, at_most=2)


def _ageing(bench: Bench) -> Iterator[Figure]:
    times = []
    rows = bench.size // 10
    with _loaded(bench, rows) as (source, replica, _):
        for turn in range(DRAINS):
            old, new = turn * 7919 % rows, rows + 10 * turn
            changes = update_orders(f"id BETWEEN {old} AND {old + 9}")
            sql(source, changes, insert_orders(new + 1, new + 10, "new"))
            times.append(seconds(replica.drain))
    early, late = statistics.mean(times[5:15]), statistics.mean(times[-10:])
    yield Figure("Drain, milliseconds", "the 10th", 1000 * early)
    yield Figure("Drain, milliseconds", "the 1,000th", 1000 * late)
    yield Figure("The 1,000th drain, times the 10th", PRODUCT, late / early, at_most=2)


def _bytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in (folder / "copied" / "orders").rglob("*.*"))


def _require_same_totals(source: str, folder: Path) -> None:
    import pyarrow as pa
    from deltalake import DeltaTable, QueryBuilder

    query = "SELECT count(*) || ' ' || sum(id) || ' ' || sum(amount) AS totals FROM orders"
    copy = QueryBuilder().register("orders", DeltaTable(folder / "copied" / "orders"))
    if pa.table(copy.execute(query))["totals"].to_pylist() != [sql(source, query)]:
        raise BenchError("The lake's orders differ from the source's.")
