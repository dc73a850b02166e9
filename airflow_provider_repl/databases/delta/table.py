"""One version of a Delta table, and the commit that makes the next."""

import json
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from deltalake import CommitProperties, DeltaTable, Transaction
from deltalake.transaction import AddAction, RemoveAction

from airflow_provider_repl.databases.delta import types
from airflow_provider_repl.databases.delta.files import DataFile
from airflow_provider_repl.databases.delta.storage import Storage, log_path
from airflow_provider_repl.errors import Busy, PermanentError
from airflow_provider_repl.model.catalog import Column, Name, Relation
from airflow_provider_repl.model.types import Kind, Type

_HARMLESS = {"timestampNtz", "appendOnly", "invariants", "vacuumProtocolCheck", "v2Checkpoint"}
_SWITCHES = ("delta.appendOnly", "delta.enableChangeDataFeed")


class Version:
    """A table as it was when it was opened, with the changes that have been made to it since."""

    def __init__(self, name: Name, storage: Storage, handle: DeltaTable) -> None:
        self.name, self.storage, self.handle = name, storage, handle
        self._added: list[DataFile] = []
        self._removed: list[DataFile] = []
        self._serials: dict[tuple[str, int], int | None] = {}

    @cached_property
    def properties(self) -> Mapping[str, str]:
        return self.handle.metadata().configuration

    @cached_property
    def relation(self) -> Relation:
        fields = json.loads(self.handle.schema().to_json())["fields"]
        columns = (Column(f["name"], _described(f), f["nullable"]) for f in fields)
        return Relation(self.name, tuple(columns), keyed_by_us=True)

    @cached_property
    def schema(self) -> pa.Schema:
        return pa.schema(self.handle.schema().to_arrow()).remove_metadata()

    @cached_property
    def files(self) -> list[DataFile]:
        self.refuse_features()
        with self.storage.errors():
            actions = pa.table(self.handle.get_add_actions()).to_pylist()
        return [
            DataFile(
                self.storage,
                unquote(each["path"]),
                each["size_bytes"],
                each["num_records"],
                each.get("min") or {},
                each.get("max") or {},
            )
            for each in actions
        ]

    def refuse_features(self) -> None:
        """We read and write the files ourselves, so we must know all that they mean."""
        protocol, properties = self.handle.protocol(), self.properties
        features = {*(protocol.writer_features or ())} - _HARMLESS
        features |= {name for name in _SWITCHES if properties.get(name, "").lower() == "true"}
        if 2 < protocol.min_writer_version < 7:
            features.add(f"writer version {protocol.min_writer_version}")
        if self.handle.metadata().partition_columns:
            features.add("partitions")
        if "delta.invariants" in self.handle.schema().to_json():
            features.add("invariants")
        if features:
            raise PermanentError(
                f"{self.name} has {', '.join(sorted(features))}, which we cannot keep up. "
                "Remove the table, and a resync makes a plain one."
            )

    def replace(self, old: Iterable[DataFile], new: Iterable[DataFile]) -> None:
        old, new = set(old), list(new)
        self.files = [*(file for file in self.files if file not in old), *new]
        self._removed += [file for file in old if not file.stats]
        self._added = [*(file for file in self._added if file not in old), *new]

    @property
    def is_changed(self) -> bool:
        return bool(self._added or self._removed)

    def serial(self, writer: str) -> int | None:
        """A change of columns moves the handle on, and may take it past another's commit."""
        key = writer, self.handle.version()
        if key not in self._serials:
            with self.storage.errors():
                self._serials[key] = self.handle.transaction_version(writer)
        return self._serials[key]

    def commit(self, writer: str, serial: int) -> None:
        """Fails if the same writer has committed since, or any other to the same files.

        :raises Busy: in either case
        """
        gone = [RemoveAction(f.path, True, _milliseconds(), f.size, {}) for f in self._removed]
        once = CommitProperties(app_transactions=[Transaction(writer, serial)])
        self._write([*self._additions(), *gone], "append", self.handle.schema(), once)

    def overwrite(self, schema: pa.Schema) -> None:
        """Commit the added files in place of all others, unless anyone has committed since."""
        self._write([*self._additions()], "overwrite", schema, alone())

    def _additions(self) -> list[AddAction]:
        return [AddAction(f.path, f.size, {}, _milliseconds(), True, f.stats) for f in self._added]

    def _write(
        self,
        actions: list[AddAction | RemoveAction],
        mode: str,
        schema: pa.Schema,
        how: CommitProperties,
    ) -> None:
        if not all(file.is_there for file in self._added):
            raise Busy(f"A VACUUM has removed the new files of {self.name}. Try again.")
        with self.storage.errors():
            self.handle.create_write_transaction(actions, mode, schema, commit_properties=how)
        for file in self._added:
            if not file.is_there:
                raise file.lost()

    def flush_log(self, since: int) -> None:
        versions = range(since + 1, self.handle.version() + 1)
        self.storage.flush(map(log_path, versions))


def alone() -> CommitProperties:
    """For a commit that must directly follow the version which it was made for."""
    return CommitProperties(max_commit_retries=0)


def _milliseconds() -> int:
    return int(time.time() * 1000)


def _described(field: Mapping[str, Any]) -> Type:
    for spelled in (field["metadata"].get(types.DECLARED_AS), field["type"]):
        with suppress(PermanentError):
            return types.named(str(spelled))
    return Type(dialect="delta", sql="nested", kind=Kind.OTHER)
