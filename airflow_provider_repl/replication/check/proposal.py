"""Proposes a pipeline for a whole schema."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from airflow_provider_repl.databases.database import Database
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.pipeline import Pipeline, Table
from airflow_provider_repl.pipeline.match import Match
from airflow_provider_repl.pipeline.names import suggest
from airflow_provider_repl.replication.check import Finding, Severity, check
from airflow_provider_repl.replication.link import Link

Groups = dict[str, tuple[str, ...]]


@dataclass(frozen=True)
class Proposal:
    """The pipeline that `init` prints, and what its reader must decide."""

    pipeline: Pipeline
    decisions: list[Finding]
    source_groups: Groups
    """What the source's foreign keys would group, if the target has none."""


def propose(ends: Link, match: Match | None = None) -> Proposal:
    """:param ends: gives the name and the two databases; its tables are ignored
    :param match: consider only the tables that it takes
    """
    source, given = ends.source, ends.pipeline
    names = ends.names.users_tables(source.schema)
    if not names:
        raise PermanentError(_why_empty(source, source.schema))
    if match and not (names := list(filter(match.takes, names))):
        raise PermanentError(f"No table of {source.schema} matches {match.match!r}. Correct it.")
    settings = {
        "name": given.name,
        "source": {"conn_id": given.source.conn_id, "schema": source.schema},
        "target": {"conn_id": given.target.conn_id, "schema": ends.target.schema},
        "tables": [Table(name=name) for name in names if name.strip()],
    }
    with Link(Pipeline.model_validate(settings), *ends.endpoints) as link:
        written: dict[Name, str] = {}
        for table in link.pipeline.tables:
            with suppress(PermanentError):  # `check` tells of it
                written[link.names.on_target(table)] = table.label
        groups = _groups(link.target, written, names)
    pipeline = Pipeline.model_validate(settings | {"groups": groups})
    with Link(pipeline, *ends.endpoints) as link:
        findings = check(link, pipeline.tables)
    decisions = [finding for finding in findings if finding.severity is not Severity.NOTE]
    decisions += [
        Finding(Severity.ERROR, None, f"the table {name!r} has a blank name", "Rename it.")
        for name in names
        if not name.strip()
    ]
    read = {Name(source.schema, table.name): table.label for table in pipeline.tables}
    return Proposal(pipeline, decisions, {} if groups else _groups(source, read, names))


def _why_empty(database: Database, schema: str) -> str:
    schemas = database.catalog.schemas()
    if schema not in schemas:
        return f"{database.name} has no schema {schema!r}. {suggest(schema, schemas)}"
    return (
        f"Schema {schema} of {database.name} has no table that this account may see. "
        "Grant it SELECT, or name another schema with --schema."
    )


def _groups(database: Database, labels: Mapping[Name, str], taken: Sequence[str]) -> Groups:
    """Gather the tables that foreign keys connect, naming each group after its main parent."""
    ties = [
        (labels[key.child], labels[key.parent])
        for key in database.catalog.foreign_keys(list(labels))
        if key.child != key.parent and key.child in labels and key.parent in labels
    ]
    family = {label: frozenset([label]) for label in labels.values()}
    for child, parent in ties:
        joined = family[child] | family[parent]
        family.update(dict.fromkeys(joined, joined))
    children = Counter(parent for _, parent in ties)
    groups: Groups = {}
    for members in dict.fromkeys(family.values()):
        if len(members) > 1:
            parent = max(sorted(members), key=lambda label: children[label])
            name = re.sub(r"\W", "_", parent.lower()) + "_group"
            while name in groups or name in map(str.lower, taken):
                name += "_"
            groups[name] = tuple(sorted(members))
    return groups
