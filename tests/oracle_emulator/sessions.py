"""ALTER SESSION, the client identifier, the instance's name and the database's incarnation."""

import re
from dataclasses import replace

from seerdb.server.backend import Result
from seerdb.server.backends import postgres as mirror

from .extension import Extension
from .text import pattern

ALTER_SESSION = pattern(r"ALTER SESSION SET (.*)")
SETTING = re.compile(r"""(\w+)\s*=\s*('[^']*'|"[^"]*"|\S+)""")
IDENTIFIER = pattern(r"BEGIN DBMS_SESSION\.(?:SET_IDENTIFIER\((.*)\)|CLEAR_IDENTIFIER);\s*END;")
RESETLOGS = pattern("ALTER DATABASE OPEN RESETLOGS")

mirror._DDL_LOCK_TIMEOUT = (
    "SELECT set_config('lock_timeout',"
    " coalesce(nullif(current_setting('emulator.ddl_lock_timeout', true), ''), '1s'), true)"
)


class Sessions(Extension):
    objects = """
        CREATE FUNCTION public.sys_context(text, text) RETURNS text STABLE LANGUAGE plpgsql AS $$
        BEGIN
            IF upper($2) NOT IN (
                'INSTANCE_NAME', 'SESSION_USER', 'DB_UNIQUE_NAME', 'NLS_SORT', 'CLIENT_IDENTIFIER',
                'CURRENT_EDITION_NAME'
            ) THEN
                RETURN sys.sys_context($1, $2);
            END IF;
            RETURN CASE upper($2)
                WHEN 'INSTANCE_NAME' THEN current_setting('emulator.instance')
                WHEN 'SESSION_USER' THEN current_setting('seerdb.session_user')
                WHEN 'DB_UNIQUE_NAME' THEN 'FREE'
                WHEN 'NLS_SORT' THEN coalesce(current_setting('emulator.nls_sort', true), 'BINARY')
                WHEN 'CURRENT_EDITION_NAME'
                    THEN coalesce(current_setting('emulator.edition', true), 'ORA$BASE')
                WHEN 'CLIENT_IDENTIFIER'
                    THEN nullif(current_setting('seerdb.client_identifier', true), '')
                END;
        END $$;
        CREATE TABLE emulator.incarnation AS SELECT 1::numeric AS "resetlogs_change#";
        CREATE VIEW public.v$database AS SELECT * FROM sys.v$database, emulator.incarnation;
    """

    def __init__(self, *args, instance, **kwargs):
        self._instance = instance
        self._settings = {}
        super().__init__(*args, instance=instance, **kwargs)

    def session_info(self):
        return replace(super().session_info(), instance_name=self._instance)

    def run(self, sql, binds):
        if altered := ALTER_SESSION.match(sql):
            for name, value in SETTING.findall(altered[1]):
                self._alter(name.lower(), value)
        elif call := IDENTIFIER.match(sql):
            (row,) = super().run(f"SELECT {call[1] or 'NULL'} FROM dual", binds).rows
            self.set_end_to_end({"client_identifier": row[0]})
            return Result(out_binds=[getattr(bind, "value", bind) for bind in binds])
        elif RESETLOGS.match(sql):
            self.postgres('UPDATE emulator.incarnation SET "resetlogs_change#" = txid_current()')
        else:
            return super().run(sql, binds)
        return Result()

    def set_end_to_end(self, attrs):
        for name in attrs.keys() & self._END_TO_END_SETTINGS:
            value = (attrs[name] or "").replace("'", "''")
            self._set(name, f"SET seerdb.{name} = '{value}'")

    def rollback(self):
        """PostgreSQL undoes settings with the transaction that made them; Oracle does not."""
        super().rollback()
        if self._settings:
            self._at_once("; ".join(self._settings.values()))

    def _alter(self, name, value):
        if name == "ddl_lock_timeout":
            self._set(name, f"SET emulator.ddl_lock_timeout = {int(value) * 1000 or 1}")
        elif name in ("nls_sort", "nls_comp", "edition"):
            bare = value.strip("'\"").upper()
            self._set(name, f"SET emulator.{name} = '{bare}'")
        elif name != "commit_wait":  # every commit waits
            self._set(name, mirror._translate_admin(f"ALTER SESSION SET {name} = {value}"))

    def _set(self, name, statement):
        self.postgres(statement)
        self._settings[name] = statement
        self._release_read_locks()
