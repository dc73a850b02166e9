"""An uninstall removes all that was chosen or nothing, and is never green over lost changes."""

import pytest

from airflow_provider_repl.errors import LockTimeout, PermanentError
from airflow_provider_repl.replication.drain import drain
from airflow_provider_repl.replication.install import removal
from airflow_provider_repl.replication.install.pause import pause_together
from airflow_provider_repl.replication.install.removal import uninstall_script, uninstall_tables
from airflow_provider_repl.replication.resync.plan import plan_resync
from airflow_provider_repl.replication.table import locking, tokens
from tests.support.interruptions import Crash, before

pytestmark = pytest.mark.only(targets=["postgres"])
ON_POSTGRES = pytest.mark.only(sources=["postgres"])
ON_ORACLE = pytest.mark.only(sources=["oracle"])
NAMES = ("a", "b", "c")


@pytest.fixture
def shop(pair):
    for name in NAMES:
        pair.source.run(f"CREATE TABLE {name} (id integer PRIMARY KEY)")
    pair.install(*NAMES, groups={"both": ["b", "c"]})
    return pair


def uninstall(pair, **options):
    return uninstall_tables(pair.link, pair.pipeline.tables, **options)


def captured(pair):
    return sorted(each.table_name.lower() for each in pair.link.source.registry.captures().values())


def write(pair, row, *names):
    pair.source.run(*(f"INSERT INTO {name} VALUES ({row})" for name in names))


@pytest.mark.parametrize("at_once", [1, 50])
def test_one_waiting_change_keeps_every_capture(shop, monkeypatch, at_once):
    monkeypatch.setattr(removal, "_AT_ONCE", at_once)
    write(shop, 1, "c")
    with pytest.raises(PermanentError, match="changes that the target lacks"):
        uninstall(shop)
    write(shop, 2, *NAMES)
    shop.drain()
    shop.assert_equal(*NAMES)
    assert len(uninstall(shop)) == 3
    assert captured(shop) == []


def test_a_change_between_the_check_and_the_removal_keeps_every_capture(shop):
    late = before(
        type(shop.link.source.installer.together([])), "remove", lambda: write(shop, 1, "c")
    )
    with late, pytest.raises(PermanentError, match="changes that the target lacks"):
        uninstall(shop)
    assert captured(shop) == list(NAMES)
    shop.drain()
    shop.assert_equal(*NAMES)


@ON_ORACLE
def test_a_transaction_that_is_half_captured_is_healed_and_not_lost(shop):
    together = type(shop.link.source.installer.together([]))
    # After the first wait for open transactions, and after the triggers of a and b are off.
    late = before(together, "_run", lambda: write(shop, 1, *NAMES), skip=3)
    with late, pytest.raises(PermanentError, match="changes that the target lacks"):
        uninstall(shop)
    assert [shop.waiting(name) for name in NAMES] == [0, 0, 1]
    with pytest.raises(PermanentError, match="a: the target may lack changes"):
        uninstall(shop)
    shop.catch_up()
    shop.assert_equal(*NAMES)
    uninstall(shop)


def test_an_uninstall_that_dies_half_way_is_not_green_over_later_changes(shop):
    source = shop.link.source
    if shop.source.dialect == "postgres":  # where it is one statement, so it must die in the server
        last = source.own(shop.link.names.table_id(shop.table("c")), "log")
        shop.source.run(f"CREATE VIEW obstacle AS TABLE {last}")
        with pytest.raises(PermanentError, match="other objects depend"):
            uninstall(shop)
        shop.source.run("DROP VIEW obstacle")
    else:
        with before(source.installer, "uninstall", Crash, skip=2), pytest.raises(Crash):
            uninstall(shop)
    assert captured(shop) == (list(NAMES) if shop.source.dialect == "postgres" else ["c"])
    write(shop, 1, *NAMES)
    with pytest.raises(PermanentError, match="force the uninstall"):
        uninstall(shop)
    uninstall(shop, force=True)
    assert (captured(shop), shop.link.target.store.states()) == ([], {})


@ON_POSTGRES
@pytest.mark.parametrize("step", ["uninstall", "pause"])
def test_an_open_transaction_on_one_table_leaves_the_others_as_they_were(shop, monkeypatch, step):
    monkeypatch.setattr(locking, "_PAUSES", ())
    steps = {"uninstall": uninstall_tables, "pause": pause_together}
    with shop.source.transaction() as application:
        application("INSERT INTO c VALUES (1)")
        with pytest.raises(LockTimeout):
            steps[step](shop.link, shop.pipeline.tables)
        application("INSERT INTO a VALUES (1)", "INSERT INTO b VALUES (1)")
    shop.drain()
    assert [shop.target.rows(name) for name in NAMES] == [[(1,)]] * 3


@ON_POSTGRES
def test_a_truncate_cannot_slip_in_after_the_check(shop):
    def truncate():
        with pytest.raises(Exception, match="lock timeout"):
            shop.source.run("SET lock_timeout = 1", "TRUNCATE a")

    with before(type(shop.link.source.installer.together([])), "remove", truncate):
        uninstall(shop)


def test_the_script_for_a_dba_removes_all_or_nothing(shop):
    with pytest.raises(PermanentError, match="only as a whole"):
        uninstall_script(shop.link, [shop.table("b")])
    script = uninstall_script(shop.link, shop.pipeline.tables)

    def run():
        if shop.source.dialect == "postgres":
            shop.source.autocommit(script)
        else:
            shop.source.run(*script.partition("\n\n")[2].split("\n/\n")[:-1])

    write(shop, 1, "c")
    with pytest.raises(Exception, match="changes are waiting"):
        run()
    write(shop, 2, *NAMES)
    shop.drain()
    shop.assert_equal(*NAMES)
    run()
    assert captured(shop) == []


@ON_POSTGRES
@pytest.mark.parametrize("cause", ["was emptied", "is being copied"])
def test_an_empty_log_is_not_enough_if_the_table_cannot_drain(shop, cause):
    write(shop, 1, "a")
    shop.drain()
    shop.target.run("TRUNCATE a")
    if cause == "is being copied":
        plan_resync(shop.link, shop.table("a"), by_person=True)
    with pytest.raises(PermanentError, match=f"a: the target may lack changes, as .*{cause}"):
        uninstall(shop)
    shop.catch_up()
    assert len(uninstall(shop)) == 3
    shop.assert_equal("a")


@ON_POSTGRES
@pytest.mark.parametrize("gone", ["table", "capture"])
def test_images_in_quarantine_are_kept_whatever_is_gone_from_the_source(table, gone):
    table.install({"name": "t", "mode": "history", "on_bad_row": "quarantine"})
    table.target.run("ALTER TABLE t ADD CHECK (id < 4)")
    table.source.run("INSERT INTO t VALUES (4)")
    table.drain()
    script = uninstall_script(table.link, table.pipeline.tables)
    table.source.autocommit("ALTER TABLE t RENAME TO old" if gone == "table" else script)
    with pytest.raises(PermanentError, match="rows are in quarantine"):
        uninstall(table)
    assert table.target.run("SELECT count(*) FROM repl_quarantine") == [(1,)]


def uninstall_elsewhere(pair):
    with pair.link.another() as link:
        drain(link, [pair.table()])
        uninstall_tables(link, [pair.table()])


def test_a_drain_that_has_committed_does_not_mind_that_its_log_is_removed(loaded):
    loaded.source.run("DELETE FROM t WHERE id = 1")
    with before(tokens, "acknowledge", lambda: uninstall_elsewhere(loaded)):
        (delivery,) = loaded.drain()
    assert delivery.removed == 1
    loaded.assert_equal()


@ON_POSTGRES
def test_a_log_that_is_still_there_and_cannot_be_acknowledged_fails_the_drain(loaded):
    def break_the_registry():
        loaded.source.run("ALTER TABLE repl_captures ADD CHECK (false) NOT VALID")

    loaded.source.run("DELETE FROM t WHERE id = 1")
    with before(tokens, "acknowledge", break_the_registry), pytest.raises(PermanentError):
        loaded.drain()
    assert loaded.waiting() == 1


def test_a_registry_that_goes_while_it_is_read_has_no_captures(loaded, monkeypatch):
    catalog = loaded.link.source.catalog
    exists = catalog.exists

    def outdated(table):
        monkeypatch.undo()
        found = exists(table)
        uninstall_elsewhere(loaded)
        return found

    monkeypatch.setattr(catalog, "exists", outdated)
    assert loaded.link.source.captures() == {}
