"""Every rule on every group that some people could form, after the fact."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations

import numpy as np
from numpy.typing import NDArray

from cyborg.aggregation.bayes import fit_crowd
from cyborg.aggregation.rules import RULES, Setting, margins
from cyborg.aggregation.votes import Votes
from cyborg.arrays import Flags, Floats

FOLDS = 8
REPEATS = 20  # of the split into folds, whose luck alone moves an accuracy by half a point
MOST_GROUPS = 20_000
_CELLS_AT_ONCE = 40_000  # groups times trials; small enough to stay in the processor's cache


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


@dataclass(frozen=True)
class Tally:
    """One rule's right decisions, and the decisions it was scored on, for one size of group."""

    rule: str
    size: int
    groups: Floats
    """(groups, people), of ones and zeros."""
    by_group: Floats
    """(2, groups, 2): right, then scored; on absent trials, then on present ones."""
    by_trial: Floats
    """(2, trials): right, then scored."""

    @property
    def score(self) -> GroupScore:
        right, scored = self.by_group.sum(axis=1)
        specificity, sensitivity = share(right, scored).tolist()
        accuracy = float(share(right.sum(), scored.sum()))
        formed = int(np.count_nonzero(self.by_group[1] @ np.ones(2)))
        sampled = len(self.groups) < math.comb(self.groups.shape[1], self.size)
        return GroupScore(self.rule, self.size, formed, accuracy, sensitivity, specificity, sampled)


@dataclass(frozen=True)
class Fold:
    """Some trials, with what `bayes` has learnt from all the others."""

    trials: NDArray[np.intp]
    votes: Votes
    setting: Setting


def share(part: Floats | float, whole: Floats | float) -> Floats:
    """Return NaN where the whole is nothing."""
    return np.asarray(part / np.where(whole, whole, np.nan))


def groups_of(people: int, size: int, seed: int) -> Floats:
    """Return (groups, people), of ones and zeros: all, or a sample without repeats."""
    total = math.comb(people, size)
    if total <= 4 * MOST_GROUPS:
        listed = chain.from_iterable(combinations(range(people), size))
        members = np.fromiter(listed, np.intp).reshape(total, size)
        # A learnt rule deals many groups out among its splits, so their order must mean nothing.
        if total >= MOST_GROUPS / REPEATS:
            members = np.random.default_rng([seed, size]).permutation(members)[:MOST_GROUPS]
        groups = np.zeros((len(members), people))
        groups[np.arange(len(members))[:, None], members] = 1
        return groups
    rng, chosen = np.random.default_rng([seed, size]), np.zeros((0, people), bool)
    while len(chosen) < MOST_GROUPS:
        lots = rng.random((MOST_GROUPS, people))
        chosen = np.vstack([chosen, lots <= np.sort(lots, axis=1)[:, size - 1, None]])
        packed = np.packbits(chosen, axis=1)
        firsts = np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True)[1]
        chosen = chosen[np.sort(firsts)]
    return chosen[:MOST_GROUPS].astype(float)


def cross_validated(
    votes: Votes, truth: Flags, setting: Setting, rng: np.random.Generator
) -> list[Fold]:
    order = rng.permutation(len(truth))
    # Equal shares of targets: otherwise a fold rich in them meets a prior that is poor in them.
    order = order[np.argsort(truth[order], kind="stable")]
    folds = []
    for fold in range(min(FOLDS, len(truth))):
        tested = np.isin(np.arange(len(truth)), order[fold::FOLDS])
        crowd = fit_crowd(votes.on(~tested), truth[~tested], setting.crowd)
        folds.append(Fold(np.flatnonzero(tested), votes.on(tested), replace(setting, crowd=crowd)))
    return folds


def learns(rule: str) -> bool:
    return rule == "bayes" or rule not in RULES


class Scorer:
    """Scores groups of any size. `shown` and `kept` are (people, trials).

    A group is scored on the trials that all of its members were `shown`, and on which the
    vote of at least one is `kept`.
    """

    def __init__(
        self,
        votes: Votes,
        truth: Flags,
        rules: Sequence[str],
        setting: Setting,
        seed: int = 0,
        *,
        shown: Flags | None = None,
        kept: Flags | None = None,
        repeats: int = REPEATS,
    ) -> None:
        self._rules, self._seed, self._truth = rules, seed, truth
        self._unshown = None if shown is None or shown.all() else (~shown).astype(float)
        self._kept = None if kept is None or kept.all() else kept.astype(float)
        self._whole = Fold(np.arange(len(truth)), votes, setting)
        self.splits: list[list[Fold]] = []
        if any(map(learns, rules)):
            rng = np.random.default_rng(seed)
            self.splits = [cross_validated(votes, truth, setting, rng) for _ in range(repeats)]

    def tallies(self, size: int) -> list[Tally]:
        """Return one for each rule, all on the same groups. Threads may call this at once."""
        groups = groups_of(len(self._whole.votes.signs), size, self._seed)
        # Where groups are plenty, each split needs only its share of them.
        plenty = len(groups) >= MOST_GROUPS / REPEATS
        tallies = []
        for rule in self._rules:
            splits = self.splits if learns(rule) else [[self._whole]]
            by_group, by_trial = np.zeros((2, len(groups), 2)), np.zeros((2, len(self._truth)))
            edges = [len(groups) * n // len(splits) for n in range(len(splits) + 1)]
            for index, folds in enumerate(splits):
                begin, end = edges[index : index + 2] if plenty else (0, len(groups))
                for fold in folds:
                    step = max(64, _CELLS_AT_ONCE // len(fold.trials))
                    for first in range(begin, end, step):
                        part = slice(first, min(first + step, end))
                        self._count(rule, fold, groups[part], by_group[:, part], by_trial)
            # So far, right less wrong: halfway between that and all scored is right, ties as half.
            by_group[0] = (by_group[0] + by_group[1]) / 2
            by_trial[0] = (by_trial[0] + by_trial[1]) / 2
            tallies.append(Tally(rule, size, groups, by_group, by_trial))
        return tallies

    def _count(
        self, rule: str, fold: Fold, groups: Floats, by_group: Floats, by_trial: Floats
    ) -> None:
        votes, truth = fold.votes, self._truth[fold.trials]
        margin = margins(rule, votes, groups, fold.setting)
        # Single precision counts exactly this far, and is twice as quick.
        signs = ((margin > 0).view(np.int8) - (margin < 0).view(np.int8)).astype(np.float32)
        if rule == "bayes" and not len(votes.machine_signs):
            silent = votes.signs == 0
            if (silent.sum(axis=0) >= groups[0].sum()).any():
                signs *= groups @ ~silent > 0  # the prior alone is nobody's decision
        classes = np.array([~truth, truth], np.float32).T
        scored = self._scored(groups, fold)
        if scored is None:
            by_group[1] += classes.sum(axis=0)
            by_trial[1, fold.trials] += len(groups)
        else:
            signs *= scored
            by_group[1] += scored @ classes
            by_trial[1, fold.trials] += scored.sum(axis=0)
        classes[:, 0] *= -1
        by_group[0] += signs @ classes
        by_trial[0, fold.trials] += np.ones(len(groups), np.float32) @ signs * classes.sum(axis=1)

    def _scored(self, groups: Floats, fold: Fold) -> Flags | None:
        """Return (groups, trials), or None for all."""
        scored = None if self._unshown is None else groups @ self._unshown[:, fold.trials] == 0
        if self._kept is not None:
            heard = groups @ self._kept[:, fold.trials] > 0
            scored = heard if scored is None else scored & heard
        return scored


def evaluate(
    votes: Votes,
    truth: Flags,
    rules: Sequence[str],
    setting: Setting,
    seed: int = 0,
    each_size: Callable[[], None] = lambda: None,
) -> Iterator[GroupScore]:
    scorer = Scorer(votes, truth, rules, setting, seed)
    for size in range(1, len(votes.signs) + 1):
        yield from (tally.score for tally in scorer.tallies(size))
        each_size()
