"""A person's steps and clicks, and where their EEG is missing or dead, each at its sample."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from cyborg.analysis.continuous.alignment import Alignment
from cyborg.analysis.continuous.moments import FURTHER, MAIN, moments
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.record.messages.base import is_practice
from cyborg.record.state.session import SessionState

GAP, EDGE, DEAD, UNRECORDED = "BAD_gap", "EDGE_gap", "BAD_dead_eeg", "_without_eeg"
_STAGES = {
    "": "",
    "practice_": " This was practice.",
    "broken_": " The trial was cut short, and counts in no result.",
}
_RECORDED = {"": "", UNRECORDED: " No EEG was recorded then; the event stands at the gap's edge."}

_SCENES_AND_ANSWERS = {
    stage + moment + recorded: what + about_stage + about_eeg
    for recorded, about_eeg in _RECORDED.items()
    for stage, about_stage in _STAGES.items()
    for moment, what in MAIN.items()
}
_FAULTS = {
    GAP: "Samples are missing here. It covers the one before and the one after; reject its epochs.",
    EDGE: "The first sample after a gap. MNE does not filter across it.",
    DEAD: "From scene to answer of a trial in which most channels were dead; reject its epochs.",
}
STEPS = {
    stage + moment: what + about_stage
    for moment, what in FURTHER.items()
    for stage, about_stage in _STAGES.items()
}
"""All of a trial but its scene and its first answer. During a gap they have no event."""

# The order gives each kind its code in exported files, so a new kind goes last.
_OF_TRIALS = _SCENES_AND_ANSWERS | _FAULTS | STEPS
_RESTS = {f"rest_eyes_{eyes}": f"A rest with {eyes} eyes." for eyes in ("open", "closed")}
KINDS = _OF_TRIALS | _RESTS
CODES = {kind: code for code, kind in (*enumerate(_OF_TRIALS, 1), *enumerate(_RESTS, 201))}


@dataclass(frozen=True)
class Event:
    """Something that happened at one sample of a person's EEG."""

    sample: int
    kind: str
    duration_s: float = 0.0
    trial: int | None = None
    lost_s: float | None = None


def events_of(
    record: SessionState, seat: str, montage: Montage, alignment: Alignment, samples: int
) -> tuple[Event, ...]:
    """Return all of a seat's events, in the order of their samples."""
    step_s = 1 / montage.rate_hz
    events = list(_markers(record, seat, montage, alignment))
    events += _dead_trials(record, seat, events, step_s)
    for end in (0, samples - 1):
        if any(event.sample == end and event.kind.endswith(UNRECORDED) for event in events):
            events.append(Event(end, GAP, step_s))
    for seam in alignment.seams:
        events.append(Event(seam.sample - 1, GAP, 2 * step_s, lost_s=seam.lost_s))
        events.append(Event(seam.sample, EDGE))
    return tuple(sorted(events, key=lambda event: event.sample))


def _dead_trials(
    record: SessionState, seat: str, markers: list[Event], step_s: float
) -> list[Event]:
    dead = []
    for number, own in groupby(markers, lambda event: event.trial):
        said = record.trials[number].confidences.get(seat) if number else None
        if said and said.status == "dead_eeg":
            samples = [event.sample for event in own if event.kind not in STEPS]
            dead.append(Event(samples[0], DEAD, (samples[-1] - samples[0] + 1) * step_s, number))
    return dead


def _markers(
    record: SessionState, seat: str, montage: Montage, alignment: Alignment
) -> Iterator[Event]:
    for rest in (each for each in record.rests if each.seat == seat):
        sample, recorded = alignment.locate(rest.time + montage.scene_lag_s, None)
        if recorded:
            yield Event(sample, rest.event, round(rest.ms / 1e3, 6))
    for number, trial in sorted(record.trials.items()):
        stage = "practice_" if is_practice(number) else ""
        stage = stage if record.closed_trial(number) else "broken_"
        for moment in moments(trial, seat):
            lag_s = montage.click_lag_s if moment.is_click else montage.scene_lag_s
            said = trial.confidences.get(seat) if moment.name in MAIN else None
            sample, recorded = alignment.locate(moment.time + lag_s, said)
            if recorded:
                yield Event(sample, stage + moment.name, moment.duration_s, number)
            elif moment.name in MAIN:
                yield Event(sample, stage + moment.name + UNRECORDED, 0.0, number)
