"""Follows docs/analytics.md under a real scheduler, while developers change the schema."""

import hmac
import re
import secrets

import pytest

from airflow_provider_repl.demo.processes import wait_until
from tests.airflow.conftest import MASK_KEY, MAX_MAP_LENGTH
from tests.support.pages import DOCS, at_the_prompt, examples, typed

pytestmark = pytest.mark.slow

TABLES = [f"t{number}" for number in range(22)]
EMAIL = "ann@example.com"
HASH = hmac.digest(MASK_KEY.encode(), EMAIL.encode(), "sha256").hex()


def create(app, *tables):
    for table in tables:
        app.run(
            f"CREATE TABLE {table} (id integer PRIMARY KEY, email text, v varchar(5))",
            f"INSERT INTO {table} VALUES (1, '{EMAIL}', 'one')",
        )


def arrives(database, query, rows):
    def arrived():
        try:
            return database.run(query) == rows
        except Exception as error:
            if not re.search("exist|Unknown column", str(error)):
                raise
            return False

    wait_until(arrived, f"{query} to give {rows}")


def test_the_walk_through(pg, new_database, new_deployment, monkeypatch):
    name, admin = f"p{secrets.token_hex(4)}", pg.source
    deployment = new_deployment(name)
    app, repl = admin.account("GRANT CREATE ON SCHEMA public TO {}"), admin.account()
    warehouse, partner = (
        pg.target.account("GRANT CREATE ON SCHEMA public TO {}"),
        new_database("mariadb"),
    )
    page = (DOCS / "analytics.md").read_text()
    # The logs' schema is named after the account, which puts it first on its search_path.
    page = re.sub(r"(TO|SCHEMA|log_schema:) repl\b", rf"\1 {repl.user}", page)
    steps = examples(re.sub(r"\b(erp|warehouse|partner|feed|shared)(?=\b|_)", rf"{name}_\1", page))
    ends = {"erp": repl, "warehouse": warehouse, "partner": partner}
    at_the_prompt(monkeypatch, deployment, {f"{name}_{end}": each for end, each in ends.items()})
    monkeypatch.setenv("MASK_KEY", MASK_KEY)
    create(app, *TABLES, "customers", "prices")
    app.run(
        "CREATE TABLE clicks (id integer PRIMARY KEY, updated_at timestamptz DEFAULT now())",
        "CREATE INDEX ON clicks (updated_at)",
        "ALTER TABLE customers ADD notes text",
    )

    admin.run(re.sub(r"\bapp\b", app.user, steps[1]["sql"]))
    for number, pipeline in ((2, f"{name}_feed"), (3, f"{name}_shared")):
        deployment.add_file(f"{pipeline}.yaml", steps[number]["yaml"])
        for line in steps[number]["sh"].splitlines():
            typed(line)
        deployment.add_file(f"{pipeline}.py", steps[2]["python"].replace(f"{name}_feed", pipeline))
        deployment.api.unpause(f"{pipeline}_replicate")
    warehouse.run("CREATE VIEW report AS SELECT id, v FROM t0")
    assert deployment.runs("feed_replicate") == []

    create(app, "fresh", "fresh_tmp")
    app.run(
        "ALTER TABLE t0 ALTER v TYPE varchar(50); UPDATE t0 SET v = 'much longer'",
        *(
            f"ALTER TABLE {t} ADD ssn text; UPDATE {t} SET ssn = '078-05'"
            for t in ("t1", "customers")
        ),
        *(f"DELETE FROM {table}" for table in TABLES[2:7]),
        "UPDATE prices SET v = 'two'; INSERT INTO clicks VALUES (1); DROP TABLE t21",
    )
    arrives(warehouse, "TABLE report", [(1, "much longer")])
    arrives(warehouse, "SELECT v FROM price_versions ORDER BY valid_from", [("one",), ("two",)])
    arrives(
        warehouse, "SELECT f.email, c.id, ssn FROM fresh f, clicks c, t1", [(EMAIL, 1, "078-05")]
    )
    arrives(partner, "SELECT * FROM t1", [(1, HASH, "one", None)])
    arrives(partner, "SELECT c.*, v FROM customers c JOIN fresh USING (email)", [(1, HASH, "one")])

    def finished(purpose):
        runs = deployment.runs(purpose)
        return all(run["state"] not in ("queued", "running") for run in runs) and runs

    for purpose in ("shared_replicate", "feed_replicate"):
        runs = wait_until(lambda purpose=purpose: finished(purpose), "the runs to end")
        for run in runs:
            assert run["state"] == "success", deployment.account(run)
    shares = [
        [t["rendered_map_index"] or "" for t in deployment.tasks(r, "matched_drain")] for r in runs
    ]
    assert max(map(len, shares)) == MAX_MAP_LENGTH
    assert {label for each in shares for share in each for label in share.split(", ")} - {""} == {
        *TABLES[:7],
        "customers",
        "fresh",
    }
    events = {uri.rstrip("/") for run in runs for uri in deployment.asset_events(run)}
    assert events >= {f"repl://{name}_feed{end}" for end in ("", "/fresh", "/prices")}

    said = "".join(map(typed, steps[4]["sh"].splitlines()))
    assert "t21 is gone from the source" in said
    assert warehouse.rows("t21", "id") == [(1,)]
    partner.run("UPDATE fresh SET v = 'wrong'")
    run = deployment.run("shared_verify", tables=["fresh"], repair=True)
    assert "1 repaired" in deployment.log(run, "matched_verify")
    assert not {EMAIL, MASK_KEY} & set(re.findall(f"{EMAIL}|{MASK_KEY}", deployment.account(run)))
