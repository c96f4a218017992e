"""Seeded simulations of coverage and false alarms. As a script, it prints the figures in the docs."""

import numpy as np
import pyarrow as pa

from roadtest.analysis.comparisons import WORSE, differences, judge
from roadtest.analysis.gate import between_groups
from roadtest.analysis.intervals import estimate, estimate_change

GATED, CLASSES = ["driving_score", "success"], "abcde"

# How to draw scenes' values, their true mean, and whether they lie in [0, 1].
POPULATIONS = {
    "rate": (lambda random, size: random.random(size) < 0.3, 0.3, True),
    "rare": (lambda random, size: random.random(size) < 0.02, 0.02, True),
    "eight episodes": (lambda random, size: random.binomial(8, random.beta(1, 2, size)) / 8, 1 / 3, True),
    "score": (lambda random, size: (random.random(size) > 0.05) * random.uniform(0.8, 1, size), 0.855, True),
    "normal": (lambda random, size: random.normal(size=size), 0, False),
    "skewed": (lambda random, size: random.gamma(2, 1, size), 2, False),
    "mostly null": (
        lambda random, size: np.where(random.random(size) < 0.7, np.nan, random.normal(size=size)),
        0,
        False,
    ),
    "mostly zero": (lambda random, size: (random.random(size) < 0.05) * random.gamma(2, 1, size), 0.1, False),
}


def covered(found, truth):
    """Of the columns that have an interval, the share in which it holds the truth."""
    return np.mean(((found.low <= truth) & (truth <= found.high))[~np.isnan(found.low)])


def coverage(population, scenes, trials):
    draw, truth, bounded = POPULATIONS[population]
    values = draw(np.random.default_rng(0), (scenes, trials)).astype(float)
    return covered(estimate(values, np.full(trials, bounded)), truth)


def coverage_of_a_change(broken, fixed, scenes, trials):
    shares = [broken, fixed, 1 - broken - fixed]
    changes = np.random.default_rng(0).choice([-1.0, 1, 0], (scenes, trials), p=shares)
    return covered(estimate_change(changes, np.ones(trials, bool)), fixed - broken)


def gate_rate(scenes, drop, trials, seeds=None):
    """How often the gate fires, with no tolerance, if the new policy's chance of success is `drop` lower."""
    random, names, fired = np.random.default_rng(0), np.arange(scenes), 0
    classes = [*CLASSES] * (scenes // len(CLASSES)) + ["all"] * scenes

    def policy(chance):
        success = random.random(scenes) < chance
        columns = {"scene": names, "key": names, "success": 1.0 * success}
        columns["driving_score"] = success * random.uniform(0.6, 1, scenes)
        return pa.table({"behaviour": classes} | {name: np.tile(own, 2) for name, own in columns.items()})

    for _ in range(trials):
        ease = random.beta(3, 1, scenes)
        if seeds:  # each run has its own luck, which more scenes cannot average out
            old, new = ([policy(ease - d + random.normal(0, 0.05)) for _ in range(seeds)] for d in (0, drop))
            rows = between_groups(old, new, CLASSES, GATED)
        else:
            rows = differences(policy(ease), policy(ease - drop), CLASSES, GATED)
        judge(rows, GATED, tolerance=0)
        fired += any(row["verdict"] == WORSE for row in rows)
    return fired / trials


def show(label, shares):
    print(f"| {label} |", " | ".join(f"{share:.1%}" for share in shares), "|", flush=True)


if __name__ == "__main__":
    sizes = (10, 35, 100, 500, 2500)
    print("Coverage, with", sizes, "scenes")
    for name in POPULATIONS:
        show(name, [coverage(name, scenes, 2000) for scenes in sizes])
    show("change", [coverage_of_a_change(0.1, 0.05, scenes, 2000) for scenes in sizes])
    print("The gate, with", sizes[1:4], "scenes")
    for seeds, drop, trials in [
        (None, 0, 500),
        (None, 0.1, 100),
        (None, 0.3, 100),
        (3, 0, 200),
        (3, 0.3, 100),
    ]:
        show(f"{seeds=}, {drop=}", [gate_rate(scenes, drop, trials, seeds) for scenes in sizes[1:4]])
