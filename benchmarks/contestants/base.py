"""What a contestant must do."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from enum import StrEnum

from benchmarks.bench import Pair


class Kind(StrEnum):
    """Whom the product is compared with."""

    PRODUCT = "product"
    NATIVE = "log-based peer"
    TRIGGER = "trigger-based peer"
    REFERENCE = "reference"  # not a rival: it shows a bound


class Contestant(ABC):
    """One installation of one way to replicate `orders`.

    :param cleanup: unwound before the databases are dropped, even if `install` fails
    """

    name: str
    kind: Kind
    programs: Sequence[str] = ()  # it is left out unless these are on PATH
    packages = ""  # Debian's, which provide them
    share = 1.0  # of the workload, for one too slow to run it all
    captures = True  # if not, there is no first load and no cost to writers
    delivers = "true"  # which of the source's rows the target must end up with

    def __init__(self, pair: Pair, cleanup: ExitStack) -> None:
        self.pair = pair
        self.cleanup = cleanup

    @abstractmethod
    def install(self) -> None:
        """Start capturing, fill the target's empty table, and leave the consumer paused."""

    def prepare(self) -> None:  # noqa: B027
        """Do what is left out of its time, once the changes have been made."""

    @abstractmethod
    def deliver(self) -> None:
        """Release the consumer. It may return at once, or when it has caught up."""
