from decimal import Decimal

import pytest

from airflow_provider_repl.databases.sql.journal import SqlJournal
from airflow_provider_repl.databases.sql.markers import SqlMarkers
from airflow_provider_repl.errors import LockTimeout, PermanentError, TransientError
from airflow_provider_repl.replication import archive
from tests.support.interruptions import Crash, before, before_commit
from tests.support.product import command

FLUSHING = "SET GLOBAL innodb_flush_log_at_trx_commit"
OLD = {"name": "t", "move_where": "id <= 2"}
ONE, TWO, THREE = (1, "one", 1), (2, "two", None), (3, None, 3)


def crash_between_the_commits(pair, table):
    """Stop a batch that the target has committed before the source commits its deletion."""
    link = pair.configure(archive=[table])
    written = []
    with (
        before(SqlMarkers, "mark", lambda: written.append(True)),
        before_commit(link.source.session, Crash, when=lambda: written),
        pytest.raises(Crash),
    ):
        pair.archive()
    link.close()


def test_matching_rows_move_in_batches_and_a_dry_run_only_counts(table):
    (counted,) = table.archive(OLD | {"batch_rows": 1}, dry_run=True)
    assert str(counted) == "t: 2 rows match"
    assert not table.link.source.archiver.markers.exists()

    assert [str(moved) for moved in table.archive()] == ["t: 2 rows moved"]
    assert (table.source.rows("t"), table.target.rows("t")) == ([THREE], [ONE, TWO])
    assert table.archive()[0].rows == 0

    archive.retire(table.link, table.pipeline.archive[0])
    assert not table.link.source.archiver.markers.exists()
    assert table.target.rows("t") == [ONE, TWO]


@pytest.mark.only(sources=["postgres"], targets=["postgres", "mariadb"])
def test_a_target_that_a_crash_would_rob_is_refused_and_status_says_so(table):
    table.archive(OLD | {"move_where": "id = 1"})
    weaken, remedy = {
        "postgres": ("ALTER TABLE t SET UNLOGGED", "ALTER TABLE public.t SET LOGGED;"),
        "mysql": (f"{FLUSHING} = 2", f"{FLUSHING} = 1;"),
    }[table.target.dialect]
    table.target.run(weaken)
    try:
        with pytest.raises(PermanentError, match=f"no other copy. {remedy}"):
            table.archive(OLD)
    finally:
        table.target.run(remedy)
    assert table.source.rows("t") == [TWO, THREE]
    assert command(table.link, "status").status == 1
    table.archive()
    assert (table.source.rows("t"), command(table.link, "status").status) == ([THREE], 0)


def test_changes_made_after_a_crash_are_not_lost(table):
    crash_between_the_commits(table, OLD)
    assert (table.source.rows("t"), table.target.rows("t")) == ([ONE, TWO, THREE], [ONE, TWO])

    table.source.run("UPDATE t SET v = 'new' WHERE id = 1", "UPDATE t SET id = 4 WHERE id = 2")
    table.archive()
    assert table.source.rows("t") == [THREE, (4, "two", None)]
    assert table.target.rows("t") == [(1, "new", 1)]


def test_twins_keep_their_number_through_crashes(pair):
    pair.source.run("CREATE TABLE t (id integer, v varchar(9))")
    pair.source.insert("t", (1, None), (1, None))
    pair.archive(OLD)

    pair.source.insert("t", (1, None), (2, "b"), (3, "c"))
    crash_between_the_commits(pair, OLD)
    with before(archive, "_move_batch", Crash, skip=1), pytest.raises(Crash):
        pair.archive()
    pair.source.insert("t", (1, None))
    pair.archive()
    assert pair.source.rows("t") == [(3, "c")]
    assert pair.target.rows("t") == [(1, None)] * 4 + [(2, "b")]


def test_an_older_archived_row_is_never_overwritten(table):
    table.archive(OLD)
    table.source.insert("t", (1, "reused", 9))
    with pytest.raises(PermanentError, match=r"already has a row with key \(1\)"):
        table.archive()
    assert (table.source.rows("t")[0], table.target.rows("t")[0]) == ((1, "reused", 9), ONE)


def test_a_value_that_would_be_rounded_stays_on_the_source(table):
    table.source.run("UPDATE t SET n = 1.25 WHERE id = 1")
    with pytest.raises(PermanentError, match=r"key \(\w+=1\), column \w+: .* more digits"):
        table.archive(OLD | {"types": {"n": "decimal(9,1)"}})
    assert table.source.rows("t") == [(1, "one", Decimal("1.25")), TWO, THREE]
    assert table.target.rows("t") == []


@pytest.mark.only(targets=["postgres"])
class TestOnTheSource:
    def test_children_go_first_and_hold_back_their_parents(self, table):
        table.source.run(
            "CREATE TABLE k (id integer PRIMARY KEY, t integer REFERENCES t (id),"
            " boss integer REFERENCES k (id))",
            "CREATE INDEX by_t ON k (t)",
            "CREATE INDEX by_boss ON k (boss)",
        )
        table.source.insert("k", (10, 1, 10), (11, 1, 10), (20, 2, None))
        moved = table.archive(OLD, {"name": "k", "move_where": "id < 20"})
        assert list(map(str, moved)) == [
            "k: 2 rows moved",
            "t: 1 row moved; 1 stay, being locked or referred to",
        ]
        assert table.target.rows("t") == [ONE]

    def test_a_cascade_is_refused(self, table):
        table.source.run("CREATE TABLE k (t integer REFERENCES t (id) ON DELETE CASCADE)")
        with pytest.raises(PermanentError, match="would cascade"):
            table.archive(OLD)
        assert len(table.source.rows("t")) == 3

    def test_a_locked_row_is_passed_over(self, table):
        with table.source.transaction() as run:
            run("UPDATE t SET v = 'busy' WHERE id = 1")
            (moved,) = table.archive(OLD)
        assert (moved.rows, moved.left) == (1, 1)
        table.archive()
        assert table.target.rows("t") == [(1, "busy", 1), TWO]

    def test_a_column_added_meanwhile_is_not_lost(self, table):
        def add_column():
            table.source.run("ALTER TABLE t ADD extra integer", "UPDATE t SET extra = 7")

        with before(archive, "_move_batch", add_column), pytest.raises(TransientError):
            table.archive(OLD)
        table.archive()
        assert table.target.rows("t", "id, extra") == [(1, 7), (2, 7)]

    def test_a_mirror_and_an_archive_never_share_a_table(self, loaded):
        with pytest.raises(PermanentError, match="a mirror would remove archived rows"):
            loaded.archive(OLD, name="other")
        loaded.archive(OLD | {"target_table": "old"})
        loaded.configure("t")
        loaded.drain()
        assert (loaded.target.rows("t"), loaded.target.rows("old")) == ([THREE], [ONE, TWO])

    def test_another_target_is_noticed(self, table, new_pair):
        table.archive(OLD)
        other = new_pair(table.source, "postgres")
        with pytest.raises(PermanentError, match="last batch is not the target's") as refusal:
            other.archive({"name": "t", "move_where": "id = 3"})
        table.source.run(str(refusal.value).partition("go on with: ")[2])
        other.archive()
        assert other.target.rows("t") == [THREE]


@pytest.mark.only(sources=["oracle"], targets=["postgres"])
def test_a_source_that_cannot_show_who_waits_lets_go_of_a_batch_in_time(table):
    def write():
        table.source.run("UPDATE t SET v = 'late' WHERE id = 1")

    with before(SqlJournal, "write", write), pytest.raises(LockTimeout, match="lower batch_rows"):
        table.archive(OLD, timeouts={"idle": "5s"})
    table.archive(OLD)
    assert (table.source.rows("t"), table.target.rows("t")) == ([THREE], [(1, "late", 1), TWO])
