"""Renders the scripts in templates/, which create and remove a table's capture objects."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import jinja2
import sqlalchemy as sa

from airflow_provider_repl.databases.oracle.catalog import naming
from airflow_provider_repl.databases.oracle.errors import TRY_AGAIN
from airflow_provider_repl.databases.oracle.session import OracleSession
from airflow_provider_repl.databases.oracle.source import log
from airflow_provider_repl.databases.oracle.syntax import literal
from airflow_provider_repl.databases.sql.registry import Registry
from airflow_provider_repl.model.capture import UNFINISHED, Capture
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.extract import Extract, Keying

_END_OF_STEP = "\0"
_TRIGGER_BYTES = 32_000
"""Oracle limits a trigger to 32 KB, and so too the literal that our script holds it in."""
_SETTLE_SECONDS = 60
_IS_LIVE = """
    SELECT 1 FROM all_triggers
    WHERE owner = :owner AND trigger_name = :name AND status = 'ENABLED'"""
_EDITIONS = """
    SELECT editionable, edition_name FROM all_objects
    WHERE owner = :owner AND object_name = :name AND object_type = 'TRIGGER'"""
_PREAMBLE = """\
-- For SQL*Plus or SQLcl. It can be run again, and goes on from where it stopped.
SET DEFINE OFF
SET SQLBLANKLINES ON
WHENEVER SQLERROR EXIT FAILURE ROLLBACK

"""


def _quoted_text(text: str) -> str:
    """Quote a statement so that it stays readable, its own quotes undoubled."""
    for opening, closing in ("[]", "{}", "<>"):
        if f"{closing}'" not in text:
            return f"q'{opening}\n{text}{closing}'"
    return literal(text)


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {
    "literal": literal,
    "quoted_text": _quoted_text,
    "name": jinja2.pass_context(lambda context, name: context["session"].quote(name)),
}


@dataclass(frozen=True)
class Objects:
    """A table, and the objects that capture its changes."""

    table: Name
    log: Name
    log_key: Name
    kept_index: Name
    sequence: Name
    trigger: Name
    trial: Name

    @classmethod
    def of(cls, table: Name, named: Callable[[str], Name]) -> "Objects":
        # In the table's own schema, a trigger needs no right on the table that could be revoked.
        triggers = (Name(table.schema, named(suffix).name) for suffix in ("row", "try"))
        return cls(table, named("log"), named("key"), named("kpt"), named("seq"), *triggers)


def log_columns(session: OracleSession, log_table: Name) -> list[str]:
    """Name the columns that a log has now, in their order."""
    relation = session.catalog.describe(log_table)
    return [column.name for column in relation.columns] if relation else []


def is_editioned(session: OracleSession, trigger: Name) -> bool:
    return any(row.edition_name for row in session.rows(_EDITIONS, naming(trigger)))


def _trigger_values(extract: Extract, present: Sequence[str]) -> dict[str, Any]:
    return {
        "differences": log.differences(extract, present),
        "fields": log.fields(extract),
        "history": extract.history,
        "keyless": extract.keying is Keying.NONE,
        "skip_users": extract.skip_users,
    }


class Scripts:
    """Each method returns statements, to be run in order."""

    def __init__(self, session: OracleSession, registry: Registry, tablespace: str | None) -> None:
        self._session = session
        self._registry = registry
        self._tablespace = (
            f" TABLESPACE {session.quote(session.catalog.fold(tablespace))}" if tablespace else ""
        )

    def install(
        self, objects: Objects, extract: Extract, definition: str, grantee: str | None = None
    ) -> list[str]:
        session = self._session
        old = self._registry.captures([extract.id]).get(extract.id)
        capture = self._registry.renewed(extract, definition, old)
        present, wanted = log_columns(session, objects.log), log.columns(extract)
        if log.differences(extract, present):
            wanted = {log.DIFFERENCES: "VARCHAR2(4000)"} | wanted  # before any new field
        create = sa.schema.CreateTable(self._registry.table).compile(session.connection)
        begun = replace(capture, generation=UNFINISHED, definition=UNFINISHED)
        editions = session.rows(_EDITIONS, naming(objects.trigger))
        return self._render(
            "install.sql",
            objects,
            capture=capture,
            row={k: v for k, v in asdict(begun).items() if k not in ("token", "paused")},
            create_registry=str(create).strip().expandtabs(4),
            tablespace=self._tablespace,
            # Above any id from an earlier sequence, which the log or a history may still hold.
            first_id=time.time_ns() // 1000,
            log_columns=wanted,
            lacking=wanted.keys() - present if present else (),
            key_changed=old and old.layout != capture.layout,
            is_live=bool(session.rows(_IS_LIVE, naming(objects.trigger))),
            editionable=not any(row.editionable == "N" for row in editions),
            unfinished=UNFINISHED,
            seconds=_SETTLE_SECONDS,
            grantee=grantee,
            **_trigger_values(extract, present),
        )

    def trigger_fits(self, objects: Objects, extract: Extract) -> bool:
        present = log_columns(self._session, objects.log) if extract.history else []
        values = {"session": self._session, **vars(objects), **_trigger_values(extract, present)}
        macros: Any = _TEMPLATES.get_template("trigger.sql").make_module(values)
        return len(macros.create_trigger(objects.trigger, "DISABLE").encode()) <= _TRIGGER_BYTES

    def uninstall(self, objects: Objects, capture: Capture, *, force: bool) -> list[str]:
        return self._render("uninstall.sql", objects, capture=capture, force=force)

    def disable(self, objects: Objects) -> list[str]:
        return self._render("disable.sql", objects)

    def settle(self, objects: Objects, seconds: int = _SETTLE_SECONDS) -> list[str]:
        return self._render("settle.sql", objects, seconds=seconds)

    def for_a_dba(self, scripts: Iterable[list[str]]) -> str:
        patience = f"ALTER SESSION SET ddl_lock_timeout = {self._session.wait_seconds}"
        statements = [patience, *(statement for script in scripts for statement in script)]
        return _PREAMBLE + "\n".join(f"{statement}\n/\n" for statement in statements)

    def waiting(self, objects: Objects, remedy: str) -> list[str]:
        return self._render("waiting.sql", objects, remedy=remedy)

    def _render(self, template: str, objects: Objects, **values: Any) -> list[str]:
        text = _TEMPLATES.get_template(template).render(
            session=self._session,
            registry=self._registry.name,
            waiting=log.WAITING,
            try_again=TRY_AGAIN,
            end_of_step=_END_OF_STEP,
            **vars(objects),
            **values,
        )
        return [step.strip() for step in text.split(_END_OF_STEP)[:-1]]
