"""Every rule on every group that some people could form, after the fact."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from itertools import chain, combinations
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from cyborg.aggregation.advised import given_advice
from cyborg.aggregation.bayes import fit_crowd
from cyborg.aggregation.rules import RULES, Setting, decider
from cyborg.aggregation.votes import Votes
from cyborg.arrays import Flags, Floats, Samples

FOLDS = 8
MOST_REPEATS = 20  # of the split into folds, whose luck alone moves an accuracy by half a point
_ENOUGH_VOTES = 58_000  # over all repeats: those of the paper's ten people, 20 times
MOST_GROUPS, _FEWEST_GROUPS, _PLENTY = 20_000, 2_000, 1_000
_EVERY_SIZE_TO = 20
_LADDER = (*range(1, 11), 12, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200, 300, 500, 1000)
# Groups times trials. Many stay in the processor's cache; few are not worth asking memory for.
_CELLS_AT_ONCE, _FEW_CELLS = 100_000, 16_000
# Twice as quick. Counts are exact in it and log-odds never tie, but sums of weights must tie.
_IN_SINGLE_PRECISION = ("majority", "majority_resnet", "bayes")
_IN_BITS = 12  # people; every size then has too few groups to be dealt out
_T = TypeVar("_T")


@dataclass(frozen=True)
class GroupCounts:
    """A rule's right decisions, and the decisions that it was scored on, in some groups.

    A tie, or no vote at all, counts half.
    """

    by_group: Floats
    """(2, groups): right, then scored."""
    by_trial: Floats
    """(2, rows, trials): the same of all groups, then, if asked for, of those with each person."""


@dataclass(frozen=True)
class Fold:
    """Some trials, with what `bayes` has learnt from all the others."""

    trials: NDArray[np.intp] | slice
    votes: Votes
    setting: Setting

    def signs(self, rule: str, groups: Floats) -> Samples:
        """Return (groups, trials): 1 for present, -1 for absent and 0 for a tie."""
        if rule != "bayes":
            return decider(rule, self.votes, self.setting)(groups)
        signs, silent = self._bayes(groups), self.votes.signs == 0
        if not len(self.votes.machine_signs) and (silent.sum(axis=0) >= groups[0].sum()).any():
            signs *= groups @ ~silent > 0  # the prior alone is nobody's decision
        return signs

    @cached_property
    def _bayes(self) -> Callable[[Floats], Samples]:
        return decider("bayes", self.votes, self.setting)


def share(part: Floats | float, whole: Floats | float) -> Floats:
    """Return NaN where the whole is nothing."""
    return np.asarray(part / np.where(whole, whole, np.nan))


def sizes_of(people: int) -> list[int]:
    """Return the sizes of group that are scored: all, or for many people a ladder of them."""
    steps = range(1, people) if people <= _EVERY_SIZE_TO else _LADDER
    return [*(size for size in steps if size < people), people]


def repeats_for(votes: int) -> int:
    """Return how often to draw the folds. Their luck matters less the more votes there are."""
    return min(MOST_REPEATS, max(1, round(_ENOUGH_VOTES / max(1, votes))))


def most_groups(people: int) -> int:
    """Return how many groups of one size are sampled. Each costs more the more people there are."""
    return min(MOST_GROUPS, max(_FEWEST_GROUPS, MOST_GROUPS * _EVERY_SIZE_TO**2 // people**2))


def groups_of(people: int, size: int, seed: int) -> Floats:
    """Return (groups, people), of ones and zeros: all, or a sample without repeats."""
    total, wanted = math.comb(people, size), most_groups(people)
    if people <= _IN_BITS:
        rows = np.flatnonzero(np.bitwise_count(np.arange(2**people)) == size)[::-1, None]
        return (rows >> np.arange(people)[::-1] & 1).astype(float)
    if total <= 4 * wanted:
        listed = chain.from_iterable(combinations(range(people), size))
        members = np.fromiter(listed, np.intp).reshape(total, size)
        # A learnt rule deals many groups out among its splits, so their order must mean nothing.
        if total >= _PLENTY:
            members = np.random.default_rng([seed, size]).permutation(members)[:wanted]
        groups = np.zeros((len(members), people))
        groups[np.arange(len(members))[:, None], members] = 1
        return groups
    rng, chosen = np.random.default_rng([seed, size]), np.zeros((0, people), bool)
    while len(chosen) < wanted:
        lots = rng.random((wanted, people))
        chosen = np.vstack([chosen, lots <= np.partition(lots, size - 1)[:, size - 1, None]])
        packed = np.packbits(chosen, axis=1)
        firsts = np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True)[1]
        chosen = chosen[np.sort(firsts)]
    return chosen[:wanted].astype(float)


def cross_validated(
    votes: Votes,
    truth: Flags,
    setting: Setting,
    rng: np.random.Generator,
    advice: Floats | None = None,
) -> list[Fold]:
    """Split the trials into folds, each with what `bayes` learns from the other folds."""
    order = rng.permutation(len(truth))
    # Equal shares of targets: otherwise a fold rich in them meets a prior that is poor in them.
    order = order[np.argsort(truth[order], kind="stable")]
    folds = []
    for fold in range(min(FOLDS, len(truth))):
        tested = np.isin(np.arange(len(truth)), order[fold::FOLDS])
        crowd = fit_crowd(votes.on(~tested), truth[~tested], setting.crowd)
        if advice is not None and len(votes.machine_signs) and np.isfinite(advice).any():
            crowd = given_advice(crowd, votes, truth, advice, tested, setting.crowd)
        folds.append(Fold(np.flatnonzero(tested), votes.on(tested), replace(setting, crowd=crowd)))
    return folds


class Scorer:
    """Scores groups of any size by one rule. `shown` and `advice` are (people, trials).

    A group is scored on the trials that all of its members were `shown`. `advice` is what machines
    had advised, and NaN for nothing. A rule that learns is scored on `repeats` splits into folds.
    """

    def __init__(
        self,
        rule: str,
        votes: Votes,
        truth: Flags,
        setting: Setting,
        seed: int = 0,
        *,
        shown: Flags | None = None,
        advice: Floats | None = None,
        repeats: int = MOST_REPEATS,
    ) -> None:
        self._rule, self._sides = rule, np.where(truth, 1, -1).astype(np.float32)
        self._unshown = None if shown is None or shown.all() else (~shown).astype(np.float32)
        self.splits = [[Fold(slice(None), votes, setting)]]
        if rule == "bayes" or rule not in RULES:
            rng = np.random.default_rng(seed)
            self.splits = [
                cross_validated(votes, truth, setting, rng, advice) for _ in range(repeats)
            ]

    def tally(self, groups: Floats, by_member: bool = False) -> GroupCounts:
        """`groups` is (groups, people), of ones and zeros. Threads may call this at once."""
        # Each row picks the groups to count. Single precision is exact this far, and quicker.
        counters = np.ones((1 + by_member * groups.shape[1], len(groups)), np.float32)
        if by_member:
            counters[1:] = groups.T
        # Where groups are plenty, each split needs only its share of them.
        splits, plenty, members = self.splits, len(groups) >= _PLENTY, cast(Any, groups)
        if plenty and self._rule in _IN_SINGLE_PRECISION:
            splits, members = self._single_splits, groups.astype(np.float32)
        edges = [len(groups) * n // len(splits) for n in range(len(splits) + 1)]
        by_group, by_trial = (
            np.zeros((2, len(groups))),
            np.zeros((2, len(counters), len(self._sides))),
        )
        step = max(
            32, (_CELLS_AT_ONCE if plenty else _FEW_CELLS) // splits[0][0].votes.signs.shape[1]
        )
        for index, folds in enumerate(splits):
            begin, end = edges[index : index + 2] if plenty else (0, len(groups))
            for first in range(begin, end, step):
                part = slice(first, min(first + step, end))
                for fold in folds:
                    signs = fold.signs(self._rule, members[part])
                    if self._unshown is not None:
                        scored = members[part] @ self._unshown[:, fold.trials] == 0
                        signs *= scored
                        by_group[1, part] += scored.sum(axis=1)
                        by_trial[1][:, fold.trials] += counters[:, part] @ scored
                    by_group[0, part] += signs @ self._sides[fold.trials]
                    by_trial[0][:, fold.trials] += counters[:, part] @ signs
        by_trial[0] *= self._sides
        if not plenty:
            by_group /= len(splits)
            by_trial /= len(splits)
        if self._unshown is None:
            by_group[1], by_trial[1] = len(self._sides), counters.sum(axis=1, keepdims=True)
        # So far, right less wrong. Halfway from there to all that were scored counts a tie as half.
        for counts in (by_group, by_trial):
            counts[0] += counts[1]
            counts[0] /= 2
        return GroupCounts(by_group, by_trial)

    @cached_property
    def _single_splits(self) -> list[list[Fold]]:
        return [list(map(_single, folds)) for folds in self.splits]


def _single(record: _T) -> _T:
    """Return a record with all its numbers' arrays, however deep, in single precision."""
    value = cast(Any, record)
    if isinstance(value, np.ndarray) and value.dtype == np.float64:
        return cast(_T, value.astype(np.float32))
    if is_dataclass(record):
        parts = {field.name: _single(getattr(value, field.name)) for field in fields(value)}
        return cast(_T, replace(value, **parts))
    return record
