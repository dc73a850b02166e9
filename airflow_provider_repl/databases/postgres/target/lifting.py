"""Takes foreign keys off for a moment, where no order of writes gets past them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from airflow_provider_repl.databases.sql.session import Session
from airflow_provider_repl.model.catalog import ForeignKey

# One that is NOT VALID would come back without the new rows having been checked.
_KEY = """
    SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) AS removal,
        format('ALTER TABLE %1$s ADD CONSTRAINT %2$I %3$s; COMMENT ON CONSTRAINT %2$I ON %1$s IS %4$L',
            conrelid::regclass, conname, pg_get_constraintdef(k.oid),
            obj_description(k.oid, 'pg_constraint')) AS addition
    FROM pg_constraint k JOIN pg_class c ON c.oid = conrelid
    WHERE conrelid = to_regclass(:table) AND conname = :name AND convalidated
        AND pg_has_role(relowner, 'USAGE') AND has_table_privilege(confrelid, 'REFERENCES')"""  # noqa: E501


def may_lift(session: Session, key: ForeignKey) -> bool:
    return bool(_statements(session, key))


@contextmanager
def lifted(session: Session, keys: Sequence[ForeignKey]) -> Iterator[None]:
    """No other session sees the tables without their keys: the DDL is part of the transaction."""
    statements = [row for key in keys for row in _statements(session, key)]
    for each in statements:
        session.execute(each.removal)
    yield
    for each in statements:
        session.execute(each.addition)


def _statements(session: Session, key: ForeignKey) -> Sequence[Any]:
    return session.rows(_KEY, {"table": session.quote(key.holder), "name": key.name})
