"""How quickly groups are scored and `analyse` runs. All data is simulated unless you name some.

python benchmarks/analysis.py [--sessions FOLDER... | --simulate DIR [--stimuli SET]] [--pairs CSV]

--simulate makes ten full sessions of one person each in DIR (13 GB, and a minute of CPU each),
or reuses those it finds.
"""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from pathlib import Path

import cyborg.cli  # noqa: F401 (limits BLAS to one thread before numpy loads)

# isort: split
import numpy as np
import pandas as pd
import yaml
from cost import CYBORG, measure

from cyborg.aggregation.bayes import Crowd
from cyborg.aggregation.groups import Scorer, groups_of
from cyborg.aggregation.rules import Setting
from cyborg.aggregation.votes import Votes

PROTOCOL = Path(__file__).parents[1] / "configs" / "cyborg.yaml"


def crowd(people, trials):
    """Return the truth, then votes and how strongly each is held, as (people, trials)."""
    rng = np.random.default_rng(0)
    truth = rng.permutation(np.arange(trials) % 4 == 0)
    evidence = rng.normal(0.65, 0.3, (people, 1)) + 0.6 * rng.normal(size=trials)
    evidence += 0.8 * rng.normal(size=(people, trials))
    strength = 0.5 * np.abs(evidence) + rng.random((people, trials))
    return truth, np.where((evidence > 0) == truth, 1.0, -1.0), strength


def plain_loop(truth, signs, weights, with_numpy):
    """Return the mean accuracy at each size, deciding one group and one trial at a time."""
    people, accuracies = len(signs), []
    truths, said, weighed = truth.tolist(), signs.T.tolist(), weights.T.tolist()
    for size in range(1, people + 1):
        right = count = 0
        for group in map(list, combinations(range(people), size)):
            for trial, present in enumerate(truths):
                if with_numpy:
                    margin = np.sum(signs[group, trial] * weights[group, trial])
                else:
                    margin = sum(said[trial][each] * weighed[trial][each] for each in group)
                right += 0.5 if margin == 0 else bool(margin > 0) == present
                count += 1
        accuracies.append(right / count)
    return accuracies


def quickest(work, times):
    """Return the least CPU time in seconds, and the result."""
    spent = []
    for _ in range(times):
        begun = time.thread_time()
        result = work()
        spent.append(time.thread_time() - begun)
    return min(spent), result


def against_a_loop(trials):
    truth, signs, weights = crowd(10, trials)
    votes, setting = Votes.of(signs, confidences=weights), Setting(Crowd(0.25), 1, 1)

    def all_sizes():
        scorer = Scorer("bci", votes, truth, setting)
        counts = (
            scorer.tally(groups_of(10, size, 0)).by_group.sum(axis=1) for size in range(1, 11)
        )
        return [right / scored for right, scored in counts]

    ours_s, scores = quickest(all_sizes, 50)
    print(f"All groups of 10 people on {trials} trials, rule bci: {1e3 * ours_s:.2f} ms")
    for name, with_numpy in (("numpy for each decision", True), ("lists only", False)):
        loop_s, expected = quickest(lambda w=with_numpy: plain_loop(truth, signs, weights, w), 1)
        np.testing.assert_allclose(scores, expected, atol=1e-12)
        print(f"  a loop, {name}: {loop_s:.2f} s, the same results; {loop_s / ours_s:.0f} times")


def timed(name, inputs, out):
    wall_s, cpu_s, peak_mb = measure(*CYBORG, "analyse", *inputs, "--out", out)
    print(f"{name}: {wall_s:.1f} s, {cpu_s:.1f} s of CPU, {peak_mb:.0f} MB", flush=True)


def vote_table(path, people, trials):
    truth, signs, strength = crowd(people, trials)
    rows = (
        f"p{p},{t},{int(signs[p, t] > 0)},{int(truth[t])},{min(4, int(1 + 2 * held))},"
        f"{400 + 900 / (1 + held):.0f}"
        for (p, t), held in np.ndenumerate(strength)
    )
    path.write_text("\n".join(["participant,trial,vote,truth,confidence,rt_ms", *rows]))
    return path


def copies(source, times, path):
    """Write the table so many times over, each time with new names for its groups and people."""
    table = pd.read_csv(source, dtype=str)
    named = ("group", "participant")
    parts = (table.assign(**{name: f"{n}-" + table[name] for name in named}) for n in range(times))
    pd.concat(parts).to_csv(path, index=False)
    return path


def simulate(folder, stimuli, tiny):
    protocol = yaml.safe_load(PROTOCOL.read_bytes())
    protocol["learning"]["when"] = "block"  # quicker to simulate, and no quicker to analyse
    draw = {"blocks": 1, "scenes_per_block": 8} if tiny else {"blocks": 6, "scenes_per_block": 48}
    protocol["stimuli"] = {} if stimuli else {"draw": draw}
    protocol["blocks"] |= {"practice_blocks": 0} if tiny else {}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "protocol.yaml").write_text(yaml.safe_dump(protocol))
    sessions = [folder / f"session{seed}" for seed in range(1 if tiny else 10)]

    def make(seed):
        if not (out := sessions[seed]).exists():
            options = ["--participants", "1", "--seed", str(seed), "--out", out]
            options += ["--stimuli", stimuli] if stimuli else []
            measure(*CYBORG, "simulate", folder / "protocol.yaml", *options)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(make, range(len(sessions))))
    return sessions


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=Path, nargs="+", default=[])
    parser.add_argument("--simulate", type=Path)
    parser.add_argument("--stimuli", type=Path)
    parser.add_argument("--pairs", type=Path, help="A vote table of groups with their own trials.")
    parser.add_argument("--tiny", action="store_true", help="Only show that this runs.")
    given = parser.parse_args()
    sizes = [(4, 16)] if given.tiny else [(50, 288), (50, 2880), (500, 288), (2000, 288)]
    for trials in sorted({trials for _, trials in sizes}):
        against_a_loop(trials)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for people, trials in sizes:
            table = vote_table(scratch / "votes.csv", people, trials)
            timed(f"A vote table of {people} people and {trials} trials", [table], scratch / "out")
        for times in (1, 10) if given.pairs else ():
            table = copies(given.pairs, times, scratch / "pairs.csv")
            timed(f"{given.pairs.name}, {times} times over", [table], scratch / "out")
        sessions = given.sessions
        if given.simulate:
            sessions = simulate(given.simulate, given.stimuli, given.tiny)
        if sessions:
            timed("The first session", sessions[:1], scratch / "out")
        if sessions[1:]:
            timed(f"All {len(sessions)} sessions", sessions, scratch / "out")
