"""Refuses an edit of the file that would lose what a table's earlier options have left behind."""

from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import Relation
from airflow_provider_repl.model.plan import TablePlan
from airflow_provider_repl.model.state import Share, State
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.fingerprints import same_owns
from airflow_provider_repl.replication.table.shares import rows_of


def moved_log(link: Link, state: State) -> str | None:
    """Say that the table's capture is in another schema than the one in which we look."""
    source = link.source
    if state.log_schema is None or state.log_schema == source.log_schema:
        return None
    if source.capture(state.id) or not source.is_registered_in(state.log_schema, state.id):
        return None
    return (
        f"{state.label}: its capture is in the schema {state.log_schema}, and its triggers still "
        f"fill the log there. Set source.log_schema to {state.log_schema}. To move the log, "
        "uninstall the table first."
    )


def refuse_moved_log(link: Link, state: State) -> None:
    if message := moved_log(link, state):
        raise PermanentError(message)


def refuse_ending_history(link: Link, plan: TablePlan, state: State) -> None:
    """A mirror's log takes the place of the history's."""
    if plan.extract.history or not (state.fingerprint and state.fingerprint.history):
        return
    capture = link.source.capture(state.id)
    waiting = capture and link.source.log.backlog(capture, 1).rows
    if waiting or link.target.store.rejections(state.id):
        raise PermanentError(
            f"{plan.table.label} was a history, and some of its changes are waiting or in "
            "quarantine. Change it back and deliver those, or uninstall it with --force and lose "
            "them."
        )


def refuse_others_rows(
    link: Link, plan: TablePlan, state: State, share: Share | None, relation: Relation
) -> None:
    """A wider share would make ours, and so remove, the rows of a writer that has since left."""
    if not (state.known and state.share) or state.share == share or plan.mode.appends:
        return
    if state.known.origin == plan.origin_values and same_owns(plan.table, state.known):
        return  # an edit that was never published has been taken back
    former = rows_of(plan, Share(origin=state.known.origin, owns=state.share.owns), relation)
    new = rows_of(plan, share, relation) if share else []
    if former is None or new is None:
        return
    reader = link.target.reader
    if reader.count(relation.name, new) > reader.count(relation.name, [*new, *former]):
        raise PermanentError(
            f"{plan.table.label}: its `origin` or `owns` now covers rows of {relation.name} that "
            "it did not write. Change that back, or start a resync, which replaces those rows too."
        )
