"""The token that ties a source's log to one target.

Each drain draws a random token, and stores it on the target before it gives it to the source. So
the target always knows the source's token. If it does not, one of the two was restored or cloned,
or another target has drained the log, and delivering on would hide the changes that went elsewhere.
"""

import logging
from collections.abc import Mapping
from datetime import timedelta
from secrets import token_hex

from airflow_provider_repl.errors import Busy, PermanentError, ReplError
from airflow_provider_repl.model.capture import Capture, Receipt
from airflow_provider_repl.model.state import Phase, State, now
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.capturing import capturing
from airflow_provider_repl.replication.table.locking import locked

log = logging.getLogger(__name__)


def new_token() -> str:
    return token_hex(8)


def is_foreign(capture: Capture, state: State | None) -> bool:
    """Whether the log was last acknowledged by someone else. Certain only under the lock."""
    return capture.token is not None and (state is None or capture.token not in state.tokens)


def foreign(table: Table) -> ReplError:
    return PermanentError(
        f"{table.label}: the source's log was last drained into a different target. Either "
        "database was restored, cloned or failed over, or another target uses this pipeline's "
        "name. Give a second target a pipeline name of its own; otherwise start a resync by hand, "
        "which binds the log to this target."
    )


def issue(state: State, capture: Capture, token: str) -> None:
    """Keep the token that the source has now, those issued since, and this one."""
    state.tokens = [*_since(state, capture.token), token]


def receipt(link: Link, capture: Capture, seen: object, resync: str | None = None) -> Receipt:
    """Name the log rows to acknowledge, and let those older than `keep_log` be purged."""
    return Receipt(capture, seen, resync, now() - (link.pipeline.keep_log or timedelta(0)))


def acknowledge(link: Link, receipts: Mapping[str, Receipt], token: str) -> None:
    """Take delivered changes out of the logs, which get this token in the same transaction."""
    try:
        acknowledged = link.source.log.acknowledge(receipts, token) if receipts else []
    except PermanentError as error:
        if link.source.captures(receipts):
            raise
        # We hold no lock, so a cutover or an uninstall may have come in between.
        log.warning("The changes are delivered, and their capture has been removed: %s", error)
        return
    if not acknowledged:
        return
    # Forget the older tokens now: a source restored to before this drain must not be believed.
    try:
        with locked(link, acknowledged) as states:
            for state in states.values():
                state.tokens = _since(state, token)
                link.target.store.save(state)
    except Busy:
        log.debug("The next drain has begun, and prunes the tokens itself")


def refuse_foreign_log(link: Link, table: Table) -> None:
    if not capturing(link.source, table).has_log:
        return
    table_id = link.names.table_id(table)

    def seems_foreign(states: Mapping[str, State]) -> bool:
        capture = link.source.capture(table_id)
        return capture is not None and is_foreign(capture, states.get(table_id))

    if seems_foreign(link.target.store.states([table_id])):
        with locked(link, [table_id]) as states:  # a drain may have come between the two reads
            if seems_foreign(states):
                raise foreign(table)


def claim_log(link: Link, table: Table, *, rebind: bool) -> None:
    """Tie a log to this target.

    :param rebind: even if it is another's
    """
    if not capturing(link.source, table).has_log:
        return
    table_id, token = link.names.table_id(table), new_token()
    with locked(link, [table_id]) as states:
        state, capture = states[table_id], link.source.captures([table_id])[table_id]
        if capture.token in state.tokens:
            return
        if capture.token is not None and not rebind:
            raise foreign(table)
        # Changes have gone elsewhere, so no copy that was begun before now will do.
        state.tokens.append(token)
        state.end_resync()
        state.phase = Phase.LOADING if state.phase is Phase.LOADING else Phase.STALE
        link.target.store.save(state)
    if not link.source.log.claim(capture, token, force=rebind):
        refuse_foreign_log(link, table)


def _since(state: State, token: str | None) -> list[str]:
    return state.tokens[state.tokens.index(token) :] if token in state.tokens else state.tokens
