"""`status --json`. Monitors depend on these keys: add to them, and never change one."""

import json
from collections.abc import Sequence
from typing import Any

from airflow_provider_repl.model.records import Run
from airflow_provider_repl.replication.archive.status import ArchiveStatus
from airflow_provider_repl.replication.status import Status
from airflow_provider_repl.replication.table.health import Health, Problem, TableHealth

_DELIVERING = (Health.BEHIND, Health.UNVERIFIED)
"""For these `state` has always said ok, and truly. They show under `problems`."""


def as_json(name: str, found: Status, archives: Sequence[ArchiveStatus], attention: bool) -> str:
    document = {
        "pipeline": name,
        "needs_attention": attention,
        "errors": found.errors,
        "cutover": found.cutover,
        "leftovers": [str(table) for table in found.leftovers],
        "dropped": [str(table) for table in found.dropped],
        "uncovered": [str(table) for table in found.uncovered],
        "tables": [_table_document(each) for each in found.tables],
        "archives": [
            {
                "table": each.table.label,
                "needs_attention": each.failing,
                "last_archive": _run_document(each.last),
                "last_error": _run_document(each.last_error),
            }
            for each in archives
        ],
    }
    return json.dumps(document, indent=2) + "\n"


def _table_document(each: TableHealth) -> dict[str, Any]:
    last_pass = each.state.last_pass if each.state and each.table.capture == "compare" else None
    return {
        "table": each.table.label,
        "state": Health.OK if each.health in _DELIVERING else each.health,
        "needs_attention": each.needs_attention,
        "problem": each.problem,
        "problems": [_problem_document(problem) for problem in each.problems],
        "notices": [_problem_document(notice) for notice in each.notices],
        "alerts": each.alerts,
        "waiting": each.waiting if each.counted else None,
        "waiting_is_exact": each.exact,
        "oldest_seconds": None if each.age is None else each.age.total_seconds(),
        "chunks": each.chunks and {"done": each.chunks[0], "total": each.chunks[1]},
        "last_compared": last_pass and last_pass.whole_at.isoformat(),
        "last_drain": _run_document(each.last.get("drain")),
        "last_resync": _run_document(each.last.get("resync")),
        "last_verify": _run_document(each.last.get("verify")),
        "last_error": _run_document(each.last_error),
        "quarantined": [
            {"key": row.key, "column": row.column, "reason": row.reason} for row in each.quarantined
        ],
    }


def _problem_document(problem: Problem) -> dict[str, str]:
    return {name: getattr(problem, name) for name in ("code", "health", "cause", "remedy")}


def _run_document(run: Run | None) -> dict[str, Any] | None:
    if run is None:
        return None
    facts = ("seconds", "worker", "source_instance", "written", "removed", "differences", "error")
    when = {"action": run.action, "started_at": run.started_at.isoformat()}
    return when | {fact: getattr(run, fact) for fact in facts}
