"""Processor instructions that a trigger adds to a transaction which writes one row.

Callgrind counts them, so the result is the same on a busy machine. The source runs in single-user
mode, and executes a prepared statement SIZE times and then twice as often. The difference leaves
out its start. `apt-get install valgrind` brings Callgrind.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator

from airflow_provider_repl.demo.postgres import program, server_uid
from airflow_provider_repl.demo.tether import as_user
from benchmarks.bench import Bench, BenchError, sql
from benchmarks.contestants import BareTrigger, Product
from benchmarks.orders import create_orders, update_orders
from benchmarks.race import installed
from benchmarks.report import Figure

SIZE = 500
SETTINGS = {"shared_buffers": "32MB", "synchronous_commit": "off"}
LOG = "SELECT tablename FROM pg_tables WHERE tablename ~ '^(orders|repl_.*)_log$'"
WRITES = {
    "an update": update_orders("id = $1"),
    "an insert": "INSERT INTO orders VALUES (-$1, 1, 'new', 1, '2024-01-01', repeat('x', 80))",
}


def measure(bench: Bench) -> Iterator[Figure]:
    if not shutil.which("valgrind"):
        raise BenchError("Callgrind is missing: apt-get install valgrind")
    rows = 3 * bench.size
    with bench.databases() as pair:
        create_orders(pair.source, rows)
        plain = _each_write(bench, pair.source)
    for write, count in plain.items():
        yield Figure(f"Instructions for {write}", "uncaptured", count)
    for entrant in (BareTrigger, Product):
        with installed(bench, entrant, rows) as contestant:
            for write, count in _each_write(bench, contestant.pair.source).items():
                yield Figure(f"Instructions added to {write}", entrant.name, count - plain[write])
            source = contestant.pair.source
            if sql(source, f"SELECT count(*) FROM {sql(source, LOG)}") != len(WRITES) * rows:
                raise BenchError(f"{entrant.name} has not logged each write.")


def _each_write(bench: Bench, source: str) -> dict[str, float]:
    ids, found = range(1, 3 * bench.size + 1), {}
    bench.source.stop()
    try:
        for write, statement in WRITES.items():
            once = _count(bench, statement, ids[: bench.size])
            found[write] = (_count(bench, statement, ids[bench.size :]) - once) / bench.size
    finally:
        bench.source.start()
    if sql(source, "SELECT count(*) FROM orders WHERE status <> 'open'") != 2 * len(ids):
        raise BenchError("Some of the writes have failed.")
    return found


def _count(bench: Bench, statement: str, ids: range) -> int:
    callgrind = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={os.devnull}"]
    server = [program("postgres"), "--single", "-D", bench.source.directory.resolve(), "bench"]
    script = [f"PREPARE w (bigint) AS {statement}", *(f"EXECUTE w ({n})" for n in ids), ""]
    done = subprocess.run(
        [*callgrind, *server],
        input="\n".join(script),
        cwd="/",
        capture_output=True,
        text=True,
        check=True,
        **as_user(server_uid()),
    )
    return int(re.findall(r"Collected : (\d+)", done.stderr)[0])
