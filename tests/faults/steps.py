"""The product's operations, and the points in each at which a fault can strike."""

from dataclasses import dataclass

from airflow_provider_repl.databases.sql.journal import SqlJournal
from airflow_provider_repl.databases.sql.markers import SqlMarkers
from airflow_provider_repl.databases.sql.source import SqlChangeLog
from airflow_provider_repl.databases.sql.store import SqlStore
from airflow_provider_repl.databases.sql.transaction import SqlTransaction
from airflow_provider_repl.pipeline import Pipeline
from airflow_provider_repl.replication import archive, cutover, drain, install, resync
from airflow_provider_repl.replication.cutover import baseline, fencing, report, sequences
from airflow_provider_repl.replication.cutover.attempt import Attempt
from airflow_provider_repl.replication.cutover.way_back import WayBack
from airflow_provider_repl.replication.drain.feed import Feed
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.resync import plan as resync_plan
from airflow_provider_repl.replication.table import tokens
from airflow_provider_repl.replication.table.preparation import Preparation


def _install(link, tables):
    plans = [install.install(link, table) for table in tables]
    resync.complete(link, [plan for plan in plans if plan])


def moving(name):
    """Return the pipeline `forth` or `back`. Each is the other's way back."""
    other = "back" if name == "forth" else "forth"
    ends = {"source": {"conn_id": f"{name}_from"}, "target": {"conn_id": f"{other}_from"}}
    return {"name": name, **ends, "tables": ["orders", "totals"], "cutover": {"way_back": other}}


def _with_way_back(work):
    def operation(link, tables):
        settings = moving(link.pipeline.cutover.way_back) | {"timeouts": link.pipeline.timeouts}
        with Link(Pipeline.model_validate(settings), *reversed(link.endpoints)) as back:
            work(link, back)

    return operation


OPERATIONS = {
    "cutover": _with_way_back(cutover.cut_over),
    "abort": _with_way_back(cutover.abort),
    "install": _install,
    "drain": resync.catch_up,
    "resync": lambda link, tables: resync.resync(link, tables, by_person=False),
    "rebind": lambda link, tables: resync.resync(link, tables, by_person=True),
    "uninstall": lambda link, tables: [install.uninstall(link, t, force=True) for t in tables],
    "archive": lambda link, _: archive.archive(link, link.pipeline.archive),
}


@dataclass(frozen=True)
class Step:
    """The moment before `owner.function` is called, after `skip` calls."""

    owner: object
    """Or its name, if not every installation can import it."""
    function: str
    skip: int = 0


STEPS = {
    "install: target": Step(SqlStore, "add"),
    "install: triggers": Step(Preparation, "mend_capture"),
    "install: token": Step(tokens, "claim_log"),
    "install: load": Step(SqlStore, "finish_chunk"),
    "drain: lock": Step(SqlStore, "lock"),
    "drain: snapshot": Step(drain, "refuse_obstacles"),
    "drain: read": Step(Feed, "changes", skip=1),
    "drain: apply": Step(SqlTransaction, "apply"),
    "drain: commit": Step(Feed, "record"),
    "drain: acknowledge": Step(SqlChangeLog, "acknowledge"),
    "resync: plan": Step(resync_plan, "cut"),
    "resync: chunk": Step(SqlStore, "finish_chunk", skip=1),
    "resync: publish": Step(Feed, "record"),
    "resync: acknowledge": Step(SqlChangeLog, "acknowledge"),
    "archive: write": Step(SqlJournal, "write"),
    "archive: commit": Step(SqlMarkers, "mark"),
    "archive: settle": Step(archive, "_move_batch", skip=1),
}
_DELTA = "airflow_provider_repl.databases.delta"
_ENTRY, _STORE = f"{_DELTA}.ledger:Entry", f"{_DELTA}.store:DeltaStore"
_VERSION, _CHANGES = f"{_DELTA}.table:Version", f"{_DELTA}.changes:TableChanges"
_ANYWHERE = ("install: triggers", "install: token", "drain: snapshot", "drain: acknowledge")
LAKE_STEPS = {
    **{name: STEPS[name] for name in (*_ANYWHERE, "resync: plan", "resync: acknowledge")},
    "install: state": Step(_STORE, "add"),
    "install: marker": Step(_STORE, "finish_chunk"),
    "drain: open": Step(_STORE, "holding"),
    "drain: files": Step(_CHANGES, "apply"),
    "drain: document": Step(_ENTRY, "commit"),
    "drain: log entry": Step(_VERSION, "commit"),
    "drain: tokens": Step(_ENTRY, "_publish"),
    "resync: marker": Step(_STORE, "finish_chunk", skip=1),
    "resync: files": Step(_CHANGES, "apply"),
    "resync: publish": STEPS["resync: publish"],
}
CUTOVER_STEPS = {
    "cutover: prepare": Step(baseline, "compare"),
    "cutover: begin": Step(Attempt, "begin"),
    "cutover: fence": Step(fencing.Patience, "retry", skip=1),  # between two tables
    "cutover: drain": Step(baseline, "drain_out"),
    "cutover: compare": Step(baseline, "compare", skip=1),
    "cutover: sequences": Step(sequences, "carry_over"),
    "cutover: capture": Step(WayBack, "_arm", skip=1),
    "cutover: swap": Step(report, "at_swap"),
    "cutover: start": Step(WayBack, "start"),
    "cutover: open": Step(fencing, "lift", skip=1),
    "cutover: clean up": Step(fencing, "remove_capture"),
}
