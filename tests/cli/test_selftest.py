"""`selftest` passes where replication works, fails where it does not, and leaves nothing."""

from contextlib import contextmanager
from signal import SIGINT

import pytest

from airflow_provider_repl.selftest import Result, selftest

SELFTEST = "selftest --source erp --target warehouse"
OBJECTS = """(SELECT relname, relnamespace FROM pg_class UNION SELECT proname, pronamespace
    FROM pg_proc) AS o WHERE relnamespace = 'public'::regnamespace"""


def results(ended):
    rows = [line.split("|")[1:] for line in ended.out.splitlines() if line.startswith("|")]
    return {trial.strip(): f"{result.strip()}{''.join(rest)}" for trial, result, *rest in rows[2:]}


@contextmanager
def with_role_and_edition(request, account):
    """Without them, two of Oracle's trials are skipped."""
    if account.dialect != "oracle":
        yield
        return
    dba, name = request.getfixturevalue("oracle_server").admin, f"{account.user}_X"
    dba.run(
        f"CREATE ROLE {name}",
        f"GRANT CREATE VIEW TO {name}",
        f"GRANT {name} TO {account.user}",
        f"CREATE EDITION {name}",
        f"GRANT USE ON EDITION {name} TO {account.user}",
    )
    try:
        yield
    finally:
        dba.run(f"DROP ROLE {name}", f"DROP EDITION {name}")


def objects(repl):
    return [side.rows(OBJECTS, "relname") for side in (repl.source, repl.target)]


@pytest.mark.slow
@pytest.mark.only(sources=["postgres"], targets=["db2"])
def test_it_passes_on_the_emulated_db2(pair):
    """No Connection reaches that, so the command cannot."""
    outcomes = []
    selftest(pair.configure("t"), outcomes.append)
    assert len(outcomes) > 35
    assert [each for each in outcomes if each.result is not Result.PASSED] == []


@pytest.mark.slow
@pytest.mark.only(targets=["postgres", "oracle", "mariadb", "mysql"])
@pytest.mark.keep_pairs("oracle-oracle", "oracle-mysql")
def test_it_passes_between_any_two_databases(any_repl, pair, request):
    with with_role_and_edition(request, pair.source):
        found = results(any_repl(SELFTEST))
    assert len(found) > 35
    assert [trial for trial, result in found.items() if not result.startswith("pass")] == []
    link = pair.configure("t")
    for side in (link.source, link.target):
        assert side.session.catalog.tables(side.schema) == []


def test_a_target_that_alters_values_fails_that_type_alone(repl):
    repl.target.run(
        """CREATE SCHEMA meddler;
        CREATE FUNCTION meddler.halve() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN NEW.c2 := NEW.c2 / 2; RETURN NEW; END';
        CREATE FUNCTION meddler.attach() RETURNS event_trigger LANGUAGE plpgsql AS $$
        DECLARE made regclass;
        BEGIN
            FOR made IN SELECT objid FROM pg_event_trigger_ddl_commands()
                JOIN pg_attribute ON attrelid = objid AND attname = 'c2'
                WHERE object_identity LIKE '%_copy'
            LOOP
                EXECUTE format('CREATE TRIGGER halve BEFORE INSERT ON %1$s FOR EACH ROW'
                    ' EXECUTE FUNCTION meddler.halve();'
                    'ALTER TABLE %1$s ENABLE ALWAYS TRIGGER halve', made);
            END LOOP;
        END $$;
        CREATE EVENT TRIGGER attach ON ddl_command_end WHEN TAG IN ('CREATE TABLE')
            EXECUTE FUNCTION meddler.attach()"""
    )
    ended = repl(SELFTEST, status=1)
    failed = {trial: result for trial, result in results(ended).items() if result[:4] != "pass"}
    assert failed == {"smallint": "FAIL '-32768', loaded: expected '-32768', found '-16384'"}
    assert "- Source: PostgreSQL " in ended.out
    assert objects(repl) == [[], []]


def test_an_account_that_may_not_create_tables_is_told_once(repl):
    repl.connect("warehouse", repl.target.account().airflow_connection())
    first, others, tidy = results(repl(SELFTEST, status=1)).values()
    assert first.startswith("FAIL")
    assert "permission denied" in first
    assert (others[:4], tidy) == ("skip", "pass")
    assert objects(repl) == [[], []]


def test_an_interrupt_cleans_up_and_spares_a_real_pipeline(repl):
    repl.source.run("CREATE TABLE t (id int PRIMARY KEY)")
    repl.configure("t")
    repl("install shop.yaml")
    repl.source.run("INSERT INTO t VALUES (1)")
    before = objects(repl)
    running = repl.start(SELFTEST)
    running.wait_for("key changes")
    assert running.end(SIGINT).status == 130
    assert objects(repl) == before
    repl("drain shop.yaml")
    assert repl.target.rows("t") == [(1,)]
