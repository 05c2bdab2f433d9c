"""Finds dead channels: those whose raw samples cannot be EEG.

Samples are judged in blocks of an eighth of a second. The decoder, the alarms, the checks and
`decode` all go by this one rule, so a change here raises every decoder's version.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from cyborg.arrays import Flags
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.decoding.preprocessing.ring_buffer import RingBuffer

_BLOCK_S = 0.125
_RAILED_SHARE = 260 / 262  # of the range. An amplifier with a smaller one than that rails as flat.
# From a block's lowest sample to its highest. EEG, with mains and blinks, spans 5 to 1,000.
_FLAT_UV, _FAINT_UV, _SWINGING_UV = 0.02, 0.3, 20_000

CAUSES = ("not a number", "railed", "swinging by over 20 mV", "too faint for EEG", "flat")


def block_size(rate_hz: float) -> int:
    """Return how many samples are judged together."""
    return max(2, round(_BLOCK_S * rate_hz))


def dead_causes(raw: np.ndarray, size: int, montage: Montage) -> np.ndarray:
    """Judge (channels, samples) in whole blocks of `size` samples.

    Returns (channels, blocks): 0 where the channel lives, or else 1 + its place in CAUSES.
    """
    blocks = raw[:, : raw.shape[1] // size * size].reshape(len(raw), -1, size)
    ends = np.array([blocks.min(axis=2), blocks.max(axis=2)], float) * montage.microvolts
    broken = ~np.isfinite(ends).all(axis=0)
    ends[:, broken] = 0
    spans = ends[1] - ends[0]
    # One quiet channel can be this faint for a moment. Half of them are so only in the wrong unit.
    faint = (spans > 0) & (2 * (spans >= _FAINT_UV).sum(axis=0) < len(raw)) & (spans < _FAINT_UV)
    # Some senders fill lost packets with zeros, for less than a block.
    filled: Flags = np.zeros(blocks.shape[1], bool)
    if not blocks[0].all():
        zero = np.count_nonzero(blocks, axis=0) == 0
        filled = (zero[:, 1:] & zero[:, :-1]).any(axis=1)
    tests = (
        broken,
        np.abs(ends).max(axis=0) > _RAILED_SHARE * 1e3 * montage.range_mv,
        spans > _SWINGING_UV,
        faint,
        (spans < _FLAT_UV) | filled,
    )
    return np.select(tests, range(1, len(CAUSES) + 1), 0)


def commonest_cause(causes: np.ndarray) -> str:
    """Return the cause that most of these `dead_causes` name, or "" if none does."""
    counts = np.bincount(causes.ravel(), minlength=len(CAUSES) + 1)[1:]
    return CAUSES[counts.argmax()] if counts.any() else ""


def mostly_dead(dead: Flags, montage: Montage, bad: Collection[str] = ()) -> bool:
    """Whether over half of the scalp electrodes in use are dead. `dead` is (channels,)."""
    in_use = ~montage.among(bad)[: len(montage.scalp)]
    return bool(2 * dead[: len(in_use)][in_use].sum() > in_use.sum())


@dataclass
class _Spell:
    """Consecutive blocks in which the same channels were dead."""

    first_block: int
    last_block: int
    dead: Flags


class DeadChannels:
    """Follows one unbroken stretch of samples. The size of the chunks makes no difference."""

    def __init__(self, montage: Montage, raw: RingBuffer) -> None:
        self._size, self._montage = block_size(montage.rate_hz), montage
        self._raw, self._blocks = raw, 0
        self._spells: list[_Spell] = []
        self._dead = np.zeros(len(montage.columns), bool)

    def advance(self) -> dict[int, Flags]:
        """Catch up with the raw samples. Return the channels that have come back to life, by the
        block from which on they can be trusted again."""
        size = self._size
        first, self._blocks = self._blocks, self._raw.count // size
        if first == self._blocks:
            return {}
        whole = self._raw.between(first * size, self._blocks * size)
        judged = dead_causes(whole, size, self._montage)
        if not (judged.any() or self._dead.any()):
            return {}
        revived = {}
        for block, dead in enumerate(judged.T > 0, first):
            if (back := self._dead & ~dead).any():
                revived[block + 1] = back
            if dead.any() and np.array_equal(dead, self._dead):
                self._spells[-1].last_block = block
            elif dead.any():
                self._spells.append(_Spell(block, block, dead))
            self._dead = dead
        return revived

    def during(self, first: int, last: int) -> Flags:
        """Return (channels,): which were dead, or only just back, at any of these samples.

        No later sample is looked at, so no epoch waits for its last block to be full.
        """
        size, end = self._size, last + 1
        tail = self._raw.between(max(0, end - size), end)
        dead: Flags = dead_causes(tail, tail.shape[1], self._montage)[:, 0] > 0
        for spell in reversed(self._spells):
            if spell.last_block < first // size - 1:
                break
            if spell.first_block < end // size:
                dead |= spell.dead
        return dead
