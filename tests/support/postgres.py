"""The PostgreSQL server that tests share. Each test works in databases of its own.

REPL_TEST_POSTGRES=18 chooses the major version of every server but the Oracle emulator's. A test
that is about one version asks for it: `new_database("postgres", version=18)`.
"""

import secrets
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial

import psycopg
import pytest

from airflow_provider_repl.demo.postgres import (
    OLDEST_TARGET,
    PostgresServer,
    default_version,
    installed_version,
    program,
)
from airflow_provider_repl.demo.processes import DemoError
from tests.support.database import Database, unavailable
from tests.support.memory import started_in_memory


@dataclass(frozen=True)
class PostgresDatabase(Database):
    server: PostgresServer
    name: str = "postgres"
    user: str = "postgres"

    dialect = "postgres"
    schema = "public"

    def connect(self, **options):
        return psycopg.connect(self.server.conninfo(self.name, self.user), **options)

    def airflow_connection(self):
        return self.server.airflow_connection(self.name, self.user)

    def autocommit(self, *statements):
        with self.connect(autocommit=True) as connection:
            for statement in statements:
                connection.execute(statement)

    def account(self, *grants):
        """The same database as a new role sees it. In a grant, {} stands for the role."""
        role = f"role_{secrets.token_hex(4)}"
        self.run(f"CREATE ROLE {role} LOGIN", *(grant.format(role) for grant in grants))
        return replace(self, user=role)


class TestServer(PostgresServer):
    __test__ = False

    @contextmanager
    def database(self):
        admin, name = PostgresDatabase(self), f"test_{secrets.token_hex(5)}"
        quickly = "STRATEGY FILE_COPY" if self.version >= 15 else ""
        admin.autocommit(f"CREATE DATABASE {name} {quickly}")
        yield PostgresDatabase(self, name)
        admin.autocommit(f"DROP DATABASE {name} WITH (FORCE)")


def target_version():
    """The chosen version, unless that can only be a source."""
    return default_version() if default_version() >= OLDEST_TARGET else installed_version()


def since(major):
    """Mark a test that needs a source of this version, for its own SQL or to write to it."""
    return pytest.mark.skipif(default_version() < major, reason=f"It needs PostgreSQL {major}.")


def pytest_report_header():
    return f"PostgreSQL: {default_version()} as source, {target_version()} as target"


@pytest.fixture(scope="session")
def postgres_servers():
    """Give a function that returns the shared server of a major version."""
    settings = {"max_connections": 200, "full_page_writes": "off"}

    @cache
    def server(version):
        try:
            program("postgres", version)
        except DemoError as error:
            unavailable(str(error))
        server_in = partial(TestServer, settings=settings, version=version)
        return stack.enter_context(started_in_memory(server_in))

    with ExitStack() as stack:
        yield server


@pytest.fixture(scope="session")
def postgres_server(postgres_servers):
    return postgres_servers(default_version())
