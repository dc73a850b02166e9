"""What on the target can change or refuse our writes, besides its keys and its columns' types."""

from collections.abc import Iterator, Sequence

from airflow_provider_repl.model import expressions
from airflow_provider_repl.model.catalog import Constraint, Name
from airflow_provider_repl.replication.check.findings import Finding, Severity
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.forecast import Forecast


def check_interference(
    link: Link, forecast: Forecast, constraints: Sequence[Constraint], unit: Sequence[Name]
) -> Iterator[Finding]:
    """:param unit: the target's tables that are written in one transaction with this one"""
    for advice in link.target.interference(forecast.mapping, unit):
        yield Finding.advised(advice, forecast.table.label)
    yield from _check_conditions(link, forecast, constraints)
    yield from _check_computed(link, forecast)


def _check_conditions(
    link: Link, forecast: Forecast, constraints: Sequence[Constraint]
) -> Iterator[Finding]:
    mapping, relation = forecast.mapping, forecast.extract.relation
    every = {column.name.lower() for column in mapping.relation.columns}
    ours = {c.name.lower() for c in (*mapping.filled, mapping.deleted_at) if c}
    # One over the target's own columns alone is its owner's affair.
    binding = [
        constraint
        for constraint in constraints
        if not (named := expressions.names(constraint.condition) & every) or named & ours
    ]
    if not binding:
        return
    database = link.source
    met = [each.condition for each in database.catalog.constraints(relation.name) if each.validated]
    met += [expressions.not_null(c.name) for c in relation.columns if not c.nullable]
    for constraint in binding:
        if not any(_is_same(forecast, condition, constraint.condition) for condition in met):
            yield Finding.naming(
                Severity.WARNING,
                forecast.table.label,
                "the target can refuse a row by a constraint that we do not find on the source:",
                constraint.title,
                constraint.removal,
            )


def _check_computed(link: Link, forecast: Forecast) -> Iterator[Finding]:
    label, mapping = forecast.table.label, forecast.mapping
    sources = {column: wanted.source.name for wanted, column in forecast.pairs()}
    computed = [
        column for column in dict.fromkeys([*sources, *mapping.full_key]) if column.generated
    ]
    if not computed:
        return
    ours = link.source.catalog.computed(forecast.extract.table)
    theirs = link.target.catalog.computed(forecast.mapping.table)
    for column in computed:
        source, name = sources.get(column, ""), column.name
        if source in ours and _is_same(forecast, ours[source], theirs.get(name, "")):
            gist = "the target computes, as the source does, its own values for"
            remedy = "`verify` shows whether they equal the source's."
            yield Finding.naming(Severity.NOTE, label, gist, name, remedy)
        elif mapping.mode.unique and column in mapping.full_key:
            gist = "no row could be found again, as the target computes its own values for the key"
            yield Finding.naming(Severity.ERROR, label, gist, name, "Make it an ordinary column.")
        else:
            gist = "the target computes its own values, in place of the source's, for"
            remedy = "Make it an ordinary column there, or list it under `exclude`."
            yield Finding.naming(Severity.WARNING, label, gist, name, remedy)


def _is_same(forecast: Forecast, source: str, target: str) -> bool:
    renamed = {column.name: "" for column in forecast.extract.relation.columns}  # if excluded
    renamed |= {wanted.source.name: column.name for wanted, column in forecast.pairs()}
    wanted, column = next(forecast.pairs())
    same_dialect = wanted.source.type.dialect == column.type.dialect
    return expressions.are_same(source, target, renamed, same_dialect=same_dialect)
