"""Every type arrives exactly, as a value and as a key, whatever the sessions' settings are."""

import subprocess

import pytest

from airflow_provider_repl.demo.postgres import default_version, program
from airflow_provider_repl.errors import BadRow, NeedsResync, PermanentError
from airflow_provider_repl.replication.backfill import backfill

# None of these is on the search path, on either side.
DEFINITIONS = """
    CREATE SCHEMA kit;
    CREATE EXTENSION citext SCHEMA kit;
    CREATE EXTENSION hstore SCHEMA kit;
    CREATE EXTENSION ltree SCHEMA kit;
    CREATE TYPE kit.mood AS ENUM ('sad', 'it''s \\ ok', 'Happy');
    CREATE DOMAIN kit.price AS numeric(6, 2) CHECK (VALUE >= 0);
    CREATE DOMAIN kit.temper AS kit.mood;
    CREATE TYPE kit.span AS RANGE (subtype = float8, multirange_type_name = kit.spans);
    CREATE TYPE kit.visit AS (day date, moods kit.mood[], "paid, in all" kit.price);
"""
ODD_SETTINGS = {
    "DateStyle": "SQL, DMY",
    "IntervalStyle": "sql_standard",
    "TimeZone": "Asia/Kolkata",
    "bytea_output": "escape",
    "extra_float_digits": "-5",
    "xmloption": "document",
}

# Three values of each type, in any order.
BUILT_IN = {
    "smallint": ("-32768", "0", "32767"),
    "integer": ("-2147483648", "0", "2147483647"),
    "bigint": ("9007199254740993", "9007199254740992", "-9223372036854775808"),
    "numeric": ("NaN", "0.1234567890123456789012345678901234567891", "-Infinity"),
    "numeric(5, 2)": ("1.5", "NaN", "-999.99"),
    "real": ("NaN", "1.0000001", "1e-45"),
    "double precision": ("-Infinity", "0.30000000000000004", "-0"),
    "money": ("-92233720368547758.08", "0.01", "1000"),
    "text": ("", "\\N", "\t\n\r\b\\.\n'表😀"),
    "varchar(3)": ("e", "E", "e "),
    "char(3)": ("", "a", " b"),
    "bpchar": ("a  ", "b", " c "),
    '"char"': ("a", "\\", "\\377" if default_version() >= 15 else "~"),
    "name": ("", "a b", "é"),
    "bytea": ("", "\\x00ff5c0a", "\\x00"),
    "date": ("infinity", "0044-03-15 BC", "2024-02-03"),
    "time": ("24:00", "00:00:00.000001", "12:00"),
    "timetz": ("12:00+05:30", "06:30+00", "24:00-15:59"),
    "timestamp(3)": ("-infinity", "2024-02-03 04:05:06.789", "294276-12-31 23:59:59"),
    "timestamptz": ("infinity", "2024-02-03 04:05:06.000007+02", "1800-01-01 00:00+00 BC"),
    "interval": ("P-1Y-2M3DT-4H-0.000001S", "P-1DT1H", "P178000000Y"),
    "interval day to minute": ("P1DT2H3M", "P-1DT-1M", "PT0S"),
    "uuid": tuple(f"{n}0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11" for n in "0aF"),
    "jsonb": ('{"a": 1.10, "b": "\\n"}', "null", "[1e400]"),
    "inet": ("10.0.0.1", "10.0.0.1/8", "::1"),
    "cidr": ("10/8", "10.0.0.1/32", "2001:db8::/32"),
    "macaddr": ("08:00:2b:01:02:03", "00:00:00:00:00:00", "ff:ff:ff:ff:ff:ff"),
    "macaddr8": ("08:00:2b:01:02:03", "00:00:00:00:00:00:00:00", "ff:ff:ff:ff:ff:ff:ff:ff"),
    "bit(3)": ("000", "101", "111"),
    "varbit": ("", "0", "00"),
    "oid": ("0", "1", "4294967295"),
    "regtype": ("integer", "text[]", "date"),
    "tid": ("(0,1)", "(0,2)", "(4294967295,65535)"),
    "xid8": ("3", "4", "18446744073709551615"),
    "pg_lsn": ("0/0", "16/B374D848", "FFFFFFFF/FFFFFFFF"),
    "tsvector": ("", "a:1A 'b c':2", "fat"),
    "tsquery": ("a & !b", "a <2> b:*", "c"),
    "integer[]": ("{}", "[0:1]={1,NULL}", "{{1,2},{3,4}}"),
    "varchar(4)[]": ('{"NULL",NULL}', '{"a,\\"b"}', '{""}'),
    "timestamptz[]": ("{infinity}", '{"2024-02-03 04:05+02"}', "{}"),
    "int4range": ("empty", "[1,5]", "(,)"),
    "numrange": ("[1.0,2.00)", "(,0]", "empty"),
    "tstzrange": ("[2024-02-03 04:05+02,infinity]", "(,2024-01-02Z)", "empty"),
    "datemultirange": ("{}", "{[2024-02-03,2024-03-04),[2025-01-01,)}", "{(,)}"),
}
DEFINED = {
    "kit.mood": ("sad", "it's \\ ok", "Happy"),
    "kit.mood[]": ("{}", "{sad,NULL}", "{Happy}"),
    "kit.price": ("0", "1.5", "9999.99"),
    "kit.price[]": ("{}", "{1.5}", "{1,2}"),
    "kit.temper": ("sad", "it's \\ ok", "Happy"),
    "kit.span": ("[0.1,0.30000000000000004)", "empty", "(,1]"),
    "kit.spans": ("{}", "{[1,2),[3,4)}", "{(,0)}"),
    "kit.visit": ('(2024-02-03,"{sad,Happy}",1.5)', "(,,)", "(infinity,{},)"),
    "kit.visit[]": ('{"(2024-02-03,{sad},1)"}', "{NULL}", "{}"),
    "kit.citext": ("Bob", "alice", "É"),
    "kit.hstore": ('a=>NULL,"b c"=>"\\""', "", "a=>1"),
    "kit.ltree": ("a.b", "a", ""),
}
# No index can hold these.
UNORDERED = {
    "boolean": ("t", "f", None),  # it can, but lacks a third value
    "json": ('{"b": 1,  "b": 2}', '"\\u0000"', "null"),
    "jsonpath": ("$.a[*] ? (@ > 1)", "strict $", "$.b"),
    "xml": ("<a b='1'/>", "text <b/> beside", ""),
    "point": ("(0.1,0.30000000000000004)", "(NaN,Infinity)", "(0,0)"),
    "line": ("{1,2,3}", "{0,1,0}", "{1,0,0.1}"),
    "lseg": ("[(0,0),(1,1)]", "[(1,1),(0,0)]", "[(0,0),(0,0)]"),
    "box": ("(1,1),(0,0)", "(2,2),(1,1)", "(0,0),(0,0)"),
    "box[]": ("{(1,1),(0,0);(2,2),(1,1)}", "{}", "{NULL}"),
    "path": ("[(0,0),(1,1)]", "((0,0),(1,1))", "((0,0))"),
    "polygon": ("((0,0),(1,1),(1,0))", "((1,1),(1,0),(0,0))", "((0,0))"),
    "circle": ("<(0,0),1>", "<(1,1),1>", "<(0,0),0>"),
    "xid": ("3", "4", "4294967295"),
    "pg_snapshot": ("10:20:10,14", "1:1:", "3:4:"),
}
RESPELLED = {
    "numeric": ("1.0", "1.00"),
    "double precision": ("0", "-0"),
    "interval": ("P1D", "PT24H"),
    "bpchar": ("a", "a "),
    "jsonb": ("1.0", "1.00"),
    "kit.citext": ("bob", "Bob"),
}
if default_version() >= 15:
    BUILT_IN["numeric(3, -2)"] = ("100", "0", "99900")
# conda-forge builds some versions without ICU.
if "--with-icu" in subprocess.check_output([program("pg_config"), "--configure"], text=True):
    DEFINITIONS += """CREATE COLLATION kit.caseless
        (provider = icu, locale = 'und-u-ks-level2', deterministic = off)"""
    DEFINED["text COLLATE kit.caseless"] = ("Bob", "alice", "É")
    RESPELLED["text COLLATE kit.caseless"] = ("bob", "Bob")
EVERY = BUILT_IN | DEFINED | UNORDERED


def literal(value):
    return "NULL" if value is None else "'" + value.replace("'", "''") + "'"


def spelled(database, table, columns):
    """Each value as its type's own output function gives it, under the same settings."""
    texts = ", ".join(f"num_nulls({column}), concat({column})" for column in columns)
    settings = [f"SET {name} = '{value}'" for name, value in ODD_SETTINGS.items()]
    return sorted(
        database.run(*settings, "SET extra_float_digits = 3", f"SELECT {texts} FROM {table}")
    )


@pytest.fixture
def typed(pg):
    pg.source.run(DEFINITIONS)
    for name, value in ODD_SETTINGS.items():
        pg.source.run(f"ALTER DATABASE {pg.source.name} SET {name} = '{value}'")
    return pg


def write(database, *statements):
    database.run("SET xmloption = content", *statements)


@pytest.mark.parametrize("mode", ["mirror", "history"])
def test_values(typed, mode):
    names = [f"c{n}" for n in range(len(EVERY))]
    columns = ", ".join(f"{name} {type_}" for name, type_ in zip(names, EVERY, strict=True))
    rows = [", ".join(map(literal, row)) for row in zip(*EVERY.values(), strict=True)]
    typed.source.run(f"CREATE TABLE t (id integer PRIMARY KEY, {columns})")
    write(typed.source, *(f"INSERT INTO t VALUES ({n}, {row})" for n, row in enumerate(rows)))
    typed.install({"name": "t", "mode": mode}, target={"schema": "copy"})
    write(typed.source, *(f"INSERT INTO t VALUES (1{n}, {row})" for n, row in enumerate(rows)))
    typed.source.run("INSERT INTO t VALUES (20)")
    if mode == "mirror":
        write(typed.source, f"UPDATE t SET ({', '.join(names)}) = ({rows[1]}) WHERE id = 0")
    typed.drain()
    assert spelled(typed.target, "copy.t", names) == spelled(typed.source, "t", names)
    if mode == "mirror":
        assert typed.verify().total == 0
        (delivery,) = typed.resync()
        assert (delivery.written, delivery.removed) == (0, 0)

    declared = """
        SELECT replace(format_type(atttypid, atttypmod), 'copy.', 'kit.') FROM pg_attribute
        WHERE attrelid = '{}'::regclass AND attname ~ '^c[0-9]' ORDER BY attnum"""
    ours = typed.source.run(declared.format("t"))
    theirs = typed.target.run(declared.format("copy.t"))
    assert {a: b for (a,), (b,) in zip(ours, theirs, strict=True) if a != b} == {
        "kit.price": "numeric(6,2)",
        "kit.price[]": "numeric(6,2)[]",
        "kit.temper": "kit.mood",
    }


def cases(types, quick):
    return [pytest.param(t, marks=() if t in quick else pytest.mark.slow) for t in types]


@pytest.mark.parametrize(
    "type_", cases(BUILT_IN | DEFINED, ["timestamptz", "kit.temper", "kit.price[]", "kit.ltree"])
)
def test_keys(typed, type_):
    first, second, third = map(literal, EVERY[type_])
    source, target = typed.source, typed.target
    source.run(
        f"CREATE TABLE t (k {type_} PRIMARY KEY, n integer)",
        f"CREATE TABLE twins (k {type_})",
        f"INSERT INTO t VALUES ({first}, 1), ({second}, 2)",
        f"INSERT INTO twins VALUES ({first}), ({first}), ({second}), (NULL)",
    )
    typed.install("t", "twins", target={"schema": "copy"}, chunk_rows=1)
    source.run(
        f"UPDATE t SET k = {third} WHERE n = 1",
        "UPDATE t SET n = 3 WHERE n = 2",
        f"UPDATE twins SET k = {third} WHERE ctid IN ('(0,1)', '(0,4)')",
    )
    typed.drain()
    assert spelled(target, "copy.t", "kn") == spelled(source, "t", "kn")
    assert spelled(target, "copy.twins", "k") == spelled(source, "twins", "k")

    target.run(f"INSERT INTO copy.t VALUES ({first}, 9)", "DELETE FROM copy.t WHERE n = 3")
    assert typed.verify(repair=True).total == 2
    target.run("UPDATE copy.t SET n = 0 WHERE n = 1")
    backfill(typed.link, typed.table(), "n", "1", "1")
    assert spelled(target, "copy.t", "kn") == spelled(source, "t", "kn")


def test_a_key_that_is_spelled_anew_but_stays_equal_arrives(typed):
    tables = {f"t{n}": each for n, each in enumerate(RESPELLED.items())}
    for name, (type_, (old, _)) in tables.items():
        typed.source.run(
            f"CREATE TABLE {name} (k {type_} PRIMARY KEY)", f"INSERT INTO {name} VALUES ('{old}')"
        )
    typed.install(*tables)
    typed.source.run(*(f"UPDATE {name} SET k = '{new}'" for name, (_, (_, new)) in tables.items()))
    typed.drain()
    for name in tables:
        assert spelled(typed.target, name, "k") == spelled(typed.source, name, "k")


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("text", "boolean"),  # y, yes
        ("text", "numeric"),  # 1.0, 1.00
        ("text", "numeric(5, 2)"),
        ("text", "timestamp"),  # with midnight and without
        ("text", "interval"),  # 1 day, 24 hours
        ("text", "jsonb"),
        ("text", "macaddr"),
        ("numeric(9, 4)", "money"),
        ("text[]", "integer[]"),
        ("interval day to second", "interval day"),
        ("jsonb", "citext"),
    ],
)
def test_a_type_that_would_read_two_keys_as_one_is_refused(pg, source, target):
    pg.source.run(f"CREATE TABLE t (k {source} PRIMARY KEY)")
    pg.target.run("CREATE EXTENSION citext")
    with pytest.raises(PermanentError, match="could merge two keys"):
        pg.install({"name": "t", "types": {"k": target}})
    pg.install("t")  # the refusal has left no table in the way


def test_a_keyless_table_is_told_how_to_keep_such_a_type(pg):
    pg.source.run("CREATE TABLE t (n int, flag char)", "INSERT INTO t VALUES (1, 'Y'), (1, 'y')")
    pg.target.run("CREATE TABLE t (n int, flag boolean)")
    with pytest.raises(PermanentError, match=r"no key\. Name its type under `types`"):
        pg.install("t")
    pg.install({"name": "t", "types": {"flag": "boolean"}})
    pg.source.run("DELETE FROM t WHERE flag = 'y'")
    pg.drain()
    assert pg.target.rows("t") == [(1, True)]


def test_a_rejected_spelling_is_not_taken_for_its_twin(pg):
    pg.source.run("CREATE TABLE t (k text PRIMARY KEY, v int)", "INSERT INTO t VALUES ('7', 1)")
    pg.install({"name": "t", "types": {"k": "integer"}, "on_bad_row": "quarantine"})
    pg.source.insert("t", ("7.0", 2))
    pg.drain()
    pg.source.run("UPDATE t SET v = 3 WHERE k = '7'")
    pg.drain()
    assert pg.target.rows("t") == [(7, 3)]
    assert list(map(str, pg.verify().differences)) == ["missing (k=7.0): k"]
    assert [each.key for each in pg.status().quarantined] == [{"k": "7.0"}]


@pytest.mark.parametrize("twin", ["0.0", "-0", "00", " 0"])
@pytest.mark.parametrize("type_", ["integer", "numeric(9)"])
def test_a_text_key_that_becomes_a_number_has_one_spelling(pg, type_, twin):
    pg.source.run(
        "CREATE TABLE t (k text PRIMARY KEY, v text)",
        "INSERT INTO t VALUES ('0', 'zero'), ('-10', 'less')",
    )
    pg.install({"name": "t", "types": {"k": type_}})
    pg.source.insert("t", (twin, "twin"))
    with pytest.raises(BadRow, match="column k: the value would be spelled differently"):
        pg.drain()
    pg.source.run("DELETE FROM t WHERE v = 'twin'")
    pg.drain()
    assert pg.target.rows("t") == [(-10, "less"), (0, "zero")]


@pytest.mark.parametrize(
    ("type_", "value"),
    [("timestamp", "2024-06-01 12:00"), ("timetz", "12:00+02"), ("text", "2024-06-01 12:00")],
)
def test_a_time_column_drops_no_date_or_zone_unless_it_was_chosen(pg, type_, value):
    pg.source.run(f"CREATE TABLE t (k int PRIMARY KEY, v {type_})")
    pg.target.run("CREATE TABLE t (k int PRIMARY KEY, v time)")
    pg.install("t")
    pg.source.run(f"INSERT INTO t VALUES (1, '{value}')")
    with pytest.raises(BadRow, match="column v: the value is not a plain time of day"):
        pg.drain()
    pg.install({"name": "t", "target_table": "chosen", "types": {"v": "time"}}, name="other")
    assert pg.target.rows("chosen", "v::text") == [("12:00:00",)]


def test_a_target_table_may_use_domains_of_its_own(typed):
    table = "CREATE TABLE t (k kit.temper, p kit.price[], v kit.price, PRIMARY KEY (k, p))"
    typed.target.run(DEFINITIONS, table)
    typed.source.run(table, "INSERT INTO t VALUES ('sad', '{1}', 1), ('Happy', '{2}', 2)")
    typed.install("t")
    typed.source.run("UPDATE t SET v = 3", "DELETE FROM t WHERE p = '{1}'")
    typed.drain()
    assert typed.target.rows("t", "k::text, v") == [("Happy", 3)]


def test_a_new_enum_label_takes_its_place_on_the_target(typed):
    typed.source.run("CREATE TABLE t (k kit.mood PRIMARY KEY, v kit.visit)")
    typed.install({"name": "t", "on_gap": "fail"})
    typed.source.run("ALTER TYPE kit.mood ADD VALUE 'glad' BEFORE 'Happy'")
    typed.source.run("INSERT INTO t VALUES ('Happy', NULL), ('glad', '(,{glad},)')")
    typed.drain()
    assert typed.target.run("SELECT k::text, v::text FROM t ORDER BY t.k") == [
        ("glad", "(,{glad},)"),
        ("Happy", None),
    ]


@pytest.mark.parametrize(
    ("mode", "expected"), [("mirror", ["blue"]), ("history", ["blue", "sad"])], ids=str
)
def test_an_enum_label_is_renamed_while_the_log_holds_it(typed, mode, expected):
    typed.source.run("CREATE TABLE t (k kit.mood PRIMARY KEY)")
    typed.install({"name": "t", "mode": mode})
    typed.source.run("INSERT INTO t VALUES ('sad')")
    typed.source.run("ALTER TYPE kit.mood RENAME VALUE 'sad' TO 'blue'")
    typed.catch_up()
    assert [k for (k,) in typed.target.rows("t", "k::text")] == expected


def test_a_text_column_becomes_an_enum(typed):
    typed.source.run(
        "CREATE TABLE t (id integer PRIMARY KEY, v varchar(9))", "INSERT INTO t VALUES (1, 'sad')"
    )
    typed.install({"name": "t", "on_gap": "fail"})
    typed.source.run("ALTER TABLE t ALTER v TYPE kit.mood USING v::kit.mood")
    typed.source.run("INSERT INTO t VALUES (2, 'Happy')")
    typed.catch_up()
    assert typed.target.rows("t", "id, v::text") == [(1, "sad"), (2, "Happy")]


@pytest.mark.parametrize(("old", "new"), [("bigint", "smallint"), ("numeric(9)", "numeric(3)")])
def test_a_key_is_narrowed_while_the_log_holds_a_value_that_no_longer_fits(pg, old, new):
    pg.source.run(f"CREATE TABLE t (k {old} PRIMARY KEY)", "INSERT INTO t VALUES (1), (99999)")
    pg.install("t")
    pg.source.run("DELETE FROM t WHERE k > 1", f"ALTER TABLE t ALTER k TYPE {new}")
    with pytest.raises(NeedsResync, match="could lose data"):
        pg.catch_up()
    pg.resync()
    assert pg.target.rows("t") == [(1,)]


def test_a_backfill_does_not_cut_its_bounds_to_the_columns_length(pg):
    pg.source.run("CREATE TABLE t (k char(2) PRIMARY KEY)", "INSERT INTO t VALUES ('ab'), ('b')")
    pg.install("t")
    pg.target.run("DELETE FROM t WHERE k = 'ab'")
    backfill(pg.link, pg.table(), "k", "abc", None)
    assert pg.target.rows("t") == [("b ",)]


def test_an_enum_label_gives_its_name_to_a_new_one(typed):
    typed.source.run(
        "CREATE TABLE t (id integer PRIMARY KEY, v kit.mood[])",
        "INSERT INTO t VALUES (1, '{Happy}')",
    )
    typed.install({"name": "t", "on_gap": "fail"})
    typed.source.run(
        "ALTER TYPE kit.mood RENAME VALUE 'Happy' TO 'glad'",
        "ALTER TYPE kit.mood ADD VALUE 'Happy'",
    )
    typed.catch_up()
    assert typed.target.rows("t", "v::text") == [("{glad}",)]
