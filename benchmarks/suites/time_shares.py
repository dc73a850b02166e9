"""Where the time goes in a drain of SIZE changes, and in a load of five times as many rows.

The drain's changes are those of `drain`. The target logs how long each statement takes, and the
rest of the time is spent elsewhere. The drain is then repeated with a further unique index on the
target, which keeps it from writing while it reads. For the load and its verify, each server's
processor time is that of the sessions which have ended meanwhile.
"""

import re
import time
from collections import Counter
from collections.abc import Iterator

import psutil

from airflow_provider_repl.demo.postgres import PostgresServer
from benchmarks import orders
from benchmarks.bench import Bench, require_equal, sql
from benchmarks.replica import Replica
from benchmarks.report import Figure
from benchmarks.usage import usage

SIZE = 200_000
SETTINGS = {"log_min_duration_statement": "1ms", "log_line_prefix": ""}
STEPS = {
    "COPY straight into the table": r'COPY "?public"?\."?orders',
    "COPY into the staging table": "COPY ",
    "DELETE and MERGE": "DELETE FROM .*orders|MERGE INTO",
    "the target's other statements": "",
}


def measure(bench: Bench) -> Iterator[Figure]:
    whole, statements = _drain(bench)
    spent = Counter()
    for milliseconds, text in statements:
        step = next(step for step, sign in STEPS.items() if re.search(sign, text, re.DOTALL))
        spent[step] += float(milliseconds) / 1e3
    spent["elsewhere"] = whole - spent.total()
    for step, seconds in spent.items():
        yield Figure("Share of a drain", step, seconds / whole)
    in_turn, _ = _drain(bench, "CREATE UNIQUE INDEX ON orders (customer_id) WHERE false")
    yield Figure("A drain, times as long", "if it reads first", in_turn / whole)

    with bench.databases() as pair:
        orders.create_orders(pair.source, 5 * bench.size)
        replica, servers = Replica.of(pair), {"source": bench.source, "target": bench.target}
        for job, work in {"load": replica.install, "verify": replica.verify}.items():
            earlier = {side: _cpu_seconds(server) for side, server in servers.items()}
            metric = f"Processor seconds in a {job}"
            yield Figure(metric, "worker", usage(work, replica.connect).cpu_seconds)
            for side, server in servers.items():
                yield Figure(metric, side, _cpu_seconds(server) - earlier[side])


def _drain(bench: Bench, *on_the_target: str) -> tuple[float, list[tuple[str, str]]]:
    work, log = orders.mixed(bench.size), bench.target.directory / "postgres.log"
    with bench.databases() as pair:
        orders.create_orders(pair.source, work.rows)
        replica = Replica.of(pair)
        replica.install()
        sql(pair.target, "VACUUM", *on_the_target)
        sql(pair.source, *work.statements)
        pair.settle()
        start = len(log.read_text())
        seconds = usage(replica.drain, replica.connect).seconds
        statements = re.findall(r"duration: ([\d.]+) ms(.*(?:\n\t.*)*)", log.read_text()[start:])
        require_equal(pair, "orders")
    return seconds, statements


def _cpu_seconds(server: PostgresServer) -> float:
    time.sleep(0.5)  # for the last session to end
    postmaster = int((server.directory / "postmaster.pid").read_text().split()[0])
    times = psutil.Process(postmaster).cpu_times()
    return times.children_user + times.children_system
