"""Counts what was played, as Markdown."""

from collections import Counter

from tests.faults.steps import STEPS


def report(played, steps=STEPS):
    cells = Counter((each.fault, each.step) for each in played)
    felt = Counter(each.fault for each in played if each.felt)
    pairs = Counter(" to ".join(each.pair) for each in played)
    violations = [each.violation for each in played if each.violation]
    by_wait = sorted(played, key=lambda each: each.wait)
    waits = {each.fault: f"{each.wait:.1f} s" for each in by_wait}
    rows = [
        ["Fault", *steps, "Felt", "Longest wait"],
        ["---"] * (len(steps) + 3),
        *(
            [fault, *(cells[fault, step] for step in steps), felt[fault], waits.get(fault, "")]
            for fault in sorted({each.fault for each in played})
        ),
    ]
    return "\n".join(
        [
            *(f"| {' | '.join(map(str, row))} |" for row in rows),
            "",
            ", ".join(f"{pair}: {count}" for pair, count in pairs.items()),
            f"{len(played)} faults, {len(violations)} violations",
            *(f"Writers waited {w.wait:.1f} s at most: {w.fault}, {w.step}" for w in by_wait[-1:]),
            *violations,
        ]
    )
