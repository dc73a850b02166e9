"""STANDARD_HASH, and the formats that read hex and that spell a number in the fewest digits."""

import re

from seerdb.server.backends import postgres as mirror

from .extension import Extension
from .texts import STAND_IN


class Hashes(Extension):
    objects = rf"""
        CREATE FUNCTION public.standard_hash(bytea, text) RETURNS bytea IMMUTABLE LANGUAGE sql
            RETURN CASE $2 WHEN 'MD5' THEN decode(md5(coalesce($1, '')), 'hex')
                WHEN 'SHA256' THEN sha256(coalesce($1, '')) END;
        CREATE FUNCTION public.to_char(text) RETURNS text IMMUTABLE LANGUAGE sql RETURN $1;
        CREATE FUNCTION public.standard_hash(value text, method text) RETURNS bytea
        IMMUTABLE LANGUAGE plpgsql SET search_path = pg_catalog AS $$
        DECLARE bytes bytea := convert_to(value, 'UTF8');
        BEGIN
            IF octet_length(bytes) > 4000 THEN
                RAISE 'ORA-01489: result of string concatenation is too long';
            ELSIF strpos(value, '{STAND_IN}') > 0 THEN
                bytes := decode(replace(encode(bytes, 'escape'), '\357\267\220', '\000'), 'escape');
            END IF;
            RETURN public.standard_hash(bytes, method);
        END $$;
        CREATE FUNCTION public.standard_hash(bpchar, text) RETURNS bytea STABLE LANGUAGE sql
            RETURN public.standard_hash(pg_catalog.concat($1), $2);  -- with its padding
        CREATE FUNCTION public.standard_hash(ora_clob, text) RETURNS bytea LANGUAGE plpgsql
            AS $$ BEGIN RAISE 'ORA-00902: invalid datatype'; END $$;
        CREATE FUNCTION public.ora_from_hex(text) RETURNS numeric IMMUTABLE LANGUAGE sql RETURN
            pg_catalog.mod(
                pg_catalog.concat('x', pg_catalog.lpad($1, 16, '0'))::bit(64)::bigint
                    + 18446744073709551616, 18446744073709551616);
        CREATE FUNCTION public.ora_text_minimum(numeric) RETURNS text IMMUTABLE LANGUAGE sql RETURN
            CASE WHEN pg_catalog.length(trim_scale($1)::text) > 64
                THEN pg_catalog.upper(pg_catalog.btrim(pg_catalog.to_char($1, '9.9EEEE')))
                ELSE pg_catalog.regexp_replace(trim_scale($1)::text, '^(-?)0\.', '\1.') END;
    """

    def rewrite(self, sql):
        if "STANDARD_HASH" in sql.upper() or "'TM9'" in sql:
            for function in ("TO_CHAR", "TO_NUMBER"):
                sql = mirror._rewrite_calls(sql, frozenset({function}), _by_format, "_")
        return super().rewrite(sql)


def _by_format(name, arguments):
    value, *formats = (argument.strip() for argument in arguments)
    if name.upper() == "TO_NUMBER" and formats and re.fullmatch(r"(?i)'x{1,16}'", formats[0]):
        return f"ora_from_hex({value})"
    return f"ora_text_minimum({value})" if formats == ["'TM9'"] else None
