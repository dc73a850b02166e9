"""Each translation is evaluated on both servers. Oracle is its emulator here, and Db2 is H2."""

from datetime import datetime, timedelta

import pytest

from airflow_provider_repl.model.schema import Check
from airflow_provider_repl.replication.schema import plan_schema
from tests.support.oracle import REAL_ORACLE

COLUMNS = "id integer PRIMARY KEY, n {0}(4), d {0}(8, 2), s {1}(10), c char(3), at timestamp(0)"
TYPES = {"oracle": ("NUMBER", "VARCHAR2"), "postgres": ("numeric", "varchar")}
ROWS = [
    "1, NULL, NULL, NULL, NULL, NULL",
    "2, 0, 0.5, 'a', 'a', TIMESTAMP '2020-01-01 00:00:00'",
    "3, 9999, -2.5, 'A', 'abc', TIMESTAMP '2020-01-01 00:00:01'",
    "4, -7, 3, 'a ', 'A', TIMESTAMP '1999-12-31 23:59:59'",
    "5, 4, 1.25, ' ', ' ', NULL",
    "6, 3, NULL, 'it''s\\', NULL, NULL",
]
LOGIC = [
    "n > 0 AND (d < 1 OR NOT d >= 3)",
    "n BETWEEN -7 AND 3",
    "n NOT IN (0, 4)",
    "s IN ('a', 'it''s\\')",
    "s <> 'a'",
    "c IN ('a', 'abc')",
    "n IS NULL OR d IS NOT NULL",
    "COALESCE(d, 0) <= 0.5",
    "CASE WHEN n > 3 THEN 1 WHEN n < 0 THEN 2 ELSE d END = 1",
    "at > TIMESTAMP '2020-01-01 00:00:00'",
]
FUNCTIONS = [
    "n * n * n - d > 100 + n",
    "MOD(n, 4) = -3",
    "ABS(d) = -d",
    "ROUND(d) = -3 OR ROUND(d, 1) = 1.3",
    "TRUNC(d) = -2",
    "s = UPPER(s)",
    "LOWER(s) = 'a'",
    "LENGTH(s) = 2",
    "s NOT LIKE 'a%'",
]
ORACLES_OWN = [
    "NVL(s, 'a') = 'a'",
    "s <> '' OR n > 0",
    "TRIM(s) IS NULL",
    "SUBSTR(s, 2, 1) IS NULL",
    "s || 'x' = 'x'",
    "at >= TO_DATE('2020-01-01', 'YYYY-MM-DD')",
    "at = TRUNC(at)",
]
EMPTY_IS_NULL = {
    "TRIM(s) IS NULL": [1, 0, 0, 0, 1, 0],
    "SUBSTR(s, 2, 1) IS NULL": [1, 1, 1, 0, 1, 0],
}
"""By Oracle's reference. The emulator's functions return an empty string."""
NEVER = ["s > 'a'", "n / 2 = 1", "s LIKE 'a\\%'", "MOD(n, d) = 0", "UPPER(c) = 'A'"]


def verdicts(database, condition):
    case = f"CASE WHEN {condition} THEN 1 WHEN NOT ({condition}) THEN 0 ELSE 2 END"
    return [int(verdict) for _, verdict in database.rows("sample", f"id, {case}")]


@pytest.mark.parametrize(
    ("source", "target", "carried"),
    [
        ("oracle", "postgres", LOGIC + FUNCTIONS + ORACLES_OWN),
        ("postgres", "mariadb", LOGIC + FUNCTIONS),
        pytest.param("postgres", "mysql", LOGIC + FUNCTIONS, marks=pytest.mark.slow),
        pytest.param("postgres", "oracle", LOGIC + FUNCTIONS, marks=pytest.mark.slow),
        pytest.param("postgres", "db2", LOGIC, marks=pytest.mark.slow),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_checks_judge_each_row_alike(new_pair, schema, source, target, carried):
    pair, columns = new_pair(source, target), COLUMNS.format(*TYPES[source])
    checks = {f"c{number}": sql for number, sql in enumerate(carried + NEVER)}
    constraints = ", ".join(f"CONSTRAINT {name} CHECK ({sql})" for name, sql in checks.items())
    pair.source.run(
        f"CREATE TABLE t ({columns}, {constraints})",
        f"CREATE TABLE sample ({columns})",
        *(f"INSERT INTO sample VALUES ({row})" for row in ROWS),
    )
    pair.install("t", "sample")
    plan = plan_schema(pair.link)
    made = {
        checks[step.wanted.name.lower()]: step.wanted.condition
        for step in plan.steps
        if isinstance(step.wanted, Check)
    }
    assert made.keys() == set(carried), "\n".join(map(str, plan.leftovers))
    theirs = {sql: verdicts(pair.source, sql) for sql in carried}
    assert all(1 in each and len(set(each)) > 1 for each in theirs.values()), theirs
    if source == "oracle" and not REAL_ORACLE:
        theirs |= EMPTY_IS_NULL
    assert {sql: verdicts(pair.target, made[sql]) for sql in carried} == theirs
    left = [why for title, why in schema(pair).left.items() if title.startswith("check")]
    assert len(left) == len(NEVER), left


ORACLE_DEFAULTS = {
    "NUMBER(5) DEFAULT -1": None,
    "NUMBER(5) DEFAULT '7'": None,
    "VARCHAR2(9) DEFAULT 'it''s'": None,
    "VARCHAR2(9) DEFAULT ''": None,
    "CHAR(3) DEFAULT 'a'": None,
    "NUMBER DEFAULT s.NEXTVAL": None,
    "DATE DEFAULT DATE '2020-02-03'": None,
    "DATE DEFAULT SYSDATE": timedelta(minutes=1),
    "DATE DEFAULT SYSDATE + 30": timedelta(minutes=1),
    "DATE DEFAULT TRUNC(SYSDATE)": timedelta(days=1),
    "TIMESTAMP DEFAULT SYSTIMESTAMP": timedelta(minutes=1),
}
POSTGRES_DEFAULTS = {
    "integer DEFAULT -1": None,
    "numeric(5, 2) DEFAULT 1.5": None,
    "varchar(9) DEFAULT 'it''s\\'": None,
    "char(3) DEFAULT 'a'": None,
    "boolean DEFAULT true": None,
    "timestamp DEFAULT '2020-02-03 04:05:06'": None,
    "timestamp DEFAULT (now() AT TIME ZONE 'utc')": timedelta(minutes=1),
}


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("oracle", "postgres"),
        ("postgres", "mariadb"),
        *(pytest.param("postgres", t, marks=pytest.mark.slow) for t in ("mysql", "oracle", "db2")),
    ],
)
def test_defaults_give_the_same_values(new_pair, schema, source, target):
    pair = new_pair(source, target)
    defaults = dict(ORACLE_DEFAULTS if source == "oracle" else POSTGRES_DEFAULTS)
    if target == "db2":
        defaults.popitem()
    if source == "oracle":
        pair.source.run("CREATE SEQUENCE s START WITH 40 INCREMENT BY 2")
        pair.target.run(f"ALTER DATABASE {pair.target.name} SET TimeZone = 'Asia/Tokyo'")
    columns = ", ".join(f"c{number} {sql}" for number, sql in enumerate(defaults))
    pair.source.run(f"CREATE TABLE t (id numeric(5) PRIMARY KEY, {columns})")
    pair.install("t")
    assert [title for title in schema(pair).left if "primary key" not in title] == []
    for side in (pair.source, pair.target):
        side.run("INSERT INTO t (id) VALUES (1)")
    (ours,), (theirs,) = pair.source.rows("t"), pair.target.rows("t")
    if pair.target.dialect == "mysql":  # which reads a CHAR without the blanks that fill it
        ours = tuple("a" if value == "a  " else value for value in ours)
    for (sql, slack), one, other in zip(defaults.items(), ours[1:], theirs[1:], strict=True):
        assert abs(one - other) <= slack if slack else one == other, sql
        assert "TRUNC" not in sql or other.time() == datetime.min.time()
