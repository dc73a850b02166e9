"""Installs the tables that a pattern has newly found, with no person at hand."""

from collections.abc import Sequence

from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.pipeline.match import MatchedTable
from airflow_provider_repl.replication.drain.feed import Delivery
from airflow_provider_repl.replication.install import install
from airflow_provider_repl.replication.install.preflight import Preflight
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.resync import Report, complete
from airflow_provider_repl.replication.table.capturing import capturing
from airflow_provider_repl.replication.table.cutover_health import refuse_closed
from airflow_provider_repl.replication.table.extracts import read_extract


class NeedsOwner(PermanentError):
    """Only the table's owner may make its triggers."""


class Newcomers:
    """Those of some tables that were matched, and whose first load has not begun.

    One whose capture was removed after its load is not among them: somebody may have meant that.
    """

    def __init__(self, link: Link, tables: Sequence[Table], *, quick: bool = False) -> None:
        self._link = link
        matched = link.names.found(t for t in tables if isinstance(t, MatchedTable))
        ids = {table: link.source.capture_id(name) for table, name in matched.items()}
        states = link.target.store.states(ids.values()) if ids else {}
        self.tables = [t for t in ids if ids[t] not in states or not states[ids[t]].known]
        if self.tables:
            self._preflight, self._captures = Preflight(link, quick=quick), link.source.captures()
            every = link.target.store.states().values()
            self._states = [state for state in every if state.pipeline == link.pipeline.name]

    def check(self, table: Table) -> None:
        """Raise what keeps one from being installed."""
        source, extract = self._link.source, read_extract(self._link, table)
        for state in self._states:
            refuse_closed(state)
        self._preflight.twins.refuse(table, extract)  # before anyone is asked for its triggers
        needs_triggers = capturing(source, table).has_log and extract.id not in self._captures
        if needs_triggers and not source.installer.may_mend(extract):
            raise NeedsOwner(
                f"{table.label} is new, and this account may not make its triggers. Have the "
                "table's owner run what `airflow-repl install --sql` prints, or list it under "
                "`except`."
            )
        self._preflight.install([table], adopt=False, load=True)

    def load(self, table: Table, report: Report | None = None) -> list[Delivery]:
        self.check(table)
        plan = install(self._link, table)
        return complete(self._link, [plan] if plan else [], report)
