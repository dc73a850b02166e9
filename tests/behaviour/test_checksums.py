"""The databases' checksums agree on equal rows, and never miss the least difference."""

import math
import random
from datetime import date, datetime, timedelta
from decimal import Decimal
from uuid import UUID

import pytest

from airflow_provider_repl.model.checksums import BUCKET_ROWS
from airflow_provider_repl.model.records import Chunk
from airflow_provider_repl.replication.table.comparison import Comparison
from airflow_provider_repl.replication.table.replica import Replica
from tests.support.database import SQL_TARGETS

chance = random.Random(15)
MICROSECOND = timedelta(microseconds=1)


def some(count, make, nudge):
    return [(value, nudge(value)) for value in (make() for _ in range(count))]


def numbers(digits, scale):
    step = Decimal(1).scaleb(-scale)

    def make():
        return chance.randrange(-(limit := 10 ** chance.randint(1, digits) - 1), limit) * step

    edges = [(0, step), (step, -step), (10, 1), (100, 10), (-1, 1)]
    return [(f"{Decimal(a):f}", f"{Decimal(b):f}") for a, b in edges + some(3, make, step.__add__)]


def texts():
    def make():
        return "".join(chance.choices("aB ,\"'\\\t%:é€😀", k=chance.randint(1, 8))) + "x"

    edges = [("a", "A"), ("a", "a "), ("a", " a"), ("é", "e\u0301"), ('"', '""'), (",", '","')]
    return quoted(edges + some(3, make, lambda text: text[1:] + "y"))


def moments(step):
    def make():
        return datetime(2000, 1, 1) + chance.randrange(timedelta(9000) // step) * step

    midnight = datetime(2020, 10, 10)
    edges = [(midnight, midnight + step), (midnight + 10 * step, midnight + 100 * step)]
    return [(str(a), str(b)) for a, b in edges + some(2, make, lambda moment: moment + step)]


def quoted(pairs, template="'{}'"):
    return [tuple(template.format(str(v).replace("'", "''")) for v in pair) for pair in pairs]


BYTES = [("00", "0000"), ("00", "01"), ("61", "41"), ("6120", "61")]
SHARED = {
    "smallint": numbers(4, 0),
    "numeric(18)": numbers(18, 0),
    "numeric(20, 6)": numbers(20, 6),
    "varchar(40)": texts(),
    "char(4)": quoted([("a", "b"), (" a", "a"), (" ", "a")]),
}
TYPES = {
    "postgres": {
        **SHARED,
        "numeric": numbers(25, 10),
        "boolean": [("true", "false")],
        "text": [*texts(), ("repeat('x', 900)", "repeat('x', 901)")],
        "bytea": quoted(BYTES, "'\\x{}'"),
        "date": quoted([(date(2020, 10, 10), date(2020, 10, 1)), (date(1, 1, 1), date(1, 1, 2))]),
        "timestamp": quoted(moments(MICROSECOND)),
        "timestamptz": quoted(moments(MICROSECOND), "'{}+02'"),
        "time": quoted([("00:00:00", "00:00:00.000001"), ("10:00:00.1", "10:00:00.01")]),
        "uuid": quoted(
            some(2, lambda: UUID(int=chance.getrandbits(128)), lambda u: UUID(int=u.int ^ 1))
        ),
        "interval": quoted([("1 day", "1 day 0.000001 s"), ("1 mon", "30 days")]),
        "jsonb": quoted([('{"a": 1}', '{"a": "1"}'), ("null", "[]")]),
        "integer[]": quoted([("{1,2}", "{12}"), ("{}", "{NULL}")]),
    },
    "oracle": {
        **SHARED,
        "NUMBER": numbers(25, 10),
        "NVARCHAR2(40)": quoted([("a", "A"), ("é", "e")]),
        "CLOB": quoted([("a", "a "), ("x" * 999, "x" * 1000)]),
        "RAW(8)": quoted(BYTES, "HEXTORAW('{}')"),
        "BLOB": quoted(BYTES[:2], "HEXTORAW('{}')"),
        "DATE": quoted(moments(timedelta(seconds=1)), "TIMESTAMP '{}'"),
        "TIMESTAMP": quoted(moments(MICROSECOND), "TIMESTAMP '{}'"),
        "TIMESTAMP WITH TIME ZONE": quoted(moments(MICROSECOND), "TIMESTAMP '{} +02:00'"),
    },
}
FLOATS = some(
    12,
    lambda: chance.uniform(-9, 9) * 10 ** chance.randint(-20, 20),
    lambda v: math.nextafter(v, 0),
)


def equal_rows(pair):
    """The ids of the rows that the checksums call equal, as each has a bucket to itself."""
    comparison = Comparison(Replica.loaded(pair.link, pair.table()))
    assert comparison.recipes
    ours, theirs = (
        side.sums([Chunk(0)], recipe, 9973)
        for side, recipe in zip(
            (comparison.source, comparison.target), comparison.recipes, strict=True
        )
    )
    assert ours.keys() == theirs.keys()
    return {label // BUCKET_ROWS for label in ours if ours[label] == theirs[label]}


def play(pair, types, changes):
    """Load each change's first row, and then give the source its second. Return the first rows
    that the checksums took for different.
    """
    columns = {name: f"c{n}" for n, name in enumerate(types)}
    listed = ", ".join(f"{columns[name]} {types[name]}" for name in types)
    pair.source.run(f"CREATE TABLE t (id integer PRIMARY KEY, {listed})")

    def fill(side):
        pair.source.run(
            "DELETE FROM t",
            *(
                f"INSERT INTO t (id, {', '.join(map(columns.get, change[side]))})"
                f" VALUES ({n * BUCKET_ROWS}, {', '.join(change[side].values())})"
                for n, change in enumerate(changes)
            ),
        )

    fill(0)
    pair.install("t")
    matched = equal_rows(pair)
    fill(1)
    assert [changes[n] for n in equal_rows(pair)] == []
    return [change[0] for n, change in enumerate(changes) if n not in matched]


@pytest.mark.only(targets=SQL_TARGETS)
def test_equal_values_match_and_the_least_change_does_not(pair):
    types = TYPES[pair.source.dialect]
    changes = [({name: a}, {name: b}) for name, pairs in types.items() for a, b in pairs]
    changes += [({name: pairs[0][0]}, {name: "NULL"}) for name, pairs in types.items()]
    changes += [
        ({"varchar(40)": a, "next": b}, {"varchar(40)": c, "next": d})
        for a, b, c, d in quoted([("ab", "c", "a", "bc"), ('a","b', "c", "a", 'b","c')])
    ]
    changes += [({"varchar(40)": "'a'"}, {"next": "'a'"})]
    if "oracle" not in (pair.source.dialect, pair.target.dialect):
        changes += [({name: "''"}, {name: "NULL"}) for name in ("text", "bytea")]
    ordered = {"varchar(40)": "varchar(40)", "next": "varchar(40)"} | {name: name for name in types}
    unmatched = {name for row in play(pair, ordered, changes) for name in row}
    # Db2 gives some values of a DECFLOAT an exponent.
    assert unmatched <= ({"numeric", "NUMBER"} if pair.target.dialect == "db2" else set())


@pytest.mark.only(sources=["postgres"], targets=["postgres", "mariadb", "mysql"])
def test_neighbouring_floats_never_match(pair):
    changes = [({"f": repr(a)}, {"f": repr(b)}) for both in FLOATS for a, b in (both, both[::-1])]
    unmatched = play(pair, {"f": "float8"}, [({"f": "1.5"}, {"f": "NULL"}), *changes])
    assert {"f": "1.5"} not in unmatched


@pytest.mark.only(sources=["postgres"], targets=["oracle"])
def test_a_long_lob_is_never_called_equal_unread(pair):
    long = {"v": "repeat('x', 5000)"}
    assert play(pair, {"v": "text"}, [(long, {"v": "repeat('x', 1000)"})]) == [long]
    pair.drain()
    assert pair.verify().total == 0


@pytest.mark.only(sources=["postgres"], targets=["postgres", "mariadb", "oracle"])
def test_a_wide_table_is_hashed_in_groups(pair):
    types = dict.fromkeys(range(130), "varchar(10)")
    full = dict.fromkeys(types, "'0123456789'")
    assert play(pair, types, [(full, full | {n: "'x'"}) for n in (0, 50, 129)]) == []


def test_text_in_another_encoding_is_not_taken_for_its_bytes(new_pair, postgres_server):
    with postgres_server.database() as admin:
        name = f"{admin.name}_latin"
        admin.autocommit(f"CREATE DATABASE {name} ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
        latin = type(admin)(postgres_server, name)
        pair = new_pair(latin, "postgres")
        assert play(pair, {"v": "text"}, [({"v": "'é'"}, {"v": "'Ã©'"})]) == []


@pytest.mark.only(sources=["postgres"], targets=["db2"])
def test_a_column_that_cannot_be_spelled_alike_sends_the_table_by_rows(pair):
    pair.source.run(
        "CREATE TABLE t (id integer PRIMARY KEY, f float8)", "INSERT INTO t VALUES (1, 0.1), (2, 2)"
    )
    pair.install("t")
    assert Comparison(Replica.loaded(pair.link, pair.table())).recipes is None
    pair.target.run("UPDATE t SET f = 3 WHERE id = 2")
    assert pair.verify().total == 1
    pair.resync()
    assert pair.verify().total == 0
