"""`cutover` and `init --reverse`, as a person runs them."""

import json

from tests.support.postgres import since


@since(15)
def test_an_application_moves_and_falls_back(repl):
    repl.source.run("""CREATE TABLE "a.b" (id integer PRIMARY KEY, "${v}" text)""")
    table = {"name": "a.b", "target_table": "t", "rename": {"${v}": "no"}}
    repl.configure(table, cutover={"way_back": "back.yaml"}, schedule=None)
    (repl.folder / "back.yaml").write_text(repl("init --reverse shop.yaml --name return").out)
    repl("install shop.yaml")

    assert "Prepared: 1 table and 0 sequences, with the way back return." in (
        repl("cutover shop.yaml --prepare").out
    )
    assert "is aborted" in repl("cutover shop.yaml --abort").out
    assert "Cannot write the report" in repl("cutover shop.yaml --report no/report.json", 2).err
    assert repl.status()["cutover"] is None

    assert "The drains of return carry those writes back to erp." in repl("cutover shop.yaml").out
    repl("cutover shop.yaml --report report.json")
    assert json.loads((repl.folder / "report.json").read_text())["tables"][0]["fenced"]
    assert "note: Pipeline shop was cut over at" in repl("status shop.yaml").out

    repl.target.run("INSERT INTO t VALUES (1, 'new')")
    assert "writes its target no more" in repl("drain shop.yaml", 1).err
    repl("cutover back.yaml --writers-stopped")
    assert repl.source.rows('"a.b"') == [(1, "new")]
    assert repl.status()["tables"][0]["state"] == "ok"


def test_init_needs_either_connections_or_a_file(repl):
    assert "--source, --target" in repl("init", 2).err
    assert "takes the Connections" in repl("init --reverse shop.yaml --source erp", 2).err
