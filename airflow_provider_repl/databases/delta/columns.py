"""Rows of the engine as Arrow tables, and conditions as masks over those."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from airflow_provider_repl.databases.delta.files import DataFile, comparable
from airflow_provider_repl.databases.delta.types import as_arrow
from airflow_provider_repl.databases.transaction import BadRowHandler
from airflow_provider_repl.errors import BadRow
from airflow_provider_repl.model.catalog import Column, Row
from airflow_provider_repl.model.conditions import Between, Condition, HasValue, KeyRange, OneOf
from airflow_provider_repl.model.mapping import GONE
from airflow_provider_repl.rows.arrow import parsed, texts_of
from airflow_provider_repl.rows.batch import RowBatch


def schema_of(columns: Iterable[Column]) -> pa.Schema:
    return pa.schema({column.name: as_arrow(column.type) for column in columns})


def typed(columns: Sequence[Column], rows: Sequence[Row]) -> pa.Table:
    texts = [pa.array([row[n] for row in rows], pa.string()) for n in range(len(columns))]
    return _typed(columns, texts)


def _typed(columns: Sequence[Column], texts: Sequence[pa.Array]) -> pa.Table:
    arrays = {}
    for column, values in zip(columns, texts, strict=True):
        try:
            arrays[column.name] = parsed(values, as_arrow(column.type))
        except ValueError:
            reason = f"the value does not fit the target's type ({column.type.sql})"
            raise BadRow(reason, column=column.name) from None
    return pa.table(arrays)


def accepted(
    batch: RowBatch, columns: Sequence[Column], bad_rows: BadRowHandler, *, flagged: bool
) -> Iterator[pa.Table]:
    """Convert the lines that the columns can take, and hand on the others.

    :param flagged: they are changes, whose flag becomes the column `GONE`
    """
    try:
        texts = texts_of(batch, len(columns) + flagged)
        gone = texts.pop().is_valid() if flagged else pa.repeat(pa.scalar(False), len(texts[0]))
        for column, values in zip(columns, texts, strict=True):
            if not column.nullable and pc.any(pc.and_not(values.is_null(), gone)).as_py():
                raise BadRow("the column cannot be NULL", column=column.name)
        rows = _typed(columns, texts)
    except BadRow as error:
        for half in (halves := batch.halves()) or ():
            yield from accepted(half, columns, bad_rows, flagged=flagged)
        if not halves:
            bad_rows.reject(batch.first(), error)
    else:
        yield rows.append_column(GONE.name, gone) if flagged else rows


def identities(rows: pa.Table, names: Sequence[str]) -> pa.Array:
    """Reduce some columns to one, in which two rows are equal only if all of theirs are."""
    if len(names) == 1 and not pa.types.is_floating(rows.schema.field(names[0]).type):
        return rows[names[0]].combine_chunks()
    parts = []
    for name in names:
        values = rows[name].combine_chunks()
        if pa.types.is_temporal(values.type):
            values = values.view(pa.int64() if values.type.bit_width == 64 else pa.int32())
        values = values if pa.types.is_binary(values.type) else values.cast(pa.string())
        values = values.cast(pa.large_binary())
        length = pc.binary_length(values).fill_null(-1).cast(pa.string()).cast(pa.large_binary())
        parts += [length, values.fill_null(b"")]
    return pc.binary_join_element_wise(*parts, pa.scalar(b",", pa.large_binary()))


def named_in(conditions: Sequence[Condition]) -> list[Column]:
    return [
        column
        for each in conditions
        if isinstance(each, OneOf | Between | HasValue)
        for column in (each.columns if isinstance(each, OneOf) else [each.column])
    ]


def meets(rows: pa.Table, conditions: Sequence[Condition]) -> pa.Array:
    """Return whether each row meets all the conditions."""
    tests = (test.fill_null(False) for each in conditions for test in _tests(rows, each))
    return reduce(pc.and_, tests, pa.repeat(pa.scalar(True), len(rows)))


def _tests(rows: pa.Table, condition: Condition) -> Iterator[pa.Array]:
    match condition:
        case OneOf(columns, wanted):
            names = [column.name for column in columns]
            yield pc.is_in(identities(rows, names), identities(typed(columns, wanted), names))
        case Between(column, low, high, _):
            for compare, end in ((pc.greater_equal, low), (pc.less_equal, high)):
                if end is not None:
                    yield compare(rows[column.name].combine_chunks(), _value(column, end))
        case HasValue(column):
            yield rows[column.name].combine_chunks().is_valid()
        case KeyRange(_, None, None):
            pass
        case _:
            raise NotImplementedError(condition)


def _value(column: Column, text: str) -> Any:
    """A slice's end may have more digits than its column."""
    type_ = as_arrow(column.type)
    wider = pa.decimal256(76, 38) if pa.types.is_decimal(type_) else type_
    return parsed(pa.array([text]), wider)[0]


def may_meet(files: Iterable[DataFile], conditions: Sequence[Condition]) -> list[DataFile]:
    """Leave out the files whose statistics rule out a condition."""
    files = [file for file in files if file.rows != 0]
    for condition in conditions:
        if isinstance(condition, OneOf):
            name = condition.columns[0].name
            values = typed(condition.columns, condition.rows)[name].to_pylist()
            if None not in values:
                ordered = sorted(map(comparable, values))
                files = [file for file in files if file.may_hold(name, ordered)]
    return files
