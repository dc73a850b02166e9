"""The commands that change a database."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from datetime import datetime
from functools import partial
from itertools import filterfalse
from threading import Event

from airflow_provider_repl.cli.exits import Exit, Interrupted
from airflow_provider_repl.cli.job import (
    Job,
    job_for,
    job_on_entries,
    job_on_tables,
)
from airflow_provider_repl.cli.progress import progress
from airflow_provider_repl.errors import PipelineError
from airflow_provider_repl.model.words import counted
from airflow_provider_repl.pipeline import Table, load_pipeline
from airflow_provider_repl.replication import archive as archiving
from airflow_provider_repl.replication import install as installing
from airflow_provider_repl.replication import resync as resyncing
from airflow_provider_repl.replication.backfill import Slice, check_backfill, send_again
from airflow_provider_repl.replication.drain import drain_idle
from airflow_provider_repl.replication.drain.feed import Delivery
from airflow_provider_repl.replication.follow import follow
from airflow_provider_repl.replication.install import pause as pausing
from airflow_provider_repl.replication.install.matched import Newcomers
from airflow_provider_repl.replication.install.preflight import Preflight
from airflow_provider_repl.replication.install.removal import refuse_splitting, uninstall_tables
from airflow_provider_repl.replication.resync.plan import CopyProgress, plan_resync
from airflow_provider_repl.replication.status.cap import enforce_cap
from airflow_provider_repl.replication.status.survey import count


def install(arguments: Namespace) -> Exit:
    with job_on_tables(arguments) as (job, tables), ExitStack() as stack:
        link, say = job.link, job.terminal.say
        if arguments.sql:
            pruning = installing.prune_script(link) if arguments.prune else ""
            job.terminal.write(pruning + installing.install_script(link, tables))
            return Exit.DONE
        stack.enter_context(link.names.settled(tables))
        load, capture = not arguments.no_load, not arguments.schema_only
        options = {"adopt": arguments.adopt, "load": load, "capture": capture}
        if arguments.prune:
            _prune(job, tables, options)
        plans: list[CopyProgress] = []
        preflight = Preflight(link)
        for group in job.passing(tables, lambda group: preflight.install(group, **options)):
            with job.apart():
                begun = {table: installing.install(link, table, **options) for table in group}
                plans += filter(None, begun.values())
                for table in filterfalse(begun.get, group):
                    if arguments.schema_only:
                        say(f"{table.label}: {link.names.on_target(table)} is in place")
                    else:
                        say(f"{table.label}: installed, with nothing to load")
        _complete(job, plans)
    return job.exit


def _prune(job: Job, tables: Sequence[Table], options: dict[str, bool]) -> None:
    """Comes first, as a table that has left the file may hold the target of its successor."""
    captured, uncaptured = installing.leftovers(job.link), installing.unlisted_states(job.link)
    if going := [capture.id for capture in captured] + [state.id for state in uncaptured]:
        preflight = Preflight(job.link, pruned=going)
        job.passing(tables, lambda group: preflight.install(group, **options))
        with job.apart():  # even if not chosen, as pruning would forget what its original hides
            preflight.twins.refuse_any()
        if job.failures:
            job.terminal.tell("Nothing was pruned, as a table was refused.")
            return
        for pruned in installing.prune(job.link):
            job.terminal.say(f"{pruned.table}: capture removed")
        for state in installing.forget_unlisted(job.link):
            job.terminal.say(f"{state.source}: state removed")


def resync(arguments: Namespace) -> Exit:
    with job_on_tables(arguments) as (job, tables):
        plans = []
        for group in job.passing(tables, partial(Preflight(job.link).resync, by_person=True)):
            with job.apart():
                plans += [plan_resync(job.link, table, by_person=True) for table in group]
        _complete(job, plans)
    return job.exit


def drain(arguments: Namespace) -> Exit:
    with job_on_tables(arguments) as (job, tables):
        link = job.link
        if arguments.follow and (tables or link.pipeline.matches):
            _follow(job, tables)
            return Exit.DONE
        if link.pipeline.backlog.cap_rows:
            enforce_cap(link, count(link, tables))
        newcomers = Newcomers(link, tables)
        idle = {delivery.table for delivery in drain_idle(link, tables)}
        drained = {*idle, *newcomers.tables}
        for unit in link.pipeline.units(tables).values():
            if not drained.issuperset(unit):  # foreign keys may have tied it to an earlier one
                deliveries = _deliver(job, partial(resyncing.catch_up, link, unit))
                drained.update(delivery.table for delivery in deliveries)
                idle.update(delivery.table for delivery in filter(_is_idle, deliveries))
        for table in newcomers.tables:  # last, as a load can take long
            _deliver(job, partial(newcomers.load, table))
        if idle:
            job.terminal.say(f"{counted(len(idle), 'table')} had nothing waiting.")
    return job.exit


def backfill(arguments: Namespace) -> Exit:
    if not (arguments.low or arguments.high):
        raise PipelineError("Give --from, --to or both. To send a whole table, use `resync`.")
    the_slice = Slice(arguments.column, arguments.low, arguments.high)
    with job_on_tables(arguments) as (job, tables):
        mirrors = list(job.mirrors(tables))
        for group in job.passing(mirrors, partial(check_backfill, job.link, the_slice)):
            with job.apart():
                for delivery in send_again(job.link, the_slice, group):
                    if delivery.table in group or not _is_idle(delivery):
                        job.terminal.say(delivery)
    return job.exit


def archive(arguments: Namespace) -> Exit:
    pipeline = load_pipeline(arguments.file)
    if not pipeline.archive:
        raise PipelineError(f"{arguments.file}: Nothing is listed under `archive`.")
    tables = pipeline.select_archive(arguments.tables)
    with job_for(pipeline, arguments) as job:
        for moved in archiving.archive(job.link, tables, dry_run=arguments.dry_run):
            job.terminal.say(moved)
    return Exit.DONE


def pause(arguments: Namespace) -> Exit:
    with job_on_tables(arguments) as (job, tables):
        for group in job.link.pipeline.by_group(job.with_triggers(tables)):
            with job.apart():
                pausing.pause_together(job.link, group)  # which says so, as a warning
    return job.exit


def resume(arguments: Namespace) -> Exit:
    with job_on_tables(arguments) as (job, tables):
        for group in job.link.pipeline.by_group(job.with_triggers(tables)):
            with job.apart():
                resumed = pausing.resume_together(job.link, group)
                for table in group:
                    job.terminal.say(f"{table.label}: capture {_outlook(table, resumed)}")
    return job.exit


def _outlook(table: Table, resumed: Sequence[Table]) -> str:
    if table not in resumed:
        return "was not paused"
    if table.on_gap == "resync":
        return "is on again; the next drain resyncs the table"
    return "is on again; now run `airflow-repl resync`"


def uninstall(arguments: Namespace) -> Exit:
    with job_on_entries(arguments) as (job, tables, archives):
        link, force = job.link, arguments.force
        if arguments.sql:
            job.terminal.write(installing.uninstall_script(link, tables, force=force))
            return Exit.DONE
        refuse_splitting(link, tables)
        archiving.settle_all(link, () if force else archives)
        removed = uninstall_tables(link, tables, force=force)
        for table in tables:
            outcome = "removed" if table in removed else "was not installed"
            if table.capture == "compare" and table not in removed:
                outcome = "by comparing has ended"
            job.terminal.say(f"{table.label}: capture {outcome}")
        for table in archives:
            with job.apart():
                archiving.retire(link, table)
                job.terminal.say(f"{table.label}: archiving state removed; the rows stay")
        for warning in installing.after_uninstalling(link, tables, whole=not arguments.tables):
            job.terminal.tell(warning, "warning")
    return job.exit


def _complete(job: Job, plans: Sequence[CopyProgress]) -> None:
    planned = {plan.table: plan for plan in plans}
    for group in job.link.pipeline.by_group(planned):
        ours = [planned[table] for table in group]
        _deliver(job, partial(resyncing.complete, job.link, ours))


def _deliver(job: Job, work: Callable[[resyncing.Report], list[Delivery]]) -> list[Delivery]:
    deliveries = []
    with job.apart(), progress(job.terminal) as report:
        deliveries = work(report)
    for delivery in filterfalse(_is_idle, deliveries):
        job.terminal.say(delivery)
    return deliveries


def _is_idle(delivery: Delivery) -> bool:
    return not (delivery.changes or delivery.published)


def _follow(job: Job, tables: Sequence[Table]) -> None:
    def delivered(delivery: Delivery) -> None:
        if not _is_idle(delivery):
            job.terminal.say(f"{datetime.now().astimezone():%F %T} {delivery}")

    # A signal is how following is meant to end.
    with suppress(Interrupted):
        job.terminal.tell(f"Following {counted(len(tables), 'table')}. Ctrl-C stops.")
        follow(job.link, tables, Event(), delivered, persist=True)
