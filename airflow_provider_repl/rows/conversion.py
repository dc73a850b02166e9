"""Turns a value of one type into the same value of another, or says why it cannot.

Databases round and trim in silence, so wherever a type might not hold a value we look first.
"""

import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal, InvalidOperation
from functools import partial
from uuid import UUID

from airflow_provider_repl.model.types import CENTS, MOMENTS, NUMBERS, Kind, Type
from airflow_provider_repl.rows.copytext import Values

Converter = Callable[[str], str | None]
"""Raises Unfit."""

EXACT = Context(prec=MAX_PREC, rounding=ROUND_HALF_UP)
"""The default context rounds to 28 digits."""

_MOMENT = re.compile(
    r"(?P<day>\d{4,}-\d\d-\d\d)(?: (?P<time>\d\d:\d\d:\d\d(?:\.\d+)?))?(?:\+00)?(?P<era> BC)?"
)
_DAY = r"\d{4}-\d\d-\d\d"
_TIME = re.compile(r"\d\d:\d\d:\d\d(?:\.\d+)?")
_FRACTION = re.compile(r"\.(\d+)")
_MICROSECONDS = 6


class Unfit(ValueError):
    """The value cannot be stored exactly. The message never quotes it."""


def converter(
    source: Type, target: Type, *, key: bool = False, rounding: bool = False, whole: bool = False
) -> Converter | None:
    """Return what turns `source` values into `target` ones; None if they can pass untouched.

    :param key: the column identifies rows, so that two values must never become one
    :param rounding: the user chose the target's type, and with it to lose surplus digits
    :param whole: the value will exist nowhere else, so that not even a nanosecond may go
    """
    if source.amount and target.kind in NUMBERS:
        fit = converter(source.amount, target, key=key, rounding=rounding, whole=whole)
        return partial(_from_money, source.money_scale or 0, fit or str)
    if target.amount and source.kind in NUMBERS:
        fit = converter(source, target.amount, key=key, rounding=rounding, whole=whole)
        return partial(_to_money, target.money_scale or 0, fit or str)
    blanks_matter = key and target.ignores_padding and not (source.padded or source.ignores_padding)
    if target.kind is Kind.OTHER or (target.holds(source) and not blanks_matter):
        return None
    whole = whole or key
    conversion = _Conversion(source, target, key, whole, rounding and not whole, blanks_matter)
    by_kind: dict[Kind, Converter] = {
        Kind.BOOLEAN: conversion.to_boolean,
        Kind.INTEGER: conversion.to_integer,
        Kind.DECIMAL: conversion.to_decimal,
        Kind.FLOAT: conversion.to_float,
        Kind.TEXT: conversion.to_text,
        Kind.BINARY: conversion.to_binary,
        Kind.DATE: conversion.to_moment,
        Kind.TIMESTAMP: conversion.to_moment,
        Kind.INSTANT: conversion.to_moment,
        Kind.TIME: conversion.to_time,
        Kind.INTERVAL: conversion.fit_seconds,
        Kind.JSON: str,
        Kind.UUID: conversion.to_uuid,
    }
    convert, pattern = by_kind[target.kind], _untouched(source, target)
    if pattern is None:
        return convert
    if source.kind is Kind.TIMESTAMP and target.kind is Kind.INSTANT:
        return Usual(pattern.removesuffix(r"\+00"), convert, suffix="+00")
    return Usual(pattern, convert)


class Usual:
    """A converter that knows the usual values by their spelling, and at most adds to those."""

    def __init__(self, pattern: str, otherwise: Converter, suffix: str = "") -> None:
        self._otherwise, self._suffix = otherwise, suffix
        self._is_usual = re.compile(pattern, re.ASCII).fullmatch
        self._are_usual = re.compile(rf"(?:(?:{pattern})\n)*+", re.ASCII | re.MULTILINE).fullmatch

    def __call__(self, value: str) -> str | None:
        return value + self._suffix if self._is_usual(value) else self._otherwise(value)

    def column(self, values: Values) -> Values:
        """One match for them all is several times as quick."""
        present = [value for value in values if value is not None] if None in values else values
        lines = "\n".join([*present, ""])  # type: ignore[list-item]
        if lines.count("\n") != len(present) or not self._are_usual(lines):
            return [None if value is None else self(value) for value in values]
        return [v and v + self._suffix for v in values] if self._suffix else values


def _from_money(scale: int, fit: Converter, value: str) -> str | None:
    units = Decimal(re.sub(r"[$,.]", "", value))
    return fit(f"{units.scaleb(-scale):f}")


def _to_money(scale: int, fit: Converter, value: str) -> str:
    cents = Decimal(fit(value) or value).scaleb(scale - CENTS)
    return f"{'-' if cents < 0 else ''}${abs(cents):,.{CENTS}f}"


def _untouched(source: Type, target: Type) -> str | None:
    """Match the usual values, which fit as they are spelled. That is quicker than reading them."""
    precision, scale = target.precision, target.scale
    if target.kind is Kind.DATE:
        return _DAY
    if target.kind in MOMENTS:
        fraction = rf"(?:\.\d{{1,{scale or _MICROSECONDS}}})?" if scale != 0 else ""
        zone = r"\+00" if target.kind is Kind.INSTANT else ""
        return rf"{_DAY} \d\d:\d\d:\d\d{fraction}{zone}"
    if source.kind not in NUMBERS:
        return None
    if target.kind is Kind.INTEGER:
        return _whole(len(str(target.bounds[1])) - 1, "" if target.unsigned else "-?")
    if target.kind is not Kind.DECIMAL:
        return None
    if precision is None or scale is None:
        # Past six places, a small number is spelled with an exponent.
        return rf"(?=.{{1,{precision or ''}}}$){_whole(precision or 38)}(?:\.\d{{1,6}})?"
    if not 0 <= scale < precision:
        return None
    return _whole(precision - scale) + (rf"\.\d{{{scale}}}" if scale else "")


def _whole(digits: int, sign: str = "-?") -> str:
    return rf"(?:0|{sign}[1-9]\d{{0,{digits - 1}}})"


def shortest_float(number: float, bits: int | None) -> str:
    """Spell a float with the fewest digits that read back the same at this width."""
    if bits != 32:
        return str(Decimal(repr(number)))
    packed = struct.pack("f", number)
    (number,) = struct.unpack("f", packed)
    for digits in range(1, 9):
        text = f"{number:.{digits}g}"
        if abs(float(text)) < 3.4028236e38 and struct.pack("f", float(text)) == packed:
            return str(Decimal(text))
    return str(Decimal(f"{number:.9g}"))


@dataclass(frozen=True)
class _Conversion:
    """Has one converter for each kind of target type."""

    source: Type
    target: Type
    key: bool
    whole: bool
    rounding: bool
    blanks_matter: bool

    def unfit(self, why: str) -> Unfit:
        return Unfit(f"the value {why} ({self.target.sql})")

    def to_boolean(self, value: str) -> str:
        if self.source.kind in NUMBERS and Decimal(value) in (0, 1):
            return "t" if Decimal(value) else "f"
        if value.lower() in ("t", "true", "y", "yes", "1"):
            return "t"
        if value.lower() in ("f", "false", "n", "no", "0"):
            return "f"
        raise self.unfit("is neither true nor false")

    def to_integer(self, value: str) -> str:
        number = self._rounded(self._number(value), 0)
        low, high = self.target.bounds
        if not low <= number <= high:
            raise self.unfit("is out of range for the target's type")
        return str(int(number))

    def to_decimal(self, value: str) -> str:
        number, precision, scale = self._number(value), self.target.precision, self.target.scale
        if precision is None or not number.is_finite():
            return str(number)
        if scale is None:
            nearest = Context(prec=precision, rounding=ROUND_HALF_UP).plus(number)
            return f"{self._accept(nearest, number):f}"
        number = self._rounded(number, scale)
        if number and number.adjusted() >= precision - scale:
            raise self.unfit("is out of range for the target's type")
        return f"{number:f}"

    def to_float(self, value: str) -> str:
        number = self._number(value)
        if not number.is_finite():
            return str(number)
        try:
            nearest = Decimal(shortest_float(float(number), self.target.precision))
        except OverflowError:
            nearest = Decimal("Infinity")
        if nearest.is_infinite():
            raise self.unfit("is out of range for the target's type")
        return str(self._accept(nearest, number))

    def to_text(self, value: str) -> str | None:
        target = self.target
        if not value and target.empty_is_null:
            return self._empty()
        if value.endswith(" "):
            if target.padded and self.source.padded:
                value = value.rstrip(" ") or " "
            elif self.blanks_matter or (target.padded and not self.rounding):
                raise self.unfit("ends in a blank, which the target's type ignores")
        if target.length and len(value.encode() if target.in_bytes else value) > target.length:
            raise self.unfit("is too long for the target's type")
        return value

    def to_binary(self, value: str) -> str | None:
        if self.source.kind is Kind.UUID:
            value = "\\x" + UUID(value).hex
        elif self.source.kind is not Kind.BINARY:
            value = "\\x" + value.encode().hex()
        size, limit = len(value) // 2 - 1, self.target.length
        if not size and self.target.empty_is_null:
            return self._empty()
        if limit and (size > limit or (self.target.padded and size < limit)):
            raise self.unfit("has the wrong length for the target's type")
        return value

    def to_uuid(self, value: str) -> str:
        try:
            uuid = str(UUID(value.removeprefix("\\x")))
        except ValueError:
            raise self.unfit("is not a UUID") from None
        if self.source.kind is not Kind.BINARY and uuid != value and not self.rounding:
            raise self.unfit("would be spelled differently by the target's type")
        return uuid

    def to_moment(self, value: str) -> str:
        target, moment = self.target, _MOMENT.fullmatch(value)
        if moment is None:
            if value.endswith("infinity") and target.infinite:
                return value
            raise self.unfit("is not a date that the target's type holds")
        day, time, era = moment["day"], moment["time"] or "00:00:00", moment["era"] or ""
        if (era and not target.ancient) or (len(day) > 10 and not target.infinite):
            raise self.unfit("lies outside the years that the target's type holds")
        if target.kind is not Kind.DATE:
            zone = "+00" if target.kind is Kind.INSTANT else ""
            return f"{day} {self.fit_seconds(time)}{zone}{era}"
        if time.strip("0:.") and not self.rounding:
            raise self.unfit("has a time of day, which the target's type lacks")
        return day + era

    def to_time(self, value: str) -> str:
        if not _TIME.fullmatch(value) and not self.rounding:
            raise self.unfit("is not a plain time of day")
        return self.fit_seconds(value)

    def fit_seconds(self, value: str) -> str:
        """Cut the fraction of a second. Rounding could carry into the next day."""
        scale, fraction = self.target.scale, _FRACTION.search(value)
        if scale is None or fraction is None or len(fraction[1]) <= scale:
            return value
        must_keep = fraction[1] if self.whole else fraction[1][:_MICROSECONDS]
        if must_keep[scale:].strip("0") and not self.rounding:
            raise self.unfit("has a finer fraction of a second than the target's type")
        kept = f".{fraction[1][:scale]}" if scale else ""
        return value[: fraction.start()] + kept + value[fraction.end() :]

    def _empty(self) -> str | None:
        if self.whole:
            raise self.unfit("is empty, which the target would store as NULL")
        return None

    def _number(self, value: str) -> Decimal:
        if self.source.kind is Kind.BOOLEAN:
            return Decimal(value == "t")
        try:
            number = Decimal(value)
        except InvalidOperation:
            raise self.unfit("is not a number") from None
        if not number.is_finite() and not self.target.infinite:
            raise self.unfit("is NaN or infinite, which the target's type cannot hold")
        if self.source.kind not in NUMBERS:
            if abs(number.adjusted()) > 1000:
                raise self.unfit("is out of range for the target's type")
            # As keys, 1.0 and -0 would overwrite 1 and 0.
            spelled = str(int(number)) if self.key and number.is_finite() else f"{number:f}"
            if spelled != value and not self.rounding:
                raise self.unfit("would be spelled differently by the target's type")
        return number

    def _rounded(self, number: Decimal, scale: int) -> Decimal:
        return self._accept(number.quantize(Decimal((0, (1,), -scale)), context=EXACT), number)

    def _accept(self, nearest: Decimal, number: Decimal) -> Decimal:
        if nearest != number and not self.rounding:
            raise self.unfit("has more digits than the target's type keeps")
        return nearest
