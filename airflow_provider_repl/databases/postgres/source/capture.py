"""Renders the scripts in templates/, which create and remove a table's capture objects."""

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any

import jinja2
import sqlalchemy as sa

from airflow_provider_repl.databases.postgres.numbering import Numbering
from airflow_provider_repl.databases.postgres.session import SPELLING, PostgresSession, brief_wait
from airflow_provider_repl.databases.sql.registry import Registry
from airflow_provider_repl.model.capture import Capture
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.digest import digest
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.model.types import Kind

_ONE_SPELLING = (Kind.BOOLEAN, Kind.INTEGER, Kind.DECIMAL, Kind.TEXT, Kind.UUID)
_FORMAT = 2
"""Since this, a trigger tests its rights and has a second log; a history's follows its columns."""

FUNCTION_VERSION = """coalesce(
    substring(obj_description(oid, 'pg_proc') FROM '^Version ' || xmin || ' renews ([0-9]+)$'),
    xmin::text)"""
"""Of a row of pg_proc. It changes with every edit of the function, other than by renew.sql."""


def fields(extract: Extract) -> dict[str, str]:
    """Map the log's columns to the table's."""
    return {f"k{number}": column.name for number, column in enumerate(extract.logged, 1)}


def by_statement(extract: Extract) -> bool:
    """Whether to log a statement's keys at once, which costs a bulk write half as much.

    A statement fires only the triggers of the table that it names, and gives its rows no order.
    It would also show the rows of heirs, and fail if one of those is a foreign table.
    """
    relation = extract.relation
    related = relation.partitioned or relation.has_parent or relation.has_heirs
    return not (related or extract.history)


def triggers(extract: Extract) -> dict[str, str]:
    """Map each trigger's suffix to its `tgenabled`: Always, as Origin, or as Replica.

    Other replication tools write as a replica, and may fire row triggers alone.
    """
    if by_statement(extract):
        return {"trn": "A", "row": "R", "ins": "O", "upd": "O", "del": "O"}
    return {"trn": "A", "row": "A"}


def definition(extract: Extract) -> str:
    if extract.history:
        return _numbered_definition(extract, Numbering.of(extract))
    return _named_definition(extract)


def suits(extract: Extract, capture: Capture) -> bool:
    """Whether the capture's triggers log what they should of the table as it is now."""
    if extract.history and capture.format_version == _FORMAT:
        numbering = Numbering.of(extract, last=int(capture.definition[:4]))
        return capture.definition == _numbered_definition(extract, numbering)
    return capture.definition == _named_definition(extract)


def why_dated(extract: Extract, capture: Capture) -> str | None:
    """Of a capture that suits its table."""
    if capture.format_version < _FORMAT:
        return "its triggers fail the application's writes if their log gets another owner"
    if extract.history:
        last = int(capture.definition[:4])
        if added := ", ".join(c.name for c in extract.relation.columns if int(c.identity) > last):
            return f"its trigger looks up column {added} for every row, which slows writes"
    return None


def _numbered_definition(extract: Extract, numbering: Numbering) -> str:
    options = [numbering.logged, numbering.excluded, extract.skip_users]
    return f"{numbering.last:04d}{digest(options, 12)}"


def _named_definition(extract: Extract) -> str:
    options = [extract.history, extract.skip_users, by_statement(extract)]
    return _logged_types(extract) + digest(options, 8)


def _logged_types(extract: Extract) -> str:
    """A change of length or precision leaves both the trigger and the log good."""
    types = [(c.name, re.sub(r"\([\d,-]+\)", "", c.type.shape)) for c in extract.logged]
    return digest(types, 8)


def _of_function(extract: Extract) -> dict[str, Any]:
    """What the templates of the triggers' function need."""
    # A history may gain a column of any type.
    plain = not extract.history and all(c.type.kind in _ONE_SPELLING for c in extract.logged)
    return {
        "fields": fields(extract),
        "partitioned": extract.relation.partitioned,
        "by_statement": by_statement(extract),
        "history": extract.history,
        "numbering": Numbering.of(extract),
        "skip_users": extract.skip_users,
        "spelling": {} if plain else SPELLING,
    }


def _dollar_quoted(body: str, tag: str) -> str:
    while f"${tag}$" in body:
        tag += "_"
    return f"${tag}$\n{body}${tag}$"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {
    "dollar_quoted": _dollar_quoted,
    "prefixed": lambda name, prefix: prefix + name,
    "name": jinja2.pass_context(lambda context, name: context["session"].quote(name)),
    "literal": jinja2.pass_context(lambda context, text: context["session"].literal(str(text))),
}


def lock_for_triggers(session: PostgresSession, table: Name) -> str:
    """Return a statement that takes the locks which a change to a table's triggers needs."""
    template = _TEMPLATES.get_template("lock_table.sql")
    return template.render(session=session, table=table, brief_wait=brief_wait(session.timeouts))


class Scripts:
    """Each method returns one script, which runs as one statement."""

    def __init__(
        self,
        session: PostgresSession,
        registry: Registry,
        object_name: Callable[[str, str], Name],
        tablespace: str | None,
    ) -> None:
        self._session = session
        self._registry = registry
        self._object_name = object_name
        self._tablespace = f" TABLESPACE {session.quote(tablespace)}" if tablespace else ""
        self.brief_wait = brief_wait(session.timeouts)

    def install(self, extract: Extract, capture: Capture, grantee: str | None = None) -> str:
        quote = self._session.quote
        create = sa.schema.CreateTable(self._registry.table)
        # A dialect with named binds leaves any % in the schema's name alone.
        dialect = type(self._session.connection.dialect)(paramstyle="named")  # type: ignore[call-arg]
        capture = replace(capture, format_version=_FORMAT)
        return self._render(
            "install.sql",
            capture,
            create_registry=str(create.compile(dialect=dialect)).strip(),
            registered={k: v for k, v in asdict(capture).items() if k not in ("token", "paused")},
            table_schema=quote(extract.table.schema),
            tablespace=self._tablespace,
            grantee=grantee and quote(grantee),
            logged_types=_logged_types(extract),
            triggers=triggers(extract),
            **_of_function(extract),
        )

    def renew(self, extract: Extract, capture: Capture, grantee: str) -> str:
        return self._render(
            "renew.sql",
            capture,
            definition=definition(extract),
            format_version=_FORMAT,
            version=FUNCTION_VERSION,
            tablespace=self._tablespace,
            grantee=self._session.quote(grantee),
            **_of_function(extract),
        )

    def uninstall(self, capture: Capture, *, force: bool) -> str:
        return self._render("uninstall.sql", capture, force=force)

    def disable(self, capture: Capture, why: str) -> str:
        return self._render("disable.sql", capture, why=why)

    @staticmethod
    def as_one(scripts: Sequence[str]) -> str:
        body = "\n".join(["BEGIN", *scripts, "END\n"])
        return f"DO {_dollar_quoted(body, 'together')};\n"

    def lock(self, captures: Sequence[Capture], mode: str | None, own: Sequence[Name]) -> str:
        quote = self._session.quote
        return self._render(
            "lock_set.sql",
            captures[0],
            mode=mode,
            functions=[quote(self._object_name(each.id, "fun")) for each in captures],
            own_tables=list(map(quote, own)),
        )

    def _render(self, template: str, capture: Capture, **values: Any) -> str:
        quote = self._session.quote

        def named(suffix: str) -> Name:
            return self._object_name(capture.id, suffix)

        return _TEMPLATES.get_template(template).render(
            session=self._session,
            capture=capture,
            table=quote(capture.table),
            registry=quote(self._registry.name),
            log_schema=quote(self._registry.name.schema),
            schema_comment="Created by airflow-provider-repl",
            log=quote(named("log")),
            second=quote(named("lg2")),
            switch=quote(named("swt")),
            kept=quote(named("kpt")),
            gaps=quote(named("gap")),
            gaps_name=named("gap").name,
            sequence=quote(named("seq")),
            flag=quote(named("flg")),
            flag_name=named("flg").name,
            function=quote(named("fun")),
            trigger=lambda suffix: quote(named(suffix).name),
            row_trigger_name=named("row").name,
            brief_wait=self.brief_wait,
            **values,
        )
