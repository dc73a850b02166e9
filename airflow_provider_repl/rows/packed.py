"""Rows in a database's own binary form, which only another of its kind can read."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from tempfile import SpooledTemporaryFile
from typing import IO

from airflow_provider_repl.errors import no_room
from airflow_provider_repl.rows.batch import BATCH_BYTES


@contextmanager
def packed(blocks: Iterable[bytes]) -> Iterator[Iterator[bytes]]:
    """Hold blocks of whole rows on the worker, so that the source never waits for the target."""
    file = SpooledTemporaryFile(max_size=BATCH_BYTES)  # noqa: SIM115
    try:
        sizes = [_add(file, block) for block in blocks]
        file.seek(0)
        yield map(file.read, sizes)
    finally:
        with suppress(OSError):  # closing tries a failed write again
            file.close()


def _add(file: IO[bytes], block: bytes) -> int:
    try:
        file.write(block)
        file.flush()
    except OSError as error:
        raise no_room(error.strerror) from None
    return len(block)
