"""What the format cannot give is refused by `check`, with the reason, and nothing is installed."""

import pytest

from airflow_provider_repl.errors import PermanentError
from tests.support import pair as pairs
from tests.support.product import command

REFUSED = {
    "one table at a time": (["t", "u"], {"groups": {"both": ["t", "u"]}}),
    "`owns`": ([{"name": "t", "owns": {"column": "id", "in": [1]}}], {}),
    "`cutover`": (["t"], {"cutover": {}}),
    "no lock": ([], {"archive": [{"name": "t", "move_where": "id > 0"}]}),
    "no views": ([{"name": "t", "mode": "history", "versions_view": "v"}], {}),
    "no indexes": ([{"name": "t", "copy_indexes": True}], {}),
    "`rename`": ([{"name": "t", "rename": {"v": "a b"}}], {}),
    "Set target_table": ([{"name": "t", "target_table": "../t"}], {}),
    "none of Delta's types": ([{"name": "t", "types": {"v": "jsonb"}}], {}),
}


@pytest.fixture
def tables(lake, monkeypatch):
    monkeypatch.setattr(pairs, "REFUSED_BY_DELTA", "$^")
    lake.source.run(*(f"CREATE TABLE {t} (id integer PRIMARY KEY, v text)" for t in "tu"))
    return lake


@pytest.mark.parametrize("reason", REFUSED)
def test_check_and_install_give_the_reason(tables, reason):
    listed, options = REFUSED[reason]
    link = tables.configure(*listed, **options)
    checked = command(link, "check")
    assert checked.status == 1
    assert reason in " ".join((checked.out + checked.err).replace("|", " ").split())
    with pytest.raises(PermanentError, match=reason):
        tables.install() if listed else tables.archive()
    assert tables.target.tables() == set()
    assert tables.source.run("SELECT 1 FROM pg_trigger WHERE NOT tgisinternal") == []


@pytest.mark.parametrize("verb", [["cutover", "--prepare"], ["schema"]], ids=" ".join)
def test_nobody_migrates_to_a_lake(tables, verb):
    ended = command(tables.configure("t"), *verb)
    assert (ended.status, "no application writes" in ended.err) == (1, True)


def test_a_feature_that_we_cannot_keep_up_stops_the_table(tables):
    tables.install("t")
    tables.target.table("t").alter.set_table_properties({"delta.enableChangeDataFeed": "true"})
    tables.source.insert("t", (1, "one"))
    with pytest.raises(PermanentError, match=r"enableChangeDataFeed.* Remove the table"):
        tables.drain()
    assert command(tables.link, "check").status == 1
    assert tables.status().health != "ok"

    tables.target.run("DROP TABLE t")
    tables.resync()
    tables.assert_equal()
