"""What an account may do, as both a source and a target need to know."""

from collections.abc import Iterator

from airflow_provider_repl.databases.oracle.session import OracleSession
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.catalog import Name

TABLE_VERBS = ("ALTER", "DROP", "SELECT", "INSERT", "UPDATE", "DELETE")


_POLICIES = """
    SELECT policy_name, object_name AS about FROM all_policies
    WHERE object_owner = :owner AND object_name IN (:names) AND sel = 'YES' AND enable = 'YES'"""


def on_policies(session: OracleSession, table: Name) -> Iterator[Advice]:
    policies = session.catalog.rows_about(table, _POLICIES)
    if policies and "EXEMPT ACCESS POLICY" not in session.catalog.privileges:
        yield Advice(
            f"policy {policies[0][0]} can hide rows of {table}, which would look deleted",
            granting(session, "EXEMPT ACCESS POLICY"),
            True,
        )


def missing_privileges(session: OracleSession, needs: list[list[str]]) -> str:
    """Each need is met by its first privilege, or by any that follows it."""
    return ", ".join(need[0] for need in needs if session.catalog.privileges.isdisjoint(need))


def granting(session: OracleSession, what: str) -> str:
    return f"GRANT {what} TO {session.quote(session.catalog.user)};"
