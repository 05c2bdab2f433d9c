"""Judges a seat's raw channels for the operator: loose electrodes, noise, the wrong unit, and what
a BioSemi says of itself in the upper bits of its trigger channel."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from cyborg.arrays import Floats, Samples
from cyborg.decoding.health.dead import block_size, commonest_cause, dead_causes
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.protocol.rig import MICROVOLTS, Eeg
from cyborg.record.messages.eeg import StreamDescription
from cyborg.util.errors import refusal
from cyborg.util.words import first_few

HIGH_OFFSET = "at a high offset"
_NOISY_TIMES, _NOISY_UV = 5, 20  # a channel's noise against the typical channel's, and at least
MAINS_HZ = (50, 60)
_PLAUSIBLE_UV = (0.15, 7000)  # the SD of a typical channel, mains and all
_USUAL_UV = 30
_MOST_NAMED = 8
ADVICE = {
    "not a number": "check the amplifier's app",
    "railed": "plug the electrode in, or give it more gel",
    "swinging by over 20 mV": "see that the electrode sits firmly",
    "too faint for EEG": "check the unit in the amplifier's app",
    "flat": "check the electrode and its cable",
    HIGH_OFFSET: "give it more gel",
    "noisy": "give it more gel, and see that the person is relaxed",
}

_CMS_IN_RANGE, _BATTERY_LOW = 1 << 20, 1 << 22
_UPPER_BITS = 0xFF0000  # all set where another amplifier's trigger idles at -1

BATTERY_LOW = (
    "The amplifier's battery is low, and has 30 to 60 minutes left. Pause, change it, and link the "
    "LSL app again."
)


@dataclass(frozen=True)
class ChannelQuality:
    """One value a channel. Noise and mains are what it has beyond the median of all channels."""

    offsets_uv: Floats
    spreads_uv: Floats
    noise_uv: Floats
    """Root mean square above 20 Hz, where blinks and alpha are not, without the mains."""
    mains_uv: Floats
    mains_hz: int
    troubles: tuple[str, ...]
    """A key of ADVICE, or empty."""


def high_offset_uv(montage: Montage) -> float:
    """A BioSemi's good contact is within 40 mV. Elsewhere only the end of the range matters."""
    return 50_000 if montage.biosemi else 0.9e3 * montage.range_mv


def common_leads(biosemi: bool) -> str:
    """Name the electrodes on which all channels depend."""
    return "CMS and DRL" if biosemi else "the reference and the ground"


def read_channels(data_uv: Floats, montage: Montage) -> ChannelQuality:
    """Judge (channels, samples) of a second or more."""
    rate_hz = montage.rate_hz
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
    causes = dead_causes(data_uv, block_size(rate_hz), replace(montage, microvolts=1))
    noisy = noise > max(_NOISY_UV, _NOISY_TIMES * float(np.median(noise)))
    high = np.abs(offsets) > high_offset_uv(montage)
    lesser = np.select([high, noisy], [HIGH_OFFSET, "noisy"], "")
    troubles = tuple(
        commonest_cause(own) or str(other) for own, other in zip(causes, lesser, strict=True)
    )
    return ChannelQuality(offsets, spreads, noise, np.sqrt(hums[mains_hz]), mains_hz, troubles)


def advise(troubles: Iterable[tuple[str, str]]) -> list[str]:
    """Return a sentence for each kind of trouble among these (channel, trouble)."""
    names = defaultdict(list)
    for name, trouble in troubles:
        names[trouble].append(name)
    return [f"{_listed(names[kind])} {kind}; {ADVICE[kind]}." for kind in ADVICE if kind in names]


def is_eeg_scale(spreads_uv: np.ndarray) -> bool:
    """Whether channels with these standard deviations can be microvolts of EEG."""
    return bool(_PLAUSIBLE_UV[0] <= np.median(spreads_uv) <= _PLAUSIBLE_UV[1])


def likely_unit(spread: float, factors: Mapping[str, float] = MICROVOLTS) -> str:
    """Return the unit in which this standard deviation is most like EEG's."""
    return min(factors, key=lambda unit: abs(np.log(spread * factors[unit] / _USUAL_UV)))


def check_scale(
    spreads_uv: np.ndarray,
    factors: Mapping[str, float] = MICROVOLTS,
    remedy: str = "set unit: {} in the rig",
    biosemi: bool = False,
) -> None:
    """Refuse channels that cannot be EEG.

    `factors` says by how much the samples would change if each unit were stated for them.
    """
    varying = spreads_uv[spreads_uv > 0]
    if 2 * len(varying) < len(spreads_uv):
        leads = common_leads(biosemi)
        raise refusal(f"most electrodes are flat or railed; check the cap, {leads}, and the box")
    if not is_eeg_scale(varying):
        typical = float(np.median(varying))
        likely = likely_unit(typical, factors)
        advice = f"if the samples are really {likely}, {remedy.format(likely)}"
        if not is_eeg_scale(varying * factors[likely]):
            advice = "no other unit would make them so; have them scaled to microvolts"
        raise refusal(f"the channels vary by {typical:.2g} microvolts, which is no EEG; {advice}")


def _listed(names: list[str]) -> str:
    return f"{first_few(names, _MOST_NAMED)} {'is' if len(names) == 1 else 'are'}"


@dataclass(frozen=True)
class StatusWord:
    """A sender that knows nothing of these bits leaves both False."""

    cms_in_range: bool = False
    battery_low: bool = False


def read_status(samples: Samples, stream: StreamDescription, eeg: Eeg) -> StatusWord:
    """Return what holds for most of these (samples, columns): resampling smears single ones."""
    labels = [label.strip().lower() for label in stream.labels]
    if not eeg.is_biosemi or eeg.trigger.lower() not in labels:
        return StatusWord()
    middle = np.sort(samples[:, labels.index(eeg.trigger.lower())])[len(samples) // 2]
    word = int(middle) if np.isfinite(middle) else 0
    if word & _UPPER_BITS == _UPPER_BITS:
        return StatusWord()
    return StatusWord(bool(word & _CMS_IN_RANGE), bool(word & _BATTERY_LOW))
