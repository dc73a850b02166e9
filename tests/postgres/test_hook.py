"""What the hook adds to a Connection, whichever release of Airflow's provider is under it."""

import json

import pytest

from airflow_provider_repl import hooks


@pytest.fixture
def connect(new_database, monkeypatch):
    monkeypatch.delenv("PGCONNECT_TIMEOUT", raising=False)
    fields = new_database("postgres").airflow_connection()

    def connect(**extra):
        monkeypatch.setenv("AIRFLOW_CONN_ERP", json.dumps(fields | {"extra": extra}))
        return hooks.endpoint("erp").connect()

    return connect


def test_a_silent_server_is_given_up_unless_the_connection_says_otherwise(connect):
    with connect(keepalives_idle=7) as session:
        settings = session.info.get_parameters()
        assert session.execute("SHOW application_name").fetchone() == ("airflow-repl",)
    names = ("connect_timeout", "tcp_user_timeout", "keepalives_idle")
    assert [settings.get(name) for name in names] == ["15", "60000", "7"]


@pytest.mark.parametrize("cursor", ["dictcursor", "realdictcursor"])
def test_rows_are_tuples_in_utf8_whatever_the_connection_says(connect, cursor):
    with connect(cursor=cursor, client_encoding="LATIN1") as session:
        assert session.execute("SHOW client_encoding").fetchone() == ("UTF8",)
