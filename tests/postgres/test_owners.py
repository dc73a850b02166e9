"""Owners and rights change under the triggers. No write fails, and none is lost in silence."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from airflow_provider_repl.errors import NeedsResync, PermanentError
from airflow_provider_repl.replication import install
from airflow_provider_repl.replication.check import check
from tests.formats.stored import as_if_never_moved, folder, restore
from tests.postgres.test_application import wait_for_a_queue
from tests.postgres.test_rights import CREATOR, own

EVERY_TABLE = """DO $$ DECLARE name text; BEGIN
    FOR name IN SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace
        AND relkind IN ({kinds}) LOOP EXECUTE format('ALTER TABLE %I {change}', name); END LOOP;
    END $$"""


def every_table(change, kinds="'r', 'p'"):
    return EVERY_TABLE.format(change=change, kinds=kinds)


def on_everything(verb, to):
    kinds = ("TABLES", "SEQUENCES")
    return ";".join(f"{verb} ALL ON ALL {kind} IN SCHEMA public {to} {{0}}" for kind in kinds)


@pytest.fixture
def admin(table):
    """The superuser. The pair's account now owns the table, and is no superuser."""
    admin, table.source = table.source, table.source.account(CREATOR, "ALTER TABLE t OWNER TO {}")
    admin.run("REVOKE ALL ON SCHEMA public FROM PUBLIC")
    admin.run(f"GRANT USAGE ON SCHEMA public TO {table.source.user}")
    return admin


def findings(pair):
    return " ".join(f"{f.problem} {f.remedy}" for f in check(pair.link, pair.pipeline.tables))


@pytest.mark.parametrize("mode", ["mirror", "history"])
def test_a_new_owner_of_every_table_fails_no_write_and_the_remedy_works(table, admin, mode):
    table.install({"name": "t", "mode": mode})
    table.source = admin.account("GRANT ALL ON SCHEMA public TO {}")
    admin.run(every_table(f"OWNER TO {table.source.user}"))
    table.source.run("INSERT INTO t VALUES (3, 'three')", "TRUNCATE t", "INSERT INTO t VALUES (4)")

    table.configure({"name": "t", "mode": mode})
    with pytest.raises(PermanentError, match="may not write their log") as raised:
        table.catch_up()
    (remedy,) = re.findall(r"ALTER .*;", str(raised.value))
    assert remedy in table.status().problem
    assert remedy in findings(table)
    admin.run(remedy)
    table.catch_up()
    table.source.run("INSERT INTO t VALUES (5)")
    table.drain()
    assert table.target.rows("t", "id")[-2:] == [(4,), (5,)]
    assert not table.status().needs_attention


def test_a_write_that_waits_for_the_change_of_owner_goes_ahead(table, admin):
    table.install("t")
    with ThreadPoolExecutor(1) as pool:
        with admin.transaction() as migration:
            migration(f"ALTER TABLE {own(table, 'log')} OWNER TO postgres")
            writing = pool.submit(table.source.run, "INSERT INTO t VALUES (3, 'three')")
            wait_for_a_queue(admin, "RowExclusiveLock")
        writing.result()


@pytest.mark.parametrize("mode", ["mirror", "history"])
def test_a_migration_that_locks_the_log_before_its_table_fails_no_write(table, admin, mode):
    table.install({"name": "t", "mode": mode})
    with ThreadPoolExecutor(1) as pool, admin.transaction() as migration:
        migration("SET deadlock_timeout = '1min'", f"LOCK TABLE {own(table, 'log')}")
        with table.source.transaction() as writer:  # it closes the cycle, and so is the victim
            writer("LOCK TABLE t IN ROW EXCLUSIVE MODE")
            locking = pool.submit(migration, "LOCK TABLE t")
            wait_for_a_queue(admin, "AccessExclusiveLock")
            writer("INSERT INTO t VALUES (3, 'three')")
        locking.result()
    with admin.transaction() as vacuum:
        vacuum(f"LOCK TABLE {own(table, 'log')}")
        table.source.run("SET lock_timeout = 1", "INSERT INTO t VALUES (4, 'four')")
    with pytest.raises(NeedsResync, match="could not be logged"):
        table.drain()
    table.catch_up()
    assert table.target.rows("t", "id")[-2:] == [(3,), (4,)]


@pytest.mark.parametrize(
    ("take", "give"),
    [
        (every_table("OWNER TO postgres", "'r', 'S'"), every_table("OWNER TO {}", "'r', 'S'")),
        ("REVOKE ALL ON SCHEMA public FROM {}", "GRANT ALL ON SCHEMA public TO {}"),
        (on_everything("REVOKE", "FROM"), on_everything("GRANT", "TO")),
        (
            every_table("ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY"),
            every_table("DISABLE ROW LEVEL SECURITY"),
        ),
    ],
    ids=["owner", "schema", "tables and sequences", "row security"],
)
def test_writes_while_the_triggers_had_no_rights_are_a_gap_once_they_have(table, admin, take, give):
    table.install("t")
    admin.run(take.format(table.source.user))
    admin.run("INSERT INTO t VALUES (3, 'three')", give.format(table.source.user))
    with pytest.raises(NeedsResync):
        table.drain()
    table.catch_up()
    table.assert_equal()
    assert not table.drain()[0].published


def test_grants_to_others_are_no_gap(table, admin):
    table.install({"name": "t", "on_gap": "fail"})
    other = admin.account().user
    for objects in ("ALL TABLES IN SCHEMA", "ALL SEQUENCES IN SCHEMA", "SCHEMA"):
        admin.run(f"GRANT ALL ON {objects} public TO {other}")
        admin.run(f"REVOKE ALL ON {objects} public FROM {other}, PUBLIC")
    admin.run(every_table("ENABLE ROW LEVEL SECURITY"), "DELETE FROM t WHERE id = 1")
    table.drain()
    table.assert_equal()


@pytest.mark.parametrize(
    "change",
    [
        "ALTER TABLE {log} ADD tenant integer NOT NULL",
        "ALTER TABLE {log} ADD CHECK (k1 > '')",
        "CREATE UNIQUE INDEX ON {log} (k1)",
        "CREATE INDEX ON {log} ((1 / (k1::integer - 3)))",
        "CREATE RULE audit AS ON INSERT TO {log} DO INSTEAD NOTHING",
        "CREATE DOMAIN tenant AS integer NOT NULL; ALTER TABLE {log} ADD tenant tenant",
        "CREATE TRIGGER audit AFTER INSERT ON {log} EXECUTE FUNCTION tsvector_update_trigger()",
    ],
)
def test_what_the_triggers_cannot_guard_against_is_named_with_its_remedy(loaded, change):
    loaded.source.run(change.format(log=own(loaded, "log")))
    (notice,) = loaded.status().notices
    assert (notice.code, notice.remedy in findings(loaded)) == ("writes_at_risk", True)
    loaded.source.run(notice.remedy, "INSERT INTO t VALUES (3)", "DELETE FROM t")
    assert loaded.status().notices == ()


def test_a_partitioned_tables_new_owner_is_told_what_adding_a_partition_needs(pg):
    pg.source.run("CREATE TABLE t (id integer PRIMARY KEY) PARTITION BY LIST (id)")
    pg.install("t")
    owner = pg.source.account(CREATOR, "ALTER TABLE t OWNER TO {}")
    pg.source.run(pg.status().notices[0].remedy)
    owner.run("CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1)")


def test_the_triggers_of_format_1_are_named_as_dated_and_renewed_with_no_copy(pg):
    restore(pg, folder(1, "postgres"))
    as_if_never_moved(pg, folder(1, "postgres"))
    for name in ("visits", "prices"):
        assert [each.code for each in pg.status(name).notices] == ["trigger_dated"]
        assert install.install(pg.link, pg.table(name)) is None
        assert pg.status(name).notices == ()
    pg.source.run("INSERT INTO visits VALUES ('new', now())", "UPDATE prices SET price = 9")
    pg.drain("visits", "prices")
    pg.assert_equal("visits")
    assert pg.target.rows("prices WHERE price = 9", "repl_operation") == [("after",)]
