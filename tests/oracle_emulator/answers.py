"""Changes no answer: remembers what the dictionary said, for as long as nothing in it changes.

The Mirror adds a row to sys.ora_ddl_log with each DDL statement, in that statement's transaction.
Here every change to the tables behind the dictionary does so too. So two sessions that see the same
rows in that log see the same dictionary, whatever their snapshots and whichever listener made it.
"""

import re
from functools import lru_cache
from typing import ClassVar

from seerdb.server.backends import postgres as mirror

from .extension import Extension
from .text import masked

VERSION = f"SELECT {mirror._DDL_GENERATION}, sum(id) FROM sys.ora_ddl_log"
SOURCE = re.compile(r"(?i)\b(?:FROM|JOIN)\s+([\w$.]+)(\s+\w+)?(\s*,)?")
CALL = re.compile(r"(?i)([\w$.]+)\s*\(")
DATABASE_NAME = "SYS_CONTEXT('USERENV', 'DB_UNIQUE_NAME')"
VIEW = re.compile(r"(?i)all_\w+|session_privs|dual")
STEADY_CALL = re.compile(r"(?i)AND|OR|IN|EXISTS|SELECT|WHERE|FROM|MIN|MAX|COUNT")
UNSTEADY = re.compile(
    r"(?i)SYSDATE|TIMESTAMP|CURRENT_|NEXTVAL|CURRVAL|NUM_ROWS|LAST_NUMBER|SELECT\s+\*"
)
WATCH_TABLES = """
    CREATE FUNCTION emulator.log_change() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN INSERT INTO sys.ora_ddl_log DEFAULT VALUES; RETURN NULL; END';
    DO $$ DECLARE name regclass; BEGIN
        FOR name IN SELECT oid FROM pg_class
            WHERE relnamespace IN ('sys'::regnamespace, 'emulator'::regnamespace)
                AND relkind = 'r' AND relname NOT IN ('ora_ddl_log', 'ora_sessions')
        LOOP
            EXECUTE format('CREATE TRIGGER log_change AFTER INSERT OR UPDATE OR DELETE ON %1$s'
                ' FOR EACH ROW EXECUTE FUNCTION emulator.log_change();'
                'ALTER TABLE %1$s ENABLE ALWAYS TRIGGER log_change', name);
        END LOOP;
    END $$;
"""
"""Run last, when every extension has made its tables."""


class Answers(Extension):
    _answers: ClassVar = {}

    def run(self, sql, binds):
        run = super().run
        if not reads_only_the_dictionary(sql):
            return run(sql, binds)
        result = self._remembered(("run", sql, repr(binds)), lambda: run(sql, binds))
        self._release_read_locks()
        return result

    def _operand_types(self, sql):
        look_up = super()._operand_types
        tables = mirror._from_tables(sql)
        if not tables or self._conn.info.transaction_status.name == "INERROR":
            return {}
        return dict(self._remembered(("types", repr(tables)), lambda: look_up(sql)))

    def _remembered(self, question, ask):
        version = self._version()
        key = (version, self._login_user, *self._settings.values(), *question)
        if (answer := self._answers.get(key)) is None:
            answer = ask()
            if self._version() == version:
                if len(self._answers) > 2000:
                    self._answers.clear()
                self._answers[key] = answer
        return answer

    @mirror._while_connected
    def _version(self):
        version = self._catalog_read(VERSION).fetchone()
        if self._ddl_generation != version[0]:  # as the Mirror does after each statement
            self._forget_schema()
            self._ddl_generation = version[0]
        return version


@lru_cache(maxsize=2000)
def reads_only_the_dictionary(sql):
    """Whether the answer depends on nothing else. In doubt, no."""
    code = masked(sql.replace(DATABASE_NAME, "NULL"))
    sources = SOURCE.findall(code)
    return bool(
        code.lstrip().upper().startswith("SELECT")
        and any(name.lower() != "dual" for name, _, _ in sources)
        and all(VIEW.fullmatch(name) and not comma for name, _, comma in sources)
        and all(map(STEADY_CALL.fullmatch, CALL.findall(code)))
        and not UNSTEADY.search(code)
    )
