"""Deals labelled scenes into blocks of one target, one size and one share of targets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from cyborg.stimuli.labels import Label, SceneSource
from cyborg.stimuli.manifest import MAX_BLOCKS
from cyborg.util.errors import Fault, InputError, refusal


@dataclass(frozen=True)
class BlockLayout:
    """The blocks that are asked for. None leaves the number to the labels."""

    blocks: int | None = None
    trials: int | None = None
    present_share: float = 0.25
    seed: int = 0

    def faults(self) -> Iterator[str]:
        if self.blocks is not None and self.blocks < 1:
            yield f"--blocks is {self.blocks}; ask for at least 1"
        if self.seed < 0:
            yield f"--seed is {self.seed}; use 0 or more"
        if not 0.01 <= self.present_share <= 0.99:
            yield f"--present-share is {self.present_share}; use a fraction from 0.01 to 0.99"
        elif self.trials is not None and min(self.quota(self.trials)) < 1:
            yield (
                f"--trials {self.trials} at a share of {self.present_share} leaves no room for "
                "scenes both with and without the target; ask for more trials"
            )

    def quota(self, trials: int) -> tuple[int, int]:
        """Return how many scenes of a block are without the target, and how many with it."""
        present = int(self.present_share * trials + 0.5)
        return trials - present, present


@dataclass(frozen=True)
class LeftOut:
    """A label that the set does without, and why."""

    label: Label
    reason: str


@dataclass(frozen=True)
class Deal:
    """Each block's scenes in a shuffled order, and every row that is in none."""

    blocks: dict[str, list[Label]]
    left_out: list[LeftOut]


@dataclass
class _Pool:
    """The scenes of one target, or of one named block: those without it, then those with it."""

    first: Label
    kinds: tuple[list[Label], list[Label]] = field(default_factory=lambda: ([], []))

    def capacity(self, quota: tuple[int, int]) -> int:
        """Return the number of blocks that it can fill."""
        full = min(len(kind) // count for kind, count in zip(self.kinds, quota, strict=True))
        return full if self.first.block is None else min(full, 1)

    def __str__(self) -> str:
        first = self.first
        whole = f"target {first.target.name}" if first.target else "the table"
        name = whole if first.block is None else f"block {first.block}"
        return f"{name} has {len(self.kinds[1])} present and {len(self.kinds[0])} absent scenes"


def deal(labels: Sequence[Label], layout: BlockLayout, table: Path) -> Deal:
    """Fill the blocks, choosing by the seed where there are more scenes than places."""
    pools, left_out = _pools(labels)
    _check_blocks(pools, layout.blocks, table)
    quota = layout.quota(layout.trials or _most_trials(pools, layout))
    counts = _block_counts(pools, quota, layout.blocks, table)
    if sum(counts) > MAX_BLOCKS:
        message = f"that makes {sum(counts):,} blocks, and a set holds at most {MAX_BLOCKS:,}"
        raise refusal(f"{message}; raise --trials, lower --blocks or split the table", table)
    rng = np.random.default_rng(layout.seed)
    blocks: dict[str, list[Label]] = {}
    for pool, count in zip(pools, counts, strict=True):
        chosen: list[Label] = []
        for kind, each, word in zip(pool.kinds, quota, ("absent", "present"), strict=True):
            shuffled = _shuffled(kind, rng)
            chosen += shuffled[: count * each]
            reason = (
                f"{pool}; {count} x {sum(quota)} trials at a share of {layout.present_share} "
                f"take only {count * each} {word} ones"
            )
            left_out += (LeftOut(label, reason) for label in shuffled[count * each :])
        for index in range(count):
            blocks[pool.first.block or str(len(blocks) + 1)] = _shuffled(chosen[index::count], rng)
    return Deal(blocks, sorted(left_out, key=lambda item: item.label.line))


def _pools(labels: Sequence[Label]) -> tuple[list[_Pool], list[LeftOut]]:
    pools: dict[str | SceneSource | None, _Pool] = {}
    seen: set[tuple[str | SceneSource | None, SceneSource]] = set()
    repeats = []
    for label in labels:
        key = label.block or label.target
        if (key, label.source) in seen:
            repeats.append(LeftOut(label, "an earlier row has the same picture and label"))
        else:
            seen.add((key, label.source))
            pools.setdefault(key, _Pool(label)).kinds[label.present].append(label)
    return list(pools.values()), repeats


def _check_blocks(pools: Sequence[_Pool], blocks: int | None, table: Path) -> None:
    if blocks is None or blocks == len(pools):
        return
    if pools[0].first.block is not None:
        raise refusal(
            f"the column block names {len(pools)} blocks, but --blocks is {blocks}; "
            "leave out the option or the column",
            table,
        )
    if blocks < len(pools):
        raise refusal(
            f"each of the {len(pools)} targets needs its own block, but --blocks is {blocks}; "
            "ask for more",
            table,
        )


def _most_trials(pools: Sequence[_Pool], layout: BlockLayout) -> int:
    """Return the largest size that can be filled; failing that the smallest, to be refused."""
    trials = 2
    while min(layout.quota(trials)) < 1:
        trials += 1
    while True:
        capacities = [pool.capacity(layout.quota(trials + 1)) for pool in pools]
        if min(capacities) < 1 or sum(capacities) < (layout.blocks or 0):
            return trials
        trials += 1


def _block_counts(
    pools: Sequence[_Pool], quota: tuple[int, int], blocks: int | None, table: Path
) -> list[int]:
    """Return each pool's number of blocks: as even as their scenes allow."""
    counts = [pool.capacity(quota) for pool in pools]
    need = f"a block of {sum(quota)} needs {quota[1]} present and {quota[0]} absent"
    remedy = "label more scenes, or change --trials or --present-share"
    if faults := [
        Fault(f"{pool}, but {need}; {remedy}", table, pool.first.line)
        for pool, count in zip(pools, counts, strict=True)
        if not count
    ]:
        raise InputError(*faults)
    if blocks is not None and sum(counts) < blocks:
        raise refusal(
            f"{need} scenes, so the labels fill {sum(counts)} blocks and not {blocks}; "
            f"lower --blocks, {remedy}",
            table,
        )
    while blocks is not None and sum(counts) > blocks:
        counts[counts.index(max(counts))] -= 1
    return counts


def _shuffled(labels: Sequence[Label], rng: np.random.Generator) -> list[Label]:
    return [labels[index] for index in rng.permutation(len(labels))]
