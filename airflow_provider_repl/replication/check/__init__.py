"""Tries a pipeline against its databases, changing nothing, and says what would go wrong.

Each refusal is found by asking the code that would refuse, so that install cannot disagree.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

from airflow_provider_repl.databases.target import Ability
from airflow_provider_repl.errors import PermanentError, PipelineError, TransientError
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.capture import Capture
from airflow_provider_repl.model.catalog import ForeignKey, Name
from airflow_provider_repl.model.extract import Extract, Keying
from airflow_provider_repl.model.state import State
from airflow_provider_repl.pipeline import ArchiveTable, Table
from airflow_provider_repl.pipeline.match import MatchedTable
from airflow_provider_repl.pipeline.model import has_triggers
from airflow_provider_repl.replication.archive import check_archive
from airflow_provider_repl.replication.archive.route import archive_id
from airflow_provider_repl.replication.check.columns import check_columns
from airflow_provider_repl.replication.check.constraints import check_constraints
from airflow_provider_repl.replication.check.findings import Finding, Severity, conclusion, merged
from airflow_provider_repl.replication.check.interference import check_interference
from airflow_provider_repl.replication.check.meaning import check_filter, check_meaning
from airflow_provider_repl.replication.check.scan import scan_rows
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.status.survey import survey
from airflow_provider_repl.replication.table import versions
from airflow_provider_repl.replication.table.capturing import capturing
from airflow_provider_repl.replication.table.extracts import try_conditions
from airflow_provider_repl.replication.table.forecast import Forecast
from airflow_provider_repl.replication.table.health import Health
from airflow_provider_repl.replication.table.masks import refuse_plain_values
from airflow_provider_repl.replication.table.planning import Destination
from airflow_provider_repl.replication.table.preparation import Preparation
from airflow_provider_repl.replication.table.rehearsal import rehearse_source, rehearse_target
from airflow_provider_repl.replication.table.roster import Roster
from airflow_provider_repl.replication.table.twins import Twins

__all__ = ["Finding", "Severity", "check", "conclusion"]

_SEVERITIES = {
    Health.STOPPED: Severity.ERROR,
    Health.PAUSED: Severity.ERROR,
    Health.GAP: Severity.WARNING,
    Health.CUTTING_OVER: Severity.WARNING,
    Health.STANDBY: Severity.WARNING,
    Health.MOVED: Severity.WARNING,
}


def check(link: Link, tables: Sequence[Table], *, scan: bool = False) -> list[Finding]:
    """Return the findings on these tables, which may include archives, worst first.

    What holds for several tables is one finding.

    :param scan: also read every row
    :raises TransientError: if a database does not answer, which says nothing of the pipeline
    """
    if refused := _check_connections(link):
        return refused
    try:
        link.target.store.refuse_namesakes()
    except PermanentError as error:
        return [Finding.of(error, None)]
    every = [*link.pipeline.tables, *link.pipeline.archive]
    with link.names.settled(every), link.looking_at_source(tables), link.looking_at_target(tables):
        return merged(_Checker(link, scan).check(tables))


def _check_connections(link: Link) -> list[Finding]:
    errors = []
    for side in ("source", "target"):
        try:
            getattr(link, side)
        except (PermanentError, PipelineError, TransientError) as error:
            errors.append(error)
    if errors and all(isinstance(error, TransientError) for error in errors):
        raise TransientError("\n".join(map(str, errors)))
    return [Finding.of(error, None) for error in errors]


def _check_servers(link: Link, tables: Sequence[Table]) -> Iterator[Finding]:
    units = link.pipeline.units(t for t in tables if not isinstance(t, ArchiveTable))
    for side, name_of in ((link.source, link.names.on_source), (link.target, link.names.on_target)):
        named = defaultdict(list)
        for unit, members in units.items():
            for table in members:
                with suppress(PermanentError):  # reported when that table is checked
                    named[unit].append(name_of(table))
        for advice in side.advise_on_server(named):
            yield Finding(Severity.WARNING, None, advice.problem, advice.remedy)


class _Checker:
    """Checks one table after another, as if those before it had been installed."""

    def __init__(self, link: Link, scan: bool) -> None:
        self.link = link
        self.scan = scan
        needs_registry = has_triggers(link.pipeline) or link.pipeline.archive
        self.no_registry = link.source.installer.advise_on_registry() if needs_registry else None
        """Why we cannot tell which tables are captured."""
        self.states = Roster()
        """As the target has them, and as installing the tables checked so far would add them."""
        self.twins = Twins(link)
        self.bare: list[str] = []
        """Tables to be created without the indexes that they have on the source."""
        self.written: dict[Name, Table] = {}
        for table in link.pipeline.tables:
            with suppress(PermanentError):  # reported when that table is checked
                self.written[link.names.on_target(table)] = table
        self.names = {table.label: name for name, table in self.written.items()}
        self.units: dict[str, list[Name]] = {}
        """The target's tables that are written along with each, itself included."""
        for unit in link.pipeline.units().values():
            names = list({self.names[t.label] for t in unit if t.label in self.names})
            self.units |= {table.label: names for table in unit if table.label in self.names}

    @cached_property
    def captures(self) -> dict[str, Capture]:
        return self.link.source.captures()

    @cached_property
    def foreign_keys(self) -> dict[Name, list[ForeignKey]]:
        """Those from and to each table that the pipeline writes."""
        catalog, keys = self.link.target.catalog, defaultdict(list)
        with catalog.looking_at(self.written):
            present = [name for name in self.written if catalog.exists(name)]
        for key in catalog.foreign_keys(present):
            for end in {key.child, key.parent}:
                keys[end].append(key)
        return keys

    def check(self, tables: Sequence[Table]) -> Iterator[Finding]:
        sound = []
        target = self.link.target
        yield from _check_servers(self.link, tables)
        yield from _check_patterns(self.link)
        # Pipelines share the state tables, so another account may have made them.
        ours = target.store.names if target.store.exists() else ()
        refusals = [advice for name in ours for advice in target.advise(name) if advice.blocking]
        for advice in filter(None, [self.no_registry, *refusals]):
            yield Finding(Severity.ERROR, None, advice.problem, advice.remedy)
        try:
            states = target.store.states().values()
            self.states, self.twins = Roster(states), Twins(self.link, states)
        except PermanentError as error:
            if not refusals:
                yield Finding.of(error, None)
        for table in tables:
            findings = list(self._check_table(table))
            name = self.names.get(table.label)
            yield from (f.generalized(name, "the target's table") if name else f for f in findings)
            if not (_has_error(findings) or self.no_registry or isinstance(table, ArchiveTable)):
                sound.append(table)
        for each in survey(self.link, sound, count_to=0, with_runs=False).tables if sound else ():
            if each.problem and (severity := _SEVERITIES.get(each.health)):
                if each.problems[0].code == "install_unfinished":  # no reason not to install
                    severity = Severity.WARNING
                yield Finding.of(each.problem, each.table.label, severity)
        if self.bare:
            yield Finding(
                Severity.NOTE,
                None,
                "a table that install creates gets its primary key alone, and no other index, "
                f"constraint or default: {', '.join(self.bare)}",
                "Set copy_indexes for plain indexes. `airflow-repl schema` adds all of those to "
                "a mirror.",
            )

    def _check_table(self, table: Table) -> Iterator[Finding]:
        try:
            if isinstance(table, ArchiveTable):
                yield from self._check_archive(table)
            else:
                yield from self._check_replica(table)
        except PermanentError as error:
            yield Finding.of(error, table.label)

    def _check_archive(self, table: ArchiveTable) -> Iterator[Finding]:
        link = self.link
        whole, destination = Preparation.of(link, table), Destination.of(link, table)
        on_source = link.source.archiver.advise(whole.extract)
        on_target = link.target.advise(destination.name)
        yield from _advised(table, whole.extract, on_source, on_target)
        if any(each.blocking for each in [*on_source, *on_target]):
            return
        check_archive(link, [table])
        extract = replace(whole.extract, where=table.move_where)
        moving = replace(whole, plan=replace(whole.plan, extract=extract))
        forecast = Forecast.of(moving, destination, self.states.get(archive_id(link, table)))
        yield from check_meaning(link, forecast)
        interfering, _ = self._check_interference(forecast)
        yield from interfering
        if not _has_error(interfering):
            yield from _tried(table, partial(rehearse_target, link, forecast))
        yield from self._scan(forecast)

    def _check_interference(self, forecast: Forecast) -> tuple[list[Finding], set[str]]:
        """Return the findings, and the names of the constraints that were looked at."""
        if not forecast.exists:
            return [], set()
        link, label, name = self.link, forecast.table.label, forecast.mapping.table
        unit = self.units[label] if self.names.get(label) == name else [name]
        try:
            constraints = link.target.catalog.constraints(name)
            findings = list(check_interference(link, forecast, constraints, unit))
        except PermanentError as error:
            problem = f"its triggers and constraints are unchecked: {str(error).partition('. ')[0]}"
            remedy = "Let this account read the catalog."
            return [Finding(Severity.WARNING, label, problem, remedy)], set()
        return findings, {constraint.name for constraint in constraints}

    def _check_replica(self, table: Table) -> Iterator[Finding]:
        link, preparation = self.link, Preparation.of(self.link, table)
        extract, destination = preparation.extract, Destination.of(link, table)
        self.twins.refuse(table, extract)
        way = capturing(link.source, table)
        capture = self.captures.get(extract.id) if way.has_log and not self.no_registry else None
        on_source = way.advise(extract, capture)
        on_source += link.source.installer.advise_on_acknowledging(capture) if capture else []
        on_target = link.target.advise(destination.name)
        yield from _advised(table, extract, on_source, on_target)
        yield from (_check_trigger if way.has_log else _check_comparing)(table, extract)

        state = self._state(preparation, destination)
        loaded = bool(state.known)
        # An account that may not install can still look at the rows before the DBA does.
        readable = not any(advice.blocking for advice in on_source) or _can_read(link, extract)
        if readable:
            try_conditions(link, table, extract)
            yield from check_filter(link, table, extract)
            if extract.keying is Keying.DECLARED and (self.scan or not loaded):
                database = link.source
                database.reader.refuse_false_key(
                    table.label, extract.table, extract.key, extract.conditions
                )

        preparation.refuse_destination(destination, self.states.writing(destination.name))
        preparation.refuse_other_mode(state)
        refuse_plain_values(link.target, preparation.plan, state, destination.relation)
        forecast = Forecast.of(preparation, destination, state)
        versions.planned(link, forecast.plan, forecast.mapping, state)
        yield from check_columns(forecast)
        yield from check_meaning(link, forecast)
        interfering, compared = self._check_interference(forecast)
        yield from interfering
        yield from check_constraints(link, forecast, self.written, self.foreign_keys, compared)
        has_more = len(extract.relation.indexes) > 1 and Ability.INDEXES not in link.target.lacks
        if has_more and not (forecast.exists or table.copy_indexes):
            self.bare.append(table.label)
        if forecast.exists and not loaded and not any(advice.blocking for advice in on_target):
            try:
                preparation.refuse_rows(forecast.mapping)
            except PermanentError as error:
                # Not an error, as the install that follows may be adopting.
                yield replace(Finding.of(error, table.label, Severity.WARNING), needs_adopt=True)
        # Where something is known to stand in the way, a rehearsal would only say so again.
        if not (loaded or self.no_registry or any(advice.blocking for advice in on_source)):
            yield from _tried(table, partial(rehearse_source, preparation, capture))
        if not (_has_error(interfering) or any(advice.blocking for advice in on_target)):
            yield from _tried(table, partial(rehearse_target, link, forecast))
        yield from self._scan(forecast, readable=readable)
        if not state.created:
            preparation.refuse_keyless(forecast.mapping)
            preparation.refuse_indexes(forecast.mapping)

    def _state(self, preparation: Preparation, destination: Destination) -> State:
        state, relation = self.states.get(preparation.extract.id), destination.relation
        if state is None and relation and not relation.indexes:
            # Another install may have just made it, and adds the key after the load.
            with suppress(PermanentError):  # reported for all tables
                state = preparation.state()
        if state is None or state.target != destination.name:
            state = self.states.add(preparation.new_state(destination))
        return state

    def _scan(self, forecast: Forecast, *, readable: bool = True) -> Iterator[Finding]:
        if readable and self.scan:
            yield from scan_rows(self.link, forecast)
        elif self.scan:
            problem, remedy = "its rows could not be scanned", "Mend its errors, and scan again."
            yield Finding(Severity.NOTE, forecast.table.label, problem, remedy)


def _has_error(findings: Sequence[Finding]) -> bool:
    return any(finding.severity is Severity.ERROR for finding in findings)


def _tried(table: Table, attempt: Callable[[], None]) -> Iterator[Finding]:
    try:
        attempt()
    except PermanentError as error:
        yield Finding.of(error, table.label)


def _advised(
    table: Table, extract: Extract, on_source: list[Advice], on_target: list[Advice]
) -> Iterator[Finding]:
    for advice in on_source:
        yield Finding.advised(advice, table.label).generalized(extract.table, "the source's table")
    yield from (Finding.advised(advice, table.label) for advice in on_target)


def _check_trigger(table: Table, extract: Extract) -> Iterator[Finding]:
    which = "every column" if len(extract.logged) == len(extract.columns) else "some of its columns"
    fragile = (
        f"its trigger names {which}: dropping, renaming or retyping one stops capture, "
        "and on some databases the application's writes"
    )
    order = "run `pause` before such a change and `resume` after it."
    if extract.history:
        problem = (
            "a history logs each changed row whole, an update twice; dropping or renaming a column "
            "can stop it, and on Oracle the application's writes"
        )
        remedy = f"`exclude` what you do not need, and {order}"
        yield Finding(Severity.WARNING, table.label, problem, remedy)
    elif extract.keying is Keying.NONE:
        problem = (
            "it has no key, so each drain reads the whole table on both sides, a resync copies "
            f"it in one piece, and {fragile}"
        )
        remedy = f"Add a primary key or declare `key`; otherwise {order}"
        yield Finding(Severity.WARNING, table.label, problem, remedy)
    elif extract.keying is Keying.DECLARED:
        key = ", ".join(column.name for column in extract.key)
        gist = "a duplicate or NULL would stop the table, as nothing enforces the key"
        remedy = "Make its columns NOT NULL, under a unique index."
        yield Finding.naming(Severity.WARNING, table.label, gist, f"({key})", remedy)


def _check_comparing(table: Table, extract: Extract) -> Iterator[Finding]:
    if extract.keying is Keying.NONE:
        problem = "it has no key, so a change replaces the rows that are compared along with it"
        yield Finding(Severity.WARNING, table.label, problem, "Declare `key`.")
    if extract.has_hashed:
        problem = "it has a hashed column, so each comparison sends every row to the target"
        remedy = "If that is too much, set changed_at or compare_every, or give it triggers."
        yield Finding(Severity.NOTE, table.label, problem, remedy)


def _check_patterns(link: Link) -> Iterator[Finding]:
    """A pattern passes over a name that no table has, which hides a misspelt mask."""
    for match in link.pipeline.matches:
        tables = [
            t
            for t in link.pipeline.tables
            if isinstance(t, MatchedTable) and t.pattern == match.match
        ]
        names = link.names.found(tables).values()
        relations = filter(None, map(link.source.catalog.describe, names))
        columns = {column.name.casefold() for each in relations for column in each.columns}
        named = [*match.mask, *match.exclude, *match.columns, *match.rename, *match.types]
        if not tables:
            problem = f"no table matches {match.match!r} yet"
            yield Finding(Severity.WARNING, None, problem, "Correct it, unless that is meant.")
        elif unknown := [name for name in named if name.casefold() not in columns]:
            problem = f"no table that matches {match.match!r} has the column {', '.join(unknown)}"
            yield Finding(Severity.WARNING, None, problem, "Correct it, unless it is yet to come.")


def _can_read(link: Link, extract: Extract) -> bool:
    try:
        link.source.reader.try_reading(extract.table, extract.columns)
    except PermanentError:
        return False
    return True
