"""Reading and moving the positions of sequences. A database's module `counters` offers `of`."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence

from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.cutover import Counter


class Counters(ABC):
    """The application's sequences. Those of our own captures are never among them."""

    @abstractmethod
    def find(self, schemas: Collection[str]) -> list[Counter]:
        """List the sequences in these schemas, and any other that fills a column there."""

    def advise_on_finding(self, schema: str) -> Advice | None:
        """Say why `find` may miss some."""
        return None

    @abstractmethod
    def positions(self, counters: Sequence[Counter]) -> dict[Counter, int]:
        """Return the first value of each that nobody has drawn, and no session has in its cache."""

    @abstractmethod
    def advise(self, counter: Counter) -> Advice | None:
        """Say what keeps this account from advancing it, or from writing the column it fills."""

    @abstractmethod
    def advance(self, counter: Counter, position: int) -> None:
        """Make every session go on from here. Only one that cycles is ever moved backwards."""
