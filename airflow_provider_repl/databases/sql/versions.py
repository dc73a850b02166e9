"""The query of a history's versions, in SQL that every target takes.

A snapshot is read while the application writes. So it says nothing of a key whose next change it
may have seen, which is one up to the order that its `copied` row has in `repl_transaction`.
"""

from airflow_provider_repl.databases.sql.statements import Statements
from airflow_provider_repl.model.versions import VALIDITY, Versions


def versions_query(sql: Statements, versions: Versions) -> str:
    session, history = sql.session, sql.live
    key = session.listed(versions.key)
    # Our own columns are in the letter case that the target gives to unquoted names.
    ours = f"1 = 1{_same_origin(sql)}"
    by_key = f"OVER (PARTITION BY {key} ORDER BY repl_order)"

    # Each snapshot, and the one before it.
    snapshots = f"""
        SELECT repl_order AS repl_first, MIN(repl_changed_at) AS repl_taken_at,
            COALESCE(MAX(CAST(repl_transaction AS DECIMAL(20))), repl_order) AS repl_last,
            COALESCE(LAG(repl_order) OVER (ORDER BY repl_order), -1) AS repl_earlier
        FROM {history} WHERE {ours} AND repl_operation IN ('snapshot', 'copied')
        GROUP BY repl_order"""
    images = f"""
        SELECT {key}, repl_change, repl_order, repl_operation, repl_transaction, repl_changed_at,
            LEAD(repl_order) {by_key} AS repl_next_order
        FROM {history} WHERE {ours} AND repl_operation <> 'copied'"""
    # What is known of each key, with what followed. An update is a `before`, then an `after`.
    at = "COALESCE(repl_taken_at, repl_changed_at)"
    events = f"""
        SELECT {key}, repl_change, repl_order, repl_operation, {at} AS repl_from,
            LEAD(repl_order) {by_key} AS repl_next_order,
            CASE WHEN LEAD(repl_operation) {by_key} = 'snapshot' THEN 1
                WHEN LEAD(repl_operation) {by_key} = 'before'
                    AND LEAD(repl_operation, 2) {by_key} = 'after'
                    AND LEAD(repl_transaction) {by_key} = LEAD(repl_transaction, 2) {by_key} THEN 2
                ELSE 0 END AS repl_followed,
            LEAD({at}) {by_key} AS repl_next_at, LEAD({at}, 2) {by_key} AS repl_later_at
        FROM ({images}) i LEFT JOIN ({snapshots}) c ON repl_first = repl_order
        WHERE repl_last IS NULL OR repl_next_order IS NULL OR repl_next_order > repl_last"""
    # A row lasts until its next event, or until a snapshot that lacks it.
    spans = f"""
        SELECT {key}, repl_change, repl_order, repl_from,
            COALESCE(repl_taken_at,
                CASE repl_followed WHEN 2 THEN repl_later_at ELSE repl_next_at END) AS repl_to,
            LAG(CASE WHEN repl_first IS NULL AND repl_followed > 0 THEN repl_change END) {by_key}
                AS repl_previous
        FROM ({events}) e LEFT JOIN ({snapshots}) c
            ON repl_earlier <= repl_order AND repl_order < repl_first
            AND (repl_next_order IS NULL OR repl_next_order > repl_last)
        WHERE repl_operation IN ('insert', 'after', 'snapshot')"""
    # One that directly follows another with the same values belongs to that one's version.
    numbered = f"""
        SELECT {session.listed(versions.key, "p")}, p.repl_change, p.repl_from, p.repl_to,
            SUM(CASE WHEN t.repl_change IS NULL OR {sql.differs(versions.values)} THEN 1 ELSE 0 END)
                OVER (PARTITION BY {session.listed(versions.key, "p")} ORDER BY p.repl_order)
                AS repl_version
        FROM ({spans}) p JOIN {history} s ON s.repl_change = p.repl_change{_same_origin(sql, "s")}
        LEFT JOIN {history} t ON t.repl_change = p.repl_previous{_same_origin(sql, "t")}"""
    merged = f"""
        SELECT {key}, MIN(repl_change) AS repl_change, MIN(repl_from) AS repl_from,
            CASE WHEN COUNT(repl_to) = COUNT(*) THEN MAX(repl_to) END AS repl_to
        FROM ({numbered}) n GROUP BY {key}, repl_version"""
    # Taken from `v`, a condition on the key narrows every step above.
    shown = (session.reference(c, "v" if c in versions.key else "h") for c in versions.shown)
    valid_from, valid_to = VALIDITY
    return f"""
        SELECT v.repl_from AS {valid_from}, v.repl_to AS {valid_to}, {", ".join(shown)}
        FROM ({merged}) v
        JOIN {history} h ON h.repl_change = v.repl_change{_same_origin(sql, "h")}"""


def _same_origin(sql: Statements, alias: str = "") -> str:
    session = sql.session
    return "".join(
        f" AND {session.reference(column, alias)} = {session.syntax.text(value)}"
        for column, value in sql.mapping.origin
    )
