"""Reads a Delta table's rows from its files."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from airflow_provider_repl.databases.checksums import Checksums
from airflow_provider_repl.databases.delta.catalog import DeltaCatalog, is_stage
from airflow_provider_repl.databases.delta.columns import may_meet, meets, named_in, schema_of
from airflow_provider_repl.databases.delta.copies import Copy
from airflow_provider_repl.databases.reader import Reader
from airflow_provider_repl.model.catalog import Column, Name
from airflow_provider_repl.model.checksums import Field, Recipe, Total
from airflow_provider_repl.model.conditions import Condition, KeyRange
from airflow_provider_repl.rows.arrow import lines_of
from airflow_provider_repl.rows.batch import RowBatch

_ROWS_AT_ONCE = 10_000


class _NoChecksums(Checksums):
    """A store computes nothing, so tables are compared by their rows."""

    def spells(self, field: Field) -> bool:
        return False

    def sums(
        self, table: Name, recipe: Recipe, buckets: int, conditions: Sequence[Condition]
    ) -> dict[int, Total]:
        raise NotImplementedError


class DeltaReader(Reader):
    """Each read sees one version of its table."""

    checksums = _NoChecksums()

    def __init__(self, catalog: DeltaCatalog) -> None:
        self._catalog = catalog

    def _matching(
        self, table: Name, columns: Sequence[Column], conditions: Sequence[Condition]
    ) -> Iterator[pa.Table]:
        version = self._catalog.opened(table)
        schema = schema_of([*columns, *named_in(conditions)]) or pa.schema([version.schema[0]])
        for file in may_meet(version.files, conditions):
            for rows in file.read(schema):
                yield rows.filter(meets(rows, conditions))

    def read(
        self, table: Name, columns: Sequence[Column], conditions: Sequence[Condition] = ()
    ) -> Iterator[RowBatch]:
        names = [column.name for column in columns]
        for rows in self._matching(table, columns, conditions):
            for start in range(0, len(rows), _ROWS_AT_ONCE):
                yield lines_of(rows.slice(start, _ROWS_AT_ONCE).select(names))

    def row_size(self, table: Name, columns: Sequence[Column]) -> int:
        files = self._catalog.opened(table).files
        return sum(file.size for file in files) // max(1, sum(file.rows or 0 for file in files))

    def key_ranges(
        self, table: Name, key: Sequence[Column], rows: int, conditions: Sequence[Condition] = ()
    ) -> Iterator[KeyRange]:
        yield KeyRange(key, None, None)

    def count(
        self, table: Name, among: Sequence[Condition] = (), but: Sequence[Condition] = ()
    ) -> int:
        if is_stage(table):
            return Copy(self._catalog.folder(table)).count()
        return sum(
            len(rows) - (pc.sum(meets(rows, but)).as_py() or 0 if but else 0)
            for rows in self._matching(table, named_in(but), among)
        )

    def has_rows(self, table: Name, conditions: Sequence[Condition]) -> bool:
        if not conditions and any(file.rows for file in self._catalog.opened(table).files):
            return True
        return any(map(len, self._matching(table, (), conditions)))

    def try_reading(
        self, table: Name, columns: Sequence[Column], conditions: Sequence[Condition] = ()
    ) -> None:
        self._catalog.opened(table).refuse_features()

    def refuse_false_key(
        self, label: str, table: Name, key: Sequence[Column], conditions: Sequence[Condition]
    ) -> None:
        raise NotImplementedError  # only a source is asked
