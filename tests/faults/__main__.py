"""python -m tests.faults --faults 1000 --seed 1"""

import argparse
import itertools
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

from tests.faults.faults import FAULTS
from tests.faults.lake import LAKE_FAULTS, LakeScene
from tests.faults.move import Move
from tests.faults.report import report
from tests.faults.run import play_all
from tests.faults.scene import Scene
from tests.faults.schedule import cutover_schedule, lake_schedule, oracle_schedule, schedule
from tests.faults.steps import CUTOVER_STEPS, LAKE_STEPS, STEPS

ALL = FAULTS | LAKE_FAULTS
CUTOVER, LAKE = (cutover_schedule, Move, CUTOVER_STEPS), (lake_schedule, LakeScene, LAKE_STEPS)
ORACLE = oracle_schedule, Scene, STEPS
BOUT = 20
"""Faults on one pair of servers. Its history grows, and makes each resync slower."""


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__package__)
    parser.add_argument("--faults", type=int, default=1000, help="how many to inject")
    parser.add_argument("--minutes", type=float, default=float("inf"), help="stop early")
    parser.add_argument("--only", action="append", choices=ALL, help="a kind of fault to play")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=4, help="pairs of servers at a time")
    instead = partial(parser.add_mutually_exclusive_group().add_argument, action="store_const")
    instead("--oracle", dest="play", const=ORACLE, help="play from the Oracle emulator alone")
    instead("--cutover", dest="play", const=CUTOVER, help="strike cutovers instead")
    instead("--lake", dest="play", const=LAKE, help="deliver to Delta tables instead")
    options = parser.parse_args()
    plan, scene, steps = options.play or (schedule, Scene, STEPS)

    faults = options.only or scene.faults
    planned = list(itertools.islice(plan(options.seed, faults), options.faults))
    deadline = time.time() + 60 * options.minutes
    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
        futures = [
            pool.submit(
                play_all, pair, cells[start : start + BOUT], options.seed + start, deadline, scene
            )
            for pair in sorted({each[0] for each in planned})  # the slow emulator comes first
            for cells in [[each[1:] for each in planned if each[0] == pair]]
            for start in range(0, len(cells), BOUT)
        ]
        played = [each for future in futures for each in future.result()]
    print(report(played, steps))
    return any(each.violation for each in played)


if __name__ == "__main__":
    sys.exit(main())
