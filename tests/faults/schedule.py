"""Which fault strikes at which step between which databases."""

import itertools
import random

from tests.faults.faults import FAULTS
from tests.faults.steps import STEPS

# The emulator is ten times as slow.
SHARES = {
    ("postgres", "postgres"): 12,
    ("postgres", "mariadb"): 12,
    ("oracle", "postgres"): 1,
    ("oracle", "mariadb"): 1,
}


def schedule(seed, faults):
    """Yield (pair, fault, step) for ever: every fault at every step, before any comes again."""
    chance = random.Random(seed)
    cells = list(itertools.product(faults, STEPS))
    while True:
        for fault, step in chance.sample(cells, len(cells)):
            pairs = [pair for pair in SHARES if pair[0] in FAULTS[fault].sources]
            yield chance.choices(pairs, [SHARES[pair] for pair in pairs])[0], fault, step
