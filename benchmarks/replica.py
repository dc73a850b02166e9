"""The product on its default settings, called as a task calls it: a new link for each step."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import psycopg
import yaml
from psycopg.conninfo import conninfo_to_dict

from airflow_provider_repl.databases import Endpoint
from airflow_provider_repl.pipeline import Pipeline
from airflow_provider_repl.replication import install, resync
from airflow_provider_repl.replication.drain import drain
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.verify import verify
from benchmarks.bench import BenchError, Pair


@dataclass(frozen=True)
class Replica:
    """:param options: those of the pipeline file"""

    source: Endpoint
    target: Endpoint
    options: dict[str, Any]
    pair: Pair | None = None

    @classmethod
    def of(cls, pair: Pair, **options: Any) -> Self:
        return cls(_postgres(pair.source), _postgres(pair.target), _pipeline(**options), pair)

    @classmethod
    def from_oracle(cls, connect: Callable[[], Any], target: str, **options: Any) -> Self:
        return cls(Endpoint("oracle", "oracle", connect), _postgres(target), _pipeline(**options))

    @classmethod
    def from_postgres(cls, source: str, target: Endpoint, **options: Any) -> Self:
        return cls(_postgres(source), target, _pipeline(**options))

    def connect(self) -> None:
        """Import both databases' code, and nothing more."""
        with self.link() as link:
            link.source.session.catalog.schemas()
            link.target.catalog.schemas()

    def install(self) -> None:
        with self.link() as link:
            plans = [install.install(link, table) for table in link.pipeline.tables]
            resync.complete(link, [plan for plan in plans if plan])

    def drain(self) -> None:
        with self.link() as link:
            drain(link, link.pipeline.tables)

    def verify(self) -> None:
        with self.link() as link:
            for table in link.pipeline.tables:
                if (found := verify(link, table)).total:
                    raise BenchError(str(found))

    def save(self, folder: Path) -> Path:
        file = folder / f"{self.options['name']}.yaml"
        file.write_text(yaml.safe_dump(self.options))
        return file

    @property
    def environment(self) -> dict[str, str]:
        """Its two Connections, for Airflow."""
        assert self.pair
        return {
            f"AIRFLOW_CONN_{self.options[side]['conn_id'].upper()}": json.dumps(
                airflow_connection(getattr(self.pair, side))
            )
            for side in ("source", "target")
        }

    def link(self) -> Link:
        return Link(Pipeline.model_validate(self.options), self.source, self.target)


def _pipeline(name: str = "bench", **options: Any) -> dict[str, Any]:
    sides = {side: {"conn_id": f"{name}_{side}"} for side in ("source", "target")}
    return {"name": name, **sides, "tables": ["orders"], **options}


def _postgres(conninfo: str) -> Endpoint:
    return Endpoint("postgres", "postgres", partial(psycopg.connect, conninfo))


def airflow_connection(conninfo: str) -> dict[str, Any]:
    parts = conninfo_to_dict(conninfo)
    return {
        "conn_type": "postgres",
        "host": parts["host"],
        "port": int(str(parts["port"])),
        "login": parts["user"],
        "schema": parts["dbname"],
    }
