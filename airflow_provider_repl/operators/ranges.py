"""Spreads a verify over Airflow's workers. Each table's own task finishes whatever these leave."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from airflow.sdk import Context, TriggerRule, conf

from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.operators.base import ReplOperator
from airflow_provider_repl.operators.chunks import ShareOperator
from airflow_provider_repl.operators.resync import ChunkNumbers, deal
from airflow_provider_repl.operators.verify import VerifyOperator
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.verify.spreading import look_at_range, plan_ranges


def spread(planner: "PlanRangesOperator", verifiers: Sequence[VerifyOperator]) -> Any:
    """Have mapped tasks compare what `planner` cuts, before the `verifiers` give their verdicts."""
    compare = CompareRangesOperator.partial(
        task_id="compare",
        pipeline=planner.pipeline,
        map_index_template="{{ share_name }}",
        priority_weight=planner.priority_weight - 1,
    ).expand(share=planner.output)
    for verifier in verifiers:
        verifier.spread, verifier.trigger_rule = True, TriggerRule.ALL_DONE
        verifier.set_upstream(compare)
    return compare


class _Helper(ReplOperator):
    @contextmanager
    def apart(self) -> Iterator[None]:
        try:
            yield
        except PermanentError as error:
            self.log.warning("Left to the table's own task: %s", error)


class PlanRangesOperator(_Helper):
    """Cuts the larger tables into ranges of keys."""

    def work(self, link: Link, context: Context) -> list[ChunkNumbers]:
        ranges: list[tuple[str, int]] = []
        for table in self.chosen():
            with self.apart():
                if table.mode == "mirror":
                    numbers = plan_ranges(link, table, context["ti"].run_id)
                    ranges += [(table.label, number) for number in numbers]
        return deal(ranges, conf.getint("core", "max_map_length"))


class CompareRangesOperator(_Helper, ShareOperator):
    """Compares its share of the ranges, and leaves what it finds on the target."""

    def work(self, link: Link, context: Context) -> None:
        self.show_name(context)
        for table in self.chosen():
            with self.apart():
                for number in self.share[table.label]:
                    look_at_range(link, table, context["ti"].run_id, number)
