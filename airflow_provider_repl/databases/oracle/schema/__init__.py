"""Oracle's part in `airflow-repl schema`."""

from airflow_provider_repl.databases.oracle.schema.interpreter import OracleInterpreter
from airflow_provider_repl.databases.oracle.schema.reader import OracleSchemaReader
from airflow_provider_repl.databases.oracle.schema.writer import OracleSchemaWriter

READER, INTERPRETER, WRITER = OracleSchemaReader, OracleInterpreter, OracleSchemaWriter
