"""What a table's past runs say of its health: errors, differences and rows in quarantine."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from airflow_provider_repl.model.records import Rejection, Run
from airflow_provider_repl.model.state import Phase, State
from airflow_provider_repl.model.words import counted
from airflow_provider_repl.replication.table.cutover_health import closed
from airflow_provider_repl.replication.table.diagnose import TargetSide
from airflow_provider_repl.replication.table.health import Health, Problem, TableHealth
from airflow_provider_repl.replication.table.runs import known_differences, runs_of

_DELIVERING = ("drain", "resync")
_SELF_EXPLAINING = (Health.STOPPED, Health.PAUSED, Health.UNKNOWN)
"""Of these the judge knows the cause as it is now, and an error tells it only as it was."""


def with_outcomes(
    found: TableHealth,
    target: TargetSide | None,
    runs: Sequence[Run],
    quarantined: Sequence[Rejection],
) -> TableHealth:
    """:param runs: the table's last runs"""
    state = found.state
    if state is None:
        return found
    if closed(state):  # what went wrong before the cutover no longer matters
        runs = [run for run in runs if not (run.error or run.differences)]
    ours = runs_of(state, runs)
    errors = [run for run in ours if run.error]
    found = replace(
        found,
        last={run.action: run for run in ours if not run.error},
        quarantined=quarantined,
    )
    if target and target.chunks:
        done = sum(chunk.rows is not None for chunk in target.chunks)
        found = replace(found, chunks=(done, len(target.chunks)))
    unmended = [run for run in errors if _is_unmended(run, found, target)]
    found = replace(found, last_error=next(reversed(unmended or errors), None))
    if not found.obstacle and any(run.action == "drain" or not state.resync for run in unmended):
        found = replace(found, chore=found.chore or "its last run failed")
    failures = [_failure(run, found, state) for run in reversed(unmended)]
    if failures and found.obstacle and found.obstacle.code == "copy_interrupted":
        # The failure says why it was, so it takes that problem's place.
        failures[0] = replace(failures[0], error=found.obstacle.error)
        found = replace(found, problems=tuple(p for p in found.problems if not p.error))
    return found.having(*failures, *_on_contents(found, known_differences(state, runs), errors))


def _is_unmended(error: Run, found: TableHealth, target: TargetSide | None) -> bool:
    obstacle = found.obstacle.health if found.obstacle else None
    if error.action not in _DELIVERING or obstacle in _SELF_EXPLAINING:
        return False
    if error.action == "drain" and obstacle:
        return False
    if error.action == "resync" and target and target.state.resync:
        return error == target.failure
    delivered = (run for run in found.last.values() if run.action in _DELIVERING)
    return all(run.ended_at <= error.ended_at for run in delivered)


def _failure(run: Run, found: TableHealth, state: State) -> Problem:
    label, what = found.table.label, run.action
    then = "The next drain tries again."
    if what == "resync" and state.phase is Phase.LOADING:
        what, then = "load", "Then run setup or `airflow-repl install` again, or let a drain go on."
    elif what == "resync" and state.resync and not found.obstacle:
        then = "The table still drains. Run the resync again to finish it."
    error = Problem.of(Health.FAILING, f"{what}_failed", _message(run))
    remedy = " ".join(filter(None, [error.remedy and f"{error.remedy.removesuffix('.')}.", then]))
    return replace(error, cause=f"{label}: the last {what} failed: {error.cause}", remedy=remedy)


def _on_contents(found: TableHealth, differences: int, errors: Sequence[Run]) -> Iterator[Problem]:
    label, verify = found.table.label, found.last.get("verify")
    # A repair is refused while the table waits for a copy, which ends the differences anyway.
    if differences and not (found.obstacle and found.obstacle.health is Health.RESYNCING):
        cause = f"{label}: verify found {counted(differences, 'difference')}"
        yield Problem(Health.DIFFERS, "differs", cause, "Run `airflow-repl verify --repair`.")
    if found.quarantined:
        yield Problem(
            Health.QUARANTINED,
            "quarantined",
            f"{label}: {counted(len(found.quarantined), 'row')} in quarantine",
            "Correct the target's table, and run `airflow-repl drain`."
            if found.table.mode == "history"
            else "Correct the target's table, and run `airflow-repl verify --repair`. "
            "Or correct each row on the source.",
        )
    for run in errors:
        if run.action == "verify" and not (verify and verify.ended_at > run.ended_at):
            cause = f"{label}: the last verify failed: {_message(run)}"
            yield Problem(Health.UNVERIFIED, "verify_failed", cause.rstrip("."), "Verify again.")


def _message(run: Run) -> str:
    return (run.error or "").removeprefix(f"{run.table_label}: ")
