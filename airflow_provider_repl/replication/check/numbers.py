"""Finds the narrowest type that holds every value of a number with no declared precision."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from airflow_provider_repl.databases.definitions import Definitions
from airflow_provider_repl.model.types import Kind
from airflow_provider_repl.replication.check.findings import Finding, Severity
from airflow_provider_repl.replication.table.forecast import Forecast
from airflow_provider_repl.rows.batch import RowBatch
from airflow_provider_repl.rows.conversion import EXACT


class Digits:
    """Counts them before and after the point, in the columns for which the target has a limit."""

    def __init__(self, forecast: Forecast) -> None:
        self._forecast = forecast
        self._most = {
            place: (0, 0)
            for place, (wanted, column) in enumerate(forecast.pairs())
            if wanted.source.type.kind is Kind.DECIMAL and wanted.source.type.scale is None
            if not wanted.chosen and column.type.kind is Kind.DECIMAL and column.type.scale
        }

    def scan(self, batch: RowBatch) -> None:
        columns = batch.columns() if self._most else []
        for place, (before, after) in self._most.items():
            for number in filter(Decimal.is_finite, map(Decimal, filter(None, {*columns[place]}))):
                exact = number.normalize(EXACT)
                before = max(before, exact.adjusted() + 1)  # noqa: PLW2901
                after = max(after, -int(exact.as_tuple().exponent))  # noqa: PLW2901
            self._most[place] = before, after

    def findings(self, definitions: Definitions) -> Iterator[Finding]:
        chosen = []
        for place, (before, after) in self._most.items():
            source = self._forecast.plan.line[place].source
            if before + after:
                narrowest = replace(
                    source.type, precision=before + after, scale=after, infinite=False
                )
                chosen.append(f'{source.name}: "{definitions.column_type(narrowest, key=False)}"')
        if chosen:
            yield Finding.naming(
                Severity.NOTE,
                self._forecast.table.label,
                "for numbers with no declared precision, the narrowest exact types today are",
                f"{{{', '.join(chosen)}}}",
                "Put them under `types`, with room to grow: a later value's further decimals are "
                "then rounded.",
            )
