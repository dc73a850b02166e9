"""Follows docs/migrating.md, under live writes and a real scheduler."""

import json
import re
import secrets
import subprocess
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Lock, Thread

import psycopg
import pytest

from airflow_provider_repl.demo.postgres import program
from airflow_provider_repl.demo.processes import wait_until
from tests.airflow.deployment import wait_until_equal
from tests.support.migration import REFUSED
from tests.support.pages import DOCS, at_the_prompt, examples, typed

pytestmark = pytest.mark.slow

PAGE = DOCS / "migrating.md"
TABLES = ("customers", "orders")
SHOP = """
    CREATE SEQUENCE invoices START 1000 CACHE 20;
    CREATE TABLE customers (
        id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        name text NOT NULL UNIQUE,
        since timestamptz NOT NULL DEFAULT now());
    CREATE TABLE orders (
        id serial PRIMARY KEY,
        customer integer NOT NULL REFERENCES customers ON DELETE CASCADE,
        invoice bigint NOT NULL UNIQUE,
        total numeric(8, 2) NOT NULL DEFAULT 1 CHECK (total > 0));
    CREATE INDEX ON orders (customer)"""
ORDER = """
    WITH new AS (INSERT INTO customers (name) VALUES (gen_random_uuid()) RETURNING id)
    INSERT INTO orders (customer, invoice) SELECT id, nextval('invoices') FROM new RETURNING *"""


class Application(Thread):
    """Takes orders on whichever database it is pointed at, and remembers those it was promised."""

    def __init__(self, database):
        super().__init__(daemon=True)
        self.database, self.orders, self.errors = database, [], []
        self.stopped, self.turn = Event(), Lock()

    def run(self):
        while not self.stopped.wait(0.1):
            try:
                with self.turn:
                    self.orders += self.database.run(ORDER)
            except psycopg.Error as error:
                self.errors.append(str(error))

    @contextmanager
    def running(self):
        self.start()
        try:
            yield self
        finally:
            self.stopped.set()
            self.join()

    def move_to(self, database):
        errors = len(self.errors)
        wait_until(lambda: len(self.errors) > errors, "a late write to be refused")
        self.database, orders = database, len(self.orders)
        wait_until(lambda: len(self.orders) > orders + 2, "orders on the new database")


def schema_of(database):
    dump = [program("pg_dump"), "--schema-only", "--exclude-table=repl_*"]
    text = subprocess.check_output([*dump, database.server.conninfo(database.name)], text=True)
    return [line for line in text.splitlines() if not line.startswith(("--", "\\"))]


def test_the_walk_through(pg, new_deployment, monkeypatch):
    name = f"p{secrets.token_hex(4)}"
    shop = new_deployment(name)
    page = re.sub(r"\b(erp|warehouse)\b", rf"{name}_\1", PAGE.read_text().replace("shop", name))
    steps = examples(page)
    at_the_prompt(monkeypatch, shop, {f"{name}_erp": pg.source, f"{name}_warehouse": pg.target})

    def follow(number):
        for line in steps[number]["sh"].splitlines():
            command, _, file = line.partition(" > ")
            text = typed(command)
            if file:  # with a schedule that a test can wait for
                shop.add_file(file, text.replace("schedule: 1m", "schedule: 10s"))

    def schedule(pipeline):
        shop.add_file(f"{pipeline}.py", steps[1]["python"].replace(name, pipeline))
        shop.api.unpause(f"{pipeline}_replicate")

    def caught_up():
        with application.turn:
            wait_until_equal(pg, *TABLES)

    pg.source.run(SHOP, ORDER)
    with Application(pg.source).running() as application:
        follow(1)
        with Path(f"{name}.yaml").open("a") as file:
            file.write(steps[1]["yaml"])
        schedule(name)
        follow(2)
        follow(3)
        schedule(f"{name}_back")
        follow(4)
        application.move_to(pg.target)
        caught_up()
        shop.run("back_cutover", action="cutover", confirm=f"{name}_back")
        application.move_to(pg.source)
        caught_up()

    assert pg.source.rows("orders")[1:] == sorted(application.orders)
    assert [error for error in application.errors if REFUSED not in error] == []
    assert len(json.loads(Path("cutover.json").read_text())["sequences"]) == 3
    for purpose in ("replicate", "back_replicate"):
        shop.api.pause(f"{name}_{purpose}")
        assert [run for run in shop.runs(purpose) if run["state"] == "failed"] == []
    follow(6)
    assert schema_of(pg.target) == schema_of(pg.source)
