"""Holds lines on the worker, so that the source never waits for the target."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from tempfile import SpooledTemporaryFile
from threading import Lock
from typing import IO

from airflow_provider_repl.errors import no_room
from airflow_provider_repl.rows.batch import BATCH_BYTES, RowBatch
from airflow_provider_repl.rows.long_row import LONG_BYTES, LongRow


class Spool:
    """Can be read any number of times. One thread may take lines while another adds them."""

    def __init__(self, file: IO[bytes]) -> None:
        self.lines = 0
        """How many were ever added."""
        self.taken = 0
        """In bytes."""
        self._file = file
        self._end = 0
        self._turn = Lock()

    @property
    def size(self) -> int:
        """The bytes that have not been taken."""
        return self._end - self.taken

    def __iter__(self) -> Iterator[RowBatch]:
        offset = self.taken
        while batch := self._read(offset, BATCH_BYTES):
            offset += batch.size
            yield batch

    def add(self, batch: RowBatch) -> None:
        with self._turn:
            try:
                self._file.seek(self._end)
                for block in batch.blocks():
                    self._file.write(block)
                self._file.flush()
            except OSError as error:
                raise no_room(error.strerror) from None
            self._end += batch.size
        self.lines += len(batch)

    def take(self, size: int) -> RowBatch:
        """Remove about so many bytes from the front."""
        batch = self._read(self.taken, size)
        self.taken += batch.size
        return batch

    def _read(self, offset: int, size: int) -> RowBatch:
        with self._turn:
            self._file.seek(offset)
            text = self._file.read(size)
            if not text.endswith(b"\n"):
                text += self._file.readline(LONG_BYTES)
            if not text or b"\n" in text:
                return RowBatch(text[: text.rfind(b"\n") + 1])
            return LongRow(self._rest_of_line(text))

    def _rest_of_line(self, block: bytes) -> Iterator[bytes]:
        yield block
        while block and not block.endswith(b"\n"):
            yield (block := self._file.readline(BATCH_BYTES))


@contextmanager
def spooled(batches: Iterable[RowBatch] = ()) -> Iterator[Spool]:
    file = SpooledTemporaryFile(max_size=BATCH_BYTES)  # noqa: SIM115
    try:
        spool = Spool(file)
        for batch in batches:
            spool.add(batch)
        yield spool
    finally:
        with suppress(OSError):  # closing tries a failed write again
            file.close()
