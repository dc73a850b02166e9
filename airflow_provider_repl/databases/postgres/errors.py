"""Sorts psycopg's errors by SQLSTATE."""

import re

import psycopg

from airflow_provider_repl.errors import (
    BadRow,
    LockTimeout,
    PermanentError,
    ReplError,
    TransientError,
)

_TRANSIENT = (
    "08",  # connection lost
    "25006",  # read-only: a standby, during a failover
    "25P03",  # idle in a transaction for too long
    "25P04",
    "40",  # deadlock, or serialization failure
    "42701",  # this and the next three: another worker has just created it
    "42710",
    "42P06",
    "42P07",
    "53",  # out of disk, memory or connections
    "55006",  # in use
    "57",  # cancelled, timed out or shutting down
    "58",  # I/O
    "72000",  # snapshot too old
)
# Of those classes, but they last until someone acts.
_LASTING = {
    "53400": "Raise that limit for this account",
    "58P01": "Have a DBA install or restore that file",
}
# It is transient, as other sessions may be the ones that have filled it.
_FULL_OF_LOCKS = ". Its table of locks is full: raise max_locks_per_transaction."
_BAD_ROW = ("22", "23", "44", "54000", "P0001")
# What a regclass, or one of its relatives, raises for a name that this server lacks.
_NO_SUCH_OBJECT = ("3F000", "42704", "42725", "42883", "42P01")
# libpq gives no SQLSTATE for a refused login.
_LOGIN_REFUSED = re.compile(
    r"authentication failed|no pg_hba\.conf entry|no password supplied|not permitted to log in"
    r'|(?:role|database) ".*" does not exist|permission denied for database'
    r"|no such (?:database|user)|SSL required"  # PgBouncer's
    r"|valid client certificate|certificate (?:verify failed|expired|revoked)|alert unknown ca"
    r"|(?:certificate|private key) file|does not match host name|does not support SSL"
    r"|channel binding|invalid sslmode"
)
_COPY_COLUMN = re.compile(r'COPY .*?, line \d+, column (.+?)(?:: "|: null input|$)', re.MULTILINE)
_KEY_COLUMNS = re.compile(r"Key \((.+?)\)=")


def sort_error(error: psycopg.Error, connection: str) -> ReplError:
    state, diagnosis = error.sqlstate or "", error.diag
    message = diagnosis.message_primary or " ".join(str(error).split())
    dangling = state in _NO_SUCH_OBJECT and _COPY_COLUMN.search(diagnosis.context or "")
    if dangling or (state.startswith(_BAD_ROW) and diagnosis.schema_name != "pg_catalog"):
        return _bad_row(state, message, diagnosis)
    message = f"{connection}: {message}"
    message += _FULL_OF_LOCKS if "max_locks_per" in (diagnosis.message_hint or "") else ""
    if state == "55P03":
        return LockTimeout(f"{message}. Another session holds a lock; try again when it has ended.")
    if state == "42501" and "row-level security" in message:
        return PermanentError(
            f"{message}. Hidden rows would look deleted: give this account BYPASSRLS."
        )
    if state == "42501":
        return PermanentError(f"{message}. `airflow-repl check` lists the grants to give.")
    if state == "42P01":
        return PermanentError(
            f"{message}. It was dropped or renamed; `airflow-repl status` says what to do."
        )
    if state in _LASTING:
        return PermanentError(f"{message}. {_LASTING[state]}.")
    if "statement pooling" in message:
        return PermanentError(f"{message}. Set the pooler's pool_mode to session or transaction.")
    if not state and _LOGIN_REFUSED.search(message):
        return PermanentError(f"{message}. Correct the Connection or the account.")
    lost = not state and isinstance(error, psycopg.OperationalError | psycopg.InterfaceError)
    if lost or state.startswith(_TRANSIENT) or diagnosis.schema_name == "pg_catalog":
        return TransientError(message)
    return PermanentError(f"{message} (SQLSTATE {state})" if state else message)


def _bad_row(state: str, message: str, diagnosis: psycopg.errors.Diagnostic) -> BadRow:
    if state in ("22021", "22P05"):  # a character that an encoding lacks
        message = re.sub(r"(?: with byte sequence|:)(?: 0x\w\w)+", "", message)
    elif state.startswith(("22", *_NO_SUCH_OBJECT)):
        message = re.sub(r'(?s)".*"', "(withheld)", message)
    named = _COPY_COLUMN.search(diagnosis.context or "") or _KEY_COLUMNS.match(
        diagnosis.message_detail or ""
    )
    column = diagnosis.column_name or (named[1] if named else None)
    return BadRow(message, column=column, constraint=diagnosis.constraint_name)
