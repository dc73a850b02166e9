"""MariaDB as a target."""

from functools import partial

from airflow_provider_repl.databases import Endpoint
from airflow_provider_repl.demo.processes import LOOPBACK
from tests.support.mysql import MySqlDatabase


def mariadb_endpoint(database: MySqlDatabase, port: int) -> Endpoint:
    """:param port: the server's, or that of a proxy before it"""
    import MySQLdb  # an extra, which most benchmarks do without

    address = {"host": LOOPBACK, "port": port, "database": database.schema}
    connect = partial(MySQLdb.Connection, **address, user=database.user, charset="utf8mb4")
    return Endpoint("mysql", "mariadb", connect)
