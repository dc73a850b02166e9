"""Decides how a resync goes through its table: what is compared, and what is copied outright."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from airflow_provider_repl.model.checksums import Buckets
from airflow_provider_repl.model.conditions import Bound
from airflow_provider_repl.model.records import Chunk, Task
from airflow_provider_repl.model.state import Resync
from airflow_provider_repl.replication.table.comparison import Comparison
from airflow_provider_repl.replication.table.replica import Replica


@dataclass(frozen=True)
class Cut:
    """A resync's chunks, and what it must remember of how they were cut."""

    chunks: Sequence[Chunk]
    partial: bool = False
    buckets: Buckets | None = None
    storage: str | None = None


def cut(replica: Replica, resync: Resync) -> Cut:
    link, mapping = replica.link, replica.mapping
    if not (resync.direct or replica.capturing.has_log):
        return Cut([Chunk(0, task=Task.NOTHING)])  # publishing compares every row anyway
    comparison, by_pages = Comparison(replica, resync.within), _may_go_by_pages(replica, resync)
    source = comparison.source
    storage = link.source.reader.storage(source.table) if by_pages else None
    comparable = not (resync.direct or mapping.mode.appends) and mapping.has_key
    buckets = None
    if not (resync.within or (comparable and comparison.recipes and link.target.has_rows(mapping))):
        chunks = source.cut(
            link.pipeline.chunk_rows, by_pages=by_pages and not source.follows_key()
        )
    elif ranges := comparison.ranges():
        return Cut(ranges, partial=True)
    else:
        with comparison.whole(by_pages=by_pages) as part:
            tally = comparison.tally(part)
        chunks, buckets = [] if tally.is_equal else list(part.on_source), tally.differing
    storage = storage if any(chunk.pages for chunk in chunks) else None
    if not (buckets or resync.within):
        return Cut(chunks, storage=storage)
    chunks = numbered([Chunk(0, task=Task.RETIRE), *chunks], 0, resync.within)
    return Cut([replace(c, in_buckets=bool(buckets)) for c in chunks], True, buckets, storage)


def numbered(chunks: Sequence[Chunk], first: int, within: Sequence[Bound]) -> list[Chunk]:
    return [replace(c, number=n, within=tuple(within)) for n, c in enumerate(chunks, first)]


def _may_go_by_pages(replica: Replica, resync: Resync) -> bool:
    """An update can move a row to another chunk's pages, so that it is read twice or never.

    Publishing puts that right, but only if the update was logged, if it can write the row's new
    version, and if no key has refused the second one meanwhile.
    """
    mapping = replica.mapping
    if mapping.mode.appends or replica.extract.skip_users:
        return False
    keyed_already = resync.direct and mapping.has_key
    return not (mapping.mode.unique and (keyed_already or replica.table.on_bad_row == "quarantine"))
