"""Takes the views of a column away while its type changes, and makes them again as they were."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from graphlib import CycleError, TopologicalSorter
from typing import Any

from airflow_provider_repl.databases.postgres.catalog import COLUMN_OPTIONS
from airflow_provider_repl.databases.postgres.session import SPELLING, PostgresSession
from airflow_provider_repl.errors import PermanentError, cause_and_remedy
from airflow_provider_repl.model.catalog import Name

# The views that use a column, in its table or a partition, and the views of those views.
_VIEWS = """
    WITH RECURSIVE tables(oid) AS (
        SELECT CAST(to_regclass(:table) AS oid)
        UNION SELECT inhrelid FROM tables JOIN pg_inherits ON inhparent = oid),
    uses AS NOT MATERIALIZED (
        SELECT ev_class AS reader, refobjid, refobjsubid, rulename = '_RETURN' AS in_query
        FROM pg_depend JOIN pg_rewrite r ON (classid, objid) = (r.tableoid, r.oid)
        JOIN pg_class c ON c.oid = ev_class AND relkind IN ('v', 'm')
        WHERE refclassid = c.tableoid AND refobjid <> ev_class),
    views(oid) AS (
        SELECT reader FROM tables JOIN pg_attribute ON attrelid = oid AND attname = :column
        JOIN uses ON (refobjid, refobjsubid) = (attrelid, attnum)
        UNION SELECT reader FROM views JOIN uses ON refobjid = oid)
    SELECT oid, type AS kind, identity AS name, relispopulated AND relkind = 'm' AS has_rows,
        CAST(CAST(relowner AS regrole) AS text) AS owner, pg_has_role(relowner, 'USAGE') AS is_ours,
        ARRAY(SELECT refobjid FROM uses WHERE reader = oid AND in_query) AS reads
    FROM views JOIN pg_class c USING (oid), pg_identify_object(c.tableoid, oid, 0)
    ORDER BY identity"""

_CREATION = """
    SELECT concat('CREATE ', type, ' ', identity,
        (SELECT ' USING ' || quote_ident(amname) FROM pg_am WHERE oid = c.relam),
        (SELECT ' WITH (' || string_agg(format('%s%I = %L', prefix, option_name, option_value), ', ') || ')'
         FROM (SELECT '', c.reloptions
               UNION ALL SELECT 'toast.', reloptions FROM pg_class WHERE oid = c.reltoastrelid
         ) AS options(prefix, list), pg_options_to_table(list)),
        (SELECT ' TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = c.reltablespace),
        ' AS ', rtrim(pg_get_viewdef(c.oid), ';'), CASE relkind WHEN 'm' THEN ' WITH NO DATA' END)
    FROM pg_class c, pg_identify_object(c.tableoid, c.oid, 0) WHERE c.oid = :view"""  # noqa: E501

# All else that DROP takes with a view, as statements. One that is NULL cannot be made again.
_BELONGINGS = f"""
    WITH parts AS (
        SELECT DISTINCT classid, objid FROM pg_depend
        WHERE refclassid = CAST('pg_class' AS regclass) AND refobjid = :view AND deptype = 'a'),
    objects AS (
        SELECT classid, objid FROM parts
        UNION SELECT tableoid, oid FROM pg_class WHERE oid = :view),
    columns AS (
        SELECT a.*, typstorage,
            format('ALTER TABLE %s ALTER %I ', CAST(attrelid AS regclass), attname) AS altering
        FROM pg_attribute a JOIN pg_type t ON t.oid = atttypid
        WHERE attrelid = :view AND attnum > 0),
    notes(head, classid, objid, objsubid, text) AS (
        SELECT 'COMMENT', classoid, objoid, objsubid, description FROM pg_description
        UNION ALL SELECT 'SECURITY LABEL FOR ' || quote_ident(provider), classoid, objoid, objsubid, label
        FROM pg_seclabel)
    SELECT 1 AS step, pg_describe_object(classid, objid, 0) AS what, CASE type
        WHEN 'trigger' THEN pg_get_triggerdef(objid)
        WHEN 'rule' THEN pg_get_ruledef(objid)
        WHEN 'default value' THEN (
            SELECT altering || 'SET DEFAULT ' || pg_get_expr(adbin, adrelid)
            FROM pg_attrdef JOIN columns ON attnum = adnum WHERE oid = objid)
        WHEN 'statistics object' THEN (
            SELECT format('%s; ALTER STATISTICS %s OWNER TO %s',
                pg_get_statisticsobjdef(oid), identity, CAST(stxowner AS regrole))
            FROM pg_statistic_ext WHERE oid = objid)
        WHEN 'index' THEN (
            SELECT concat_ws('; ', pg_get_indexdef(objid),
                'ALTER INDEX ' || identity || ' SET TABLESPACE ' || quote_ident(spcname),
                CASE WHEN indisclustered THEN
                    format('ALTER TABLE %s CLUSTER ON %I', CAST(indrelid AS regclass), relname) END)
            FROM pg_index JOIN pg_class c ON c.oid = indexrelid
            LEFT JOIN pg_tablespace s ON s.oid = reltablespace WHERE indexrelid = objid)
        END AS statement
    FROM parts, pg_identify_object(classid, objid, 0)
    UNION ALL
    SELECT 2, attname, altering || setting FROM columns, unnest(ARRAY[
        CASE WHEN attstattarget >= 0 THEN 'SET STATISTICS ' || attstattarget END,
        'SET (' || {COLUMN_OPTIONS.format("columns")} || ')',
        'SET COMPRESSION ' || CASE attcompression WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END,
        'SET STORAGE ' || CASE nullif(attstorage, typstorage) WHEN 'p' THEN 'PLAIN'
            WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' WHEN 'x' THEN 'EXTENDED' END]) AS setting
    WHERE setting IS NOT NULL
    UNION ALL
    SELECT 3, identity, format('%s ON %s %s IS %L', head,
        CASE WHEN objsubid > 0 THEN 'column' ELSE replace(type, ' object', '') END, identity, text)
    FROM objects JOIN notes USING (classid, objid), pg_identify_object(classid, objid, objsubid)
    ORDER BY 1, 2"""  # noqa: E501

_GRANTS = """
    SELECT privilege_type || coalesce(' (' || quote_ident(attname) || ')', '') AS privilege,
        CASE grantee WHEN 0 THEN 'PUBLIC' ELSE CAST(CAST(grantee AS regrole) AS text) END AS grantee,
        CAST(CAST(grantor AS regrole) AS text) AS grantor, is_grantable
    FROM pg_class c, LATERAL (
        SELECT 0, CAST(NULL AS name), coalesce(relacl, acldefault('r', relowner))
        UNION ALL SELECT attnum, attname, attacl FROM pg_attribute WHERE attrelid = c.oid
    ) AS lists(attnum, attname, acl), aclexplode(acl) WITH ORDINALITY
    WHERE c.oid = to_regclass(:name)
    ORDER BY attnum, ordinality"""  # noqa: E501

_OURS = {**SPELLING, "row_security": "off"}
"""Settings of our session that could change what a materialized view holds."""


@contextmanager
def set_aside(session: PostgresSession, table: Name, column: str) -> Iterator[None]:
    """No other session misses the views: the DDL inside and around is one transaction."""
    with session.transaction():
        # Readers lock a view before what it reads. In the same order, we deadlock with none.
        found = _dependents(session, table, column)
        for row in reversed(found):
            with _naming(row):  # this changes nothing, and locks no table as LOCK would
                session.execute(f"ALTER {row.kind} {row.name} OWNER TO {row.owner}")
        views = [_View(session, row) for row in found]
        for view in reversed(views):
            view.drop()
        yield
        for step in (_View.create, _View.furnish, _View.fill):
            for view in views:
                step(view)


def _dependents(session: PostgresSession, table: Name, column: str) -> list[Any]:
    """Each comes after the views that it reads."""
    rows = session.rows(_VIEWS, {"table": session.quote(table), "column": column})
    if others := [row for row in rows if not row.is_ours]:
        owners = ", ".join(dict.fromkeys(row.owner for row in others))
        raise PermanentError(
            f"this account does not own {_listed(others)}, which must be made again for that. "
            f"Have a DBA run GRANT {owners} TO {_account(session)}"
        )
    views = {row.oid: row for row in rows}
    reads = {row.oid: views.keys() & row.reads for row in rows}
    try:
        return [views[oid] for oid in TopologicalSorter(reads).static_order()]
    except CycleError:
        raise PermanentError(f"some of {_listed(rows)} read each other") from None


class _View:
    """What the catalog said of a view before it was dropped, and the steps that bring it back."""

    def __init__(self, session: PostgresSession, row: Any) -> None:
        self.session, self.row = session, row
        self.creation = session.scalar(_CREATION, {"view": row.oid})
        self.belongings = session.rows(_BELONGINGS, {"view": row.oid})
        self.grants = self._grants()

    def drop(self) -> None:
        with _naming(self.row):
            if lost := [each.what for each in self.belongings if each.statement is None]:
                raise PermanentError(f"{', '.join(lost)} would be lost")
            self.session.execute(f"DROP {self.row.kind} {self.row.name}")

    def create(self) -> None:
        session, row = self.session, self.row
        with _naming(row):
            session.execute(self.creation)
            session.execute(f"ALTER {row.kind} {row.name} OWNER TO {row.owner}")

    def furnish(self) -> None:
        """Its rules may name views that are made after it."""
        with _naming(self.row):
            for each in self.belongings:
                self.session.execute(each.statement)
            if (new := self._grants()) != self.grants:
                # Default privileges may have given it grants that it never had.
                grantees = ", ".join({each.grantee for each in new})
                self.session.execute(f"REVOKE ALL ON {self.row.name} FROM {grantees}")
                for each in self.grants:
                    self._grant(each)

    def fill(self) -> None:
        if not self.row.has_rows:
            return
        session = self.session
        with _naming(self.row):
            session.execute(";".join(f"SET LOCAL {name} TO DEFAULT" for name in _OURS))
            session.execute(f"REFRESH MATERIALIZED VIEW {self.row.name}")
            session.execute(";".join(f"SET LOCAL {name} = '{v}'" for name, v in _OURS.items()))

    def _grants(self) -> Sequence[Any]:
        return self.session.rows(_GRANTS, {"name": self.row.name})

    def _grant(self, grant: Any) -> None:
        option = " WITH GRANT OPTION" if grant.is_grantable else ""
        statement = f"GRANT {grant.privilege} ON {self.row.name} TO {grant.grantee}{option}"
        if grant.grantor != self.row.owner:  # so that it still ends with the grantor's own right
            ours = _account(self.session)
            statement = f"SET LOCAL ROLE {grant.grantor}; {statement}; SET LOCAL ROLE {ours}"
        self.session.execute(statement)


@contextmanager
def _naming(view: Any) -> Iterator[None]:
    try:
        yield
    except PermanentError as error:
        cause, _ = cause_and_remedy(error)
        raise PermanentError(
            f"{_listed([view])} must be made again for that, and cannot be: {cause}"
        ) from None


def _listed(views: Sequence[Any]) -> str:
    return ", ".join(f"{view.kind} {view.name}" for view in views)


def _account(session: PostgresSession) -> str:
    return str(session.scalar("SELECT quote_ident(current_user)"))
