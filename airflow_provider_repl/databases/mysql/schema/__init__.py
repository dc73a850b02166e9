"""MySQL's and MariaDB's part in `airflow-repl schema`."""

from airflow_provider_repl.databases.mysql.schema.reader import MySqlSchemaReader
from airflow_provider_repl.databases.mysql.schema.writer import MySqlSchemaWriter

READER, WRITER = MySqlSchemaReader, MySqlSchemaWriter
