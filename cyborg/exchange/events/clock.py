"""Puts the times of a task program's log on a recording's clock, by the recording's markers."""

from dataclasses import dataclass

import numpy as np

from cyborg.arrays import Floats

_NEAR_S = 0.025  # a marker may be sent a frame before or after the flip
_MOST_DRIFT = 2e-4
_PROBES, _ANCHORS, _CANDIDATES = 40, 5, 100
_FEWEST_TRIALS, _LONGEST_UNMARKED = 8, 3


@dataclass(frozen=True)
class LogClockFit:
    """The recording's time is `offset_s + rate * t` at the log's time `t`."""

    offset_s: float
    rate: float
    scenes: int
    responses: int
    """How many of each fall on a marker."""
    markers: frozenset[int]
    """Which markers those are."""

    def outdoes(self, other: "LogClockFit") -> bool:
        """A few hits more rule out a shift by a trial, but not other markers, such as fixations."""
        own, others = self.scenes + self.responses, other.scenes + other.responses
        shifted = 2 * len(self.markers & other.markers) > len(other.markers)
        return own > others * (1 if shifted else 1.25)


def stands_on_markers(onsets_s: Floats, responses_s: Floats, markers_s: Floats) -> bool:
    """Return whether the markers confirm these times, or are too few to tell."""
    markers = np.unique(markers_s)
    if len(markers) < max(_FEWEST_TRIALS, len(onsets_s) / 2) or len(onsets_s) < _FEWEST_TRIALS:
        return True
    marked = np.abs(_misses(np.stack([onsets_s, responses_s]), markers)) < _NEAR_S
    # A recording may have been cut short, and only some kinds of trial may have markers.
    within = max(np.count_nonzero(onsets_s < markers[-1] + _NEAR_S), _FEWEST_TRIALS)
    return bool(max(marked.any(axis=0).sum() / within, marked.sum() / len(markers)) >= 0.8)


def fit_clock(onsets_s: Floats, responses_s: Floats, markers_s: Floats) -> list[LogClockFit]:
    """Return the ways in which the trials fit the markers best. Only a single one is proof.

    `responses_s` are moments, with NaN for no response.
    """
    markers = np.unique(markers_s)
    if min(len(onsets_s), len(markers)) < _FEWEST_TRIALS:
        return []
    moments = np.stack([onsets_s, responses_s])
    fits: list[LogClockFit] = []
    for anchor, offset in _candidates(np.sort(moments[np.isfinite(moments)]), markers):
        fit = _refined(moments, markers, anchor, offset)
        if fit and not any(
            abs(fit.offset_s - other.offset_s + (fit.rate - other.rate) * anchor) < 2 * _NEAR_S
            for other in fits
        ):
            fits.append(fit)
    best = [fit for fit in fits if not any(other.outdoes(fit) for other in fits)]
    return sorted(best, key=lambda fit: fit.offset_s)


def _misses(times: Floats, markers: Floats) -> Floats:
    """Return the way from each time to its nearest marker."""
    after = np.clip(np.searchsorted(markers, times), 1, len(markers) - 1)
    late, early = markers[after] - times, markers[after - 1] - times
    return np.where(np.abs(late) < np.abs(early), late, early)


def _spread(times: Floats, count: int) -> Floats:
    return np.take(times, np.unique(np.linspace(0, len(times) - 1, count, dtype=int)))


def _candidates(times: Floats, markers: Floats) -> list[tuple[float, float]]:
    """Put a few moments on every marker in turn. Return the likeliest, each with its offset."""
    found: list[tuple[int, float, float]] = []
    for index in np.linspace(0, len(times) - 2, _ANCHORS, dtype=int):
        for anchor in times[index : index + 2]:  # a scene and a response: only one may be marked
            offsets, hits = markers - anchor, np.zeros(len(markers), int)
            for probe in _spread(times, _PROBES):
                reach = 2 * _NEAR_S + _MOST_DRIFT * abs(probe - anchor)
                hits += np.abs(_misses(probe + offsets, markers)) < reach
            best = np.argsort(-hits, kind="stable")[: _CANDIDATES // _ANCHORS]
            found += [(-hits[n], anchor, offsets[n]) for n in best]
    return [(anchor, offset) for _, anchor, offset in sorted(found)]


def _refined(moments: Floats, markers: Floats, anchor: float, offset: float) -> LogClockFit | None:
    """Follow the clocks' drift outwards from the anchor. `moments` are (2, trials)."""
    since, drift = moments - anchor, 0.0
    span = max(float(np.nanmax(np.abs(since))), 1.0)
    for reach in (*(30 * 2**n for n in range(20) if 30 * 2**n < span), span, span):
        misses = _misses(moments + offset + drift * since, markers)
        near = (np.abs(misses) < 1.5 * _NEAR_S) & (np.abs(since) <= reach)
        if near.sum() >= _FEWEST_TRIALS and np.ptp(since[near]) > 1:
            slope = np.polyfit(since[near], misses[near], 1)[0]
            slope = np.clip(drift + slope, -_MOST_DRIFT, _MOST_DRIFT) - drift
            offset += float(np.median(misses[near] - slope * since[near]))
            drift += float(slope)
    placed = moments + offset + drift * since
    marked = np.abs(_misses(placed, markers)) < _NEAR_S
    inside = (placed[0] > markers[0] - _NEAR_S) & (placed[0] < markers[-1] + _NEAR_S)
    if not marked[0].sum() > inside.sum() / 2:  # with only responses marked, a miss says nothing
        inside &= np.isfinite(moments[1])
    confirmed = (marked[0] | marked[1])[inside]
    # Several in a row without a marker mean that a clock jumped, as at a pause of the recording.
    unmarked = np.diff(np.flatnonzero([True, *confirmed, True])).max() - 1
    enough = confirmed.sum() >= max(_FEWEST_TRIALS, 0.9 * len(confirmed), len(inside) / 2)
    if not enough or unmarked > _LONGEST_UNMARKED:
        return None
    scenes, responses = map(int, marked.sum(axis=1))
    used = frozenset(np.searchsorted(markers, placed[marked] - _NEAR_S).tolist())
    return LogClockFit(offset - drift * anchor, 1 + drift, scenes, responses, used)
