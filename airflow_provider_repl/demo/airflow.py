"""A throwaway Airflow: its four components and its metadata database, on loopback only."""

import json
import os
import secrets
import subprocess
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from signal import SIGKILL
from typing import Any, Self

import httpx

from airflow_provider_repl.demo.api import AirflowApi
from airflow_provider_repl.demo.postgres import PostgresServer
from airflow_provider_repl.demo.processes import LOOPBACK, Daemon, DemoError, free_port, wait_until

AIRFLOW = [sys.executable, "-m", "airflow"]

# The log servers are left out because they listen on every interface.
COMPONENTS = {
    "api-server": [],
    "scheduler": ["--skip-serve-logs"],
    "dag-processor": [],
    "triggerer": ["--skip-serve-logs"],
}
ROLES = ("admin", "viewer")


class AirflowCluster:
    """A real Airflow, running for the length of a `with` block. `api` talks to it.

    There is one user for each of `ROLES`, named after it, and all have the same `password`.

    :param home: becomes AIRFLOW_HOME; each component logs to NAME.log in it
    :param dags: the DAG folder
    :param connections: by conn_id, each a URI or a Connection's JSON form
    :param environment: further variables for every component; they override the settings here
    :param prefix: the path to serve Airflow under, such as /airflow
    """

    def __init__(
        self,
        home: str | Path,
        dags: str | Path,
        connections: Mapping[str, str | Mapping[str, Any]] | None = None,
        environment: Mapping[str, str] | None = None,
        prefix: str = "",
    ) -> None:
        self.home = Path(home).absolute()
        self.dags = Path(dags).absolute()
        self.port = free_port()
        self.url = f"http://{LOOPBACK}:{self.port}{prefix}"
        self.password = secrets.token_hex(8)
        self.database = PostgresServer(self.home / "metadata", password=secrets.token_hex())
        self.environment = {
            # The user's own Airflow settings could point at a real installation.
            **{name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")},
            **self._settings(),
            **{
                f"AIRFLOW_CONN_{name.upper()}": to if isinstance(to, str) else json.dumps(to)
                for name, to in (connections or {}).items()
            },
            **(environment or {}),
        }
        self._daemons: dict[str, Daemon] = {}

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(self.database)
            passwords = self.home / "simple_auth_manager_passwords.json.generated"
            passwords.touch(0o600)
            passwords.write_text(json.dumps(dict.fromkeys(ROLES, self.password)))
            self.command("db", "migrate")
            for component in COMPONENTS:
                stack.callback(self.stop, component, immediate=True)
            self.start(*COMPONENTS)
            self.api = AirflowApi(self.url, "admin", self.password, self.dags)
            stack.callback(self.api.http.close)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def command(self, *arguments: str) -> str:
        """Run `airflow ARGUMENTS` against this installation and return what it printed."""
        done = subprocess.run(
            [*AIRFLOW, *arguments],
            cwd=self.home,
            env=self.environment,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            raise DemoError(f"`airflow {arguments[0]}` failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def start(self, *components: str) -> None:
        """Start stopped components, and wait until each has shown that it is alive."""
        began = datetime.now(UTC)
        for name in components:
            self._daemons[name] = Daemon(
                [*AIRFLOW, name, *COMPONENTS[name]],
                self.home / f"{name}.log",
                environment=self.environment,
            )
        wait_until(lambda: self._alive_since(began, components), "Airflow to start")

    def stop(self, component: str, *, immediate: bool = False) -> None:
        """Stop a component and its children; `immediate` kills them."""
        if daemon := self._daemons.pop(component, None):
            daemon.stop(SIGKILL if immediate else None)

    def restart(self, component: str, *, immediate: bool = False) -> None:
        self.stop(component, immediate=immediate)
        self.start(component)

    def check(self) -> None:
        """Raise if a component has stopped of itself."""
        for daemon in self._daemons.values():
            daemon.check()

    def _alive_since(self, moment: datetime, components: tuple[str, ...]) -> bool:
        self.check()
        try:
            health = httpx.get(f"{self.url}/api/v2/monitor/health", trust_env=False).json()
        except httpx.TransportError:
            return False
        jobs = [name.replace("-", "_") for name in components if name != "api-server"]
        heartbeats = [health[job][f"latest_{job}_heartbeat"] for job in jobs]
        return all(beat and datetime.fromisoformat(beat) > moment for beat in heartbeats)

    def _settings(self) -> dict[str, str]:
        database = f"postgres:{self.database.password}@{LOOPBACK}:{self.database.port}/postgres"
        return {
            "AIRFLOW_HOME": str(self.home),
            "AIRFLOW__API__BASE_URL": self.url,
            "AIRFLOW__API__HOST": LOOPBACK,
            "AIRFLOW__API__PORT": str(self.port),
            "AIRFLOW__API_AUTH__JWT_SECRET": secrets.token_hex(64),
            "AIRFLOW__CORE__DAGS_FOLDER": str(self.dags),
            "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"{self.url}/execution/",
            "AIRFLOW__CORE__EXECUTOR": "LocalExecutor",
            "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
            "AIRFLOW__CORE__PARALLELISM": "8",
            "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": ",".join(f"{r}:{r}" for r in ROLES),
            "AIRFLOW__DAG_PROCESSOR__REFRESH_INTERVAL": "5",
            "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"postgresql+psycopg://{database}",
            "no_proxy": ",".join(filter(None, [os.environ.get("no_proxy"), LOOPBACK])),
        }
