"""Fences on PostgreSQL: a row trigger, which every partition has too, and one for TRUNCATE."""

import logging
import time
from collections.abc import Sequence

from airflow_provider_repl.databases.fences import REFUSAL, Fences, pass_of
from airflow_provider_repl.databases.postgres.session import FENCE_PASS, PostgresSession
from airflow_provider_repl.databases.postgres.source.capture import lock_for_triggers
from airflow_provider_repl.databases.sql.database import SqlDatabase
from airflow_provider_repl.errors import LockTimeout, PermanentError
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.cutover import Fence

log = logging.getLogger(__name__)

# The table, with its partitions if it has any.
_TREE = "SELECT CAST({0} AS regclass) UNION SELECT relid FROM pg_partition_tree({0})"

_FIND = """
    SELECT nspname, relname, substr(tgname, 15, 12), substr(tgname, 6, 8), NOT EXISTS (
        SELECT FROM pg_trigger WHERE tgfoid = t.tgfoid AND tgenabled <> 'A')
    FROM pg_trigger t JOIN pg_class c ON c.oid = tgrelid JOIN pg_namespace n ON n.oid = relnamespace
    WHERE tgname ~ '^repl_[0-9a-f]{8}_[0-9a-f]{12}_fen$' AND tgparentid = 0"""

_LACKING = f"""
    SELECT quote_ident(current_user), (
        SELECT min(CAST(CAST(relowner AS regrole) AS text)) FROM pg_class
        WHERE oid IN ({_TREE.format("to_regclass(:table)")}) AND NOT pg_has_role(relowner, 'USAGE')
    ), has_schema_privilege(:schema, 'CREATE')"""

# A prepared transaction has no process, and may have got a new number as it was prepared.
_HOLDERS = f"""
    SELECT virtualtransaction, pid, CAST(CAST(relation AS regclass) AS text) AS name FROM pg_locks
    WHERE granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
        AND relation IN (SELECT tree.* FROM unnest(CAST(:tables AS text[])) AS name,
                             LATERAL ({_TREE.format("to_regclass(name)")}) AS tree)"""
_WRITERS = f"{_HOLDERS} AND mode IN ('RowExclusiveLock', 'AccessExclusiveLock')"
# Autovacuum, which has no user, gives way to us unless it is preventing a wraparound.
_UPKEEP = f"""{_HOLDERS}
    AND mode IN ('ShareUpdateExclusiveLock', 'ShareLock', 'ShareRowExclusiveLock', 'ExclusiveLock')
    AND NOT EXISTS (
        SELECT FROM pg_stat_activity a
        WHERE a.pid = pg_locks.pid AND usesysid IS NULL AND query !~ 'to prevent wraparound')"""

_DISABLED = f"""
    SELECT tgname, format('ALTER TABLE %s ENABLE TRIGGER %I;', CAST(tgrelid AS regclass), tgname)
    FROM pg_trigger t
    WHERE tgrelid IN ({_TREE.format("to_regclass(:table)")}) AND tgenabled = 'D'
        AND tgparentid = 0 AND NOT tgisinternal AND tgname !~ '^repl_.*_[0-9a-f]{{12}}_...$'
    ORDER BY 1"""

_POLL_SECONDS = 0.02


def of(database: SqlDatabase) -> Fences:
    assert isinstance(database.session, PostgresSession)
    return PostgresFences(database.session, getattr(database, "log_schema", None))


class PostgresFences(Fences):
    """:param home: the schema for the triggers' function; None on a target, which only lifts"""

    def __init__(self, session: PostgresSession, home: str | None) -> None:
        self._session = session
        self._home = home

    def find(self) -> list[Fence]:
        return [
            Fence(Name(schema, name), *rest) for schema, name, *rest in self._session.rows(_FIND)
        ]

    def advise(self, table: Name) -> Advice | None:
        quote = self._session.quote
        binds = {"table": quote(table), "schema": self._home}
        ((account, owner, may_create),) = self._session.rows(_LACKING, binds)
        if owner:
            return Advice("only its owner may change its triggers", f"GRANT {owner} TO {account};")
        if self._home and not may_create:
            grant = f"GRANT CREATE ON SCHEMA {quote(self._home)} TO {account};"
            return Advice(f"this account cannot create a function in {self._home}", grant)
        return None

    def erect(self, fence: Fence, passing: str | None) -> None:
        assert self._home
        quote, literal = self._session.quote, self._session.literal
        function = quote(Name(self._home, _named(fence, "fen")))
        body = f"""BEGIN
            RAISE object_not_in_prerequisite_state
                USING MESSAGE = format('table %I.%I {REFUSAL}', TG_TABLE_SCHEMA, TG_TABLE_NAME),
                    HINT = 'Connect the application to that database.';
            END"""
        shown = f"pg_catalog.current_setting('{FENCE_PASS}', true)"
        unless = f"WHEN ({shown} IS DISTINCT FROM '{pass_of(passing)}')" if passing else ""

        def trigger(table: str, suffix: str, events: str, level: str = "") -> str:
            # ALWAYS, or the replica role would pass.
            return (
                f"CREATE OR REPLACE TRIGGER {_named(fence, suffix)} BEFORE {events} ON {table}"
                f" {level} EXECUTE FUNCTION {function}();"
                f" ALTER TABLE {table} ENABLE ALWAYS TRIGGER {_named(fence, suffix)};"
            )

        table = quote(fence.table)
        self._run(
            fence,
            f"CREATE OR REPLACE FUNCTION {function}() RETURNS trigger LANGUAGE plpgsql"
            f" SET search_path = pg_catalog, pg_temp AS {literal(body)};",
            trigger(table, "fen", "INSERT OR UPDATE OR DELETE", f"FOR EACH ROW {unless}"),
            *(trigger(each, "fet", "TRUNCATE") for each in self._truncatable(table)),
        )

    def _truncatable(self, table: str) -> list[str]:
        query = f"""
            SELECT CAST(CAST(oid AS regclass) AS text) FROM pg_class
            WHERE oid IN ({_TREE.format("to_regclass(:table)")}) AND relkind <> 'f'"""
        return [name for (name,) in self._session.rows(query, {"table": table})]

    def lift(self, fence: Fence) -> None:
        """Dropping a trigger must wait for the table's readers. Disabling it need not."""
        query = """
            SELECT format('ALTER TABLE %s DISABLE TRIGGER %I;', CAST(tgrelid AS regclass), tgname),
                CAST(CAST(tgfoid AS regprocedure) AS text)
            FROM pg_trigger WHERE tgname IN (:fen, :fet) AND tgparentid = 0"""
        rows = self._session.rows(query, {end: _named(fence, end) for end in ("fen", "fet")})
        if not rows:
            return
        self._run(fence, *(disable for disable, _ in rows))
        function = rows[0][1]
        try:
            self._run(fence, drop := f"DROP FUNCTION IF EXISTS {function} CASCADE;")
        except (LockTimeout, PermanentError):
            danger = "" if self._disarm(function) else ", but ENABLE TRIGGER ALL would restore it"
            log.warning(
                "The fence on %s is off%s. To remove its triggers: %s", fence.table, danger, drop
            )

    def _disarm(self, function: str) -> bool:
        """Let every write pass, as a restore or a migration may enable the triggers again."""
        try:
            self._session.execute(
                f"CREATE OR REPLACE FUNCTION {function} RETURNS trigger LANGUAGE plpgsql"
                " AS 'BEGIN RETURN coalesce(NEW, OLD); END'"
            )
        except (LockTimeout, PermanentError):
            return False
        return True

    def _run(self, fence: Fence, *statements: str) -> None:
        """Send it all with its COMMIT, so that no writer waits for our link."""
        lock = lock_for_triggers(self._session, fence.table)
        self._session.execute(" ".join([lock, *statements, "COMMIT"]))

    def disabled_triggers(self, table: Name) -> dict[str, str]:
        return dict(
            map(tuple, self._session.rows(_DISABLED, {"table": self._session.quote(table)}))
        )

    def await_writers(self, tables: Sequence[Name]) -> None:
        self._await(_WRITERS, tables, "has written {}, and has not committed. End that transaction")

    def await_upkeep(self, tables: Sequence[Name]) -> None:
        self._await(_UPKEEP, tables, "is vacuuming, indexing or locking {}. Let that end")

    def _await(self, holders: str, tables: Sequence[Name], complaint: str) -> None:
        session, binds = self._session, {"tables": list(map(self._session.quote, tables))}
        deadline = time.monotonic() + session.timeouts.lock.total_seconds()
        writers = session.rows(holders, binds)
        first = {writer.virtualtransaction for writer in writers}
        while open_ := [w for w in writers if w.virtualtransaction in first or w.pid is None]:
            if time.monotonic() > deadline:
                _, pid, table = open_[0]
                who = (
                    f"process {pid}" if pid else "a transaction that is listed in pg_prepared_xacts"
                )
                raise LockTimeout(
                    f"{session.name}: {who} {complaint.format(table)}, and try again."
                )
            time.sleep(_POLL_SECONDS)
            writers = session.rows(holders, binds)


def _named(fence: Fence, suffix: str) -> str:
    return f"repl_{fence.attempt}_{fence.table_id}_{suffix}"
