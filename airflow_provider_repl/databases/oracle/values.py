"""How each type's values leave Oracle as text, and go back in.

Dates, times and intervals are spelled by the server. The driver would drop their zones and
nanoseconds, and fail on a year before 1 or a zone named by its region.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from functools import partial
from typing import Any

import oracledb

from airflow_provider_repl.databases.oracle.types import NUMBER_DIGITS, family
from airflow_provider_repl.errors import BadRow, PermanentError
from airflow_provider_repl.model.catalog import Column
from airflow_provider_repl.model.types import Kind
from airflow_provider_repl.rows.comparison import months_and_seconds
from airflow_provider_repl.rows.copytext import Values
from airflow_provider_repl.rows.fetching import binary_text, binary_value, float_text, stepped

_OWN_COLUMNS = {
    Kind.TEXT: "VARCHAR2",
    Kind.INTEGER: "NUMBER",
    Kind.INSTANT: "TIMESTAMP WITH TIME ZONE",
}
"""The columns that we add to a table have a kind, but no type."""


@dataclass(frozen=True)
class Codec:
    """In the SQL here, `{0}` stands for a column or a bind."""

    db_type: oracledb.DbType
    """Of the bind."""
    select: str = "{0}"
    trim: str = "{0}"
    """Goes around `select` in a fetch, and spares the worker a step for each value."""
    texts: Callable[[Sequence[Any]], Values] = lambda values: values
    """From a column of what `select` fetches to text."""
    bind: str = "{0}"
    value: Callable[[str], Any] | None = None
    """From text to what `bind` takes, unless that is text. Raises ValueError or ArithmeticError."""
    inline: str | None = None
    """Selects a short LOB's content, to save the round trip that reading it takes."""
    lob: oracledb.DbType | None = None
    """Of a bind that DBMS_LOB can take. It costs round trips, which `db_type` does not."""
    long_type: oracledb.DbType | None = None
    """Of the bind, for a value of over 4,000 bytes that the column would not take as a LONG."""
    sample: str = "NULL"
    """Any one value, to stand in for NULL in a comparison."""


def codec(column: Column) -> Codec:
    try:
        return CODECS[family(column.type.sql) or _OWN_COLUMNS[column.type.kind]]
    except KeyError:
        raise PermanentError(
            f"Column {column.name} is of type {column.type.sql}, which cannot be replicated. "
            "List it under the table's `exclude`."
        ) from None


def driver_values(column: Column, texts: Values) -> Sequence[Any]:
    try:
        return stepped(texts, codec(column).value)
    except (ValueError, ArithmeticError):
        raise BadRow(f"the value is not a {column.type.sql}", column=column.name) from None


def _each(text: Callable[[Any], str]) -> Callable[[Sequence[Any]], Values]:
    return partial(stepped, step=text)


# Numbers


def _decimal(text: str) -> Decimal | int:
    if text.isdecimal() and len(text) <= NUMBER_DIGITS:
        return int(text)  # quicker, here and in the driver
    if not (number := Decimal(text)).is_finite():
        raise ValueError("NUMBER has no NaN or infinity")
    if number and not -130 <= number.adjusted() <= 125:
        raise ValueError("out of NUMBER's range")
    return number


def _boolean(text: str) -> bool:
    return bool(("f", "t", "false", "true", "0", "1").index(text.lower()) % 2)


# Dates and times

_SECONDS = "'SYYYY-MM-DD HH24:MI:SS'"
_NANOSECONDS = "'SYYYY-MM-DD HH24:MI:SS.FF9'"
_TRIM_FRACTION = "LTRIM(RTRIM(RTRIM({0}, '0'), '.'))"
_MOMENT = re.compile(
    r"(?P<day>\d{4}-\d\d-\d\d)(?:[ T](?P<time>\d\d:\d\d(?::\d\d)?)(?:\.(?P<fraction>\d+))?)?"
    r" ?(?P<zone>Z|[+-]\d\d(?::?\d\d)?)?(?P<era> BC)?"
)


_USUAL_MOMENT = re.compile(r"((?!1582)\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)(\.\d{1,9})?(?:\+00)?")


def _moment_texts(spelled: Values, zone: str = "") -> Values:
    if not zone and min(filter(None, spelled), default="0") >= "0":  # none has a minus sign
        return spelled
    return [s and (f"{s[1:]}{zone} BC" if s[0] == "-" else s + zone) for s in spelled]


def _moment(text: str) -> str:
    """Spell a date or time that may have been typed by a person, in UTC if it has a zone."""
    if usual := _USUAL_MOMENT.fullmatch(text):
        return usual[1] + (usual[2] or ".0")
    if not (moment := _MOMENT.fullmatch(text.strip())):
        raise ValueError("not an ISO date")
    whole = f"{moment['day']} {((moment['time'] or '00:00') + ':00')[:8]}"
    if (zone := moment["zone"] or "").strip("Z+-0:"):
        whole = datetime.fromisoformat(whole + zone).astimezone(UTC).isoformat(" ")[:19]
    if "1582-10-05" <= whole < "1582-10-15" and not moment["era"]:
        raise ValueError("Oracle's calendar skips this day")
    return f"{'-' if moment['era'] else ''}{whole}.{(moment['fraction'] or '0')[:9]}"


def _date(text: str) -> str:
    whole, _, fraction = _moment(text).partition(".")
    if fraction.strip("0"):
        raise ValueError("DATE has no fraction of a second")
    return whole


# Intervals


def _interval_text(spelled: str) -> str:
    """From `+01-02` or `-03 04:05:06.500000` to ISO 8601, with a sign on each part."""
    sign, numbers = spelled[0].strip("+"), re.findall(r"[\d.]+", spelled)
    parts = [
        f"{sign}{number.normalize():f}{unit}" if number else ""
        for number, unit in zip(
            map(Decimal, numbers), "DHMS" if " " in spelled else "YM", strict=True
        )
    ]
    day, time = (parts[0], "".join(parts[1:])) if " " in spelled else ("".join(parts), "")
    return f"P{day}T{time}" if time else f"P{day}" if day else "PT0S"


def _day_interval(text: str) -> str:
    months, total = months_and_seconds(text)
    if months:
        raise ValueError("a month has no fixed number of days")
    minutes, seconds = divmod(abs(total), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    return f"{'-' if total < 0 else '+'}{days} {hours:02}:{minutes:02}:{seconds:012.9f}"


def _year_interval(text: str) -> str:
    total, seconds = months_and_seconds(text)
    if seconds:
        raise ValueError("a month has no fixed number of days")
    years, months = divmod(abs(total), 12)
    return f"{'-' if total < 0 else '+'}{years}-{months}"


# Bytes and LOBs


# 1000 characters fit a VARCHAR2 in any character set.
_SHORT_LOB = (
    "CASE WHEN DBMS_LOB.GETLENGTH({0}) BETWEEN 1 AND 1000 THEN DBMS_LOB.SUBSTR({0}, 1000, 1) END"
)

_Number = Codec(oracledb.DB_TYPE_NUMBER, value=_decimal, sample="0")
_Spelled = partial(Codec, oracledb.DB_TYPE_VARCHAR)
_Binary = partial(Codec, texts=_each(binary_text), value=binary_value)
_Lob = partial(Codec, inline=_SHORT_LOB)
_Document = partial(_Spelled, long_type=oracledb.DB_TYPE_CLOB)
_Instant = _Spelled(
    select=f"TO_CHAR(SYS_EXTRACT_UTC({{0}}), {_NANOSECONDS})",
    trim=_TRIM_FRACTION,
    texts=partial(_moment_texts, zone="+00"),
    bind=f"FROM_TZ(TO_TIMESTAMP({{0}}, {_NANOSECONDS}), '+00:00')",
    value=_moment,
    sample="TIMESTAMP '2000-01-01 00:00:00 +00:00'",
)
_Rowid = _Spelled(sample="CHARTOROWID('AAAAAAAAAAAAAAAAAA')")

CODECS = {
    "NUMBER": _Number,
    "FLOAT": _Number,
    "BINARY_FLOAT": Codec(
        oracledb.DB_TYPE_BINARY_FLOAT,
        texts=_each(partial(float_text, bits=32)),
        value=float,
        sample="0",
    ),
    "BINARY_DOUBLE": Codec(
        oracledb.DB_TYPE_BINARY_DOUBLE,
        texts=_each(partial(float_text, bits=64)),
        value=float,
        sample="0",
    ),
    "BOOLEAN": Codec(
        oracledb.DB_TYPE_BOOLEAN, texts=_each("ft".__getitem__), value=_boolean, sample="TRUE"
    ),
    "VARCHAR2": Codec(oracledb.DB_TYPE_VARCHAR, sample="'-'"),
    "NVARCHAR2": Codec(oracledb.DB_TYPE_NVARCHAR, sample="N'-'"),
    "CHAR": Codec(oracledb.DB_TYPE_CHAR, sample="'-'"),
    "NCHAR": Codec(oracledb.DB_TYPE_NCHAR, sample="N'-'"),
    "RAW": _Binary(oracledb.DB_TYPE_RAW, sample="HEXTORAW('00')"),
    "DATE": _Spelled(
        select=f"TO_CHAR({{0}}, {_SECONDS})",
        trim="LTRIM({0})",
        texts=_moment_texts,
        bind=f"TO_DATE({{0}}, {_SECONDS})",
        value=_date,
        sample="DATE '2000-01-01'",
    ),
    "TIMESTAMP": _Spelled(
        select=f"TO_CHAR({{0}}, {_NANOSECONDS})",
        trim=_TRIM_FRACTION,
        texts=_moment_texts,
        bind=f"TO_TIMESTAMP({{0}}, {_NANOSECONDS})",
        value=_moment,
        sample="TIMESTAMP '2000-01-01 00:00:00'",
    ),
    "TIMESTAMP WITH TIME ZONE": _Instant,
    "TIMESTAMP WITH LOCAL TIME ZONE": replace(
        _Instant, sample=f"CAST({_Instant.sample} AS TIMESTAMP WITH LOCAL TIME ZONE)"
    ),
    "INTERVAL DAY TO SECOND": _Spelled(
        select="TO_CHAR({0})",
        texts=_each(_interval_text),
        bind="TO_DSINTERVAL({0})",
        value=_day_interval,
        sample="TO_DSINTERVAL('0 00:00:00')",
    ),
    "INTERVAL YEAR TO MONTH": _Spelled(
        select="TO_CHAR({0})",
        texts=_each(_interval_text),
        bind="TO_YMINTERVAL({0})",
        value=_year_interval,
        sample="TO_YMINTERVAL('0-0')",
    ),
    "ROWID": _Rowid,
    "UROWID": _Rowid,
    "CLOB": _Lob(oracledb.DB_TYPE_LONG, lob=oracledb.DB_TYPE_CLOB, sample="'-'"),
    "NCLOB": _Lob(oracledb.DB_TYPE_LONG_NVARCHAR, lob=oracledb.DB_TYPE_NCLOB, sample="N'-'"),
    "BLOB": _Binary(
        oracledb.DB_TYPE_LONG_RAW,
        inline=_SHORT_LOB,
        lob=oracledb.DB_TYPE_BLOB,
        sample="HEXTORAW('00')",
    ),
    "LONG": Codec(oracledb.DB_TYPE_LONG),
    "LONG RAW": _Binary(oracledb.DB_TYPE_LONG_RAW),
    "XMLTYPE": _Document(select="XMLSERIALIZE(CONTENT {0} AS CLOB)"),
    "JSON": _Document(select="JSON_SERIALIZE({0} RETURNING CLOB)"),
    "VECTOR": _Document(select="FROM_VECTOR({0} RETURNING CLOB)"),
}
