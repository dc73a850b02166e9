"""Plays a list of faults on one pair of databases."""

import sys
import tempfile
import time
import traceback
from collections import deque
from dataclasses import dataclass
from pathlib import Path

from tests.faults.scene import Scene


@dataclass(frozen=True)
class Played:
    pair: tuple[str, str]
    fault: str
    step: str
    felt: bool = False
    """Some worker died or failed."""
    violation: str | None = None
    wait: float = 0
    """The seconds that the slowest of the writers' statements took."""


def play_all(pair, cells, seed, deadline, scene_class=Scene):
    """After a violation, go on with fresh servers."""
    played, waiting = [], deque(cells)
    while waiting and time.time() < deadline:
        with (
            tempfile.TemporaryDirectory() as directory,
            scene_class(pair, Path(directory), seed) as scene,
        ):
            while waiting and time.time() < deadline:
                played.append(_play(scene, *waiting.popleft()))
                if played[-1].violation:
                    break
    return played


def _play(scene, fault, step):
    started, title = time.monotonic(), f"{' to '.join(scene.kinds)}: {fault} at {step}"
    try:
        errors = [each for each in scene.play(fault, step) if each.kind != "done"]
    except Exception as error:  # noqa: BLE001, for the report
        print(f"VIOLATION {title}\n{traceback.format_exc(-3)}", file=sys.stderr)
        return Played(scene.kinds, fault, step, violation=f"{title}: {error}")
    said = f"{errors[0].kind} {errors[0].message[:100]}" if errors else "unnoticed"
    seconds, wait = time.monotonic() - started, scene.bank.longest_wait()
    print(f"{title}, {seconds:.1f} s, longest wait {wait:.1f} s: {said}", file=sys.stderr)
    return Played(scene.kinds, fault, step, felt=bool(errors), wait=wait)
