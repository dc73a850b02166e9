"""`schema` from the Oracle emulator to PostgreSQL."""

from datetime import UTC, datetime, timedelta

import psycopg

from airflow_provider_repl.replication.schema import plan_schema
from tests.support.oracle import emulator_only

SHOP = [
    "CREATE SEQUENCE order_seq START WITH 100 INCREMENT BY 10",
    """CREATE TABLE customers (
        id NUMBER CONSTRAINT customers_pk PRIMARY KEY,
        n NUMBER GENERATED ALWAYS AS IDENTITY (START WITH 5),
        email VARCHAR2(50) NOT NULL CONSTRAINT one_email UNIQUE, state VARCHAR2(5),
        token RAW(16) DEFAULT ON NULL '00', a NUMBER(3), b NUMBER(3),
        CONSTRAINT pair UNIQUE (a, b), CONSTRAINT off CHECK (a > 100))""",
    "ALTER TABLE customers DISABLE CONSTRAINT off",
    """CREATE TABLE orders (
        id NUMBER(9) DEFAULT order_seq.NEXTVAL CONSTRAINT orders_pk PRIMARY KEY,
        customer NUMBER NOT NULL, code VARCHAR2(5), total NUMBER(8, 2),
        CONSTRAINT placed_by FOREIGN KEY (customer) REFERENCES customers ON DELETE CASCADE
            DEFERRABLE INITIALLY DEFERRED,
        CONSTRAINT coded UNIQUE (customer, code))""",
    "CREATE UNIQUE INDEX live_email ON customers (CASE WHEN state = 'live' THEN UPPER(email) END)",
    "CREATE INDEX by_total ON orders (total DESC, code)",
    "COMMENT ON TABLE orders IS 'What''s sold'",
    "COMMENT ON COLUMN orders.total IS 'In euros'",
    "CREATE VIEW totals AS SELECT SUM(total) AS total FROM orders",
    "CREATE TRIGGER touched BEFORE UPDATE ON orders FOR EACH ROW BEGIN :NEW.code := 'x'; END;",
    "INSERT INTO customers (id, email, token) VALUES (5, 'first', '01')",
    "INSERT INTO orders (customer, total) VALUES (5, -1)",
    "ALTER TABLE orders ADD CONSTRAINT positive CHECK (total > 0) ENABLE NOVALIDATE",
    "ALTER TABLE orders ADD CONSTRAINT modest CHECK (total < 100) ENABLE NOVALIDATE",
]


def test_a_shop_moves(new_pair, schema):
    pair = new_pair("oracle", "postgres")
    pair.source.run(*SHOP)
    pair.install("customers", "orders", defaults={"copy_indexes": True})
    outcome, owner = schema(pair), pair.source.schema
    assert {title.replace(f"{owner}.", "") for title in outcome.left} == {
        "GENERATED ALWAYS N of CUSTOMERS",
        "default of CUSTOMERS.TOKEN",
        "ON NULL of column TOKEN of CUSTOMERS",
        "constraint OFF of CUSTOMERS",
        "check POSITIVE of ORDERS",
        "view TOTALS",
        "trigger TOUCHED of ORDERS",
    }, outcome.out
    assert "ora2pg" in outcome.left[f"view {owner}.TOTALS"]
    assert ":NEW.code := 'x'" in outcome.out
    made = dict(pair.target.run("SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint"))
    assert made["orders_pk"] == "PRIMARY KEY (id)"
    assert made["placed_by"].endswith("ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED")
    assert made["modest"].endswith("NOT VALID")
    indexes = dict(pair.target.run("SELECT indexname, indexdef FROM pg_indexes"))
    assert indexes["by_total"].endswith("(total DESC, code)")
    assert len([sql for sql in indexes.values() if " public.orders " in sql]) == 3
    assert pair.target.run("SELECT col_description('orders'::regclass, 4)") == [("In euros",)]
    numbered = "INSERT INTO customers (id, email, token) VALUES (9, 'z', '') RETURNING n"
    assert pair.target.run(numbered) == [(5,)]

    def takes(table, columns, *rows):
        try:
            with pair.target.connect() as connection, connection.transaction(force_rollback=True):
                connection.execute(f"INSERT INTO {table} ({columns}) VALUES {', '.join(rows)}")
        except psycopg.errors.UniqueViolation:
            return False
        return True

    # As Oracle's reference says. The emulator lets every row with a NULL pass.
    columns = "id, token, email, a, b"
    assert takes("customers", columns, "(1, '', 'a', NULL, NULL)", "(2, '', 'b', NULL, NULL)")
    assert not takes("customers", columns, "(1, '', 'a', 1, NULL)", "(2, '', 'b', 1, NULL)")
    assert not takes("orders", "id, customer, code", "(1, 5, NULL)")
    columns = "id, token, email, state"
    assert takes("customers", columns, "(1, '', 'a', 'live')", "(2, '', 'A', 'old')")
    assert not takes("customers", columns, "(1, '', 'a', 'live')", "(2, '', 'A', 'live')")

    pair.source.run("DELETE FROM customers")
    pair.drain()
    assert pair.target.rows("orders") == []


@emulator_only
def test_sysdate_needs_the_hosts_zone(new_pair, schema):
    """The emulator's host is in UTC, and so is Iceland all year."""
    pair = new_pair("oracle", "postgres")
    pair.source.run(
        "CREATE TABLE t (id NUMBER PRIMARY KEY, made DATE DEFAULT SYSDATE,"
        " at TIMESTAMP WITH TIME ZONE DEFAULT SYSTIMESTAMP)"
    )
    pair.install("t", timezone="Asia/Tokyo")
    (leftover,) = plan_schema(pair.link).leftovers
    assert "Set `timezone` to the host's zone" in leftover.why
    pair.configure("t", timezone="Atlantic/Reykjavik")
    assert schema(pair).left == {}
    pair.target.run("SET TimeZone = 'Asia/Tokyo'", "INSERT INTO t (id) VALUES (1)")
    ((_, made, at),) = pair.target.rows("t")
    assert timedelta(0) <= at - made.replace(tzinfo=UTC) < timedelta(seconds=1)
    assert abs(at - datetime.now(UTC)) < timedelta(minutes=1)


def test_grants_on_tables_and_sequences_are_listed(new_pair, schema):
    pair = new_pair("oracle", "postgres")
    pair.source.run(
        "CREATE TABLE t (id NUMBER(9) PRIMARY KEY)",
        "CREATE SEQUENCE s",
        "GRANT SELECT, INSERT ON t TO PUBLIC",
        "GRANT SELECT ON s TO PUBLIC",
    )
    pair.install("t")
    outcome, owner = schema(pair), pair.source.schema
    assert outcome.left.keys() == {f"grants on {owner}.T", f"grants on sequence {owner}.S"}
    assert "INSERT, SELECT to PUBLIC" in outcome.out
