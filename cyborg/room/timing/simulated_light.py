"""A simulated amplifier with a photodiode and a trigger box, whose lags are known."""

from dataclasses import replace

import numpy as np

from cyborg.arrays import Floats
from cyborg.protocol.rig import Eeg
from cyborg.protocol.simulation import Simulation
from cyborg.record.messages.eeg import Chunk
from cyborg.simulation.amplifier import TRIGGER_IDLE, Amplifier

MONITOR_LAG_MS, AMPLIFIER_LAG_MS = 23.0, 6.0
_RISE_S, _CODE_S = 0.003, 0.008
_SWING_UV, _NOISE_UV = -40_000, 400
_LIGHT_LINE = 1 << 12


class LitAmplifier(Amplifier):
    """Is told of each flip and code, and must not be asked for samples that lie ahead of those."""

    def __init__(self, seat: str, eeg: Eeg) -> None:
        super().__init__({seat: eeg}, Simulation(), seed=0)
        assert eeg.photodiode
        self._digital = eeg.photodiode.lower() == eeg.trigger.lower()
        labels = [eeg.trigger, *self.description.labels[1:]]
        known = [label.lower() for label in labels]
        names = (eeg.photodiode.lower(), f"{eeg.photodiode}_box{eeg.box}".lower())
        self._column = next((known.index(name) for name in names if name in known), len(known))
        labels += [eeg.photodiode] if self._column == len(known) else []
        units = ("microvolts",) * len(labels)
        self.description = replace(self.description, labels=tuple(labels), units=units)
        self._flips: list[float] = []
        self._codes: list[tuple[float, int]] = []
        self._times = np.zeros(0)

    def flipped(self, time: float) -> None:
        """The patch comes with the first flip, goes with the second, and so on."""
        self._flips.append(time)

    def coded(self, code: int, time: float) -> None:
        self._codes.append((time, code))

    def until(self, now: float) -> Chunk | None:
        if (chunk := super().until(now)) is None:
            return None
        times, flips = self._times, np.array(self._flips) + MONITOR_LAG_MS / 1e3
        risen = -np.expm1(-(times[:, None] - flips).clip(0) / _RISE_S)
        light = risen @ (-1.0) ** np.arange(len(flips))
        words = np.where(self._digital & (light > 0.1), _LIGHT_LINE, 0)
        for time, code in self._codes[:]:
            words[(time <= times) & (times < time + _CODE_S)] |= code
        chunk.samples[:, self._column] = _SWING_UV * light + self._rng.normal(
            0, _NOISE_UV, len(times)
        )
        chunk.samples[:, 0] = TRIGGER_IDLE & ~0xFF | words  # the box pulls its eight lines low
        return chunk

    def _stamps(self, times: Floats, chunks: int) -> Floats:
        self._times = times
        return super()._stamps(times, chunks) + AMPLIFIER_LAG_MS / 1e3
