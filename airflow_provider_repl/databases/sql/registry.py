"""The source's list of captured tables. Triggers never touch it."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from secrets import token_hex

import sqlalchemy as sa

from airflow_provider_repl.databases.sql.session import Session, in_lists
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.capture import Capture
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.model.formats import refuse_newer

FORMAT = 1
"""Of a new capture or archive marker."""


class Registry:
    """Reads and changes one pipeline's rows in the table repl_captures."""

    def __init__(self, session: Session, schema: str, pipeline: str) -> None:
        self._session = session
        self._pipeline = pipeline
        self.name = Name(schema, session.catalog.fold("repl_captures"))
        self.table = sa.Table(
            "repl_captures",
            sa.MetaData(schema=sa.quoted_name(schema, quote=True)),
            sa.Column("id", sa.String(12), primary_key=True),
            sa.Column("pipeline", sa.String(250), nullable=False),
            sa.Column("table_schema", sa.String(128), nullable=False),
            sa.Column("table_name", sa.String(128), nullable=False),
            sa.Column("format_version", sa.Integer, nullable=False),
            sa.Column("installation", sa.String(16), nullable=False),
            sa.Column("generation", sa.String(16), nullable=False),
            sa.Column("layout", sa.String(16), nullable=False),
            sa.Column("definition", sa.String(16), nullable=False),
            sa.Column("token", sa.String(16)),
            sa.Column("paused", sa.String(250)),
        )

    def captures(self, ids: Collection[str] | None = None) -> dict[str, Capture]:
        """Return these of the pipeline's captures, or all, by id."""
        if not self._session.catalog.exists(self.name):
            return {}
        ours = self.table.select().where(self.table.c.pipeline == self._pipeline)
        some = (ours.where(self.table.c.id.in_(each)) for each in in_lists(ids or ()))
        queries = [ours] if ids is None else some
        try:
            rows = [row for query in queries for row in self._session.rows(query)]
        except PermanentError:
            if self._session.connection.in_transaction() or self._session.catalog.exists(self.name):
                raise
            return {}  # the registry has just gone, with its last capture
        captures = {row.id: Capture(*row) for row in rows}
        for capture in captures.values():
            refuse_newer(capture.format_version, f"The capture of {capture.table}")
        return captures

    def renewed(self, extract: Extract, definition: str, old: Capture | None) -> Capture:
        """Return the row to store once the triggers have been made, or made again."""
        table, layout, generation = extract.table, extract.layout, token_hex(8)
        if old:
            return replace(
                old, generation=generation, layout=layout, definition=definition, paused=None
            )
        identity = (extract.id, self._pipeline, table.schema, table.name)
        return Capture(*identity, FORMAT, token_hex(8), generation, layout, definition)

    def change(self, capture: Capture, **values: str | None) -> None:
        self._session.execute(self._update(capture).values(**values))

    def swap_token(self, capture: Capture, token: str) -> bool:
        """Replace the token, unless it has changed since `capture` was read."""
        return self._session.execute(self._swap(capture, token)) == 1

    def swap_tokens(self, captures: Sequence[Capture], token: str | None) -> set[str]:
        """Do so for many, in one transaction and with a new token. Return the ids that took it."""
        for capture in captures:
            self._session.defer(self._swap(capture, token))
        swapped = sa.select(self.table.c.id).where(self.table.c.token == token)
        return {
            row.id
            for ids in in_lists(capture.id for capture in captures)
            for row in self._session.rows(swapped.where(self.table.c.id.in_(ids)))
        }

    def _swap(self, capture: Capture, token: str | None) -> sa.Update:
        return self._update(capture).where(self.table.c.token == capture.token).values(token=token)

    def _update(self, capture: Capture) -> sa.Update:
        return self.table.update().where(self.table.c.id == capture.id)
