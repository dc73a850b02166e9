"""Prints the public surface of whichever release is on PYTHONPATH, by running that release.

    python tests/surface/listing.py > tests/surface/releases/VERSION.txt

A line is `section | owner | name | detail`, where the section is a heading of docs/api.md. A later
release must print every line that an earlier one did. So whatever may grow has a line for each
item, and whatever may not, such as the required arguments, shares one line.
"""

import argparse
import inspect
import io
import json
import os
import tempfile
from collections import defaultdict
from contextlib import redirect_stdout, suppress
from enum import Enum
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Literal, get_args, get_origin
from unittest.mock import MagicMock, patch

import psycopg
from pydantic import BaseModel

import airflow_provider_repl as repl
from airflow_provider_repl import cli, errors
from airflow_provider_repl.cli.arguments import parser
from airflow_provider_repl.demo.postgres import PostgresServer

PACKAGE = repl.__name__
OFFERING = ["", ".pipeline", ".dag_factory"]
"""The modules whose `__all__` is public."""
KEPT = {
    ".replication.check": ["Finding", "Severity", "check"],
    ".replication.selftest": ["Outcome", "Result", "selftest"],
    ".hooks": ["open_link"],  # gives those functions their first argument
}
"""Offered by the first release. Nothing that is added to these is public."""
INTERNAL = {("Finding", "gist"), ("Finding", "about"), ("Finding", "needs_adopt")}
MEMBERS = {
    "Pipeline": ["select", "select_archive", "units"],
    "Table": ["label"],
    "Owns": ["overlaps"],
}
PIPELINE = """
name: shop
source: {conn_id: erp}
target: {conn_id: warehouse}
backlog: {alert_rows: 1000}
tables:
  - {name: orders, deletes: flag, on_bad_row: quarantine, types: {item: varchar(3)}}
  - {name: prices, mode: history}
  - visits
  - odd name
groups: {sales: [visits]}
archive: [{name: trail, move_where: "id < 10"}]
"""
if hasattr(repl, "CutoverOperator"):  # the first release had none
    PIPELINE += "cutover: {}"
TABLES = """
    CREATE TABLE orders (id integer PRIMARY KEY, item text);
    INSERT INTO orders VALUES (1, 'tea'), (2, 'pot');
    CREATE TABLE prices (item text PRIMARY KEY, price numeric);
    CREATE TABLE visits (page text);
    CREATE TABLE "odd name" (id integer PRIMARY KEY);
    CREATE TABLE trail AS SELECT 1 AS id;
    ALTER TABLE trail ADD PRIMARY KEY (id)"""


# What the code declares


def python_names():
    offered = {module: import_module(PACKAGE + module).__all__ for module in OFFERING} | KEPT
    offered[".errors"] = [name for name, each in vars(errors).items() if is_error(each)]
    for module, names in offered.items():
        for name in names:
            found = getattr(import_module(PACKAGE + module), name)
            yield "", PACKAGE + module
            yield PACKAGE + module, name
            yield from ((name, *rest) for rest in shape(found) if (name, rest[0]) not in INTERNAL)
            for member in MEMBERS.get(name, []):
                yield name, member
                yield from ((f"{name}.{member}", *rest) for rest in shape(getattr(found, member)))
    yield PACKAGE, "__version__", type(repl.__version__).__name__


def is_error(value):
    return isinstance(value, type) and issubclass(value, errors.ReplError)


def shape(found):
    if isinstance(found, property) or (isinstance(found, type) and issubclass(found, BaseModel)):
        return  # a model's arguments are the file's keys
    if isinstance(found, type) and issubclass(found, Enum):
        yield from ((each.name, each.value) for each in found)
        return
    functions = [found]
    if isinstance(found, type):
        ours = [each for each in found.__mro__ if each.__module__.startswith(PACKAGE)]
        functions = [each.__init__ for each in ours if "__init__" in vars(each)]
    if is_error(found):
        yield from ((base.__name__, "is a base") for base in ours[1:])
    yield from arguments(functions)


def arguments(functions):
    required = []
    for function in functions:
        parameters = [
            p for p in inspect.signature(function).parameters.values() if p.name != "self"
        ]
        for position, each in enumerate(parameters):
            if each.kind is each.VAR_KEYWORD:
                continue
            place = "by name" if each.kind is each.KEYWORD_ONLY else f"at {position}"
            if each.default is each.empty:
                required.append(each.name)
                yield each.name, place
            else:
                yield each.name, f"{place}, default {each.default!r}"
    yield "", f"requires {sorted(required)}"


def file_keys(model=None):
    model = model or repl.Pipeline
    owner, fields = model.__name__, model.model_fields
    required = sorted(field.alias or name for name, field in fields.items() if field.is_required())
    yield owner, "", f"requires {required}"
    for name, field in fields.items():
        key, default = field.alias or name, field.get_default(call_default_factory=True)
        plain = not (field.is_required() or isinstance(default, BaseModel))
        yield owner, key, f"default {default!r}" if plain else ""
        if field.alias:
            yield owner, name, f"holds {key}"
        for each in types_in(field.annotation):
            if get_origin(each) is Literal:
                yield from ((f"{owner}.{key}", choice) for choice in get_args(each))
            elif isinstance(each, type) and issubclass(each, BaseModel):
                yield from file_keys(each)


def types_in(annotation):
    yield annotation
    for each in get_args(annotation):
        yield from types_in(each)


def commands(command=None):
    command = command or parser()
    actions = [each for each in command._actions if not isinstance(each, argparse._HelpAction)]
    required = [(each.option_strings or [each.metavar])[0] for each in actions if each.required]
    yield command.prog, "", f"requires {required}"
    for action in actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, each in action.choices.items():
                yield command.prog, name
                yield from commands(each)
        for flag in action.option_strings:
            yield command.prog, flag, type(action).__name__.strip("_"), f"default {action.default}"


def dags():
    for dag in repl.build_dags("shop.yaml").values():
        yield "", dag.dag_id
        yield from ((dag.dag_id, tag, "is a tag") for tag in dag.tags)
        yield from ((dag.dag_id, task.task_id, task.task_type) for task in dag.tasks)
        for name in dag.params:
            field = dag.params.get_param(name)
            default = field.value if field.has_value else None
            yield dag.dag_id, name, f"is a field, default {default!r}"
            types = field.schema["type"]
            for each in [types] if isinstance(types, str) else types:
                yield dag.dag_id, name, f"takes {each}"
            yield from ((f"{dag.dag_id}.{name}", each) for each in field.schema.get("enum", []))


def class_paths():
    from airflow.serialization.serialized_objects import DagSerialization

    from airflow_provider_repl.provider_info import get_provider_info
    from airflow_provider_repl.triggers.backlog import BacklogTrigger
    from airflow_provider_repl.ui.plugin import ReplicationPlugin

    def path(kind, module, name):
        return kind, f"{module.removeprefix(PACKAGE + '.')}.{name}"

    for dag in repl.build_dags("shop.yaml").values():
        for task in DagSerialization.to_dict(dag)["dag"]["tasks"]:
            yield path("task", task["__var"]["_task_module"], task["__var"]["task_type"])
    given = dict.fromkeys(inspect.signature(BacklogTrigger.__init__).parameters.keys() - {"self"})
    stored, values = BacklogTrigger(**given).serialize()
    yield path("trigger", *stored.rsplit(".", 1))
    yield from (("BacklogTrigger", name, "is stored") for name in values)
    yield from (("BacklogTrigger", *rest) for rest in arguments([BacklogTrigger.__init__]))
    yield "BacklogSensor", repl.BacklogSensor.execute_complete.__name__
    yield "plugin", ReplicationPlugin.name
    for each in (ReplicationPlugin, get_provider_info, cli.main):
        yield path("entry point", each.__module__, each.__name__)


def routes():
    from fastapi.openapi.utils import get_openapi

    from airflow_provider_repl.ui.plugin import ReplicationPlugin

    (mounted,) = ReplicationPlugin().fastapi_apps
    described = get_openapi(title="page", version="1", routes=mounted["app"].routes)
    for route, methods in described["paths"].items():
        address, parameters = mounted["url_prefix"] + route, methods["get"].get("parameters", [])
        yield "GET", address, f"requires {sorted(p['name'] for p in parameters if p['required'])}"
        for each in parameters:
            yield address, each["name"], f"default {each['schema'].get('default')}"
    for view in ReplicationPlugin.external_views:
        yield "navigation", f"/plugin/{view['url_route']}"


# What shows only when the product runs


def run(line):
    out = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    with redirect_stdout(out):
        return cli.main(line.split()), out.buffer.getvalue().decode()


def json_keys(value, path):
    if isinstance(value, list):
        for each in value:
            yield from json_keys(each, path)
    elif isinstance(value, dict):
        for key, each in value.items():
            yield path, key
            if key not in ("key", "options"):  # those hold the user's own names
                yield from json_keys(each, f"{path}.{key}")


def tasks():
    """Run each operator outside Airflow, and note what it would have told Airflow."""
    from airflow.sdk import DAG
    from airflow.sdk.observability import stats

    sent = []

    def sender(kind):
        return lambda name, _, tags=None: tags and sent.append((kind, name, sorted(tags)))

    def execute(operator, **options):
        with DAG("own", schedule=None):
            task = operator(task_id="task", pipeline="shop.yaml", **options)
        events = defaultdict(SimpleNamespace)
        context = {"dag_run": MagicMock(), "ti": MagicMock(), "outlet_events": events}
        for counts in (task.execute(context) or {}).values():
            yield from (("Assets and XComs", operator.__name__, key) for key in counts)
        for asset, event in events.items():
            yield "Assets and XComs", "asset", asset.uri
            yield from (("Assets and XComs", "extra", key) for key in event.extra)

    senders = {kind: sender(kind) for kind in ("gauge", "incr", "timing")}
    with patch.multiple(stats, **senders), patch.multiple(stats.Stats, **senders):
        yield from execute(repl.BacklogSensor, timeout=0)
        yield from execute(repl.DrainOperator)
        yield from execute(repl.VerifyOperator, tables=["odd name"])
        yield from execute(repl.ArchiveOperator)
    for kind, name, tags in sent:
        yield "Metrics", kind, name
        yield from (("Metrics", name, tag) for tag in tags)


def session(source, target):
    source.execute(TABLES)
    yield "Commands", "exit status", run("install shop.yaml")[0], "done"
    yield "Commands", "exit status", run("drain nothing.yaml")[0], "a bad file"
    source.execute(
        """INSERT INTO orders VALUES (3, 'too long'); INSERT INTO "odd name" VALUES (1)"""
    )
    source.execute(
        "INSERT INTO prices VALUES ('tea', 1); ALTER TABLE prices ADD n integer DEFAULT 1"
    )
    yield from tasks()

    target.execute("UPDATE orders SET item = 'x' WHERE id = 1")
    yield "Commands", "exit status", run("verify shop.yaml --table orders")[0], "differences"
    # A copy that fails leaves a count of chunks, and an error.
    target.execute("ALTER TABLE visits ADD CHECK (page <> 'home')")
    source.execute("INSERT INTO visits VALUES ('home')")
    yield "Commands", "exit status", run("resync shop.yaml --table visits")[0], "failed"
    for name in ("status", "verify"):
        with suppress(SystemExit):  # the first release had no `verify --json`
            document = json.loads(run(f"{name} shop.yaml --json")[1])
            yield from (("JSON", *rest) for rest in json_keys(document, name))

    for table, column, kind in target.execute(
        """SELECT table_name, column_name, data_type FROM information_schema.columns
           WHERE table_schema = 'public' AND table_name !~ '^repl_.*[0-9]'"""
    ):
        if table.startswith("repl_"):
            yield "On the target", "table", table
        if column.startswith("repl_") or (table == "repl_runs" and not column.endswith("_id")):
            yield "On the target", table, column, kind


def surface(server):
    with psycopg.connect(server.conninfo(), autocommit=True) as admin:
        for name in ("erp", "warehouse"):
            admin.execute(f"CREATE DATABASE {name}")
            os.environ[f"AIRFLOW_CONN_{name.upper()}"] = json.dumps(server.airflow_connection(name))
    declared = {
        "Python names": python_names,
        "Class paths": class_paths,
        "File keys": file_keys,
        "Commands": commands,
        "DAGs": dags,
        "Routes": routes,
    }
    for section, items in declared.items():
        yield from ((section, *item) for item in items())
    with (
        psycopg.connect(server.conninfo("erp"), autocommit=True) as source,
        psycopg.connect(server.conninfo("warehouse"), autocommit=True) as target,
    ):
        yield from session(source, target)


def main():
    for setting in [name for name in os.environ if name.startswith("AIRFLOW_")]:
        del os.environ[setting]  # a developer's own would change the defaults
    with tempfile.TemporaryDirectory() as home, PostgresServer(Path(home, "data")) as server:
        os.environ.update(AIRFLOW_HOME=home, AIRFLOW__LOGGING__LOGGING_LEVEL="ERROR")
        os.chdir(home)
        Path("shop.yaml").write_text(PIPELINE)
        with redirect_stdout(io.TextIOWrapper(io.BytesIO())):  # Airflow logs there
            lines = {" | ".join(map(str, item)).rstrip(" |") for item in surface(server)}
    print(*sorted(lines), sep="\n")


if __name__ == "__main__":
    main()
