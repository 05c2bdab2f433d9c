"""Another PC's clock, from LSL's probes of it."""

import threading
from collections import deque
from contextlib import suppress
from typing import Any

import numpy as np
from pylsl.util import LostError
from pylsl.util import TimeoutError as LslTimeoutError

from cyborg.streams.network import PROBE_EVERY_S, now

_MEMORY = 120  # probes
_ENOUGH = 24  # on a network whose delays vary
_QUICK_S = 0.002  # a round trip that is good on its own
_JUMP_S = 0.02
_DRIFTS = np.linspace(-2e-4, 2e-4, 81)  # of one crystal against another
_DRIFT_COST_S = 4.0  # so that a drift is believed only once a longer stretch shows it


class ClockFit:
    """A probe puts the offset within half its round trip. This finds the line that keeps
    furthest from all those limits: it rests on the quickest way there and the quickest way back,
    which are seldom of one probe. So jitter and loss cost far less than they do a single probe.
    """

    def __init__(self) -> None:
        self._probes: deque[tuple[float, float, float]] = deque(maxlen=_MEMORY)
        self._line = (0.0, 0.0, 0.0)
        self.round_trip_s = float("inf")

    @property
    def settled(self) -> bool:
        return self.round_trip_s < _QUICK_S or len(self._probes) >= _ENOUGH

    def add(self, time: float, offset_s: float, round_trip_s: float) -> None:
        if abs(offset_s - self.offset_at(time)) > round_trip_s / 2 + _JUMP_S:
            self._probes.clear()
        self._probes.append((time, offset_s, round_trip_s))
        times, offsets, trips = np.array(self._probes).T
        level = offsets - np.outer(_DRIFTS, times - time)
        lowest, highest = (level - trips / 2).max(axis=1), (level + trips / 2).min(axis=1)
        best = np.argmax(highest - lowest - _DRIFT_COST_S * np.abs(_DRIFTS))
        self._line = (time, float(lowest[best] + highest[best]) / 2, float(_DRIFTS[best]))
        self.round_trip_s = float(trips.min())

    def offset_at(self, time: float) -> float:
        """Return what to add to the other clock to get this one."""
        then, offset_s, drift = self._line
        return offset_s + drift * (time - then)


def probe(inlet: Any, fit: ClockFit, last: float | None = None) -> float:
    """Add LSL's newest probe unless it is `last`, and return which it is. This can block."""
    offset_s, remote_time, round_trip_s = inlet.time_correction_ex(timeout=2)
    if remote_time != last:
        fit.add(now(), offset_s, round_trip_s)
    return float(remote_time)


def keep_probing(inlet: Any, fit: ClockFit, closing: threading.Event) -> None:
    """Until `closing` is set, or the stream is lost."""
    last = None
    with suppress(LostError):
        while not closing.wait(PROBE_EVERY_S / 2):
            with suppress(LslTimeoutError):
                last = probe(inlet, fit, last)
