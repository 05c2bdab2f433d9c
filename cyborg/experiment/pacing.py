"""How long a scene stays: a count of frames on a monitor, the clock anywhere else."""

import statistics
from collections.abc import Sequence
from itertools import pairwise

SLOWEST_HZ, FASTEST_HZ = 48, 365
_LATE_FRAMES = 1.5
_LATE_BY_CLOCK_S = 0.025
_STEADY_SHARE = 0.8


def refresh_rate(plain: Sequence[float], delayed: Sequence[float]) -> float | None:
    """Return the rate in Hz that flips are locked to, or None if they are not locked.

    Both are intervals between flips; each of the `delayed` flips followed a wait of a third of a
    frame. A monitor absorbs such a wait. A display that merely draws at a steady speed does not.
    """
    frame_s = statistics.median(plain)
    for intervals in (plain, delayed):
        steady = [each for each in intervals if abs(each - frame_s) < 0.12 * frame_s]
        if len(steady) < _STEADY_SHARE * len(intervals):
            return None
    return 1 / statistics.fmean(each for each in plain if abs(each - frame_s) < frame_s / 2)


def refresh_fault(refresh_hz: float | None) -> str | None:
    """Say why frames cannot be counted at this measured rate, if so."""
    if refresh_hz is None:
        found = "flips do not follow any refresh of the monitor"
    elif not SLOWEST_HZ <= refresh_hz <= FASTEST_HZ:
        found = (
            f"the refresh rate measures {refresh_hz:.0f} Hz, outside {SLOWEST_HZ}-{FASTEST_HZ} Hz"
        )
    else:
        return None
    return (
        f"{found}, so the scene's duration cannot be guaranteed; turn vertical sync on and "
        "variable refresh off in the graphics driver and use no remote desktop, or pass "
        "--rehearsal to pace by the clock"
    )


class Exposure:
    """One showing of a scene. It is told of every flip, up to the one that takes the scene away."""

    def __init__(self, scene_ms: float, refresh_hz: float | None) -> None:
        self._scene_s, self._refresh_hz = scene_ms / 1e3, refresh_hz
        self.frames = max(1, round(self._scene_s * refresh_hz)) if refresh_hz else None
        self.flips: list[float] = []

    def next_flip_at(self) -> float:
        return self.flips[-1] + (0 if self.frames else self._scene_s)

    @property
    def over(self) -> bool:
        """Whether the next flip is the one that takes the scene away."""
        return len(self.flips) >= (self.frames or 1)

    @property
    def stood_ms(self) -> float:
        return (self.flips[-1] - self.flips[0]) * 1e3

    @property
    def late(self) -> bool:
        rate = self._refresh_hz
        longest_s = _LATE_FRAMES / rate if rate else self._scene_s + _LATE_BY_CLOCK_S
        return any(after - before > longest_s for before, after in pairwise(self.flips))
