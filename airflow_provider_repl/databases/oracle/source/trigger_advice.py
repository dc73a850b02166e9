"""What `check` should say about a table's trigger: what it needs, costs and gives away."""

from collections.abc import Iterator

from airflow_provider_repl.databases.oracle.catalog import naming
from airflow_provider_repl.databases.oracle.rights import granting
from airflow_provider_repl.databases.oracle.session import OracleSession
from airflow_provider_repl.databases.oracle.source.capture import Objects, is_editioned
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.extract import Extract

_HELD_DIRECTLY = """
    SELECT 1 FROM user_sys_privs WHERE privilege = :anywhere
    UNION ALL
    SELECT 1 FROM all_tab_privs
    WHERE table_schema = :owner AND table_name = :name AND privilege = :verb
        AND grantee IN (USER, 'PUBLIC')"""

_ENCRYPTED_COLUMNS = """
    SELECT column_name FROM all_encrypted_columns WHERE owner = :owner AND table_name = :name"""

_ENCRYPTED_TABLESPACE = """
    SELECT 1 FROM user_tablespaces WHERE encrypted = 'YES' AND tablespace_name = NVL(
        (SELECT tablespace_name FROM all_tables WHERE owner = :owner AND table_name = :name),
        :chosen)"""

BULK_WRITES = Advice(
    "on a table with a trigger, Oracle runs parallel DML serially and INSERT /*+ APPEND */ as a "
    "conventional insert, with no error",
    "Time the application's batch jobs. Around one that needs either, run `pause`, and then "
    "`resume` and `resync`.",
    general=True,
)


def on_own_rights(session: OracleSession, objects: Objects) -> Iterator[Advice]:
    """The script grants the table's owner what its trigger needs, unless that owner runs it."""
    if not objects.table.schema == session.catalog.user != objects.log.schema:
        return
    needs = (
        (objects.log, "INSERT", "INSERT ANY TABLE"),
        (objects.sequence, "SELECT", "SELECT ANY SEQUENCE"),
    )
    by_role = ", ".join(
        anywhere
        for name, verb, anywhere in needs
        if anywhere in session.catalog.privileges
        and not session.rows(_HELD_DIRECTLY, naming(name) | {"verb": verb, "anywhere": anywhere})
    )
    if by_role:
        yield Advice(
            f"this account has {by_role} only through a role, and a trigger ignores roles",
            f"Have a DBA run what `install --sql` prints, or: {granting(session, by_role)}",
            True,
        )


def on_packages(session: OracleSession, extract: Extract, *, installed: bool) -> Iterator[Advice]:
    """A hardened database revokes these from PUBLIC."""
    catalog, owner = session.catalog, extract.table.schema
    if not catalog.executors("DBMS_UTILITY"):
        yield Advice(
            "this account cannot wait for the transactions that began before a trigger was on",
            granting(session, "EXECUTE ON SYS.DBMS_UTILITY"),
            not installed,
            general=True,
        )
    if extract.history and catalog.executors("DBMS_TRANSACTION").isdisjoint([owner, "PUBLIC"]):
        # Another owner may have a grant that this account cannot see.
        yield Advice(
            f"a history's trigger compiles only if {owner} itself may run DBMS_TRANSACTION",
            f"GRANT EXECUTE ON SYS.DBMS_TRANSACTION TO {session.quote(owner)};",
            owner == catalog.user,
        )
    if any(column.type.large for column in extract.columns) and not catalog.has_dbms_lob:
        yield Advice(
            "without DBMS_LOB, even a short LOB costs a round trip of its own",
            granting(session, "EXECUTE ON SYS.DBMS_LOB"),
            general=True,
            harmless=True,
        )


def on_edition(session: OracleSession, objects: Objects) -> Iterator[Advice]:
    if is_editioned(session, objects.trigger):
        yield Advice(
            "its trigger is editioned, so it misses the writes of sessions in an older edition",
            "Run `pause`, `resume` and `resync`, which make one that fires in every edition.",
        )


def on_encryption(
    session: OracleSession,
    extract: Extract,
    objects: Objects,
    tablespace: str | None,
    *,
    installed: bool,
) -> Iterator[Advice]:
    """An encrypted column in the log would be narrower, and fail the application's long values."""
    encrypted = {name for (name,) in session.rows(_ENCRYPTED_COLUMNS, naming(extract.table))}
    logged = ", ".join(column.name for column in extract.logged if column.name in encrypted)
    place = naming(objects.log) | {"chosen": tablespace and session.catalog.fold(tablespace)}
    own_place = naming(extract.table) | {"chosen": None}
    secret = logged or session.rows(_ENCRYPTED_TABLESPACE, own_place)
    if not secret or session.rows(_ENCRYPTED_TABLESPACE, place):
        return
    what = f"the encrypted column {logged}" if logged else "values from an encrypted tablespace"
    move = f"ALTER TABLE {session.quote(objects.log)} MOVE ONLINE TABLESPACE"
    otherwise = ", or `exclude` the column" if logged else ""
    yield Advice(
        f"its log holds {what} in the clear, as far as this account sees",
        f"Have the DBA run {move} with an encrypted tablespace, which costs a resync."
        if installed
        else f"Set source.tablespace to an encrypted tablespace{otherwise}.",
        # The account sees only the tablespaces that it has a quota on.
        bool(logged) and not (installed or tablespace),
    )
