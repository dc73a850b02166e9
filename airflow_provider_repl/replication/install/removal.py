"""Uninstalls tables. Every one is checked before any is touched, and a group goes as one."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from airflow_provider_repl.errors import PermanentError, ReplError
from airflow_provider_repl.model.capture import Capture
from airflow_provider_repl.model.cutover import CutoverStage
from airflow_provider_repl.model.state import State
from airflow_provider_repl.pipeline import Table, match_name
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.resync import plan as resync_plan
from airflow_provider_repl.replication.table import edits, tokens
from airflow_provider_repl.replication.table.diagnose import TargetSide, diagnose
from airflow_provider_repl.replication.table.locking import locked, retry_on_lock_timeout
from airflow_provider_repl.replication.table.replica import find_captures
from airflow_provider_repl.replication.table.runs import labelled_states

log = logging.getLogger(__name__)

Installed = Mapping[Table, Capture]

_AT_ONCE = 50
"""Tables in one transaction, unless a group is larger. A server has room for only so many locks."""
_FORCE = "or force the uninstall and lose them."


def uninstall_tables(link: Link, tables: Sequence[Table], *, force: bool = False) -> list[Table]:
    """Remove these tables' capture and state, and return those that had a capture."""
    installed = _installed(link, tables)
    batches = _batches(link, installed, 1 if force else _AT_ONCE)
    if force:
        _refuse_newer_state(link, installed)
        _lift_fences(link, tables)
    else:
        _refuse_cutover(link)
        # A table whose capture is gone may still have the only copy of some images in quarantine.
        _refuse_quarantines(link, uncaptured := _uncaptured(link, tables, installed))
        for state in uncaptured.values():
            edits.refuse_moved_log(link, state)
        for batch in batches[1:]:  # each is also checked as it is removed
            retry_on_lock_timeout(_names(batch), partial(_attempt, link, batch, only_check=True))
    removed: dict[Table, Capture] = {}
    try:
        for batch in batches:
            if force:
                _remove_by_force(link, list(batch.values()))
            else:
                retry_on_lock_timeout(_names(batch), partial(_attempt, link, batch))
            removed |= batch
        # The source comes first, so that force can free it while the target is away.
        for capture in removed.values():
            forget(link, capture.id)
    except ReplError:
        if removed:
            log.warning("The capture of %s is removed. Run this again to finish.", _names(removed))
        raise
    for state in _uncaptured(link, tables, installed).values():
        forget(link, state.id)
    return list(installed)


def uninstall_script(link: Link, tables: Sequence[Table], *, force: bool = False) -> str:
    """Needs only the source."""
    refuse_splitting(link, tables)
    installed = _installed(link, tables)
    if not force and (paused := [table for table, each in installed.items() if each.paused]):
        raise _lacking(dict.fromkeys(paused, "its capture is paused"))
    sets = [list(batch.values()) for batch in _batches(link, installed, 1 if force else _AT_ONCE)]
    return link.source.installer.removal_script(sets, force=force)


def refuse_splitting(link: Link, tables: Sequence[Table]) -> None:
    """The rest of a group would go on delivering its part of each transaction."""
    installed, chosen = _installed(link, link.pipeline.tables), set(tables)
    for name, unit in link.pipeline.units(tables).items():
        members = [table for table in unit if table in installed]
        going = [table.label for table in members if table in chosen]
        if 0 < len(going) < len(members):
            raise PermanentError(
                f"{', '.join(going)}: the group {name} is uninstalled only as a whole. Choose "
                f"{name}, or first take the table out of the group in the pipeline file."
            )


def discard(link: Link, capture: Capture, *, keep_state: bool = False) -> None:
    """Remove a capture that the pipeline no longer lists, with whatever waits in it."""
    _remove_by_force(link, [capture])
    if not keep_state:
        forget(link, capture.id)


def _remove_by_force(link: Link, captures: Sequence[Capture]) -> None:
    together = link.source.installer.together(captures)
    retry_on_lock_timeout(
        ", ".join(str(each.table) for each in captures), partial(together.remove, force=True)
    )


def _installed(link: Link, tables: Sequence[Table]) -> Installed:
    return find_captures(link, tables)


def _batches(link: Link, installed: Installed, size: int) -> list[Installed]:
    batches: list[dict[Table, Capture]] = []
    for unit in link.pipeline.units(installed).values():
        members = {table: installed[table] for table in unit if table in installed}
        if not batches or len(batches[-1]) + len(members) > size:
            batches.append({})
        batches[-1] |= members
    return list(batches)


def _refuse_newer_state(link: Link, installed: Installed) -> None:
    target = None
    with suppress(ReplError):  # `forget` reports it, once the source is free
        target = link.target
    if target:
        target.store.states([capture.id for capture in installed.values()])


def _lift_fences(link: Link, tables: Sequence[Table]) -> None:
    """Needs only the source, so it is also the way out of a cutover whose target is lost."""
    fences = link.source_fences
    for fence in fences.find():
        if fence.table_id == link.source.capture_id(fence.table) and any(
            link.names.source_schema(table) == fence.table.schema
            and match_name(table.name, [fence.table.name])
            for table in tables
        ):
            retry_on_lock_timeout(str(fence.table), partial(fences.lift, fence))
            log.warning(
                "%s: its fence is lifted, and it takes writes again. If a way back has written "
                "it, first move its sequences past the values that the application drew elsewhere.",
                fence.table,
            )


def _refuse_cutover(link: Link) -> None:
    for state in link.target.store.states().values():
        under_way = state.cutover_stage in (CutoverStage.FENCED, CutoverStage.SWAPPED)
        if under_way and state.pipeline == link.pipeline.name:
            raise PermanentError("A cutover is under way. Finish or abort it first.")


def _uncaptured(link: Link, tables: Sequence[Table], installed: Installed) -> dict[Table, State]:
    """Find the states of those tables whose capture is gone."""
    return labelled_states(link, [table for table in tables if table not in installed])


def _refuse_quarantines(link: Link, states: Mapping[Table, State]) -> None:
    if kept := [table for table, state in states.items() if link.target.store.rejections(state.id)]:
        raise _lacking(dict.fromkeys(kept, "rows are in quarantine"))


def _attempt(link: Link, batch: Installed, *, only_check: bool = False) -> None:
    """The target's lock keeps out a drain, which could move a change into quarantine."""
    source = link.source
    together = source.installer.together(list(batch.values()))
    with link.target.begin([capture.id for capture in batch.values()], tokens.new_token()) as lock:
        # The target is read first, so that the source's tables are never held while it is slow.
        loaded = {
            table: state
            for table, capture in batch.items()
            if (state := lock.states.get(capture.id)) and state.fingerprint
        }
        _refuse_quarantines(link, loaded)
        sides = TargetSide.read_all(link, loaded)
        with lock.kept_alive(), together.held():
            captures, reasons = source.captures([each.id for each in batch.values()]), {}
            for table, side in sides.items():
                if gap := _gap(link, table, captures.get(side.state.id, batch[table]), side):
                    reasons[table] = gap
            if reasons:
                raise _lacking(reasons)
            # Looking first spares the writers a wait for locks that would be taken in vain.
            waiting = together.waiting()
            if not (waiting or only_check):
                waiting = together.remove(force=False)
    if waiting:
        names = ", ".join(str(capture.table) for capture in waiting)
        raise PermanentError(
            f"{names} {'has' if len(waiting) == 1 else 'have'} changes that the target lacks. "
            f"Stop the writers and drain first, {_FORCE}"
        )


def _gap(link: Link, table: Table, capture: Capture, target: TargetSide) -> str | None:
    """Say why an empty log would not mean that a loaded table has everything."""
    if capture.paused:
        return "its capture is paused"
    if not link.source.catalog.exists(capture.table):
        return None  # no resync could bring it up to date
    obstacle = diagnose(link, table, capture, target).obstacle
    return obstacle.cause.removeprefix(f"{table.label}: ") if obstacle else None


def _lacking(reasons: Mapping[Table, str]) -> PermanentError:
    found = "; ".join(
        f"{table.label}: the target may lack changes, as {why}" for table, why in reasons.items()
    )
    return PermanentError(f"{found}. Bring it up to date first, {_FORCE}")


def _names(batch: Installed) -> str:
    return ", ".join(table.label for table in batch)


def forget(link: Link, table_id: str) -> None:
    target = link.target
    if target.store.exists():
        resync_plan.drop_stages(target, table_id, keep=())  # first, as only the state leads to them
        with locked(link, [table_id]):
            target.store.forget(table_id)
