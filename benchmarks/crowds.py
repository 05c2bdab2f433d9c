"""`bayes` against `majority`: on the real vote table, and on simulated crowds with few trials.

python benchmarks/crowds.py [--shared ../shared] [--seeds 20]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from findings import tidy
from scipy.stats import norm
from threadpoolctl import threadpool_limits

from cyborg.analysis.groups.curves import Curves, Variant
from cyborg.analysis.groups.pools import pools_of
from cyborg.analysis.table.of_votes import read_votes

# Mean accuracy, its SD between people, the shared part of a trial's difficulty, and whether
# ratings follow the evidence.
CROWDS = {
    "all alike, ratings say nothing": (0.70, 0.0, 0.1, False),
    "all alike, errors much shared": (0.65, 0.0, 0.5, False),
    "people differ a little": (0.70, 0.05, 0.3, False),
    "people differ, ratings informative": (0.70, 0.08, 0.3, True),
}


def gain(table, seed):
    """Return the mean lead of bayes in points, over the sizes from 2."""
    curves = Curves(table, pools_of(table), {r: Variant(r) for r in ("bayes", "majority")}, seed)
    return 100 * (curves.mean("bayes") - curves.mean("majority")).value


def simulated(seed, accuracy, sd, shared, informative, people=30, trials=50):
    rng = np.random.default_rng(seed)
    truth, shape = rng.permutation(np.arange(trials) % 2 == 0), (people, trials)
    skill = norm.ppf(rng.normal(accuracy, sd, (people, 1)).clip(0.3, 0.97))
    noise = np.sqrt(shared) * rng.normal(size=trials) + np.sqrt(1 - shared) * rng.normal(size=shape)
    ratings = rng.normal(5, 0.5, shape) + informative * np.abs(skill - noise)
    member, trial = np.indices(shape).reshape(2, -1)
    cells = {"vote": ((skill > noise) == truth).ravel(), "rating": ratings.ravel()}
    return tidy(pd.DataFrame({"member": member, "trial": trial, "truth": truth[trial]} | cells))


if __name__ == "__main__":
    threadpool_limits(1)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--seeds", type=int, default=20)
    given = parser.parse_args()
    real, seeds = read_votes(given.shared / "data/decisions/votes.csv"), range(given.seeds)
    gains = [gain(real, seed) for seed in seeds]
    print(f"Real votes, seed 0: {gains[0]:+.2f} points; seeds 0-{seeds[-1]}:", end=" ")
    print(f"mean {np.mean(gains):+.2f}, from {min(gains):+.2f} to {max(gains):+.2f}")
    for name, crowd in CROWDS.items():
        gains = [gain(simulated(1000 + seed, *crowd), 0) for seed in seeds]
        print(f"Simulated 30 x 50, {name}: {np.mean(gains):+.2f} (SD {np.std(gains):.2f})")
