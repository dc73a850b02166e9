"""Finds in the catalog what the triggers cannot see."""

import json
from collections.abc import Container
from typing import TYPE_CHECKING, Any

from airflow_provider_repl.databases.postgres.giving_way import scanning
from airflow_provider_repl.databases.postgres.session import PostgresSession
from airflow_provider_repl.databases.postgres.source.advice import on_hypertable
from airflow_provider_repl.databases.postgres.source.bounds import bounds
from airflow_provider_repl.databases.postgres.source.capture import (
    FUNCTION_VERSION,
    by_statement,
    triggers,
)
from airflow_provider_repl.databases.postgres.source.hazards import MAY_LOG, on_rights
from airflow_provider_repl.databases.postgres.types import numbered_labels
from airflow_provider_repl.databases.source import Inspector
from airflow_provider_repl.databases.sql.source import SourcePart
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.advice import refuse
from airflow_provider_repl.model.capture import Capture
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.model.facts import Fact, Facts, split

if TYPE_CHECKING:
    from airflow_provider_repl.databases.postgres.source import PostgresSource

_BLIND = (
    "a write could not be logged, as a column or the log was dropped, renamed or retyped, "
    "or the triggers lacked a right"
)
_RENAMED = "the table was written while a column of its trigger was dropped, renamed or retyped"

# A catalog row's xmin changes with every update, so it shows a trigger that was off for a while.
# ALTER TYPE renews a column's row and its default; VACUUM FULL can renew the row alone.
# A log made by format 1 has no trigger of its own, so only its new file shows a TRUNCATE.
# Attaching a table as a partition renews the row of every column.
# A new owner renews the row of a table's type, which a GRANT does not. flag.sql explains `armed`.
_FACTS = f"""
    WITH RECURSIVE tree AS (
        SELECT oid, relkind, relfilenode, relpersistence, true AS root
        FROM pg_class WHERE oid = to_regclass(:table)
        UNION ALL
        SELECT c.oid, c.relkind, c.relfilenode, c.relpersistence, false
        FROM tree JOIN pg_inherits ON inhparent = tree.oid JOIN pg_class c ON c.oid = inhrelid
        WHERE tree.relkind = 'p' AND NOT inhdetachpending)
    SELECT tree.oid, root, relfilenode, triggers.*, fun.*,
        CASE WHEN root THEN
            (SELECT md5(string_agg(coalesce(d.oid::text, a.xmin::text), ' ' ORDER BY attnum))
             FROM pg_attribute a LEFT JOIN pg_attrdef d ON (adrelid, adnum) = (attrelid, attnum)
             WHERE attrelid = tree.oid AND attnum > 0) END AS attributes,
        CASE WHEN root THEN
            (SELECT string_agg(attnum || '@' || xmin, ' ' ORDER BY attnum) FROM pg_attribute
             WHERE attrelid = tree.oid AND attnum > 0 AND NOT attisdropped) END AS columns,
        CASE WHEN root THEN {MAY_LOG} END AS may_log,
        CASE WHEN root THEN
            concat_ws(' ', /* server */,
                      (SELECT pg_postmaster_start_time() FROM tree  -- a crash empties them
                       WHERE relpersistence = 'u' LIMIT 1)) END AS server,
        (SELECT jsonb_object_agg(attname, d.oid::text)
         FROM pg_attribute JOIN pg_attrdef d ON (adrelid, adnum) = (attrelid, attnum)
         WHERE attrelid = tree.oid AND attgenerated::text = CASE WHEN root THEN 'v' ELSE 's' END
        ) AS expressions,
        ARRAY(SELECT coalesce(guard.oid || '@' || guard.xmin, relfilenode::text)
              FROM pg_class own LEFT JOIN pg_trigger guard
                  ON tgrelid = own.oid AND tgfoid = to_regproc(:function) AND tgenabled = 'A'
              WHERE own.oid IN (to_regclass(:log), to_regclass(:kept), to_regclass(:gaps))
                  AND own.relpersistence = 'p'
              ORDER BY relname) AS log_files,
        (SELECT guard.oid || '@' || guard.xmin || ' ' || link.xmin
         FROM pg_inherits link JOIN pg_class own ON own.oid = inhrelid JOIN pg_trigger guard
             ON tgrelid = own.oid AND tgfoid = to_regproc(:function) AND tgenabled = 'A'
         WHERE inhrelid = to_regclass(:second) AND inhparent = to_regclass(:log)
             AND own.relpersistence = 'p' AND to_regclass(:switch) IS NOT NULL) AS second_log
    FROM tree LEFT JOIN (
        SELECT {FUNCTION_VERSION} AS function, prosecdef,
            (SELECT pg_sequence_last_value(oid) IS NOT NULL FROM pg_class
             WHERE oid = to_regclass(:flag) AND has_table_privilege(oid, 'SELECT')) AS flagged,
            NOT has_flag OR to_regclass(:flag) IS NOT NULL AND unrestricted OR EXISTS (
                SELECT FROM pg_class c, aclexplode(relacl) WHERE c.oid = to_regclass(:flag)
                    AND grantee = proowner AND privilege_type = 'USAGE' AND is_grantable) AS armed,
            has_flag, (SELECT xmin::text FROM pg_type WHERE oid = to_regtype(:gaps)
                       AND has_flag AND NOT unrestricted) AS log_owner
        FROM pg_proc, LATERAL (
            SELECT rolsuper AS unrestricted, prosrc LIKE '%nextval(oid)%' AS has_flag
            FROM pg_roles r WHERE r.oid = proowner) AS traits
        WHERE oid = to_regproc(:function)) AS fun ON true, LATERAL (
        SELECT coalesce(string_agg(oid || '@' || xmin, ' ' ORDER BY oid), '') AS versions,
            coalesce(jsonb_object_agg(right(tgname, 3), tgenabled), '{{}}') AS enabled
        FROM pg_trigger WHERE tgrelid = tree.oid AND tgfoid = to_regproc(:function)) AS triggers
    ORDER BY root DESC, tree.oid"""


def inspect(source: "PostgresSource", extract: Extract) -> tuple[Facts, str | None]:
    session, names = source.session, source.names(extract)
    query = _FACTS.replace("/* server */", source.server.identity)
    root, *partitions = source.about(extract.table, query)
    if len(root.log_files) < 3 or (root.has_flag and not root.second_log):
        return {}, "its log table is missing or unlogged"
    if root.may_log is False:
        refuse(extract.table, on_rights(source, extract.table))
    causes = source.read(
        extract.table,
        """SELECT cause, count(*), max(xmin::text::bigint) FILTER (WHERE cause = 'log')
            FROM {gaps} GROUP BY cause""",
    )
    noted = {cause: count for cause, count, _ in causes}
    # Not their number, as the table that holds them may be the one that was truncated.
    log_truncations = [str(latest) for _, _, latest in causes if latest]
    storage = [f"{each.oid}:{each.relfilenode}" for each in (root, *partitions)]
    facts: Facts = {
        Fact.SERVER: root.server,
        Fact.TABLE: str(root.oid),
        Fact.TRUNCATIONS: str(noted.get("truncate", 0)),
        Fact.TRIGGERS: f"{root.versions} {root.function}",
        Fact.LOG: " ".join([*root.log_files, *log_truncations]),
        Fact.STORAGE: " ".join([root.attributes, *storage]),
    }
    # A new expression rewrites no row of a virtual column.
    facts |= {Fact.EXPRESSION.about(name): oid for name, oid in (root.expressions or {}).items()}
    if root.second_log:
        facts[Fact.LOG.about("second")] = root.second_log
    if root.log_owner:
        facts[Fact.LOG_OWNER] = root.log_owner
    if by_statement(extract):
        facts[Fact.COLUMNS] = root.columns
    for each in partitions:
        # One that came after the install shows a TRUNCATE only by its new file.
        file = "" if each.enabled.get("trn") == "A" else f" {each.relfilenode}"
        facts[Fact.PARTITION.about(each.oid)] = each.versions + file
        # Its own new expression rewrites it, which would pass for a VACUUM FULL.
        for name, oid in (each.expressions or {}).items():
            facts[Fact.EXPRESSION.about(f"{name} of partition {each.oid}")] = oid
    if root.enabled != triggers(extract) or any(p.enabled.get("row") != "A" for p in partitions):
        return facts, "its triggers are missing or disabled"
    defect = _missed(root, noted)
    if not defect and root.has_flag and root.flagged is None:
        account = session.scalar("SELECT quote_ident(current_user)")
        grant = f"GRANT SELECT ON {names['flag']} TO {account};"
        raise PermanentError(f"This account cannot see whether writes were missed. Run: {grant}")
    return facts, defect


def _missed(root: Any, noted: Container[str]) -> str | None:
    """Say why triggers that are on may not have logged every write as they should."""
    if "unlogged" in noted or root.flagged:
        return _BLIND
    if not (root.armed and root.prosecdef):
        return "its triggers lost some of their rights, and may have missed writes"
    return _RENAMED if "renamed" in noted else None


def labels(extract: Extract) -> Facts:
    """A label that is renamed changes every row that has it."""
    found = {oid: label for c in extract.columns for oid, label in numbered_labels(c.type)}
    return {Fact.LABELS: json.dumps(found, sort_keys=True)} if found else {}


def is_harmless(fact: str, before: str | None, now: str | None) -> bool:
    if split(fact)[0] is Fact.LOG:
        return before is None  # format 1 did not record it
    if split(fact)[0] in (Fact.LOG_OWNER, Fact.EXPRESSION):
        return None in (before, now)
    if fact == Fact.LABELS:
        return _agree(json.loads(before or "{}"), json.loads(now or "{}"))
    if fact == Fact.COLUMNS:
        return not set((before or "").split()).isdisjoint((now or "").split())
    return fact == Fact.STORAGE and _only_vacuumed(before or "", now or "")


def _agree(old: dict[str, str], new: dict[str, str]) -> bool:
    return all(old[oid] == new[oid] for oid in old.keys() & new.keys())


def _only_vacuumed(before: str, now: str) -> bool:
    """New storage changes no value unless the columns changed too, as by ALTER TYPE ... USING."""
    (old_columns, *old_files), (columns, *files) = before.split(), now.split()
    old, new = (dict(file.split(":") for file in each) for each in (old_files, files))
    return old_columns == columns or _agree(old, new)


class PostgresInspector(SourcePart, Inspector):
    """Compares the catalog's facts from one drain to the next."""

    source: "PostgresSource"
    session: PostgresSession

    def inspect(self, extract: Extract) -> tuple[Facts, str | None]:
        if extract.relation.has_heirs:
            refuse(extract.table, on_hypertable(self.session, extract.table))
        facts, defect = inspect(self.source, extract)
        if extract.relation.partitioned:
            facts |= bounds(self.session, extract.relation)
        return facts | labels(extract), defect

    def missed_writes(self, capture: Capture) -> bool:
        gaps, flag = (self.source.own(capture.id, suffix) for suffix in ("gap", "flg"))
        missed = f"""
            SELECT pg_sequence_last_value(to_regclass(:flag)) IS NOT NULL
                OR EXISTS (SELECT FROM {gaps} WHERE cause = 'unlogged')"""
        return bool(self.session.scalar(missed, {"flag": flag}))

    def _is_harmless(self, extract: Extract, fact: str, old: str | None, new: str | None) -> bool:
        kind, subject = split(fact)
        if kind is Fact.PARTITION and old is None:
            return self._all_logged(extract, int(subject))
        return is_harmless(fact, old, new)

    def _partitions_behind(self, gap: str, before: Facts, after: Facts) -> list[str] | None:
        if gap != Fact.TRUNCATIONS:
            return super()._partitions_behind(gap, before, after)
        # The trigger notes only that something was truncated, but that has got a new file.
        old, new = (set(facts[Fact.STORAGE].split()[2:]) for facts in (before, after))
        return [Fact.PARTITION.about(file.split(":")[0]) for file in old ^ new] or None

    def _all_logged(self, extract: Extract, partition: int) -> bool:
        """A new partition is no gap if it was empty when it came: then the log has all its rows."""
        bounds = self.session.scalar(f"SELECT pg_get_partition_constraintdef({partition})")
        unlogged = self.source.queries(extract).unlogged_row(bounds or "true")
        with scanning(self.session):
            return not self.session.rows(unlogged)
