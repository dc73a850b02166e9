"""`check`: prints the findings, and what they mean for an install."""

from argparse import Namespace
from collections import Counter

from airflow_provider_repl.cli.exits import Exit
from airflow_provider_repl.cli.job import job_on_entries
from airflow_provider_repl.cli.terminal import graded
from airflow_provider_repl.model.words import counted
from airflow_provider_repl.replication.check import Severity, conclusion
from airflow_provider_repl.replication.check import check as find


def check(arguments: Namespace) -> Exit:
    with job_on_entries(arguments) as (job, replicas, archives):
        tables = [*replicas, *archives]
        findings = find(job.link, tables, scan=arguments.scan)
    for finding in findings:
        job.terminal.say(graded(finding.severity, finding.subject))
        if finding.remedy:
            job.terminal.say(f"  {finding.remedy}")
    counts = Counter(finding.severity for finding in findings)
    found = ", ".join(counted(count, severity) for severity, count in counts.items())
    verdict = conclusion(findings)
    job.terminal.say(f"Checked {counted(len(tables), 'table')}{found and ': '}{found}. {verdict}")
    return Exit.failed_if(counts[Severity.ERROR])
