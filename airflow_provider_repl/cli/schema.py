"""`schema`: adds what the target lacks, and lists what is left to a person."""

from argparse import Namespace

from airflow_provider_repl.cli.exits import Exit
from airflow_provider_repl.cli.job import job_on_tables
from airflow_provider_repl.model.words import counted
from airflow_provider_repl.replication.schema import Leftover, add, plan_schema


def schema(arguments: Namespace) -> Exit:
    with job_on_tables(arguments) as (job, tables):
        plan, say = plan_schema(job.link, tables), job.terminal.say
        if arguments.sql:
            job.terminal.write(plan.script())
            return Exit.failed_if(plan.leftovers)
        added, leftovers = 0, list(plan.leftovers)
        for outcome in add(job.link, plan):
            if isinstance(outcome, Leftover):
                leftovers.append(outcome)
            else:
                say(f"added {outcome.title}")
                added += 1
    for leftover in leftovers:
        say(f"left to you: {leftover}")
    rest = f"{len(leftovers):,} left to you" if leftovers else "nothing is left to you"
    say(f"Added {counted(added, 'object')}; {rest}.")
    return Exit.failed_if(leftovers)
