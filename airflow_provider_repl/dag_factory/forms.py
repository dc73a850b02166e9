"""The fields of each DAG's trigger form, and how their values reach a task."""

from collections.abc import Callable, Sequence
from typing import Any

from airflow.sdk import Context, Param, conf
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from airflow_provider_repl.pipeline import Pipeline

Form = dict[str, Param]


def setup(pipeline: Pipeline) -> Form:
    return {
        "action": Param(
            "install",
            type="string",
            enum=["install", "uninstall"],
            title="Action",
            description="Install checks, adds triggers to the source and loads new tables. "
            "Uninstall removes the triggers and keeps the target's rows.",
        ),
        "tables": _tables(_every(pipeline), pipeline),
        "scan": _switch(
            "Scan the data",
            "Before installing, search every row for values that the target would not take.",
        ),
        "load": _switch(
            "Load new tables",
            "If off, the target counts as loaded as it is, and only changes follow.",
            default=True,
        ),
        "adopt": _switch(
            "Adopt filled tables",
            "Take over target tables that already have rows, and repair the differences. "
            "This needs loading to be on.",
        ),
        "force": _switch(
            "Force the uninstall", "Uninstall even while changes wait, and lose them."
        ),
    }


def resync(pipeline: Pipeline) -> Form:
    return {
        "tables": _tables(_every(pipeline), pipeline),
        "only_gaps": _switch(
            "Only tables with a gap", "Leave out those that a drain can bring up to date."
        ),
    }


def backfill(mirrors: Sequence[str], pipeline: Pipeline) -> Form:
    by_time = "Leave it empty to choose them by the time at which they changed."
    ends = f"A number, a text, or a time such as 2024-06-01 12:00:00, read in {pipeline.timezone}."
    return {
        "tables": Param(
            type="array",
            **_choices(mirrors, pipeline),
            minItems=1,
            title="Tables",
            description="The tables whose rows are sent again.",
        ),
        "column": _text(
            "Column",
            f"The column to choose rows by. {by_time if pipeline.keep_log else ''}".strip(),
            required=not pipeline.keep_log,
        ),
        "from_value": _end("From", f"The lowest value to send. {ends} Give From, To or both."),
        "to_value": _end(
            "To", "The highest value to send. A date includes its whole day. Give From, To or both."
        ),
    }


def verify(mirrors: Sequence[str], pipeline: Pipeline) -> Form:
    return {
        "tables": _tables(mirrors, pipeline),
        "repair": _switch("Repair", "Send the rows that differ again, and remove surplus ones."),
        "strict": _switch(
            "Strict", "Also fail if any row was left out, such as one whose change still waits."
        ),
    }


def archive(pipeline: Pipeline) -> Form:
    return {
        "tables": _tables([table.label for table in pipeline.archive]),
        "dry_run": _switch(
            "Dry run",
            "Count the rows that would move, and move none in this run. Unpausing this DAG also "
            "starts its scheduled runs, which do move them. To try a new archive first, use "
            "`airflow-repl archive --dry-run`.",
        ),
    }


def filling(*fields: str, **renamed: str) -> Callable[[Context], None]:
    """A `pre_execute` that sets a task's attributes from the form. No template sees the values."""

    def fill(context: Context) -> None:
        if not conf.getboolean("core", "dag_run_conf_overrides_params") and context["dag_run"].conf:
            raise AirflowFailException(
                "Nothing was done, as Airflow would ignore what this run's form says. "
                "Set [core] dag_run_conf_overrides_params to True."
            )
        for attribute, field in ({field: field for field in fields} | renamed).items():
            setattr(context["task"], attribute, context["params"][field])

    return fill


def filling_for(action: str, *fields: str) -> Callable[[Context], None]:
    """Also skip the task unless it is the form's action.

    The first task skips it only once. Someone may clear it, or mark that task as a success.
    """

    def fill(context: Context) -> None:
        if context["params"]["action"] != action:
            raise AirflowSkipException(f"This run was not started to {action}.")
        filling(*fields)(context)

    return fill


def _every(pipeline: Pipeline) -> list[str]:
    return [*pipeline.groups, *(table.label for table in pipeline.tables)]


def _choices(names: Sequence[str], pipeline: Pipeline | None) -> dict[str, Any]:
    if pipeline and pipeline.matches:  # whose tables are not known, so one is typed on each line
        return {"items": {"type": "string"}}
    # `examples` makes it a list to pick from, and `enum` refuses anything else.
    return {"items": {"type": "string", "enum": list(names)}, "examples": list(names)}


def _tables(names: Sequence[str], pipeline: Pipeline | None = None) -> Param:
    return Param(
        None,
        type=["null", "array"],
        **_choices(names, pipeline),
        title="Tables",
        description="Leave it empty for all.",
    )


def _switch(title: str, description: str, *, default: bool = False) -> Param:
    return Param(default, type="boolean", title=title, description=description)


def _text(title: str, description: str, *, required: bool = False) -> Param:
    shown = {"title": title, "description": description, "maxLength": 1000}
    if required:
        return Param(type="string", minLength=1, **shown)  # type: ignore[arg-type]
    return Param(None, type=["null", "string"], **shown)  # type: ignore[arg-type]


def _end(title: str, description: str) -> Param:
    # A run's conf may hold a number. `examples` keeps the form's field a plain text, where Airflow
    # would otherwise read what is typed as JSON, and round a long number.
    return Param(
        None,
        type=["null", "string", "number"],
        examples=["2024-06-01", "2024-06-01 12:00:00"],
        title=title,
        description=description,
        maxLength=1000,
    )
