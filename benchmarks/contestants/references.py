"""The bounds: the fastest that rows can move at all, and the naive way to move them."""

import psycopg
from psycopg import pq

from benchmarks.bench import BenchError, Pair, sql
from benchmarks.contestants.base import Contestant, Kind

BATCH_BYTES = 1 << 16


def pipe_copy(pair: Pair, where: str = "true", into: str = "orders") -> None:
    """Stream orders into a table of the target's as binary COPY, without parsing them.

    It reads through libpq and writes in blocks: row by row, Python would be the bottleneck.
    """
    with psycopg.connect(pair.source) as source, psycopg.connect(pair.target) as target:
        reader = source.pgconn
        reader.exec_(
            f"COPY (SELECT * FROM orders WHERE {where}) TO STDOUT (FORMAT binary)".encode()
        )
        with target.cursor().copy(f"COPY {into} FROM STDIN (FORMAT binary)") as sink:
            block = bytearray()
            while (row := reader.get_copy_data(0))[0] > 0:
                block += row[1]
                if len(block) >= BATCH_BYTES:
                    sink.write(block)
                    block = bytearray()
            sink.write(block)
            while (result := reader.get_result()) is not None:
                if result.status != pq.ExecStatus.COMMAND_OK:
                    raise BenchError(result.get_error_message())


class PlainCopy(Contestant):
    """The inserted and updated rows, copied into an empty table."""

    name = "copy"
    kind = Kind.REFERENCE
    captures = False
    delivers = "status <> 'open'"

    def install(self) -> None:
        pass

    def deliver(self) -> None:
        pipe_copy(self.pair, self.delivers)


class Staged(Contestant):
    """The target's share alone: one transaction over changes that are already there."""

    name = "staged"
    kind = Kind.REFERENCE

    APPLY = """
        DELETE FROM orders USING gone WHERE orders.id = gone.id;
        MERGE INTO orders t USING changed s ON t.id = s.id
        WHEN MATCHED THEN UPDATE SET customer_id = s.customer_id, status = s.status,
            amount = s.amount, placed_at = s.placed_at, note = s.note
        WHEN NOT MATCHED THEN
            INSERT VALUES (s.id, s.customer_id, s.status, s.amount, s.placed_at, s.note)"""

    def install(self) -> None:
        pipe_copy(self.pair)

    def prepare(self) -> None:
        sql(self.pair.target, "CREATE UNLOGGED TABLE latest (LIKE orders)")
        pipe_copy(self.pair, into="latest")
        sql(
            self.pair.target,
            "CREATE UNLOGGED TABLE changed AS TABLE latest EXCEPT TABLE orders ORDER BY id",
            "CREATE UNLOGGED TABLE gone AS SELECT id FROM orders EXCEPT SELECT id FROM latest",
        )

    def deliver(self) -> None:
        sql(self.pair.target, "SET jit = off; SET work_mem = '64MB'", self.APPLY)


class RowByRow(Contestant):
    """Logs whole rows, then applies and commits them one at a time."""

    name = "row-by-row"
    kind = Kind.REFERENCE
    share = 1 / 20

    CAPTURE = """
        CREATE TABLE orders_log (seq bigserial PRIMARY KEY, op text, LIKE orders);
        CREATE FUNCTION log_row() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            IF TG_OP = 'DELETE' THEN
                INSERT INTO orders_log VALUES (DEFAULT, TG_OP, OLD.*);
            ELSE
                INSERT INTO orders_log VALUES (DEFAULT, TG_OP, NEW.*);
            END IF;
            RETURN NULL;
        END $$;
        CREATE TRIGGER log_row AFTER INSERT OR UPDATE OR DELETE ON orders
            FOR EACH ROW EXECUTE FUNCTION log_row()"""
    INSERT = "INSERT INTO orders VALUES (%s, %s, %s, %s, %s, %s)"
    UPDATE = """
        UPDATE orders SET (customer_id, status, amount, placed_at, note) = (%s, %s, %s, %s, %s)
        WHERE id = %s"""

    def install(self) -> None:
        sql(self.pair.source, self.CAPTURE)
        pipe_copy(self.pair)

    def deliver(self) -> None:
        with (
            psycopg.connect(self.pair.source) as source,
            psycopg.connect(self.pair.target, autocommit=True) as target,
        ):
            for _, op, key, *values in source.execute("SELECT * FROM orders_log ORDER BY seq"):
                if op == "INSERT":
                    target.execute(self.INSERT, [key, *values])
                elif op == "UPDATE":
                    target.execute(self.UPDATE, [*values, key])
                else:
                    target.execute("DELETE FROM orders WHERE id = %s", [key])
            source.execute("DELETE FROM orders_log")


class BareTrigger(Contestant):
    """The least that a trigger can cost: one INSERT of the new key into a log like ours.

    It misses deletes and changed keys, and fails the write if anything is wrong with its log.
    """

    name = "bare-trigger"
    kind = Kind.REFERENCE

    CAPTURE = """
        CREATE TABLE orders_log (txid xid8 NOT NULL DEFAULT pg_current_xact_id(),
            logged_at timestamptz NOT NULL DEFAULT clock_timestamp(), k1 text);
        CREATE FUNCTION log_key() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            INSERT INTO orders_log (k1) VALUES (NEW.id);
            RETURN NULL;
        END $$;
        CREATE TRIGGER log_key AFTER INSERT OR UPDATE OR DELETE ON orders
            FOR EACH ROW EXECUTE FUNCTION log_key()"""

    def install(self) -> None:
        sql(self.pair.source, self.CAPTURE)
        pipe_copy(self.pair)

    def deliver(self) -> None:
        raise BenchError(f"{self.name} delivers nothing. It is for `write-cost`.")
