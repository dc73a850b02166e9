"""The Oracle that tests run on: the emulator or, with REPL_TEST_ORACLE, a real one.

REPL_TEST_ORACLE is `user/password@connect_string` of an account that may create and drop users.
Each test works in a schema of its own.
"""

import os
import secrets
import signal
import socket
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import oracledb
import psycopg
import pytest

from airflow_provider_repl.databases import Endpoint
from airflow_provider_repl.demo.postgres import PostgresServer, installed_version
from airflow_provider_repl.demo.processes import LOOPBACK, Daemon, free_port, wait_until
from tests.support.database import Database, unavailable
from tests.support.memory import started_in_memory
from tests.support.oracle_audit import PROGRAM, Audit

REAL_ORACLE = os.environ.get("REPL_TEST_ORACLE")
OWNER_PRIVILEGES = (
    "CREATE SESSION, CREATE TABLE, CREATE SEQUENCE, CREATE TRIGGER, CREATE VIEW, "
    "UNLIMITED TABLESPACE, EXEMPT REDACTION POLICY"
)

# Every test leaves dead rows in the catalogs, which the dictionary's views read from end to end.
STORAGE = {"autovacuum_naptime": "10s", "full_page_writes": "off"}

emulator_only = pytest.mark.skipif(bool(REAL_ORACLE), reason="needs the Oracle emulator")


@dataclass(frozen=True)
class Account(Database):
    user: str
    password: str
    dsn: str

    dialect = "oracle"

    @property
    def schema(self):
        return self.user

    def connect(self, **options):
        return oracledb.connect(user=self.user, password=self.password, dsn=self.dsn, **options)

    def endpoint(self, name):
        return Endpoint(self.dialect, name, partial(self.connect, program=PROGRAM))

    def placeholder(self, position):
        return f":{position}"

    def execute(self, connection, statement):
        return execute(connection, statement)

    def airflow_connection(self):
        return {
            "conn_type": "oracle",
            "login": self.user,
            "password": self.password,
            "extra": {"dsn": self.dsn},
        }


def execute(connection, statement, **binds):
    with connection.cursor() as cursor:
        cursor.execute(statement, binds, fetch_lobs=False, fetch_decimals=True)
        return cursor.fetchall() if cursor.description else None


class Listener:
    """One emulated instance, serving a PostgreSQL database for the length of a `with` block."""

    def __init__(self, conninfo, directory, journal, presents="23ai"):
        self.port = free_port()
        self.dsn = f"{LOOPBACK}:{self.port}/FREEPDB1"
        self._arguments = [str(self.port), conninfo, presents]
        self._log = directory / f"oracle-{self.port}.log"
        self._environment = {
            "PYTHONPATH": str(Path(__file__).parents[2]),
            "ORACLE_EMULATOR_JOURNAL": str(journal),
        }

    def __enter__(self):
        self.daemon = Daemon(
            [sys.executable, "-m", "tests.oracle_emulator", *self._arguments],
            self._log,
            environment=os.environ | self._environment,
        )
        wait_until(self._listens, "the Oracle emulator to start")
        return self

    def __exit__(self, *exception):
        self.daemon.stop()

    def kill(self):
        self.daemon.stop(signal.SIGKILL)

    def _listens(self):
        self.daemon.check()
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, self.port)) == 0


class OracleServer:
    def __init__(self, admin, storage=None, directory=None, audit=None):
        self.admin = admin
        self.audit = audit
        self._storage = storage
        self._directory = directory

    @contextmanager
    def account(self, privileges=OWNER_PRIVILEGES):
        """A new user, and so a new schema."""
        account = Account(
            f"T{secrets.token_hex(5).upper()}", f"p{secrets.token_hex(8)}", self.admin.dsn
        )
        self.admin.run(
            f"CREATE USER {account.user} IDENTIFIED BY {account.password}",
            f"GRANT {privileges} TO {account.user}",
        )
        try:
            yield account
        finally:
            self.admin.run(f"DROP USER {account.user} CASCADE")
        if self.audit:
            self.audit.check_rules()

    database = account

    def another_listener(self, presents="23ai"):
        return Listener(self._storage.conninfo(), self._directory, self.audit.journal, presents)


@pytest.fixture(scope="session")
def oracle_server(tmp_path_factory):
    if REAL_ORACLE:
        yield OracleServer(
            Account(*oracledb.ConnectParams().parse_dsn_with_credentials(REAL_ORACLE))
        )
        return
    directory = tmp_path_factory.mktemp("oracle")
    with ExitStack() as stack:
        storage_in = partial(PostgresServer, settings=STORAGE, version=installed_version())
        storage = stack.enter_context(started_in_memory(storage_in))
        require_extensions(storage)
        audit = Audit(tmp_path_factory)
        listener = stack.enter_context(Listener(storage.conninfo(), directory, audit.journal))
        yield OracleServer(Account("APP", "app", listener.dsn), storage, directory, audit)


@pytest.fixture
def oracle(oracle_server):
    """An account that owns an empty schema."""
    with oracle_server.account() as account:
        yield account


def require_extensions(storage):
    with psycopg.connect(storage.conninfo()) as connection:
        rows = connection.execute("SELECT name FROM pg_available_extensions").fetchall()
    if missing := {"orafce", "plpgsql_check"} - {name for (name,) in rows}:
        unavailable(f"The Oracle emulator needs PostgreSQL's {' and '.join(sorted(missing))}.")
