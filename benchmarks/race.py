"""Takes contestants through the same steps, each in new databases."""

import shutil
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

import psycopg

from benchmarks.bench import (
    PATIENCE_SECONDS,
    Bench,
    BenchError,
    checksum,
    checksum_query,
    require_equal,
    sql,
)
from benchmarks.contestants import CONTESTANTS, Contestant, Kind, Product
from benchmarks.orders import Workload, create_orders
from benchmarks.report import Figure


def entrants(bench: Bench, rivals: Sequence[str]) -> Iterator[type[Contestant]]:
    """The product and its rivals, unless the user chose others, less those not installed."""
    for name in bench.only or [Product.name, *rivals]:
        entrant = CONTESTANTS[name]
        if all(map(shutil.which, entrant.programs)):
            yield entrant
        else:
            print(f"Left out {name}: apt-get install {entrant.packages}", file=sys.stderr)


@contextmanager
def installed(
    bench: Bench, entrant: type[Contestant], rows: int, database: str = "bench"
) -> Iterator[Contestant]:
    """A contestant that has loaded `rows` orders, and delivers nothing more until it is told to."""
    with bench.databases(database) as pair, ExitStack() as cleanup:
        create_orders(pair.source, rows)
        create_orders(pair.target)
        contestant = entrant(pair, cleanup)
        contestant.install()
        if entrant.captures:
            require_equal(pair, "orders")
        pair.settle()
        yield contestant


def drain_race(
    bench: Bench,
    rivals: Sequence[str],
    workload: Callable[[int], Workload],
    goals: Mapping[Kind, float],
) -> Iterator[Figure]:
    """Each one's drain rate, then the product's as a multiple of each peer's."""
    rates = {}
    for entrant in entrants(bench, rivals):
        work = workload(round(bench.size * entrant.share))
        rates[entrant] = work.changes / _drain_seconds(bench, entrant, work)
        yield Figure("Drain, changes per second", entrant.name, rates[entrant])
    for kind, goal in goals.items():
        for rival in (entrant for entrant in rates if entrant.kind is kind and Product in rates):
            ratio = rates[Product] / rates[rival]
            yield Figure("Our drain, times as fast as", rival.name, ratio, at_least=goal)


def _drain_seconds(bench: Bench, entrant: type[Contestant], work: Workload) -> float:
    """The time until the target was right, not counting the checksum that proves it."""
    with installed(bench, entrant, work.rows) as contestant:
        pair = contestant.pair
        before = checksum(pair.target)
        sql(pair.source, *work.statements)
        contestant.prepare()
        pair.settle()
        if checksum(pair.target) != before:
            raise BenchError(f"{entrant.name} delivered before it was told to.")

        probe = checksum_query("orders", work.last_changed)
        probe_when_done = (sql(pair.source, probe),)
        expected = checksum(pair.source, where=entrant.delivers)
        with psycopg.connect(pair.target, autocommit=True) as target:
            began = time.perf_counter()
            contestant.deliver()
            while time.perf_counter() - began < PATIENCE_SECONDS:
                if target.execute(probe.encode()).fetchone() == probe_when_done:
                    elapsed = time.perf_counter() - began
                    if checksum(pair.target) == expected:
                        return elapsed
                time.sleep(0.01)
    raise BenchError(f"{entrant.name} never made the target equal the source.")
