"""What the command accepts. Each subcommand names the function that runs it, as `module:name`."""

from argparse import Action, ArgumentParser, Namespace
from typing import Any

from airflow_provider_repl import __version__

_EPILOG = (
    "Databases are Airflow Connections: from AIRFLOW_CONN_* variables, a secrets backend or the "
    "metadata database. Exit status: 0 done; 1 failed, or differences or alerts found; "
    "2 wrong usage or a bad pipeline file."
)


def parser() -> ArgumentParser:
    root = ArgumentParser(
        prog="airflow-repl",
        description="Replicate tables between databases, by triggers.",
        epilog=_EPILOG,
        allow_abbrev=False,
    )
    root.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = root.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, run: str, summary: str) -> ArgumentParser:
        sentence = f"{summary[0].upper()}{summary[1:]}."
        added = commands.add_parser(name, help=summary, description=sentence, allow_abbrev=False)
        added.set_defaults(run=run)
        _switch(added, "-v", "--verbose", help="tell each step, and the traceback of a crash")
        return added

    def on_file(name: str, run: str, summary: str) -> ArgumentParser:
        added = command(name, run, summary)
        added.add_argument("file", metavar="FILE", help="the pipeline file")
        added.add_argument(
            "--table",
            action="append",
            default=[],
            dest="tables",
            metavar="T",
            help="only this table or group; repeatable",
        )
        return added

    def on_connections(name: str, run: str, summary: str) -> ArgumentParser:
        added = command(name, run, summary)
        for side in ("source", "target"):
            added.add_argument(
                f"--{side}", required=True, metavar="CONN", help=f"the {side}'s Connection id"
            )
        for option, side in (("--schema", "source"), ("--target-schema", "target")):
            added.add_argument(
                option, metavar="S", help=f"the {side}'s schema, if not the connection's own"
            )
        return added

    demo = command("demo", "demo:demo", "replicate a shop between throwaway databases, by Airflow")
    _switch(demo, "--keep", help="leave it all running until Ctrl-C, and print how to log in")

    init = on_connections("init", "init:init", "print a pipeline file for a whole schema")
    init.add_argument("--name", help="the pipeline's name; by default, after the two Connections")
    init.add_argument(
        "--match",
        nargs="?",
        const="*",
        metavar="PATTERN",
        help="print a pattern in place of a list of tables, so that new ones are taken up",
    )
    init.add_argument(
        "--reverse",
        action=_InPlaceOfConnections,
        metavar="FILE",
        help="print the way back of this pipeline, which needs no --source or --target",
    )

    check = on_file("check", "reports:check", "report what would go wrong, changing nothing")
    _switch(check, "--scan", help="also search the rows for values that the target would not take")

    install = on_file("install", "changes:install", "create capture and target tables, and load")
    how = install.add_mutually_exclusive_group()
    _switch(how, "--sql", help="only print the source's part, as a script for a DBA")
    _switch(how, "--no-load", help="take the target as it is, and send only later changes")
    _switch(how, "--adopt", help="take over tables that have rows, and repair the differences")
    _switch(how, "--schema-only", help="only create the target's tables")
    _switch(install, "--prune", help="remove capture from tables that the file no longer lists")

    drain = on_file("drain", "changes:drain", "deliver what is waiting, and heal gaps")
    _switch(drain, "--follow", help="keep delivering, through outages, until Ctrl-C")

    on_file("resync", "changes:resync", "copy whole tables again, online")

    backfill = on_file("backfill", "changes:backfill", "send a slice of a table again")
    backfill.add_argument(
        "--column", metavar="C", help="what to slice by; without it, the time of capture"
    )
    backfill.add_argument("--from", dest="low", metavar="A", help="the lowest value, included")
    backfill.add_argument("--to", dest="high", metavar="B", help="the highest value, included")

    verify = on_file("verify", "verify:verify", "compare every row")
    _switch(verify, "--repair", help="mend the rows that differ, and retry those in quarantine")
    _switch(verify, "--strict", help="also exit 1 if any row was left out of the comparison")
    _switch(verify, "--json", help="print a record with times, counts and versions")

    schema = on_file("schema", "schema:schema", "give the target the rest of the source's schema")
    _switch(schema, "--sql", help="only print the statements, as a script to review")

    archive = on_file("archive", "changes:archive", "move old rows to the target")
    _switch(archive, "--dry-run", help="only count them")

    status = on_file("status", "status:status", "show each table's state, backlog and last runs")
    _switch(status, "--json", help="print JSON, for monitoring")

    cutover = command("cutover", "cutover:cutover", "move the application to the target")
    cutover.add_argument("file", metavar="FILE", help="the pipeline file")
    part = cutover.add_mutually_exclusive_group()
    _switch(part, "--prepare", help="only check and compare, while the application works")
    _switch(part, "--abort", help="take back a preparation, or a cutover that has not swapped")
    part.add_argument("--report", metavar="PATH", help="write the report, also of an earlier run")
    _switch(cutover, "--writers-stopped", help="go on although some tables cannot be fenced")

    on_file("pause", "changes:pause", "switch capture off, as for a bulk load")
    on_file("resume", "changes:resume", "switch capture on again; a resync must follow")

    uninstall = on_file("uninstall", "changes:uninstall", "remove capture; the target's rows stay")
    _switch(uninstall, "--sql", help="only print the source's part, as a script for a DBA")
    _switch(uninstall, "--force", help="do so even while changes wait, and lose them")

    on_connections("selftest", "selftest:selftest", "prove the guarantees on scratch tables")
    return root


class _InPlaceOfConnections(Action):
    """An option with which the command's required ones may be left out."""

    def __call__(
        self,
        parser: ArgumentParser,
        namespace: Namespace,
        values: Any,
        option_string: str | None = None,
    ) -> None:
        setattr(namespace, self.dest, values)
        for action in parser._actions:
            action.required = False


def _switch(where: Any, *names: str, help: str) -> None:  # noqa: A002
    where.add_argument(*names, action="store_true", help=help)
