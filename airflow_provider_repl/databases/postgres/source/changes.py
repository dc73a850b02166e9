"""The queries that join a log to its table."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from airflow_provider_repl.databases.postgres.session import PostgresSession
from airflow_provider_repl.databases.postgres.source.capture import fields
from airflow_provider_repl.databases.postgres.types import PostgresType, cast_type
from airflow_provider_repl.model.catalog import Column
from airflow_provider_repl.model.cutover import MARK
from airflow_provider_repl.model.extract import Extract, Keying
from airflow_provider_repl.model.types import Kind


def _is_enum(column: Column) -> bool:
    return isinstance(column.type, PostgresType) and column.type.enum


@dataclass(frozen=True)
class LogQueries:
    """Spells the queries on one table's log."""

    session: PostgresSession
    extract: Extract
    log: str
    kept: str

    def rows_by_key(self, resync: str | None) -> str:
        """One line for each logged key, in the order that suits the indexes on both sides.

        OFFSET 0 forces one index probe per key. The statistics of a table that fills and empties
        all day are always wrong, and must not tempt the planner to scan the application's table.
        """
        session, extract = self.session, self.extract
        line = ", ".join(
            session.reference(column, self._keys if column in extract.key else "repl_row")
            for column in extract.columns
        )
        return f"""
            SELECT {line}, CASE WHEN repl_row.found_{extract.id} IS NULL THEN 1 END
            FROM ({self.keys(resync)} ORDER BY {session.listed(extract.key)}) AS {self._keys}
            LEFT JOIN LATERAL (
                SELECT {session.listed(extract.columns)}, true AS found_{extract.id}
                FROM {self._rows} WHERE {self._same_key} AND {self._wanted} OFFSET 0
            ) AS repl_row ON true"""

    def rows_by_equality(self, resync: str | None) -> str:
        """Every logged key as gone, and every row that is equal to one."""
        session, extract = self.session, self.extract
        gone = ", ".join(
            session.reference(c) if c in extract.key else "NULL" for c in extract.columns
        )
        rows = f"SELECT {session.listed(extract.columns)}, NULL::int FROM {self._rows}"
        query = f"""
            WITH {self._keys} AS MATERIALIZED ({self.keys(resync)})
            {rows} WHERE EXISTS (SELECT FROM {self._keys} WHERE {self._same_key}) AND {self._wanted}
            UNION ALL SELECT {gone}, 1 FROM {self._keys}"""
        if extract.keying is Keying.DECLARED:
            # Send rows whose key is NULL too, for the drain to complain of.
            null = f"num_nulls({session.listed(extract.key)}) > 0"
            query += f"""
                UNION ALL {rows}
                WHERE EXISTS (SELECT FROM {self._keys} WHERE {null})
                    AND {null} AND {self._wanted}"""
        return query

    def images(self, installation: str) -> str:
        """Values leave as they were logged: a cast to a column's new type could fail or round."""
        values = ", ".join(self._logged(c, "repl_image") for c in self.extract.columns)
        return f"""
            SELECT {values},
                {self.session.literal(f"{installation}:")} || repl_id
                    || to_char(repl_at, ':YYYYMMDDHH24MISSUS'),
                repl_id, repl_operation, repl_at, repl_txid, repl_user, {self._missing}
            FROM {self._wanted_images(self.log)}"""

    def incomplete_image(self) -> str:
        images = self._wanted_images(self.log)
        return f"SELECT FROM {images} AND {self._missing} IS NOT NULL LIMIT 1"

    def stray_columns(self) -> str:
        return f"SELECT DISTINCT name FROM {self.log}, LATERAL ({self._strays('image')}) AS strays"

    def filtered_images(self, last_id: int) -> str:
        """Apply `where` to the first images, which casts the columns that it names."""
        first = f"(SELECT * FROM {self.log} WHERE id <= {last_id:d} OFFSET 0) AS log"
        return f"SELECT count(*) FROM {self._wanted_images(first)}"

    def image_value(self, image_id: int, column: Column, *, cast: bool) -> str:
        value = self._logged(column, "image")
        value = self._typed(value, column) if cast else value
        return f"SELECT {value} FROM {self.log} WHERE id = {image_id:d}"

    def _wanted_images(self, log: str) -> str:
        """The planner leaves out the casts that `where` does not need."""
        typed = ", ".join(self._typed(self._logged(c, "image"), c) for c in self.extract.columns)
        return f"""(
            SELECT {typed}, image AS repl_image, id AS repl_id, operation AS repl_operation,
                logged_at AS repl_at, txid AS repl_txid, username AS repl_user
            FROM {log}) AS {self.session.quote(self.extract.table.name)}
            WHERE {self._wanted}"""

    def _logged(self, column: Column, image: str) -> str:
        name, *earlier = self._names(column)
        if earlier:
            name = f"CASE WHEN {image} ? {name} THEN {name} ELSE {earlier[0]} END"
        return f"({image} ->> {name})"

    def _names(self, column: Column) -> list[str]:
        """A column's name and, if it was renamed since the last drain, its earlier one."""
        earlier = [old for old in self.extract.former if old.identity == column.identity]
        return [self.session.literal(each.name) for each in (column, *earlier)]

    def _strays(self, image: str) -> str:
        """An image's values under names that the table neither has nor had at the last drain."""
        known = self._array((*self.extract.relation.columns, *self.extract.former))
        twice = f"coalesce(substring({image} ->> '' FROM '[{{].*')::text[], '{{}}')"
        return f"""
            SELECT name FROM jsonb_each_text({image} - '' - {known}) AS members(name, value)
            WHERE value IS NOT NULL AND name <> ALL ({twice})"""

    def _array(self, columns: Sequence[Column]) -> str:
        return f"ARRAY[{', '.join(self.session.literal(column.name) for column in columns)}]"

    @property
    def _missing(self) -> str:
        """A column that was added after an image was logged is not missing from it."""
        last = "coalesce(split_part(repl_image ->> '', '{', 1)::integer, 1600)"
        tests = [
            f"NOT repl_image ?| ARRAY[{', '.join(self._names(column))}]"
            f" AND {int(column.identity)} <= {last}"
            for column in self.extract.columns
        ]
        literal, wanted = self.session.literal, self._array(self.extract.columns)
        tests += [f"repl_image ->> {literal(old.name)} IS NOT NULL" for old in self.extract.former]
        places = ", ".join(f"CASE WHEN {test} THEN {n} END" for n, test in enumerate(tests))
        strays = f"SELECT string_agg(name, ', ') FROM ({self._strays('repl_image')}) AS strays"
        # The first test spares nearly every image the others.
        return f"""CASE
            WHEN repl_image - ({wanted} || ''::text) <> '{{}}' OR NOT repl_image ?& {wanted}
            THEN nullif(concat_ws(';', array_to_string(ARRAY[{places}], ' '), ({strays})), '')
            END"""

    def keys(self, resync: str | None) -> str:
        """The distinct keys in the log, and those kept for a resync."""
        logged = f"SELECT {self._fields} FROM {self.log}"
        if resync:
            marked = f"resync = {self.session.literal(resync)}"
            logged += f" UNION ALL SELECT {self._fields} FROM {self.kept} WHERE {marked}"
        return self._distinct(logged)

    def kept_keys(self, start: datetime, end: datetime) -> str:
        window = " AND ".join(self.session.literal(moment.isoformat()) for moment in (start, end))
        kept = f"SELECT {self._fields} FROM {self.kept} WHERE logged_at BETWEEN {window}"
        return self._distinct(kept)

    def unlogged_row(self, condition: str) -> str:
        """One row that meets the condition and that no undelivered change accounts for."""
        extract = self.extract
        if extract.history:
            values = [f"image ->> {self.session.literal(column.name)}" for column in extract.key]
            logged = f"SELECT {', '.join(values)} FROM {self.log}"
        else:
            logged = f"""
                SELECT {self._fields} FROM {self.log} UNION ALL
                SELECT {self._fields} FROM {self.kept} WHERE NOT starts_with(resync, '{MARK}')"""
        return f"""
            SELECT FROM {self._rows} WHERE {condition} AND {self._wanted} AND NOT EXISTS (
                SELECT FROM ({self._distinct(logged)}) AS {self._keys} WHERE {self._same_key})
            LIMIT 1"""

    def _distinct(self, logged: str) -> str:
        session, key = self.session, self.extract.key
        names = [f"k{number}" for number in range(1, len(key) + 1)]
        typed = ", ".join(map(self._typed, names, key))
        logged = f"({logged}) AS logged({', '.join(names)})"
        # A label that has been renamed since is no key any more, and a resync sends its successor.
        if known := [
            f"coalesce({name} = ANY (enum_range(NULL::{column.type.sql})::text[]), true)"
            for name, column in zip(names, key, strict=True)
            if _is_enum(column)
        ]:
            logged = f"(SELECT * FROM {logged} WHERE {' AND '.join(known)} OFFSET 0) AS known"
        if self.extract.loose or self.extract.keying is Keying.NONE:
            # Keys match by exact value, which is their text.
            keys = f"SELECT {typed} FROM (SELECT DISTINCT * FROM {logged}) AS spellings"
        else:
            keys = f"SELECT DISTINCT {typed} FROM {logged}"
        owned = session.syntax.where([self.extract.owned] if self.extract.owned else [], {})
        return f"SELECT * FROM ({keys}) AS keys WHERE {owned}"

    def _typed(self, text: str, column: Column) -> str:
        # Spell it as the table does now: 1.50 for 1.5, and with its blanks.
        type_ = column.type.sql if column.type.padded else cast_type(column.type)
        if column.type.kind is Kind.DECIMAL and column.type.scale is not None:
            type_ = f"numeric(1000, {column.type.scale})"
        return f"{text}::{type_} AS {self.session.reference(column)}"

    @property
    def _keys(self) -> str:
        """An alias for the logged keys that the table's own name cannot hide."""
        return f"keys_{self.extract.id}"

    @property
    def _fields(self) -> str:
        return ", ".join(fields(self.extract))

    @property
    def _table(self) -> str:
        return self.session.quote(self.extract.table)

    @property
    def _rows(self) -> str:
        return self.session.reader.rows_in(self.extract.table)

    @property
    def _wanted(self) -> str:
        return self.session.syntax.where(self.extract.conditions, {})

    @property
    def _same_key(self) -> str:
        session = self.session
        pairs = [
            (
                column,
                session.syntax.operand(column, self._table),
                session.reference(column, self._keys),
            )
            for column in self.extract.key
        ]
        if self.extract.keying is Keying.NONE:
            return " AND ".join(session.syntax.equal(*pair) for pair in pairs)
        return " AND ".join(f"{row} = {logged}" for _, row, logged in pairs)
