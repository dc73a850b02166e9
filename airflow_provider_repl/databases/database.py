"""What a source and a target have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext

from airflow_provider_repl.databases.catalog import Catalog
from airflow_provider_repl.databases.reader import Reader
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.catalog import Name


class Database(ABC):
    """One connection to one database, for one thread."""

    name: str
    """What messages call it."""
    schema: str
    catalog: Catalog
    reader: Reader

    @abstractmethod
    def transaction(self) -> AbstractContextManager[None]:
        """Make the calls inside one transaction. Outside it, each commits by itself."""

    def reading(self, table: Name) -> AbstractContextManager[None]:
        """Read one table inside, for however long, without holding up an application."""
        return nullcontext()

    def advise_on_server(self, units: Mapping[str, Sequence[Name]]) -> list[Advice]:
        """Report settings that suit the pipeline badly. `units` has the tables of each drain."""
        return []

    @abstractmethod
    def cancel(self) -> None:
        """Stop the running statement. Safe in another thread or a signal handler."""

    @abstractmethod
    def close(self) -> None: ...
