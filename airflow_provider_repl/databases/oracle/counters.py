"""The positions of Oracle's sequences."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from airflow_provider_repl.databases.counters import Counters
from airflow_provider_repl.databases.oracle.catalog import naming
from airflow_provider_repl.databases.oracle.rights import granting, missing_privileges
from airflow_provider_repl.databases.oracle.session import OracleSession
from airflow_provider_repl.databases.oracle.syntax import literal
from airflow_provider_repl.databases.sql.database import SqlDatabase
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.cutover import Counter

# As text, since a driver may round a number of 28 digits.
_SEQUENCES = """
    SELECT s.sequence_name, TO_CHAR(s.increment_by) AS step, TO_CHAR(s.min_value) AS low,
        TO_CHAR(s.max_value) AS high, TO_CHAR(s.last_number) AS upcoming, s.cycle_flag,
        s.order_flag, s.cache_size, i.table_name, i.column_name, i.generation_type
    FROM all_sequences s
    LEFT JOIN all_tab_identity_cols i
        ON i.owner = s.sequence_owner AND i.sequence_name = s.sequence_name
    WHERE s.sequence_owner = :owner"""

# An identity's sequence stays while its table is in the recycle bin.
_OURS_OR_ORPHANED = re.compile(r"REPL_.*_[0-9A-F]{12}_...|ISEQ\$\$_\d+")


def of(database: SqlDatabase) -> Counters:
    assert isinstance(database.session, OracleSession)
    return OracleCounters(database.session)


class OracleCounters(Counters):
    """LAST_NUMBER is the first value that no instance has taken into its cache."""

    def __init__(self, session: OracleSession) -> None:
        self._session = session

    def find(self, schemas: Collection[str]) -> list[Counter]:
        return [
            Counter(
                name,
                int(row.step),
                int(row.low),
                int(row.high),
                cycles=row.cycle_flag == "Y",
                identity=bool(row.table_name),
                feeds=((Name(name.schema, row.table_name), row.column_name),)
                if row.table_name
                else (),
            )
            for name, row in sorted(self._rows(schemas).items())
            if row.table_name or not _OURS_OR_ORPHANED.fullmatch(name.name)
        ]

    def advise_on_finding(self, schema: str) -> Advice | None:
        catalog, right = self._session.catalog, "SELECT ANY SEQUENCE"
        if schema == catalog.user or right in catalog.privileges:
            return None
        problem = f"of the sequences of {schema}, only those are set that this account may select"
        return Advice(problem, granting(self._session, right))

    def positions(self, counters: Sequence[Counter]) -> dict[Counter, int]:
        rows = self._rows({counter.name.schema for counter in counters})
        return {counter: int(rows[counter.name].upcoming) for counter in counters}

    def advise(self, counter: Counter) -> Advice | None:
        session, row = self._session, self._row(counter)
        if row.generation_type == "ALWAYS":
            problem = f"column {counter} is GENERATED ALWAYS, and takes no value from us"
            remedy = f"{self._modify(counter, self._identity(counter, row))};"
            return Advice(problem, remedy, blocking=True)
        right = "ALTER ANY TABLE" if counter.identity else "ALTER ANY SEQUENCE"
        if counter.name.schema != session.catalog.user and missing_privileges(session, [[right]]):
            problem = f"this account may not set sequence {counter}"
            return Advice(problem, granting(session, right), blocking=True)
        return None

    def advance(self, counter: Counter, position: int) -> None:
        """Drawing values would not do: only DDL empties the caches of a cluster's instances."""
        row, name = self._row(counter), counter.name
        if not counter.cycles:
            position = (max if counter.step > 0 else min)(position, int(row.upcoming))
        ddl = f"ALTER SEQUENCE {self._session.quote(name)} RESTART START WITH {position:d}"
        if counter.identity:
            ddl = self._modify(counter, self._identity(counter, row, f"START WITH {position:d} "))
        # The server looks again, in case we were held up while the application began to draw.
        self._session.execute(
            f"""DECLARE
                needed NUMBER;
            BEGIN
                SELECT COUNT(*) INTO needed FROM all_sequences
                WHERE sequence_owner = {literal(name.schema)}
                    AND sequence_name = {literal(name.name)}
                    AND ({position:d} - last_number) * {0 if counter.cycles else counter.step} >= 0;
                IF needed = 1 THEN
                    EXECUTE IMMEDIATE {literal(ddl)};
                END IF;
            END;"""
        )

    def _identity(self, counter: Counter, row: Any, start: str = "") -> str:
        """Spell every option, so that none goes back to its default."""
        ((table, name),) = counter.feeds
        column = self._session.catalog.require(table).column(name)
        options = (
            f"{start}INCREMENT BY {counter.step:d}"
            f" MINVALUE {counter.low:d} MAXVALUE {counter.high:d}"
            f" {'' if counter.cycles else 'NO'}CYCLE {'' if row.order_flag == 'Y' else 'NO'}ORDER"
            f" {f'CACHE {int(row.cache_size)}' if row.cache_size else 'NOCACHE'}"
        )
        return f"{'ON NULL ' if column and column.fills_null else ''}AS IDENTITY ({options})"

    def _modify(self, counter: Counter, identity: str) -> str:
        quote, ((table, column),) = self._session.quote, counter.feeds
        return (
            f"ALTER TABLE {quote(table)} MODIFY ({quote(column)} GENERATED BY DEFAULT {identity})"
        )

    def _rows(self, schemas: Collection[str]) -> dict[Name, Any]:
        return {
            Name(schema, row.sequence_name): row
            for schema in schemas
            for row in self._session.rows(_SEQUENCES, {"owner": schema})
        }

    def _row(self, counter: Counter) -> Any:
        query = f"{_SEQUENCES} AND s.sequence_name = :name"
        return self._session.rows(query, naming(counter.name))[0]
