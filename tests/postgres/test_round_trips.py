"""A look at a pipeline costs the same few round trips however many tables it has.

Each count is of both databases together, and includes logging in.
"""

from dataclasses import dataclass
from datetime import timedelta

import psycopg
import pytest

from airflow_provider_repl.replication.drain import drain_idle
from airflow_provider_repl.replication.drain.feed import Feed
from airflow_provider_repl.replication.link import Link
from tests.support.interruptions import before
from tests.support.postgres import PostgresDatabase
from tests.support.product import command, due_tables
from tests.support.wire import Wire


def create(pair, count):
    names = [f"t{number}" for number in range(count)]
    pair.source.run(
        *(
            f"""CREATE TABLE IF NOT EXISTS {name} (id integer PRIMARY KEY, v text, at date);
                INSERT INTO {name} SELECT generate_series(1, 10), 'old' ON CONFLICT DO NOTHING"""
            for name in names
        )
    )
    return names


@dataclass(frozen=True)
class Wired(PostgresDatabase):
    port: int = 0

    def connect(self):
        return psycopg.connect(self.server.conninfo(self.name, self.user), port=self.port)


def trips(pair, action, *arguments):
    """Count those of an action on a new link."""
    with Wire(pair.source.server.port) as source, Wire(pair.target.server.port) as target:
        endpoints = [
            Wired(side.server, side.name, side.user, wire.port).endpoint(side.name)
            for side, wire in ((pair.source, source), (pair.target, target))
        ]
        # On a slow machine a snapshot would otherwise last long enough to get its lookout.
        patient = pair.pipeline.timeouts.model_copy(update={"lock": timedelta(seconds=90)})
        with Link(pair.pipeline.model_copy(update={"timeouts": patient}), *endpoints) as link:
            ended = action(link, *arguments)
    assert getattr(ended, "status", 0) == 0, ended
    return len(source.trips) + len(target.trips)


@pytest.mark.parametrize(
    "options",
    [{}, {"groups": "all"}, {"keep_log": "1d", "backlog": {"cap_rows": 10**6}}],
    ids=["apart", "in a group", "kept and capped"],
)
def test_more_tables_cost_no_more(pg, options):
    counts, checks = [], []
    for count in (2, 6):
        names = create(pg, count)
        pg.install(
            *names, **(options | {"groups": {"all": names}} if "groups" in options else options)
        )
        looks = [(command, "status"), (due_tables,), (command, "drain")]
        counts.append([trips(pg, *look) for look in looks])
        checks.append(trips(pg, command, "check"))
    assert counts[0] == counts[1]
    assert max(counts[1]) <= 60
    assert for_a_hundred(checks) <= 500


def for_a_hundred(counts):
    two, six = counts
    return two + 98 * (six - two) / 4


def test_a_check_before_the_install(pg):
    counts = []
    for count in (2, 6):
        pg.configure(*create(pg, count))
        counts.append(trips(pg, command, "check"))
    assert for_a_hundred(counts) <= 500


def test_a_small_drain(pg):
    pg.install(*create(pg, 2))
    pg.source.run("UPDATE t0 SET v = 'new'")
    assert trips(pg, command, "drain", "--table=t0") <= 40
    pg.assert_equal("t0")


def test_a_shared_drain_locks_none_of_the_applications_tables(pg):
    locks = "SELECT count(*) FROM pg_locks WHERE relation IN ('t0'::regclass, 't1'::regclass)"
    pg.install(*create(pg, 2))
    held = []
    with before(Feed, "changes", lambda: held.extend(pg.source.run(locks)), skip=1):
        assert len(drain_idle(pg.link, pg.pipeline.tables)) == 2
    assert held == [(0,)]
