"""Large backlogs and large tables."""

import json
import os
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from signal import SIGKILL
from threading import Event

import pytest
import yaml

from airflow_provider_repl.demo.postgres import program
from airflow_provider_repl.demo.processes import wait_until
from airflow_provider_repl.replication.follow import follow
from airflow_provider_repl.replication.resync import plan as resync_plan

pytestmark = pytest.mark.slow

BANK = ["pgbench_accounts", "pgbench_tellers", "pgbench_branches"]
BOOKS = """
    SELECT count(*), sum(abalance), (SELECT sum(tbalance) FROM pgbench_tellers),
        (SELECT sum(bbalance) FROM pgbench_branches)
    FROM pgbench_accounts"""
CHECKSUM = "SELECT count(*), sum(hashtextextended(t::text, 0)) FROM {} t"


def test_a_backlog_left_to_grow_drains_in_bounded_memory(pg):
    pg.source.run(
        "CREATE TABLE t (id integer PRIMARY KEY, n integer, v text DEFAULT repeat('x', 1000))",
        "INSERT INTO t SELECT generate_series(1, 100000), 0",
    )
    pg.install("t", backlog={"alert_rows": 200_000})
    pg.source.run(*["UPDATE t SET n = n + 1"] * 3)
    assert pg.status().alerts

    tracemalloc.start()
    try:
        (delivery,) = pg.drain()
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 30e6  # of 100 MB
    assert (delivery.changes, delivery.written, pg.waiting()) == (300_000, 100_000, 0)
    assert pg.target.run("SELECT n, count(*) FROM t GROUP BY n") == [(3, 100_000)]


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_resync_under_live_writes_is_killed_twice_and_no_read_is_torn(pg, tmp_path):
    source, target = pg.source, pg.target
    pgbench = program("pgbench"), source.server.conninfo(source.name)
    subprocess.run([*pgbench, "--initialize", "--scale=20", "--init-steps=dtGp"], check=True)
    options = {"groups": {"bank": BANK}, "chunk_rows": 100_000}
    pg.install(*BANK, **options)
    target.run("UPDATE pgbench_accounts SET filler = 'damaged' WHERE aid % 100 = 0")

    file = tmp_path / "shop.yaml"
    ends = {"source": {"conn_id": "erp"}, "target": {"conn_id": "warehouse"}}
    file.write_text(yaml.safe_dump({"name": "shop", "tables": BANK, **ends, **options}))
    environment = os.environ | {
        "AIRFLOW_HOME": str(tmp_path),
        "AIRFLOW_CONN_ERP": json.dumps(source.airflow_connection()),
        "AIRFLOW_CONN_WAREHOUSE": json.dumps(target.airflow_connection()),
    }
    command = sys.executable, "-m", "airflow_provider_repl.cli", "resync", file

    def plan():
        return resync_plan.progress(pg.link, pg.table(BANK[0]))

    def copying():
        found = plan()
        return found and found.copied_rows >= 500_000

    def publishing():
        waiting = "SELECT 1 FROM pg_stat_activity WHERE {} = ANY (pg_blocking_pids(pid))"
        return target.run(waiting.format(holder))

    def kill_when(moment):
        with running(*command, env=environment) as process:
            wait_until(lambda: process.poll() is not None or moment(), moment.__name__)
        assert process.returncode == -SIGKILL
        return plan()

    stop, readings = Event(), []

    def read():
        while not stop.wait(0.5):
            readings.extend(target.run(BOOKS))

    with pg.link.another() as link, ThreadPoolExecutor(2) as pool, ExitStack() as stack:
        stack.callback(stop.set)
        writers = stack.enter_context(running(*pgbench, "-n", "-c2", "--rate=50", "--time=3600"))
        reader = pool.submit(read)
        drainer = pool.submit(follow, link, link.pipeline.tables, stop, id, persist=True)

        first = kill_when(copying)
        with target.transaction() as run:  # the last damaged row, so that others are written first
            ((holder,),) = run(
                "SELECT pg_backend_pid() FROM pgbench_accounts WHERE aid = 2000000 FOR UPDATE"
            )
            second = kill_when(publishing)
        assert (first.id, bool(first.pending), second.pending) == (second.id, True, ())
        subprocess.run(command, env=environment, check=True)
        assert writers.poll() is None
    reader.result()
    drainer.result()

    sessions = "SELECT 1 FROM pg_stat_activity WHERE application_name = 'pgbench'"
    wait_until(lambda: not source.run(f"{sessions} AND datname = current_database()"), "pgbench")
    pg.drain()
    assert [each for each in readings if each[0] != 2_000_000 or len(set(each[1:])) > 1] == []
    assert len(set(readings)) > 2
    for table in BANK:
        assert target.run(CHECKSUM.format(table)) == source.run(CHECKSUM.format(table))
