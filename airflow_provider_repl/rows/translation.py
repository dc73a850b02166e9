"""Turns the source's lines into the target's. Every protocol converts values through here."""

from collections.abc import Callable, Iterable, Iterator, MutableSequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from airflow_provider_repl.errors import BadRow
from airflow_provider_repl.model.catalog import Row
from airflow_provider_repl.model.mapping import TableMapping
from airflow_provider_repl.model.plan import TablePlan
from airflow_provider_repl.model.types import NUMBERS, Kind
from airflow_provider_repl.pipeline import ArchiveTable
from airflow_provider_repl.rows.batch import RowBatch
from airflow_provider_repl.rows.comparison import normalizer
from airflow_provider_repl.rows.conversion import Converter, Unfit, Usual, converter
from airflow_provider_repl.rows.copytext import UNDECODABLE
from airflow_provider_repl.rows.fetching import stepped
from airflow_provider_repl.rows.long_row import MOST_BYTES, LongRow
from airflow_provider_repl.rows.masking import hasher


@dataclass(frozen=True)
class _Field:
    """How one field of a row is converted, each way, and compared."""

    name: str
    in_key: bool
    forward: Converter | None
    backward: Converter | None
    normalize: Callable[[str], str] | None
    hashed: bool = False


def _unknown(value: str) -> str:
    raise Unfit("a hash does not tell its value")


class Translator:
    """Converts one table's rows and keys from the source's types to the target's."""

    def __init__(self, plan: TablePlan, mapping: TableMapping) -> None:
        table = plan.table
        self._strips_nul = table.on_nul == "strip"
        self._fields: list[_Field] = []
        whole = isinstance(table, ArchiveTable)
        for place, (wanted, column) in enumerate(zip(plan.line, mapping.columns, strict=True)):
            source, target, in_key = wanted.source.type, column.type, wanted in plan.key
            if wanted.source.hashed:
                hash_ = hasher(plan.mask_key, plan.extract.columns[place].type)
                name, normalize = wanted.source.name, normalizer(target)
                self._fields.append(_Field(name, in_key, hash_, _unknown, normalize, hashed=True))
                continue
            # A CHAR's blanks come back as the padding that they were.
            returning = replace(target, padded=True) if source.padded else target
            # As text, 7.0 is another key than 7: one that is rejected, under its own name.
            verbatim = in_key and source.kind is Kind.TEXT and target.kind in NUMBERS
            self._fields.append(
                _Field(
                    wanted.source.name,
                    in_key,
                    converter(
                        source, target, key=in_key, rounding=bool(wanted.chosen), whole=whole
                    ),
                    converter(returning, source) if in_key else None,
                    None if verbatim or target.same_as(source) else normalizer(target),
                )
            )
        self._key = [plan.line.index(wanted) for wanted in plan.key]
        self._converted = [(n, f.forward) for n, f in enumerate(self._fields) if f.forward]
        self._normalized = [(n, f.normalize) for n, f in enumerate(self._fields) if f.normalize]

    def batches(
        self, batches: Iterable[RowBatch], reject: Callable[[Row, BadRow], None]
    ) -> Iterator[RowBatch]:
        """Convert lines, calling `reject` with the target's key of each that does not fit."""
        for batch in filter(None, batches):
            if isinstance(batch, LongRow):
                yield self._long(batch, reject)
            else:
                yield self._by_column(batch) or self._by_row(batch, reject)

    def _long(self, row: LongRow, reject: Callable[[Row, BadRow], None]) -> RowBatch:
        """Leave the row's long values in their file, unless they are to be converted."""
        outline, sizes = row.outline(), row.field_sizes
        is_gone = len(outline) > len(self._fields) and outline[len(self._fields)]
        if row.size > MOST_BYTES and not is_gone:  # deleting such a row must end its error
            reason = f"the row has {row.size:,} bytes as text, and the limit is {MOST_BYTES:,}"
            error = BadRow(reason, column=self._fields[sizes.index(max(sizes))].name)
            reject(self.target_key(*self.keys_in(row)), error)
            return RowBatch()
        needed = [*self._key, *(n for n, _ in self._converted)]
        if row.has_nul or row.has_undecodable or any(map(row.is_long, needed)):
            return self._by_row(row, reject)
        converted = self._by_row(RowBatch.of([outline]), reject)
        return converted and row.with_outline(converted.first())

    def _by_column(self, batch: RowBatch) -> RowBatch | None:
        """The quick way, for lines that all fit."""
        if batch.has_nul or batch.has_undecodable:
            return None
        if not self._converted:
            return batch
        columns = batch.columns()
        converted = list(columns)
        try:
            for position, convert in self._converted:
                values = columns[position]
                quickly = isinstance(convert, Usual) and convert.column
                converted[position] = quickly(values) if quickly else stepped(values, convert)
        except Unfit:
            return None
        return batch if converted == columns else RowBatch.of_columns(converted)

    def _by_row(self, batch: RowBatch, reject: Callable[[Row, BadRow], None]) -> RowBatch:
        width, unclean, rows = len(self._fields), batch.has_nul or batch.has_undecodable, []
        for row in batch.rows():
            key = self.key(row)
            try:
                self._convert(row, unclean=unclean)
            except BadRow as error:
                # A key that the target cannot hold was never there to be removed.
                if not (len(row) > width and row[width]):
                    reject(self.target_key(key), error)
            else:
                rows.append(row)
        return RowBatch.of(rows)

    def _convert(self, row: MutableSequence[str | None], *, unclean: bool) -> None:
        position = 0
        try:
            if unclean:
                for position, field in enumerate(self._fields):
                    row[position] = self._cleaned(field, row[position])
            for position, convert in self._converted:
                if (value := row[position]) is not None:
                    row[position] = convert(value)
        except Unfit as error:
            raise BadRow(str(error), column=self._fields[position].name) from None

    def _cleaned(self, field: _Field, value: str | None) -> str | None:
        if field.hashed:
            return value
        if value and UNDECODABLE.search(value):
            raise Unfit("the source's value holds a byte that is no character")
        if value is None or "\0" not in value:
            return value
        if field.in_key:
            raise Unfit("the key holds a NUL character")
        if not self._strips_nul:
            raise Unfit("the value holds a NUL character, which `on_nul: strip` would remove")
        return value.replace("\0", "")

    @property
    def names(self) -> list[str]:
        return [field.name for field in self._fields]

    def normalized(self, row: list[str | None]) -> Row:
        """Respell a row of the target's types, in place, so that equal rows are identical."""
        for position, normalize in self._normalized:
            if (value := row[position]) is not None:
                row[position] = normalize(value)
        return row

    # Keys. A part that has no form on the other side keeps the one it has.

    def key(self, row: Row) -> Row:
        return [row[position] for position in self._key]

    def keys_in(self, batch: RowBatch) -> list[Row]:
        """A long value is read only if it is part of the key, as it is where a table has none."""
        in_key = isinstance(batch, LongRow) and any(map(batch.is_long, self._key))
        return [*map(self.key, batch.rows() if in_key else batch.outlines())]

    def named(self, key: Row) -> dict[str, str | None]:
        return {self._fields[n].name: value for n, value in zip(self._key, key, strict=True)}

    def target_key(self, key: Row) -> Row:
        return self._map(key, lambda field: field.forward)

    def source_key(self, key: Row) -> Row:
        return self._map(key, lambda field: field.backward)

    def identity(self, key: Row) -> tuple[str | None, ...]:
        """Give a target's key one spelling."""
        return tuple(self._map(key, lambda field: field.normalize))

    def fits(self, key: Row, side: Literal["source", "target"]) -> bool:
        """Whether a key of the other side can exist on this one."""
        try:
            for position, value in zip(self._key, key, strict=True):
                field = self._fields[position]
                convert = field.backward if side == "source" else field.forward
                if value is not None and convert:
                    convert(value)
        except Unfit:
            return False
        plain = (v for n, v in zip(self._key, key, strict=True) if not self._fields[n].hashed)
        text = "".join(filter(None, plain))
        return side == "source" or not ("\0" in text or UNDECODABLE.search(text))

    def _map(self, key: Row, step: Callable[[_Field], Converter | None]) -> Row:
        mapped = list(key)
        for index, (position, value) in enumerate(zip(self._key, key, strict=True)):
            if value is not None and (convert := step(self._fields[position])):
                with suppress(Unfit):
                    mapped[index] = convert(value)
        return mapped
