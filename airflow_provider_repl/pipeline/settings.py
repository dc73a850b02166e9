"""The sections of a pipeline that hold for all of its tables."""

from datetime import timedelta

from pydantic import Field, field_validator

from airflow_provider_repl.pipeline.values import (
    Count,
    Duration,
    Many,
    Mistake,
    Model,
    PositiveDuration,
    Text,
    Whole,
)


class _Side(Model):
    """What `source` and `target` have in common."""

    conn_id: Text
    schema_name: Text | None = Field(default=None, alias="schema")

    @field_validator("conn_id")
    @classmethod
    def _not_a_uri(cls, conn_id: str) -> str:
        # A conn_id is printed freely, and a URI may hold a password.
        if "://" in conn_id:
            raise Mistake(
                "Give the id of an Airflow Connection, not its URI. For the id erp, "
                "the URI can go in the environment variable AIRFLOW_CONN_ERP."
            )
        return conn_id


class SourceSettings(_Side):
    """Where rows come from. A schema left out is the connection's own.

    :param log_schema: where the capture objects go
    :param tablespace: where the log tables are stored
    """

    log_schema: Text | None = None
    tablespace: Text | None = None


class TargetSettings(_Side):
    """Where rows go. A schema left out is the connection's own."""


class Backlog(Model):
    """What the size and age of a table's log set off.

    :param min_rows: a scheduled drain starts once this many changes wait,
    :param max_wait: or once the oldest has waited this long
    :param alert_rows: more waiting changes than this raise an alert
    :param alert_age: so does an older change than this
    :param cap_rows: past this, capture is paused so that the source cannot fill up
    :param resync_rows: past this, a drain falls back to a resync
    """

    min_rows: Count = 1
    max_wait: Duration = timedelta(minutes=15)
    alert_rows: Count | None = None
    alert_age: PositiveDuration | None = None
    cap_rows: Count | None = None
    resync_rows: Count = 5_000_000


class Timeouts(Model):
    """How long the servers wait for a worker.

    :param lock: the longest wait for a lock on the source
    :param idle: a server drops a worker that is silent for this long inside a transaction
    :param statement: the longest that one statement may run
    """

    lock: PositiveDuration = timedelta(seconds=2)
    idle: PositiveDuration = timedelta(minutes=2)
    statement: PositiveDuration = timedelta(hours=1)


class CutoverSettings(Model):
    """How the application moves to the target. With this section, the pipeline has a DAG for it.

    :param way_back: the file of the pipeline that then carries changes to the old source
    """

    way_back: Text | None = None


class AirflowSettings(Model):
    """Arguments of the pipeline's DAGs and tasks, under Airflow's names. None is its default."""

    retries: Whole = Field(default=8, ge=0)
    retry_delay: Duration = timedelta(seconds=30)
    max_retry_delay: PositiveDuration = timedelta(minutes=10)
    execution_timeout: PositiveDuration | None = None
    pool: Text | None = None
    queue: Text | None = None
    priority_weight: Whole | None = None
    owner: Text | None = None
    email: Many[Text] = ()
    tags: Many[Text] = ()
    max_active_tasks: Count | None = None
