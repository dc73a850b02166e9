"""DDL commits, so nothing keeps two workers from running one table's script at once."""

import re

import pytest

from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.replication import install

ONCE_ONLY = re.compile(
    r"needed = 1 THEN\s+EXECUTE IMMEDIATE q'.\n(CREATE|DROP) (TABLE|SEQUENCE|INDEX) "
)


def test_each_step_may_be_done_by_a_rival_between_its_look_and_its_ddl(erp, monkeypatch):
    session = erp.configure("t").source.session
    execute, overtaken = session.execute, []

    def too_late(statement, *binds):
        if ONCE_ONLY.search(str(statement)) and statement not in overtaken:
            overtaken.append(statement)
            erp.source.run(statement)
            statement = statement.replace("IF needed = 1", "IF 1 = 1")
        return execute(statement, *binds)

    monkeypatch.setattr(session, "execute", too_late)
    install.install(erp.link, erp.table())
    erp.source.run("DELETE FROM t WHERE id = 1")
    erp.resync()
    erp.assert_equal()
    install.uninstall(erp.link, erp.table())
    assert erp.link.source.catalog.tables(erp.source.user) == ["T"]
    assert len(overtaken) == 6


def test_a_trial_trigger_that_a_rival_drops_is_tried_again(erp, monkeypatch):
    erp.install({"name": "t", "mode": "history"})
    erp.source.run("ALTER TABLE t ADD code NUMBER(9)")
    source = erp.link.source
    trial = source.objects(erp.link.names.on_source(erp.table())).trial
    execute, dropped = source.session.execute, []

    def overtaken(statement, *binds):
        if "does not compile" in str(statement) and not dropped:
            dropped.append(erp.source.run(f"DROP TRIGGER {source.session.quote(trial)}"))
        return execute(statement, *binds)

    monkeypatch.setattr(source.session, "execute", overtaken)
    erp.install()
    assert dropped
    erp.source.run("UPDATE t SET code = 2")
    erp.catch_up()
    assert (2,) in erp.target.rows("t", "code")


def test_a_name_that_something_else_has_needs_a_person(erp):
    source = erp.configure("t").source
    log = source.objects(erp.link.names.on_source(erp.table())).log
    erp.source.run(f"CREATE SEQUENCE {source.session.quote(log)}")
    with pytest.raises(PermanentError, match="ORA-00955"):
        erp.install("t")
