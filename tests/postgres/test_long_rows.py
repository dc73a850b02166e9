"""A value of many megabytes arrives exactly, in little memory, or is named as too large."""

import ctypes
import re
import sys
from pathlib import Path

import pytest

from airflow_provider_repl.errors import BadRow
from airflow_provider_repl.rows import long_row, translation
from airflow_provider_repl.rows.batch import RowBatch
from airflow_provider_repl.rows.long_row import LongRow
from airflow_provider_repl.rows.spool import spooled

SIZE = 50_000_000
DIGESTS = "id, md5(v)"


def memory_for(step):
    """Count the driver's buffers too, which tracemalloc does not see."""

    def resident(field):
        return 1024 * int(
            re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]
        )

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # which forgets the peak
    before = resident("VmRSS")
    step()
    return resident("VmHWM") - before


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_large_value_needs_less_than_three_times_its_size(pg):
    pg.source.run(
        "CREATE TABLE t (id integer PRIMARY KEY, v text, n numeric DEFAULT 1.5)",
        "INSERT INTO t VALUES (0, 'short')",
    )
    pg.source.run(f"INSERT INTO t VALUES (1, repeat(repeat('x', 999) || E'\\n', {SIZE // 1000}))")
    pg.configure({"name": "t", "types": {"n": "numeric(5, 2)"}})
    assert memory_for(pg.install) < 3 * SIZE

    pg.source.run("INSERT INTO t SELECT 2, v FROM t WHERE id = 1", "UPDATE t SET n = 2")
    pg.link.close()
    assert memory_for(pg.drain) < 3 * SIZE
    assert pg.target.rows("t", f"{DIGESTS}, n") == pg.source.rows("t", f"{DIGESTS}, n")

    def read():
        source = pg.link.source
        table = source.catalog.require(pg.link.names.on_source(pg.table()))
        with spooled(source.reader.read(table.name, table.columns)) as lines:
            assert sum(batch.size for batch in lines) > 2 * SIZE

    pg.link.close()
    assert memory_for(read) < 3 * SIZE


def test_a_row_past_the_limit_is_a_bad_row(loaded, monkeypatch):
    monkeypatch.setattr(translation, "MOST_BYTES", 5_000_000)
    loaded.source.run("UPDATE t SET v = repeat('x', id * 3000000)")
    with pytest.raises(BadRow, match=r"key \(id=2\), column v: .* the limit is 5,000,000"):
        loaded.drain()
    loaded.configure({"name": "t", "on_bad_row": "quarantine"})
    assert loaded.drain()[0].quarantined == 1
    assert loaded.target.rows("t", "id, length(v)") == [(1, 3_000_000), (2, 3)]
    loaded.source.run("UPDATE t SET v = repeat('x', 4500000) WHERE id = 2")
    loaded.drain()
    assert not loaded.status().quarantined
    assert not loaded.verify().total


def test_the_target_may_refuse_a_long_row_among_short_ones(loaded):
    loaded.target.run("ALTER TABLE t ADD CHECK (length(v) < 10)")
    loaded.source.run("INSERT INTO t VALUES (3, repeat('é', 3000000)), (4, 'four')")
    with pytest.raises(BadRow, match=r"key \(id=3\), column v"):
        loaded.drain()


@pytest.mark.parametrize("block", [1, 2, 3, 5])
def test_a_long_row_reads_as_a_short_one_wherever_its_blocks_end(monkeypatch, block):
    monkeypatch.setattr(long_row, "BATCH_BYTES", block)
    values = ["1", None, "", "\\N", "a\\\\\t\n\r\\é😀\\", "N", b"\0\xff", b""]
    row = [f"\\x{value.hex()}" if isinstance(value, bytes) else value for value in values]
    short = RowBatch.of([row])
    cut = LongRow(short.text[at : at + block] for at in range(0, short.size, block))
    for long in (cut, LongRow.of_values(values)):
        assert (long.text, long.size, long.rows()) == (short.text, short.size, [row])
        assert not any([long.has_nul, long.has_undecodable, long.with_flag().has_flagged])
        assert long.with_flag().text == short.with_flag().text
        assert long.with_flag().without_flag().text == short.text
        assert long.with_outline(long.outline()).text == short.text
    assert LongRow([b"a\xed", b"\xb3\xa9\0\n"]).has_undecodable


def test_a_long_row_with_no_key_leaves_the_quarantine_when_it_is_deleted(pg, monkeypatch):
    monkeypatch.setattr(translation, "MOST_BYTES", 6_000_000)
    pg.source.run("CREATE TABLE t (n integer, v text)")
    pg.install({"name": "t", "on_bad_row": "quarantine"})
    pg.target.run("ALTER TABLE t ADD CHECK (n > 0)")
    pg.source.run("INSERT INTO t VALUES (0, repeat('x', 4500000)), (1, repeat('x', 6500000))")
    assert pg.drain()[0].quarantined == 2
    pg.source.run("DELETE FROM t")
    pg.drain()
    assert not pg.status().quarantined
