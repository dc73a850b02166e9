"""Verifies a table, and repairs it by logging the keys that differ and comparing them again."""

import logging
from itertools import chain

from airflow_provider_repl.errors import PermanentError, PipelineError
from airflow_provider_repl.model.state import now
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.drain import drain
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table import runs
from airflow_provider_repl.replication.table.ddl import up_to_date
from airflow_provider_repl.replication.table.resending import (
    obstacle,
    refuse_flood,
    refuse_undrainable,
)
from airflow_provider_repl.replication.verify.comparer import Comparer, SecondLook
from airflow_provider_repl.replication.verify.results import (
    LISTED,
    Difference,
    Fault,
    Omission,
    Verification,
)
from airflow_provider_repl.replication.verify.spreading import collect
from airflow_provider_repl.rows.batch import RowBatch
from airflow_provider_repl.rows.row_hashes import KeySet, Suspect

__all__ = ["Difference", "Fault", "Verification", "verify", "verify_or_pass_over"]

log = logging.getLogger(__name__)

_KEYS_AT_ONCE = 10_000


def verify(link: Link, table: Table, *, repair: bool = False) -> Verification:
    """:param repair: send again the keys that differ and those in quarantine"""
    if table.mode == "history" and not repair:
        raise PipelineError(f"{table.label} is a history, which has no source to be compared with.")
    return verify_or_pass_over(link, table, repair=repair)


def verify_or_pass_over(
    link: Link, table: Table, *, repair: bool = False, run: str | None = None
) -> Verification:
    """As `verify`, but a history gives a result that says that nothing was compared.

    :param run: under which other workers may have compared some of the table
    """
    is_history = table.mode == "history"
    result = _pass_over(link, table, repair) if is_history else _verify(link, table, repair, run)
    result.ended_at = now()
    log.info("%s", result)
    return result


def _pass_over(link: Link, table: Table, repair: bool) -> Verification:
    result = Verification(table, caveat="a history has no source to be compared with")
    if repair:
        drain(link, [table])  # which tries the images in quarantine again
        rejections = link.target.store.rejections(link.names.table_id(table))
        result.unrepaired = result.quarantined = len(rejections)
    return result


def _verify(link: Link, table: Table, repair: bool, run: str | None) -> Verification:
    result = Verification(table)
    if repair:
        refuse_undrainable(link, table)
    with runs.failures_recorded(link, [table], "verify"):
        comparer = Comparer(up_to_date(link, table))
        identity = comparer.translator.identity
        with KeySet(identity) as suspects, KeySet(identity) as wrong, KeySet(identity) as waiting:
            ours, theirs = comparer.first_look(suspects, collect(comparer, run) if run else ())
            result.rows, result.target_rows = ours.rows, theirs.rows
            result.checksums = f"{ours.checksum:016x}", f"{theirs.checksum:016x}"
            result.compared, result.omissions = result.rows, comparer.unread()
            for suspect, outcome in comparer.confirm(suspects.batches(_KEYS_AT_ONCE)):
                if repair and outcome is Omission.WAITING:
                    waiting.add([suspect])  # the repair's drain delivers it, so it can be judged
                    continue
                _count(result, suspect, outcome)
                if repair and isinstance(outcome, Difference):
                    wrong.add([suspect])
            if repair:
                _send_again(comparer, wrong)
                _compare_again(comparer, result, wrong, waiting)
        if stopped := obstacle(link, table):
            cause = str(stopped).removeprefix(f"{table.label}: ")
            result.caveat = f"the target is not being kept up to date: {cause}"
    state, differences = comparer.replica.state, result.differing
    if not repair and (unseen := result.omissions[Omission.WAITING]):
        # The rows that differed before may be among those that were left out.
        earlier = runs.known_differences(state, link.target.store.last_runs(state.pipeline))
        differences = max(differences, min(earlier, unseen))
    counts = {"written": result.repaired, "differences": differences}
    runs.record(link, state, "verify", result.started_at, **counts)
    return result


def _count(result: Verification, suspect: Suspect, outcome: SecondLook) -> None:
    if isinstance(outcome, Difference):
        result.counts[outcome.fault] += 1
        if len(result.differences) < LISTED:
            result.differences.append(outcome)
    elif outcome:
        result.omissions[outcome] += max(suspect.on_source, suspect.on_target)
        result.compared -= suspect.on_source


def _send_again(comparer: Comparer, wrong: KeySet) -> None:
    """Log the keys that differ and those in quarantine, all or none, and drain them."""
    replica, translator = comparer.replica, comparer.translator
    link, table = replica.link, replica.table
    if not replica.takes_keys:
        drain(link, [table], comparing=[table])
        return
    with KeySet(translator.identity) as keys:
        rejections = link.target.store.rejections(replica.state.id)
        rejected = [Suspect(list(each.key.values())) for each in rejections]
        for batch in chain(wrong.batches(_KEYS_AT_ONCE), [rejected]):
            for key, _, _ in batch:
                if not translator.fits(key, "source"):
                    raise PermanentError(
                        f"{table.label}: the source's columns cannot hold the key "
                        f"{translator.named(key)}, so no drain can remove it. Run a resync."
                    )
            keys.add(batch)
        refuse_flood(replica, len(keys))
        for batch in keys.batches(_KEYS_AT_ONCE):
            lines = RowBatch.of(translator.source_key(each.key) for each in batch)
            link.source.log.enqueue(replica.extract, [lines])
    drain(link, [table])


def _compare_again(
    comparer: Comparer, result: Verification, wrong: KeySet, waiting: KeySet
) -> None:
    """A trigger on the target, say, may have changed the rows as they were written."""
    unrepaired = 0
    for keys in (wrong, waiting):
        for suspect, outcome in comparer.confirm(keys.batches(_KEYS_AT_ONCE)):
            if keys is waiting or isinstance(outcome, Omission):
                _count(result, suspect, outcome)
            elif outcome is None:
                result.repaired += 1
            if isinstance(outcome, Difference):
                unrepaired += 1
                if len(result.remaining) < LISTED:
                    result.remaining.append(outcome)
    replica = comparer.replica
    result.quarantined = len(replica.link.target.store.rejections(replica.state.id))
    result.unrepaired = max(unrepaired, result.quarantined)
