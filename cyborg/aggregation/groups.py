"""Every rule on every group that some people could form, after the fact."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from cyborg.aggregation.bayes import fit_crowd
from cyborg.aggregation.rules import Setting, margins
from cyborg.aggregation.votes import Votes
from cyborg.arrays import Flags, Floats

FOLDS = 8
REPEATS = 20  # of the split into folds, whose luck alone moves an accuracy by half a point
MOST_GROUPS = 20_000
_CELLS_AT_ONCE = 100_000  # groups times trials; small enough to stay in the processor's cache


@dataclass(frozen=True)
class GroupScore:
    """Means over the groups of one size. A tie, or no vote at all, counts half."""

    rule: str
    size: int
    groups: int
    accuracy: float
    sensitivity: float
    specificity: float
    sampled: bool


def groups_of(people: int, size: int, seed: int) -> Floats:
    """Return (groups, people), of ones and zeros: all, or a sample without repeats."""
    rng, total = np.random.default_rng([seed, size]), math.comb(people, size)
    if total <= 4 * MOST_GROUPS:
        members = np.array(list(combinations(range(people), size)))
        groups = np.zeros((total, people))
        np.put_along_axis(groups, rng.permutation(members), 1, axis=1)
        return groups[:MOST_GROUPS]
    found: dict[bytes, None] = {}
    while len(found) < MOST_GROUPS:
        drawn = rng.permuted(np.tile(np.arange(people) < size, (MOST_GROUPS, 1)), axis=1)
        found |= dict.fromkeys(map(bytes, drawn))
    chosen = np.frombuffer(b"".join(list(found)[:MOST_GROUPS]), bool)
    return chosen.reshape(-1, people).astype(float)


def cross_validated(
    votes: Votes, truth: Flags, setting: Setting, rng: np.random.Generator
) -> list[tuple[Votes, Flags, Setting]]:
    """Return each fold's trials, with what `bayes` has learnt from all the other folds."""
    order = rng.permutation(len(truth))
    # Equal shares of targets: otherwise a fold rich in them meets a prior that is poor in them.
    order = order[np.argsort(truth[order], kind="stable")]
    folds = []
    for fold in range(min(FOLDS, len(truth))):
        tested = np.isin(np.arange(len(truth)), order[fold::FOLDS])
        crowd = fit_crowd(votes.on(~tested), truth[~tested], setting.crowd)
        folds.append((votes.on(tested), truth[tested], replace(setting, crowd=crowd)))
    return folds


def evaluate(
    votes: Votes,
    truth: Flags,
    rules: Sequence[str],
    setting: Setting,
    seed: int = 0,
    each_size: Callable[[], None] = lambda: None,
) -> Iterator[GroupScore]:
    people = len(votes.signs)
    rng, repeats = np.random.default_rng(seed), REPEATS * ("bayes" in rules)
    splits = [cross_validated(votes, truth, setting, rng) for _ in range(repeats)]
    totals = np.array([(~truth).sum(), truth.sum()])
    for size in range(1, people + 1):
        groups = groups_of(people, size, seed)
        for rule in rules:
            ways = splits if rule == "bayes" else [[(votes, truth, setting)]]
            # Where groups are plenty, each split needs only its share of them.
            plenty = len(groups) >= MOST_GROUPS / REPEATS
            shares = [groups[n :: len(ways)] if plenty else groups for n in range(len(ways))]
            counts = [
                _right(rule, share, *part)
                for share, parts in zip(shares, ways, strict=True)
                for part in parts
            ]
            right = np.sum(counts, axis=0) / sum(map(len, shares))
            specificity, sensitivity = right / np.where(totals, totals, np.nan)
            sampled = len(groups) < math.comb(people, size)
            accuracy = right.sum() / len(truth)
            yield GroupScore(rule, size, len(groups), accuracy, sensitivity, specificity, sampled)
        each_size()


def _right(rule: str, groups: Floats, votes: Votes, truth: Flags, setting: Setting) -> Floats:
    """Return the right decisions of all groups, on absent trials and on present ones."""
    for_present = np.zeros(len(truth))
    step = max(256, _CELLS_AT_ONCE // len(truth))
    for begin in range(0, len(groups), step):
        part = groups[begin : begin + step]
        signs = np.sign(margins(rule, votes, part, setting))
        if rule == "bayes" and not votes.signs.all() and not len(votes.machine_signs):
            signs *= part @ np.abs(votes.signs) > 0  # the prior alone is nobody's decision
        for_present += (signs.sum(axis=0) + len(part)) / 2
    return np.array([(len(groups) - for_present[~truth]).sum(), for_present[truth].sum()])
