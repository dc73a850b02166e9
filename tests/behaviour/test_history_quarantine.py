"""A history sets aside whole images, and delivers each once when the target takes it."""

import pytest

from airflow_provider_repl.errors import BadRow, PermanentError
from airflow_provider_repl.replication import install
from tests.support.interruptions import Crash, before

NARROW = {"name": "t", "mode": "history", "types": {"v": "varchar(4)"}}
QUARANTINE = NARROW | {"on_bad_row": "quarantine"}
WIDEN = {
    "postgres": "ALTER TABLE t ALTER v TYPE varchar(20)",
    "mysql": "ALTER TABLE t MODIFY v varchar(20)",
    "oracle": "ALTER TABLE t MODIFY (v varchar(20))",
    "db2": "ALTER TABLE t ALTER COLUMN v SET DATA TYPE varchar(20)",
    "delta": "ALTER TABLE t ALTER v TYPE varchar(20)",
}
to_postgres = pytest.mark.only(sources=["postgres"], targets=["postgres"])


def images(pair, key, columns="v, n"):
    rows = pair.target.rows(f"t WHERE id = {key}", f"repl_order, repl_operation, {columns}")
    return [row[1:] for row in rows]


def keys(pair):
    return sorted(value for row in pair.status().quarantined for value in row.key.values())


def test_images_outlast_a_crash_and_a_resync_and_arrive_once_in_their_order(table):
    table.source.run("UPDATE t SET v = 'a secret' WHERE id = 3")
    table.install(QUARANTINE)
    assert keys(table) == ["3"]
    table.source.run(
        "INSERT INTO t VALUES (4, 'a secret', 4)",
        "UPDATE t SET v = 'fits' WHERE id = 4",
        "DELETE FROM t WHERE id > 2",
    )
    with before(table.link.source.log, "acknowledge", Crash), pytest.raises(Crash):
        table.drain()
    table.drain()
    table.resync()
    assert (keys(table), table.waiting()) == (["3", "3", "4", "4"], 0)
    assert "secret" not in repr(table.status().quarantined)
    assert images(table, 4) == [("after", "fits", 4), ("delete", "fits", 4)]
    with pytest.raises(PermanentError, match="quarantine"):
        install.uninstall(table.link, table.table())

    table.target.run(WIDEN[table.target.dialect])
    for _ in range(2):
        table.drain()
    assert keys(table) == []
    assert images(table, 3) == [("snapshot", "a secret", 3), ("delete", "a secret", 3)]
    assert images(table, 4) == [
        ("insert", "a secret", 4),
        ("before", "a secret", 4),
        ("after", "fits", 4),
        ("delete", "fits", 4),
    ]


@pytest.mark.only(sources=["postgres"])
def test_images_that_a_constraint_rejects_arrive_once_it_is_dropped(table):
    table.install({"name": "t", "mode": "history", "on_bad_row": "quarantine"})
    table.target.run("ALTER TABLE t ADD CONSTRAINT positive CHECK (n > 0)")
    table.source.run("INSERT INTO t VALUES (4, 'four', -4)", "INSERT INTO t VALUES (5, '', 5)")
    assert table.drain()[0].quarantined == 1
    table.resync()
    assert keys(table) == ["4", "4"]
    table.target.run("ALTER TABLE t DROP CONSTRAINT positive")
    table.drain()
    assert (keys(table), images(table, 4)) == (
        [],
        [("insert", "four", -4), ("snapshot", "four", -4)],
    )


@pytest.mark.only(targets=["postgres"])
@pytest.mark.parametrize("remedy", ["alter", "quarantine"])
def test_a_rejected_image_is_named_by_the_sources_key(table, remedy):
    table.install(NARROW)
    table.source.run("INSERT INTO t VALUES (4, 'a secret', 4)", "DELETE FROM t WHERE id = 4")
    said = r"(?i)table t, key \(id=4\), column v: .* alter the target's table .* quarantine"
    with pytest.raises(BadRow, match=said) as refusal:
        table.drain()
    assert "secret" not in str(refusal.value)
    if remedy == "alter":
        table.target.run(WIDEN["postgres"])
    else:
        table.configure(QUARANTINE)
    table.drain()
    assert (table.waiting(), len(images(table, 4)) + len(keys(table))) == (0, 2)


@to_postgres
def test_an_image_of_a_table_with_no_key_is_not_named_by_its_values(pair):
    pair.source.run("CREATE TABLE t (id integer, v text, w text)")
    pair.install(QUARANTINE)
    pair.source.run("INSERT INTO t VALUES (1, 'a secret', 'a secret')")
    pair.drain()
    assert [list(row.key) for row in pair.status().quarantined] == [["repl_change"]]


@to_postgres
def test_an_image_outlasts_changes_of_columns_and_can_be_discarded(table):
    table.install(QUARANTINE)
    table.source.run("INSERT INTO t VALUES (4, 'too long', NULL), (5, 'too long', 5)")
    table.drain()
    table.source.run("DELETE FROM t WHERE id < 4", "ALTER TABLE t ADD extra integer")
    table.drain()
    table.source.run("ALTER TABLE t DROP n")
    table.target.run(WIDEN["postgres"])
    table.catch_up()
    assert images(table, 4, "v, extra")[0] == ("insert", "too long", None)
    (held,) = table.status().quarantined
    assert (held.key, held.column) == ({"id": "5"}, "n")
    assert "take that from the quarantine, then discard the image" in held.reason

    found = 'FROM repl_quarantine WHERE row_key LIKE \'[{"id": "5"}%\''
    ((digest, value),) = table.target.run(
        f"SELECT key_digest, row_key::json #>> '{{1,n,text}}' {found}"
    )
    assert value == "5.00"
    table.target.run(f"DELETE FROM repl_quarantine WHERE key_digest = '{digest}'")
    table.drain()
    assert keys(table) == []
