"""Checks, installs and removes a pipeline's capture."""

from itertools import filterfalse
from typing import Any

from airflow.sdk import Context

from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.operators.base import PipelineTask, ReplOperator
from airflow_provider_repl.operators.resync import CopyingOperator
from airflow_provider_repl.pipeline.match import MatchedTable
from airflow_provider_repl.replication.archive import retire, settle_all
from airflow_provider_repl.replication.check import Severity, check, conclusion
from airflow_provider_repl.replication.install import after_uninstalling, install
from airflow_provider_repl.replication.install.preflight import Preflight
from airflow_provider_repl.replication.install.removal import refuse_splitting, uninstall_tables
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.resync.plan import CopyProgress


class CheckOperator(PipelineTask):
    """Changes nothing, and fails on whatever would keep these tables from replicating.

    :param scan: also search the source's rows for values that the target would not take
    """

    def __init__(self, *, scan: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.scan = scan

    def execute(self, context: Context) -> None:
        say = {Severity.ERROR: self.log.error, Severity.WARNING: self.log.warning}
        with self.connected() as link:
            # A matched table that cannot be installed holds up no other, so it only fails then.
            matched = [table for table in self.chosen() if isinstance(table, MatchedTable)]
            listed = [table for table in self.chosen() if not isinstance(table, MatchedTable)]
            findings = check(link, listed, scan=self.scan)
            others = check(link, matched, scan=self.scan) if matched else []
            for finding in dict.fromkeys([*findings, *others]):
                say.get(finding.severity, self.log.info)("%s", finding)
            if errors := [str(each) for each in findings if each.severity is Severity.ERROR]:
                raise PermanentError("\n".join(errors))
        self.log.info("%s", conclusion([*findings, *others]))


class InstallCaptureOperator(CopyingOperator):
    """Installs what is missing on both sides, and loads new tables. A second run changes nothing.

    :param adopt: take over target tables that already have rows, and repair the differences.
        It needs `load`.
    :param load: if False, the target counts as loaded as it is, and only changes follow
    """

    def __init__(self, *, adopt: bool = False, load: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.adopt = adopt
        self.load = load

    def plan(self, link: Link, context: Context) -> list[CopyProgress]:
        if self.adopt and not self.load:
            self.log.warning(
                "With `load` off, `adopt` compares and repairs nothing. Verify the tables, and "
                "have that repair them."
            )
        plans: list[CopyProgress] = []
        preflight = Preflight(link)
        for group in self.pipeline.by_group(self.chosen()):
            with self.apart():
                preflight.install(group, adopt=self.adopt, load=self.load)
                begun = {t: install(link, t, adopt=self.adopt, load=self.load) for t in group}
                plans += filter(None, begun.values())
                for table in filterfalse(begun.get, group):
                    self.log.info("%s: installed, with nothing to load", table.label)
        return plans


class UninstallCaptureOperator(ReplOperator):
    """Removes the triggers and logs from the source. The target's rows stay.

    If one table is refused, none is removed. A group can be removed only as a whole.
    Without `tables`, it also removes what the pipeline's archives keep on the source.

    :param force: do so even while changes wait, and lose them
    """

    def __init__(self, *, force: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.force = force

    def work(self, link: Link, context: Context) -> None:
        archives = () if self.tables else self.pipeline.archive
        refuse_splitting(link, self.chosen())
        settle_all(link, () if self.force else archives)
        for table in uninstall_tables(link, self.chosen(), force=self.force):
            self.log.info("%s: capture removed", table.label)
        for archived in archives:
            with self.apart():
                retire(link, archived)
        for warning in after_uninstalling(link, self.chosen(), whole=not self.tables):
            self.log.warning("%s", warning)
