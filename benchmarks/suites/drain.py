"""A backlog of SIZE changes, against every peer.

With the consumer paused, each of SIZE rows is changed once, in transactions of 1,000 rows. The
clock runs from releasing the consumer until the target equals the source. Ours is the command's
`main()` in a new process that has made its imports, and its clock runs until that returns.
"""

from collections.abc import Iterator

from benchmarks import orders
from benchmarks.bench import Bench
from benchmarks.contestants import PEERS, Kind
from benchmarks.race import drain_race
from benchmarks.report import Figure

SIZE = 200_000
RIVALS = [*PEERS, "copy", "staged", "row-by-row"]


def measure(bench: Bench) -> Iterator[Figure]:
    return drain_race(bench, RIVALS, orders.mixed, {Kind.TRIGGER: 3, Kind.NATIVE: 1})
