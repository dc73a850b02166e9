"""What capture costs the application, against every peer and a bare row trigger.

With the consumers paused, the same writes go in turns to each contestant's table of SIZE rows and
to an uncaptured twin on the same server, so that a slow spell falls on all. Single-row: pgbench
updates, then inserts, from 4 clients that do not wait for the disk, which would hide the trigger.
Bulk: the 1,000-row statements of `drain`, which favour statement triggers.
"""

import random
import statistics
from collections.abc import Iterator, Mapping
from contextlib import ExitStack

from psycopg import connect
from psycopg.conninfo import make_conninfo

from benchmarks import orders
from benchmarks.bench import Bench, pgbench, seconds
from benchmarks.contestants import PEERS, BareTrigger
from benchmarks.race import entrants, installed
from benchmarks.report import PRODUCT, Figure

SIZE = 200_000
RIVALS = [*PEERS, BareTrigger.name]
PGBENCH_TURNS = 16
TRANSACTIONS = 1_500  # of each client in a turn
PLAIN = "uncaptured"

Sources = Mapping[str, str]
"""Each contestant's source database, by its name."""


def measure(bench: Bench) -> Iterator[Figure]:
    work = orders.mixed(bench.size)
    with ExitStack() as stack:
        sources = {PLAIN: stack.enter_context(bench.databases("plain")).source}
        orders.create_orders(sources[PLAIN], work.rows)
        for number, entrant in enumerate(entrants(bench, RIVALS)):
            contestant = stack.enter_context(installed(bench, entrant, work.rows, f"bench{number}"))
            sources[entrant.name] = contestant.pair.source
        # First, while every id still has its row.
        single = {"updates": _rates(sources, orders.single_row_updates(work.rows))}
        bulk = _bulk_seconds(sources, work)
        single["inserts"] = _rates(sources, orders.single_row_inserts())

    captured = [name for name in sources if name != PLAIN]
    for name in captured:
        ratio, goal = bulk[name] / bulk[PLAIN], 1.3 if name == PRODUCT else None
        yield Figure("Bulk writes, times the uncaptured time", name, ratio, at_most=goal)
    for writes, rates in single.items():
        for name in captured:
            metric = f"Single-row {writes}, share of uncaptured throughput"
            yield Figure(metric, name, _share(rates[name], rates[PLAIN]))
        for name, goal in {BareTrigger.name: 0.93, "slony": 1}.items():
            if rates.keys() >= {name, PRODUCT}:
                share = _share(rates[PRODUCT], rates[name])
                yield Figure(
                    f"Our single-row {writes}, times as fast as", name, share, at_least=goal
                )


def _bulk_seconds(sources: Sources, work: orders.Workload) -> dict[str, float]:
    spent = dict.fromkeys(sources, 0.0)
    with ExitStack() as stack:
        sessions = {n: stack.enter_context(connect(c, autocommit=True)) for n, c in sources.items()}
        for statement in work.statements:
            for name in _shuffled(sources):
                spent[name] += seconds(sessions[name].execute, statement)
    return spent


def _rates(sources: Sources, script: str) -> dict[str, list[float]]:
    rates = {name: [] for name in sources}
    for _ in range(PGBENCH_TURNS):
        for name in _shuffled(sources):
            unsynced = make_conninfo(sources[name], options="-c synchronous_commit=off")
            options = "--client=4", f"--transactions={TRANSACTIONS}"
            rates[name].append(pgbench(unsynced, *options, script=script))
    return rates


def _shuffled(sources: Sources) -> list[str]:
    return random.sample(list(sources), len(sources))


def _share(rates: list[float], others: list[float]) -> float:
    return statistics.median(one / other for one, other in zip(rates, others, strict=True))
