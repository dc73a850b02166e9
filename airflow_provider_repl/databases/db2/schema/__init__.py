"""Db2's part in `airflow-repl schema`."""

from airflow_provider_repl.databases.db2.schema.reader import Db2SchemaReader
from airflow_provider_repl.databases.db2.schema.writer import Db2SchemaWriter

READER, WRITER = Db2SchemaReader, Db2SchemaWriter
