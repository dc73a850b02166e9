"""Changes flow to the old source after a cutover, and the application can fall back to it."""

import pytest

from airflow_provider_repl.errors import CutOver, PermanentError, TransientError
from airflow_provider_repl.replication import install
from airflow_provider_repl.replication.cutover import fencing
from airflow_provider_repl.replication.cutover.attempt import Attempt
from airflow_provider_repl.replication.cutover.way_back import WayBack
from airflow_provider_repl.replication.link import Link
from tests.support import product
from tests.support.interruptions import Crash, before
from tests.support.migration import abort, codes, cut_over, is_fenced, prepare, stage, way_back

INSERT = "INSERT INTO t (v) VALUES ('new') RETURNING id"


def test_the_application_moves_forth_and_back_and_forth(shop):
    back = way_back(shop)
    prepare(shop, back)
    assert (codes(back), product.due_tables(back.link)) == (["standby"], set())
    for work in (back.drain, back.resync, lambda: back.install(adopt=True), lambda: cut_over(back)):
        with pytest.raises(CutOver, match="stands by"):
            work()
    assert prepare(shop, back).findings == []

    for number, (old, new) in enumerate([(shop, back), (back, shop), (shop, back)]):
        assert old.source.run(INSERT) == [(4 + 2 * number,)]
        assert cut_over(old, new)["way_back"] == new.pipeline.name
        assert (is_fenced(old.source), is_fenced(old.target)) == (True, False)
        assert (codes(old), codes(new), new.waiting()) == (["moved"], [], 0)
        assert old.target.run(INSERT) == [(5 + 2 * number,)]
        old.target.run("UPDATE t SET v = v || '+'")
        new.drain()
        shop.assert_equal()
    assert len(shop.source.rows("t")) == 9


def test_a_pipeline_of_patterns_is_a_way_back_too(shop):
    shop.configure({"match": "*"})
    back = way_back(shop)
    cut_over(shop, back)
    shop.target.run(INSERT)
    as_the_file_has_it = shop.pipeline.model_copy(update={"tables": ()})
    shop.link = shop.enter_context(Link(as_the_file_has_it, *shop.link.endpoints))
    cut_over(back, shop)
    shop.source.run(INSERT)
    shop.drain()
    assert (len(shop.target.rows("t")), is_fenced(shop.target)) == (5, True)


def test_a_fall_back_that_is_aborted_leaves_the_way_back_running(shop):
    back = way_back(shop)
    report = cut_over(shop, back)
    with pytest.raises(Crash), before(Attempt, "swapping", Crash):
        cut_over(back, shop)
    abort(back, shop)
    assert (is_fenced(shop.source), is_fenced(shop.target)) == (True, False)
    assert (codes(shop), cut_over(shop, back)) == (["moved"], report)
    shop.target.run(INSERT)
    back.drain()
    shop.assert_equal()


def test_finishing_late_undoes_no_fall_back(shop):
    back = way_back(shop)
    with pytest.raises(Crash), before(fencing, "remove_capture", Crash):
        cut_over(shop, back)
    with pytest.raises(PermanentError, match="The cutover of shop has not finished"):
        cut_over(back, shop)
    cut_over(back)
    cut_over(shop, back)
    assert (is_fenced(shop.source), is_fenced(shop.target)) == (False, True)
    assert (stage(shop), stage(back)) == ("moved", "moved")


def test_the_way_back_misses_nothing_between_the_swap_and_its_start(shop):
    back = way_back(shop)
    with before(WayBack, "start", lambda: shop.target.run("TRUNCATE t", INSERT)):
        cut_over(shop, back)
    back.catch_up()
    assert shop.source.rows("t") == [(4, "new")]


def test_a_fall_back_opens_the_old_source_even_if_the_new_one_dies_after_the_swap(shop, caplog):
    back = way_back(shop)
    cut_over(shop, back)

    def lose_it():
        type(shop.target)(shop.target.server).autocommit(
            f"ALTER DATABASE {shop.target.name} ALLOW_CONNECTIONS false",
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
            f" WHERE datname = '{shop.target.name}'",
        )

    with before(Attempt, "finishing", lose_it), pytest.raises(TransientError):
        cut_over(back, shop)
    assert shop.source.run(INSERT) == [(4,)]
    assert "is open, and the application can use it" in caplog.text


def test_the_applications_trigger_is_off_only_while_the_application_is_away(shop):
    shop.source.run(
        "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'",
        "CREATE TRIGGER touch BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION f()",
    )
    back = way_back(shop)

    def remedies(*pairs):
        return [each.remedy for each in prepare(*pairs).findings if "TRIGGER touch" in each.remedy]

    (disabling,) = remedies(shop, back)
    assert "So wait until after the cutover" in disabling
    cut_over(shop, back)
    shop.source.run(disabling.rpartition(": ")[2])
    (enabling,) = remedies(back, shop)
    cut_over(back, shop)
    shop.source.run(enabling.rpartition(": ")[2])
    assert shop.source.run("SELECT tgenabled FROM pg_trigger WHERE tgname = 'touch'") == [("O",)]


def test_a_fall_back_names_what_was_added_since_the_cutover(shop):
    back = way_back(shop)
    cut_over(shop, back)
    assert prepare(back, shop).findings == []
    shop.target.run("CREATE TABLE refunds (id integer)", "CREATE INDEX by_v ON t (v)")
    found = " ".join(map(str, prepare(back, shop).findings))
    assert "the target lacks index by_v" in found
    assert "does not list public.refunds, whose rows stay behind" in found


def test_prepare_names_what_the_way_back_could_not_restore(pg):
    pg.source.run("CREATE TABLE t (id integer PRIMARY KEY, a numeric(10, 4), b numeric(10, 4))")
    types = {"a": "numeric(10,2)", "b": "numeric(12,4)"}
    pg.install({"name": "t", "types": types, "on_nul": "strip"})
    problems = [finding.problem for finding in prepare(pg, way_back(pg)).findings]
    assert "on the way back, `types` may have rounded a" in problems
    assert "on the way back, `on_nul` may have stripped characters" in problems


def test_names_and_types_are_mapped_back(pg):
    pg.source.run("CREATE TABLE t (id integer NOT NULL UNIQUE, v inet)")
    options = {"target_table": "u", "key": ["id"], "rename": {"id": "n"}, "types": {"v": "text"}}
    pg.configure({"name": "t", **options}, groups={"all": ["t"]})
    back = way_back(pg)
    assert back.pipeline.groups == {"all": ("u",)}
    pg.install()
    cut_over(pg, back)
    pg.target.run("INSERT INTO u VALUES (1, '10.0.0.1')")
    back.drain()
    assert pg.source.rows("t", "id, host(v)") == [(1, "10.0.0.1")]


@pytest.mark.parametrize(
    "option",
    [{"where": "id > 1"}, {"exclude": ["v"]}, {"deletes": "ignore"}, {"mode": "history"}],
    ids=min,
)
def test_a_partial_copy_has_no_way_back(pg, option):
    pg.source.run("CREATE TABLE t (id integer PRIMARY KEY, v text)")
    pg.configure("t")
    back = way_back(pg)
    pg.install({"name": "t", **option})
    for work in (lambda: way_back(pg), lambda: cut_over(pg, back)):
        with pytest.raises(PermanentError, match=f"has `{min(option)}`, so a way back would"):
            work()


def test_prepare_refuses_a_way_back_that_does_not_lead_back(shop):
    for database in (shop.source, shop.target):
        database.run("CREATE TABLE other (id integer PRIMARY KEY, v text)")
    for changes, message in [
        ({"name": "shop"}, "a name of its own"),
        ({"tables": [{"name": "t", "target_table": "other"}]}, "does not carry public.t to"),
        ({"tables": [{"name": "t", "exclude": ["v"]}]}, "does not carry column v"),
        ({"tables": [{"name": "t", "where": "id > 1"}]}, "has `where`"),
        ({"tables": ["t", "other"]}, "lists other, which this cutover does not move"),
    ]:
        with pytest.raises(PermanentError, match=message):
            prepare(shop, way_back(shop, **changes))

    back = way_back(shop)
    back.install(load=False)
    with pytest.raises(PermanentError, match="is installed, and may write the source"):
        prepare(shop, back)
    assert stage(shop) is None
    install.uninstall(back.link, back.table(), force=True)
    prepare(shop, back)
