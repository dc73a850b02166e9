"""Indexes that moving their table leaves unusable. A unique one then fails every INSERT."""

from seerdb.server.backend import Result
from seerdb.server.backends import postgres as mirror

from .objects import Objects
from .text import QUALIFIED, pattern

MOVE = pattern(rf"ALTER TABLE ({QUALIFIED}) MOVE\b(?!.*\b(?:ONLINE|UPDATE INDEXES)\b)")
REBUILD = pattern(rf"ALTER INDEX ({QUALIFIED}) REBUILD\b")
INDEXES = "SELECT indexrelid, indrelid::regclass::text, indisunique FROM pg_index WHERE {} = %s"


def _unusable(error, otherwise=mirror._application_error):
    found = error.diag.message_primary == "unusable index"
    return (1502, "index is in unusable state") if found else otherwise(error)


mirror._application_error = _unusable


class Indexes(Objects):
    objects = """
        CREATE FUNCTION emulator.unusable() RETURNS trigger LANGUAGE plpgsql
            AS $$BEGIN RAISE 'unusable index'; END$$;
    """

    def run(self, sql, binds):
        if index := REBUILD.match(sql):
            self._mark("indexrelid", index[1], fault=None)
            return Result()
        if table := MOVE.match(sql):
            self._mark("indrelid", table[1], fault="UNUSABLE")
        return super().run(sql, binds)

    def _mark(self, column, name, fault):
        for index, table, unique in self.postgres(INDEXES.format(column), (self.table_id(name),)):
            self.record_ddl(index, fault=fault)
            self.postgres(f"DROP TRIGGER IF EXISTS unusable_{index} ON {table}")
            if fault and unique:
                self.postgres(
                    f"CREATE TRIGGER unusable_{index} BEFORE INSERT ON {table}"
                    " EXECUTE FUNCTION emulator.unusable()"
                )
