"""`cutover`, with its rehearsal and its abort."""

import math
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

from airflow_provider_repl.cli.exits import Exit, Interrupted
from airflow_provider_repl.cli.job import Job, job_for
from airflow_provider_repl.cli.terminal import graded
from airflow_provider_repl.model.words import counted
from airflow_provider_repl.pipeline import load_pipeline
from airflow_provider_repl.pipeline.file import load_way_back
from airflow_provider_repl.replication import cutover as cutting
from airflow_provider_repl.replication.cutover.report import refuse_unwritable, summary, write
from airflow_provider_repl.replication.link import Link


def cutover(arguments: Namespace) -> Exit:
    pipeline = load_pipeline(arguments.file)
    way_back, path = load_way_back(pipeline), arguments.report and Path(arguments.report)
    if path:
        refuse_unwritable(path)
    with job_for(pipeline, arguments) as job, ExitStack() as stack:
        from airflow_provider_repl.hooks import open_link

        job.link.find_matches()
        back = stack.enter_context(open_link(way_back)) if way_back else None
        if arguments.prepare:
            _prepare(job, back)
        elif arguments.abort:
            undone = cutting.abort(job.link, back)
            job.terminal.say(
                "The cutover is aborted, and the source takes writes."
                if undone
                else "No cutover was prepared or under way."
            )
        else:
            _cut_over(job, back, path, writers_stopped=arguments.writers_stopped)
    return Exit.DONE


def _prepare(job: Job, back: Link | None) -> None:
    ready, say = cutting.prepare(job.link, back), job.terminal.say
    for finding in ready.findings:
        say(graded(finding.severity, finding.subject))
        say(f"  {finding.remedy}")
    tables, sequences = len(job.link.pipeline.tables), len(ready.sequences)
    say(
        f"Prepared: {counted(tables, 'table')} and {counted(sequences, 'sequence')}, with "
        f"{f'the way back {back.pipeline.name}' if back else 'no way back'}. The cutover should "
        f"stop the application's writes for about {math.ceil(ready.seconds)} s."
    )


def _cut_over(job: Job, back: Link | None, path: Path | None, *, writers_stopped: bool) -> None:
    try:
        report = cutting.cut_over(job.link, back, writers_stopped=writers_stopped)
    except Interrupted:
        job.terminal.tell(
            "`airflow-repl status` says whether the source is still fenced.", "warning"
        )
        raise
    job.terminal.say(summary(report))
    if path:
        write(report, path)
    else:
        job.terminal.tell("For the report, run this again with --report PATH.")
