"""A lab's prior from its sessions: a decoder for each person, one for anybody, and the crowd."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from cyborg.aggregation.bayes import Crowd, fit_crowd
from cyborg.aggregation.evaluator import counted_votes
from cyborg.aggregation.votes import Votes
from cyborg.analysis.contrasts.t_test import Difference, one_sample
from cyborg.analysis.report import words
from cyborg.arrays import Flags, Floats
from cyborg.decoding import engines
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.decoding.training import ResponseEpoch, as_trials
from cyborg.decoding.trials import Trials
from cyborg.odds import auc, is_high, stratified_auc
from cyborg.protocol.engines import Decoder
from cyborg.storage.eeg import montage_of, recorded_streams, usable_answers
from cyborg.storage.folder import SessionFolder
from cyborg.storage.models import LAB, Description, Prior
from cyborg.storage.recorded import RecordedSession
from cyborg.util.errors import Fault, InputError, refusal
from cyborg.util.words import counted

MOST_SESSIONS = 200
_MOST_POOLED_TRIALS = 4000  # more would add memory and no knowledge


@dataclass(frozen=True)
class Examples:
    """What sessions have to learn from. `people` holds each one's epochs, and which were right."""

    montage: Montage | None
    people: dict[str, tuple[Trials, Flags]]
    codes: list[str]
    votes: Votes
    truth: Flags


def read_examples(
    folders: Sequence[SessionFolder], settings: Decoder, advance: Callable[[], None]
) -> Examples:
    """Cut the epochs of these sessions, and gather them by person."""
    montage = _common_montage(folders)
    codes = list(dict.fromkeys(m.participant.lower() for f in folders for m in f.info.members))
    examples: dict[str, list[tuple[ResponseEpoch, bool]]] = defaultdict(list)
    votes, truths = [], []
    for folder in folders:
        record = RecordedSession(folder)
        if record.altered:
            raise InputError(*record.altered)
        closed = [trial for trial in record.closed(practice=False) if trial.truth is not None]
        seats = {member.participant.lower(): seat for seat, member in folder.members.items()}
        usable = {
            seat: usable_answers(folder, record, seat, settings)[0]
            for seat in recorded_streams(folder)
        }
        for trial in closed:
            present, said = [seats.get(code, "") for code in codes], trial.counted.confidences
            # An earlier decoder may have given a confidence for dead EEG.
            sound = {seat: said[seat] for seat in said if trial.number in usable.get(seat, ())}
            # After advice, an answer says how good the advice was, and not how good the person is.
            own = {} if trial.state.first.opinions else trial.counted.responses
            counted = replace(trial.counted, responses=own, confidences=sound)
            votes.append(counted_votes(present, [], counted))
            truths.append(trial.truth)
        for seat, answers in usable.items():
            labelled = [(answers[t.number], bool(t.truth)) for t in closed if t.number in answers]
            examples[folder.members[seat].participant.lower()] += labelled
        advance()
    if not truths:
        raise refusal("these sessions have no labelled trial beyond practice to learn from")
    people = {code: _labelled(each) for code, each in examples.items() if each}
    return Examples(montage, people, codes, Votes.joined(votes), np.array(truths))


def train(
    folders: Sequence[SessionFolder], settings: Decoder, advance: Callable[[], None]
) -> Prior:
    """`advance` is called once for each session, and once for each person with EEG."""
    read = read_examples(folders, settings, advance)
    montage, people = read.montage, read.people
    decoders: dict[str, engines.Model] = {}
    if montage and people:
        for code, (trials, correct) in (people | {LAB: pooled(list(people.values()))}).items():
            if model := engines.fit(trials, correct, montage, settings):
                decoders[code] = model
            advance()
    share = folders[0].protocol.fusion.target_share
    description = Description(
        data=folders[0].info.data,
        sessions=tuple(folder.info.recording_id for folder in folders),
        decoder=settings,
        sites=montage.row_sites if montage else (),
        decoded=tuple(decoders),
        voters=tuple(read.codes),
        reference=montage.reference if montage else (),
    )
    crowd = fit_crowd(read.votes, read.truth, Crowd(share))
    return Prior(description, decoders, crowd)


def _common_montage(folders: Sequence[SessionFolder]) -> Montage | None:
    """Refuse sessions that cannot be learnt from together."""
    if len(folders) > MOST_SESSIONS:
        raise refusal(f"name at most {MOST_SESSIONS} sessions")
    faults = [
        Fault(f"this is the same recording as {one.path}; name it once", other.path)
        for one, other in combinations(folders, 2)
        if one.info.recording_id == other.info.recording_id
    ]
    first = folders[0]
    faults += [
        Fault(f"this is {f.info.data} data and {first.path} is {first.info.data}; drop one", f.path)
        for f in folders
        if f.info.data != first.info.data
    ]
    montages = [(f, seat, montage_of(f, seat)) for f in folders for seat in recorded_streams(f)]
    faults += [
        Fault(
            f"{seat} has another cap or reference than {montages[0][0].path}; train each apart",
            f.path,
        )
        for f, seat, montage in montages
        if (montage.row_sites, montage.reference)
        != (montages[0][2].row_sites, montages[0][2].reference)
    ]
    if faults:
        raise InputError(*faults)
    return montages[0][2] if montages else None


def _labelled(examples: Sequence[tuple[ResponseEpoch, bool]]) -> tuple[Trials, Flags]:
    trials = as_trials([answer for answer, _ in examples])
    return trials, trials.votes == np.array([truth for _, truth in examples])


def pooled(people: Sequence[tuple[Trials, Flags]]) -> tuple[Trials, Flags]:
    """Each person is moved to the common mean, so that who it is says nothing about being right."""
    share = slice(-max(1, _MOST_POOLED_TRIALS // len(people)), None)
    parts = [trials[share] for trials, _ in people]
    means = [np.median(part.epochs, axis=0) for part in parts]
    usual_ms = [np.median(part.rt_ms) for part in parts]
    wave, pace_ms = np.mean(means, axis=0), np.mean(usual_ms)
    moved = [
        replace(part, epochs=part.epochs - mean + wave, rt_ms=part.rt_ms * pace_ms / own_ms)
        for part, mean, own_ms in zip(parts, means, usual_ms, strict=True)
    ]
    rows = ((part.epochs, part.rt_ms, part.votes, _high_or_low(part)) for part in moved)
    columns = zip(*rows, strict=True)
    correct = np.concatenate([correct[share] for _, correct in people])
    return Trials.of(*map(np.concatenate, columns)), correct


def _high_or_low(trials: Trials) -> Floats:
    """Return a person's ratings as 1 or 0, since one person's high may be another's low."""
    ratings = np.full(len(trials), np.nan) if trials.ratings is None else trials.ratings
    return np.where(np.isnan(ratings), np.nan, is_high(ratings, trials.votes))


@dataclass(frozen=True)
class Transfer:
    """AUCs for telling right from wrong: of the confidence, and of the EEG within each vote."""

    trials: int
    errors: int
    auc: float = math.nan
    eeg_auc: float = math.nan
    eeg_p: float = math.nan


def transfer(
    folders: Sequence[SessionFolder], settings: Decoder, advance: Callable[[], None]
) -> dict[str, Transfer]:
    """Score each person by the decoder for new people that `train` would make without them."""
    read, scores = read_examples(folders, settings, advance), {}
    if read.montage is None or len(read.people) < 2:
        found = counted(len(read.people), "person")
        raise refusal(f"these sessions have usable EEG of {found}; name sessions with two or more")
    for code, (trials, correct) in read.people.items():
        others = pooled([own for other, own in read.people.items() if other != code])
        scores[code] = Transfer(len(correct), int((~correct).sum()))
        if model := engines.fit(*others, read.montage, settings):
            judged = model.judge(trials)
            (eeg,), (sd,) = stratified_auc(judged.eeg_evidence, correct, trials.votes)
            over_chance = Difference.of(eeg - 0.5, sd, math.inf, len(correct))
            figures = auc(judged.p_correct, correct), eeg, over_chance.p
            scores[code] = Transfer(len(correct), int((~correct).sum()), *figures)
        advance()
    return scores


def transfer_lines(scores: Mapping[str, Transfer], data: str) -> Iterator[str]:
    """Yield the table of how well each person is read by a decoder of the others."""
    width = max(len("left out"), *map(len, scores))
    yield f"Each person, by a decoder of the others alone ({data} data). An AUC of 0.5 is chance."
    yield f"{'left out':<{width}}  trials  errors    AUC  EEG within each vote       p"
    for code, each in scores.items():
        whole, eeg = words.number(each.auc, 3), words.number(each.eeg_auc, 3)
        counts, p = f"{each.trials:>8}{each.errors:>8}", words.p_value(each.eeg_p)
        yield f"{code:<{width}}{counts}{whole:>7}{eeg:>22}{p:>8}"
    mean = one_sample(np.array([each.eeg_auc for each in scores.values()]))
    spread = "" if math.isnan(mean.p) else f" (95% CI {mean.low:.3f} to {min(mean.high, 1):.3f})"
    people = counted(mean.n, "person")
    yield f"The EEG's mean over {people}: {words.number(mean.value, 3)}{spread}."
