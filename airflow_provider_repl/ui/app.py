"""The routes. Airflow protects none of a plugin's, so each one asks who is looking."""

import asyncio
import time
from collections.abc import Sequence
from typing import Annotated

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.core_api.security import GetUserDep
from fastapi import Depends, FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from pydantic import AwareDatetime
from starlette.exceptions import HTTPException

from airflow_provider_repl.hooks import open_link
from airflow_provider_repl.pipeline.model import could_match
from airflow_provider_repl.ui import logs, metadata
from airflow_provider_repl.ui.deployment import Deployment
from airflow_provider_repl.ui.overview import Overview
from airflow_provider_repl.ui.pages import Pages
from airflow_provider_repl.ui.plugin import AIRFLOW_PATH
from airflow_provider_repl.ui.readings import ReadingCache
from airflow_provider_repl.ui.timeline import Span

PATIENCE_SECONDS = 1.5
"""How long a request waits for readings that are under way."""
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'self'",
    "Cache-Control": "no-store",
}

app = FastAPI(openapi_url=None)
app.mount("/static", StaticFiles(packages=[(__package__, "static")]))
_pages = Pages(AIRFLOW_PATH)
_watches: dict[str, ReadingCache] = {}


def _readable(user: GetUserDep) -> list[Deployment]:
    return metadata.deployments(get_auth_manager().get_authorized_dag_ids(user=user))


Readable = Annotated[list[Deployment], Depends(_readable)]


def _chosen(dag: str, table: str, readable: Readable) -> Deployment:
    for each in readable:
        listed = any(table == t.label for t in each.pipeline.tables)
        if each.dag_id == dag and (listed or could_match(each.pipeline, table)):
            return each
    raise HTTPException(404, f"{dag} has no table {table}, or you may not read that DAG.")


Chosen = Annotated[Deployment, Depends(_chosen)]


@app.get("/")
async def front(readable: Readable, span: Span = Span.HOUR) -> HTMLResponse:
    html = await run_in_threadpool(_pages.front, await _overviews(readable), span)
    return HTMLResponse(html, headers=HEADERS)


@app.get("/table")
async def one_table(chosen: Chosen, table: str, span: Span = Span.HOUR) -> HTMLResponse:
    (overview,) = await _overviews([chosen])
    if not any(row.label == table for row in overview.rows):
        raise HTTPException(404, f"{chosen.dag_id} has not found a table {table}.")
    html = await run_in_threadpool(_pages.table, overview, table, span)
    return HTMLResponse(html, headers=HEADERS)


@app.get("/log")
def latest_log(
    chosen: Chosen, table: str, action: logs.Action = "drain", at: AwareDatetime | None = None
) -> RedirectResponse:
    """Looked up on a click, because a DAG can have millions of task instances."""
    return RedirectResponse(_pages.airflow_url(*logs.log_path(chosen, table, action, at)))


@app.exception_handler(HTTPException)
def refused(_: Request, error: HTTPException) -> HTMLResponse:
    # Airflow answers 401 to an expired login, and 403 to one that it cannot read.
    html = _pages.refusal(error.detail, signed_out=error.status_code in (401, 403))
    return HTMLResponse(html, error.status_code, {**(error.headers or {}), **HEADERS})


@app.exception_handler(RequestValidationError)
def misaddressed(request: Request, error: RequestValidationError) -> HTMLResponse:
    faults = "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors())
    return refused(request, HTTPException(422, f"The address is wrong ({faults})."))


async def _overviews(deployments: Sequence[Deployment]) -> list[Overview]:
    watches = [_watch(deployment) for deployment in deployments]
    deadline = time.monotonic() + PATIENCE_SECONDS
    while any(watch.busy_since for watch in watches) and time.monotonic() < deadline:  # noqa: ASYNC110
        await asyncio.sleep(0.05)
    return [
        Overview(deployment, watch.latest, watch.busy_since)
        for deployment, watch in zip(deployments, watches, strict=True)
    ]


def _watch(deployment: Deployment) -> ReadingCache:
    watch = _watches.get(deployment.dag_id)
    if watch is None or watch.pipeline != deployment.pipeline:
        watch = _watches[deployment.dag_id] = ReadingCache(deployment.pipeline, open_link)
    watch.refresh()
    return watch
