"""What SQL sources share: the registry, the names of capture objects, and acknowledging."""

import re
from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from typing import ClassVar

import sqlalchemy as sa

from airflow_provider_repl.databases.change_log import ChangeLog
from airflow_provider_repl.databases.installer import NEEDS_OWNER, CaptureSet, Installer
from airflow_provider_repl.databases.source import Source
from airflow_provider_repl.databases.sql.database import SqlDatabase
from airflow_provider_repl.databases.sql.registry import Registry
from airflow_provider_repl.databases.sql.session import Session
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.capture import Capture, Receipt
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.model.state import now
from airflow_provider_repl.pipeline import Pipeline
from airflow_provider_repl.pipeline.model import has_triggers


class SqlSource(SqlDatabase, Source):
    """A dialect's subclass makes the four parts."""

    def __init__(self, session: Session, pipeline: Pipeline) -> None:
        super().__init__(session, session.catalog.find_schema(pipeline.source.schema_name))
        self.pipeline = pipeline
        log_schema = pipeline.source.log_schema
        self.log_schema = self.catalog.find_schema(log_schema) if log_schema else self.schema
        self.registry = Registry(session, self.log_schema, pipeline.name)

    def is_registered_in(self, log_schema: str, capture_id: str) -> bool:
        with self.session.attempt():
            return bool(
                Registry(self.session, log_schema, self.pipeline.name).captures([capture_id])
            )
        return False

    def captures(self, ids: Collection[str] | None = None) -> dict[str, Capture]:
        if has_triggers(self.pipeline):
            return self.registry.captures(ids)
        with self.session.attempt():  # another account may have made it, for other pipelines
            return self.registry.captures(ids)
        return {}

    def object_name(self, capture_id: str, suffix: str) -> Name:
        """Name one of a capture's objects: at most 30 bytes, given a suffix of three."""
        prefix = re.sub(r"[^a-z0-9]", "_", self.pipeline.name.lower())[:8]
        return Name(self.log_schema, self.catalog.fold(f"repl_{prefix}_{capture_id}_{suffix}"))


class SourcePart:
    """One of a source's parts. All of them share its session."""

    def __init__(self, source: SqlSource) -> None:
        self.source = source
        self.session = source.session


class SqlChangeLog(SourcePart, ChangeLog):
    """Keeps each log's token in the registry."""

    @abstractmethod
    def _remove(self, receipt: Receipt, *, keep: bool) -> None:
        """Take the rows seen out of the log. Kept ones are marked with the receipt's resync."""

    @abstractmethod
    def _purge(self, capture: Capture, age: timedelta) -> None:
        """Delete the kept rows that were captured longer ago than this."""

    def acknowledge(self, receipts: Mapping[str, Receipt], token: str | None) -> list[str]:
        keep_log, acknowledged = self.source.pipeline.keep_log, []
        with self.session.transaction():
            captures = [receipts[capture_id].capture for capture_id in sorted(receipts)]
            swapped = self.source.registry.swap_tokens(captures, token)
            for capture_id, receipt in sorted(receipts.items()):
                if capture_id in swapped:
                    self._remove(receipt, keep=bool(keep_log or receipt.resync))
                    if not receipt.resync:
                        self._purge(receipt.capture, now() - receipt.keep_since)
                    acknowledged.append(capture_id)
        return acknowledged

    def claim(self, capture: Capture, token: str, *, force: bool) -> bool:
        if force:
            self.source.registry.change(capture, token=token)
        return force or self.source.registry.swap_token(capture, token)


class SqlInstaller(SourcePart, Installer):
    """Finds missing rights by trying statements on no row."""

    log_suffixes: ClassVar[tuple[str, ...]] = ("log",)
    """Of a capture's tables that a drain changes."""

    def advise_on_registry(self) -> Advice | None:
        registry = self.source.registry.name
        return self._try(registry, "SELECT, INSERT, UPDATE, DELETE", "SELECT 1 FROM {}")

    def advise_on_acknowledging(self, capture: Capture) -> list[Advice]:
        registry = (
            self.source.registry.name,
            "UPDATE (token, paused)",
            "UPDATE {} SET token = NULL",
        )
        on_registry = self.session.catalog.look.once(registry, lambda: self._try(*registry))
        return list(dict.fromkeys(filter(None, [on_registry, *self._advise_on_logs(capture)])))

    def _advise_on_logs(self, capture: Capture) -> list[Advice | None]:
        return [self._try(table, "SELECT, INSERT, DELETE", s) for table, s in self._tries(capture)]

    def _tries(self, capture: Capture) -> list[tuple[Name, str]]:
        return [
            (self.source.object_name(capture.id, suffix), statement)
            for suffix in self.log_suffixes
            for statement in ("DELETE FROM {}", "INSERT INTO {} SELECT * FROM {}")
        ]

    def _try(self, table: Name, rights: str, statement: str) -> Advice | None:
        """Run a statement on no row at all."""
        session, quoted = self.session, self.session.quote(table)
        try:
            if session.catalog.exists(table):
                session.execute(f"{statement.replace('{}', quoted)} WHERE 1 = 0")
        except PermanentError:
            account = session.quote(session.scalar(sa.select(sa.func.user())))
            grant = f"GRANT {rights} ON {quoted} TO {account};"
            return Advice(f"this account lacks rights on {table}", grant, True, general=True)
        return None

    @abstractmethod
    def definition(self, extract: Extract) -> str:
        """Return a digest that changes when the triggers must be made again."""

    def suits(self, extract: Extract, capture: Capture) -> bool:
        return capture.definition == self.definition(extract)

    def refuse_mending(self, extract: Extract) -> None:
        if self.source.capture(extract.id) and not self.may_mend(extract):
            raise PermanentError(f"{extract.table}: {NEEDS_OWNER}. Then start a resync.")


class SqlCaptureSet(SourcePart, CaptureSet):
    """Some captures of a SQL source."""

    def __init__(self, source: SqlSource, captures: Sequence[Capture]) -> None:
        super().__init__(source)
        self.captures = captures

    def waiting(self) -> list[Capture]:
        source = self.source
        return [
            capture
            for capture in self.captures
            if source.session.catalog.exists(source.object_name(capture.id, "log"))
            and source.log.backlog(capture, 1).rows
        ]
