"""What every command that reaches a database has around it."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field

from pydantic import ValidationError

from airflow_provider_repl.cli.exits import Exit, interrupting
from airflow_provider_repl.cli.terminal import Terminal
from airflow_provider_repl.errors import Busy, LockTimeout, PermanentError, PipelineError
from airflow_provider_repl.pipeline import ArchiveTable, Pipeline, Table, load_pipeline
from airflow_provider_repl.pipeline.model import could_match
from airflow_provider_repl.replication.link import Link

_OPTIONS = {
    ("name",): "--name",
    ("source", "conn_id"): "--source",
    ("source", "schema"): "--schema",
    ("target", "conn_id"): "--target",
    ("target", "schema"): "--target-schema",
}


@dataclass
class Job:
    """One run of a command: its databases, its terminal, and what has failed so far."""

    link: Link
    terminal: Terminal
    failures: set[str] = field(default_factory=set)

    @property
    def exit(self) -> Exit:
        return Exit.failed_if(self.failures)

    def mirrors(self, tables: Sequence[Table]) -> Iterator[Table]:
        for table in tables:
            if table.mode == "mirror":
                yield table
            else:
                self.terminal.tell(f"{table.label}: skipped, as a history mirrors no rows")

    def with_triggers(self, tables: Sequence[Table]) -> Iterator[Table]:
        for table in tables:
            if table.capture == "trigger":
                yield table
            else:
                self.terminal.tell(f"{table.label}: skipped, as it has no triggers")

    def passing(
        self, tables: Sequence[Table], check: Callable[[Sequence[Table]], None]
    ) -> list[list[Table]]:
        """Check the chosen tables of every group, and return the groups that are not refused."""
        passed = []
        for group in self.link.pipeline.by_group(tables):
            with self.apart():
                check(group)
                passed.append(group)
        return passed

    @contextmanager
    def apart(self) -> Iterator[None]:
        """Report one table's failure, and go on to the next. An outage ends the command."""
        try:
            yield
        except (PermanentError, Busy, LockTimeout) as error:
            if str(error) not in self.failures:
                self.terminal.tell(error, "error")
            self.failures.add(str(error))


@contextmanager
def job_for(pipeline: Pipeline, arguments: Namespace, *, quiet: bool = False) -> Iterator[Job]:
    """:param quiet: keep the engine's remarks back, short of --verbose"""
    terminal = Terminal()
    # Airflow sets up its logging as it is imported, and would write among our results.
    os.environ["AIRFLOW__LOGGING__LOGGING_LEVEL"] = "ERROR"
    with redirect_stdout(sys.stderr):
        from airflow_provider_repl.hooks import open_link

        terminal.take_over_logging(verbose=arguments.verbose, quiet=quiet)
        with open_link(pipeline) as link, interrupting(link.cancel):
            yield Job(link, terminal)


@contextmanager
def job_on_tables(arguments: Namespace) -> Iterator[tuple[Job, tuple[Table, ...]]]:
    """Read FILE and --table before anything slow, so that a mistake is told at once."""
    pipeline = load_pipeline(arguments.file)
    pipeline.select(name for name in arguments.tables if not could_match(pipeline, name))
    with job_for(pipeline, arguments) as job:
        job.link.find_matches()
        tables = job.link.pipeline.select(arguments.tables)
        if not tables and pipeline.matches:
            job.terminal.tell("No table matches yet.")
        elif not tables:
            job.terminal.tell("This pipeline only has archives: see `airflow-repl archive`.")
        yield job, tables


@contextmanager
def job_on_entries(arguments: Namespace) -> Iterator[tuple[Job, list[Table], list[ArchiveTable]]]:
    """Likewise, with --table applied to both sections of the file."""
    pipeline = load_pipeline(arguments.file)
    tables_and_archives(pipeline, [n for n in arguments.tables if not could_match(pipeline, n)])
    with job_for(pipeline, arguments) as job:
        job.link.find_matches()
        yield job, *tables_and_archives(job.link.pipeline, arguments.tables)


def tables_and_archives(
    pipeline: Pipeline, names: Sequence[str]
) -> tuple[list[Table], list[ArchiveTable]]:
    """Apply --table to both sections of the file."""
    chosen: set[Table] = set() if names else {*pipeline.tables, *pipeline.archive}
    for name in names:
        refusals = []
        for select in (pipeline.select, pipeline.select_archive):
            try:
                chosen.update(select([name]))
            except PipelineError as error:
                refusals.append(error)
        if len(refusals) == 2:
            raise refusals[0 if pipeline.tables else 1]
    return (
        [table for table in pipeline.tables if table in chosen],
        [table for table in pipeline.archive if table in chosen],
    )


def pipeline_between(arguments: Namespace, name: str) -> Pipeline:
    """The two ends that --source and --target give. Its one table stands for those to come."""
    try:
        return Pipeline.model_validate(
            {
                "name": name,
                "source": {"conn_id": arguments.source, "schema": arguments.schema},
                "target": {"conn_id": arguments.target, "schema": arguments.target_schema},
                "tables": ["unknown"],
            }
        )
    except ValidationError as error:
        mistakes = (
            f"{_OPTIONS[tuple(map(str, each['loc']))]}: {each['msg'].removeprefix('Value error, ')}"
            for each in error.errors()
        )
        raise PipelineError("\n".join(mistakes)) from None
