"""Fits column types into InnoDB's limits: 3,072 bytes for an index, and about 8,000 for a row."""

import re
from collections.abc import Iterable, Mapping, Sequence

from airflow_provider_repl.databases.sql.widths import share_out

KEY_BYTES = 3072
INDEX_PARTS = 16
BYTES_PER_CHARACTER = 4
MOST_COLUMNS = 1017

_PAGE_BYTES = 8000
_POINTER_BYTES = 40
_RECORD_BYTES = 8126 - 18
"""What the columns may take of half a page, beside a record's header."""
_STRING = re.compile(
    r"(?i)(?:(?:var)?(?P<sized>char|binary)\((?P<length>\d+)\)"
    r"|(?:tiny|medium|long)?(?P<unsized>text|blob)\b)(?P<rest>.*)"
)
_NUMBER_BYTES = {"tinyint": 1, "smallint": 2, "int": 4, "integer": 4, "bigint": 8, "datetime": 8}
_CLOCK_BYTES = {"date": 3, "time": 3, "datetime": 5}


def shortened(types: Mapping[str, str]) -> dict[str, int]:
    """Share an index's bytes among its columns, and give a length to those that cannot have all."""
    strings = {name: found for name, sql in types.items() if (found := _STRING.match(sql))}
    left = KEY_BYTES - sum(_most_bytes(sql) for name, sql in types.items() if name not in strings)
    wanted = {name: _length(found) * _unit(found) for name, found in strings.items()}
    return {
        name: share // _unit(strings[name])
        for name, share in share_out(left, wanted).items()
        if strings[name]["unsized"] or share < wanted[name]
    }


def as_key(types: Mapping[str, str]) -> dict[str, str]:
    """Return new types for the columns that a primary key could not hold whole."""
    return {
        name: f"{'varchar' if _unit(found) > 1 else 'varbinary'}({length}){found['rest']}"
        for name, length in shortened(types).items()
        if (found := _STRING.match(types[name]))
    }


def overflows_page(types: Iterable[str]) -> bool:
    """Whether a full row would not fit. MySQL creates such a table, and then rejects the row."""

    def in_row(sql: str) -> int:
        found = _STRING.match(sql)
        if not found:
            return _most_bytes(sql)
        size = _length(found) * _unit(found)
        return 1 + (size if found["sized"] and size < 256 else _POINTER_BYTES)

    return sum(map(in_row, types)) > _PAGE_BYTES


def refused_in_strict_mode(types: Sequence[str], *, mariadb: bool) -> bool:
    """Whether InnoDB will not even create the table. In doubt, a column counts for little."""
    pointer = 20 if mariadb else _POINTER_BYTES

    def in_row(sql: str) -> int:
        if found := _STRING.match(sql):
            size = _length(found) * _unit(found)
            return 1 + (size if found["sized"] and size <= _POINTER_BYTES else pointer)
        name, *sizes = [*re.split(r"\W+", sql.lower()), "", ""][:3]
        digits, places = (int(n) if n.isdigit() else 0 for n in sizes)
        if name == "decimal":
            return sum(n // 9 * 4 + (n % 9 + 1) // 2 for n in (digits - places, places))
        if name in _CLOCK_BYTES:
            return _CLOCK_BYTES[name] + (digits + 1) // 2
        return (_NUMBER_BYTES | {"double": 8}).get(name, 1)

    return sum(map(in_row, types)) + (len(types) + 7) // 8 >= _RECORD_BYTES


def off_row(type_: str) -> str:
    """Return a type that holds the same strings, and that InnoDB may store outside the row."""
    found = _STRING.match(type_)
    if found and found["sized"] and _length(found) * _unit(found) > _POINTER_BYTES:
        return f"{'text' if _unit(found) > 1 else 'blob'}{found['rest']}"
    return type_


def _length(string: re.Match[str]) -> int:
    tiny = string[0].lower().startswith("tiny")
    return int(string["length"] or (255 // _unit(string) if tiny else KEY_BYTES))


def _unit(string: re.Match[str]) -> int:
    text = (string["sized"] or string["unsized"]).lower() in ("char", "text")
    return BYTES_PER_CHARACTER if text else 1


def _most_bytes(sql: str) -> int:
    return _NUMBER_BYTES.get(re.split(r"\W", sql.lower())[0], 32)
