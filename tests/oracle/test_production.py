"""What a production database has and a fresh one lacks: roles, hardening, editions, encryption."""

import re
from contextlib import contextmanager

import pytest

from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.replication import install
from airflow_provider_repl.replication.check import Severity, check
from airflow_provider_repl.replication.check.proposal import propose
from airflow_provider_repl.replication.install import pause
from airflow_provider_repl.replication.table.extracts import read_extract
from airflow_provider_repl.rows.batch import RowBatch, rows_of
from airflow_provider_repl.selftest import oracle as trials
from airflow_provider_repl.selftest.scratch import Workshop
from tests.oracle.test_dba import run_script
from tests.support.oracle import emulator_only

pytestmark = pytest.mark.slow


def advice(pair, name="t"):
    link = pair.link
    link.close()  # a session remembers its rights
    extract = read_extract(link, pair.table(name))
    return link.source.installer.advise(extract, link.source.captures().get(extract.id))


def blocking(pair, name="t"):
    return [each for each in advice(pair, name) if each.blocking]


def grants(advised):
    return [grant for each in advised for grant in re.findall("GRANT [^;]+", each.remedy)]


def capture(pair):
    pair.link.source.installer.install(read_extract(pair.link, pair.table()))


@contextmanager
def hardened(dba, *packages):
    dba.run(*(f"REVOKE EXECUTE ON SYS.{name} FROM PUBLIC" for name in packages))
    try:
        yield
    finally:
        dba.run(*(f"GRANT EXECUTE ON SYS.{name} TO PUBLIC" for name in packages))


@emulator_only
def test_tables_that_no_trigger_can_follow_are_left_out_or_refused(erp):
    erp.source.run(
        "CREATE GLOBAL TEMPORARY TABLE scratch (n NUMBER) ON COMMIT DELETE ROWS",
        "CREATE TABLE feed (n NUMBER) ORGANIZATION EXTERNAL (DEFAULT DIRECTORY d LOCATION ('f'))",
        "CREATE TABLE mlog$_t (n NUMBER)",
    )
    link = erp.configure("scratch", "feed", "mlog$_t")
    kinds = {"scratch": "temporary", "feed": "external", "mlog$_t": "materialized view log"}
    for name, kind in kinds.items():
        assert kind in blocking(erp, name)[0].problem
    assert [table.name for table in propose(link).pipeline.tables] == ["T"]


@emulator_only
def test_check_tells_what_a_trigger_costs_and_keeps_secrets_out_of_a_plain_log(oracle_server, erp):
    erp.source.run("CREATE TABLE cards (id NUMBER PRIMARY KEY, pan VARCHAR2(19) ENCRYPT)")
    link = erp.configure("cards")
    findings = check(link, link.pipeline.tables)
    assert any("parallel DML" in str(each) and "APPEND" in str(each) for each in findings)
    assert not any("PAN" in str(each) or each.severity is Severity.ERROR for each in findings)

    history = {"name": "cards", "mode": "history"}
    erp.configure(history)
    (refusal,) = blocking(erp, "cards")
    assert "PAN" in refusal.problem
    assert "source.tablespace" in refusal.remedy
    oracle_server.admin.run("CREATE TABLESPACE vault ENCRYPTION ENCRYPT")
    erp.configure(history, source={"tablespace": "vault"})
    assert not any("PAN" in each.problem for each in advice(erp, "cards"))

    erp.source.run("CREATE TABLE secrets (id NUMBER PRIMARY KEY) TABLESPACE vault")
    for source, warned in (({}, True), ({"tablespace": "vault"}, False)):
        erp.configure("secrets", source=source)
        assert any("in the clear" in each.problem for each in advice(erp, "secrets")) == warned


@emulator_only
def test_lobs_travel_without_dbms_lob_and_other_packages_are_asked_for(oracle_server, new_pair):
    pair, dba = new_pair("oracle", "oracle"), oracle_server.admin
    pair.source.run(
        "CREATE TABLE t (id NUMBER(9) PRIMARY KEY, doc CLOB)", "INSERT INTO t VALUES (1, 'one')"
    )
    with hardened(dba, "DBMS_LOB", "DBMS_UTILITY", "DBMS_TRANSACTION"):
        pair.configure({"name": "t", "mode": "history"})
        asked = grants(blocking(pair))
        assert [grant.split()[3] for grant in asked] == ["SYS.DBMS_UTILITY", "SYS.DBMS_TRANSACTION"]
        dba.run(*asked)
        assert blocking(pair) == []
        pair.install("t")
        pair.source.run("UPDATE t SET doc = 'new'")
        pair.drain()
    assert pair.target.rows("t") == [(1, "new")]


@emulator_only
def test_the_trial_of_packages_passes_where_they_are_revoked(oracle_server, erp):
    with (
        hardened(oracle_server.admin, "DBMS_LOB", "DBMS_UTILITY"),
        Workshop(erp.configure("t")).scratch() as scratch,
    ):
        trials.packages(scratch)


def test_rights_held_through_a_role_do_not_pass_for_the_triggers(oracle_server, erp):
    dba, owner = oracle_server.admin, erp.source.user
    with oracle_server.account("UNLIMITED TABLESPACE") as logs:
        erp.configure("t", source={"log_schema": logs.user})
        (grant,) = grants(blocking(erp))
        role = f"{owner}_ROLE"
        dba.run(f"CREATE ROLE {role}", grant.replace(owner, role), f"GRANT {role} TO {owner}")
        (refusal,) = blocking(erp)
        assert "a trigger ignores roles" in refusal.problem
        with pytest.raises(PermanentError, match=r"does not compile, and stays off: .*ORA-0"):
            capture(erp)
        erp.source.run("DELETE FROM t WHERE id = 1")

        dba.run(*grants([refusal]))
        assert blocking(erp) == []
        capture(erp)
        erp.source.run("DELETE FROM t")
        assert erp.waiting() == 1
        erp.link.close()
        dba.run(f"DROP ROLE {role}")


@emulator_only
def test_an_editioned_trigger_keeps_working_and_its_successor_fires_in_all(oracle_server, erp):
    def connect_to_new_edition():
        erp.link.source.session.execute("ALTER SESSION SET edition = v2")

    dba, link = oracle_server.admin, erp.configure("t")
    dba.run(f"ALTER USER {erp.source.user} ENABLE EDITIONS", "CREATE EDITION v2")
    script = install.install_script(link, link.pipeline.tables)
    run_script(dba, script.replace("NONEDITIONABLE ", ""))  # as release 0.1 made it
    link = erp.configure("t", skip_users=["nobody"])
    capture(erp)  # replaces it while it is live
    (warning,) = [each for each in advice(erp) if "edition" in each.problem]
    assert "`pause`" in warning.remedy

    connect_to_new_edition()
    pause.pause(link, erp.table())
    pause.resume(link, erp.table())
    erp.source.run("DELETE FROM t WHERE id = 1")
    assert erp.waiting() == 1
    assert not any("edition" in each.problem for each in advice(erp))


def test_partition_ddl_is_a_gap_even_where_the_account_cannot_see_segments(oracle_server, erp):
    owner = erp.source
    owner.run(
        "CREATE TABLE iot (id NUMBER(9) PRIMARY KEY) ORGANIZATION INDEX"
        " PARTITION BY LIST (id) (PARTITION a VALUES (1), PARTITION b VALUES (2))",
        "INSERT INTO iot VALUES (1)",
    )
    with oracle_server.account("CREATE SESSION") as erp.source:
        owner.run(f"GRANT READ ON iot TO {erp.source.user}")
        link = erp.configure("iot", source={"schema": owner.user})
        run_script(oracle_server.admin, install.install_script(link, link.pipeline.tables))
        inspector, extract = link.source.inspector, read_extract(link, erp.table("iot"))
        before, _ = inspector.inspect(extract)
        as_released = {name: value for name, value in before.items() if name != "table_altered"}
        assert inspector.gap(extract, as_released, before) is None
        owner.run("ALTER TABLE iot TRUNCATE PARTITION a")
        assert inspector.gap(extract, before, inspector.inspect(extract)[0])
        link.close()


def test_a_char_compares_on_postgresql_as_on_oracle_and_goes_back(erp, new_pair):
    erp.source.run("ALTER TABLE t ADD status CHAR(4)", "UPDATE t SET status = 'NEW'")
    erp.install("t")
    assert erp.target.rows("t WHERE status = 'NEW'", "id") == [(1,), (2,)]

    # Release 0.1 made a varchar of it. Either type keeps working, with no copy.
    for type_ in ("varchar(4) USING rpad(status, 4)", "char(4)"):
        erp.target.run(f"ALTER TABLE t ALTER status TYPE {type_}")
        erp.source.run("UPDATE t SET status = 'OLD' WHERE id = 1")
        erp.drain()
        assert erp.target.rows("t", "status") == [("NEW ",), ("OLD ",)]

    erp.source.run("CREATE TABLE back (id NUMBER(9) PRIMARY KEY, v VARCHAR2(20), status CHAR(4))")
    new_pair(erp.target, erp.source).install({"name": "t", "target_table": "back"})
    assert erp.source.rows("back") == erp.source.rows("t")


def test_the_blanks_of_a_char_that_becomes_a_varchar2_are_kept(erp):
    erp.source.run("ALTER TABLE t ADD status CHAR(4)")
    erp.install("t")
    erp.source.run("ALTER TABLE t MODIFY (status VARCHAR2(4))")
    assert erp.status().problems[0].code == "column_padded"


def test_long_documents_are_written_beside_short_ones(oracle, session):
    oracle.run("CREATE TABLE t (id NUMBER(9), a JSON, b JSON)")
    long, table = f'["{"x" * 5000}"]', Name(oracle.user, "T")
    rows = [["1", "[1]", None], ["2", long, "[2]"], ["3", None, long], ["4", long, long]]
    columns = session.catalog.describe(table).columns
    session.insert_lines(table, columns, [RowBatch.of(rows)])
    assert sorted(map(list, rows_of(session.reader.read(table, columns)))) == rows


@emulator_only
def test_the_source_waits_for_its_redo_even_when_the_log_is_full(erp):
    def redo_syncs():
        query = "v$mystat JOIN v$statname USING (statistic#) WHERE name = 'redo synch writes'"
        return source.session.scalar(f"SELECT value FROM {query}")

    source = erp.configure("t").source
    capture(erp)
    name, before = erp.link.names.on_source(erp.table()), redo_syncs()
    source.log.make_durable(name)
    source.session.execute("ALTER SESSION SET emulator_space = NONE")
    source.log.make_durable(name)
    assert (redo_syncs() - before, erp.waiting()) == (2, 0)
