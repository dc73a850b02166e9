"""Turns a query about one table into a query about many.

It is planned once, where a script would have each of its statements planned.
"""

import re
from collections import namedtuple
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from airflow_provider_repl.databases.sql.session import QUOTED

_BIND = re.compile(rf"{QUOTED.pattern}|(?<![:\w]):(\w+)")


def for_each(
    query: str, binds: Sequence[Mapping[str, str]], literal: Callable[[Any], str], **shared: Any
) -> str:
    """Spell a query that runs `query` for each set of binds. `by_place` sorts its rows."""
    names = sorted({name for name in _BIND.findall(query) if name in binds[0]})
    values = ", ".join(
        f"({', '.join([str(place), *(literal(each[name]) for name in names)])})"
        for place, each in enumerate(binds)
    )
    columns = ", ".join(["place", *(f"the_{name}" for name in names)])
    spelled = {name: f"asked.the_{name}" for name in names}
    spelled |= {name: literal(value) for name, value in shared.items()}
    inner = _BIND.sub(lambda found: spelled[found[1]] if found[1] else found[0], query)
    # OFFSET keeps the planner from merging the two, which could scan whole catalogs.
    return f"""
        SELECT found.*, asked.place AS asked_for FROM (VALUES {values}) AS asked({columns}),
        LATERAL ({inner}
        OFFSET 0) AS found"""


def by_place(rows: Sequence[Any], places: int) -> list[list[Any]]:
    """Sort the rows of `for_each` into those for each set of binds."""
    found: list[list[Any]] = [[] for _ in range(places)]
    make = row_maker(rows[0]._fields[:-1] if rows else ())
    for *values, place in rows:
        found[place].append(make(values))
    return found


@cache
def row_maker(names: tuple[str, ...]) -> Any:
    return namedtuple("Row", names, rename=True)._make  # type: ignore[attr-defined]
