"""Tells a table that another worker has just made from a view of its name: both are ORA-00955."""

from collections.abc import Iterator
from contextlib import contextmanager

from airflow_provider_repl.databases.oracle.errors import has_code
from airflow_provider_repl.databases.oracle.session import OracleSession
from airflow_provider_repl.errors import Busy, PermanentError
from airflow_provider_repl.model.catalog import Name


@contextmanager
def creating(session: OracleSession, table: Name) -> Iterator[None]:
    try:
        yield
    except PermanentError as error:
        if has_code(error, "ORA-00955") and session.catalog.exists(table):
            raise Busy(f"{session.name}: another worker has just created {table}.") from None
        raise
