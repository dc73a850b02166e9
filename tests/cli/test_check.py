"""`check` changes nothing, and says what install and drains would run into."""

import pytest

from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.replication.check import Severity, check

KEYED = "CREATE TABLE t (id int PRIMARY KEY, v varchar(9))"


def found(pair, *tables, scan=False, **options):
    link = pair.configure(*tables, **options) if tables else pair.link
    everything = [*link.pipeline.tables, *link.pipeline.archive]
    return [str(finding) for finding in check(link, everything, scan=scan)]


def assert_found(findings, *expected):
    """Each is a severity and some words. Findings of other kinds must be absent."""
    assert len(findings) == len(expected), findings
    for finding, (severity, *words) in zip(findings, expected, strict=True):
        assert finding.startswith(severity), finding
        assert all(word in finding for word in words), finding


def test_a_sound_pipeline_has_no_error_and_nothing_is_created(pair):
    pair.source.run(KEYED, "INSERT INTO t VALUES (1, 'a')")
    link = pair.configure("t")
    findings = check(link, link.pipeline.tables, scan=True)
    assert [f for f in findings if f.severity is Severity.ERROR] == []
    assert link.target.catalog.tables(link.target.schema) == []
    assert len(link.source.session.catalog.tables(link.source.schema)) == 1
    pair.install()
    assert set(check(link, link.pipeline.tables, scan=True)) <= set(findings)


def test_what_install_refuses_is_an_error_in_the_same_words(pg):
    pg.source.run(
        *(KEYED.replace(" t ", f" {name} ") for name in ("t", "unkeyed", "lacking", "b", "c")),
        "CREATE TABLE twice (id int, v int); INSERT INTO twice VALUES (1, 1), (1, 2)",
        "CREATE TABLE merged (id timestamp PRIMARY KEY)",
    )
    pg.target.run(
        "CREATE TABLE unkeyed (id int, v varchar(9))",
        "CREATE TABLE lacking (id int PRIMARY KEY)",
    )
    for table in [
        "nowhere",
        "unkeyed",
        "lacking",
        {"name": "t", "exclude": ["id"]},
        {"name": "t", "rename": {"nothing": "x"}},
        {"name": "t", "target_table": "x" * 64},
        {"name": "twice", "key": ["id"]},
        {"name": "merged", "types": {"id": "timestamp(0)"}},
    ]:
        link = pg.configure(table)
        (error,) = [f for f in check(link, link.pipeline.tables) if f.severity is Severity.ERROR]
        with pytest.raises(PermanentError) as refusal:
            pg.install()
        assert str(refusal.value).endswith(f"{error.problem}. {error.remedy}".rstrip())


def test_each_missing_grant_comes_with_the_statement_that_gives_it(pg, new_pair):
    pg.source.run(KEYED, "ALTER TABLE t ENABLE ROW LEVEL SECURITY")
    pg.target.run(KEYED)
    limited = new_pair(pg.source.account(), pg.target.account())
    link = limited.configure("t")
    for finding in check(link, link.pipeline.tables):
        if finding.remedy.endswith(";"):
            (pg.source if limited.source.user in finding.remedy else pg.target).run(finding.remedy)
    assert_found(found(limited), ("error", "owner", "install --sql"))


def test_grants_on_our_own_tables_that_another_account_made(pg, new_pair):
    pg.source.run(KEYED, "CREATE TABLE u (LIKE t INCLUDING ALL)")
    pg.install("u", name="other")
    creating = "GRANT CREATE ON SCHEMA public TO {}"
    owner = pg.source.account(creating, "ALTER TABLE t OWNER TO {}")
    limited = new_pair(owner, pg.target.account(creating))
    link = limited.configure("t")
    for finding in check(link, link.pipeline.tables):
        (pg.source if owner.user in finding.remedy else pg.target).run(finding.remedy)
    assert found(limited) == []
    limited.install()


def test_keyless_tables_histories_and_older_triggers_are_warned_of(pg):
    pg.source.run(
        KEYED,
        "CREATE TABLE twins (a int, b text)",
        "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'",
        "CREATE TRIGGER bucardo_delta AFTER INSERT ON t EXECUTE FUNCTION f()",
    )
    assert_found(
        found(pg, {"name": "t", "mode": "history"}, "twins", scan=True),
        ("warning: t", "bucardo_delta"),
        ("warning: t", "history", "dropping or renaming a column can stop it"),
        ("warning: twins", "no key", "whole table", "names every column"),
    )


@pytest.mark.only(targets=["postgres"])
def test_options_that_a_server_refuses(pair):
    pair.source.run(KEYED)
    for option, words in [
        ({"where": "region = 'EU'"}, "refuses its `where`"),
        ({"owns": {"column": "id", "in": ["east"]}}, "refuses its `owns`"),
        ({"types": {"v": "texxt"}}, "the type texxt"),
    ]:
        assert_found(found(pair, {"name": "t", **option})[:1], ("error: t", words))


def test_columns_that_will_not_carry_over(pg):
    pg.source.run("CREATE TABLE t (id int PRIMARY KEY, v text, n int, r numeric)")
    pg.target.run(
        """CREATE TABLE t (id bigint PRIMARY KEY, v varchar(3), n int NOT NULL, r numeric(5,2),
            extra int NOT NULL, stamp date NOT NULL DEFAULT now())""",
        "INSERT INTO t VALUES (1, 'a', 1, 1, 1)",
    )
    assert_found(
        found(pg, {"name": "t", "types": {"r": "numeric(5,2)"}}),
        ("error", "column extra", "nothing fills it"),
        ("warning", "v (text to character varying(3))"),
        ("warning", "allows NULL", " n."),
        ("warning", "already has rows"),
        ("note", "r (numeric to numeric(5,2))"),
    )


def test_rival_writers_of_one_table(pg):
    pg.source.run(KEYED, "CREATE TABLE u (LIKE t INCLUDING ALL)")
    pg.target.run(KEYED)
    rivals = found(pg, "t", {"name": "u", "target_table": "T"})
    assert_found(rivals, ("error: u", "t of pipeline shop also writes public.t"))
    pg.install("t")
    assert_found(found(pg, "t", name="other"), ("error: t", "of pipeline shop also writes"))


def test_an_installed_table_may_gain_columns_and_its_gaps_are_told(pg):
    pg.source.run(KEYED)
    pg.install("t")
    pg.source.run("ALTER TABLE t ADD w int")
    assert found(pg) == []
    pg.source.run("TRUNCATE t")
    assert_found(found(pg), ("warning: t", "truncated"))


def test_constraints_that_cannot_converge(pg, new_pair):
    tables = """
        CREATE TABLE p (id int PRIMARY KEY, boss int NOT NULL, code int NOT NULL UNIQUE, v int);
        CREATE TABLE k (id int PRIMARY KEY, p int NOT NULL)"""
    pg.source.run(tables)
    owner = pg.target.account("GRANT CREATE ON SCHEMA public TO {}")
    owner.run(tables, "ALTER TABLE k ADD CONSTRAINT up FOREIGN KEY (p) REFERENCES p")
    writer = pg.target.account(
        "GRANT CREATE ON SCHEMA public TO {}", "GRANT ALL ON ALL TABLES IN SCHEMA public TO {}"
    )
    pair, swap = new_pair(pg.source, writer), ("warning: p", "swap", "p_code_key")
    assert_found(found(pair, "p", "k"), swap, ("note: k", "one group"))
    assert_found(found(pair, "p", "k", groups={"g": ["p", "k"]}), swap)
    assert_found(found(pair, "k"), ("warning: k", "up", "does not write"))
    assert_found(found(pair, "p"), swap, ("warning: p", "up", "does not write"))
    assert_found(found(pair, {"name": "p", "where": "v = 1"}, "k"), swap, ("warning: k", "where"))
    hourly = {"name": "k", "capture": "compare", "compare_every": "1h"}
    assert any("`compare_every` delays some" in str(each) for each in found(pair, "p", hourly))
    marked = str(found(pair, {"name": "p", "capture": "compare", "changed_at": "boss"}, "k"))
    assert "which `changed_at` keeps until" in marked
    assert "`changed_at` delays some changes to p" in marked
    keeping = {"name": "k", "deletes": "ignore"}
    assert_found(found(pair, "p", keeping), ("error: k", "keeps deleted rows"), swap)

    owner.run("ALTER TABLE p ADD FOREIGN KEY (boss) REFERENCES k, ADD UNIQUE (v)")
    lone = ("warning: p", "p_v_key", "no counterpart")
    assert_found(found(pair, "p", "k"), ("error: p", "ring"), ("error: k", "ring"), swap, lone)
    assert_found(found(pg, "p", "k"), lone)  # a superuser suspends foreign keys
    grouped = {"groups": {"g": ["p", "k"]}}
    assert_found(found(new_pair(pg.source, owner), "p", "k", **grouped), lone)  # it lifts them
    owner.run("ALTER TABLE p ALTER boss DROP NOT NULL")
    assert_found(found(pair, "p", "k", **grouped), swap, lone)


def test_a_scan_finds_values_before_the_table_exists(pair):
    pair.source.run("CREATE TABLE t (id int PRIMARY KEY, v varchar(9), n numeric(9,4))")
    pair.source.run(
        *(
            f"INSERT INTO t VALUES ({row})"
            for row in ["1, 'ok', 1.5", "2, 'secret', 1", "3, 'too long', 1", "4, 'a', 1.2345"]
        )
    )
    types = {"v": "varchar(3)", "n": "decimal(9,2)"}
    if pair.target.dialect == "oracle":
        types = {"v": "VARCHAR2(3)", "n": "NUMBER(9,2)"}
    table = {"name": "t", "types": types}
    scanned = [f.lower() for f in found(pair, table, scan=True, chunk_rows=2) if "at key" in f]
    assert_found(
        scanned,
        ("error: t", "column v", "too long", "in 2 rows, first at key (id=2)"),
        ("warning: t", "column n would be altered", "at key (id=4)"),
    )
    assert "secret" not in "".join(scanned)


def test_a_scan_finds_nulls_labels_and_rows_that_would_merge(pg):
    pg.source.run(
        "CREATE TABLE t (id int PRIMARY KEY, mail text UNIQUE, mood text)",
        "INSERT INTO t VALUES (1, 'bob', 'ok'), (2, 'Bob', 'ok'), (3, NULL, NULL), (4, NULL, 'no')",
    )
    pg.target.run(
        "CREATE EXTENSION citext; CREATE TYPE mood AS ENUM ('ok')",
        "CREATE TABLE t (id int PRIMARY KEY, mail citext UNIQUE, mood mood NOT NULL)",
    )
    assert_found(
        [finding for finding in found(pg, "t", scan=True) if "at key" in finding],
        ("error", "t_mail_key", "(id=2)"),
        ("error", "mood", "NULL", "(id=3)"),
        ("error", "mood", "no label", "(id=4)"),
    )


def test_an_account_that_may_only_read_can_scan(pg, new_pair):
    pg.source.run(KEYED, "INSERT INTO t VALUES (1, 'too long')")
    table, reader = {"name": "t", "types": {"v": "varchar(3)"}}, pg.source.account()
    pair = new_pair(reader, pg.target)
    assert "note: t: its rows could not be scanned" in found(pair, table, scan=True)[-1]
    pg.source.run(f"GRANT SELECT ON t TO {reader.user}")
    assert any("at key (id=1)" in finding for finding in found(pair, table, scan=True))


def test_an_archive_is_checked_and_only_its_moving_rows_are_scanned(pg):
    pg.source.run(
        "CREATE TABLE t (id int PRIMARY KEY, n numeric)",
        "INSERT INTO t VALUES (1, 1), (2, 1.25), (3, 1.25)",
    )
    entry = {"name": "t", "move_where": "id < 3", "types": {"n": "numeric(5,1)"}}
    pg.configure(archive=[entry])
    assert_found(found(pg, scan=True), ("error: t", "column n", "at key (id=2)", "move_where"))
    pg.source.run("CREATE TABLE k (t int REFERENCES t ON DELETE CASCADE)")
    assert_found(found(pg), ("error: t", "cascade"))


@pytest.mark.parametrize("revoked", ["UPDATE ON repl_captures", "DELETE ON {}", "INSERT ON {}"])
def test_a_right_revoked_after_the_install_is_named(pg, revoked):
    admin = pg.source
    admin.run(KEYED)
    pg.source = admin.account("GRANT CREATE ON SCHEMA public TO {}", "ALTER TABLE t OWNER TO {}")
    pg.install("t")
    log = pg.link.source.object_name(pg.link.names.table_id(pg.table()), "log")
    admin.run(f"REVOKE {revoked.format(log.name)} FROM {pg.source.user}")
    (finding,) = check(pg.link, pg.pipeline.tables)
    admin.run(finding.remedy)
    assert found(pg) == []
