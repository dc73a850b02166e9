"""Mistakes, outages and signals each end the command with a plain message and its own status."""

import os
import subprocess
import sys
import time
from pathlib import Path
from signal import SIGINT, SIGTERM
from threading import Thread, Timer

import pytest

from airflow_provider_repl.cli import main
from airflow_provider_repl.cli.exits import Interrupted, interrupting
from airflow_provider_repl.demo.postgres import PostgresServer
from airflow_provider_repl.demo.processes import wait_until

PROGRAM = Path(sys.executable).with_name("airflow-repl")
PIPELINE = "name: shop\nsource: {conn_id: erp}\ntarget: {conn_id: warehouse}\ntables: [orders]\n"
TABLE = "CREATE TABLE t (id int PRIMARY KEY)"


def test_help_does_not_wait_for_airflow():
    command = [sys.executable, "-X", "importtime", "-m", "airflow_provider_repl.cli", "--help"]
    ended = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported & {"airflow", "sqlalchemy", "pydantic"}
    assert "selftest" in ended.stdout


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "required: COMMAND"),
        ("drain", "required: FILE"),
        ("install shop.yaml --sql --adopt", "not allowed with"),
        ("uninstall shop.yaml --f", "unrecognized arguments"),
        ("status absent.yaml", "absent.yaml: Cannot read the pipeline file"),
        ("status bad.yaml", "bad.yaml:5: shedule: Unknown key. Did you mean 'schedule'?"),
        ("drain shop.yaml --table order", "Did you mean 'orders'?"),
        ("check shop.yaml --table order", "Did you mean 'orders'?"),
        ("backfill shop.yaml --column id", "Give --from, --to or both"),
        ("archive shop.yaml", "Nothing is listed under `archive`"),
        ("init --source a --target b --name a.b", "--name: "),
        ("selftest --source a --target postgres://me:hunter2@db", "--target: Give the id"),
    ],
)
def test_wrong_usage_is_status_2(line, words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.yaml").write_text(PIPELINE)
    (tmp_path / "bad.yaml").write_text(PIPELINE + "shedule: 1m\n")
    with pytest.raises(SystemExit) as ended:
        sys.exit(main(line.split()))
    out, err = capsys.readouterr()
    assert (ended.value.code, out) == (2, "")
    assert words in err
    assert "hunter2" not in err


def test_the_installed_program_keeps_airflow_out_of_its_output(repl, tmp_path):
    repl.source.run(TABLE)
    airflow = {"AIRFLOW_HOME": str(tmp_path), "AIRFLOW__LOGGING__LOGGING_LEVEL": "DEBUG"}
    ended = subprocess.run(
        [PROGRAM, "init", "--source", "erp", "--target", "warehouse"],
        env=os.environ | repl.environment | airflow,
        capture_output=True,
        text=True,
        check=True,
    )
    assert ended.stdout == repl("init --source erp --target warehouse").out
    assert ended.stderr == "Listed 1 table.\n"


def test_connections_that_do_not_work(repl, tmp_path):
    repl.configure("t", "u")
    with PostgresServer(tmp_path / "guarded", password="right") as server:
        repl.connect("erp", server.airflow_connection() | {"password": "hunter2"})
        refused = repl("install shop.yaml --verbose", status=1).err
        assert refused.count("password authentication failed") == 1
    down = repl("check shop.yaml", status=1).err
    assert "Connection refused" in down

    repl.environment["AIRFLOW_CONN_ERP"] = '{"conn_type": "postgres", "password": "hunter2"'
    garbled = repl("drain shop.yaml", status=1).err
    assert "cannot read AIRFLOW_CONN_ERP" in garbled
    assert "hunter2" not in refused + down + garbled
    del repl.environment["AIRFLOW_CONN_ERP"]
    assert "no Airflow Connection 'erp'" in repl("drain shop.yaml", status=1).err


@pytest.mark.parametrize("signal", [SIGINT, SIGTERM])
def test_an_interrupted_copy_lets_go_and_resumes(repl, signal):
    repl.source.run(TABLE, "INSERT INTO t SELECT generate_series(1, 9)")
    repl.target.run(
        TABLE,
        """CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NEW; END'""",
    )
    repl.configure("t", chunk_rows=2)
    repl("install shop.yaml --no-load")
    repl.target.run(
        """CREATE TRIGGER gate BEFORE UPDATE ON repl_chunks
            FOR EACH ROW WHEN (NEW.row_count IS NOT NULL) EXECUTE FUNCTION public.gate()""",
        "ALTER TABLE repl_chunks ENABLE ALWAYS TRIGGER gate",
    )

    def waiting():
        held = "pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'"
        return len(repl.target.rows(held, "pid"))

    with repl.target.transaction() as run:
        run("SELECT pg_advisory_xact_lock(1)")
        running = repl.start("resync shop.yaml")
        wait_until(lambda: waiting() == 2, "both threads to reach the gate", timeout=60)
        ended = running.end(signal)
        assert (ended.status, waiting()) == (128 + signal, 0)
        assert ended.err.startswith("Interrupted.")
    repl("resync shop.yaml")
    assert len(repl.target.rows("t")) == 9


def test_following_ends_well_on_a_signal(repl):
    repl.source.run(TABLE)
    repl.configure("t")
    repl("install shop.yaml")
    running = repl.start("drain shop.yaml --follow")
    running.wait_for("Following 1 table")
    repl.source.run("INSERT INTO t VALUES (1), (2)")
    running.wait_for("t: 2 changes")
    assert repl.target.rows("t") == [(1,), (2,)]
    assert running.end(SIGTERM).status == 0


@pytest.mark.parametrize("stall", [0, 0.5], ids=["at once", "on a busy machine"])
def test_an_interrupt_that_lands_in_a_finalizer_is_not_lost(stall, monkeypatch):
    stalls = [stall]

    def start(timer):
        Thread.start(timer)
        if stalls:
            time.sleep(stalls.pop())

    monkeypatch.setattr(Timer, "start", start)

    class Garbage:
        def __del__(self):
            os.kill(os.getpid(), SIGINT)
            time.sleep(1)

    def collect_and_go_on():
        Garbage()
        time.sleep(30)

    with pytest.raises(Interrupted), interrupting():
        collect_and_go_on()
