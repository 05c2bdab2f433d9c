"""One person's share of a recording's EEG, and the seat of a rig that describes it."""

import re
from dataclasses import dataclass, replace

from pydantic import ValidationError

from cyborg.decoding.preprocessing.binding import bind
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.exchange.importing.mapping import EegSource
from cyborg.exchange.recordings.channels import Channels, choose_channels, with_sites
from cyborg.exchange.recordings.selection import likely_eeg, streams_named
from cyborg.exchange.recordings.track import RecordingFile, Track
from cyborg.protocol.rig import FOREHEAD, MICROVOLTS, Eeg, cap_labels
from cyborg.protocol.section import none_in_words
from cyborg.util.errors import refusal

# As BioSemi's LSL app and ActiView name the channels of a daisy chain.
_BOXED = re.compile(r"(?P<label>.+)_box(?P<box>\d)|(?P<box_>\d)-(?P<label_>.+)", re.IGNORECASE)


@dataclass(frozen=True)
class Share:
    """One person's part of a recording."""

    channels: Channels
    """Its track has only this person's channels, and their seat's name as its source_id."""
    eeg: Eeg
    origin: tuple[str, int | None]
    """The stream's name in the recording, and the box."""

    @property
    def track(self) -> Track:
        return self.channels.track


def eeg_streams(recording: RecordingFile) -> list[Track]:
    """Return those that may be someone's EEG."""
    return [track for track in likely_eeg(recording) if len(track.description.labels) >= 4]


def split_label(label: str) -> tuple[str, int | None]:
    """Return a channel's label without its BioSemi box, and that box if it names one."""
    if found := _BOXED.fullmatch(label):
        return found["label"] or found["label_"], int(found["box"] or found["box_"])
    return label, None


def boxes_of(track: Track) -> list[int]:
    """Return the BioSemi boxes that a stream's labels name."""
    return sorted({box for _, box in map(split_label, track.description.labels) if box})


def share_of(recording: RecordingFile, wish: EegSource, seat: str) -> Share:
    """Return the channels that a map gives to one person."""
    fitting = streams_named(recording, wish.stream) if wish.stream else eeg_streams(recording)
    if len(fitting) != 1:
        sampled = (t for t in recording.tracks if t.is_sampled and len(t.description.labels) >= 4)
        listed = ", ".join(track.name for track in sampled)
        raise refusal(
            f"set stream to one of {listed}" if listed else "there is none; write eeg: none"
        )
    track = _own_channels(fitting[0], wish, seat)
    eyes = list(filter(none_in_words, wish.eyes)) if wish.eyes else None
    remedy = "set unit: {} in the map"
    channels = choose_channels(track, wish.earlobes, eyes, wish.unit, remedy, wish.reference)
    eeg = _described(track, channels.montage, wish)
    bind(seat, eeg, channels.track.description)  # as the session will, which could then only fail
    return Share(channels, eeg, (track.name, wish.box))


def _own_channels(track: Track, wish: EegSource, seat: str) -> Track:
    stream, boxes = track.description, boxes_of(track)
    if (wish.box not in boxes) if wish.box else boxes:
        has = f"set box to one of {', '.join(map(str, boxes))}" if boxes else "remove box"
        raise refusal(f"{stream.name} has {len(boxes)} boxes; {has}")
    split = enumerate(map(split_label, stream.labels))
    labels = {column: label.strip() for column, (label, box) in split if box in (None, wish.box)}
    if not all(label.isprintable() for label in (*labels.values(), *wish.channels)):
        raise refusal("a channel's name holds characters that are no text")
    own = track.only(list(labels))
    # Not after the file: one map serves many, and a file may bear a person's name.
    description = replace(
        own.description, name=track.name, source_id=seat, labels=tuple(labels.values()), type="EEG"
    )
    return with_sites(replace(own, description=description), wish.channels)


def _described(track: Track, montage: Montage, wish: EegSource) -> Eeg:
    stream = track.description
    channels = {
        site: stream.labels[column]
        for site, column in zip(montage.row_sites, montage.scalp, strict=False)
    }
    sites = set(map(str.lower, channels))
    eyes = [stream.labels[column] for column in montage.eyes if column not in montage.scalp]
    eyes = eyes or ([] if {*FOREHEAD} <= sites and montage.eyes else ["none"])
    caps = (c for c in ("biosemi64", "biosemi32") if {*map(str.lower, cap_labels(c))} == sites)
    settings = {
        "stream": stream.name,
        "source_id": stream.source_id,
        "rate_hz": stream.rate_hz,
        "cap": next(caps, "custom"),
        "channels": channels,
        "earlobes": [stream.labels[column] for column in montage.earlobes],
        "reference": wish.reference,
        "eyes": eyes,
        "range_mv": montage.range_mv,
        "unit": next(unit for unit, size in MICROVOLTS.items() if size == montage.microvolts),
        "gap_ms": montage.gap_s * 1e3,
        "lag_ms": wish.lag_ms,
    }
    try:
        return Eeg.model_validate(settings)
    except ValidationError as error:
        reasons = (f"{'.'.join(map(str, e['loc']))} {e['msg']}".strip() for e in error.errors())
        raise refusal(f"{stream.name} cannot be decoded: {'; '.join(reasons)}") from None
