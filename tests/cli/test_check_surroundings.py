"""`check` names what can change or refuse our writes, and filters that look beyond their row."""

import pytest

from airflow_provider_repl.errors import BadRow, PermanentError
from airflow_provider_repl.replication.check import Severity, check
from tests.support.database import SQL_TARGETS

TABLE = "CREATE TABLE t (id int NOT NULL PRIMARY KEY, n int)"
PARTED = f"{TABLE} PARTITION BY RANGE (id); CREATE TABLE rest PARTITION OF t DEFAULT"
FUNCTION = """CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN NEW.n := 0; RETURN NEW; END'"""
TRIGGER = "CREATE TRIGGER touch BEFORE INSERT OR UPDATE ON {} FOR EACH ROW EXECUTE FUNCTION f()"
TRIGGERS = {
    "postgres": [FUNCTION, TRIGGER.format("t")],
    "oracle": ["CREATE TRIGGER touch BEFORE INSERT ON t FOR EACH ROW BEGIN :NEW.n := 0; END;"],
    "mysql": ["CREATE TRIGGER touch BEFORE INSERT ON t FOR EACH ROW SET NEW.n = 0"],
    "db2": ["CREATE FORCE TRIGGER touch BEFORE INSERT ON t FOR EACH ROW CALL 'Absent'"],
}


def found(pair, *tables, **options):
    """The errors and warnings about tables."""
    link = pair.configure(*tables, **options) if tables else pair.link
    findings = check(link, [*link.pipeline.tables, *link.pipeline.archive])
    return [each for each in findings if each.table and each.severity is not Severity.NOTE]


def mend(pair, *words):
    """Expect a finding with each of these words, and that following their remedies ends them."""
    findings = found(pair, "t")
    assert len(findings) == len(words), findings
    for finding, word in zip(findings, words, strict=True):
        assert word in str(finding).lower()
        pair.target.run(finding.remedy.removesuffix(";"))
    assert found(pair) == []


def replicate(pair):
    pair.source.run("INSERT INTO t VALUES (1, -1), (2, -1)")
    pair.install()
    pair.source.run("UPDATE t SET n = -2 WHERE id = 1", "DELETE FROM t WHERE id = 2")
    pair.drain()
    assert pair.target.rows("t", "id, n") == [(1, -2)]


@pytest.mark.only(sources=["postgres"], targets=SQL_TARGETS)
def test_triggers_and_checks_on_every_target(pair):
    pair.source.run(TABLE, "ALTER TABLE t ADD CHECK (id > 0)")
    pair.target.run(
        TABLE,
        "ALTER TABLE t ADD own int",
        "ALTER TABLE t ADD CONSTRAINT shared CHECK (id > 0)",
        "ALTER TABLE t ADD CONSTRAINT its_own CHECK (own > 0)",
        "ALTER TABLE t ADD CONSTRAINT positive CHECK (n >= 0)",
        *TRIGGERS[pair.target.dialect],
    )
    mend(pair, "them: touch", "constraint positive")
    replicate(pair)


@pytest.mark.parametrize(
    ("target", "words"),
    [
        (f"{PARTED}; {TRIGGER.format('t')}", ["them: touch."]),
        (f"{PARTED}; {TRIGGER.format('rest')}", ["touch on partition rest"]),
        (f"{TABLE}; {TRIGGER.format('t')}; ALTER TABLE t ENABLE ALWAYS TRIGGER touch", ["touch"]),
        (f"{TABLE}; {TRIGGER.format('t')}; ALTER TABLE t ENABLE REPLICA TRIGGER touch", []),
        (
            f"{TABLE}; {TRIGGER.format('t')}".replace(
                "ROW", "ROW WHEN (session_user <> 'postgres')"
            ),
            [],
        ),
        (f"{TABLE}; CREATE RULE r AS ON DELETE TO t DO INSTEAD NOTHING", ["error: t: a rule"]),
        (f"{PARTED}; ALTER TABLE rest ADD CHECK (n > 0)", ["rest_n_check on partition rest"]),
        (f"{PARTED}; CREATE UNIQUE INDEX one ON rest (n)", ["index one on partition rest"]),
        (f"{PARTED}; ALTER TABLE rest ALTER n SET NOT NULL", ["not null of n"]),
        (f"{TABLE} PARTITION BY LIST (id)", ["fits no partition"]),
        (f"{TABLE}; ALTER TABLE t ADD EXCLUDE (n WITH =)", ["exclusion constraint"]),
        (f"{TABLE}; CREATE UNIQUE INDEX half ON t ((id / 9))", ["unique index half"]),
        (f"{TABLE}; ALTER TABLE t SET UNLOGGED", ["unlogged"]),
        (f"{TABLE}; CREATE TABLE heir () INHERITS (t)", ["inherits"]),
        (
            f"{TABLE}; ALTER TABLE t REPLICA IDENTITY NOTHING; CREATE PUBLICATION p FOR TABLE t",
            ["no identity"],
        ),
        (
            (
                "CREATE DOMAIN plus AS int CHECK (VALUE > 0); CREATE DOMAIN qty AS plus NOT NULL;"
                " CREATE TABLE t (id int PRIMARY KEY, n qty)"
            ),
            ["domain plus in column n"],
        ),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_what_postgres_can_do_to_a_write(pg, target, words):
    pg.source.run(TABLE)
    pg.target.run(FUNCTION, target)
    mend(pg, *words)
    replicate(pg)


@pytest.mark.parametrize("enabled", ["", "REPLICA", "ALWAYS"])
@pytest.mark.parametrize("suspending", [True, False])
def test_a_trigger_is_warned_of_exactly_if_it_fires(pg, new_pair, enabled, suspending):
    pg.source.run(TABLE, "INSERT INTO t VALUES (1, 1)")
    target = pg.target if suspending else pg.target.account("GRANT CREATE ON SCHEMA public TO {}")
    target.run(
        f"{TABLE}; ALTER TABLE t ADD own int REFERENCES t; {FUNCTION}; {TRIGGER.format('t')}",
        f"ALTER TABLE t ENABLE {enabled} TRIGGER touch",
    )
    pair = new_pair(pg.source, target)
    warned = bool(found(pair, "t"))
    pair.install()
    fires = enabled == "ALWAYS" or (enabled == "REPLICA") == suspending
    assert warned == fires == (target.rows("t", "n") == [(0,)])


def test_in_a_group_with_foreign_keys_either_kind_of_trigger_can_fire(pg):
    other = "CREATE TABLE u (id int PRIMARY KEY, boss int REFERENCES u)"
    pg.source.run(TABLE, other)
    pg.target.run(TABLE, other, *TRIGGERS["postgres"], "ALTER TABLE t ENABLE REPLICA TRIGGER touch")
    assert found(pg, "t", "u") == []
    (warning,) = found(pg, "t", "u", groups={"g": ["t", "u"]})
    assert "touch" in warning.problem


def test_what_the_source_has_too_is_no_finding_unless_it_is_not_valid_there(pg):
    schema = """
        CREATE DOMAIN plus AS int NOT NULL CHECK (VALUE > 0); CREATE TYPE pair AS (a plus);
        CREATE TABLE t (id plus PRIMARY KEY, {0} int CHECK ({0} < 9 OR id = 1), p pair,
            r int4range, EXCLUDE USING gist (r WITH &&),
            g int GENERATED ALWAYS AS ({0} * 2) STORED);
        CREATE UNIQUE INDEX ON t (abs({0}))"""
    pg.source.run(schema.format("n"))
    pg.target.run(schema.format("m"))
    assert found(pg, {"name": "t", "rename": {"n": "m"}}) == []
    pg.source.run("ALTER TABLE t ADD CHECK (id < 5) NOT VALID")
    pg.target.run("ALTER TABLE t ADD CONSTRAINT small CHECK (id < 5)")
    (warning,) = found(pg)
    assert warning.problem.endswith("CHECK constraint small")


@pytest.mark.only(sources=["postgres"], targets=SQL_TARGETS)
def test_a_column_that_only_the_target_computes(pair):
    pair.source.run(TABLE)
    stored = " STORED" if pair.target.dialect == "postgres" else ""
    virtual = " VIRTUAL" if pair.target.dialect == "oracle" else stored
    pair.target.run(TABLE.replace("n int", f"n int GENERATED ALWAYS AS (id + 1){virtual}"))
    (warning,) = found(pair, "t")
    assert "in place of the source's, for n" in warning.problem.lower()
    assert found(pair, {"name": "t", "exclude": ["n"]}) == []


def test_our_own_capture_on_the_target_is_no_finding_and_an_archives_target_is_checked(
    pg, new_pair
):
    pg.source.run(TABLE)
    pg.install("t")
    new_pair(pg.target, "postgres").install("t", name="onward")
    assert found(pg) == []
    pg.target.run(TABLE.replace(" t ", " old "), FUNCTION, TRIGGER.format("old"))
    pg.configure(archive=[{"name": "t", "move_where": "random() < 2", "target_table": "old"}])
    (warning,) = found(pg)
    assert "touch" in warning.problem


@pytest.mark.only(sources=["postgres"], targets=["mariadb", "mysql"])
def test_mysql_keeps_the_sources_time_and_tells_what_it_cannot_see(pair, kinds):
    pair.source.run(
        "CREATE TABLE t (id int PRIMARY KEY, n int, at timestamp(0))",
        "INSERT INTO t VALUES (1, 1, '2020-01-01'), (2, 1, '2020-01-01')",
    )
    admin = pair.target
    admin.run(
        """CREATE TABLE t (id int PRIMARY KEY, n int, at datetime ON UPDATE CURRENT_TIMESTAMP,
            repl_deleted_at datetime(6))
            PARTITION BY RANGE (id) (PARTITION p VALUES LESS THAN (9))"""
    )
    rights = "SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, ALTER"
    pair.target = admin.account(f"GRANT {rights} ON {admin.schema}.* TO {{}}")
    pair.install({"name": "t", "deletes": "flag"})
    pair.source.run("UPDATE t SET n = 2", "DELETE FROM t WHERE id = 2")
    pair.drain()
    assert [at.year for (at,) in admin.rows("t", "at")] == [2020, 2020]

    findings = check(pair.link, pair.pipeline.tables)
    assert any("ON UPDATE CURRENT_TIMESTAMP, in at" in each.problem for each in findings)
    assert any("fits none of its partitions" in each.problem for each in findings)
    admin.run("ALTER TABLE t ADD PARTITION (PARTITION q VALUES LESS THAN MAXVALUE)")
    assert found(pair) == []

    admin.run(*TRIGGERS["mysql"])
    grants = [f.remedy for f in check(pair.link, pair.pipeline.tables) if "cannot see" in f.problem]
    assert len(grants) == (kinds[1] == "mysql")
    for grant in grants:
        admin.run(grant)
    (warning,) = found(pair, {"name": "t", "deletes": "flag"})
    assert warning.problem.endswith("touch")


@pytest.mark.only(sources=["postgres"], targets=["oracle"])
def test_oracle_puts_no_default_in_place_of_a_null(pair):
    pair.source.run(TABLE, "INSERT INTO t VALUES (1, NULL)")
    pair.target.run("CREATE TABLE t (id NUMBER(10) PRIMARY KEY, n NUMBER(10) DEFAULT ON NULL 7)")
    with pair.target.transaction() as run:
        assert run("INSERT INTO t VALUES (1, NULL)", "SELECT n FROM t") == [(7,)]
        run("DELETE FROM t")
    (warning,) = found(pair, "t")
    assert "DEFAULT ON NULL" in warning.problem
    with pytest.raises((BadRow, PermanentError), match="column N: the column cannot be NULL"):
        pair.install()


@pytest.mark.only(sources=["postgres"], targets=["oracle"])
def test_an_oracle_policy_on_writes_alone(pair):
    pair.source.run(TABLE)
    pair.target.run(TABLE)
    user = pair.target.user
    pair.target.run(
        f"BEGIN DBMS_RLS.ADD_POLICY('{user}', 't', 'mine', '{user}', 'f', 'UPDATE'); END;"
    )
    (warning,) = found(pair, "t")
    assert warning.problem.endswith("policy MINE")
    assert warning.remedy.startswith("GRANT EXEMPT ACCESS POLICY")


@pytest.mark.slow
@pytest.mark.parametrize("server", ["db2", "db2_zos"])
def test_each_db2s_catalog_tells_of_triggers_checks_and_access_control(new_pair, server):
    pair = new_pair("postgres", server)
    pair.source.run(TABLE)
    pair.target.run(
        TABLE.replace("n int", "n int CONSTRAINT positive CHECK (n > 0)"),
        *TRIGGERS["db2"],
        "INSERT INTO h2.controls VALUES ('T', 'R')",
    )
    assert [finding.remedy for finding in found(pair, "t")] == [
        'DROP TRIGGER "SHOP"."TOUCH";',
        'ALTER TABLE "SHOP"."T" DEACTIVATE ROW ACCESS CONTROL;',
        'ALTER TABLE "SHOP"."T" DROP CONSTRAINT "POSITIVE";',
    ]


FILTERS = {
    "postgres": {
        "n IN (SELECT n FROM t)": "a subquery",
        "n IN (TABLE u)": "a subquery",
        "d > now() - interval '1 day' AND random() < 2": "now(), random()",
        "d > CURRENT_DATE OR d < 'Today'": "CURRENT_DATE, 'Today'",
        "age(coalesce(d, d)) < '1 year'": "age()",
        "v = current_setting('TimeZone')": "current_setting()",
        'kit."Wanted" (n)': "Wanted()",
        "age(d, d) < '1 day' AND to_char(d, 'YYYY') = concat(n) AND lower(v) IN ('a')": None,
        "v <> $$ select $$ AND v <> E'\\' now()' /* user */ AND \"user\" = 1 -- now()": None,
    },
    "oracle": {
        "n IN (SELECT n FROM t)": "a subquery",
        "d > SYSDATE - 1": "SYSDATE",
        "v = SYS_CONTEXT('USERENV', 'SESSION_USER')": "SYS_CONTEXT",
        "wanted(n) = 1": "WANTED",
        "UPPER(v) <> 'SELECT SYSDATE' AND NVL(n, 0) > 1": None,
    },
}
SURROUNDINGS = {
    "postgres": """CREATE TABLE u (n int); ALTER TABLE t ADD "user" int; CREATE SCHEMA kit;
        CREATE FUNCTION kit."Wanted"(int) RETURNS bool IMMUTABLE RETURN true""",
    "oracle": "CREATE FUNCTION wanted(n NUMBER) RETURN NUMBER IS BEGIN RETURN 1; END;",
}


@pytest.mark.only(targets=["postgres"])
def test_a_filter_that_looks_beyond_its_row(pair):
    dialect = pair.source.dialect
    pair.source.run("CREATE TABLE t (id int PRIMARY KEY, n int, v varchar(9), d date)")
    pair.source.run(SURROUNDINGS[dialect])
    for where, cause in FILTERS[dialect].items():
        findings = found(pair, {"name": "t", "where": where})
        assert [each.problem.partition("depends on ")[2] for each in findings] == (
            [cause] if cause else []
        )


def test_the_last_line_is_true_and_each_finding_is_said_once(repl):
    tables = [TABLE.replace(" t ", f" {name} ") for name in "abc"]
    repl.source.run(*tables)
    repl.target.run(*tables, FUNCTION, TRIGGER.format("a"), TRIGGER.format("b"))
    repl.target.run("INSERT INTO b VALUES (1); INSERT INTO c VALUES (1)")
    repl.configure(*"abc")
    triggers, remedy, rows, _, last = repl("check shop.yaml").out.splitlines()
    assert triggers.startswith("warning: a, b: ")
    assert rows == "warning: b, c: the target's table already has rows."
    assert (
        last == "Checked 3 tables: 2 warnings. "
        "Install will refuse b, c, unless it may adopt the target's rows."
    )
    proposed = repl("init --source erp --target warehouse").out
    assert proposed.count("already has rows") == proposed.count("# warning: a, b:") == 1

    repl.target.run("TRUNCATE b, c")
    assert "1 warning. Read the warnings" in repl("check shop.yaml").out
    repl.target.run(remedy)
    assert repl("check shop.yaml").out == "Checked 3 tables. Nothing stands in the way.\n"


def test_the_grants_of_many_tables_are_one_finding(pg, new_pair):
    pg.source.run(*(f"CREATE TABLE {name} (id int PRIMARY KEY, {name} text)" for name in "ab"))
    pair = new_pair(pg.source.account(), pg.target)
    narrow = [{"name": name, "types": {name: "char(1)"}} for name in "ab"]
    grants, owner, columns = found(pair, *narrow)
    assert grants.subject == "a, b: the account of erp lacks SELECT on the source's table."
    assert columns.problem.endswith("a (text to character(1)) of a; b (text to character(1)) of b")
    pg.source.run(grants.remedy)
    assert found(pair) == [owner, columns]


@pytest.mark.only(targets=["postgres"])
def test_the_address_of_a_row_is_warned_of(pair):
    address = {"postgres": "tid", "oracle": "ROWID"}[pair.source.dialect]
    pair.source.run(f"CREATE TABLE t (id int PRIMARY KEY, place {address})")
    (warning,) = found(pair, "t")
    assert "only the address of a source row arrives" in warning.problem
    assert found(pair, {"name": "t", "types": {"place": "text"}}) == []


@pytest.mark.only(sources=["postgres"], targets=["oracle"])
def test_a_check_that_is_spelled_like_oracles_not_null(pair):
    pair.source.run(TABLE)
    pair.target.run(TABLE, 'ALTER TABLE t ADD CONSTRAINT filled CHECK ("N" IS NOT NULL)')
    mend(pair, "constraint filled")


@pytest.mark.only(sources=["postgres"], targets=["oracle"])
def test_an_account_that_cannot_see_oracles_triggers_is_told(pair, new_pair):
    pair.source.run(TABLE)
    pair.target.run(TABLE, *TRIGGERS["oracle"])
    visitor = new_pair(pair.source, "oracle")
    pair.target.run(f"GRANT SELECT ON t TO {visitor.target.user}")
    link = visitor.configure("t", target={"schema": pair.target.user})
    (blind,) = [f for f in check(link, link.pipeline.tables) if "target's triggers" in f.problem]
    assert blind.remedy.startswith("GRANT SELECT ON SYS.DBA_TRIGGERS")
