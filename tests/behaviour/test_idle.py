"""Idle tables share one drain, which must notice all that a drain of each would."""

import pytest
import sqlalchemy as sa

from airflow_provider_repl.databases.postgres import session as postgres_session
from airflow_provider_repl.databases.sql import session as sql_session
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.state import now
from airflow_provider_repl.replication import drain as draining
from airflow_provider_repl.replication.drain import drain_idle
from airflow_provider_repl.replication.resync.plan import plan_resync
from airflow_provider_repl.replication.status import status
from tests.support.interruptions import before
from tests.support.product import command


def install(pair, *tables, **options):
    for name in (table if isinstance(table, str) else table["name"] for table in tables):
        pair.source.run(f"CREATE TABLE {name} (id integer PRIMARY KEY, v varchar(10))")
        pair.source.run(f"INSERT INTO {name} VALUES (1, 'one')")
    pair.install(*tables, defaults={"on_gap": "fail"}, **options)


def drained_together(pair):
    return [delivery.table.label for delivery in drain_idle(pair.link, pair.pipeline.tables)]


def queries_of_status(pair, tables):
    """Count those that pass through SQLAlchemy. The wire is watched only on PostgreSQL."""
    queries = []

    def note(connection, cursor, statement, *rest):
        queries.append(statement)

    sa.event.listen(sa.Engine, "before_cursor_execute", note)
    try:
        status(pair.link, pair.pipeline.tables[:tables])
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", note)
    return len(queries)


def health(pair):
    return {each.table.label: each for each in status(pair.link, pair.pipeline.tables).tables}


@pytest.mark.parametrize(
    "sides",
    [
        ("postgres", "postgres"),
        pytest.param(("oracle", "mariadb"), marks=pytest.mark.slow),
        pytest.param(("postgres", "oracle"), marks=pytest.mark.slow),
        pytest.param(("postgres", "mysql"), marks=pytest.mark.slow),
        pytest.param(("postgres", "db2"), marks=pytest.mark.slow),
    ],
    ids="-".join,
)
def test_tables_share_queries_and_each_gets_its_own_answers(new_pair, sides, monkeypatch):
    pair = new_pair(*sides)
    install(pair, "calm", "busy", "emptied", "still", keep_log="1d")
    health(pair)  # for what a connection asks only once
    assert queries_of_status(pair, 2) == queries_of_status(pair, 4)

    for module in (sql_session, postgres_session):
        monkeypatch.setattr(module, "QUERIES_AT_ONCE", 3)
    pair.source.run("INSERT INTO busy VALUES (2, 'two')")
    pair.target.run("DELETE FROM emptied")
    began = now()

    assert drained_together(pair) == ["calm", "still"]
    found = health(pair)
    assert [each.waiting for each in found.values()] == [0, 1, 0, 0]
    assert {label: [p.code for p in t.problems] for label, t in found.items() if t.problems} == {
        "emptied": ["target_emptied"]
    }
    assert [t for t, each in found.items() if "drain" in each.last] == ["calm", "still"]
    assert found["calm"].last["drain"].started_at >= began.replace(microsecond=0)


@pytest.mark.parametrize(
    ("side", "statement", "said"),
    [
        ("source", "TRUNCATE b", "truncated"),
        ("source", "ALTER TABLE b DISABLE TRIGGER ALL", "disabled"),
        (
            "source",
            "UPDATE repl_captures SET token = 'x' WHERE table_name = 'b'",
            "different target",
        ),
        ("source", "DROP TABLE {log} CASCADE", "log table is missing"),
        ("source", "DROP TABLE b", "has no table public.b"),
        ("target", "DROP TABLE b", "was dropped"),
    ],
)
def test_a_table_in_trouble_is_named_and_holds_up_no_other(pg, side, statement, said):
    install(pg, "a", "b", "c")
    log = pg.link.source.object_name(pg.link.names.table_id(pg.table("b")), "log")
    getattr(pg, side).run(statement.format(log=log))
    pg.link.close()

    assert drained_together(pg) == ["a", "c"]
    ended = command(pg.link, "drain")
    assert (ended.status, ended.out) == (1, "2 tables had nothing waiting.\n")
    assert said in " ".join(ended.err.split())
    assert [label for label, each in health(pg).items() if each.needs_attention] == ["b"]


def test_work_that_no_log_shows_is_still_done(pg):
    history = {"name": "h", "mode": "history", "on_bad_row": "quarantine"}
    install(pg, "a", "wider", "copied", history, "z")
    pg.target.run("ALTER TABLE h ADD CONSTRAINT no CHECK (id < 2)")
    pg.source.run("INSERT INTO h VALUES (2, 'two')")
    pg.drain()
    pg.target.run("ALTER TABLE h DROP CONSTRAINT no")
    pg.source.run("ALTER TABLE wider ADD note text")
    plan_resync(pg.link, pg.table("copied"), by_person=True)

    assert drained_together(pg) == ["a", "z"]
    assert [each.written for each in pg.drain()] == [0, 0, 0, 1, 0]
    assert pg.target.rows("wider", "note") == [(None,)]


def test_a_change_that_comes_after_the_guess_leaves_its_whole_group_out(pg):
    install(pg, "a", "b", "c", groups={"both": ["a", "b"]})
    with before(draining, "open_feeds", lambda: pg.source.run("DELETE FROM b")):
        assert drained_together(pg) == ["c"]
    assert [each.removed for each in pg.drain()] == [0, 1, 0]


def test_a_right_that_only_a_drain_needs_is_missed(pg, new_pair):
    install(pg, "a", "b")
    account = pg.source.account("GRANT ALL ON ALL TABLES IN SCHEMA public TO {}")
    pg.source.run(
        f"GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO {account.user}",
        f"REVOKE ALL ON b FROM {account.user}",
    )
    pair = new_pair(account, pg.target)
    pair.configure("a", "b")
    with pytest.raises(PermanentError, match="permission denied for table b"):
        pair.drain()
    assert [each.health for each in health(pair).values()] == ["ok", "failing"]
