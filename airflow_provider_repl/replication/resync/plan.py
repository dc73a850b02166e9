"""Makes a table equal to its source while it is written and drained: plan, do the chunks, publish.

From the plan on, drains keep the log rows that they deliver. Publishing is a drain that reads
those again, and so brings chunks read at many instants to the one instant of its snapshot.
"""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from secrets import token_hex

from airflow_provider_repl.databases.target import Target
from airflow_provider_repl.errors import TransientError
from airflow_provider_repl.model.capture import Receipt
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.conditions import Bound
from airflow_provider_repl.model.records import Chunk
from airflow_provider_repl.model.state import Phase, Resync, State, now
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.resync.cutting import cut
from airflow_provider_repl.replication.resync.redoing import (
    look_again,
    note_gaps,
    redo,
    retry_rejected,
)
from airflow_provider_repl.replication.table import ddl, partitions, runs, tokens
from airflow_provider_repl.replication.table.diagnose import (
    TargetSide,
    copy_verdict,
    count_backlog,
    diagnose,
)
from airflow_provider_repl.replication.table.fingerprints import Change, Verdict
from airflow_provider_repl.replication.table.locking import locked
from airflow_provider_repl.replication.table.preparation import Preparation
from airflow_provider_repl.replication.table.replica import Replica, rules_for
from airflow_provider_repl.replication.table.runs import labelled_states

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CopyProgress:
    """How far a table's copy has come."""

    table: Table
    id: str
    chunks: int
    pending: tuple[int, ...]
    """The numbers of the chunks that are still to be copied."""
    copied_rows: int


def plan_resync(link: Link, table: Table, *, by_person: bool) -> CopyProgress:
    """Begin a resync, or resume the one under way.

    :param by_person: only then is a log taken from another target, or an unsafe change accepted
    """
    with runs.failures_recorded(link, [table], "resync"):
        preparation = Preparation.of(link, table)
        preparation.refuse_resync(by_person=by_person)
        preparation.shape_target(adopt=by_person, loading=True)
        preparation.mend_capture()
        tokens.claim_log(link, table, rebind=by_person)
        return begin(preparation, whole=by_person)


def begin(preparation: Preparation, *, whole: bool = False) -> CopyProgress:
    """:param whole: look at every row, even if only some partitions have a gap"""
    link, table, target = preparation.link, preparation.table, preparation.link.target
    token, receipts = tokens.new_token(), {}
    with target.begin([preparation.extract.id], token) as transaction:
        replica = Replica.installed(link, table)
        state, resync = replica.state, replica.state.resync
        within = [] if whole or resync else _only_partitions(replica)
        if state.phase is Phase.READY and _obstacle(replica, state):
            state.phase = Phase.STALE
        if resync is None or (whole and resync.within) or not _is_worth_resuming(replica, resync):
            state.end_resync()
            resync = state.resync = _start(replica, within, direct=preparation.may_load_directly)
            if state.phase is not Phase.READY and not within:
                with transaction.kept_alive():
                    receipts = _pass_over_backlog(replica, token)
        resync.resumed_at = now()
        target.store.save(state)
        transaction.commit()
    if receipts:
        tokens.acknowledge(link, receipts, token)

    stage = target.definitions.stage_name(state.id, resync.id)
    drop_stages(target, state.id, keep=[stage.name, target.definitions.stage_name(state.id).name])
    if not resync.direct:
        ddl.provide_stage(target, stage, replica.mapping)
    if target.store.chunks(state.id, resync.id):
        redo(replica, resync)
    else:
        _add_chunks(replica, resync)
    if plan := progress(link, table):
        log.info("%s: %d of %d chunks to copy", table.label, len(plan.pending), plan.chunks)
        return plan
    raise TransientError(f"{table.label}: another worker has finished or replaced this resync.")


def _is_worth_resuming(replica: Replica, resync: Resync) -> bool:
    side = TargetSide.read(replica.link, replica.table, replica.state)
    if copy_verdict(replica, resync) or lost_rows(replica.link, side):
        return False
    # Only a new resync can give up a backlog.
    begun = any(chunk.rows is not None for chunk in side.chunks)
    return begun or not _has_too_large_backlog(replica)


def _has_too_large_backlog(replica: Replica) -> bool:
    most = replica.link.pipeline.backlog.resync_rows
    return not replica.plan.mode.appends and count_backlog(replica).rows > most


def _start(replica: Replica, within: list[Bound], *, direct: bool) -> Resync:
    link, state = replica.link, replica.state
    link.target.store.drop_chunks(state.id)  # waits for chunks that are being written
    first_load = state.created and state.fingerprint is None
    return Resync(
        id=token_hex(4),
        fingerprint=replica.fingerprint,
        layout=replica.mapping.layout,
        direct=direct and first_load and not link.target.has_rows(replica.mapping),
        started_at=now(),
        order=rules_for(replica.table).snapshot_order(link.source, replica.capture),
        within=within,
    )


def _obstacle(replica: Replica, state: State) -> bool:
    link, table = replica.link, replica.table
    target = TargetSide.read(link, table, state)
    return diagnose(link, table, replica.capture, target).obstacle is not None


def _only_partitions(replica: Replica) -> list[Bound]:
    """Return the partitions whose gaps are all that keeps a loaded table from draining."""
    state, before = replica.state, replica.state.fingerprint
    if state.phase is not Phase.READY or not before:
        return []
    bounds = partitions.touched(replica, before)
    otherwise = state.model_copy(update={"fingerprint": partitions.but_for_gaps(replica, before)})
    return bounds if bounds and not _obstacle(replica, otherwise) else []


def _pass_over_backlog(replica: Replica, token: str) -> dict[str, Receipt]:
    """Give up a backlog that is too large for one snapshot, or publishing would read it after all.

    No chunk has been read yet, so each will see what these changes did. Until the copy is
    published, no drain counts on them either.
    """
    link, state, capture = replica.link, replica.state, replica.capture
    if tokens.is_foreign(capture, state) or not _has_too_large_backlog(replica):
        return {}
    with link.source.reading(capture.table):
        seen = link.source.log.seen(capture)
    tokens.issue(state, capture, token)
    return {state.id: tokens.receipt(link, capture, seen)}


def _add_chunks(replica: Replica, resync: Resync) -> None:
    link, store, before = replica.link, replica.link.target.store, replica.state.fingerprint
    rules_for(replica.table).await_earlier_changes(link.source, replica.plan, replica.capture)
    if before and replica.capturing.has_log:
        link.source.inspector.await_uncaptured(
            replica.extract, before.facts, replica.fingerprint.facts
        )
    if resync.within:
        retry_rejected(replica)
    note_gaps(replica, resync)
    found = cut(replica, resync)
    look_again(replica, resync)
    with locked(link, [replica.state.id]) as states:
        state = states[replica.state.id]
        if state.resync and state.resync.id == resync.id and not store.chunks(state.id, resync.id):
            store.add_chunks(state.id, resync.id, found.chunks)
            state.resync.partial, state.resync.buckets = found.partial, found.buckets
            state.resync.storage = found.storage
            store.save(state)


def progress(link: Link, table: Table) -> CopyProgress | None:
    """Return the plan of the table's resync; None if there is none."""
    store, table_id = link.target.store, link.names.table_id(table)
    state = store.states([table_id]).get(table_id)
    if state is None or state.resync is None:
        return None
    chunks = store.chunks(table_id, state.resync.id)
    pending = tuple(chunk.number for chunk in chunks if chunk.rows is None)
    copied = sum(chunk.rows or 0 for chunk in chunks)
    return CopyProgress(table, state.resync.id, len(chunks), pending, copied) if chunks else None


def drop_stages(target: Target, table_id: str, *, keep: Collection[str]) -> None:
    prefix = target.definitions.stage_name(table_id, "")
    for name in target.catalog.tables_starting(prefix):
        if name not in keep:
            target.definitions.drop_table(Name(prefix.schema, name))


def loads_to_resume(link: Link, tables: Sequence[Table]) -> list[Table]:
    """Return those whose first load has failed or stalled."""
    return [
        table
        for table, state in labelled_states(link, tables).items()
        if state.phase is Phase.LOADING
        and state.resync
        and TargetSide.read(link, table, state).lacks_worker
    ]


def lost_rows(link: Link, side: TargetSide) -> Verdict | None:
    """Notice that the copy has lost rows, or the live table all that were found equal."""
    target, state, chunks = link.target, side.state, side.chunks
    assert state.resync
    counts_on_live = state.resync.partial and side.destination.relation
    if counts_on_live and (side.emptied or not target.reader.has_rows(state.target, [])):
        return Verdict(Change.GAP, "target_emptied", "the target's table was emptied")
    table = copy_table(link, state)
    if not side.is_copied:
        return None
    if target.catalog.exists(table) and target.reader.count(table) == lines_in(chunks):
        return None
    reason = "the rows that had been copied were changed on the target"
    return Verdict(Change.RELOAD, "copy_spoiled", reason)


def lines_in(chunks: Sequence[Chunk]) -> int:
    """Count what these chunks have left in their copy."""
    return sum((chunk.rows or 0) if chunk.lines is None else chunk.lines for chunk in chunks)


def copy_table(link: Link, state: State) -> Name:
    """Name the table that the chunks of its resync go to."""
    assert state.resync
    stage = link.target.definitions.stage_name(state.id, state.resync.id)
    return state.target if state.resync.direct else stage
