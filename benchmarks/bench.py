"""The two servers that every benchmark runs on, and the tools to load and time them."""

import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import make_conninfo

from airflow_provider_repl.demo.postgres import PostgresServer, program
from airflow_provider_repl.errors import ReplError

# Autovacuum and checkpoints would land at random in some timed step; `settle` does their work.
SETTINGS = {
    "fsync": "on",
    "shared_buffers": "512MB",
    "max_wal_size": "8GB",
    "checkpoint_timeout": "1h",
    "autovacuum": "off",
    "wal_level": "logical",  # for all, so that the baseline pays for the WAL that `native` needs
    "wal_retrieve_retry_interval": "20ms",  # how soon a subscription's worker starts
}
PATIENCE_SECONDS = 1800


class BenchError(ReplError):
    """A step failed, or gave a wrong result."""


@dataclass(frozen=True)
class Pair:
    """A source database and its target, as connection strings."""

    source: str
    target: str

    def at_ports(self, source: int, target: int) -> "Pair":
        """The same databases, as reached through proxies."""
        return Pair(
            make_conninfo(self.source, port=source), make_conninfo(self.target, port=target)
        )

    def settle(self) -> None:
        for conninfo in (self.source, self.target):
            sql(conninfo, "ANALYZE", "CHECKPOINT")


@dataclass(frozen=True)
class Bench:
    """What a benchmark is given: the servers, a scratch folder, and the user's choices."""

    source: PostgresServer
    target: PostgresServer
    folder: Path
    size: int
    only: Sequence[str] | None

    @contextmanager
    def databases(self, name: str = "bench") -> Iterator[Pair]:
        """A new, empty database on each server."""
        for server in (self.source, self.target):
            sql(server.conninfo(), f"CREATE DATABASE {name}")
        try:
            yield Pair(self.source.conninfo(name), self.target.conninfo(name))
        finally:
            for server in (self.source, self.target):
                sql(server.conninfo(), f"DROP DATABASE {name} WITH (FORCE)")

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))


@contextmanager
def open_bench(
    size: int, only: Sequence[str] | None, settings: Mapping[str, str]
) -> Iterator[Bench]:
    with (
        tempfile.TemporaryDirectory(prefix="repl-bench-") as folder,
        PostgresServer(Path(folder, "source"), {**SETTINGS, **settings}) as source,
        PostgresServer(Path(folder, "target"), {**SETTINGS, **settings}) as target,
    ):
        yield Bench(source, target, Path(folder), size, only)


def sql(conninfo: str, *statements: str) -> Any:
    """Run each statement as a transaction, and return the first value of the last, if any."""
    with psycopg.connect(conninfo, autocommit=True) as connection, connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement.encode())
        row = cursor.fetchone() if cursor.description else None
    return row[0] if row else None


def seconds(action: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - began


def pgbench(conninfo: str, *options: str, script: str | None = None) -> float:
    """Run `script`, or pgbench's own, to the end; return the transactions per second."""
    command = [program("pgbench"), "--no-vacuum", "--protocol=prepared", *options]
    if script:
        command.append("--file=-")
    output = subprocess.check_output([*command, conninfo], input=script or "", text=True)
    return float(re.findall(r"tps = ([\d.]+)", output)[0])


def checksum(conninfo: str, table: str = "orders", where: str = "true") -> Any:
    """A sum of the rows' hashes, which needs neither an order nor much memory."""
    return sql(conninfo, checksum_query(table, where))


def checksum_query(table: str, where: str) -> str:
    return f"SELECT sum(hashtextextended(r::text, 0)) FROM {table} r WHERE {where}"


def require_equal(pair: Pair, *tables: str) -> None:
    """No figure is reported for work that came out wrong."""
    for table in tables:
        if checksum(pair.source, table) != checksum(pair.target, table):
            raise BenchError(f"The target's {table} differs from the source's.")
