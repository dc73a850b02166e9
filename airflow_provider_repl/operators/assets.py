"""The assets through which other DAGs learn that a table, a group or the pipeline has changed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from airflow.sdk import Asset, AssetAlias, Context

from airflow_provider_repl.operators.names import asset_uri, pipeline_uri
from airflow_provider_repl.pipeline import Pipeline, Table
from airflow_provider_repl.pipeline.match import MatchedTable


def declared(pipeline: Pipeline, tables: Iterable[Table]) -> list[Asset]:
    """Return the assets of these listed tables, of their groups, and of the pipeline."""
    tables = list(tables)
    uris = [asset_uri(pipeline, table) for table in tables]
    uris += [pipeline_uri(pipeline, g) for g in pipeline.units(tables) if g in pipeline.groups]
    return [Asset(uri) for uri in (*uris, pipeline_uri(pipeline))]


def alias(pipeline: Pipeline) -> AssetAlias:
    """Through it a task announces a table that no DAG could declare."""
    return AssetAlias(f"{pipeline.name}_matched")


def announce(
    pipeline: Pipeline, context: Context, outlets: list[Any], changed: Mapping[Table, Counter[str]]
) -> list[Any]:
    """Airflow emits an event for every outlet, so return only those that have changed."""
    events, whole = context["outlet_events"], pipeline_uri(pipeline)
    sums: dict[str, Counter[str]] = defaultdict(Counter)
    kept = [each for each in outlets if each != alias(pipeline) and not _is_of(each, whole)]
    for table, counts in changed.items():
        if isinstance(table, MatchedTable):
            events[alias(pipeline)].add(Asset(asset_uri(pipeline, table)), extra=dict(counts))
            kept += [] if alias(pipeline) in kept else [alias(pipeline)]
        for asset in declared(pipeline, [] if isinstance(table, MatchedTable) else [table]):
            sums[asset.name].update(counts)
    for uri, counts in sums.items():
        kept.append(Asset(uri))
        events[Asset(uri)].extra = dict(counts)
    return kept


def _is_of(outlet: object, pipeline: str) -> bool:
    return isinstance(outlet, Asset) and f"{outlet.uri}/".startswith(f"{pipeline}/")
