"""What a table's files and log look like, and how they age."""

import random
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pytest

from airflow_provider_repl.databases.delta import clustering, ledger, sorting
from airflow_provider_repl.model.state import now
from tests.support.delta import Lake


@pytest.fixture
def many_files(lake, monkeypatch):
    """2,000 rows in files of 100, sorted with room for few of them in memory."""
    monkeypatch.setattr(clustering, "FEWEST_ROWS", 100)
    monkeypatch.setattr(sorting, "MEMORY_BYTES", 40_000)
    lake.source.run(
        "CREATE TABLE t (id integer PRIMARY KEY, v text)",
        "INSERT INTO t SELECT 10 * n, md5(n::text) FROM generate_series(1, 2000) n ORDER BY 2",
    )
    lake.install("t", chunk_rows=500)
    return lake


def files(pair):
    return set(pair.target.table("t").file_uris())


def spans(pair):
    added = pa.table(pair.target.table("t").get_add_actions(flatten=True)).to_pylist()
    return sorted((each["min.id"], each["max.id"]) for each in added)


def test_an_idle_drain_commits_nothing(loaded):
    loaded.drain()
    version = loaded.target.table("t").version()
    for _ in range(3):
        loaded.catch_up()
    assert loaded.target.table("t").version() == version


def test_the_oldest_readers_can_open_it_and_every_version_is_a_whole_drain(loaded):
    states = [[], loaded.source.rows("t")]
    for change in ("UPDATE t SET id = id + 10", "DELETE FROM t WHERE id = 11"):
        loaded.source.run(change)
        loaded.drain()
        states.append(loaded.source.rows("t"))
    loaded.source.run("TRUNCATE t", "INSERT INTO t VALUES (7, 'seven')")
    loaded.catch_up()
    states.append([(7, "seven")])

    table, seen = loaded.target.table("t"), []
    assert (table.protocol().min_reader_version, table.protocol().min_writer_version) == (1, 2)
    for version in range(table.version() + 1):
        table.load_as_version(version)
        rows = sorted(tuple(row.values()) for row in pa.table(table.scan()).to_pylist())
        seen += [rows] if [rows] != seen[-1:] else []
    assert seen == states


def test_a_drain_rewrites_only_the_files_that_it_touches(many_files):
    many_files.resync()
    before = files(many_files)
    many_files.source.run("UPDATE t SET v = 'new' WHERE id = 5000", "INSERT INTO t VALUES (16035)")
    many_files.drain()
    assert len(before) > 12
    assert len(before - files(many_files)) == 2
    many_files.assert_equal()


def test_files_of_few_wide_rows_are_not_compacted_over_and_over(lake, monkeypatch):
    monkeypatch.setattr(sorting, "MEMORY_BYTES", 100_000)
    lake.source.run(
        "CREATE TABLE t (id integer PRIMARY KEY, v text)",
        "INSERT INTO t SELECT generate_series(1, 600), repeat('x', 10000)",
    )
    lake.install("t")
    before = files(lake)
    lake.source.run("DELETE FROM t WHERE id = 300")
    lake.drain()
    assert len(before) > 45
    assert len(before - files(lake)) == 1


def test_files_stay_few_and_apart_under_random_changes(many_files):
    chance = random.Random(1)
    for turn in range(25):
        low = chance.randrange(25_000)
        many_files.source.run(
            f"DELETE FROM t WHERE id BETWEEN {low} AND {low + chance.choice([10, 900])}",
            f"INSERT INTO t SELECT generate_series({low}, {low + 9})",
            f"UPDATE t SET v = '{turn}' WHERE id % 997 = {turn}",
            f"INSERT INTO t VALUES ({100_000 + turn})",
        )
        many_files.drain()
    many_files.assert_equal()
    found = spans(many_files)
    assert all(left[1] < right[0] for left, right in pairwise(found))
    assert len(found) < 40
    assert many_files.verify().total == 0


def test_old_files_and_states_go_by_themselves(lake, monkeypatch):
    location = replace(lake.target.connect(), retention=timedelta(0))
    monkeypatch.setattr(Lake, "connect", lambda _: location)
    lake.source.run(
        "CREATE TABLE t (id integer PRIMARY KEY, n integer)", "INSERT INTO t VALUES (1, 0)"
    )
    lake.install("t")
    for turn in range(12):
        if turn == 11:
            monkeypatch.setattr(ledger, "now", lambda: now() + timedelta(hours=2))
        lake.source.run("UPDATE t SET n = n + 1")
        lake.drain()
    folder = Path(lake.target.path("t"))
    assert len(list(folder.glob("*.parquet"))) == 1
    assert list(folder.glob("_delta_log/*.checkpoint.parquet"))
    assert len(list(folder.glob("_delta_log/*.json"))) < 15
    assert len(list(folder.parent.glob("_repl/states/*/*"))) < 8
    assert not list(folder.parent.glob("_repl/copies/*/*"))
    lake.assert_equal()
    assert lake.status().health == "ok"


@pytest.mark.parametrize(
    ("key", "values"),
    [("tenant, id", "n % 2, n"), ("id", "0, 'https://www.example.com/catalog/products/' || n")],
    ids=["few tenants", "long texts"],
)
def test_keys_that_begin_alike_are_kept_apart_too(lake, monkeypatch, key, values):
    monkeypatch.setattr(clustering, "FEWEST_ROWS", 100)
    monkeypatch.setattr(sorting, "MEMORY_BYTES", 20_000)
    lake.source.run(
        f"CREATE TABLE t (tenant integer, id text, v integer, PRIMARY KEY ({key}))",
        f"INSERT INTO t SELECT {values}, n FROM generate_series(1000, 3999) n",
    )
    lake.install("t")
    before = files(lake)
    lake.source.run("UPDATE t SET v = 0 WHERE v = 2345")
    lake.drain()
    assert len(before) > 15
    assert len(before - files(lake)) < 5
    lake.assert_equal()


def test_a_pile_stays_small_though_its_first_column_has_one_value(monkeypatch):
    monkeypatch.setattr(sorting, "MEMORY_BYTES", 20_000)
    numbers = random.Random(1).sample(range(20_000), 20_000)
    rows = pa.table({"tenant": [1] * 20_000, "id": numbers})
    with sorting.Pile(rows.schema, ["tenant", "id"]) as pile:
        for start in range(0, 20_000, 500):
            pile.add(rows.slice(start, 500))
        parts = list(pile.parts())
    assert pa.concat_tables(parts)["id"].to_pylist() == sorted(numbers)
    assert max(part.nbytes for part in parts) < 60_000
