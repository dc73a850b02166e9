"""Views on the target do not keep a column from being widened."""

import subprocess
from datetime import date

import pytest

from airflow_provider_repl.demo.postgres import program
from airflow_provider_repl.errors import PermanentError


@pytest.fixture
def loaded(pg):
    """The pipeline's account may only create tables. `admin` is the target as its DBA sees it."""
    pg.admin, pg.target = pg.target, pg.target.account("GRANT CREATE ON SCHEMA public TO {}")
    pg.source.run(
        "CREATE TABLE t (id integer PRIMARY KEY, v varchar(5), at timestamptz)",
        "INSERT INTO t VALUES (1, 'one', '2030-01-01 23:00+00')",
    )
    pg.install("t")
    return pg


def analyst_of(pair):
    analyst = pair.admin.account("GRANT SELECT, INSERT ON t TO {}")
    pair.admin.run(f"CREATE SCHEMA reports AUTHORIZATION {analyst.user}")
    return analyst


def widen(pair):
    pair.source.run("ALTER TABLE t ALTER v TYPE varchar(30), ALTER id TYPE bigint")
    pair.source.run("INSERT INTO t VALUES (5000000000, 'much longer')")


def dump(database):
    command = [program("pg_dump", database.server.version), "--schema-only", "--schema=reports"]
    command.append(database.server.conninfo(database.name, database.user))
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return [line for line in lines if not line.startswith(("--", "\\"))]


def test_views_are_made_again_with_all_that_they_had(loaded):
    admin, analyst, lead = loaded.admin, analyst_of(loaded), loaded.admin.account()
    reader, stranger, ours = admin.account(), admin.account(), loaded.target.user
    analyst.run(
        f"GRANT USAGE ON SCHEMA reports TO {lead.user}, {reader.user}",
        """CREATE VIEW reports."z: 100%" WITH (security_barrier) AS
           SELECT id, v AS "the v" FROM t WHERE v <> ':x %s' WITH LOCAL CHECK OPTION""",
        'CREATE VIEW reports.outer WITH (security_invoker) AS SELECT id FROM reports."z: 100%"',
        """CREATE MATERIALIZED VIEW reports.kept WITH (fillfactor = 70, toast.vacuum_truncate = off)
           AS SELECT id, v::text FROM t JOIN reports.outer USING (id)""",
        "CREATE MATERIALIZED VIEW reports.later AS TABLE reports.kept WITH NO DATA",
        "CREATE UNIQUE INDEX by_id ON reports.kept (id); CLUSTER reports.kept USING by_id",
        "ALTER MATERIALIZED VIEW reports.kept ALTER v SET STORAGE MAIN, ALTER v SET STATISTICS 7",
        "ALTER MATERIALIZED VIEW reports.kept ALTER id SET (n_distinct = -1)",
        "CREATE STATISTICS reports.together ON id, v FROM reports.kept",
        "ALTER VIEW reports.outer ALTER id SET DEFAULT 7",
        "CREATE RULE adding AS ON INSERT TO reports.outer DO INSTEAD INSERT INTO t VALUES (NEW.id)",
        "CREATE FUNCTION reports.no() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'",
        """CREATE TRIGGER no INSTEAD OF DELETE ON reports.outer
           FOR EACH ROW EXECUTE FUNCTION reports.no()""",
        "COMMENT ON VIEW reports.outer IS 'it''s: a view'; COMMENT ON INDEX reports.by_id IS 'b'",
        "COMMENT ON COLUMN reports.kept.v IS 'c'; COMMENT ON TRIGGER no ON reports.outer IS 'd'",
        "COMMENT ON RULE adding ON reports.outer IS 'e'",
        "COMMENT ON STATISTICS reports.together IS 'f'",
        f"GRANT SELECT ON reports.kept TO {lead.user} WITH GRANT OPTION",
        'GRANT SELECT ("the v") ON reports."z: 100%" TO PUBLIC',
        f"REVOKE UPDATE ON reports.outer FROM {analyst.user}",
    )
    lead.run(f"GRANT SELECT ON reports.kept TO {reader.user}")
    admin.run(
        f"GRANT {analyst.user}, {lead.user} TO {ours}",
        f"ALTER DEFAULT PRIVILEGES FOR ROLE {ours} GRANT SELECT ON TABLES TO {stranger.user}",
    )
    before = dump(admin)

    widen(loaded)
    loaded.catch_up()

    assert dump(admin) == before
    assert analyst.rows('reports."z: 100%"') == [(1, "one"), (5000000000, "much longer")]
    assert reader.rows("reports.kept") == [(1, "one")]
    assert admin.run("SELECT matviewname FROM pg_matviews WHERE NOT ispopulated") == [("later",)]


def test_the_views_of_others_are_named_with_the_grant_that_is_missing(loaded):
    analyst = analyst_of(loaded)
    loaded.target.run("CREATE VIEW ours AS TABLE t", f"GRANT SELECT ON ours TO {analyst.user}")
    analyst.run(
        "CREATE VIEW reports.a AS TABLE ours",
        "CREATE MATERIALIZED VIEW reports.b AS SELECT id FROM t",
        "CREATE VIEW reports.untouched AS SELECT at FROM t",
    )
    widen(loaded)
    named = r"own view reports\.a, materialized view reports\.b,"
    with pytest.raises(PermanentError, match=named) as e:
        loaded.catch_up()

    loaded.admin.run(str(e.value).partition("DBA run ")[2].partition(". ")[0])
    loaded.catch_up()
    assert analyst.rows("reports.a", "id") == [(1,), (5000000000,)]


@pytest.mark.parametrize(
    ("obstacle", "cause"),
    [
        ("CREATE VIEW bad AS SELECT repeat('x', id) FROM seen", "function repeat.* does not exist"),
        ("CREATE VIEW bad AS TABLE seen; CREATE SEQUENCE s OWNED BY bad.id", "s would be lost"),
        ("CREATE VIEW bad AS TABLE seen; CREATE TABLE holder (b bad)", "other objects depend"),
    ],
    ids=["query", "sequence", "row type"],
)
def test_a_view_that_cannot_be_made_again_is_named_and_nothing_changes(loaded, obstacle, cause):
    loaded.target.run("CREATE VIEW seen AS TABLE t", obstacle)
    widen(loaded)
    with pytest.raises(PermanentError, match=f"view public.bad must be made again.*{cause}"):
        loaded.catch_up()
    assert loaded.target.run("SELECT pg_typeof(id)::text FROM seen, (TABLE bad) AS b(x)") == [
        ("integer",)
    ]

    loaded.target.run("DROP VIEW bad CASCADE")
    loaded.catch_up()
    assert loaded.target.rows("seen") == loaded.source.rows("t")


def test_a_materialized_view_is_filled_in_the_time_zone_of_the_database(loaded):
    loaded.admin.run(f"ALTER DATABASE {loaded.admin.name} SET TimeZone = 'Asia/Tokyo'")
    loaded.configure("t")
    loaded.target.run("CREATE MATERIALIZED VIEW days AS SELECT id, at::date FROM t")
    widen(loaded)
    loaded.catch_up()
    assert loaded.target.rows("days") == [(1, date(2030, 1, 2))]
    assert loaded.verify().differences == []


def test_options_that_the_server_gave_a_views_column_are_left_to_it(loaded):
    loaded.target.run("CREATE VIEW seen AS SELECT v FROM t")
    loaded.admin.run(  # as 15.20 does, whatever this server is
        "UPDATE pg_attribute SET attoptions = coalesce(attoptions, '{pg_attver=1}')"
        " WHERE attrelid = 'seen'::regclass"
    )
    loaded.source.run("ALTER TABLE t ALTER v TYPE text", "UPDATE t SET v = 'much longer'")
    loaded.catch_up()
    assert loaded.target.rows("seen") == [("much longer",)]


def test_a_view_of_a_partition_is_made_again(pg):
    pg.source.run("CREATE TABLE t (id integer PRIMARY KEY, v varchar(5))")
    pg.target.run(
        "CREATE TABLE t (id integer PRIMARY KEY, v varchar(5)) PARTITION BY RANGE (id)",
        "CREATE TABLE part (v varchar(5), id integer NOT NULL)",
        "ALTER TABLE t ATTACH PARTITION part DEFAULT; CREATE VIEW seen AS SELECT v FROM part",
    )
    pg.install("t")
    pg.source.run("ALTER TABLE t ALTER v TYPE text", "INSERT INTO t VALUES (1, 'much longer')")
    pg.catch_up()
    assert pg.target.rows("seen") == [("much longer",)]
