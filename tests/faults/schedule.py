"""Which fault strikes at which step between which databases."""

import itertools
import random

from tests.faults.faults import FAULTS
from tests.faults.lake import LAKE_FAULTS
from tests.faults.move import MOVE_FAULTS
from tests.faults.steps import CUTOVER_STEPS, LAKE_STEPS, STEPS

# The emulator is ten times as slow.
SHARES = {
    ("postgres", "postgres"): 12,
    ("postgres", "mariadb"): 12,
    ("oracle", "postgres"): 1,
    ("oracle", "mariadb"): 1,
}


def _rounds(chance, faults, steps):
    """Yield (fault, step) for ever: every fault at every step, before any comes again."""
    cells = list(itertools.product(faults, steps))
    while cells:
        yield from chance.sample(cells, len(cells))


def schedule(seed, faults):
    """Yield (pair, fault, step) for ever."""
    chance = random.Random(seed)
    for fault, step in _rounds(chance, faults, STEPS):
        pairs = [pair for pair in SHARES if pair[0] in FAULTS[fault].sources]
        yield chance.choices(pairs, [SHARES[pair] for pair in pairs])[0], fault, step


def oracle_schedule(seed, faults):
    """As `schedule`, from the emulator alone."""
    chance = random.Random(seed)
    for cell in _rounds(chance, [f for f in faults if "oracle" in FAULTS[f].sources], STEPS):
        yield ("oracle", chance.choice(["postgres", "mariadb"])), *cell


def cutover_schedule(seed, faults):
    """As `schedule`, for the steps of a cutover between two PostgreSQL servers."""
    chance = random.Random(seed)
    for cell in _rounds(chance, [f for f in MOVE_FAULTS if f in faults], CUTOVER_STEPS):
        yield ("postgres", "postgres"), *cell


def lake_schedule(seed, faults):
    """As `schedule`, for Delta tables. A folder is much quicker, but only S3 can fail."""
    chance = random.Random(seed)
    for fault, step in _rounds(chance, [f for f in LAKE_FAULTS if f in faults], LAKE_STEPS):
        source = chance.choices(["postgres", "oracle"], [24, 1])[0]
        store = "s3" if fault.startswith("target") or chance.random() < 0.05 else "folder"
        yield (source, store), fault, step
