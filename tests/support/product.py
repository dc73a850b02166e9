"""The command, the page and the sensor, run in this process on a link that a test has opened.

All that the check of the product's words needs of its internals is here.
"""

import io
import json
import tempfile
from contextlib import contextmanager, nullcontext, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from airflow_provider_repl import hooks
from airflow_provider_repl.cli import main
from airflow_provider_repl.cli.terminal import Terminal
from airflow_provider_repl.errors import ReplError
from airflow_provider_repl.replication import status
from airflow_provider_repl.replication.follow import poller
from airflow_provider_repl.replication.status.survey import survey
from airflow_provider_repl.sensors import watch
from airflow_provider_repl.ui.deployment import Deployment
from airflow_provider_repl.ui.overview import Overview
from airflow_provider_repl.ui.pages import Pages
from airflow_provider_repl.ui.readings import Reading
from airflow_provider_repl.ui.timeline import Span

_PAGES = Pages("")


@dataclass(frozen=True)
class Ended:
    """A command's exit status, and what it printed."""

    status: int
    out: str
    err: str


def command(link, verb, *options):
    """Run `airflow-repl VERB FILE OPTIONS`, where FILE holds the link's pipeline."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with (
        tempfile.TemporaryDirectory() as folder,
        pytest.MonkeyPatch.context() as patch,
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        file = Path(folder, "pipeline.yaml")
        file.write_text(link.pipeline.model_dump_json(exclude_defaults=True, by_alias=True))
        patch.setattr(hooks, "open_link", lambda _: nullcontext(link))
        patch.setattr(Terminal, "take_over_logging", lambda *_, **__: None)
        patch.setenv("AIRFLOW__LOGGING__LOGGING_LEVEL", "ERROR")  # as the command does, for good
        exit_status = main([verb, str(file), *options, "--verbose"])
    ended = Ended(exit_status, *(each.buffer.getvalue().decode() for each in (out, err)))
    assert ended.status in (0, 1), ended
    return ended


@contextmanager
def one_moment():
    """Nothing changes inside, so callers that ask the same of the databases share the answer."""
    remembered = cache(survey)

    def shared(link, tables, **options):
        return remembered(link, tuple(tables), **options)

    with pytest.MonkeyPatch.context() as patch:
        for caller in (status, poller):
            patch.setattr(caller, "survey", shared)
        yield


def status_document(link):
    """Return what `status --json` prints of the tables. The page has no row for an archive."""
    tables = [f"--table={table.label}" for table in link.pipeline.tables]
    ended = command(link, "status", "--json", *tables)
    document = json.loads(ended.out)
    assert ended.status == document["needs_attention"]
    return document


def front_page(link):
    """Return the page's HTML, as it is while Airflow itself is well."""
    pipeline = link.pipeline
    deployment = Deployment(pipeline, f"{pipeline.name}_replicate")
    overview = Overview(deployment, Reading(status.status(link)))
    return _PAGES.front([overview], Span.HOUR)


def due_tables(link):
    """Name the tables that the sensor would have drained now. None if it would fail."""
    try:
        look = watch.Watch(link, f"{link.pipeline.name}_replicate", {}).look(link.pipeline.tables)
    except ReplError:
        link.close()
        return None
    return {each.table.label for each in look.due}


def groups(link):
    """Map each table to those that drain with it, itself included."""
    units = [[table.label for table in unit] for unit in link.pipeline.units().values()]
    return {label: unit for unit in units for label in unit}
