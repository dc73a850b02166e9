"""Results go to standard output. Progress, warnings and errors go to standard error."""

import logging
import sys
from typing import TextIO

from rich.console import Console, RenderableType
from rich.text import Text

_PACKAGE = "airflow_provider_repl"
# These tell of waits, DDL and batches, which no result shows.
_WORTH_TELLING = ("table.locking", "table.ddl", "archive", "cutover")
_STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold"}
_UNBOUNDED = 10_000


class Terminal(logging.Handler):
    """Prints a command's results, and the engine's log."""

    def __init__(self) -> None:
        super().__init__()
        self.out, self.err = _console(sys.stdout), _console(sys.stderr)

    def say(self, line: object) -> None:
        self.out.print(line if isinstance(line, Text) else str(line), soft_wrap=True)

    def show(self, picture: RenderableType) -> None:
        self.out.print(picture)

    def write(self, document: str) -> None:
        """Print a file's contents, exactly and in UTF-8 whatever the locale."""
        self.out.file.flush()
        self.out.file.buffer.write(document.encode())  # type: ignore[attr-defined]
        self.out.file.flush()

    def tell(self, line: object, severity: str | None = None) -> None:
        self.err.print(graded(severity, line) if severity else str(line), soft_wrap=True)

    def take_over_logging(self, *, verbose: bool, quiet: bool) -> None:
        logging.basicConfig(handlers=[self], level=logging.ERROR, force=True)
        if verbose:
            logging.getLogger(_PACKAGE).setLevel(logging.INFO)
        elif not quiet:
            logging.getLogger(_PACKAGE).setLevel(logging.WARNING)
            for module in _WORTH_TELLING:
                logging.getLogger(f"{_PACKAGE}.replication.{module}").setLevel(logging.INFO)

    def emit(self, record: logging.LogRecord) -> None:
        severity = "error" if record.levelno >= logging.ERROR else "warning"
        self.tell(record.getMessage(), severity if record.levelno > logging.INFO else None)


def graded(severity: str, line: object) -> Text:
    return Text.assemble((f"{severity}: ", _STYLES[severity]), str(line))


class _Console(Console):
    """Lets a closed pipe end the command as it ends any other."""

    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


def _console(file: TextIO) -> Console:
    """Names and values are never markup, and a pipe has no width to wrap at."""
    width = None if file.isatty() else _UNBOUNDED
    return _Console(file=file, width=width, markup=False, emoji=False, highlight=False)
