"""A drain, from every source to every target."""

import threading

import pytest

from airflow_provider_repl.errors import BadRow, Busy, NeedsResync, NotInstalled, PermanentError
from airflow_provider_repl.replication.drain import drain
from tests.support.interruptions import Crash, before


def test_inserts_updates_deletes_and_key_changes_arrive(loaded):
    assert loaded.target.rows("t") == [(1, "one", 1), (2, "two", None), (3, None, 3)]
    loaded.source.insert("t", (4, "a\tb\\N\n'é' 表", 4))
    loaded.source.run(
        "UPDATE t SET v = NULL, n = 7 WHERE id = 1",
        "DELETE FROM t WHERE id = 2",
        "UPDATE t SET id = 30 WHERE id = 3",
        "INSERT INTO t VALUES (5, 'brief', 5)",
        "DELETE FROM t WHERE id = 5",
    )
    (delivery,) = loaded.drain()
    assert loaded.target.rows("t") == [(1, None, 7), (4, "a\tb\\N\n'é' 表", 4), (30, None, 3)]
    assert (delivery.written, delivery.removed) == (3, 2)
    assert loaded.waiting() == 0
    assert loaded.status().last["drain"].written == 3
    assert loaded.drain()[0].changes == 0


def test_composite_keys_trade_places(pair):
    pair.source.run("CREATE TABLE t (a integer, b varchar(5), v integer, PRIMARY KEY (b, a))")
    pair.source.insert("t", (1, "x", 1), (2, "x", 2), (1, "y", 3))
    pair.install("t")
    pair.source.run(
        "UPDATE t SET a = 9 WHERE v = 1",
        "UPDATE t SET a = 1 WHERE v = 2",
        "UPDATE t SET a = 2 WHERE v = 1",
        "UPDATE t SET b = 'Y' WHERE v = 3",
    )
    pair.drain()
    assert pair.target.rows("t") == [(1, "Y", 3), (1, "x", 2), (2, "x", 1)]


def test_a_late_commit_is_not_passed_over(loaded):
    with loaded.source.transaction() as late:
        late("INSERT INTO t VALUES (10, 'late', 0)")
        loaded.source.run("INSERT INTO t VALUES (11, 'early', 0)")
        loaded.drain()
        assert loaded.target.rows("t", "id")[3:] == [(11,)]
    loaded.drain()
    assert loaded.target.rows("t", "id")[3:] == [(10,), (11,)]


def test_only_the_log_rows_that_were_read_are_acknowledged(loaded):
    with loaded.source.transaction() as late:
        late("UPDATE t SET n = 20 WHERE id = 2")
        loaded.source.run("UPDATE t SET n = 5 WHERE id = 1")

        def write_again():
            late("COMMIT")
            loaded.source.run("UPDATE t SET n = 6 WHERE id = 1")

        with before(loaded.link.source.log, "acknowledge", write_again):
            loaded.drain()
    assert loaded.waiting() == 2
    loaded.drain()
    assert loaded.target.rows("t", "n") == [(3,), (6,), (20,)]


def test_a_crash_before_the_acknowledgement_repeats_work_and_changes_nothing(loaded):
    loaded.source.run("UPDATE t SET v = 'new'", "DELETE FROM t WHERE id = 1")
    for _ in range(2):
        with before(loaded.link.source.log, "acknowledge", Crash), pytest.raises(Crash):
            loaded.drain()
        assert loaded.waiting() == 4
    loaded.drain()
    assert loaded.target.rows("t", "id, v") == [(2, "new"), (3, "new")]
    assert loaded.waiting() == 0


def test_a_group_arrives_whole_or_not_at_all(pair):
    pair.source.run("CREATE TABLE t (id integer PRIMARY KEY, v varchar(20), n integer)")
    pair.source.run("CREATE TABLE u (id integer PRIMARY KEY, v varchar(20))")
    pair.target.run("CREATE TABLE u (id integer NOT NULL PRIMARY KEY, v varchar(20) NOT NULL)")
    pair.install("t", "u", groups={"both": ["t", "u"]})
    pair.source.run("INSERT INTO t VALUES (1, 'a', 1)", "INSERT INTO u VALUES (7, NULL)")

    with pytest.raises(BadRow, match=r"(?i)table u, key \(id=7\), column v"):
        pair.drain("t")
    assert pair.target.rows("t") == []
    assert (pair.waiting("t"), pair.waiting("u")) == (1, 1)
    assert "id=7" in pair.status("u").last_error.error.lower()

    pair.source.run("UPDATE u SET v = 'mended'")
    pair.drain("t")
    pair.assert_equal("t", "u")


def test_drains_at_once_never_leave_an_old_row(loaded):
    failures = []

    def keep_draining(link):
        with link:
            for _ in range(3):
                try:
                    drain(link, link.pipeline.tables)
                except Exception as error:  # noqa: BLE001
                    failures.append(error)

    threads = [
        threading.Thread(target=keep_draining, args=[loaded.link.another()]) for _ in range(3)
    ]
    for thread in threads:
        thread.start()
    while any(thread.is_alive() for thread in threads):
        loaded.source.run("UPDATE t SET n = n + 1")
    loaded.drain()
    # A Delta table has no lock. It refuses the later of two commits, whose task is then retried.
    excused = Busy if loaded.target.dialect == "delta" else ()
    assert [error for error in failures if not isinstance(error, excused)] == []
    loaded.assert_equal()
    assert loaded.waiting() == 0


def test_two_pipelines_each_get_every_change(loaded, kinds, new_pair):
    other = new_pair(loaded.source, kinds[1])
    other.install("t", name="other")
    loaded.source.run("INSERT INTO t VALUES (9, 'nine', 9)")
    loaded.drain()
    loaded.drain()
    other.drain()
    assert other.target.rows("t") == loaded.target.rows("t") == loaded.source.rows("t")


def test_a_second_target_cannot_take_the_log_until_a_person_resyncs(loaded, kinds, new_pair):
    rival = new_pair(loaded.source, kinds[1])
    with pytest.raises(PermanentError, match="different target"):
        rival.install("t")
    with pytest.raises(NotInstalled):
        rival.drain()

    rival.resync()
    loaded.source.run("DELETE FROM t WHERE id = 1")
    with pytest.raises(PermanentError, match="different target") as refusal:
        loaded.catch_up()
    assert not isinstance(refusal.value, NeedsResync)
    rival.drain()
    rival.assert_equal()
