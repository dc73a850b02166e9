"""The positions of PostgreSQL's sequences."""

from collections.abc import Collection, Sequence

from airflow_provider_repl.databases.counters import Counters
from airflow_provider_repl.databases.postgres.session import PostgresSession
from airflow_provider_repl.databases.sql.database import SqlDatabase
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.cutover import Counter

# A sequence fills the column that owns it, and those whose default names it.
_FIND = """
    WITH feeds AS (
        SELECT objid AS seqrelid, refobjid AS relid, refobjsubid AS attnum,
            deptype = 'i' AS identity
        FROM pg_depend
        WHERE classid = refclassid AND classid = CAST('pg_class' AS regclass) AND refobjsubid > 0
        UNION
        SELECT refobjid, adrelid, adnum, false FROM pg_attrdef d
        JOIN pg_depend ON (classid, objid) = (d.tableoid, d.oid)
        WHERE refclassid = CAST('pg_class' AS regclass))
    SELECT n.nspname, c.relname, seqincrement, seqmin, seqmax, seqcycle,
        coalesce(bool_or(identity), false),
        array_agg(DISTINCT CAST(ARRAY[tn.nspname, t.relname, attname] AS text[]))
            FILTER (WHERE attname IS NOT NULL)
    FROM pg_sequence s JOIN pg_class c ON c.oid = s.seqrelid
    JOIN pg_namespace n ON n.oid = c.relnamespace
    LEFT JOIN feeds ON feeds.seqrelid = s.seqrelid
    LEFT JOIN pg_attribute a ON (attrelid, a.attnum) = (relid, feeds.attnum)
    LEFT JOIN pg_class t ON t.oid = coalesce(pg_partition_root(relid), relid)
    LEFT JOIN pg_namespace tn ON tn.oid = t.relnamespace
    WHERE c.relname !~ '^repl_.*_[0-9a-f]{12}_...$' AND NOT EXISTS (
        SELECT FROM pg_depend WHERE (classid, objid, deptype) = (c.tableoid, c.oid, 'e'))
    GROUP BY 1, 2, 3, 4, 5, 6
    HAVING bool_or(ARRAY[n.nspname, tn.nspname] && CAST(:schemas AS name[]))
    ORDER BY 1, 2"""

_RIGHTS = """
    SELECT quote_ident(current_user) AS account, CAST(CAST(relowner AS regrole) AS text) AS owner,
        pg_has_role(relowner, 'USAGE') AS owns, has_sequence_privilege(oid, 'UPDATE') AS may_set,
        seqcache > 1 AS cached
    FROM pg_class JOIN pg_sequence ON seqrelid = oid WHERE oid = CAST(:name AS regclass)"""

_UNREADABLE = """
    SELECT name, quote_ident(current_user) FROM unnest(CAST(:names AS text[])) AS name
    WHERE NOT has_sequence_privilege(name, 'SELECT')"""


def of(database: SqlDatabase) -> Counters:
    assert isinstance(database.session, PostgresSession)
    return PostgresCounters(database.session)


class PostgresCounters(Counters):
    """A sequence's `last_value` is the last that any session has taken into its cache."""

    def __init__(self, session: PostgresSession) -> None:
        self._session = session

    def find(self, schemas: Collection[str]) -> list[Counter]:
        rows = self._session.rows(_FIND, {"schemas": list(schemas)})
        return [
            Counter(
                Name(schema, name),
                step,
                low,
                high,
                cycles,
                identity,
                tuple((Name(*table), column) for *table, column in feeds or ()),
            )
            for schema, name, step, low, high, cycles, identity, feeds in rows
        ]

    def positions(self, counters: Sequence[Counter]) -> dict[Counter, int]:
        session, names = self._session, [self._session.quote(each.name) for each in counters]
        if not names:
            return {}
        if unreadable := session.rows(_UNREADABLE, {"names": names}):
            listed = ", ".join(name for name, _ in unreadable)
            raise PermanentError(
                f"The account of {session.name} cannot see where some sequences stand. "
                f"GRANT SELECT ON SEQUENCE {listed} TO {unreadable[0][1]};"
            )
        reads = (f"SELECT {n}, last_value, is_called FROM {name}" for n, name in enumerate(names))
        return {
            counters[n]: _after(counters[n], last) if drawn else last
            for n, last, drawn in session.rows(" UNION ALL ".join(reads))
        }

    def advise(self, counter: Counter) -> Advice | None:
        name = self._session.quote(counter.name)
        (row,) = self._session.rows(_RIGHTS, {"name": name})
        if row.owns or (row.may_set and not row.cached):
            return None
        if row.cached:
            problem = f"only the owner of sequence {counter} can empty the sessions' caches of it"
            return Advice(problem, f"GRANT {row.owner} TO {row.account};", blocking=True)
        grant = f"GRANT UPDATE ON SEQUENCE {name} TO {row.account};"
        return Advice(f"this account may not set sequence {counter}", grant, blocking=True)

    def advance(self, counter: Counter, position: int) -> None:
        """Unlike setval, RESTART makes other sessions drop the values that they have cached."""
        session, name = self._session, self._session.quote(counter.name)
        if not counter.cycles:
            furthest = max if counter.step > 0 else min
            position = furthest(position, self.positions([counter])[counter])
        (rights,) = session.rows(_RIGHTS, {"name": name})
        move = f"PERFORM setval({session.literal(name)}, {position:d}, false)"
        move = f"ALTER SEQUENCE {name} RESTART WITH {position:d}" if rights.owns else move
        # The server looks again, in case we were held up while the application began to draw.
        ahead = (
            f"CAST(last_value AS numeric) + CASE WHEN is_called THEN {counter.step:d} ELSE 0 END"
        )
        passed = "false" if counter.cycles else f"({ahead} - {position:d}) * {counter.step:d} > 0"
        block = f"BEGIN IF NOT (SELECT {passed} FROM {name}) THEN {move}; END IF; END"
        session.execute(f"DO {session.literal(block)}")


def _after(counter: Counter, value: int) -> int:
    following = value + counter.step
    if counter.cycles and not counter.low <= following <= counter.high:
        return counter.low if counter.step > 0 else counter.high
    return following
