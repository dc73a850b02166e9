"""SYSDATE, SYS_EXTRACT_UTC, zones named by region, signed years and intervals as text."""

import re

from seerdb.server.backends import postgres as mirror

from .extension import Extension
from .text import substitute

IN_REGION = re.compile(r"(?i)\bTIMESTAMP\s*'([^']*\d) ([A-Z]+/[\w/]+|UTC)'")


class Datetimes(Extension):
    objects = """
        CREATE FUNCTION public.ora_sysdate() RETURNS ora_date STABLE LANGUAGE sql
            RETURN pg_catalog.date_trunc('second', statement_timestamp() AT TIME ZONE 'UTC');
        CREATE OR REPLACE FUNCTION public.ora_systimestamp() RETURNS ora_tstz STABLE LANGUAGE sql
            RETURN ROW(statement_timestamp(), 0)::ora_tstz;
        CREATE FUNCTION emulator.earlier(ora_tstz, ora_tstz) RETURNS ora_tstz
            IMMUTABLE STRICT LANGUAGE sql RETURN least($1, $2);
        CREATE FUNCTION emulator.later(ora_tstz, ora_tstz) RETURNS ora_tstz
            IMMUTABLE STRICT LANGUAGE sql RETURN greatest($1, $2);
        CREATE AGGREGATE public.min(ora_tstz) (sfunc = emulator.earlier, stype = ora_tstz);
        CREATE AGGREGATE public.max(ora_tstz) (sfunc = emulator.later, stype = ora_tstz);
        CREATE FUNCTION public.sys_extract_utc(timestamptz) RETURNS timestamp
            IMMUTABLE LANGUAGE sql RETURN $1 AT TIME ZONE 'UTC';
        CREATE FUNCTION public.sys_extract_utc(ora_tstz) RETURNS timestamp
            IMMUTABLE LANGUAGE sql RETURN ($1).utc AT TIME ZONE 'UTC';
        CREATE OR REPLACE FUNCTION public.to_dsinterval(text) RETURNS interval STABLE LANGUAGE sql
            RETURN CASE WHEN left($1, 1) = '-' THEN -1 ELSE 1 END
                * pg_catalog.ltrim($1, '+-')::interval;
        CREATE FUNCTION public.to_char(interval) RETURNS text STABLE LANGUAGE sql RETURN
            CASE WHEN $1 < '0' THEN '-' ELSE '+' END::text OPERATOR(pg_catalog.||)
            pg_catalog.to_char(justify_hours(greatest($1, -$1)), 'DD HH24:MI:SS.US');
        CREATE FUNCTION public.to_char(ora_intervalym) RETURNS text STABLE LANGUAGE sql RETURN
            CASE WHEN $1 < '0' THEN '-' ELSE '+' END::text OPERATOR(pg_catalog.||)
            pg_catalog.to_char(greatest($1, -$1), 'YYYY-MM');
        CREATE OR REPLACE FUNCTION public.ora_to_char_signed(timestamp, text) RETURNS text
        STABLE LANGUAGE sql RETURN
            CASE WHEN $1 < '0001-01-01' THEN '-' ELSE ' ' END::text OPERATOR(pg_catalog.||)
            pg_catalog.to_char($1, replace(replace($2, 'SYYYY', 'YYYY'), 'FF9', 'US"000"'));
    """

    def rewrite(self, sql):
        sql = IN_REGION.sub(r"FROM_TZ(TIMESTAMP '\1', '\2')", sql)
        sql = substitute(r"\bSYSDATE\b", "ora_sysdate()", sql)  # the Mirror's rounds up
        sql = mirror._rewrite_calls(sql, frozenset({"TO_TIMESTAMP"}), _to_microseconds, "_")
        return super().rewrite(mirror._translate_signed_year(sql))


def _to_microseconds(name, arguments):
    """The Mirror would read no fraction at all for FF9."""
    text, *formats = arguments
    if not formats or not formats[0].endswith(".FF9'"):
        return None
    return rf"{name}(regexp_replace({text}, '(\.\d{{6}})\d+', '\1'), {formats[0][:-4]}US')"
