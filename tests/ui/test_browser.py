"""The page in a real Airflow, served under a prefix, and in a real browser."""

import json
import os
import re
import socket
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote

import httpx
import pytest
from playwright.sync_api import expect

from airflow_provider_repl.demo.airflow import AirflowCluster
from airflow_provider_repl.demo.api import AirflowApi
from airflow_provider_repl.demo.processes import LOOPBACK, wait_until
from tests.support.browser import chromium, logged_in
from tests.support.pair import Pair

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
ODD = "<img src=x> & ü/?#"
DAG_FILE = """
from pathlib import Path
from airflow_provider_repl import build_dags
globals().update(build_dags(Path(__file__).with_suffix(".yaml")))
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def site(browser, postgres_server, tmp_path_factory):
    """Two pipelines: shop has a row that fails, and payroll has 200 tables on a silent source."""
    folder = tmp_path_factory.mktemp("page")
    dags = folder / "dags"
    dags.mkdir()
    with ExitStack() as stack:
        databases = [stack.enter_context(postgres_server.database()) for _ in range(2)]
        pair = stack.enter_context(Pair(*databases))
        for name in ("orders", ODD):
            pair.source.run(f'CREATE TABLE "{name}" (id integer PRIMARY KEY, v text)')
        pair.install("orders", ODD, schedule=None)
        pair.target.run("ALTER TABLE orders ADD CHECK (length(v) < 3)")
        pair.source.insert("orders", (7, "top secret"))

        payroll = {"name": "payroll", "source": {"conn_id": "silent"}}
        payroll["tables"] = [f"wages_{n}" for n in range(200)]
        for pipeline in (
            pair.pipeline,
            type(pair.pipeline).model_validate(pair.pipeline.model_dump() | payroll),
        ):
            (dags / f"{pipeline.name}.py").write_text(DAG_FILE)
            (dags / f"{pipeline.name}.yaml").write_text(
                pipeline.model_dump_json(exclude_defaults=True)
            )

        silent = stack.enter_context(socket.create_server((LOOPBACK, 0)))
        connections = {
            "erp": pair.source.airflow_connection() | {"password": "hunter2"},
            "warehouse": pair.target.airflow_connection(),
            "silent": f"postgres://u:hunter2@{LOOPBACK}:{silent.getsockname()[1]}/db",
        }
        environment = {
            "PYTHONPATH": os.pathsep.join([str(HERE), str(HERE.parent / "support" / "startup")]),
            "AIRFLOW__CORE__AUTH_MANAGER": "auth_manager.PayrollIsPrivate",
        }
        cluster = AirflowCluster(folder / "home", dags, connections, environment, prefix="/flow")
        airflow = stack.enter_context(cluster)
        airflow.api.wait_for_dag("payroll_replicate")
        run = airflow.api.wait_for_run(airflow.api.trigger("shop_replicate"))
        assert run["state"] == "failed"
        yield SimpleNamespace(airflow=airflow, pair=pair, dags=dags, url=airflow.url)


@pytest.fixture
def page(browser, site):
    """Logged in as admin, and on the page by way of Airflow's navigation."""
    with logged_in(browser, site.airflow) as page:
        page.get_by_role("link", name="Replication").click()
        yield page


def test_the_provider_and_its_plugin_are_registered(site):
    assert "airflow-provider-repl" in site.airflow.command("providers", "list", "-o", "plain")
    assert site.airflow.api.request("GET", "plugins/importErrors")["import_errors"] == []


def test_only_those_who_may_read_a_dag_see_its_pipeline(site):
    viewer = AirflowApi(site.url, "viewer", site.airflow.password).http
    admin, query = site.airflow.api.http, "dag=payroll_replicate&table=wages_1"
    for route in ("", f"table?{query}", f"log?{query}"):
        assert httpx.get(f"{site.url}/replication/{route}", trust_env=False).status_code == 401
        assert not admin.get(f"/replication/{route}").is_error
        assert admin.post(f"/replication/{route}").status_code == 405
    for route in ("table", "log"):
        assert viewer.get(f"/replication/{route}?{query}").status_code == 404
    seen = viewer.get("/replication/").text
    assert "shop" in seen
    assert "payroll" not in seen
    assert "payroll" in admin.get("/replication/").text


def test_from_the_navigation_to_the_cause_its_log_and_a_form(page, site):
    frame, requested, errors = page.frame_locator("iframe"), [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("pageerror", lambda error: errors.append(error.message))

    failing = frame.locator(".problem", has_text="Failing")
    expect(failing).to_contain_text("table orders, key (id=7)")
    expect(frame.locator(".problem").first).to_contain_text("silent: connection timeout expired")
    expect(frame.locator("tbody tr:visible")).to_have_count(202)
    assert not re.search("hunter2|secret", frame.locator("body").inner_html())
    frame.get_by_label("Filter tables").fill("WAGES_19")
    expect(frame.locator("tbody tr:visible")).to_have_count(11)
    frame.get_by_label("Filter tables").fill("")

    frame.get_by_role("link", name=ODD).click()
    expect(frame.locator("h1")).to_have_text(f"Replication / shop / {ODD}")
    frame.get_by_role("link", name="Replication").click()

    failing.get_by_role("link", name="Log").click()
    expect(page).to_have_url(re.compile(r"/flow/dags/shop_replicate/runs/.+/tasks/drain_orders"))
    expect(page.get_by_text("violates check constraint").first).to_be_visible()
    page.go_back()
    frame.get_by_role("region", name="shop").get_by_role("link", name="Backfill").click()
    expect(page).to_have_url(f"{site.url}/dags/shop_backfill")
    page.get_by_role("button", name="Trigger").click()
    expect(page.get_by_role("dialog")).to_contain_text("Tables")

    assert errors == []
    assert [url for url in requested if not url.removeprefix("blob:").startswith(site.url)] == []


def test_it_takes_airflows_theme_rather_than_the_systems(page):
    body = page.frame_locator("iframe").locator("body")
    expect(body).to_have_css("color", "rgb(17, 24, 39)")
    page.evaluate("localStorage.theme = 'dark'")
    page.reload()
    expect(body).to_have_css("color", "rgb(232, 236, 244)")


def test_a_refresh_shows_news_and_keeps_selection_focus_and_scroll(page, site):
    frame = page.frame_locator("iframe")
    box = frame.get_by_role("region", name="payroll").locator(".scroll")
    link = box.get_by_role("link", name="wages_99", exact=True)
    link.focus()
    scrolled = box.evaluate("box => box.scrollTop")
    message = frame.locator(".problem", has_text="Failing").locator("p").first
    message.evaluate("p => getSelection().selectAllChildren(p)")

    site.pair.source.insert("orders", (8, "a"), (9, "b"))
    expect(frame.locator("[data-key='table orders'] [data-label=Waiting]")).to_have_text("3")
    assert message.evaluate("() => getSelection().toString()").strip() == message.inner_text()
    expect(link).to_be_focused()
    assert box.evaluate("box => box.scrollTop") == scrolled > 0


def test_a_filter_says_when_nothing_matches_and_outlives_a_change_of_span(page):
    frame = page.frame_locator("iframe")
    frame.get_by_label("Filter tables").fill("no such table")
    expect(frame.get_by_role("status")).to_contain_text("No table, group or pipeline matches")
    frame.get_by_label("Filter tables").fill("orders")
    frame.get_by_role("link", name="Last day").click()
    expect(frame.locator("[aria-current]")).to_have_text("Last day")
    expect(frame.get_by_label("Filter tables")).to_have_value("orders")
    expect(frame.locator("tbody tr:visible")).to_have_count(1)
    expect(frame.get_by_role("status")).to_be_hidden()


def test_a_filter_typed_before_the_page_has_loaded_is_kept(page, site):
    typing = "() => document.querySelector('#filter').value = 'orders'"
    page.add_init_script(f"document.addEventListener('readystatechange', {typing}, {{once: true}})")
    page.goto(f"{site.url}/replication/")
    expect(page.get_by_label("Filter tables")).to_have_value("orders")
    expect(page.locator("tbody tr:visible")).to_have_count(1)


def test_nothing_is_cut_off_on_a_phone(page, site):
    page.set_viewport_size({"width": 420, "height": 800})
    for route in ("", "table?dag=shop_replicate&table=orders"):
        page.goto(f"{site.url}/replication/{route}")
        expect(page.locator("td").get_by_text(re.compile("Fail")).first).to_be_visible()
        edges = page.locator("td").evaluate_all("all => all.map(td => td.getBoundingClientRect())")
        assert max(edge["right"] for edge in edges) <= 420


def test_a_refusal_is_a_page_with_a_way_on(page, site):
    frame = page.frame_locator("iframe")
    expect(frame.locator("#verdict")).to_be_visible()
    inner = page.frames[1]
    for query, reason in (
        ("table?dag=shop_replicate&table=gone", "shop_replicate has no table gone"),
        ("?span=week", "The address is wrong (span: "),
    ):
        inner.goto(f"{site.url}/replication/{query}")
        expect(frame.locator("main")).to_contain_text(reason)
    page.context.clear_cookies()
    frame.get_by_role("link", name="All tables").click()
    expect(frame.locator("main")).to_contain_text("You are signed out")
    frame.get_by_role("link", name="Sign in").click()
    expect(page.locator("[name=username]")).to_be_visible()


def test_a_page_that_cannot_refresh_gives_no_verdict_until_it_can(page):
    frame = page.frame_locator("iframe")
    frame.locator("#verdict").select_text()
    page.route("**/replication/", lambda route: route.abort())
    page.frames[1].evaluate("refresh()")
    expect(frame.get_by_role("alert")).to_contain_text("Airflow does not answer")
    expect(frame.locator("#verdict")).to_have_count(0)
    assert not re.search("just now| ago", frame.locator("main").inner_text())
    page.unroute("**/replication/")
    page.frames[1].evaluate("refresh()")
    expect(frame.locator("#verdict")).to_be_visible()
    expect(frame.get_by_role("alert")).to_be_hidden()


def test_log_opens_the_task_that_failed_or_last_worked_on_the_table(page, site):
    frame, api = page.frame_locator("iframe"), site.airflow.api
    row = frame.get_by_role("row").filter(has_text=ODD)

    def run_then_open_log(purpose, shown, task):
        run = api.wait_for_run(api.trigger(f"shop_{purpose}", {"tables": [ODD]}))
        expect(row).to_contain_text(shown)
        row.get_by_role("link", name="Log").click()
        expect(page).to_have_url(re.compile(f"/dags/shop_{purpose}/runs/.+/tasks/{task}"))
        assert run["dag_run_id"] in unquote(page.url)

    site.pair.target.run(f"INSERT INTO \"{ODD}\" VALUES (1, 'surplus')")
    run_then_open_log("verify", "Differs", "verify_")
    page.go_back()
    site.pair.target.run(f'ALTER TABLE "{ODD}" ADD CHECK (id < 5)')
    site.pair.source.run(f"INSERT INTO \"{ODD}\" VALUES (5, 'refused')")
    run_then_open_log("resync", "Failing", "(finish|copy/mapped/0)")
    expect(page.get_by_text("violates check constraint").first).to_be_visible()


def test_a_gap_names_the_paused_resync_dag_and_log_opens_the_drain_that_met_it(page, site):
    frame, api = page.frame_locator("iframe"), site.airflow.api
    api.pause("shop_resync")
    site.pair.source.run("TRUNCATE orders")
    for _ in range(2):  # the first asks for a resync, and the second finds it still queued
        run = api.wait_for_run(api.trigger("shop_replicate"))
    expect(frame.locator(".problem", has_text="DAG paused")).to_contain_text(
        "Nothing is copied, because shop_resync is paused"
    )
    expect(frame.locator("main")).to_contain_text("orders: the last resync failed")
    frame.locator("[data-key='table orders']").get_by_role("link", name="Log").click()
    expect(page).to_have_url(re.compile("/tasks/drain_orders"))
    assert run["dag_run_id"] in unquote(page.url)


def test_it_keeps_itself_fresh_and_says_when_it_cannot(page, site):
    frame = page.frame_locator("iframe")
    shop = frame.get_by_role("region", name="shop")
    expect(shop).to_be_visible()
    (site.dags / "shop.yaml").write_text("name: shop")
    (site.dags / "shop.py").write_text(f"{DAG_FILE}# changed\n")
    wait_until(lambda: site.airflow.api.request("GET", "importErrors")["total_entries"], "an error")
    expect(shop).to_contain_text("DAG broken")
    site.airflow.stop("scheduler")
    expect(frame.locator("main")).to_contain_text("The scheduler has no heartbeat")
    page.context.clear_cookies()
    expect(frame.get_by_role("alert")).to_contain_text("out of date")


def test_a_delta_connection_has_fields_of_its_own(page, site):
    page.goto(f"{site.url}/connections")
    page.get_by_role("button", name="Add Connection").first.click()
    form = page.get_by_role("dialog")
    form.locator("[name=connection_id]").fill("lake")
    form.get_by_role("combobox").first.fill("Delta Lake")
    page.keyboard.press("Enter")
    expect(form).to_contain_text("Access key ID")
    expect(form.locator("[name=host]")).to_have_count(0)
    form.locator("[name=login]").fill("key")
    form.get_by_role("button", name="Extra Fields", exact=True).click()
    form.locator("[name=element_uri]").fill("s3://acme/lake")
    form.get_by_role("button", name="Save").click()
    expect(form).to_be_hidden()
    saved = site.airflow.api.request("GET", "connections/lake")
    assert (saved["conn_type"], saved["login"]) == ("delta", "key")
    assert json.loads(saved["extra"])["uri"] == "s3://acme/lake"
