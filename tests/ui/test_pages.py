"""What the page says of real databases, without Airflow around it."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import psycopg
import pytest
from markupsafe import Markup

from airflow_provider_repl.databases import Endpoint
from airflow_provider_repl.demo.processes import free_port, wait_until
from airflow_provider_repl.errors import BadRow
from airflow_provider_repl.model.state import now
from airflow_provider_repl.pipeline import Pipeline
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.resync.chunks import copy_chunk
from airflow_provider_repl.replication.resync.plan import plan_resync
from airflow_provider_repl.replication.status import lateness
from airflow_provider_repl.replication.table.health import Health
from airflow_provider_repl.ui.deployment import Deployment
from airflow_provider_repl.ui.findings import Badge
from airflow_provider_repl.ui.overview import Overview
from airflow_provider_repl.ui.pages import Pages
from airflow_provider_repl.ui.readings import ReadingCache
from airflow_provider_repl.ui.timeline import Span

PAGES = Pages("/airflow")
FAILED = {"shop_replicate": "scheduled", "shop_archive": "scheduled"}


def look(pair, endpoints=None, **airflow):
    watch = ReadingCache(pair.pipeline, lambda p: Link(p, *(endpoints or pair.link.endpoints)))
    watch.refresh()
    wait_until(lambda: watch.latest, "a reading")
    return Overview(Deployment(pair.pipeline, "shop_replicate", **airflow), watch.latest)


def front(*overviews):
    return Markup(PAGES.front(overviews, Span.HOUR)).striptags()


def detail(overview, label):
    return Markup(PAGES.table(overview, label, Span.DAY)).striptags()


def states(overview):
    return [(row.label, row.kind.title) for row in overview.rows]


def create(pair, *names):
    for name in names:
        pair.source.run(
            f'CREATE TABLE "{name}" (id integer PRIMARY KEY, v text)',
            f"INSERT INTO \"{name}\" VALUES (1, 'a'), (2, 'b'), (3, 'c')",
        )


def age_the_log(pair, age):
    for (log,) in pair.source.run(
        "SELECT tablename FROM pg_tables WHERE tablename ~ '^repl_.*log'"
    ):
        pair.source.run(f"UPDATE {log} SET logged_at = logged_at - interval '{age}'")


def test_a_healthy_pipeline(pg):
    create(pg, "t")
    pg.install("t")
    pg.source.run("UPDATE t SET v = 'x'")
    pg.drain()
    pg.verify()
    text = front(look(pg))
    assert "All is well 1 table. Nothing is waiting." in text
    assert "Throughput 3 rows written or removed" in text
    assert re.search(r"t OK 0 .* 3 rows .* no difference found Log", text)


def test_the_worst_comes_first_with_its_remedy_and_no_value_of_a_row(pg):
    create(pg, "fine", "copied", "absent", "aside", "drifted", "emptied", "stuck", "dropped")
    aside = {"name": "aside", "on_bad_row": "quarantine"}
    tables = ["fine", "copied", aside, "drifted", "emptied", "stuck"]
    pg.install(*tables, "dropped")
    pg.configure(*tables, "absent", chunk_rows=2)
    for name in ("aside", "stuck"):
        pg.target.run(f"ALTER TABLE {name} ADD CHECK (length(v) < 3)")
        pg.source.run(f"UPDATE {name} SET v = 'top secret' WHERE id = 2")
    pg.drain("aside")
    with pytest.raises(BadRow):
        pg.drain("stuck")
    pg.source.run("TRUNCATE emptied")
    pg.target.run("DELETE FROM drifted WHERE id = 1")
    pg.verify("drifted")
    plan_resync(pg.link, pg.table("copied"), by_person=True)
    copy_chunk(pg.link, pg.table("copied"), 0)

    overview = look(pg, failed_runs=FAILED)
    assert states(overview) == [
        ("stuck", "Failing"),
        ("emptied", "Needs a resync"),
        ("absent", "Not installed"),
        ("drifted", "Differs"),
        ("aside", "Quarantined"),
        ("copied", "OK"),
        ("fine", "OK"),
    ]
    text = front(overview)
    assert "6 problems 5 of 7 tables affected" in text
    assert re.search(r"Failing shop: stuck · changes have waited .*\(id=2\).*Correct the row", text)
    assert "dropped has left the pipeline" in text
    assert "copied OK resync: 1 of 2 chunks" in text
    assert re.search(r"Quarantined shop: aside .* Key \(id=2\): .*violates check constraint", text)
    assert re.search("id=2 .*violates check constraint", detail(overview, "aside"))
    assert "secret" not in text + detail(overview, "aside") + detail(overview, "stuck")

    pg.source.run("UPDATE stuck SET v = 'ok'", "UPDATE aside SET v = 'ok'")
    pg.catch_up("stuck", "aside", "emptied")
    pg.resync("drifted")
    assert [label for label, state in states(look(pg)) if state != "OK"] == ["absent"]
    assert "copied OK resync: 1 of 2 chunks" in front(look(pg))


@pytest.mark.parametrize(("side", "waiting"), [("source", "?"), ("target", "3")])
def test_a_database_that_is_down_is_one_problem(pg, side, waiting):
    create(pg, "t", "u")
    pg.install("t", "u")
    pg.source.run("UPDATE t SET v = 'x'")
    endpoints, port = list(pg.link.endpoints), free_port()
    name = getattr(pg.pipeline, side).conn_id
    endpoints[side == "target"] = Endpoint(
        "postgres", name, lambda: psycopg.connect(host="127.0.0.1", port=port, password="hunter2")
    )
    overview = look(pg, endpoints)
    text = front(overview)
    assert "1 problem 2 of 2 tables affected" in text
    assert f"No answer shop The {side}, {name}: connection failed" in text
    assert f"t Unknown {waiting}" in text
    assert f"No answer The {side}, {name}: connection failed" in detail(overview, "t")
    assert "hunter2" not in text


def test_a_reading_that_is_missing_or_hangs_is_not_called_well(pg):
    create(pg, "t")
    pg.install("t")
    seen = look(pg)
    first = Overview(seen.deployment, None, now())
    assert "Reading the databases" in front(first, seen)
    assert "Reading the databases" in detail(first, "t")
    broken = Overview(replace(seen.deployment, broken=True), None, now())
    assert "1 problem DAG broken" in front(broken)
    hung = Overview(seen.deployment, seen.latest, now() - timedelta(minutes=2))
    assert "erp or warehouse has not answered" in front(hung)
    assert "No pipelines" in front()


def test_trouble_in_airflow_shows_though_both_databases_are_well(pg):
    create(pg, "t")
    pg.install("t")
    pg.source.run("UPDATE t SET v = 'x'")
    assert "All is well" in front(look(pg, paused=True))
    assert "The last run of shop_replicate failed" in front(look(pg, failed_runs=FAILED))
    assert "shop_archive failed" in front(look(pg, failed_runs=FAILED, readable={"shop_archive"}))
    age_the_log(pg, "3 hours")
    assert "Behind shop: t · changes have waited 3 h A drain should have" in front(look(pg))
    assert "shop_replicate is paused. Unpause it." in front(look(pg, paused=True))


def test_all_is_not_well_over_an_old_reading_or_a_table_that_is_being_copied(pg):
    create(pg, "t", "u")
    pg.install("t", "u")
    seen = look(pg)
    old = replace(seen, latest=replace(seen.latest, taken_at=now() - timedelta(minutes=3)))
    assert "Waiting for a new reading The last one, 3 min ago, found no problem" in front(old)
    plan_resync(pg.link, pg.table("t"), by_person=True)
    assert "All is well 2 tables, 1 being copied again." in front(look(pg))
    pg.source.run("TRUNCATE u")
    plan_resync(pg.link, pg.table("u"), by_person=False)
    copying = front(look(pg))
    assert "1 of 2 tables being copied" in copying
    assert "All is well" not in front(old) + copying


def test_a_paused_dag_is_named_when_a_copy_waits_for_it(pg):
    def waiting_for(dag, *, run_held):
        problems = look(pg, paused_copies={dag: run_held}).problems
        cause = f"Nothing is copied, because {dag} is paused. Unpause it."
        return [row.label for problem in problems for row in problem.messages.get(cause, [])]

    create(pg, "t", "u", "new")
    pg.install("t", "u")
    assert "All is well" in front(look(pg, paused_copies={"shop_resync": True, "shop_setup": True}))
    pg.configure("t", "u", "new")
    assert waiting_for("shop_setup", run_held=False) == ["new"]
    pg.source.run("TRUNCATE t")
    assert waiting_for("shop_resync", run_held=False) == ["t"]
    plan_resync(pg.link, pg.table("t"), by_person=False)
    assert waiting_for("shop_resync", run_held=True) == ["t"]
    assert waiting_for("shop_resync", run_held=False) == []


def test_every_health_has_a_state_on_the_page_in_the_same_order():
    ranks = [Badge.of(health).rank for health in Health]
    assert ranks == sorted(ranks)


def test_a_failed_resync_is_failing_and_holds_its_group_until_the_row_is_corrected(pg):
    create(pg, "t", "u")
    pg.install("t", "u", groups={"both": ["t", "u"]})
    pg.target.run("ALTER TABLE t ADD CHECK (id >= 0)")
    pg.source.run("TRUNCATE t", "INSERT INTO t VALUES (-2, 'x')")
    with pytest.raises(BadRow):
        pg.catch_up()
    overview = look(pg)
    assert states(overview) == [("t", "Failing"), ("u", "Held by its group")]
    assert pg.status("t").problem.replace("`", "") in front(overview)
    assert overview.rows[0].log(Badge.FAILING)["action"] == "resync"
    pg.source.run("UPDATE t SET id = 2")
    pg.catch_up()
    text = front(look(pg))
    assert "All is well" in text
    assert "failed drain" not in text


def test_a_failed_first_load_leads_to_setup(pg):
    create(pg, "t")
    pg.target.run("CREATE TABLE t (id integer PRIMARY KEY CHECK (id < 3), v text)")
    with pytest.raises(BadRow):
        pg.install("t")
    overview = look(pg, readable={"shop_setup"})
    assert re.search("Failing shop: t .*load failed.* run setup .* Log Setup", front(overview))
    assert re.search("run setup .* Setup", detail(overview, "t"))
    pg.source.run("DELETE FROM t WHERE id = 3")
    pg.install("t")
    assert "All is well" in front(look(pg))


def test_a_notice_is_shown_and_leaves_the_table_well(pg):
    create(pg, "t")
    pg.install("t")
    pg.source.run("ALTER TABLE t DROP COLUMN v")
    pg.drain()
    overview = look(pg)
    (notice,) = pg.status().notices
    text = front(overview)
    assert (
        f"All is well 1 table. Nothing is waiting. 1 notice below. Notice shop: t {notice}" in text
    )
    assert "t OK Notice" in text
    assert str(notice) in detail(overview, "t")
    pg.target.run("ALTER TABLE t DROP COLUMN v")
    assert "notice" not in front(look(pg)).lower()


def test_a_verify_that_left_rows_out_is_not_called_equal(pg):
    create(pg, "t")
    pg.install("t")
    pg.source.run("UPDATE t SET v = 'x'")
    pg.verify()
    assert "equal" not in front(look(pg))
    pg.drain()
    pg.target.run("DELETE FROM t WHERE id = 1")
    pg.verify(repair=True)
    assert "1 repaired" in front(look(pg))


def test_a_groups_failed_drain_counts_once(pg):
    create(pg, "t", "u", "v")
    pg.install("t", "u", "v", groups={"both": ["t", "u"]})
    for name in ("t", "v"):
        pg.target.run(f"ALTER TABLE {name} ADD CHECK (length(v) < 3)")
        pg.source.run(f"UPDATE {name} SET v = 'too long'")
    for name in ("t", "t", "v"):
        with pytest.raises(BadRow):
            pg.drain(name)
    overview = look(pg)
    assert "3 failed drains" in front(overview)
    assert re.search(r"\d\d \w{3} \d\d:\d\d UTC 2 failed drains now", detail(overview, "u"))


def test_the_key_of_a_keyless_row_is_not_shown(pg):
    pg.source.run("CREATE TABLE t (v text)")
    pg.install({"name": "t", "on_bad_row": "quarantine"})
    pg.target.run("ALTER TABLE t ADD CHECK (length(v) < 3)")
    pg.source.insert("t", ("top secret",))
    pg.drain()
    overview = look(pg)
    assert states(overview) == [("t", "Quarantined")]
    assert "secret" not in front(overview) + detail(overview, "t")


def test_a_stopped_part_of_airflow_is_said_once_and_only_where_it_matters(pg):
    create(pg, "t")
    pg.install("t", schedule="5m")
    assert "All is well" in front(look(pg, stopped={"triggerer"}))
    assert "All is well" in front(look(pg, stopped={"scheduler"}, paused=True))
    shop = look(pg, stopped={"scheduler", "triggerer"})
    pipeline = pg.pipeline.model_copy(update={"name": "other"})
    other = replace(shop, deployment=replace(shop.deployment, pipeline=pipeline))
    assert "1 problem Not scheduled Airflow The scheduler has no heartbeat" in front(shop, other)
    pg.configure("t", schedule="@continuous")
    assert "The triggerer has no heartbeat" in front(look(pg, stopped={"triggerer"}))


@pytest.mark.parametrize(
    ("schedule", "minutes", "overdue"),
    [
        ("@continuous", 19, False),
        ("@continuous", 21, True),
        ("1h", 79, False),
        ("1h", 81, True),
        ("0 5 * * *", 70, False),  # it is 06:00 in Chicago
        ("0 5 * * *", 80, True),
        ("@weekly", 600, False),
        ("@quarterly", 600, False),
        (None, 99_999, False),
    ],
)
def test_a_change_is_overdue_by_its_schedule(monkeypatch, schedule, minutes, overdue):
    monkeypatch.setattr(lateness, "now", lambda: datetime(2026, 1, 14, 12, tzinfo=UTC))
    side = {"conn_id": "db"}
    pipeline = Pipeline(
        name="p", source=side, target=side, tables=["t"], schedule=schedule, timezone="US/Central"
    )
    assert lateness.is_overdue(pipeline, timedelta(minutes=minutes)) == overdue


def test_names_stay_text_and_links_keep_the_prefix(pg):
    name = "<i>`<u>`&table=x'"
    create(pg, name)
    pg.configure(name)
    overview = look(pg, readable={"shop_replicate", "shop_setup"})
    for html in (PAGES.front([overview], Span.HOUR), PAGES.table(overview, name, Span.HOUR)):
        assert not re.search("<[iu]>|&table=x|shop_resync", html)
        assert name in Markup(html).striptags()
        assert all(url.startswith("/airflow/") for url in re.findall('(?:href|src)="(.*?)"', html))
