"""A table's Parquet files, and the statistics by which most need not be read."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from secrets import token_hex
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from airflow_provider_repl.databases.delta import sorting
from airflow_provider_repl.databases.delta.storage import Storage
from airflow_provider_repl.errors import Busy, PermanentError, ReplError, TransientError

_PREFIX, _THEIR_PREFIX = 128, 32
"""Of a text, we keep so many characters in a file's statistics, and other writers so many."""
_OURS, _LAST = re.compile(r"part-[0-9a-f]{32}\b"), "\U0010ffff"
_BATCH_BYTES = 8 << 20
_SAMPLE_ROWS = 2000
_MILLISECOND = timedelta(milliseconds=1)
_BULKY = "bulky"
"""In the name of a file whose rows take much memory, which its compressed size does not tell."""


@dataclass(frozen=True, eq=False)
class DataFile:
    """One file, in the table's folder or on its way there."""

    storage: Storage
    path: str
    size: int
    rows: int | None
    least: Mapping[str, Any]
    greatest: Mapping[str, Any]
    stats: str = ""
    """As the log is to have them, of a file that it does not have yet."""

    @property
    def is_bulky(self) -> bool:
        return _BULKY in self.path or self.size > sorting.MEMORY_BYTES // 8

    def span(self, column: str) -> tuple[Any, Any] | None:
        """The least and greatest value, as `comparable` gives them. Other writers round these."""
        low, high = self.least.get(column), self.greatest.get(column)
        if low is None or high is None or not has_statistics(low):
            return None
        if isinstance(low, Decimal):
            return low - abs(low) / 10**14, high + abs(high) / 10**14
        if isinstance(low, datetime):
            return _moved(low, -_MILLISECOND), _moved(high, _MILLISECOND)
        if isinstance(high, str) and len(high) >= _THEIR_PREFIX and not _OURS.match(self.path):
            low, high = low[:_THEIR_PREFIX], high[:_THEIR_PREFIX] + _LAST * _PREFIX
        return comparable(low), comparable(high)

    def may_hold(self, column: str, values: Sequence[Any]) -> bool:
        """:param values: sorted, and each as `comparable` gives it"""
        if not (span := self.span(column)):
            return bool(values)
        place = bisect_left(values, span[0])
        return place < len(values) and bool(values[place] <= span[1])

    @property
    def is_there(self) -> bool:
        return self.storage.has(self.path)

    def lost(self) -> ReplError:
        table = self.storage.table()
        if not (table and any(uri.endswith(self.path) for uri in table.file_uris())):
            return Busy(
                f"Another writer has just removed a file of {self.storage.path}. Try again."
            )
        return PermanentError(
            f"The file {self.path} is gone from {self.storage.uri}, so the table cannot be read. "
            "Remove that folder, and a resync makes the table again."
        )

    def read(self, schema: pa.Schema) -> Iterator[pa.Table]:
        """Stream these columns. One that was added after the file was written is NULL."""
        try:
            yield from self._read(schema)
        except TransientError:
            if self.is_there:
                raise
            raise self.lost() from None

    def _read(self, schema: pa.Schema) -> Iterator[pa.Table]:
        with self.storage.errors(), self.storage.open(self.path) as source:
            file = pq.ParquetFile(source, coerce_int96_timestamp_unit="us")
            groups = [file.metadata.row_group(n) for n in range(file.num_row_groups)]
            width = max((g.total_byte_size // max(g.num_rows, 1) for g in groups), default=0)
            size = max(1, _BATCH_BYTES // max(width, 8 * len(schema)))
            held = [name for name in schema.names if name in file.schema_arrow.names]
            for batch in file.iter_batches(size, columns=held or file.schema_arrow.names[:1]):
                yield fitted(pa.table(batch), schema)


def has_statistics(value: object) -> bool:
    """NaN spoils those of floats, and a binary value has none."""
    return isinstance(value, int | str | Decimal | date) and not isinstance(value, bool)


def comparable(value: Any) -> Any:
    return value[:_PREFIX] if isinstance(value, str) else value


def _moved(moment: datetime, by: timedelta) -> datetime:
    try:
        return moment + by
    except OverflowError:
        if by < timedelta(0):
            return moment.replace(microsecond=0)
        return moment.replace(microsecond=999_999)


def fitted(rows: pa.Table, schema: pa.Schema) -> pa.Table:
    """Give rows these columns, with NULL in those that they lack."""
    columns = [
        rows[f.name].cast(f.type) if f.name in rows.schema.names else pa.nulls(len(rows), f.type)
        for f in schema
    ]
    return pa.table(columns, names=schema.names)


def write(storage: Storage, rows: pa.Table) -> DataFile:
    sink, path = pa.BufferOutputStream(), new_path(bulky=rows.nbytes > sorting.MEMORY_BYTES // 4)
    # A dictionary of values that all differ takes long to build, and is then thrown away.
    sample = rows.slice(0, _SAMPLE_ROWS)
    repeating = [
        field.name
        for field in rows.schema
        if not pa.types.is_nested(field.type)
        if pc.count_distinct(sample[field.name]).as_py() < len(sample) * 0.9
    ]
    pq.write_table(rows, sink, compression="snappy", use_dictionary=repeating)
    storage.write(path, content := sink.getvalue())
    return described(storage, path, content.size, _statistics(rows), rows.schema)


def new_path(*, bulky: bool) -> str:
    return f"part-{token_hex(16)}{f'-{_BULKY}' if bulky else ''}.snappy.parquet"


def described(storage: Storage, path: str, size: int, stats: str, schema: pa.Schema) -> DataFile:
    """Read back the statistics that `write` gave a file."""
    found = json.loads(stats, parse_float=Decimal)

    def values(side: str) -> dict[str, Any]:
        known = [field for field in schema if field.name in found[side]]
        return {f.name: pa.scalar(str(found[side][f.name])).cast(f.type).as_py() for f in known}

    bounds = values("minValues"), values("maxValues")
    return DataFile(storage, path, size, found["numRecords"], *bounds, stats)


def _statistics(rows: pa.Table) -> str:
    """Spelled by hand, as `json` would put a decimal through a float."""
    least, greatest = [], []
    for name, column in zip(rows.schema.names, rows.columns, strict=True):
        if pa.types.is_nested(column.type) or pa.types.is_binary(column.type):
            continue
        low, high = pc.min_max(column).as_py().values()
        if has_statistics(low):
            least.append(f"{json.dumps(name)}:{_bound(low, above=False)}")
            greatest.append(f"{json.dumps(name)}:{_bound(high, above=True)}")
    nulls = {f.name: rows[f.name].null_count for f in rows.schema if not pa.types.is_nested(f.type)}
    return (
        f'{{"numRecords":{len(rows)},"minValues":{{{",".join(least)}}},'
        f'"maxValues":{{{",".join(greatest)}}},"nullCount":{json.dumps(nulls)}}}'
    )


def _bound(value: Any, *, above: bool) -> str:
    if isinstance(value, int | Decimal):
        return f"{Decimal(value):f}"
    if isinstance(value, datetime):
        value = _moved(value, _MILLISECOND * 0.999) if above else value
        text = value.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    elif isinstance(value, date):
        text = value.isoformat()
    else:
        # A run of the last character would make what follows it count again.
        rest = value[_PREFIX:]
        run = len(rest) - len(rest.lstrip(_LAST)) + 1
        text = value[:_PREFIX] + (_LAST * run if above and rest else "")
    return json.dumps(text)
