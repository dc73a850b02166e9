"""Keeps track of the rows that the target would not take."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from airflow_provider_repl.databases.store import Store
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.records import MOST_REJECTED, Rejection
from airflow_provider_repl.model.words import counted

log = logging.getLogger(__name__)


@dataclass
class Quarantine:
    """What one transaction puts into a table's quarantine, and what it takes out."""

    table_id: str
    label: str
    held: Mapping[str, Rejection] = field(default_factory=dict)
    """In quarantine already, by key digest."""
    left_out: Sequence[Rejection] = ()
    """Of those, the rows that a copy which is being published lacks."""
    found: dict[str, Rejection] = field(default_factory=dict)
    retried: set[str] = field(default_factory=set)
    """Held rows that were read again. They leave the quarantine, unless they are found again."""
    _reworded: list[Rejection] = field(default_factory=list)

    def add(self, rejection: Rejection) -> None:
        held = self.held.get(rejection.key_digest)
        if held and held.image is not None:
            # It stays as it was first stored, and does not count against the limit again.
            self.retried.discard(held.key_digest)
            if (held.column, held.reason) != (rejection.column, rejection.reason):
                self._reworded.append(replace(rejection, image=held.image))
            return
        self.found[rejection.key_digest] = rejection
        if len(self.found) > MOST_REJECTED:
            raise PermanentError(
                f"{self.label}: the target rejects more than {MOST_REJECTED:,} rows at once, the "
                f"last for column {rejection.column}: {rejection.reason}. "
                "Correct the target's column."
            )

    def unwritten(self) -> list[Rejection]:
        """Return the rows of the source that this transaction does not write."""
        unchanged = (each for each in self.left_out if each.key_digest not in self.retried)
        return [*self.found.values(), *unchanged]

    def save(self, store: Store, resync: str | None = None) -> None:
        store.release(self.table_id, self.retried)
        store.quarantine(self.table_id, [*self.found.values(), *self._reworded], resync)
        if self.found:
            rows = counted(len(self.found), "row")
            log.warning("%s: %s set aside; see `status`", self.label, rows)
