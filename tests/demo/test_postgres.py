"""The throwaway PostgreSQL server."""

import shutil
import signal
import subprocess
import sys
import tempfile

import psycopg
import pytest
from psycopg import pq

from airflow_provider_repl.demo.postgres import PostgresServer, program
from airflow_provider_repl.demo.processes import DemoError, free_port, wait_until
from tests.support.interruptions import before


def value(conninfo, query):
    with psycopg.connect(conninfo) as connection:
        return connection.execute(query).fetchone()[0]


def is_gone(conninfo):
    return pq.PGconn.ping(conninfo.encode()) == pq.Ping.NO_RESPONSE


def test_an_interrupt_waits_until_the_servers_files_can_be_cleaned_up(tmp_path):
    server = PostgresServer(tmp_path / "data")
    with (
        before(tempfile, "NamedTemporaryFile", lambda: signal.raise_signal(signal.SIGINT)),
        pytest.raises(KeyboardInterrupt),
        server,
    ):
        pytest.fail("The interrupt was lost.")
    assert not server.directory.is_symlink()
    assert (server.directory / "PG_VERSION").exists()


def test_servers_that_have_yet_to_start_get_different_ports():
    for _ in range(20):
        assert len({free_port() for _ in range(50)}) == 50


def test_commits_survive_a_crash_and_reach_a_copy(tmp_path):
    with PostgresServer(tmp_path / "first", {"cluster_name": "it's a \\ test"}) as server:
        assert value(server.conninfo(), "SHOW cluster_name") == "it's a \\ test"
        with psycopg.connect(server.conninfo()) as connection:
            connection.execute("CREATE TABLE kept AS SELECT 7 AS n")
        server.stop(immediate=True)
        assert is_gone(server.conninfo())
        server.start()
        backup = [program("pg_basebackup"), "-c", "fast", "-d", server.conninfo()]
        subprocess.run([*backup, "-D", tmp_path / "second"], check=True)
        with PostgresServer(tmp_path / "second") as copy:
            assert value(copy.conninfo(), "SELECT n FROM kept") == 7
    assert is_gone(server.conninfo())
    assert "automatic recovery" in (server.directory / "postgres.log").read_text()


def test_a_password_keeps_others_out(tmp_path):
    with PostgresServer(tmp_path / "data", password="p@ss 'word") as server:
        assert value(server.conninfo(), "SELECT current_user") == "postgres"
        with pytest.raises(psycopg.OperationalError, match="authentication failed"):
            psycopg.connect(server.conninfo(), password="another")


def test_a_server_that_cannot_start_says_why(tmp_path):
    server = PostgresServer(tmp_path / "data", {"no_such_setting": 1})
    with pytest.raises(DemoError, match="no_such_setting"), server:
        pass


OWNER = """
import sys
from airflow_provider_repl.demo.postgres import PostgresServer
with PostgresServer(sys.argv[1]) as server:
    assert "airflow" not in sys.modules
    print(server.conninfo(), flush=True)
    input()
"""


def test_the_server_ends_with_a_killed_owner(tmp_path):
    command = [sys.executable, "-c", OWNER, tmp_path / "data"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        conninfo = owner.stdout.readline().decode()
        assert value(conninfo, "SELECT 1") == 1
        owner.send_signal(signal.SIGKILL)
    wait_until(lambda: not (tmp_path / "data/postmaster.pid").exists(), "the server to stop")
    assert is_gone(conninfo)
    if (tmp_path / "data").is_symlink():
        shutil.rmtree((tmp_path / "data").resolve().parent)
