"""The state tables on the target. Times are stored in UTC."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from secrets import token_hex
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from airflow_provider_repl.databases.sql.session import Session, in_lists
from airflow_provider_repl.databases.store import Store
from airflow_provider_repl.errors import BadRow, Busy, PermanentError
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.formats import FORMAT, read_state, refuse_newer
from airflow_provider_repl.model.records import Activity, Chunk, Rejection, Run, Value
from airflow_provider_repl.model.state import State, now

_MESSAGE_LENGTH = 900
_IMAGE = "image"
"""In place of a resync's id, it marks a history's image in quarantine, which no resync replaces."""


_KEY_AND_IMAGE = TypeAdapter(tuple[dict[str, str | None], dict[str, Value]])


def _row_key(row: Rejection) -> str:
    if row.image is None:
        return json.dumps(row.key)
    return json.dumps(_KEY_AND_IMAGE.dump_python((row.key, row.image), exclude_defaults=True))


def _rejection(row: Any) -> Rejection:
    stored = json.loads(row.row_key)
    key, image = _KEY_AND_IMAGE.validate_python(stored) if row.resync == _IMAGE else (stored, None)
    return Rejection(row.key_digest, key, row.column_name, row.reason, image)


_CHUNK = TypeAdapter(Chunk)


def _bounds(chunk: Chunk) -> str:
    """A chunk's two keys, which are all that format 1 has, and then the rest of it."""
    apart = {"number", "after", "upto", "rows", "touched_at"}
    rest = _CHUNK.dump_python(chunk, mode="json", exclude=apart, exclude_defaults=True)
    return json.dumps([chunk.after, chunk.upto, rest])


def _read_chunk(row: Any) -> Chunk:
    after, upto, *rest = json.loads(row.bounds)
    chunk = _CHUNK.validate_python(dict(*rest, number=row.chunk))
    return replace(chunk, after=after, upto=upto, rows=row.row_count, touched_at=row.touched_at)


class _Instant(sa.TypeDecorator[datetime]):
    """A time in UTC, stored with no zone."""

    impl: sa.types.TypeEngine[datetime] | type[sa.DateTime] = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> datetime | None:
        return None if value is None else value.replace(tzinfo=UTC)


def _period(time: sa.Column[Any], starts: Sequence[datetime], first: int = 0) -> Any:
    """Number the period that holds a time, by bisection: no two dialects share date arithmetic."""
    if len(starts) == 1:
        return sa.literal_column(str(first))
    half = len(starts) // 2
    earlier, later = _period(time, starts[:half], first), _period(time, starts[half:], first + half)
    return sa.case((time < starts[half], earlier), else_=later)


class SqlStore(Store):
    """Made of portable types; a dialect passes its own where those would lose something."""

    def __init__(
        self,
        session: Session,
        schema: str,
        *,
        document: sa.types.TypeEngine[str] | None = None,
        timestamp: sa.types.TypeEngine[datetime] | None = None,
        **table_options: Any,
    ) -> None:
        self._session = session
        self._schema = schema
        self.metadata = sa.MetaData(schema=sa.quoted_name(schema, quote=True))
        document = document or sa.Text()
        instant = _Instant()
        if timestamp is not None:
            instant.impl = instant.impl_instance = timestamp

        def table(name: str, key: dict[str, Any], rest: dict[str, Any]) -> sa.Table:
            keys = (sa.Column(n, t, primary_key=True, autoincrement=False) for n, t in key.items())
            others = (sa.Column(n, t) for n, t in rest.items())
            return sa.Table(name, self.metadata, *keys, *others, **table_options)

        short, name, message = sa.String(32), sa.String(1000), sa.String(4 * _MESSAGE_LENGTH)
        self._tables = table(
            "repl_tables",
            {"table_id": short},
            {"pipeline": name, "format_version": sa.Integer, "token": short, "state": document},
        )
        self._chunks = table(
            "repl_chunks",
            {"table_id": short, "resync": short, "chunk": sa.Integer},
            {"bounds": document, "row_count": sa.BigInteger, "touched_at": instant},
        )
        self._runs = table(
            "repl_runs",
            {"table_id": short, "started_at": instant, "run_id": short},
            {"pipeline": name, "table_label": name, "action": short, "seconds": sa.Double}
            | {"worker": name, "source_instance": name, "written": sa.BigInteger}
            | {"removed": sa.BigInteger, "differences": sa.BigInteger, "lag_seconds": sa.Double}
            | {"error": message},
        )
        self._quarantine = table(
            "repl_quarantine",
            {"table_id": short, "key_digest": short},
            {"resync": short, "row_key": document, "column_name": name, "reason": message}
            | {"rejected_at": instant},
        )
        self._present = False

        # These are deferred for one table after another, and then run for all at once.
        bind, runs = sa.bindparam, self._runs.c
        update = self._tables.update().where(self._tables.c.table_id == bind("id"))
        self._locking = update.values(token=bind("new_token"))
        self._saving = update.values(format_version=FORMAT, state=bind("new_state"))
        self._recording = self._runs.insert()
        self._pruning = self._runs.delete().where(
            runs.table_id == bind("id"), runs.action == bind("kind"), runs.started_at < bind("old")
        )

    @property
    def names(self) -> list[Name]:
        return [self._name(table) for table in self.metadata.tables.values()]

    def exists(self) -> bool:
        self._present = self._present or self._has(self._tables)
        return self._present

    def refuse_namesakes(self) -> None:
        for name, table in zip(self.names, self.metadata.tables.values(), strict=True):
            found = self._session.catalog.describe(name)
            if found and not all(found.column(column.name) for column in table.primary_key):
                raise PermanentError(
                    f"{name} on the target is not ours, and we need its name for a state table. "
                    "Rename it, or set target.schema."
                )

    def create(self) -> None:
        if not self.exists():
            self.refuse_namesakes()
        # The table that `exists` looks for comes last.
        for table in (self._chunks, self._runs, self._quarantine, self._tables):
            if not self._has(table):
                self._create(table)

    def _create(self, table: sa.Table) -> None:
        self._session.execute(sa.schema.CreateTable(table))

    def _has(self, table: sa.Table) -> bool:
        return self._session.catalog.exists(self._name(table))

    def _name(self, table: sa.Table) -> Name:
        return Name(self._schema, self._session.catalog.fold(table.name))

    def _rows_of(self, ids: Collection[str], table: sa.Table, *order: str) -> Iterator[Any]:
        for some in in_lists(ids):
            query = table.select().where(table.c.table_id.in_(some))
            yield from self._session.rows(query.order_by(*(table.c[name] for name in order)))

    # States

    def states(self, ids: Collection[str] | None = None) -> dict[str, State]:
        if not self.exists():
            return {}
        if ids is None:
            return self._states(self._session.rows(self._tables.select()))
        return self._states(self._rows_of(ids, self._tables))

    def states_naming(self, name: str) -> dict[str, State]:
        if not self.exists():
            return {}
        # Wildcards stand for whatever JSON or LIKE might escape.
        pattern = re.sub(r"[^\w.]+", "%", name, flags=re.ASCII)
        query = self._tables.select().where(self._tables.c.state.like(f'%"{pattern}"%'))
        return self._states(self._session.rows(query))

    def _states(self, rows: Iterable[Any]) -> dict[str, State]:
        states = {}
        for row in rows:
            refuse_newer(row.format_version, f"The state in {self._schema}.repl_tables")
            states[row.table_id] = read_state(row.state, row.format_version)
        return states

    def lock(self, ids: Collection[str], token: str) -> dict[str, State]:
        """Take these tables until the transaction ends, and return the states of those known."""
        if self.exists():
            for table_id in sorted(ids):
                self._session.defer(self._locking, {"id": table_id, "new_token": token})
        return self.states(ids)

    def add(self, state: State) -> None:
        row = {"table_id": state.id, "pipeline": state.pipeline, "format_version": FORMAT}
        state.account = self._account()
        try:
            self._session.execute(
                self._tables.insert().values(**row, state=state.model_dump_json())
            )
        except BadRow:
            # There was no row to lock, so two workers could both come this far.
            raise Busy(f"{state.label}: another worker has just begun this. Try again.") from None

    def save(self, state: State) -> None:
        self._session.defer(self._saving, {"id": state.id, "new_state": state.model_dump_json()})

    def refuse_read_only(self, states: Iterable[State]) -> None:
        try:
            self._session.execute(self._tables.update().where(sa.false()).values(state=""))
        except PermanentError:  # an account that was only ever meant to read cannot tell
            if self._account() in {state.account for state in states}:
                raise

    def _account(self) -> str:
        return str(self._session.scalar(sa.select(sa.func.current_user())))

    def forget(self, table_id: str) -> None:
        for table in (self._tables, self._chunks, self._quarantine):
            self._session.execute(table.delete().where(table.c.table_id == table_id))

    # Chunks

    def chunks(self, table_id: str, resync: str, number: int | None = None) -> list[Chunk]:
        query = self._chunks.select().where(self._chunk(table_id, resync, number))
        return list(map(_read_chunk, self._session.rows(query.order_by(self._chunks.c.chunk))))

    def chunks_of(self, resyncs: Mapping[str, str]) -> dict[str, list[Chunk]]:
        found: dict[str, list[Chunk]] = {table_id: [] for table_id in resyncs}
        for row in self._rows_of(resyncs, self._chunks, "chunk"):
            if row.resync == resyncs[row.table_id]:
                found[row.table_id].append(_read_chunk(row))
        return found

    def add_chunks(self, table_id: str, resync: str, chunks: Iterable[Chunk]) -> None:
        shared = {"table_id": table_id, "resync": resync, "touched_at": now()}
        rows = [shared | {"chunk": chunk.number, "bounds": _bounds(chunk)} for chunk in chunks]
        self._session.execute(self._chunks.insert(), rows)

    def claim_chunk(self, table_id: str, resync: str, number: int) -> bool:
        pending = self._chunk(table_id, resync, number) & self._chunks.c.row_count.is_(None)
        return self._session.execute(self._chunks.update().where(pending).values(row_count=0)) == 1

    def finish_chunk(self, table_id: str, resync: str, chunk: Chunk) -> None:
        marker = self._chunks.update().where(self._chunk(table_id, resync, chunk.number))
        done = {"bounds": _bounds(chunk), "row_count": chunk.rows, "touched_at": now()}
        self._session.execute(marker.values(**done))

    def fail_chunk(self, table_id: str, resync: str, number: int) -> None:
        pending = self._chunk(table_id, resync, number) & self._chunks.c.row_count.is_(None)
        self._session.execute(self._chunks.update().where(pending).values(touched_at=None))

    def drop_chunks(self, table_id: str, prefix: str = "") -> None:
        self._session.execute(self._chunks.delete().where(self._chunks_of(table_id, prefix)))

    def _chunks_of(self, table_id: str, prefix: str) -> sa.ColumnElement[bool]:
        return (self._chunks.c.table_id == table_id) & self._chunks.c.resync.like(f"{prefix}%")

    def _chunk(self, table_id: str, resync: str, number: int | None) -> sa.ColumnElement[bool]:
        columns = self._chunks.c
        ours = (columns.table_id == table_id) & (columns.resync == resync)
        return ours if number is None else ours & (columns.chunk == number)

    # Runs

    def add_run(self, run: Run, *, prune_before: datetime) -> None:
        row = asdict(run) | {"error": run.error and run.error[:_MESSAGE_LENGTH]}
        self._session.defer(self._recording, row | {"run_id": token_hex(8)})
        expired = {"id": run.table_id, "kind": run.action, "old": prune_before}
        self._session.defer(self._pruning, expired)

    def prune_forgotten_runs(self, pipeline: str, before: datetime) -> None:
        runs = self._runs.c
        forgotten = runs.table_id.not_in(sa.select(self._tables.c.table_id))
        old = (runs.pipeline == pipeline) & (runs.started_at < before)
        self._session.execute(self._runs.delete().where(old, forgotten))

    def activity(self, pipeline: str, starts: Sequence[datetime]) -> list[Activity]:
        if not self.exists():
            return []
        runs = self._runs.c
        drains = (
            sa.select(self._runs, _period(runs.started_at, starts).label("period_number"))
            .where(runs.pipeline == pipeline, runs.action == "drain", runs.started_at >= starts[0])
            .subquery()
            .c
        )
        query = sa.select(
            drains.table_label,
            drains.period_number,
            sa.func.sum(drains.written + drains.removed),
            sa.func.max(drains.lag_seconds),
            sa.func.count(drains.error),
        ).group_by(drains.table_label, drains.period_number)
        return [
            Activity(label, int(period), int(rows), lag, int(failures))
            for label, period, rows, lag, failures in self._session.rows(query)
        ]

    def last_runs(self, pipeline: str) -> list[Run]:
        runs, found = self._runs, []
        for outcome in (runs.c.error.is_(None), runs.c.error.is_not(None)):
            latest = (
                sa.select(runs.c.table_id, runs.c.action, sa.func.max(runs.c.started_at))
                .where(runs.c.pipeline == pipeline, outcome)
                .group_by(runs.c.table_id, runs.c.action)
                .correlate(None)
            )
            position = sa.tuple_(runs.c.table_id, runs.c.action, runs.c.started_at)
            found += self._select_runs(position.in_(latest) & outcome)
        return sorted(found, key=lambda run: run.started_at)

    def _select_runs(self, condition: sa.ColumnElement[bool]) -> list[Run]:
        if not self.exists():
            return []
        columns = [column for column in self._runs.c if column.name != "run_id"]
        query = sa.select(*columns).where(condition).order_by(self._runs.c.started_at)
        return [Run(**row._asdict()) for row in self._session.rows(query)]

    # Quarantine

    def rejections(self, table_id: str, resync: str | None = None) -> list[Rejection]:
        query = self._quarantine.select().where(self._quarantine.c.table_id == table_id)
        if resync:
            query = query.where(self._quarantine.c.resync == resync)
        rows = self._session.rows(query.order_by(self._quarantine.c.rejected_at))
        return [_rejection(row) for row in rows]

    def rejections_of(self, ids: Collection[str]) -> dict[str, list[Rejection]]:
        found: dict[str, list[Rejection]] = {table_id: [] for table_id in ids}
        for row in self._rows_of(ids, self._quarantine, "rejected_at"):
            found[row.table_id].append(_rejection(row))
        return found

    def quarantine(self, table_id: str, rows: Sequence[Rejection], resync: str | None) -> None:
        self.release(table_id, [row.key_digest for row in rows])
        shared = {"table_id": table_id, "rejected_at": now()}
        values = [
            shared
            | {"key_digest": row.key_digest, "row_key": _row_key(row)}
            | {"resync": resync if row.image is None else _IMAGE}
            | {"column_name": row.column, "reason": row.reason[:_MESSAGE_LENGTH]}
            for row in rows
        ]
        if values:
            self._session.execute(self._quarantine.insert(), values)

    def release(self, table_id: str, key_digests: Collection[str]) -> None:
        columns = self._quarantine.c
        one = (columns.table_id == table_id) & (columns.key_digest == sa.bindparam("digest"))
        if key_digests:
            digests = [{"digest": digest} for digest in key_digests]
            self._session.execute(self._quarantine.delete().where(one), digests)

    def release_older(self, table_id: str, resync: str) -> None:
        columns = self._quarantine.c
        older = columns.resync.is_(None) | columns.resync.not_in([resync, _IMAGE])
        self._session.execute(self._quarantine.delete().where(columns.table_id == table_id, older))
