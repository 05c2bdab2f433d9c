"""All of one person's EEG in a session: channels, samples and events."""

import re
from dataclasses import dataclass
from typing import Literal

from cyborg.analysis.continuous.alignment import Alignment
from cyborg.analysis.continuous.events import Event, events_of
from cyborg.analysis.continuous.samples import SeatSamples
from cyborg.analysis.continuous.trigger_words import input_lines, words_of
from cyborg.arrays import Samples
from cyborg.decoding.physiology import template_head
from cyborg.decoding.preprocessing.labels import may_be_voltage
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.protocol.rig import Eeg
from cyborg.record.messages.eeg import StreamDescription
from cyborg.record.state.session import SessionState
from cyborg.storage.eeg import montage_of, recorded_streams
from cyborg.storage.folder import SessionFolder

Purpose = Literal["scalp", "earlobe", "eye", "trigger", "other"]
_TRIGGERS = ("trig1", "status")


@dataclass(frozen=True)
class Channel:
    """One column of a seat's recorded EEG, under the name that other programs expect."""

    name: str
    label: str
    """What the amplifier called it, in characters that every format can hold."""
    purpose: Purpose
    is_voltage: bool = True
    """Not so for triggers, counters, accelerometers and the like."""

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
        volts = may_be_voltage(label, stream.units[column])
        is_voltage = volts if purpose == "other" else purpose != "trigger"
        channels.append(Channel(name, plain_name(label), purpose, is_voltage))
    return tuple(channels)


def plain_name(text: str) -> str:
    """Return a name in characters that every format can hold."""
    return re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_") or "unnamed"


@dataclass(frozen=True)
class PersonEeg:
    """A person's raw EEG in one session, with its channels and events."""

    data: str
    """Real, simulated, and so on."""
    stream: StreamDescription
    montage: Montage
    channels: tuple[Channel, ...]
    bad: tuple[str, ...]
    """The channels that were marked bad for any trial, or at the end."""
    events: tuple[Event, ...]
    samples: SeatSamples

    def read(self, begin: int, end: int) -> Samples:
        """Return (samples, channels) in the amplifier's own unit, and triggers as their codes."""
        values = self.samples.read(begin, end)
        for column, channel in enumerate(self.channels):
            if channel.purpose == "trigger":
                values[:, column] = input_lines(words_of(values[:, column]))
        return values

    def named(self, purpose: str) -> list[str]:
        return [channel.name for channel in self.channels if channel.purpose == purpose]


def person_eeg(folder: SessionFolder, record: SessionState, seat: str) -> PersonEeg | None:
    """Return None for a seat of which no sample was recorded."""
    stream = recorded_streams(folder).get(seat)
    if stream is None or not (samples := SeatSamples(folder.recordings(seat), stream)):
        return None
    eeg = folder.eeg_seats[seat].eeg
    assert eeg is not None
    montage = montage_of(folder, seat, stream)
    said = [t.confidences[seat] for t in record.trials.values() if seat in t.confidences]
    starts = {each.filter_start for each in said if each.filter_start is not None}
    alignment = Alignment(samples.files, montage, starts)
    channels = lay_out(stream, eeg, montage)
    marked = {*record.bad.get(seat, ()), *(name for each in said for name in each.bad)}
    lowered = {plain_name(name).lower() for name in marked}
    bad = tuple(channel.name for channel in channels if channel.name.lower() in lowered)
    events = events_of(record, seat, montage, alignment, len(samples))
    return PersonEeg(folder.info.data, stream, montage, channels, bad, events, samples)
