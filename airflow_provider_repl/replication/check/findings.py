"""What `check` has to say."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from airflow_provider_repl.errors import ReplError, cause_and_remedy
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.catalog import Name


class Severity(StrEnum):
    """Worst first."""

    ERROR = "error"  # install would refuse, or ordinary changes could never be delivered
    WARNING = "warning"  # some data or some event would stop the table, or go unseen
    NOTE = "note"  # it works, in a way that is worth knowing


@dataclass(frozen=True)
class Finding:
    """One thing that `check` found, in one table or in several."""

    severity: Severity
    table: str | None
    """Its label, or theirs with commas; None if the finding is about the whole pipeline."""
    problem: str
    remedy: str
    gist: str = field(default="", compare=False)
    """The problem in words that fit any table, if `problem` does not."""
    about: str = field(default="", compare=False)
    """What follows the gist in this table, such as its columns."""
    needs_adopt: bool = field(default=False, compare=False)
    """Install refuses the table, unless it is told to take over its rows."""

    @classmethod
    def naming(
        cls, severity: Severity, table: str, gist: str, about: str, remedy: str
    ) -> "Finding":
        return cls(severity, table, f"{gist} {about}", remedy, gist, about)

    @classmethod
    def advised(cls, advice: Advice, table: str) -> "Finding":
        mild = Severity.NOTE if advice.harmless else Severity.WARNING
        severity = Severity.ERROR if advice.blocking else mild
        if advice.about:
            return cls.naming(severity, table, advice.problem, advice.about, advice.remedy)
        return cls(severity, None if advice.general else table, advice.problem, advice.remedy)

    @classmethod
    def of(
        cls, error: ReplError | str, table: str | None, severity: Severity = Severity.ERROR
    ) -> "Finding":
        """Read one of our messages, which give the cause and then the remedy."""
        problem, remedy = cause_and_remedy(str(error).removeprefix(f"{table}: "))
        return cls(severity, table, problem, remedy)

    def generalized(self, name: Name, words: str) -> "Finding":
        """Let it merge with findings that differ from it only in the name of their table."""
        gist, count = re.subn(rf"(?<![\w.]){re.escape(str(name))}(?!\w)", words, self.problem)
        return replace(self, gist=gist) if count and not self.gist else self

    @property
    def subject(self) -> str:
        return f"{self.table}: {self.problem}." if self.table else f"{self.problem}."

    def __str__(self) -> str:
        return f"{self.severity}: {self.subject} {self.remedy}".rstrip()


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """Say once what holds for many tables, and put the worst first."""
    alike: dict[object, list[Finding]] = defaultdict(list)
    for each in dict.fromkeys(findings):
        kind = each.gist or (each.problem, each.remedy)
        alike[each.severity, each.table is None, kind].append(each)
    return sorted(map(_as_one, alike.values()), key=lambda f: list(Severity).index(f.severity))


def _as_one(findings: Sequence[Finding]) -> Finding:
    first, tables = findings[0], _joined(", ", (each.table or "" for each in findings))
    if all(each.problem == first.problem for each in findings):
        problem = first.problem
    elif first.about and tables == first.table:
        problem = f"{first.gist} {_joined(', ', (each.about for each in findings))}"
    elif first.about:
        problem = f"{first.gist} {_joined('; ', (f'{f.about} of {f.table}' for f in findings))}"
    else:
        problem = first.gist
    remedy = _joined(" ", (each.remedy for each in findings))
    return replace(first, table=tables or None, problem=problem, remedy=remedy)


def _joined(separator: str, texts: Iterable[str]) -> str:
    return separator.join(dict.fromkeys(texts))


def conclusion(findings: Sequence[Finding]) -> str:
    """Say in one sentence what the findings mean for an install."""
    severities = {finding.severity for finding in findings}
    if Severity.ERROR in severities:
        return "Mend the errors first."
    if filled := ", ".join(f.table or "" for f in findings if f.needs_adopt):
        return f"Install will refuse {filled}, unless it may adopt the target's rows."
    if Severity.WARNING in severities:
        return "Read the warnings: each can stop a table, or let it differ unseen."
    return "Nothing stands in the way."
