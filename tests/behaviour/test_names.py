"""Names stay names, in every statement of every protocol."""

import pytest

from airflow_provider_repl.replication import install
from airflow_provider_repl.replication.backfill import backfill

# A table, its key and another column.
NAMES = {
    "punctuation": ("It's a.b; --", "Key :id %s", "V %(v)s ?\\"),
    "templates": ("{{ T }} $body$", "$install$ {% K", "Жж 表 $$ `"),
    "quotes": ('A "b" \\:c', 'K"', "V\n'\\"),
    "our own": ("repl_log", "k1", "old_k1"),
}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


@pytest.mark.parametrize("names", NAMES.values(), ids=NAMES)
def test_odd_names_pass_through_every_protocol(pair, kinds, names):
    if "oracle" in kinds and names in (NAMES["quotes"], NAMES["our own"]):
        pytest.skip("Oracle allows no double quote in a name, and tests/oracle has its own")
    if "db2" in kinds and names == NAMES["our own"]:
        pytest.skip("these names become upper case on Db2")
    if "delta" in kinds and names != NAMES["our own"]:
        pytest.skip("Delta refuses these names, as tests/delta/test_refusals.py shows")
    name, key_name, value_name = names
    table, key, value = map(quoted, names)
    source, target = pair.source, pair.target
    source.run(
        f"CREATE TABLE {table} ({key} integer PRIMARY KEY, {value} varchar(9))",
        *(f"INSERT INTO {table} VALUES ({n}, 'old')" for n in (1, 2, 3)),
    )
    pair.install({"name": name, "where": f"{key} > 0"}, chunk_rows=2, keep_log="1h")
    source.run(f"UPDATE {table} SET {value} = 'new', {key} = 9 WHERE {key} = 1")
    pair.drain()
    assert target.rows(table) == [(2, "old"), (3, "old"), (9, "new")]

    target.run(f"UPDATE {table} SET {value} = 'wrong'")
    backfill(pair.link, pair.table(name), key_name, "2", "3")
    (difference,) = pair.verify(name).differences
    assert (difference.key, difference.columns) == ({key_name: "9"}, (value_name,))
    pair.resync()
    pair.assert_equal(table)
    install.uninstall(pair.link, pair.table(name))

    pair.install({"name": name, "mode": "history", "target_table": "audit_trail"})
    source.run(f"DELETE FROM {table} WHERE {key} = 2")
    pair.drain()
    assert ("delete", 2, "old") in target.rows("audit_trail", f"repl_operation, {key}, {value}")

    pair.archive({"name": name, "move_where": f"{key} = 3", "target_table": f"{name}2"})
    assert (source.rows(table), target.rows(quoted(f"{name}2"))) == ([(9, "new")], [(3, "old")])


def test_odd_schemas_types_and_accounts(pg):
    odd = "S \"a\".'b' %s :c $body$ {{ d }}\n\t\\ 表"
    schema, logs, copy = (quoted(f"{odd}{end}") for end in ("", "L", "C"))
    label = "'" + odd.replace("'", "''") + "'"
    pg.source.run(
        f"CREATE SCHEMA {schema}",
        f"CREATE TYPE {schema}.{logs} AS ENUM ({label})",
        f"CREATE TABLE {schema}.t (k {schema}.{logs}, id integer, PRIMARY KEY (k, id))"
        " PARTITION BY LIST (id)",
        f"CREATE TABLE {schema}.{copy} PARTITION OF {schema}.t DEFAULT",
        f"INSERT INTO {schema}.t VALUES ({label}, 1)",
    )
    sides = {"source": {"schema": odd, "log_schema": f"{odd}L"}, "target": {"schema": f"{odd}C"}}
    pg.install({"name": "t", "origin": {odd: odd}}, skip_users=[odd], keep_log="1h", **sides)
    pg.source.run(f"UPDATE {schema}.t SET id = 2")
    pg.drain()
    pg.resync()
    assert pg.target.rows(f"{copy}.t") == [(odd, 2, odd)]
    assert (pg.verify().total, pg.status().needs_attention) == (0, False)

    install.uninstall(pg.link, pg.table())
    pg.source.run(f"CREATE SCHEMA {logs}")
    pg.archive({"name": "t", "move_where": f"k = {label}", "target_table": "old"}, **sides)
    assert pg.target.rows(f"{copy}.old") == [(odd, 2)]


@pytest.mark.only(sources=["postgres"], targets=["postgres"])
def test_tables_and_columns_that_differ_only_by_case_stay_apart(pair):
    for name in ("t", '"T"'):
        pair.source.run(f'CREATE TABLE {name} (id integer PRIMARY KEY, "ID" integer)')
    pair.install("t", "T")
    pair.source.run("INSERT INTO t VALUES (1, 2)", 'INSERT INTO "T" VALUES (3, 4)')
    pair.drain()
    assert (pair.target.rows("t"), pair.target.rows('"T"')) == ([(1, 2)], [(3, 4)])
