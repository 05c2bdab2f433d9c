"""Large work arrays that are kept between refits.

The system takes back a large array when it is freed, and handing out its pages again would cost a
refit a quarter of its time.
"""

import math
import threading

import numpy as np

from cyborg.arrays import Flags, Floats

_MOST_KEPT = 4_000_000  # values: a session's epochs, but not a whole study's


class Scratch(threading.local):
    """One array for each thread. What it returns holds only until it is asked again."""

    def __init__(self) -> None:
        self._kept = np.empty(0)

    def empty(self, *shape: int) -> Floats:
        size = math.prod(shape)
        if size > _MOST_KEPT:
            return np.empty(shape)
        if size > len(self._kept):
            self._kept = np.empty(min(2 * size, _MOST_KEPT))
        return self._kept[:size].reshape(shape)

    def take(self, values: Floats, trials: np.ndarray) -> Floats:
        """Copy these trials, by index, along the second of three axes."""
        out = self.empty(len(values), len(trials), values.shape[2])
        # In its default mode, take fills a new array first.
        return values.take(trials, axis=1, out=out, mode="clip")

    def pick(self, values: Floats, among: Flags) -> Floats:
        return self.take(values, np.flatnonzero(among))
