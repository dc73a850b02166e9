"""Every type's values arrive exactly, by a load and by a drain, or their place is named."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest

from airflow_provider_repl.databases.oracle import reading
from airflow_provider_repl.errors import BadRow, PermanentError, TransientError
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.replication import install
from airflow_provider_repl.replication.check import Severity, check
from airflow_provider_repl.replication.resync.chunks import copy_chunk
from airflow_provider_repl.rows.batch import rows_of
from tests.oracle.examples import examples_for
from tests.support.oracle import REAL_ORACLE, emulator_only


def fill(account, examples, start):
    """A column for each type, and as many rows as the type with the most examples needs."""
    for row in range(max(map(len, examples.values())) + 1):
        values = [[*each, *["NULL"] * 9][row] for each in examples.values()]
        account.run(f"INSERT INTO t VALUES ({start + row}, {', '.join(values)})")


def as_text(side):
    table = Name(side.schema, side.session.catalog.fold("t"))
    blocks = side.session.reader.read(table, side.session.catalog.describe(table).columns)
    return sorted(rows_of(blocks), key=lambda row: int(row[0]))


def spelled(type_, text):
    """Numbers may differ in their trailing zeros and their notation."""
    numeric = type_.startswith(("NUMBER", "INTEGER", "FLOAT", "BINARY_"))
    return Decimal(text) if numeric and text not in (None, "NaN") else text


@pytest.mark.only(sources=["oracle"], targets=["postgres", "oracle"])
@pytest.mark.parametrize("long", ["LONG", pytest.param("LONG RAW", marks=pytest.mark.slow)])
def test_every_type(pair, long):
    examples = examples_for(pair.source, long)
    columns = ", ".join(f"c{n} {type_}" for n, type_ in enumerate(examples))
    pair.source.run(f"CREATE TABLE t (id NUMBER(9) PRIMARY KEY, {columns})")
    fill(pair.source, examples, 0)
    pair.install("t")
    fill(pair.source, examples, 100)
    pair.drain()

    rows = as_text(pair.link.target)
    for place, (type_, each) in enumerate(examples.items(), 1):
        expected = [*each.values(), *[None] * (len(rows) // 2 - len(each))] * 2
        arrived = [spelled(type_, row[place]) for row in rows]
        assert arrived == [spelled(type_, text) for text in expected], type_
    assert pair.verify().differences == []


@pytest.mark.only(sources=["oracle"], targets=["postgres", "oracle"])
def test_keys_of_every_kind_find_their_rows(pair):
    key = {
        "NUMBER": "9007199254740993",
        "CHAR(4)": "'ab'",
        "NVARCHAR2(9)": "N'żółć'",
        "RAW(4)": "HEXTORAW('00FF')",
        "DATE": "TO_DATE('-0044-03-15 12:30:00', 'SYYYY-MM-DD HH24:MI:SS')",
        "TIMESTAMP(6)": "TIMESTAMP '2024-06-01 12:00:00.000001'",
        "TIMESTAMP WITH LOCAL TIME ZONE": "TIMESTAMP '2024-01-01 01:00:00 +02:00'",
        "BINARY_DOUBLE": "0.1",
    }
    names = ", ".join(f"k{n}" for n in range(len(key)))
    columns = ", ".join(f"k{n} {type_}" for n, type_ in enumerate(key))
    pair.source.run(
        f"CREATE TABLE t (id NUMBER(9), v NUMBER(9), {columns}, PRIMARY KEY ({names}, id))",
        *(f"INSERT INTO t VALUES ({n}, 0, {', '.join(key.values())})" for n in (1, 2, 3)),
    )
    pair.install("t", chunk_rows=2)
    pair.source.run("UPDATE t SET v = 1 WHERE id = 1", "DELETE FROM t WHERE id = 2")
    pair.drain()
    pair.target.run("DELETE FROM t WHERE id = 3")
    assert pair.verify(repair=True).total == 1
    assert pair.target.rows("t", "id, v") == [(1, 1), (3, 0)]


def test_no_digit_passes_through_a_float(oracle, new_pair):
    rows = [
        (-1, Decimal("-9.9999999999999999999999999999999999999e125")),
        (0, Decimal("1.2345678901234567890123456789012345678e-100")),
        (1, Decimal(9309935020231023)),
        (2, Decimal(0)),
        (3, Decimal("0.12345678901234567890123456789012345678")),
        (9007199254740992, Decimal("1e-25")),
        (9007199254740993, Decimal("987654321098765.43")),
    ]
    oracle.run("CREATE TABLE t (id NUMBER(19) PRIMARY KEY, n NUMBER)")
    pair = new_pair(oracle, "postgres")
    pair.install("t")
    oracle.run(*(f"INSERT INTO t VALUES ({key}, {number})" for key, number in rows))
    pair.drain()
    assert pair.target.rows("t") == rows


def test_virtual_invisible_and_identity_columns_become_plain_ones(oracle, new_pair):
    oracle.run(
        "CREATE TABLE t (id NUMBER GENERATED ALWAYS AS IDENTITY PRIMARY KEY, v NUMBER(9),"
        " secret NUMBER(9) INVISIBLE, twice NUMBER GENERATED ALWAYS AS (v * 2) VIRTUAL)",
        "INSERT INTO t (v, secret) VALUES (1, 7)",
    )
    pair = new_pair(oracle, "postgres")
    pair.install("t")
    oracle.run("INSERT INTO t (v, secret) VALUES (2, 8)", "UPDATE t SET v = 5 WHERE id = 1")
    pair.drain()
    assert pair.target.rows("t", "id, v, secret, twice") == [(1, 5, 7, 10), (2, 2, 8, 4)]


def test_a_nul_is_a_bad_row_unless_it_is_to_be_stripped(erp):
    erp.install("t")
    erp.source.run("UPDATE t SET v = 'ab' || CHR(0) || 'cd' WHERE id = 1")
    with pytest.raises(BadRow, match=r"(?i)table t, key \(id=1\), column v: .*NUL"):
        erp.drain()
    assert erp.waiting() == 1

    erp.configure({"name": "t", "on_nul": "strip"})
    erp.catch_up()
    assert erp.target.rows("t") == [(1, "abcd"), (2, "two")]
    assert erp.verify().differences == []


def test_a_zoned_time_keeps_its_instant_whatever_the_workers_zone(erp, monkeypatch):
    monkeypatch.setenv("ORA_SDTZ", "-08:00")
    erp.source.run("ALTER TABLE t ADD ts TIMESTAMP(9) WITH TIME ZONE")
    erp.install("t")
    nanoseconds = "789" if REAL_ORACLE else ""
    erp.source.run(
        f"UPDATE t SET ts = TIMESTAMP '2024-06-01 12:00:00.123456{nanoseconds} +05:30'",
        "UPDATE t SET ts = TIMESTAMP '2024-06-01 12:00:00 Europe/Berlin' WHERE id = 2",
    )
    erp.drain()
    assert erp.target.rows("t", "ts") == [
        (datetime(2024, 6, 1, 6, 30, 0, 123456, UTC),),
        (datetime(2024, 6, 1, 10, tzinfo=UTC),),
    ]


@emulator_only
def test_a_read_that_outlives_its_undo_is_retried_from_its_own_chunk(erp):
    erp.source.insert("t", *((n, "more") for n in range(3, 7)))
    link, table = erp.configure("t", chunk_rows=2), erp.table()

    install.install(link, table)
    copy_chunk(link, table, 0)
    link.source.session.execute("ALTER SESSION SET emulator_undo = LOST")
    with pytest.raises(TransientError, match="ORA-01555"):
        copy_chunk(link, table, 1)
    link.close()
    assert [each.code for each in erp.status().problems] == ["load_failed"]
    assert install.install(link, table).pending == (1, 2, 3)
    erp.install()
    erp.assert_equal()


def test_a_type_that_cannot_be_carried_is_named_with_its_remedy(erp):
    erp.source.run("ALTER TABLE t ADD scan BFILE")
    link = erp.configure("t")
    errors = [str(f) for f in check(link, link.pipeline.tables) if f.severity is Severity.ERROR]
    assert "column SCAN: BFILE cannot be replicated. List it under" in errors[0]
    with pytest.raises(PermanentError, match="BFILE"):
        erp.install()
    erp.install({"name": "t", "exclude": ["scan"]})
    assert erp.target.rows("t", "id") == [(1,), (2,)]


@pytest.mark.only(sources=["oracle"], targets=["postgres", "oracle"])
def test_large_lobs_pass_through_a_drain_and_a_history(pair):
    pair.source.run("CREATE TABLE t (id NUMBER(9) PRIMARY KEY, doc CLOB, scan BLOB)")
    pair.install({"name": "t", "mode": "history"})
    pair.source.insert("t", *((n, "é" * 400_000, bytes([n]) * 400_000) for n in (1, 2, 3)))
    pair.drain()
    rows = [(key, doc, bytes(scan)) for key, doc, scan in pair.target.rows("t", "id, doc, scan")]
    assert rows == pair.source.rows("t")


def test_a_long_row_takes_its_lobs_through_a_file(oracle, new_pair, monkeypatch):
    monkeypatch.setattr(reading, "LONG_BYTES", 5000)
    oracle.run("CREATE TABLE t (id NUMBER(9) PRIMARY KEY, c CLOB, b BLOB, n NUMBER(5, 2))")
    rows = [(1, "é\t\\" * 2000, b"\0\xff" * 2000, Decimal("0.50")), (2, "short", None, None)]
    oracle.insert("t", *rows)
    pair = new_pair(oracle, "postgres")
    pair.install("t")
    assert pair.target.rows("t") == rows
