"""Creates and removes capture on Oracle."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from airflow_provider_repl.databases.installer import CaptureSet
from airflow_provider_repl.databases.oracle.session import OracleSession
from airflow_provider_repl.databases.oracle.source import advice, hazards, log, trigger_advice
from airflow_provider_repl.databases.oracle.source.capture_set import OracleCaptureSet
from airflow_provider_repl.databases.sql.source import SqlInstaller
from airflow_provider_repl.model.advice import Advice, refuse
from airflow_provider_repl.model.capture import Capture
from airflow_provider_repl.model.digest import digest
from airflow_provider_repl.model.extract import Extract

if TYPE_CHECKING:
    from airflow_provider_repl.databases.oracle.source import OracleSource


class OracleInstaller(SqlInstaller):
    """Runs the scripts in templates/."""

    source: "OracleSource"
    session: OracleSession
    defects_fail_writes = True

    def definition(self, extract: Extract) -> str:
        return digest([log.columns(extract), extract.skip_users])

    def may_mend(self, extract: Extract) -> bool:
        session, objects = self.session, self.source.objects(extract.table)
        if objects.table.schema == objects.log.schema == session.catalog.user:
            return not session.catalog.privileges.isdisjoint(
                ["CREATE TRIGGER", "CREATE ANY TRIGGER"]
            )
        lacking = [
            *advice.on_rights(session, objects, installed=False, capped=False),
            *trigger_advice.on_own_rights(session, objects),
        ]
        return not any(each.blocking for each in lacking)

    def install(self, extract: Extract) -> None:
        self.refuse_mending(extract)
        self.source.run(self._installation(extract))

    def uninstall(self, capture: Capture, *, force: bool) -> bool:
        objects = self.source.objects(capture.table)
        if (
            not force
            and self.session.catalog.exists(objects.log)
            and self.source.log.backlog(capture, 1).rows
        ):
            return False
        self.source.run(self.source.scripts.uninstall(objects, capture, force=True))
        return True

    def disable(self, capture: Capture) -> None:
        self.source.run(self.source.scripts.disable(self.source.objects(capture.table)))

    def install_script(self, extracts: Sequence[Extract]) -> str:
        return self.source.scripts.for_a_dba(
            self._installation(e, self.session.catalog.user) for e in extracts
        )

    def uninstall_script(self, captures: Sequence[Capture], *, force: bool) -> str:
        return self.source.scripts.for_a_dba(
            self.source.scripts.uninstall(self.source.objects(each.table), each, force=force)
            for each in captures
        )

    def risks(self, extract: Extract) -> list[Advice]:
        return hazards.on_risks(self.source, extract.table)

    def advise(self, extract: Extract, capture: Capture | None) -> list[Advice]:
        session, objects = self.session, self.source.objects(extract.table)
        capped = self.source.pipeline.backlog.cap_rows is not None
        installed = bool(capture and not capture.unfinished)
        return [
            *self._obstacles(extract, installed=installed),
            *advice.on_rights(session, objects, installed=installed, capped=capped),
            *(() if installed else trigger_advice.on_own_rights(session, objects)),
            *trigger_advice.on_packages(session, extract, installed=installed),
            *(self.risks(extract) if capture else ()),
            *trigger_advice.on_edition(session, objects),
            trigger_advice.BULK_WRITES,
            *advice.on_blind_spots(session, extract),
        ]

    def _installation(self, extract: Extract, grantee: str | None = None) -> list[str]:
        installed = self.source.capture(extract.id) is not None
        refuse(extract.table, self._obstacles(extract, installed=installed))
        objects = self.source.objects(extract.table)
        return self.source.scripts.install(objects, extract, self.definition(extract), grantee)

    def _obstacles(self, extract: Extract, *, installed: bool) -> Iterator[Advice]:
        """What stands in the way whoever runs the script."""
        session, objects = self.session, self.source.objects(extract.table)
        tablespace = self.source.pipeline.source.tablespace
        yield from advice.obstacles(session, extract)
        if not installed:
            yield from advice.on_special_table(session, extract.table)
        yield from trigger_advice.on_encryption(
            session, extract, objects, tablespace, installed=installed
        )
        if not self.source.scripts.trigger_fits(objects, extract):
            problem = f"a trigger that logs {len(extract.logged)} columns is too long for Oracle"
            remedy = "`exclude` some" + ("." if extract.history else ", or declare `key`.")
            yield Advice(problem, remedy, True)

    def together(self, captures: Sequence[Capture]) -> CaptureSet:
        return OracleCaptureSet(self.source, captures)

    def removal_script(self, sets: Sequence[Sequence[Capture]], *, force: bool) -> str:
        return OracleCaptureSet.script(self.source, sets, force=force)
