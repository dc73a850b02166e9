"""The points at which a kind of table may differ, and what a mirror does at each."""

from collections.abc import Iterable

from airflow_provider_repl.databases.source import Source
from airflow_provider_repl.model.capture import Capture
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.model.facts import Facts
from airflow_provider_repl.model.mapping import TableMapping
from airflow_provider_repl.model.plan import TablePlan
from airflow_provider_repl.model.state import Fingerprint, Resync
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.conversion import RowConverter
from airflow_provider_repl.replication.table.fingerprints import Verdict
from airflow_provider_repl.replication.table.planning import Destination, plan_table
from airflow_provider_repl.replication.table.quarantine import Quarantine
from airflow_provider_repl.rows.batch import RowBatch


class MirrorRules:
    """A mirror's log holds only keys, so it needs nothing but the source's current rows."""

    def plan(
        self,
        link: Link,
        table: Table,
        extract: Extract,
        destination: Destination | None = None,
        before: Fingerprint | None = None,
        facts: Facts | None = None,
    ) -> TablePlan:
        """Given the destination, this reads nothing from the target.

        :param before: the table at the last drain; `facts` are those of now
        """
        return plan_table(link, table, extract)

    def judge(
        self,
        source: Source,
        plan: TablePlan,
        capture: Capture,
        before: Fingerprint,
        now: Fingerprint,
        usual: Verdict | None,
    ) -> Verdict | None:
        """Return the verdict that any table would get, or one that only this kind can."""
        return usual

    def prepare_target(self, link: Link, plan: TablePlan) -> None:
        """Run any DDL that the waiting changes need, after the source's columns have changed."""

    def converter(
        self,
        plan: TablePlan,
        mapping: TableMapping,
        quarantine: Quarantine,
        *,
        altered: bool = False,
    ) -> RowConverter:
        """:param altered: the source's table may have been altered while these changes waited"""
        return RowConverter(plan, mapping, quarantine)

    def snapshot_order(self, source: Source, capture: Capture) -> int | None:
        """Say where a copy that begins now stands among the changes."""
        return None

    def await_earlier_changes(self, source: Source, plan: TablePlan, capture: Capture) -> None:
        """Return once a copy would see every change that stands before it."""

    def mark_of_copy(
        self, source: Source, plan: TablePlan, capture: Capture, resync: Resync
    ) -> list[RowBatch]:
        """Return what is published with a copy, besides its rows."""
        return []

    def as_copied(
        self, batches: Iterable[RowBatch], resync: Resync, chunk: int
    ) -> Iterable[RowBatch]:
        """Turn a chunk of the source's rows into rows of the plan."""
        return batches
