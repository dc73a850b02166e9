"""The emulator accepts some SQL that Oracle refuses. A full PL/SQL grammar does not."""

import re

import pytest

from tests.support.oracle import emulator_only

pytestmark = [pytest.mark.slow, emulator_only]


def with_room(function, *arguments):
    """CPython maps and unmaps its stack in 16 KB pieces, which is a third of this parser's time."""
    return function(*arguments)


with_room.__code__ = with_room.__code__.replace(co_stacksize=140_000)  # gets a piece of 2 MB


def test_every_statement_that_any_test_made_us_send_parses(oracle_server, new_pair):
    from pgrecon.plsql import parse_unit

    # So that there is something to judge when this test runs alone.
    pair = new_pair("oracle", "oracle")
    pair.source.run("CREATE TABLE t (id NUMBER PRIMARY KEY, v DATE)")
    pair.install("t")
    pair.source.run("INSERT INTO t VALUES (1, SYSDATE)")
    pair.drain()

    def errors(sql):
        # The grammar takes no number as a parameter's value, and Oracle takes nothing else here.
        sql = re.sub(r"ddl_lock_timeout = \d+", "ddl_lock_timeout = seconds", sql)
        # Nor does it know this function of Oracle 19c.
        sql = re.sub(r"JSON_SERIALIZE\((.+?) RETURNING CLOB\)", r"TO_CLOB(\1)", sql)
        # Nor that a trigger can be either, as DBMS_METADATA spells every one since 12c.
        sql = re.sub(r"\b(NON)?EDITIONABLE TRIGGER", "TRIGGER", sql)
        # Nor RESTART, or that MODIFY takes an identity clause as ADD does.
        sql = re.sub(r"^(ALTER SEQUENCE \S+) RESTART START WITH -?\d+", r"\1 NOCYCLE", sql)
        sql = re.sub(r"MODIFY \((\S+) GENERATED ", r"ADD (\1 NUMBER GENERATED ", sql)
        found = with_room(parse_unit, sql if sql.endswith(";") else f"{sql}\n;").errors
        return [error[:200] for error in found]

    statements = oracle_server.audit.shapes()
    for start in ("MERGE", "CREATE OR REPLACE NONEDITIONABLE TRIGGER", "DECLARE"):
        assert any(sql.startswith(start) for sql in statements)
    assert errors("MERGE INTO a t USING b s ON t.id = s.id WHEN MATCHED THEN DELETE")
    parsed = set()
    # The other worker may still be sending statements.
    while statements := {sql.strip() for sql in oracle_server.audit.shapes()} - parsed:
        assert {sql: found for sql in statements if (found := errors(sql))} == {}
        parsed |= statements
