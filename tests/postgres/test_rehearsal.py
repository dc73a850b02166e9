"""What `check` passes installs and drains, for accounts with the least grants."""

import re

import pytest

from airflow_provider_repl.demo.postgres import PostgresServer
from airflow_provider_repl.errors import PermanentError, TransientError
from airflow_provider_repl.replication import install
from airflow_provider_repl.replication.check import Severity, check
from airflow_provider_repl.replication.install.preflight import Preflight
from airflow_provider_repl.replication.resync import chunks
from airflow_provider_repl.replication.table.planning import Destination
from airflow_provider_repl.replication.table.preparation import Preparation
from tests.support.interruptions import before
from tests.support.postgres import PostgresDatabase

CREATOR = "GRANT CREATE ON SCHEMA public TO {}"
CATALOG = """
    SELECT relname FROM pg_class UNION ALL SELECT typname FROM pg_type
    UNION ALL SELECT nspname FROM pg_namespace UNION ALL SELECT proname FROM pg_proc
    UNION ALL SELECT tgname FROM pg_trigger UNION ALL SELECT enumlabel FROM pg_enum
    EXCEPT ALL SELECT nspname FROM pg_namespace WHERE nspname ~ '^pg_(toast_)?temp' ORDER BY 1"""


@pytest.fixture
def dba(pg):
    """Leave the pair plain accounts, and give the superuser's of the source and the target."""
    admins = pg.source, pg.target
    pg.source, pg.target = (side.account(CREATOR) for side in admins)
    return admins


def table(name, columns="v text"):
    return f"CREATE TABLE {name} (id integer PRIMARY KEY, {columns})"


def errors(pg):
    findings = check(pg.link, [*pg.pipeline.tables, *pg.pipeline.archive])
    return [finding for finding in findings if finding.severity is Severity.ERROR]


def follow_remedies(pg, admin):
    """Run the SQL that `check` prints until it passes, and return what it had found."""
    problems = []
    while found := errors(pg):
        for finding in found:
            assert finding.subject not in problems
            problems.append(finding.subject)
            admin.run(re.search(r"(GRANT|CREATE|ALTER) .*;", finding.remedy)[0])
        pg.link.close()
    return "\n".join(problems)


def test_what_could_never_install_or_drain_is_named_and_install_changes_nothing(pg, dba):
    wide = ", ".join(f"c{n} integer" for n in range(1599))
    pg.source.run(*map(table, "abcdefgh"), table("wide", wide), "CREATE VIEW seen AS TABLE a")
    pg.target.run(
        "CREATE VIEW c AS SELECT 1; CREATE TYPE d AS ENUM ()",
        table("g", "v text, repl_deleted_at integer"),
    )
    cases = [
        ({"name": "a", "rename": {"v": "xmin"}}, "'xmin' .* reserved.*`rename`"),
        ({"name": "b", "rename": {"v": "repl_gone"}}, "'repl_gone' .* reserved.*`rename`"),
        ({"name": "c"}, "is a view, not a table.*target_table"),
        ({"name": "d"}, "is a type, not a table.*target_table"),
        ({"name": "e", "target_table": "repl_runs"}, "state tables.*target_table"),
        ({"name": "f", "types": {"v": "record"}}, '"v" has pseudo-type.*`types`'),
        ({"name": "g", "deletes": "flag"}, '"repl_deleted_at" is of type integer'),
        ({"name": "h", "origin": {"site": "x" * 65}}, "site .* cannot hold its `origin`"),
        ({"name": "wide"}, "at most 1600 columns.*`exclude`"),
        ({"name": "seen"}, "is a view, and only a table"),
    ]
    before = [side.run(CATALOG) for side in dba]
    link = pg.configure(*(options for options, _ in cases))
    found = {finding.table: str(finding) for finding in errors(pg)}
    for each, (_, words) in zip(link.pipeline.tables, cases, strict=True):
        assert re.search(words, found[each.label])
        if each.label != "wide":  # which is slow to describe
            with pytest.raises(PermanentError, match=f"{each.label}.*{words}"):
                Preflight(link).install([each], adopt=False, load=True)
    assert [side.run(CATALOG) for side in dba] == before


def test_columns_that_would_make_every_row_a_bad_one_are_named(pg):
    pg.source.run(*map(table, "abcd"), table("e", "n integer, day date, u uuid"), table("fine"))
    pg.target.run(
        "CREATE DOMAIN needed AS integer NOT NULL; CREATE DOMAIN wrapped AS needed",
        "CREATE DOMAIN checked AS integer CHECK (VALUE IS NOT NULL)",
        "CREATE DOMAIN filled AS needed DEFAULT 1; CREATE DOMAIN positive AS int CHECK (VALUE > 0)",
        table("a", "v text, own wrapped"),
        table("b", "v text, own checked"),
        "CREATE TABLE c (id integer GENERATED ALWAYS AS (length(v)) STORED PRIMARY KEY, v text)",
        "CREATE TABLE d (id integer, v text, site text GENERATED ALWAYS AS (v) STORED)",
        "ALTER TABLE d ADD PRIMARY KEY (site, id)",
        table("fine", "v text, a filled, b positive, c needed DEFAULT 2"),
    )
    hopeless = {"name": "e", "types": {"n": "date", "day": "integer", "u": "varchar(10)"}}
    pg.configure(*"abc", {"name": "d", "origin": {"site": "east"}}, hopeless, "fine")
    found = {finding.table: finding.problem for finding in errors(pg)}
    assert list(found) == ["a, b", "c, d", "e"]
    assert re.search("nothing fills .* own$", found["a, b"])
    assert re.search("computes .* id of c; site of d", found["c, d"])
    assert re.search(r"no value .* n \(.* day \(.* u \(", found["e"])


def test_a_type_that_only_some_values_fit_is_a_warning(pg):
    pg.source.run(table("t", "v text, n integer, price numeric(9, 4)"))
    pg.configure({"name": "t", "types": {"v": "integer", "n": "inet", "price": "numeric(9, 2)"}})
    found = {(f.severity, f.about.split()[0]) for f in check(pg.link, pg.pipeline.tables)}
    assert found == {(Severity.WARNING, "v"), (Severity.WARNING, "n"), (Severity.NOTE, "price")}


def test_a_key_that_both_sides_compute_alike_drains(pg):
    both = "CREATE TABLE t (id integer GENERATED ALWAYS AS (n * 2) STORED PRIMARY KEY, n integer)"
    pg.source.run(both, "INSERT INTO t (n) VALUES (1), (2)")
    pg.target.run(both)
    pg.configure("t")
    assert errors(pg) == []
    pg.install()
    pg.source.run("UPDATE t SET n = n + 10 WHERE n = 1", "INSERT INTO t (n) VALUES (3)")
    pg.drain()
    pg.assert_equal()
    pg.resync()
    pg.assert_equal()


@pytest.mark.only(sources=["postgres"], targets=["postgres", "mariadb"])
@pytest.mark.parametrize("name", ["repl_runs", "repl_tables"])
def test_a_table_of_somebody_elses_is_not_taken_for_our_state(pair, name):
    pair.source.run(table("t"))
    pair.target.run(f"CREATE TABLE {name} (id integer)")
    pair.configure("t")
    (finding,) = errors(pair)
    assert f"{name} on the target is not ours" in finding.problem
    with pytest.raises(PermanentError, match="not ours"):
        Preflight(pair.link)
    pair.target.run(f"ALTER TABLE {name} RENAME TO theirs")
    assert errors(pair) == []
    pair.install()


def test_the_targets_remedies_lead_to_a_drain(pg, dba):
    dba[0].run("CREATE EXTENSION citext; CREATE TYPE size AS ENUM ('S', 'M')")
    pg.source.run(table("t", "mail citext, size size"), table("u"))
    dba[1].run(
        "CREATE TYPE size AS ENUM ('S')",
        "CREATE FUNCTION valid(text) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RETURN true; END'",
        "REVOKE ALL ON FUNCTION valid FROM PUBLIC",
        table("u", "v text CHECK (valid(v)), n serial"),
        f"GRANT SELECT, INSERT, UPDATE, DELETE ON u TO {pg.target.user}",
        f"ALTER ROLE {pg.target.user} SET default_transaction_read_only = on",
    )
    pg.configure("t", "u")
    problems = follow_remedies(pg, dba[1])
    for words in ("read-only", 'extension "citext"', "owner of type size", "u_n_seq", "valid("):
        assert words in problems
    pg.install()
    pg.source.run("INSERT INTO t VALUES (1, 'a', 'M')", "INSERT INTO u VALUES (1, 'a')")
    pg.drain()
    pg.assert_equal("t")
    assert pg.target.rows("u") == [(1, "a", 1)]

    pg.source.run("ALTER TABLE u ADD more integer", "UPDATE u SET more = 2")
    (finding,) = errors(pg)
    assert "lacks column more, and this account may not alter it" in finding.problem
    dba[1].run("ALTER TABLE u ADD more integer")
    assert errors(pg) == []
    pg.drain()
    assert pg.target.rows("u") == [(1, "a", 1, 2)]


def test_hashed_partitions_must_take_every_row(pg):
    part = "CREATE TABLE t{0} PARTITION OF t FOR VALUES WITH (MODULUS 3, REMAINDER {0})".format
    pg.source.run(table("t"))
    pg.target.run(f"{table('t')} PARTITION BY HASH (id)", part(0), part(1))
    pg.configure("t")
    assert ["hash has no partition in t" in each.problem for each in errors(pg)] == [True]
    pg.target.run(part(2))
    assert errors(pg) == []


def test_the_sources_remedies_lead_to_a_drain(pg, dba):
    dba[0].run(
        "CREATE SCHEMA hidden; CREATE TYPE hidden.size AS ENUM ('S')",
        f"CREATE SCHEMA logs; GRANT CREATE ON SCHEMA logs TO {pg.source.user}",
        "CREATE TABLE t (size hidden.size PRIMARY KEY) PARTITION BY LIST (size)",
        "CREATE SCHEMA parts; CREATE TABLE parts.rest PARTITION OF t DEFAULT",
        f"ALTER TABLE t OWNER TO {pg.source.user}",
        f"REVOKE TRIGGER, UPDATE, DELETE, TRUNCATE ON t FROM {pg.source.user}",
        "REVOKE USAGE ON LANGUAGE plpgsql FROM PUBLIC",
    )
    pg.configure("t", source={"log_schema": "logs"})
    problems = follow_remedies(pg, dba[0])
    for words in ("schema hidden", "schema logs", "language plpgsql", "its partitions"):
        assert words in problems
    pg.install()
    pg.source.run("INSERT INTO t VALUES ('S')")
    pg.drain()
    pg.assert_equal()


def test_a_rehearsal_fires_no_trigger_and_waits_for_no_writer_or_reader(pg, dba):
    pg.source.run(table("t"), table("u"), table("old"))
    pg.target.run(
        table("t"),
        "CREATE SEQUENCE fired",
        "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql"
        " AS $$BEGIN PERFORM nextval('fired'); RETURN NULL; END$$",
        "CREATE TRIGGER f BEFORE INSERT OR DELETE ON t EXECUTE FUNCTION f()",
    )
    pg.configure(
        "t", {"name": "u", "mode": "history"}, archive=[{"name": "old", "move_where": "true"}]
    )
    before = [side.run(CATALOG) for side in dba]
    with pg.source.transaction() as source, pg.target.transaction() as target:
        source("INSERT INTO t VALUES (1)", "INSERT INTO u VALUES (1)")
        target("LOCK t IN ROW EXCLUSIVE MODE")
        assert errors(pg) == []
    assert [side.run(CATALOG) for side in dba] == before
    assert pg.target.run("SELECT is_called FROM fired") == [(False,)]

    for side in dba:
        side.run(
            "CREATE FUNCTION no() RETURNS event_trigger LANGUAGE plpgsql"
            " AS $$BEGIN RAISE 'DDL is frozen'; END$$",
            "CREATE EVENT TRIGGER no ON ddl_command_start EXECUTE FUNCTION no()",
        )
    (frozen,) = errors(pg)
    assert (frozen.table, frozen.problem) == ("t, u, old", "DDL is frozen")


def test_awkward_surroundings_that_need_no_refusal(pg, dba):
    dba[1].run("CREATE PUBLICATION everything FOR ALL TABLES")
    dba[0].run("CREATE SCHEMA x; GRANT USAGE ON SCHEMA x TO PUBLIC; CREATE TYPE x.u AS ENUM ('a')")
    pg.source.run(
        table("t", "repl_found integer, kind x.u"),
        "CREATE INDEX ON t (kind)",
        "CREATE TABLE u (twin integer)",
        "INSERT INTO t VALUES (1, NULL, 'a'); INSERT INTO u VALUES (1)",
    )
    pg.configure({"name": "t", "copy_indexes": True}, "u")
    assert errors(pg) == []
    pg.install()
    pg.source.run("UPDATE t SET id = 2", "UPDATE u SET twin = 2")
    pg.drain()
    pg.target.run("ALTER TABLE t RENAME TO put_aside")
    pg.resync()
    pg.assert_equal("t", "u")


def test_a_limit_that_no_retry_lifts_is_not_transient(pg):
    session = pg.configure("t").target.session
    with pytest.raises(PermanentError, match=r"temp_file_limit.*Raise that limit"):
        session.execute(
            "SET LOCAL temp_file_limit = 0; SET LOCAL work_mem = 64;"
            " SELECT count(*) FROM generate_series(1, 50000)"
        )


def warnings(pair):
    found = check(pair.link, pair.pipeline.tables)
    return [finding for finding in found if finding.severity is Severity.WARNING]


def test_a_limit_on_temporary_files_that_a_bulk_write_would_pass_is_named(pg):
    pg.source.run(table("t"), "INSERT INTO t SELECT generate_series(1, 5000)", "ANALYZE t")
    limit = f"ALTER ROLE {{}} IN DATABASE {pg.source.name} SET temp_file_limit = 100"
    application = pg.source.account("GRANT ALL ON t TO {}", limit)
    update = "SET work_mem = 64", "UPDATE t SET v = 'x'"
    application.run(*update)
    pg.install("t")
    with pytest.raises(Exception, match="temp_file_limit"):
        application.run(*update)
    assert ["temp_file_limit" in each.problem for each in warnings(pg)] == [True]
    pg.source.run(limit.format(application.user).replace("= 100", "= '1GB'"))
    assert warnings(pg) == []
    application.run(*update)


def test_a_group_that_could_fill_the_lock_table_is_named(new_pair, tmp_path):
    tiny = {"max_locks_per_transaction": 10, "max_connections": 10}
    with PostgresServer(tmp_path, tiny) as server:
        source = PostgresDatabase(server)
        part = "CREATE TABLE {0}{1} PARTITION OF {0} FOR VALUES IN ({1})".format
        for name in "ab":
            source.run(f"{table(name)} PARTITION BY LIST (id)", *(part(name, n) for n in range(20)))
        pair = new_pair(source, "postgres")
        pair.configure("a", "b")
        assert warnings(pair) == []
        pair.configure("a", "b", groups={"both": ["a", "b"]})
        assert ["both takes up to 84 locks" in each.problem for each in warnings(pair)] == [True]
        with pytest.raises(TransientError, match="raise max_locks_per_transaction"):
            pair.link.source.session.execute(
                "SELECT pg_advisory_xact_lock(generate_series(1, 99999))"
            )


@pytest.mark.parametrize("step", [(Destination, "of"), (Preparation, "refuse_rows")])
def test_a_preflight_does_not_refuse_what_another_install_has_just_made(pg, step):
    pg.source.run(table("t"), "INSERT INTO t VALUES (1)")
    link = pg.configure("t")

    def create():
        Preparation.of(other, pg.table()).shape_target(adopt=False, loading=True)

    def load():
        chunks.copy_chunk(other, pg.table(), install.install(other, pg.table()).pending[0])

    with link.another() as other:
        if step[0] is Preparation:
            create()
        with before(*step, load):
            Preflight(link).install([pg.table()], adopt=False, load=True)


def test_an_install_does_not_undo_the_load_that_another_has_just_begun(pg):
    pg.source.run(table("t"), "INSERT INTO t VALUES (1)")
    link = pg.configure("t")

    def load():
        chunks.copy_chunk(other, pg.table(), install.install(other, pg.table()).pending[0])

    with (
        link.another() as other,
        before(Preparation, "_enrol", load),
        pytest.raises(TransientError),
    ):
        pg.install()
    pg.install()
    pg.assert_equal()
