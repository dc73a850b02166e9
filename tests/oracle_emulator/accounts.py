"""Users that every listener knows, DROP USER ... CASCADE, and the default profile."""

from seerdb.server.backend import Result

from .extension import Extension
from .text import NAME, pattern, stored

CREATE_USER = pattern(rf"CREATE USER ({NAME}) IDENTIFIED BY ({NAME})")
DROP_USER = pattern(rf"DROP USER ({NAME}) CASCADE")
RECORDS_OF_USER = (
    "emulator.accounts WHERE name = %s",
    "emulator.grants WHERE %s IN (table_schema, grantee)",
    "sys.ora_sys_privs WHERE grantee = %s",
)
FORGET_DROPPED = """
    DELETE FROM emulator.objects WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = id)
        AND NOT EXISTS (SELECT FROM pg_trigger WHERE oid = id)"""


class Accounts(Extension):
    objects = """
        CREATE TABLE emulator.accounts (name text PRIMARY KEY, password text);
        INSERT INTO emulator.accounts VALUES ('APP', 'app'), ('REPL', 'repl');
        INSERT INTO sys.ora_sys_privs
            SELECT name, format('%s ANY %s', verb, kind) FROM emulator.accounts,
                unnest('{CREATE,ALTER,DROP,SELECT,INSERT,UPDATE,DELETE}'::text[]) verb,
                unnest('{TABLE,INDEX,SEQUENCE,TRIGGER}'::text[]) kind;
        INSERT INTO sys.ora_sys_privs SELECT name, 'EXEMPT REDACTION POLICY' FROM emulator.accounts;
        CREATE VIEW public.user_resource_limits AS
            SELECT 'IDLE_TIME'::text AS resource_name, 'UNLIMITED'::text AS "LIMIT";
        CREATE SCHEMA IF NOT EXISTS app;
        CREATE SCHEMA IF NOT EXISTS repl;
    """

    def authenticate(self, username):
        self._credentials.update(self._at_once("SELECT * FROM emulator.accounts").fetchall())
        return super().authenticate(username)

    def run(self, sql, binds):
        if user := CREATE_USER.match(sql):
            account = (stored(user[1]), user[2].strip('"'))
            self.postgres("INSERT INTO emulator.accounts VALUES (%s, %s)", account)
            self.postgres(f"CREATE SCHEMA {user[1]}")
        elif user := DROP_USER.match(sql):
            self.postgres(f"SET LOCAL lock_timeout = '10s'; DROP SCHEMA {user[1]} CASCADE")
            self.postgres(FORGET_DROPPED)
            for records in RECORDS_OF_USER:
                self.postgres(f"DELETE FROM {records}", (stored(user[1]),))
        else:
            return super().run(sql, binds)
        return Result()
