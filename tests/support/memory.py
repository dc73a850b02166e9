"""Keeps the shared servers' files in memory: making and dropping them is much of a short test."""

import shutil
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

MEMORY = Path("/dev/shm")
ROOM = 8 * 2**30


@contextmanager
def started_in_memory(server_in):
    """Run `server_in(folder)` for the length of a block. The disk serves if memory is short."""
    roomy = MEMORY.is_dir() and shutil.disk_usage(MEMORY).free > ROOM
    parent = str(MEMORY) if roomy else tempfile.gettempdir()
    with ExitStack() as stack:
        # Root's PostgreSQL moves to a temporary folder of its own.
        with mock.patch.object(tempfile, "tempdir", parent):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="repl-test-")))
            (folder / "server").mkdir()
            server = stack.enter_context(server_in(folder / "server"))
        yield server
