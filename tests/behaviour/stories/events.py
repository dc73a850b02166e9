"""What can happen in a story. Each event takes the story and one of its tables."""

from tests.behaviour.stories.remedies import mend, remove_obstacles
from tests.behaviour.stories.story import CRASHES
from tests.behaviour.stories.tables import NUMBERS, WIDER, Column
from tests.support import product
from tests.support.words import expect

EVENTS = {}
"""With how often each happens."""


def event(weight):
    def register(function):
        EVENTS[function] = weight
        return function

    return register


def _some_crash(story):
    return story.chance.choice(["in a copy", "after the commit", story.chance.choice([*CRASHES])])


# The application and its DBA


@event(4)
def write(story, table):
    story.write(table)


@event(1)
def truncate(story, table):
    story.on_source(f"TRUNCATE {table.name}")
    story.write(table)


@event(2)
def add_column(story, table):
    type_, default = story.chance.choice([*WIDER]), story.chance.choice([None, None, "5"])
    table.columns.append(column := Column([f"c{next(table.numbers)}"], type_, default))
    story.on_source(
        f"ALTER TABLE {table.name} ADD {column.name} {type_}"
        + (f" DEFAULT {default}" * bool(default))
    )
    story.write(table)


def _some_column(story, table):
    """Choose one that the pipeline does not name."""
    named = table.options.get("exclude", ())
    columns = [column for column in table.columns if column.name not in named]
    return story.chance.choice(columns) if columns else None


@event(1)
def drop_column(story, table):
    if column := _some_column(story, table):
        table.columns.remove(column)
        story.on_source(f"ALTER TABLE {table.name} DROP {column.name}")


@event(1)
def rename_column(story, table):
    if column := _some_column(story, table):
        column.names.append(f"c{next(table.numbers)}")
        story.on_source(f"ALTER TABLE {table.name} RENAME {column.names[-2]} TO {column.name}")


@event(1)
def widen_column(story, table):
    if (column := _some_column(story, table)) and column.type in WIDER:
        column.type = WIDER[column.type]
        story.on_source(f"ALTER TABLE {table.name} ALTER {column.name} TYPE {column.type}")


@event(2)
def retype_column(story, table, column=None):
    """From a number to text, or back, once the values that are no numbers have been corrected."""
    if not (column := column or _some_column(story, table)):
        return
    name, type_ = column.name, "text" if column.type in NUMBERS else "smallint"
    for (key,) in table.source.rows(f"{table.name} WHERE {name}::text = 'n/a'", "id"):
        correction = f"{name} = '0', stamp = {next(table.numbers)}"
        story.write(table, f"UPDATE {table.name} SET {correction} WHERE id = {key}")
    column.type = type_
    story.on_source(
        f"ALTER TABLE {table.name} ALTER {name} DROP DEFAULT, "
        f"ALTER {name} TYPE {type_} USING {name}::{type_}"
    )


# Tampering with the capture


def _tamper_with_the_log(story, table, verb):
    story.write(table)
    logs = table.source.run(
        "SELECT to_regclass(regexp_replace(tgname, 'row$', 'log'))::text FROM pg_trigger"
        f" WHERE tgrelid = '{table.name}'::regclass AND tgname LIKE 'repl%row'"
    )
    assert logs, "the table has no trigger by that name"
    if log := logs[0][0]:
        table.lose_the_log()
        story.on_source(f"{verb} {log} CASCADE")


@event(1)
def truncate_the_log(story, table):
    _tamper_with_the_log(story, table, "TRUNCATE")


@event(1)
def drop_the_log(story, table):
    _tamper_with_the_log(story, table, "DROP TABLE")
    story.write(table)


@event(1)
def disable_the_triggers(story, table):
    """They come back exactly as they were, or stay off until the product mends them."""
    query = f"SELECT tgname, tgenabled FROM pg_trigger WHERE tgrelid = '{table.name}'::regclass"
    modes = {"O": "ENABLE", "A": "ENABLE ALWAYS", "R": "ENABLE REPLICA", "D": "DISABLE"}
    back = ", ".join(f"{modes[mode]} TRIGGER {name}" for name, mode in table.source.run(query))
    story.on_source(f"ALTER TABLE {table.name} DISABLE TRIGGER USER")
    story.write(table)
    if story.chance.random() < 0.7:
        story.on_source(f"ALTER TABLE {table.name} {back}")


# The pipeline's file


def _some_edit(story, table):
    choices = table.choices()
    options = [*choices, *(name for name in ("origin", "where", "exclude") if name in choices)]
    name = story.chance.choice(options)
    now = table.options.get(name, choices[name][0])
    others = [value for value in choices[name] if value != now]
    return {name: now}, {name: story.chance.choice(others or [now])}


@event(2)
def edit(story, table):
    story.edit(table, **_some_edit(story, table)[1])


@event(3)
def edit_and_think_again(story, table):
    old, new = _some_edit(story, table)
    story.edit(table, **new)
    story.drain(table, _some_crash(story))
    story.edit(table, **old)


# The target's own users

_TRIGGERS = {
    "refusing": "IF NEW.stamp % 2 = 0 THEN RAISE 'not today'; END IF; RETURN NEW",
    "changing": "NEW.stamp := -1; RETURN NEW",
    "skipping": "RETURN NULL",
}


@event(2)
def add_a_constraint(story, table):
    name = table.target_name("n")
    if (table.name, "picky") not in story.obstacles and name in table.target_columns():
        story.obstacles[table.name, "picky"] = f"ALTER TABLE {table.name} DROP CONSTRAINT picky"
        story.on_target(
            f"ALTER TABLE {table.name} ADD CONSTRAINT picky CHECK ({name} < 3) NOT VALID"
        )
        story.write(table)


def trigger_statements(table, name):
    return (
        (
            f"CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql"
            f" AS $$BEGIN {_TRIGGERS[name]}; END$$"
        ),
        (
            f"CREATE TRIGGER {name} BEFORE INSERT OR UPDATE ON {table.name}"
            f" FOR EACH ROW EXECUTE FUNCTION {name}()"
        ),
        f"ALTER TABLE {table.name} ENABLE ALWAYS TRIGGER {name}",
    )


@event(2)
def add_a_trigger(story, table):
    """One that changes or skips rows is a blind spot, so `check` must have warned of it."""
    name = story.chance.choice([*_TRIGGERS] if table in story.mirrors else ["refusing"])
    if (table.name, name) in story.obstacles or "stamp" not in table.target_columns():
        return
    story.obstacles[table.name, name] = f"DROP TRIGGER {name} ON {table.name}"
    if story.is_rewritten(table):
        story.blind.add(table.name)
    story.on_target(*trigger_statements(table, name))
    if story.words.is_ok(table.name):
        said = product.command(story.pair.link, "check", f"--table={table.name}").out
        expect(name in said, f"`check` does not name the trigger {name}: {said}")
    story.write(table)


@event(1)
def clear_the_way(story, table):
    remove_obstacles(story, table)


@event(1)
def delete_from_the_target(story, table):
    if table in story.mirrors:
        story.blind.add(table.name)
        story.on_target(f"DELETE FROM {table.name} WHERE {_first_row(table)}")


def _first_row(table):
    return f"ctid = (SELECT min(ctid) FROM {table.name})"


# The commands


@event(8)
def drain(story, table):
    story.drain(table, _some_crash(story) if story.chance.random() < 0.3 else None)


@event(2)
def resync(story, table):
    crash = _some_crash(story) if story.chance.random() < 0.7 else None
    story.run("resync", f"--table={table.name}", crash=crash)


@event(3)
def verify(story, table):
    if table in story.mirrors:
        story.verify(table, repair=story.chance.random() < 0.5)


_CAPTURE = """SELECT tgname FROM pg_trigger UNION ALL SELECT tablename FROM pg_tables ORDER BY 1"""


@event(1)
def uninstall_too_early(story, table):
    """With a change waiting, it refuses and changes nothing."""
    story.write(table)
    if not story.words.tables[table.name]["waiting"]:
        return
    sides = story.source, story.target
    before = [side.run(_CAPTURE) for side in sides]
    for options in ([], [f"--table={story.chance.choice(story.words.groups[table.name])}"]):
        ended = story.run("uninstall", *options)
        expect(ended.status == 1, f"It uninstalled with a change waiting: {ended.out}")
        expect([side.run(_CAPTURE) for side in sides] == before, f"It refused, but: {ended.out}")


@event(2)
def follow_the_remedies(story, table):
    mend(story)
