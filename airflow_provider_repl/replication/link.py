"""A pipeline with its two databases."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Self

from airflow_provider_repl.databases import Endpoint
from airflow_provider_repl.databases.dialects import open_fences, open_source, open_target
from airflow_provider_repl.databases.fences import Fences
from airflow_provider_repl.databases.source import Source
from airflow_provider_repl.databases.target import Target
from airflow_provider_repl.pipeline import Pipeline, Table
from airflow_provider_repl.pipeline.match import MatchedTable
from airflow_provider_repl.replication.names import Names


class Link:
    """A pipeline's two connections, for one thread. Each opens on first use, and after `close`."""

    def __init__(self, pipeline: Pipeline, source: Endpoint, target: Endpoint) -> None:
        self.pipeline = pipeline
        self.endpoints = (source, target)
        self._source: Source | None = None
        self._target: Target | None = None
        self.names = Names(self)
        self._others: list[Link] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def source(self) -> Source:
        self._source = self._source or open_source(self.endpoints[0], self.pipeline)
        return self._source

    @property
    def target(self) -> Target:
        self._target = self._target or open_target(self.endpoints[1], self.pipeline)
        return self._target

    @property
    def source_fences(self) -> Fences:
        return open_fences(self.endpoints[0], self.source)

    @property
    def target_fences(self) -> Fences:
        return open_fences(self.endpoints[1], self.target)

    def find_matches(self) -> None:
        """Give `pipeline` the tables that its patterns stand for now. Without any, do nothing."""
        if self.pipeline.matches:
            listed = [t for t in self.pipeline.tables if not isinstance(t, MatchedTable)]
            tables = (*listed, *self.names.matched())
            if tables != self.pipeline.tables:
                self.pipeline = self.pipeline.model_copy(update={"tables": tables})
                self.names = Names(self)

    def looking_at_source(self, tables: Collection[Table]) -> AbstractContextManager[None]:
        """Inside, what is read about one of these tables is read for all. Change nothing there."""
        return self.source.catalog.looking_at(self.names.found(tables).values())

    @contextmanager
    def looking_at_target(self, tables: Collection[Table]) -> Iterator[None]:
        with self.names.settled(tables) as names, self.target.catalog.looking_at(names):
            yield

    def another(self) -> "Link":
        """Return a link for another thread. Cancelling this one cancels it too."""
        other = Link(self.pipeline, *self.endpoints)
        self._others = [*(link for link in self._others if link._source or link._target), other]
        return other

    def close(self) -> None:
        self.close_target()
        source, self._source = self._source, None
        self.names = Names(self)
        if source:
            source.close()

    def close_target(self) -> None:
        target, self._target = self._target, None
        if target:
            target.close()

    def cancel(self) -> None:
        """Stop the statements that are running. Safe in another thread or a signal handler."""
        for side in filter(None, (self._source, self._target)):
            side.cancel()
        for other in self._others:
            other.cancel()
