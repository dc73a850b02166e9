"""A table that others inherit from replicates its own rows, as each of them does."""

import pytest

from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.replication import install
from airflow_provider_repl.replication.install.pause import pause
from tests.postgres.test_owners import findings
from tests.postgres.test_rights import CREATOR


@pytest.mark.parametrize("key", ["PRIMARY KEY", ""], ids=["keyed", "keyless"])
def test_a_parent_and_its_heir_each_replicate_their_own_rows(pg, key):
    pg.source.run(
        f"CREATE TABLE t (id integer {key}, v text)",
        "CREATE TABLE heir (PRIMARY KEY (id)) INHERITS (t)",
        "INSERT INTO t VALUES (1, 'parent'), (2, 'parent')",
        "INSERT INTO heir VALUES (1, 'heir'), (2, 'heir'), (3, 'heir')",
    )
    pg.install("t", "heir", chunk_rows=1)
    pg.source.run("UPDATE t SET v = v || '!' WHERE id <> 2", "DELETE FROM ONLY t WHERE id = 2")
    pg.drain()
    assert pg.target.rows("t") == [(1, "parent!")]
    pg.assert_equal("heir")
    assert pg.verify().differences == []
    assert "only its own rows" in findings(pg)


def test_a_table_gains_a_foreign_heir_and_no_write_through_it_fails_once_that_is_seen(table):
    table.install("t")
    table.source.run(
        "CREATE FOREIGN DATA WRAPPER nothing; CREATE SERVER nowhere FOREIGN DATA WRAPPER nothing",
        "CREATE FOREIGN TABLE heir () INHERITS (t) SERVER nowhere",
        "DELETE FROM ONLY t WHERE id = 1",
    )
    table.catch_up()
    assert table.target.rows("t") == [(2, "two")]
    assert table.source.run("SELECT tgname FROM pg_trigger WHERE tgoldtable IS NOT NULL") == []


def test_an_archive_of_a_parent_leaves_its_heirs_rows(table):
    table.source.run("CREATE TABLE heir () INHERITS (t)", "INSERT INTO heir VALUES (3, 'three')")
    table.archive({"name": "t", "move_where": "id > 1"})
    assert (table.source.rows("t", "id"), table.target.rows("t", "id")) == ([(1,), (3,)], [(2,)])


def test_a_hypertable_does_not_pass_for_an_empty_parent(table):
    """TimescaleDB is not installed here. This view stands for the one that it lists them in."""
    table.source.run(
        "CREATE SCHEMA timescaledb_information",
        """CREATE VIEW timescaledb_information.hypertables AS
           SELECT 'public'::name AS hypertable_schema, 't'::name AS hypertable_name""",
        "CREATE TABLE _hyper_1_1_chunk () INHERITS (t)",
    )
    with pytest.raises(PermanentError, match="TimescaleDB hypertable"):
        table.install("t")
    assert "hypertable" in findings(table)
    assert "List those tables" not in findings(table)


def test_an_heir_needs_no_right_and_gets_no_lock(table):
    admin, table.source = table.source, table.source.account(CREATOR, "ALTER TABLE t OWNER TO {}")
    admin.run("CREATE TABLE heir () INHERITS (t)")
    link = table.configure("t")
    assert "OWNER TO" not in findings(table)
    with admin.transaction() as writer:
        writer("INSERT INTO heir VALUES (3)")
        table.install()
        pause(link, table.table())
        install.uninstall(link, table.table(), force=True)
