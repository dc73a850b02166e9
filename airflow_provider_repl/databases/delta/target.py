"""Delta Lake as a target."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from secrets import token_hex
from types import MappingProxyType

import pyarrow as pa
import pyarrow.compute as pc

from airflow_provider_repl.databases import Endpoint
from airflow_provider_repl.databases.delta import files
from airflow_provider_repl.databases.delta.catalog import OURS, DeltaCatalog
from airflow_provider_repl.databases.delta.columns import may_meet, meets, typed
from airflow_provider_repl.databases.delta.definitions import DeltaDefinitions
from airflow_provider_repl.databases.delta.location import Location
from airflow_provider_repl.databases.delta.reader import DeltaReader
from airflow_provider_repl.databases.delta.storage import Storage
from airflow_provider_repl.databases.delta.store import DeltaStore
from airflow_provider_repl.databases.delta.transaction import DeltaTransaction
from airflow_provider_repl.databases.delta.turns import Turns
from airflow_provider_repl.databases.target import Ability, Target
from airflow_provider_repl.databases.transaction import TargetTransaction
from airflow_provider_repl.errors import PermanentError, cause_and_remedy
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.catalog import Column, Name
from airflow_provider_repl.model.conditions import Condition, OneOf
from airflow_provider_repl.model.mapping import TableMapping
from airflow_provider_repl.model.plan import TablePlan
from airflow_provider_repl.model.state import now
from airflow_provider_repl.pipeline import Pipeline

_NO_APPLICATION = "no application writes a Delta table, and it can be no source"


def connect(endpoint: Endpoint, pipeline: Pipeline) -> Target:
    location: Location = endpoint.connect()
    if location.is_folder and not Path(location.uri).is_dir():
        # If it is a share that is not mounted, creating it would fill this worker's own disk.
        raise PermanentError(
            f"{endpoint.name}: there is no folder {location.uri}. Create or mount it."
        )
    return DeltaTarget(Storage(endpoint.name, location), pipeline)


class DeltaTarget(Target):
    """Writes Parquet files itself, and has deltalake commit them."""

    catalog: DeltaCatalog
    store: DeltaStore
    lacks = MappingProxyType(
        {
            Ability.GROUPS: "Delta commits one table at a time",
            Ability.TWO_WAY: _NO_APPLICATION,
            Ability.MIGRATING: _NO_APPLICATION,
            Ability.ARCHIVING: "Delta has no lock to hold while rows leave the source",
            Ability.VIEWS: "Delta has no views",
            Ability.INDEXES: "Delta has no indexes",
            Ability.EDITING_COPIES: "a copy is files, which never change",
        }
    )

    def __init__(self, lake: Storage, pipeline: Pipeline) -> None:
        self.name, self.catalog = lake.name, DeltaCatalog(lake)
        self.catalog.schemas()  # which shows that the store answers, and lets us in
        self.schema = self.catalog.find_schema(pipeline.target.schema_name)
        self.catalog.expected.append(self.schema)
        self.reader = DeltaReader(self.catalog)
        if not self.catalog.name_fits(self.schema):
            raise PermanentError(
                f"{self.name}: the schema {self.schema!r} cannot name a folder. "
                "Begin it with a letter or digit, and use only those, _ and -."
            )
        self.store = DeltaStore(self.catalog, self.schema)
        self.definitions = DeltaDefinitions(self.catalog, self.store.ledger, self.schema)

        self._turns = Turns(lake / self.schema / OURS / "turns", pipeline.timeouts)

    @contextmanager
    def begin(self, ids: Collection[str], token: str) -> Iterator[TargetTransaction]:
        with ExitStack() as held:
            held.enter_context(self._turns.taken(ids))
            pending = held.enter_context(self.store.holding(ids))
            yield (transaction := DeltaTransaction(self.catalog, self.store, pending, held))
            # One that only reads has counted on no drain coming between.
            for entry in () if transaction.is_committed else pending.entries.values():
                entry.refuse_overtaken()

    def transaction(self) -> AbstractContextManager[None]:
        return nullcontext()

    def update(
        self, mapping: TableMapping, values: Mapping[Column, str | None], rows: Sequence[Condition]
    ) -> None:
        version, same = self.catalog.held[mapping.table], OneOf(list(values), [[*values.values()]])
        new = typed(same.columns, same.rows).to_pylist()[0]
        new |= {mapping.synced_at.name: now()} if mapping.synced_at else {}

        def chosen(part: pa.Table) -> pa.Array:
            return pc.and_not(meets(part, rows), meets(part, [same]))

        def updated(part: pa.Table) -> pa.Table:
            mask = chosen(part)
            for name, value in new.items():
                column = pc.if_else(mask, pa.scalar(value, part[name].type), part[name])
                part = part.set_column(part.schema.get_field_index(name), name, column)
            return part

        for file in may_meet(version.files, rows):
            if any(pc.any(chosen(part)).as_py() for part in file.read(version.schema)):
                parts = map(updated, file.read(version.schema))
                version.replace([file], [files.write(version.storage, part) for part in parts])

    def advise(self, table: Name) -> list[Advice]:
        try:
            if version := self.catalog.open(table):
                version.refuse_features()
        except PermanentError as error:
            return [Advice(*cause_and_remedy(error), blocking=True)]
        return []

    def interference(self, mapping: TableMapping, unit: Sequence[Name]) -> list[Advice]:
        return []

    def rehearse(
        self, plan: TablePlan, table: Name, prepare: Callable[[], TableMapping | None]
    ) -> None:
        """Only a write tells whether we may."""
        self.catalog.look.once("trial", self._try_writing)

    def _try_writing(self) -> None:
        lake, path = self.catalog.lake, f"{OURS}-trial-{token_hex(4)}"
        lake.write(path, b"")
        lake.delete(path)

    def cancel(self) -> None:
        """Each request is short, and nothing lasts until the commit."""

    def close(self) -> None:
        """There is no session."""
