"""Works out the pipeline that runs the other way."""

from typing import Any

from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.pipeline import Pipeline, Table
from airflow_provider_repl.replication.cutover.way_back import refuse_partial_copies
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.preparation import Preparation

_SHARED = {"schedule", "timezone", "verify_schedule", "keep_runs", "chunk_rows", "backlog"}
_SHARED |= {"timeouts", "airflow"}


def reverse(link: Link, file: str) -> Pipeline:
    """Reads the source's columns, and needs nothing to be installed.

    :param file: of the link's pipeline, which is in turn the way back of the new one
    """
    pipeline = link.pipeline
    refuse_partial_copies(pipeline)
    schemas = sorted({link.names.on_source(table).schema for table in pipeline.tables})
    if len(schemas) != 1:
        raise PermanentError(
            f"A way back writes one schema, and this pipeline reads {len(schemas)}. "
            "Give each schema's tables a pipeline of their own."
        )
    tables = {table: _reversed(link, table) for table in pipeline.tables}
    units = pipeline.units()
    return Pipeline.model_validate(
        {
            "name": f"{pipeline.name[:59]}_back",
            "source": {"conn_id": pipeline.target.conn_id, "schema": link.target.schema},
            "target": {"conn_id": pipeline.source.conn_id, "schema": schemas[0]},
            **pipeline.model_dump(include=_SHARED, exclude_defaults=True),
            "tables": list(tables.values()),
            "groups": {name: [tables[t]["name"] for t in units[name]] for name in pipeline.groups},
            "cutover": {"way_back": file},
        }
    )


def _reversed(link: Link, table: Table) -> dict[str, Any]:
    plan, name = Preparation.of(link, table).plan, link.names.on_target(table).name
    original = plan.extract.table.name
    options = {
        "name": name,
        "target_table": None if name == link.names.carried(original) else original,
        "key": [wanted.name for wanted in plan.key] if table.key else [],
        "rename": {
            wanted.name: wanted.source.name
            for wanted in plan.from_source
            if wanted.name != link.names.carried(wanted.source.name)
        },
        "types": {each.name: each.source.type.sql for each in plan.from_source if each.chosen},
    }
    return {option: value for option, value in options.items() if value}
