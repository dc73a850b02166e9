"""The window of a cutover with a way back, for pgbench at scale SIZE and at a tenth of that.

pgbench runs its own transaction 100 times a second, from before the preparation until the fence
stops it. The window lasts from the first fence until the target is open, as the report gives it.
"""

import subprocess
from collections.abc import Iterator

from airflow_provider_repl.demo.postgres import program
from airflow_provider_repl.pipeline import Pipeline
from airflow_provider_repl.replication import cutover
from airflow_provider_repl.replication.cutover.reversal import reverse
from airflow_provider_repl.replication.link import Link
from benchmarks.bench import Bench, BenchError, Pair, require_equal
from benchmarks.replica import Replica
from benchmarks.report import Figure

SIZE = 50
TABLES = [f"pgbench_{name}" for name in ("accounts", "branches", "tellers", "history")]


def _cut_over(pair: Pair, scale: int) -> tuple[float, float]:
    """Return the window, and what the preparation had estimated."""
    pgbench = program("pgbench")
    subprocess.run([pgbench, "-i", f"-s{scale}", pair.source], check=True, capture_output=True)
    replica = Replica.of(pair, tables=TABLES)
    replica.install()
    pair.settle()
    writing = [pgbench, "--no-vacuum", "--client=4", "--rate=100", "--time=3600", pair.source]
    with (
        Link(Pipeline.model_validate(replica.options), replica.source, replica.target) as link,
        Link(reverse(link, "bench.yaml"), replica.target, replica.source) as back,
        subprocess.Popen(writing, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as writers,
    ):
        try:
            estimate = cutover.prepare(link, back).seconds
            report = cutover.cut_over(link, back)
            if b"takes no more writes" not in writers.communicate(timeout=60)[1]:
                raise BenchError("pgbench did not meet the fence.")
        finally:
            writers.kill()
    require_equal(pair, *TABLES)
    return report["window_seconds"], estimate


def measure(bench: Bench) -> Iterator[Figure]:
    windows = []
    for scale in (max(1, bench.size // 10), bench.size):
        with bench.databases() as pair:
            window, estimate = _cut_over(pair, scale)
        windows.append(window)
        yield Figure("Window, seconds", f"scale {scale}", window, at_most=10)
        yield Figure("Estimate of --prepare, seconds", f"scale {scale}", estimate)
    yield Figure("Window, larger over smaller", "ratio", windows[1] / windows[0], at_most=2)
