"""DDL runs without the table's lock, so another worker can do any step of it first."""

from contextlib import suppress

import pytest

from airflow_provider_repl.errors import PermanentError, TransientError

pytestmark = pytest.mark.only(
    sources=["postgres"], targets=["postgres", "mariadb", "oracle", "db2"]
)


def overtaken(pair, part, step, work):
    """Have a rival take one step between our look and our DDL. At worst a task is retried."""
    ours = getattr(pair.link.target, part)
    original, steps = getattr(ours, step), []

    def after_the_rival(*arguments):
        if not steps:
            steps.append(step)
            with pair.link.another() as rival:
                getattr(getattr(rival.target, part), step)(*arguments)
        return original(*arguments)

    with pytest.MonkeyPatch.context() as patch, suppress(TransientError):
        patch.setattr(ours, step, after_the_rival)
        work()
    assert steps
    work()


@pytest.mark.parametrize(("part", "step"), [("store", "_create"), ("definitions", "create_table")])
def test_a_rival_makes_a_table_first(table, part, step):
    table.configure("t")
    overtaken(table, part, step, table.install)
    table.assert_equal()


@pytest.mark.parametrize(
    ("change", "step"), [("ADD w integer", "add_column"), ("DROP n", "allow_null")]
)
def test_a_rival_follows_a_schema_change_first(table, change, step):
    table.target.run(
        "CREATE TABLE t (id integer NOT NULL PRIMARY KEY, v varchar(20), n numeric(10, 2) NOT NULL)"
    )
    table.source.run("UPDATE t SET n = 2")
    table.install("t")
    table.source.run(f"ALTER TABLE t {change}", "UPDATE t SET v = 'new'")
    overtaken(table, "definitions", step, table.catch_up)
    assert table.target.rows("t", "v") == [("new",)] * 3


def test_a_rival_renames_a_column_first(loaded):
    loaded.configure({"name": "t", "rename": {"v": "w"}})
    overtaken(loaded, "definitions", "rename_column", loaded.install)
    assert loaded.target.rows("t", "id, w") == loaded.source.rows("t", "id, v")


@pytest.mark.only(sources=["postgres"], targets=["oracle"])
@pytest.mark.parametrize("name", ["t", "repl_runs"])
def test_a_view_of_that_name_is_no_rival(table, name):
    table.target.run(f"CREATE VIEW {name} AS SELECT 1 AS id FROM dual")
    with pytest.raises(PermanentError):
        table.install("t")
