"""`verify`, as text or as a record to keep. Add to the record's keys, and never change one."""

import json
from argparse import Namespace
from dataclasses import asdict
from datetime import datetime
from typing import Any

from airflow_provider_repl import __version__
from airflow_provider_repl.cli.exits import Exit
from airflow_provider_repl.cli.job import Job, job_on_tables
from airflow_provider_repl.databases.database import Database
from airflow_provider_repl.errors import BadRow, ReplError, WouldCascade
from airflow_provider_repl.model.state import now
from airflow_provider_repl.replication.verify import verify_or_pass_over
from airflow_provider_repl.replication.verify.results import Fault, Omission, Verification

Record = dict[str, Any]


def verify(arguments: Namespace) -> Exit:
    with job_on_tables(arguments) as (job, tables):
        started_at, records, failures = now(), [], []
        ends = _ends(job) if arguments.json else {}
        queue = list(tables)
        for table in queue:
            with job.apart():
                try:
                    found = verify_or_pass_over(job.link, table, repair=arguments.repair)
                except ReplError as error:
                    refused = arguments.repair and isinstance(error, BadRow | WouldCascade)
                    if refused and queue.count(table) == 1 and table != queue[-1]:
                        queue.append(table)  # a foreign key may need another table mended first
                        continue
                    records.append({"table": table.label, "result": "error", "error": str(error)})
                    raise
                failures.append(found.failure(strict=arguments.strict))
                if arguments.json:
                    records.append(_table_record(job, found))
                else:
                    job.terminal.say("\n  ".join([str(found), *found.details()]))
        for failure in dict.fromkeys(filter(None, failures)):
            job.terminal.tell(failure)
        status = Exit.failed_if(any(failures) or job.failures)
        if arguments.json:
            record = {
                "pipeline": job.link.pipeline.name,
                "version": __version__,
                **_times(started_at, now()),
                **ends,
                "repair": arguments.repair,
                "strict": arguments.strict,
                "passed": status is Exit.DONE,
                "tables": records,
            }
            job.terminal.write(json.dumps(record, indent=2) + "\n")
    return status


def _ends(job: Job) -> Record:
    def described(database: Database) -> Record:
        return {
            "conn_id": database.name,
            "server": database.catalog.server,
            "instance": database.catalog.instance,
        }

    link = job.link
    return {"source": described(link.source), "target": described(link.target)}


def _times(started_at: datetime, ended_at: datetime) -> Record:
    return {"started_at": started_at.isoformat(), "ended_at": ended_at.isoformat()}


def _table_record(job: Job, found: Verification) -> Record:
    table = found.table
    mirror = table.mode == "mirror"
    return {
        "table": table.label,
        "result": _result(found),
        "error": None,
        **_times(found.started_at, found.ended_at),
        "source_table": str(job.link.names.on_source(table)) if mirror else None,
        "target_table": str(job.link.names.on_target(table)) if mirror else None,
        "options": table.model_dump(mode="json", by_alias=True, exclude_defaults=True),
        "source_rows": found.rows if mirror else None,
        "target_rows": found.target_rows if mirror else None,
        "compared": found.compared,
        "left_out": found.left_out if mirror else None,
        "left_out_by_reason": {reason: found.omissions[reason] for reason in Omission},
        "caveat": found.caveat,
        "differences": found.total,
        "differences_by_kind": {fault: found.counts[fault] for fault in Fault},
        "repaired": found.repaired,
        "unrepaired": found.unrepaired,
        "keys": [asdict(each) for each in found.differences],
        "unrepaired_keys": [asdict(each) for each in found.remaining],
        "keys_are_cut": len(found.differences) < found.total,
    }


def _result(found: Verification) -> str:
    if found.differing:
        return "different"
    if not found.complete:
        return "incomplete"
    return "repaired" if found.total else "equal"
