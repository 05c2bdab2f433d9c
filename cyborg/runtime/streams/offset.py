"""The difference between an amplifier's clock and ours, even after its stamps have jumped."""

from collections import deque

_IMPOSSIBLE_S = 0.25
_AGREEMENT_S = 0.05
_MEMORY_CHUNKS = 2000


class ClockOffset:
    """LSL's own measurement serves until stamps run backwards or come from the future.

    That measurement is then stale, or was never about these stamps. Until it agrees with them
    again, the quickest recent delivery stands in for it.
    """

    def __init__(self, measured_s: float) -> None:
        self.measured_s = measured_s
        self._last_stamp: float | None = None
        self._delays: deque[float] = deque(maxlen=_MEMORY_CHUNKS)

    def update(self, last_stamp: float, arrived: float) -> float:
        """Take a chunk's last stamp and when it came; return what to add to its stamps."""
        offset_s = min(self._delays, default=self.measured_s)
        backwards = self._last_stamp is not None and last_stamp < self._last_stamp - _IMPOSSIBLE_S
        self._last_stamp = last_stamp
        if backwards or last_stamp + offset_s > arrived + _IMPOSSIBLE_S:
            self._delays.clear()
        elif not self._delays:
            return offset_s
        self._delays.append(arrived - last_stamp)
        if abs(min(self._delays) - self.measured_s) < _AGREEMENT_S:
            self._delays.clear()
        return min(self._delays, default=self.measured_s)
