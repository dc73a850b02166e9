"""Starts a pipeline's runs only when it has work."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from airflow.triggers.base import BaseEventTrigger, TriggerEvent

from airflow_provider_repl.errors import ReplError
from airflow_provider_repl.hooks import open_link
from airflow_provider_repl.pipeline import Pipeline
from airflow_provider_repl.replication.follow.alarm import Alarm
from airflow_provider_repl.triggers.backlog import in_thread

_POLL_SECONDS = 5
_RETRY_SECONDS = 600


class ChangesTrigger(BaseEventTrigger):
    """An asset's watcher. It fires for changes, gaps, new matches, comparisons and alerts.

    :param pipeline: as JSON
    """

    def __init__(self, *, pipeline: str) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.pipeline = pipeline

    def serialize(self) -> tuple[str, dict[str, Any]]:
        return f"{__name__}.{type(self).__name__}", {"pipeline": self.pipeline}

    async def run(self) -> AsyncIterator[TriggerEvent]:
        try:
            link = await in_thread(open_link, Pipeline.model_validate_json(self.pipeline))
        except ReplError as error:
            # The run fails in the same way, where people see it. Airflow then starts us again.
            self.log.warning("%s", error)
            yield TriggerEvent({"tables": []})
            await asyncio.sleep(_RETRY_SECONDS)
            return
        try:
            alarm = Alarm(link)
            while True:
                if (labels := await in_thread(alarm.ring)) is not None:
                    yield TriggerEvent({"tables": labels[:100]})
                    if not labels:  # an outage, or a Connection that has been changed since
                        with suppress(ReplError):
                            link.endpoints = (await in_thread(open_link, link.pipeline)).endpoints
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            await in_thread(link.close)
