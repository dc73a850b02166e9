"""The queries that join a log to its table."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from airflow_provider_repl.databases.oracle.session import OracleSession
from airflow_provider_repl.databases.oracle.source import log
from airflow_provider_repl.databases.oracle.source.capture import log_columns
from airflow_provider_repl.databases.sql.syntax import Binds
from airflow_provider_repl.model.catalog import Column, Name
from airflow_provider_repl.model.conditions import Between
from airflow_provider_repl.model.extract import Extract, Keying
from airflow_provider_repl.model.mapping import GONE
from airflow_provider_repl.model.modes import AUDIT_COLUMNS, MISSING
from airflow_provider_repl.rows.batch import RowBatch


class LogQueries:
    """In these queries the table goes by its own name, which the user's `where` may use."""

    def __init__(self, session: OracleSession, extract: Extract, log_table: Name) -> None:
        self._session = session
        self._extract = extract
        self._log_table = log_table
        self._log = session.quote(log_table)
        self._alias = session.quote(extract.table.name)
        self._table = f"{session.quote(extract.table)} {self._alias}"
        self._logged = {column: f"repl_log.repl_k{n}" for n, column in enumerate(extract.key, 1)}

    def rows_by_key(self, resync: str | None) -> Iterator[RowBatch]:
        """One line for each logged key.

        The hint forces one index probe per key. The statistics of a table that fills and empties
        all day are always wrong, and must not tempt the optimizer to scan the application's table.
        """
        binds: Binds = {}
        keys = self._keys(_undelivered(resync, binds), binds)
        line = [self._logged.get(column) or self._own(column) for column in self._extract.columns]
        gone = f"CASE WHEN {self._own(self._extract.key[0])} IS NULL THEN 1 END"
        joined = f"{keys} LEFT JOIN {self._table} ON {self._same_key()} AND {self._wanted(binds)}"
        hint = f"/*+ LEADING(repl_log) USE_NL({self._alias.replace('*/', '')}) */ "
        return self._lines([*line, gone], joined, binds, hint)

    def rows_by_equality(self, resync: str | None) -> Iterator[RowBatch]:
        """Every logged key as gone, and every row that is equal to one."""
        extract = self._extract
        binds: Binds = {}
        keys = self._keys(_undelivered(resync, binds), binds)
        yield from self._lines([*map(self._logged.get, extract.columns), "1"], keys, binds)

        matches = [f"EXISTS (SELECT 1 FROM {keys} WHERE {self._same_key()})"]
        if extract.keying is Keying.DECLARED:
            # Send rows whose key is NULL too, for the drain to complain of.
            logged, own = _any_null(self._logged.values()), _any_null(map(self._own, extract.key))
            matches.append(f"EXISTS (SELECT 1 FROM {keys} WHERE {logged}) AND ({own})")
        wanted = self._wanted(binds)
        for match in matches:
            rows = f"{self._table} WHERE {match} AND {wanted}"
            yield from self._lines([*map(self._own, extract.columns), None], rows, binds)

    def images(self, installation: str) -> Iterator[RowBatch]:
        extract = self._extract
        binds: Binds = {"installation": f"{installation}:"}
        images = self._wanted_images(binds)
        audit = [
            ":installation || TO_CHAR(repl_id) || ':' || TO_CHAR(repl_at, 'YYYYMMDDHH24MISSFF6')",
            "repl_id",
            "repl_operation",
            "FROM_TZ(repl_at, '+00:00')",
            "repl_xid",
            "repl_user",
        ]
        line = [*(f"repl_v{n}" for n in range(len(extract.columns))), *audit, "repl_missing"]
        columns = [*map(_as_logged, extract.columns), *AUDIT_COLUMNS, MISSING]
        return self._session.reader.stream(extract.table, columns, line, images, binds)

    def has_incomplete_image(self) -> bool:
        binds: Binds = {}
        images = f"{self._wanted_images(binds)} AND repl_missing IS NOT NULL"
        return bool(
            self._session.rows(f"SELECT 1 FROM {images} {self._session.syntax.one_row()}", binds)
        )

    def _wanted_images(self, binds: Binds) -> str:
        """Values leave as they were logged, since a cast to a narrowed type could cut them."""
        columns, quote = self._extract.columns, self._session.quote
        logged = ", ".join(f"l.{quote(log.field(c))} AS repl_v{n}" for n, c in enumerate(columns))
        filtered = f"{self._values(columns)}, " if self._extract.where else ""
        return f"""(
            SELECT {log.BY_KEY} {filtered}{logged}, id AS repl_id,
                xid AS repl_xid, operation AS repl_operation, logged_at AS repl_at,
                username AS repl_user, {self._missing()} AS repl_missing
            FROM {self._log} l WHERE {_undelivered(None, binds)}
            ) {self._alias} WHERE {self._wanted(binds)}"""

    def _missing(self) -> str:
        """List the columns that a row's trigger did not fill, and the former ones that it did."""
        extract, present = self._extract, log_columns(self._session, self._log_table)
        first, tests = log.first_fields(present), {}
        for place, name in enumerate(log.fields(extract) if log.DIFFERENCES in present else ()):
            found = f"INSTR(NVL(l.{log.DIFFERENCES}, '-'), '{log.tag(name)}')"
            tests[place] = f"{found} > 0" if name in first else f"{found} = 0"
        for place, name in enumerate(map(log.field, extract.former), len(extract.columns)):
            if name in present:
                tests[place] = f"l.{self._session.quote(name)} IS NOT NULL"
        places = [f"CASE WHEN {test} THEN '{place} ' END" for place, test in tests.items()]
        return " || ".join(places) or "CAST(NULL AS VARCHAR2(1))"

    def waiting_keys(self, mark: str | None) -> Iterator[RowBatch]:
        binds: Binds = {}
        return self._key_lines(self._keys(_undelivered(mark, binds), binds), binds)

    def kept_keys(self, start: datetime, end: datetime) -> Iterator[RowBatch]:
        binds: Binds = {}
        low, high = (moment.astimezone(UTC).isoformat() for moment in (start, end))
        window = self._session.syntax.where([Between(log.KEPT_SINCE, low, high)], binds)
        return self._key_lines(self._keys(window, binds, hint=""), binds)

    def _lines(
        self, line: Sequence[str | None], source: str, binds: Binds, hint: str = ""
    ) -> Iterator[RowBatch]:
        columns = [*self._extract.columns, GONE]
        return self._session.reader.stream(self._extract.table, columns, line, source, binds, hint)

    def _key_lines(self, keys: str, binds: Binds) -> Iterator[RowBatch]:
        table, key = self._extract.table, self._extract.key
        return self._session.reader.stream(table, key, list(self._logged.values()), keys, binds)

    def _keys(self, condition: str, binds: Binds, hint: str = log.BY_KEY) -> str:
        """The view `repl_log`: the distinct keys of these log rows, if they are ours."""
        session, extract = self._session, self._extract
        listed = ", ".join(
            f"{session.reference(column)} AS repl_k{n}" for n, column in enumerate(extract.key, 1)
        )
        owned = [extract.owned] if extract.owned else []
        return f"""(
            SELECT DISTINCT {listed}
            FROM (SELECT {hint} {self._values(extract.key)} FROM {self._log} l WHERE {condition})
            WHERE {session.syntax.where(owned, binds)}) repl_log"""

    def _values(self, columns: Sequence[Column]) -> str:
        """Select the log's columns under the table's names, so that they compare as those do."""
        items = []
        for column in columns:
            value = f"l.{self._session.quote(log.field(column))}"
            if column.type.padded or column.type.sql == "DATE":
                value = f"CAST({value} AS {column.type.sql})"
            exact = " COLLATE BINARY" if column.type.loose else ""
            items.append(f"{value}{exact} AS {self._session.reference(column)}")
        return ", ".join(items)

    def _own(self, column: Column) -> str:
        return self._session.reference(column, self._alias)

    def _wanted(self, binds: Binds) -> str:
        return self._session.syntax.where(self._extract.conditions, binds, self._alias)

    def _same_key(self) -> str:
        pairs = [(column, self._own(column), logged) for column, logged in self._logged.items()]
        if self._extract.keying is Keying.NONE:
            return " AND ".join(self._session.syntax.equal(*pair) for pair in pairs)
        return " AND ".join(f"{own} = {logged}" for _, own, logged in pairs)


def _as_logged(column: Column) -> Column:
    """A DATE may have been a TIMESTAMP when it was logged."""
    if column.type.sql == "DATE":
        return replace(column, type=replace(column.type, sql=log.stored_type(column)))
    return column


def _undelivered(resync: str | None, binds: Binds) -> str:
    if resync is None:
        return f"state = '{log.WAITING}'"
    binds["resync"] = resync
    return f"state IN ('{log.WAITING}', :resync)"


def _any_null(values: Iterable[str]) -> str:
    return " OR ".join(f"{value} IS NULL" for value in values)
