"""How long a screen stays: a count of frames on a monitor, the clock anywhere else."""

import math
from collections.abc import Sequence
from itertools import pairwise

_LATE_BY_CLOCK_S = 0.025
_OFF_FRAMES = 0.2


def frames_for(duration_ms: float, refresh_hz: float) -> int:
    """Return the nearest whole number of frames, and the lower one at a tie.

    It goes by the monitor's nominal rate, 60 for 59.94 Hz. The measured one differs a little from
    launch to launch, which would decide a tie such as 300 ms at 75 Hz by chance.
    """
    return max(1, math.ceil(round(duration_ms * round(refresh_hz) / 1e3, 6) - 0.5))


class Exposure:
    """One showing of a screen. It is told of every flip, up to the one that takes the screen away.

    Refreshes are counted, not flips: a refresh that a flip misses shows the same picture again.
    """

    def __init__(self, duration_ms: float, refresh_hz: float | None) -> None:
        self._duration_s, self._hz = duration_ms / 1e3, refresh_hz or 0.0
        self.frames = frames_for(duration_ms, refresh_hz) if refresh_hz else None
        self.flips: list[float] = []

    def next_flip_at(self) -> float:
        return -math.inf if self.frames else self.flips[0] + self._duration_s

    def last_flip_at(self, onset: float, queued: int) -> float:
        """Return when to ask for the flip that takes it away, where none is made in between."""
        if not self.frames:
            return onset + self._duration_s
        return onset + (self.frames - queued - 0.75) / self._hz

    def is_off(self, stood_ms: float) -> bool:
        """Whether it stood too long or too short."""
        if not self.frames:
            return stood_ms / 1e3 > self._duration_s + _LATE_BY_CLOCK_S
        return abs(stood_ms / 1e3 * self._hz - self.frames) > _OFF_FRAMES

    @property
    def over(self) -> bool:
        """Whether the next flip is the one that takes the screen away."""
        return not self.frames or round(self.stood_ms / 1e3 * self._hz) >= self.frames - 1

    @property
    def stood_ms(self) -> float:
        return (self.flips[-1] - self.flips[0]) * 1e3

    def fault(self, before: Sequence[float], queued: int) -> str | None:
        """Say why the duration is wrong or an end of it is in doubt, if so.

        `before` are the flips that led up to it. Unless those that lead up to an end come one
        frame apart, nobody can tell whether a frame was late or only its flip's return. With
        `queued` frames the doubt lasts as many flips longer.
        """
        flips = self.flips
        if not self.frames:
            return f"it stood {self.stood_ms:.0f} ms" if self.is_off(self.stood_ms) else None
        if len(flips) - 1 > self.frames:
            return f"{len(flips) - 1} flips returned within {self.frames} frames"
        spans = [("it stood", flips[-1] - flips[0], self.frames)]
        for end, up_to in (("onset", [*before, flips[0]]), ("end", [*before, *flips])):
            last = pairwise(up_to[-2 - queued :])
            spans += [(f"a flip at its {end} took", then - first, 1) for first, then in last]
        for what, seconds, due in spans:
            if abs(seconds * self._hz - due) > _OFF_FRAMES:
                return f"{what} {seconds * self._hz:.1f} frames, not {due}"
        return None
