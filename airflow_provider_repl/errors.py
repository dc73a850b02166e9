"""Errors, sorted by what the caller should do about them."""

import re
from collections.abc import Iterable, Mapping, Sequence


def spell_key(key: Iterable[tuple[str, object]]) -> str:
    """Name a row in a message: `id=7, site=east`. A byte that is no character is in hex."""
    text = ", ".join(f"{name}={value}" for name, value in key)
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def cause_and_remedy(message: object) -> tuple[str, str]:
    """Split a message after its first sentence. A server's "..." does not end one."""
    cause, *remedy = re.split(r"(?<!\.\.)\. ", str(message), maxsplit=1)
    return cause.removesuffix("."), "".join(remedy)


class ReplError(Exception):
    """Base of every error raised on purpose. The message names the cause and the remedy."""


class PipelineError(ReplError):
    """The pipeline, or what was asked of it, is wrong."""


class TransientError(ReplError):
    """Trying again later may work: an outage, a deadlock, a timeout."""


class LockTimeout(TransientError):
    """Some session held a lock for longer than we wait."""


class Busy(TransientError):
    """Another worker is writing this table."""


class Resyncing(Busy):
    """The table waits for a load or resync that is under way."""


class PermanentError(ReplError):
    """Trying again changes nothing until a person has acted."""


class NotInstalled(PermanentError):
    """The table has no capture yet, or no state on this target."""


class NeedsResync(PermanentError):
    """The log alone cannot bring these tables up to date.

    :param reasons: why, by table label
    :param automatic: whether the pipeline allows a resync that no person started
    """

    def __init__(self, reasons: Mapping[str, str], *, automatic: bool) -> None:
        found = "; ".join(f"{table}: {reason}" for table, reason in reasons.items())
        super().__init__(f"{found}. A resync copies the table again and mends this.")
        self.reasons = dict(reasons)
        self.automatic = automatic


class WouldCascade(PermanentError):
    """Deleting a row would take with it a child that must stay."""


_BY_CONSTRAINT = re.compile("constraint|unique index|foreign key|cannot be NULL")
_LOOSENED = (
    " If the source has dropped or loosened that constraint, `airflow-repl schema` prints the "
    "statement that drops the target's."
)


class BadRow(PermanentError):
    """The target cannot take a row as it is. `reason` never quotes the row's values."""

    def __init__(
        self,
        reason: str,
        *,
        column: str | None = None,
        constraint: str | None = None,
        table: str | None = None,
        key: Sequence[tuple[str, str | None]] = (),
    ) -> None:
        place = [
            f"table {table}" if table else "",
            f"key ({spell_key(key)})" if key else "",
            f"column {column}" if column else "",
        ]
        where = ", ".join(filter(None, place))
        remedy = ". Correct the row or the target's table, or set on_bad_row: quarantine."
        self.located = f"{where}: {reason}" if where else reason
        loosened = _LOOSENED if table and _BY_CONSTRAINT.search(reason) else ""
        super().__init__(self.located + (remedy if key else loosened and ".") + loosened)
        self.reason = reason
        self.column = column
        self.constraint = constraint
        self.table = table
        self.key = tuple(key)


class Paused(PermanentError):
    """Capture is switched off, so the log no longer tells the whole story."""

    def __init__(self, table: str, why: str) -> None:
        super().__init__(f"{table}: capture is paused ({why}). Run `airflow-repl resume`.")


def no_room(cause: str | None) -> TransientError:
    return TransientError(
        f"The worker cannot write a temporary file: {cause}. "
        "Free some space, or point TMPDIR elsewhere."
    )


class CutOver(PermanentError):
    """The application writes the target, or is about to, so the pipeline must not."""
