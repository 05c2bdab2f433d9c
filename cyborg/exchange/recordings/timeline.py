"""The true time of each sample, and the gaps, from a whole stream's raw stamps.

A stamp less its sample's number times the period is its *lag*. A chunk that comes late raises the
lag for a moment; lost samples raise it for good. So gaps are steps in the lag's floor, which is
the least lag of the seconds that follow. Between gaps the times lie on a line, unless the stamps
keep away from it for long.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cyborg.arrays import Floats

_BLOCK_S = 0.25
_CATCH_UP_S = 2.0  # late chunks are over by then, or by a few times their own lateness
_PAST_S, _GLIMPSE_S = 30.0, 120.0
_LONGEST_CHUNK_S, _ROUNDING_S = 2.1, 1e-5
_STEP_BACK_S, _LATE_S = 0.05, 0.1
_JUMP_S, _STRAY_S = 10.0, 1.0  # a run as short as the second, so far from the rest, is misstamped
_TREND_BLOCKS = 41
_PIECE = 1 << 18  # samples that are worked on at a time
_WANDER_S = 0.002
_RATE_ERROR = 5e-4  # a crystal and a PC's clock differ by less


@dataclass(frozen=True)
class SampleTimes:
    """When each sample of a stream was truly taken."""

    times: Floats
    starts: tuple[int, ...]
    """The first sample after each gap."""
    rate_hz: float
    """The declared rate, unless the stamps show it to be wrong."""


def local_rate_hz(stamps: Floats) -> float:
    """Return roughly how fast samples come while they do; 0 if the stamps do not advance."""
    reach = max(1, min(512, len(stamps) // 4))
    spans = np.diff(stamps[::reach])
    return reach / float(np.median(spans)) if len(spans) and np.median(spans) > 0 else 0.0


def timeline(stamps: Floats, declared_hz: float) -> SampleTimes:
    """`stamps` must advance. They are overwritten, since a long stream's take much memory."""
    rough = 1 / local_rate_hz(stamps)
    block = max(1, round(max(_BLOCK_S / rough, 2 * _chunk_length(stamps, rough))))
    period = _first_period(stamps, rough, block)
    _restamp_strays(stamps, period)
    lags, used, step_back_s = stamps, 0.0, _STEP_BACK_S
    for _ in range(2):  # the gaps need the period, and the period needs the gaps
        for begin, end in _pieces(0, len(lags)):
            lags[begin:end] -= (period - used) * np.arange(begin, end)
        edges, least_s = _edges(lags, period, block, step_back_s)
        step_back_s = min(_STEP_BACK_S, 4 * least_s)
        levels = [
            np.hstack([_levels(lags, *piece, period, least_s) for piece in _pieces(*segment)])
            for segment in pairwise(edges)
        ]
        slope, error = _common_slope(levels)
        used, period = period, period + slope
    times = lags
    for segment, (places, heights) in zip(pairwise(edges), levels, strict=True):
        trend = _trend(heights - slope * places, max(_WANDER_S, used, least_s))
        for begin, end in _pieces(*segment):
            numbers = np.arange(begin, end, dtype=float)
            times[begin:end] = numbers * period + np.interp(numbers, places, trend)
    starts = tuple(n for n in edges[1:-1] if abs(times[n] - times[n - 1] - period) > period / 2)
    wrong = abs(declared_hz * period - 1) > max(_RATE_ERROR, 5 * error / period)
    return SampleTimes(times, starts, float(f"{1 / period:.6g}") if wrong else declared_hz)


def _pieces(begin: int, end: int) -> Iterator[tuple[int, int]]:
    return pairwise(np.linspace(begin, end, 2 + (end - begin) // _PIECE, dtype=int).tolist())


def _chunk_length(stamps: Floats, rough: float) -> float:
    """Return how many samples are stamped together: all alike, or counted back from the last."""
    steps = np.diff(stamps[: round(_GLIMPSE_S / rough) + 2])
    if 2 * np.count_nonzero(steps < rough / 2) > len(steps):
        return len(steps) / max(1, int(np.count_nonzero(steps > rough)))
    excess = steps - np.median(steps)
    seams = np.flatnonzero(np.abs(excess) > _ROUNDING_S)
    if len(seams) < 8:
        return 1
    length = float(np.median(lengths := np.diff(seams)))
    regular = np.count_nonzero(np.abs(lengths / length - 1) < 0.3) * length > len(steps) / 2
    samples = excess[seams] / np.median(steps)
    lost = np.mean((samples > 0.5) & (np.abs(samples - np.rint(samples)) < 0.01)) > 0.5
    return (
        length if regular and length * rough < (2 * _BLOCK_S if lost else _LONGEST_CHUNK_S) else 1
    )


def _first_period(stamps: Floats, rough: float, size: int) -> float:
    """Return the usual slope from the least late sample of one block to that of the next."""
    if (blocks := len(stamps) // size) < 3:
        return rough
    lags = stamps[: blocks * size].reshape(blocks, size) - rough * np.arange(size)
    places = lags.argmin(axis=1) + size * np.arange(blocks)
    apart = np.diff(places) >= size / 2
    # Below the median, since losses only add to it.
    period = float(np.quantile((np.diff(stamps[places]) / np.diff(places))[apart], 0.4))
    return period if period > 0 else rough


def _restamp_strays(stamps: Floats, period: float) -> None:
    """A new inlet's first stamps can count up from 0, and a closing outlet's last be anything."""
    jumps = np.flatnonzero(np.abs(np.diff(stamps)) > _JUMP_S + period) + 1
    runs = list(pairwise([0, *jumps.tolist(), len(stamps)]))
    sound = [(begin, end) for begin, end in runs if (end - begin) * period > _STRAY_S]
    if not sound:
        return
    first, last = sound[0][0], sound[-1][1]
    stamps[:first] = stamps[first] - period * np.arange(first, 0, -1)
    for (_, begin), (end, _) in pairwise([*sound, (len(stamps), 0)]):
        own = stamps[begin:end]
        if begin == last or not ((stamps[begin - 1] < own) & (own < stamps[end])).all():
            own[:] = stamps[begin - 1] + period * np.arange(1, len(own) + 1)


def _floor(lags: Floats, window: int) -> Floats:
    """Return the least of each lag and those after it, for one to two windows."""
    floor = np.full((-(-len(lags) // window), window), np.inf)
    floor.ravel()[: len(lags)] = lags
    np.minimum.accumulate(floor[:, ::-1], axis=1, out=floor[:, ::-1])
    np.minimum(floor[:-1], floor[1:, :1].copy(), out=floor[:-1])
    return floor.ravel()[: len(lags)]


def _edges(lags: Floats, period: float, block: int, step_back_s: float) -> tuple[list[int], float]:
    """Return where the segments begin and end, and the least loss that the jitter lets one see."""
    window = max(round(_CATCH_UP_S / period), 4 * block)
    stretches = [0, *_steps_back(lags, period, step_back_s), len(lags)]
    stride = 1 + len(lags) // 100_000
    tried = np.hstack(
        [a + _chunk_ends(lags[a:b], period)[::stride] for a, b in _pieces(0, len(lags))]
    )
    floor = np.hstack([_floor(lags[begin:end], window) for begin, end in pairwise(stretches)])
    # Exact stamps lie on the floor, and jittered ones above it.
    jitter_s = float(np.quantile(lags[tried] - floor[tried], 0.75))
    least_s = max(period / 2, 2 * jitter_s)
    rises = np.flatnonzero(np.diff(floor) > max(period / 2, jitter_s)) + 1
    edges, following = set(stretches), len(lags)
    for index in rises[::-1].tolist():
        level = floor[max(0, index - block) : index].min()
        late_s = float(lags[index : index + block].max() - level)
        later = lags[index : index + window + round(min(4 * late_s / period, len(lags)))]
        # The floor of a few jittered chunks is high by chance.
        few = following - index < 2 * block and jitter_s > period / 10
        last_chunk = len(lags) - index < block and late_s < _STRAY_S  # it has no time to catch up
        if not last_chunk and later.min() - level > max(
            least_s * (2 if few else 1), (floor[index] - level) / 20
        ):
            edges.add(following := index)
    return sorted(edges), least_s


def _chunk_ends(lags: Floats, period: float) -> np.ndarray:
    """Of samples that were stamped alike only the last counts: the others had waited for it."""
    return np.flatnonzero(np.append(np.diff(lags) > -period / 2, True))


def _steps_back(lags: Floats, period: float, least_s: float) -> list[int]:
    """Return where the clock went back: below any recent lag, so not merely after a late chunk."""
    found, begin, past = [], 0, round(_PAST_S / period)
    for index in (np.flatnonzero(np.diff(lags) < -max(least_s, 1.5 * period)) + 1).tolist():
        sampled_s = (index - begin) * period
        # What was waiting when the recording began is stamped all at once.
        waiting = sampled_s < _PAST_S and abs(lags[index] - lags[begin] + sampled_s) < _CATCH_UP_S
        # The last second alone settles most, and costs less.
        floors = (lags[max(begin, index - n) : index].min() for n in (1 + past // 30, past))
        if not waiting and all(lags[index] < floor - least_s for floor in floors):
            found.append(begin := index)
    return found


def _levels(lags: Floats, begin: int, end: int, period: float, least_s: float) -> Floats:
    """Return (2, blocks): the middle of each block of these samples, and its median lag."""
    own = lags[begin:end]
    kept = _chunk_ends(own, period)
    late_s = own[kept] - _floor(own, min(len(own), round(_CATCH_UP_S / period) + 1))[kept]
    kept = kept[late_s < least_s + _LATE_S]
    if len(own) * period < 2 * _CATCH_UP_S:  # too short for medians to outvote a late chunk
        own = np.minimum(own, _floor(own, len(own)) + least_s - period / 2)
    size = int(np.clip(len(kept) * _BLOCK_S / (len(own) * period), 1, len(kept)))
    rows = kept[: len(kept) // size * size].reshape(-1, size)
    return np.array([begin + rows.mean(axis=1), np.median(own[rows], axis=1)])


def _common_slope(levels: list[Floats]) -> tuple[float, float]:
    """Return the lag's slope within segments, and its standard error. Late blocks are left out."""
    places, heights = np.hstack(levels)
    segment = np.repeat(np.arange(len(levels)), [len(each) for each, _ in levels])
    kept, slope, error = np.ones(len(places)), 0.0, np.inf
    for _ in range(4):
        counts = np.maximum(1, np.bincount(segment, kept))
        x, y = (v - (np.bincount(segment, v * kept) / counts)[segment] for v in (places, heights))
        if not (spread := float(kept @ x**2)):
            break
        slope = float(kept @ (x * y)) / spread
        misses = np.abs(y - slope * x)
        error = float(np.sqrt(kept @ misses**2 / max(1, kept.sum() - len(levels) - 1) / spread))
        kept = (misses <= 5 * np.median(misses) + 1e-9).astype(float)
    return slope, error


def _trend(heights: Floats, tolerance_s: float) -> Floats:
    """Return one level for all blocks, or their running median if that strays too far from it."""
    level = np.full(len(heights), np.median(heights))
    if len(heights) < _TREND_BLOCKS:
        return level

    def running(ends: Literal["even", "odd"]) -> Floats:
        padded = np.pad(heights, _TREND_BLOCKS // 2, mode="reflect", reflect_type=ends)
        medians: Floats = np.median(sliding_window_view(padded, _TREND_BLOCKS), axis=1)
        return medians

    # Odd ends follow a slope to the last block, and so would take that block's jitter for one.
    return running("odd") if np.abs(running("even") - level).max() > tolerance_s else level
