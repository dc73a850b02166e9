"""Asks each question once for many tables, so that a thousand cost the round trips of one."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

from airflow_provider_repl.model.catalog import Name

T = TypeVar("T")
Ask = Callable[[Sequence[Name]], Sequence[T]]
"""Asks the database one question about these tables, and returns an answer for each, in order."""


class Look:
    """One reading of some tables. What is asked about one of them is asked about all.

    So the code that judges a table need not know of the others. The answers end with the `with`
    block of `Catalog.looking_at`, in which nothing may be changed. A look at no table keeps none.

    :param attempt: suppresses an error that a single table may have caused
    """

    def __init__(
        self,
        tables: Iterable[Name] = (),
        attempt: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        self._tables = list(dict.fromkeys(tables))
        self._members = set(self._tables)
        self._attempt = attempt
        self._by_table: dict[Hashable, dict[Name, Any]] = {}
        self._general: dict[Hashable, Any] = {}

    def answer(self, question: Hashable, table: Name, ask: Ask[T]) -> T:
        """:param question: tells this `ask` from others, with any arguments that it has"""
        return self.answers(question, [table], ask)[0]

    def answers(self, question: Hashable, tables: Sequence[Name], ask: Ask[T]) -> Sequence[T]:
        if not self._tables:
            return ask(tables)
        if question not in self._by_table and not self._members.isdisjoint(tables):
            self._by_table[question] = self._ask_all(ask)
        known = self._by_table.get(question, {})
        # If asking about all has failed, each is asked alone, and only one at fault has the error.
        if unknown := [table for table in tables if table not in known]:
            known.update(zip(unknown, ask(unknown), strict=True))
        return [known[table] for table in tables]

    def once(self, question: Hashable, ask: Callable[[], T]) -> T:
        """Answer a question that is the same for every table."""
        if not self._tables:
            return ask()
        if question not in self._general:
            self._general[question] = ask()
        answer: T = self._general[question]
        return answer

    def _ask_all(self, ask: Ask[T]) -> dict[Name, T]:
        if len(self._tables) > 1:
            with self._attempt():
                return dict(zip(self._tables, ask(self._tables), strict=True))
        return {}
