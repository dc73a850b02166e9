"""A value arrives in MySQL exactly, or its row and column are named."""

from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest

from airflow_provider_repl.demo.postgres import default_version
from airflow_provider_repl.errors import BadRow, PermanentError
from tests.support.edges import AWKWARD, UUID, assert_edges_survive, assert_set_aside

pytestmark = pytest.mark.only(sources=["postgres"], targets=["mariadb", "mysql"])

FIRST, LAST = datetime.min, datetime.max
EDGES = {
    "boolean": [("t", 1), ("f", 0)],
    "smallint": [("-32768", -32768), ("32767", 32767)],
    "bigint": [(str(n), n) for n in (-(2**63), 2**63 - 1)],
    "numeric(65, 30)": [(t, Decimal(t)) for t in ("9" * 35 + "." + "9" * 30, "-1e-30")],
    "real": [("3.4028235e38", 3.4028235e38), ("0.1", 0.1), ("1e-45", 1e-45)],
    "float8": [(repr(n), n) for n in (1.7976931348623157e308, 5e-324, 0.1 + 0.2)],
    "char(3)": [("a", "a")],
    "varchar(40)": [(t, t) for t in ("", "\\N", "NULL", "'\\N'", AWKWARD)],
    "text": [(t, t) for t in ("", "\\", "😀" * 70_000)],
    "bytea": [("\\x", b""), ("\\x" + bytes(range(256)).hex(), bytes(range(256)))],
    "date": [
        ("0001-01-01", date.min),
        ("9999-12-31", date.max),
        ("1582-10-10", date(1582, 10, 10)),
    ],
    "time": [("24:00", timedelta(days=1)), ("0:0:0.000001", timedelta(microseconds=1))],
    "timestamp": [(str(moment), moment) for moment in (FIRST, LAST)],
    "timestamptz": [("2040-01-01 05:00+09", datetime(2039, 12, 31, 20))],
    "interval": [("1 year -2 days 0.5 s", "P1Y-2DT0.5S")],
    "uuid": [(UUID.upper(), UUID)],
    "jsonb": [('{"n": 0.10000000000000000000001}',) * 2, ("null", "null")],
    "integer[]": [("{1,NULL}", "{1,NULL}")],
}
if default_version() >= 15:
    EDGES["numeric(3, -2)"] = [("99900", 99900)]
    EDGES["numeric(2, 5)"] = [("0.00099", Decimal("0.00099"))]


def test_edge_values_survive_a_load_a_drain_and_a_verify(pair):
    assert_edges_survive(pair, EDGES)


def test_every_kind_of_key_finds_its_row(pair):
    pair.source.run(
        "CREATE TABLE t (a bytea, b timestamptz, c uuid, d numeric, e real, f text, v integer,"
        " PRIMARY KEY (a, b, c, d, e, f))",
        f"INSERT INTO t SELECT '\\x0027ff', '2024-06-01 12:00:00.5+02', '{UUID}',"
        " 9007199254740992 + n, 0.1, 'é ', n FROM generate_series(0, 2) n",
    )
    pair.install("t")
    pair.source.run("DELETE FROM t WHERE v = 0", "UPDATE t SET v = 7 WHERE v = 1")
    pair.drain()
    assert pair.target.rows("t", "v") == [(2,), (7,)]
    pair.target.run("UPDATE t SET v = 0 WHERE v = 7")
    assert pair.verify(repair=True).total == 1
    assert pair.target.rows("t", "v") == [(2,), (7,)]


@pytest.mark.only(sources=["postgres", "oracle"])
@pytest.mark.keep_pairs("oracle-mariadb", "oracle-mysql")
def test_digits_are_kept_or_the_row_is_named_unless_a_type_was_chosen(pair):
    number = {"postgres": "numeric", "oracle": "NUMBER"}[pair.source.dialect]
    pair.source.run(f"CREATE TABLE t (id numeric(19) PRIMARY KEY, n {number})")
    pair.install("t")
    exact = [(2**53, Decimal("1e-25")), (2**53 + 1, Decimal("987654321098765.43"))]
    pair.source.insert("t", *exact)
    pair.drain()
    assert pair.target.rows("t") == exact

    pair.source.insert("t", (3, Decimal("0.12345678901234567890123456789012345678")))
    with pytest.raises(BadRow, match=r"(?i)key \(id=3\), column n: the value has more digits"):
        pair.drain()
    pair.configure({"name": "t", "types": {"n": "decimal(65, 30)"}})
    pair.catch_up()
    assert pair.target.rows("t") == [(3, Decimal("0.123456789012345678901234567890")), *exact]


def test_what_mysql_has_no_value_for_is_set_aside_by_row_and_column(pair):
    pair.source.run("CREATE TABLE t (id integer PRIMARY KEY, f float8, n numeric, ts timestamptz)")
    unfit = [("f", "NaN"), ("f", "-Infinity"), ("n", "NaN"), ("n", "1e35"), ("ts", "infinity")]
    unfit += [("ts", "0001-12-31 BC"), ("ts", "10000-01-01")]
    assert_set_aside(pair, unfit)


def test_a_users_column_alters_nothing_in_silence(pair):
    unfit = {
        "latin": ("text", "varchar(9) CHARACTER SET latin1", "表"),
        "three": ("text", "varchar(9) CHARACTER SET utf8mb3", "😀"),
        "padded": ("text", "char(9)", "a "),
        "tiny": ("text", "tinytext", "é" * 128),
        "fixed": ("bytea", "binary(4)", "\\x01"),
        "whole": ("timestamp", "datetime", "2024-06-01 12:00:00.6"),
        "stamp": ("timestamptz", "timestamp NULL", "1969-12-31 23:00Z"),
        "positive": ("integer", "int unsigned", "-1"),
        "single": ("float8", "float", "0.123456789"),
    }
    for place, side in enumerate((pair.source, pair.target)):
        columns = ", ".join(f'"{name}" {types[place]}' for name, types in unfit.items())
        side.run(f"CREATE TABLE t (id integer PRIMARY KEY, {columns})")
    assert_set_aside(pair, [(name, value) for name, (*_, value) in unfit.items()])


def test_auto_increment_makes_up_no_value(pair):
    pair.source.run("CREATE TABLE t (id integer PRIMARY KEY, n integer)")
    pair.target.run("CREATE TABLE t (id integer PRIMARY KEY, n integer AUTO_INCREMENT UNIQUE)")
    pair.source.insert("t", (1, 0))
    pair.install("t")
    pair.source.insert("t", (2, None))
    with pytest.raises(BadRow, match=r"key \(id=2\), column n: the column cannot be NULL"):
        pair.drain()
    assert pair.target.rows("t") == [(1, 0)]


@pytest.mark.only(targets=["mysql"])
def test_mysqls_json_takes_only_numbers_that_it_keeps(pair):
    pair.source.run("CREATE TABLE t (id integer PRIMARY KEY, j jsonb)")
    pair.source.insert("t", (1, '{"b": [1.5, "é"], "a": 18446744073709551615}'))
    pair.install({"name": "t", "types": {"j": "json"}})
    assert pair.verify().differences == []
    pair.source.insert("t", (2, "[0.10000000000000000000001]"))
    with pytest.raises(BadRow, match=r"key \(id=2\), column j"):
        pair.drain()


def test_keys_that_a_collation_would_merge_stay_apart_or_are_refused(pair):
    rows = [("E", 2), ("e", 1), ("e ", 4), ("é", 3)]
    pair.source.run("CREATE TABLE t (k varchar(9) PRIMARY KEY, v integer)")
    pair.target.run(
        f"ALTER DATABASE {pair.target.schema} COLLATE utf8mb4_general_ci",
        "CREATE TABLE loose (k varchar(9) PRIMARY KEY, v integer)",
        "CREATE TABLE padded (k varchar(9) COLLATE utf8mb4_bin PRIMARY KEY, v integer)",
    )
    with pytest.raises(PermanentError, match="could merge two keys"):
        pair.install({"name": "t", "target_table": "loose"})
    pair.install("t")
    pair.source.insert("t", *rows)
    pair.drain()
    assert pair.target.rows("t") == rows
    assert pair.verify().differences == []
    with pytest.raises(BadRow, match=r"key \(k=e \), column k: the value ends in a blank"):
        pair.install({"name": "t", "target_table": "padded"}, name="other")


def test_a_change_of_letter_case_reaches_a_column_that_ignores_it(pair):
    pair.source.run("CREATE TABLE t (id integer PRIMARY KEY, v varchar(9))")
    pair.target.run("CREATE TABLE t (id int PRIMARY KEY, v varchar(9) COLLATE utf8mb4_general_ci)")
    pair.source.insert("t", (1, "bob"), (2, "bob"))
    pair.install("t")
    pair.source.run("UPDATE t SET v = 'Bob' WHERE id = 1", "UPDATE t SET v = 'bob ' WHERE id = 2")
    pair.drain()
    assert pair.target.rows("t") == [(1, "Bob"), (2, "bob ")]


def test_a_char_is_found_without_its_blanks_and_a_varchar_made_earlier_keeps_working(pair):
    pair.source.run(
        "CREATE TABLE t (code char(4) PRIMARY KEY, status char(4))",
        "INSERT INTO t VALUES ('a', 'NEW'), (E'a\\t', ''), ('b', 'NEW')",
        "CREATE TABLE old AS TABLE t; ALTER TABLE old ADD PRIMARY KEY (code)",
    )
    as_released = f"varchar(4) COLLATE {pair.configure('t').target.definitions.collation}"
    pair.target.run(f"CREATE TABLE old (code {as_released} PRIMARY KEY, status {as_released})")
    pair.install("t", "old")
    for name in ("t", "old"):
        pair.source.run(
            f"DELETE FROM {name} WHERE code = 'b'", f"UPDATE {name} SET code = 'c' WHERE code = 'a'"
        )
    pair.drain()
    assert pair.target.rows("t WHERE status = 'NEW' AND code = 'c'") == [("c", "NEW")]
    assert pair.target.rows("old") == [("a\t  ", "    "), ("c   ", "NEW ")]
    pair.target.run(f"ALTER TABLE old MODIFY status {as_released.removeprefix('var')}")
    pair.source.run("UPDATE old SET status = 'NEW'")
    pair.drain()
    assert len(pair.target.rows("old WHERE status = 'NEW'")) == 2
    assert [pair.verify(name).differences for name in ("t", "old")] == [[], []]
