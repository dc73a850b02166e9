"""`status`, as a table with remarks below it."""

from argparse import Namespace
from collections.abc import Iterator
from datetime import timedelta

from rich import box
from rich.table import Table
from rich.text import Text

from airflow_provider_repl.cli.exits import Exit
from airflow_provider_repl.cli.job import job_for, tables_and_archives
from airflow_provider_repl.cli.status_json import as_json
from airflow_provider_repl.cli.terminal import graded
from airflow_provider_repl.errors import spell_key
from airflow_provider_repl.model.records import Run
from airflow_provider_repl.model.state import now
from airflow_provider_repl.model.words import counted
from airflow_provider_repl.pipeline import load_pipeline
from airflow_provider_repl.pipeline.match import MatchedTable
from airflow_provider_repl.pipeline.model import could_match
from airflow_provider_repl.replication.archive.status import ArchiveStatus, archive_status
from airflow_provider_repl.replication.status import Status
from airflow_provider_repl.replication.status import status as read_status
from airflow_provider_repl.replication.table.health import CLOSED, Health, TableHealth
from airflow_provider_repl.replication.table.replica import not_installed

_REJECTIONS_SHOWN = 10
_ERRORS = (Health.STOPPED, Health.CUTTING_OVER, Health.FAILING)
_TOLD_ELSEWHERE = (Health.NOT_INSTALLED, Health.LOADING, Health.RESYNCING)

Line = tuple[str | None, str]
"""A severity, if the line has one, and the line."""


def status(arguments: Namespace) -> Exit:
    pipeline = load_pipeline(arguments.file)
    tables_and_archives(pipeline, [n for n in arguments.tables if not could_match(pipeline, n)])
    with job_for(pipeline, arguments) as job:
        if arguments.tables:
            job.link.find_matches()
        tables, archived = tables_and_archives(job.link.pipeline, arguments.tables)
        found = read_status(job.link, tables if arguments.tables else None)
        archives = [] if found.errors else archive_status(job.link, archived)
    terminal = job.terminal
    attention = found.needs_attention or any(each.failing for each in archives)
    if arguments.json:
        terminal.write(as_json(pipeline.name, found, archives, attention))
        return Exit.failed_if(attention)
    if found.tables:
        terminal.show(_overview(found))
    remarks = [*_remarks(found), *(line for each in archives for line in _archive_remarks(each))]
    for severity, line in dict.fromkeys(remarks):
        terminal.say(graded(severity, line) if severity else line)
    return Exit.failed_if(attention)


def _overview(found: Status) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=0)
    for title in ("Table", "State"):
        table.add_column(title, no_wrap=True)
    for title in ("Waiting", "Oldest", "Drained", "Written", "Removed", "Took", "Verified"):
        table.add_column(title, no_wrap=True, justify="right")
    workers = {_last_delivery(each)[-1] for each in found.tables} - {""}
    if len(workers) > 1:
        table.add_column("Worker (source instance)", overflow="fold")
    elif workers:  # said once, the table fits 80 columns
        table.caption, table.caption_justify = f"Worker (source instance): {min(workers)}", "left"
    for each in sorted(found.tables, key=_urgency):
        state = each.health + (" {}/{}".format(*each.chunks) if each.chunks else "")
        style = "red" if each.needs_attention else "green" if state == Health.OK else "yellow"
        *figures, worker = _last_delivery(each)
        table.add_row(
            each.table.label,
            Text(state, style),
            f"{'' if each.exact else '>'}{each.waiting:,}" if each.counted else "",
            "" if each.age is None else _brief(each.age),
            *figures,
            _ago(each.last["verify"]) if "verify" in each.last else "",
            *([worker] if len(workers) > 1 else []),
        )
    return table


def _urgency(each: TableHealth) -> tuple[bool, int]:
    return not each.needs_attention, each.health.rank


def _last_delivery(each: TableHealth) -> list[str]:
    runs = filter(None, map(each.last.get, ("drain", "resync")))
    run = max(runs, key=lambda run: run.ended_at, default=None)
    if run is None:
        return [""] * 5
    took = f"{run.seconds:.1f}s" if run.seconds < 60 else _brief(timedelta(seconds=run.seconds))
    where = f"{run.worker} ({run.source_instance})" if run.source_instance else run.worker
    return [_ago(run), f"{run.written:,}", f"{run.removed:,}", took, where]


def _remarks(found: Status) -> Iterator[Line]:
    for error in found.errors:
        yield "error", error
    for each in sorted(found.tables, key=_urgency):
        yield from _table_remarks(each, found)
    absent = [each for each in found.tables if each.health is Health.NOT_INSTALLED]
    if listed := [each.table for each in absent if not isinstance(each.table, MatchedTable)]:
        yield "note", str(not_installed(*listed))
    yield from (("note", str(e.problem)) for e in absent if isinstance(e.table, MatchedTable))
    yield from (("note", note) for note in found.notes)
    for table in found.leftovers:
        remedy = "Run `airflow-repl install --prune`, or its log grows for ever."
        yield (
            "warning",
            f"{table} is still captured, though the file no longer asks for it. {remedy}",
        )


def _table_remarks(each: TableHealth, found: Status) -> Iterator[Line]:
    label = each.table.label
    for problem in each.problems:
        if problem.health in CLOSED:
            yield "note", str(problem)
        elif problem.health not in _TOLD_ELSEWHERE and str(problem.error) not in found.errors:
            yield "error" if problem.health in _ERRORS else "warning", str(problem)
    for row in each.quarantined[:_REJECTIONS_SHOWN]:
        key = spell_key(row.key.items())
        column = f", column {row.column}" if row.column else ""
        yield None, f"  {label} ({key}){column}: {row.reason}"
    if each.quarantined[_REJECTIONS_SHOWN:]:
        yield None, f"  {label}: --json lists them all"
    for notice in each.notices:
        yield "note", str(notice)


def _archive_remarks(each: ArchiveStatus) -> Iterator[Line]:
    run = each.last
    outcome = f"{counted(run.written, 'row')} moved {_ago(run)}" if run else "no run has finished"
    yield None, f"Archive {each.table.label}: {outcome}."
    if each.failing and (error := each.last_error):
        message = (error.error or "").removeprefix(f"{each.table.label}: ")
        yield "error", f"{each.table.label}: the last archive failed {_ago(error)}: {message}"


def _ago(run: Run) -> str:
    return f"{_brief(now() - run.ended_at)} ago"


def _brief(span: timedelta) -> str:
    seconds = max(0, int(span.total_seconds()))
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size}{unit}"
    return f"{seconds}s"
