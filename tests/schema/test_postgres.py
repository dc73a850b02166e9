"""`schema` between two PostgreSQL databases."""

import re
import subprocess
from pathlib import Path

import pytest

from airflow_provider_repl.demo.postgres import program
from airflow_provider_repl.replication.schema import plan_schema
from tests.support.postgres import target_version
from tests.support.product import command

SHOP = Path(__file__).with_name("shop.sql").read_text()
LISTED = {
    "check fair of public.orders": "orders fair",
    "function public.is_fair(numeric)": "is_fair(numeric)",
    "function public.touch()": "touch()",
    "statistics object public.paired": "paired",
    "table public.scratch": "scratch",
    "trigger touched of public.orders": "orders touched",
    "view public.totals": "totals",
}


def client(name, database, *arguments, script=None):
    conninfo = database.server.conninfo(database.name, database.user)
    line = [program(name, target_version()), *arguments, "--dbname", conninfo]
    ended = subprocess.run(line, input=script, capture_output=True, text=True, check=False)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


def dump(database):
    """Each entry of pg_dump but our own objects and the schema itself, by its name and text."""
    text = client("pg_dump", database, "--schema-only", "--no-owner")
    text = re.sub(r"(?m)^(SET |\\|-- PostgreSQL|--$).*", "", text)
    entries = re.findall(r"(?s)-- Name: (.*?); Type: .*?\n(.*?)(?=-- Name: |\Z)", text)
    ignored = re.compile("repl_|^(SCHEMA )?public$")
    return {(name, body.strip()) for name, body in entries if not ignored.search(name)}


def assert_dumps_differ_as_listed(pair):
    ours, theirs = dump(pair.source), dump(pair.target)
    assert theirs - ours == set()
    assert {name for name, _ in ours - theirs} == set(LISTED.values())


@pytest.fixture
def shop(plain):
    plain.source.run(SHOP)
    plain.install("customers", "orders", "notes", defaults={"copy_indexes": True})
    return plain


def test_dumps_differ_only_in_what_is_listed(shop, schema):
    outcome = schema(shop)
    assert outcome.left.keys() == LISTED.keys()
    assert "sum(" in outcome.out
    assert "BEGIN RETURN NEW; END" in outcome.out
    assert_dumps_differ_as_listed(shop)
    shop.resync()
    assert (
        shop.target.run("SELECT indexname FROM pg_indexes WHERE indexname ~ 'repl_\\w{16}$'") == []
    )


def test_the_script_does_the_same_and_printing_it_changes_nothing(shop):
    before = dump(shop.target)
    ended = command(shop.link, "schema", "--sql")
    assert (ended.status, dump(shop.target)) == (1, before)
    client("psql", shop.target, "--no-psqlrc", "--set=ON_ERROR_STOP=1", script=ended.out)
    assert plan_schema(shop.link).steps == []
    assert_dumps_differ_as_listed(shop)


def test_what_a_person_has_carried_by_hand_leaves_the_list(pg, schema):
    function = "CREATE FUNCTION f(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT {}'"
    pg.source.run(function.format(1), "CREATE TABLE t (id int PRIMARY KEY CHECK (f(id) > 0))")
    pg.install("t")
    assert "function f(integer) does not exist" in schema(pg).left["check t_id_check of public.t"]
    pg.target.run(function.format(2))
    assert "another definition" in schema(pg).left["function public.f(integer)"]
    pg.target.run(function.format(1).replace("CREATE", "CREATE OR REPLACE"))
    assert schema(pg).left == {}


def test_the_grants_that_an_insert_needs_are_listed_until_they_are_given(pg, schema):
    grants = "GRANT SELECT, INSERT ON t TO PUBLIC; GRANT USAGE ON t_id_seq TO PUBLIC"
    pg.source.run("CREATE TABLE t (id serial PRIMARY KEY)", grants)
    pg.install("t")
    outcome = schema(pg)
    assert outcome.left.keys() == {"grants on public.t", "grants on sequence public.t_id_seq"}
    assert "INSERT, SELECT to PUBLIC" in outcome.out
    assert "USAGE to PUBLIC" in outcome.out
    pg.target.run(grants)
    assert schema(pg).left == {}


def test_renamed_columns_and_tables_in_another_schema(pg, schema):
    pg.source.run(
        "CREATE TABLE p (id serial PRIMARY KEY, zone text UNIQUE, year date, secret int NOT NULL,"
        " CONSTRAINT c CHECK (zone <> 'zone' AND extract(year FROM year) > 2000"
        "   AND year < '2100-01-01'::timestamp), CONSTRAINT s CHECK (secret > id))",
        "CREATE TABLE k (id int PRIMARY KEY, zone text REFERENCES p (zone))",
    )
    renamed = {
        "target_table": "q",
        "rename": {"zone": "Area", "year": "day"},
        "exclude": ["secret"],
    }
    pg.install({"name": "p", **renamed}, "k", target={"schema": "copy"})
    assert schema(pg).left == {"check s of public.p": "column secret of p is excluded."}
    assert pg.target.run("""INSERT INTO copy.q ("Area") VALUES ('a') RETURNING id""") == [(1,)]
    for refused in ("q VALUES (2, 'zone')", "q VALUES (2, 'b', '1999-01-01')", "k VALUES (1, 'b')"):
        with pytest.raises(Exception, match="violates"):
            pg.target.run(f"INSERT INTO copy.{refused}")
    assert pg.target.run("SELECT to_regclass('copy.p_pkey') IS NOT NULL") == [(True,)]


KEY, UNIQUE = "foreign key f of public.k", "unique constraint u of public.p"


@pytest.mark.parametrize(
    ("parent", "child", "listed"),
    [
        ({"where": "id > 0"}, {}, {KEY}),
        ({}, {"where": "id > 0"}, set()),
        ({"deletes": "flag"}, {}, {UNIQUE}),
        ({}, {"deletes": "ignore"}, {KEY}),
        ({"origin": {"site": "a"}}, {}, {KEY, UNIQUE, "primary key p_pkey of public.p"}),
        ({"owns": {"column": "id", "in": ["1"]}}, {}, {KEY, UNIQUE}),
        ({"mode": "history"}, {}, {KEY, "table p"}),
    ],
)
def test_what_a_partial_copy_cannot_meet_is_listed(pg, schema, parent, child, listed):
    pg.source.run(
        "CREATE TABLE p (id int PRIMARY KEY, v int CONSTRAINT u UNIQUE)",
        "CREATE TABLE k (id int PRIMARY KEY, p int CONSTRAINT f REFERENCES p)",
    )
    pg.install({"name": "p", **parent}, {"name": "k", **child})
    assert schema(pg).left.keys() == listed
    made = pg.target.run("SELECT conname FROM pg_constraint WHERE conname = 'f'")
    assert bool(made) == (KEY not in listed)


def test_the_same_name_with_another_definition_is_reported(pg, schema):
    table = (
        "CREATE SEQUENCE s INCREMENT {0}; CREATE TABLE t (id int PRIMARY KEY, a int DEFAULT {0},"
        " b int CONSTRAINT c CHECK (b > {0}), CONSTRAINT f FOREIGN KEY (a) REFERENCES t {1});"
        " CREATE INDEX i ON t (a) WHERE b > {0}; COMMENT ON TABLE t IS '{0}';"
        " CREATE INDEX twin{0} ON t (b)"
    )
    pg.source.run(table.format(1, ""))
    pg.target.run(table.format(2, "ON DELETE CASCADE"))
    pg.install("t")
    outcome = schema(pg)
    assert outcome.added == []
    assert outcome.left.pop("index twin1 of public.t") == "the target has it under the name twin2."
    assert ["another definition" in why for why in outcome.left.values()] == [True] * 6


def test_a_constraint_that_old_rows_break_is_not_made(pg, schema):
    pg.source.run(
        "CREATE TABLE t (id int PRIMARY KEY, up int)",
        "INSERT INTO t VALUES (1, -1)",
        "ALTER TABLE t ADD CONSTRAINT c CHECK (up > 0) NOT VALID",
        "ALTER TABLE t ADD CONSTRAINT f FOREIGN KEY (up) REFERENCES t NOT VALID",
    )
    pg.install("t")
    assert ["some rows break it" in why for why in schema(pg).left.values()] == [True, True]
    pg.source.run("UPDATE t SET up = 1")
    pg.drain()
    assert len(schema(pg).added) == 2


def test_what_the_targets_rows_refuse_leaves_nothing_behind(pg, schema):
    pg.source.run(
        "CREATE TABLE t (id int PRIMARY KEY, a int NOT NULL, b int UNIQUE CHECK (b > 0))",
        "ALTER TABLE t ADD FOREIGN KEY (b) REFERENCES t",
    )
    pg.install("t")
    pg.target.run("INSERT INTO t VALUES (1, NULL, 0), (2, NULL, 0)")
    before = dump(pg.target)
    assert ["refused it" in why for why in schema(pg).left.values()] == [True] * 4
    assert dump(pg.target) == before
    assert pg.target.run("SELECT count(*) FROM pg_index WHERE NOT indisvalid") == [(0,)]
    pg.verify(repair=True)
    assert schema(pg).left == {}


def test_one_table_takes_only_the_sequences_that_it_uses(shop, schema):
    outcome = schema(shop, "--table", "customers")
    assert [title for title in outcome.added if title.startswith("sequence")] == [
        "sequence public.tickets"
    ]
    assert outcome.left == {}


def test_an_account_that_owns_no_table_is_told_what_to_do(pg, schema):
    pg.source.run("CREATE TABLE t (id int PRIMARY KEY, v int NOT NULL)")
    pg.install("t")
    pg.target = pg.target.account("GRANT ALL ON ALL TABLES IN SCHEMA public TO {}")
    pg.configure("t")
    assert "Its owner can run" in schema(pg).left["NOT NULL of public.t.v"]


def test_a_default_never_gets_the_namesake_of_its_sequence(pg, schema):
    for name, step in (("a", 1), ("b", 10)):
        pg.source.run(
            f"CREATE SCHEMA {name}",
            f"CREATE SEQUENCE {name}.ids INCREMENT {step}",
            f"CREATE TABLE {name}.t{name} (id int PRIMARY KEY DEFAULT nextval('{name}.ids'))",
        )
    pg.install({"name": "ta", "schema": "a"}, {"name": "tb", "schema": "b"})
    assert schema(pg).left.keys() == {"sequence b.ids", "default of b.tb.id"}


def test_an_index_keeps_the_options_of_its_operator_class(pg, schema):
    pg.source.run(
        "CREATE TABLE t (id int PRIMARY KEY, words tsvector)",
        "CREATE INDEX tuned ON t USING gist (words tsvector_ops (siglen = 100))",
    )
    pg.install("t")
    assert schema(pg).left == {}
    assert dump(pg.target) == dump(pg.source)


def test_any_and_all_keep_their_meaning(pg, schema):
    checks = ", ".join(
        f"CHECK (s {operator} (ARRAY['a'::varchar, 'b'::varchar]))"
        for operator in ("= ANY", "= ALL", "<> ANY", "<> ALL")
    )
    pg.source.run(f"CREATE TABLE t (id int PRIMARY KEY, s varchar(5), {checks})")
    pg.install("t")
    assert schema(pg).left == {}
    assert dump(pg.target) == dump(pg.source)
