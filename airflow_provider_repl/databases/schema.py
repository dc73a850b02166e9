"""What `airflow-repl schema` needs of a database.

A folder's package `schema` offers `READER`, with `INTERPRETER` for a source and `WRITER` for a
target. Each is called with the open database. Nothing else imports that package, or sqlglot.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import ClassVar

from airflow_provider_repl.model.catalog import Column, Relation
from airflow_provider_repl.model.schema import (
    Check,
    IndexObject,
    Nulls,
    Reference,
    SchemaObject,
)
from airflow_provider_repl.model.terms import Term


class SchemaReader(ABC):
    """Reads definitions from the catalog. What it cannot describe, it returns as `Other`."""

    @abstractmethod
    def of_tables(self, schema: str, tables: Collection[str]) -> Iterable[SchemaObject]: ...

    @abstractmethod
    def sequences(self, schema: str) -> Iterable[SchemaObject]:
        """Return the sequences, and their comments."""

    def rest(self, schema: str) -> Iterable[SchemaObject]:
        """Return all else that the schema holds, its tables included. Only a source needs it."""
        return ()


class Interpreter(ABC):
    """Reads a source's expressions."""

    @abstractmethod
    def verbatim(self, sql: str, relation: Relation) -> Term:
        """Find the columns and sequences in any expression, for the same kind of database."""

    @abstractmethod
    def meaning(self, sql: str, relation: Relation, into: Column | None = None) -> Term:
        """Read an expression for another kind of database.

        :param into: the column whose default it is
        :raises NotCarried: unless its meaning is known for certain
        """


class Manner(Enum):
    """How a statement gets along with drains."""

    EXCLUSIVE = auto()  # it keeps writers out, so it takes its turn between drains
    ONLINE = auto()  # it may take long, and drains go on meanwhile
    PROOF = auto()  # a query, which must find no row


@dataclass(frozen=True)
class Statement:
    """One statement of a script. Each commits by itself."""

    sql: str
    manner: Manner = Manner.EXCLUSIVE


class SchemaWriter(ABC):
    """Says what a target can have, and how it gets it. Only `run` changes anything."""

    null_rules: ClassVar[tuple[Nulls, ...]]
    """Those that a unique key can follow, the most natural first."""
    allows_twins: ClassVar[bool] = True
    """Two indexes may have the same columns."""

    @abstractmethod
    def spell(self, term: Term) -> str:
        """:raises NotCarried: if the target has nothing that means the same"""

    @abstractmethod
    def adapt(self, wanted: SchemaObject) -> list[SchemaObject]:
        """Return the objects that stand for one here, with an `Other` for what they leave out.

        :raises NotCarried: if there are none
        """

    @abstractmethod
    def is_same(self, wanted: SchemaObject, found: SchemaObject) -> bool:
        """Whether two objects of one table surely say the same, whatever their names."""

    @abstractmethod
    def addition(self, wanted: SchemaObject, begun: SchemaObject | None) -> list[Statement]:
        """Return the statements that add an object. Call it in the order in which they will run.

        :param begun: what an earlier run has left of it
        :raises NotCarried: if they would fail
        """

    @abstractmethod
    def renaming(self, found: IndexObject, name: str) -> list[Statement]:
        """:raises NotCarried: if the target cannot"""

    @abstractmethod
    def removal(self, found: SchemaObject) -> Statement | None:
        """Return what drops a constraint or an index. None for anything else."""

    @abstractmethod
    def is_violated(self, wanted: Check | Reference) -> bool:
        """Whether some row of the target breaks a constraint. It reads the table."""

    @abstractmethod
    def run(self, statement: Statement) -> None: ...

    def preamble(self) -> list[str]:
        """Return the settings under which a script means what `run` would."""
        return []
