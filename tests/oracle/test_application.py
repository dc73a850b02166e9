"""The application comes first."""

import threading

import oracledb
import pytest

from airflow_provider_repl.errors import LockTimeout, NeedsResync, PermanentError
from airflow_provider_repl.replication.check import check
from airflow_provider_repl.replication.install import pause
from airflow_provider_repl.replication.table.extracts import read_extract
from tests.oracle.test_gaps import our_objects
from tests.support.interruptions import before
from tests.support.oracle import emulator_only


def trigger_states(account):
    query = "SELECT status FROM all_triggers WHERE owner = USER"
    return [state for (state,) in account.run(query)]


@pytest.mark.slow
def test_columns_that_are_not_logged_and_a_wider_key_never_fail_a_write(erp):
    erp.source.run("ALTER TABLE t ADD (a NUMBER, b NUMBER)")
    erp.install("t")
    for ddl, key in [
        ("DROP COLUMN a", 3),
        ("RENAME COLUMN b TO c", 4),
        ("MODIFY (id NUMBER(30))", 10**29),
    ]:
        erp.source.run(f"ALTER TABLE t {ddl}", f"INSERT INTO t (id) VALUES ({key})")
    erp.catch_up()
    assert erp.target.rows("t", "id") == [(1,), (2,), (3,), (4,), (10**29,)]


@pytest.mark.slow
def test_check_warns_of_renaming_the_key_and_its_remedy_keeps_writes_going(erp):
    link = erp.configure("t")
    (warning,) = [found for found in check(link, link.pipeline.tables) if "ORA-04098" in str(found)]
    assert "`pause`" in warning.remedy
    erp.install()

    pause.pause(link, erp.table())
    erp.source.run("ALTER TABLE t RENAME COLUMN id TO ident", "INSERT INTO t VALUES (3, 'three')")
    pause.resume(link, erp.table())
    erp.source.run("INSERT INTO t VALUES (4, 'four')")
    with pytest.raises(NeedsResync, match=r"key changed from \(ID\) to \(IDENT\)"):
        erp.catch_up()
    erp.resync()
    assert erp.target.rows("t", "ident, v") == erp.source.rows("t")


def test_a_writer_needs_no_right_on_the_log_and_has_none(oracle_server, erp):
    erp.install("t")
    owner = erp.source.user
    (log,) = [
        name for name in erp.link.source.session.catalog.tables(owner) if name.endswith("_LOG")
    ]
    with oracle_server.account("CREATE SESSION") as writer:
        erp.source.run(f"GRANT INSERT ON t TO {writer.user}")
        writer.run(f"INSERT INTO {owner}.t VALUES (3, 'three')")
        for statement in (f"SELECT id FROM {owner}.{log}", f"DELETE FROM {owner}.{log}"):
            with pytest.raises(oracledb.DatabaseError, match="ORA-00942"):
                writer.run(statement)
    erp.drain()
    assert erp.target.rows("t", "id") == [(1,), (2,), (3,)]


def test_install_gives_way_to_an_open_transaction_and_misses_none_of_it(erp):
    link = erp.configure("t", timeouts={"lock": "1s"})
    with erp.source.transaction() as long:
        long("INSERT INTO t VALUES (3, 'before the trigger')")
        meanwhile = threading.Thread(target=erp.source.run, args=["DELETE FROM t WHERE id = 1"])
        meanwhile.start()
        with pytest.raises(LockTimeout):
            link.source.installer.install(read_extract(link, erp.table()))
        meanwhile.join()
        assert [each.unfinished for each in link.source.captures().values()] == [True]
    erp.install()
    assert erp.target.rows("t", "id") == [(2,), (3,)]

    with erp.source.transaction() as long:
        long("UPDATE t SET v = 'held'")
        assert erp.install() == []


def test_a_trigger_that_does_not_compile_is_never_switched_on(erp):
    link = erp.configure("t")
    extract = read_extract(link, erp.table())
    erp.source.run("ALTER TABLE t RENAME COLUMN id TO ident")
    with pytest.raises(PermanentError, match="the trigger does not compile, and stays off"):
        link.source.installer.install(extract)
    assert trigger_states(erp.source) == ["DISABLED"]
    erp.source.run("INSERT INTO t VALUES (3, 'three')")

    erp.install()
    assert trigger_states(erp.source) == ["ENABLED"]
    erp.assert_equal()


@pytest.mark.slow
def test_a_trigger_is_replaced_without_missing_a_change(erp):
    erp.install({"name": "t", "mode": "history"})
    link = erp.configure({"name": "t", "mode": "history"}, skip_users=["nobody"])
    session, steps = link.source.session, []

    def write(statement, binds=None):
        steps.append(len(steps) + 10)
        erp.source.run(f"INSERT INTO t VALUES ({steps[-1]}, 'between')")
        return type(session).execute(session, statement, binds)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(session, "execute", write)
        link.source.installer.install(read_extract(link, erp.table()))
    assert trigger_states(erp.source) == ["ENABLED"]
    erp.catch_up()
    inserted = erp.target.run("SELECT id FROM t WHERE repl_operation = 'insert' ORDER BY id")
    assert [key for (key,) in inserted] == steps


def test_a_drain_holds_nothing_on_the_source_while_it_writes(erp):
    erp.install("t")
    erp.source.run("UPDATE t SET v = 'new'")

    def alter():
        erp.source.run("ALTER SESSION SET ddl_lock_timeout = 0", "ALTER TABLE t ADD w NUMBER")

    with before(erp.link.target, "write", alter):
        erp.drain()
    assert erp.target.rows("t") == [(1, "new"), (2, "new")]


@emulator_only
def test_a_snapshot_waits_out_the_seconds_in_which_an_altered_table_cannot_be_read(erp):
    erp.install("t")
    erp.source.run("TRUNCATE TABLE t")
    source = erp.link.source
    source.session.execute("ALTER SESSION SET emulator_ddl = RECENT")
    table = erp.link.names.on_source(erp.table())
    with source.log.snapshot([table]):
        assert source.session.rows(f"SELECT id FROM {source.session.quote(table)}") == []


def test_a_trigger_too_long_for_oracle_is_refused_before_anything_is_made(erp):
    erp.source.run(f"ALTER TABLE t ADD ({', '.join(f'column_{n} DATE' for n in range(300))})")
    link = erp.configure({"name": "t", "mode": "history"})
    assert "logs 302 columns is too long" in str(check(link, link.pipeline.tables)[0])
    with pytest.raises(PermanentError, match=r"too long for Oracle\. `exclude` some"):
        erp.install()
    assert link.source.session.catalog.tables(erp.source.user) == ["T"]


def test_an_archive_never_deletes_a_parent_whose_child_would_be_locked_whole(erp):
    erp.source.run(
        "ALTER TABLE t ADD UNIQUE (id, v)",
        "CREATE TABLE child (n NUMBER(9), a NUMBER(9), b VARCHAR2(20),"
        " FOREIGN KEY (a, b) REFERENCES t (id, v))",
        "CREATE INDEX too_short ON child (a)",
        "CREATE INDEX not_leading ON child (n, a, b)",
    )
    erp.configure(archive=[{"name": "t", "move_where": "id = 1"}])
    with pytest.raises(PermanentError, match=r'lock all of .*CREATE INDEX .*"CHILD" \("A", "B"\)'):
        erp.archive()
    assert len(erp.source.rows("t")) == 2
    erp.source.run("CREATE INDEX any_order ON child (b, a, n)")
    erp.archive()
    assert erp.source.rows("t") == [(2, "two")]


def test_a_worker_that_hangs_while_it_acknowledges_is_named(new_pair):
    pair = new_pair("oracle", "postgres")
    pair.source.run("CREATE TABLE t (id NUMBER(9) PRIMARY KEY)")
    pair.install("t", timeouts={"lock": "1s"})
    pair.source.run("INSERT INTO t VALUES (1)")
    with pair.source.transaction() as hung:
        hung("UPDATE repl_captures SET token = token")
        with pytest.raises(LockTimeout, match="If that one hangs"):
            pair.drain()
    assert (pair.target.rows("t"), pair.waiting()) == ([(1,)], 1)


@pytest.mark.slow
def test_what_is_done_to_the_log_is_named_with_its_remedy(erp):
    erp.install("t")
    ours = our_objects(erp.source)
    erp.source.run(
        "ALTER TABLE {LOG} ADD CONSTRAINT small CHECK ({FIELD} < '3')".format(**ours),
        "CREATE UNIQUE INDEX once ON {LOG} ({FIELD})".format(**ours),
        f"CREATE TRIGGER frozen AFTER INSERT ON {ours['LOG']} FOR EACH ROW"
        " BEGIN RAISE_APPLICATION_ERROR(-20000, 'no'); END;",
    )
    notices, found = erp.status().notices, check(erp.link, erp.pipeline.tables)
    assert [each.code for each in notices] == ["writes_at_risk"] * 3
    assert {each.remedy for each in notices} < {each.remedy for each in found}
    erp.source.run(*(each.remedy.rstrip(";") for each in notices))
    erp.source.run("INSERT INTO t VALUES (3, 'three')", f"ALTER TABLE {ours['LOG']} MOVE")

    with pytest.raises(oracledb.Error, match="ORA-01502"):
        erp.source.run("DELETE FROM t WHERE id = 1")
    assert "fails the application's writes until ALTER INDEX" in erp.status().problem
    erp.catch_up()
    erp.source.run("DELETE FROM t WHERE id = 1")
    erp.drain()
    erp.assert_equal()
