"""Oracle as a source."""

from collections.abc import Iterable
from functools import partial

from airflow_provider_repl.databases import Endpoint
from airflow_provider_repl.databases.oracle import errors
from airflow_provider_repl.databases.oracle.session import OracleSession
from airflow_provider_repl.databases.oracle.source import advice
from airflow_provider_repl.databases.oracle.source.archiving import OracleArchiver
from airflow_provider_repl.databases.oracle.source.capture import Objects, Scripts
from airflow_provider_repl.databases.oracle.source.change_log import OracleChangeLog
from airflow_provider_repl.databases.oracle.source.gaps import OracleInspector
from airflow_provider_repl.databases.oracle.source.installer import OracleInstaller
from airflow_provider_repl.databases.source import Source
from airflow_provider_repl.databases.sql.source import SqlSource
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.pipeline import Pipeline


def connect(endpoint: Endpoint, pipeline: Pipeline) -> Source:
    session = OracleSession(endpoint, pipeline.timeouts, pipeline.timeouts.lock)
    with session.closed_on_error():
        return OracleSource(session, pipeline)


class OracleSource(SqlSource):
    """Logs through one row trigger and one sequence for each table."""

    session: OracleSession
    installer: OracleInstaller

    def __init__(self, session: OracleSession, pipeline: Pipeline) -> None:
        super().__init__(session, pipeline)
        self.log, self.installer = OracleChangeLog(self), OracleInstaller(self)
        self.inspector, self.archiver = OracleInspector(self), OracleArchiver(self)
        self.scripts = Scripts(session, self.registry, pipeline.source.tablespace)

    def advise_on_reading(self, extract: Extract) -> list[Advice]:
        return list(advice.on_reading(self.session, extract))

    # Capture objects

    def run(self, script: Iterable[str]) -> None:
        """Each step looks before it acts. If another worker acts in between, it looks again."""
        with self.session.transaction():
            for statement in script:
                try:
                    self.session.execute(statement)
                except PermanentError as error:
                    if not errors.is_done_already(error):
                        raise
                    self.session.execute(statement)

    # The log

    def objects(self, table: Name) -> Objects:
        return Objects.of(table, partial(self.object_name, self.capture_id(table)))
