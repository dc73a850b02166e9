"""The bank, replicated to Delta tables in a folder, or on an S3 server of the harness's own."""

import re
import time
from contextlib import ExitStack, suppress
from dataclasses import replace

from airflow_provider_repl.demo.processes import LOOPBACK
from tests.faults.bank import ACCOUNTS, GROUP, PIPELINE, WRITERS, Bank, Reader
from tests.faults.faults import FAULTS, RESTORED, Fault, finish, network, rewind
from tests.faults.proxy import Proxy
from tests.faults.scene import Scene
from tests.support.delta import Lake, S3Server
from tests.support.forks import preload

preload("airflow_provider_repl.databases.delta.target", "pyarrow.dataset", "pandas")


class FolderHost(ExitStack):
    def __init__(self, directory):
        from deltalake.exceptions import DeltaError

        super().__init__()
        directory.mkdir()
        self.database, self.driver_error = Lake(str(directory)), (DeltaError, OSError)

    def endpoint(self, name):
        return self.database.endpoint(name)

    def dump(self):
        return {name: self.database.table(name).version() for name in GROUP}

    def restore(self, versions):
        for name, version in versions.items():
            if (table := self.database.table(name)).version() > version:
                table.restore(version)


class S3Host(FolderHost):
    commit = re.compile(rb"^PUT \S*/_delta_log/\d+\.json")

    def __enter__(self):
        with ExitStack() as on_error:
            on_error.push(self)
            server = self._server = self.enter_context(S3Server(self.database.uri)).start()
            self.start, self.stop = server.start, server.stop
            self.database = self.enter_context(server.database())
            self.proxy = self.enter_context(Proxy(lambda: server.ports["s3"], self.commit))
            on_error.pop_all()
        return self

    def endpoint(self, name):
        options = self._server.options(f"http://{LOOPBACK}:{self.proxy.port}") | {"timeout": "5s"}
        return replace(self.database, options=options).endpoint(name)


class LakeReader(Reader):
    """No two tables commit as one. But a half of a drain would show an account twice, or never."""

    def run(self):
        while not self.bank.closed.wait(0.5):
            outages = self.host.outages
            try:
                self._look()
            except Exception as error:  # noqa: BLE001, for the audit to report
                if not (outages % 2 or outages != self.host.outages):
                    self.bank.violations.append(f"The reader failed: {error!r}")
                time.sleep(0.5)

    def _look(self):
        slots = sorted(row["slot"] for row in self.host.database.records(GROUP[0]))
        if slots != list(range(WRITERS * ACCOUNTS)):
            self.bank.violations.append(f"The target had the accounts {slots}.")


class LakeBank(Bank):
    def __init__(self, source, target, seed):
        super().__init__(source, target, seed)
        self.reader = LakeReader(self, target)


def upkeep(scene, job):
    """Another writer rewrites every file, and removes those that are an hour old."""
    worker = yield
    for name in GROUP:
        table = scene.target.database.table(name)
        with suppress(scene.target.driver_error[0]):  # it may lose to the worker
            table.optimize.z_order(["balance"])
        table.vacuum(retention_hours=1, enforce_retention_duration=False, dry_run=False, full=True)
    return finish(worker)


_ALSO = ("kill -9", "frozen worker", "rival workers", "target stopped", "target cut")
LAKE_FAULTS = {
    **{name: FAULTS[name] for name in _ALSO},
    **{f"source {what}": FAULTS[f"source {what}"] for what in ("stopped", "cut", "silent")},
    "source commit reply lost": FAULTS["source commit reply lost"],
    "target commit reply lost": FAULTS["target commit reply lost"],
    "target silent": Fault(network("target", "silence")),
    "table restored": Fault(rewind("target", "dump", "restore"), loud=RESTORED, rewinds=True),
    "optimize and vacuum": Fault(upkeep),
}
LAKE_FAULTS["kill -9"] = replace(LAKE_FAULTS["kill -9"], impatient=True)  # its turn must run out


class LakeScene(Scene):
    faults = LAKE_FAULTS
    pipeline = PIPELINE | {"groups": {}, "archive": []}
    pipeline |= {"target": {"conn_id": "target", "schema": "lake"}}
    hosts = Scene.hosts | {"folder": FolderHost, "s3": S3Host}
    bank_class = LakeBank

    def play(self, name, step):
        """First forget the audited transfers, or each resync would take longer than the last."""
        self.source.database.run(f"DELETE FROM transfers WHERE id < {self.bank.audited}")
        return super().play(name, step)

    def _link(self, job):
        """deltalake keeps this process's other threads from running, and the proxy is one."""
        return super()._link(replace(job, target=self.target.database.endpoint("target")))

    def job(self, operation, tables=(), **options):
        tables = [*GROUP, "transfers"] if list(tables) == ["money"] else tables
        return super().job(operation, tables, **options)
