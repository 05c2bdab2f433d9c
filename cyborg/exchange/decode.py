"""Decodes any recording with the live decoder's own filters and models."""

import csv
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cyborg.decoding import engines
from cyborg.decoding.preprocessing.epochs import Epoch, Epocher
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.decoding.ratings import rating_evidence
from cyborg.decoding.training import ResponseEpoch, as_trials, mostly_dead_channels
from cyborg.exchange.events.table import TrialEvent
from cyborg.exchange.recordings.track import Track
from cyborg.protocol.engines import Decoder
from cyborg.util.errors import refusal
from cyborg.util.plugins import PluginError
from cyborg.util.tables.csv_rows import as_text

COLUMNS = ("trial", "correct", "p_correct")
_READ_S, _SLOWEST_HZ = 10, 30
_MOVEMENT_MS, _SHORTEST_EPOCH_MS = 200, 500


@dataclass(frozen=True)
class Decoded:
    """Unless `status` is decoded, `p_correct` is the base rate of the training trials."""

    event: TrialEvent
    p_correct: float
    status: str
    eeg_evidence: float | None = None
    rt_evidence: float | None = None
    failure: str | None = None
    rating_evidence: float | None = None


@dataclass(frozen=True)
class Cut:
    """The events that have a response and the samples for an epoch, by their index."""

    answers: dict[int, ResponseEpoch]
    dead: list[int]
    """Those of them that have no answer, since most channels were dead."""
    broken: list[int]
    """Those whose epoch would reach across a gap, or beyond an end."""


def settings_for(engine: str, rate_hz: float) -> Decoder:
    """Return the engine's defaults, as far as the recording's rate allows them."""
    if rate_hz < _SLOWEST_HZ:
        raise refusal(
            f"{rate_hz:g} samples a second are too few for EEG; is this the right stream?"
        )
    usual = Decoder.model_validate({"engine": engine})
    lowpass_hz, epoch_hz = min(usual.lowpass_hz, 0.4 * rate_hz), min(usual.epoch_rate_hz, rate_hz)
    return usual.changed(lowpass_hz=lowpass_hz, epoch_rate_hz=epoch_hz)


def for_ratings(settings: Decoder, events: Sequence[TrialEvent]) -> Decoder:
    """Return settings that learn ratings from the scene's epoch, which ends before any answer."""
    quickest = min((e for e in events if e.response_s), key=lambda event: event.response_s or 0)
    span_ms = min(settings.after_scene_ms, 1e3 * (quickest.response_s or 0) - _MOVEMENT_MS)
    if span_ms < _SHORTEST_EPOCH_MS:
        raise refusal(
            f"trial {quickest.trial} was answered after {quickest.response_s:g} s, so a hand moves "
            "within the scene's epoch. Ratings can be learnt only where a delay comes before the "
            "answer; leave such trials out with --where, or drop --column rating"
        )
    return settings.changed(learns="rating", lock="scene", after_scene_ms=span_ms)


def cut_answers(
    track: Track,
    events: Sequence[TrialEvent],
    montage: Montage,
    settings: Decoder,
    each_read: Callable[[], None] = lambda: None,
) -> Cut:
    """The events' onsets are among the track's times. Each segment is filtered by itself."""
    answered = {n: e.response_s for n, e in enumerate(events) if e.response_s is not None}
    onsets_s = np.array([events[n].onset_s for n in answered])
    scenes = track.position(onsets_s)
    clicks = track.position(onsets_s + np.array(list(answered.values())))
    answers, dead, indices = {}, [], np.array(list(answered))
    for begin, end in track.segments:
        own = (scenes >= begin) & (clicks < end - 1)
        moments = zip(indices[own].tolist(), scenes[own], clicks[own], strict=True)
        epocher = Epocher(montage, settings)
        for epoch in _epochs(track, range(begin, end), list(moments), epocher, each_read):
            if epoch.data is not None:
                vote, rt_ms = bool(events[epoch.trial].vote), 1e3 * answered[epoch.trial]
                answers[epoch.trial] = ResponseEpoch(
                    epoch.trial, epoch.data, vote, rt_ms, epoch.dead, events[epoch.trial].rating
                )
            elif epoch.dead:
                dead.append(epoch.trial)
    return Cut(answers, sorted(dead), sorted(answered.keys() - {*answers, *dead}))


def _epochs(
    track: Track,
    segment: range,
    moments: Sequence[tuple[int, float, float]],
    epocher: Epocher,
    each_read: Callable[[], None],
) -> Iterator[Epoch]:
    """`moments` are each event's index, scene and click, in samples: the steadiest of clocks."""
    rate_hz = track.description.rate_hz
    for index, scene, click in moments:
        epocher.scene(index, scene / rate_hz)
        epocher.click(index, click / rate_hz)
    for begin in segment[:: math.ceil(_READ_S * rate_hz)]:
        if not epocher.awaiting:
            return
        end = min(begin + math.ceil(_READ_S * rate_hz), segment.stop)
        samples = track.read(begin, end).astype(np.float32, copy=False)
        cuts = epocher.push(samples, np.arange(begin, end) / rate_hz)
        yield from (each for each in cuts if isinstance(each, Epoch))
        each_read()


def decode(
    cut: Cut,
    events: Sequence[TrialEvent],
    train: int,
    montage: Montage,
    settings: Decoder,
) -> list[Decoded]:
    """Learn from the first `train` events, and judge each later one."""
    known = [n for n in range(train) if events[n].correct is not None]
    correct = {n: bool(events[n].correct) for n in known}
    base_rate = (sum(correct.values()) + 2 * settings.neutral_weight) / (len(known) + 2)
    taught = [n for n in known if n in cut.answers]
    unseen = mostly_dead_channels([cut.answers[n] for n in taught], montage)
    answers = {n: answer.without(unseen, montage) for n, answer in cut.answers.items()}
    model = None
    if taught:
        labels = np.array([correct[n] for n in taught])
        model = engines.fit(as_trials([answers[n] for n in taught]), labels, montage, settings)
    results = []
    for n, event in enumerate(events[train:], start=train):
        if model and n in answers:
            results.append(_judged(model, answers[n], event, base_rate))
        else:
            lacking = "dead_eeg" if n in cut.dead else "no_eeg"
            lacking = "no_response" if event.response_s is None and event.recorded else lacking
            results.append(Decoded(event, base_rate, "untrained" if n in answers else lacking))
    return results


def _judged(
    model: engines.Model, answer: ResponseEpoch, event: TrialEvent, base_rate: float
) -> Decoded:
    """One trial at a time, as live, so that no decoder can look at later ones."""
    try:
        said = model.judge(as_trials([answer]))
    except PluginError as error:
        return Decoded(event, base_rate, "failed", failure=str(error))
    evidence = float(said.eeg_evidence[0]), float(said.rt_evidence[0])
    return Decoded(
        event, float(said.p_correct[0]), "decoded", *evidence, None, rating_evidence(said)
    )


def write_decoded(path: Path, results: Sequence[Decoded]) -> None:
    """Write each trial's confidence as a CSV table."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        any_rating = any(result.event.rating is not None for result in results)
        rated = ["rating_evidence"] if any_rating else []
        writer.writerow([*COLUMNS, "eeg_evidence", "rt_evidence", "status", *rated])
        for result in results:
            numbers = (result.p_correct, result.eeg_evidence, result.rt_evidence)
            correct = "" if result.event.correct is None else int(result.event.correct)
            cells = ("" if number is None else f"{number:.6f}" for number in numbers)
            row = [as_text(result.event.trial), correct, *cells, result.status]
            high = "" if result.rating_evidence is None else f"{result.rating_evidence:.6f}"
            writer.writerow([*row, high] if rated else row)
