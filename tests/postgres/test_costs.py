"""A drain's cost follows its changes. These tests count buffers and rows, and time nothing."""

import pytest

from airflow_provider_repl.replication.drain.feed import Feed
from tests.support.interruptions import before

BUFFERS = """
    SELECT sum(pg_stat_get_xact_blocks_fetched(oid))::bigint FROM pg_class
    WHERE relkind IN ('r', 'i')"""
OWN_LOCKS = "SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid()"


def on_the_target(pair, *queries):
    """Drain in a new session, and return what the queries say in it just before the commit."""
    found = []
    pair.link.close()
    with before(
        Feed, "record", lambda: found.extend(map(pair.link.target.session.scalar, queries))
    ):
        pair.drain()
    return found


@pytest.mark.parametrize("index", ["", "CREATE INDEX ON {} (n, id)"], ids=["pieces", "at once"])
def test_four_times_the_bad_rows_cost_little_more_than_four_times_as_much(pg, index):
    costs = []
    for name, bad in {"few": 10, "many": 40}.items():
        pg.source.run(
            f"CREATE TABLE {name} (id integer PRIMARY KEY, n integer, v text)",
            f"INSERT INTO {name} SELECT generate_series(1, {bad * 50}), 1, repeat('x', 100)",
        )
        pg.install({"name": name, "on_bad_row": "quarantine"})
        pg.target.run(f"ALTER TABLE {name} ADD CHECK (n > 0)", index.format(name), "ANALYZE")
        pg.source.run(f"UPDATE {name} SET n = id % 50")
        costs.append(on_the_target(pg, BUFFERS, OWN_LOCKS))
        assert len(pg.link.target.store.rejections(pg.link.names.table_id(pg.table(name)))) == bad
        assert pg.target.rows(f"{name} WHERE id % 50 > 0") == pg.source.rows(f"{name} WHERE n > 0")
    (few, few_locks), (many, many_locks) = costs
    assert many <= 5.5 * few
    assert many_locks < few_locks + 10


@pytest.mark.parametrize(
    ("share", "others"),
    [
        ({"origin": {"site": "west"}}, "INSERT INTO t SELECT n, 'x', 'east'"),
        ({"owns": {"column": "id", "between": [1, 50_000]}}, "INSERT INTO t SELECT -n, 'x'"),
    ],
    ids=["origin", "owns"],
)
def test_a_small_drain_does_not_read_the_rows_that_others_wrote_first(pg, share, others):
    pg.source.run("CREATE TABLE t (id integer PRIMARY KEY, v text)")
    pg.install({"name": "t", **share})
    pg.target.run(f"{others} FROM generate_series(1, 20000) n")
    pg.source.run("INSERT INTO t SELECT generate_series(1, 20000), 'x'")
    pg.drain()
    pg.target.run("ANALYZE t")
    pg.source.run("UPDATE t SET v = 'new' WHERE id = 7")
    (buffers,) = on_the_target(pg, f"{BUFFERS} AND relname IN ('t', 't_pkey')")
    assert buffers < 40  # the others' rows fill 100


def test_switching_copy_indexes_on_and_off_copies_no_row(loaded):
    indexes = "SELECT count(*) FROM pg_indexes WHERE tablename = 't'"
    loaded.source.run("CREATE INDEX ON t (v)")
    for wanted in (True, False):
        loaded.configure({"name": "t", "on_gap": "fail", "copy_indexes": wanted})
        assert loaded.status().is_due()
        assert loaded.install() == []
        (delivery,) = loaded.drain()
        assert (delivery.published, delivery.written) == (False, 0)
        assert loaded.target.run(indexes) == [(2,)]
        assert not loaded.status().is_due()
