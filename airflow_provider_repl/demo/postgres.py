"""A throwaway PostgreSQL server."""

import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from signal import SIGINT, SIGQUIT
from typing import Any, Self

from psycopg import pq
from psycopg.conninfo import make_conninfo

from airflow_provider_repl.demo.conda import conda_programs
from airflow_provider_repl.demo.processes import (
    LOOPBACK,
    Daemon,
    DemoError,
    free_port,
    held_interrupts,
    wait_until,
)
from airflow_provider_repl.demo.tether import as_user

OLDEST_TARGET = 15
NEWEST_VERSION = 18
NOBODY = 65534
DEFAULT_SETTINGS = {
    "listen_addresses": LOOPBACK,
    "unix_socket_directories": "",
    "timezone": "UTC",
    "fsync": "off",  # commits still survive a crash of the server, if not of the machine
}


def program(name: str, version: int | None = None) -> Path:
    """Where one of PostgreSQL's programs is, such as pgbench or pg_basebackup."""
    version = version or default_version()
    return (_installed().get(version) or conda_programs(f"postgresql={version}")) / name


def default_version() -> int:
    """The major version of a server that asks for none."""
    return int(os.environ.get("REPL_TEST_POSTGRES") or installed_version())


def installed_version() -> int:
    """The major version that this machine has, or else the one to fetch."""
    return next((major for major in _installed() if major >= OLDEST_TARGET), NEWEST_VERSION)


def server_uid() -> int:
    """Whom a server runs as: this user, unless that is root, which PostgreSQL refuses."""
    return os.geteuid() or NOBODY


@functools.cache
def _installed() -> dict[int, Path]:
    """The folder of each major version's programs, starting with the one on the PATH."""
    on_path = [Path(found).resolve() for found in [shutil.which("postgres")] if found]
    packaged = [
        *sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres")),  # Debian
        *sorted(Path("/usr").glob("pgsql-*/bin/postgres")),  # Red Hat
    ]
    folders: dict[int, Path] = {}
    for postgres in [*on_path, *packaged]:
        if os.access(postgres, os.X_OK):
            folders.setdefault(_major_version(postgres), postgres.parent)
    return folders


def _major_version(postgres: Path) -> int:
    return int(re.findall(r"\d+", subprocess.check_output([postgres, "--version"], text=True))[0])


class PostgresServer:
    """A server on a free loopback port, running for the length of a `with` block.

    :param directory: the data directory. It is initialised unless it already holds a cluster, such
        as one from pg_basebackup. The server logs to postgres.log in it.
    :param settings: added to postgresql.conf at each start
    :param password: the superuser's. Without one, the server trusts every local connection.
    :param version: a major version. One that is not installed comes from conda-forge.
    """

    def __init__(
        self,
        directory: str | Path,
        settings: Mapping[str, object] | None = None,
        *,
        password: str | None = None,
        version: int | None = None,
    ) -> None:
        self.directory = Path(directory).absolute()
        self.settings = {**DEFAULT_SETTINGS, **(settings or {})}
        self.password = password
        self.version = version or default_version()
        self.port = free_port()
        self._uid = server_uid()
        self._daemon: Daemon | None = None

    def __repr__(self) -> str:
        return f"<PostgresServer on port {self.port}, {'running' if self._daemon else 'stopped'}>"

    def __enter__(self) -> Self:
        initdb = program("initdb", self.version)  # this can be a download, which Ctrl-C must stop
        with ExitStack() as stack:
            with held_interrupts():
                self.directory.mkdir(parents=True, exist_ok=True)
                if self._uid != os.geteuid():
                    self._hand_over(stack)
                self.directory.chmod(0o700)
                if not (self.directory / "PG_VERSION").exists():
                    self._initialise(initdb)
            stack.callback(self.stop, immediate=True)
            self.start()
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def conninfo(self, dbname: str = "postgres", user: str = "postgres") -> str:
        return make_conninfo(
            host=LOOPBACK, port=self.port, dbname=dbname, user=user, password=self.password
        )

    def airflow_connection(
        self, dbname: str = "postgres", user: str = "postgres"
    ) -> dict[str, Any]:
        """The same address as an Airflow Connection, in its JSON form."""
        return {
            "conn_type": "postgres",
            "host": LOOPBACK,
            "port": self.port,
            "schema": dbname,
            "login": user,
            "password": self.password,
        }

    def start(self) -> None:
        """Start the server, always on the same port, and wait until it takes connections."""
        if self._daemon:
            return
        with (self.directory / "postgresql.conf").open("a") as configuration:
            for name, value in {**self.settings, "port": self.port}.items():
                quoted = str(value).replace("\\", "\\\\").replace("'", "''")
                configuration.write(f"{name} = '{quoted}'\n")
        self._daemon = daemon = Daemon(
            [program("postgres", self.version), "-D", self.directory.resolve()],
            self.directory / "postgres.log",
            stop_signal=SIGINT,
            uid=self._uid,
        )

        def takes_connections() -> bool:
            daemon.check()
            return pq.PGconn.ping(self.conninfo().encode()) == pq.Ping.OK

        wait_until(takes_connections, "PostgreSQL to start")

    def stop(self, immediate: bool = False) -> None:
        """Shut down, ending every session; `immediate` does it the way a crash would."""
        if self._daemon:
            self._daemon.stop(SIGQUIT if immediate else SIGINT)
            self._daemon = None

    def _hand_over(self, stack: ExitStack) -> None:
        """Give the data to the server's user, somewhere it can reach, and leave a link behind.

        Root's folders are usually closed to others, and are not ours to open.
        """
        reachable = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="repl-postgres-")))
        data = Path(shutil.move(self.directory, reachable / "data"))
        stack.callback(shutil.move, data, self.directory)
        self.directory.symlink_to(data)
        stack.callback(self.directory.unlink)
        for path in [reachable, *reachable.rglob("*")]:
            os.lchown(path, self._uid, self._uid)

    def _initialise(self, initdb: Path) -> None:
        locale = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
        options = ["--username=postgres", "--encoding=UTF8", f"--locale={locale}", "--no-sync"]
        with tempfile.NamedTemporaryFile("w", buffering=1) as password_file:
            if self.password:
                password_file.write(f"{self.password}\n")
                os.chown(password_file.name, self._uid, -1)
                options += ["--auth=scram-sha-256", f"--pwfile={password_file.name}"]
            done = subprocess.run(
                [initdb, *options, self.directory.resolve()],
                cwd="/",
                capture_output=True,
                text=True,
                check=False,
                **as_user(self._uid),
            )
        if done.returncode:
            raise DemoError(f"PostgreSQL could not create its data directory:\n{done.stderr}")
