"""Privileges, checked on the text of statements and triggers. Blocks go free, but for packages.

A role holds system privileges. They count for a session, and not for a trigger.
"""

import re

from seerdb.server.backend import BackendError, Result

from .extension import Extension
from .text import NAME, masked, pattern, split, stored

OBJECT = rf"(?:({NAME})\.)?({NAME})"
GRANT = pattern(rf"(GRANT|REVOKE) (.+?) ON {OBJECT} (?:TO|FROM) ({NAME})\s*$")
SYSTEM_GRANT = pattern(rf"GRANT (.+?) TO ({NAME})\s*$")
DDL = pattern(
    r"(CREATE|ALTER|DROP) (?:OR REPLACE |GLOBAL TEMPORARY |UNIQUE )?"
    rf"(TABLE|INDEX|SEQUENCE|TRIGGER) {OBJECT}"
)
DML = pattern(r"(SELECT|INSERT|UPDATE|DELETE|MERGE)\b")
IN_SCHEMA = re.compile(r"([\w$#]+)\.([\w$#]+)")
ROLE = pattern(r"(CREATE|DROP) ROLE\b")
PACKAGE = re.compile(r"\b(DBMS_(?:LOB|UTILITY|TRANSACTION))\.")
IN_TRIGGER = pattern(rf"INSERT INTO ({NAME})\.({NAME})|({NAME})\.({NAME})\.NEXTVAL")
WRITES = {"SELECT": [], "MERGE": ["INSERT", "UPDATE"]}


class Grants(Extension):
    objects = """
        CREATE TABLE emulator.grants (
            table_schema text, table_name text, grantee text, privilege text,
            PRIMARY KEY (table_schema, table_name, grantee, privilege)
        );
        INSERT INTO emulator.grants SELECT 'SYS', 'DBMS_' || name, 'PUBLIC', 'EXECUTE'
            FROM unnest('{LOB,UTILITY,TRANSACTION}'::text[]) name;
        CREATE VIEW public.all_tab_privs AS SELECT * FROM emulator.grants
            WHERE table_schema <> 'SYS'
                OR grantee IN ('PUBLIC', current_setting('seerdb.session_user'));
        CREATE VIEW public.session_privs AS
            SELECT privilege::text FROM sys.session_privs
            UNION SELECT r.privilege FROM sys.user_sys_privs u
                JOIN sys.ora_sys_privs r ON r.grantee = u.privilege;
        CREATE VIEW public.session_roles AS
            SELECT privilege::text AS role FROM sys.user_sys_privs
            WHERE privilege IN (SELECT grantee FROM sys.ora_sys_privs) AND pg_trigger_depth() = 0;
        CREATE FUNCTION emulator.sees_table(owner text, name text) RETURNS boolean STABLE
        LANGUAGE sql RETURN (
            SELECT owner = me OR EXISTS (
                SELECT FROM sys.ora_sys_privs WHERE grantee = me AND privilege LIKE '% ANY TABLE'
            ) OR EXISTS (
                SELECT FROM emulator.grants
                WHERE (table_schema, table_name, grantee) = (owner, name, me))
            FROM current_setting('seerdb.session_user') me);
        CREATE FUNCTION emulator.sees_trigger(owner text, id oid) RETURNS boolean STABLE
        LANGUAGE sql RETURN (
            SELECT owner = me OR EXISTS (
                SELECT FROM sys.ora_sys_privs
                WHERE grantee = me AND privilege = 'CREATE ANY TRIGGER'
            ) OR EXISTS (
                SELECT FROM emulator.grants, pg_trigger t JOIN pg_class c ON c.oid = tgrelid
                WHERE t.oid = id AND (table_schema, table_name, grantee, privilege)
                    = (owner, sys.ora_name(relname), me, 'DEBUG'))
            FROM current_setting('seerdb.session_user') me);
        INSERT INTO sys.ora_sys_privs
            SELECT name, 'GRANT ANY OBJECT PRIVILEGE' FROM unnest('{APP,REPL}'::text[]) name;
    """

    def execute(self, sql, binds=()):
        for statement, action in ((GRANT, self._grant), (SYSTEM_GRANT, self._grant_to_user)):
            if grant := statement.match(sql):
                self.commit()
                action(*grant.groups())
                self.commit()
                return Result()
        if ROLE.match(sql):
            return Result()
        if ddl := DDL.match(sql):
            self._check_ddl(ddl[1].upper(), ddl[2].upper(), ddl[3])
        elif package := self._forbidden_package(self._login_user, sql):
            if DML.match(sql):
                raise BackendError(f'"{package}": invalid identifier', ora_code=904)
            raise BackendError(f"PLS-00201: identifier '{package}' must be declared", ora_code=6550)
        self._check_dml(sql)
        return super().execute(sql, binds)

    def execute_many(self, sql, rows):
        self._check_dml(sql)
        return super().execute_many(sql, rows)

    def unmet_in_trigger(self, user, sql):
        """Return the compiler's complaint, if the trigger's owner lacks a right of its own."""
        for found in IN_TRIGGER.finditer(sql):
            owner, name = map(stored, filter(None, found.groups()))
            verb, kind = ("INSERT", "TABLE") if found[1] else ("SELECT", "SEQUENCE")
            if owner != user and not self.postgres(
                "SELECT 1 FROM sys.ora_sys_privs WHERE (grantee, privilege) = (%s, %s)"
                " UNION SELECT 1 FROM emulator.grants g WHERE ROW(g.*) = (%s, %s, %s, %s)",
                (user, f"{verb} ANY {kind}", owner, name, user, verb),
            ):
                return "PL/SQL: ORA-00942: table or view does not exist"
        package = self._forbidden_package(user, sql)
        return package and f"PLS-00201: identifier '{package}' must be declared"

    def _forbidden_package(self, user, sql):
        query = "SELECT FROM emulator.grants WHERE table_name = %s AND grantee IN ('PUBLIC', %s)"
        for package in set(PACKAGE.findall(masked(sql))) if "DBMS_" in sql else ():
            if not self.postgres(f"SELECT EXISTS ({query})", (package, user))[0][0]:
                return package
        return None

    def _grant(self, verb, privileges, schema, name, grantee):
        owner, grantee = stored(schema) if schema else self._login_user, stored(grantee)
        if grantee in (owner, self._login_user):
            raise BackendError(
                "you may not GRANT/REVOKE privileges to/from yourself", ora_code=1749
            )
        if owner != self._login_user:
            self._require("GRANT ANY OBJECT PRIVILEGE")
        statement = (
            "INSERT INTO emulator.grants VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING"
            if verb.upper() == "GRANT"
            else "DELETE FROM emulator.grants g WHERE ROW(g.*) = (%s, %s, %s, %s)"
        )
        for privilege in split(privileges):
            self.postgres(statement, (owner, stored(name), grantee, privilege.split()[0].upper()))

    def _grant_to_user(self, privileges, grantee):
        for privilege in split(privileges.upper()):
            self.postgres(
                "INSERT INTO sys.ora_sys_privs VALUES (%s, %s) ON CONFLICT DO NOTHING",
                (stored(grantee), privilege),
            )

    def _check_ddl(self, verb, kind, schema):
        if schema and stored(schema) != self._login_user:
            self._require(f"{verb} ANY {kind}")
        elif verb == "CREATE" and kind != "INDEX":
            self._require(f"CREATE {kind}", f"CREATE ANY {kind}")

    def _check_dml(self, sql):
        if not (dml := DML.match(sql)):
            return
        verb, code = dml[1].upper(), masked(sql)
        writes = WRITES.get(verb, [verb])
        reads = ["SELECT"] if "FOR UPDATE" in code.upper() else ["SELECT", "READ"]
        for number, found in enumerate(IN_SCHEMA.finditer(code)):
            owner, name = (stored(sql[slice(*found.span(part))]) for part in (1, 2))
            if owner == self._login_user or owner not in (*self._credentials, "SYS"):
                continue
            kind = "SEQUENCE" if code[found.end() :].upper().startswith(".NEXTVAL") else "TABLE"
            for any_of in [[each] for each in writes] if writes and not number else [reads]:
                self._check_object(owner, name, kind, any_of)

    def _check_object(self, owner, name, kind, any_of):
        granted = self.postgres(
            "SELECT privilege FROM emulator.grants"
            " WHERE (table_schema, table_name, grantee) = (%s, %s, %s)",
            (owner, name, self._login_user),
        )
        if not any((privilege,) in granted for privilege in any_of):
            code = 1031 if granted else 942 if kind == "TABLE" else 2289
            self._require(*(f"{privilege} ANY {kind}" for privilege in any_of), code=code)

    def _require(self, *any_of, code=1031):
        query = "SELECT FROM public.session_privs WHERE privilege = ANY (%s)"
        if not self._conn.execute(query, (list(any_of),)).rowcount:
            reason = "insufficient privileges" if code == 1031 else "the object does not exist"
            raise BackendError(reason, ora_code=code)
