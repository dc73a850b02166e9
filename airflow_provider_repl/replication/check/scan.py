"""Searches a table's rows for values that the target would reject, round or merge."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from airflow_provider_repl.errors import BadRow, spell_key
from airflow_provider_repl.model.catalog import Column, Index, Row
from airflow_provider_repl.model.types import Kind
from airflow_provider_repl.pipeline import ArchiveTable
from airflow_provider_repl.replication.check.findings import Finding, Severity
from airflow_provider_repl.replication.check.numbers import Digits
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.forecast import Forecast
from airflow_provider_repl.replication.table.sides import Side
from airflow_provider_repl.rows.batch import RowBatch
from airflow_provider_repl.rows.conversion import Unfit, converter
from airflow_provider_repl.rows.row_hashes import SeenRows
from airflow_provider_repl.rows.spool import spooled
from airflow_provider_repl.rows.translation import Translator

_REJECTED = "Correct the rows or the target's column, or set on_bad_row: quarantine."
_ALTERED = "To keep such values whole, choose another type under `types`."
_KEPT = "Correct the rows or the target's column, or leave the rows out with move_where."


def scan_rows(link: Link, forecast: Forecast) -> Iterator[Finding]:
    source = Side.of_source(link.source, forecast.extract)
    if forecast.unforeseen:
        yield Finding(
            Severity.WARNING,
            forecast.table.label,
            f"the target cannot tell what {', '.join(forecast.unforeseen)} will hold",
            "Create the table with `install --schema-only`, and scan again.",
        )
    with SeenRows() as seen:
        scanner, digits = _Scanner(forecast, seen), Digits(forecast)
        for chunk in source.cut(link.pipeline.chunk_rows):
            with spooled(source.read(chunk)) as lines:
                for batch in lines:
                    scanner.scan(batch)
                    digits.scan(batch)
    yield from scanner.findings()
    yield from digits.findings(link.target.definitions)


class _Scanner:
    """Counts one table's unfit values by their problem, and keeps the first key of each."""

    def __init__(self, forecast: Forecast, seen: SeenRows) -> None:
        self.table, self.seen = forecast.table, seen
        pairs = list(forecast.pairs())
        self.columns = [column for _, column in pairs]
        # Without a history's own columns, and naming rows by the source's key.
        line = tuple(wanted for wanted, _ in pairs)
        key = tuple(line[forecast.extract.columns.index(c)] for c in forecast.extract.key)
        self.translator = Translator(
            replace(forecast.plan, line=line, key=key),
            replace(forecast.mapping, columns=tuple(self.columns)),
        )
        self.names = self.translator.names
        # As strict as for a key, so that they refuse whatever a drain is allowed to drop.
        strict = [
            converter(wanted.source.type, replace(column.type, ignores_padding=False), key=True)
            for wanted, column in pairs
        ]
        self.exact = [(n, c) for n, c in enumerate(strict) if c and not line[n].source.hashed]
        self.required = [n for n, c in enumerate(self.columns) if not (c.nullable or c.generated)]
        self.enums = [
            (n, set(column.type.labels))
            for n, column in enumerate(self.columns)
            if column.type.kind is Kind.TEXT
            and column.type.labels
            and column.name not in forecast.provided
        ]
        places = {column.name: n for n, column in enumerate(self.columns)}
        origin = {column.name for column, _ in forecast.mapping.origin}
        self.uniques = [
            (index, [places[name] for name in index.columns if name in places])
            for index in forecast.mapping.other_uniques
            if index.plain and set(index.columns) <= {*places, *origin}
        ]
        self.counts: Counter[tuple[str, str]] = Counter()
        self.first_keys: dict[tuple[str, str], Row] = {}

    def scan(self, batch: RowBatch) -> None:
        rejected = set()

        def reject(key: Row, error: BadRow) -> None:
            rejected.add(tuple(key))
            self._count(f"column {error.column}: {error.reason}", _REJECTED, key)

        translator = self.translator
        for converted in translator.batches([batch], reject):
            if self.required or self.enums or self.uniques:
                for row in converted.rows():
                    self._try_constraints(translator.normalized(row))
        for row in batch.rows() if self.exact else ():
            key = translator.target_key(translator.key(row))
            if tuple(key) not in rejected:
                self._try_exactly(row, key)

    def _try_exactly(self, row: Row, key: Row) -> None:
        for position, convert in self.exact:
            try:
                if (value := row[position]) is not None:
                    convert(value)
            except Unfit as why:
                problem = f"column {self.names[position]} would be altered: {why}"
                self._count(problem, _ALTERED, key)

    def _try_constraints(self, row: Row) -> None:
        problems = [
            *(
                f"column {self.names[n]}: the value is NULL, which the target forbids"
                for n in self.required
                if row[n] is None
            ),
            *(
                f"column {self.names[n]}: the value is no label of {self.columns[n].type.sql}"
                for n, labels in self.enums
                if row[n] is not None and row[n] not in labels
            ),
            *(
                f"unique index {index.name} would take the row for an earlier one"
                for index, positions in self.uniques
                if self._collides(index, [_compared(self.columns[n], row[n]) for n in positions])
            ),
        ]
        for problem in problems:
            self._count(problem, _REJECTED, self.translator.key(row))

    def _collides(self, index: Index, values: Row) -> bool:
        if (any if index.nulls_distinct else all)(value is None for value in values):
            return False
        return not self.seen.add([index.name, *values])

    def _count(self, problem: str, remedy: str, key: Row) -> None:
        self.counts[problem, remedy] += 1
        self.first_keys.setdefault((problem, remedy), key)

    def findings(self) -> Iterator[Finding]:
        for (problem, remedy), count in self.counts.items():
            named = self.translator.named(self.first_keys[problem, remedy])
            key = spell_key(named.items())
            rows = f"at key ({key})" if count == 1 else f"in {count:,} rows, first at key ({key})"
            if isinstance(self.table, ArchiveTable):  # which never alters a value
                severity, advice = Severity.ERROR, _KEPT
            else:
                stops = remedy == _REJECTED and self.table.on_bad_row == "fail"
                severity, advice = Severity.ERROR if stops else Severity.WARNING, remedy
            yield Finding(severity, self.table.label, f"{problem}, {rows}", advice)


def _compared(column: Column, value: str | None) -> str | None:
    """Spell alike the values that the column takes for equal. Collations are approximated."""
    if value is None or column.type.kind is not Kind.TEXT:
        return value
    if column.type.loose:
        decomposed = unicodedata.normalize("NFKD", value.casefold())
        value = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    return value.rstrip(" ") if column.type.ignores_padding else value
