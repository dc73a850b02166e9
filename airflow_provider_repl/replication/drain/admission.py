"""Which tables take part in a drain, and what keeps it from going on."""

from collections.abc import Callable, Mapping, Sequence

from airflow_provider_repl.errors import NeedsResync, Resyncing
from airflow_provider_repl.model.state import Phase, State
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.drain.feed import Feed
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.cutover_health import refuse_closed
from airflow_provider_repl.replication.table.diagnose import TargetSide
from airflow_provider_repl.replication.table.fingerprints import Change
from airflow_provider_repl.replication.table.replica import Replica, needs_resync, not_installed

FeedFor = Callable[[Link, Table, TargetSide], Feed]


class OutOfShape(Exception):
    """These tables need DDL on the target before they can drain."""

    def __init__(self, replicas: Sequence[Replica]) -> None:
        self.replicas = replicas


def open_feeds(link: Link, states: Mapping[Table, State | None], feed_for: FeedFor) -> list[Feed]:
    """A table that was never loaded holds up no other, so it is left out if any is loaded."""
    for state in states.values():
        refuse_closed(state)
    begun = {t: s for t, s in states.items() if s and (s.phase is not Phase.LOADING or s.resync)}
    feeds = [feed_for(link, t, side) for t, side in TargetSide.read_all(link, begun).items()]
    if not feeds:
        raise not_installed(*states)
    return [feed for feed in feeds if feed.is_loaded] or feeds


def refuse_obstacles(link: Link, feeds: Sequence[Feed]) -> None:
    """Raise if `diagnose` finds that any of the tables cannot drain. Else give each its replica.

    What needs a person comes first, then what needs a resync, then what only needs patience.
    """
    captures = link.source.captures([feed.state.id for feed in feeds])
    found = [feed.diagnose(captures.get(feed.state.id)) for feed in feeds]
    errors = [each.obstacle.error for each in found if each.obstacle and each.obstacle.error]
    for error in errors:
        if not isinstance(error, NeedsResync | Resyncing):
            raise error
    verdicts = [(each.replica, each.verdict) for each in found if each.replica and each.verdict]
    if gaps := [pair for pair in verdicts if pair[1].change is not Change.RESHAPE]:
        raise needs_resync(gaps)
    if errors:
        raise errors[0]
    if verdicts:
        raise OutOfShape([replica for replica, _ in verdicts])
    for feed, each in zip(feeds, found, strict=True):
        assert each.replica
        assert each.backlog
        feed.replica, feed.backlog = each.replica, each.backlog
