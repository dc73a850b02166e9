"""Moves the application to the target."""

import json
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from airflow.sdk import Context

from airflow_provider_repl.errors import PipelineError
from airflow_provider_repl.hooks import open_link
from airflow_provider_repl.operators.base import PipelineTask
from airflow_provider_repl.pipeline.file import load_way_back
from airflow_provider_repl.replication import cutover
from airflow_provider_repl.replication.cutover.report import refuse_unwritable, summary, write
from airflow_provider_repl.replication.link import Link

ACTIONS = ("prepare", "cutover", "abort")


class CutoverOperator(PipelineTask):
    """Prepares, makes or aborts the cutover of a whole pipeline. A cutover returns its report.

    :param action: `prepare`, which harms nothing; `cutover`; or `abort`
    :param report: a file on the worker to write the report to as well (templated)
    :param writers_stopped: a person has stopped those of the tables that cannot be fenced
    """

    template_fields: Sequence[str] = ("report",)
    ui_color = "#fce5cd"

    def __init__(
        self,
        *,
        action: str = "prepare",
        report: str | None = None,
        writers_stopped: bool = False,
        **kwargs: Any,
    ) -> None:
        # Whatever `default_args` say: a retry would fence the source at a time that nobody chose.
        kwargs.setdefault("retries", 0)
        super().__init__(**kwargs)
        if action not in ACTIONS:
            raise PipelineError(f"{action!r} is no action. Choose from: {', '.join(ACTIONS)}.")
        if self.tables:
            raise PipelineError("A cutover moves a whole pipeline. Leave out `tables`.")
        self.action = action
        self.report = report
        self.writers_stopped = writers_stopped

    def execute(self, context: Context) -> cutover.Report | None:
        with self.connected() as link:
            way_back = load_way_back(self.pipeline)
            with open_link(way_back) if way_back else nullcontext() as back:
                if self.action == "cutover":
                    return self._cut_over(link, back)
                if self.action == "abort":
                    undone = cutover.abort(link, back)
                    self.log.info("Aborted" if undone else "No cutover was prepared or under way")
                else:
                    ready = cutover.prepare(link, back)
                    for finding in ready.findings:
                        self.log.warning("%s", finding)
                    self.log.info("Prepared. The window should last about %.1f s", ready.seconds)
        return None

    def _cut_over(self, link: Link, back: Link | None) -> cutover.Report:
        if self.report:
            refuse_unwritable(Path(self.report))
        report = cutover.cut_over(link, back, writers_stopped=self.writers_stopped)
        self.log.info("%s\n%s", summary(report), json.dumps(report, indent=2))
        if self.report:
            write(report, Path(self.report))
        return report
