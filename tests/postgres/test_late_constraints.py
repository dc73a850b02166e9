"""A constraint that the target's old rows break refuses our updates of those rows."""

import pytest

from airflow_provider_repl.errors import BadRow, PermanentError


def test_a_row_that_the_target_will_not_flag_is_named(pg):
    pg.source.run("CREATE TABLE t (id int PRIMARY KEY, n int)", "INSERT INTO t VALUES (1, 3)")
    pg.install({"name": "t", "deletes": "flag"})
    pg.target.run("ALTER TABLE t ADD CHECK (n < 3) NOT VALID")
    pg.source.run("DELETE FROM t")
    with pytest.raises(BadRow, match="id=1"):
        pg.drain()


@pytest.mark.parametrize(
    ("edit", "purpose"),
    [({"exclude": ["v"]}, "empty column v"), ({"origin": {"site": "b"}}, "have their new origin")],
)
def test_an_edit_that_old_rows_refuse_names_the_table_and_the_remedy(table, edit, purpose):
    options = {"name": "t", "origin": {"site": "a"}, "on_bad_row": "quarantine"}
    table.install(options)
    table.target.run("ALTER TABLE t ADD CONSTRAINT picky CHECK (id < 2) NOT VALID")
    table.configure(options | edit)
    with pytest.raises(PermanentError, match=f"table t: .* to {purpose}: .*picky.* Correct the"):
        table.catch_up()
    table.target.run("ALTER TABLE t DROP CONSTRAINT picky")
    table.catch_up()
    assert table.verify().total == 0


def test_a_commit_that_is_refused_is_recorded_and_the_session_goes_on(loaded):
    loaded.target.run(
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS "
        "$$BEGIN RAISE insufficient_privilege USING MESSAGE = 'not today'; END$$",
        "CREATE CONSTRAINT TRIGGER late AFTER UPDATE ON repl_tables INITIALLY DEFERRED "
        "FOR EACH ROW EXECUTE FUNCTION refuse()",
        "ALTER TABLE repl_tables ENABLE ALWAYS TRIGGER late",
    )
    loaded.source.run("DELETE FROM t WHERE id = 1")
    with pytest.raises(PermanentError, match="not today"):
        loaded.drain()
    assert "not today" in loaded.status().problem
    loaded.target.run("DROP TRIGGER late ON repl_tables")
    loaded.drain()
    loaded.assert_equal()
