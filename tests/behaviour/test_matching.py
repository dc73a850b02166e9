"""Patterns take up new tables with nobody editing the file."""

import json
from threading import Event

import pytest

from airflow_provider_repl.replication.check import check
from airflow_provider_repl.replication.follow import alarm, follow, poller
from airflow_provider_repl.replication.follow.alarm import Alarm
from airflow_provider_repl.replication.status import status
from tests.support.product import command, front_page


def create(pair, *names, columns="v varchar(9)"):
    for name in names:
        pair.source.run(f"CREATE TABLE {name} (id integer PRIMARY KEY, {columns})")
        pair.source.run(f"INSERT INTO {name} (id) VALUES (1)")


def codes(pair):
    found = status(pair.link).tables
    return {each.table.label.lower(): [p.code for p in each.problems] for each in found}


def test_a_drain_installs_new_matches_and_a_refused_one_holds_up_no_other(pair):
    create(pair, "sales_a", "sales_tmp", "sales_own", "stock")
    pair.configure(
        {"match": "Sales_*", "except": "*_tmp", "target_table": "raw_{table}", "exclude": "ssn"},
        "sales_own",
    )
    assert codes(pair) == {"sales_own": ["not_installed"], "sales_a": ["new_match"]}
    assert command(pair.link, "install").status == 0

    create(pair, "sales_b", "sales_c", columns="ssn varchar(9)")
    pair.target.run("CREATE TABLE raw_sales_b (id integer NOT NULL PRIMARY KEY)")
    pair.target.insert("raw_sales_b", (7,))
    ended = command(pair.link, "drain")
    assert (ended.status, "already has rows" in ended.err) == (1, True)
    assert pair.target.rows("raw_sales_c") == [(1,)]
    assert codes(pair) == {
        "sales_own": [],
        "sales_a": [],
        "sales_b": ["cannot_install"],
        "sales_c": [],
    }

    pair.target.run("DELETE FROM raw_sales_b")
    assert command(pair.link, "drain").status == 0
    said = command(pair.link, "status")
    assert (said.status, said.out.lower().count("no entry of the file covers")) == (0, 1)
    (name,) = json.loads(command(pair.link, "status", "--json").out)["uncovered"]
    assert name.lower().endswith(".stock")


@pytest.mark.parametrize("capture", ["trigger", "compare"])
def test_a_dropped_match_is_reported_and_its_copy_kept(pair, capture):
    create(pair, "a", "b")
    pair.install({"match": "*", "capture": capture})
    pair.source.run("DROP TABLE b")
    assert command(pair.link, "drain").status == 0
    said = command(pair.link, "status")
    assert (said.status, ".b is gone from the source" in said.out.lower()) == (0, True)
    assert command(pair.link, "install", "--prune").status == 0
    assert (pair.target.rows("b"), status(pair.link).notes) == ([(1, None)], [])
    assert codes(pair) == {"a": []}


def test_pruning_forgets_no_compared_table_that_is_still_listed(pg):
    create(pg, "a", "b", "c")
    pg.install(*({"name": name, "capture": "compare"} for name in "abc"))
    pg.source.run("ALTER TABLE b RENAME TO away")
    pg.configure(*({"name": name, "capture": "compare"} for name in "ab"))
    assert "public.c: state removed" in command(pg.link, "install", "--prune", "--table=a").out
    assert sorted(state.label for state in pg.link.target.store.states().values()) == ["a", "b"]
    assert pg.target.rows("c") == [(1, None)]


def test_partitions_never_match_and_a_renamed_tables_growing_log_needs_attention(pg):
    create(pg, "a")
    pg.source.run(
        "CREATE TABLE p (id integer PRIMARY KEY) PARTITION BY RANGE (id)",
        "CREATE TABLE p1 PARTITION OF p DEFAULT",
    )
    pg.install({"match": "?"}, {"match": "p*"})
    pg.source.run("ALTER TABLE a RENAME TO old", "INSERT INTO old VALUES (2)")
    found = status(pg.link)
    assert [each.table.label for each in found.tables] == ["p"]
    assert (found.needs_attention, [each.name for each in found.leftovers]) == (True, ["a"])


def test_where_the_account_may_not_install_the_owners_script_is_asked_for(pg):
    owner = pg.source
    pg.source = owner.account("ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO {}")
    owner.run("CREATE TABLE a (id integer PRIMARY KEY)", "CREATE TABLE no_key (j json)")
    pg.configure({"match": "*"})
    assert codes(pg) == {"a": ["needs_owner"], "no_key": ["cannot_install"]}
    assert "install --sql" in front_page(pg.link)

    owner.autocommit(command(pg.link, "install", "--sql").out)
    owner.run("INSERT INTO a VALUES (1)")
    command(pg.link, "drain")
    assert (codes(pg)["a"], pg.target.rows("a")) == ([], [(1,)])


def test_a_mask_awaits_its_column_and_is_not_lost_to_a_rename(pg):
    create(pg, "a")
    pg.install({"match": "*", "mask": {"SSN": "redact", "email": "hash"}}, mask_key="k")
    assert "has the column SSN, email" in str(check(pg.link, pg.pipeline.tables))
    pg.source.run("ALTER TABLE a ADD ssn text, ADD email text")
    pg.source.run("UPDATE a SET ssn = 'secret', email = 'secret'")
    pg.catch_up()
    assert pg.target.rows("a", "ssn, length(email)") == [(None, 64)]

    pg.source.run("ALTER TABLE a RENAME ssn TO tax_id")
    assert command(pg.link, "drain").status == 1
    assert codes(pg) == {"a": ["masked_column_renamed"]}
    assert "secret" not in repr(pg.target.rows("a"))


def test_following_takes_up_a_table_that_comes_later(pg, monkeypatch):
    monkeypatch.setattr("airflow_provider_repl.replication.follow._SURVEY_SECONDS", 0)
    create(pg, "a")
    pg.configure({"match": "*"})
    stop = Event()

    def delivered(delivery):
        create(pg, "b") if delivery.table.name == "a" else stop.set()

    follow(pg.link, pg.pipeline.tables, stop, delivered, persist=True)
    pg.assert_equal("a", "b")


@pytest.fixture
def clock(monkeypatch):
    class Clock:
        seconds = 0.0

        def monotonic(self):
            return self.seconds

    for module in (alarm, poller):
        monkeypatch.setattr(module, "time", Clock)
    Clock.monotonic = lambda: Clock.seconds
    return Clock


def test_the_watcher_rings_for_work_and_ever_more_rarely_for_what_is_stuck(pg, clock):
    def rings(hours):
        found = []
        for _ in range(hours * 30):
            clock.seconds += 120
            found += filter(None, [watcher.ring()])
        return found

    create(pg, "a")
    pg.install({"match": "*"}, schedule="@changes")
    watcher = Alarm(pg.link)
    assert rings(1) == []
    for work, label in (
        ("INSERT INTO a VALUES (2)", "a"),
        ("TRUNCATE a", "a"),
        ("CREATE TABLE b (id integer PRIMARY KEY)", "b"),
    ):
        pg.source.run(work)
        clock.seconds += 31
        assert (watcher.ring(), watcher.ring()) == ([label], None)
        assert command(pg.link, "drain").status == 0

    pg.source.run("INSERT INTO a VALUES (3)")
    assert 5 < len(rings(3)) < 10
    assert len(rings(2)) == 2
