"""Finds a monitor's refresh from the times at which flips return, and when each frame lights up.

A flip returns some time after a refresh, and never the same time. So single intervals say little,
but the returns of many flips gather at one phase of the refresh period.
"""

import cmath
import logging
import math
import random
import statistics
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cyborg.util.errors import InputError, refusal

_log = logging.getLogger(__name__)

SLOWEST_HZ, FASTEST_HZ = 48, 365
_ATTEMPTS = 3
_WARM_FLIPS = 10  # which are thrown away
# How long the unbroken run and the bursts should take, with the fewest and the most of each.
_RUN_S, _RUN_FLIPS = 1.0, (30, 400)
_BURSTS_S, _BURSTS, _BURST_FLIPS = 2.0, (24, 80), 4
_PAUSE_FRAMES = 2  # and up to one more, which empties a driver's queue at any phase
_SEARCH = 0.15  # around the median interval
_LEAST_LOCKING = 0.5  # 1 if all returns have one phase, 0 if they have any
_LOCKED, _FREE = 0.6, 0.35  # shares of the locking in an unbroken run
_MEAN_WAIT_FRAMES = 0.5  # of a flip that comes at any time, and waits for the next refresh
_SURE = 3.5  # standard errors
_RECENT_S, _RECENT_FLIPS = 1.0, 64
_PROMPT_SHARE = 0.1  # of the returns; the very earliest may be a late one of the refresh before
_EARLY_FRAMES = 0.25


@dataclass(frozen=True)
class Refresh:
    """What was measured of a monitor and its driver."""

    hz: float
    queued: int
    """The frames that the driver holds: with 1, a flip returns as the frame before it lights up."""


def measure_refresh(flip: Callable[[], float], sleep: Callable[[float], None]) -> Refresh:
    """Return the refresh, or raise an InputError that says why frames cannot be counted.

    `flip` returns the time after it. A PC may be busy for a moment, so this tries several times.
    """
    rng = random.Random(0)
    for _ in range(_ATTEMPTS - 1):
        try:
            return _measure(flip, sleep, rng)
        except InputError as error:
            _log.warning("Measuring the refresh again: %s", error)
    return _measure(flip, sleep, rng)


def _measure(
    flip: Callable[[], float], sleep: Callable[[float], None], rng: random.Random
) -> Refresh:
    """An unbroken run of flips gives the period. Short bursts, each after a pause, test it.

    A fixed refresh keeps its phase through a pause. A variable one does not, nor does a display
    that only draws at a steady speed. The first flips of a burst return at once, at any phase,
    for as long as the driver has room to queue them.
    """
    run = [flip() for _ in range(_WARM_FLIPS + _RUN_FLIPS[0])][_WARM_FLIPS:]
    while run[-1] - run[0] < _RUN_S and len(run) < _RUN_FLIPS[1]:
        run.append(flip())
    rough_hz = 1 / max(statistics.median(np.diff(run)), 1e-6)
    if rough_hz < (1 - _SEARCH) * SLOWEST_HZ:
        raise _outside(rough_hz)
    hz = _fit(run, rough_hz, _SEARCH * rough_hz)
    count = int(np.clip(_BURSTS_S * hz / (_PAUSE_FRAMES + _BURST_FLIPS), *_BURSTS))
    bursts = np.empty((count, _BURST_FLIPS))
    pauses_s = (_PAUSE_FRAMES + np.divide(rng.sample(range(count), count), count)) / hz
    for burst, pause_s in zip(bursts, pauses_s, strict=True):
        sleep(float(pause_s))
        burst[:] = [flip() for _ in burst]
    hz = _fit([*run, *bursts[:, -1]], hz, 0.2 / (run[-1] - run[0]))

    # How well the returns keep one phase: in the run, and then for each flip of a burst, by place.
    usual = complex(_phases(run, hz).mean())
    kept = (_phases(bursts, hz) * cmath.exp(-1j * cmath.phase(usual))).real.mean(axis=0)
    waited = float(np.median(bursts[1:, 0] - bursts[:-1, -1] - pauses_s[1:])) * hz
    found = "%.3f Hz; locking %.2f, and after a pause %s, with a wait of %.2f frames"
    _log.info(found, hz, abs(usual), kept.round(2), waited)
    # A burst's flips are free of that phase while the driver queues them, and locked to it after.
    locked = kept > max(_LOCKED * abs(usual), _SURE * math.sqrt(0.5 / count))
    queued = int(locked.argmax())
    clear = locked[queued:].all() and (kept[:queued] < _FREE * abs(usual)).all()
    # On a busy PC the first flip returns at any phase too, but late instead of at once.
    if abs(usual) < _LEAST_LOCKING or not clear or (queued and waited > _MEAN_WAIT_FRAMES):
        raise _unusable(
            "flips do not follow any refresh of the monitor",
            "turn vertical sync on and variable refresh off in the graphics driver, close other "
            "programs and use no remote desktop",
        )
    if not SLOWEST_HZ <= round(hz) <= FASTEST_HZ:
        raise _outside(hz)
    if queued > 1:
        raise _unusable(
            "the graphics driver queues several frames",
            "turn its triple buffering off, and its low latency mode on",
        )
    return Refresh(hz, queued)


def _phases(times: ArrayLike, hz: ArrayLike) -> np.typing.NDArray[np.complex128]:
    """Return each time's place in the period, on the unit circle. Their mean is the locking."""
    return np.asarray(np.exp(2j * np.pi * np.multiply(times, hz)))


def _fit(times: Sequence[float], hz: float, within_hz: float) -> float:
    """Return the rate near `hz` at which the times agree best in phase."""
    since = np.subtract(times, times[0])
    step_hz = 0.1 / since.max()
    for _ in range(4):
        rates = np.linspace(
            hz - within_hz, hz + within_hz, 3 + min(4000, int(2 * within_hz / step_hz))
        )
        hz = float(rates[np.abs(_phases(since[:, None], rates).sum(axis=0)).argmax()])
        within_hz, step_hz = step_hz, step_hz / 10
    return hz


def _outside(hz: float) -> InputError:
    return _unusable(
        f"the refresh rate measures {hz:.0f} Hz, outside {SLOWEST_HZ}-{FASTEST_HZ} Hz",
        "choose another in the display settings, with vertical sync on and no remote desktop",
    )


def _unusable(found: str, remedy: str) -> InputError:
    return refusal(
        f"{found}, so the scene's duration cannot be guaranteed; {remedy}, or pass --rehearsal "
        "to pace by the clock"
    )


class FrameClock:
    """Turns the return of each flip into the time of the refresh that shows its frame.

    The phase is that of the promptest returns of the last second, so no drift adds up.
    """

    def __init__(self, refresh: Refresh) -> None:
        self._refresh = refresh
        self._recent: deque[float] = deque(maxlen=_RECENT_FLIPS)
        self._previous = -math.inf

    def lit(self, returned: float) -> float:
        hz, queued, recent = self._refresh.hz, self._refresh.queued, self._recent
        # One that is out of step was held up, or found the driver's queue empty and did not wait.
        if round((returned - self._previous) * hz, 0) == 1:
            recent.append(returned)
        self._previous = returned
        while recent and recent[0] < returned - _RECENT_S:
            recent.popleft()
        return returned + (queued - self._lateness([(t - returned) * hz for t in recent])) / hz

    @staticmethod
    def _lateness(earlier: Sequence[float]) -> float:
        """Return how long after a refresh a flip returned. All is in frames from that return."""
        usual = sum(cmath.exp(math.tau * 1j * each) for each in earlier)
        if abs(usual) <= _FREE * len(earlier):
            return 0.0
        middle = cmath.phase(usual) / math.tau
        delays = sorted(math.remainder(each - middle, 1) for each in earlier)
        refresh = middle + delays[int(_PROMPT_SHARE * len(delays))]
        return (_EARLY_FRAMES - refresh) % 1 - _EARLY_FRAMES
