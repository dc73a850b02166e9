"""This project, on its default settings."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.command import ready_command
from benchmarks.contestants.base import Contestant, Kind
from benchmarks.replica import Replica
from benchmarks.report import PRODUCT


class Product(Contestant):
    """`airflow-repl drain`, less its imports. Connecting, checks and emptying the log all count."""

    name = PRODUCT
    kind = Kind.PRODUCT

    def install(self) -> None:
        self._replica = Replica.of(self.pair)
        self._replica.install()

    def prepare(self) -> None:
        folder = self.cleanup.enter_context(TemporaryDirectory(prefix="repl-command-"))
        file = str(self._replica.save(Path(folder)))
        environment = self._replica.environment | {"AIRFLOW_HOME": folder}
        self._run = self.cleanup.enter_context(
            ready_command("drain", file, environment=environment)
        )

    def deliver(self) -> None:
        self._run()
