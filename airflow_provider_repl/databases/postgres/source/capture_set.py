"""Pauses or removes several captures in one transaction."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from airflow_provider_repl.databases.postgres.giving_way import giving_way
from airflow_provider_repl.databases.sql.source import SqlCaptureSet
from airflow_provider_repl.errors import BadRow
from airflow_provider_repl.model.capture import Capture
from airflow_provider_repl.model.catalog import Name

if TYPE_CHECKING:
    from airflow_provider_repl.databases.postgres.source import PostgresSource


class PostgresCaptureSet(SqlCaptureSet):
    """Takes every lock before it changes anything, and needs no round trip while writers wait."""

    source: "PostgresSource"

    def __init__(self, source: "PostgresSource", captures: Sequence[Capture]) -> None:
        super().__init__(source, captures)
        self._lookout = ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        session = self.source.session
        with session.transaction(), self._lookout:
            self._lookout.enter_context(giving_way(session))
            session.execute(self._lock())
            yield

    def pause(self, why: str) -> None:
        scripts = self.source.scripts
        steps = [scripts.disable(capture, why) for capture in self.captures]
        self.source.run(scripts.as_one([self._lock("SHARE ROW EXCLUSIVE"), *steps]))

    def remove(self, *, force: bool) -> list[Capture]:
        """Ends the transaction of `held`, if that is open."""
        self._lookout.close()  # were it to end the session now, we could not tell if we committed
        try:
            self.source.run(self.removal_script(force=force), commit=True)
        except BadRow as error:
            if error.constraint != "repl_waiting":
                raise
            return [capture for capture in self.captures if capture.id == error.column]
        return []

    def removal_script(self, *, force: bool) -> str:
        scripts = self.source.scripts
        steps = [scripts.uninstall(capture, force=force) for capture in self.captures]
        return scripts.as_one([self._lock_for_removal(), *steps])

    def _lock_for_removal(self) -> str:
        named = self.source.object_name
        ends = "log", "lg2", "kpt", "gap"
        own = [named(each.id, end) for each in self.captures for end in ends]
        return self._lock("ACCESS EXCLUSIVE", own)

    def _lock(self, mode: str | None = None, own_tables: Sequence[Name] = ()) -> str:
        return self.source.scripts.lock(self.captures, mode, own_tables)
