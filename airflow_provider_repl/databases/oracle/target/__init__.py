"""Oracle as a target."""

from collections.abc import Iterable, Sequence

from airflow_provider_repl.databases import Endpoint
from airflow_provider_repl.databases.fences import pass_of
from airflow_provider_repl.databases.oracle.catalog import naming
from airflow_provider_repl.databases.oracle.session import OracleSession
from airflow_provider_repl.databases.oracle.target import advice, interference
from airflow_provider_repl.databases.oracle.target.definitions import OracleDefinitions
from airflow_provider_repl.databases.oracle.target.statements import OracleStatements
from airflow_provider_repl.databases.oracle.target.store import OracleStore
from airflow_provider_repl.databases.sql.target import SqlTarget, lock_wait
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.catalog import Column, Name
from airflow_provider_repl.model.mapping import Stage, TableMapping
from airflow_provider_repl.pipeline import Pipeline
from airflow_provider_repl.rows.batch import RowBatch

_CONSTRAINED = """
    SELECT column_name FROM all_cons_columns
    WHERE owner = :owner AND table_name = :name AND constraint_name = :rule
    UNION
    SELECT column_name FROM all_ind_columns
    WHERE table_owner = :owner AND table_name = :name AND index_name = :rule"""


def connect(endpoint: Endpoint, pipeline: Pipeline) -> SqlTarget:
    session = OracleSession(endpoint, pipeline.timeouts, lock_wait(pipeline))
    with session.closed_on_error():
        session.driver.clientinfo = pass_of(pipeline.name)
        definitions = OracleDefinitions(session, pipeline.target.schema_name)
        return OracleTarget(session, definitions, OracleStore(session, definitions.schema))


class OracleTarget(SqlTarget):
    """Only DDL disables a foreign key here, so ours are deferred or else written in order."""

    session: OracleSession
    statements = OracleStatements
    defers_constraints = True

    def load(self, table: Name, columns: Sequence[Column], batches: Iterable[RowBatch]) -> None:
        self.session.insert_lines(table, columns, batches)

    def write(self, stage: Stage) -> int:
        self.refuse_nulls(stage, [column for column in stage.mapping.written if column.fills_null])
        return super().write(stage)

    def advise(self, table: Name) -> list[Advice]:
        return list(advice.on_target(self.session, table))

    def interference(self, mapping: TableMapping, unit: Sequence[Name]) -> list[Advice]:
        return list(interference.on_target(self.session, mapping))

    def constrained_columns(self, table: Name, constraint: str) -> list[str]:
        binds = naming(table) | {"rule": constraint}
        return sorted(name for (name,) in self.session.rows(_CONSTRAINED, binds))

    def analyze(self, stage: Stage) -> None:
        """DBMS_STATS can commit, so the optimizer is left to sample the stage."""
        count = f"SELECT COUNT(*) FROM {self.session.quote(stage.table)}"
        self.session.table_sizes[stage.table] = int(self.session.scalar(count))

    def close_stage(self, stage: Stage) -> None:
        """It is emptied on commit."""
