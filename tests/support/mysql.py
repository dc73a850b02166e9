"""The MariaDB and MySQL servers that tests share. Each test works in databases of its own."""

import getpass
import secrets
import shutil
import subprocess
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from signal import SIGKILL

import pytest

from airflow_provider_repl.demo.conda import conda_programs
from airflow_provider_repl.demo.processes import LOOPBACK, Daemon, DemoError, free_port, wait_until
from tests.support.database import Database, unavailable
from tests.support.memory import started_in_memory


@dataclass(frozen=True)
class MySqlDatabase(Database):
    server: "MySqlServer"
    schema: str = ""
    user: str = "root"
    password: str = ""

    dialect = "mysql"

    def connect(self, **options):
        import MySQLdb

        address = {"host": LOOPBACK, "port": self.server.port, "database": self.schema}
        login = {"user": self.user, "password": self.password, "charset": "utf8mb4"}
        # Tests write standard SQL. The product sets a mode of its own.
        return MySQLdb.connect(**address | login | options, sql_mode="ANSI,STRICT_ALL_TABLES")

    def airflow_connection(self):
        address = {"host": LOOPBACK, "port": self.server.port, "schema": self.schema}
        return {"conn_type": "mysql", "login": self.user, "password": self.password, **address}

    def account(self, *grants):
        """The same database as a new user sees it. In a grant, {} stands for the user."""
        user, password = f"user_{secrets.token_hex(4)}", secrets.token_hex(8)
        self.run(
            f"CREATE USER {user} IDENTIFIED BY '{password}'",
            *(grant.format(user) for grant in grants),
        )
        return replace(self, user=user, password=password)


class MySqlServer:
    """A server on a free loopback port, running for the length of a `with` block.

    Its defaults are the least helpful ones: latin1, no strict mode, a zone other than UTC.
    """

    collation = "utf8mb4_0900_bin"
    own_options = (
        *("--mysqlx=OFF", "--skip-log-bin", "--innodb-redo-log-capacity=64M"),
        *("--tls-version=", "--innodb-doublewrite=OFF"),
    )

    def __init__(self, program, directory, *options):
        self.program, self.directory = program, directory
        self.port = free_port()
        self._daemon = None
        self._options = [
            "--no-defaults",
            f"--user={getpass.getuser()}",
            f"--datadir={directory / 'data'}",
            f"--tmpdir={directory}",
            *self.own_options,
            *options,
        ]

    def __enter__(self):
        subprocess.run(self._initialiser(), check=True, capture_output=True)
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop(immediate=True)
        shutil.rmtree(self.directory / "data")

    def _initialiser(self):
        return [self.program, *self._options, "--initialize-insecure"]

    def start(self):
        """Start the server, always on the same port, and wait until it takes connections."""
        if self._daemon:
            return
        options = [
            *(f"--bind-address={LOOPBACK}", f"--port={self.port}", "--socket=socket"),
            *("--performance-schema=OFF", "--max-connections=200", "--max-allowed-packet=16M"),
            *("--character-set-server=latin1", "--sql-mode=", "--default-time-zone=+05:30"),
            # Commits still survive a crash of the server, if not of the machine.
            "--innodb-flush-method=nosync",
        ]
        command = [self.program, self._options[0], *options, *self._options[1:]]
        self._daemon = Daemon(command, self.directory / "server.log")
        wait_until(self._takes_connections, f"{self.program} to start")

    def stop(self, immediate=False):
        """Shut down, ending every session; `immediate` does it the way a crash would."""
        if self._daemon:
            self._daemon.stop(SIGKILL if immediate else None)
            self._daemon = None

    def _takes_connections(self):
        import MySQLdb

        self._daemon.check()
        try:
            with closing(MySqlDatabase(self).connect()):
                return True
        except MySQLdb.OperationalError:
            return False

    @contextmanager
    def database(self, collation=None):
        """By default, a table that a test creates here can take text keys."""
        admin, name = MySqlDatabase(self), f"test_{secrets.token_hex(5)}"
        admin.run(f"CREATE DATABASE {name} COLLATE {collation or self.collation}")
        yield MySqlDatabase(self, name)
        admin.run("SET lock_wait_timeout = 30", f"DROP DATABASE IF EXISTS {name}")


class MariaDbServer(MySqlServer):
    collation = "utf8mb4_nopad_bin"
    own_options = ("--innodb-log-file-size=32M", "--innodb-doublewrite=OFF")

    def _initialiser(self):
        options = ["--auth-root-authentication-method=normal", "--skip-test-db"]
        return ["mariadb-install-db", *self._options, *options]


def _require_driver():
    if not find_spec("MySQLdb"):
        unavailable("The extra `mysql` is not installed.")


def mariadb_program():
    _require_driver()
    program = shutil.which("mariadbd") or shutil.which("/usr/sbin/mariadbd")
    if not program:
        unavailable("MariaDB is not installed.")
    return program


@pytest.fixture(scope="session")
def mariadb_server():
    with started_in_memory(partial(MariaDbServer, mariadb_program())) as server:
        yield server


@pytest.fixture(scope="session")
def mysql_server():
    _require_driver()
    try:
        program = conda_programs("mysql-server") / "mysqld"
    except DemoError as error:
        unavailable(str(error))
    with started_in_memory(partial(MySqlServer, program)) as server:
        yield server
