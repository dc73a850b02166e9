"""Pages that a small drain reads after a backlog of SIZE changes, and to find bad rows.

A session's own statistics count them, in the table, its key and our tables. On the source they are
counted before the log is emptied. While the backlog is cleared, and afterwards, some writer always
has a transaction open, which keeps VACUUM from shrinking a log that is in use. One changed row in
50 is bad, because it breaks a CHECK.
"""

from collections.abc import Iterator
from itertools import count, cycle, pairwise

import psycopg

from airflow_provider_repl.databases.postgres.source.change_log import PostgresChangeLog
from airflow_provider_repl.replication.drain import drain
from airflow_provider_repl.replication.drain.feed import Feed
from benchmarks.bench import Bench, BenchError, require_equal, sql
from benchmarks.orders import create_orders, insert_orders, update_orders
from benchmarks.replica import Replica
from benchmarks.report import Figure
from tests.support.interruptions import before

SIZE = 500_000
PAGES = """
    SELECT sum(pg_stat_get_xact_blocks_fetched(oid))::integer FROM pg_class
    WHERE relname ~ '^(orders|repl_)' AND relkind IN ('r', 'i')"""
LAST_STEPS = {"source": (PostgresChangeLog, "seen"), "target": (Feed, "record")}


def measure(bench: Bench) -> Iterator[Figure]:
    yield from _after_a_backlog(bench)
    for bad in (100, 400):
        with bench.databases() as pair:
            create_orders(pair.source, 50 * bad)
            replica = Replica.of(pair, defaults={"on_bad_row": "quarantine"})
            replica.install()
            sql(pair.target, "ALTER TABLE orders ADD CHECK (amount >= 0)", "ANALYZE")
            sql(pair.source, "UPDATE orders SET status = 'paid', amount = id % 50 - 1")
            pages = _pages(replica, "target")
            if sql(pair.target, "SELECT count(*) FROM orders WHERE status = 'open'") != bad:
                raise BenchError("The wrong rows were set aside.")
        yield Figure("Pages read on the target", f"{bad} bad rows", pages)


def _after_a_backlog(bench: Bench) -> Iterator[Figure]:
    metric = "Pages read on the source by a drain of one row"
    with bench.databases() as pair:
        create_orders(pair.source, 1_000)
        replica = Replica.of(pair)
        replica.install()
        with psycopg.connect(pair.source) as one, psycopg.connect(pair.source) as other:
            turns, ids = pairwise(cycle([one, other])), count(1)

            def write() -> None:
                earlier, later = next(turns)
                later.execute(update_orders(f"id = {next(ids)}").encode())
                earlier.commit()

            write()
            write()
            yield Figure(metric, "usually", _pages(replica, "source"))
            sql(pair.source, insert_orders(1_001, 1_000 + bench.size, "new"))
            write()
            replica.drain()
            for number in range(1, 5):
                write()
                yield Figure(metric, f"drain {number} after it", _pages(replica, "source"))
        replica.drain()
        require_equal(pair, "orders")


def _pages(replica: Replica, side: str) -> int:
    found = []
    with (
        replica.link() as link,
        before(*LAST_STEPS[side], lambda: found.append(getattr(link, side).session.scalar(PAGES))),
    ):
        drain(link, link.pipeline.tables)
    return found[0]
