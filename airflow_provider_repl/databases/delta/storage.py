"""Files in a folder or an object store, and the errors that reaching them can give."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
from deltalake import DeltaTable
from deltalake.exceptions import CommitFailedError, DeltaError, TableNotFoundError
from deltalake.fs import DeltaStorageHandler
from pyarrow.fs import FileSelector, FileType

from airflow_provider_repl.databases.delta.location import Location
from airflow_provider_repl.errors import Busy, PermanentError, ReplError, TransientError

_REFUSED = re.compile(
    r"AccessDenied|InvalidAccessKeyId|SignatureDoesNotMatch|NoSuchBucket|40[13] (Forb|Unauth)"
    r"|Permission denied|necessary privileges|Not a directory|Invalid (table location|URL)"
)
_UNREACHED = re.compile(
    r"(?i)error sending request|timed? ?out|object ?store|\b5\d\d [A-Z]|os error"
)
_CLEANED_UP = re.compile(r"Start version \d+ is not available")
_PATIENCE = {"max_retries": "3", "retry_timeout": "30s"}
"""Airflow's retries carry a task through an outage, so the client need not."""


def log_path(version: int) -> str:
    return f"_delta_log/{version:020d}.json"


class Storage:
    """One folder, and all below it."""

    def __init__(self, name: str, location: Location, path: str = "") -> None:
        self.name, self.location, self.path = name, location, path
        self.uri = f"{location.uri.rstrip('/')}/{path}".rstrip("/")
        self.options = {} if location.is_folder else _PATIENCE | dict(location.options)
        self._opened: tuple[DeltaTable, int, bytes | None] | None = None

    def __truediv__(self, part: str) -> "Storage":
        return Storage(self.name, self.location, f"{self.path}/{part}".lstrip("/"))

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except (DeltaError, OSError) as error:
            raise self._sort(error) from None

    def _sort(self, error: Exception) -> ReplError:
        is_outrun = isinstance(error, CommitFailedError) or _CLEANED_UP.search(str(error))
        if is_outrun and not _UNREACHED.search(str(error)):
            return Busy(f"Another writer has just changed {self.path}. Try again.")
        message = " ".join(re.sub(r"\x1b\[\d+m|↳|<\?xml.*?\?>", "", str(error)).split())
        for secret in self.location.secrets:
            message = message.replace(secret, "***")
        message = f"{self.name}: {message[:600].removesuffix('.')}"
        if _REFUSED.search(str(error)):
            return PermanentError(f"{message}. Correct the Connection, or its rights on the store.")
        if isinstance(error, OSError) or _UNREACHED.search(str(error)):
            return TransientError(message)
        return PermanentError(message)

    def table(self) -> DeltaTable | None:
        """Open the Delta table that this folder is, at its latest version."""
        if self._is_absent:
            return None
        # Opening reads a checkpoint and up to ten commits, and we are asked time and again.
        if self._opened:
            table, version, commit = self._opened
            is_latest = table.version() == version and self.read(log_path(version + 1)) is None
            if is_latest and commit and self.read(log_path(version)) == commit:
                return table
        with self.errors(), suppress(TableNotFoundError):
            table = DeltaTable(self.uri, storage_options=self.options)
            self._opened = table, table.version(), self.read(log_path(table.version()))
            return table
        return None

    @property
    def _is_absent(self) -> bool:
        """deltalake cannot so much as look into a local folder that is not there."""
        return self.location.is_folder and not Path(self.uri).is_dir()

    @cached_property
    def _handler(self) -> Any:
        return DeltaStorageHandler(self.uri, self.options)

    def names(self, folder: str = "", *, folders: bool = False, deep: bool = False) -> list[str]:
        """List the files in a folder, or else its folders, by their paths from it."""
        if self._is_absent:
            return []
        selector = FileSelector(folder, allow_not_found=True, recursive=deep)
        with self.errors():
            found = self._handler.get_file_info_selector(selector)
        wanted = FileType.Directory if folders else FileType.File
        return sorted(e.path.removeprefix(folder).strip("/") for e in found if e.type == wanted)

    def has(self, path: str) -> bool:
        with self.errors(), suppress(FileNotFoundError), self.open(path):
            return True
        return False

    def read(self, path: str) -> bytes | None:
        with self.errors(), suppress(FileNotFoundError):
            if not self._is_absent:
                with self.open(path) as file:
                    return bytes(file.read())
        return None

    def open(self, path: str) -> pa.NativeFile:
        """Call it, and read, inside `errors`."""
        if self.location.is_folder:
            return pa.OSFile(str(Path(self.uri, path)))
        return self._handler.open_input_file(path)

    def write(self, path: str, content: bytes | pa.Buffer) -> None:
        """Others see all of it or none."""
        with self.errors():
            if self.location.is_folder:
                Path(self.uri).mkdir(parents=True, exist_ok=True)
            # pyarrow's wrapper would hand the stream a Buffer, and it takes only bytes.
            with closing(self._handler._handler.open_output_stream(path)) as file:
                file.write(bytes(content))
        self.flush([path])

    def copy(self, path: str, into: "Storage", new_path: str) -> None:
        with self.errors(), self.open(path) as file:
            content = file.read()
        into.write(new_path, content)

    def flush(self, paths: Iterable[str]) -> None:
        """An object store has a file safe once it has answered. A folder must be told to."""
        if not self.location.is_folder:
            return
        files = [Path(self.uri, path) for path in paths]
        with self.errors():
            for each in {*files, *(file.parent for file in files)}:
                with suppress(FileNotFoundError):  # another worker has replaced it
                    descriptor = os.open(each, os.O_RDONLY)
                    try:
                        os.fsync(descriptor)
                    finally:
                        os.close(descriptor)

    def delete(self, *paths: str) -> None:
        for path in paths:
            with self.errors(), suppress(FileNotFoundError):
                self._handler.delete_file(path)

    def delete_all(self) -> None:
        self.delete(*self.names(deep=True))
        if self.location.is_folder:
            for folder, _, _ in os.walk(self.uri, topdown=False):
                with suppress(OSError):  # another worker has just written there
                    Path(folder).rmdir()
