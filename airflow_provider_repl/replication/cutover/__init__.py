"""The cutover: move the application from the source to the target, in seconds, losing no write.

All that takes long is done beforehand, while the application works: see `preparation`. `cut_over`
holds the protocol. Its record is in the tables' states on the target, so it changes only under
their locks, which every drain takes too.

One commit decides: the swap. Before it the source has the truth, and an abort restores everything.
After it the target has, and the cutover can only be finished.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from airflow_provider_repl.errors import ReplError
from airflow_provider_repl.replication.cutover import baseline, fencing, report, sequences
from airflow_provider_repl.replication.cutover.attempt import Attempt, is_swapped, unless_overtaken
from airflow_provider_repl.replication.cutover.preparation import make_ready, prepare
from airflow_provider_repl.replication.cutover.report import Report
from airflow_provider_repl.replication.cutover.undoing import abort, undone_on_failure
from airflow_provider_repl.replication.cutover.way_back import way_back_over
from airflow_provider_repl.replication.link import Link

__all__ = ["Report", "abort", "cut_over", "prepare"]

log = logging.getLogger(__name__)


def cut_over(link: Link, back: Link | None = None, *, writers_stopped: bool = False) -> Report:
    """Cut a pipeline over, or finish doing so. Once that is done, this only returns the report.

    An error or an interrupt before the swap opens the source again. A crash leaves it fenced.

    :param back: the pipeline that is to carry later changes to the old source
    :param writers_stopped: a person has stopped those of the tables that we cannot fence
    """
    attempt, way_back = Attempt(link), way_back_over(link, back)
    patience = fencing.Patience(link)
    if not is_swapped(link):
        # 1. Check all that could fail later, compare what has changed since the preparation, and
        #    let long transactions end. The application goes on, and a crash only leaves keys kept.
        with attempt.step("prepare"), unless_overtaken(link):
            ready = make_ready(link, way_back, writers_stopped=writers_stopped)

        with undone_on_failure(attempt, way_back), unless_overtaken(link):
            # 2. Record this attempt before it touches the source, so that a fence is never up
            #    unknown to `status`. Any earlier attempt, dead or alive, can no longer swap.
            attempt.begin()

            # 3. Fence the source, and then wait for the transactions that wrote before the fence,
            #    prepared ones too. From here on its rows cannot change. Tables are fenced one by
            #    one, which cannot deadlock; a transaction that meets a fence rolls back whole.
            #    The lock keeps an abort from looking for fences while we put them up.
            #    Any that we saw before we got it are of dead attempts, however long we then stall.
            earlier = fencing.on_source(link)
            with attempt.step("fence"), attempt.holding():
                fencing.erect(link, attempt.id, ready.fenced, way_back.name, patience)
                fencing.lift(link.source_fences, earlier)
                fencing.await_writers(link, patience)

            # 4. Deliver the last changes, by ordinary drains. Scheduled ones may do some of that.
            with attempt.step("drain"):
                baseline.drain_out(link)

            # 5. Compare the rows that have changed since they were last found equal. Keys that
            #    change from now on get a new mark, under which step 8 must find none.
            with attempt.step("compare"):
                baseline.compare(link, baseline.new_mark(link), final=True)

            # 6. Let the target's sequences go on where the source's stand. None moves backwards,
            #    so neither a repeat nor an abort makes one give a value twice.
            with attempt.step("sequences"):
                positions = sequences.carry_over(link, ready.sequences)

            # 7. Capture the target's tables for the way back. That comes after our last write,
            #    so it logs none of ours, and before the application's first. The way back still
            #    stands by: its drains refuse, and cannot touch the source, which has the truth.
            with attempt.step("capture"), attempt.holding():
                way_back.arm(attempt.id, patience)

            # 8. Swap, in one commit under every table's lock, if the fences stand and nothing has
            #    changed. A forward drain has either ended by now, or finds the table closed.
            with attempt.step("swap"), attempt.swapping(way_back.name) as swap:
                fencing.refuse_breach(link, attempt.id, ready.fenced, patience)
                baseline.refuse_changes(link, swap.states)
                swap.to_lift = fencing.on_target(link)
                swap.report = report.at_swap(link, swap.states, ready, positions, way_back.name)

    with attempt.finishing(way_back.name) as done:
        if done.is_due:
            # 9. Open the target if an earlier cutover fenced it, and only then start the way back:
            #    that needs the source, which may be the sick database that we are leaving. Both
            #    name what the swap recorded, so a repeat, however late, undoes no later cutover.
            with attempt.step("open"):
                fencing.lift(link.target_fences, done.to_lift)
                with _telling_it_is_open(link):
                    way_back.start(done.attempt)

            # 10. Remove the forward capture, which would only log the way back's writes. The
            #     fence stays. No cutover takes us for its way back until this is recorded as done.
            with attempt.step("clean_up"), attempt.holding(done.attempt), _telling_it_is_open(link):
                fencing.remove_capture(link)
    return done.report


@contextmanager
def _telling_it_is_open(link: Link) -> Iterator[None]:
    try:
        yield
    except ReplError:
        log.warning(
            "%s is open, and the application can use it. Run the cutover again to finish the rest.",
            link.pipeline.target.conn_id,
        )
        raise
