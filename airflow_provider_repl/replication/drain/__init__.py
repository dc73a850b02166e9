"""The drain: make the target's rows for the logged keys equal to the source's current rows.

A trigger writes the key of each changed row to a log, in the application's own transaction. The log
only says where to look. It is never replayed, so the order of its rows does not matter, and
delivering a key twice does no harm. (A history, which keeps every version of a row, logs the rows
themselves instead. Each has a key of its own on the target, so that it is added only once.)

`_drain_once` holds the protocol, for every database. docs/adding-a-database.md explains its words.
"""

import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from airflow_provider_repl.errors import (
    BadRow,
    Busy,
    LockTimeout,
    ReplError,
    TransientError,
    WouldCascade,
)
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.drain.admission import (
    FeedFor,
    OutOfShape,
    open_feeds,
    refuse_obstacles,
)
from airflow_provider_repl.replication.drain.comparing import ComparingFeed, feed_for
from airflow_provider_repl.replication.drain.feed import Delivery, Feed
from airflow_provider_repl.replication.drain.idle import admit_idle, likely_idle
from airflow_provider_repl.replication.drain.relatives import is_newly_tied, with_relatives
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table import ddl, runs, tokens
from airflow_provider_repl.replication.table.diagnose import TargetSide

logger = logging.getLogger(__name__)


def drain(
    link: Link, tables: Sequence[Table], *, comparing: Collection[Table] = ()
) -> list[Delivery]:
    """Deliver what waits for these tables and the rest of their groups, one group at a time.

    :param comparing: make every row of these equal, as their keys cannot be put into a log
    :raises NeedsResync: on a gap. Nothing of that group has been delivered.
    """

    def feed(link: Link, table: Table, target: TargetSide) -> Feed:
        return (ComparingFeed if table in comparing else feed_for)(link, table, target)

    idle = {each.table: each for each in drain_idle(link, [] if comparing else tables)}
    deliveries: list[Delivery] = []
    drained: set[Table] = set()
    for unit in link.pipeline.units(tables).values():
        if drained.issuperset(unit):  # foreign keys have tied it to an earlier one
            continue
        if unit[0] in idle:
            more = [idle[table] for table in unit]
        else:
            with runs.failures_recorded(link, unit, "drain"):
                more = deliver(link, unit, feed)
        deliveries += (each for each in more if each.changes or each.table not in drained)
        drained.update(delivery.table for delivery in more)
    return deliveries


def drain_idle(link: Link, tables: Sequence[Table]) -> list[Delivery]:
    """Give one shared drain to those of several units that have nothing to write.

    It is a whole drain, so it misses nothing. Any unit that it leaves out needs one of its own,
    which also tells what is wrong, if anything is.
    """
    units, batches, deliveries = link.pipeline.units(tables).values(), [], []
    if len(units) > 1:
        with _or_apart(link):
            batches = likely_idle(link, units)
    for batch in batches:
        with _or_apart(link), link.names.settled(batch):
            deliveries += _drain_once(link, batch, Feed, only_idle=True)
    return deliveries


@contextmanager
def _or_apart(link: Link) -> Iterator[None]:
    try:
        yield
    except ReplError as error:
        if isinstance(error, TransientError) and not isinstance(error, Busy | LockTimeout):
            link.close()  # either session may be the broken one
        logger.info("The idle tables are drained one by one: %s", error)


def deliver(link: Link, unit: Sequence[Table], feed_for: FeedFor) -> list[Delivery]:
    """Drain a group or a single table, along with any that foreign keys tie to it.

    If the source's columns have changed, the attempt is rolled back and the target's are altered
    outside it, as DDL can commit. The state records them only afterwards, so after a crash the next
    drain comes here again, and adds what is still missing.
    """
    with link.names.settled(unit):
        for _ in range(3):
            tables = with_relatives(link, unit)
            try:
                return _drain_once(link, tables, feed_for)
            except OutOfShape as found:
                for replica in found.replicas:
                    ddl.reshape(replica)
            except (BadRow, WouldCascade):
                if not is_newly_tied(link, tables):
                    raise
    raise TransientError("The tables' columns keep changing. Try again when that has ended.")


def _drain_once(
    link: Link, tables: Sequence[Table], feed_for: FeedFor, *, only_idle: bool = False
) -> list[Delivery]:
    log, token = link.source.log, tokens.new_token()
    ids = {table: link.names.table_id(table) for table in tables}

    # 1. Lock the tables on the target. The lock and the writes share one transaction, so a worker
    #    that is cut off cannot commit old rows over new ones, and a dead one frees its tables.
    #    A crash anywhere before the commit rolls it all back, and the source's log is untouched.
    with link.target.begin(ids.values(), token) as transaction:
        states = {table: transaction.states.get(ids[table]) for table in tables}
        feeds = open_feeds(link, states, feed_for)
        for feed in feeds:
            feed.prepare()

        # 2. Only then open one snapshot on the source. It is newer than anything that an earlier
        #    drain wrote, and shows whole transactions. It only reads, so a crash leaves nothing.
        names = [link.names.on_source(feed.table) for feed in feeds]
        snapshot = log.snapshot(names, for_rows=not only_idle)
        with transaction.kept_alive(), snapshot, link.source.catalog.looking_at(names):
            # 3. Refuse to go on if the log cannot tell the whole story: after a TRUNCATE, say, or
            #    if another target has drained it. `diagnose` judges that, in this same snapshot.
            #    It only reads, too.
            if only_idle:
                feeds = admit_idle(link, feeds)
            else:
                refuse_obstacles(link, feeds)

            # 4. Stream each logged key, with its current row or marked as gone. `write` only adds
            #    to a file on the worker, so a slow target holds no lock on the source. The thread
            #    of `kept_alive` pings the target meanwhile, and may begin to write from that file.
            #    A crash loses the file and those uncommitted writes, but the log has every key.
            for feed in feeds:
                for batch in feed.changes(transaction):
                    transaction.write(feed.state.id, batch)

        # 5. Commit the rows, the state and the token as one. The source first flushes what we saw
        #    of it to disk, so that the target never has a change which the source could still lose.
        #    After a crash from here on, the next drain finds the same keys and writes their current
        #    rows again. The state keeps the source's token and every one issued since, so the log
        #    is known to be ours whichever of them it has, after any number of crashes.
        if captured := next((feed for feed in feeds if feed.capturing.has_log), None):
            log.make_durable(captured.state.source)
        counts = transaction.apply()
        if any(feed.quarantine.found for feed in feeds) and is_newly_tied(link, tables):
            raise OutOfShape([])
        deliveries = [feed.record(counts[feed.state.id], token) for feed in feeds]
        transaction.commit()

    # 6. Acknowledge exactly the log rows that the snapshot saw; a transaction that committed later
    #    keeps its own. They are deleted, or kept as delivered if a resync or `keep_log` wants them.
    #    One transaction on the source does that and stores our token, so a crash leaves all or
    #    nothing. It needs no lock: if another drain has changed the token since, it does nothing.
    receipts = {feed.state.id: feed.receipt for feed in feeds if feed.receipt}
    tokens.acknowledge(link, receipts, token)

    # 7. Run the DDL that had to wait for the commit, such as dropping a resync's staging table.
    #    Step 5 recorded it in the state, and it is struck off last, so after a crash the next drain
    #    does what is left. Each resync's staging table has its own name, so a newer one is safe.
    for feed in feeds:
        if feed.state.cleanup:
            ddl.clean_up(feed.replica)
    return deliveries
