"""What a cutover means for a table's health. `diagnose` asks `closed` before all else."""

from collections.abc import Iterator

from airflow_provider_repl.errors import CutOver
from airflow_provider_repl.model.capture import Capture
from airflow_provider_repl.model.cutover import CutoverStage
from airflow_provider_repl.model.state import State
from airflow_provider_repl.replication.table.health import Health, Problem

_FINISH = "run `airflow-repl cutover` again to finish it"


def closed(state: State | None) -> Problem | None:
    """Say why nothing may be written to the target's table: it is, or may be, the application's."""
    if not (state and state.cutover):
        return None
    name, since = state.pipeline, f"{state.cutover.since:%F %T} UTC"
    match state.cutover.stage:
        case CutoverStage.STANDBY:
            error = CutOver(
                f"Pipeline {name} is a way back, and stands by. The cutover that names it starts "
                "it, and `cutover --abort` of that pipeline frees it."
            )
            return Problem.of(Health.STANDBY, "standby", error)
        case CutoverStage.SWAPPED:
            error = CutOver(
                f"The cutover of {name} has made the target's rows final at {since}, and has not "
                f"finished. Unless it is still running, {_FINISH}."
            )
            return Problem.of(Health.CUTTING_OVER, "cutover_unfinished", error)
        case CutoverStage.MOVED:
            error = CutOver(
                f"Pipeline {name} was cut over at {since}, and writes its target no more. To fall "
                "back, run the cutover of its way back; when you need it no longer, uninstall it."
            )
            return Problem.of(Health.MOVED, "moved", error)
    return None


def refuse_closed(state: State | None) -> None:
    if (problem := closed(state)) and problem.error:
        raise problem.error


def remarks(state: State, capture: Capture | None, waiting: int) -> Iterator[Problem]:
    """Yield what else is to be said. One whose health is ok is only a notice."""
    name, stage = state.pipeline, state.cutover_stage
    if stage in (CutoverStage.PREPARING, CutoverStage.PREPARED):
        done = "is prepared" if stage is CutoverStage.PREPARED else "is being prepared"
        cause = f"A cutover of {name} {done}, so the source keeps the keys that change"
        if state.baseline and state.baseline.kept:
            cause += f" ({state.baseline.kept:,} of {state.label} so far)"
        remedy = "Run `airflow-repl cutover`, or `cutover --abort` to keep them no longer."
        yield Problem(Health.OK, f"cutover_{stage}", cause, remedy)
    elif stage is CutoverStage.FENCED:
        cause = f"A cutover of {name} is under way, and the source may be refusing writes"
        remedy = f"Unless it is still running, {_FINISH}, or `cutover --abort` to open the source."
        yield Problem(Health.CUTTING_OVER, "cutover_under_way", cause, remedy)
    elif stage is CutoverStage.MOVED and capture and state.cutover:
        removal = "have the table's owner run what `airflow-repl uninstall --sql --force` prints."
        if waiting and not state.cutover.way_back:
            cause = f"{state.label}: the old source was written after the cutover"
            remedy = f"Stop that writer, carry its changes over by hand, and {removal}"
            yield Problem(Health.STOPPED, "written_after_cutover", cause, remedy)
        else:
            cause = f"{state.label}: its capture is still on the old source, where its log can grow"
            remedy = f"To remove it, {removal}"
            if way_back := state.cutover.way_back:
                remedy += f" If it has no fence, only a verify of {way_back} finds a late write."
            yield Problem(Health.OK, "capture_left", cause, remedy)
