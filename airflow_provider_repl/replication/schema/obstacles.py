"""Which objects the target could have, but must not get: they would refuse the source's rows."""

from collections.abc import Mapping

from airflow_provider_repl.databases.schema import SchemaWriter
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.schema import (
    Check,
    Identity,
    IndexObject,
    NotCarried,
    NotNull,
    PrimaryKey,
    Reference,
    SchemaObject,
)
from airflow_provider_repl.replication.schema.copies import Copy


def refuse_unmet(
    original: SchemaObject, wanted: SchemaObject, copies: Mapping[Name, Copy], writer: SchemaWriter
) -> None:
    """:param wanted: what would stand for `original` on the target"""
    if original.owner in copies:
        _refuse_for_copy(original, copies)
    if isinstance(wanted, Check | Reference) and not wanted.valid:
        _refuse_broken(wanted, writer)


def _refuse_for_copy(original: SchemaObject, copies: Mapping[Name, Copy]) -> None:
    copy = copies[original.owner]
    match original:
        case PrimaryKey():
            key = ", ".join(column.name for column in copy.replica.mapping.full_key)
            raise NotCarried(f"drains need the target's own key, on ({key}) and not deferrable")
        case NotNull() if copy.loses_empty(original.name):
            raise NotCarried("an empty value is NULL on the target, and would be refused")
        case Identity():
            copy.refuse_shared()
        case IndexObject() if not original.valid:
            raise NotCarried("it is not valid on the source")
        case IndexObject(unique=True):
            copy.refuse_extra_rows()
            for name in filter(None, (part.column for part in original.parts)):
                copy.refuse_other_collation(name)
                copy.refuse_merged_blanks(name)
        case Reference():
            copy.refuse_extra_rows()
            copy.refuse_lagging()
            copies[original.parent].refuse_as_parent()
            for name in original.columns:
                copy.refuse_other_collation(name)


def _refuse_broken(wanted: Check | Reference, writer: SchemaWriter) -> None:
    """A source may keep old rows that break such a constraint. No drain could write those."""
    statements = writer.addition(wanted, None)
    try:
        if not writer.is_violated(wanted):
            return
    except PermanentError as error:
        raise NotCarried(f"it is not validated, and the rows cannot be checked: {error}") from None
    raise NotCarried(
        "it is not validated and some rows break it, so they could not be sent again. Correct "
        f"them on the source or, once the application has moved, run: {statements[-1].sql};"
    )
