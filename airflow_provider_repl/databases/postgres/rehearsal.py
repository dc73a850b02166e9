"""Runs real statements only to learn whether the server takes them."""

import re
from collections.abc import Callable
from contextlib import suppress

from airflow_provider_repl.databases.postgres.session import PostgresSession
from airflow_provider_repl.errors import PermanentError, TransientError, cause_and_remedy

_DENIED = re.compile(r"permission denied for (schema|language|tablespace|type) (.+)")
_REMEDIES = {
    "permission denied|must be owner": "Have a DBA grant that to this account.",
    "columns in an index": "Declare a shorter `key`.",
    "SQLSTATE 54011": "Leave some columns out with `exclude`, as we add a few of our own.",
    "SQLSTATE 42702": "We use that name ourselves: list the column under `exclude`.",
    "schema name|tablespace": "Choose another in the pipeline file.",
    r"\btype\b": "Correct the column's type, under `types` or in the table, or `exclude` it.",
}
_OTHERWISE = "Have a DBA change the object, setting or event trigger that stands in the way."


def rehearse(session: PostgresSession, steps: Callable[[], None]) -> None:
    """Undo all that the steps do, and give a refusal its remedy."""
    if session.is_standby:
        raise TransientError(f"{session.name} is a standby, which takes no writes.")
    ((account, read_only),) = session.catalog.once(
        "SELECT quote_ident(current_user), current_setting('transaction_read_only') = 'on'"
    )
    if read_only:
        raise PermanentError(
            f"{session.name} gives this account read-only transactions. "
            f"ALTER ROLE {account} SET default_transaction_read_only = off;"
        )
    # Deferred, the statements share a round trip, but the step that is refused cannot say why.
    with suppress(PermanentError):
        return _undone(session, session.deferring()(steps))
    try:
        return _undone(session, steps)
    except PermanentError as error:
        cause, remedy = cause_and_remedy(error)
        if not remedy or "`airflow-repl check`" in remedy:
            remedy = _remedy(session, cause, account)
        raise PermanentError(f"{cause}. {remedy}") from None


def _undone(session: PostgresSession, steps: Callable[[], None]) -> None:
    assert not session.connection.in_transaction()
    with session.transaction():
        steps()
        session.execute("ROLLBACK")


def _remedy(session: PostgresSession, cause: str, account: str) -> str:
    if denied := _DENIED.search(cause):
        kind, name = denied.groups()
        right = "CREATE" if kind == "tablespace" else "USAGE"
        quoted = name if kind == "type" else session.quote(name)
        return f"GRANT {right} ON {kind.upper()} {quoted} TO {account};"
    return next((text for sign, text in _REMEDIES.items() if re.search(sign, cause)), _OTHERWISE)
