"""What a database says of itself and its tables."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from typing import ClassVar

from airflow_provider_repl.databases.look import Look
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.catalog import Constraint, ForeignKey, Name, Relation
from airflow_provider_repl.pipeline import match_name


class Catalog(ABC):
    """Reads one database's names, tables and constraints. It changes nothing."""

    upper_case: ClassVar[bool] = False
    """Whether unquoted names fold to upper case."""
    look = Look()
    """The one that is open. Other parts of the database ask through it too."""

    @contextmanager
    def looking_at(self, tables: Iterable[Name]) -> Iterator[None]:
        """Inside, what is read about one of these tables is read for all, and only once."""
        outer, self.look = self.look, Look(tables, self._attempt)
        try:
            yield
        finally:
            self.look = outer

    def _attempt(self) -> AbstractContextManager[None]:
        return nullcontext()

    def fold(self, name: str) -> str:
        """Give a lower-case name the letter case that it would have here if left unquoted."""
        return name.upper() if self.upper_case and name == name.lower() else name

    def unfold(self, name: str) -> str:
        return name.lower() if self.upper_case and name == name.upper() else name

    @abstractmethod
    def name_fits(self, name: str) -> bool:
        """Whether a table or column may have this name, uncut."""

    def column_name_fits(self, name: str) -> bool:
        return self.name_fits(name)

    @cached_property
    @abstractmethod
    def default_schema(self) -> str: ...

    @cached_property
    @abstractmethod
    def server(self) -> str:
        """The product and its version."""

    @cached_property
    @abstractmethod
    def instance(self) -> str:
        """Which server of a cluster answered."""

    @cached_property
    def database(self) -> str | None:
        """What tells this database from any other, even its clone. Only a source needs it."""
        return None

    @abstractmethod
    def schemas(self) -> list[str]: ...

    @abstractmethod
    def tables(self, schema: str) -> list[str]: ...

    def tables_starting(self, prefix: Name) -> list[str]:
        return [name for name in self.tables(prefix.schema) if name.startswith(prefix.name)]

    def namesakes(self, table: Name) -> list[str]:
        """List the tables of a schema that have this name in any letter case."""

        def by_spelling() -> dict[str, list[str]]:
            names = defaultdict(list)
            for name in self.tables(table.schema):
                names[name.casefold()].append(name)
            return names

        return self.look.once(("tables", table.schema), by_spelling).get(table.name.casefold(), [])

    def special_tables(self, schema: str) -> dict[str, str]:
        """Say what kind each of those `tables` is whose changes no trigger can follow."""
        return {}

    @abstractmethod
    def describe(self, table: Name) -> Relation | None: ...

    def views(self, schema: str) -> list[str]:
        """List what can be read, though it is no table. Only a source needs it."""
        return []

    def describe_view(self, view: Name) -> Relation | None:
        return None

    @abstractmethod
    def foreign_keys(self, tables: Sequence[Name]) -> list[ForeignKey]:
        """List the enforced foreign keys from and to these tables."""

    @abstractmethod
    def constraints(self, table: Name) -> list[Constraint]:
        """List what else a row must meet, on the table, its partitions and its columns' types."""

    def computed(self, table: Name) -> dict[str, str]:
        """Give the expressions of a table's generated columns, where we can read them."""
        return {}

    def beyond_row(self, condition: str, relation: Relation) -> list[str]:
        """Name what a condition depends on besides its own row. Only a source needs it."""
        return []

    def advise_on_money(self) -> list[Advice]:
        """Say what puts the meaning of this database's money in doubt."""
        return []

    @cached_property
    def currency(self) -> str | None:
        """The symbol that money has here, if there is such a type."""
        return None

    def exists(self, table: Name) -> bool:
        return table.name in self.tables(table.schema)

    def other_kind(self, name: Name) -> str | None:
        """Say what has this name if it is no table, such as `a view`, where we can tell."""
        return None

    def require(self, table: Name) -> Relation:
        """Describe a target's table that should be there, and that we may just have changed."""
        with self.looking_at(()):
            if relation := self.describe(table):
                return relation
        raise PermanentError(f"{table} is gone from the target. A resync creates it again.")

    def find_schema(self, schema: str | None) -> str:
        """Return the catalog's name for a schema, or the one it would get."""
        if schema is None:
            return self.default_schema
        return match_name(schema, self.look.once("schemas", self.schemas)) or self.fold(schema)
