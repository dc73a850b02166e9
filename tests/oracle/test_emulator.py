"""Each extension of the emulator. All but the marked tests should hold on a real Oracle too."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime

import oracledb
import pytest

from airflow_provider_repl.demo.processes import wait_until
from tests.support.oracle import emulator_only, execute

TABLE = "CREATE TABLE t (id NUMBER PRIMARY KEY, v NUMBER)"
LOG = "CREATE TABLE changes (v NUMBER)"
TRIGGER = """
    CREATE TRIGGER trg AFTER INSERT ON t FOR EACH ROW DISABLE
    BEGIN INSERT INTO changes (v) VALUES (:NEW.v); END;"""


def fails_with(code):
    return pytest.raises(oracledb.DatabaseError, match=f"ORA-{code:05}")


def about(account, name, column):
    query = f"SELECT {column} FROM all_objects WHERE owner = USER AND object_name = '{name}'"
    return [value for (value,) in account.run(f"{query} ORDER BY subobject_name")]


def context(connection, name):
    return execute(connection, f"SELECT SYS_CONTEXT('USERENV', '{name}') FROM dual")[0][0]


def test_a_quoted_upper_case_name_is_the_plain_name_and_empty_text_is_null(oracle):
    oracle.run('CREATE TABLE "T" ("V" VARCHAR2(9), "ORDER" NUMBER, "Mixed" NUMBER, "END" NUMBER)')
    oracle.run("INSERT INTO t VALUES ('', 1, 2, 3)")
    assert oracle.run('SELECT v, "ORDER", "Mixed", "END" FROM t WHERE v IS NULL') == [
        (None, 1, 2, 3)
    ]
    columns = "SELECT column_name FROM all_tab_cols WHERE owner = USER ORDER BY column_id"
    assert oracle.run(columns) == [("V",), ("ORDER",), ("Mixed",), ("END",)]


def test_a_dropped_user_loses_its_login_and_its_tables(oracle_server):
    with oracle_server.account() as account:
        account.run(TABLE)
        tables = f"SELECT table_name FROM all_tables WHERE owner = '{account.user}'"
        assert oracle_server.admin.run(tables) == [("T",)]
    assert oracle_server.admin.run(tables) == []
    with fails_with(1017):
        account.connect()


def test_a_disabled_trigger_fires_only_once_enabled(oracle):
    oracle.run(TABLE, LOG, TRIGGER, "INSERT INTO t VALUES (1, 1)")
    oracle.run("ALTER TRIGGER trg ENABLE", "INSERT INTO t VALUES (2, 2)")
    assert oracle.run("SELECT v FROM changes") == [(2,)]


@emulator_only
def test_sessions_that_replace_one_trigger_at_once_take_turns(oracle):
    oracle.run(TABLE, LOG)
    replacing = [TRIGGER.replace("CREATE", "CREATE OR REPLACE")] * 10
    with oracle.transaction() as writer, ThreadPoolExecutor(3) as pool:
        writer("INSERT INTO t VALUES (1, 1)")
        for session in [pool.submit(oracle.run, *replacing) for _ in range(3)]:
            session.result()
    oracle.run("ALTER TRIGGER trg ENABLE", "INSERT INTO t VALUES (2, 2)")
    assert oracle.run("SELECT v FROM changes") == [(2,)]


@pytest.mark.parametrize("switch", ["ALTER TRIGGER trg {}", "ALTER TABLE t {} ALL TRIGGERS"])
def test_switching_a_trigger_moves_its_ddl_time_but_keeps_its_id(oracle, switch):
    oracle.run(TABLE, LOG, TRIGGER, "ALTER TRIGGER trg ENABLE")
    [made], identity = about(oracle, "TRG", "last_ddl_time"), about(oracle, "TRG", "object_id")
    wait_until(lambda: oracle.run("SELECT SYSDATE FROM dual")[0][0] > made, "the next second")
    oracle.run(switch.format("DISABLE"), switch.format("ENABLE"))
    assert about(oracle, "TRG", "last_ddl_time")[0] > made
    assert about(oracle, "TRG", "object_id") == identity


@pytest.mark.parametrize("ddl", ["DROP TABLE changes PURGE", "ALTER TABLE t DROP COLUMN v"])
def test_a_trigger_is_invalid_without_what_it_names(oracle, ddl):
    oracle.run(TABLE, LOG, TRIGGER)
    assert about(oracle, "TRG", "status") == ["VALID"]
    oracle.run(ddl)
    assert about(oracle, "TRG", "status") == ["INVALID"]


@pytest.mark.parametrize(
    ("ddl", "moves"),
    [("TRUNCATE TABLE t", True), ("ALTER TABLE t MOVE", True), ("ALTER TABLE t ADD w DATE", False)],
)
def test_a_new_segment_has_a_new_data_object_id(oracle, ddl, moves):
    oracle.run(TABLE, "INSERT INTO t VALUES (1, 1)")
    identity = about(oracle, "T", "object_id")
    assert about(oracle, "T", "data_object_id") == identity
    oracle.run(ddl)
    assert about(oracle, "T", "object_id") == identity
    assert (about(oracle, "T", "data_object_id") != identity) == moves


@pytest.mark.parametrize(
    ("ddl", "left"),
    [
        ("TRUNCATE PARTITION a", [(2,)]),
        ("DROP PARTITION a", [(2,)]),
        ("EXCHANGE PARTITION a WITH TABLE other", [(2,), (9,)]),
    ],
)
def test_partition_ddl_changes_rows_and_segments_but_fires_nothing(oracle, ddl, left):
    oracle.run(
        "CREATE TABLE t (id NUMBER, v NUMBER) PARTITION BY LIST (v) (PARTITION a VALUES (1))",
        "ALTER TABLE t ADD PARTITION b VALUES (2)",
        "CREATE TABLE other (id NUMBER, v NUMBER)",
        "INSERT INTO other VALUES (9, 1)",
        "INSERT INTO t VALUES (1, 1)",
        "INSERT INTO t VALUES (2, 2)",
        LOG,
        TRIGGER.replace("DISABLE", "ENABLE"),
    )
    a, b, whole = about(oracle, "T", "data_object_id")
    oracle.run(f"ALTER TABLE t {ddl}")
    assert {a, b, whole} & set(about(oracle, "T", "data_object_id")) == {b, None}
    assert oracle.run("SELECT id FROM t ORDER BY id") == left
    assert oracle.run("SELECT v FROM changes") == []


@emulator_only
def test_tablespace_and_row_movement_are_recorded(oracle):
    query = "SELECT tablespace_name, row_movement FROM all_tables WHERE owner = USER"
    oracle.run("CREATE TABLE t (id NUMBER PRIMARY KEY USING INDEX TABLESPACE x) TABLESPACE x")
    assert oracle.run(query) == [("X", "DISABLED")]
    assert oracle.run("ALTER TABLE t ENABLE ROW MOVEMENT", query) == [("X", "ENABLED")]


def test_pending_dml_is_awaited(oracle):
    oracle.run(TABLE)
    with oracle.connect() as writer, oracle.connect() as waiter, waiter.cursor() as cursor:

        def settled():
            answer = cursor.var(int)
            cursor.execute(
                "DECLARE scn NUMBER; BEGIN IF DBMS_UTILITY.WAIT_ON_PENDING_DML(:name, 0, scn)"
                " THEN :answer := 1; ELSE :answer := 0; END IF; END;",
                name=f'"{oracle.user}"."T"',
                answer=answer,
            )
            return answer.getvalue()

        execute(writer, "INSERT INTO t VALUES (1, 1)")
        assert settled() == 0
        writer.commit()
        assert settled() == 1


def test_a_bounded_wait_for_a_row_ends(oracle):
    oracle.run(TABLE, "INSERT INTO t VALUES (1, 1)")
    with oracle.connect() as holder:
        execute(holder, "UPDATE t SET v = 2")
        with pytest.raises(oracledb.DatabaseError, match=r"ORA-(30006|00054)"):
            oracle.run("SELECT v FROM t FOR UPDATE WAIT 1")
        with fails_with(54):
            oracle.run("ALTER SESSION SET ddl_lock_timeout = 0", "TRUNCATE TABLE t")
        holder.commit()
    assert oracle.run("SELECT v FROM t FOR UPDATE WAIT 1") == [(2,)]


def test_a_read_only_transaction_sees_the_moment_it_began(oracle):
    oracle.run(TABLE)
    with oracle.connect() as reader:
        execute(reader, "SET TRANSACTION READ ONLY")
        oracle.run("INSERT INTO t VALUES (1, 1)")
        assert execute(reader, "SELECT id FROM t") == []
        with fails_with(1456):
            execute(reader, "DELETE FROM t")
        with fails_with(1453):
            execute(reader, "SET TRANSACTION READ ONLY")
        reader.commit()
        assert execute(reader, "SELECT id FROM t") == [(1,)]


def test_savepoints_undo_and_failed_ddl_commits(oracle):
    oracle.run(TABLE)
    with oracle.connect() as connection:
        execute(connection, "INSERT INTO t VALUES (1, 1)")
        execute(connection, "SAVEPOINT here")
        execute(connection, "INSERT INTO t VALUES (2, 2)")
        execute(connection, "ROLLBACK TO SAVEPOINT here")
        with fails_with(955):
            execute(connection, TABLE)
        connection.rollback()
    assert oracle.run("SELECT id FROM t") == [(1,)]


def test_session_settings_outlive_a_rollback(oracle):
    oracle.run(TABLE)
    with oracle.connect() as connection:
        assert context(connection, "CLIENT_IDENTIFIER") is None
        execute(connection, "INSERT INTO t VALUES (1, 1)")
        execute(connection, "BEGIN DBMS_SESSION.SET_IDENTIFIER(:name); END;", name="bulk")
        execute(connection, "ALTER SESSION SET time_zone = '+02:00' nls_sort = BINARY")
        connection.rollback()
        assert context(connection, "CLIENT_IDENTIFIER") == "bulk"
        assert context(connection, "SESSION_USER") == oracle.user
        assert execute(connection, "SELECT SESSIONTIMEZONE FROM dual") == [("+02:00",)]
        execute(connection, "BEGIN DBMS_SESSION.CLEAR_IDENTIFIER; END;")
        assert context(connection, "CLIENT_IDENTIFIER") is None


@emulator_only
def test_two_listeners_are_two_instances_of_one_database(oracle_server, oracle):
    oracle.run(TABLE, "INSERT INTO t VALUES (1, 1)")
    query = "SELECT id, SYS_CONTEXT('USERENV', 'INSTANCE_NAME') FROM t"
    with oracle_server.another_listener() as second:
        assert replace(oracle, dsn=second.dsn).run(query) == [(1, f"FREE{second.port}")]
        assert oracle.run(query) != [(1, f"FREE{second.port}")]


@emulator_only
def test_resetlogs_begins_an_incarnation(oracle):
    query = "SELECT resetlogs_change# FROM v$database"
    assert oracle.run(query) < oracle.run("ALTER DATABASE OPEN RESETLOGS", query)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("SYS_EXTRACT_UTC(TIMESTAMP '2024-06-01 12:00:00 +05:30')", datetime(2024, 6, 1, 6, 30)),
        (
            "SYS_EXTRACT_UTC(TIMESTAMP '2024-06-01 12:00:00 Europe/Berlin')",
            datetime(2024, 6, 1, 10),
        ),
        ("TO_CHAR(TO_DATE('-0044-03-15', 'SYYYY-MM-DD'), 'SYYYY-MM-DD')", "-0044-03-15"),
        ("TO_CHAR(TIMESTAMP '2024-06-01 01:02:03.25', 'SYYYY SS.FF9')", " 2024 03.250000000"),
        ("TO_CHAR(TO_TIMESTAMP('-0001 03.25', 'SYYYY SS.FF'), 'SYYYY SS.FF6')", "-0001 03.250000"),
        ("'a' || CHR(0) || 'b'", "a\0b"),
        ("(SELECT n FROM (SELECT 7 n FROM (SELECT 1 FROM dual)) WHERE n > 1)", 7),
    ],
)
def test_expressions(oracle_server, expression, expected):
    assert oracle_server.admin.run(f"SELECT {expression} FROM dual") == [(expected,)]


def test_merge_takes_conditions_after_its_actions(oracle):
    oracle.run(TABLE, "CREATE TABLE s (id NUMBER, v NUMBER)")
    oracle.run(*(f"INSERT INTO t VALUES ({n}, 0)" for n in (1, 2)))
    oracle.run(*(f"INSERT INTO s VALUES ({n}, {n})" for n in (1, 2, 3, 4)))
    oracle.run(
        "MERGE INTO t x USING s ON (x.id = s.id)"
        " WHEN MATCHED THEN UPDATE SET x.v = CASE WHEN s.v > 0 THEN s.v END WHERE s.v > 1"
        " WHEN NOT MATCHED THEN INSERT (x.id, x.v) VALUES (s.id, s.v) WHERE s.v > 3"
    )
    assert oracle.run("SELECT * FROM t ORDER BY id") == [(1, 0), (2, 2), (4, 4)]


def test_the_dictionary_tells_special_columns_and_delete_rules(oracle):
    oracle.run(
        "CREATE TABLE t (id NUMBER GENERATED ALWAYS AS IDENTITY, v NUMBER(5, -2) PRIMARY KEY,"
        " twice NUMBER GENERATED ALWAYS AS (v * 2) VIRTUAL)",
        "CREATE TABLE child (id NUMBER(9) REFERENCES t ON DELETE CASCADE)",
    )
    assert oracle.run(
        "SELECT identity_column, virtual_column, data_precision FROM all_tab_cols"
        " WHERE owner = USER AND table_name = 'T' ORDER BY column_id"
    ) == [("YES", "NO", None), ("NO", "NO", 5), ("NO", "YES", None)]
    scale = "SELECT data_scale FROM all_tab_cols WHERE owner = USER AND column_name = 'V'"
    assert oracle.run(scale) == [(-2,)]
    assert oracle.run(
        "SELECT table_name, delete_rule FROM all_constraints"
        " WHERE owner = USER AND constraint_type = 'R'"
    ) == [("CHILD", "CASCADE")]


def test_another_schema_needs_a_grant_and_ddl_a_privilege(oracle_server, oracle):
    oracle.run(TABLE, LOG, TRIGGER)
    table = f"{oracle.user}.t"
    trigger = f"SELECT 1 FROM all_objects WHERE owner = '{oracle.user}' AND object_name = 'TRG'"
    with oracle_server.account("CREATE SESSION") as guest:
        with fails_with(942):
            guest.run(f"SELECT id FROM {table}")
        oracle.run(f"GRANT READ ON t TO {guest.user}")
        assert (guest.run(f"SELECT id FROM {table}"), guest.run(trigger)) == ([], [])
        for refused in (f"DELETE FROM {table}", f"SELECT id FROM {table} FOR UPDATE", TABLE):
            with fails_with(1031):
                guest.run(refused)
        oracle.run(f"GRANT SELECT, DELETE, DEBUG ON t TO {guest.user}")
        assert guest.run(f"DELETE FROM {table}", trigger) == [(1,)]
    with fails_with(1749):
        oracle.run(f"GRANT READ ON t TO {oracle.user}")


def test_a_trigger_on_an_unknown_column_is_made_with_errors(oracle):
    errors = "SELECT name FROM all_errors WHERE owner = USER AND ROWNUM <= 1"
    oracle.run(TABLE, LOG, TRIGGER.replace(":NEW.v", ":NEW.missing"))
    assert (about(oracle, "TRG", "status"), oracle.run(errors)) == (["INVALID"], [("TRG",)])
    oracle.run(TRIGGER.replace("CREATE", "CREATE OR REPLACE"))
    assert (about(oracle, "TRG", "status"), oracle.run(errors)) == (["VALID"], [])


def test_without_its_primary_key_a_table_takes_twins_and_rownum_deletes_one(oracle):
    oracle.run(TABLE, "ALTER TABLE t DROP PRIMARY KEY", *["INSERT INTO t VALUES (1, 1)"] * 3)
    oracle.run("DELETE FROM t WHERE id = 1 AND ROWNUM = 1")
    assert oracle.rows("t") == [(1, 1)] * 2


@pytest.mark.parametrize(("condition", "tables"), [("1 = 0", []), ("1 = 1", [("T",)])])
def test_a_block_runs_ddl_only_if_it_gets_there(oracle, condition, tables):
    oracle.run(f"BEGIN IF {condition} THEN EXECUTE IMMEDIATE q'[{TABLE}]'; END IF; END;")
    assert oracle.run("SELECT table_name FROM all_tables WHERE owner = USER") == tables


def test_a_temporary_tables_rows_last_until_commit(oracle):
    oracle.run("CREATE GLOBAL TEMPORARY TABLE t (id NUMBER) ON COMMIT DELETE ROWS")
    assert oracle.run("INSERT INTO t VALUES (1)", "SELECT id FROM t") == [(1,)]
    assert oracle.run("SELECT id FROM t") == []


def test_lobs_are_compared_by_a_function_and_never_made_in_place(oracle):
    oracle.run("CREATE TABLE t (a CLOB, b CLOB, v VARCHAR2(5))")
    oracle.insert("t", ("a", "a", "same"), ("a", "A", "other"))
    assert oracle.run("SELECT v FROM t WHERE DBMS_LOB.COMPARE(a, b) = 0") == [("same",)]
    with fails_with(22858):
        oracle.run("ALTER TABLE t MODIFY (v CLOB)")


@emulator_only
@pytest.mark.parametrize(("switch", "code"), [("undo = LOST", 1555), ("ddl = RECENT", 1466)])
def test_reading_the_past_fails_on_demand(oracle, switch, code):
    read = ("SET TRANSACTION READ ONLY", f"SELECT id FROM {oracle.user}.t")
    oracle.run(TABLE)
    assert oracle.run(*read) == []
    with fails_with(code):
        oracle.run(f"ALTER SESSION SET emulator_{switch}", *read)


@emulator_only
def test_the_dictionary_follows_changes_made_through_another_listener(oracle_server, oracle):
    oracle.run("CREATE TABLE t (id NUMBER)")
    this = f"WHERE owner = '{oracle.user}' AND table_name = 'T'"
    columns = f"SELECT COUNT(*) FROM all_tab_cols {this}"
    movement = f"SELECT row_movement FROM all_tables {this}"
    with oracle_server.another_listener() as second, oracle.transaction() as run:
        elsewhere = replace(oracle, dsn=second.dsn)
        assert run(columns) == [(1,)]
        elsewhere.run("ALTER TABLE t ADD v NUMBER")
        assert run(columns) == [(2,)]
        assert run(movement) == [("DISABLED",)]
        elsewhere.run("ALTER TABLE t ENABLE ROW MOVEMENT")  # no DDL for PostgreSQL
        assert run(movement) == [("ENABLED",)]
