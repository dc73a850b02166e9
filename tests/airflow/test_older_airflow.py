"""The DAG file that the manual gives for an Airflow that is too old for our operators."""

import re
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from airflow.sdk import Connection

from tests.airflow.deployment import numbered

PAGE = Path(__file__).parents[2] / "docs" / "older-airflow.md"


@pytest.mark.slow
def test_the_command_gets_its_connections_and_nothing_else_of_the_host(pg, tmp_path, monkeypatch):
    numbered(pg.source, "t")
    pg.install("t")
    pg.source.run("UPDATE t SET v = 'new'")
    (example,) = re.findall(r"(?s)```python\n(.*?)```", PAGE.read_text())
    (tmp_path / "shop.py").write_text(example.replace("/opt/repl", sys.prefix))
    (tmp_path / "shop.yaml").write_text(pg.pipeline.model_dump_json(exclude_defaults=True))
    task = runpy.run_path(str(tmp_path / "shop.py"))["repl"]("drain")
    connections = SimpleNamespace(
        erp=Connection(conn_id="erp", **pg.source.airflow_connection()),
        warehouse=Connection(conn_id="warehouse", **pg.target.airflow_connection()),
    )
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path / "host"))
    monkeypatch.setenv("AIRFLOW__DATABASE__SQL_ALCHEMY_CONN", "no Airflow starts with this")

    task.execute({"conn": connections})

    pg.assert_equal()
    assert not (tmp_path / "host").exists()
