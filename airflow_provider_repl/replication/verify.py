"""Compares every row without locks, then looks again at the suspects under the lock."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from airflow_provider_repl.databases import copytext
from airflow_provider_repl.databases.catalog import Column, Name
from airflow_provider_repl.databases.conditions import Condition, KeyRange, OneOf
from airflow_provider_repl.databases.copytext import Block, Row
from airflow_provider_repl.databases.session import Session
from airflow_provider_repl.databases.state import now
from airflow_provider_repl.errors import BadRow, PermanentError, PipelineError
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication import runs
from airflow_provider_repl.replication.attendant import attended
from airflow_provider_repl.replication.drain import drain
from airflow_provider_repl.replication.ledger import Ledger, hash_row
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.locking import locked
from airflow_provider_repl.replication.replica import Replica
from airflow_provider_repl.replication.resync import cut
from airflow_provider_repl.replication.shaping import up_to_date
from airflow_provider_repl.replication.spool import spooled
from airflow_provider_repl.replication.translation import Translator

log = logging.getLogger(__name__)

LISTED = 1000
_SUSPECTS_AT_ONCE = 250

Identity = tuple[str | None, ...]


class Fault(StrEnum):
    MISSING = "missing"
    SURPLUS = "surplus"
    DIFFERENT = "different"


@dataclass(frozen=True)
class Difference:
    fault: Fault
    key: dict[str, str | None]
    columns: tuple[str, ...] = ()

    def __str__(self) -> str:
        key = ", ".join(f"{name}={value}" for name, value in self.key.items())
        return f"{self.fault} ({key})" + (f": {', '.join(self.columns)}" if self.columns else "")


@dataclass
class Verification:
    table: Table
    rows: int = 0
    """On the source."""
    counts: Counter[Fault] = field(default_factory=Counter)
    differences: list[Difference] = field(default_factory=list)
    """The first `LISTED`."""
    unrepaired: int | None = None
    """After a repair: the rows that the target still rejects."""

    @property
    def total(self) -> int:
        return self.counts.total()

    def __str__(self) -> str:
        found = ", ".join(f"{count:,} {fault}" for fault, count in self.counts.items())
        repaired = "" if self.unrepaired is None or not found else "; repaired"
        left = f", but for {self.unrepaired:,} in quarantine" if self.unrepaired else ""
        return f"{self.table.label}: {self.rows:,} rows; {found or 'equal'}{repaired}{left}"


def verify(link: Link, table: Table, *, repair: bool = False) -> Verification:
    """:param repair: log the keys that differ and those in quarantine, and drain them"""
    if table.mode == "history":
        raise PipelineError(f"{table.label} is a history, which has no source to be compared with.")
    started_at, result = now(), Verification(table)
    with runs.failures_recorded(link, [table], "verify"), Ledger() as ledger:
        verifier = _Verifier(up_to_date(link, table))
        result.rows = verifier.read_both(ledger)
        for suspects in ledger.suspects(verifier.translator.identity, _SUSPECTS_AT_ONCE):
            differences = verifier.confirm(suspects)
            result.counts.update(difference.fault for difference in differences)
            result.differences += differences[: LISTED - len(result.differences)]
            if repair:
                verifier.log_again([list(difference.key.values()) for difference in differences])
        state = verifier.replica.state
    if repair:
        store = link.target.store
        verifier.log_again([list(each.key.values()) for each in store.rejections(state.id)])
        drain(link, [table])
        result.unrepaired = len(store.rejections(state.id))
    outcome = (
        {"written": result.total, "differences": 0} if repair else {"differences": result.total}
    )
    runs.record(link, state, "verify", started_at, **outcome)
    log.info("%s", result)
    return result


class _Verifier:
    def __init__(self, replica: Replica) -> None:
        self.replica = replica
        self.source, self.target = replica.link.source, replica.link.target
        self.extract, self.mapping = replica.extract, replica.mapping
        self.translator = Translator(replica.table, replica.blueprint, replica.mapping)

    def read_both(self, ledger: Ledger) -> int:
        """Each side is cut by its own order, which is never compared with the other's."""
        extract, mapping, rows = self.extract, self.mapping, self.replica.link.pipeline.chunk_rows
        count = 0
        for chunk in cut(self.source.session, extract, rows):
            keys = KeyRange(extract.key, chunk.after, chunk.upto)
            with spooled(self.source.read_range(extract, keys)) as lines:
                count += lines.lines
                for block in self.translator.blocks(lines, lambda key, _: ledger.suspect(key)):
                    ledger.enter(self._entries(block), +1)
        session = self.target.session
        ranges: Iterable[KeyRange] = [KeyRange(mapping.key, None, None)]
        if mapping.unique and not any(column.nullable for column in mapping.full_key):
            ranges = session.key_ranges(mapping.table, mapping.full_key, rows)
        for keys in ranges:
            with spooled(
                session.read(mapping.table, mapping.columns, [*mapping.visible, keys])
            ) as lines:
                for block in lines:
                    ledger.enter(self._entries(block), -1)
        return count

    def _entries(self, block: Block) -> Iterator[tuple[Row, Row]]:
        for row in copytext.decode(block):
            yield self.translator.key(row), self.translator.normalized(row)

    def confirm(self, suspects: Sequence[Row]) -> list[Difference]:
        """With no drain running, a key that differs and is not in the log differs for good."""
        translator, extract, mapping = self.translator, self.extract, self.mapping
        identities = {translator.identity(key): key for key in suspects}
        unfit: dict[Identity, str] = {}

        def reject(key: Row, error: BadRow) -> None:
            unfit[translator.identity(key)] = error.column or ""

        with locked(self.replica.link, [extract.id]):
            on_source = [translator.source_key(k) for k in suspects if translator.fits(k, "source")]
            on_target = [
                key
                for key in suspects
                if translator.fits(translator.source_key(key), "target")
                or not translator.fits(key, "source")
            ]
            theirs = self._group(
                self._look_up(
                    self.target.session,
                    mapping.table,
                    mapping.columns,
                    mapping.key,
                    mapping.visible,
                    on_target,
                )
            )
            with attended(self.target.session), self.source.snapshot([extract.table]):
                rows = self._look_up(
                    self.source.session,
                    extract.table,
                    extract.columns,
                    extract.key,
                    extract.conditions,
                    on_source,
                )
                ours = self._group(translator.blocks(rows, reject))
                for block in self.source.waiting_keys(extract):
                    for key in copytext.decode(block):
                        identities.pop(translator.identity(translator.target_key(key)), None)

        found = (
            self._compare(key, ours[identity], theirs[identity], unfit.get(identity))
            for identity, key in identities.items()
        )
        return list(filter(None, found))

    @staticmethod
    def _look_up(
        session: Session,
        table: Name,
        columns: Sequence[Column],
        key: Sequence[Column],
        conditions: Sequence[Condition],
        keys: Sequence[Row],
    ) -> Iterable[Block]:
        return session.read(table, columns, [*conditions, OneOf(key, keys)]) if keys else ()

    def _group(self, blocks: Iterable[Block]) -> dict[Identity, Counter[tuple[bytes, ...]]]:
        """Count the rows under each key, with each value reduced to a digest."""
        groups: dict[Identity, Counter[tuple[bytes, ...]]] = defaultdict(Counter)
        for block in blocks:
            for key, row in self._entries(block):
                groups[self.translator.identity(key)][tuple(hash_row([v]) for v in row)] += 1
        return groups

    def _compare(
        self,
        key: Row,
        ours: Counter[tuple[bytes, ...]],
        theirs: Counter[tuple[bytes, ...]],
        unfit_column: str | None,
    ) -> Difference | None:
        named = self.translator.named(key)
        if unfit_column is not None:
            return Difference(Fault.DIFFERENT if theirs else Fault.MISSING, named, (unfit_column,))
        lacking, extra = ours - theirs, theirs - ours
        if lacking and extra:
            values = zip(self.translator.names, next(iter(lacking)), next(iter(extra)), strict=True)
            return Difference(Fault.DIFFERENT, named, tuple(n for n, a, b in values if a != b))
        if lacking:
            return Difference(Fault.MISSING, named)
        return Difference(Fault.SURPLUS, named) if extra and self.mapping.removes else None

    def log_again(self, keys: Sequence[Row]) -> None:
        for key in keys:
            if not self.translator.fits(key, "source"):
                raise PermanentError(
                    f"{self.replica.table.label}: the source's columns cannot hold the key "
                    f"{self.translator.named(key)}, so no drain can remove it. Run a resync."
                )
        if keys:
            lines = copytext.encode(map(self.translator.source_key, keys))
            self.source.enqueue(self.extract, [lines])
