"""The report of a cutover, for an auditor. Add to its keys, and never change one."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from airflow_provider_repl.databases.database import Database
from airflow_provider_repl.errors import PipelineError
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.state import State, now
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.names import is_ours
from airflow_provider_repl.replication.verify.results import Omission, Verification

if TYPE_CHECKING:
    from airflow_provider_repl.replication.cutover.preparation import Readiness

Report = dict[str, Any]
"""The report or a part of it, in JSON's types."""

_PROOF = (
    "A table is `equal` if its rows were the same on both sides at the swap, but for what is "
    "`not_compared`. Its counts and checksums are older: they were read between `compared_from` "
    "and `compared_until`, while the application could write, so the two sides' figures can "
    "differ. Each row that changed from then on is among `keys_compared_since`, and was found "
    "equal later."
)


def comparison(found: Verification) -> Report:
    """Rows whose changes waited are not left out: their keys are kept, and compared later."""
    mirror = found.table.mode == "mirror"
    left_out = [f"all but {limit}" for limit in found.limits()]
    if kept := found.omissions[Omission.KEPT_DELETES]:
        left_out.append(f"{kept:,} deleted rows that the target keeps")
    return {
        "equal": True if mirror else None,  # or there would be no swap, and no report
        "compared_from": found.started_at.isoformat(),
        "compared_until": found.ended_at.isoformat(),
        "source_rows": found.rows if mirror else None,
        "target_rows": found.target_rows if mirror else None,
        "source_checksum": found.checksums and found.checksums[0],
        "target_checksum": found.checksums and found.checksums[1],
        "not_compared": left_out if mirror else ["the whole table, which is a history"],
    }


def at_swap(
    link: Link,
    states: Mapping[str, State],
    ready: "Readiness",
    sequences: Sequence[Report],
    way_back: str | None,
) -> Report:
    tables, since = [], now()
    for table in link.pipeline.tables:
        state = states[link.names.table_id(table)]
        assert state.baseline
        assert state.cutover
        since = min(since, state.cutover.since)
        tables.append(
            {
                "table": table.label,
                "source_table": str(state.source),
                "target_table": str(state.target),
                "fenced": state.source in ready.fenced,
                **(state.baseline.result or {}),
                "keys_compared_since": state.baseline.keys_compared,
            }
        )
    return {
        "pipeline": link.pipeline.name,
        "version": resolve_name("airflow_provider_repl:__version__"),  # the root is a layer above
        "source": _described(link.source),
        "target": _described(link.target),
        "way_back": way_back,
        "fenced_at": since.isoformat(),
        "opened_at": None,
        "window_seconds": None,
        "steps": [],
        "proof": _PROOF,
        "tables": tables,
        "sequences": list(sequences),
        "not_compared": list(_not_compared(link, [state.source for state in states.values()])),
        "findings": [str(finding) for finding in ready.findings],
    }


def _described(database: Database) -> Report:
    catalog = database.catalog
    return {"conn_id": database.name, "server": catalog.server, "instance": catalog.instance}


def _not_compared(link: Link, moved: Sequence[Name]) -> Iterator[str]:
    unless = "since the table's compared_from, unless the row also changed through the log"
    yield f"writes to the target by anyone else {unless}"
    skipped = ["sessions that switched capture off", *link.pipeline.skip_users]
    yield f"writes to the source by {', '.join(skipped)} {unless}"
    for table in unlisted(link, moved):
        yield f"table {table}, which was neither fenced nor moved"


def unlisted(link: Link, moved: Sequence[Name]) -> Iterator[Name]:
    """Yield the other tables in the schemas of these."""
    known = set(moved)
    for schema in sorted({table.schema for table in moved}):
        for name in link.source.catalog.tables(schema):
            if not is_ours(name) and Name(schema, name) not in known:
                yield Name(schema, name)


def step(name: str) -> Report:
    return {"step": name, "started_at": now().isoformat(), "ended_at": None, "seconds": None}


def end_step(timed: Report) -> None:
    ended_at = now()
    timed |= {"ended_at": ended_at.isoformat(), "seconds": _since(timed["started_at"], ended_at)}


def with_steps(report: Report, steps: Sequence[Report]) -> Report:
    """Add the steps of this run to those of the run that swapped, which may have died."""
    merged = {each["step"]: each for each in (*report["steps"], *steps)}
    report = report | {"steps": list(merged.values())}
    if opened := merged.get("open"):
        window = _since(report["fenced_at"], datetime.fromisoformat(opened["ended_at"]))
        report |= {"opened_at": opened["ended_at"], "window_seconds": window}
    return report


def _since(start: str, end: datetime) -> float:
    return round((end - datetime.fromisoformat(start)).total_seconds(), 3)


def summary(report: Report) -> str:
    source, target = (report[side]["conn_id"] for side in ("source", "target"))
    opened_at = datetime.fromisoformat(report["opened_at"])
    window = f"at {opened_at:%F %T} UTC, in a window of {report['window_seconds']:.1f} s"
    opened = f"That opened {target} for the application's writes."
    lines = [f"Pipeline {report['pipeline']} was cut over {window}. {opened}"]
    if unfenced := [table["table"] for table in report["tables"] if not table["fenced"]]:
        lines.append(f"Keep the writers on {source} stopped: {', '.join(unfenced)} had no fence.")
        if report["way_back"]:
            lines.append(f"Only a verify of {report['way_back']} would find a late write there.")
    if report["way_back"]:
        lines.append(f"The drains of {report['way_back']} carry those writes back to {source}.")
    return "\n".join(lines)


def refuse_unwritable(path: Path) -> None:
    """Find that out before the source is fenced."""
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise PipelineError(f"{path}: Cannot write the report there. Choose another path.")


def write(report: Report, path: Path) -> None:
    path.write_text(json.dumps(report, indent=2) + "\n")
