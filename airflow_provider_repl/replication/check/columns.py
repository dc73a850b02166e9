"""Columns whose values may not carry over, as far as the two catalogs tell."""

from collections.abc import Iterator
from dataclasses import replace

from airflow_provider_repl.model.catalog import Column
from airflow_provider_repl.model.plan import PlannedColumn
from airflow_provider_repl.model.types import NUMBERS, Kind, Type
from airflow_provider_repl.replication.check.findings import Finding, Severity
from airflow_provider_repl.replication.table.forecast import Forecast
from airflow_provider_repl.rows.conversion import Converter, Unfit, converter

_TIMED = (Kind.TIME, Kind.TIMESTAMP, Kind.INSTANT, Kind.INTERVAL)
_ROUNDABLE = (NUMBERS, (Kind.DATE, *_TIMED))
_LONGEST_SPELLING = {Kind.BOOLEAN: 1, Kind.UUID: 36, Kind.DATE: 16} | dict.fromkeys(_TIMED, 64)
_SCAN = "`check --scan` finds such values"

_LIKELIEST = {
    Kind.BOOLEAN: "f",
    Kind.DATE: "2000-01-01",
    Kind.TIME: "00:00:00",
    Kind.TIMESTAMP: "2000-01-01 00:00:00",
    Kind.INSTANT: "2000-01-01 00:00:00+00",
    Kind.INTERVAL: "P1D",
    Kind.UUID: "00000000-0000-0000-0000-000000000000",
} | dict.fromkeys(NUMBERS, "0")
"""A type that refuses this value of a kind refuses all."""

_HOPELESS = (
    Severity.ERROR,
    "no value would fit the target's type in",
    "Correct `types`, or the target's column.",
)
_UNKNOWN = (
    Severity.WARNING,
    "only the target can tell whether a value fits the type that `types` chooses for",
    "Try some of its values there.",
)
_NARROW = (
    Severity.WARNING,
    "a value that does not fit would be a bad row in",
    f"{_SCAN}. Widen the target's column, or choose one under `types`.",
)
_ROUNDED = (
    Severity.NOTE,
    "as `types` asks, surplus digits are dropped, and a value out of range is a bad row, in",
    f"{_SCAN}.",
)
_SPECIAL = (
    Severity.NOTE,
    "NaN, an infinity or a year before 1 would be a bad row in",
    f"{_SCAN}; a text type under `types` would hold them.",
)
_NANOSECONDS = (
    Severity.NOTE,
    "digits below a microsecond are dropped in",
    "To keep them, choose a text type under `types`.",
)
_EMPTY = (
    Severity.NOTE,
    "an empty value becomes NULL in",
    f"{_SCAN}.",
)
_NOT_NULL = (
    Severity.WARNING,
    "the source allows NULL and the target does not, in",
    f"{_SCAN}. Allow NULL on the target.",
)
_FILLED = (
    Severity.WARNING,
    "a NULL is a bad row, as DEFAULT ON NULL or AUTO_INCREMENT would put a value in its place, in",
    f"{_SCAN}. Make the target's column a plain one that allows NULL.",
)
_LABELS = (
    Severity.WARNING,
    "the target's enum lacks labels of the source's, which would be bad rows, in",
    "Add them there with ALTER TYPE ... ADD VALUE.",
)
_NEW_LABELS = (
    Severity.NOTE,
    "an enum that the target has already will be given the source's other labels, for",
    "To leave it as it is, choose a type under `types`.",
)
Risk = tuple[Severity, str, str]


def check_columns(forecast: Forecast) -> Iterator[Finding]:
    label, mapping = forecast.table.label, forecast.mapping
    at_risk: dict[Risk, list[str]] = {}
    for wanted, column in forecast.pairs():
        source = wanted.source
        if column.generated:
            continue
        if source.nullable and not column.nullable and not wanted.key:
            at_risk.setdefault(_FILLED if column.fills_null else _NOT_NULL, []).append(column.name)
        lacking = [each for each in source.type.labels if each not in column.type.labels]
        if lacking and column.type.labels:
            risk = _NEW_LABELS if column.name in forecast.provided else _LABELS
            at_risk.setdefault(risk, []).append(f"{source.name} ({', '.join(lacking)})")
        values = source.type.toward(column.type)
        for risk in _risks(values, column.type, key=wanted.key, chosen=bool(wanted.chosen)):
            types = f"{source.type.sql} to {column.type.sql}"
            at_risk.setdefault(risk, []).append(f"{source.name} ({types})")
    for (severity, problem, remedy), columns in at_risk.items():
        yield Finding.naming(severity, label, problem, ", ".join(columns), remedy)

    filled = mapping.filled
    for column in mapping.relation.columns:
        fills_itself = column.has_default or column.generated
        if not (column.nullable or fills_itself or column in filled):
            yield Finding(
                Severity.ERROR,
                label,
                f"column {column.name} of {mapping.table} is NOT NULL, and nothing fills it",
                "Give it a default, allow NULL, or `rename` a source column to it.",
            )


def may_round(wanted: PlannedColumn, column: Column) -> bool:
    values = wanted.source.type.toward(column.type)
    return _ROUNDED in _risks(values, column.type, key=wanted.key, chosen=bool(wanted.chosen))


def _risks(source: Type, target: Type, *, key: bool, chosen: bool) -> Iterator[Risk]:
    target = target.toward(source)
    if chosen and target.kind is Kind.OTHER and not (target.same_as(source) or target.amount):
        yield _UNKNOWN
    if (convert := converter(source, target, key=key, rounding=chosen)) is None:
        return
    if target.kind is not Kind.BINARY and _refuses_all(convert, source.kind):
        yield _HOPELESS
        return
    can_be_empty = source.kind in (Kind.TEXT, Kind.BINARY) and not source.empty_is_null
    loses_empty = can_be_empty and target.empty_is_null
    if loses_empty and not key:
        yield _EMPTY
    if (loses_empty and key) or not _holds_ordinary(source, target, key=key):
        rounds = any(source.kind in kinds and target.kind in kinds for kinds in _ROUNDABLE)
        yield _ROUNDED if chosen and rounds and not key else _NARROW
        return
    if target.kind is not Kind.TEXT:
        if (source.infinite and not target.infinite) or (source.ancient and not target.ancient):
            yield _SPECIAL
        if source.kind in _TIMED and (source.scale or 0) > (target.scale or 0):
            yield _NANOSECONDS


def _refuses_all(convert: Converter, kind: Kind) -> bool:
    try:
        if kind in _LIKELIEST:
            convert(_LIKELIEST[kind])
    except Unfit:
        return True
    return False


def _holds_ordinary(source: Type, target: Type, *, key: bool) -> bool:
    """Whether the target holds all but the values that have a note of their own."""
    if target.kind is Kind.TEXT and source.kind in _LONGEST_SPELLING:
        return target.length is None or target.length >= _LONGEST_SPELLING[source.kind]
    if source.kind is Kind.BOOLEAN and target.kind in NUMBERS:
        return True
    if key and target.ignores_padding and not (source.padded or source.ignores_padding):
        return False
    ordinary = replace(source, infinite=False, ancient=False, empty_is_null=True)
    if source.kind is Kind.DATE:
        ordinary = replace(ordinary, scale=None if target.kind is Kind.DATE else 0)
    if source.kind in _TIMED and source.scale and not key:
        ordinary = replace(ordinary, scale=min(source.scale, 6))
    if source.kind in (Kind.DATE, Kind.INSTANT) and target.kind is Kind.TIMESTAMP:
        ordinary = replace(ordinary, kind=Kind.TIMESTAMP)
    if source.kind is Kind.TIMESTAMP and target.kind is Kind.INSTANT:
        ordinary = replace(ordinary, kind=Kind.INSTANT)
    return target.holds(ordinary)
