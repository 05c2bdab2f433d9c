"""Sends a recording over LSL at the pace at which it was made."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from cyborg.arrays import Floats
from cyborg.exchange.recordings.track import UNKNOWN_PAUSE_S, Track
from cyborg.runtime.streams.network import Network, now
from cyborg.runtime.streams.outlet import Outlet

_CHUNK_S = 0.013
_READ_AHEAD = 4096  # samples; some formats can only be read a whole record at a time
_LINGER_S = 1.0  # what is pushed just before an outlet closes is often lost
_LONGEST_SILENCE_S, _SHORTENED_S = 600.0, 2.0


def shortened(tracks: Sequence[Track]) -> tuple[list[Track], int]:
    """Return the tracks without the waits that nobody would sit through, and how many those were.

    They are pauses of unknown length, and long times in which no stream has a sample.
    """
    edges = (np.array(t.segments) - [0, 1] if t.is_sampled else None for t in tracks)
    spans = np.vstack(
        [
            np.column_stack([t.times] * 2) if own is None else t.times[own]
            for t, own in zip(tracks, edges, strict=True)
        ]
    )
    spans = spans[spans[:, 0].argsort()]
    begins_s, reached_s = spans[1:, 0], np.maximum.accumulate(spans[:-1, 1])
    long = begins_s - reached_s > _LONGEST_SILENCE_S
    waits = dict(zip(begins_s[long].tolist(), (begins_s - reached_s)[long].tolist(), strict=True))
    first = tracks[0]
    waits |= {float(first.times[g.sample]): UNKNOWN_PAUSE_S for g in first.gaps if g.lost_s is None}
    ends_s = sorted(waits)
    saved_s = np.cumsum([0, *(waits[end_s] - _SHORTENED_S for end_s in ends_s)])

    def sooner(times: Floats) -> Floats:
        moved: Floats = times - saved_s[np.searchsorted(ends_s, times + _SHORTENED_S / 2)]
        return moved

    return [replace(t, times=sooner(t.times)) if waits else t for t in tracks], len(waits)


class _Playing:
    def __init__(self, network: Network, track: Track) -> None:
        declared = replace(track.description, rate_hz=track.declared_hz)  # as the amplifier did
        self.track, self.outlet = track, Outlet(network, declared, track.value_format)
        self.due = np.maximum.accumulate(track.times)  # a clock can step backwards
        self.sent = 0
        self._ahead = track.read(0, 1)[:0]

    def send_until(self, position_s: float, begin: float, speed: float) -> None:
        end = int(np.searchsorted(self.due, position_s, side="right"))
        count = end - self.sent
        if count > len(self._ahead):
            self._ahead = self.track.read(self.sent, min(end + _READ_AHEAD, len(self.due)))
        if count:
            self.outlet.push(self._ahead[:count], begin + self.track.times[self.sent : end] / speed)
            self._ahead, self.sent = self._ahead[count:], end


class Player:
    """Sends a recording's streams over LSL, at the pace at which they were recorded."""

    def __init__(self, tracks: Sequence[Track]) -> None:
        network = Network()
        self._playing = [_Playing(network, track) for track in tracks]
        rates = [track.description.rate_hz for track in tracks]
        self.duration_s = max(
            float(each.due[-1]) + (1 / rate if rate else 0)
            for each, rate in zip(self._playing, rates, strict=True)
        )

    def wait_for_listener(self) -> None:
        while not any(each.outlet.heard for each in self._playing):
            time.sleep(_CHUNK_S)
        time.sleep(_LINGER_S)  # for the same program to open the other streams

    def play(self, speed: float, loop: bool, each_second: Callable[[], None]) -> None:
        begin, seconds = now(), 0
        while True:
            position_s = (now() - begin) * speed
            for each in self._playing:
                each.send_until(position_s, begin, speed)
            for _ in range(seconds, int(position_s)):
                each_second()
            seconds = int(position_s)
            if position_s >= self.duration_s:
                if not loop:
                    break
                begin += self.duration_s / speed
                for each in self._playing:
                    each.sent = 0
            time.sleep(_CHUNK_S)
        time.sleep(_LINGER_S)
