"""Delta lakes for tests: a folder, or a bucket of a real S3 server on loopback.

A lake speaks no SQL. So a test's statements run in DuckDB on a copy of its tables, and a table
that they change is written back as any other writer would write it.
"""

import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import httpx
import pytest

from airflow_provider_repl.databases import Endpoint
from airflow_provider_repl.databases.delta.location import Location
from airflow_provider_repl.demo.conda import conda_programs
from airflow_provider_repl.demo.processes import DemoError, free_port, wait_until
from tests.support.database import Database, unavailable

_ONLY_SQL = re.compile(
    r"(?i)\b(CHECK|CONSTRAINT|REFERENCES|TRIGGER|INDEX|VIEW|UNIQUE)\b|\b(FROM|INTO) repl_"
)
_LENGTH = re.compile(r"(\w+) (?:TYPE )?(varchar\(\d+\))")
KEY, SECRET = "tester", "secret-of-the-tests"


@dataclass(frozen=True)
class Lake(Database):
    uri: str
    options: dict = field(default_factory=dict)

    dialect = "delta"
    schema = "lake"

    def endpoint(self, name):
        return Endpoint("delta", name, self.connect)

    def connect(self):
        return Location(self.uri, self.options)

    def airflow_connection(self):
        return {"conn_type": "delta", "extra": {"uri": self.uri, "storage_options": self.options}}

    def path(self, table):
        return f"{self.uri}/{self.schema}/{table}"

    def table(self, name):
        from deltalake import DeltaTable

        return DeltaTable(self.path(name), storage_options=self.options)

    def records(self, name):
        import pyarrow as pa

        return pa.table(self.table(name).scan()).to_pylist()

    def tables(self):
        from deltalake.fs import DeltaStorageHandler
        from pyarrow.fs import FileSelector

        selector = FileSelector(self.schema, allow_not_found=True, recursive=True)
        found = DeltaStorageHandler(self.uri, self.options).get_file_info_selector(selector)
        return {each.path.split("/")[1] for each in found if "/_delta_log/" in each.path}

    def run(self, *statements):
        import duckdb
        import pyarrow as pa

        text = " ".join(statements)
        if found := _ONLY_SQL.search(text):
            pytest.skip(f"A Delta table has no {found[0]}.")
        named = [t for t in self.tables() if re.search(rf"(?i)(?<!\w){re.escape(t)}(?!\w)", text)]
        before = {name: pa.table(self.table(name).scan()) for name in named}
        with duckdb.connect(config={"threads": 1}) as database:
            database.execute("SET TimeZone = 'UTC'")
            for name, rows in before.items():
                database.register("copied", rows)
                database.execute(f'CREATE TABLE "{name}" AS FROM copied')
                database.unregister("copied")
            before = _contents(database)
            result = [database.sql(each) for each in statements][-1]
            columns = [] if result is None else result.to_arrow_table().columns
            self._write_back(before, _contents(database), _LENGTH.findall(text))
        return list(zip(*(map(_naive, column.to_pylist()) for column in columns), strict=True))

    def _write_back(self, before, after, lengths):
        from deltalake import write_deltalake

        from airflow_provider_repl.databases.delta.storage import Storage

        for name in before.keys() - after.keys():
            Storage("lake", self.connect(), f"{self.schema}/{name}").delete_all()
        for name, rows in after.items():
            declared = {column: sql for column, sql in lengths if column in rows.schema.names}
            if declared or repr(rows.to_pydict()) != repr(
                name in before and before[name].to_pydict()
            ):
                same = name in before and rows.schema == before[name].schema and not declared
                how = {"mode": "overwrite", "schema_mode": None if same else "overwrite"}
                noted = _with_lengths(rows, declared)
                write_deltalake(self.path(name), noted, storage_options=self.options, **how)

    def by_clickhouse(self, table, query):
        """Read a folder's table with a second implementation of the format. `{}` stands for it."""
        statement = query.format(f"deltaLakeLocal('{self.path(table)}')")
        command = [sys.executable, "-m", "chdb", statement, "JSONCompactEachRow"]
        printed = subprocess.check_output(command, cwd=self.uri)
        return [json.loads(line) for line in printed.splitlines() if line]

    def insert(self, table, *rows):
        def literal(value):
            return "NULL" if value is None else "'" + str(value).replace("'", "''") + "'"

        values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
        self.run(f"INSERT INTO {table} VALUES {values}")


def _naive(value):
    """A time that had no zone is stored as if in UTC."""
    return value.replace(tzinfo=None) if isinstance(value, datetime) else value


def _contents(database):
    import pyarrow as pa

    found = {}
    for (name,) in database.execute("SHOW TABLES").fetchall():
        rows = database.sql(f'FROM "{name}"').to_arrow_table()
        described = database.execute(f'DESCRIBE "{name}"').fetchall()
        fields = [
            field.with_nullable(column[2] == "YES" or column[3] == "PRI")
            for field, column in zip(rows.schema, described, strict=True)
        ]
        found[name] = rows.cast(pa.schema(fields))
    return found


def _with_lengths(rows, declared):
    """DuckDB forgets the length of a varchar. Note it as Spark does."""
    import pyarrow as pa

    noted = {name: {"__CHAR_VARCHAR_TYPE_STRING": sql} for name, sql in declared.items()}
    fields = [f.with_metadata(noted[f.name]) if f.name in noted else f for f in rows.schema]
    return pa.table(rows.columns, schema=pa.schema(fields))


class Folders:
    @contextmanager
    def database(self):
        with tempfile.TemporaryDirectory(
            dir="/dev/shm" if Path("/dev/shm").is_dir() else None
        ) as folder:
            yield Lake(folder)


class S3Server(ExitStack):
    """SeaweedFS, with every port on loopback."""

    def __init__(self, directory):
        super().__init__()
        self.directory, self.process = Path(directory), None
        self.ports = {name: free_port() for name in ("master", "volume", "filer", "s3")}
        self.grpc = {name: free_port() for name in self.ports}
        self.url = f"http://127.0.0.1:{self.ports['s3']}"
        keys = [{"accessKey": KEY, "secretKey": SECRET}]
        identities = [
            {"name": KEY, "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
        ]
        (self.directory / "s3.json").write_text(json.dumps({"identities": identities}))
        self.callback(self.stop)

    def start(self):
        try:
            program = conda_programs("seaweedfs") / "weed"
        except DemoError as error:
            unavailable(str(error))
        command = [
            program,
            "server",
            "-s3",
            f"-dir={self.directory}",
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
        ]
        command += [f"-{name}.port={port}" for name, port in self.ports.items()]
        command += [f"-{name}.port.grpc={port}" for name, port in self.grpc.items()]
        command += [f"-s3.config={self.directory / 's3.json'}", *FLAGS]
        with (self.directory / "log").open("a") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, cwd=self.directory)
        wait_until(self._takes_writes, "the S3 server to start")
        return self

    def _takes_writes(self):
        assert self.process.poll() is None, (self.directory / "log").read_text()[-2000:]
        master, filer = (f"http://127.0.0.1:{self.ports[name]}" for name in ("master", "filer"))
        try:
            # A write before the volume server has come would be put off for a long time.
            status = httpx.get(f"{master}/dir/status", trust_env=False)
            if str(self.ports["volume"]) not in status.text:
                return False
            written = httpx.put(f"{filer}/buckets/lake/ready", content=b"x" * 2000, trust_env=False)
            return written.is_success and httpx.get(self.url, trust_env=False).status_code < 500
        except httpx.HTTPError:
            return False

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def options(self, url=None):
        return {
            "AWS_ENDPOINT_URL": url or self.url,
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_REGION": "us-east-1",
            "AWS_ALLOW_HTTP": "true",
        }

    @contextmanager
    def database(self):
        yield Lake(f"s3://lake/{secrets.token_hex(4)}", self.options())


FLAGS = ["-master.telemetry=false", "-master.volumeSizeLimitMB=256", "-volume.max=0"]
FLAGS += ["-s3.port.iceberg=0", "-master.peers=none"]


@pytest.fixture(scope="session")
def delta_server():
    try:
        import deltalake  # noqa: F401
    except ImportError:
        unavailable("The extra [delta] is not installed.")
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"  # the client is to look for no keys elsewhere
    return Folders()


@pytest.fixture(scope="session")
def s3_server(delta_server, tmp_path_factory):
    with S3Server(tmp_path_factory.mktemp("s3")) as server:
        yield server.start()
