"""A source's logs of changes: a snapshot of them, and its acknowledgement."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Any, ClassVar

from airflow_provider_repl.model.capture import BacklogSize, Capture, Receipt
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.rows.batch import RowBatch


class ChangeLog(ABC):
    """All that a drain needs of a source. It reads inside `snapshot`, and acknowledges after it."""

    sorts_changes: ClassVar[bool] = False
    """Whether `changes` come in the key's order, where the key is enforced and exact."""

    @abstractmethod
    def backlog(self, capture: Capture, limit: int) -> BacklogSize:
        """Count waiting changes, stopping at `limit`."""

    @abstractmethod
    def snapshot(
        self, tables: Sequence[Name], *, for_rows: bool = True
    ) -> AbstractContextManager[None]:
        """Make all reads inside see one instant, at which no DDL on these tables is under way.

        :param for_rows: if False, only their logs will be read, so DDL need not be kept out
        """

    def make_durable(self, table: Name) -> None:  # noqa: B027
        """See to it that a crash cannot undo any commit that the last snapshot saw.

        :param table: any that is captured
        """

    @abstractmethod
    def changes(self, extract: Extract, capture: Capture, resync: str | None) -> Iterator[RowBatch]:
        """Stream the current rows of the logged keys, and those kept for `resync`.

        A line holds `extract.columns`, then a flag: NULL, or 1 for a key that is gone, whose
        other columns are NULL. A row outside `where` is gone; a key not owned gives no line.
        Unless the key is enforced and exact, a gone line may be sent for every logged key,
        followed or preceded by each row that the source finds equal to it, once.

        For a history, a line holds one logged image, then `mapping.AUDIT_COLUMNS`, then NULL if
        the image is complete. If not, that field lists the places, in `extract.columns` followed by
        `extract.former`, of the columns whose value the line lacks, with blanks between them.
        The names of its `stray_columns` may follow, after a semicolon.
        """

    @abstractmethod
    def has_incomplete_images(self, extract: Extract) -> bool:
        """Whether `changes` would give a history such a line."""

    def stray_columns(self, extract: Extract) -> list[str]:
        """Name the columns that have values in a history's log, and that no drain has seen."""
        return []

    @abstractmethod
    def seen(self, capture: Capture) -> Any:
        """Note which log rows this snapshot sees, in bounded memory."""

    @abstractmethod
    def waiting_keys(self, extract: Extract, mark: str | None = None) -> Iterator[RowBatch]:
        """Stream the keys in the log, and those that were kept under this mark."""

    @abstractmethod
    def kept_keys(self, extract: Extract, start: datetime, end: datetime) -> Iterator[RowBatch]:
        """Stream the keys of delivered changes captured in this window, both ends included."""

    @abstractmethod
    def enqueue(self, extract: Extract, keys: Iterable[RowBatch]) -> None:
        """Log keys as if their rows had changed."""

    @abstractmethod
    def next_order(self, capture: Capture) -> int:
        """Draw a number from the sequence that orders a history's log."""

    @abstractmethod
    def await_writers(self, capture: Capture) -> None:
        """Wait until the transactions that have written to the log by now have ended.

        :raises LockTimeout: if one goes on for long
        """

    @abstractmethod
    def oldest_kept(self, capture: Capture) -> datetime | None:
        """Return when the oldest delivered row that is still kept was captured."""

    @abstractmethod
    def acknowledge(self, receipts: Mapping[str, Receipt], token: str | None) -> list[str]:
        """Remove exactly the log rows that were delivered; return the ids for which we did.

        Each log's token becomes `token` in the same transaction. If it has moved on, another drain
        has acknowledged since our snapshot, or another target has claimed the log. Whatever is left
        is then not ours to remove.
        """

    @abstractmethod
    def claim(self, capture: Capture, token: str, *, force: bool) -> bool:
        """Give a log this token. Unless forced, only if it still has the one in `capture`."""
