"""Names tables for OpenLineage, as the databases' own providers do. Needs its provider."""

from collections.abc import Iterable, Sequence

from airflow.providers.openlineage.extractors import OperatorLineage
from airflow.providers.openlineage.sqlparser import DatabaseInfo, SQLParser
from airflow.sdk import BaseHook
from openlineage.client.event_v2 import Dataset

from airflow_provider_repl.hooks import open_link
from airflow_provider_repl.hooks.delta import ReplDeltaHook
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.pipeline import Pipeline, Table


def lineage(pipeline: Pipeline, tables: Sequence[Table]) -> OperatorLineage:  # type: ignore[type-arg]
    with open_link(pipeline) as link:
        return OperatorLineage(
            inputs=_datasets(pipeline.source.conn_id, map(link.names.on_source, tables)),
            outputs=_datasets(pipeline.target.conn_id, map(link.names.on_target, tables)),
        )


def _datasets(conn_id: str, tables: Iterable[Name]) -> list[Dataset]:
    connection = BaseHook.get_connection(conn_id)
    hook = connection.get_hook()
    if isinstance(hook, ReplDeltaHook):
        return [Dataset(*hook.dataset(table)) for table in dict.fromkeys(tables)]
    server = hook.get_openlineage_database_info(connection) or DatabaseInfo(
        scheme=str(connection.conn_type),
        authority=f"{connection.host}:{connection.port}",
        database=connection.schema,
    )
    return [
        Dataset(
            SQLParser.create_namespace(server),
            ".".join(filter(None, [server.database, table.schema, table.name])),
        )
        for table in dict.fromkeys(tables)
    ]
