"""One try at a cutover, and its record in the tables' states."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from secrets import token_hex

from airflow_provider_repl.errors import PermanentError, PipelineError
from airflow_provider_repl.model.cutover import Cutover, CutoverStage, Fence
from airflow_provider_repl.model.state import State, now
from airflow_provider_repl.replication.cutover import report
from airflow_provider_repl.replication.cutover.report import Report
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.cutover_health import refuse_closed
from airflow_provider_repl.replication.table.locking import locked

log = logging.getLogger(__name__)

States = Mapping[str, State]
_SWAPPED = (CutoverStage.SWAPPED, CutoverStage.MOVED)


def states_of(link: Link) -> dict[str, State]:
    """Read the states of the pipeline's tables, whether or not its file still lists them."""
    states = link.target.store.states().items()
    return {id_: s for id_, s in states if s.pipeline == link.pipeline.name and not s.archive}


@contextmanager
def changing(link: Link) -> Iterator[States]:
    """Lock all the pipeline's tables, and save their states in one commit."""
    with locked(link, states_of(link)) as states:
        yield states
        for state in states.values():
            link.target.store.save(state)


def is_swapped(link: Link) -> bool:
    return any(state.cutover_stage in _SWAPPED for state in states_of(link).values())


def refuse_superseded(link: Link, attempt: str, table_id: str) -> None:
    """Takes no lock. One table tells, as an attempt is recorded for all in one commit."""
    _refuse_other(link.target.store.states([table_id]), attempt)


@contextmanager
def unless_overtaken(link: Link) -> Iterator[None]:
    """If another worker has swapped meanwhile, an error's own remedy could do harm."""
    try:
        yield
    except PermanentError:
        for state in states_of(link).values():
            refuse_closed(state)
        raise


@dataclass
class Swap:
    """What the swap records."""

    states: States
    to_lift: list[Fence] = field(default_factory=list)
    report: Report = field(default_factory=dict)


@dataclass
class Outcome:
    """What a swap has recorded, in this run or an earlier one."""

    attempt: str
    is_due: bool
    """The steps after the swap are still to be done."""
    to_lift: list[Fence]
    report: Report


class Attempt:
    """Goes on only while the states name it. Any later attempt, or an abort, takes its place."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self.id = token_hex(4)
        self.may_have_swapped = False
        self._steps: list[Report] = []

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """Time a step, for the report."""
        self._steps.append(timed := report.step(name))
        yield
        report.end_step(timed)
        log.info("Step %s took %.2f s", name, timed["seconds"])

    def begin(self, succeeding: str | None = None) -> None:
        """:param succeeding: take the place of this attempt, and of no other"""
        with changing(self.link) as states:
            for state in states.values():
                refuse_closed(state)
            if succeeding:
                _refuse_other(states, succeeding)
            for state in states.values():
                since = state.cutover.since if state.cutover else now()
                state.cutover = Cutover(stage=CutoverStage.FENCED, since=since, attempt=self.id)

    @contextmanager
    def holding(self, attempt: str | None = None) -> Iterator[None]:
        """Keep every other attempt waiting. Nothing inside may use the link's target."""
        link = self.link
        with link.target.begin(states_of(link), token_hex(8)) as transaction:
            _refuse_other(transaction.states, attempt or self.id)
            with transaction.kept_alive():
                yield

    @contextmanager
    def swapping(self, way_back: str | None) -> Iterator[Swap]:
        with changing(self.link) as states:
            _refuse_other(states, self.id)
            yield (swap := Swap(states))
            for state in states.values():
                state.baseline = None
                state.cutover = Cutover(
                    stage=CutoverStage.SWAPPED,
                    since=now(),
                    attempt=self.id,
                    way_back=way_back,
                    to_lift=[fence for fence in swap.to_lift if fence.table == state.target],
                )
            _records(states)[0].report = report.with_steps(swap.report, self._steps)
            self.may_have_swapped = True

    @contextmanager
    def finishing(self, way_back: str | None) -> Iterator[Outcome]:
        """Give what the swap recorded, and at the end record that all is done."""
        records = _records(states_of(self.link))
        kept = next((record.report for record in records if record.report), None)
        if kept is None:
            raise PermanentError(
                f"The record of the cutover of {self.link.pipeline.name} is gone, as a table was "
                "uninstalled. Uninstall the others too."
            )
        first = records[0]
        to_lift = [fence for record in records for fence in record.to_lift]
        outcome = Outcome(first.attempt, first.stage is CutoverStage.SWAPPED, to_lift, kept)
        if outcome.is_due and first.way_back != way_back:
            raise PipelineError(
                f"This cutover began with {first.way_back or 'no pipeline'} as its way back. "
                "Put `cutover.way_back` as it was, and run it again."
            )
        yield outcome
        if outcome.is_due:
            outcome.report = report.with_steps(kept, self._steps)
            with changing(self.link) as states:
                _refuse_other(states, outcome.attempt)
                for record in _records(states):
                    record.stage, record.report = (
                        CutoverStage.MOVED,
                        record.report and outcome.report,
                    )

    def end(self) -> None:
        """Strike the cutover off, once all that it did on the databases is undone."""
        with changing(self.link) as states:
            _refuse_other(states, self.id)
            for state in states.values():
                state.cutover = None


class Superseded(PermanentError):
    """Another cutover, or an abort, has taken this attempt's place. No retry may take it back."""


def _records(states: States) -> list[Cutover]:
    return [state.cutover for _, state in sorted(states.items()) if state.cutover]


def _refuse_other(states: States, attempt: str) -> None:
    if not states or any(not s.cutover or s.cutover.attempt != attempt for s in states.values()):
        raise Superseded(
            "Another cutover of this pipeline, or an abort, has taken the place of this one. "
            "`airflow-repl status` says how things stand."
        )
