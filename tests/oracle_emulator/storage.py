"""Tablespaces, how a table is organized, and the DDL that gives it a new segment.

The dictionary says what is external or encrypted, though all is stored alike. After
`ALTER SESSION SET emulator_space = NONE`, every INSERT of that session finds its tablespace full.
"""

import re

from seerdb.server.backend import BackendError, Result

from .objects import Objects
from .text import NAME, QUALIFIED, outline, pattern, stored, substitute

CREATE_TABLE = pattern(rf"CREATE TABLE ({QUALIFIED})")
CREATE_INDEX = pattern("CREATE (UNIQUE )?INDEX")
TRUNCATE = pattern(rf"TRUNCATE TABLE ({QUALIFIED})")
MOVE = pattern(rf"ALTER TABLE ({QUALIFIED}) MOVE\b")
ROW_MOVEMENT = pattern(rf"ALTER TABLE ({QUALIFIED}) (EN|DIS)ABLE ROW MOVEMENT")
ORGANIZATION = pattern(r"\bORGANIZATION (?:(INDEX)|(EXTERNAL)\s*\(.*\))")
ENCRYPTED_COLUMN = pattern(rf"({NAME})( \w+(?:\([^)]*\))?) ENCRYPT\b")
ENCRYPTED_TABLESPACE = pattern(rf"CREATE TABLESPACE ({NAME}) .*\bENCRYPT\s*$")
PHYSICAL = (
    r"(\bUSING\s+INDEX)?(\s+(TABLESPACE\s+[\w$#]+|(PCTFREE|INITRANS)\s+\d+"
    r"|SEGMENT\s+CREATION\s+IMMEDIATE|ENABLE\s+ROW\s+MOVEMENT))+"
)


class Storage(Objects):
    objects = """
        CREATE VIEW public.all_tables AS
            SELECT upper(nspname) AS owner, sys.ora_name(relname) AS table_name,
                coalesce(tablespace, 'USERS') AS tablespace_name,
                CASE WHEN row_movement THEN 'ENABLED' ELSE 'DISABLED' END AS row_movement,
                CASE WHEN EXISTS (SELECT FROM emulator.partitions WHERE table_id = c.oid)
                    THEN 'YES' ELSE 'NO' END AS partitioned,
                CASE WHEN reltuples >= 0 THEN reltuples::numeric END AS num_rows,
                CASE kind WHEN 'TEMPORARY' THEN 'Y' ELSE 'N' END AS temporary,
                'NO'::text AS nested, 'N'::text AS secondary, 'NO'::text AS dropped,
                CASE kind WHEN 'INDEX' THEN 'IOT' END AS iot_type, NULL::text AS iot_name,
                NULL::text AS duration, NULL::text AS compression, NULL::text AS compress_for
            FROM pg_class c
            JOIN pg_namespace n ON n.oid = relnamespace
            LEFT JOIN emulator.objects ON id = c.oid
            WHERE relkind = 'r'
                AND nspname NOT IN ('pg_catalog', 'information_schema', 'sys', 'emulator');
        CREATE VIEW public.all_indexes AS
            SELECT owner, index_name, table_owner, table_name, uniqueness, tablespace_name,
                coalesce((
                    SELECT fault FROM emulator.objects JOIN pg_class c ON c.oid = id
                    WHERE fault = 'UNUSABLE' AND sys.ora_name(relname) = index_name
                        AND upper(relnamespace::regnamespace::text) = owner), status) AS status,
                compression, prefix_length, 'VISIBLE'::text AS visibility,
                CASE WHEN index_name IN (
                    SELECT sys.ora_name(relname) FROM emulator.objects
                    JOIN pg_index ON indrelid = id AND indisprimary
                    JOIN pg_class c ON c.oid = indexrelid
                    WHERE kind = 'INDEX' AND upper(relnamespace::regnamespace::text) = owner
                ) THEN 'IOT - TOP' ELSE index_type END AS index_type
            FROM sys.all_indexes;
        CREATE VIEW public.all_external_tables AS
            SELECT upper(relnamespace::regnamespace::text) AS owner,
                sys.ora_name(relname) AS table_name
            FROM emulator.objects JOIN pg_class c ON c.oid = id WHERE kind = 'EXTERNAL';
        CREATE TABLE emulator.encrypted_columns (id oid, column_name text);
        CREATE VIEW public.all_encrypted_columns AS
            SELECT upper(relnamespace::regnamespace::text) AS owner,
                sys.ora_name(relname) AS table_name, column_name
            FROM emulator.encrypted_columns JOIN pg_class c ON c.oid = id;
        CREATE TABLE emulator.tablespaces AS
            SELECT 'USERS'::text AS tablespace_name, 'NO'::text AS encrypted;
        CREATE VIEW public.user_tablespaces AS TABLE emulator.tablespaces;
    """

    _is_full = False

    def execute(self, sql, binds=()):
        if sql == "ALTER SESSION SET emulator_space = NONE":
            self._is_full = True
            return Result()
        if self._is_full and sql.startswith("INSERT"):
            raise BackendError("unable to extend table", ora_code=1653)
        return super().execute(sql, binds)

    def run(self, sql, binds):
        if table := MOVE.match(sql):
            self.record_ddl(self.table_id(table[1]), data_object_id=self.new_segment())
            return Result()
        if table := ROW_MOVEMENT.match(sql):
            self.record_ddl(self.table_id(table[1]), row_movement=table[2].upper() == "EN")
            return Result()
        if space := ENCRYPTED_TABLESPACE.match(sql):
            self.postgres(
                "INSERT INTO emulator.tablespaces VALUES (%s, 'YES')", (stored(space[1]),)
            )
            return Result()
        if table := CREATE_TABLE.match(sql):
            return self._create_table(table[1], sql, binds)
        if CREATE_INDEX.match(sql):
            sql = substitute(PHYSICAL, "", sql)
        result = super().run(sql, binds)
        if table := TRUNCATE.match(sql):
            table_id = self.table_id(table[1])
            self.record_ddl(table_id, data_object_id=self.new_segment())
            self.postgres(
                "UPDATE emulator.partitions SET data_object_id = nextval('emulator.object_ids')"
                " WHERE table_id = %s",
                (table_id,),
            )
        return result

    def _create_table(self, name, sql, binds):
        organized, encrypted = ORGANIZATION.search(sql), ENCRYPTED_COLUMN.findall(sql)
        sql = ENCRYPTED_COLUMN.sub(r"\1\2", ORGANIZATION.sub("", sql))
        result = super().run(substitute(PHYSICAL, "", sql), binds)
        for column, _ in encrypted:
            row = (name, stored(column))
            self.postgres("INSERT INTO emulator.encrypted_columns VALUES (%s::regclass, %s)", row)
        clauses = sql[outline(sql).rfind(")") + 1 :]
        tablespace = re.search(rf"(?i)\bTABLESPACE\s+({NAME})", clauses)
        self.record_ddl(
            self.table_id(name),
            tablespace=tablespace and stored(tablespace[1]),
            row_movement="ENABLE ROW MOVEMENT" in clauses.upper(),
            kind=organized and (organized[1] or organized[2]).upper(),
        )
        return result
