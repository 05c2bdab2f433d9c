"""Each rule's accuracy at each size of group, beside the plain baselines, with intervals."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cyborg.aggregation.groups import GroupCounts, Scorer, groups_of, repeats_for, share, sizes_of
from cyborg.aggregation.rules import margins
from cyborg.analysis.groups.intervals import FEWEST_PEOPLE, Estimate, combined, estimate
from cyborg.analysis.groups.pools import Pool
from cyborg.analysis.table.answers import Answers
from cyborg.arrays import Floats
from cyborg.odds import sigmoid

MEASURES = ("accuracy", "sensitivity", "specificity")
COMMONER = "commoner_answer"
_BUNDLES = 48  # of clusters, in which a person's luck with the scenes is seen


@dataclass(frozen=True)
class Variant:
    """A rule, on the votes as they are or with something taken from them."""

    rule: str
    change: Callable[[Pool], Pool] = lambda pool: pool


@dataclass(frozen=True)
class Point:
    """How one variant or baseline did in the groups of one size."""

    rates: dict[str, Estimate]
    """By measure."""
    by_group: Floats
    """Each group's accuracy; empty for a baseline."""


@dataclass(frozen=True)
class Size:
    """The groups of one size that have a scene in common."""

    groups: int
    sampled: bool
    scenes: int
    heard_each_other: float
    """The share of them in which some two people had."""
    points: dict[str, Point]


class Curves:
    """Scores every group that the people of each pool could form, by each variant.

    With `majority` among them, the other baselines come with it: COMMONER, and each machine alone.
    """

    def __init__(
        self,
        answers: Answers,
        pools: Sequence[Pool],
        variants: Mapping[str, Variant],
        seed: int = 0,
        sizes: Iterable[int] | None = None,
        repeats: int | None = None,
        threads: int = 1,
    ) -> None:
        self._answers, self._pools, self._seed = answers, pools, seed
        self.people = sum(len(pool.people) for pool in pools)
        self.repeats = repeats or repeats_for(sum(int(pool.shown.sum()) for pool in pools))
        largest = max(len(pool.people) for pool in pools)
        # Many small pools, such as pairs with trials of their own, are themselves the sample.
        self.teams = sum(len(pool.people) >= min(2, largest) for pool in pools)
        self.by_team = self.teams > max(2, largest)
        self._by_person = not self.by_team and self.people >= FEWEST_PEOPLE
        moments = np.concatenate([pool.moments for pool in pools])
        owners = np.repeat(np.arange(len(pools)), [len(pool.truth) for pool in pools])
        self._clusters = owners if self.by_team else np.unique(moments, return_inverse=True)[1]
        self._edges = np.cumsum([0, *(len(pool.truth) for pool in pools)])
        truth = np.concatenate([pool.truth for pool in pools])
        self._classes = np.array([np.ones_like(truth), truth, ~truth], float)
        self._classes[1:] *= answers.sides_known

        wanted = sizes_of(largest) if sizes is None else [n for n in sizes if n <= largest]
        with ThreadPoolExecutor(threads) as executor:
            self._scorers = dict(
                zip(variants, executor.map(self._fit, variants.values()), strict=True)
            )
            found = dict(zip(wanted, executor.map(self._at, wanted), strict=True))
        self.sizes = {size: each for size, each in found.items() if each.groups}

    @cached_property
    def main_sizes(self) -> list[int]:
        """Those that rest on the bulk of the scenes, and not on what a short session shares."""
        most = max((each.scenes for size, each in self.sizes.items() if size > 1), default=0)
        return [size for size, each in self.sizes.items() if 2 * each.scenes >= most]

    def accuracy(self, name: str, size: int) -> Estimate:
        return self.sizes[size].points[name].rates["accuracy"]

    def mean(self, name: str) -> Estimate | None:
        """Return the mean accuracy over the main sizes from 2, if it was scored at any."""
        sizes = [n for n in self.main_sizes if n > 1 and name in self.sizes[n].points]
        found = [self.accuracy(name, size) for size in sizes]
        return combined(found, [1 / len(found)] * len(found)) if found else None

    def p_present(self) -> Iterator[Floats]:
        """Yield (scenes,) for each pool: what `bayes` says for everyone together, out of fold."""
        for pool, scorer in zip(self._pools, self._scorers["bayes"], strict=True):
            odds = np.empty(len(pool.truth))
            for fold in scorer.splits[0]:
                everyone = np.ones((1, len(pool.people)))
                odds[fold.trials] = margins("bayes", fold.votes, everyone, fold.setting)[0]
            yield sigmoid(odds - math.log(self._answers.setting.miss_cost))

    def _fit(self, variant: Variant) -> list[Scorer]:
        given = self._answers.setting, self._seed
        return [
            Scorer(
                variant.rule, pool.votes, pool.truth, *given,
                shown=pool.shown, advice=pool.advice, repeats=self.repeats,
            )
            for pool in map(variant.change, self._pools)
        ]  # fmt: skip

    def _at(self, size: int) -> Size:
        by_scene: dict[str, Floats] = defaultdict(lambda: np.zeros((2, len(self._clusters))))
        by_group: dict[str, list[Floats]] = defaultdict(list)
        by_person: dict[str, list[Floats]] = defaultdict(list)
        whole: dict[str, Floats] = defaultdict(lambda: np.zeros(1))
        formed, heard, sampled = 0, 0, False
        large_enough = [n for n, pool in enumerate(self._pools) if len(pool.people) >= size]
        for index in large_enough:
            pool, scenes = self._pools[index], slice(*self._edges[index : index + 2])
            groups = groups_of(len(pool.people), size, self._seed)
            counts = fewer = dict(self._tallies(index, groups))
            if self._by_person and len(groups) == len(large_enough) == 1 and size > 1:
                # Nobody can be left out of the one group of everyone, but by going one size down.
                fewer = dict(self._tallies(index, groups_of(size, size - 1, self._seed)))
            for name, each in counts.items():
                by_scene[name][:, scenes] = each.by_trial[:, 0]
                by_group[name].append(share(*each.by_group))
                if self._by_person:
                    bundled = fewer[name].by_trial @ self._bundles[:, None, scenes]
                    whole[name] = whole[name] + bundled[:, :, :1]
                    by_person[name].append(bundled[:, :, 1:])
            sharing = groups[next(iter(counts.values())).by_group[1] > 0]
            formed += len(sharing)
            heard += int((sharing @ pool.teams > 1).any(axis=1).sum())
            sampled |= len(groups) < math.comb(len(pool.people), size)

        def point(name: str) -> Point:
            without: Sequence[Floats | None] = [None] * len(MEASURES)
            if self._by_person:
                own = np.concatenate(by_person[name], axis=2)
                others = self.people - own.shape[2]
                without = list(whole[name] - np.pad(own, [(0, 0), (0, 0), (0, others), (0, 0)]))
            right, scored = by_scene[name]
            rates = {
                measure: estimate(right * among, scored * among, self._clusters, lacking)
                for measure, among, lacking in zip(MEASURES, self._classes, without, strict=True)
            }
            return Point(rates, np.concatenate(by_group[name]))

        points = {name: point(name) for name in by_scene}
        scenes_shared = next(iter(points.values())).rates["accuracy"].trials
        return Size(formed, sampled, scenes_shared, heard / max(1, formed), points)

    @cached_property
    def _bundles(self) -> Floats:
        """(measures, scenes, bundles), of ones and zeros."""
        count = min(_BUNDLES, self._clusters.max() + 1)
        return np.asarray(self._classes[:, :, None] * np.eye(count)[self._clusters % count])

    def _tallies(self, index: int, groups: Floats) -> Iterator[tuple[str, GroupCounts]]:
        pool = self._pools[index]
        for name, scorers in self._scorers.items():
            counts = scorers[index].tally(groups, self._by_person)
            yield name, counts
            if name != "majority":
                continue
            # Where a machine has no vote, the people's majority stands in for it.
            sides, (right, scored) = np.where(pool.truth, 1, -1), counts.by_trial
            plain = dict(zip(self._answers.machines, pool.votes.machine_signs, strict=True))
            plain[COMMONER] = np.full(len(sides), 1 if pool.truth.mean() > 0.5 else -1)
            for baseline, signs in plain.items():
                own = np.where(signs == 0, right, scored * (signs == sides))
                yield baseline, GroupCounts(np.zeros((2, 0)), np.array([own, scored]))


def key_sizes(largest: int) -> list[int]:
    """Return the few sizes at which secondary analyses are made."""
    sizes = sizes_of(largest)
    return sorted({1, min(2, largest), sizes[(len(sizes) - 1) // 2], largest})
