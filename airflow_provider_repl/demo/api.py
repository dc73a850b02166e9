"""The few calls to Airflow's REST API that the demo and the tests need."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from airflow_provider_repl.demo.processes import DemoError, wait_until

Json = dict[str, Any]

FINISHED = {"success", "failed"}


class AirflowApi:
    """A logged-in client. Runs and task instances are the API's own JSON objects.

    :param dags: the DAG folder, if it is on this machine
    """

    def __init__(self, url: str, username: str, password: str, dags: Path | None = None) -> None:
        self._dags = dags
        # No proxy from the environment, and no kept connection for a restart to break.
        self.http = httpx.Client(
            base_url=url,
            timeout=120,
            trust_env=False,
            limits=httpx.Limits(max_keepalive_connections=0),
        )
        login = self.http.post("/auth/token", json={"username": username, "password": password})
        self.http.headers["Authorization"] = f"Bearer {_body(login)['access_token']}"

    def request(self, method: str, path: str, **options: Any) -> Json:
        """Call any route under /api/v2; `options` go to httpx."""
        return _body(self.http.request(method, f"/api/v2/{path}", **options))

    def wait_for_dag(self, dag_id: str) -> None:
        """Wait until the DAG is parsed. A DAG file that cannot be imported raises at once."""

        def parsed() -> bool:
            if self.http.get(f"/api/v2/dags/{dag_id}/tasks").is_success:
                return True
            for error in self._all("importErrors", "import_errors"):
                # A file that is removed while Airflow reads it leaves an error for a while.
                if not self._dags or (self._dags / error["filename"]).exists():
                    raise DemoError(f"{error['filename']} is broken:\n{error['stack_trace']}")
            return False

        wait_until(parsed, f"Airflow to find the DAG {dag_id}")

    def pause(self, dag_id: str) -> None:
        self.request("PATCH", f"dags/{dag_id}", json={"is_paused": True})

    def unpause(self, dag_id: str) -> None:
        self.wait_for_dag(dag_id)
        self.request("PATCH", f"dags/{dag_id}", json={"is_paused": False})

    def trigger(self, dag_id: str, conf: Mapping[str, Any] | None = None) -> Json:
        """Unpause the DAG and start a run of it."""
        self.unpause(dag_id)
        body = {"logical_date": None, "conf": conf or {}}
        return self.request("POST", f"dags/{dag_id}/dagRuns", json=body)

    def runs(self, dag_id: str) -> list[Json]:
        """Every run of the DAG, oldest first."""
        return self._all(f"dags/{dag_id}/dagRuns", "dag_runs")

    def wait_for_run(self, run: Json, *, timeout: float = 300) -> Json:
        """The run as it is once it has succeeded or failed."""

        def finished() -> Json | None:
            current = self.request("GET", _path(run))
            return current if current["state"] in FINISHED else None

        return wait_until(finished, f"a run of {run['dag_id']} to finish", timeout=timeout)

    def wait_for_runs(self, dag_id: str, count: int = 1, *, timeout: float = 300) -> list[Json]:
        """The DAG's finished runs, once there are at least `count`."""

        def enough() -> list[Json] | None:
            finished = [run for run in self.runs(dag_id) if run["state"] in FINISHED]
            return finished if len(finished) >= count else None

        return wait_until(enough, f"{count} runs of {dag_id} to finish", timeout=timeout)

    def task_instances(self, run: Json) -> list[Json]:
        return self._all(f"{_path(run)}/taskInstances", "task_instances")

    def log(self, task_instance: Json, try_number: int | None = None) -> str:
        """The log of one try, by default the last, with the exception that ended it."""
        path = f"{_path(task_instance)}/taskInstances/{quote(task_instance['task_id'])}"
        entries = self.request(
            "GET",
            f"{path}/logs/{try_number or task_instance['try_number']}",
            params={"full_content": True, "map_index": task_instance["map_index"]},
        )["content"]
        lines = []
        for entry in entries:
            lines.append(entry["event"])
            lines += [f"{e['exc_type']}: {e['exc_value']}" for e in entry.get("error_detail", [])]
        return "\n".join(lines)

    def _all(self, path: str, collection: str) -> list[Json]:
        items: list[Json] = []
        while True:
            page = self.request("GET", path, params={"offset": len(items), "limit": 100})
            items += page[collection]
            if not page[collection] or len(items) >= page["total_entries"]:
                return items


def _path(run: Json) -> str:
    return f"dags/{run['dag_id']}/dagRuns/{quote(run['dag_run_id'], safe='')}"


def _body(response: httpx.Response) -> Json:
    if response.is_error:
        call = f"{response.request.method} {response.url.path}"
        raise DemoError(f"Airflow answered {call} with {response.status_code}: {response.text}")
    return response.json() if response.content else {}
