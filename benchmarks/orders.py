"""The table that most benchmarks use, and the changes made to it."""

from dataclasses import dataclass

from benchmarks.bench import sql

COLUMNS = """id bigint, customer_id int, status varchar(16), amount numeric(12, 2),
    placed_at timestamp, note varchar(200)"""
STATEMENT_ROWS = 1_000
BLOCK_ROWS = 10 * STATEMENT_ROWS


def create_orders(conninfo: str, rows: int = 0, table: str = "orders") -> None:
    sql(
        conninfo,
        f"CREATE TABLE {table} ({COLUMNS})",
        insert_orders(1, rows, "open", table),
        f"ALTER TABLE {table} ADD PRIMARY KEY (id)",
        f"VACUUM ANALYZE {table}",
    )


def insert_orders(first: int, last: int, status: str, table: str = "orders") -> str:
    return f"""
        INSERT INTO {table}
        SELECT g, g * 7919 % 50000, '{status}', g * 104729 % 100000 / 100.0,
               timestamp '2024-01-01' + g * interval '1 second',
               left(md5('a' || g) || ' ' || md5('b' || g) || ' ' || md5('c' || g), 80)
        FROM generate_series({first}::bigint, {last}) g"""


def update_orders(condition: str, table: str = "orders") -> str:
    return f"UPDATE {table} SET status = 'paid', amount = amount + 1 WHERE {condition}"


def single_row_updates(rows: int) -> str:
    """A script for pgbench."""
    return f"\\set id random(1, {rows})\n{update_orders('id = :id')};\n"


def single_row_inserts() -> str:
    """A script for pgbench, whose clients need not agree on the next id."""
    row = ":id, 1, 'new', 1, '2024-01-01', repeat('x', 80)"
    return f"\\set id random({10**12}, {10**18})\nINSERT INTO orders VALUES ({row});\n"


@dataclass(frozen=True)
class Workload:
    """Changes to a table that starts with `rows` orders. Each statement is a transaction.

    :param last_changed: a condition that matches the rows changed last
    """

    rows: int
    changes: int
    statements: list[str]
    last_changed: str


def mixed(changes: int) -> Workload:
    """Each row changes once: 40% are inserts, 50% updates and 10% deletes."""
    rows = max(1, changes // BLOCK_ROWS) * BLOCK_ROWS
    statements = []
    newest = rows
    for first in range(1, rows, BLOCK_ROWS):
        for _ in range(4):
            statements.append(insert_orders(newest + 1, newest + STATEMENT_ROWS, "new"))
            newest += STATEMENT_ROWS
        *updated, deleted = (
            f"id = ANY (ARRAY(SELECT generate_series({start}, {first + BLOCK_ROWS - 1}, 10)))"
            for start in range(first, first + 6)
        )
        statements += [*map(update_orders, updated), f"DELETE FROM orders WHERE {deleted}"]
    return Workload(rows, rows, statements, f"id IN ({newest}, {rows - 5}, {rows - 4})")


def hot(changes: int) -> Workload:
    """Each row is updated ten times."""
    rows = max(1, changes // BLOCK_ROWS) * STATEMENT_ROWS
    one_round = [
        update_orders(f"id BETWEEN {first} AND {first + STATEMENT_ROWS - 1}")
        for first in range(1, rows, STATEMENT_ROWS)
    ]
    return Workload(rows, 10 * rows, 10 * one_round, f"id = {rows}")
