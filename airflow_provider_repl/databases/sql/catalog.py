"""What the catalogs of SQL databases share."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from airflow_provider_repl.databases.catalog import Catalog
from airflow_provider_repl.databases.sql.session import Session, in_lists
from airflow_provider_repl.databases.sql.syntax import Binds
from airflow_provider_repl.model.catalog import Name


class SqlCatalog(Catalog):
    """Answers by queries in one session."""

    def __init__(self, session: Session) -> None:
        self.session = session

    def _attempt(self) -> AbstractContextManager[None]:
        return self.session.attempt()

    def once(self, query: str, binds: Binds | None = None) -> Sequence[Any]:
        """Run a query that concerns no table in particular."""
        return self.look.once((query, repr(binds)), lambda: self.session.rows(query, binds))

    def rows_about(self, table: Name, query: str) -> Sequence[Any]:
        """Run a query of `rows_about_each` for one table."""
        return self.look.answer(query, table, partial(self.rows_about_each, query))

    def rows_about_each(self, query: str, objects: Sequence[Name]) -> list[list[Any]]:
        """Run a query that binds `:owner`, has `IN (:names)`, and calls each row's name `about`."""
        by_owner: dict[str, list[str]] = defaultdict(list)
        for each in dict.fromkeys(objects):
            by_owner[each.schema].append(each.name)
        found = defaultdict(list)
        for owner, names in by_owner.items():
            for some in in_lists(names):
                binds = {f"n{number}": name for number, name in enumerate(some)}
                test = f"IN ({', '.join(f':{bind}' for bind in binds)})" if some[1:] else "= :n0"
                listed = query.replace("IN (:names)", test)
                for row in self.session.rows(listed, binds | {"owner": owner}):
                    found[owner, self._compared(row.about)].append(row)
        return [found[each.schema, self._compared(each.name)] for each in objects]

    def _compared(self, name: str) -> str:
        """Spell alike the names that mean one table here."""
        return name
