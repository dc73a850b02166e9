"""Memory that the source's sessions need for each of SIZE tables, and a worker for a large row.

A session's memory is the sum of its memory contexts. The writer's is compared with that of a
session which wrote the same tables before the install. The row holds 50 MB of text, and the
worker's memory is its peak, less what it held before.
"""

from collections.abc import Callable, Iterator
from functools import partial

import psycopg

from airflow_provider_repl.replication import install, resync
from airflow_provider_repl.replication.verify import verify
from benchmarks.bench import Bench, BenchError, require_equal, sql
from benchmarks.orders import create_orders, update_orders
from benchmarks.replica import Replica
from benchmarks.report import Figure
from benchmarks.usage import usage

SIZE = 100
CONTEXTS = "SELECT sum(total_bytes)::float8 FROM pg_backend_memory_contexts"
ROW_MEGABYTES = 50


def measure(bench: Bench) -> Iterator[Figure]:
    yield from _sessions(bench)
    yield from _worker(bench)


def _sessions(bench: Bench) -> Iterator[Figure]:
    tables, held = [f"orders_{number}" for number in range(bench.size + 1)], []
    with bench.databases() as pair:
        for table in tables:
            create_orders(pair.source, 10, table)
        uncaptured = _writers_growth(pair.source, tables)
        with Replica.of(pair, tables=tables).link() as link:
            for table in link.pipeline.tables:
                resync.complete(link, [install.install(link, table)])
                held.append(link.source.session.scalar(CONTEXTS))
        captured = _writers_growth(pair.source, tables)
    growths = {"the install's": held[-1] - held[0], "a writer's": captured - uncaptured}
    for session, growth in growths.items():
        yield Figure("KB for each table", f"{session} session", growth / bench.size / 1e3)


def _writers_growth(source: str, tables: list[str]) -> float:
    held = []
    with psycopg.connect(source, autocommit=True) as writer:
        for table in tables:
            writer.execute(update_orders("id = 1", table).encode())
            held += writer.execute(CONTEXTS).fetchone()
    return held[-1] - held[0]


def _worker(bench: Bench) -> Iterator[Figure]:
    def figure(name: str, work: Callable[[], None]) -> Figure:
        megabytes = usage(work, replica.connect).megabytes_above_idle
        return Figure("A worker's memory, times the row's size", name, megabytes / ROW_MEGABYTES)

    with bench.databases() as pair:
        sql(
            pair.source,
            "CREATE TABLE orders (id integer PRIMARY KEY, n integer, note text)",
            f"INSERT INTO orders VALUES (1, 1, repeat('x', {ROW_MEGABYTES * 10**6}))",
        )
        replica = Replica.of(pair)
        yield figure("a load", replica.install)
        sql(pair.source, "UPDATE orders SET n = 2")
        yield figure("a drain", replica.drain)
        require_equal(pair, "orders")
        yield figure("a verify, if it is equal", replica.verify)
        sql(pair.target, "UPDATE orders SET n = 3")
        yield figure("a verify, if it differs", partial(_find_difference, replica))


def _find_difference(replica: Replica) -> None:
    with replica.link() as link:
        if verify(link, link.pipeline.tables[0]).total != 1:
            raise BenchError("The verify has missed the difference.")
