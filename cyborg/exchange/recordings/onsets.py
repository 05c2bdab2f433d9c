"""From where a table counts its onsets. The recording's own markers tell, if it has any."""

from contextlib import suppress

import numpy as np

from cyborg.arrays import Floats
from cyborg.exchange.recordings.clocks import step_back
from cyborg.exchange.recordings.markers import sources_beside
from cyborg.exchange.recordings.track import Counting, RecordingFile, Track
from cyborg.util.errors import InputError, refusal

_ROUNDING_S = 0.002
_CONFIRMING = 0.8  # of the onsets


def counting_of(
    recording: RecordingFile, track: Track, marked: Floats, onsets: Floats, by: str | None
) -> Counting:
    """Return the way of counting that puts the onsets on markers, or else the format's usual one.

    `by` is clock or samples, if the user has said which.
    """
    ways = [way for way in track.countings if by in (None, way.by)]
    if by == "clock" and any(gap.lost_s is None for gap in track.gaps):
        message = "it does not say how long its pauses were, so a clock's times name no samples"
        raise refusal(
            f"{message}; count onsets as MNE does, and add --onsets samples", recording.path
        )
    if ways[0].by == "clock" and (fault := step_back(track)):
        message = f"{fault}, so a time names no one sample; count the onsets in samples over the"
        raise refusal(f"{message} declared rate, and add --onsets samples", recording.path)
    near_s = max(_ROUNDING_S, 1 / track.description.rate_hz)
    usual = ways[0].times(onsets)
    rivals = [way for way in ways if np.abs(way.times(onsets) - usual).max() > near_s / 2]
    if not rivals:
        return ways[0]
    hits = {way: _hits(way.times(onsets), marked, near_s) for way in (ways[0], *rivals)}
    if hits[best := max(hits, key=hits.__getitem__)] >= _CONFIRMING * len(onsets):
        return best
    if by is None and _is_open_question(recording, track, onsets):
        raise refusal(
            f"it was paused for {track.gaps[0].lost_s:g} s at "
            f"{track.times[track.gaps[0].sample - 1]:.1f} s, and no marker shows whether the "
            "onsets count its pauses. If they do, as its annotations would, add --onsets clock; if "
            "they count samples, as MNE's raw.times do, add --onsets samples",
            recording.path,
        )
    return ways[0]


def _is_open_question(recording: RecordingFile, track: Track, onsets: Floats) -> bool:
    """In a paused EDF+, MNE's annotations count the pauses and its samples do not."""
    paused = recording.path.suffix.lower() != ".xdf" and track.countings[0].by == "clock"
    return paused and bool(onsets.max() < len(track.times) / track.description.rate_hz)


def marked_times(recording: RecordingFile, track: Track) -> Floats:
    """Return when any marker came that is on the track's clock."""
    times: list[float] = []
    for source in sources_beside(recording, track):
        with suppress(InputError):  # too many to confirm anything
            times += [marker.time for marker in source.read()]
    return np.sort(times)


def _hits(times: Floats, marked: Floats, near_s: float) -> int:
    first, last = (np.searchsorted(marked, times + shift_s) for shift_s in (-near_s, near_s))
    return int(np.count_nonzero(last > first))
