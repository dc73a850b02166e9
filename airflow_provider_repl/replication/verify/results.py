"""What a verify found, what it covered, and the words for both."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from airflow_provider_repl.errors import spell_key
from airflow_provider_repl.model.state import now
from airflow_provider_repl.model.words import counted
from airflow_provider_repl.pipeline import Table

LISTED = 1000


class Fault(StrEnum):
    """How the target differs under one key."""

    MISSING = "missing"
    SURPLUS = "surplus"
    DIFFERENT = "different"


class Omission(StrEnum):
    """Why rows were left out. `verify --json` prints these codes."""

    WAITING = "waiting"
    KEPT_DELETES = "kept_deletes"
    NOT_OWNED_ON_SOURCE = "not_owned_on_source"
    NOT_OWNED_ON_TARGET = "not_owned_on_target"


_OMISSIONS = {
    Omission.WAITING: "whose changes wait in the log; drain, and verify again",
    Omission.KEPT_DELETES: "that only the target has, as `deletes` keeps deleted rows",
    Omission.NOT_OWNED_ON_SOURCE: "on the source, outside `owns`",
    Omission.NOT_OWNED_ON_TARGET: "on the target, outside `owns`",
}


@dataclass(frozen=True)
class Difference:
    """A key under which the two sides do not have the same rows."""

    fault: Fault
    key: dict[str, str | None]
    columns: tuple[str, ...] = ()

    def __str__(self) -> str:
        key = spell_key(self.key.items())
        return f"{self.fault} ({key})" + (f": {', '.join(self.columns)}" if self.columns else "")


@dataclass
class Verification:
    """The result of one table's verify."""

    table: Table
    rows: int = 0
    """On the source, within `where` and `owns`."""
    counts: Counter[Fault] = field(default_factory=Counter)
    differences: list[Difference] = field(default_factory=list)
    """The first `LISTED` that were found, whether or not they were then repaired."""
    unrepaired: int | None = None
    """After a repair: the rows that still differ, or are in quarantine."""
    target_rows: int = 0
    """On the target, within `origin` and `owns`, and not flagged as deleted."""
    compared: int = 0
    """Of `rows`."""
    omissions: Counter[Omission] = field(default_factory=Counter)
    caveat: str | None = None
    """Why the result does not vouch for the table as a whole."""
    repaired: int = 0
    """The differences that a second comparison found to be gone."""
    remaining: list[Difference] = field(default_factory=list)
    """The first `LISTED` of `unrepaired`."""
    quarantined: int = 0
    """After a repair."""
    checksums: tuple[str, str] | None = None
    """Of the source's `rows` and of `target_rows`, as first read. Only equal ones mean anything."""
    started_at: datetime = field(default_factory=now)
    ended_at: datetime = field(default_factory=now)

    @property
    def total(self) -> int:
        return self.counts.total()

    @property
    def differing(self) -> int:
        """How many differences are known to be there now."""
        return self.total if self.unrepaired is None else self.unrepaired

    @property
    def left_out(self) -> int:
        return self.omissions.total()

    @property
    def complete(self) -> bool:
        return not (self.left_out or self.caveat)

    def failure(self, *, strict: bool) -> str | None:
        """Say why this result fails a verify, and what to do."""
        if self.unrepaired:
            return " ".join(self._remedies())
        if self.differing and self.caveat:
            return "No repair is possible until the table drains again."
        if self.differing:
            return "To mend the differences, verify again with repair (--repair)."
        if strict and not self.complete:
            return "A strict verify fails unless it vouches for every row."
        return None

    def _remedies(self) -> Iterator[str]:
        if self.quarantined:
            yield "`airflow-repl status` says why the target rejects the rows in quarantine."
        if self.differing > self.quarantined and self.table.capture == "compare":
            yield "Rows that the application has changed again since the repair count as differing."
        if self.differing > self.quarantined:
            columns = dict.fromkeys(name for each in self.remaining for name in each.columns)
            where = f" in {', '.join(columns)}" if columns else ""
            yield (
                f"Rows that were sent again still differ{where}, so something on the target "
                "changes or skips what is written. `airflow-repl check` names its triggers and "
                "computed columns. Switch that off or `exclude` the column, and repair again."
            )

    def __str__(self) -> str:
        if self.table.mode == "history":
            return f"{self.table.label}: not compared{self._after_retry()}"
        rows = counted(self.rows, "row")
        return (
            f"{self.table.label}: {rows} on the source, {self.target_rows:,} on the "
            f"target; {self.compared:,} compared, {self.left_out:,} left out; {self._verdict()}"
        )

    def _after_retry(self) -> str:
        return "" if self.unrepaired is None else f"; drained, {self.quarantined:,} in quarantine"

    def _verdict(self) -> str:
        found = ", ".join(f"{count:,} {fault}" for fault, count in self.counts.items())
        if self.unrepaired is not None and (found or self.unrepaired):
            outcome = f"{self.repaired:,} repaired"
            outcome += f", {self.unrepaired:,} not repaired" if self.unrepaired else ""
            outcome += f" ({self.quarantined:,} in quarantine)" if self.quarantined else ""
            return f"{found}; {outcome}" if found else outcome
        if found or self.complete:
            return found or "equal"
        return "no difference among those compared" if self.compared else "nothing to go by"

    def details(self) -> Iterator[str]:
        """The lines that belong under the summary."""
        yield from _listed("", self.differences, self.total)
        if self.remaining:
            yield from _listed("still ", self.remaining, self.differing)
        for omission, count in (+self.omissions).items():
            yield f"left out: {count:,} {_OMISSIONS[omission]}"
        if self.caveat:
            yield self.caveat
        if self.differing and self.table.capture == "compare":
            yield "it has no log, so rows that have changed since the last drain count as differing"
        if limits := self.limits():
            yield f"covers only {'; '.join(limits)}"

    def limits(self) -> list[str]:
        """Say how the pipeline narrows what should be equal."""
        table = self.table
        left_out = [*table.exclude, *(name for name, how in table.mask.items() if how == "redact")]
        limits = {
            "the source's rows that match `where`": table.where,
            "the target's rows of this `origin`": table.origin,
            f"the columns {', '.join(table.columns)}": table.columns,
            f"the columns other than {', '.join(left_out)}": left_out,
        }
        return [words for words, is_set in limits.items() if is_set and table.mode == "mirror"]


def _listed(prefix: str, differences: list[Difference], total: int) -> Iterator[str]:
    yield from (f"{prefix}{difference}" for difference in differences)
    if unlisted := total - len(differences):
        yield f"and {unlisted:,} more: only the first {len(differences):,} are listed"
