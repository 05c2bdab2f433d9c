"""One person's EEG in microvolts on top of large offsets, unreferenced unless the rig says so.

As in a real head, the sources of the error potential are busy all the time, every electrode has
noise of its own, and the potential differs from person to person and from error to error.
"""

import re
from collections.abc import Sequence

import numpy as np
from scipy import signal

from cyborg.arrays import Floats, Samples
from cyborg.protocol.rig import Eeg
from cyborg.protocol.simulation import Simulation

EARLOBE, EYE = "earlobe", "eye"

# Front to back, on a scalp from 1 to -1.
_ROWS = {
    "fp": 1.0, "af": 0.75, "f": 0.5, "ft": 0.25, "fc": 0.25, "c": 0.0, "t": 0.0,
    "tp": -0.25, "cp": -0.25, "p": -0.5, "po": -0.75, "o": -1.0, "i": -1.2,
}  # fmt: skip
_SOURCES = 40
_SOURCE_UV, _ERROR_SOURCE_UV, _ELECTRODE_UV, _AMPLIFIER_UV = 5.0, 7.5, 2.5, 3.0
_ALPHA_UV, _MAINS_UV, _BLINK_UV = 8.0, 60.0, 150.0
_OFFSET_UV = 25_000
_EVEN_TO_UNIT = 12**0.5  # gives draws from -0.5 to 0.5 an SD of 1
_BLINK_S, _POTENTIAL_S = 0.4, 0.9
_SIZE_SHAPE, _DELAY_S = 4.0, 0.04  # from error to error: an SD of half the size, and a mean delay
_PERSON_PLACE_SD, _PERSON_PACE_SD = 0.08, 0.12

# Each wave's sign, whether it is at the front, its peak and its width.
_Shape = tuple[tuple[int, bool, float, float], ...]
_ERROR: _Shape = ((-1, True, 0.06, 0.03), (1, False, 0.25, 0.08))
_RECOGNITION: _Shape = ((1, False, 0.42, 0.09),)


def _place(site: str, rng: np.random.Generator) -> tuple[float, float]:
    """Return a rough (right, front) position from a 10-20 name; any other lands at random."""
    if site in (EARLOBE, EYE):
        return (2.5, 0.0) if site == EARLOBE else (rng.uniform(-0.4, 0.4), 1.3)
    parts = re.fullmatch(r"([a-z]+?)(z|\d+)", site.lower())
    if parts is None or parts[1] not in _ROWS:
        return rng.uniform(-0.8, 0.8), rng.uniform(-0.8, 0.8)
    number = 0 if parts[2] == "z" else int(parts[2])
    return (number + 1) // 2 * (-0.25 if number % 2 else 0.25), _ROWS[parts[1]]


def _bump(seconds: Floats, peak_s: float, width_s: float) -> Floats:
    return np.exp(-0.5 * ((seconds - peak_s) / width_s) ** 2)


class Head:
    """`sites` names each channel: a 10-20 site, EARLOBE or EYE."""

    def __init__(
        self, sites: Sequence[str], eeg: Eeg, settings: Simulation, rng: np.random.Generator
    ) -> None:
        self._settings, self._rng, self._referenced = settings, rng, bool(eeg.reference)
        sites = [*sites, eeg.reference] if eeg.reference else sites
        places = np.array([_place(site, rng) for site in sites])

        def field(centre: Sequence[float] | Floats, width: float) -> Floats:
            return _bump(np.linalg.norm(places - centre, axis=1), 0, width)

        self._frontal = field(rng.normal((0, 0.25), _PERSON_PLACE_SD), 0.4)
        self._parietal = field(rng.normal((0, -0.35), _PERSON_PLACE_SD), 0.45)
        self._pace = rng.lognormal(0, _PERSON_PACE_SD)
        others = [_SOURCE_UV * field(centre, 0.4) for centre in rng.uniform(-1, 1, (_SOURCES, 2))]
        own = _ERROR_SOURCE_UV * self._frontal, _ERROR_SOURCE_UV * self._parietal
        self._mixing = np.array([*own, *others], np.float32)
        self._alpha, self._blink = field((0, -0.8), 0.5), field((0, 1.3), 0.55)
        offset_uv = min(_OFFSET_UV, 100 * eeg.range_mv)
        self._offsets = rng.uniform(-offset_uv, offset_uv, len(sites))
        self._mains = _MAINS_UV * rng.normal(1, 0.1, len(sites))
        self._alpha_hz = rng.uniform(9, 11)
        pole = np.exp(-2 * np.pi * 2 / eeg.rate_hz)  # power falls from 2 Hz on
        gain = _EVEN_TO_UNIT * np.sqrt(1 - pole**2)
        self._filter = np.array([gain], np.float32), np.array([1, -pole], np.float32)
        self._state = rng.standard_normal((1, len(sites)), np.float32)
        self._state *= _ELECTRODE_UV
        self._state += rng.standard_normal(len(self._mixing), np.float32) @ self._mixing
        # Apart, so that neither errors nor the size of the chunks change the noise.
        self._variation, self._noise = rng.spawn(2)
        self._potentials: list[tuple[float, float, _Shape]] = []
        self._blink_at: float | None = None

    def erred(self, time: float) -> None:
        self._add(time, self._settings.error_potential_uv, _ERROR)

    def recognised(self, onset: float) -> None:
        self._add(onset, self._settings.scene_potential_uv, _RECOGNITION)

    def felt_sure(self, onset: float, sds: float) -> None:
        self._add(onset, sds * self._settings.rating_potential_uv, _RECOGNITION)

    def _add(self, time: float, mean_uv: float, shape: _Shape) -> None:
        size_uv = mean_uv / _SIZE_SHAPE * self._variation.gamma(_SIZE_SHAPE)
        self._potentials.append((time + self._variation.exponential(_DELAY_S), size_uv, shape))

    def record(self, times: Floats) -> Samples:
        """Return (samples, channels) for the next samples, taken at these true times."""
        # Even draws are quicker than normal ones, and the filter's sums make them normal.
        counts = len(self._offsets), len(self._mixing)
        draws = self._noise.random((len(times), sum(counts)), np.float32) - np.float32(0.5)
        white, sources = np.hsplit(draws, counts[:1])
        drive = sources @ self._mixing + _ELECTRODE_UV * white
        noise, self._state = signal.lfilter(*self._filter, drive, axis=0, zi=self._state)
        noise += _EVEN_TO_UNIT * _AMPLIFIER_UV * white

        waxing = 1 + 0.6 * np.sin(2 * np.pi * 0.13 * times)
        waves = [
            np.ones(len(times)),
            np.sin(2 * np.pi * self._settings.mains_hz * times),
            _ALPHA_UV * waxing * np.sin(2 * np.pi * self._alpha_hz * times),
            self._blinks(times),
        ]
        fields = [self._offsets, self._mains, self._alpha, self._blink]
        self._potentials = [each for each in self._potentials if each[0] + _POTENTIAL_S > times[0]]
        for start, size_uv, shape in self._potentials:
            for sign, frontal, peak_s, width_s in shape:
                waves.append(sign * size_uv * _bump((times - start) / self._pace, peak_s, width_s))
                fields.append(self._frontal if frontal else self._parietal)
        total: Samples = noise + np.array(waves, np.float32).T @ np.array(fields, np.float32)
        return total[:, :-1] - total[:, -1:] if self._referenced else total

    def _blinks(self, times: Floats) -> Floats:
        wave = np.zeros(len(times))
        if not self._settings.blinks_per_minute:
            return wave
        mean_gap_s = 60 / self._settings.blinks_per_minute
        if self._blink_at is None:
            self._blink_at = times[0] + self._rng.exponential(mean_gap_s)
        while self._blink_at < times[-1]:
            wave += _BLINK_UV * _bump(times - self._blink_at, _BLINK_S / 2, _BLINK_S / 8)
            if self._blink_at + _BLINK_S > times[-1]:
                break
            self._blink_at += _BLINK_S + self._rng.exponential(mean_gap_s - _BLINK_S)
        return wave
