"""Recomputes a session from its raw streams, obeying whatever timing decided at the time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from cyborg.aggregation.judge import Judge
from cyborg.decoding.engines import Earlier, Model
from cyborg.decoding.montage import Montage
from cyborg.decoding.seat import judge
from cyborg.decoding.training import Answer, Refit
from cyborg.errors import Fault, InputError
from cyborg.messages.bodies import Confidence, MachineVote, is_practice
from cyborg.session import learners
from cyborg.stimuli.images import content_hash, read_rgb
from cyborg.storage import tables
from cyborg.storage.eeg import montage_of, recorded_answers
from cyborg.storage.folder import SessionFolder
from cyborg.storage.ledger import Record, TrialRecord

TOLERANCE = 1e-4


@dataclass
class Verdict:
    faults: list[Fault] = field(default_factory=list)
    confidences: int = 0
    machine_votes: int = 0
    decisions: int = 0
    largest_difference: float = 0.0


class Verifier:
    """`advance` is called `steps` times."""

    def __init__(self, folder: SessionFolder, record: Record) -> None:
        self._folder, self._record = folder, record
        self._verdict = Verdict([*record.altered, *record.unfinished])
        self._trials = dict(sorted(record.trials.items()))
        self._again = {
            number: replace(
                trial, confidences=dict(trial.confidences), machines=dict(trial.machines)
            )
            for number, trial in self._trials.items()
        }
        self.steps = len(self._trials) * (len(folder.eeg_seats) + bool(folder.protocol.machines))

    def run(self, advance: Callable[[], None] = lambda: None) -> Verdict:
        folder, verdict = self._folder, self._verdict
        if self._record.altered:
            return verdict
        changed = list(self._changed_stimuli())
        verdict.faults += changed
        for seat in folder.eeg_seats:
            try:
                self._confidences(seat, advance)
            except InputError as error:
                verdict.faults += error.faults
        if folder.protocol.machines and not changed:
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
        folder, verdict, settings = self._folder, self._verdict, self._folder.protocol.decoder
        answers = recorded_answers(folder, self._record, seat, settings)
        montage, earlier = montage_of(folder, seat), learners.earlier_decoders(folder)[seat]
        version, model = 0, earlier.model if earlier else None
        for number, trial in self._trials.items():
            advance()
            if (said := trial.confidences.get(seat)) is None:
                continue
            again = said.model_copy(update={"weight": settings.neutral_weight})
            if said.status == "decoded":
                if said.model != version:
                    version, model = said.model or 0, self._refit(said, answers, montage, earlier)
                if model is None or number not in answers:
                    self._differs(seat, number, "its epoch or model cannot be made from the record")
                    continue
                again = judge(seat, answers[number], model, settings)
            verdict.confidences += 1
            difference = abs(again.weight - said.weight)
            verdict.largest_difference = max(verdict.largest_difference, difference)
            if difference > TOLERANCE:
                change = f"the confidence was {said.weight:.5f}, now {again.weight:.5f}"
                self._differs(seat, number, change)
            self._again[number].confidences[seat] = again

    def _refit(
        self,
        said: Confidence,
        answers: dict[int, Answer],
        montage: Montage,
        earlier: Earlier | None,
    ) -> Model | None:
        """A model may name only trials that were closed, earlier, and not for practice."""
        named = self._record.models.get((said.seat, said.model or 0))
        if named is None:
            return None
        truths = []
        for number in named.trials:
            truth = self._trials.get(number, TrialRecord()).truth
            if (
                is_practice(number)
                or number >= said.trial
                or truth is None
                or number not in answers
            ):
                return None
            truths.append(truth)
        learnt, settings = tuple(answers[n] for n in named.trials), self._folder.protocol.decoder
        return Refit(said.seat, learnt, tuple(truths), montage, settings, earlier).run().model

    def _machine_votes(self, advance: Callable[[], None]) -> None:
        folder, items = self._folder, self._folder.schedule.items
        machines = learners.machines(folder)
        for number, trial in self._trials.items():
            advance()
            for machine in machines:
                if said := trial.machines.get(machine.name):
                    item = items[number]
                    pixels = read_rgb(folder.images[item.scene])
                    vote = machine.vote(number, item.scene, item.target, pixels, said.learnt_from)
                    self._again[number].machines[machine.name] = vote
                    self._verdict.machine_votes += 1
                    if not _same_vote(said, vote):
                        change = f"{machine.name} said {_words(said)}, now {_words(vote)}"
                        self._differs(None, number, change)
                if trial.truth is not None:
                    machine.closed(number, trial.truth)

    def _decisions(self) -> None:
        folder = self._folder
        fusion = Judge(folder.protocol, list(folder.members), learners.expected_crowd(folder))
        for number, trial in self._again.items():
            if (decision := trial.decision) is None:
                continue
            inputs = decision.inputs
            on_record = (
                set(inputs.votes) <= trial.responses.keys()
                and set(inputs.confidences) <= trial.confidences.keys()
                and set(inputs.ratings) <= trial.ratings.keys()
                and set(inputs.machines) <= trial.machines.keys()
            )
            if not on_record:
                self._differs(None, number, "an input of the decision is not on record")
                continue
            fusion.learn(decision.learnt_from)
            outcomes = fusion.outcomes(list(decision.outcomes), number, trial, inputs)
            self._verdict.decisions += len(outcomes)
            for rule, outcome in outcomes.items():
                if outcome.present != decision.outcomes[rule].present:
                    self._differs(None, number, f"{rule} now decides the other way")
            if trial.truth is not None:
                fusion.closed(number, trial.truth)


def _same_vote(said: MachineVote, vote: MachineVote) -> bool:
    gaps = (
        said.weight - vote.weight,
        said.p_present - vote.p_present,
        (said.distance or 0) - (vote.distance or 0),
    )
    return said.present == vote.present and max(map(abs, gaps)) <= TOLERANCE


def _words(vote: MachineVote) -> str:
    return f"{'present' if vote.present else 'absent'} with weight {vote.weight:.5f}"
