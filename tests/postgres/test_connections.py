"""What stands between a worker and a server: a pooler, TLS, and the server's own timeouts."""

import json
import os
import re
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import pytest

from airflow_provider_repl import hooks
from airflow_provider_repl.databases.sql.transaction import SqlTransaction
from airflow_provider_repl.demo.postgres import NEWEST_VERSION, PostgresServer, server_uid
from airflow_provider_repl.demo.processes import LOOPBACK, wait_until
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.replication.drain.feed import Feed
from tests.postgres.test_owners import findings
from tests.support.interruptions import before
from tests.support.pgbouncer import pooled
from tests.support.postgres import PostgresDatabase, target_version

ROUNDED = ("extra_float_digits = -5", "DateStyle = 'SQL, DMY'", "TimeZone = 'Asia/Tokyo'")


@pytest.fixture
def through_airflow(monkeypatch):
    """Make the product reach each database by an Airflow Connection, with these fields changed."""
    changed = {}

    def endpoint(database, name):
        connection = database.airflow_connection() | changed
        monkeypatch.setenv(f"AIRFLOW_CONN_{name.upper()}", json.dumps(connection))
        return hooks.endpoint(name)

    monkeypatch.setattr(PostgresDatabase, "endpoint", endpoint)
    return changed


def configure(database, *settings):
    database.run(*(f"ALTER DATABASE {database.name} SET {setting}" for setting in settings))


@contextmanager
def whole_pool(database, size=3):
    """Give a function that runs a query on each of the pool's server connections."""
    with ExitStack() as stack:
        runs = [stack.enter_context(database.transaction()) for _ in range(size)]
        yield lambda query: [run(query) for run in runs]


def left_behind(database):
    with whole_pool(database) as everywhere:
        return everywhere(
            """SELECT name, setting FROM pg_settings WHERE name !~ 'application_name|[.]'
               UNION SELECT name, statement FROM pg_prepared_statements
               UNION SELECT relname, '' FROM pg_class WHERE relpersistence = 't' ORDER BY 1"""
        )


@pytest.mark.usefixtures("through_airflow")
@pytest.mark.parametrize("mode", ["session", "transaction"])
def test_a_pooler_carries_exact_values_and_keeps_nothing_of_ours(pg, new_pair, mode):
    pg.source.run(
        "CREATE SCHEMA apart",
        "CREATE EXTENSION citext SCHEMA apart",
        "CREATE TABLE t (k apart.citext PRIMARY KEY, f float8, d date, at timestamptz)",
        "INSERT INTO t SELECT 'é' || n, pi() * n, '2020-02-01', now() FROM generate_series(1, 9) n",
        "CREATE TABLE old AS SELECT 1 AS id, pi() AS f",
    )
    configure(pg.source, *ROUNDED)
    configure(pg.target, "default_transaction_isolation = serializable")
    with pooled(pg.source, mode) as source, pooled(pg.target, mode) as target:
        found = left_behind(source), left_behind(target)
        pair = new_pair(source, target)
        pair.install("t")
        for number in range(1, 7):  # psycopg prepares a statement at its sixth use
            source.run(f"UPDATE t SET k = upper(k), f = f / 7 WHERE k::text = 'é{number}'")
            assert pair.drain()[0].changes
        pair.resync()
        assert not pair.verify().differences
        pair.archive({"name": "old", "move_where": "true"})
        pair.link.close()
        assert (left_behind(source), left_behind(target)) == found
    pg.source.run(f"ALTER DATABASE {source.name} RESET ALL")
    pg.assert_equal()
    assert pg.target.rows("old") == [(1, 3.141592653589793)]


def test_statement_pooling_is_refused_by_name(table, new_pair):
    with pooled(table.source, "statement") as source:
        with pytest.raises(PermanentError, match=r"erp: .*statement pooling.* pool_mode"):
            new_pair(source, table.target).install("t")
        misspelled = new_pair(replace(source, name="shpo"), table.target)
        with pytest.raises(PermanentError, match=r"no such database: shpo\. Correct"):
            misspelled.install("t")


def outlast(database, state):
    """Wait until the server has ended a session that it sees as we leave ours."""
    with database.connect(autocommit=state == "idle") as bait:
        (pid,) = bait.execute("SELECT pg_backend_pid()").fetchone()
        there = f"SELECT 1 FROM pg_stat_activity WHERE pid = {pid}"
        elsewhere = PostgresDatabase(database.server)  # where no timeout ends the look
        wait_until(lambda: not elsewhere.run(there), "the server's timeout")
        bait.close()


def test_a_source_that_ends_idle_sessions_waits_for_a_slow_write(loaded):
    loaded.source.run("UPDATE t SET v = 'new'")
    configure(loaded.source, "idle_session_timeout = '1s'")
    loaded.link.close()
    with before(SqlTransaction, "apply", lambda: outlast(loaded.source, "idle")):
        loaded.drain()
    assert loaded.waiting() == 0


@pytest.mark.slow
def test_behind_a_pooler_check_names_the_timeout_that_we_cannot_turn_off(table, new_pair):
    account = table.source.account(
        f"ALTER DATABASE {table.source.name} SET idle_session_timeout = '1h'"
    )

    def remedies():
        with pooled(account, "session") as source, new_pair(source, table.target) as pair:
            pair.configure("t")
            return re.findall("ALTER ROLE .*?;", findings(pair))

    (remedy,) = remedies()
    table.source.run(remedy)
    assert remedies() == []


def test_a_limit_on_transactions_does_not_end_a_slow_drain(new_database, new_pair):
    pair = new_pair(*(new_database("postgres", NEWEST_VERSION) for _ in range(2)))
    pair.source.run("CREATE TABLE t (id integer PRIMARY KEY)")
    pair.install("t")
    pair.source.run("INSERT INTO t VALUES (1)")
    for database in (pair.target, pair.source):
        configure(database, "transaction_timeout = '1s'")
    pair.link.close()
    with before(Feed, "changes", lambda: outlast(pair.source, "in a transaction")):
        pair.drain()
    pair.assert_equal()


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    """A server that takes `by_password` and `by_certificate` over TLS alone, and their files."""
    files, data = tmp_path_factory.mktemp("certificates"), tmp_path_factory.mktemp("tls")

    def certify(name, subject, *options):
        request = ["openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-subj", f"/CN={subject}"]
        request += ["-pkeyopt", "ec_paramgen_curve:prime256v1"]
        request += ["-keyout", f"{name}.key", "-out", f"{name}.crt", *options]
        subprocess.run(request, cwd=files, check=True, capture_output=True)

    signed = ["-CA", "root.crt", "-CAkey", "root.key"]
    certify("root", "root")
    certify("stranger", "by_certificate")
    certify("client", "by_certificate", *signed)
    certify("server", LOOPBACK, *signed)
    with PostgresServer(data, version=target_version()) as server:
        PostgresDatabase(server).run(
            "CREATE ROLE by_password LOGIN PASSWORD 'secret'",
            "CREATE ROLE by_certificate LOGIN",
        )
        server.stop()
        for name in ("root.crt", "server.crt", "server.key"):
            (data / name).write_bytes((files / name).read_bytes())
            (data / name).chmod(0o600)
            os.chown(data / name, server_uid(), -1)
        (data / "pg_hba.conf").write_text(
            "host all postgres all trust\n"
            "hostssl all by_password all scram-sha-256\n"
            "hostssl all by_certificate all cert\n"
        )
        server.settings |= {"ssl": "on", "ssl_ca_file": "root.crt"}
        server.start()
        yield server, files


def extras(files, **given):
    given = {"sslmode": "verify-full", "sslrootcert": "root.crt", **given}
    return {key: str(files / value) if "." in value else value for key, value in given.items()}


@pytest.mark.parametrize(
    ("user", "password", "given"),
    [
        ("by_password", "secret", {"channel_binding": "require"}),
        ("by_certificate", None, {"sslcert": "client.crt", "sslkey": "client.key"}),
    ],
)
def test_tls(tls, through_airflow, new_pair, user, password, given):
    server, files = tls
    through_airflow |= {"login": user, "password": password, "extra": extras(files, **given)}
    sides = [PostgresDatabase(server, f"{user}_{side}") for side in ("source", "target")]
    PostgresDatabase(server).autocommit(*(f"CREATE DATABASE {s.name} OWNER {user}" for s in sides))
    pair = new_pair(*sides)
    pair.source.run(f"SET ROLE {user}", "CREATE TABLE t (id integer PRIMARY KEY, v text)")
    pair.install("t")
    # Many TLS records, some of which libpq has read before the socket is asked for more.
    pair.source.run("INSERT INTO t SELECT n, repeat('x', 40 * n) FROM generate_series(1, 500) n")
    pair.drain()
    pair.assert_equal()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "requires a valid client certificate"),
        ({"sslmode": "disable"}, "no pg_hba.conf entry"),
        ({"sslrootcert": "stranger.crt"}, "certificate verify failed"),
        ({"sslrootcert": "absent.crt"}, "does not exist"),
        ({"sslcert": "client.crt", "sslkey": "absent.key"}, "not private key file"),
        ({"sslcert": "client.crt", "sslkey": "stranger.key"}, "key values mismatch"),
    ],
)
def test_a_mistake_in_tls_is_not_retried(tls, through_airflow, new_pair, given, cause):
    server, files = tls
    through_airflow |= {"login": "by_certificate", "extra": extras(files, **given)}
    with pytest.raises(PermanentError, match=f"erp: .*{cause}.*Correct the Connection"):
        new_pair(PostgresDatabase(server), PostgresDatabase(server)).install("t")
