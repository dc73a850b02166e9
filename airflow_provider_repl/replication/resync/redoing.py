"""Lets a resync outlive gaps in some of its table's partitions, by redoing only those.

The chunks go on, whatever they find in such a partition. Once all are done, its rows are taken out
of the copy, and new chunks read it again.
"""

from dataclasses import replace

from airflow_provider_repl.model.records import Chunk, Task
from airflow_provider_repl.model.state import Resync
from airflow_provider_repl.replication.resync.cutting import numbered
from airflow_provider_repl.replication.table import tokens
from airflow_provider_repl.replication.table.comparison import Comparison
from airflow_provider_repl.replication.table.diagnose import copy_verdict, to_redo
from airflow_provider_repl.replication.table.locking import locked
from airflow_provider_repl.replication.table.replica import Replica, needs_resync
from airflow_provider_repl.rows.batch import RowBatch
from airflow_provider_repl.rows.translation import Translator


def look_again(replica: Replica, resync: Resync) -> None:
    if replica.extract.relation.partitioned:
        note_gaps(Replica.installed(replica.link, replica.table), resync)


def note_gaps(replica: Replica, resync: Resync) -> None:
    """Call it before and after a read, as a partition that is gone by the end leaves no trace.

    :raises NeedsResync: if more has happened than can be redone
    """
    link = replica.link
    if verdict := copy_verdict(replica, resync):
        raise needs_resync([(replica, verdict)])
    if new := [bound for bound in to_redo(replica, resync) if bound not in resync.touched]:
        with locked(link, [replica.state.id]) as states:
            state = states.get(replica.state.id)
            if state and state.resync and state.resync.id == resync.id:
                state.resync.touched += [each for each in new if each not in state.resync.touched]
                link.target.store.save(state)


def redo(replica: Replica, resync: Resync) -> None:
    """Add chunks for the partitions that have had a gap, if the others are all done."""
    link, store, table_id = replica.link, replica.link.target.store, replica.state.id
    done, bounds = store.chunks(table_id, resync.id), to_redo(replica, resync)
    if not (done and bounds) or any(chunk.rows is None for chunk in done):
        return
    retry_rejected(replica)
    comparison = Comparison(replica, bounds)
    source = comparison.source
    chunks = [c for c in source.measured(source.cut(link.pipeline.chunk_rows)) if c.size or c.after]
    chunks += [Chunk(0, task=Task.RETIRE)] if resync.partial else []
    with link.target.begin([table_id], tokens.new_token()) as transaction:
        state = transaction.states.get(table_id)
        current = state.resync if state else None
        if not (state and current) or _progress(current) != _progress(resync):
            return
        if len(store.chunks(table_id, resync.id)) != len(done):
            return
        stage = link.target.definitions.stage_name(table_id, resync.id)
        copy = state.target if resync.direct else stage
        withdrawn = transaction.withdraw(copy, replica.mapping, comparison.target.within)
        receipt, *chunks = numbered([Chunk(0), *chunks], len(done), bounds)
        store.add_chunks(table_id, resync.id, [receipt, *chunks])
        store.finish_chunk(table_id, resync.id, replace(receipt, rows=0, lines=-withdrawn))
        current.fingerprint, current.touched = replica.fingerprint, []
        store.save(state)
        transaction.commit()


def retry_rejected(replica: Replica) -> None:
    """Have publishing read the rows in quarantine again, as their partition may be gone."""
    translator, link = Translator(replica.plan, replica.mapping), replica.link
    held = (list(each.key.values()) for each in link.target.store.rejections(replica.state.id))
    if keys := [translator.source_key(key) for key in held if translator.fits(key, "source")]:
        link.source.log.enqueue(replica.extract, [RowBatch.of(keys)])


def _progress(resync: Resync) -> object:
    return resync.id, resync.fingerprint, resync.touched
