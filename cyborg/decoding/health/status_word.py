"""What a BioSemi says of itself in the upper bits of its trigger channel."""

from dataclasses import dataclass

import numpy as np

from cyborg.arrays import Samples
from cyborg.protocol.rig import Eeg
from cyborg.record.messages.eeg import StreamDescription

_CMS_IN_RANGE, _BATTERY_LOW = 1 << 20, 1 << 22
_UPPER_BITS = 0xFF0000  # all set where another amplifier's trigger idles at -1

BATTERY_LOW = (
    "The amplifier's battery is low, and has 30 to 60 minutes left. Pause, change it, and link the "
    "LSL app again."
)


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
