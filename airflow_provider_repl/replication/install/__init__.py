"""Installing and removing a table's replication."""

import logging
from collections.abc import Iterator, Sequence

from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.capture import Capture
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.model.state import Phase, State, now
from airflow_provider_repl.model.words import counted
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.pipeline.match import MatchedTable
from airflow_provider_repl.replication.install.removal import (
    discard,
    forget,
    uninstall_script,
    uninstall_tables,
)
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.resync import plan as resync_plan
from airflow_provider_repl.replication.table import fingerprints, tokens
from airflow_provider_repl.replication.table.capturing import capturing
from airflow_provider_repl.replication.table.extracts import read_extract
from airflow_provider_repl.replication.table.locking import locked
from airflow_provider_repl.replication.table.preparation import Preparation
from airflow_provider_repl.replication.table.replica import Replica, find_capture, find_captures
from airflow_provider_repl.replication.table.runs import labelled_states

__all__ = [
    "after_uninstalling",
    "find_capture",
    "forget_unlisted",
    "install",
    "install_script",
    "leftovers",
    "prune",
    "prune_script",
    "uninstall",
    "uninstall_script",
    "unlisted_states",
]


log = logging.getLogger(__name__)


def install(
    link: Link, table: Table, *, adopt: bool = False, load: bool = True, capture: bool = True
) -> resync_plan.CopyProgress | None:
    """Install what is missing, and return the copy that is still to be made, if any.

    :param adopt: take over a target table that has rows, and repair the differences
    :param load: if False, the target counts as loaded as it is, and only changes follow
    :param capture: if False, only create the target's table
    """
    preparation = Preparation.of(link, table)
    state = preparation.state()
    if not capture:
        if state is None or state.fingerprint is None:
            preparation.shape_target(adopt=True, loading=False)
        return None
    tokens.refuse_foreign_log(link, table)
    if preparation.is_in_place(state):
        preparation.renew_capture()
        return None
    loaded_before = bool(state and state.fingerprint)
    preparation.shape_target(adopt=adopt or not load, loading=load)
    preparation.mend_capture()
    tokens.claim_log(link, table, rebind=False)
    if load:
        return resync_plan.begin(preparation)
    if not loaded_before:
        _count_as_loaded(link, table)
    return None


def _count_as_loaded(link: Link, table: Table) -> None:
    with locked(link, [link.names.table_id(table)]):
        replica = Replica.installed(link, table)
        state = replica.state
        state.phase, state.resync, state.had_rows = Phase.READY, None, False
        state.fingerprint, state.layout = replica.fingerprint, replica.mapping.layout
        state.log_complete_since = now()  # the state may be much older than the capture
        link.target.store.drop_chunks(state.id)
        link.target.store.save(state)


def install_script(link: Link, tables: Sequence[Table]) -> str:
    """Return SQL for a DBA to run, for the tables whose capture is missing, faulty or dated."""
    source, installer = link.source, link.source.installer
    captures, faulty, renewals = source.captures(), [], ""
    for extract in _scripted(link, tables):
        capture = captures.get(extract.id)
        if not capture or fingerprints.inspect(source, extract, capture)[1]:
            faulty.append(extract)
        elif installer.why_dated(extract, capture):
            renewals += installer.renewal_script(extract, capture)
    return installer.install_script(faulty) + renewals


def _scripted(link: Link, tables: Sequence[Table]) -> Iterator[Extract]:
    for table in tables:
        if not capturing(link.source, table).has_log:
            continue
        try:
            extract = read_extract(link, table)
            if isinstance(table, MatchedTable):
                link.source.installer.install_script([extract])
        except PermanentError as error:
            if not isinstance(table, MatchedTable):
                raise
            log.warning("Left out of the script: %s", error)
        else:
            yield extract


def uninstall(link: Link, table: Table, *, force: bool = False) -> None:
    """Remove the capture and the state of this one table, even from a group. Its rows stay."""
    uninstall_tables(link, [table], force=force)


def after_uninstalling(link: Link, tables: Sequence[Table], *, whole: bool) -> Iterator[str]:
    """Warn of capture that will come back or, if the whole pipeline was meant, that has stayed."""
    if any(isinstance(table, MatchedTable) for table in tables):
        yield (
            "A drain takes a table that matches for a new one. Pause the replicate DAG, or "
            "list the table under `except`."
        )
    if whole and (left := leftovers(link)):
        names = ", ".join(str(capture.table) for capture in left)
        yield (
            f"Capture stays on {counted(len(left), 'table')} that the file no longer "
            f"lists: {names}. List such a table again, and uninstall it."
        )


def leftovers(link: Link) -> list[Capture]:
    """Return this pipeline's captures of tables that it no longer lists, or now compares."""
    captures = link.source.captures()
    logged = [table for table in link.pipeline.tables if capturing(link.source, table).has_log]
    listed = set(find_captures(link, logged, captures).values())
    return [capture for capture in captures.values() if capture not in listed]


def prune(link: Link) -> list[Capture]:
    link.find_matches()  # or all of those would pass for leftovers
    captures = leftovers(link)
    compared = set(find_captures(link, link.pipeline.tables).values())
    for capture in captures:
        discard(link, capture, keep_state=capture in compared)
    return captures


def forget_unlisted(link: Link) -> list[State]:
    """Remove the state of tables that the file no longer lists, and that have no capture."""
    states = unlisted_states(link)
    for state in states:
        forget(link, state.id)
    return states


def unlisted_states(link: Link) -> list[State]:
    """Find those states. One that records a cutover stays, to keep the pipeline from writing."""
    link.find_matches()
    tables, states = link.pipeline.tables, link.target.store.states()
    kept = {
        *link.source.captures(),
        *map(link.source.capture_id, link.names.found(tables).values()),
    }
    kept |= {state.id for state in labelled_states(link, tables, states).values()}
    ours = (s for s in states.values() if s.pipeline == link.pipeline.name and not s.archive)
    return [state for state in ours if state.id not in kept and not state.cutover]


def prune_script(link: Link) -> str:
    sets = [[capture] for capture in leftovers(link)]
    return link.source.installer.removal_script(sets, force=True) if sets else ""
