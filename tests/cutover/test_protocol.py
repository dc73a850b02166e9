"""The cutover between two PostgreSQL databases: its steps, its races and its refusals."""

import itertools
import json
from contextlib import closing, nullcontext, suppress

import pytest

from airflow_provider_repl.errors import (
    CutOver,
    LockTimeout,
    PermanentError,
    ReplError,
    TransientError,
)
from airflow_provider_repl.replication import install
from airflow_provider_repl.replication.backfill import Slice, check_backfill
from airflow_provider_repl.replication.cutover import baseline, fencing, sequences
from airflow_provider_repl.replication.cutover.attempt import Attempt
from airflow_provider_repl.replication.cutover.way_back import WayBack
from airflow_provider_repl.replication.drain import drain
from airflow_provider_repl.replication.resync.plan import plan_resync
from airflow_provider_repl.replication.schema import add, plan_schema
from tests.support import product
from tests.support.interruptions import Crash, before, crash_at_commit
from tests.support.migration import (
    abort,
    codes,
    cut_over,
    is_fenced,
    prepare,
    rival,
    stage,
    way_back,
)
from tests.support.postgres import PostgresDatabase, TestServer

INSERT = "INSERT INTO t (v) VALUES ('new') RETURNING id"
OURS = "SELECT tgname FROM pg_trigger WHERE tgname LIKE 'repl%' AND tgrelid = 't'::regclass"


def test_the_application_moves_with_every_row(shop):
    prepare(shop)
    assert (stage(shop), codes(shop)) == ("prepared", ["cutover_prepared"])
    shop.source.run(INSERT, "DELETE FROM t WHERE id = 1")
    shop.drain()
    with before(fencing, "erect", lambda: shop.source.run("UPDATE t SET v = 'last' WHERE id = 2")):
        report = cut_over(shop)

    assert shop.target.rows("t") == [(2, "last"), (3, "three"), (4, "new")]
    assert is_fenced(shop.source)
    assert shop.target.run(INSERT) == [(5,)]
    assert (stage(shop), codes(shop)) == ("moved", ["moved"])
    assert not shop.link.source.captures()

    (table,) = report["tables"]
    assert (table["source_rows"], table["target_rows"], table["keys_compared_since"]) == (3, 3, 3)
    assert table["equal"]
    assert table["source_checksum"] == table["target_checksum"] != "0" * 16
    assert report["sequences"] == [
        {"source": "public.t.id", "source_next": 5, "target": "public.t.id", "target_next": 5}
    ]
    assert " ".join(step["step"] for step in report["steps"]) == (
        "prepare fence drain compare sequences capture swap open clean_up"
    )
    assert all(step["seconds"] is not None for step in report["steps"])
    assert report["fenced_at"] < report["opened_at"]
    assert cut_over(shop) == json.loads(json.dumps(report))


def test_nothing_writes_the_target_after_the_swap(shop):
    cut_over(shop)
    shop.target.run(INSERT)
    link, table = shop.link, shop.table()
    for work in (
        shop.drain,
        shop.catch_up,
        shop.resync,
        shop.verify,
        lambda: shop.verify(repair=True),
        lambda: shop.install(adopt=True),
        lambda: install.install(link, table, load=False),
        lambda: check_backfill(link, Slice("id", "1", "9"), [table]),
        lambda: prepare(shop),
    ):
        with pytest.raises(CutOver, match="writes its target no more"):
            work()
    with pytest.raises(PermanentError, match="past its swap"):
        abort(shop)
    assert len(shop.target.rows("t")) == 4
    assert product.due_tables(link) == set()
    assert not product.status_document(link)["needs_attention"]


def _crashes(work, number):
    try:
        with crash_at_commit(number):
            work()
    except Crash:
        return True
    return False


STEPS = [
    (fencing, "erect"),
    (baseline, "drain_out"),
    (sequences, "carry_over"),
    (baseline, "refuse_changes"),
    (Attempt, "finishing"),
    (fencing, "remove_capture"),
]


@pytest.mark.parametrize(("owner", "step"), STEPS, ids=[step for _, step in STEPS])
def test_a_cutover_that_dies_at_a_step_is_aborted_or_finished(shop, owner, step):
    back = way_back(shop)

    shop.source.run(INSERT)
    with pytest.raises(Crash), before(owner, step, Crash):
        cut_over(shop, back)
    shop.link.close()
    back.link.close()
    with suppress(CutOver):
        shop.drain()
    assert shop.status().needs_attention
    if stage(shop) == "swapped":
        assert is_fenced(shop.source)
        assert codes(shop) == ["cutover_unfinished"]
    else:
        with pytest.raises(CutOver, match="stands by"):
            back.drain()
        assert abort(shop, back)
        assert (stage(shop), codes(shop), codes(back)) == (None, [], ["not_installed"])
        assert (len(shop.source.run(OURS)), shop.target.run(OURS)) == (5, [])
        shop.source.run(INSERT)

    cut_over(shop, back)
    assert is_fenced(shop.source)
    shop.assert_equal()
    shop.target.run(INSERT)
    back.drain()
    shop.assert_equal()


@pytest.mark.slow
def test_a_cutover_survives_crashes_at_the_commits_of_its_window(shop):
    """Each try takes up the last, and gets further. Some are aborted, by an abort that dies too."""
    back = way_back(shop)
    prepare(shop, back)
    for number in itertools.count(1, 7):
        armed = crash_at_commit(number)
        swapped = stage(shop) == "swapped"
        try:
            with armed if swapped else before(Attempt, "begin", armed.__enter__):
                cut_over(shop, back)
            break
        except Crash:
            pass
        finally:
            with nullcontext() if swapped else suppress(Crash):
                armed.__exit__(None, None, None)
        shop.link.close()
        back.link.close()
        if stage(shop) == "fenced" and number % 3 == 0:
            if _crashes(lambda: abort(shop, back), number):
                shop.link.close()
                back.link.close()
                abort(shop, back)
            assert not is_fenced(shop.source)
        if is_fenced(shop.source):
            assert shop.status().needs_attention
        else:
            assert stage(shop) in (None, "prepared", "fenced")
            shop.source.run(INSERT)
    assert number > 20
    assert is_fenced(shop.source)
    shop.target.run(INSERT)
    back.drain()
    shop.assert_equal()


def test_the_fence_stops_every_way_of_writing(pg):
    pg.source.run(
        "CREATE TABLE t (id integer PRIMARY KEY, v text) PARTITION BY RANGE (id)",
        "CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10)",
        "INSERT INTO t VALUES (1, 'one')",
    )
    pg.install("t", skip_users=["postgres"])
    with closing(pg.source.connect()) as old:
        old.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        cut_over(pg)
        with pytest.raises(Exception, match=r"table public\.low takes no more writes"):
            old.execute("UPDATE t SET v = 'late'")
    for statement in (
        "INSERT INTO low VALUES (2, 'two')",
        "DELETE FROM t",
        "TRUNCATE t",
        "TRUNCATE low",
        "SET session_replication_role = replica; UPDATE low SET v = v",
        "SET repl.skip_capture = on; DELETE FROM t",
        "CREATE TABLE high PARTITION OF t DEFAULT; INSERT INTO high VALUES (11, 'new')",
    ):
        assert is_fenced(pg.source, statement), statement
    install.uninstall(pg.link, pg.table())
    assert is_fenced(pg.source)
    assert not abort(pg)
    install.uninstall(pg.link, pg.table(), force=True)
    assert pg.source.run("SELECT tgname FROM pg_trigger WHERE tgname LIKE 'repl%'") == []


def test_an_open_transaction_is_waited_for_and_never_lost(shop):
    with closing(shop.source.connect()) as writer:
        writer.execute(INSERT)
        assert "has written t, and has not committed" in str(prepare(shop).findings[0])
        with pytest.raises(LockTimeout, match=f"process {writer.info.backend_pid}"):
            cut_over(shop)
        writer.rollback()
        with (
            before(fencing, "erect", lambda: writer.execute(INSERT)),
            pytest.raises(LockTimeout),
        ):
            cut_over(shop)
        assert stage(shop) == "prepared"
        writer.commit()
    cut_over(shop)
    assert len(shop.target.rows("t")) == 4


@pytest.mark.slow
def test_a_prepared_transaction_is_waited_for(new_pair, tmp_path):
    with TestServer(tmp_path, {"max_prepared_transactions": 1}) as server:
        pair = new_pair(PostgresDatabase(server), "postgres")
        pair.source.run("CREATE TABLE t (id integer PRIMARY KEY, v text)")
        pair.install("t", timeouts={"lock": "100ms"})

        def write():
            pair.source.autocommit("BEGIN; INSERT INTO t VALUES (1); PREPARE TRANSACTION 'late'")

        with before(fencing, "erect", write), pytest.raises(LockTimeout):
            cut_over(pair)
        with pytest.raises(LockTimeout, match="pg_prepared_xacts"):
            cut_over(pair)
        pair.source.autocommit("COMMIT PREPARED 'late'")
        cut_over(pair)
        assert pair.target.rows("t") == [(1, None)]


@pytest.mark.only(sources=["postgres"], targets=["mariadb"])
def test_a_target_whose_sequences_we_cannot_set_is_told_their_positions(pair):
    pair.source.run("CREATE TABLE t (id serial PRIMARY KEY, v text)", INSERT)
    pair.install("t")
    report = cut_over(pair)
    assert [(each["source_next"], each["target"]) for each in report["sequences"]] == [(2, None)]
    assert "public.t_id_seq is not set on this target" in report["findings"][0]
    assert is_fenced(pair.source)
    pair.assert_equal()


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        ("ALTER TABLE t DISABLE TRIGGER USER", "dropped or disabled the fence"),
        ("ALTER TABLE t ALTER v TYPE text USING upper(v)", "rewritten"),
    ],
)
def test_a_cutover_that_fails_opens_the_source(shop, harm, message):
    with (
        before(Attempt, "swapping", lambda: shop.source.run(harm)),
        pytest.raises(PermanentError, match=message),
    ):
        cut_over(shop)
    shop.source.run(INSERT)
    cut_over(shop)
    shop.assert_equal()


@pytest.mark.parametrize("error", [KeyError, KeyboardInterrupt, SystemExit])
def test_a_bug_or_an_interrupt_opens_the_source(shop, error):
    with pytest.raises(error), before(sequences, "carry_over", error):
        cut_over(shop)
    assert (stage(shop), is_fenced(shop.source)) == ("prepared", False)


VACUUM = "LOCK TABLE t IN SHARE UPDATE EXCLUSIVE MODE"


@pytest.mark.parametrize(
    ("side", "statement"),
    [("source", VACUUM), ("target", VACUUM), ("target", "LOCK t IN ROW EXCLUSIVE MODE")],
)
def test_a_lock_that_the_window_would_wait_for_is_found_before_it(
    shop, monkeypatch, side, statement
):
    back = way_back(shop)
    cut_over(shop, back)
    monkeypatch.setattr(Attempt, "begin", lambda *_: pytest.fail("the window has begun"))
    with closing(getattr(back, side).connect()) as other:
        other.execute(statement)
        with pytest.raises(LockTimeout, match=f"process {other.info.backend_pid}"):
            cut_over(back)
        assert "the cutover would have to wait" in str(prepare(back).findings[0])


def test_a_table_that_is_in_use_keeps_no_other_fenced(pg):
    pg.source.run(*(f"CREATE TABLE {name} (id integer PRIMARY KEY, v text)" for name in "tu"))
    pg.source.run("INSERT INTO t VALUES (1)", "INSERT INTO u VALUES (1)")
    pg.install("t", "u", timeouts={"lock": "100ms"})
    with pytest.raises(Crash), before(baseline, "drain_out", Crash):
        cut_over(pg)
    fences = sorted(fencing.on_source(pg.link), key=lambda fence: fence.table)
    with pg.source.transaction() as vacuum:
        vacuum(VACUUM)
        with pytest.raises(LockTimeout):
            fencing.lift(pg.link.source_fences, fences)
        assert (is_fenced(pg.source), is_fenced(pg.source, "DELETE FROM u")) == (True, False)


def test_the_source_opens_even_if_the_target_is_lost(shop):
    server = type(shop.target)(shop.target.server)

    def lose_target():
        server.autocommit(
            f"ALTER DATABASE {shop.target.name} ALLOW_CONNECTIONS false",
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
            f" WHERE datname = '{shop.target.name}'",
        )

    with before(baseline, "drain_out", lose_target), pytest.raises(TransientError):
        cut_over(shop)
    assert not is_fenced(shop.source)


def test_a_reader_does_not_keep_an_abort_from_opening_the_source(shop):
    with pytest.raises(Crash), before(baseline, "drain_out", Crash):
        cut_over(shop)
    with shop.source.transaction() as backup:
        backup("SELECT * FROM t")
        abort(shop)
        shop.source.run(INSERT)
    cut_over(shop)
    assert len(shop.source.run(OURS)) == 2


def test_a_fence_that_could_not_be_dropped_never_refuses_a_write_again(shop):
    with pytest.raises(Crash), before(baseline, "drain_out", Crash):
        cut_over(shop)
    with shop.source.transaction() as backup:
        backup("SELECT * FROM t")
        abort(shop)
    assert fencing.on_source(shop.link)
    shop.source.run("ALTER TABLE t ENABLE TRIGGER ALL")
    shop.source.run(
        INSERT, "UPDATE t SET v = NULL WHERE id = 1", "DELETE FROM t WHERE id IN (2, 3)"
    )
    assert shop.source.rows("t") == [(1, None), (4, "new")]
    shop.source.run("TRUNCATE t")


def test_a_compared_table_that_left_the_file_is_pruned_as_the_cutover_asks(shop):
    shop.source.run("CREATE VIEW seen AS SELECT id FROM t")
    shop.install("t", {"name": "seen", "capture": "compare", "key": ["id"]})
    shop.configure("t")
    with pytest.raises(PermanentError, match="install --prune"):
        cut_over(shop)
    assert product.command(shop.link, "install", "--prune").status == 0
    cut_over(shop)
    assert is_fenced(shop.source)


@pytest.mark.parametrize("step", [(WayBack, "check"), (Attempt, "swapping")], ids=["early", "late"])
def test_of_two_cutovers_the_later_one_wins(shop, step):
    back = way_back(shop)

    def overtake():
        cut_over(rival(shop), rival(back))
        shop.target.run(INSERT)

    with before(*step, overtake), pytest.raises(PermanentError, match=r"taken the place|no more"):
        cut_over(shop, back)
    assert is_fenced(shop.source)
    assert shop.target.run(INSERT) == [(5,)]
    back.drain()
    assert len(shop.source.rows("t")) == 5


def lose_locks(database):
    """As the server does to a worker that stalls in a transaction."""
    database.run(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE backend_xid IS NOT NULL"
        " AND datname = current_database() AND backend_type = 'client backend'"
    )


def test_a_cutover_that_stalled_lifts_no_fence_of_the_winner(shop):
    def overtake():
        lose_locks(shop.target)
        cut_over(rival(shop))

    with before(fencing, "erect", overtake), pytest.raises(ReplError):
        cut_over(shop)
    assert (stage(shop), is_fenced(shop.source)) == ("moved", True)


def test_a_cutover_that_stalled_cannot_keep_the_winners_way_back_from_starting(shop):
    back = way_back(shop)

    def overtake():
        lose_locks(shop.target)
        with pytest.raises(Crash), before(WayBack, "start", Crash):
            cut_over(rival(shop), rival(back))

    with before(WayBack, "_arm", overtake), pytest.raises(ReplError):
        cut_over(shop, back)
    cut_over(shop, back)
    shop.target.run(INSERT)
    back.drain()
    shop.assert_equal()


def test_an_abort_stops_a_cutover_that_still_runs(shop):
    def interfere():
        abort(rival(shop))
        shop.source.run(INSERT)

    with before(Attempt, "swapping", interfere), pytest.raises(PermanentError, match="an abort"):
        cut_over(shop)
    assert (stage(shop), is_fenced(shop.source)) == (None, False)


def test_rows_that_changed_since_the_preparation_are_compared(shop):
    prepare(shop)
    shop.source.run("UPDATE t SET v = 'changed' WHERE id = 2")
    shop.drain()
    shop.target.run("UPDATE t SET v = 'spoilt' WHERE id = 2")
    shop.source.run(INSERT)
    shop.drain()  # which prunes no kept key
    with pytest.raises(PermanentError, match=r"t: the target has a row wrong, different \(id=2\)"):
        cut_over(shop)
    assert not is_fenced(shop.source)
    shop.verify(repair=True)
    cut_over(shop)
    shop.assert_equal()


def test_a_resync_voids_the_preparation(shop):
    prepare(shop)
    plan_resync(shop.link, shop.table(), by_person=True)
    with pytest.raises(TransientError, match="being copied"):
        cut_over(shop)
    shop.resync()
    assert stage(shop) is None
    shop.target.run("DELETE FROM t WHERE id = 1")
    with pytest.raises(PermanentError, match="1 missing"):
        cut_over(shop)
    assert (stage(shop), is_fenced(shop.source)) == (None, False)


def test_kept_keys_count_against_the_cap(shop):
    shop.configure("t", backlog={"cap_rows": 4})
    for _ in range(2):
        prepare(shop)
        shop.source.run(INSERT, INSERT)
        shop.drain()
    assert "(4 of t so far)" in shop.status().notices[0].cause
    shop.source.run(INSERT)
    shop.drain()
    (capture,) = shop.link.source.captures().values()
    assert (stage(shop), shop.link.source.log.oldest_kept(capture)) == (None, None)
    cut_over(shop)
    shop.assert_equal()


def test_kept_keys_do_not_hide_a_partition_that_comes_with_rows(pg):
    pg.source.run(
        "CREATE TABLE t (id integer PRIMARY KEY, v text) PARTITION BY RANGE (id)",
        "CREATE TABLE rest PARTITION OF t DEFAULT",
    )
    pg.install("t")
    prepare(pg)
    pg.source.run("INSERT INTO t VALUES (1, 'one')", "DELETE FROM t")
    pg.drain()
    pg.source.run(
        "CREATE TABLE low (LIKE t)",
        "INSERT INTO low VALUES (1, 'attached')",
        "ALTER TABLE t ATTACH PARTITION low FOR VALUES FROM (0) TO (10)",
    )
    pg.catch_up()
    pg.assert_equal()


def test_rows_in_quarantine_refuse_it(pg):
    pg.source.run("CREATE TABLE t (id int PRIMARY KEY, v text)", "INSERT INTO t VALUES (1, 'long')")
    pg.install({"name": "t", "types": {"v": "varchar(2)"}, "on_bad_row": "quarantine"})
    with pytest.raises(PermanentError, match="t has rows in quarantine"):
        prepare(pg)
    assert stage(pg) is None


def test_prepare_warns_of_what_the_target_lacks(shop):
    shop.source.run("CREATE INDEX by_v ON t (v)", "CREATE VIEW every AS TABLE t")
    lacking, left = map(str, prepare(shop).findings)
    assert "the target lacks index by_v" in lacking
    assert "left to you: view public.every" in left
    list(add(shop.link, plan_schema(shop.link)))
    assert [str(finding) for finding in prepare(shop).findings] == [left]


def test_the_report_says_what_was_not_compared(pg):
    pg.source.run(
        *(f"CREATE TABLE {name} (id integer PRIMARY KEY, v text)" for name in ("t", "h", "other")),
        "CREATE TABLE twins (v text)",
    )
    tables = {"name": "t", "where": "id > 0"}, {"name": "h", "mode": "history"}, "twins"
    pg.install(*tables, skip_users=["batch"])
    prepare(pg)
    pg.source.run("INSERT INTO h VALUES (1, 'one')", "INSERT INTO twins VALUES (NULL), (NULL)")
    report = cut_over(pg)
    assert [table["not_compared"] for table in report["tables"]] == [
        ["all but the source's rows that match `where`"],
        ["the whole table, which is a history"],
        [],
    ]
    assert [table["equal"] for table in report["tables"]] == [True, None, True]
    for words in ("writes to the target", "batch", "table public.other"):
        assert sum(words in line for line in report["not_compared"]) == 1
    assert is_fenced(pg.source, "DELETE FROM h")
    assert len(pg.target.rows("h")) == 1
    pg.assert_equal("twins")


def test_where_the_account_cannot_fence_one_more_change_fails_it(pg, new_pair):
    pg.source.run("CREATE TABLE t (id serial PRIMARY KEY, v text)")
    pg.target.run("CREATE TABLE t (id serial PRIMARY KEY, v text)")
    weak = new_pair(pg.source.account(), pg.target)
    pg.source.run(install.install_script(weak.configure("t"), weak.pipeline.tables))
    weak.install()
    with pytest.raises(PermanentError, match="cannot see where some sequences stand") as refusal:
        prepare(weak)
    pg.source.run(str(refusal.value).partition("stand. ")[2])
    assert "it cannot be fenced" in str(prepare(weak).findings[0])
    with pytest.raises(PermanentError, match="a person must stop the writers"):
        cut_over(weak)

    def straggle():
        pg.source.run(INSERT)
        drain(rival(weak).link, weak.pipeline.tables)

    with before(sequences, "carry_over", straggle), pytest.raises(PermanentError, match="changed"):
        cut_over(weak, writers_stopped=True)
    assert not cut_over(weak, writers_stopped=True)["tables"][0]["fenced"]
    weak.assert_equal()
    assert codes(weak) == ["moved", "capture_left"]
    pg.source.run(INSERT)
    assert codes(weak) == ["written_after_cutover", "moved"]
    pg.source.run(install.uninstall_script(weak.link, weak.pipeline.tables, force=True))
    assert codes(weak) == ["moved"]
