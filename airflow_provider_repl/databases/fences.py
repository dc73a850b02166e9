"""Keeping writers out of a table that has moved. A database's module `fences` offers `of`."""

from collections.abc import Sequence

from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.cutover import Fence
from airflow_provider_repl.model.digest import digest

REFUSAL = "takes no more writes, as a cutover moves it to another database"
"""What a fence tells a writer, after the table's name."""


def pass_of(pipeline: str) -> str:
    """What a pipeline's sessions on its target show to a fence."""
    return digest(pipeline, 12)


class Fences:
    """Puts up and lifts fences. This base serves a database that is never a source, so has none.

    A method that runs DDL is one attempt, and may raise LockTimeout.
    """

    def find(self) -> list[Fence]:
        """List the fences of every pipeline, and those that are left half made or half lifted."""
        return []

    def advise(self, table: Name) -> Advice | None:
        """Say why this account may not put up or lift a table's fence."""
        return None

    def erect(self, fence: Fence, passing: str | None) -> None:
        """Refuse every write from now on, without reading any table to decide it.

        :param passing: the pipeline whose drains may still write
        """
        raise NotImplementedError

    def lift(self, fence: Fence) -> None:
        raise NotImplementedError

    def await_writers(self, tables: Sequence[Name]) -> None:
        """Wait, blocking nobody, until the transactions that have written these tables have ended.

        :raises LockTimeout: naming one that has not
        """
        raise NotImplementedError

    def await_upkeep(self, tables: Sequence[Name]) -> None:
        """Likewise for work that lets writers in but no change to triggers, as an index build."""

    def disabled_triggers(self, table: Name) -> dict[str, str]:
        """Name the application's that are off, each with the statement that turns it on."""
        return {}
