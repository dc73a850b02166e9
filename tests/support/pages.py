"""Follows the examples on a page of the manual."""

import io
import json
import re
from contextlib import redirect_stdout
from pathlib import Path

from airflow_provider_repl.cli import main
from airflow_provider_repl.cli.terminal import Terminal

DOCS = Path(__file__).parents[2] / "docs"


def examples(page):
    """Give the text of each section's examples, by language."""
    sections = [re.findall(r"(?ms)^```(\w+)\n(.*?)^```", each) for each in page.split("\n## ")]
    return [
        {kind: "".join(text for each, text in found if each == kind) for kind, _ in found}
        for found in sections
    ]


def at_the_prompt(monkeypatch, deployment, connections):
    """Give Airflow and the command these Connections, and work in the DAG folder."""
    for conn_id, database in connections.items():
        deployment.add_connection(conn_id, database)
        connection = json.dumps(database.airflow_connection())
        monkeypatch.setenv(f"AIRFLOW_CONN_{conn_id.upper()}", connection)
    monkeypatch.setattr(Terminal, "take_over_logging", lambda *_, **__: None)
    monkeypatch.setenv("AIRFLOW__LOGGING__LOGGING_LEVEL", "ERROR")  # as the command does, for good
    monkeypatch.chdir(deployment.folder)


def typed(command):
    """Run one line that begins with `airflow-repl`, and return what it prints."""
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), write_through=True)) as out:
        assert main(command.split()[1:]) == 0, (command, out.buffer.getvalue())
    return out.buffer.getvalue().decode()
