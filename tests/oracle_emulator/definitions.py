"""Defaults and index expressions as they were written, and constraints that are not in force.

Unlike Oracle, it does not put an index's expression into its own words, and it forgets which
columns a disabled constraint had.
"""

import re

from seerdb.server.backend import Result

from .extension import Extension
from .text import NAME, QUALIFIED, closing, outline, pattern, split, stored, substitute

TABLE = rf"(?:({NAME})\.)?({NAME})"
COLUMNS = pattern(rf"(?:(CREATE) TABLE {TABLE}|ALTER TABLE {TABLE} (?:ADD|MODIFY))\s*\(")
DEFAULT = pattern(
    r"(?<!BY\s)\bDEFAULT (?:ON NULL )?(.+?)"
    r"(?= (?:NOT NULL|NULL|CONSTRAINT|CHECK|PRIMARY|UNIQUE|REFERENCES)\b|\s*$)"
)
NEXT = pattern(rf"{TABLE}\.NEXTVAL$")
INDEX = pattern(rf"CREATE (?:UNIQUE )?INDEX (?:{NAME}\.)?({NAME}) ON {TABLE}\s*\(")
PART = pattern(r"(.+?)( ASC| DESC)?$")
DISABLE = pattern(rf"ALTER TABLE {TABLE} DISABLE CONSTRAINT ({NAME})")
COMMENT = pattern(r"COMMENT ON\b")


class Definitions(Extension):
    objects = """
        CREATE TABLE emulator.written (
            owner text, table_name text, name text, place int, sql text,
            PRIMARY KEY (owner, table_name, name, place));
        -- Puts a view in front of one, with some columns changed or added.
        CREATE PROCEDURE emulator.amend(name text, changes jsonb, more text = '')
        LANGUAGE plpgsql AS $$
        DECLARE old regclass := name; kept text; added text;
        BEGIN
            SELECT string_agg(format('v.%I', attname), ', ' ORDER BY attnum) INTO kept
                FROM pg_attribute WHERE attrelid = old AND NOT changes ? attname;
            SELECT string_agg(format('%s AS %I', value, key), ', ') INTO added
                FROM jsonb_each_text(changes);
            IF to_regclass('public.' || name) IS NOT NULL THEN
                EXECUTE format('ALTER VIEW public.%I SET SCHEMA emulator', name);
            END IF;
            EXECUTE format('CREATE VIEW public.%I AS SELECT %s, %s FROM %s v', name, kept, added,
                (pg_identify_object('pg_class'::regclass, old, 0)).identity);
        END $$;
        CALL emulator.amend('all_tab_cols', jsonb_build_object('data_default', $$coalesce(
            (SELECT sql FROM emulator.written w WHERE (w.owner, w.table_name, name, place)
                = (v.owner, v.table_name, v.column_name, 0)), v.data_default)$$));
        CREATE FUNCTION emulator.constraint_of(owner text, table_name text, name text)
        RETURNS pg_constraint STABLE LANGUAGE sql RETURN (
            SELECT k FROM pg_constraint k WHERE conname IN (name::name, lower(name)::name)
                AND conrelid IN (
                    SELECT oid FROM pg_class WHERE relnamespace = to_regnamespace(lower(owner))
                        AND relname IN (table_name::name, lower(table_name)::name)) LIMIT 1);
        CALL emulator.amend('all_constraints', jsonb_build_object(
            'validated', $$CASE WHEN constraint_type IN ('C', 'R') AND NOT
                (emulator.constraint_of(owner, table_name, constraint_name)).convalidated
                THEN 'NOT VALIDATED' ELSE 'VALIDATED' END$$,
            'deferred', $$CASE WHEN
                (emulator.constraint_of(owner, table_name, constraint_name)).condeferred
                THEN 'DEFERRED' ELSE 'IMMEDIATE' END$$,
            'generated', $$CASE WHEN constraint_name ~ '^SYS_C[0-9]+$'
                THEN 'GENERATED NAME' ELSE 'USER NAME' END$$));
        CREATE TABLE emulator.disabled (LIKE public.all_constraints);
        ALTER VIEW public.all_constraints RENAME TO enabled_constraints;
        CREATE VIEW public.all_constraints AS
            SELECT * FROM public.enabled_constraints  -- a RAW's length is a CHECK only here
            WHERE constraint_type <> 'C' OR search_condition IS NOT NULL
            UNION ALL TABLE emulator.disabled;
        CALL emulator.amend('all_ind_columns', jsonb_build_object('descend', $$(
            SELECT CASE indoption[column_position - 1] & 1 WHEN 1 THEN 'DESC' ELSE 'ASC' END
            FROM pg_index JOIN pg_class c ON c.oid = indexrelid
            WHERE relnamespace = to_regnamespace(lower(index_owner))
                AND relname IN (index_name::name, lower(index_name)::name) LIMIT 1)$$));
        CREATE VIEW public.all_ind_expressions AS
            SELECT owner AS index_owner, name AS index_name, owner AS table_owner, table_name,
                sql AS column_expression, place AS column_position
            FROM emulator.written WHERE place > 0;
        CALL emulator.amend('all_tab_identity_cols', jsonb_build_object('identity_options', $$(
            SELECT format(
                'START WITH: %s, INCREMENT BY: %s, MAX_VALUE: %s, MIN_VALUE: %s, CYCLE_FLAG: %s,'
                    ' CACHE_SIZE: 20, ORDER_FLAG: N',
                seqstart, seqincrement, seqmax, seqmin, CASE WHEN seqcycle THEN 'Y' ELSE 'N' END)
            FROM pg_sequence
            WHERE seqrelid = to_regclass(format('%I.%I', lower(owner), lower(sequence_name))))$$));
    """

    def execute(self, sql, binds=()):
        if disabling := DISABLE.match(sql):
            return self._disable(*disabling.groups())
        written = []
        if index := INDEX.match(sql):
            sql, written = self._read_index(index, sql)
        elif columns := COLUMNS.match(sql):
            written = self._read_defaults(columns, sql)
        elif COMMENT.match(sql):  # it is DDL, so it commits, and changes the dictionary
            self.postgres("INSERT INTO sys.ora_ddl_log DEFAULT VALUES")
        result = super().execute(sql, binds)
        for row in written:
            self.postgres(
                "INSERT INTO emulator.written VALUES (%s, %s, %s, %s, %s)"
                " ON CONFLICT (owner, table_name, name, place) DO UPDATE SET sql = excluded.sql",
                row,
            )
        if written or COMMENT.match(sql):
            self.commit()
        return result

    def rewrite(self, sql):
        if "VALIDATE" in sql and pattern(rf"ALTER TABLE {QUALIFIED}").match(sql):
            sql = substitute(r"\bENABLE\s+NOVALIDATE\s*$", "NOT VALID", sql)
            sql = re.sub(rf"MODIFY (CONSTRAINT {NAME}) VALIDATE\s*$", r"VALIDATE \1", sql)
        return super().rewrite(sql)

    def _named(self, schema, table):
        return stored(schema) if schema else self._login_user, stored(table)

    def _read_defaults(self, columns, sql):
        table = self._named(*(columns.group(2, 3) if columns[1] else columns.group(4, 5)))
        written = []
        for item in split(sql[columns.end() : closing(sql, columns.end() - 1)]):
            if default := DEFAULT.search(outline(item)):
                text = item[default.start(1) : default.end(1)]
                if sequence := NEXT.match(text):
                    text = '"{}"."{}"."NEXTVAL"'.format(*self._named(*sequence.groups()))
                written.append((*table, stored(re.match(NAME, item)[0]), 0, text))
        return written

    def _read_index(self, index, sql):
        """PostgreSQL wants each expression in brackets of its own."""
        end, written, parts = closing(sql, index.end() - 1), [], []
        for place, item in enumerate(split(sql[index.end() : end]), 1):
            text, order = PART.match(item).groups("")
            bare = re.fullmatch(NAME, text)
            parts.append(item if bare else f"({text}){order}")
            if not bare or "DESC" in order.upper():
                shown = f'"{stored(text)}"' if bare else text
                written.append((*self._named(*index.group(2, 3)), stored(index[1]), place, shown))
        return sql[: index.end()] + ", ".join(parts) + sql[end:], written

    def _disable(self, schema, table, name):
        self.postgres(
            "INSERT INTO emulator.disabled SELECT * FROM public.all_constraints"
            " WHERE (owner, table_name, constraint_name) = (%s, %s, %s);",
            (*self._named(schema, table), stored(name)),
        )
        self.postgres(
            "UPDATE emulator.disabled SET status = 'DISABLED', validated = 'NOT VALIDATED'"
        )
        super().execute(
            f"ALTER TABLE {schema + '.' if schema else ''}{table} DROP CONSTRAINT {name}"
        )
        return Result()
