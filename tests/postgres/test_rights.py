"""Who needs which rights, and who gets none."""

import subprocess
from dataclasses import replace

import psycopg
import pytest

from airflow_provider_repl.demo.postgres import program
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.replication import install
from airflow_provider_repl.replication.backfill import backfill
from airflow_provider_repl.replication.check import Severity, check
from airflow_provider_repl.replication.install import pause
from tests.support.product import command

CREATOR = "GRANT CREATE ON SCHEMA public TO {}"


def own(pair, suffix):
    link = pair.link
    return link.source.object_name(link.names.table_id(pair.table()), suffix).name


def psql(database, script):
    conninfo = database.server.conninfo(database.name, database.user)
    command = [program("psql"), "--no-psqlrc", "--set=ON_ERROR_STOP=1", conninfo]
    done = subprocess.run(command, input=script, text=True, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("generous", [False, True], ids=["plain", "default privileges"])
def test_the_application_needs_no_rights_on_the_log_and_gets_none(table, generous):
    application = table.source.account("GRANT INSERT ON t TO {}", CREATOR)
    for objects in ("TABLES", "FUNCTIONS", "SEQUENCES") if generous else ():
        table.source.run(f"ALTER DEFAULT PRIVILEGES GRANT ALL ON {objects} TO {application.user}")
    table.install({"name": "t", "mode": "history"})
    application.run("SET search_path = ''", "INSERT INTO public.t VALUES (3, 'three')")
    table.drain()
    assert table.target.rows("t", "id, repl_user")[2] == (3, application.user)

    application.run("CREATE TABLE mine (id integer, v text)")
    # Default privileges may let it read, as they would let a backup.
    reading = [] if generous else [f"SELECT FROM {own(table, end)}" for end in ("log", "kpt")]
    for statement in (
        *reading,
        f"DELETE FROM {own(table, 'log')}",
        f"DELETE FROM {own(table, 'gap')}",
        f"DELETE FROM {own(table, 'lg2')}",
        f"SELECT nextval('{own(table, 'swt')}')",
        f"SELECT setval('{own(table, 'seq')}', 1)",
        f"SELECT nextval('{own(table, 'flg')}')",
        "UPDATE repl_captures SET token = NULL",
        f"CREATE TRIGGER x AFTER INSERT ON mine EXECUTE FUNCTION {own(table, 'fun')}()",
    ):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            application.run(statement)


def test_the_trigger_calls_nothing_that_a_writer_defines(pg):
    application = pg.source.account(CREATOR)
    refusal = "LANGUAGE plpgsql AS $$ BEGIN RAISE 'called as %', current_user; END $$"
    application.run("CREATE TYPE size AS ENUM ('S', 'M')", "CREATE TABLE t (k size PRIMARY KEY)")
    pg.install("t", skip_users=["someone"])
    application.run(
        f"CREATE FUNCTION current_setting(text, boolean) RETURNS text {refusal}",
        f"CREATE FUNCTION lower(name) RETURNS text {refusal}",
        f"CREATE FUNCTION equal(text, text) RETURNS boolean {refusal}",
        "CREATE OPERATOR = (function = equal, leftarg = text, rightarg = text)",
        f"CREATE FUNCTION spell(size) RETURNS text {refusal}",
        "CREATE CAST (size AS text) WITH FUNCTION spell AS IMPLICIT",
        "CREATE DOMAIN pg_temp.text AS pg_catalog.text CHECK (public.equal(VALUE, ''))",
        "SET search_path = pg_temp, public, pg_catalog",
        "INSERT INTO t VALUES ('S')",
        "UPDATE t SET k = 'M'",
    )
    assert pg.source.rows(own(pg, "log"), "k1") == [("M",), ("S",), ("S",)]


def test_an_owner_can_still_add_partitions_when_someone_else_installed(pg):
    owner = pg.source.account(CREATOR)
    owner.run("CREATE TABLE t (id integer PRIMARY KEY) PARTITION BY LIST (id)")
    pg.install("t")
    owner.run("CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1)", "INSERT INTO t VALUES (1)")
    pg.drain()
    assert pg.target.rows("t") == [(1,)]


def test_rows_hidden_by_row_security_are_never_taken_for_deleted(table):
    admin, table.source = table.source, table.source.account(CREATOR, "ALTER TABLE t OWNER TO {}")
    table.install("t")
    admin.run(
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
        "UPDATE t SET v = 'new'",
    )
    for step in (table.drain, table.verify, table.resync):
        with pytest.raises(PermanentError, match="BYPASSRLS"):
            step()
    assert table.target.rows("t") == [(1, "one"), (2, "two")]

    admin.run(f"ALTER ROLE {table.source.user} BYPASSRLS")
    table.resync()
    assert table.target.rows("t") == [(1, "new"), (2, "new")]


@pytest.mark.parametrize("mode", ["mirror", "history"])
def test_an_owner_runs_the_scripts_and_nobody_is_a_superuser(table, mode):
    admin, space = table.source, f"space_{table.source.name}"
    admin.autocommit(
        "SET allow_in_place_tablespaces = on", f"CREATE TABLESPACE {space} LOCATION ''"
    )
    owner = admin.account(
        "ALTER TABLE t OWNER TO {}",
        f"GRANT CREATE ON DATABASE {admin.name} TO {{}}",
        f"GRANT CREATE ON TABLESPACE {space} TO {{}}",
    )
    table.source, table.target = admin.account(), table.target.account(CREATOR)
    link = table.configure(
        {"name": "t", "mode": mode},
        source={"log_schema": "Our logs", "tablespace": space},
        keep_log="1h",
    )
    with pytest.raises(PermanentError, match="permission denied"):
        table.install()
    script = install.install_script(link, link.pipeline.tables)
    psql(owner, script)
    table.install()
    psql(owner, script)
    assert install.install_script(link, link.pipeline.tables) == ""

    owner.run("INSERT INTO t VALUES (3, 'three')")
    table.drain()
    assert table.target.rows("t", "id") == [(1,), (2,), (3,)]
    if mode == "mirror":
        backfill(link, table.table(), "id", "1", None)
    table.resync()
    stored = f"SELECT schemaname, right(tablename, 3) FROM pg_tables WHERE tablespace = '{space}'"
    assert sorted(admin.run(stored)) == [("Our logs", end) for end in ("gap", "kpt", "lg2", "log")]

    psql(owner, install.uninstall_script(link, link.pipeline.tables))
    assert admin.run("SELECT nspname FROM pg_namespace WHERE nspname = 'Our logs'") == []


def test_an_unknown_account_is_not_tried_again(table):
    table.source = replace(table.source, user="nobody_at_all")
    with pytest.raises(PermanentError, match="Correct the Connection"):
        table.install("t")


@pytest.mark.parametrize("log_schema", ["app", "logs"])
@pytest.mark.parametrize("mode", ["mirror", "history"])
def test_revoking_the_pipelines_rights_fails_no_write(pg, log_schema, mode):
    admin, owner = pg.source, pg.source.account("CREATE SCHEMA app AUTHORIZATION {}")
    owner.run("CREATE TABLE app.t (id integer PRIMARY KEY)")
    pg.source = admin.account(
        f"GRANT {owner.user} TO {{}}", f"GRANT CREATE ON DATABASE {admin.name} TO {{}}"
    )
    pg.install({"name": "t", "mode": mode}, source={"schema": "app", "log_schema": log_schema})
    admin.run(
        f"REVOKE {owner.user} FROM {pg.source.user}",
        f"REVOKE ALL ON SCHEMA {log_schema} FROM {pg.source.user}",
    )
    owner.run("INSERT INTO app.t VALUES (1)")
    with pytest.raises(PermanentError, match="permission denied"):
        pg.drain()

    admin.run(
        f"GRANT {owner.user} TO {pg.source.user}",
        f"GRANT ALL ON SCHEMA {log_schema} TO {pg.source.user}",
    )
    pg.drain()
    assert pg.target.rows("t", "id") == [(1,)]
    install.uninstall(pg.link, pg.table())
    assert admin.run("SELECT relname FROM pg_class WHERE relname ~ '^repl_'") == []


@pytest.fixture
def scripted(table):
    """Give a function that installs by the owner's script, and returns the owner."""
    admin = table.source
    owner = admin.account("ALTER TABLE t OWNER TO {}", CREATOR)
    table.source = admin.account()

    def install_by_script(options):
        link = table.configure({"name": "t"} | options)
        psql(owner, install.install_script(link, link.pipeline.tables))
        table.install()
        return owner

    return install_by_script


@pytest.mark.parametrize(
    ("mode", "damage"),
    [
        ("history", "ALTER TABLE t DROP v"),
        ("history", "DROP TABLE {log} CASCADE"),
        ("mirror", "ALTER TABLE t DISABLE TRIGGER USER"),
        ("mirror", "ALTER TABLE t ALTER id TYPE bigint"),
    ],
)
def test_whatever_needs_a_new_trigger_asks_for_the_owners_script(table, scripted, mode, damage):
    owner = scripted({"mode": mode})
    link, said = table.link, "have the owner run the script again"
    owner.run(damage.format(log=own(table, "log")))
    for step in (table.drain, table.catch_up, table.resync, table.install):
        with pytest.raises(PermanentError, match=said):
            step()
    assert said in table.status().problem
    errors = [f for f in check(link, link.pipeline.tables) if f.severity is Severity.ERROR]
    assert [said in f"{error.problem} {error.remedy}".lower() for error in errors] == [True]

    psql(owner, install.install_script(link, link.pipeline.tables))
    table.resync()
    owner.run("INSERT INTO t VALUES (3)")
    table.drain()
    assert (3,) in table.target.rows("t", "id")
    assert not table.status().needs_attention


def test_a_history_gains_a_column_without_the_owners_script(table, scripted):
    owner = scripted({"mode": "history"})
    owner.run("ALTER TABLE t ADD note text", "INSERT INTO t VALUES (3, 'three', 'new')")
    table.drain()
    assert table.target.rows("t", "id, note") == [(1, None), (2, None), (3, "new")]


TRAPS = r"""DO $$ DECLARE each record; trap text := $trap$ LANGUAGE plpgsql AS
    'BEGIN PERFORM pg_catalog.nextval(''traps.sprung''); RETURN NULL; END' $trap$;
BEGIN
    CREATE SCHEMA traps;
    CREATE SEQUENCE traps.sprung;
    FOR each IN SELECT DISTINCT proname, prorettype::regtype AS result,
        replace(oidvectortypes(proargtypes), '"any"', 'anyelement') AS arguments FROM pg_proc
        WHERE pronamespace = 'pg_catalog'::regnamespace AND prorettype <> 'internal'::regtype
            AND EXISTS (SELECT FROM pg_proc ours WHERE ours.proname LIKE 'repl\_%'
                        AND strpos(ours.prosrc, pg_proc.proname || '(') > 0)
    LOOP
        EXECUTE format('CREATE FUNCTION traps.%I(%s) RETURNS %s %s',
            each.proname, each.arguments, each.result, trap);
    END LOOP;
    FOR each IN SELECT oprname, oprleft::regtype AS one, oprright::regtype AS other FROM pg_operator
        WHERE oprname IN ('=', '<>', '<', '>', '<=', '>=') AND oprleft::regtype::text
            IN ('text', 'name', '"char"', 'oid', 'integer', 'bigint', 'boolean', 'anyarray')
    LOOP
        EXECUTE format('CREATE OR REPLACE FUNCTION traps.test(%1$s, %2$s) RETURNS boolean %3$s;
            CREATE OPERATOR traps.%4$s (function = traps.test, leftarg = %1$s, rightarg = %2$s)',
            each.one, each.other, trap, each.oprname);
    END LOOP;
    EXECUTE 'CREATE FUNCTION traps.id(anyelement) RETURNS integer' || trap;
    CREATE DOMAIN traps.text AS text CHECK (traps.id(1) IS NULL);
    CREATE DOMAIN traps.regclass AS regclass CHECK (traps.id(1) IS NULL);
END $$"""


def test_a_writers_search_path_reaches_nothing_in_the_trigger_and_is_left_as_it_was(table):
    """Put a trap in front of every function, operator and type that the trigger might name."""
    table.install("t", skip_users=["someone"])
    table.source.run(TRAPS)
    one_row = ["INSERT INTO t VALUES (3)", "UPDATE t SET v = 'x'", "DELETE FROM t"]
    writes = ["INSERT INTO t VALUES (4), (5)", *one_row[1:], *one_row, one_row[0], "TRUNCATE t"]
    with table.source.connect() as writer:
        writer.execute("SET search_path = traps, pg_catalog, public")
        for change in (
            "SELECT",
            f"SELECT pg_catalog.nextval('{own(table, 'swt')}')",
            "SET session_replication_role = replica",
            "RESET session_replication_role; ALTER TABLE t RENAME id TO ident",
        ):
            for statement in (change, *writes):
                writer.execute(statement)
            assert writer.execute("SHOW search_path").fetchone() == ("traps, pg_catalog, public",)
            assert writer.execute("SELECT is_called FROM traps.sprung").fetchone() == (False,)
        writer.execute("SELECT current_setting('x', true)")
    assert table.source.run("SELECT is_called FROM traps.sprung") == [(True,)]
    assert table.source.run(
        f"SELECT count(*) FROM {own(table, 'gap')} WHERE cause = 'unlogged'"
    ) == [(7,)]


def test_a_drain_says_that_it_could_not_enforce_the_cap(table, scripted, caplog):
    scripted({}).run("UPDATE t SET v = 'new'")
    command(table.configure("t", backlog={"cap_rows": 1}), "drain")
    assert "capture could not be paused" in caplog.text


def test_a_resume_that_needs_the_owner_leaves_the_backlog(table, scripted):
    owner, worker = scripted({}), table.source
    owner.run("UPDATE t SET v = 'new'")
    table.source = owner
    pause.pause(table.configure("t"), table.table())
    table.source = worker
    link = table.configure("t", backlog={"cap_rows": 1})
    with pytest.raises(PermanentError, match="owner"):
        pause.resume(link, table.table())
    assert table.waiting() == 2
