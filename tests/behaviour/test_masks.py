"""Chosen columns, masks and the time of the last change, through every protocol."""

import hmac
import logging
from pathlib import Path

import pytest

from airflow_provider_repl.errors import BadRow, NeedsResync, PermanentError, PipelineError
from airflow_provider_repl.pipeline import Pipeline
from airflow_provider_repl.replication.backfill import backfill
from airflow_provider_repl.replication.check import check
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.resync.plan import plan_resync
from airflow_provider_repl.replication.status import status
from tests.support.product import command

KEY = "a key of some length"


def hashed(text, key=KEY):
    return hmac.digest(key.encode(), text.encode(), "sha256").hex()


def stored(pair):
    """All that our own tables hold, as text."""
    if pair.target.dialect == "delta":
        return repr([file.read_bytes() for file in Path(pair.target.uri).rglob("*.json")])
    names = ("repl_tables", "repl_chunks", "repl_runs", "repl_quarantine")
    return repr([pair.target.run(f"SELECT * FROM {name}") for name in names])


@pytest.fixture
def people(pair):
    pair.source.run(
        "CREATE TABLE t (email varchar(64) PRIMARY KEY, id integer, phone varchar(20),"
        " v varchar(9))"
    )
    pair.source.insert("t", *((f"secret{n}", n, f"secret-{n}", "a") for n in range(1, 6)))
    return pair


MASKED = {"name": "t", "mask": {"email": "hash", "phone": "redact"}}


def expected(pair):
    rows = pair.source.rows("t")
    return sorted((hashed(email), n, None, v) for email, n, _, v in rows)


def test_a_masked_key_is_loaded_drained_verified_repaired_and_resynced(people, caplog):
    caplog.set_level(logging.INFO)
    people.install(MASKED, mask_key=KEY, chunk_rows=2)
    assert people.target.rows("t") == expected(people)

    people.source.run(
        "UPDATE t SET email = 'secret9' WHERE id = 1", "UPDATE t SET v = 'b' WHERE id = 2"
    )
    people.source.run("DELETE FROM t WHERE id = 3")
    assert people.verify().differences == []
    people.drain()
    assert people.target.rows("t") == expected(people)

    def damage():
        people.target.run("DELETE FROM t WHERE id = 2", "UPDATE t SET v = 'x' WHERE id = 4")
        people.target.insert("t", (hashed("nobody"), 7, None, "y"))

    damage()
    found = people.verify(repair=True)
    assert (found.total, found.repaired, found.unrepaired) == (3, 3, 0)
    assert hashed("secret2") in str(found.differences)
    damage()
    backfill(people.link, people.table(), "id", "0", None)
    assert people.target.rows("t") == expected(people)
    damage()
    plan_resync(people.link, people.table(), by_person=True)
    assert "secret" not in stored(people)
    people.resync()
    assert people.target.rows("t") == expected(people)
    assert "secret" not in stored(people) + caplog.text
    assert KEY not in stored(people) + people.pipeline.model_dump_json() + repr(people.pipeline)


@pytest.mark.parametrize("mode", ["mirror", "history"])
def test_a_bad_row_is_named_and_kept_only_by_its_hash(people, mode):
    narrow = MASKED | {"types": {"v": "varchar(2)"}, "mode": mode}
    people.install(narrow, mask_key=KEY)
    people.source.run("UPDATE t SET v = 'too long' WHERE id = 1")
    with pytest.raises(BadRow, match=hashed("secret1")) as error:
        people.drain()
    findings = check(people.link, people.pipeline.tables, scan=True)
    assert hashed("secret1") in str(findings)

    people.configure(narrow | {"on_bad_row": "quarantine"}, mask_key=KEY)
    assert people.drain()[0].quarantined == 1
    said = command(people.link, "status", "--json").out
    assert "secret" not in stored(people) + said + str(error.value) + str(findings)
    people.configure(narrow | {"types": {"v": "varchar(9)"}}, mask_key=KEY)
    people.resync()
    assert (hashed("secret1"), "too long") in people.target.rows("t", "email, v")


def test_a_duplicate_of_a_masked_key_is_not_quoted(people):
    people.source.run("UPDATE t SET phone = 'secret'")
    with pytest.raises(PermanentError, match=r"rows share it \((?i:phone)=\(masked\)\)"):
        people.install({"name": "t", "key": "phone", "mask": {"phone": "hash"}}, mask_key=KEY)


@pytest.mark.only(targets=["postgres"])
def test_equal_values_hash_alike_whatever_their_type_and_source(pair):
    pair.source.run(
        "CREATE TABLE t (id integer PRIMARY KEY, n numeric(8, 2), c char(6), d date, s timestamp)",
        "INSERT INTO t VALUES (120, 120, 'é', DATE '2024-06-01',"
        " TIMESTAMP '2024-06-01 12:00:00.50')",
    )
    pair.install({"name": "t", "mask": dict.fromkeys(["id", *"ncds"], "hash")}, mask_key=f"{KEY}\n")
    spellings = ["120", "120", "é", "2024-06-01", "2024-06-01 12:00:00.5"]
    assert pair.target.rows("t") == [tuple(map(hashed, spellings))]


def test_a_changed_key_stops_the_table_for_a_person_and_even_airflows_copy_can_tell(people):
    people.install(MASKED, mask_key=KEY)
    link = people.configure(MASKED, mask_key="another")
    with pytest.raises(NeedsResync, match="mask_key has changed") as error:
        people.catch_up()
    assert not error.value.automatic

    read_back = Pipeline.model_validate_json(link.pipeline.model_dump_json())
    with Link(read_back, *link.endpoints) as seen:
        assert status(seen).tables[0].problems[0].code == "mask_key_changed"
        people.resync()
        assert status(seen).tables[0].problems == ()
        with pytest.raises(PermanentError, match="withholds its mask_key"):
            backfill(seen, people.table(), "id", "0", None)
    assert (hashed("secret1", "another"),) in people.target.rows("t", "email")


def test_masking_a_loaded_mirror_replaces_its_values(people):
    people.install("t")
    people.configure(MASKED, mask_key=KEY)
    people.catch_up()
    assert people.target.rows("t") == expected(people)


@pytest.mark.parametrize(
    "keeping", [{"deletes": "flag"}, {"deletes": "ignore"}, {"mode": "history"}]
)
@pytest.mark.only(targets=["postgres", "mariadb"])
def test_a_mask_is_refused_while_kept_rows_would_show_the_values(people, keeping):
    people.install({"name": "t", **keeping})
    people.source.run("DELETE FROM t WHERE id = 1")
    people.drain()
    people.configure({"name": "t", "mask": {"phone": "hash"}, **keeping}, mask_key=KEY)
    assert "Set phone to NULL" in str(check(people.link, people.pipeline.tables))
    with pytest.raises(PermanentError, match="Set phone to NULL there"):
        people.catch_up()

    people.target.run("UPDATE t SET phone = NULL")
    people.resync()
    assert {*people.target.rows("t", "phone")} == {
        (None,),
        *((hashed(f"secret-{n}"),) for n in range(2, 6)),
    }


@pytest.mark.only(targets=["postgres"])
def test_what_would_expose_or_lose_a_masked_column_is_refused(people):
    with pytest.raises(PermanentError, match="cannot be redacted"):
        people.install({"name": "t", "mask": {"email": "redact"}})
    with pytest.raises(PermanentError, match="mask names 'fone'"):
        people.install({"name": "t", "mask": {"fone": "redact"}})
    people.install(MASKED, mask_key=KEY)
    with pytest.raises(PipelineError, match="is masked"):
        backfill(people.link, people.table(), "email", "a", "z")
    assert "has `mask`" in command(people.link, "cutover", "--prepare").err


def test_a_table_with_no_key_can_be_hashed_whole(pair):
    pair.source.run("CREATE TABLE t (v varchar(9))")
    pair.source.insert("t", ("a",), ("a",), ("b",))
    pair.install({"name": "t", "mask": {"v": "hash"}}, mask_key=KEY)
    pair.source.run("UPDATE t SET v = 'c' WHERE v = 'b'")
    pair.drain()
    assert pair.target.rows("t") == sorted((hashed(v),) for v in "aac")
    assert pair.verify().differences == []


@pytest.mark.parametrize("mode", ["mirror", "history"])
def test_only_the_chosen_columns_arrive_even_after_one_is_added(table, mode):
    table.install({"name": "t", "columns": ["id", "n"], "mode": mode})
    table.source.run("ALTER TABLE t ADD ssn varchar(20)")
    table.source.run("UPDATE t SET ssn = 'secret', n = 7 WHERE id = 1")
    (delivery,) = table.catch_up()
    assert not delivery.published
    assert (1, 7) in table.target.rows("t", "id, n")
    assert not {"secret", "one"} & {value for row in table.target.rows("t") for value in row}


def test_synced_at_moves_only_when_a_row_changes(table):
    def times():
        return dict(table.target.rows("t", "id, repl_synced_at"))

    table.install({"name": "t", "synced_at": True, "deletes": "flag"})
    loaded = times()
    assert all(loaded.values())
    table.source.run("UPDATE t SET v = 'new' WHERE id = 1", "DELETE FROM t WHERE id = 2")
    table.source.run("UPDATE t SET n = 3 WHERE id = 3", "INSERT INTO t VALUES (4, 'four', 4)")
    table.drain()
    drained = times()
    assert [drained[n] > loaded[1] for n in (1, 2, 3, 4)] == [True, True, False, True]

    table.target.run("UPDATE t SET v = 'wrong' WHERE id = 4")
    table.resync()
    backfill(table.link, table.table(), "id", "0", None)
    assert {n for n, time in times().items() if time != drained[n]} == {4}
    assert table.verify().differences == []


def test_synced_at_is_added_to_a_loaded_table_with_no_copy(loaded):
    loaded.configure({"name": "t", "synced_at": True})
    loaded.source.run("UPDATE t SET v = 'new' WHERE id = 1")
    assert not loaded.catch_up()[0].published
    assert loaded.target.rows("t WHERE repl_synced_at IS NOT NULL", "id") == [(1,)]


@pytest.mark.only(targets=["postgres"])
@pytest.mark.parametrize(
    "hiding", [{"mask": {"v": "hash"}}, {"mask": {"v": "redact"}}, {"exclude": ["v"]}], ids=str
)
def test_a_hidden_column_is_followed_when_another_takes_its_name(pair, hiding):
    pair.source.run("CREATE TABLE t (id integer PRIMARY KEY, v varchar(9))")
    pair.source.insert("t", (1, "secret"))
    pair.install({"name": "t", **hiding}, mask_key=KEY)
    pair.source.run("ALTER TABLE t RENAME COLUMN v TO former", "ALTER TABLE t ADD v varchar(9)")
    assert [problem.code for problem in pair.status().problems] == ["masked_column_renamed"]
    for step in (pair.catch_up, pair.resync):
        with pytest.raises(PermanentError, match=r"(?i)former holds its values"):
            step()

    excluded = ["former", *hiding.get("exclude", ())]
    pair.configure({"name": "t", **hiding, "exclude": excluded}, mask_key=KEY)
    pair.resync()
    assert (pair.status().health, "secret" in repr(pair.target.rows("t"))) == ("ok", False)


@pytest.mark.parametrize(
    ("entry", "migration"),
    [
        ({"name": "t", "mask": {"b": "hash"}}, ["RENAME b TO c", "RENAME a TO b"]),
        ({"name": "t", "exclude": ["b"]}, ["RENAME a TO x", "RENAME b TO a", "RENAME x TO b"]),
        ({"name": "t", "columns": ["id", "a"]}, ["DROP a", "RENAME b TO a"]),
        ({"match": "t", "mask": {"b": "redact"}}, ["DROP a", "RENAME b TO a"]),
        ({"match": "t", "mask": {"b": "hash"}, "capture": "compare"}, ["DROP a", "RENAME b TO a"]),
    ],
    ids=["shifted", "swapped", "chosen", "matched", "compared"],
)
def test_a_hidden_column_is_followed_into_a_name_that_was_copied(pg, entry, migration):
    pg.source.run(
        "CREATE TABLE t (id integer PRIMARY KEY, a text, b text)",
        "INSERT INTO t VALUES (1, 'plain', 'secret')",
    )
    pg.install(entry, mask_key=KEY)
    pg.source.run(*(f"ALTER TABLE t {step}" for step in migration))
    for step in (pg.catch_up, pg.resync):
        with pytest.raises(PermanentError, match="column b may have been renamed"):
            step()
    assert "secret" not in repr(pg.target.rows("t"))

    pg.configure({"name": "t", "columns": ["id"], "capture": entry.get("capture", "trigger")})
    pg.resync()
    assert (pg.status().health, "secret" in repr(pg.target.rows("t"))) == ("ok", False)


def test_a_restore_that_numbers_the_columns_anew_is_no_rename(pg):
    pg.source.run(
        "CREATE TABLE t (id integer PRIMARY KEY, old text, b text, a text)",
        "ALTER TABLE t DROP old",
        "INSERT INTO t VALUES (1, 'secret', 'plain')",
    )
    pg.install({"name": "t", "mask": {"b": "hash"}}, mask_key=KEY)
    pg.source.run(
        "CREATE TABLE restored AS TABLE t",
        "DROP TABLE t",
        "ALTER TABLE restored RENAME TO t",
        "ALTER TABLE t ADD PRIMARY KEY (id)",
    )
    pg.catch_up()
    assert pg.target.rows("t") == [(1, hashed("secret"), "plain")]


@pytest.mark.parametrize(
    ("when", "verb"),
    [
        *(("from the start", verb) for verb in ("check", "install")),
        *(("copied", verb) for verb in ("install", "install --schema-only", "resync")),
        *(("renamed", f"install --prune{only}") for only in ("", " --table=other")),
        ("masked by a pattern", "install"),
        ("masked since", "install"),
    ],
)
def test_no_command_takes_a_twin_of_a_masked_table(pg, verb, when):
    tables = [{"match": "*"}, {"name": "t", "mask": {"v": "hash"}}]
    pg.source.run(
        "CREATE TABLE t (id integer PRIMARY KEY, v text)", "INSERT INTO t VALUES (1, 'x')"
    )
    pg.source.run("CREATE TABLE other (n integer PRIMARY KEY)")
    if when == "masked by a pattern":
        tables = [{"match": "t", "mask": {"v": "hash"}}, {"match": "*"}]
    elif when == "masked since":
        pg.install("t")
    elif when != "from the start":
        pg.install(*tables, mask_key=KEY)
    pg.source.run("CREATE TABLE u AS TABLE t")
    if verb == "resync":
        pg.source.autocommit(command(pg.configure(*tables, mask_key=KEY), "install", "--sql").out)
    if when == "renamed":
        pg.source.run("DROP TABLE t")
        tables.pop()
    ended = command(pg.configure(*tables, mask_key=KEY), *verb.split())
    assert ended.status == 1
    assert "may hold the rows of t" in " ".join((ended.out + ended.err).split())
    assert pg.target.run("SELECT to_regclass('u')") == [(None,)]

    pg.configure({"name": "u", "mask": {"v": "hash"}}, *tables, mask_key=KEY)
    assert command(pg.link, "install", "--prune").status == 0
    assert pg.target.rows("u") == [(1, hashed("x"))]


@pytest.mark.parametrize("twin", ["ALTER TABLE t RENAME TO u", "CREATE TABLE u AS TABLE t"])
def test_a_pattern_takes_no_twin_of_a_masked_table(pg, twin):
    tables = {"match": "*"}, {"name": "t", "mask": {"v": "hash"}}
    pg.source.run(
        "CREATE TABLE t (id integer PRIMARY KEY, v text)", "INSERT INTO t VALUES (1, 'x')"
    )
    pg.install(*tables, mask_key=KEY)
    pg.source.run(twin, "CREATE TABLE other (n integer PRIMARY KEY, v text)")
    ended = command(pg.configure(*tables, mask_key=KEY), "drain", "--table=u", "--table=other")
    assert "may hold the rows of t" in " ".join((ended.out + ended.err).split())
    assert pg.target.run("SELECT to_regclass('u')::text, to_regclass('other')::text") == [
        (None, "other")
    ]


def test_a_new_mask_leaves_no_values_under_a_former_name(pg):
    pg.source.run(
        "CREATE TABLE t (id integer PRIMARY KEY, v text)", "INSERT INTO t VALUES (1, 'x')"
    )
    pg.install("t")
    pg.source.run("ALTER TABLE t RENAME v TO w")
    pg.catch_up()
    pg.configure({"name": "t", "mask": {"w": "hash"}}, mask_key=KEY)
    with pytest.raises(PermanentError, match="under a former name"):
        pg.catch_up()
    pg.target.run("ALTER TABLE t DROP v")
    pg.resync()
    assert pg.target.rows("t") == [(1, hashed("x"))]


def test_hashes_follow_a_change_of_type_that_rewrites_nothing(pg):
    pg.source.run(
        "CREATE TABLE t (id integer PRIMARY KEY, v timestamp)",
        "INSERT INTO t VALUES (1, '2024-06-01')",
    )
    pg.install({"name": "t", "mask": {"v": "hash"}}, mask_key=KEY)
    pg.source.run("SET TimeZone = UTC", "ALTER TABLE t ALTER v TYPE timestamptz")
    pg.catch_up()
    assert pg.target.rows("t") == [(1, hashed("2024-06-01 00:00:00+00"))]


def test_a_tables_mask_adds_to_the_default_one():
    ends = {"name": "p", "source": {"conn_id": "a"}, "target": {"conn_id": "b"}}
    tables = [{"name": "t", "mask": {"w": "redact"}}, {"name": "u", "mask": {}}]
    pipeline = Pipeline.model_validate(
        ends | {"defaults": {"mask": {"v": "redact"}}, "tables": tables}
    )
    assert [sorted(table.mask) for table in pipeline.tables] == [["v", "w"], []]
