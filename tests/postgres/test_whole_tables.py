"""What a load, a verify and a resync cost, counted in bytes and pages, and chunks by pages."""

from contextlib import contextmanager

import pytest

from airflow_provider_repl.databases.postgres.source.change_log import PostgresChangeLog
from airflow_provider_repl.errors import BadRow, TransientError
from airflow_provider_repl.replication import install, resync, verify
from airflow_provider_repl.replication.resync import plan as resync_plan
from airflow_provider_repl.replication.resync.chunks import copy_chunk
from airflow_provider_repl.replication.resync.publishing import publish
from airflow_provider_repl.replication.table import tokens
from airflow_provider_repl.replication.table.comparison import Comparison
from airflow_provider_repl.replication.verify import comparer, spreading
from tests.support.interruptions import Crash, before
from tests.support.postgres import target_version
from tests.support.traffic import bytes_moved, pages_read

KEYS = {
    "number": ("id bigint PRIMARY KEY", "n"),
    "sparse": ("id bigint PRIMARY KEY", "n * 1024"),
    "shuffled": ("id bigint PRIMARY KEY", "hashtextextended(n::text, 0)"),
    "two sites": ("site integer, id bigint, PRIMARY KEY (site, id)", "n % 2, n"),
    "uuid": ("id uuid PRIMARY KEY", "md5(n::text)::uuid"),
    "text": ("id text PRIMARY KEY", "md5(n::text)"),
    "none": ("id bigint", "n"),
}


def create(pair, key, rows, name="t"):
    columns, values = KEYS[key]
    pair.source.run(
        f"CREATE TABLE {name} (n integer, v text, {columns}) WITH (autovacuum_enabled = off)",
        f"INSERT INTO {name} SELECT n, repeat(md5(n::text), 3), {values}"
        f" FROM generate_series(1::bigint, {rows}) AS n",
        f"ANALYZE {name}",
    )


def damage(pair):
    pair.target.run(
        "UPDATE t SET v = 'wrong' WHERE n % 20000 = 7",
        "DELETE FROM t WHERE n = 100",
    )
    pair.source.run("SET repl.skip_capture = on", "DELETE FROM t WHERE n = 200")


@pytest.mark.parametrize("key", KEYS)
def test_bytes_follow_the_differences(pg, key):
    create(pg, key, 40_000)
    pg.configure("t", chunk_rows=15_000)
    size = pg.source.run("SELECT sum(length(t::text)) FROM t")[0][0]
    pg.install()
    with bytes_moved(pg) as moved:
        found = pg.verify()
    assert (found.rows, found.compared, found.total) == (40_000, 40_000, 0)
    assert found.checksums[0] == found.checksums[1]
    assert moved.bytes < 0.02 * size + 40_000  # the catalog's answers do not grow with the table

    with bytes_moved(pg) as equal:
        pg.resync()
    assert equal.bytes < 0.02 * size + 400_000  # nor do a resync's own statements

    damage(pg)
    found = pg.verify()
    assert found.total == (6 if key == "none" else 4)
    assert found.checksums[0] != found.checksums[1]
    with bytes_moved(pg) as moved:
        pg.resync()
    assert moved.bytes - equal.bytes < 80_000 * found.total  # a bucket of rows for each
    pg.assert_equal()


@pytest.mark.parametrize("key", ["shuffled", "two sites", "uuid"])
def test_four_times_the_rows_read_four_times_the_pages(pg, key):
    def pages(name, rows):
        create(pg, key, rows, name)
        pg.configure(name, chunk_rows=2500)
        steps = (pg.install, lambda: pg.verify(name), pg.resync)
        return [pages_read(pg, name, step) for step in steps]

    for small, large in zip(pages("small", 10_000), pages("large", 40_000), strict=True):
        assert large <= 5.5 * small
    pg.assert_equal("large")


def by_pages(pg, key, *, first_load):
    """Plan a copy of a table that has no free room, so that an update moves a row to its end."""
    create(pg, key, 1000)
    link = pg.configure("t", chunk_rows=300)
    if first_load:
        plan = install.install(link, pg.table())
    else:
        pg.install()
        pg.target.run("UPDATE t SET v = 'wrong'")
        plan = resync_plan.plan_resync(link, pg.table(), by_person=True)
    assert len(plan.pending) > 2
    assert all(
        chunk.pages for chunk in link.target.store.chunks(link.names.table_id(plan.table), plan.id)
    )
    return plan


@pytest.mark.parametrize("first_load", [True, False])
@pytest.mark.parametrize("key", ["uuid", "none"])
@pytest.mark.parametrize("order", [1, -1], ids=["read twice", "never read"])
def test_a_row_that_moves_between_pages_arrives_once(pg, key, first_load, order):
    plan = by_pages(pg, key, first_load=first_load)
    first, *rest = plan.pending[::order]
    copy_chunk(pg.link, plan.table, first)
    pg.source.run("UPDATE t SET v = v WHERE n < 50", "DELETE FROM t WHERE n = 1")
    for number in rest:
        copy_chunk(pg.link, plan.table, number)
    assert publish(pg.link, [plan.table])
    pg.assert_equal()
    assert pg.status().health == "ok"
    assert bool(pg.target.run("SELECT 1 FROM pg_index WHERE indrelid = 't'::regclass")) == (
        key == "uuid"
    )


@pytest.mark.parametrize("first_load", [True, False])
def test_chunks_by_pages_are_void_once_the_table_is_rewritten(pg, first_load):
    plan = by_pages(pg, "uuid", first_load=first_load)
    for number in plan.pending[:-1]:
        copy_chunk(pg.link, plan.table, number)
    pg.source.autocommit("CLUSTER t USING t_pkey")
    pg.resync()
    pg.assert_equal()


@pytest.mark.parametrize("side", ["source", "target"])
def test_a_verify_by_pages_notices_a_rewrite(pg, side):
    create(pg, "uuid", 1000)
    pg.install("t", chunk_rows=300)
    with (
        before(Comparison, "tally", lambda: getattr(pg, side).autocommit("VACUUM FULL t")),
        pytest.raises(TransientError, match="was rewritten while it was read"),
    ):
        pg.verify()


def test_a_harmless_gap_writes_and_stages_nothing(pg):
    create(pg, "number", 2000)
    pg.install("t", chunk_rows=700)
    pg.source.run("ALTER TABLE t DISABLE TRIGGER ALL", "ALTER TABLE t ENABLE TRIGGER ALL")
    plan = resync_plan.plan_resync(pg.link, pg.table(), by_person=False)
    assert sum(copy_chunk(pg.link, plan.table, number) for number in plan.pending) == 2000
    table_id = pg.link.names.table_id(plan.table)
    assert pg.target.rows(pg.link.target.definitions.stage_name(table_id, plan.id).name) == []
    (delivery,) = publish(pg.link, [plan.table])
    assert (delivery.written, delivery.removed, pg.status().health) == (0, 0, "ok")


def test_adopting_a_table_reads_only_what_differs(pg):
    create(pg, "number", 40_000)
    pg.target.run(
        "CREATE TABLE t (n integer, v text, id bigint PRIMARY KEY)",
        "INSERT INTO t SELECT n, repeat(md5(n::text), 3), n FROM generate_series(3, 40002) AS n",
    )
    pg.configure("t")
    with bytes_moved(pg) as moved:
        (delivery,) = pg.install(adopt=True)
    assert (delivery.written, delivery.removed) == (2, 2)
    assert moved.bytes < 400_000


def test_rows_with_no_key_that_are_equal_but_spelled_apart_are_mended_together(pg):
    pg.source.run(
        "CREATE TABLE t (n integer, v numeric)",
        "INSERT INTO t SELECT n, v FROM generate_series(1, 2000) AS n,"
        " unnest('{1,1.0,1.00}'::numeric[]) AS v",
    )
    pg.install("t")
    pg.target.run("DELETE FROM t WHERE n = 5 AND v::text = '1.0'")
    pg.resync()
    assert pg.target.rows("t", "n, v::text") == pg.source.rows("t", "n, v::text")


def test_a_key_that_cannot_be_removed_takes_no_neighbour_with_it(pg):
    create(pg, "number", 1000)
    pg.install({"name": "t", "on_bad_row": "quarantine"})
    pg.target.run(
        "INSERT INTO t (id) VALUES (0)",
        "CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql"
        " AS $$ BEGIN RAISE check_violation; END $$",
        "CREATE TRIGGER keep BEFORE DELETE ON t FOR EACH ROW WHEN (OLD.id = 0)"
        " EXECUTE FUNCTION keep()",
    )
    (delivery,) = pg.resync()
    assert (delivery.removed, delivery.written, delivery.quarantined) == (0, 0, 1)


def test_a_row_that_a_binary_chunk_cannot_name_is_named_as_text(new_pair, postgres_servers):
    server = postgres_servers(target_version())
    with server.database() as admin:
        name = f"{admin.name}_latin"
        admin.autocommit(f"CREATE DATABASE {name} ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
        pair = new_pair("postgres", type(admin)(server, name))
        pair.source.run("CREATE TABLE t (id integer PRIMARY KEY, v text)")
        pair.source.insert("t", (1, "é"), (2, "€"))
        with pytest.raises(BadRow, match=r"key \(id=2\)"):
            pair.install("t")


@contextmanager
def rows_from(method):
    """Count the rows that one of the log's methods gives."""
    original, counts = getattr(PostgresChangeLog, method), []

    def counted(*arguments):
        for batch in original(*arguments):
            counts.append(len(batch))
            yield batch

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(PostgresChangeLog, method, counted)
        yield counts


def test_many_suspects_read_the_log_only_a_few_times(pg, monkeypatch):
    monkeypatch.setattr(comparer, "_FEWEST", 250)
    create(pg, "number", 6000)
    pg.install("t")
    pg.source.run("UPDATE t SET v = 'new' WHERE n <= 3000")
    pg.target.run("UPDATE t SET v = 'wrong' WHERE n > 3000")
    with rows_from("waiting_keys") as keys:
        found = pg.verify()
    assert (found.total, found.left_out) == (3000, 3000)
    assert sum(keys) <= 3 * 3000
    assert pg.verify(repair=True).unrepaired == 0


def test_many_suspects_with_no_key_cost_a_few_scans(pg):
    create(pg, "none", 4000)
    pg.install("t")
    one_scan = pages_read(pg, "t", lambda: pg.source.run("SELECT count(*) FROM t"))
    pg.target.run("DELETE FROM t WHERE n > 1")
    assert pages_read(pg, "t", pg.verify) < 6 * one_scan
    assert pg.verify().total == 3999


@pytest.mark.parametrize("keep_log", [None, "1h"])
def test_a_backlog_too_large_is_not_read_after_the_copy(pg, keep_log):
    create(pg, "number", 2000)
    pg.install("t", backlog={"resync_rows": 500}, **({"keep_log": keep_log} if keep_log else {}))
    pg.source.run("UPDATE t SET v = 'new' WHERE n <= 600")
    with pg.source.transaction() as late:
        late("UPDATE t SET v = 'late' WHERE n = 2000")
        plan = resync_plan.plan_resync(pg.link, pg.table(), by_person=False)
        copy_chunk(pg.link, plan.table, 0)
    with rows_from("changes") as changes:
        publish(pg.link, [plan.table])
    assert sum(changes) == 1
    pg.assert_equal()
    assert (pg.waiting(), pg.status().health) == (0, "ok")


def test_other_workers_may_take_a_verifys_first_look(pg):
    create(pg, "number", 1000)
    pg.install("t", chunk_rows=300)
    pg.target.run("UPDATE t SET v = 'wrong' WHERE n IN (5, 650, 999)")
    link, table = pg.link, pg.table()
    assert spreading.plan_ranges(link, table, "run") == range(4)
    for number in (0, 1, 2, 2):
        spreading.look_at_range(link, table, "run", number)
    pg.target.run("UPDATE t SET v = 'later' WHERE n = 400")  # in a range that has been looked at

    def wrong():
        found = verify.verify_or_pass_over(link, table, run="run")
        assert found.rows == found.target_rows == 1000
        return sorted(int(each.key["id"]) for each in found.differences)

    assert wrong() == [5, 650, 999]
    assert wrong() == [5, 400, 650, 999]
    assert pg.target.rows("repl_chunks") == []


@pytest.mark.parametrize("damage", ["TRUNCATE t", "ALTER TABLE t DROP v"])
@pytest.mark.parametrize("chunks_done", [1, 3])
def test_rows_found_equal_and_then_wiped_from_the_target_are_copied(pg, damage, chunks_done):
    create(pg, "number", 1000)
    pg.install("t", chunk_rows=400)
    plan = resync_plan.plan_resync(pg.link, pg.table(), by_person=True)
    for number in plan.pending[:chunks_done]:
        copy_chunk(pg.link, plan.table, number)
    pg.target.run(damage)
    resync.complete(pg.link, [plan])
    assert pg.target.rows("t", "id, v") == pg.source.rows("t", "id, v")


def test_a_backlog_is_given_up_after_a_crash_too(pg):
    create(pg, "number", 100)
    pg.install("t", backlog={"resync_rows": 50})
    pg.source.run("UPDATE t SET v = 'new'")
    with before(tokens, "acknowledge", Crash), pytest.raises(Crash):
        pg.resync()
    with rows_from("changes") as changes:
        pg.resync()
    assert sum(changes) == 0
    pg.assert_equal()


def test_a_declared_key_with_no_index_is_not_cut_into_ranges(pg):
    create(pg, "none", 10_000)
    pg.install({"name": "t", "key": ["id"]}, chunk_rows=500)
    one_scan = pages_read(pg, "t", lambda: pg.source.run("SELECT count(*) FROM t"))
    assert pages_read(pg, "t", pg.verify) < 4 * one_scan
