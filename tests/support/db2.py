"""The Db2 that tests run on: H2 in Db2 mode, standing in for either Db2, or a real LUW.

REPL_TEST_DB2 is `user/password@host:port/database` of an account with DBADM. There each test works
in a schema of its own; on H2, in a database of its own.
"""

import os
import re
import secrets
import shutil
import sys
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import pytest

from airflow_provider_repl.databases import Endpoint
from airflow_provider_repl.demo.processes import Daemon, wait_until
from tests.support import db2_h2
from tests.support.database import Database, unavailable
from tests.support.db2_rules import Rules

_CATALOG = Path(__file__).with_name("db2_catalog.sql")

REAL_DB2 = os.environ.get("REPL_TEST_DB2")
h2_only = pytest.mark.skipif(bool(REAL_DB2), reason="needs H2 in place of Db2")


@dataclass(frozen=True)
class Db2Database(Database):
    server: "Db2Server"
    url: str
    rules: Rules

    dialect = "db2"
    schema = "SHOP"

    def connect(self, rules=None):
        from tests.support.db2_driver import Connection

        jdbc = self.server.bridge.open(f"{self.url};SCHEMA={self.schema}")
        return Connection(jdbc, self.server.product, self.server.version, rules)

    def endpoint(self, name):
        return Endpoint(self.dialect, name, lambda: self.connect(self.rules))

    def airflow_connection(self):
        pytest.skip("Db2's own driver cannot reach H2")

    def placeholder(self, position):
        return "?"


@dataclass(frozen=True)
class Db2Server:
    bridge: db2_h2.Bridge
    product: str
    version: str

    @contextmanager
    def database(self):
        url = f"jdbc:h2:mem:test_{secrets.token_hex(5)};MODE=DB2;OPTIMIZE_REUSE_RESULTS=0"
        with closing(self.bridge.open(url)) as owner:
            error = owner.run(f"{_CATALOG.read_text()} CREATE SCHEMA {Db2Database.schema}")[-1]
            assert not error
            yield Db2Database(self, url, Rules(zos=self.product == "DB2"))
            owner.run("SHUTDOWN IMMEDIATELY")


@dataclass(frozen=True)
class RealSchema(Database):
    schema: str
    address: dict

    dialect = "db2"

    def connect(self):
        import ibm_db_dbi

        settings = "DATABASE={schema};HOSTNAME={host};PORT={port};UID={login};PWD={password};"
        return ibm_db_dbi.connect(f"{settings.format(**self.address)}CURRENTSCHEMA={self.schema};")

    def airflow_connection(self):
        return {"conn_type": "ibmdb2", **self.address, "extra": {"CurrentSchema": self.schema}}

    def placeholder(self, position):
        return "?"


class RealServer:
    def __init__(self, setting):
        parts = r"(?P<login>.+?)/(?P<password>.+)@(?P<host>.+):(?P<port>\d+)/(?P<schema>.+)"
        found = re.fullmatch(parts, setting)
        assert found, "REPL_TEST_DB2 must be user/password@host:port/database"
        self._address = found.groupdict() | {"port": int(found["port"])}

    @contextmanager
    def database(self):
        database = RealSchema(f"T{secrets.token_hex(5).upper()}", self._address)
        database.run(f"CREATE SCHEMA {database.schema}")
        try:
            yield database
        finally:
            tables = f"syscat.tables WHERE tabschema = '{database.schema}' AND type = 'T'"
            names = [name.replace('"', '""') for (name,) in database.rows(tables, "tabname")]
            drops = [f'DROP TABLE "{name}"' for name in names]
            database.run(*drops, f"DROP SCHEMA {database.schema} RESTRICT")


@pytest.fixture(scope="session")
def h2(tmp_path_factory):
    if not find_spec("ibm_db_dbi"):
        unavailable("The extra `db2` is not installed.")
    if not Path(db2_h2.JAR).exists() or not shutil.which("java"):
        unavailable("H2 is not installed.")
    folder = tmp_path_factory.mktemp("h2")
    socket, secret = str(folder / "socket"), secrets.token_hex(8)
    command = [sys.executable, "-P", db2_h2.__file__, socket, secret]
    daemon = Daemon(command, folder / "h2.log")
    bridge = db2_h2.Bridge(socket, secret)

    def connected():
        daemon.check()
        with suppress(ConnectionRefusedError, FileNotFoundError):
            bridge.connect()
            return True
        return False

    try:
        wait_until(connected, "H2 to start")
        yield bridge
    finally:
        daemon.stop()


@pytest.fixture(scope="session")
def db2_server(request):
    if REAL_DB2:
        return RealServer(REAL_DB2)
    return Db2Server(request.getfixturevalue("h2"), "DB2/LINUXX8664", "11.05.0900")


@pytest.fixture(scope="session")
def db2_zos_server(h2):
    return Db2Server(h2, "DB2", "12.01.0005")
