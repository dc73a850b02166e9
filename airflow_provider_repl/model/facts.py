"""What must stay the same on the source for a log to be complete.

A source reads these facts from its catalog at every drain, and the target stores them. A fact whose
value has changed is a gap, unless the source can show that no row changed unseen.
"""

from enum import StrEnum

from pydantic import TypeAdapter

from airflow_provider_repl.model.conditions import Bound

Facts = dict[str, str]
"""Values by name. A name is a `Fact`, or what `Fact.about` makes of one."""


class Fact(StrEnum):
    """Each code is stored and printed, so it never changes. Its sentence may."""

    SERVER = "source_replaced"
    INCARNATION = "source_restored"
    TABLE = "table_recreated"
    TRUNCATIONS = "table_truncated"
    SEGMENT = "table_moved"
    STORAGE = "table_rewritten"  # a change of a column's type alters this too
    PARTITION = "partition_changed"
    PARTITION_SEGMENT = "partition_moved"
    TABLE_DDL = "table_altered"  # where the account cannot see its storage
    LOG = "log_truncated"
    LOG_OWNER = "log_reassigned"
    TRIGGERS = "triggers_changed"
    TRIGGER_DDL = "trigger_recompiled"
    COLUMNS = "columns_redefined"
    COLUMN_ORDER = "column_replaced"
    PADDING = "column_padded"
    EXPRESSION = "expression_changed"
    LABELS = "enum_relabelled"
    BOUND = "partition_bound"  # never a gap itself: it tells which rows a partition's gap concerns

    def about(self, subject: object) -> str:
        """Name this fact for one partition or column."""
        return f"{self}:{subject}"


_WHAT_HAPPENED = {
    Fact.SERVER: "the source was restored, replaced or failed over",
    Fact.INCARNATION: "the source was restored or flashed back",
    Fact.TABLE: "the table was recreated",
    Fact.TRUNCATIONS: "the table was truncated",
    Fact.SEGMENT: "the table was truncated or moved",
    Fact.STORAGE: "the table was rewritten",
    Fact.PARTITION: (
        "a partition was attached, detached, truncated or had its trigger changed: oid {}"
    ),
    Fact.PARTITION_SEGMENT: (
        "a partition was added with rows, dropped, exchanged, moved or truncated: object {}"
    ),
    Fact.TABLE_DDL: "the table was altered, and this account cannot see if rows went with that",
    Fact.LOG: "its log was truncated or moved",
    Fact.LOG_OWNER: "its log was renamed or given another owner",
    Fact.TRIGGERS: "its triggers were disabled or changed",
    Fact.TRIGGER_DDL: "its trigger was disabled, changed or compiled again",
    Fact.COLUMNS: "all its columns were redefined, as when a table is a partition for a while",
    Fact.COLUMN_ORDER: "a column was dropped and added again",
    Fact.PADDING: "the values are padded differently in column {}",
    Fact.EXPRESSION: "a new expression computes column {}",
    Fact.LABELS: "a label of an enum was renamed",
}


_BOUND = TypeAdapter(Bound)


def spell_bound(bound: Bound) -> str:
    return _BOUND.dump_json(bound, exclude_defaults=True).decode()


def read_bound(value: str) -> Bound:
    return _BOUND.validate_json(value)


def split(name: str) -> tuple[Fact, str]:
    """Return the fact that a name stands for, and its subject if it has one."""
    code, _, subject = name.partition(":")
    return Fact(code), subject


def what_happened(name: str) -> str:
    """Say what it means that this fact has changed."""
    fact, subject = split(name)
    return _WHAT_HAPPENED[fact].format(subject)
