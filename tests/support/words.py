"""Holds what the product says of itself against a comparison that shares no code with it."""

import html
import re
from collections import Counter
from dataclasses import dataclass

from airflow_provider_repl.model.catalog import Name
from tests.support import product

_TABLES = {
    "postgres": "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()",
    "mysql": "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()",
}
_STAGING_TABLE = re.compile(r"repl_[0-9a-f]{12}_[0-9a-f]{8}$")
_PAGE_ROW = re.compile(
    r'<td class="name">\s*<a [^>]*>([^<]+)</a>.*?<span class="badge (\w+)">([^<]+)<', re.DOTALL
)
DIFFERENCES = re.compile(r"\d (missing|surplus|different)")
_COPYING = ("loading", "resyncing")
_SWITCHED_OFF = ("paused", "not installed")


class Untrue(AssertionError):
    """The product said something that is not so."""


def expect(truth, complaint):
    if not truth:
        raise Untrue(complaint)


def difference(found, wanted):
    """Describe how two collections of rows differ. None if they do not."""
    found, wanted = Counter(found), Counter(wanted)
    surplus, missing = list(found - wanted)[:5], list(wanted - found)[:5]
    return f"surplus {surplus}, missing {missing}" if found != wanted else None


@dataclass(frozen=True)
class Words:
    """What the command, the page and the sensor say at one moment."""

    document: dict
    page: str
    due: set[str] | None
    groups: dict[str, list[str]]

    @classmethod
    def read(cls, link):
        readers = product.status_document, product.front_page, product.due_tables, product.groups
        with product.one_moment():
            return cls(*(read(link) for read in readers))

    @property
    def tables(self):
        return {table["table"]: table for table in self.document["tables"]}

    @property
    def all_is_well(self):
        return "All is well" in self.page

    def is_ok(self, name):
        return self.tables[name]["state"] == "ok" and not self.tables[name]["needs_attention"]

    def is_delivered(self, name):
        return self.is_ok(name) and self.tables[name]["waiting"] == 0

    def is_idle(self, name):
        """Whether nothing is under way for the table, and no run would start for it."""
        return self.is_delivered(name) and not self.tables[name]["chunks"] and self.due == set()

    def cause(self, name):
        table = self.tables[name]
        error = table["last_error"] if table["state"] == "failing" else None
        return table["problem"] or (error and error["error"]) or " ".join(self.document["errors"])

    def badge(self, name):
        """Return the colour and the title of the table's state on the page."""
        rows = {html.unescape(label): badge for label, *badge in _PAGE_ROW.findall(self.page)}
        return rows[name]

    def describe(self, name):
        table = self.tables[name]
        return (
            f"Of {name}, status says {table['state']!r} with {table['waiting']} waiting and "
            f"needs_attention {table['needs_attention']}, the page says {self.badge(name)[1]!r}, "
            f"and the sensor would drain {self.due and sorted(self.due)}. {self.cause(name)}"
        )


def check_words(link, target, compare, *, stuck=(), blind=()):
    """Read the product's words, raise `Untrue` if they are wrong, and return them.

    Nothing may write to either database meanwhile.

    :param compare: takes a table's name, and says how its copy is wrong, if it is
    :param stuck: tables that the latest drain failed to deliver
    :param blind: tables damaged in a way that, as the manual says, only `verify` finds
    """
    words = Words.read(link)
    for name in words.tables:
        if words.is_delivered(name) and name not in blind:
            wrong = compare(name)
            expect(not wrong, f"It is ok, but differs: {wrong}. {words.describe(name)}")
        _check_page(words, name)
        _check_sensor(words, name)
    for name in stuck:
        _check_stuck(words, name)
    if words.document["needs_attention"]:
        expect(not words.all_is_well, "The page says all is well, and status exits 1.")
    if all(map(words.is_ok, words.tables)) and not words.document["needs_attention"]:
        expect(words.all_is_well, "The page has a problem that status does not have.")
    if all(map(words.is_idle, words.tables)):
        if target.dialect == "delta":
            tables = link.target.catalog.tables_starting(Name(target.schema, "repl_"))
        else:
            tables = [name for (name,) in target.run(_TABLES[target.dialect])]
        left = list(filter(_STAGING_TABLE.match, tables))
        expect(not left, f"Nothing is under way, but staging tables are left: {left}")
    return words


def _check_page(words, name):
    table, (colour, _) = words.tables[name], words.badge(name)
    if table["needs_attention"] or table["state"] not in ("ok", *_COPYING):
        fitting = ("bad", "warning")
    elif table["state"] in _COPYING:
        fitting = ("busy",)
    else:
        fitting = ("good", "busy") if table["chunks"] else ("good",)
    expect(colour in fitting, f"The page and status disagree. {words.describe(name)}")


def _check_sensor(words, name):
    table = words.tables[name]
    if words.due is None:
        expect(not words.is_ok(name), f"The sensor fails. {words.describe(name)}")
        return
    group = words.groups[name]
    # A group waits for a table that is being copied or is paused, and says so.
    waits = any(words.tables[each]["state"] in (*_COPYING, "paused") for each in group)
    has_work = table["state"] in ("gap", "failing") or (words.is_ok(name) and table["waiting"])
    if has_work and not waits:
        expect(words.due.intersection(group), f"No run would start. {words.describe(name)}")


def _check_stuck(words, name):
    group = [words.tables[each] for each in words.groups[name]]
    told = any(each["needs_attention"] or each["state"] in _SWITCHED_OFF for each in group)
    explained = any(words.cause(each["table"]) for each in group)
    quiet = words.is_ok(name) and words.tables[name]["waiting"]
    expect(
        told and explained and not quiet and not words.all_is_well,
        f"It is stuck, and that is not said. {words.describe(name)}",
    )


def check_verify(link, name, compare, *, repair=False):
    """Verify a table, raise `Untrue` if the result is wrong, and return how it ended."""
    ended = product.command(link, "verify", f"--table={name}", *(["--repair"] if repair else []))
    result, wrong = ended.out.partition("\n")[0], compare(name)
    is_whole = not re.search(r" [1-9][\d,]* left out", result)
    claimed = result.endswith(" equal") or (is_whole and re.search(r"(?<!not) repaired$", result))
    expect(not (claimed and wrong), f"Verify says {result!r}, but it differs: {wrong}")
    found = DIFFERENCES.search(result)
    expect(repair or wrong or not found, f"Verify says {result!r} of equal tables.")
    return ended
