"""Changes no answer: spares PostgreSQL most of the dictionary, and the Mirror a second reading."""

from functools import lru_cache

from seerdb.common import sqltext
from seerdb.server.backends import postgres as mirror

from .extension import Extension


@lru_cache(maxsize=500)
def _tokens(sql, read=sqltext.sql_tokens):
    return tuple(read(sql))


# Dozens of the Mirror's passes read each statement.
mirror.sql_tokens = sqltext.sql_tokens = lambda sql: iter(_tokens(sql))


class Speed(Extension):
    objects = """
        DO $$ DECLARE name text; BEGIN
            -- Not inlined, and called only for the rows of the right schema.
            EXECUTE format(
                'CREATE OR REPLACE FUNCTION sys.ora_name(text) RETURNS text'
                ' IMMUTABLE COST 1000 LANGUAGE plpgsql AS %L',
                (SELECT 'BEGIN RETURN ' || substr(prosrc, 9) || '; END' FROM pg_proc
                 WHERE oid = 'sys.ora_name'::regproc));
            -- The same value, without planning all that SYS_CONTEXT can say.
            FOREACH name IN ARRAY '{sys.user_sys_privs,sys.user_role_privs}'::text[] LOOP
                EXECUTE format('CREATE OR REPLACE VIEW %s AS %s', name, regexp_replace(
                    pg_get_viewdef(name::regclass), '(?:sys.)??sys_context.*?session_user.::text.',
                    $c$current_setting('seerdb.session_user')$c$));
            END LOOP;
            -- No condition passes a window function.
            EXECUTE 'CREATE VIEW emulator.unnumbered_columns AS ' || regexp_replace(
                pg_get_viewdef('sys.all_tab_cols'), 'row_number.. OVER .*?ordinal_position.', '0');
            -- Of this view's many branches, all of which would be planned, two are needed.
            EXECUTE 'CREATE VIEW emulator.routines'
                ' (owner, object_name, subobject_name, object_id, object_type, status, a, b, c) AS '
                || (SELECT string_agg(branch, ' UNION ALL ')
                    FROM string_to_table(pg_get_viewdef('sys.all_objects'), E'\\nUNION ALL') branch
                    WHERE branch ~ $r$'(FUNCTION|PACKAGE)'$r$);
        END $$;
    """
