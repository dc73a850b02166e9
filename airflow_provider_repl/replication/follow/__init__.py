"""Drains again and again, for a lag of under a second."""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event

from airflow_provider_repl.errors import NeedsResync, PermanentError, Resyncing, TransientError
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.drain import drain
from airflow_provider_repl.replication.drain.feed import Delivery
from airflow_provider_repl.replication.follow.poller import Poller
from airflow_provider_repl.replication.install.matched import Newcomers
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.resync import catch_up
from airflow_provider_repl.replication.resync.plan import CopyProgress, loads_to_resume

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
_SURVEY_SECONDS = 5.0
_LONGEST_PAUSE = 60.0


def follow(
    link: Link,
    tables: Sequence[Table],
    stop: Event,
    delivered: Callable[[Delivery], None],
    *,
    persist: bool,
) -> None:
    """Deliver changes as they come, until `stop` is set.

    :param persist: ride out errors and heal gaps, one group's trouble not holding up the others.
        Otherwise the first error is raised, for a scheduler to retry.
    """
    with ThreadPoolExecutor(1) as healer:
        follower = _Follower(link, tables, delivered, healer if persist else None)
        try:
            follower.run(stop)
        finally:
            healer.shutdown(wait=False, cancel_futures=True)
            if follower.healing or follower.loading:
                link.cancel()


class _Follower:
    """Drains each group that has work, and leaves a group that needs a resync to `healer`."""

    def __init__(
        self,
        link: Link,
        tables: Sequence[Table],
        delivered: Callable[[Delivery], None],
        healer: ThreadPoolExecutor | None,
    ) -> None:
        self.link = link
        self.units = link.pipeline.units(tables)
        self.takes_all = len(tables) == len(link.pipeline.tables)
        """If so, it also takes up the tables that the pipeline's patterns come to match."""
        self.delivered = delivered
        self.healer = healer
        self.healing: dict[str, Future[list[Delivery]]] = {}
        self.loading: dict[str, Future[list[Delivery]]] = {}
        """The first loads of units' new members. The other members go on draining meanwhile."""
        self.publishing: set[str] = set()
        """Those whose load holds the unit's lock, for which a drain would wait."""
        self.next_loads: dict[str, float] = {}
        self.failures: dict[str, tuple[int, float]] = {}
        """How often each unit has failed in a row, and when to try it again."""
        self.poller = Poller(link, _SURVEY_SECONDS, with_runs=False)

    def run(self, stop: Event) -> None:
        outages = 0
        while not stop.is_set():
            try:
                due, outages = self._due(), 0
            except TransientError as error:
                if self.healer is None:
                    raise
                self.link.close()
                outages += 1
                log.warning("%s", error)
                stop.wait(_pause(outages))
                continue
            started = time.monotonic()
            for name in due:
                self._attempt(name)
            for name in [name for name, load in self.loading.items() if load.done()]:
                self._end_load(name)
            stop.wait(max(0.0, started + _POLL_SECONDS - time.monotonic()))

    def _due(self) -> list[str]:
        moment = time.monotonic()
        if self.poller.is_stale:
            if self.takes_all:
                self.link.find_matches()
                self.units = self.link.pipeline.units()
            tables = [table for unit in self.units.values() for table in unit]
            surveyed = self.poller.survey(tables).tables
            due = {each.table for each in surveyed if each.is_due() and not each.can_wait}
        else:
            due = set(self.poller.changed())
        return [
            name
            for name, unit in self.units.items()
            if (self.healing[name].done() if name in self.healing else due.intersection(unit))
            and name not in self.publishing
            and moment >= self.failures.get(name, (0, 0.0))[1]
        ]

    def _attempt(self, name: str) -> None:
        try:
            healed = self.healing.pop(name, None)
            deliveries = healed.result() if healed else self._drain(name)
        except (PermanentError, TransientError) as error:
            if self.healer is None:
                raise
            count = self.failures.get(name, (0, 0.0))[0] + 1
            self.failures[name] = (count, time.monotonic() + _pause(count))
            log.log(
                logging.WARNING if isinstance(error, TransientError) else logging.ERROR, "%s", error
            )
        else:
            self.failures.pop(name, None)
            for delivery in deliveries:
                self.delivered(delivery)

    def _drain(self, name: str) -> list[Delivery]:
        if (newcomers := Newcomers(self.link, self.units[name])).tables:
            if self.healer is None:
                return newcomers.load(newcomers.tables[0])
            self.healing[name] = self.healer.submit(self._heal, self.units[name])
            return []
        try:
            deliveries = drain(self.link, self.units[name])
        except (NeedsResync, Resyncing) as error:
            if self.healer is None or (isinstance(error, NeedsResync) and not error.automatic):
                raise
            self.healing[name] = self.healer.submit(self._heal, self.units[name])
            return []
        drained = {delivery.table for delivery in deliveries}
        undrained = [table for table in self.units[name] if table not in drained]
        may_load = name not in self.loading and time.monotonic() >= self.next_loads.get(name, 0)
        if self.healer and may_load and loads_to_resume(self.link, undrained):
            self.loading[name] = self.healer.submit(self._load, name, self.units[name])
        return deliveries

    def _load(self, name: str, unit: Sequence[Table]) -> list[Delivery]:
        def report(progress: CopyProgress) -> None:
            if not progress.pending:
                self.publishing.add(name)

        with self.link.another() as link:
            return catch_up(link, unit, report)

    def _end_load(self, name: str) -> None:
        self.publishing.discard(name)
        try:
            deliveries = self.loading.pop(name).result()
        except (PermanentError, TransientError) as error:
            self.next_loads[name] = time.monotonic() + _LONGEST_PAUSE
            log.error("%s", error)
        else:
            for delivery in deliveries:
                self.delivered(delivery)

    def _heal(self, unit: Sequence[Table]) -> list[Delivery]:
        with self.link.another() as link:
            newcomers = Newcomers(link, unit)
            return newcomers.load(unit[0]) if newcomers.tables else catch_up(link, unit)


def _pause(failures: int) -> float:
    return min(_LONGEST_PAUSE, 2.0 ** min(failures - 2, 10))
