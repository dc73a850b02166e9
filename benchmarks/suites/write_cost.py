"""What capture costs the application, against every peer.

With the consumer paused, the same writes go in turns to a captured table of SIZE rows and to an
uncaptured twin on the same server, so that a slow spell falls on both. Single-row: pgbench
updates, then inserts, from 4 clients that do not wait for the disk, which would hide the trigger.
Bulk: the 1,000-row statements of `drain`, which favour statement triggers.
"""

import statistics
from collections.abc import Iterator

from psycopg import connect
from psycopg.conninfo import make_conninfo

from benchmarks import orders
from benchmarks.bench import Bench, pgbench, seconds
from benchmarks.contestants import PEERS, Product
from benchmarks.race import entrants, installed
from benchmarks.report import Figure

SIZE = 200_000
RIVALS = PEERS
PGBENCH_TURNS = 16
TRANSACTIONS = 1_500  # of each client in a turn


def measure(bench: Bench) -> Iterator[Figure]:
    work = orders.mixed(bench.size)
    for entrant in entrants(bench, RIVALS):
        with bench.databases("plain") as plain:
            orders.create_orders(plain.source, work.rows)
            with installed(bench, entrant, work.rows) as contestant:
                sides = contestant.pair.source, plain.source
                # First, while every id still has its row.
                single = {"updates": _throughput(*sides, orders.single_row_updates(work.rows))}
                bulk = _bulk_time(*sides, work)
                single["inserts"] = _throughput(*sides, orders.single_row_inserts())
        ours = entrant is Product
        yield Figure(
            "Bulk writes, times the uncaptured time",
            entrant.name,
            bulk,
            at_most=1.3 if ours else None,
        )
        for writes, share in single.items():
            metric = f"Single-row {writes}, share of uncaptured throughput"
            yield Figure(metric, entrant.name, share, at_least=0.8 if ours else None)


def _bulk_time(captured: str, plain: str, work: orders.Workload) -> float:
    with connect(captured, autocommit=True) as first, connect(plain, autocommit=True) as second:
        spent = {first: 0.0, second: 0.0}
        for turn, statement in enumerate(work.statements):
            for connection in (first, second) if turn % 2 else (second, first):
                spent[connection] += seconds(connection.execute, statement)
    return spent[first] / spent[second]


def _throughput(captured: str, plain: str, script: str) -> float:
    def rate(conninfo: str) -> float:
        unsynced = make_conninfo(conninfo, options="-c synchronous_commit=off")
        return pgbench(unsynced, "--client=4", f"--transactions={TRANSACTIONS}", script=script)

    ratios = []
    for turn in range(PGBENCH_TURNS):
        rates = {
            each: rate(each) for each in ((plain, captured) if turn % 2 else (captured, plain))
        }
        ratios.append(rates[captured] / rates[plain])
    return statistics.median(ratios)
