"""Waits in the triggerer until the sensor should look again."""

import asyncio
from collections.abc import AsyncIterator, Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar

from airflow.triggers.base import BaseTrigger, TriggerEvent
from asgiref.sync import sync_to_async

from airflow_provider_repl.errors import ReplError
from airflow_provider_repl.hooks import open_link
from airflow_provider_repl.pipeline import Pipeline
from airflow_provider_repl.sensors.watch import Watch

T = TypeVar("T")


class BacklogTrigger(BaseTrigger):
    """Fires when a table needs a drain, a database fails, or it is `until`.

    :param pipeline: as JSON
    """

    def __init__(
        self,
        *,
        pipeline: str,
        tables: list[str],
        dag_id: str,
        drains: dict[str, list[str]],
        poke_interval: float,
        until: datetime,
    ) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.pipeline = pipeline
        self.tables = tables
        self.dag_id = dag_id
        self.drains = drains
        self.poke_interval = poke_interval
        self.until = until

    def serialize(self) -> tuple[str, dict[str, Any]]:
        names = ("pipeline", "tables", "dag_id", "drains", "poke_interval", "until")
        return f"{__name__}.{type(self).__name__}", {name: getattr(self, name) for name in names}

    async def run(self) -> AsyncIterator[TriggerEvent]:
        try:
            link = await in_thread(open_link, Pipeline.model_validate_json(self.pipeline))
            try:
                await self._wait(Watch(link, self.dag_id, self.drains))
            finally:
                await in_thread(link.close)
        except ReplError as error:
            # If it lasts, the sensor meets it too, and retries or fails as any task does.
            self.log.warning("%s", error)
        yield TriggerEvent(None)

    async def _wait(self, watch: Watch) -> None:
        await in_thread(watch.link.find_matches)
        tables = watch.link.pipeline.select(self.tables)
        look = await in_thread(watch.look, tables)
        while not watch.is_pressing(look):
            left = (self.until - datetime.now(UTC)).total_seconds()
            await asyncio.sleep(min(self.poke_interval, left))
            if left <= self.poke_interval:
                return
            if watch.poller.is_stale:
                look = await in_thread(watch.look, tables)
            elif changed := await in_thread(watch.poller.changed):
                look = await in_thread(partial(watch.look, changed, whole=False))


async def in_thread(function: Callable[..., T], *arguments: object) -> T:
    """Unlike asyncio's own, this lets the function ask Airflow for a Connection or a count."""
    return await sync_to_async(function, thread_sensitive=False)(*arguments)
