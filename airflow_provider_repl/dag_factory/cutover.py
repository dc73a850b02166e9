"""The DAG that moves the application, and the form on which a person confirms that."""

from collections.abc import Callable

from airflow.sdk import DAG, Context, Param
from airflow.sdk.exceptions import AirflowFailException

from airflow_provider_repl.dag_factory.forms import filling
from airflow_provider_repl.operators.cutover import ACTIONS, CutoverOperator
from airflow_provider_repl.pipeline import Pipeline


def cutover_dag(new_dag: Callable[..., DAG], pipeline: Pipeline) -> DAG:
    source, target = pipeline.source.conn_id, pipeline.target.conn_id
    form = {
        "action": Param(
            "prepare",
            type="string",
            enum=list(ACTIONS),
            title="Action",
            description=f"Prepare checks and compares, and harms nothing. Cutover stops all writes "
            f"to the tables on {source}, for good, and opens {target} for the application. Abort "
            "takes back a preparation, or a cutover that was cut short.",
        ),
        "confirm": Param(
            None,
            type=["null", "string"],
            title="Confirm",
            description=f"For a cutover, type the pipeline's name: {pipeline.name}",
            maxLength=1000,
        ),
        "writers_stopped": Param(
            False,
            type="boolean",
            title="The writers are stopped",
            description="Needed only if Prepare has said that a table cannot be fenced. The "
            "cutover cannot stop the writes to such a table, so you must, and keep them stopped.",
        ),
    }

    def confirmed(context: Context) -> None:
        params = context["params"]
        if params["action"] == "cutover" and params["confirm"] != pipeline.name:
            raise AirflowFailException(
                f"Nothing was done. To stop the writes on {source}, trigger this DAG again, and "
                f"type {pipeline.name} under Confirm."
            )
        if params["action"] != "prepare" and context["ti"].try_number > 1:
            raise AirflowFailException(
                "Nothing was done, as a cleared task must not act on an earlier decision. "
                "Trigger this DAG again."
            )
        filling("action", "writers_stopped")(context)

    with new_dag("cutover", "Moves the application to the target.", params=form) as dag:
        CutoverOperator(task_id="cutover", pipeline=pipeline, pre_execute=confirmed)
    return dag
