"""A recording's markers, whether they came as a stream, as annotations or as trigger codes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cyborg.analysis.continuous.trigger_words import TRIGGER_BITS, codes, words_of
from cyborg.decoding.preprocessing.labels import TRIGGER, is_site, purpose_of, site_names
from cyborg.exchange.recordings.behaviour import CODES, FLAT, behaviour_of
from cyborg.exchange.recordings.track import RecordingFile, Track
from cyborg.util.errors import refusal

MOST_MARKERS, LONGEST_MARKER = 200_000, 2000
_WHOLE_NUMBER = re.compile(r"0*(\d+?)(\.0*)?", re.ASCII)
_LONGEST_NUMBER = 20
_MOST_SUSPECTS = 8  # each costs a pass over the file


def tidy(text: str) -> str:
    """Spell a marker one way: `S  1` is `S 1`, and `011` and `11.0` are `11`."""
    text = " ".join(text.split())
    number = _WHOLE_NUMBER.fullmatch(text) if len(text) <= _LONGEST_NUMBER else None
    return number[1] if number else text


@dataclass(frozen=True)
class Marker:
    """One marker, at its time among the track's times."""

    time: float
    text: str


@dataclass(frozen=True)
class MarkerSource:
    """A stream of markers, or with `column` one channel of any stream."""

    track: Track
    column: int | None = None

    @property
    def name(self) -> str:
        if self.column is None:
            return self.track.name
        return f"{self.track.name}/{tidy(self.track.description.labels[self.column])}"

    def read(self, bits: int = TRIGGER_BITS) -> list[Marker]:
        track = self.track
        if self.column is None:
            times, rows = track.times, track.read(0, len(track.times))
        elif not track.is_sampled:
            times, rows = track.times, track.channel(self.column)[:, None]
        else:
            begins, values = codes(self._words(self.column), bits)
            times, rows = track.times[begins], values[:, None]
        if len(times) > MOST_MARKERS:
            raise refusal(f"{self.name} has over {MOST_MARKERS:,} markers, more than cyborg reads")
        texts = (tidy(" ".join(map(str, row))[:LONGEST_MARKER]) for row in rows)
        markers = (Marker(time, text) for time, text in zip(times.tolist(), texts, strict=True))
        return sorted((marker for marker in markers if marker.text), key=lambda m: m.time)

    def _words(self, column: int) -> np.ndarray:
        """Codes that were stored as a voltage are the file's own numbers, or else microvolts."""
        values, scale = self.track.channel(column), self.track.scale(column)
        if values.dtype.kind == "f":
            values = np.rint(values / scale if (np.abs(values) > scale / 2).any() else values)
        return words_of(values)


def marker_sources(recording: RecordingFile) -> list[MarkerSource]:
    """Return the streams of markers, and the channels that are named or typed as triggers."""
    return [source for track in recording.tracks for source in _declared(track)]


def _declared(track: Track) -> Iterator[MarkerSource]:
    stream = track.description
    if not track.is_sampled:
        yield MarkerSource(track)
        return
    for column, names in enumerate(zip(stream.labels, stream.channel_types, strict=True)):
        if TRIGGER in map(purpose_of, (*names, stream.type)):
            yield MarkerSource(track, column)


def undeclared_sources(recording: RecordingFile) -> list[MarkerSource]:
    """Return the other channels that may hold codes: they step, or are flat where looked at."""
    declared, found = {source.name for source in marker_sources(recording)}, []
    for track in (track for track in recording.tracks if track.is_sampled):
        names = site_names(track.description.labels)
        every = np.ones(len(names))
        faults = behaviour_of(track, every, every > 0).faults
        found += [
            (fault == FLAT, MarkerSource(track, column))
            for column, (name, fault) in enumerate(zip(names, faults, strict=True))
            if fault == CODES or (fault == FLAT and not is_site(name))
        ]
    ranked = (source for _, source in sorted(found, key=lambda pair: pair[0]))
    return [source for source in ranked if source.name not in declared][:_MOST_SUSPECTS]


def sources_beside(recording: RecordingFile, track: Track) -> list[MarkerSource]:
    """Return all that are on the track's clock."""
    sources = marker_sources(recording) or undeclared_sources(recording)
    return [source for source in sources if source.track.clock_s == track.clock_s]


def sources_named(recording: RecordingFile, name: str) -> list[MarkerSource]:
    """Return what fits best: a stream, any channel as STREAM/LABEL, or one by its label alone."""
    streams = [MarkerSource(track) for track in recording.tracks if not track.is_sampled]
    channels = [
        MarkerSource(track, column)
        for track in recording.tracks
        for column in range(len(track.description.labels))
    ]
    wanted = tidy(name).lower()
    if exact := [source for source in streams + channels if source.name.lower() == wanted]:
        return exact
    # A signal at another rate than the EEG's is in a stream of its own.
    endings = (f"/{wanted}", f"/{wanted.partition('/')[2]}")
    sampled = [source for source in channels if source.track.is_sampled]
    fitting = [source for source in sampled if source.name.lower().endswith(endings[0])]
    return fitting or [
        source
        for source in sampled
        if source.name.lower().startswith(f"{wanted.partition('/')[0]} ")
        and source.name.lower().endswith(endings[1])
    ]
