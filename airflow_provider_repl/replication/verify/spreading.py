"""Lets many workers take a verify's first look, a range each. Their findings wait on the target.

Nothing depends on them: the verify itself looks at any range that has no findings.
"""

from dataclasses import replace

from airflow_provider_repl.model.digest import digest
from airflow_provider_repl.model.records import Chunk, Findings
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.ddl import up_to_date
from airflow_provider_repl.replication.table.locking import locked
from airflow_provider_repl.replication.verify.comparer import Comparer
from airflow_provider_repl.rows.row_hashes import KeySet

_PREFIX = "verify"
_MOST_SUSPECTS = 1000


def plan_ranges(link: Link, table: Table, run: str) -> range:
    """Cut a table for this run, and return the numbers of its ranges if it has several."""
    comparer, store = Comparer(up_to_date(link, table)), link.target.store
    ranges = comparer.comparison.ranges() or []
    if len(ranges) < 2:
        return range(0)
    with locked(link, [comparer.mapping.id]):
        store.drop_chunks(comparer.mapping.id, _PREFIX)
        store.add_chunks(*_ids(comparer, run), ranges)
    return range(len(ranges))


def look_at_range(link: Link, table: Table, run: str, number: int) -> None:
    comparer, store = Comparer(up_to_date(link, table)), link.target.store
    ids = _ids(comparer, run)
    for chunk in store.chunks(*ids, number):
        if chunk.findings:
            return
        with KeySet(comparer.translator.identity) as suspects:
            ours, theirs = comparer.look_at(comparer.comparison.part(chunk), suspects)
            if len(suspects) <= _MOST_SUSPECTS:
                keys = next(suspects.batches(_MOST_SUSPECTS), ())
                done = replace(chunk, rows=ours.rows, findings=Findings(ours, theirs, keys))
                store.finish_chunk(*ids, done)


def collect(comparer: Comparer, run: str) -> list[Chunk]:
    """Take a run's ranges away, so that verifying again does not go by old findings."""
    store, ids = comparer.target.store, _ids(comparer, run)
    if ranges := store.chunks(*ids):
        store.drop_chunks(*ids)
    return ranges


def _ids(comparer: Comparer, run: str) -> tuple[str, str]:
    """Findings are void once the table's columns or options, or anything else about it, change."""
    about = [run, comparer.replica.fingerprint.model_dump_json(), comparer.mapping.layout]
    return comparer.mapping.id, _PREFIX + digest(about)
