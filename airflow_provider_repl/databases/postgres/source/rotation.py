"""Lets a log shrink after a backlog, though writers never leave it alone.

A log has no index, which would slow every write, so a drain reads all its pages. VACUUM gives empty
pages back only at a moment when no transaction is using the table, and a busy log has none.

So a log is two tables, and a sequence tells the triggers which one to write. When that one has
grown, we turn to the other, and the first comes to rest. Both are always read, and only VACUUM
shrinks them. So no row is lost whenever we turn, and whatever a late writer has seen.
"""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

from airflow_provider_repl.databases.postgres.session import PostgresSession
from airflow_provider_repl.errors import PermanentError, TransientError
from airflow_provider_repl.model.capture import Capture

if TYPE_CHECKING:
    from airflow_provider_repl.databases.postgres.source import PostgresSource

log = logging.getLogger(__name__)

GROWN_BYTES = 1 << 20

_SIZES = """
    SELECT pg_relation_size(written) AS written, pg_relation_size(resting) AS resting,
        CASE WHEN on_second THEN 'log' ELSE 'second' END AS resting_role
    FROM (SELECT coalesce(pg_sequence_last_value(oid) = 1, false) FROM pg_class
          WHERE oid = to_regclass(:switch) AND has_sequence_privilege(to_regclass(:switch), 'USAGE')
    ) AS switch(on_second), LATERAL (
        SELECT to_regclass(CASE WHEN on_second THEN :second ELSE :log END),
            to_regclass(CASE WHEN on_second THEN :log ELSE :second END)) AS tables(written, resting)
    WHERE written IS NOT NULL AND resting IS NOT NULL"""

# A subscriber that has the first table may lack the second.
_TURN = """
    SELECT nextval(CAST(:switch AS regclass)) WHERE NOT EXISTS (
        SELECT FROM pg_publication_tables WHERE schemaname = :schema AND tablename = :name)"""

# If anyone is using the table, VACUUM would wait five seconds for its chance.
_MAY_VACUUM = """
    SELECT pg_has_role(relowner, 'USAGE') AND NOT EXISTS (
        SELECT FROM pg_locks JOIN pg_database d ON d.oid = database
        WHERE relation = c.oid AND datname = current_database()
    ) AND NOT EXISTS (
        SELECT FROM pg_options_to_table(reloptions)
        WHERE CASE option_name WHEN 'vacuum_truncate' THEN NOT option_value::boolean END)
    FROM pg_class c WHERE oid = to_regclass(:table)"""


def rotate(source: "PostgresSource", captures: Sequence[Capture]) -> None:
    """Take the next step for each log. Call it outside any transaction."""
    try:
        tables = [capture.table for capture in captures]
        measured = source.session.catalog.about_each(tables, _SIZES, source.names_of)
        for capture, rows in zip(captures, measured, strict=True):
            names = source.names(capture)
            for sizes in rows:  # none for a log of format 1
                if sizes.written > max(GROWN_BYTES, 2 * sizes.resting):
                    second = source.object_name(capture.id, "lg2")
                    source.session.execute(
                        _TURN, names | {"schema": second.schema, "name": second.name}
                    )
                elif sizes.resting > GROWN_BYTES // 8:
                    _vacuum(source.session, names[sizes.resting_role])
    except (PermanentError, TransientError) as error:
        log.warning("The changes are delivered, but their log may not shrink: %s", error)


def _vacuum(session: PostgresSession, table: str) -> None:
    """Autovacuum does the same a little later, where our account may not."""
    if not session.scalar(_MAY_VACUUM, {"table": table}):
        return
    driver = session.driver
    only = "ONLY" if driver.info.server_version >= 180_000 else ""
    with session.errors():
        driver.execute(f"VACUUM (SKIP_LOCKED) {only} {table}")
