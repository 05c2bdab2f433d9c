"""Watches a seat's raw channels for electrodes that have come loose, and for the wrong unit."""

from collections import defaultdict

import numpy as np

from cyborg.arrays import Samples
from cyborg.decoding.montage import Montage
from cyborg.errors import refusal

_WINDOW_S = 1.0
_RAILED_UV, _HIGH_OFFSET_UV = (
    260_000,
    50_000,
)  # BioSemi's range is 262 mV; good contact is within 40
_FLAT_UV = 0.01
_PLAUSIBLE_UV = (0.05, 20_000)  # the SD of a typical channel, mains and all
_MOST_NAMED = 8
_ADVICE = {
    "not a number": "check the amplifier's app",
    "railed": "plug the electrode in, or give it more gel",
    "flat": "check the electrode and its cable",
    "off by over 50 mV": "give it more gel",
}


class QualityWatch:
    def __init__(self, montage: Montage) -> None:
        self._montage = montage
        self._columns = np.array((*montage.rows, *montage.earlobes))
        self._names = montage.names or tuple(f"channel {n + 1}" for n in self._columns)
        self._window = round(_WINDOW_S * montage.rate_hz)
        self._waiting: list[Samples] = []
        self._count = 0
        self._told: set[tuple[str, str]] = set()
        self.checked = False

    def push(self, samples: Samples) -> list[str]:
        """Return a sentence for each kind of new trouble. A channel's trouble is told once.

        If the first second cannot be EEG in the stated unit, raise an InputError.
        """
        self._waiting.append(samples)
        self._count += len(samples)
        if self._count < self._window:
            return []
        # Every eighth sample tells as much at an eighth of the cost.
        data = np.concatenate(self._waiting)[::8, self._columns].astype(float)
        data *= self._montage.microvolts
        self._waiting, self._count = [], 0
        broken = ~np.isfinite(data).all(axis=0)
        data[:, broken] = 0
        offsets, spreads = np.abs(data.mean(axis=0)), data.std(axis=0)
        if not self.checked:
            self.checked = True
            check_scale(spreads)
        tests = (broken, offsets > _RAILED_UV, spreads < _FLAT_UV, offsets > _HIGH_OFFSET_UV)
        fresh = defaultdict(list)
        for name, trouble in zip(self._names, np.select(tests, list(_ADVICE), ""), strict=True):
            if trouble and (name, trouble) not in self._told:
                self._told.add((name, trouble))
                fresh[trouble].append(name)
        return [
            f"{_listed(names)} {trouble}; {_ADVICE[trouble]}." for trouble, names in fresh.items()
        ]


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
