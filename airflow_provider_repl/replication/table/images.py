"""Takes a history's images to its target, or into quarantine and out of it again.

A mirror tries a rejected row again by reading it from the source. An image leaves the log with the
drain that reads it, so the quarantine keeps it whole, each value with the type that spells it.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

from airflow_provider_repl.errors import BadRow, NeedsResync
from airflow_provider_repl.model.catalog import Row
from airflow_provider_repl.model.digest import digest
from airflow_provider_repl.model.extract import Keying
from airflow_provider_repl.model.mapping import TableMapping
from airflow_provider_repl.model.modes import MISSING
from airflow_provider_repl.model.plan import TablePlan
from airflow_provider_repl.model.records import Rejection, Value
from airflow_provider_repl.model.types import NUMBERS, Kind, Type
from airflow_provider_repl.replication.table.conversion import RowConverter
from airflow_provider_repl.replication.table.quarantine import Quarantine
from airflow_provider_repl.rows.batch import RowBatch
from airflow_provider_repl.rows.conversion import Unfit, converter
from airflow_provider_repl.rows.masking import hasher
from airflow_provider_repl.rows.translation import Translator

LineTypes = tuple[Type, ...]
"""Of the fields of a line."""

_ANY_TEXT = Type(dialect="", sql="text", kind=Kind.TEXT)
_ANY_NUMBER = Type(dialect="", sql="number", kind=Kind.FLOAT, infinite=True)
_UNCHECKED = (Kind.TEXT, Kind.JSON, Kind.OTHER)
"""Nearly any text passes for one of these, so another type's claim to it comes first."""
_MONEY = re.compile(r"-?\$[\d,]+\.\d\d")
_EXPONENT = re.compile(r"-?[\d.]+[eE][-+]?\d+")
INCOMPLETE = f"changes that wait lack some columns, and the target has no {MISSING.name}"


class BadImage(BadRow):
    """The target cannot take a logged change, which correcting the source's row does not alter."""

    def __str__(self) -> str:
        return (
            f"{self.located}. The history must keep this change as it was: alter the target's "
            "table so that it takes it, or set on_bad_row: quarantine."
        )


class ImageConverter(RowConverter):
    """Converts a history's images, and tries those in quarantine again at every drain.

    :param altered: the table has changed since the last drain, so no value's type is certain
    """

    def __init__(
        self, plan: TablePlan, mapping: TableMapping, quarantine: Quarantine, *, altered: bool
    ) -> None:
        super().__init__(plan, mapping, quarantine)
        self._names = [wanted.source.name for wanted in plan.line]
        self._types = tuple(wanted.source.type for wanted in plan.line)
        self._change = len(plan.extract.columns)
        """The place of `repl_change` in a line."""
        self._translators: dict[LineTypes, Translator] = {}
        self._candidates = self._candidate_types() if altered else {}
        self._hashers = {
            place: hasher(plan.mask_key, column.type)
            for place, column in enumerate(plan.extract.columns)
            if column.hashed
        }

    def convert(self, batches: Iterable[RowBatch]) -> Iterator[RowBatch]:
        """Convert the source's lines, and then the images in quarantine."""
        held = dict(self.quarantine.held)
        self.quarantine.retried = set(held)
        for batch in map(self._with_missing, map(self._masked, filter(None, batches))):
            if not (held or self._candidates):
                yield from self._convert(batch, self._types)
                continue
            # After a crash the log has an image that the quarantine has too, and with its types.
            rows = (row for row in batch.rows() if not held or self._digest(row) not in held)
            for types, alike in groupby(rows, self._logged_types):
                yield from self._convert(RowBatch.of(alike), types)
        for each in held.values():
            yield from self._retry(each)

    def reject(self, row: Row, error: BadRow) -> None:
        """Reject a line that was already converted."""
        types = tuple(column.type for column in self.mapping.columns)
        self.quarantine.add(self._rejection(row, types, error))

    def kept_keys(self) -> list[Row]:
        return []  # nothing is ever removed

    def _masked(self, batch: RowBatch) -> RowBatch:
        """This comes first, as the quarantine keeps an image as it is here."""
        if not self._hashers:
            return batch
        rows = batch.rows()
        for row in rows:
            for place, hash_ in self._hashers.items():
                if (value := row[place]) is not None:
                    row[place] = hash_(value)
        return RowBatch.of(rows)

    def _with_missing(self, batch: RowBatch) -> RowBatch:
        """A logged line ends in the places of the columns that it lacks, a snapshot's in NULL."""
        complete = not batch.has_flagged
        if self.plan.line[-1].source is MISSING:
            # That last field becomes `MISSING`, and another takes its place.
            return (batch if complete else self._name_missing(batch)).with_flag()
        if not complete:
            raise NeedsResync({self.plan.table.label: INCOMPLETE}, automatic=True)
        return batch

    def _name_missing(self, batch: RowBatch) -> RowBatch:
        plan, rows = self.plan, batch.rows()
        names = [wanted.name for wanted in plan.line[: self._change]]
        names += [plan.before[column.name].target for column in plan.extract.former]
        for row in rows:
            if row[-1]:
                places, _, strays = row[-1].partition(";")
                missing = [names[int(place)] for place in places.split()]
                row[-1] = ", ".join(filter(None, [*missing, strays]))
        return RowBatch.of(rows)

    def _candidate_types(self) -> dict[int, list[tuple[Type, Callable[[str], bool]]]]:
        """By its place, the types that each column is known to have had, and a test for each."""
        found = {}
        for place, column in enumerate(self.plan.extract.columns):
            if column.hashed:
                continue
            types, old = [column.type], self.plan.before.get(column.name)
            if old and not old.type.same_as(column.type):
                types = sorted([*types, old.type], key=lambda each: each.kind in _UNCHECKED)
            found[place] = [(each, _speller(each)) for each in types]
        return found

    def _logged_types(self, row: Row) -> LineTypes:
        """An image does not say which type its column had. It may be one that no drain saw."""
        types = list(self._types)
        for place, candidates in self._candidates.items():
            if (value := row[place]) is not None:
                types[place] = next((t for t, spells in candidates if spells(value)), _ANY_TEXT)
        return tuple(types)

    def _convert(self, batch: RowBatch, types: LineTypes) -> Iterator[RowBatch]:
        if types not in self._translators:
            line = tuple(
                replace(wanted, source=replace(wanted.source, type=type_, hashed=False))
                for wanted, type_ in zip(self.plan.line, types, strict=True)
            )
            plan = replace(self.plan, line=line, key=(line[self._change],))
            self._translators[types] = Translator(plan, self.mapping)
        errors: dict[str | None, BadRow] = {}

        def note(key: Row, error: BadRow) -> None:
            errors[key[0]] = error

        yield from self._translators[types].batches([self._sifted(batch, types)], note)
        for row in batch.rows() if errors else ():
            if error := errors.get(row[self._change]):
                self.quarantine.add(self._rejection(row, types, error))

    def _sifted(self, batch: RowBatch, types: LineTypes) -> RowBatch:
        """Reject what an array or money would round. No conversion looks at text bound for one."""
        for place, column in enumerate(self.mapping.columns):
            if types[place] == _ANY_TEXT and column.type.kind is Kind.OTHER:
                spells, fitting = _speller(column.type), []
                reason = f"the target's type ({column.type.sql}) would alter what text would keep"
                for row in batch.rows():
                    if (value := row[place]) is None or spells(value):
                        fitting.append(row)
                    else:
                        error = BadRow(reason, column=self._names[place])
                        self.quarantine.add(self._rejection(row, types, error))
                batch = RowBatch.of(fitting)
        return batch

    def _retry(self, rejection: Rejection) -> Iterator[RowBatch]:
        image = rejection.image or {}
        known = {column.name for column in self.plan.extract.relation.columns}
        if gone := ", ".join(sorted(image.keys() - known - set(self._names))):
            reason = (
                "the column was dropped or renamed, and only this image has its value: "
                "take that from the quarantine, then discard the image"
            )
            self.quarantine.add(replace(rejection, column=gone, reason=reason))
            return
        values = [image.get(name) for name in self._names]
        types = (value.type if value else t for value, t in zip(values, self._types, strict=True))
        row = [value.text if value else None for value in values]
        yield from self._convert(RowBatch.of([[*row, None]]), tuple(types))

    def _rejection(self, row: Row, types: LineTypes, error: BadRow) -> Rejection:
        fields, extract = dict(zip(self._names, row, strict=False)), self.plan.extract
        # All of a keyless row's values make its key, and logs must not show those.
        names = ["repl_change"] if extract.keying is Keying.NONE else [c.name for c in extract.key]
        key = {name: fields[name] for name in names}
        if self.plan.table.on_bad_row == "fail":
            kind = BadRow if fields["repl_operation"] == "snapshot" else BadImage
            label = self.plan.table.label
            raise kind(error.reason, column=error.column, table=label, key=[*key.items()]) from None
        image = {
            name: Value(text, type_)
            for (name, text), type_ in zip(fields.items(), types, strict=True)
            if text is not None
        }
        return Rejection(self._digest(row), key, error.column, error.reason, image)

    def _digest(self, row: Row) -> str:
        return digest(row[self._change], 32)


@lru_cache
def _speller(type_: Type) -> Callable[[str], bool]:
    """Return the test of whether some value of this type is spelled as a given text."""
    if type_.amount:
        return lambda text: bool(_MONEY.fullmatch(text))
    if type_.kind is Kind.OTHER:
        return lambda text: all(_speller(t)(part) for t, part in type_.elements(text))
    if type_.kind is Kind.BINARY:
        return lambda text: text.startswith("\\x")
    from_text = converter(replace(_ANY_TEXT, padded=type_.padded), type_)
    from_number = converter(_ANY_NUMBER, type_) if type_.kind in NUMBERS else None

    def spells(text: str) -> bool:
        try:
            if from_number and _EXPONENT.fullmatch(text):
                return bool(from_number(text))
            same = from_text is None or from_text(text) == text
        except Unfit:
            return False
        return same or type_.kind in NUMBERS or type_.padded

    return spells
