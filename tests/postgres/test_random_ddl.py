"""Whatever a DBA or a migration tool does to a captured table or to our objects, writes go on."""

import random

import psycopg
import pytest

from tests.postgres.test_rights import CREATOR

STORY = 4
COLUMNS = "id integer NOT NULL DEFAULT 0, n integer DEFAULT 1, v text DEFAULT 'v'"
LAYOUTS = {
    "keyed": (f"({COLUMNS.replace('integer NOT NULL DEFAULT 0', 'serial PRIMARY KEY')})", {}),
    "keyless": (f"({COLUMNS})", {}),
    "declared": (f"({COLUMNS})", {"key": ["id"]}),
    "parted": (f"({COLUMNS}) PARTITION BY LIST (id)", {}),
    "history": (f"({COLUMNS})", {"mode": "history", "exclude": ["n"]}),
    "parted_history": (f"({COLUMNS}) PARTITION BY LIST (id)", {"mode": "history"}),
}
TYPES = ["integer", "bigint", "text", "numeric(9, 2)", "date", "json", "integer[]"]
CHANGES = [
    "ALTER TABLE {table} ADD {column} {type}",
    "ALTER TABLE {table} DROP {column}",
    "ALTER TABLE {table} RENAME {column} TO {other}",
    "ALTER TABLE {table} ALTER {column} DROP DEFAULT, ALTER {column} TYPE {type} USING NULL",
    "ALTER TABLE {table} DROP IF EXISTS {column}, ADD {column} {type}",
    "ALTER TABLE {table} DROP IF EXISTS {column}, ADD {column} int GENERATED ALWAYS AS (1) STORED",
    "ALTER TABLE {table} DROP IF EXISTS {column}, ADD {column} int GENERATED ALWAYS AS (1) VIRTUAL",
    "CREATE TABLE {fresh} () INHERITS ({table}); INSERT INTO {fresh} DEFAULT VALUES",
    "CREATE TABLE {fresh} (); ALTER TABLE {table} INHERIT {fresh}",
    "ALTER TABLE {table} ENABLE ALWAYS TRIGGER {trigger}",
    "ALTER TRIGGER {trigger} ON {table} RENAME TO {fresh}",
    "ALTER TABLE {any} OWNER TO {role}",
    "ALTER TABLE {any} RENAME TO {fresh}",
    "ALTER TABLE {any} SET SCHEMA {schema}",
    "ALTER TABLE {any} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
    "ALTER TABLE {any} ADD {fresh} timestamptz NOT NULL DEFAULT now()",
    "REVOKE ALL ON {any} FROM {role}",
    "TRUNCATE {any}",
    "DROP TABLE {ours} CASCADE",
    "SELECT nextval('{ours}')",
    "ALTER TABLE {ours} DROP {logged}",
    "DROP SEQUENCE {ours} CASCADE",
    "ALTER FUNCTION {function} OWNER TO {role}",
    "ALTER FUNCTION {function} SET SCHEMA {schema}",
    "ALTER FUNCTION {function} SECURITY INVOKER",
    "ALTER SCHEMA {schema} RENAME TO {fresh}",
    "ALTER SCHEMA {schema} OWNER TO {role}",
    "REVOKE ALL ON SCHEMA {schema} FROM {role}, PUBLIC",
    "REVOKE ALL ON ALL TABLES IN SCHEMA {schema} FROM {role}",
    "REVOKE ALL ON ALL SEQUENCES IN SCHEMA {schema} FROM {role}",
    "REVOKE ALL ON ALL FUNCTIONS IN SCHEMA {schema} FROM {role}, PUBLIC",
    "REASSIGN OWNED BY {role} TO postgres",
    "SET LOCAL session_replication_role = replica",
    "SET LOCAL row_security = off",
]
# As they are now, of the table with this oid and of the capture with this id.
NAMES = """
    SELECT %(table)s::regclass::text,
        ARRAY(SELECT oid::regclass::text FROM pg_class
              WHERE relname ~ %(id)s AND relkind IN ('r', 'S') ORDER BY relname),
        (SELECT oid::regproc::text FROM pg_proc WHERE proname ~ %(id)s),
        ARRAY(SELECT tgname::text FROM pg_trigger WHERE tgrelid = %(table)s ORDER BY 1),
        (SELECT attname FROM pg_attribute WHERE attrelid = %(table)s AND attnum > 0
            AND NOT attisdropped AND attgenerated = '' ORDER BY attnum LIMIT 1)"""


def change(connection, chance, template, subject, roles):
    """Return the statement, or None if the server refuses it."""
    table, ours, function, triggers, _ = connection.execute(NAMES, subject).fetchone()
    choices = {
        "table": [table],
        "any": [table, *ours],
        "ours": ours,
        "function": [function],
        "trigger": triggers,
        "schema": ["public", "logs"],
        "role": roles,
        "column": ["id", "n", "v", "w"],
        "other": ["id", "n", "v", "w"],
        "logged": ["k1", "image"],
        "type": TYPES,
        "fresh": [f"x{chance.randrange(10**9)}"],
    }
    statement = template.format(**{k: chance.choice(v) for k, v in choices.items()})
    try:
        with connection.transaction():
            connection.execute(statement)
    except psycopg.Error:
        return None
    return statement


def write(connection, chance, subject, writer):
    table, *_, column = connection.execute(NAMES, subject).fetchone()
    statements = [f"INSERT INTO {table} DEFAULT VALUES"]
    statements += [f"UPDATE {table} SET {column} = {column}"] if column else []
    statements += [chance.choice([f"DELETE FROM {table}"] * 4 + [f"TRUNCATE {table}"])]
    for statement in statements:
        try:
            with connection.transaction():
                connection.execute(f"SET LOCAL ROLE {writer}; {statement}; RESET ROLE")
        except psycopg.errors.IntegrityError as error:
            # The table's own constraints may refuse a row of defaults.
            if "repl_" in (error.diag.table_name or ""):
                raise


@pytest.mark.parametrize(("version", "seed"), [(None, 1), (18, 2)])
def test_no_write_fails(new_database, new_pair, version, seed):
    admin = new_database("postgres", version=version) if version else new_database("postgres")
    owner = admin.account(CREATOR, f"GRANT CREATE ON DATABASE {admin.name} TO {{}}")
    roles = [owner.user, owner.user, admin.account().user]
    for name, (layout, _) in LAYOUTS.items():
        owner.run(f"CREATE TABLE {name} {layout}")
        if "PARTITION" in layout:
            owner.run(f"CREATE TABLE {name}_0 PARTITION OF {name} DEFAULT")
    pair = new_pair(owner, "postgres")
    tables = [{"name": name} | options for name, (_, options) in LAYOUTS.items()]
    pair.install(*tables, load=False, source={"log_schema": "logs"})
    # It has no right on anything of ours.
    writer = admin.account(
        "ALTER ROLE {} BYPASSRLS",
        "GRANT USAGE ON SCHEMA public, logs TO {}",
        "GRANT ALL ON ALL TABLES IN SCHEMA public TO {}",
        "GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO {}",
    ).user
    captures = "SELECT table_name::regclass::oid, id FROM logs.repl_captures ORDER BY table_name"
    subjects = [{"table": oid, "id": id_} for oid, id_ in admin.run(captures)]

    # Each change meets each layout once, in a story with a few others.
    chance, played = random.Random(seed), 0
    with admin.connect(autocommit=True, prepare_threshold=None) as connection:
        for subject in subjects:
            shuffled = chance.sample(CHANGES, len(CHANGES))
            for start in range(0, len(shuffled), STORY):
                story = []
                with connection.transaction(force_rollback=True):
                    for template in shuffled[start : start + STORY]:
                        story += filter(
                            None, [change(connection, chance, template, subject, roles)]
                        )
                        try:
                            write(connection, chance, subject, writer)
                        except psycopg.Error as error:
                            pytest.fail(f"{error}\nafter {'; '.join(story)}")
                played += len(story)
    assert played > len(subjects) * len(CHANGES) / 2
