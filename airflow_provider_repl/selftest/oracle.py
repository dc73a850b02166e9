"""Trials of what we assume of Oracle, and have seen only on an emulator."""

import json
import time

from airflow_provider_repl.databases.oracle.catalog import naming
from airflow_provider_repl.databases.oracle.errors import has_code
from airflow_provider_repl.databases.oracle.session import OracleSession
from airflow_provider_repl.databases.oracle.source import OracleSource
from airflow_provider_repl.errors import LockTimeout, PermanentError
from airflow_provider_repl.model.catalog import Row
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.model.facts import Fact, split
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.extracts import read_extract
from airflow_provider_repl.rows.batch import RowBatch, rows_of
from airflow_provider_repl.selftest.outcomes import Disproved, Untried, expect
from airflow_provider_repl.selftest.scratch import Scratch, Trials, session_of

_OBJECT = """
    SELECT editionable, last_ddl_time, SYSDATE AS clock FROM all_objects
    WHERE owner = :owner AND object_name = :name AND subobject_name IS NULL"""
_REDO_SYNCS = """
    SELECT value FROM v$mystat JOIN v$statname USING (statistic#)
    WHERE name = 'redo synch writes'"""
_OTHER_EDITIONS = """
    SELECT edition_name FROM all_editions
    WHERE edition_name <> SYS_CONTEXT('USERENV', 'CURRENT_EDITION_NAME')"""
_CALLS = {
    "DBMS_LOB": "GETLENGTH(TO_CLOB('a'))",
    "DBMS_TRANSACTION": "LOCAL_TRANSACTION_ID",
    "DBMS_UTILITY": "GET_TIME()",
}
_PARTITIONS = "PARTITION BY LIST (k) (PARTITION a VALUES ('bob'), PARTITION b VALUES ('eve'))"


def switched_trigger(scratch: Scratch) -> None:
    source = _capture(scratch)
    trigger = source.objects(scratch.name).trigger
    (found,) = source.session.rows(_OBJECT, naming(trigger))
    expect("whether the trigger is editionable", found.editionable, "N")
    switch = f"ALTER TRIGGER {source.session.quote(trigger)}"
    gap = _gap_after(scratch, f"{switch} DISABLE", f"{switch} ENABLE")
    expect("the gap after it was off", gap, Fact.TRIGGER_DDL)


def language(scratch: Scratch) -> None:
    with scratch.link.another() as application:
        for comparison, sort, change, rows in (
            ("BINARY", "GERMAN", "v = 1", 1),
            ("LINGUISTIC", "BINARY_CI", "k = 'Bob'", 2),
        ):
            settings, before = f"nls_comp = {comparison} nls_sort = {sort}", _logged(scratch)
            statements = f"ALTER SESSION SET {settings}", f"UPDATE {{t}} SET {change}"
            scratch.on_source(*statements, link=application)
            expect(f"keys logged with {settings}", _logged(scratch) - before, rows)


def open_transaction(scratch: Scratch) -> None:
    source = _source(scratch)
    wait = source.scripts.settle(source.objects(scratch.name), seconds=1)
    with scratch.link.another() as slow, slow.source.transaction():
        scratch.on_source("UPDATE {t} SET v = 2", link=slow)
        try:
            source.run(wait)
        except LockTimeout:
            pass
        else:
            raise Disproved("WAIT_ON_PENDING_DML did not wait for an open transaction")
    source.run(wait)


def durability(scratch: Scratch) -> None:
    source = _source(scratch)
    with source.log.snapshot([scratch.name]):
        pass
    if not (before := source.session.rows_if_granted(_REDO_SYNCS)):
        raise Untried("it needs SELECT on SYS.V_$MYSTAT and SYS.V_$STATNAME")
    source.log.make_durable(scratch.name)
    expect("a wait for the redo log", source.session.scalar(_REDO_SYNCS) > before[0][0], True)


def editions(scratch: Scratch) -> None:
    session, before, tried = _source(scratch).session, _logged(scratch), 0
    for (edition,) in session.rows(_OTHER_EDITIONS):
        switch = f"ALTER SESSION SET edition = {session.quote(edition)}"
        with scratch.link.another() as application:
            if _works(_source(scratch, application).session, switch, unless="ORA-38802"):
                scratch.on_source("UPDATE {t} SET v = 3", link=application)
                tried += 1
                expect(f"keys logged, up to edition {edition}", _logged(scratch) - before, tried)
    if not tried:
        raise Untried("this account can use no other edition")


def moved_log(scratch: Scratch) -> None:
    source, extract = _source(scratch), _extract(scratch)
    scratch.on_source(f"ALTER TABLE {source.session.quote(source.objects(scratch.name).log)} MOVE")
    _, defect = source.inspector.inspect(extract)
    expect("whether its unusable index is noticed", "REBUILD" in (defect or ""), True)
    source.installer.install(extract)
    scratch.on_source("UPDATE {t} SET v = 4")


def added_constraint(scratch: Scratch) -> None:
    source, extract = _source(scratch), _extract(scratch)
    expect("risks of a log as we make it", source.installer.risks(extract), [])
    log = source.session.quote(source.objects(scratch.name).log)
    scratch.on_source(f"ALTER TABLE {log} ADD CHECK (id > 0)")
    expect("risks with a CHECK", len(source.installer.risks(extract)), 1)


def faulty_trigger(scratch: Scratch) -> None:
    source, extract = _source(scratch), _extract(scratch)
    source.run(source.scripts.disable(source.objects(scratch.name)))
    scratch.on_source("ALTER TABLE {t} RENAME COLUMN k TO renamed")
    try:
        source.installer.install(extract)
    except PermanentError as error:
        if "does not compile" not in str(error):
            raise
    else:
        raise Disproved("a trigger that names a missing column was installed")
    scratch.on_source("DELETE FROM {t}")


def partition_ddl(scratch: Scratch) -> None:
    _capture(scratch, _PARTITIONS)
    for change, gap in (
        ("ADD PARTITION c VALUES ('joe')", None),
        ("TRUNCATE PARTITION a UPDATE INDEXES", Fact.PARTITION_SEGMENT),
        ("DROP PARTITION a UPDATE INDEXES", Fact.PARTITION_SEGMENT),
    ):
        expect(f"the gap after {change}", _gap_after(scratch, f"ALTER TABLE {{t}} {change}"), gap)


def index_organized(scratch: Scratch) -> None:
    """The owner sees the index's partitions. An account that may only read goes by the time."""
    session = _capture(scratch, f"ORGANIZATION INDEX {_PARTITIONS}").session
    while (before := session.rows(_OBJECT, naming(scratch.name))[0]).last_ddl_time == before.clock:
        time.sleep(0.05)
    gap = _gap_after(scratch, "ALTER TABLE {t} TRUNCATE PARTITION a")
    expect("whether TRUNCATE PARTITION is a gap", gap is not None, True)
    (after,) = session.rows(_OBJECT, naming(scratch.name))
    expect("whether it moves LAST_DDL_TIME", after.last_ddl_time > before.last_ddl_time, True)


def roles(scratch: Scratch) -> None:
    source = _source(scratch)
    if not source.session.scalar("SELECT COUNT(*) FROM session_roles"):
        raise Untried("this account has no role")
    scratch.on_source(
        "CREATE TABLE {t} (v NUMBER(9))",
        f"CREATE TRIGGER {source.session.quote(source.objects(scratch.name).trial)}"
        " BEFORE INSERT ON {t} FOR EACH ROW"
        " BEGIN SELECT COUNT(*) INTO :NEW.v FROM session_roles; END;",
        "INSERT INTO {t} VALUES (-1)",
    )
    counted = source.session.scalar(f"SELECT v FROM {source.session.quote(scratch.name)}")
    expect("roles that count inside a trigger", counted, 0)


def packages(scratch: Scratch) -> None:
    session = _source(scratch).session
    for package, call in _CALLS.items():
        block = f"DECLARE answer VARCHAR2(99); BEGIN answer := {package}.{call}; END;"
        granted = bool(session.catalog.executors(package))
        expect(f"whether {package} runs", _works(session, block, unless="PLS-00201"), granted)
    session.catalog.has_dbms_lob = False  # as if it were revoked
    scratch.on_source("CREATE TABLE {t} (text CLOB)", "INSERT INTO {t} VALUES ('a')")
    batches = session.reader.read(scratch.name, session.catalog.require(scratch.name).columns)
    expect("a LOB read without DBMS_LOB", [row[0] for row in rows_of(batches)], ["a"])


def long_json(scratch: Scratch) -> None:
    session = session_of(scratch.link.target)
    assert isinstance(session, OracleSession)
    if session.catalog.release < 21:
        raise Untried("the type JSON came with Oracle 21c")
    scratch.on_target("CREATE TABLE {t} (id NUMBER(9), document JSON)")
    documents = [["x" * size] for size in (1, 5000, 40_000)]
    rows: list[Row] = [[str(n), json.dumps(each)] for n, each in enumerate(documents)]
    columns = session.catalog.require(scratch.copy).columns
    session.insert_lines(scratch.copy, columns, [RowBatch.of(rows)])
    expect(
        "documents",
        [json.loads(str(row[1])) for row in sorted(scratch.delivered(), key=str)],
        documents,
    )


AS_SOURCE: list[Trials] = [
    {
        "a trigger that was off": switched_trigger,
        "a session's language": language,
        "an open transaction": open_transaction,
        "commits reach the disk": durability,
        "other editions": editions,
        "a moved log is mended": moved_log,
        "a constraint on the log": added_constraint,
        "a faulty trigger stays off": faulty_trigger,
    },
    {"partition DDL is noticed": partition_ddl},
    {"an index-organized table": index_organized},
    {"a trigger ignores roles": roles},
    {"revoked packages": packages},
]
AS_TARGET: list[Trials] = [{"long JSON": long_json}]


def _works(session: OracleSession, statement: str, *, unless: str) -> bool:
    try:
        session.execute(statement)
    except PermanentError as error:
        if not has_code(error, unless):
            raise
        return False
    return True


def _source(scratch: Scratch, link: Link | None = None) -> OracleSource:
    source = (link or scratch.link).source
    assert isinstance(source, OracleSource)
    return source


def _extract(scratch: Scratch) -> Extract:
    return read_extract(scratch.link, scratch.table)


def _capture(scratch: Scratch, storage: str = "") -> OracleSource:
    try:
        scratch.on_source(f"CREATE TABLE {{t}} (k VARCHAR2(9) PRIMARY KEY, v NUMBER(9)) {storage}")
    except PermanentError as error:
        if has_code(error, "ORA-00439"):
            raise Untried("this edition has no partitioning") from None
        raise
    scratch.on_source("INSERT INTO {t} VALUES ('bob', 0)")
    scratch.link.source.installer.install(_extract(scratch))
    return _source(scratch)


def _logged(scratch: Scratch) -> int:
    source = _source(scratch)
    return source.log.backlog(source.captures()[source.capture_id(scratch.name)], 100).rows


def _gap_after(scratch: Scratch, *statements: str) -> Fact | None:
    inspector, extract = scratch.link.source.inspector, _extract(scratch)
    before, _ = inspector.inspect(extract)
    scratch.on_source(*statements)
    fact = inspector.gap(extract, before, inspector.inspect(extract)[0])
    return split(fact)[0] if fact else None
