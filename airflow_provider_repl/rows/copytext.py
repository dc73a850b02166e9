"""Rows as lines of PostgreSQL's COPY text: the one form in which they travel.

Between two PostgreSQL servers, lines pass through unread. Every other database
spells its values as `types.Kind` describes.
"""

import codecs
import re
from collections.abc import Iterable, Sequence

from airflow_provider_repl.model.catalog import Row

Values = Sequence[str | None]
"""One column of many rows."""


_NULL = "\\N"
_LETTERS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_ESCAPE = re.compile(r"\\(.)")
UNDECODABLE = re.compile("[\udc80-\udcff]")
"""A source's byte that is no character, as `surrogateescape` holds it. No target is given one."""


def encode(rows: Iterable[Row]) -> bytes:
    return encode_columns(zip(*rows, strict=True), "surrogatepass")


def encode_columns(columns: Iterable[Values], errors: str = "strict") -> bytes:
    lines = map("\t".join, zip(*map(_escaped, columns), strict=True))
    return "\n".join([*lines, ""]).encode(errors=errors)


def decode(text: bytes) -> list[list[str | None]]:
    return [
        [unescape(field) if "\\" in field else field for field in line.split("\t")]
        for line in text.decode(errors="surrogatepass").split("\n")[:-1]
    ]


def decode_columns(text: bytes) -> list[Values]:
    fields = text.replace(b"\n", b"\t").decode(errors="surrogatepass").split("\t")[:-1]
    width = text.count(b"\t", 0, text.index(b"\n")) + 1 if text else 0
    return [_unescaped(fields[place::width]) for place in range(width)]


def decode_field(blocks: Iterable[bytes]) -> str | None:
    """Decode one field that comes in pieces, in no more than twice its size."""
    parts: list[str] = []
    rest = ""
    for piece in codecs.iterdecode(blocks, "utf-8", "surrogatepass"):
        text = rest + piece
        if text == _NULL and not any(parts):
            return None
        whole = len(text) - (len(text) - len(text.rstrip("\\"))) % 2  # no escape is cut in two
        parts.append(_ESCAPE.sub(_unescaped_match, text[:whole]))
        rest = text[whole:]
    return "".join(parts)


def with_octal_bytes(text: str) -> str:
    """Spell each undecodable byte as both COPY and an E'' string read it."""
    return UNDECODABLE.sub(lambda byte: f"\\{ord(byte[0]) & 0xFF:o}", text)


def _escaped(values: Values) -> Sequence[str]:
    try:
        text, has_null = "".join(values), False  # type: ignore[arg-type]
    except TypeError:  # which is much quicker than a search for None
        text, has_null = "".join(filter(None, values)), True
    if any(special in text for special in "\\\t\n\r"):
        return [_NULL if value is None else _escape(value) for value in values]
    if has_null:
        return [_NULL if value is None else value for value in values]
    return values  # type: ignore[return-value]


def _unescaped(fields: list[str]) -> Values:
    if "\\" not in "".join(fields):
        return fields
    return [unescape(field) if "\\" in field else field for field in fields]


def _escape(value: str) -> str:
    return (
        value.replace("\\", "\\\\").replace("\t", "\\t").replace("\n", "\\n").replace("\r", "\\r")
    )


def unescape(field: str) -> str | None:
    if field == _NULL:
        return None
    return _ESCAPE.sub(_unescaped_match, field)


def _unescaped_match(escape: re.Match[str]) -> str:
    return _LETTERS.get(escape[1], escape[1])
