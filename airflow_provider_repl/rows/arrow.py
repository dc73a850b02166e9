"""Between lines and Arrow's columns. Only a target that needs pyarrow imports this."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from airflow_provider_repl.rows import copytext
from airflow_provider_repl.rows.batch import RowBatch
from airflow_provider_repl.rows.fetching import binary_text, binary_value, stepped

_LINES = csv.ParseOptions(delimiter="\t", quote_char=False, ignore_empty_lines=False)
_FLOATS = {"^nan$": "NaN", "inf$": "Infinity"}


def texts_of(batch: RowBatch, width: int) -> list[pa.Array]:
    """Return each column of some lines as text."""
    names = [str(place) for place in range(width)]
    # The header also keeps a first value from losing what looks like a byte order mark.
    text = "\t".join(names).encode() + b"\n" + batch.text
    as_text = csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()),
        null_values=["\\N"],
        strings_can_be_null=True,
    )
    options = csv.ReadOptions(use_threads=False, block_size=len(text) + 1)
    table = csv.read_csv(pa.BufferReader(text), options, _LINES, as_text)
    columns = [column.combine_chunks() for column in table.columns]
    is_plain = text.count(b"\\") == sum(column.null_count for column in columns)
    return columns if is_plain else [_unescaped(column) for column in columns]


def _unescaped(fields: pa.Array) -> pa.Array:
    if not pc.any(pc.match_substring(fields, "\\")).as_py():
        return fields
    return pa.array(stepped(fields.to_pylist(), copytext.unescape), pa.string())


def parsed(texts: pa.Array, type_: pa.DataType) -> pa.Array:
    """Read values that are spelled as `types.Kind` describes.

    :raises pyarrow.ArrowInvalid: if one does not fit. Its message quotes the value.
    """
    if pa.types.is_boolean(type_):
        return pc.equal(texts, "t")
    if pa.types.is_binary(type_):
        return pa.array(stepped(texts.to_pylist(), binary_value), type_)
    return texts.cast(type_)


def spelled(values: pa.Array) -> Sequence[str | None]:
    type_ = values.type
    if pa.types.is_binary(type_):
        return stepped(values.to_pylist(), binary_text)
    if pa.types.is_boolean(type_):
        texts = pc.if_else(values, "t", "f")
    elif pa.types.is_timestamp(type_) and type_.tz:
        texts = pc.binary_join_element_wise(
            values.cast(pa.timestamp("us")).cast("string"), "+00", ""
        )
    else:
        texts = values.cast(pa.string())
    for ours, theirs in _FLOATS.items() if pa.types.is_floating(type_) else ():
        texts = pc.replace_substring_regex(texts, ours, theirs)
    return list(texts.to_pylist())


def lines_of(rows: pa.Table) -> RowBatch:
    return RowBatch.of_columns(spelled(column) for column in rows.columns)
