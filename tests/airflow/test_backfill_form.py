"""The backfill form, filled in with a browser and through the API."""

import pytest
from playwright.sync_api import expect

from airflow_provider_repl.demo.processes import wait_until
from tests.airflow.deployment import numbered
from tests.support.browser import chromium, logged_in

pytestmark = pytest.mark.slow


@pytest.fixture
def page(airflow):
    with chromium() as browser, logged_in(browser, airflow) as page:
        yield page


def test_the_form_restores_damaged_rows(pg, deploy, airflow, page):
    numbered(pg.source, "orders", "other", rows=5)
    pg.source.run("DELETE FROM orders WHERE id = 3")
    shop = deploy(pg, "orders", "other")
    pg.install()
    pg.target.run(
        *(f"UPDATE {table} SET v = 'damaged'" for table in ("orders", "other")),
        "DELETE FROM orders WHERE id = 2",
        "INSERT INTO orders VALUES (3, 'surplus')",
    )
    shop.api.wait_for_dag(f"{shop.name}_backfill")

    page.goto(f"{airflow.url}/dags/{shop.name}_backfill")
    page.get_by_role("button", name="Trigger").click()
    form = page.get_by_role("dialog")
    expect(form).to_contain_text("The tables whose rows are sent again.")
    form.locator("#element_tables").click()
    page.get_by_role("option", name="orders").click()
    for field, value in {"column": "id", "from_value": "2", "to_value": "4"}.items():
        form.locator(f"#element_{field}").fill(value)
    form.get_by_role("button", name="Trigger").click()

    [run] = wait_until(lambda: shop.runs("backfill"), "the form to start a run")
    assert run["conf"]["from_value"] == "2"  # as typed: a long number would be rounded
    shop.finish(run)
    assert pg.target.rows("orders") == [(1, "damaged"), (2, "v2"), (4, "v4"), (5, "damaged")]
    assert pg.target.rows("other", "DISTINCT v") == [("damaged",)]


def test_form_values_stay_values(pg, deploy):
    odd = "{{ 1/0 }}'; DELETE FROM t; -- %s :x"
    pg.source.run('CREATE TABLE t (id int PRIMARY KEY, "{{ ds }}" text, v text)')
    pg.source.insert("t", (1, odd, "sound"), (2, "plain", "sound"))
    shop = deploy(pg, "t")
    pg.install()
    pg.target.run("UPDATE t SET v = 'damaged'")

    shop.run("backfill", tables=["t"], column="{{ ds }}", from_value=odd, to_value=odd)
    assert pg.target.rows("t", "id, v") == [(1, "sound"), (2, "damaged")]

    run = shop.run("backfill", "failed", tables=["t"], column="id", from_value="1 OR true")
    assert shop.tasks(run, "backfill")[0]["try_number"] == 1
    assert "1 OR true" in shop.log(run, "backfill")
    assert pg.target.rows("t", "id, v") == [(1, "sound"), (2, "damaged")]
