"""What a test can do with one empty schema, on any server. It shares no code with the product."""

import os
from contextlib import closing, contextmanager
from decimal import Decimal

import pytest

from airflow_provider_repl.databases import Endpoint


def unavailable(reason):
    """Skip for want of a server or a program. In CI, where all can be installed, fail."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


class Database:
    """A subclass gives `dialect`, `schema`, `connect` and `airflow_connection`."""

    dialect: str
    schema: str

    def connect(self):
        """Open a DB-API connection that does not commit by itself."""
        raise NotImplementedError

    def airflow_connection(self):
        raise NotImplementedError

    def placeholder(self, position):
        return "%s"

    def execute(self, connection, statement):
        with closing(connection.cursor()) as cursor:
            cursor.execute(statement)
            return [tuple(row) for row in cursor.fetchall()] if cursor.description else None

    def endpoint(self, name):
        return Endpoint(self.dialect, name, self.connect)

    def run(self, *statements):
        """Run in one transaction, and return the last statement's rows."""
        with self.transaction() as run:
            return run(*statements)

    @contextmanager
    def transaction(self):
        """Give a function like `run`, whose statements commit at the end of the block."""
        with closing(self.connect()) as connection:
            yield lambda *statements: [self.execute(connection, each) for each in statements][-1]
            connection.commit()

    def insert(self, table, *rows):
        values = ", ".join(self.placeholder(n) for n in range(1, len(rows[0]) + 1))
        with closing(self.connect()) as connection:
            connection.cursor().executemany(f"INSERT INTO {table} VALUES ({values})", list(rows))
            connection.commit()

    def rows(self, table, columns="*"):
        """A table's rows, sorted here so that every server gives one order."""
        rows = [tuple(map(_plain, row)) for row in self.run(f"SELECT {columns} FROM {table}")]
        return sorted(rows, key=lambda row: [(value is not None, value) for value in row])


def _plain(value):
    whole = isinstance(value, Decimal) and value.is_finite() and value == int(value)
    return int(value) if whole else value


SQL_TARGETS = ["postgres", "oracle", "mariadb", "mysql", "db2"]
