"""Finds which functions a server lets us call. A managed one, such as Aurora, refuses some."""

from dataclasses import dataclass

from airflow_provider_repl.databases.postgres.session import PostgresSession
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.advice import Advice

_EXPRESSIONS = {
    "identifier": "(SELECT system_identifier FROM pg_control_system())",
    "timeline": "left(pg_walfile_name(pg_current_wal_lsn()), 8)",
    "checkpoint": "(SELECT lpad(upper(to_hex(timeline_id)), 8, '0') FROM pg_control_checkpoint())",
    "unflushed": "pg_current_wal_flush_lsn() < pg_current_wal_insert_lsn()",
}
# An error that is caught on the server does not fill its log.
_TRY = """
    BEGIN
        PERFORM {expression};
        allowed := allowed || ' {name}';
    EXCEPTION WHEN OTHERS THEN NULL;
    END;"""


@dataclass(frozen=True)
class Server:
    """Spells the best SQL that a source allows for each question about the server itself."""

    allowed: dict[str, str]

    @classmethod
    def probe(cls, session: PostgresSession) -> "Server":
        tries = "".join(_TRY.format(name=name, expression=e) for name, e in _EXPRESSIONS.items())
        script = f"""
            DO $$ DECLARE allowed text := ''; BEGIN {tries}
            PERFORM set_config('repl.allowed', allowed, true); END $$;
            SELECT current_setting('repl.allowed')"""
        try:
            allowed = session.scalar(script).split()
        except PermanentError:  # this account may not use PL/pgSQL
            return cls(_EXPRESSIONS)
        return cls({name: _EXPRESSIONS[name] for name in allowed})

    @property
    def identity(self) -> str:
        """Changes with a restore or a promotion."""
        return f"{self.allowed.get('identifier', 'NULL')}, {self._timeline or 'NULL'}"

    @property
    def may_have_unflushed_commits(self) -> str:
        return self.allowed.get("unflushed", "true")

    @property
    def _timeline(self) -> str | None:
        """The last checkpoint's is the same, from the first one after a promotion."""
        return self.allowed.get("timeline") or self.allowed.get("checkpoint")

    def advise(self) -> list[Advice]:
        if self._timeline and "identifier" in self.allowed:
            return []
        return [
            Advice(
                "the source refuses pg_control_system() or pg_control_checkpoint(), so a restore "
                "or a failover may go unnoticed",
                "Grant EXECUTE on them, or start a resync after either.",
                general=True,
            )
        ]
