"""A user's own target tables, with their foreign keys and unique indexes."""

import pytest

from airflow_provider_repl.errors import BadRow, PermanentError
from tests.support.database import SQL_TARGETS

pytestmark = pytest.mark.only(sources=["postgres"])


@pytest.fixture(params=["may suspend keys", "may not"])
def both(request, pair):
    """Give a function that creates the same tables on both sides."""
    if request.param == "may not":
        if pair.target.dialect != "postgres":
            pytest.skip("only PostgreSQL's accounts differ in this")
        pair.target = pair.target.account("GRANT CREATE ON SCHEMA public TO {}")
    return lambda *tables: [side.run(*tables) for side in (pair.source, pair.target)]


@pytest.mark.parametrize("seat", ["varchar(5)", "varchar(5) NOT NULL"])
def test_unique_values_pass_between_rows(pair, seat):
    for side in (pair.source, pair.target):
        side.run(f"CREATE TABLE t (id integer NOT NULL PRIMARY KEY, seat {seat} UNIQUE, n integer)")
    pair.source.insert("t", (1, "A", 1), (2, "B", 2), (3, "C", 3))
    pair.install("t")
    pair.source.run(
        "UPDATE t SET seat = 'tmp' WHERE id = 1",
        "UPDATE t SET seat = 'A' WHERE id = 2",
        "UPDATE t SET seat = 'B' WHERE id = 1",
        "UPDATE t SET id = 4 WHERE id = 3",
    )
    pair.drain()
    assert pair.target.rows("t") == [(1, "B", 1), (2, "A", 2), (4, "C", 3)]


def test_a_row_that_breaks_the_targets_own_unique_index_overwrites_nothing(pair):
    pair.source.run("CREATE TABLE t (id integer PRIMARY KEY, seat varchar(5))")
    pair.target.run("CREATE TABLE t (id integer NOT NULL PRIMARY KEY, seat varchar(5) UNIQUE)")
    pair.source.insert("t", (1, "A"))
    pair.install("t")
    pair.source.insert("t", (2, "B"), (3, "A"))
    with pytest.raises(BadRow, match=r"(?i)table t, key \(id=3\), column seat"):
        pair.drain()
    assert pair.target.rows("t") == [(1, "A")]


def test_children_and_parents_converge_in_any_order(pair, both):
    both(
        "CREATE TABLE p (id integer NOT NULL PRIMARY KEY, boss integer, v varchar(5),"
        " FOREIGN KEY (boss) REFERENCES p (id))",
        "CREATE TABLE k (id integer NOT NULL PRIMARY KEY, p integer,"
        " FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE)",
    )
    pair.source.run("INSERT INTO p VALUES (5, NULL, 'old')", "INSERT INTO k VALUES (50, 5)")
    pair.install("k", "p")
    pair.source.run("INSERT INTO p VALUES (2, NULL, 'a'), (1, 2, 'b')")
    pair.source.run("INSERT INTO k VALUES (10, 1)")
    pair.drain("k")
    pair.drain("p")
    pair.source.run("UPDATE p SET v = 'c' WHERE id = 1")
    pair.drain("p")
    assert pair.target.rows("k") == [(10, 1), (50, 5)]

    # The child moves to a new parent before its old one goes, so no cascade may take it.
    pair.source.run(
        "INSERT INTO p VALUES (6, NULL, 'new')",
        "UPDATE k SET p = 6 WHERE id = 50",
        "DELETE FROM p WHERE id = 5",
    )
    pair.drain("p")
    assert (50,) in pair.target.rows("k", "id")
    pair.resync("p")
    pair.drain("k")
    pair.assert_equal("p", "k")

    pair.source.run("DELETE FROM p WHERE id IN (1, 2)")
    pair.drain()
    assert (pair.target.rows("p"), pair.target.rows("k")) == ([(6, None, "new")], [(50, 6)])


@pytest.mark.only(targets=SQL_TARGETS)
def test_a_target_table_without_the_key_is_refused(table):
    table.target.run("CREATE TABLE t (id integer, v varchar(20), n numeric(10, 2))")
    with pytest.raises(PermanentError, match="needs a primary key or a unique index"):
        table.install("t")


def test_a_value_that_the_target_would_round_or_cut_is_named(table):
    table.target.run("CREATE TABLE t (id integer NOT NULL PRIMARY KEY, v varchar(3), n integer)")
    table.install("t")
    for change, column in (("n = 1.5", "n"), ("n = 1, v = 'one   '", "v")):
        table.source.run(f"UPDATE t SET {change} WHERE id = 1")
        with pytest.raises(BadRow, match=rf"(?i)table t, key \(id=1\), column {column}"):
            table.drain()
    assert table.target.rows("t")[0] == (1, "one", 1)
