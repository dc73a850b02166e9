"""A value arrives in Delta exactly, or its row and column are named."""

from datetime import date, datetime
from decimal import Decimal

import pytest

from tests.support.edges import AWKWARD, UUID, assert_edges_survive, assert_set_aside
from tests.support.product import command

WIDEST = "9" * 28 + "." + "9" * 10
EDGES = {
    "boolean": [("t", True), ("f", False)],
    "smallint": [("-32768", -32768), ("32767", 32767)],
    "bigint": [(str(n), n) for n in (-(2**63), 2**63 - 1)],
    "numeric": [(t, Decimal(t)) for t in (WIDEST, "-1e-10", "0.1")],
    "numeric(38, 0)": [("9" * 38, 10**38 - 1)],
    "numeric(65, 30)": [("9" * 35 + "." + "9" * 30,) * 2],
    "numeric(3, -2)": [("99900", 99900)],
    "numeric(2, 5)": [("0.00099", Decimal("0.00099"))],
    "real": [("0.5", 0.5), ("-Infinity", float("-inf"))],
    "float8": [(repr(n), n) for n in (1.7976931348623157e308, 5e-324, 0.1 + 0.2)],
    "char(3)": [("a", "a  ")],
    "varchar(40)": [(t, t) for t in ("", "\\N", "NULL", '\ufeff"a', AWKWARD)],
    "text": [(t, t) for t in ("\U0010ffff" * 40, "\\", "😀" * 70_000)],
    "bytea": [("\\x", b""), ("\\x" + bytes(range(256)).hex(), bytes(range(256)))],
    "date": [("0001-01-01", date.min), ("9999-12-31", date.max)],
    "time": [("24:00", "24:00:00")],
    "timestamp": [(str(moment), moment) for moment in (datetime.min, datetime.max)],
    "timestamptz": [("2040-01-01 05:00+09", datetime(2039, 12, 31, 20))],
    "interval": [("1 year -2 days 0.5 s", "P1Y-2DT0.5S")],
    "uuid": [(UUID.upper(), UUID)],
    "jsonb": [('{"n": 0.10000000000000000000001}',) * 2, ("null", "null")],
    "integer[]": [("{1,NULL}", "{1,NULL}")],
}
KEYS = {
    "text": ["", "a" * 40, "a" * 40 + "b", "é"],
    "numeric(38, 0)": ["9" * 38, "9" * 37 + "8", "-1"],
    "timestamp": ["2024-06-01 12:00:00.000001", "2024-06-01 12:00:00.000999", "9999-12-31"],
    "bytea": ["\\x00", "\\x0000", "\\xff"],
    "float8": ["NaN", "0.1", "-Infinity"],
    "boolean": ["t", "f"],
}


def test_edge_values_survive_a_load_a_drain_and_a_verify(lake):
    assert_edges_survive(lake, EDGES)


@pytest.mark.parametrize("type_", KEYS)
def test_every_kind_of_key_finds_its_row_in_files_that_others_wrote_too(lake, type_):
    lake.source.run(f"CREATE TABLE t (k {type_} PRIMARY KEY, n integer)")
    lake.source.insert("t", *((key, 0) for key in KEYS[type_]))
    lake.install("t")
    for number, key in enumerate(2 * KEYS[type_], 1):
        if number > len(KEYS[type_]):
            lake.target.table("t").optimize.z_order(["n"])
        lake.source.run(f"UPDATE t SET n = {number} WHERE k = '{key}'")
        lake.drain()
        assert lake.target.rows("t", "n") == lake.source.rows("t", "n")


def test_a_value_that_delta_cannot_hold_is_named(lake):
    lake.source.run("CREATE TABLE t (id integer PRIMARY KEY, n numeric, d date, at timestamptz)")
    unfit = [("n", "1e28"), ("n", "1e-11"), ("n", "NaN"), ("d", "infinity"), ("at", "10000-01-01")]
    assert_set_aside(lake, unfit)


@pytest.mark.slow
def test_a_number_with_no_precision_gets_the_type_that_the_scan_proposes(new_pair):
    pair, long = new_pair("oracle", "delta"), "0.123456789012345678901234567891"
    pair.source.run(
        "CREATE TABLE t (id NUMBER PRIMARY KEY, n NUMBER)", f"INSERT INTO t VALUES (12345, {long})"
    )
    said = " ".join(command(pair.configure("t"), "check", "--scan").out.replace("|", " ").split())
    assert '{ID: "integer", N: "decimal(30,30)"}' in said
    pair.install({"name": "t", "types": {"ID": "integer", "N": "decimal(30,30)"}})
    assert pair.target.rows("t") == [(12345, Decimal(long))]


@pytest.mark.slow
def test_clickhouse_reads_the_same_rows(lake):
    lake.source.run(
        "CREATE TABLE t (id bigint PRIMARY KEY, n numeric, v text, at timestamptz, d date)",
        f"INSERT INTO t SELECT g, {WIDEST} - g, 'é' || g, '2024-06-01 12:00:00.000001Z',"
        " '2024-02-29' FROM generate_series(1, 20) g",
    )
    lake.install("t")
    for number in range(1, 8):  # past a checkpoint
        lake.source.run(f"DELETE FROM t WHERE id = {number}", "UPDATE t SET n = n - 1")
        lake.drain()
    lake.source.run("ALTER TABLE t ADD extra integer", "UPDATE t SET extra = 1 WHERE id = 20")
    lake.catch_up()
    columns = "id, toString(n), v, toString(at, 'UTC'), toString(d), extra"
    found = lake.target.by_clickhouse("t", f"SELECT {columns} FROM {{}} WHERE id > 18 ORDER BY id")
    rest = ["2024-06-01 12:00:00.000001", "2024-02-29"]
    assert found == [
        [number, n, f"é{number}", *rest, extra]
        for number, n, extra in lake.source.rows("t WHERE id > 18", "id, n::text, extra")
    ]
    assert lake.target.by_clickhouse("t", "SELECT count() FROM {}") == [[13]]
