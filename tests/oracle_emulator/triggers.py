"""Triggers made disabled, their LAST_DDL_TIME, their errors, and DDL that leaves them invalid.

Oracle does not promise that creating or enabling one waits for open transactions, so here it does
not. PostgreSQL's own DDL would, so on a table that is being written its catalog is edited instead.
Such edits take no lock, so statements on one trigger take turns, as under Oracle's DDL lock.
"""

import re

from seerdb.server.backend import Result
from seerdb.server.backends import postgres as mirror

from .objects import Objects
from .text import NAME, QUALIFIED, masked, pattern, stored, substitute

CREATE = pattern(rf"CREATE (?:OR REPLACE )?TRIGGER ({QUALIFIED})")
ANY_DDL = pattern(rf"(?:CREATE (?:OR REPLACE )?|ALTER |DROP )TRIGGER (?:{NAME}\.)?({NAME})")
STATE = r"(FOR\s+EACH\s+ROW\s+)(?:ENABLE|DISABLE)\b"
ALTER = pattern(rf"ALTER TRIGGER ({QUALIFIED})")
ENABLE = pattern(rf"ALTER TRIGGER ({QUALIFIED}) ENABLE")
ON = pattern(rf"\bON ({QUALIFIED})")
ALTER_ALL = pattern(rf"ALTER TABLE ({QUALIFIED}) \w+ ALL TRIGGERS")
BREAKS_OR_MENDS = pattern(
    rf"(?:DROP (?:TABLE|SEQUENCE)|ALTER TABLE(?= {QUALIFIED} (?:DROP|RENAME|ADD)\b)) ({QUALIFIED})"
)


def _with_stack(error, application_error=mirror._application_error):
    found = application_error(error)
    if found and found[0] // 1000 == 20 and mirror._TRIGGER_FUNCTION_PREFIX in error.diag.context:
        return found[0], f"{found[1]}\nORA-04088: error during execution of trigger"
    return found


mirror._application_error = _with_stack


class Triggers(Objects):
    _create_disabled = False

    def execute(self, sql, binds=()):
        if not (trigger := ANY_DDL.match(sql)):
            return super().execute(sql, binds)
        name = (stored(trigger[1]),)
        self.commit()
        self.postgres("SELECT pg_advisory_lock(hashtext(%s))", name)
        try:
            return super().execute(sql, binds)
        finally:
            self.postgres("SELECT pg_advisory_unlock(hashtext(%s))", name)
            self.commit()

    def rewrite(self, sql):
        if CREATE.match(sql):
            sql = substitute(r"\bRETURN\s*;", "RETURN NULL;", sql)  # right for AFTER triggers only
        return super().rewrite(sql)

    def run(self, sql, binds):
        if trigger := CREATE.match(sql):
            self._create_disabled = bool(pattern("FOR EACH ROW DISABLE").search(masked(sql)))
            result = self._create(trigger[1], substitute(STATE, r"\1", sql))
            trigger_id, schema = self._trigger_id(trigger[1]), trigger[1].rpartition(".")[0]
            self.record_ddl(trigger_id)
            self._compile("t.oid = %s", (trigger_id,))
            unmet = self.unmet_in_trigger(stored(schema) if schema else self._login_user, sql)
            ((self.compiled_badly,),) = self.postgres(
                "UPDATE emulator.objects SET fault = coalesce(fault, %s) WHERE id = %s"
                " RETURNING fault IS NOT NULL",
                (unmet, trigger_id),
            )
            return result
        enabled = ENABLE.match(sql)
        if enabled and self._is_being_written(table := self._trigger_table(enabled[1])):
            self._edit(self._trigger_id(enabled[1]), table, "tgenabled = 'O'")
            result = Result()
        else:
            result = super().run(sql, binds)
        if trigger := ALTER.match(sql):
            self.record_ddl(self._trigger_id(trigger[1]))
        elif table := ALTER_ALL.match(sql):
            query = "SELECT oid FROM pg_trigger WHERE tgrelid = %s::regclass"
            for (trigger_id,) in self.postgres(query, (table[1],)):
                self.record_ddl(trigger_id)
        elif changed := BREAKS_OR_MENDS.match(sql):
            dependents = "tgrelid = to_regclass(%s) OR strpos(lower(prosrc), %s) > 0"
            self._compile(dependents, (changed[1], changed[1].lower()))
        return result

    def _create(self, name, sql):
        on = ON.search(masked(sql))
        table = sql[on.start(1) : on.end(1)]
        if not (self._create_disabled and self._is_being_written(table)):
            return super().run(sql, ())
        twin = f"{self._relation(table)[0]}.emulator_twin_{self._conn.info.backend_pid}"
        self.postgres(f"CREATE TABLE {twin} (LIKE {table})")
        if self._trigger_table(name):
            self._move(name, twin)
        result = super().run(sql[: on.start(1)] + twin + sql[on.end(1) :], ())
        self._move(name, table)
        self.postgres(f"DROP TABLE {twin}")
        return result

    def _relation(self, table):
        query = (
            "SELECT relnamespace::regnamespace::text, oid FROM pg_class WHERE oid = %s::regclass"
        )
        return self.postgres(query, (table,))[0]

    def _is_being_written(self, table):
        query = """
            SELECT FROM pg_locks WHERE relation = to_regclass(%s) AND mode = 'RowExclusiveLock'
                AND pid <> pg_backend_pid()"""
        return bool(self.postgres(f"SELECT EXISTS ({query})", (table,))[0][0])

    def _move(self, name, table):
        trigger_id, old, new = self._trigger_id(name), self._trigger_table(name), table
        self.postgres(
            "UPDATE pg_depend SET refobjid = %s::regclass"
            " WHERE objid = %s AND refobjid = %s::regclass",
            (new, trigger_id, old),
        )
        self._edit(trigger_id, old, f"tgrelid = {self.table_id(new)}")
        self._edit(trigger_id, new, "tgenabled = tgenabled")

    def _edit(self, trigger_id, table, change):
        """Touching the table's row makes every session read its triggers again."""
        self.postgres(f"UPDATE pg_trigger SET {change} WHERE oid = {trigger_id}")
        self.postgres(
            "UPDATE pg_class SET relhastriggers = true WHERE oid = %s::regclass", (table,)
        )

    def _created_trigger(self, sql):
        # A quoted name in the body may hold $$ too.
        translated = re.sub(
            r"(?s)\$\$( BEGIN .* END )\$\$", r"$t$\1$t$", super()._created_trigger(sql)
        )
        if (trigger := mirror._CREATE_TRIGGER.match(sql)) and self._create_disabled:
            name = trigger[2].rpartition(".")[2]
            translated += f"; ALTER TABLE {trigger[5]} DISABLE TRIGGER {name}"
        return translated

    def _trigger_id(self, name):
        return self.postgres(
            "SELECT oid FROM pg_trigger WHERE tgrelid = %s::regclass AND tgname = %s",
            (self._trigger_table(name), mirror._pg_identifier(name.rpartition(".")[2])),
        )[0][0]

    def _compile(self, which, params):
        self.postgres(
            f"""
            UPDATE emulator.objects SET fault = (
                SELECT min(message) FROM plpgsql_check_function_tb(tgfoid, tgrelid)
                WHERE level = 'error')
            FROM pg_trigger t JOIN pg_proc p ON p.oid = tgfoid WHERE id = t.oid AND ({which})
            """,
            params,
        )
