"""What `check` should say about an account's rights and a table's surroundings."""

from collections.abc import Iterator

from airflow_provider_repl.databases.oracle.catalog import is_indexed, naming
from airflow_provider_repl.databases.oracle.rights import (
    TABLE_VERBS,
    granting,
    missing_privileges,
    on_policies,
)
from airflow_provider_repl.databases.oracle.session import OracleSession
from airflow_provider_repl.databases.oracle.source.capture import Objects
from airflow_provider_repl.databases.oracle.types import family
from airflow_provider_repl.databases.oracle.values import CODECS
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.advice import Advice, on_rival
from airflow_provider_repl.model.catalog import ForeignKey, Name
from airflow_provider_repl.model.digest import digest
from airflow_provider_repl.model.extract import Extract

_RIVALS = """
    SELECT trigger_name FROM all_triggers
    WHERE table_owner = :owner AND table_name = :name
        AND REGEXP_LIKE(trigger_name, 'REPL|SYM_ON|CDC')
        AND NOT REGEXP_LIKE(trigger_name, '^REPL_.*_[0-9A-F]{12}_...$')"""


_GRANTED = "SELECT privilege FROM all_tab_privs WHERE table_schema = :owner AND table_name = :name"

_REDACTED = """
    SELECT column_name, object_name AS about FROM sys.redaction_columns
    WHERE object_owner = :owner AND object_name IN (:names)"""

_CHILDREN = """
    SELECT k.owner, k.table_name, k.delete_rule FROM sys.dba_constraints k
    JOIN sys.dba_constraints p ON p.owner = k.r_owner AND p.constraint_name = k.r_constraint_name
    WHERE p.owner = :owner AND p.table_name = :name AND k.status = 'ENABLED'"""


def obstacles(session: OracleSession, extract: Extract) -> Iterator[Advice]:
    """What would make replication lose or misread rows, and so stops it."""
    leave_out = "List it under the table's `exclude`."
    for column in extract.columns:
        kind = family(column.type.sql)
        if kind not in CODECS:
            yield Advice(f"column {column.name}: {kind} cannot be replicated", leave_out, True)
        elif kind in ("LONG", "LONG RAW", "XMLTYPE") and extract.history:
            yield Advice(f"column {column.name}: a history cannot log {kind}", leave_out, True)
    if session.catalog.user == "SYS":
        yield Advice("SYS has no read-only transactions", "Connect as another user.", True)
    yield from on_policies(session, extract.table)
    yield from _on_redaction(session, extract)


def on_special_table(session: OracleSession, table: Name) -> Iterator[Advice]:
    if kind := session.catalog.special_tables(table.schema).get(table.name):
        yield Advice(
            f"it is {kind}, which cannot be replicated", "Remove it from the pipeline.", True
        )


def on_reading(session: OracleSession, extract: Extract) -> Iterator[Advice]:
    yield from obstacles(session, extract)
    yield from on_special_table(session, extract.table)
    yield from _on_read_right(session, extract.table)
    yield from _on_unseen_redaction(session, blocking=False)


def _on_read_right(session: OracleSession, table: Name) -> Iterator[Advice]:
    try:
        session.rows(f"SELECT 1 FROM {session.quote(table)} WHERE 1 = 0")
    except PermanentError:
        grant = granting(session, f"READ ON {session.quote(table)}")
        yield Advice(f"this account cannot read {table}", grant, True)


def on_rights(
    session: OracleSession, objects: Objects, *, installed: bool, capped: bool
) -> Iterator[Advice]:
    table, log = objects.table, objects.log
    yield from _on_read_right(session, table)
    if not installed and log.schema not in session.catalog.schemas():
        yield Advice(f"schema {log.schema} does not exist", "Have the DBA create that user.", True)
    if not installed and (lacking := _lacking_to_install(session, table, log)):
        yield Advice(
            f"this account lacks {lacking}, so it cannot install capture",
            f"Have a DBA run what `install --sql` prints, or: {granting(session, lacking)}",
            True,
        )
    if (
        capped
        and table.schema != session.catalog.user
        and "ALTER ANY TRIGGER" not in session.catalog.privileges
    ):
        yield Advice(
            "this account cannot pause capture, so backlog.cap_rows cannot act",
            f"Connect as {table.schema}, or: {granting(session, 'ALTER ANY TRIGGER')}",
        )
    if not session.catalog.incarnation:
        yield Advice(
            "this account cannot see that the database was restored since the last drain",
            granting(session, "SELECT ON SYS.V_$DATABASE"),
            general=True,
        )


def on_archiving(session: OracleSession, table: Name, markers: Name) -> Iterator[Advice]:
    yield from on_special_table(session, table)
    own = table.schema == session.catalog.user
    granted = {privilege for (privilege,) in session.rows(_GRANTED, naming(table))}
    lacking = ", ".join(
        verb
        for verb in ("SELECT", "DELETE")  # READ does not let rows be locked
        if not (own or verb in granted or f"{verb} ANY TABLE" in session.catalog.privileges)
    )
    if lacking:
        grant = granting(session, f"{lacking} ON {session.quote(table)}")
        yield Advice(f"this account cannot take rows out of {table}", grant, True)
    scope = "" if markers.schema == session.catalog.user else " ANY"
    if not session.catalog.exists(markers) and missing_privileges(
        session, [[f"CREATE{scope} TABLE", "CREATE ANY TABLE"]]
    ):
        yield Advice(
            f"this account cannot create {markers}, which notes each batch",
            f"Set log_schema to {session.catalog.user}, and: {granting(session, 'CREATE TABLE')}",
            True,
        )
    yield from _on_unseen_redaction(session, blocking=True)
    keys = [key for key in session.catalog.foreign_keys([table]) if key.parent == table]
    sees_all = not session.catalog.privileges.isdisjoint(["SELECT ANY TABLE", "READ ANY TABLE"])
    if not (sees_all or (own and "REFERENCES" not in granted)):
        yield from _on_hidden_children(session, table, {key.child for key in keys})
    yield from (_on_unindexed(session, key) for key in keys if not is_indexed(session, key))


def _on_hidden_children(session: OracleSession, table: Name, seen: set[Name]) -> Iterator[Advice]:
    """ALL_CONSTRAINTS leaves out the foreign keys of tables that this account may not read."""
    children = session.rows_if_granted(_CHILDREN, naming(table))
    if children is None:
        yield Advice(
            f"this account cannot see whether deleting from {table} cascades to other tables",
            granting(session, "SELECT ON SYS.DBA_CONSTRAINTS"),
            True,
        )
    for owner, name, delete_rule in children or ():
        child = Name(owner, name)
        if delete_rule != "NO ACTION":
            yield Advice(
                f"deleting its rows would cascade to {child}, without a copy",
                "Remove that foreign key's ON DELETE action.",
                True,
            )
        elif child not in seen:
            yield Advice(
                f"{child} refers to it, and this account cannot see by which rows or index",
                granting(session, f"SELECT ON {session.quote(child)}"),
                True,
            )


def _on_unindexed(session: OracleSession, key: ForeignKey) -> Advice:
    index = Name(key.child.schema, f"FK_{digest(key.name).upper()}")
    columns = ", ".join(map(session.quote, key.columns))
    return Advice(
        f"foreign key {key.name} has no index, so each delete would lock all of {key.child} "
        "against the application's writes",
        "Run this, on Standard Edition without ONLINE: "
        f"CREATE INDEX {session.quote(index)} ON {session.quote(key.child)} ({columns}) ONLINE;",
        True,
    )


def on_blind_spots(session: OracleSession, extract: Extract) -> Iterator[Advice]:
    yield Advice(
        "Oracle's triggers name the key's columns, so renaming or dropping one while capture is on "
        "fails the application's writes with ORA-04098",
        "Run `pause` before such a change, then `resume` and `resync`.",
        general=True,
    )
    yield from _on_unseen_redaction(session, blocking=False)
    for column in extract.columns:
        if column.type.sql not in ("CLOB", "NCLOB", "BLOB"):
            continue
        if extract.history:
            yield Advice(
                "a history misses what is written through a LOB's locator, so a row that is "
                "inserted with an empty LOB and then filled is recorded empty, in",
                "Have the application bind the whole value, or update the row after writing it. "
                "Or list the column under `exclude`.",
                about=f"column {column.name}",
            )
        else:
            yield Advice(
                "a LOB written through its locator (DBMS_LOB) fires no trigger, in",
                "Update the row in the same transaction, or schedule a verify with repair.",
                about=f"column {column.name}",
            )
    for (name,) in session.rows(_RIVALS, naming(extract.table)):
        yield on_rival(name)


def _on_redaction(session: OracleSession, extract: Extract) -> Iterator[Advice]:
    if not (session.catalog.can_be_redacted and session.catalog.sees_redaction):
        return
    redacted = {name for name, _ in session.catalog.rows_about(extract.table, _REDACTED)}
    for column in extract.columns if redacted else ():
        if column.name in redacted or column.generated:  # it may be computed from one that is
            yield Advice(
                f"column {column.name}: Data Redaction can give this account masks for its values",
                "List it under the table's `exclude`, or: "
                + granting(session, "EXEMPT REDACTION POLICY"),
                True,
            )


def _on_unseen_redaction(session: OracleSession, *, blocking: bool) -> Iterator[Advice]:
    if session.catalog.can_be_redacted and not session.catalog.sees_redaction:
        yield Advice(
            "this account cannot see whether Data Redaction gives it masks, which would be copied "
            "in place of the values",
            granting(session, "SELECT ON SYS.REDACTION_COLUMNS"),
            blocking,
            general=True,
        )


def _lacking_to_install(session: OracleSession, table: Name, log: Name) -> str:
    needs = [
        [*([f"CREATE {kind}"] if schema == session.catalog.user else []), f"CREATE ANY {kind}"]
        for kind, schema in (
            ("TABLE", log.schema),
            ("SEQUENCE", log.schema),
            ("TRIGGER", table.schema),
        )
    ]
    if log.schema != session.catalog.user:
        needs += [[f"{verb} ANY TABLE"] for verb in TABLE_VERBS]
        needs += [[f"{verb} ANY SEQUENCE"] for verb in ("ALTER", "DROP", "SELECT")]
        needs.append(["CREATE ANY INDEX"])
    if table.schema != session.catalog.user:
        needs += [["ALTER ANY TRIGGER"], ["DROP ANY TRIGGER"]]
    if len({session.catalog.user, table.schema, log.schema}) == 3:
        needs.append(["GRANT ANY OBJECT PRIVILEGE"])  # to let the trigger's owner write the log
    return missing_privileges(session, needs)
