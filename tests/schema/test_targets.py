"""`schema` on the targets that cannot have everything."""

import subprocess
import sys

import pytest

from airflow_provider_repl.errors import BadRow

FIRM = """
    CREATE SEQUENCE tickets START 10;
    CREATE TABLE dept (id int GENERATED ALWAYS AS IDENTITY CONSTRAINT dept_pk PRIMARY KEY,
        code int NOT NULL DEFAULT 7 CONSTRAINT one_code UNIQUE, head int, name varchar(9) NOT NULL);
    CREATE TABLE emp (id int CONSTRAINT emp_pk PRIMARY KEY, pay int CONSTRAINT paid CHECK (pay > 0),
        dept int NOT NULL CONSTRAINT works_in REFERENCES dept ON DELETE CASCADE,
        a int, b int, CONSTRAINT a_and_b UNIQUE (a, b),
        boss int CONSTRAINT led_by REFERENCES emp ON UPDATE CASCADE);
    ALTER TABLE dept ADD CONSTRAINT headed FOREIGN KEY (head) REFERENCES emp;
    CREATE INDEX by_pay ON emp (pay);
    CREATE INDEX by_a ON emp (a DESC, pay);
    CREATE INDEX rich ON emp (dept) WHERE pay > 9;
    COMMENT ON TABLE emp IS 'Who''s here';
    COMMENT ON COLUMN dept.code IS 'Short';
    INSERT INTO dept (code, name) VALUES (1, 'a');
    INSERT INTO emp (id, dept) VALUES (1, 1);
    UPDATE dept SET head = 1"""
EVERYWHERE = {"GENERATED ALWAYS id of public.dept", "index rich of public.emp"}
STRICTER = {"unique constraint a_and_b of public.emp", "foreign key led_by of public.emp"}
LISTED = {
    "mariadb": EVERYWHERE,
    "mysql": EVERYWHERE | {"sequence public.tickets"},
    "oracle": EVERYWHERE | STRICTER | {"NOT NULL of public.dept.name"},
    "db2": EVERYWHERE
    | STRICTER
    | {"primary key dept_pk of public.dept", "primary key emp_pk of public.emp"},
}


@pytest.mark.only(sources=["postgres"], targets=list(LISTED))
def test_a_firm_moves_as_far_as_the_target_allows(pair, kinds, schema):
    pair.source.run(FIRM)
    pair.install("emp", "dept", defaults={"copy_indexes": True})
    outcome = schema(pair)
    assert outcome.left.keys() == LISTED[kinds[1]], outcome.out
    indexes = pair.link.target.catalog.describe(
        pair.link.names.on_target(pair.table("emp"))
    ).indexes
    assert [i.name.lower() for i in indexes if list(map(str.lower, i.columns)) == ["pay"]] == [
        "by_pay"
    ]
    for refused in (
        "emp (id, dept) VALUES (9, 9)",
        "emp (id, dept) VALUES (9, NULL)",
        "emp (id, dept, pay) VALUES (9, 1, 0)",
        "dept (id, code, name) VALUES (9, 1, 'b')",
    ):
        with pytest.raises(Exception, match=r"(?i)constraint|null|duplicate|SQLSTATE=23"):
            pair.target.run(f"INSERT INTO {refused}")

    # A ring comes, and another goes.
    pair.source.run(
        "INSERT INTO dept (code, name) VALUES (2, 'b')",
        "INSERT INTO emp (id, dept) VALUES (2, 2)",
        "UPDATE dept SET head = nullif(id, 1)",
        "DELETE FROM dept WHERE id = 1",
    )
    pair.drain()
    pair.assert_equal("emp", "dept")
    pair.target.run("INSERT INTO dept (name) VALUES ('c')")
    assert [code for (code,) in pair.target.rows("dept", "code")] == [2, 7]

    pair.source.run("ALTER TABLE emp DROP CONSTRAINT paid", "UPDATE emp SET pay = 0")
    with pytest.raises(BadRow, match="`airflow-repl schema` prints the statement"):
        pair.drain()
    (why,) = (why for title, why in schema(pair).left.items() if title.startswith("check"))
    pair.target.run(why.partition("run: ")[2].removesuffix(";"))
    pair.drain()


def test_zos_gets_only_indexes(new_pair, schema):
    pair = new_pair("postgres", "db2_zos")
    pair.source.run(FIRM)
    pair.install("emp", "dept")
    assert schema(pair).added == ["index BY_PAY of SHOP.EMP"]


def test_neither_drains_nor_dags_import_sqlglot():
    modules = ["dag_factory", "replication.drain", "replication.schema"]
    modules += [
        f"databases.{name}.{side}"
        for name in ("postgres", "oracle")
        for side in ("source", "target")
    ]
    script = "".join(f"import airflow_provider_repl.{name}\n" for name in modules)
    subprocess.run(
        [sys.executable, "-c", f"{script}import sys\nassert 'sqlglot' not in sys.modules"],
        check=True,
    )
