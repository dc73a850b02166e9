"""What a target stores besides rows: states, chunks, runs and the quarantine."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Protocol

from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.records import Activity, Chunk, Rejection, Run
from airflow_provider_repl.model.state import State


class Store(Protocol):
    """Reads and writes the state tables. Inside a transaction, its writes are part of that."""

    @property
    def names(self) -> list[Name]: ...

    def exists(self) -> bool: ...

    def create(self) -> None: ...

    def refuse_namesakes(self) -> None:
        """Raise if somebody else's table has one of our `names`."""

    def states(self, ids: Collection[str] | None = None) -> dict[str, State]:
        """Read these tables' states, or those of every pipeline, without locking."""

    def states_naming(self, name: str) -> dict[str, State]:
        """Read the states that have this label, or a table of this name, and perhaps a few more."""

    def add(self, state: State) -> None: ...

    def save(self, state: State) -> None: ...

    def refuse_read_only(self, states: Iterable[State]) -> None:
        """Change no row, but raise what a drain would, as it could not record that failure."""

    def forget(self, table_id: str) -> None:
        """Remove all but its runs, which may be the only record of its last verify."""

    def chunks(self, table_id: str, resync: str, number: int | None = None) -> list[Chunk]: ...

    def chunks_of(self, resyncs: Mapping[str, str]) -> dict[str, list[Chunk]]:
        """Return the chunks of many resyncs. Both they and the result are keyed by table id."""

    def add_chunks(self, table_id: str, resync: str, chunks: Iterable[Chunk]) -> None: ...

    def claim_chunk(self, table_id: str, resync: str, number: int) -> bool:
        """Lock a chunk's marker; False if it is done, or its resync is over."""

    def finish_chunk(self, table_id: str, resync: str, chunk: Chunk) -> None: ...

    def fail_chunk(self, table_id: str, resync: str, number: int) -> None: ...

    def drop_chunks(self, table_id: str, prefix: str = "") -> None:
        """:param prefix: of the ids of the resyncs or verifies whose chunks are to go"""

    def add_run(self, run: Run, *, prune_before: datetime) -> None: ...

    def prune_forgotten_runs(self, pipeline: str, before: datetime) -> None:
        """Delete the old runs of tables that were uninstalled, which no run of their own prunes."""

    def activity(self, pipeline: str, starts: Sequence[datetime]) -> list[Activity]:
        """Sum up a pipeline's drains, by table, in the periods that begin at these times."""

    def last_runs(self, pipeline: str) -> list[Run]:
        """Return each table's latest run of each action, one that worked and one that failed."""

    def rejections(self, table_id: str, resync: str | None = None) -> list[Rejection]:
        """Return a table's rows in quarantine, or only those that a resync's chunks put there."""

    def rejections_of(self, ids: Collection[str]) -> dict[str, list[Rejection]]: ...

    def quarantine(self, table_id: str, rows: Sequence[Rejection], resync: str | None) -> None: ...

    def release(self, table_id: str, key_digests: Collection[str]) -> None: ...

    def release_older(self, table_id: str, resync: str) -> None:
        """Empty a table's quarantine of all but images and what this resync's chunks put there."""
