"""Drains go on while `schema` runs and afterwards, under an account that cannot suspend keys."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psycopg
import pytest

from airflow_provider_repl.demo.processes import wait_until
from airflow_provider_repl.errors import BadRow
from airflow_provider_repl.replication import drain as draining
from airflow_provider_repl.replication.schema import Step, add, plan_schema
from tests.support.product import command

FIRM = """
    CREATE TABLE dept (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, code text NOT NULL UNIQUE,
        head int, CHECK (code <> ''));
    CREATE TABLE emp (id int PRIMARY KEY, badge int GENERATED ALWAYS AS IDENTITY,
        dept int NOT NULL REFERENCES dept ON UPDATE CASCADE ON DELETE CASCADE,
        boss int REFERENCES emp ON DELETE SET NULL);
    CREATE TABLE desk (id int PRIMARY KEY, emp int UNIQUE REFERENCES emp ON DELETE CASCADE,
        dept text REFERENCES dept (code) ON UPDATE CASCADE ON DELETE SET NULL);
    ALTER TABLE dept ADD CONSTRAINT headed FOREIGN KEY (head) REFERENCES emp;
    COMMENT ON CONSTRAINT emp_dept_fkey ON emp IS 'kept';
    INSERT INTO dept (code) VALUES ('a'), ('b');
    INSERT INTO emp (id, dept, boss) VALUES (1, 1, NULL), (2, 2, 1), (3, 2, 2);
    INSERT INTO desk VALUES (1, 1, 'a'), (2, 2, 'b');
    UPDATE dept SET head = id"""
TABLES = ("desk", "dept", "emp")
RING = """
    INSERT INTO dept (code) VALUES ('c');
    INSERT INTO emp (id, dept, boss) VALUES (4, 3, 5), (5, 3, NULL);
    UPDATE dept SET head = 4 WHERE id = 3;
    UPDATE dept SET head = NULL WHERE id = 2; DELETE FROM dept WHERE id = 2"""
CHANGES = {
    "a ring comes and another goes": RING,
    "parents swap a unique value": """
        UPDATE dept SET code = 'x' WHERE id = 1; UPDATE dept SET code = 'a' WHERE id = 2;
        UPDATE dept SET code = 'b' WHERE id = 1""",
    "a parent's key changes": "UPDATE dept SET id = DEFAULT WHERE id = 2",
    "a parent's identity changes": "UPDATE emp SET badge = DEFAULT WHERE id = 1",
    "children swap parents": "UPDATE desk SET emp = NULL; UPDATE desk SET emp = 3 - id",
}
KEYS = "SELECT oid FROM pg_constraint WHERE contype = 'f' ORDER BY 1"


@pytest.fixture
def firm(plain):
    plain.source.run(FIRM)
    plain.install(*TABLES)
    return plain


def carry(pair):
    assert all(isinstance(each, Step) for each in add(pair.link, plan_schema(pair.link)))


def assert_complete(pair):
    plan = plan_schema(pair.link)
    assert (plan.steps, plan.leftovers) == ([], [])


@pytest.mark.parametrize("change", CHANGES)
def test_drains_converge(firm, change):
    carry(firm)
    firm.source.run(CHANGES[change])
    firm.drain("desk")
    firm.assert_equal(*TABLES)
    assert_complete(firm)


def test_a_ring_needs_no_ddl(firm):
    carry(firm)
    keys = firm.target.run(KEYS)
    firm.source.run(RING)
    firm.drain()
    assert firm.target.run(KEYS) == keys


def test_resyncs_repairs_and_backfills_converge(firm):
    carry(firm)
    firm.source.run(*list(CHANGES.values())[1:], "UPDATE dept SET head = NULL")
    firm.resync("dept")
    firm.assert_equal(*TABLES)
    firm.target.run("UPDATE emp SET badge = DEFAULT", "UPDATE dept SET code = code || '!'")
    assert command(firm.link, "verify", "--repair").status == 0
    firm.assert_equal(*TABLES)
    firm.target.run("UPDATE emp SET badge = DEFAULT", "DELETE FROM desk WHERE id = 1")
    assert command(firm.link, "backfill", "--column=id", "--from=0").status == 0
    firm.assert_equal(*TABLES)
    firm.source.run("TRUNCATE dept CASCADE", "INSERT INTO dept (code) VALUES ('a')")
    firm.catch_up()
    firm.assert_equal(*TABLES)
    firm.source.run("ALTER TABLE emp DROP badge", "INSERT INTO emp SELECT 1, id FROM dept")
    firm.catch_up()
    assert firm.target.rows("emp", "id, badge") == [(1, None)]


@pytest.mark.parametrize(
    "loosening",
    [
        "ALTER TABLE emp ALTER dept DROP NOT NULL; INSERT INTO emp (id) VALUES (9)",
        "ALTER TABLE emp DROP CONSTRAINT emp_dept_fkey; INSERT INTO emp (id, dept) VALUES (9, 9)",
        "ALTER TABLE desk DROP CONSTRAINT desk_emp_key; UPDATE desk SET emp = 1",
        """ALTER TABLE dept DROP CONSTRAINT dept_code_check,
            ADD CONSTRAINT dept_code_check CHECK (code <> '?');
        INSERT INTO dept (code) VALUES ('')""",
    ],
    ids=["not null", "foreign key", "unique", "check"],
)
def test_the_remedy_for_a_loosened_constraint_ends_the_failure(firm, schema, loosening):
    carry(firm)
    firm.source.run(loosening)
    with pytest.raises(BadRow, match="`airflow-repl schema` prints the statement"):
        firm.drain()
    (why,) = schema(firm).left.values()
    firm.target.run(re.search("run: (.*);", why)[1])
    firm.drain()
    firm.assert_equal(*TABLES)
    assert schema(firm).left == {}


def test_a_child_that_is_ahead_of_its_parent_gets_its_foreign_key(firm):
    firm.source.run(RING)
    firm.drain("emp")
    carry(firm)
    assert_complete(firm)


@pytest.mark.parametrize("on_bad_row", ["fail", "quarantine"])
def test_a_drain_that_began_before_the_foreign_key_takes_the_parent_along(
    firm, monkeypatch, on_bad_row
):
    firm.configure(*TABLES, defaults={"on_bad_row": on_bad_row})
    firm.source.run(RING)
    with_relatives = draining.with_relatives

    def then_tied(link, unit):
        monkeypatch.undo()
        tables = with_relatives(link, unit)
        firm.target.run("ALTER TABLE emp ADD FOREIGN KEY (dept) REFERENCES dept")
        return tables

    monkeypatch.setattr(draining, "with_relatives", then_tied)
    firm.drain("emp")
    firm.assert_equal("emp", "dept")


@pytest.mark.parametrize("statements", [1, 2])
def test_steps_that_were_cut_short_are_finished_by_the_next_run(plain, statements):
    plain.source.run(
        "CREATE TABLE t (id int PRIMARY KEY, a int NOT NULL UNIQUE CHECK (a > 0), b int NOT NULL,"
        " up int REFERENCES t)"
    )
    plain.install("t")
    steps = plan_schema(plain.link).steps
    cut = [step for step in steps if len(step.statements) > statements]
    assert cut
    plain.target.autocommit(*(each.sql for step in steps for each in step.statements[:statements]))
    assert [step.title for step in plan_schema(plain.link).steps] == [step.title for step in cut]
    carry(plain)
    assert_complete(plain)
    unfinished = "SELECT conname FROM pg_constraint WHERE conname ~ '^repl_not' OR NOT convalidated"
    assert plain.target.run(unfinished) == []


def test_drains_go_on_while_an_index_is_built_and_a_killed_build_is_not_taken_for_done(plain):
    plain.source.run(
        "CREATE TABLE t (id int PRIMARY KEY, seat int)",
        "CREATE UNIQUE INDEX seats ON t (seat)",
        "INSERT INTO t VALUES (1, 1), (2, 2)",
    )
    plain.install("t")
    waiting = "SELECT pid FROM pg_stat_progress_create_index WHERE phase ~ 'old snapshots'"
    with plain.link.another() as link, ThreadPoolExecutor() as pool, plain.target.connect() as old:
        old.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        building = pool.submit(lambda: list(add(link, plan_schema(link))))
        try:
            wait_until(lambda: plain.target.run(waiting), "the build to wait")
            plain.source.run("UPDATE t SET seat = NULL", "UPDATE t SET seat = 3 - id")
            plain.drain()
            plain.assert_equal()
            plain.target.run(f"SELECT pg_terminate_backend(pid) FROM ({waiting}) p")
            assert building.exception()
        finally:
            with suppress(psycopg.Error):
                old.rollback()
    assert [step.title for step in plan_schema(plain.link).steps] == ["index seats of public.t"]
    carry(plain)
    assert plain.target.run("SELECT count(*) FROM pg_index WHERE NOT indisvalid") == [(0,)]
    assert_complete(plain)


def test_ddl_waits_for_a_drain_without_locking_its_other_table(firm):
    plan = plan_schema(firm.link)
    plan.steps = [step for step in plan.steps if "emp_dept_fkey" in step.title][:1]
    ids = [firm.link.names.table_id(table) for table in firm.pipeline.tables]
    waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
    with firm.link.another() as link, ThreadPoolExecutor() as pool:
        with firm.link.target.begin(ids, "token"):
            session = firm.link.target.session
            session.execute("LOCK dept IN ROW EXCLUSIVE MODE")
            adding = pool.submit(lambda: list(add(link, plan)))
            wait_until(lambda: firm.target.run(waiting), "the command to wait")
            session.execute("LOCK emp IN ROW EXCLUSIVE MODE NOWAIT")
        assert adding.result() == plan.steps


FAMILY = """
    CREATE TABLE p (id int PRIMARY KEY, code int CONSTRAINT once UNIQUE, at int NOT NULL);
    CREATE TABLE k (id int PRIMARY KEY, p int CONSTRAINT up REFERENCES p)"""


@pytest.mark.parametrize(
    ("late", "option", "listed"),
    [
        ("p", {"changed_at": "at"}, 2),
        ("p", {"compare_every": "1h"}, 1),
        ("k", {"compare_every": "1h"}, 1),
    ],
    ids=str,
)
def test_no_key_is_made_that_a_late_copy_would_break(pg, late, option, listed):
    pg.source.run(FAMILY)
    pg.install(*({"name": t, "capture": "compare", **option} if t == late else t for t in "pk"))
    leftovers = [str(each) for each in plan_schema(pg.link).leftovers]
    assert [f"`{min(option)}`" in each for each in leftovers] == [True] * listed


def test_a_compared_parent_is_drained_with_its_child_for_their_key(pg):
    pg.source.run(FAMILY)
    pg.install({"name": "p", "capture": "compare"}, "k")
    pg.source.run("INSERT INTO p VALUES (1, 1, 1)", "INSERT INTO k VALUES (1, 1)")
    pg.drain("k")
    assert all(isinstance(each, Step) for each in add(pg.link, plan_schema(pg.link)))
    assert_complete(pg)
