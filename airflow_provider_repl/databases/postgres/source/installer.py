"""Creates and removes capture on PostgreSQL."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from airflow_provider_repl.databases.installer import RENEW, CaptureSet
from airflow_provider_repl.databases.postgres.rights import on_creating
from airflow_provider_repl.databases.postgres.session import PostgresSession
from airflow_provider_repl.databases.postgres.source import advice, hazards
from airflow_provider_repl.databases.postgres.source.capture import (
    by_statement,
    definition,
    suits,
    why_dated,
)
from airflow_provider_repl.databases.postgres.source.capture_set import PostgresCaptureSet
from airflow_provider_repl.databases.postgres.source.rehearsal import rehearse
from airflow_provider_repl.databases.sql.source import SqlInstaller
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.advice import Advice, refuse
from airflow_provider_repl.model.capture import Capture
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.extract import Extract

if TYPE_CHECKING:
    from airflow_provider_repl.databases.postgres.source import PostgresSource

log = logging.getLogger(__name__)


class PostgresInstaller(SqlInstaller):
    """Runs the scripts in templates/."""

    source: "PostgresSource"
    session: PostgresSession
    log_suffixes = ("log", "kpt")

    def definition(self, extract: Extract) -> str:
        return definition(extract)

    def suits(self, extract: Extract, capture: Capture) -> bool:
        return suits(extract, capture)

    def may_mend(self, extract: Extract) -> bool:
        owners = """
            SELECT bool_and(pg_has_role(owner, 'USAGE')) FROM (
                SELECT relowner FROM pg_class WHERE oid IN (
                    to_regclass(:table), to_regclass(:log), to_regclass(:gaps), to_regclass(:flag))
                UNION ALL SELECT proowner FROM pg_proc WHERE oid = to_regproc(:function)
            ) AS owners(owner)"""
        return bool(self.source.about(extract.table, owners)[0][0])

    def install(self, extract: Extract) -> None:
        refuse(extract.table, advice.on_hypertable(self.session, extract.table))
        self.refuse_mending(extract)
        if not self.source.capture(extract.id):
            refuse(extract.table, advice.on_publishing(self.session, self.source.log_schema))
            if not self.may_mend(extract):
                raise PermanentError(
                    f"{extract.table}: permission denied, as only the table's owner can install "
                    "its triggers. Have the owner run what `airflow-repl install --sql` prints."
                )
        self.source.run(self.source.scripts.install(extract, self._renewed(extract)))

    def why_dated(self, extract: Extract, capture: Capture) -> str | None:
        return why_dated(extract, capture)

    def renew(self, extract: Extract, capture: Capture) -> None:
        may_create = not on_creating(self.session, self.source.log_schema)
        second = self.source.object_name(capture.id, "lg2")
        is_published = bool(advice.on_publishing(self.session, second.schema))
        if is_published and not self.session.catalog.exists(second):
            log.warning(
                "%s: its triggers are not renewed, as that adds the table %s, which a publication "
                "would cover. Run what `install --sql` prints, and at once create that table on "
                "each subscriber.",
                extract.table,
                second,
            )
        elif may_create and self.may_mend(extract):
            self.source.run(self.renewal_script(extract, capture))

    def renewal_script(self, extract: Extract, capture: Capture) -> str:
        grantee = self.session.scalar("SELECT current_user")
        return self.source.scripts.renew(extract, capture, grantee)

    def risks(self, extract: Extract) -> list[Advice]:
        return hazards.on_risks(self.source, extract.table)

    def install_script(self, extracts: Sequence[Extract]) -> str:
        grantee = self.session.scalar("SELECT current_user")
        return "\n".join(
            self.source.scripts.install(e, self._renewed(e), grantee) for e in extracts
        )

    def _renewed(self, extract: Extract) -> Capture:
        old = self.source.capture(extract.id)
        return self.source.registry.renewed(extract, self.definition(extract), old)

    def advise(self, extract: Extract, capture: Capture | None) -> list[Advice]:
        found = advice.on_source(
            self.session,
            extract.table,
            self.source.log_schema,
            installed=capture is not None,
            capped=self.source.pipeline.backlog.cap_rows is not None,
        )
        if by_statement(extract):
            found += advice.on_spilling(self.session, extract.table)
        if capture and not any(each.blocking for each in found):
            found += self.risks(extract)
            if suits(extract, capture) and (why := why_dated(extract, capture)):
                found.append(Advice(why, RENEW, harmless=True))
        return found + self.source.server.advise()

    def advise_on_acknowledging(self, capture: Capture) -> list[Advice]:
        on_triggers = hazards.on_rights(self.source, capture.table)
        return on_triggers or super().advise_on_acknowledging(capture)

    def _advise_on_logs(self, capture: Capture) -> list[Advice | None]:
        with suppress(PermanentError):
            return self.source.catalog.look.answer("try the logs", capture.table, self._try_logs)
        return super()._advise_on_logs(capture)

    def _try_logs(self, tables: Sequence[Name]) -> list[list[Advice | None]]:
        """Raise unless there is nothing to say of any."""
        captures = self.source.captures(list(map(self.source.capture_id, tables))).values()
        tries = [each for capture in captures for each in self._tries(capture)]
        quote = self.session.quote
        self.session.rows_of_each([f"{s.replace('{}', quote(t))} WHERE false" for t, s in tries])
        return [[] for _ in tables]

    def rehearse(self, extract: Extract, capture: Capture | None) -> None:
        rehearse(self.source, extract, capture)

    def together(self, captures: Sequence[Capture]) -> CaptureSet:
        return PostgresCaptureSet(self.source, captures)

    def removal_script(self, sets: Sequence[Sequence[Capture]], *, force: bool) -> str:
        together = (PostgresCaptureSet(self.source, captures) for captures in sets)
        return "\n".join(each.removal_script(force=force) for each in together)
