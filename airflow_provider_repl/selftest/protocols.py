"""Trials of the guarantees, in SQL that every database reads alike."""

from collections.abc import Callable, Mapping

from airflow_provider_repl.model.records import Chunk
from airflow_provider_repl.replication.backfill import backfill
from airflow_provider_repl.replication.resync import catch_up, complete
from airflow_provider_repl.replication.resync.chunks import copy_chunk
from airflow_provider_repl.replication.resync.plan import plan_resync
from airflow_provider_repl.replication.status.survey import survey
from airflow_provider_repl.replication.table.comparison import Comparison
from airflow_provider_repl.replication.table.replica import Replica
from airflow_provider_repl.replication.verify import verify
from airflow_provider_repl.selftest.outcomes import Untried, expect
from airflow_provider_repl.selftest.scratch import Scratch, session_of

CHUNK_ROWS = 2
_LOADED = {1: "a", 2: "b", 3: "c", 4: "d", 5: "e"}


def changes(scratch: Scratch) -> None:
    _load(scratch)
    scratch.on_source(
        "INSERT INTO {t} VALUES (6, 'f')",
        "UPDATE {t} SET v = 'B' WHERE id = 2",
        "UPDATE {t} SET v = NULL WHERE id = 3",
        "DELETE FROM {t} WHERE id IN (1, 4)",
        "INSERT INTO {t} VALUES (4, 'again')",
    )
    scratch.drain()
    _expect_rows(scratch, "after a drain", {2: "B", 3: None, 4: "again", 5: "e", 6: "f"})
    (found,) = survey(scratch.link, [scratch.table]).tables
    expect("changes left in the log", found.waiting, 0)


def key_changes(scratch: Scratch) -> None:
    noon = "TIMESTAMP '2024-06-01 12:00:00.00000"
    scratch.on_source(
        "CREATE TABLE {t} (id NUMERIC(9), k VARCHAR(9), at_time TIMESTAMP,"
        " PRIMARY KEY (id, k, at_time))",
        *(f"INSERT INTO {{t}} VALUES ({n}, 'bob', {noon}1')" for n in (1, 2, 3, 4)),
    )
    scratch.install()
    scratch.on_source(
        "UPDATE {t} SET id = 9 WHERE id = 1",
        "UPDATE {t} SET k = 'Bob' WHERE id = 2",
        f"UPDATE {{t}} SET at_time = {noon}2' WHERE id = 3",
        f"INSERT INTO {{t}} VALUES (4, 'BOB', {noon}1')",
    )
    scratch.drain()
    expect(
        "keys, with the last digit of each time",
        sorted(
            f"{n} {k} {str(time).removesuffix('+00')[-1]}" for n, k, time in scratch.delivered()
        ),
        ["2 Bob 1", "3 bob 2", "4 BOB 1", "4 bob 1", "9 bob 1"],
    )


def late_commit(scratch: Scratch) -> None:
    _load(scratch)
    with scratch.link.another() as slow, slow.source.transaction():
        scratch.on_source("INSERT INTO {t} VALUES (6, 'late')", link=slow)
        scratch.on_source("INSERT INTO {t} VALUES (7, 'early')")
        scratch.drain()
        _expect_rows(scratch, "before the late commit", _LOADED | {7: "early"})
    scratch.drain()
    _expect_rows(scratch, "after it", _LOADED | {6: "late", 7: "early"})


def rollback(scratch: Scratch) -> None:
    _load(scratch)
    with scratch.link.another() as doomed:
        session = session_of(doomed.source)
        session.connection.begin()
        scratch.on_source("DELETE FROM {t}", link=doomed)
        with session.errors():
            session.connection.rollback()
    expect("changes logged", [delivery.changes for delivery in scratch.drain()], [0])
    _expect_rows(scratch, "after a rollback", _LOADED)


def resync(scratch: Scratch) -> None:
    _load(scratch)
    link = scratch.link
    scratch.damage({4: None, 8: ["stray"]})
    plan = plan_resync(link, scratch.table, by_person=True)
    copy_chunk(link, scratch.table, plan.pending[0])
    # Both rows are in the chunk that has just been copied.
    scratch.on_source("UPDATE {t} SET v = 'A' WHERE id = 1", "DELETE FROM {t} WHERE id = 2")
    scratch.drain()
    _expect_rows(scratch, "half way", {1: "A", 3: "c", 5: "e", 8: "stray"})
    complete(link, [plan])
    _expect_rows(scratch, "after the resync", {1: "A", 3: "c", 4: "d", 5: "e"})


def truncate(scratch: Scratch) -> None:
    _load(scratch)
    scratch.on_source("TRUNCATE TABLE {t}", "INSERT INTO {t} VALUES (6, 'f')")
    catch_up(scratch.link, [scratch.table])
    _expect_rows(scratch, "after the gap", {6: "f"})


def added_column(scratch: Scratch) -> None:
    _load(scratch)
    scratch.on_source("ALTER TABLE {t} ADD w VARCHAR(9)", "UPDATE {t} SET w = 'new' WHERE id = 1")
    catch_up(scratch.link, [scratch.table])
    filled = [row for row in scratch.delivered() if any(row[2:])]
    expect("rows with the new column", filled, [["1", "a", "new"]])


def repair(scratch: Scratch) -> None:
    _load(scratch)
    link, table = scratch.link, scratch.table
    expect("differences at first", verify(link, table).total, 0)
    scratch.damage({1: None, 2: ["B"], 8: ["stray"]})
    found = verify(link, table, repair=True).differences
    faults = sorted((str(each.fault), *each.key.values()) for each in found)
    expect("differences", faults, [("different", "2"), ("missing", "1"), ("surplus", "8")])
    _expect_rows(scratch, "after the repair", _LOADED)


def checksums(scratch: Scratch) -> None:
    """Without them a verify or a resync is still right, but reads every row."""
    columns = "id NUMERIC(9) PRIMARY KEY, n NUMERIC(9, 2), v VARCHAR(9), at_time TIMESTAMP"
    rows = ["1, -0.5, 'é', TIMESTAMP '2024-06-01 12:00:00.25'", "2, 100, NULL, NULL"]
    scratch.on_source(
        f"CREATE TABLE {{t}} ({columns})", *(f"INSERT INTO {{t}} VALUES ({row})" for row in rows)
    )
    scratch.install()
    comparison = Comparison(Replica.loaded(scratch.link, scratch.table))
    if not comparison.recipes:
        raise Untried("these databases cannot hash alike, so tables are compared by their rows")
    whole = comparison.part(Chunk(0))
    expect("the checksums of equal rows agree", comparison.tally(whole).is_equal, True)
    scratch.on_target("UPDATE {t} SET n = -0.51 WHERE id = 1")
    expect("those of different rows agree", comparison.tally(whole).is_equal, False)


def slice_again(scratch: Scratch) -> None:
    _load(scratch)
    scratch.damage({key: ["x"] for key in _LOADED})
    backfill(scratch.link, scratch.table, "id", "2", "3")
    _expect_rows(scratch, "after the backfill", {1: "x", 2: "b", 3: "c", 4: "x", 5: "x"})


TRIALS: dict[str, Callable[[Scratch], None]] = {
    "load, insert, update, delete": changes,
    "key changes": key_changes,
    "a late commit": late_commit,
    "a rollback": rollback,
    "resync under writes": resync,
    "TRUNCATE is noticed": truncate,
    "an added column": added_column,
    "verify and repair": repair,
    "checksums": checksums,
    "backfill": slice_again,
}


def _load(scratch: Scratch) -> None:
    scratch.on_source(
        "CREATE TABLE {t} (id NUMERIC(9) PRIMARY KEY, v VARCHAR(9))",
        *(f"INSERT INTO {{t}} VALUES ({key}, '{value}')" for key, value in _LOADED.items()),
    )
    scratch.install()
    _expect_rows(scratch, "after the load", _LOADED)


def _expect_rows(scratch: Scratch, when: str, wanted: Mapping[int, str | None]) -> None:
    found = sorted(((int(str(key)), value) for key, value in scratch.delivered()), key=str)
    expect(f"rows {when}", found, sorted(wanted.items(), key=str))
