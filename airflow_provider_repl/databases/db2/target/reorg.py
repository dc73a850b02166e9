"""After most changes to a column, LUW takes no writes until the table is reorganised."""

from airflow_provider_repl.databases.db2.session import Db2Session
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import Name

_PENDING = """
    SELECT 1 FROM TABLE(SYSPROC.ADMIN_GET_TAB_INFO(
        CAST(:schema AS VARCHAR(128)), CAST(:name AS VARCHAR(128)))) info
    WHERE reorg_pending = 'Y'"""

# The instance's authorities, such as SYSMAINT, would do as well, but the catalog lacks them.
_MAY_REORGANIZE = """
    SELECT 1 FROM (
        SELECT grantee, granteetype FROM syscat.tabauth
        WHERE tabschema = :schema AND tabname = :name AND controlauth = 'Y'
        UNION ALL
        SELECT grantee, granteetype FROM syscat.dbauth WHERE dbadmauth = 'Y' OR sqladmauth = 'Y'
    ) holders
    WHERE granteetype = 'U' AND grantee = SESSION_USER OR grantee = 'PUBLIC'
        OR granteetype = 'G' AND VERIFY_GROUP_FOR_USER(SESSION_USER, grantee) = 1
        OR granteetype = 'R' AND VERIFY_ROLE_FOR_USER(SESSION_USER, grantee) = 1"""


def missing_grant(session: Db2Session, table: Name) -> str | None:
    """Return the grant that this account needs to reorganise a table, if it needs one."""
    if session.zos or session.rows(_MAY_REORGANIZE, {"schema": table.schema, "name": table.name}):
        return None
    user = session.quote(session.catalog.user)
    return f"GRANT CONTROL ON TABLE {session.quote(table)} TO USER {user};"


def refuse_without_grant(session: Db2Session, table: Name) -> None:
    if grant := missing_grant(session, table):
        raise PermanentError(
            f"this account may not run the REORG that {table} needs once a column is altered. "
            f"Run: {grant}"
        )


def is_pending(session: Db2Session, table: Name) -> bool:
    binds = {"schema": table.schema, "name": table.name}
    return session.luw and bool(session.rows(_PENDING, binds))


def reorganize_if_pending(session: Db2Session, table: Name) -> None:
    if is_pending(session, table):
        refuse_without_grant(session, table)
        command = {"command": f"REORG TABLE {session.quote(table)}"}
        session.execute("CALL SYSPROC.ADMIN_CMD(:command)", command)
