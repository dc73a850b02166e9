"""Which of the source's tables the pipeline leaves out, and which it has lost."""

from collections.abc import Sequence

from airflow_provider_repl.model.capture import Capture
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.replication.link import Link


def uncovered(link: Link) -> list[Name]:
    """List the tables of the source's schema that no entry names, matches or excepts."""
    schema, names = link.source.schema, link.names
    matches = [match for match in link.pipeline.matches if names.source_schema(match) == schema]
    unlisted = names.unlisted(schema)
    return [Name(schema, name) for name in unlisted if not any(m.fits(name) for m in matches)]


def dropped(link: Link, leftovers: Sequence[Capture]) -> list[Name]:
    """List the tables that a pattern found, and that are gone with nothing left to deliver.

    One whose log has changes may only have been renamed, with triggers that go on filling it.
    """
    pipeline, source = link.pipeline, link.source
    if not pipeline.matches:
        return []
    present = set(link.names.found(pipeline.tables).values())
    gone = {
        state.source
        for state in link.target.store.states().values()
        if state.pipeline == pipeline.name and not state.archive
        if state.source not in present and link.names.is_matched(state.source)
    }
    waiting = source.installer.together([c for c in leftovers if c.table in gone]).waiting()
    return sorted(gone - {capture.table for capture in waiting})
