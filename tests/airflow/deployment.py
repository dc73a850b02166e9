"""Puts pipelines into a running Airflow, and watches what it does with them."""

import json
from contextlib import ExitStack, contextmanager
from urllib.parse import quote

from airflow_provider_repl.demo.processes import wait_until

DAG_FILE = """\
# Airflow DAGs
from pathlib import Path
from airflow_provider_repl import build_dags

def notify(context):
    with Path(__file__).with_suffix(".notices").open("a") as notices:
        print(context["ti"].task_id, context.get("exception"), file=notices)

pipeline = Path(__file__).with_suffix(".yaml")
globals().update(build_dags(pipeline, default_args={"on_failure_callback": notify}))
"""
QUICK_RETRIES = {"retry_delay": "1s", "max_retry_delay": "5s", "retries": 30}


class Deployment(ExitStack):
    """The DAGs whose ids begin with `name`, for the length of a `with` block."""

    def __init__(self, airflow, folder, name):
        super().__init__()
        self.api, self.folder, self.name = airflow.api, folder, name
        self.callback(
            self.api.request,
            "PATCH",
            "dags",
            params={"dag_id_pattern": name},
            json={"is_paused": True},
        )

    def add_file(self, name, text):
        (self.folder / name).write_text(text)
        self.callback((self.folder / name).unlink)

    def add_connection(self, conn_id, database):
        fields = database.airflow_connection()
        fields["extra"] = json.dumps(fields.get("extra", {}))
        self.api.request("POST", "connections", json={"connection_id": conn_id, **fields})
        self.callback(self.api.request, "DELETE", f"connections/{conn_id}")

    def add_pipeline(self, pair, *tables, **options):
        """The pair's own steps then follow the same pipeline."""
        sides = {side: {"conn_id": f"{self.name}_{side}"} for side in ("source", "target")}
        for side, settings in sides.items():
            self.add_connection(settings["conn_id"], getattr(pair, side))
        options = {"schedule": None, "airflow": QUICK_RETRIES, **options}
        pair.configure(*tables, name=self.name, **sides, **options)
        self.add_file(f"{self.name}.yaml", pair.pipeline.model_dump_json(exclude_unset=True))
        self.add_file(f"{self.name}.py", DAG_FILE)

    def notices(self):
        """What the failure callback has been told."""
        file = self.folder / f"{self.name}.notices"
        return file.read_text() if file.exists() else ""

    def start(self, purpose, **conf):
        return self.api.trigger(f"{self.name}_{purpose}", conf)

    def run(self, purpose, expected="success", **conf):
        return self.finish(self.start(purpose, **conf), expected)

    def finish(self, run, expected="success"):
        run = self.api.wait_for_run(run)
        assert run["state"] == expected, self.account(run)
        return run

    def runs(self, purpose):
        return self.api.runs(f"{self.name}_{purpose}")

    @contextmanager
    def awaiting_a_run(self, purpose):
        """See the first run that begins from now on succeed. Another test may have left some."""
        earlier = {run["dag_run_id"] for run in self.runs(purpose)}
        yield

        def begun():
            return [run for run in self.runs(purpose) if run["dag_run_id"] not in earlier]

        self.finish(wait_until(begun, f"a run of {self.name}_{purpose}")[0])

    def states(self, run):
        """By the name that the grid shows."""
        return {task["task_display_name"]: task["state"] for task in self.api.task_instances(run)}

    def tasks(self, run, name):
        return [task for task in self.api.task_instances(run) if task["task_display_name"] == name]

    def log(self, run, name, try_number=None):
        return "\n".join(self.api.log(task, try_number) for task in self.tasks(run, name))

    def wait_for_task(self, run, name, *states):
        def reached():
            return next((task for task in self.tasks(run, name) if task["state"] in states), None)

        return wait_until(reached, f"{name} to be {' or '.join(states)}")

    def task_path(self, task):
        run = quote(task["dag_run_id"], safe="")
        return f"dags/{task['dag_id']}/dagRuns/{run}/taskInstances/{task['task_id']}"

    def asset_events(self, run):
        found = self.api.request(
            "GET",
            "assets/events",
            params={"source_dag_id": run["dag_id"], "source_run_id": run["dag_run_id"]},
        )
        return {event["uri"]: event["extra"] for event in found["asset_events"]}

    def account(self, run):
        tasks = self.api.task_instances(run)
        logs = [self.api.log(task) for task in tasks if task["try_number"]]
        return "\n".join([str(self.states(run)), *logs])


def wait_until_equal(pair, *tables):
    wait_until(
        lambda: all(pair.target.rows(table) == pair.source.rows(table) for table in tables),
        f"{', '.join(tables)} to be equal",
    )


def numbered(database, *tables, rows=3):
    for table in tables:
        database.run(
            f"CREATE TABLE {table} (id int PRIMARY KEY, v text)",
            f"INSERT INTO {table} SELECT n, 'v' || n FROM generate_series(1, {rows}) n",
        )
