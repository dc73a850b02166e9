"""A command that refuses has changed nothing, and treats a group as one."""

import pytest

GROUP = {"groups": {"both": ["a", "b"]}}
OBJECTS = """
    SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind = 'r'
    UNION ALL SELECT tgname || tgenabled::text FROM pg_trigger ORDER BY 1"""


@pytest.fixture
def shop(repl):
    """A group of two tables and a lone one, not yet installed."""
    for table in "abc":
        repl.source.run(f"CREATE TABLE {table} (id int PRIMARY KEY, v text)")
        repl.source.insert(table, (1, "same"), (2, "same"))
    repl.configure("a", "b", "c", **GROUP)
    return repl


def everything(repl):
    """Both sides' tables and triggers, with every row but the history of runs."""
    return [
        {
            name: side.rows(name, f"{name}::text") if name in tables else None
            for tables in [{name for (name,) in side.run("SELECT tablename FROM pg_tables")}]
            for (name,) in side.run(OBJECTS)
            if name not in ("repl_runs", "repl_tables")
        }
        for side in (repl.source, repl.target)
    ] + [states(repl)]


def states(repl):
    (present,) = repl.target.run("SELECT to_regclass('repl_tables')")[0]
    return present and repl.target.rows("repl_tables", "state")


def refused(repl, line, status=1):
    before = everything(repl)
    ended = repl(line, status)
    assert everything(repl) == before
    return ended.err


def test_an_install_that_is_refused_leaves_nothing_of_its_group(shop):
    for options, words in [
        ({"key": ["v"]}, "the declared key is no key"),
        ({"where": "nothing = 1"}, "refuses its `where`"),
        ({"types": {"id": "real"}}, "could merge two keys"),
        ({"exclude": ["nothing"]}, "is not a column"),
    ]:
        shop.configure("a", {"name": "b", **options}, **GROUP)
        assert words in refused(shop, "install shop.yaml")

    shop.configure("a", "b", "c", **GROUP)
    shop.target.run("CREATE TABLE b (id int, v text)")
    assert "needs a primary key" in refused(shop, "install shop.yaml --table both")
    shop.target.run("ALTER TABLE b ADD PRIMARY KEY (id)", "INSERT INTO b VALUES (9)")
    assert "already has rows" in refused(shop, "install shop.yaml --table both")
    assert shop("install shop.yaml", status=1).out.startswith("c: copied")
    assert len(states(shop)) == 1


def test_an_account_that_may_not_install_leaves_nothing_on_the_target(shop):
    shop.source.run("REVOKE CREATE ON SCHEMA public FROM PUBLIC")  # PostgreSQL 14 grants it
    reader = shop.source.account("GRANT SELECT ON a, b, c TO {}")
    shop.connect("erp", reader.airflow_connection())
    assert "this account cannot create tables" in refused(shop, "install shop.yaml")


def test_nothing_is_pruned_for_a_successor_that_is_refused(shop):
    shop.configure("a")
    shop("install shop.yaml")
    shop.configure({"name": "b", "target_table": "a"})
    assert "Nothing was pruned" in refused(shop, "install shop.yaml --prune")
    assert "public.a: capture removed" in shop("install shop.yaml --prune --adopt").out


def test_a_group_is_paused_resynced_and_backfilled_as_one(shop):
    shop("install shop.yaml --table a")
    for command in ("pause", "resync"):
        assert "Not installed: b" in refused(shop, f"{command} shop.yaml --table both")

    shop.source.run("ALTER TABLE a ADD extra int", "ALTER TABLE b ADD extra boolean")
    shop("install shop.yaml")
    shop("drain shop.yaml")
    shop.target.run("UPDATE a SET v = 'wrong'")
    assert "extra holds true or false" in refused(
        shop, "backfill shop.yaml --column extra --to 7", status=2
    )

    shop("pause shop.yaml --table b")
    for command in ("resync", "install", "backfill --column id --to 9"):
        assert "b: capture is paused" in refused(shop, f"{command} shop.yaml --table both")
    assert "b: capture is paused" in refused(shop, "verify shop.yaml --table a --repair")

    shop("pause shop.yaml --table both")
    shop.configure("a", {"name": "b", "exclude": ["nothing"]}, **GROUP)
    assert "is not a column" in refused(shop, "resume shop.yaml")


def test_an_uninstall_that_is_refused_removes_nothing(shop):
    shop("install shop.yaml")
    shop("verify shop.yaml")
    for options in ("", "--force", "--sql"):
        assert "Choose both" in refused(shop, f"uninstall shop.yaml --table a {options}")
    shop.source.run("DELETE FROM b")
    assert "public.b has changes" in refused(shop, "uninstall shop.yaml")

    shop("drain shop.yaml")
    shop.configure("a", "b", "c")
    assert shop("uninstall shop.yaml --table a").out == "a: capture removed\n"
    shop("uninstall shop.yaml")
    assert states(shop) == []
    verified = shop.target.rows("repl_runs WHERE action = 'verify'", "table_label")
    assert verified == [("a",), ("b",), ("c",)]


def test_force_frees_the_source_while_the_target_is_away(shop):
    shop("install shop.yaml")
    shop.connect("warehouse", shop.target.airflow_connection() | {"schema": "absent"})
    refused(shop, "uninstall shop.yaml")
    assert "capture of a, b, c is removed" in shop("uninstall shop.yaml --force", status=1).err
    assert shop.source.run(OBJECTS) == [("a",), ("b",), ("c",)]


def test_an_archive_that_disagrees_with_its_target_stops_the_others_first(shop):
    shop.configure("a", archive=[{"name": name, "move_where": "id < 2"} for name in "bc"])
    shop("install shop.yaml")
    shop("archive shop.yaml")
    shop.source.run("INSERT INTO b VALUES (0)", "INSERT INTO c VALUES (0)")
    for marker in shop.source.rows("repl_archives"):
        shop.source.run(f"UPDATE repl_archives SET token = 'other' WHERE id = '{marker[0]}'")
        for command in ("archive", "uninstall"):
            assert "last batch is not the target's" in refused(shop, f"{command} shop.yaml")
        shop.source.run(f"UPDATE repl_archives SET token = '{marker[-1]}' WHERE token = 'other'")
