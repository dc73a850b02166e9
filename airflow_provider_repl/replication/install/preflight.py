"""Raises, before anything is changed, what an install or a resync would refuse on its way."""

from collections.abc import Sequence

from airflow_provider_repl.errors import Paused, PermanentError
from airflow_provider_repl.model.advice import refuse
from airflow_provider_repl.model.extract import Keying
from airflow_provider_repl.model.state import State
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table import tokens, versions
from airflow_provider_repl.replication.table.capturing import capturing
from airflow_provider_repl.replication.table.extracts import try_conditions
from airflow_provider_repl.replication.table.forecast import Forecast
from airflow_provider_repl.replication.table.masks import refuse_plain_values
from airflow_provider_repl.replication.table.planning import Destination
from airflow_provider_repl.replication.table.preparation import Preparation
from airflow_provider_repl.replication.table.rehearsal import rehearse_source, rehearse_target
from airflow_provider_repl.replication.table.roster import Roster
from airflow_provider_repl.replication.table.twins import Twins


class Preflight:
    """Checks one group after another, and remembers which target tables those would take.

    :param pruned: the ids of captures that will be removed first
    :param quick: only look: rehearse nothing, and read no table whole
    """

    def __init__(self, link: Link, pruned: Sequence[str] = (), *, quick: bool = False) -> None:
        self._link, self._quick = link, quick
        link.target.store.refuse_namesakes()
        states = link.target.store.states()
        self._states = Roster(state for state in states.values() if state.id not in pruned)
        self.twins = Twins(link, states.values())  # a pruned table may only have been renamed

    def install(
        self, tables: Sequence[Table], *, adopt: bool, load: bool, capture: bool = True
    ) -> None:
        with self._states.all_or_none():
            for table in tables:
                self._install(table, adopt=adopt or not load, capture=capture)

    def _install(self, table: Table, *, adopt: bool, capture: bool) -> None:
        preparation = Preparation.of(self._link, table)
        state = self._states.get(preparation.extract.id)
        self.twins.refuse(table, preparation.extract)
        if not capture:
            if not (state and state.fingerprint):
                _check_target(preparation, self._states, adopt=True)
            return
        tokens.refuse_foreign_log(preparation.link, table)
        if not preparation.is_in_place(state):
            _check_source(preparation, quick=self._quick)
            _check_target(preparation, self._states, adopt=adopt, by_person=not self._quick)

    def resync(self, tables: Sequence[Table], *, by_person: bool) -> None:
        with self._states.all_or_none():
            for table in tables:
                preparation = Preparation.of(self._link, table)
                self.twins.refuse(table, preparation.extract)
                preparation.refuse_resync(by_person=by_person)
                _check_source(preparation)
                _check_target(preparation, self._states, adopt=by_person, by_person=by_person)


def _check_source(preparation: Preparation, *, quick: bool = False) -> None:
    source, table, extract = preparation.link.source, preparation.table, preparation.extract
    capture = preparation.capture()
    if capture is None:
        refuse(table.label, capturing(source, table).advise(extract, None))
    elif capture.paused:
        raise Paused(table.label, capture.paused)
    try_conditions(preparation.link, table, extract)
    if quick:
        return
    if capture is None:
        rehearse_source(preparation, None)
    if extract.keying is Keying.DECLARED:
        source.reader.refuse_false_key(table.label, extract.table, extract.key, extract.conditions)


def _check_target(
    preparation: Preparation, states: Roster, *, adopt: bool, by_person: bool = True
) -> None:
    link, table = preparation.link, preparation.table
    destination = Destination.of(link, table)
    preparation.refuse_destination(destination, states.writing(destination.name))
    state = states.get(preparation.extract.id)
    if destination.relation and not (state and state.fingerprint):
        state = preparation.state() or state  # another install may have just made the table
    preparation.refuse_edits(state, destination, adopt=adopt)
    if state is None or state.target != destination.name:
        refuse(table.label, link.target.advise(destination.name))
        state = states.add(preparation.new_state(destination))
    preparation.refuse_other_mode(state)
    refuse_plain_values(link.target, preparation.plan, state, destination.relation)
    if destination.relation and _is_retyped(preparation, state):
        return  # its columns can be judged only once they have been changed
    forecast = Forecast.of(preparation, destination, state)
    versions.planned(link, forecast.plan, forecast.mapping, state)
    users_own = forecast.exists and not state.created
    if users_own:
        preparation.refuse_keyless(forecast.mapping)
    if forecast.exists and not (adopt or _is_loading(state)):
        try:
            preparation.refuse_rows(forecast.mapping)
        except PermanentError:
            if not _is_loading(preparation.state()):  # or they are that install's
                raise
    if by_person:  # a gap must heal without its indexes, and without a lock on the live table
        if users_own:
            preparation.refuse_indexes(forecast.mapping)
        rehearse_target(link, forecast)


def _is_loading(state: State | None) -> bool:
    """Whether its first load has begun, or even ended."""
    return bool(state and (state.fingerprint or state.resync))


def _is_retyped(preparation: Preparation, state: State) -> bool:
    known = state.known
    return any(
        old.chosen != wanted.chosen or not wanted.source.type.same_as(old.type)
        for wanted in preparation.plan.line
        if known and (old := known.columns.get(wanted.source.name))
    )
