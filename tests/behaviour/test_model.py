"""Random writes, drains, crashes, resyncs and options, against a plain model.

Four tables take the same writes, in one group: a mirror, one with no key, a history with a view of
versions, and one with a hashed key, which may have no triggers.
Whatever is done, the target shows what it showed before or what the source has now,
and the product says ok with nothing waiting only in the second case.
"""

import hmac
import itertools
from contextlib import closing, nullcontext
from copy import deepcopy

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from airflow_provider_repl.databases.sql.transaction import SqlTransaction
from airflow_provider_repl.errors import NeedsResync, Resyncing
from airflow_provider_repl.replication.drain.feed import Feed
from airflow_provider_repl.replication.install.removal import uninstall_tables
from airflow_provider_repl.replication.resync import plan as resync_plan
from airflow_provider_repl.replication.resync.chunks import copy_chunk
from airflow_provider_repl.replication.resync.publishing import publish
from airflow_provider_repl.replication.table import tokens
from tests.support.interruptions import Crash, before
from tests.support.words import check_words, difference

FILTERS = {None: lambda n: True, "n > 1": lambda n: n is not None and n > 1}
COPIES = ("snapshot", "copied")
CRASHES = {
    "before writing": (SqlTransaction, "apply"),
    "before the commit": (Feed, "record"),
    "after the commit": (tokens, "acknowledge"),
}
KEYS, VALUES = st.integers(1, 6), st.sampled_from([1, 2, 3, None])
CHANGES = st.lists(
    st.tuples(st.just("put"), KEYS, VALUES)
    | st.tuples(st.just("delete"), KEYS, st.none())
    | st.tuples(st.just("move"), KEYS, KEYS),
    min_size=1,
    max_size=4,
)
MAYBE_CRASH = st.none() | st.sampled_from(list(CRASHES))


def sql(value):
    return "NULL" if value is None else value


def hashed(key):
    return hmac.digest(b"secret", str(key).encode(), "sha256").hex()


def in_order(rows):
    return sorted(rows, key=repr)


class Model:
    def __init__(self, deletes, where):
        self.deletes, self.where = deletes, where
        self.rows, self.images = {}, []
        self.mirror, self.twins, self.history, self.hashed, self.current = {}, [], [], [], []

    def change(self, verb, key, value):
        """Make a change, and return the statement for it."""
        rows, old = self.rows, (key, self.rows.get(key))
        if verb == "put" and key not in rows:
            rows[key] = value
            self.images.append(("insert", key, value))
            return f"INSERT INTO {{}} VALUES ({key}, {sql(value)})"
        if key not in rows or (verb == "move" and value in rows):
            return "DELETE FROM {} WHERE id = 0"
        del rows[key]
        if verb == "delete":
            self.images.append(("delete", *old))
            return f"DELETE FROM {{}} WHERE id = {key}"
        new_key, new_value = (key, value) if verb == "put" else (value, old[1])
        rows[new_key] = new_value
        self.images += [("before", *old), ("after", new_key, new_value)]
        return f"UPDATE {{}} SET id = {new_key}, n = {sql(new_value)} WHERE id = {key}"

    def delivered(self):
        new = deepcopy(self)
        wanted = {key: n for key, n in self.rows.items() if FILTERS[self.where](n)}
        left = {
            "apply": {},
            "ignore": self.mirror,
            "flag": {key: (n, 1) for key, (n, _) in self.mirror.items()},
        }
        new.mirror = left[self.deletes] | {key: (n, 0) for key, n in wanted.items()}
        new.twins, new.history = [(n,) for n in wanted.values()], list(self.images)
        new.hashed = [(hashed(key), n) for key, n in wanted.items()]
        new.current = list(self.rows.items())
        return new

    def target(self):
        mirror = [(key, *rest) for key, rest in self.mirror.items()]
        return [
            in_order(rows) for rows in (mirror, self.twins, self.history, self.hashed, self.current)
        ]


class Replication(RuleBasedStateMachine):
    numbers = itertools.count()

    def __init__(self, pair):
        super().__init__()
        self.pair, self.name = pair, f"m{next(self.numbers)}"
        self.names = [f"{self.name}_{end}" for end in ("mirror", "twins", "history", "hashed")]
        self.late_keys = itertools.count(100)
        self.late = None
        self.gap = False

    @initialize(
        deletes=st.sampled_from(["apply", "flag", "ignore"]),
        where=st.sampled_from(list(FILTERS)),
        origin=st.sampled_from([{}, {"site": "east"}]),
        keep_log=st.sampled_from([None, "1h"]),
        capture=st.sampled_from(["trigger", "compare"]),
        changes=CHANGES,
    )
    def install(self, deletes, where, origin, keep_log, capture, changes):
        self.capture = capture
        self.model, self.origin, self.keep_log = Model(deletes, where), origin, keep_log
        for name, key in zip(
            self.names, ("PRIMARY KEY", "", "PRIMARY KEY", "PRIMARY KEY"), strict=True
        ):
            self.pair.source.run(f"CREATE TABLE {name} (id integer {key}, n integer)")
        self.write(changes)
        self.model.images.clear()
        self.configure()
        self.pair.install()
        self.model = self.model.delivered()

    def configure(self):
        mirror, twins, history, masked = self.names
        shared = {"where": self.model.where, "origin": self.origin}
        self.pair.configure(
            {"name": mirror, "deletes": self.model.deletes, "rename": {"n": "amount"}, **shared},
            {"name": twins, "columns": ["n"], **shared},
            {"name": history, "mode": "history", "versions_view": f"{self.name}_versions"},
            {"name": masked, "mask": {"id": "hash"}, "capture": self.capture, "synced_at": True}
            | shared,
            mask_key="secret",
            name=self.name,
            groups={"all": self.names},
            keep_log=self.keep_log,
            chunk_rows=3,
        )

    def teardown(self):
        if self.late:
            self.late[0].close()
        # The next story shares the databases, and must not find a resync that this one left.
        if link := self.pair.link:
            uninstall_tables(link, link.pipeline.tables, force=True)

    # The application

    @rule(changes=CHANGES)
    def write(self, changes):
        statements = [self.model.change(*change) for change in changes]
        self.pair.source.run(*(each.format(name) for each in statements for name in self.names))

    @rule(value=VALUES, commit=st.booleans())
    def begin_or_end_a_long_transaction(self, value, commit):
        source = self.pair.source
        if self.late is None:
            connection, key = source.connect(), next(self.late_keys)
            for name in self.names:
                source.execute(connection, f"INSERT INTO {name} VALUES ({key}, {sql(value)})")
            self.late = connection, key, value
            return
        (connection, *row), self.late = self.late, None
        with closing(connection):
            if commit:
                connection.commit()
                self.model.change("put", *row)

    @precondition(lambda self: self.late is None and len(self.model.rows) > 2)
    @rule()
    def truncate(self):
        self.pair.source.run(*(f"TRUNCATE TABLE {name}" for name in self.names))
        self.model.rows.clear()
        self.gap = True

    @precondition(lambda self: not self.gap)
    @rule()
    def edit_the_filter(self):
        (self.model.where,) = set(FILTERS) - {self.model.where}
        self.configure()
        self.gap = True

    # The workers

    @rule(changes=CHANGES, crash=MAYBE_CRASH)
    def drain(self, changes, crash):
        self.write(changes)
        self.deliver(self.pair.drain, crash)

    @precondition(lambda self: not (self.late and self.gap))
    @rule(crash=MAYBE_CRASH)
    def catch_up(self, crash):
        self.deliver(self.pair.catch_up, crash)
        self.gap &= bool(crash)

    @rule(which=st.integers(0, 3), chunks=st.integers(0, 3), changes=CHANGES, crash=MAYBE_CRASH)
    def resync_a_little(self, which, chunks, changes, crash):
        if self.late and which == 2:
            return  # a snapshot for a view of versions would wait for it
        link, table = self.pair.link, self.pair.table(self.names[which])
        for number in resync_plan.plan_resync(link, table, by_person=True).pending[:chunks]:
            copy_chunk(link, table, number)
        self.write(changes)
        plans = [resync_plan.progress(link, each) for each in link.pipeline.tables]
        if not any(plan and plan.pending for plan in plans):
            self.deliver(lambda: publish(link, [table]), crash)

    @precondition(lambda self: not self.gap)
    @rule(which=st.integers(0, 1))
    def verify(self, which):
        assert self.pair.verify(self.names[which]).differences == []

    def deliver(self, step, crash):
        try:
            with before(*CRASHES[crash], Crash) if crash else nullcontext():
                delivered = step()
        except Crash:
            self.pair.link.close()
            delivered = crash == "after the commit"
        except (NeedsResync, Resyncing):
            if not self.gap:
                raise
            delivered = False
        if delivered:
            self.model = self.model.delivered()

    @invariant()
    def the_target_is_as_the_model_says(self):
        flagged = "CASE WHEN repl_deleted_at IS NULL THEN 0 ELSE 1 END"
        mirror, twins, history, masked = self.names
        rows = self.pair.target.rows
        found = [
            rows(mirror, f"id, amount, {flagged if self.model.deletes == 'flag' else 0}"),
            rows(twins, "n"),
            rows(f"{history} WHERE repl_operation NOT IN {COPIES}", "repl_operation, id, n"),
            rows(masked, "id, n"),
            rows(f"{self.name}_versions WHERE valid_to IS NULL", "id, n"),
        ]
        assert [in_order(each) for each in found] == self.model.target()
        up_to_date = self.model.delivered().target()
        differences = dict(zip(self.names, map(difference, found, up_to_date), strict=False))
        if self.capture == "compare":
            differences[masked] = None  # it is only said to be as old as its last comparison
        check_words(self.pair.link, self.pair.target, differences.get)


def explore(pair, start, examples, steps):
    run_state_machine_as_test(
        seed(start)(lambda: Replication(pair)),
        settings=settings(
            max_examples=examples,
            stateful_step_count=steps,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )


def test_a_few_stories(pg):
    explore(pg, start=1, examples=3, steps=12)


@pytest.mark.slow
def test_many_stories(pg):
    explore(pg, start=2, examples=10, steps=30)


@pytest.mark.slow
@pytest.mark.parametrize(("source", "target"), [("oracle", "postgres"), ("postgres", "mariadb")])
def test_stories_between_other_databases(new_pair, source, target):
    explore(new_pair(source, target), start=3, examples=2, steps=15)
