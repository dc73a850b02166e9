"""A source and a target, and the product's steps between them."""

import re
from contextlib import ExitStack

import pytest

from airflow_provider_repl.pipeline import Pipeline
from airflow_provider_repl.replication import archive, install, verify
from airflow_provider_repl.replication import resync as resyncing
from airflow_provider_repl.replication.drain import drain
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.status import status

REFUSED_BY_DELTA = "'(groups|owns|archive|cutover|versions_view|copy_indexes)'"


class Pair(ExitStack):
    """`configure` or `install` sets the pipeline that the other steps follow."""

    def __init__(self, source, target):
        super().__init__()
        self.source, self.target = source, target
        self.link = None

    @property
    def pipeline(self):
        return self.link.pipeline

    def configure(self, *tables, source=None, target=None, **options):
        """Give tables and options as a pipeline file would."""
        if self.link:
            self.link.close()
        pipeline = Pipeline.model_validate(
            {
                "name": "shop",
                "source": {"conn_id": "erp", "schema": self.source.schema, **(source or {})},
                "target": {"conn_id": "warehouse", "schema": self.target.schema, **(target or {})},
                "tables": list(tables),
                **options,
            }
        )
        if self.target.dialect == "delta" and (
            found := re.search(REFUSED_BY_DELTA, str([tables, options]))
        ):
            pytest.skip(f"Delta refuses {found[0]}, as tests/delta/test_refusals.py shows.")
        endpoints = self.source.endpoint("erp"), self.target.endpoint("warehouse")
        self.link = self.enter_context(Link(pipeline, *endpoints))
        self.link.find_matches()
        return self.link

    def table(self, name="t"):
        (table,) = self.pipeline.select([name])
        return table

    def install(self, *tables, adopt=False, load=True, **options):
        if tables:
            self.configure(*tables, **options)
        plans = [
            install.install(self.link, table, adopt=adopt, load=load)
            for table in self.pipeline.tables
        ]
        return resyncing.complete(self.link, [plan for plan in plans if plan])

    def drain(self, *names):
        return drain(self.link, self.pipeline.select(names))

    def catch_up(self, *names):
        """Drain, and heal the gaps that the pipeline allows."""
        return resyncing.catch_up(self.link, self.pipeline.select(names))

    def resync(self, *names):
        return resyncing.resync(self.link, self.pipeline.select(names), by_person=True)

    def verify(self, name="t", *, repair=False):
        return verify.verify(self.link, self.table(name), repair=repair)

    def archive(self, *tables, dry_run=False, **options):
        if tables:
            self.configure(archive=list(tables), **options)
        return archive.archive(self.link, self.pipeline.archive, dry_run=dry_run)

    def status(self, name="t"):
        (found,) = status(self.link, [self.table(name)]).tables
        return found

    def waiting(self, name="t"):
        return self.status(name).waiting

    def assert_equal(self, *tables):
        for table in tables or ["t"]:
            assert self.target.rows(table) == self.source.rows(table)
