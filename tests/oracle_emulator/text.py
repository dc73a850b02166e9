"""Finding one's way in a statement without parsing it."""

import re
from functools import lru_cache

NAME = r'(?:"[^"]+"|[\w$#]+)'
QUALIFIED = rf"{NAME}(?:\.{NAME})?"
DDL = re.compile(r"(?i)\s*(?:CREATE|ALTER(?!\s+SESSION)|DROP|TRUNCATE|RENAME|GRANT|REVOKE)\b")
OPAQUE = re.compile(r"""'(?:[^']|'')*'|"[^"]*"|--[^\n]*|/\*.*?\*/""", re.DOTALL)


def pattern(regex):
    """Compile a pattern for a statement, in which a blank stands for any white space."""
    return re.compile(r"\s*" + regex.replace(" ", r"\s+"), re.IGNORECASE | re.DOTALL)


@lru_cache(maxsize=500)
def masked(sql):
    """The same text with literals, quoted names and comments blanked out, position for position."""
    return OPAQUE.sub(lambda found: ("_" if found[0][0] in "'\"" else " ") * len(found[0]), sql)


@lru_cache(maxsize=500)
def outline(sql):
    """`masked`, with all that stands between parentheses blanked out too."""
    depth, characters = 0, []
    for character in masked(sql):
        depth -= character == ")"
        characters.append("_" if depth else character)
        depth += character == "("
    return "".join(characters)


def closing(sql, opening):
    """The position of the parenthesis that closes the one at `opening`."""
    return opening + outline(sql[opening:]).index(")")


def split(sql, separator=","):
    """Split at each match of `separator` outside parentheses and quotes."""
    cuts = list(re.finditer(separator, outline(sql), re.IGNORECASE))
    starts = [0, *(cut.end() for cut in cuts)]
    ends = [*(cut.start() for cut in cuts), len(sql)]
    return [sql[start:end].strip() for start, end in zip(starts, ends, strict=True)]


def substitute(regex, replacement, sql):
    """`re.sub` that leaves literals, quoted names and comments alone."""
    regex = re.compile(regex, re.IGNORECASE)
    for found in reversed(list(regex.finditer(masked(sql)))):
        sql = sql[: found.start()] + found.expand(replacement) + sql[found.end() :]
    return sql


def stored(name):
    """A name as Oracle's dictionary holds it."""
    return name[1:-1] if name.startswith('"') else name.upper()
