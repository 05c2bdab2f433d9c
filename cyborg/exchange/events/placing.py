"""Puts a table's trials on a recording's clock, as far as the recording's markers confirm it."""

from dataclasses import replace

import numpy as np

from cyborg.arrays import Floats
from cyborg.exchange.events.clock import fit_clock, stands_on_markers
from cyborg.exchange.events.table import EventTable, TrialEvent
from cyborg.exchange.recordings.onsets import counting_of, marked_times
from cyborg.exchange.recordings.track import RecordingFile, Track
from cyborg.util.errors import refusal
from cyborg.util.tables.task_logs import is_start


def place_events(
    recording: RecordingFile,
    track: Track,
    table: EventTable,
    by: str | None = None,
    first_onset_s: float | None = None,
) -> tuple[list[TrialEvent], str]:
    """Return the events with their onsets among the track's times, and how those were counted.

    `by` is clock or samples, and `first_onset_s` the first scene's time, if the user has said so.
    """
    onsets = np.array([event.onset_s for event in table.events])
    markers = marked_times(recording, track)
    if first_onset_s is not None:
        onsets, by = onsets - onsets[0] + first_onset_s, by or "clock"
    own_clock = first_onset_s is None and is_start(table.onset_column)
    counting = counting_of(recording, track, markers, onsets, "clock" if own_clock else by)
    times, words = counting.times(onsets), f"Onsets count {counting.words}."
    if first_onset_s is None and (
        own_clock or not stands_on_markers(*_moments(table, times), markers)
    ):
        origin_s = next(way for way in track.countings if way.by == "clock").times(np.zeros(1))
        times, words = on_markers(table, markers - origin_s)
        times = times + origin_s
    end_s = float(track.times.max())
    if not recording.loss and (beyond := np.flatnonzero(times > end_s + 1)).size:
        message = (
            f"{len(beyond)} onsets lie past the recording's end at {end_s - track.times[0]:.1f} s; "
            "give them in seconds from its start, say with --first-onset when the first came, or "
            "delete those rows"
        )
        raise refusal(message, table.path, table.events[beyond[0]].line)
    placed = zip(table.events, times.tolist(), strict=True)
    return [replace(event, onset_s=time) for event, time in placed], words


def on_markers(table: EventTable, markers_s: Floats) -> tuple[Floats, str]:
    """Return the onsets as one clear fit to the markers has them, and a sentence on that fit.

    Onsets that may be right as they are move only if responses confirm it: markers of fixations
    would fit the scenes as well.
    """
    onsets, name = np.array([event.onset_s for event in table.events]), table.onset_column
    fits = fit_clock(*_moments(table, onsets), markers_s)
    if len(fits) == 1 and (is_start(name) or 2 * fits[0].responses > len(onsets)):
        onsets = fits[0].offset_s + fits[0].rate * onsets
        return onsets, (
            f"By markers at {fits[0].scenes} scenes and {fits[0].responses} responses, the first "
            f"scene is at {onsets[0]:.3f} s of the recording."
        )
    firsts = " or ".join(f"{fit.offset_s + fit.rate * onsets[0]:.3f}" for fit in fits[:3])
    cause = f"{name} is on the task program's clock, not the recording's"
    if not is_start(name):
        cause = f"the times in {name} miss the recording's markers"
    found = f"the markers would fit {firsts}" if fits else "no markers fit its trials"
    if not is_start(name):
        found += f"; if the table is right as it is, give {onsets[0]:.12g}"
    raise refusal(
        f"{cause}. Give the time of this line's scene, in seconds from the first EEG sample, with "
        f"--first-onset: {found}",
        table.path,
        table.events[0].line,
    )


def _moments(table: EventTable, onsets_s: Floats) -> tuple[Floats, Floats]:
    return onsets_s, onsets_s + np.array([event.response_s for event in table.events], float)
