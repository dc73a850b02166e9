"""Copies one chunk of a resync. Any worker may, without the table's lock, any number of times."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace

from airflow_provider_repl.databases.transaction import TargetTransaction
from airflow_provider_repl.errors import BadRow, Busy
from airflow_provider_repl.model.conditions import Condition
from airflow_provider_repl.model.records import Chunk, Task
from airflow_provider_repl.model.state import Resync
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.resync.plan import copy_table
from airflow_provider_repl.replication.resync.redoing import look_again, note_gaps
from airflow_provider_repl.replication.table import runs
from airflow_provider_repl.replication.table.comparison import Comparison, Tally
from airflow_provider_repl.replication.table.quarantine import Quarantine
from airflow_provider_repl.replication.table.replica import Replica, rules_for
from airflow_provider_repl.rows.packed import packed
from airflow_provider_repl.rows.spool import spooled

Insert = Callable[[TargetTransaction], int]
"""Adds the rows that were read to the copy, and counts those that it took."""


def copy_chunk(link: Link, table: Table, number: int) -> int:
    """Do a chunk of the table's current resync, unless it is done. Count its rows on the source."""
    with runs.failures_recorded(link, [table], "resync", number):
        replica = Replica.installed(link, table)
        resync = replica.state.resync
        chunks = link.target.store.chunks(replica.state.id, resync.id, number) if resync else []
        if resync is None or not chunks or chunks[0].rows is not None:
            return 0
        if chunks[0].in_buckets and not resync.buckets:
            raise Busy(f"{table.label}: another worker has just planned this resync. Try again.")
        note_gaps(replica, resync)
        return _ChunkCopier(replica, resync, chunks[0]).run()


class _ChunkCopier:
    """Copies a chunk's rows or, if checksums are to be used, only those in buckets that differ.

    An equal bucket can be passed over, since from the plan on every key that changes is logged or
    kept, and publishing reads it again. In one that differs, the target's keys are all staged as
    gone, and publishing removes those that the source's rows do not bring back.
    """

    def __init__(self, replica: Replica, resync: Resync, chunk: Chunk) -> None:
        self.replica, self.resync, self.chunk = replica, resync, chunk
        self.into = copy_table(replica.link, replica.state)
        self.comparison = Comparison(replica, chunk.within)
        self.quarantine = Quarantine(replica.state.id, replica.table.label)

    def run(self) -> int:
        chunk, comparison = self.chunk, self.comparison
        tally, live = Tally(differing=self.resync.buckets if chunk.in_buckets else None), chunk
        if chunk.task is Task.COMPARE:
            part = comparison.part(chunk)
            tally, (live,) = comparison.tally(part), part.on_target
        if tally.is_equal or chunk.task is Task.NOTHING:
            return self._commit(tally, None, None)
        wanted, suspect = comparison.only(tally.differing)
        gone = None if chunk.task is Task.COPY else comparison.target.where(live, *suspect)
        if chunk.task is Task.RETIRE:
            return self._commit(tally, None, gone)
        if comparison.source.packing and comparison.source.packing == comparison.target.packing:
            # It is quicker, but only text can be taken apart to name a row that the target refuses.
            with suppress(BadRow), self._read_packed(wanted) as insert:
                return self._commit(tally, insert, gone)
        with self._read(wanted) as insert:
            return self._commit(tally, insert, gone)

    @contextmanager
    def _read(self, wanted: Sequence[Condition]) -> Iterator[Insert]:
        mapping, rules = self.replica.mapping, rules_for(self.replica.table)
        converter = rules.converter(self.replica.plan, mapping, self.quarantine)
        with closing(self.comparison.source.read(self.chunk, *wanted)) as read:
            copied = rules.as_copied(read, self.resync, self.chunk.number)
            with spooled(converter.convert(copied)) as rows:
                yield lambda transaction: transaction.insert(self.into, mapping, rows, converter)

    @contextmanager
    def _read_packed(self, wanted: Sequence[Condition]) -> Iterator[Insert]:
        mapping = self.replica.mapping
        with (
            closing(self.comparison.source.read_packed(self.chunk, *wanted)) as read,
            packed(read) as blocks,
        ):
            yield lambda transaction: transaction.insert_packed(self.into, mapping, blocks)

    def _commit(self, tally: Tally, insert: Insert | None, gone: Sequence[Condition] | None) -> int:
        """The rows commit with the chunk's marker, so a second worker or a retry adds nothing."""
        replica, target = self.replica, self.replica.link.target
        ids = (replica.state.id, self.resync.id)
        if replica.capturing.has_log:
            replica.link.source.log.make_durable(replica.extract.table)
        look_again(replica, self.resync)
        with target.begin([], "") as transaction:
            if not target.store.claim_chunk(*ids, self.chunk.number):
                return 0
            loaded = insert(transaction) if insert else 0
            retired = transaction.retire(self.into, replica.mapping, gone) if gone else 0
            self.quarantine.save(target.store, self.resync.id)
            rows = tally.equal.rows + loaded
            target.store.finish_chunk(*ids, replace(self.chunk, rows=rows, lines=loaded + retired))
            transaction.commit()
        return rows
