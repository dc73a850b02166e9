"""A drain's transaction on a Delta table. It holds no lock: of two, the second to commit fails."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext

import pyarrow as pa

from airflow_provider_repl.databases.delta import files
from airflow_provider_repl.databases.delta.catalog import DeltaCatalog
from airflow_provider_repl.databases.delta.changes import TableChanges
from airflow_provider_repl.databases.delta.clustering import Layout, sort_order
from airflow_provider_repl.databases.delta.columns import accepted
from airflow_provider_repl.databases.delta.copies import Staged
from airflow_provider_repl.databases.delta.merging import stamped
from airflow_provider_repl.databases.delta.sorting import Pile
from airflow_provider_repl.databases.delta.store import DeltaStore, Pending
from airflow_provider_repl.databases.transaction import BadRowHandler, RowCounts, TargetTransaction
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.conditions import Condition
from airflow_provider_repl.model.mapping import Stage, TableMapping
from airflow_provider_repl.model.state import now
from airflow_provider_repl.rows.batch import RowBatch
from airflow_provider_repl.rows.spool import Spool, spooled


class DeltaTransaction(TargetTransaction):
    """Opens its tables at once, so that the source's snapshot is newer than what they have."""

    def __init__(
        self, catalog: DeltaCatalog, store: DeltaStore, pending: Pending, held: ExitStack
    ) -> None:
        self._catalog, self._store, self._pending, self._held = catalog, store, pending, held
        self.states = store.states(pending.entries)
        self._tables: dict[str, TableChanges] = {}
        self.is_committed = False

    def kept_alive(self) -> AbstractContextManager[None]:
        return nullcontext()

    def open(
        self,
        mapping: TableMapping,
        bad_rows: BadRowHandler,
        *,
        in_key_order: bool = False,
        copy: Stage | None = None,
        replacing: Sequence[Condition] | None = None,
    ) -> None:
        assert not replacing  # there are no checksums to choose some rows by
        version, spool = self._catalog.opened(mapping.table), self._held.enter_context(spooled())
        staged = []
        if copy and (resync := self.states[mapping.id].resync):
            folder = self._catalog.folder(copy.table)
            staged = [
                files.described(folder, each.path, each.size, each.stats, version.schema)
                for marker in self._store.markers(mapping.id, resync.id).values()
                for each in marker.files
            ]
        complete = bool(copy) or replacing is not None
        self._tables[mapping.id] = TableChanges(
            version, mapping, bad_rows, spool, staged, complete=complete
        )

    def write(self, table_id: str, batch: RowBatch) -> None:
        self._tables[table_id].spool.add(batch)

    def apply(self) -> dict[str, RowCounts]:
        return {table_id: changes.apply() for table_id, changes in self._tables.items()}

    def insert(
        self, table: Name, mapping: TableMapping, rows: Spool, bad_rows: BadRowHandler
    ) -> int:
        version, folder = self._catalog.opened(mapping.table), self._catalog.folder(table)
        schema = pa.schema((field.name, field.type) for field in version.schema)
        with Pile(schema, sort_order(mapping)) as pile:
            for batch in rows:
                for some in accepted(batch, mapping.columns, bad_rows, flagged=False):
                    pile.add(stamped(files.fitted(some, schema), mapping, now()))
            for part in Layout([], pile.columns).cut(pile.parts(), ()):
                file = files.write(folder, part)
                staged = Staged(path=file.path, size=file.size, rows=len(part), stats=file.stats)
                self._pending.staged.append(staged)
            return pile.rows

    def retire(self, stage: Name, mapping: TableMapping, rows: Sequence[Condition]) -> int:
        raise NotImplementedError  # see `Ability.EDITING_COPIES`

    def withdraw(self, table: Name, mapping: TableMapping, rows: Sequence[Condition]) -> int:
        raise NotImplementedError

    def commit(self) -> None:
        self.is_committed = True
        self._store.commit(self._pending)
        self._held.close()
