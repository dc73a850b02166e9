"""The command in a new process, which makes its imports and then waits to be told to run."""

import importlib
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout

from airflow_provider_repl.cli import main
from airflow_provider_repl.errors import ReplError
from airflow_provider_repl.pipeline import load_pipeline

IMPORTS = (
    "airflow_provider_repl.cli.changes",
    "airflow_provider_repl.hooks.postgres",
    "airflow_provider_repl.databases.postgres.source",
    "airflow_provider_repl.databases.postgres.target",
)


@contextmanager
def ready_command(*arguments: str, environment: Mapping[str, str]) -> Iterator[Callable[[], None]]:
    """Give a function that lasts as long as the command's `main()`."""
    with subprocess.Popen(
        [sys.executable, "-m", __name__, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, **environment, "AIRFLOW__LOGGING__LOGGING_LEVEL": "ERROR"},
        text=True,
    ) as process:

        def expect(line: str) -> None:
            if process.stdout.readline() != f"{line}\n":
                raise ReplError(f"airflow-repl {arguments[0]} failed.")

        def run() -> None:
            print(file=process.stdin, flush=True)
            expect("0")

        expect("ready")
        yield run


def _serve() -> None:
    with redirect_stdout(sys.stderr):
        for module in IMPORTS:
            importlib.import_module(module)
        # Airflow imports some 250 modules more when it first looks up a Connection.
        hooks = importlib.import_module("airflow_provider_repl.hooks")
        hooks.open_link(load_pipeline(sys.argv[2]))
    print("ready", flush=True)
    if sys.stdin.readline():
        with redirect_stdout(sys.stderr):
            status = main(sys.argv[1:])
        print(status, flush=True)
        sys.stdin.read()  # its exit would take the processor from whatever is timed next


if __name__ == "__main__":
    _serve()
