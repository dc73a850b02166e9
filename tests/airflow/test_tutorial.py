"""Follows docs/tutorial.md, under a real scheduler and in a real browser.

It leaves the page's pictures in its temporary folder, which pytest's `--basetemp` chooses.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from airflow_provider_repl.demo.processes import LOOPBACK
from tests.airflow.deployment import wait_until_equal
from tests.support.browser import chromium, logged_in
from tests.support.pages import DOCS, examples

pytestmark = pytest.mark.slow

PAGE = (DOCS / "tutorial.md").read_text()
STEPS = examples(PAGE)
FORM = dict(re.findall(r"(?m)^\| (\w+) \| `(.+)` \|$", PAGE))
TOP = {"x": 0, "y": 0, "width": 1280, "height": 430}
VARIES = re.compile(r"\b[\d.]+s\b|─+|(?<=instance\):).*")
"""Times, the width of a table, and the names of machines."""


def words(output):
    return VARIES.sub("", output).split()


@pytest.fixture
def shell(airflow, dags_folder):
    """Give a function that runs a line in the DAG folder, with this Airflow's settings."""

    def run(line):
        program, *arguments = shlex.split(line)
        return subprocess.run(
            [Path(sys.executable).with_name(program), *arguments],
            cwd=dags_folder,
            env=airflow.environment | {"PYTHONUNBUFFERED": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )

    return run


def test_the_tutorial(pg, airflow, new_deployment, shell, tmp_path):
    shop = new_deployment("shop")
    source, target = (
        side.account("GRANT CREATE ON SCHEMA public TO {}") for side in (pg.source, pg.target)
    )

    def follow(number, status=0):
        for line, shown in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", STEPS[number]["console"]):
            done = shell(line)
            assert (words(done.stdout), done.returncode) == (words(shown), status)

    for line, database in zip(STEPS[2]["sh"].splitlines(), (source, target), strict=True):
        address = f"{database.user}@{LOOPBACK}:{database.server.port}/{database.name}"
        shell(re.sub(r"(?<=//)\S+", address, line)).check_returncode()
        shop.callback(shop.api.request, "DELETE", f"connections/{line.split()[3]}")
    source.run(STEPS[2]["sql"])
    shop.add_file("shop.yaml", STEPS[3]["yaml"])
    follow(3)
    follow(4)
    source.run(STEPS[5]["sql"])
    follow(5)

    shop.add_file("shop.py", STEPS[6]["python"])
    shop.api.unpause("shop_replicate")
    shop.api.wait_for_runs("shop_replicate")
    source.run(STEPS[6]["sql"])
    wait_until_equal(pg, "orders")
    target.run(STEPS[7]["sql"])
    follow(7, status=1)

    with chromium() as browser, logged_in(browser, airflow) as page:
        page.set_viewport_size({"width": 1280, "height": 800})
        page.goto(f"{airflow.url}/dags/shop_backfill")
        page.get_by_role("button", name="Trigger").click()
        fill_in(page.get_by_role("dialog"))
        page.screenshot(path=tmp_path / "backfill.png", animations="disabled")
        with shop.awaiting_a_run("backfill"):
            page.get_by_role("dialog").get_by_role("button", name="Trigger", exact=True).click()
        follow(8)

        page.get_by_role("link", name="Replication").click()
        pipeline = page.frame_locator("iframe").get_by_role("region", name="shop", exact=True)
        expect(pipeline.get_by_text("no difference found")).to_have_count(2)
        page.screenshot(path=tmp_path / "page.png", clip=TOP)

        page.goto(f"{airflow.url}/dags/shop_replicate")
        expect(page.locator("a[href*='/runs/'][href*='/tasks/drain_orders']").first).to_be_visible()
        page.screenshot(path=tmp_path / "grid.png", clip=TOP, animations="disabled")

    shop.api.pause("shop_replicate")
    shell(STEPS[9]["sh"]).check_returncode()
    assert source.run("SELECT relname FROM pg_class WHERE relname LIKE 'repl%'") == []
    pg.assert_equal("customers", "orders")


def fill_in(form):
    form.locator("input#element_tables, #element_tables input").first.fill(FORM["Tables"])
    form.page.keyboard.press("Enter")
    for name, title in (("column", "Column"), ("from_value", "From"), ("to_value", "To")):
        form.locator(f"[name=element_{name}]").fill(FORM[title])
        form.page.keyboard.press("Tab")
