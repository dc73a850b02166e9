"""Editions, as far as triggers go. Every edition that is made is a child of ORA$BASE."""

from seerdb.server.backend import BackendError, Result

from .objects import Objects
from .text import NAME, QUALIFIED, pattern, stored

CREATE = pattern(rf"(CREATE (?:OR REPLACE )?)(?:(NON)?(EDITIONABLE) )?(TRIGGER ({QUALIFIED}).*)")
ENABLE = pattern(rf"ALTER USER ({NAME}) ENABLE EDITIONS")
EDITION = pattern(rf"(CREATE|DROP) EDITION ({NAME})")
CURRENT = "SYS_CONTEXT('USERENV', 'CURRENT_EDITION_NAME')"


class Editions(Objects):
    objects = """
        CREATE TABLE emulator.editioned_schemas (name text);
        CREATE TABLE emulator.editions AS SELECT 'ORA$BASE'::text AS edition_name;
        CREATE VIEW public.all_editions AS TABLE emulator.editions;
    """

    def execute(self, sql, binds=()):
        if trigger := CREATE.match(sql):
            return self._create_trigger(*trigger.groups())
        if user := ENABLE.match(sql):
            self.postgres("INSERT INTO emulator.editioned_schemas VALUES (%s)", (stored(user[1]),))
        elif edition := EDITION.match(sql):
            name = (stored(edition[2]),)
            self.postgres("DELETE FROM emulator.editions WHERE edition_name = %s", name)
            if edition[1].upper() == "CREATE":
                self.postgres("INSERT INTO emulator.editions VALUES (%s)", name)
        else:
            return super().execute(sql, binds)
        self.commit()
        return Result()

    def _create_trigger(self, verb, non, keyword, rest, name):
        schema, _, trigger = name.rpartition(".")
        key = (stored(schema) if schema else self._login_user, stored(trigger))
        this = "FROM all_objects WHERE (owner, object_name, object_type) = (%s, %s, 'TRIGGER')"
        ((old, edition),) = self.postgres(
            f"SELECT (SELECT editionable {this}),"
            f" (SELECT min({CURRENT}) FROM emulator.editioned_schemas WHERE name = %s)",
            (*key, key[0]),
        )
        editionable = "N" if non else "Y" if keyword else old or "Y"
        if old not in (None, editionable):
            raise BackendError("may not change the EDITIONABLE property", ora_code=38824)
        edition = edition if editionable == "Y" else None
        if edition not in (None, "ORA$BASE"):
            unseen = f"BEGIN IF {CURRENT} <> '{edition}' THEN RETURN; END IF;"
            rest = rest.replace("BEGIN", unseen, 1)
        result = super().execute(verb + rest)
        self.postgres(
            f"UPDATE emulator.objects SET editionable = %s, edition_name = %s"
            f" WHERE id = (SELECT object_id {this})",
            (editionable, edition, *key),
        )
        self.commit()
        return result
