"""Sampled streams, as the roles see them."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self
from xml.etree.ElementTree import Element, SubElement

from cyborg.arrays import Floats, Samples

STAND_IN = "cyborg_stand_in"
_REFERENCE = "desc/reference[subtracted='Yes']/label"
_MOST_CHANNELS = 1_000_000  # a stream may carry a camera's pixels


@dataclass(frozen=True)
class StreamDescription:
    """What an LSL stream says of itself."""

    name: str
    source_id: str
    rate_hz: float
    labels: tuple[str, ...]
    units: tuple[str, ...]
    type: str = "EEG"
    stand_in: bool = False
    """Simulated or played back by cyborg: no person is behind it."""
    channel_types: tuple[str, ...] = field(default=(), compare=False)
    """Such as EEG, EOG or Trigger, in the sender's words; empty where it has none."""

    scales: tuple[float, ...] = field(default=(), compare=False)
    """What each channel's numbers must be multiplied by, to be in its unit."""
    places: tuple[tuple[str, ...], ...] = field(default=(), compare=False)
    """Each channel's X, Y and Z, as far as the sender gives them. They are only kept."""
    reference: str = field(default="", compare=False)

    @classmethod
    def of(cls, info: Element) -> Self:
        """Read the XML by which LSL and XDF describe a stream."""
        count = int(info.findtext("channel_count", ""))
        if not 0 <= count <= _MOST_CHANNELS:
            raise ValueError(f"a stream has {count} channels")
        # Some senders leave out <channels>.
        channels = info.findall("desc/channels/channel") or info.findall("desc/channel")
        channels = (channels + [Element("channel")] * count)[:count]
        scales = (_text(channel, "scaling_factor", "conversion") for channel in channels)
        return cls(
            name=_text(info, "name"),
            source_id=_text(info, "source_id"),
            rate_hz=float(_text(info, "nominal_srate") or 0),
            labels=tuple(_text(c, "label", "name") or f"Ch{n}" for n, c in enumerate(channels, 1)),
            units=tuple(_text(channel, "unit", "units") for channel in channels),
            type=_text(info, "type"),
            stand_in=bool(info.findtext(f"desc/{STAND_IN}")),
            channel_types=tuple(_text(channel, "type") for channel in channels),
            scales=tuple(map(_scale, scales)),
            places=tuple(tuple(_text(c, f"location/{axis}") for axis in "XYZ") for c in channels),
            reference=" and ".join(label.text or "" for label in info.findall(_REFERENCE)),
        )

    def details(self) -> list[Element]:
        """Return what `of` reads under <desc>."""
        channels = Element("channels")
        for column, (label, unit) in enumerate(zip(self.labels, self.units, strict=True)):
            fields = {"label": label, "unit": unit}
            if self.channel_types and self.channel_types[column]:
                fields["type"] = self.channel_types[column]
            if self.scale(column) != 1:
                fields["scaling_factor"] = repr(self.scale(column))
            channels.append(channel := element("channel", fields))
            if self.places and any(place := self.places[column]):
                channel.append(element("location", dict(zip("XYZ", place, strict=True))))
        reference = element("reference", {"label": self.reference, "subtracted": "Yes"})
        return [channels, reference] if self.reference else [channels]

    def scale(self, column: int) -> float:
        return self.scales[column] if self.scales else 1.0

    def only(self, columns: Sequence[int]) -> Self:
        """Return the description of some of the channels."""
        names = ("labels", "units", "channel_types", "scales", "places")
        given = {name: values for name in names if (values := getattr(self, name))}
        picked: dict[str, Any] = {k: tuple(v[n] for n in columns) for k, v in given.items()}
        return replace(self, **picked)

    def __str__(self) -> str:
        return (
            f"{self.name} (source_id {self.source_id or 'empty'}, "
            f"{len(self.labels)} channels at {self.rate_hz:g} Hz)"
        )


def element(name: str, fields: Mapping[str, object]) -> Element:
    """Return an XML element with a child for each field."""
    parent = Element(name)
    for key, value in fields.items():
        SubElement(parent, key).text = str(value)
    return parent


def _text(node: Element, *names: str) -> str:
    """Return the first of these fields that is filled in."""
    texts = (node.findtext(each, "") for name in names for each in (name, name.capitalize()))
    return next(filter(None, map(str.strip, texts)), "")


def _scale(text: str) -> float:
    """One that is no number counts as none. The check of the unit then tells if that is wrong."""
    with suppress(ValueError):
        if 0 < (scale := float(text.replace(",", "."))) < math.inf:
            return scale
    return 1.0


@dataclass(frozen=True)
class Chunk:
    """Some consecutive samples of one stream.

    `samples` are (samples, channels), with one raw stamp each, on the amplifier's clock. `source`
    is the stream's `source_id` as a chunk leaves an amplifier, and the seat's name once that seat's
    channels have been picked from it.
    """

    source: str
    samples: Samples
    stamps: Floats
    offset_s: float = 0.0
    """Added to a stamp, it gives the time on the session's clock."""
    stream: StreamDescription | None = None
    """What the columns are, once they have been picked for a seat."""


class Further(Chunk):
    """Of a stream that is only recorded: float64, or bytes. The room's have an empty `source`."""
