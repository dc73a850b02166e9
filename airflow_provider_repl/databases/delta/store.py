"""States, chunks, runs and the quarantine, as files beside a schema's tables."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime

from airflow_provider_repl.databases.delta.catalog import OURS, DeltaCatalog, stage_name
from airflow_provider_repl.databases.delta.copies import Copy, Marker, Staged
from airflow_provider_repl.databases.delta.ledger import Document, Entry, Ledger
from airflow_provider_repl.databases.delta.runs import Runs
from airflow_provider_repl.databases.store import Store
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.records import Activity, Chunk, Rejection, Run
from airflow_provider_repl.model.state import State, now


@dataclass
class Pending:
    """What a transaction has read, and what it writes if it commits."""

    entries: dict[str, Entry] = field(default_factory=dict)
    markers: dict[tuple[str, str], dict[int, Marker]] = field(default_factory=dict)
    """As they were before the source's snapshot. A later one may have newer rows than that."""
    runs: list[tuple[Run, datetime]] = field(default_factory=list)
    forgotten: list[str] = field(default_factory=list)
    staged: list[Staged] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)
    """These two go into the marker of a chunk."""
    finished: list[tuple[str, str, Chunk]] = field(default_factory=list)
    """Each with its table's id and its resync's."""


class DeltaStore(Store):
    """Outside a transaction, each write is one of its own."""

    def __init__(self, catalog: DeltaCatalog, schema: str) -> None:
        self._catalog, self._schema = catalog, schema
        self._folder = catalog.lake / schema / OURS
        self.ledger, self._runs = Ledger(catalog, self._folder), Runs(self._folder / "runs")
        self.pending: Pending | None = None

    @contextmanager
    def holding(self, ids: Collection[str]) -> Iterator[Pending]:
        pending = self.pending = Pending()
        try:
            for table_id in ids:
                if entry := self._entry(table_id):
                    pending.entries[table_id] = entry
                    if entry.version:
                        self._catalog.held[entry.version.name] = entry.version
            yield pending
        finally:
            self.pending = None
            self._catalog.held.clear()

    def commit(self, pending: Pending) -> None:
        for entry in pending.entries.values():
            entry.commit()
        for table_id, resync, chunk in pending.finished:
            marker = Marker(chunk=chunk, files=pending.staged, rejections=pending.rejected)
            self.copy(table_id, resync).finish(marker)
            self._drop_if_over(table_id, resync)
        for table_id in pending.forgotten:
            self.ledger.forget(table_id)
        for run in pending.runs:
            self._runs.add(*run)

    @contextmanager
    def _writing(self, *ids: str) -> Iterator[Pending]:
        if self.pending:
            yield self.pending
            return
        with self.holding(ids) as pending:
            yield pending
            self.commit(pending)

    def _entry(self, table_id: str) -> Entry | None:
        if self.pending and table_id in self.pending.entries:
            return self.pending.entries[table_id]
        entry = self.ledger.entry(table_id)
        if entry and (resync := entry.document.state.resync):
            for number, marker in self.markers(table_id, resync.id).items():
                for document in (entry.document, entry.found) if marker.rejections else ():
                    if f"{resync.id}:{number}" not in document.absorbed:
                        document.absorbed.add(f"{resync.id}:{number}")
                        document.quarantine |= {
                            r.key_digest: (resync.id, r) for r in marker.rejections
                        }
        return entry

    def _document(self, table_id: str) -> Document | None:
        entry = self._entry(table_id)
        return entry.document if entry else None

    @property
    def names(self) -> list[Name]:
        return []

    def exists(self) -> bool:
        return bool(self._folder.names(folders=True))

    def create(self) -> None:
        """Folders come with their files."""

    def refuse_namesakes(self) -> None:
        """No table can have our folder's name."""

    def refuse_read_only(self, states: Iterable[State]) -> None:
        """Only a write would tell, and whoever looks may not be meant to make one."""

    # States

    def states(self, ids: Collection[str] | None = None) -> dict[str, State]:
        documents = filter(None, map(self._document, self.ledger.ids() if ids is None else ids))
        return {each.state.id: each.state.model_copy(deep=True) for each in documents}

    def states_naming(self, name: str) -> dict[str, State]:
        states = (
            newest[1].state for newest in map(self.ledger.newest, self.ledger.ids()) if newest
        )
        return self.states(
            [s.id for s in states if name in (s.label, s.target.name, s.source.name)]
        )

    def add(self, state: State) -> None:
        with self._writing() as pending:
            document = Document(state=state.model_copy(deep=True))
            pending.entries[state.id] = Entry(self.ledger, document, 0, None)

    def save(self, state: State) -> None:
        with self._writing(state.id) as pending:
            if entry := pending.entries.get(state.id):
                entry.document.state = state.model_copy(deep=True)

    def forget(self, table_id: str) -> None:
        with self._writing() as pending:
            pending.forgotten.append(table_id)

    # Chunks

    def copy(self, table_id: str, resync: str) -> Copy:
        return Copy(self._catalog.folder(stage_name(self._schema, table_id, resync)))

    def markers(self, table_id: str, resync: str) -> dict[int, Marker]:
        known = self.pending.markers if self.pending else {}
        if (table_id, resync) not in known:
            known[table_id, resync] = self.copy(table_id, resync).markers()
        return known[table_id, resync]

    def _planned(self, table_id: str, resync: str) -> list[Chunk]:
        held = self.pending and self.pending.entries.get(table_id)
        entry = held or self.ledger.entry(table_id)
        return entry.document.chunks.get(resync, []) if entry else []

    def chunks(self, table_id: str, resync: str, number: int | None = None) -> list[Chunk]:
        planned = [c for c in self._planned(table_id, resync) if number in (None, c.number)]
        if not planned:
            return []
        copy = self.copy(table_id, resync)
        done = self.markers(table_id, resync) if number is None else copy.markers(number)
        failed = copy.failed()
        pending = (replace(c, touched_at=None) if c.number in failed else c for c in planned)
        return [done[c.number].chunk if c.number in done else c for c in pending]

    def chunks_of(self, resyncs: Mapping[str, str]) -> dict[str, list[Chunk]]:
        return {table_id: self.chunks(table_id, resync) for table_id, resync in resyncs.items()}

    def add_chunks(self, table_id: str, resync: str, chunks: Iterable[Chunk]) -> None:
        with self._writing(table_id) as pending:
            planned = pending.entries[table_id].document.chunks.setdefault(resync, [])
            planned += [replace(chunk, touched_at=now()) for chunk in chunks]

    def claim_chunk(self, table_id: str, resync: str, number: int) -> bool:
        return any(chunk.rows is None for chunk in self.chunks(table_id, resync, number))

    def finish_chunk(self, table_id: str, resync: str, chunk: Chunk) -> None:
        with self._writing() as pending:
            pending.finished.append((table_id, resync, replace(chunk, touched_at=now())))

    def fail_chunk(self, table_id: str, resync: str, number: int) -> None:
        self.copy(table_id, resync).fail(number)
        self._drop_if_over(table_id, resync)

    def _drop_if_over(self, table_id: str, resync: str) -> None:
        """A slow worker may have written to a copy that others have finished, and removed."""
        entry = self.ledger.entry(table_id)
        if not (entry and resync in entry.document.chunks):
            self.copy(table_id, resync).folder.delete_all()

    def drop_chunks(self, table_id: str, prefix: str = "") -> None:
        """Their folder goes as a staging table does."""
        with self._writing(table_id) as pending:
            if entry := pending.entries.get(table_id):
                document = entry.document
                document.chunks = {
                    r: c for r, c in document.chunks.items() if not r.startswith(prefix)
                }
                document.absorbed = {each for each in document.absorbed if prefix}

    # Runs

    def add_run(self, run: Run, *, prune_before: datetime) -> None:
        with self._writing() as pending:
            pending.runs.append((run, prune_before))

    def prune_forgotten_runs(self, pipeline: str, before: datetime) -> None:
        self._runs.prune(pipeline, self.ledger.ids(), before)

    def activity(self, pipeline: str, starts: Sequence[datetime]) -> list[Activity]:
        return self._runs.activity(pipeline, starts)

    def last_runs(self, pipeline: str) -> list[Run]:
        return self._runs.last(pipeline)

    # Quarantine

    def rejections(self, table_id: str, resync: str | None = None) -> list[Rejection]:
        document = self._document(table_id)
        held = document.quarantine.values() if document else ()
        return [row for by, row in held if not resync or (by == resync and row.image is None)]

    def rejections_of(self, ids: Collection[str]) -> dict[str, list[Rejection]]:
        return {table_id: self.rejections(table_id) for table_id in ids}

    def quarantine(self, table_id: str, rows: Sequence[Rejection], resync: str | None) -> None:
        with self._writing(table_id) as pending:
            if resync:
                pending.rejected += rows
            else:
                held = pending.entries[table_id].document.quarantine
                held |= {row.key_digest: (None, row) for row in rows}

    def release(self, table_id: str, key_digests: Collection[str]) -> None:
        with self._writing(table_id) as pending:
            for digest in key_digests:
                pending.entries[table_id].document.quarantine.pop(digest, None)

    def release_older(self, table_id: str, resync: str) -> None:
        with self._writing(table_id) as pending:
            held = pending.entries[table_id].document.quarantine
            self.release(
                table_id, [d for d, (by, row) in held.items() if by != resync and row.image is None]
            )
