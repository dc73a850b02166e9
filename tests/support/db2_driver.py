"""A connection to H2 that behaves as ibm_db_dbi's source and Db2's messages say that one does."""

import re
from datetime import date, datetime, time
from decimal import Decimal

import ibm_db_dbi

from tests.support.db2_h2 import Outcome
from tests.support.db2_rules import Refusal

_RESPELLED = {
    r"^SET CURRENT LOCK TIMEOUT (\d+)$": r"SET LOCK_TIMEOUT \g<1>000",
    r" ON ROLLBACK RETAIN CURSORS$| FOR READ ONLY$| CCSID 1208| CODEUNITS32": "",
    r"^ALTER TABLE .* VOLATILE CARDINALITY$": "SET @volatile = TRUE",
    r"CURRENT TIMESTAMP - CURRENT TIMEZONE": "CAST(NOW() AT TIME ZONE 'UTC' AS TIMESTAMP)",
    r"CURRENT SERVER": "CURRENT_CATALOG",
    r"CURRENT SCHEMA": "CURRENT_SCHEMA",
    r" ORGANIZE BY ROW| ENFORCED\b": "",
    r"TABLE\(SYSPROC.ADMIN_GET_TAB_INFO\(\s*(CAST.*?\)\)), (CAST.*?\)\))\)\)": (
        r"(SELECT * FROM h2.reorg_pending WHERE tabschema = \1 AND tabname = \2)"
    ),
    r"VERIFY_(GROUP|ROLE)_FOR_USER\(SESSION_USER, grantee\)": (
        r"(SELECT COUNT(*) FROM h2.memberships WHERE kind = '\1' AND name = grantee)"
    ),
    r"\bLOWER\(HEX\(HASH_MD5\(": "LOWER(RAWTOHEX(HASH('MD5', ",
    r"\bSESSION_USER\b": "'REPL'",
    r'^GRANT CONTROL ON TABLE "(\w+)"."(\w+)" TO (U|G|R)\w+ "?(\w+)"?$': (
        r"INSERT INTO h2.tabauth VALUES ('\1', '\2', '\4', '\3', 'Y')"
    ),
}
_CREATE = re.compile(
    r'(?s)\s*CREATE TABLE (("[^"]+"\.)?(?:"(?:[^"]|"")+"|\w+)).*?(?: CCSID ([A-Z]+))?\s*'
)
# On Db2 Warehouse a key is only informational, unless it says otherwise.
_UNENFORCED_KEY = re.compile(r",\s*PRIMARY KEY \([^()]*\)(?! ENFORCED)")
_ADDS_UNENFORCED_KEY = re.compile(r"ALTER TABLE .* ADD PRIMARY KEY \([^()]*\)")
# By H2's SQLSTATE: Db2's, its SQLCODE, and its message.
_ERRORS = {
    "22001": ("22001", -433, "Value is too long."),
    "22003": ("22003", -413, "Overflow occurred during numeric data type conversion."),
    "22004": ("22003", -413, "Overflow occurred during numeric data type conversion."),
    "22007": ("22007", -180, "The syntax of the string representation of a datetime is incorrect."),
    "22018": ("22018", -420, "Invalid character found in a character string argument."),
    "23502": ("23502", -407, 'Assignment of a NULL value to a NOT NULL column "COLNO=1".'),
    "23503": ("23504", -532, 'A parent row cannot be deleted because the relationship "{}".'),
    "23505": ("23505", -803, 'The unique index identified by "{}" constrains table "T".'),
    "23506": ("23503", -530, 'The insert or update value of the FOREIGN KEY "{}" is not equal.'),
    "23513": ("23513", -545, 'A row does not satisfy the check constraint "{}".'),
    "40001": ("40001", -911, 'The current transaction has been rolled back. Reason code "2".'),
    "HYT00": ("40001", -911, 'The current transaction has been rolled back. Reason code "68".'),
    "42S01": ("42710", -601, "The name of the object to be created is identical to another."),
    "90063": ("3B001", -880, "The SAVEPOINT does not exist or is invalid in this context."),
}
_NO_ROW = "SQL0100W  No row was found for FETCH, UPDATE or DELETE.  SQLSTATE=02000 SQLCODE=100"
_CULPRIT = re.compile(r'"(?:\w+\.)?(\w+)(?: ON |:)')
_VALUES = {
    **dict.fromkeys(("SMALLINT", "INTEGER", "BIGINT"), int),
    **dict.fromkeys(("REAL", "DOUBLE PRECISION"), float),
    "BOOLEAN": lambda text: text == "TRUE",
    "DATE": date.fromisoformat,
    "TIME": time.fromisoformat,
    "TIMESTAMP": datetime.fromisoformat,
}


def _error(state, code, message):
    text = f"[IBM][CLI Driver][DB2] SQL{-code:04}N  {message}  SQLSTATE={state} SQLCODE={code}"
    return ibm_db_dbi._get_exception(Exception(text))


class Connection:
    """With `rules`, it refuses what a Db2 would and H2 does not."""

    def __init__(self, jdbc, name, version, rules=None):
        self.dbms_name, self.dbms_ver = name, version
        self.options = {}
        self.calls = 0
        self.hides_batch_errors = name == "DB2"  # so that each kind of report is tested
        self._jdbc, self._rules = jdbc, rules

    def set_option(self, options):
        self.options |= options

    def cursor(self):
        return Cursor(self)

    def commit(self):
        self.run("COMMIT")

    def rollback(self):
        self.run("ROLLBACK")

    def close(self):
        if self._jdbc:
            self.rollback()
            self._jdbc.close()
            self._jdbc = None

    def run(self, sql, rows=((),)):
        if self._jdbc is None:
            raise ibm_db_dbi.ProgrammingError("Connection is not active")
        self.calls += 1
        try:
            statements = self._rules.admit(sql, rows, self._query) if self._rules else None
        except Refusal as refusal:
            raise _error(*refusal.args) from None
        if self._rules and not self._rules.zos:
            sql = _UNENFORCED_KEY.sub("", sql)
            if _ADDS_UNENFORCED_KEY.fullmatch(sql):
                statements = ["SET @informational = TRUE"]
        if statements is not None:
            return [self._send(each) for each in statements][-1]
        if created := _CREATE.fullmatch(sql):
            if created[2]:
                self._send(f"CREATE SCHEMA IF NOT EXISTS {created[2][:-1]}")
            self._send(re.sub(r" CCSID [A-Z]+\s*$", "", sql))
            return self._send(f"COMMENT ON TABLE {created[1]} IS '{(created[3] or 'UNICODE')[0]}'")
        return self._send(sql, rows)

    def _query(self, sql, *parameters):
        return self._send(sql, [parameters]).rows

    def _send(self, sql, rows=((),)):
        for db2, h2 in _RESPELLED.items():
            sql = re.sub(db2, h2, sql)
        outcome = Outcome(*self._jdbc.run(sql, rows))
        if not outcome.error:
            return outcome
        state, message = outcome.error
        culprit = next(iter(_CULPRIT.findall(message)), "")
        state, code, text = _ERRORS.get(state, ("42601", -104, "{1}"))
        if code == -911:
            self.rollback()
        raise _error(state, code, text.format(culprit, message))


class Cursor:
    description = None
    rowcount = -1

    def __init__(self, connection):
        self._connection = connection

    def execute(self, sql, parameters=()):
        outcome = self._connection.run(sql, [tuple(parameters)])
        self.rowcount, self._rows = outcome.count, iter(outcome.rows)
        self.description = [(name, type_, *[None] * 5) for name, type_ in outcome.columns] or None

    def executemany(self, sql, rows):
        """The rows that can go in do. Even a warning raises, such as that no row was found."""
        for values in zip(*rows, strict=True):
            if len({type(value) for value in values if value is not None}) > 1:
                raise ibm_db_dbi.Error("Value parameter tuple has types that are not homogeneous")
        rows = [tuple(row) for row in rows]
        batches = [rows] if sql.startswith("INSERT") else [[row] for row in rows]
        try:
            counts = [self._connection.run(sql, batch).count for batch in batches]
        except ibm_db_dbi.Error as error:
            # After a failure the driver asks for the row count, and that can fail in its turn.
            if self._connection.hides_batch_errors:
                raise _error("HY010", -99999, "SQLRowCount failed: Function sequence.") from None
            raise ibm_db_dbi.Error(f"Error 1: {error}\n") from None
        if 0 in counts:
            raise ibm_db_dbi.Error(f"Error 1: [IBM][CLI Driver][DB2] {_NO_ROW}\n")
        self.rowcount = sum(counts)

    def fetch_tuple(self, decimal=str):
        if (row := next(self._rows, None)) is None:
            return False
        readers = _VALUES | dict.fromkeys(("DECIMAL", "NUMERIC", "DECFLOAT"), decimal)
        return tuple(
            readers[type_](value) if value is not None and type_ in readers else value
            for value, (_, type_, *_) in zip(row, self.description, strict=True)
        )

    def fetchall(self):
        return list(iter(lambda: self.fetch_tuple(Decimal), False))

    def close(self):
        pass
