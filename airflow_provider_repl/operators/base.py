"""What every task does around its work: connect, sort errors, stop when killed, announce."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import lru_cache
from os import PathLike
from typing import Any

from airflow.sdk import Asset, BaseOperator, Context
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from airflow_provider_repl.errors import (
    CutOver,
    PermanentError,
    PipelineError,
    ReplError,
    TransientError,
)
from airflow_provider_repl.hooks import open_link
from airflow_provider_repl.operators import assets, metrics
from airflow_provider_repl.operators.names import asset_uri
from airflow_provider_repl.pipeline import Pipeline, Table, load_pipeline
from airflow_provider_repl.pipeline.model import could_match
from airflow_provider_repl.replication.drain.feed import Delivery
from airflow_provider_repl.replication.link import Link

Counts = dict[str, dict[str, int]]
"""What a task leaves in XCom: figures by table, and never a row's value."""


class PipelineTask(BaseOperator):
    """A task on some of a pipeline's tables.

    :param pipeline: a pipeline, or the path of its file
    :param tables: names of tables or groups; none means all. Not templated: a name stays a name.
    """

    shallow_copy_attrs: Sequence[str] = ("pipeline",)

    def __init__(
        self,
        *,
        pipeline: Pipeline | str | PathLike[str],
        tables: Sequence[str] | Sequence[Table] = (),
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.pipeline = pipeline if isinstance(pipeline, Pipeline) else load_pipeline(pipeline)
        self.tables = tables
        self._working: tuple[Link, int] | None = None
        self._has_looked = False
        self.chosen()  # a misspelt name fails the DAG's import, not its first run

    def chosen(self) -> Sequence[Table]:
        if self.tables and all(isinstance(table, Table) for table in self.tables):
            return [table for table in self.tables if isinstance(table, Table)]
        names, pipeline = self.names(), self.pipeline
        if names and pipeline.matches and not self._has_looked:
            names = [name for name in names if not _may_yet_match(pipeline, name)]
            return pipeline.select(names) if names else ()
        return pipeline.select(names)

    def with_groups(self, tables: Sequence[Table]) -> Sequence[Table]:
        units = _units_by_label(self.pipeline)
        return list(dict.fromkeys(member for table in tables for member in units[table.label]))

    def names(self) -> list[str]:
        tables = [self.tables] if isinstance(self.tables, str) else self.tables or ()
        return [table.label if isinstance(table, Table) else table for table in tables]

    @contextmanager
    def connected(self) -> Iterator[Link]:
        """Airflow retries a transient error, and fails at once on any other of ours."""
        try:
            with open_link(self.pipeline) as link:
                self._working = (link, threading.get_ident())
                try:
                    link.find_matches()
                    self.pipeline, self._has_looked = link.pipeline, True
                    yield link
                except BaseException:
                    link.cancel()  # a timeout leaves its statement running
                    raise
                finally:
                    self._working = None
        # Airflow logs an error's causes, and a driver's own message can quote a row.
        except TransientError as error:
            raise TransientError(str(error)) from None
        except ReplError as error:
            raise AirflowFailException(str(error)) from None

    def on_kill(self) -> None:
        if self._working:
            link, thread = self._working
            link.cancel()
            # Airflow calls this from a signal handler, and would then let the work go on.
            if thread == threading.get_ident():
                raise SystemExit("The task was told to stop.")


class ReplOperator(PipelineTask):
    """A task that may write to the target. A subclass gives `work`."""

    ui_color = "#d9ead3"
    _skips_after_cutover = False
    """Set where the task runs on a schedule, and would otherwise fail for ever."""

    def work(self, link: Link, context: Context) -> Counts | Sequence[object] | None:
        """Return the task's XCom; None stands for the counts of what was delivered."""
        raise NotImplementedError

    def execute(self, context: Context) -> Any:
        self._delivered: dict[Table, Counter[str]] = defaultdict(Counter)
        self._failures: list[str] = []
        began = time.monotonic()
        try:
            with self.connected() as link:
                result = self.work(link, context)
        finally:
            self._announce(context, timedelta(seconds=time.monotonic() - began))
        if self._failures:
            raise AirflowFailException("\n".join(self._failures))
        counts = {table.label: dict(counts) for table, counts in self._delivered.items()}
        return counts if result is None else result

    @contextmanager
    def apart(self) -> Iterator[None]:
        """Let a table's permanent error fail the task only after the other tables' turn."""
        try:
            yield
        except (PermanentError, PipelineError) as error:
            if isinstance(error, CutOver) and self._skips_after_cutover:
                raise AirflowSkipException(str(error)) from None
            self.log.error("%s", error)
            self._failures.append(str(error))

    def delivered(self, deliveries: Iterable[Delivery]) -> None:
        for each in deliveries:
            # Changes that wrote nothing may have been written by a try that then failed.
            if each.changes or each.published:
                self.changed(each.table, written=each.written, removed=each.removed)
            if each.quarantined:
                metrics.count(self.pipeline, each.table, "rows_quarantined", each.quarantined)
            if each.lag is not None:
                metrics.timing(self.pipeline, each.table, "lag", each.lag)

    def changed(self, table: Table, **rows: int) -> None:
        self._delivered[table].update(rows)
        for what, count in rows.items():
            metrics.count(self.pipeline, table, f"rows_{what}", count)

    def asset(self, table: Table) -> Asset:
        return Asset(asset_uri(self.pipeline, table))

    def _announce(self, context: Context, duration: timedelta) -> None:
        self.outlets = assets.announce(self.pipeline, context, self.outlets, self._delivered)
        for table in self._delivered:
            metrics.timing(self.pipeline, table, "duration", duration)

    def get_openlineage_facets_on_complete(self, task_instance: object) -> Any:
        from airflow_provider_repl.operators.lineage import lineage

        return lineage(self.pipeline, self.chosen())


def _may_yet_match(pipeline: Pipeline, name: str) -> bool:
    try:
        pipeline.select([name])
    except PipelineError:
        return could_match(pipeline, name)
    return False


@lru_cache(maxsize=1)
def _units_by_label(pipeline: Pipeline) -> dict[str, Sequence[Table]]:
    """Kept, because each task builds all the others too when it loads its DAG's file."""
    return {table.label: unit for unit in pipeline.units().values() for table in unit}
