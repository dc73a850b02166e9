"""Fences on Oracle: one row trigger, which sees the same writes as the trigger of a capture."""

from collections.abc import Sequence

from airflow_provider_repl.databases.fences import REFUSAL, Fences, pass_of
from airflow_provider_repl.databases.oracle.catalog import naming
from airflow_provider_repl.databases.oracle.errors import TRY_AGAIN, has_code
from airflow_provider_repl.databases.oracle.rights import granting, missing_privileges
from airflow_provider_repl.databases.oracle.session import OracleSession
from airflow_provider_repl.databases.oracle.syntax import literal
from airflow_provider_repl.databases.sql.database import SqlDatabase
from airflow_provider_repl.errors import LockTimeout, PermanentError
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.cutover import Fence

_FENCED = 20900
_FIND = """
    SELECT table_owner, table_name, trigger_name, status FROM all_triggers
    WHERE trigger_name LIKE 'REPL%FEN'
        AND REGEXP_LIKE(trigger_name, '^REPL_[0-9A-F]{8}_[0-9A-F]{12}_FEN$')"""
_DISABLED = """
    SELECT owner, trigger_name FROM all_triggers
    WHERE table_owner = :owner AND table_name = :name AND status = 'DISABLED'
        AND NOT REGEXP_LIKE(trigger_name, '^REPL_.*_[0-9A-F]{12}_...$')
    ORDER BY trigger_name"""


def of(database: SqlDatabase) -> Fences:
    assert isinstance(database.session, OracleSession)
    return OracleFences(database.session)


class OracleFences(Fences):
    """A session shows its pass as its CLIENT_INFO. TRUNCATE fires no trigger of a table."""

    def __init__(self, session: OracleSession) -> None:
        self._session = session

    def find(self) -> list[Fence]:
        return [
            Fence(Name(owner, table), table_id, attempt, stands=status == "ENABLED")
            for owner, table, trigger, status in self._session.rows(_FIND)
            for _, attempt, table_id, _ in [trigger.lower().split("_")]
        ]

    def advise(self, table: Name) -> Advice | None:
        needs = [["CREATE TRIGGER", "CREATE ANY TRIGGER"]]
        if table.schema != self._session.catalog.user:
            needs = [[f"{verb} ANY TRIGGER"] for verb in ("CREATE", "ALTER", "DROP")]
        if lacking := missing_privileges(self._session, needs):
            return Advice(f"this account lacks {lacking}", granting(self._session, lacking))
        return None

    def erect(self, fence: Fence, passing: str | None) -> None:
        """Oracle enables a trigger while transactions write: `await_writers` must follow."""
        trigger, table = self._trigger(fence), self._session.quote(fence.table)
        action = f"RAISE_APPLICATION_ERROR(-{_FENCED}, {literal(f'{fence.table} {REFUSAL}')});"
        if passing:
            shown = "NVL(SYS_CONTEXT('USERENV', 'CLIENT_INFO'), '-')"
            action = f"IF {shown} <> '{pass_of(passing)}' THEN {action} END IF;"
        # An editioned trigger would not fire for the sessions of an older edition.
        self._session.execute(
            f"CREATE OR REPLACE NONEDITIONABLE TRIGGER {trigger}\n"
            f"AFTER INSERT OR UPDATE OR DELETE ON {table}\n"
            f"FOR EACH ROW DISABLE\nBEGIN\n    {action}\nEND;"
        )
        self._session.execute(f"ALTER TRIGGER {trigger} ENABLE")

    def lift(self, fence: Fence) -> None:
        try:
            self._session.execute(f"DROP TRIGGER {self._trigger(fence)}")
        except PermanentError as error:
            if not has_code(error, "ORA-04080"):  # it is gone already
                raise

    def disabled_triggers(self, table: Name) -> dict[str, str]:
        return {
            name: f"ALTER TRIGGER {self._session.quote(Name(owner, name))} ENABLE;"
            for owner, name in self._session.rows(_DISABLED, naming(table))
        }

    def await_writers(self, tables: Sequence[Name]) -> None:
        session = self._session
        for table in tables:
            try:
                session.execute(
                    f"""DECLARE
                        scn NUMBER;
                    BEGIN
                        IF NOT DBMS_UTILITY.WAIT_ON_PENDING_DML(
                            {literal(session.quote(table))}, {session.wait_seconds}, scn
                        ) THEN
                            RAISE_APPLICATION_ERROR(-{TRY_AGAIN}, 'it is being written');
                        END IF;
                    END;"""
                )
            except LockTimeout:
                raise LockTimeout(
                    f"{session.name}: a transaction has written {table}, and has not committed. "
                    "End it, and try again; V$LOCKED_OBJECT or DBA_2PC_PENDING names it."
                ) from None

    def _trigger(self, fence: Fence) -> str:
        name = f"repl_{fence.attempt}_{fence.table_id}_fen".upper()
        return self._session.quote(Name(fence.table.schema, name))
