"""How long after its LSL marker each hardware trigger shows in the EEG's trigger channel."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cyborg.analysis.continuous.trigger_words import input_lines, is_signed, words_of
from cyborg.arrays import Floats
from cyborg.decoding.preprocessing.stamps import GappedSmoother
from cyborg.experiment.triggers import code_of
from cyborg.protocol.rig import Eeg, Triggers
from cyborg.record.messages.eeg import Chunk, StreamDescription
from cyborg.record.messages.seat import Click, Shown
from cyborg.record.state.session import SessionState
from cyborg.storage.eeg import recorded_eeg, recorded_stream
from cyborg.storage.folder import SessionFolder
from cyborg.util.errors import InputError, refusal

_REACH_S = 0.2  # either side of where a code is expected: under half of the shortest trial


@dataclass(frozen=True)
class Lags:
    """How long after their markers some events show in a stream. NaN where none was found."""

    count: int
    """Of the markers."""
    missing: int
    median_ms: float
    spread_ms: float
    """The standard deviation."""
    worst_ms: float
    """The lag that is furthest from the median."""

    @classmethod
    def of(cls, lags_s: Floats) -> "Lags":
        """NaN stands for an event that was not found."""
        found = 1e3 * lags_s[~np.isnan(lags_s)]
        if not len(found):
            return cls(len(lags_s), len(lags_s), np.nan, np.nan, np.nan)
        median = float(np.median(found))
        worst = float(found[np.abs(found - median).argmax()])
        return cls(len(lags_s), len(lags_s) - len(found), median, float(found.std()), worst)

    def __str__(self) -> str:
        found = f"{self.count - self.missing} of {self.count} found"
        if self.missing == self.count:
            return found
        return (
            f"median {self.median_ms:.1f} ms, SD {self.spread_ms:.1f}, "
            f"worst {self.worst_ms:.1f}, {found}"
        )


def column_of(label: str, stream: StreamDescription, eeg: Eeg) -> int:
    """Find a channel among a seat's own, with or without its box in the label."""
    names = {label.strip().lower(), f"{label.strip()}_box{eeg.box}".lower()}
    for column, each in enumerate(stream.labels):
        if each.strip().lower() in names:
            return column
    raise refusal(f"{stream} has no channel {label}; turn it on in its app, or correct the rig")


def steady(chunks: Iterable[Chunk], rate_hz: float, gap_s: float) -> Iterator[tuple[Chunk, Floats]]:
    """Yield each chunk with its samples' smoothed times, on the markers' clock."""
    smoother = GappedSmoother(rate_hz, gap_s)
    for chunk in chunks:
        yield (
            chunk,
            np.hstack([times for *_, times in smoother.pieces(chunk.stamps)]) + chunk.offset_s,
        )


@dataclass(frozen=True)
class TriggerLags:
    """Positive where the trigger's sample is stamped later than the marker."""

    seat: str
    scenes: Lags
    clicks: Lags
    allowed_ms: float
    """The rig's `eeg.lag_ms`, which the decoder applied. The medians should be close to it."""
    fault: str | None = None
    """Why the trigger channel could not be read."""

    def __str__(self) -> str:
        if self.fault:
            return f"{self.seat}: no triggers could be read: {self.fault}"
        return (
            f"{self.seat}: trigger after marker, for scenes {self.scenes}; for clicks "
            f"{self.clicks}. The rig's eeg.lag_ms is {self.allowed_ms:g}."
        )


class TriggerChannel:
    """The moments at which the lines that the codes use have changed.

    `parts` are consecutive times and values. Other lines may carry a photodiode or buttons.
    The codes of second answers count only if the session asked `twice`.
    """

    def __init__(
        self,
        parts: Iterable[tuple[Floats, np.ndarray]],
        triggers: Triggers,
        rate_hz: float,
        twice: bool = False,
    ) -> None:
        times, words, lengths = [np.zeros(0)], [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        for part_times, values in parts:
            part = words_of(values)
            begins = np.flatnonzero(np.diff(part, prepend=part[0] + 1))
            times.append(part_times[begins])
            words.append(part[begins])
            lengths.append(np.diff(begins, append=len(part)))
        runs, used = np.concatenate(words), triggers.scene | triggers.present | triggers.absent
        used |= triggers.second_present | triggers.second_absent if twice else 0
        lines = input_lines(runs, is_signed(runs)) & used
        changes = np.flatnonzero(np.diff(lines)) + 1
        # A line changed at some moment between two samples.
        self._times, self._words = np.concatenate(times)[changes] - 0.5 / rate_hz, lines[changes]
        self._idle = int(np.bincount(lines, np.concatenate(lengths), minlength=1).argmax())

    def lag_s(self, code: int, marker: float, expected_s: float) -> float:
        """Return NaN if the code is not there. A line may idle high, inverted or stuck."""
        shows = np.isin(self._words, (code ^ self._idle, code | self._idle))
        lags = self._times[shows & (self._words != self._idle)] - marker
        near = lags[np.abs(lags - expected_s) < _REACH_S]
        return float(near[np.abs(near - expected_s).argmin()]) if len(near) else np.nan


def trigger_lags(
    folder: SessionFolder, record: SessionState, only: str | None = None
) -> list[TriggerLags]:
    """Return one for each seat that has both EEG and triggers. This reads those seats' EEG."""
    return [
        _lags_of(folder, record, name, seat.eeg, seat.triggers)
        for name, seat in folder.eeg_seats.items()
        if seat.eeg and seat.triggers and only in (None, name)
    ]


def _lags_of(
    folder: SessionFolder, record: SessionState, seat: str, eeg: Eeg, triggers: Triggers
) -> TriggerLags:
    trials = record.trials.values()
    stages = (stage for trial in trials for stage in trial.stages.values())
    answers = [stage.responses[seat] for stage in stages if seat in stage.responses]
    try:
        stream, fault = recorded_stream(folder, seat), None
        column, rate_hz = column_of(eeg.trigger, stream, eeg), stream.rate_hz
        chunks = steady(recorded_eeg(folder, seat, batch_s=4.0), rate_hz, eeg.gap_ms / 1e3)
        parts = ((times, chunk.samples[:, column]) for chunk, times in chunks)
        channel = TriggerChannel(parts, triggers, rate_hz, any(a.stage == 2 for a in answers))
    except InputError as error:
        channel, fault = TriggerChannel((), triggers, eeg.rate_hz), error.faults[0].message

    def lags(markers: Sequence[Shown | Click]) -> Lags:
        sent = ((code, marker.time) for marker in markers if (code := code_of(marker, triggers)))
        return Lags.of(np.array([channel.lag_s(*each, eeg.lag_ms / 1e3) for each in sent]))

    scenes = lags([trial.shown[seat] for trial in trials if seat in trial.shown])
    return TriggerLags(seat, scenes, lags(answers), eeg.lag_ms, fault)
