"""A gap in one partition is healed within that partition, and does not undo a copy under way."""

from datetime import datetime

import pytest

from airflow_provider_repl.replication import install, resync
from airflow_provider_repl.replication.resync import chunks
from airflow_provider_repl.replication.resync import plan as resync_plan
from airflow_provider_repl.replication.resync.chunks import copy_chunk
from tests.support.interruptions import before
from tests.support.postgres import since

pytestmark = [pytest.mark.only(targets=["postgres"]), since(15)]
MONTHS = range(1, 9)


class Months:
    """The table t, with a partition for each month, and 20 rows in each of the first four."""

    def __init__(self, pair):
        self.pair, self.source = pair, pair.source
        self.oracle = pair.source.dialect == "oracle"
        columns = f"id integer, day {'DATE' if self.oracle else 'timestamp'}, v varchar(9)"
        create = f"CREATE TABLE t ({columns}, PRIMARY KEY (id, day)) PARTITION BY RANGE (day)"
        if self.oracle:
            parts = (f"PARTITION m{m} VALUES LESS THAN (DATE '2024-0{m + 1}-01')" for m in MONTHS)
            self.source.run(f"{create} ({', '.join(parts)})")
        else:
            parts = (f"CREATE TABLE m{m} PARTITION OF t {self.bound(m)}" for m in MONTHS)
            self.source.run(create, *parts)
        self.source.run(f"CREATE TABLE other ({columns}, PRIMARY KEY (id, day))")
        self.source.insert("t", *((n, datetime(2024, n % 4 + 1, 1), "old") for n in range(80)))

    def bound(self, month):
        return f"FOR VALUES FROM ('2024-0{month}-01') TO ('2024-0{month + 1}-01')"

    def drop(self, month):
        self._run(f"DROP PARTITION m{month}", f"DROP TABLE m{month}")

    def truncate(self, month):
        self._run(f"TRUNCATE PARTITION m{month}", f"TRUNCATE m{month}")

    def exchange(self, month):
        """Keep one row as it is, change one, and add one."""
        day, first = datetime(2024, month, 1), month - 1
        self.source.insert("other", (first, day, "old"), (first + 4, day, "new"), (500, day, "new"))
        self._run(
            f"EXCHANGE PARTITION m{month} WITH TABLE other",
            f"ALTER TABLE t DETACH PARTITION m{month};"
            f" ALTER TABLE t ATTACH PARTITION other {self.bound(month)}",
        )

    def _run(self, oracle, postgres):
        self.source.run(f"ALTER TABLE t {oracle} UPDATE INDEXES" if self.oracle else postgres)


@pytest.mark.parametrize(
    ("command", "month", "written", "removed"),
    [("drop", 6, 0, 0), ("truncate", 2, 0, 20), ("exchange", 2, 2, 18)],
)
def test_a_partitions_gap_is_healed_within_it(pair, command, month, written, removed):
    months = Months(pair)
    pair.install("t", chunk_rows=30)
    pair.target.run("UPDATE t SET v = 'unseen' WHERE id = 2")  # at the next partition's bound
    assert pair.verify().total == 1
    pair.source.run("UPDATE t SET v = 'logged' WHERE id = 0")
    getattr(months, command)(month)

    (delivery,) = pair.catch_up()
    assert (delivery.written, delivery.removed) == (written + 1, removed)
    assert [row for row in pair.target.rows("t") if row not in pair.source.rows("t")] == [
        (2, datetime(2024, 3, 1), "unseen")
    ]
    assert len(pair.target.rows("t")) == len(pair.source.rows("t"))
    assert pair.status().health != "ok"  # it has not vouched for the row that verify found
    pair.resync()
    pair.assert_equal()


@pytest.mark.parametrize("kind", ["first load", "resync", "emptied"])
def test_gaps_during_a_copy_redo_only_their_partitions(pair, kind):
    months, link = Months(pair), pair.configure("t", chunk_rows=30)
    if kind == "first load":
        plan = install.install(link, pair.table())
    else:
        pair.install()
        pair.target.run(
            "DELETE FROM t" if kind == "emptied" else "UPDATE t SET v = 'wrong' WHERE id < 9"
        )
        plan = resync_plan.plan_resync(link, pair.table(), by_person=True)
    gaps = [lambda: months.truncate(4), lambda: months.exchange(2), lambda: months.drop(1)]
    for number, gap in zip(plan.pending, gaps, strict=True):
        copy_chunk(link, plan.table, number)
        gap()

    plans = []
    resync.complete(link, [plan], plans.append)
    assert {each.id for each in plans} == {plan.id}
    pair.assert_equal()
    assert pair.status().health == "ok"


@pytest.mark.only(sources=["postgres"])
def test_a_partition_that_comes_and_goes_during_a_copy_leaves_no_rows(pair):
    Months(pair)
    plan = install.install(pair.configure("t", chunk_rows=30), pair.table())
    pair.source.run(
        "INSERT INTO other VALUES (0, '2025-01-01', 'passing')",
        "ALTER TABLE t ATTACH PARTITION other FOR VALUES FROM ('2025-01-01') TO (MAXVALUE)",
    )
    with before(
        chunks, "look_again", lambda: pair.source.run("ALTER TABLE t DETACH PARTITION other")
    ):
        copy_chunk(pair.link, plan.table, 0)
    resync.complete(pair.link, [plan])
    pair.assert_equal()


@pytest.mark.only(sources=["postgres"])
@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("CREATE TABLE rest PARTITION OF t DEFAULT; DROP TABLE m1", "SELECT"),
        ("DROP TABLE m1", "ALTER TABLE t DROP v"),
        ("DROP TABLE m1", "DELETE FROM t"),
        ("DROP TABLE m1; ALTER TABLE t DISABLE TRIGGER ALL; UPDATE t SET v = 'unseen'", "SELECT"),
        ("DROP TABLE m1; ALTER TABLE t ADD n integer DEFAULT 1", "SELECT"),
    ],
)
def test_a_partitions_gap_hides_no_other(pair, source, target):
    Months(pair)
    pair.install("t")
    pair.source.run(source)
    pair.target.run(target)
    pair.catch_up()
    pair.assert_equal()


@pytest.mark.only(sources=["postgres"])
def test_a_partition_with_no_known_bound_has_the_whole_table_compared(pair):
    Months(pair)
    pair.source.run(
        "CREATE TABLE rest PARTITION OF t DEFAULT", "INSERT INTO t VALUES (0, '1999-01-01')"
    )
    pair.install("t")
    pair.source.run("TRUNCATE rest")
    assert pair.catch_up()[0].removed == 1
    pair.assert_equal()


@pytest.mark.only(sources=["postgres"])
@pytest.mark.parametrize("during_a_resync", [False, True])
def test_a_row_in_quarantine_goes_with_its_partition(pair, during_a_resync):
    months = Months(pair)
    pair.install({"name": "t", "on_bad_row": "quarantine", "types": {"v": "varchar(3)"}})
    pair.source.run("UPDATE t SET v = 'too long' WHERE id = 0")
    assert pair.drain()[0].quarantined == 1
    if during_a_resync:
        plan = resync_plan.plan_resync(pair.link, pair.table(), by_person=True)
        copy_chunk(pair.link, plan.table, 0)
    months.drop(1)
    pair.catch_up()
    pair.assert_equal()
    assert pair.status().health == "ok"
