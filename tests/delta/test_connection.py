"""The Connection, and what is said when the store refuses us or is not there."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest

from airflow_provider_repl.demo.processes import free_port
from airflow_provider_repl.errors import PermanentError, TransientError
from airflow_provider_repl.hooks.delta import ReplDeltaHook
from airflow_provider_repl.selftest import Result, selftest
from tests.support.delta import KEY, SECRET


@pytest.fixture
def located(monkeypatch):
    def located(**extra):
        connection = {"conn_type": "delta", "extra": extra}
        monkeypatch.setenv("AIRFLOW_CONN_LAKE", json.dumps(connection))
        return ReplDeltaHook("lake").get_conn()

    return located


def test_keys_come_from_an_aws_connection_and_options_override_them(located, monkeypatch):
    extra = {"endpoint_url": "http://127.0.0.1:9", "region_name": "eu-west-1"}
    aws = {"conn_type": "aws", "login": KEY, "password": SECRET, "extra": extra}
    monkeypatch.setenv("AIRFLOW_CONN_KEYS", json.dumps(aws))
    typed = '{"aws_region": "eu-north-1", "allow_http": true}'
    location = located(uri=" s3://b/p ", aws_conn_id="keys", storage_options=typed, retention="2h")
    assert (location.uri, location.retention) == ("s3://b/p", timedelta(hours=2))
    assert location.options == {
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
        "AWS_REGION": "eu-north-1",
        "AWS_ALLOW_HTTP": "true",
        "allow_http": "true",
    }
    assert SECRET not in repr(location)


@pytest.mark.parametrize(
    ("extra", "said"),
    [
        ({}, "needs the extra `uri`"),
        ({"uri": "lake"}, "full path"),
        ({"uri": f"s3://{KEY}:{SECRET}@bucket"}, "has a secret"),
        ({"uri": "/lake", "storage_options": f"key={SECRET}"}, "JSON object"),
        ({"uri": "/lake", "retention": "5m"}, "at least an hour"),
    ],
)
def test_a_wrong_field_is_named(located, extra, said):
    with pytest.raises(PermanentError, match=said) as raised:
        located(**extra)
    assert SECRET not in str(raised.value)


def test_a_folder_that_is_not_there_is_not_created(lake, tmp_path):
    lake.source.run("CREATE TABLE t (id integer PRIMARY KEY)")
    lake.target = replace(lake.target, uri=str(tmp_path / "share"))
    with pytest.raises(PermanentError, match="Create or mount it"):
        lake.install("t")


def test_a_folder_may_have_any_name(lake, tmp_path):
    (folder := tmp_path / "my lake é").mkdir()
    lake.source.run("CREATE TABLE t (id integer PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    lake.target = replace(lake.target, uri=str(folder))
    lake.install("t")
    lake.source.run("UPDATE t SET id = 2")
    lake.drain()
    lake.assert_equal()
    assert list(tmp_path.iterdir()) == [folder]


@pytest.mark.slow
def test_a_wrong_key_needs_a_person_and_an_outage_does_not(new_pair, caplog):
    pair = new_pair("postgres", "s3")
    pair.source.run("CREATE TABLE t (id integer PRIMARY KEY)")
    right = pair.target
    for wrong, error in (
        ({"AWS_SECRET_ACCESS_KEY": f"not-the-{SECRET}"}, PermanentError),
        ({"AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_port()}"}, TransientError),
    ):
        pair.target = replace(right, options=right.options | wrong)
        with pytest.raises(error, match=r"^warehouse: ") as raised:
            pair.install("t")
        assert SECRET not in f"{raised.value} {caplog.text}"


@pytest.mark.slow
@pytest.mark.parametrize("ends", [("postgres", "s3"), ("oracle", "delta")], ids="-".join)
def test_selftest_passes_and_leaves_no_table(new_pair, ends):
    pair, outcomes = new_pair(*ends), []
    selftest(pair.configure("t"), outcomes.append)
    assert [each for each in outcomes if each.result is Result.FAILED] == []
    assert sum(each.result is Result.PASSED for each in outcomes) > 5
    assert pair.target.tables() == set()
