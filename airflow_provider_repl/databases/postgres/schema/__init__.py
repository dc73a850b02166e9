"""PostgreSQL's part in `airflow-repl schema`."""

from airflow_provider_repl.databases.postgres.schema.interpreter import PostgresInterpreter
from airflow_provider_repl.databases.postgres.schema.reader import PostgresSchemaReader
from airflow_provider_repl.databases.postgres.schema.writer import PostgresSchemaWriter

READER, INTERPRETER, WRITER = PostgresSchemaReader, PostgresInterpreter, PostgresSchemaWriter
