"""What `check` should say about an account's rights and the server's settings."""

import re
from collections.abc import Iterator

from airflow_provider_repl.databases.mysql.session import MySqlSession
from airflow_provider_repl.model.advice import Advice, on_trigger
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.mapping import TableMapping

# On the whole database, since stages come and go under names of their own.
_NEEDED = ("SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "DROP", "ALTER")
_GRANT = re.compile(r"(GRANT|REVOKE) (.+?) ON (?:\*|`(.+?)`)\.\* (?:TO|FROM) ")

_TRIGGERS = """
    SELECT trigger_name, event_manipulation FROM information_schema.triggers
    WHERE event_object_schema = :schema AND event_object_table = :name ORDER BY trigger_name"""

_CLOCKS = """
    SELECT column_name FROM information_schema.columns
    WHERE table_schema = :schema AND table_name = :name AND LOWER(extra) LIKE '%on update%'"""

_BOUNDS = """
    SELECT partition_description FROM information_schema.partitions
    WHERE table_schema = :schema AND table_name = :name
        AND (partition_method LIKE 'RANGE%' OR partition_method LIKE 'LIST%')"""

_FLUSHING_EACH_COMMIT = (1, 3)
_UNDOES = "a crash can undo the server's last commits"
_FLUSH = "SET GLOBAL innodb_flush_log_at_trx_commit = 1;"


def on_target(session: MySqlSession, schema: str) -> list[Advice]:
    ((flushing, logging, log_format),) = session.rows(
        "SELECT @@innodb_flush_log_at_trx_commit, @@log_bin, @@binlog_format"
    )
    advice = []
    held = _privileges(session, schema)
    if lacking := ", ".join(name for name in _NEEDED if name not in held):
        advice.append(
            Advice(
                f"this account lacks {lacking} on database {schema}",
                _grant(session, lacking, schema),
                blocking=True,
                general=True,
            )
        )
    if int(flushing) not in _FLUSHING_EACH_COMMIT:
        advice.append(Advice(f"{_UNDOES}, after which tables need a resync", _FLUSH, general=True))
    if logging and log_format == "STATEMENT":
        text = "a binary log of statements cannot record writes made in READ COMMITTED"
        advice.append(
            Advice(text, "SET GLOBAL binlog_format = 'ROW';", blocking=True, general=True)
        )
    return advice


def on_durability(session: MySqlSession) -> list[Advice]:
    flushing = int(session.scalar("SELECT @@innodb_flush_log_at_trx_commit"))
    return [] if flushing in _FLUSHING_EACH_COMMIT else [Advice(_UNDOES, _FLUSH)]


def on_interference(session: MySqlSession, mapping: TableMapping) -> Iterator[Advice]:
    table = mapping.table
    binds = {"schema": table.schema, "name": table.name}
    triggers = session.rows(_TRIGGERS, binds)
    # A recent MariaDB shows them to any account that may write the table.
    shown = triggers or (session.mariadb and session.version >= (10, 11))
    if not shown and "TRIGGER" not in _privileges(session, table.schema):
        yield Advice(
            "this account cannot see the target's triggers, which could change or refuse writes",
            _grant(session, "TRIGGER", table.schema),
            general=True,
        )
    for name, event in triggers:
        if event == "INSERT" or not mapping.mode.appends:
            yield on_trigger(name, f"DROP TRIGGER {session.quote(Name(table.schema, name))};")
    written = {column.name for column in mapping.written}
    for (name,) in session.rows(_CLOCKS, binds):
        if name in written:
            yield Advice(
                "our updates keep the source's value, despite ON UPDATE CURRENT_TIMESTAMP, in",
                "To see when a row last changed here, add a column that the source lacks.",
                about=name,
                harmless=True,
            )
    bounds = [bound for (bound,) in session.rows(_BOUNDS, binds)]
    if bounds and not any(bound.startswith(("MAXVALUE", "DEFAULT")) for bound in bounds):
        yield Advice(
            "the target's table refuses a row that fits none of its partitions",
            "Add a partition for MAXVALUE, or for each value that the source can have.",
        )


def _grant(session: MySqlSession, privileges: str, schema: str) -> str:
    user, _, host = session.scalar("SELECT CURRENT_USER()").rpartition("@")
    grantee = f"{session.quote(user)}@{session.quote(host)}"
    return f"GRANT {privileges} ON {session.quote(schema)}.* TO {grantee};"


def _privileges(session: MySqlSession, schema: str) -> set[str]:
    """SHOW GRANTS takes in the active roles, which information_schema does not."""
    held: set[str] = set()
    for (line,) in session.rows("SHOW GRANTS"):
        found = _GRANT.match(line)
        if found and (found[3] is None or _covers(found[3].replace("``", "`"), schema)):
            everything = found[2] == "ALL PRIVILEGES"
            named = {*_NEEDED, "TRIGGER"} if everything else set(found[2].split(", "))
            held = held | named if found[1] == "GRANT" else held - named
    return held


def _covers(pattern: str, schema: str) -> bool:
    """A grant names databases as LIKE does."""
    parts = re.findall(r"(?s)\\?.", pattern)
    wildcards = {"%": ".*", "_": "."}
    return bool(re.fullmatch("".join(wildcards.get(p, re.escape(p[-1])) for p in parts), schema))
