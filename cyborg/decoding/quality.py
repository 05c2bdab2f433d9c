"""Watches a seat's raw channels for electrodes that have come loose, and for the wrong unit."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cyborg.arrays import Floats, Samples
from cyborg.decoding.montage import Montage
from cyborg.errors import refusal

_WINDOW_S = 1.0
_RAILED_UV = 260_000  # BioSemi's range is 262 mV
_HIGH_OFFSET_UV = 50_000  # good contact is within 40 mV
_NOISY_TIMES, _NOISY_UV = 5, 20  # a channel's noise against the typical channel's, and at least
MAINS_HZ = (50, 60)
_FLAT_UV = 0.01
_PLAUSIBLE_UV = (0.05, 20_000)  # the SD of a typical channel, mains and all
_MOST_NAMED = 8
ADVICE = {
    "not a number": "check the amplifier's app",
    "railed": "plug the electrode in, or give it more gel",
    "flat": "check the electrode and its cable",
    "off by over 50 mV": "give it more gel",
    "noisy": "give it more gel, and see that the person is relaxed",
}


@dataclass(frozen=True)
class Reading:
    """One value a channel. Noise and mains are what it has beyond the median of all channels."""

    offsets_uv: Floats
    spreads_uv: Floats
    noise_uv: Floats
    """Root mean square above 20 Hz, where blinks and alpha are not, without the mains."""
    mains_uv: Floats
    mains_hz: int
    troubles: tuple[str, ...]
    """A key of ADVICE, or empty."""


def read_channels(data_uv: Floats, rate_hz: float) -> Reading:
    """Judge (channels, samples) of a second or more."""
    step = max(1, int(rate_hz // 256))  # as telling as every sample, at a share of the cost
    data = data_uv[:, ::step].copy()
    broken = ~np.isfinite(data).all(axis=1)
    data[broken] = 0
    offsets, spreads = data.mean(axis=1), data.std(axis=1)
    data -= offsets[:, None]
    data -= np.median(data, axis=0)
    window = np.hanning(data.shape[1])
    power = 2 * np.abs(np.fft.rfft(data * window)) ** 2 / (len(window) * (window**2).sum())
    hz = np.fft.rfftfreq(len(window), step / rate_hz)
    hums = {mains: power[:, np.abs(hz - mains) <= 2].sum(axis=1) for mains in MAINS_HZ}
    mains_hz = max(hums, key=lambda mains: hums[mains].sum())
    noise = np.sqrt(power[:, (hz > 20) & (np.abs(hz - mains_hz) > 2)].sum(axis=1))
    tests = (
        broken,
        np.abs(offsets) > _RAILED_UV,
        spreads < _FLAT_UV,
        np.abs(offsets) > _HIGH_OFFSET_UV,
        noise > max(_NOISY_UV, _NOISY_TIMES * float(np.median(noise))),
    )
    troubles = tuple(map(str, np.select(tests, list(ADVICE), "")))
    return Reading(offsets, spreads, noise, np.sqrt(hums[mains_hz]), mains_hz, troubles)


def advise(troubles: Iterable[tuple[str, str]]) -> list[str]:
    """Return a sentence for each kind of trouble among these (channel, trouble)."""
    names = defaultdict(list)
    for name, trouble in troubles:
        names[trouble].append(name)
    return [f"{_listed(names[kind])} {kind}; {ADVICE[kind]}." for kind in ADVICE if kind in names]


class QualityWatch:
    def __init__(self, montage: Montage) -> None:
        self._montage = montage
        self._columns = np.array((*montage.rows, *montage.earlobes))
        self._names = montage.names or tuple(f"channel {n + 1}" for n in self._columns)
        self._window = round(_WINDOW_S * montage.rate_hz)
        self._waiting: list[Samples] = []
        self._count = 0
        self._told: set[tuple[str, str]] = set()

    def push(self, samples: Samples) -> list[str]:
        """Return a sentence for each kind of new trouble. A channel's trouble is told once."""
        self._waiting.append(samples)
        self._count += len(samples)
        if self._count < self._window:
            return []
        data = np.concatenate(self._waiting).T[self._columns] * np.float64(self._montage.microvolts)
        self._waiting, self._count = [], 0
        reading = read_channels(data, self._montage.rate_hz)
        # A clenched jaw is noisy too, and worth no alarm.
        found = zip(self._names, reading.troubles, strict=True)
        fresh = [pair for pair in found if pair[1] not in ("", "noisy") and pair not in self._told]
        self._told.update(fresh)
        return advise(fresh)


def check_scale(spreads_uv: np.ndarray) -> None:
    """Refuse channels whose standard deviations cannot be microvolts of EEG."""
    varying = spreads_uv[spreads_uv > 0]
    if 2 * len(varying) < len(spreads_uv):
        raise refusal("most electrodes are flat or railed; check the cap, CMS and DRL, and the box")
    typical, (least, most) = float(np.median(varying)), _PLAUSIBLE_UV
    if not least <= typical <= most:
        likely = "volts" if typical < 1e-3 else "millivolts" if typical < least else "microvolts"
        raise refusal(
            f"the channels vary by {typical:.2g} microvolts, which is no EEG; if the samples are "
            f"really {likely}, set the unit to that"
        )


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return f"{', '.join(names[:_MOST_NAMED])}{more} {'is' if len(names) == 1 else 'are'}"
