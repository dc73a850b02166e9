"""A table's state, and how it commits along with the table's rows.

The state is a document beside the table. Each commit to the table carries an application
transaction whose number names the document that is valid from then on. deltalake refuses the
commit if another has carried one since the table was opened, which is all there is to a lock.
"""

import json
import logging
from contextlib import suppress
from datetime import datetime, timedelta
from secrets import randbits
from typing import Any

from pydantic import BaseModel

from airflow_provider_repl.databases.delta.catalog import DeltaCatalog
from airflow_provider_repl.databases.delta.storage import Storage
from airflow_provider_repl.databases.delta.table import Version, alone
from airflow_provider_repl.errors import Busy, ReplError
from airflow_provider_repl.model.formats import FORMAT, read_state, refuse_newer
from airflow_provider_repl.model.records import Chunk, Rejection
from airflow_provider_repl.model.state import State, now

log = logging.getLogger(__name__)

_RANDOM_BITS = 24
_KEPT = 4
"""Documents before the valid one, for whoever is just reading."""
_VACUUM_EVERY = timedelta(hours=1)
_LOOSE: Any = {"state": {"last_pass", "log_complete_since", "tokens"}}
"""That somebody has looked, or that a token is spent, needs no commit: if such a change is lost,
it is as if the worker had died before it."""


class Document(BaseModel):
    """All that must change together with a table's rows. This is a stored format."""

    format: int = FORMAT
    state: State
    chunks: dict[str, list[Chunk]] = {}
    """As they were planned, by resync."""
    quarantine: dict[str, tuple[str | None, Rejection]] = {}
    """By key digest, each with the resync whose chunk has put it there."""
    absorbed: set[str] = set()
    """The chunks whose rejections are in `quarantine`, or have been."""
    vacuumed_at: datetime | None = None
    is_published: bool = False
    """The table's properties have named this document, so only a restore can have undone that."""


class Entry:
    """One table's document as it was found, and the version of the table that it belongs to."""

    def __init__(
        self, ledger: "Ledger", document: Document, serial: int, version: Version | None
    ) -> None:
        self.ledger, self.document, self.serial, self.version = ledger, document, serial, version
        self.found = document.model_copy(deep=True)
        self._named = version and version.serial(writer(document.state.id))

    def commit(self) -> None:
        """:raises Busy: if another worker has committed since this was read"""
        ledger, document, version = self.ledger, self.document, self.version
        table_id, has_rows = document.state.id, bool(version and version.is_changed)
        same = document.model_dump(exclude=_LOOSE) == self.found.model_dump(exclude=_LOOSE)
        # Whoever has read the source must keep out a worker that read it earlier, even if it has
        # changed no row. With a log it then has a new token, and without one a new comparison.
        has_token = not set(document.state.tokens) <= set(self.found.state.tokens)
        passes = (each.state.last_pass for each in (document, self.found))
        has_compared = len({last and last.whole_at for last in passes}) > 1
        if same and self.serial and not (has_rows or has_token or has_compared):
            if document != self.found:
                ledger.write(table_id, self.serial, document)
            return
        if version is None or version.name != document.state.target:
            version = ledger.catalog.open_latest(document.state.target)
        else:
            self._refuse_other_serial(version)
        if is_due := has_rows and now() - (document.vacuumed_at or now()) > _VACUUM_EVERY:
            document.vacuumed_at = now()
        document.vacuumed_at = document.vacuumed_at or now()

        serials = ledger.serials(table_id)
        if serials and not self.serial:
            raise Busy(f"{document.state.label}: another worker has just begun this. Try again.")
        count = (max(serials, default=0) >> _RANDOM_BITS) + 1
        serial = (count << _RANDOM_BITS) + randbits(_RANDOM_BITS)
        document.is_published = False
        ledger.write(table_id, serial, document)
        if version:
            version.commit(writer(table_id), serial)
            latest = self._publish(version, serial)
            document.is_published = True
            ledger.write(table_id, serial, document)
            if is_due:
                _vacuum(latest)
        older = [each for each in serials if each < self.serial][:-_KEPT]
        ledger.folder.delete(*(_path(table_id, each) for each in older))

    def _publish(self, version: Version, serial: int) -> Version:
        """RESTORE leaves an application transaction, but undoes a property along with the rows.

        So a token counts only while the table has it as a property too, and the source is given
        none before that.
        """
        state, before = self.document.state, version.handle.version()
        latest = self.ledger.catalog.open_latest(version.name)
        if latest is None or latest.serial(writer(state.id)) != serial:
            raise Busy(f"{state.label}: another worker has just written it. Try again.")
        with latest.storage.errors():
            since = latest.handle.history(latest.handle.version() - before)
            if any(commit.get("operation") == "RESTORE" for commit in since):
                raise Busy(f"{state.label}: its copy has just been restored. Try again.")
            wanted = properties(latest.storage, [(serial, self.document)])
            latest.handle.alter.set_table_properties(wanted, False, commit_properties=alone())
        latest.flush_log(since=before)
        return latest

    def refuse_overtaken(self) -> None:
        """For what was read under the entry and is to be believed, though nothing is committed."""
        if latest := self.version and self.ledger.catalog.open_latest(self.version.name):
            self._refuse_other_serial(latest)

    def _refuse_other_serial(self, version: Version) -> None:
        state = self.document.state
        if version.serial(writer(state.id)) != self._named:
            raise Busy(f"{state.label}: another worker has written it meanwhile. Try again.")


class Ledger:
    """The documents of one schema's tables."""

    def __init__(self, catalog: DeltaCatalog, folder: Storage) -> None:
        self.catalog, self.folder = catalog, folder

    def ids(self) -> list[str]:
        return self.folder.names("states", folders=True)

    def serials(self, table_id: str) -> list[int]:
        names = self.folder.names(f"states/{table_id}")
        return [int(name.removesuffix(".json")) for name in names if name.endswith(".json")]

    def write(self, table_id: str, serial: int, document: Document) -> None:
        self.folder.write(_path(table_id, serial), document.model_dump_json().encode())

    def newest(self, table_id: str) -> tuple[int, Document] | None:
        """It may never have been committed, but it names the table."""
        for serial in reversed(self.serials(table_id)):
            if document := self._read(table_id, serial):
                return serial, document
        return None

    def entry(self, table_id: str) -> Entry | None:
        if not (newest := self.newest(table_id)):
            return None
        serial, document = newest
        if version := self.catalog.open_latest(document.state.target):
            named = version.serial(writer(table_id))
            if named and named != serial and (valid := self._read(table_id, named)):
                serial, document = named, valid
            known = tokens_in(version, table_id)
            if version.properties.get(f"repl.serial.{table_id}") != str(serial):
                # The rows may be older than the document. They are, if it had been published.
                latest = document.is_published and self.catalog.open_latest(version.name)
                if latest and latest.handle.version() != version.handle.version():
                    return self.entry(table_id)  # we opened it a moment too early
                known, document.state.last_pass = [] if document.is_published else known, None
            document.state.tokens = [token for token in document.state.tokens if token in known]
        return Entry(self, document, serial, version)

    def _read(self, table_id: str, serial: int) -> Document | None:
        if not (content := self.folder.read(_path(table_id, serial))):
            return None
        stored: dict[str, Any] = json.loads(content)
        refuse_newer(stored["format"], f"The state in {self.folder.uri}")
        state = read_state(json.dumps(stored["state"]), stored["format"])
        return Document.model_validate(stored | {"state": state, "format": FORMAT})

    def forget(self, table_id: str) -> None:
        (self.folder / "states" / table_id).delete_all()


def writer(table_id: str) -> str:
    return f"airflow-repl-{table_id}"


def tokens_in(version: Version, table_id: str) -> list[str]:
    return version.properties.get(f"repl.tokens.{table_id}", "").split()


def properties(storage: Storage, documents: list[tuple[int, Document]]) -> dict[str, str]:
    """Return those that a table which we write is to have. Each document comes with its serial."""
    retention = f"interval {storage.location.retention // timedelta(hours=1)} hours"
    return {
        "delta.checkpointInterval": "10",
        "delta.deletedFileRetentionDuration": retention,
        "delta.logRetentionDuration": retention,
        **{f"repl.serial.{d.state.id}": str(serial) for serial, d in documents},
        **{f"repl.tokens.{d.state.id}": " ".join(d.state.tokens) for _, d in documents},
    }


def _vacuum(version: Version) -> None:
    """Remove the files that no version within the retention has, and those of failed commits."""
    try:
        with version.storage.errors(), suppress(Busy):
            version.handle.vacuum(dry_run=False, full=True)
    except ReplError as error:
        log.warning("%s: old files stay until the next try: %s", version.name, error)


def _path(table_id: str, serial: int) -> str:
    return f"states/{table_id}/{serial:020d}.json"
