"""Recomputes a session from its raw streams, obeying whatever timing decided at the time."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from cyborg.aggregation.fusion import count
from cyborg.arrays import Samples
from cyborg.decoding.csp import CspModel
from cyborg.decoding.epochs import Epoch, Epocher
from cyborg.decoding.montage import Montage
from cyborg.decoding.training import Example, Refit
from cyborg.errors import Fault, InputError
from cyborg.messages.bodies import Confidence, MachineVote, is_practice
from cyborg.session.binding import bind
from cyborg.session.cores import trained_engine
from cyborg.session.playback import recorded_stream
from cyborg.stimuli.images import content_hash, read_rgb
from cyborg.storage import tables
from cyborg.storage.folder import SessionFolder
from cyborg.storage.ledger import Record, TrialRecord
from cyborg.storage.xdf_reader import read_eeg
from cyborg.vision.voter import Voter

TOLERANCE = 1e-4


@dataclass
class Verdict:
    faults: list[Fault] = field(default_factory=list)
    confidences: int = 0
    machine_votes: int = 0
    decisions: int = 0
    largest_difference: float = 0.0


def montage_of(folder: SessionFolder, seat: str) -> Montage:
    eeg = folder.eeg_seats[seat].eeg
    assert eeg is not None
    return bind(seat, eeg, recorded_stream(folder, seat)).montage


def cut_epochs(folder: SessionFolder, record: Record, seat: str) -> dict[int, Samples]:
    """Cut each trial's epoch again, from the filter start and clock offset that it names."""
    montage, settings = montage_of(folder, seat), folder.protocol.decoder
    epochers: dict[float, Epocher] = defaultdict(lambda: Epocher(montage, settings))
    for number, trial in sorted(record.trials.items()):
        said = trial.confidences.get(seat)
        if said is None or said.filter_start is None or said.clock_offset_s is None:
            continue
        if seat in trial.shown and seat in trial.responses:
            epocher = epochers[said.filter_start]
            epocher.scene(number, trial.shown[seat].time - said.clock_offset_s)
            epocher.click(number, trial.responses[seat].time - said.clock_offset_s)
    epochs: dict[int, Samples] = {}
    current: Epocher | None = None
    for chunk in read_eeg(folder.recording(seat), seat, batch_s=1.0):
        starts = np.flatnonzero(np.isin(chunk.stamps, list(epochers))).tolist()
        for begin, end in zip([0, *starts], [*starts, len(chunk.stamps)], strict=True):
            if begin < end:
                current = epochers.pop(float(chunk.stamps[begin]), current)
            part = slice(begin, end)
            for cut in current.push(chunk.samples[part], chunk.stamps[part]) if current else ():
                if isinstance(cut, Epoch) and cut.data is not None:
                    epochs[cut.trial] = cut.data
    return epochs


class Verifier:
    """`advance` is called `steps` times."""

    def __init__(self, folder: SessionFolder, record: Record) -> None:
        self._folder, self._record = folder, record
        self._verdict = Verdict([*record.altered, *record.unfinished])
        self._trials = dict(sorted(record.trials.items()))
        self._again = {
            number: replace(trial, confidences=dict(trial.confidences))
            for number, trial in self._trials.items()
        }
        self.steps = len(self._trials) * (len(folder.eeg_seats) + folder.protocol.has_machine)

    def run(self, advance: Callable[[], None] = lambda: None) -> Verdict:
        folder, verdict = self._folder, self._verdict
        if self._record.altered:
            return verdict
        verdict.faults += self._changed_stimuli()
        for seat in folder.eeg_seats:
            try:
                self._confidences(seat, advance)
            except InputError as error:
                verdict.faults += error.faults
        if folder.protocol.has_machine and not list(self._changed_stimuli()):
            self._machine_votes(advance)
        self._decisions()
        verdict.faults += tables.differences(folder, self._record)
        return verdict

    def _differs(self, seat: str | None, trial: int, message: str) -> None:
        fault = Fault(f"trial {trial}: {message}", self._folder.recording(seat))
        self._verdict.faults.append(fault)

    def _changed_stimuli(self) -> Iterator[Fault]:
        folder, items = self._folder, self._folder.schedule.items
        for key in sorted({key for item in items.values() for key in (item.scene, item.target)}):
            if key not in folder.images or content_hash(folder.images[key]) != key:
                yield Fault(f"the image {key} is missing or was altered", folder.path / "stimuli")
        for trial in self._record.closed():
            if trial.number not in items or items[trial.number].present != trial.truth:
                message = f"trial {trial.number} was recorded with another label"
                yield Fault(message, folder.path / "schedule.json")

    def _confidences(self, seat: str, advance: Callable[[], None]) -> None:
        epochs = cut_epochs(self._folder, self._record, seat)
        montage = montage_of(self._folder, seat)
        for number, trial in self._trials.items():
            advance()
            said = trial.confidences.get(seat)
            if said is None:
                continue
            weight = self._folder.protocol.decoder.neutral_weight
            if said.status == "decoded":
                model = self._refit(said, epochs, montage)
                if model is None or number not in epochs:
                    self._differs(seat, number, "its epoch or model cannot be made from the record")
                    continue
                weight = model.p_correct(epochs[number])
            self._verdict.confidences += 1
            difference = abs(weight - said.weight)
            self._verdict.largest_difference = max(self._verdict.largest_difference, difference)
            if difference > TOLERANCE:
                self._differs(
                    seat, number, f"the confidence was {said.weight:.5f}, now {weight:.5f}"
                )
            self._again[number].confidences[seat] = said.model_copy(update={"weight": weight})

    def _refit(
        self, said: Confidence, epochs: dict[int, Samples], montage: Montage
    ) -> CspModel | None:
        """A model may name only trials that were closed, earlier, and not for practice."""
        model = self._record.models.get((said.seat, said.model or 0))
        if model is None:
            return None
        examples = []
        for number in model.trials:
            trial = self._trials.get(number, TrialRecord())
            if is_practice(number) or number >= said.trial:
                return None
            if trial.truth is None or number not in epochs:
                return None
            correct = trial.responses[said.seat].present == trial.truth
            examples.append(Example(number, epochs[number], correct))
        return Refit(said.seat, tuple(examples), montage, self._folder.protocol.decoder).run().model

    def _machine_votes(self, advance: Callable[[], None]) -> None:
        folder, items = self._folder, self._folder.schedule.items
        engine, voter = trained_engine(folder), Voter(folder.protocol.machine)
        for number, trial in self._trials.items():
            advance()
            if said := trial.machine:
                item = items[number]
                match = engine.match(read_rgb(folder.images[item.scene]), item.target)
                vote = self._again[number].machine = voter.vote(number, match, said.learnt_from)
                self._verdict.machine_votes += 1
                if not _same_vote(said, vote):
                    change = f"the machine said {_words(said)}, now {_words(vote)}"
                    self._differs(None, number, change)
            if trial.truth is not None:
                voter.closed(number, trial.truth)

    def _decisions(self) -> None:
        for number, trial in self._again.items():
            if (decision := trial.decision) is None:
                continue
            inputs = decision.inputs
            on_record = (
                set(inputs.votes) <= trial.responses.keys()
                and set(inputs.confidences) <= trial.confidences.keys()
                and set(inputs.ratings) <= trial.ratings.keys()
                and (trial.machine or not inputs.machine)
            )
            if not on_record:
                self._differs(None, number, "an input of the decision is not on record")
                continue
            outcomes = count(self._folder.protocol, list(decision.outcomes), number, trial, inputs)
            self._verdict.decisions += len(outcomes)
            for rule, outcome in outcomes.items():
                if outcome.present != decision.outcomes[rule].present:
                    self._differs(None, number, f"{rule} now decides the other way")


def _same_vote(said: MachineVote, vote: MachineVote) -> bool:
    gaps = (said.weight - vote.weight, (said.distance or 0) - (vote.distance or 0))
    return said.present == vote.present and max(map(abs, gaps)) <= TOLERANCE


def _words(vote: MachineVote) -> str:
    return f"{'present' if vote.present else 'absent'} with weight {vote.weight:.5f}"
