"""Compares the target with the source."""

from typing import Any

from airflow.sdk import Context

from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.operators import metrics
from airflow_provider_repl.operators.base import Counts, ReplOperator
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.verify import Fault, Verification, verify_or_pass_over


class VerifyOperator(ReplOperator):
    """Compares every row, logs the keys that differ, and fails if any still does.

    :param repair: send those keys again, and compare them again
    :param strict: also fail if any row was left out of the comparison
    """

    _skips_after_cutover = True

    spread = False
    """Whether `ranges.spread` has put tasks before this one that compare some of its rows."""

    def __init__(self, *, repair: bool = False, strict: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.repair = repair
        self.strict = strict

    def work(self, link: Link, context: Context) -> Counts:
        counts, run = {}, context["ti"].run_id if self.spread else None
        for table in self.chosen():
            with self.apart():
                found = verify_or_pass_over(link, table, repair=self.repair, run=run)
                for line in found.details():
                    self.log.warning("%s: %s", table.label, line)
                if table.mode == "mirror":
                    counts[table.label] = _counts(found)
                    metrics.gauge(self.pipeline, table, "differences", found.differing)
                if failure := found.failure(strict=self.strict):
                    raise PermanentError(f"{found}. {failure}")
                if found.total:
                    removed = found.counts[Fault.SURPLUS]
                    self.changed(table, written=found.total - removed, removed=removed)
        return counts


def _counts(found: Verification) -> dict[str, int]:
    return {
        "rows": found.rows,
        "target_rows": found.target_rows,
        "compared": found.compared,
        "left_out": found.left_out,
        "differences": found.total,
        "repaired": found.repaired,
    }
