"""What each of a seat's recorded channels is, under the name that other programs expect."""

import re
from dataclasses import dataclass
from typing import Literal

from cyborg.decoding.physiology import template_head
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.protocol.rig import Eeg
from cyborg.record.messages.eeg import StreamDescription

Purpose = Literal["scalp", "earlobe", "eye", "trigger", "other"]
_TRIGGERS = ("trig1", "status")


@dataclass(frozen=True)
class Channel:
    name: str
    label: str
    """What the amplifier called it, in characters that every format can hold."""
    purpose: Purpose

    @property
    def mne_type(self) -> str:
        # As misc, earlobes would stay unfiltered, and bring their offsets back as a reference.
        return {"eye": "eog", "trigger": "stim", "other": "misc"}.get(self.purpose, "eeg")


def lay_out(stream: StreamDescription, eeg: Eeg, montage: Montage) -> tuple[Channel, ...]:
    """Return a channel for each column. Scalp electrodes go by their sites."""
    spelling = {site.lower(): site for site in template_head().ch_names}
    names = (spelling.get(site.lower()) or plain_name(site) for site in montage.row_sites)
    sites = dict(zip(montage.scalp, names, strict=False))
    taken, channels = {site.lower() for site in sites.values()}, []
    for column, recorded in enumerate(stream.labels):
        label = re.sub(r"(?i)_box\d+$", "", recorded).strip()
        purpose: Purpose = (
            "trigger" if label.lower() in (eeg.trigger.lower(), *_TRIGGERS) else "other"
        )
        if column in sites:
            channels.append(Channel(sites[column], plain_name(label), "scalp"))
            continue
        if column in (*montage.earlobes, *montage.eyes):
            purpose = "earlobe" if column in montage.earlobes else "eye"
        name = plain_name(label)
        while name.lower() in taken:
            name += f"_{column + 1}"
        taken.add(name.lower())
        channels.append(Channel(name, plain_name(label), purpose))
    return tuple(channels)


def plain_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_") or "unnamed"
