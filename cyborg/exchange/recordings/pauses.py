"""Where a file of samples without stamps was paused, cut or joined."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from cyborg.arrays import Floats
from cyborg.exchange.recordings.edf_records import Annotation
from cyborg.exchange.recordings.track import UNKNOWN_PAUSE_S, TrackGap

# EEGLAB's two words, MNE's for joined files, GDF's code, our own export's, ANT's, BrainVision's.
_CUT = re.compile(
    r"(.*/)?(boundary|-99(\.0)?|(edge|bad) boundary|32766|edge_gap|bad_disconnection)|new segment.*"
)
_SKIP = "bad_acq_skip"  # MNE fills these with zeros
_NEW_EPOCH = 1 << 16  # ActiView raises it when saving goes on after a pause
_NEW_SEGMENT = re.compile(r"^Mk\d+=New Segment,([^,]*),(\d+),[^,]*,[^,\s]*,?(\d{20})?", re.M)
_MARKER_FILE = re.compile(r"^MarkerFile=(.+?)\s*$", re.M | re.I)
_LOST = re.compile(r"LostSamples:\s*(\d+)")


@dataclass(frozen=True)
class Pause:
    """It comes before the file's `sample`. `filled` samples from there on are padding."""

    sample: int
    lost_s: float | None = None
    filled: int = 0


def annotated_pauses(notes: Iterable[Annotation], rate_hz: float, count: int) -> list[Pause]:
    """Return the pauses that a file's annotations tell of."""
    pauses = []
    for note in notes:
        # EEGLAB puts a boundary halfway between two samples, and others on the second, rounded.
        sample, text = int(note.onset_s * rate_hz + 0.75), note.text.lower()
        if text.endswith(_SKIP):
            pauses.append(Pause(sample, 0.0, round(note.duration_s * rate_hz)))
        elif _CUT.fullmatch(text):
            # One sample is what any event lasts, and MNE cuts a duration at the file's end.
            known = 1.5 < note.duration_s * rate_hz < count - sample - 1
            pauses.append(Pause(sample, note.duration_s if known else None))
    return pauses


def actiview_pauses(status: np.ndarray) -> list[Pause]:
    """Return the pauses that ActiView marks in its status channel."""
    raised = status & _NEW_EPOCH > 0
    return [Pause(int(sample) + 1) for sample in np.flatnonzero(raised[1:] & ~raised[:-1])]


def brainvision_pauses(header: Path, rate_hz: float) -> list[Pause]:
    """MNE keeps no segment's date but the first's, and leaves out that one's marker."""
    named = _MARKER_FILE.findall(header.read_text("utf-8", "replace"))
    files = (*(header.parent / name for name in named), header.with_suffix(".vmrk"))
    text = next((file.read_text("latin-1") for file in files if file.is_file()), "")
    pauses, began = [], None
    for words, position, digits in _NEW_SEGMENT.findall(text):
        sample, date, lost_s = int(position) - 1, _date(digits), None
        if lost := _LOST.search(words):
            lost_s = int(lost[1]) / rate_hz
        elif date and began:
            lost_s = (date - began[1]).total_seconds() - (sample - began[0]) / rate_hz
        pauses.append(Pause(sample, lost_s if lost_s and lost_s > 0.5 / rate_hz else None))
        began = (sample, date) if date else None
    return pauses


def _date(digits: str) -> datetime | None:
    try:
        return datetime.strptime(digits, "%Y%m%d%H%M%S%f")
    except ValueError:  # writers without a clock put zeros
        return None


class PausedFile:
    """A file's samples without their padding, each at its true time."""

    def __init__(self, count: int, rate_hz: float, pauses: Iterable[Pause]) -> None:
        self._rate_hz, count = rate_hz, int(count)
        merged: dict[int, Pause] = {}
        for pause in pauses:  # of two accounts of one, the first that knows its length counts
            if pause.sample not in merged or merged[pause.sample].lost_s is None:
                merged[pause.sample] = pause
        self.runs: list[tuple[int, int]] = []
        """The file's samples that are kept, in one range for each segment."""
        self._shifts: list[float] = []
        """By how much each segment's true time is later than its place in the file says."""
        # A segment runs from `begin` to the next pause. Pauses with no sample between them make one
        # gap, whose length is `known` only if all of theirs are.
        gaps, begin, shift_s, kept, known = [], 0, 0.0, 0, True
        for pause in [*(merged[n] for n in sorted(merged) if 0 <= n < count), Pause(count)]:
            if pause.sample > begin:
                if self.runs:
                    lost_s = shift_s - self._shifts[-1] + (begin - self.runs[-1][1]) / rate_hz
                    gaps.append(TrackGap(kept, lost_s if known else None))
                self.runs.append((begin, pause.sample))
                self._shifts.append(shift_s)
                kept, known = kept + pause.sample - begin, True
            if self.runs:
                shift_s += UNKNOWN_PAUSE_S if pause.lost_s is None else pause.lost_s
                known &= pause.lost_s is not None
            begin = max(begin, pause.sample + pause.filled)
        self.gaps, self.count = tuple(gaps), kept

    def times(self) -> Floats:
        """Return the true time of each kept sample."""
        times, done = np.empty(self.count), 0
        for (begin, end), shift_s in zip(self.runs, self._shifts, strict=True):
            own = times[done : (done := done + end - begin)]
            np.divide(np.arange(begin, end), self._rate_hz, out=own)
            own += shift_s
        return times

    def on_clock(self, file_s: Floats) -> Floats:
        """Turn times that count the file's samples, as MNE's do, into true times."""
        # Half a sample's allowance, since annotations are rounded.
        begins_s = (np.array([begin for begin, _ in self.runs[1:]]) - 0.5) / self._rate_hz
        times: Floats = file_s + np.array(self._shifts)[np.searchsorted(begins_s, file_s)]
        return times

    def ranges(self, begin: int, end: int) -> list[tuple[int, int]]:
        """Return where these of the kept samples lie in the file."""
        if self.runs[-1][1] == self.count:
            return [(begin, min(end, self.count))]
        ranges, done = [], 0
        for first, after in self.runs:
            low, high = max(first, first + begin - done), min(after, first + end - done)
            ranges += [(low, high)] if low < high else []
            done += after - first
        return ranges
