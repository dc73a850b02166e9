"""`init`: writes a proposed pipeline as a commented file."""

import re
import sys
import textwrap
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml
from pydantic import ValidationError

from airflow_provider_repl.cli.exits import Exit
from airflow_provider_repl.cli.job import job_for, pipeline_between
from airflow_provider_repl.errors import PipelineError
from airflow_provider_repl.model.words import counted
from airflow_provider_repl.pipeline import load_pipeline
from airflow_provider_repl.pipeline.file import MAX_BYTES
from airflow_provider_repl.pipeline.json_schema import SHIPPED
from airflow_provider_repl.pipeline.match import Match
from airflow_provider_repl.replication.check import Finding
from airflow_provider_repl.replication.check.proposal import Groups, Proposal, propose
from airflow_provider_repl.replication.cutover.reversal import reverse

_OPTIONS = """\
# To keep the logs out of the application's schema, add `log_schema: repl` to source before the
# first install. On Oracle, a DBA must create that user.
schedule: 1m  # or cron, such as "*/5 * * * 1-5"; "@changes"; or "@continuous"
# timezone: UTC
# verify_schedule: "@weekly"
# backlog: {alert_age: 1h, cap_rows: 50_000_000}
# defaults: {on_bad_row: quarantine}

# To give a table options, write it as a mapping:
#   - {name: customers, where: "region = 'EU'", exclude: [tax_id]}"""

_WAY_BACK = """\
# A way back. Do not install it: the cutover that names it as `way_back` does that.
# To fall back afterwards, run `airflow-repl cutover` on this file."""


def init(arguments: Namespace) -> Exit:
    if arguments.reverse:
        return _way_back(arguments)
    match = _match(arguments.match)
    derived = re.sub(r"\W", "_", f"{arguments.schema or arguments.source}_to_{arguments.target}")
    with job_for(pipeline_between(arguments, arguments.name or derived[:64]), arguments) as job:
        proposal = propose(job.link, match)
    terminal, decisions = job.terminal, proposal.decisions
    text = _file(proposal, decisions, match)
    if len(text.encode()) > MAX_BYTES:
        text = _file(proposal, [], match)
        terminal.tell("The notes would not fit. `airflow-repl check` lists them.", "warning")
    if len(text.encode()) > MAX_BYTES:
        terminal.tell("This is too much for one pipeline. Split the file.", "warning")
    terminal.write(text)
    notes = f", with {counted(len(decisions), 'note')} to read" if decisions else ""
    tables = counted(len(proposal.pipeline.tables), "table")
    terminal.tell(f"{'Matched' if match else 'Listed'} {tables}{notes}.")
    return Exit.DONE


def _match(pattern: str | None) -> Match | None:
    try:
        return None if pattern is None else Match(match=pattern)
    except ValidationError as error:
        mistake = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise PipelineError(f"--match: {mistake}") from None


def _way_back(arguments: Namespace) -> Exit:
    if arguments.source or arguments.target or arguments.schema or arguments.target_schema:
        raise PipelineError("--reverse takes the Connections and schemas from its file.")
    file = Path(arguments.reverse)
    with job_for(load_pipeline(file), arguments) as job:
        job.link.find_matches()
        back = reverse(job.link, file.name)
    settings = back.model_dump(mode="json", exclude_defaults=True, exclude={"mask_key"})
    ends = Namespace(
        **vars(arguments) | {"source": back.source.conn_id, "target": back.target.conn_id}
    )
    settings["name"] = pipeline_between(ends, arguments.name or back.name).name
    settings["tables"] = [
        table["name"] if len(table) == 1 and "." not in table["name"] else {"name": "", **table}
        for table in settings["tables"]
    ]
    text = yaml.safe_dump(_literal(settings), sort_keys=False, allow_unicode=True)
    job.terminal.write(f"{_WAY_BACK}\n{text}")
    job.terminal.tell(f"Save this beside {file.name}, and name it there as `cutover.way_back`.")
    return Exit.DONE


def _literal(value: object) -> object:
    """Keep values from being read as variables. Keys never are."""
    if isinstance(value, dict):
        return {key: _literal(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_literal, value))
    return value.replace("${", "$${") if isinstance(value, str) else value


def _file(proposal: Proposal, decisions: Sequence[Finding], match: Match | None) -> str:
    return "".join(f"{line}\n" for line in _lines(proposal, decisions, match))


def _lines(proposal: Proposal, decisions: Sequence[Finding], match: Match | None) -> Iterator[str]:
    pipeline = proposal.pipeline
    yield f"# yaml-language-server: $schema={SHIPPED.as_uri()}"
    yield "# Edit this file, and run `airflow-repl check FILE`."
    yield "# Then trigger its setup DAG, or run `airflow-repl install FILE`."
    own: dict[str | None, list[Finding]] = {t.label: [] for t in pipeline.tables if not match}
    shared: list[Finding] = []
    for finding in decisions:
        own.get(finding.table, shared).append(finding)
    yield from _notes(shared, "")
    yield f"name: {_scalar(pipeline.name)}  # begins each DAG id; keep it once installed"
    for key, side in (("source", pipeline.source), ("target", pipeline.target)):
        schema = _scalar(side.schema_name or "")
        yield f"{key}: {{conn_id: {_scalar(side.conn_id)}, schema: {schema}}}"
    yield _OPTIONS
    yield "tables:"
    if match:
        yield f"  - {{match: {_scalar(match.match)}, except: []}}"
        return
    for table in pipeline.tables:
        yield from _notes(own[table.label], "  ")
        name = _scalar(table.name)
        yield f"  - {{name: {name}}}" if "." in table.name else f"  - {name}"
    if pipeline.groups:
        yield "\n# The target's foreign keys tie these tables, so they drain in one transaction."
        yield from _groups(pipeline.groups)
    elif proposal.source_groups:
        yield "\n# Each table drains by itself. The source's foreign keys tie these: group them if"
        yield "# readers of the target must never see a row before the one that it refers to."
        yield from (f"# {line}" for line in _groups(proposal.source_groups))


def _groups(groups: Groups) -> Iterator[str]:
    yield "groups:"
    for name, members in groups.items():
        yield f"  {_scalar(name)}:"
        yield from (f"    - {_scalar(member)}" for member in members)


def _notes(decisions: Sequence[Finding], indent: str) -> Iterator[str]:
    for finding in decisions:
        # A line break in a name would end the comment.
        text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(finding))
        yield from textwrap.wrap(
            text,
            width=100,
            initial_indent=f"{indent}# ",
            subsequent_indent=f"{indent}#   ",
            break_long_words=False,
            break_on_hyphens=False,
        )


def _scalar(text: str) -> str:
    """Quote whatever any YAML reader could take for something other than this text."""
    if re.fullmatch(r"[^\W\d]\w*", text) and yaml.safe_load(text) == text:
        return text
    literal = text.replace("${", "$${")
    return yaml.dump(literal, default_style='"', allow_unicode=True, width=sys.maxsize).strip("\n")
