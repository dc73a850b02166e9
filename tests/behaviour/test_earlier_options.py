"""Edits of the file that would lose what a table's earlier options have left behind."""

import pytest

from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.replication.install import uninstall, uninstall_script
from airflow_provider_repl.replication.resync.plan import plan_resync
from tests.support.product import command

pytestmark = pytest.mark.only(sources=["postgres"], targets=["postgres", "mariadb"])

HISTORY = {"name": "t", "mode": "history"}


def refusal(pair, *words):
    ended = command(pair.link, *words)
    assert ended.status == 1
    return " ".join((ended.out + ended.err).split())


def test_a_log_is_not_left_behind_in_another_schema(table):
    table.install(HISTORY)
    table.source.run("UPDATE t SET v = 'waiting' WHERE id = 1")
    moved = {"conn_id": "erp", "log_schema": "logs"}
    table.configure(HISTORY, source=moved)
    for verb in ("status", "drain", "install", "uninstall"):
        assert "Set source.log_schema to public" in refusal(table, verb)

    table.configure(HISTORY, source=moved | {"log_schema": "public"})
    table.drain()
    assert table.target.rows("t WHERE v = 'waiting'", "id") == [(1,)]
    uninstall(table.link, table.table())
    table.install(HISTORY, source=moved)
    assert table.status().health == "ok"


def test_a_log_that_the_dba_has_removed_may_be_made_in_another_schema(loaded):
    loaded.source.autocommit(uninstall_script(loaded.link, loaded.pipeline.tables))
    loaded.install("t", source={"conn_id": "erp", "log_schema": "logs"}, adopt=True)
    assert loaded.status().health == "ok"


def test_a_history_becomes_a_mirror_only_once_it_has_delivered_everything(table):
    table.install(HISTORY)
    table.source.run("UPDATE t SET v = 'waiting' WHERE id = 1")
    mirror = {"name": "t", "target_table": "mirror"}
    table.configure(mirror)
    assert "was a history" in refusal(table, "resync")

    table.configure(HISTORY)
    table.drain()
    table.configure(mirror)
    table.resync()
    assert table.target.rows("t WHERE v = 'waiting'", "id") == [(1,)]
    assert table.target.rows("mirror") == table.source.rows("t")


@pytest.mark.parametrize(
    ("narrow", "wide", "theirs"),
    [
        ({"origin": {"site": "east"}}, {}, "(id, site) VALUES (9, 'west')"),
        (
            {"origin": {"site": "east"}},
            {"origin": {"site": "west"}},
            "(id, site) VALUES (9, 'west')",
        ),
        ({"owns": {"column": "id", "between": [1, 5]}}, {}, "(id) VALUES (9)"),
    ],
    ids=["no origin", "their origin", "no owns"],
)
def test_only_a_person_takes_over_the_rows_of_a_writer_that_has_left(table, narrow, wide, theirs):
    table.install({"name": "t", **narrow})
    table.target.run(f"INSERT INTO t {theirs}")
    table.configure({"name": "t", **wide})
    with pytest.raises(PermanentError, match="did not write"):
        table.catch_up()
    assert table.target.rows("t", "id") == [(1,), (2,), (3,), (9,)]
    table.resync()
    assert (table.target.rows("t", "id"), table.status().health) == ([(1,), (2,), (3,)], "ok")


def test_a_narrower_share_that_was_never_published_can_be_taken_back(loaded):
    loaded.configure({"name": "t", "owns": {"column": "id", "between": [1, 2]}})
    plan_resync(loaded.link, loaded.table(), by_person=False)
    loaded.configure("t")
    loaded.catch_up()
    assert loaded.status().health == "ok"


def test_a_first_origin_is_given_to_every_row_as_the_key_needs_it(loaded):
    owns = {"column": "id", "between": [1, 2]}
    loaded.configure({"name": "t", "owns": owns, "origin": {"site": "eu"}})
    loaded.catch_up()
    assert (loaded.target.rows("t", "site"), loaded.status().health) == ([("eu",)] * 3, "ok")


@pytest.mark.only(sources=["postgres"], targets=["postgres"])
@pytest.mark.parametrize("edit", [{"origin": {"site": "eu"}}, {"mask": {"v": "redact"}}], ids=str)
def test_an_edit_that_a_trigger_keeps_from_the_old_rows_is_refused(loaded, edit):
    loaded.target.run(
        "CREATE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'",
        "CREATE TRIGGER skip BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION skip()",
    )
    loaded.configure({"name": "t", **edit})
    with pytest.raises(PermanentError, match=r"has skipped .* Correct the target's table"):
        loaded.catch_up()
    loaded.target.run("DROP TRIGGER skip ON t")
    loaded.catch_up()
    assert loaded.status().health == "ok"
    assert loaded.target.rows("t WHERE " + ("site IS NULL" if "origin" in edit else "v > ''")) == []


def test_a_new_origin_leaves_alone_the_rows_that_another_owns(table):
    ours = {"name": "t", "owns": {"column": "id", "between": [1, 5]}}
    table.install(ours | {"origin": {"site": "eu"}})
    table.target.run("INSERT INTO t (id, site) VALUES (9, 'eu')")
    table.configure(ours | {"origin": {"site": "us"}})
    table.catch_up()
    assert table.target.rows("t", "id, site") == [(1, "us"), (2, "us"), (3, "us"), (9, "eu")]


def test_an_earlier_copy_is_not_adopted_with_values_in_a_redacted_column(loaded):
    uninstall(loaded.link, loaded.table())
    loaded.configure({"name": "t", "mask": {"v": "redact"}})
    assert "Set it to NULL there first" in refusal(loaded, "install", "--adopt")
    loaded.target.run("UPDATE t SET v = NULL")
    assert command(loaded.link, "install", "--adopt").status == 0


def test_another_writer_may_have_values_in_a_column_that_we_redact(loaded):
    uninstall(loaded.link, loaded.table())
    loaded.source.run("INSERT INTO t VALUES (7, 'secret', 7)")
    owns = {"column": "id", "between": [5, 9]}
    loaded.install({"name": "t", "mask": {"v": "redact"}, "owns": owns})
    assert loaded.target.rows("t WHERE id IN (1, 7)", "id, v") == [(1, "one"), (7, None)]


def test_a_renamed_pipeline_is_told_to_uninstall_under_its_former_name(loaded):
    loaded.configure("t", name="renamed")
    assert "If shop is this pipeline's former name" in refusal(loaded, "install")
    loaded.configure("t")
    uninstall(loaded.link, loaded.table())
    loaded.install("t", name="renamed", adopt=True)
    assert loaded.status().health == "ok"
