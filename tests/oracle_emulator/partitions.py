"""List and range partitions. The rows stay in one table; each is a condition and a segment."""

import re

from seerdb.server.backend import BackendError, Result

from .objects import Objects
from .text import NAME, QUALIFIED, closing, pattern, split, stored

CREATE = pattern(
    rf"(CREATE TABLE ({QUALIFIED}).*?)\bPARTITION BY (?:LIST|RANGE)\s*\(({NAME})\)\s*(\(.*)"
)
PARTITION = pattern(rf"PARTITION ({NAME}) VALUES\s*(LESS THAN\s*)?\((.*)\)")
ADD = pattern(rf"ALTER TABLE ({QUALIFIED}) ADD (PARTITION .*)")
CHANGE = pattern(
    rf"ALTER TABLE ({QUALIFIED}) (TRUNCATE|DROP|EXCHANGE) PARTITION ({NAME})"
    rf"(?: WITH TABLE ({QUALIFIED}))?"
)
DATE = r"TO_DATE(' \1 00:00:00', 'SYYYY-MM-DD HH24:MI:SS', 'NLS_CALENDAR=GREGORIAN')"


class Partitions(Objects):
    objects = """
        -- A range's condition is its upper bound, and its rows are those that no earlier one takes.
        ALTER TABLE emulator.partitions ADD column_name text, ADD method text, ADD high_value text;
        CREATE VIEW emulator.seen_partitions AS
            SELECT upper(nspname) AS owner, sys.ora_name(relname) AS table_name, p.*,
                row_number() OVER (PARTITION BY table_id ORDER BY object_id) AS place
            FROM emulator.partitions p
            JOIN pg_class c ON c.oid = table_id
            JOIN pg_namespace n ON n.oid = relnamespace
            WHERE emulator.sees_table(upper(nspname), sys.ora_name(relname));
        CREATE VIEW public.all_tab_partitions AS
            SELECT owner AS table_owner, table_name, name AS partition_name,
                place AS partition_position, high_value
            FROM emulator.seen_partitions;
        CREATE VIEW public.all_part_tables AS
            SELECT owner, table_name, method AS partitioning_type, 1 AS partitioning_key_count
            FROM emulator.seen_partitions WHERE place = 1;
        CREATE VIEW public.all_part_key_columns AS
            SELECT owner, table_name AS name, 'TABLE'::text AS object_type, column_name
            FROM emulator.seen_partitions WHERE place = 1;
    """

    def run(self, sql, binds):
        if created := CREATE.match(sql):
            head, table, column, rest = created.groups()
            end = closing(rest, 0)
            super().run(head + rest[end + 1 :], binds)
            for partition in split(rest[1:end]):
                self._add(table, column, partition)
        elif added := ADD.match(sql):
            query = "SELECT condition FROM emulator.partitions WHERE table_id = %s::regclass"
            column = re.match(NAME, self.postgres(query, (added[1],))[0][0])[0]
            self._add(added[1], column, added[2])
        elif change := CHANGE.match(sql):
            self._change(change[1], change[2].upper(), stored(change[3]), change[4])
        else:
            return super().run(sql, binds)
        self.record_ddl(self.table_id(created[2] if created else (added or change)[1]))
        return Result()

    def _add(self, table, column, clause):
        name, ranged, values = PARTITION.match(clause).groups()
        condition = f"{column} < {values}" if ranged else f"{column} IN ({values})"
        if values.upper() == "MAXVALUE":
            condition = f"{column} IS NULL OR true"
        about = (
            stored(column),
            "RANGE" if ranged else "LIST",
            re.sub(r"DATE '(.*?)'", DATE, values),
        )
        self.postgres(
            "INSERT INTO emulator.partitions"
            " (table_id, name, condition, column_name, method, high_value)"
            " VALUES (%s::regclass, %s, %s, %s, %s, %s)",
            (table, stored(name), condition, *about),
        )

    def _change(self, table, action, name, other):
        key = (self.table_id(table), name)
        this = "WHERE table_id = %s AND name = %s"
        found = self.postgres(
            f"""SELECT pg_catalog.concat('(', condition, ')', (
                SELECT string_agg(pg_catalog.concat(' AND (', condition, ') IS NOT TRUE'), '')
                FROM emulator.partitions WHERE table_id = p.table_id AND object_id < p.object_id))
            FROM emulator.partitions p {this}""",
            key,
        )
        if not found:
            raise BackendError("Specified partition does not exist", ora_code=2149)
        self.postgres("SET LOCAL session_replication_role = replica")  # no trigger fires
        self.postgres(
            f"CREATE TEMP TABLE leaving (LIKE {table}) ON COMMIT DROP;"
            f" WITH gone AS (DELETE FROM {table} WHERE {found[0][0]} RETURNING *)"
            " INSERT INTO leaving TABLE gone"
        )
        if action == "EXCHANGE":
            self.postgres(
                f"INSERT INTO {table} TABLE {other}; DELETE FROM {other};"
                f" INSERT INTO {other} TABLE leaving"
            )
            self.record_ddl(self.table_id(other), data_object_id=self.new_segment())
        if action == "DROP":
            self.postgres(f"DELETE FROM emulator.partitions {this}", key)
        else:
            segment = self.new_segment()
            self.postgres(f"UPDATE emulator.partitions SET data_object_id = {segment} {this}", key)
