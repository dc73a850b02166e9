"""An edit of the options, or the clean-up after a resync, that a crash cuts short."""

import pytest

from airflow_provider_repl.replication import resync
from airflow_provider_repl.replication.resync import plan as resync_plan
from airflow_provider_repl.replication.table import tokens
from tests.support.interruptions import Crash, before

pytestmark = pytest.mark.only(sources=["postgres"])

EDITS = {
    "origin": {"origin": {"site": "esat"}},
    "rename": {"rename": {"v": "w"}},
    "types": {"types": {"n": "decimal(12, 4)"}},
    "where": {"where": "id > 1"},
}
STEPS = {"before the plan": (resync_plan, "begin"), "during the copy": (resync, "copy_chunk")}


def columns(pair):
    name = pair.link.names.on_target(pair.table())
    return sorted((c.name, c.type.sql) for c in pair.link.target.catalog.describe(name).columns)


def staging_tables(pair):
    names = map(str.lower, pair.link.target.catalog.tables(pair.link.target.schema))
    prefix = f"repl_{pair.link.names.table_id(pair.table())}_"
    return [name for name in names if name.startswith(prefix) and not name.endswith("_changes")]


@pytest.mark.only(targets=["postgres", "mariadb", "delta"])
@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_that_is_interrupted_and_reverted_leaves_no_trace(table, edit, step):
    original = {"name": "t", "origin": {"site": "east"}}
    table.install(original)
    shape = columns(table)
    table.configure(original | EDITS[edit])
    with before(*STEPS[step], Crash), pytest.raises(Crash):
        table.catch_up()
    table.configure(original)
    table.catch_up()
    assert table.target.rows("t", "id, v, n") == table.source.rows("t")
    assert table.target.rows("t", "site") == [("east",)] * 3
    assert (columns(table), staging_tables(table)) == (shape, [])


def test_the_next_drain_finishes_the_clean_up_that_a_crash_skipped(table):
    def indexed():
        relation = table.link.target.catalog.describe(table.link.names.on_target(table.table()))
        return {name.lower() for index in relation.indexes for name in index.columns}

    table.install({"name": "t", "copy_indexes": True})
    table.source.run("CREATE INDEX t_v ON t (v)")
    with before(tokens, "acknowledge", Crash), pytest.raises(Crash):
        table.resync()
    table.link.close()
    assert (len(staging_tables(table)), indexed()) == (1, {"id"})
    assert table.status().is_due()
    table.drain()
    assert (staging_tables(table), indexed()) == ([], {"id", "v"})
    assert not table.status().is_due()


@pytest.mark.only(targets=["postgres"])
def test_an_origin_that_is_edited_during_an_adoption_doubles_and_removes_nothing(table):
    table.target.run(
        "CREATE TABLE t (id int, v text, n numeric, site text, PRIMARY KEY (id, site))",
        "INSERT INTO t VALUES (1, 'one', 1, 'east'), (50, 'theirs', 1, 'west')",
    )
    for site, step in [
        ("west", "during the copy"),
        ("east", "during the copy"),
        ("esat", "before the plan"),
    ]:
        with before(*STEPS[step], Crash), pytest.raises(Crash):
            table.install({"name": "t", "origin": {"site": site}}, adopt=True)
    table.install({"name": "t", "origin": {"site": "east"}}, adopt=True)
    assert table.target.rows("t", "site") == [("east",)] * 3 + [("west",)]
