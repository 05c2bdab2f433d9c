"""Recomputes a session from its raw streams, obeying whatever timing decided at the time."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from cyborg.aggregation.evaluator import RuleEvaluator
from cyborg.record.messages.results import Decided, MachineVote, Outcome
from cyborg.record.state.adaptive import staircase_height
from cyborg.record.state.trial import JOINT
from cyborg.runtime import starting_models
from cyborg.stimuli.images import content_hash
from cyborg.storage import tables
from cyborg.storage.engine_versions import EngineName
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession
from cyborg.study.replay.recompute import confidences_again, machine_votes_again
from cyborg.util.errors import Fault, InputError

TOLERANCE, _ODDS_TOLERANCE = 1e-4, 1e-3
_OUTPUTS = {"decoder": "confidences", "machine": "machine votes", "rule": "decisions"}


@dataclass
class Verdict:
    """What `replay` recomputed of a session, and where that differed from the record."""

    faults: list[Fault] = field(default_factory=list)
    confidences: int = 0
    machine_votes: int = 0
    decisions: int = 0
    levels: int = 0
    largest_difference: float = 0.0
    unchecked: list[str] = field(default_factory=list)
    """What was not recomputed, and why."""


class Verifier:
    """With `pixels`, the machines look at the scenes again. `advance` is called `steps` times."""

    def __init__(
        self, folder: SessionFolder, record: RecordedSession, pixels: bool = False
    ) -> None:
        self._folder, self._record, self._pixels = folder, record, pixels
        self._verdict = Verdict([*record.altered, *record.unfinished])
        self._again = {
            number: replace(
                trial, confidences=dict(trial.confidences), machines=dict(trial.machines)
            )
            for number, trial in record.in_order().items()
        }
        self._seats = [] if folder.info.prior_erased else list(folder.eeg_seats)
        self._as_recorded: Counter[EngineName] = Counter()
        self.steps = sum(
            len(trial.machines)
            + (0 if trial.broken else len(trial.confidences.keys() & self._seats))
            for trial in record.trials.values()
        )

    def run(self, advance: Callable[[], None] = lambda: None) -> Verdict:
        folder, verdict = self._folder, self._verdict
        if self._record.altered:
            return verdict
        starting_models.require_plugins(folder.protocol, folder.path)
        changed = list(self._changed_stimuli())
        verdict.faults += changed
        for seat in self._seats:
            try:
                self._confidences(seat, advance)
            except InputError as error:
                verdict.faults += error.faults
        if not changed:
            self._machine_votes(advance)
        if folder.info.prior_erased:
            verdict.unchecked.append(
                "The confidences and decisions are unverifiable: the model that this session "
                "started from was erased with a withdrawn participant."
            )
        elif folder.info.withdrawn:
            verdict.unchecked.append(
                "The decisions are unverifiable: a participant who voted in them has withdrawn."
            )
        else:
            self._decisions()
        self._levels()
        verdict.unchecked += map(self._taken_as_recorded, self._as_recorded)
        verdict.faults += tables.differences(folder, self._record)
        return verdict

    def _has_changed(self, engine: EngineName, trial: int | None = None) -> bool:
        """Whether one of the engine's outputs must be taken as recorded, which is counted."""
        changed = self._folder.engines.changed(engine, trial)
        if changed:
            self._as_recorded[engine] += 1
        return changed

    def _taken_as_recorded(self, engine: EngineName) -> str:
        history = self._folder.engines
        now = history.current[str(engine)]
        then = " and ".join(each for each in history.versions(engine) if each != now)
        return (
            f"The {engine} has changed from version {then} to {now}, so "
            f"{self._as_recorded[engine]} {_OUTPUTS[engine.kind]} were taken as recorded."
        )

    def _differs(self, seat: str | None, trial: int, message: str) -> None:
        fault = Fault(f"trial {trial}: {message}", self._folder.recording(seat))
        self._verdict.faults.append(fault)

    def _changed_stimuli(self) -> Iterator[Fault]:
        folder, items = self._folder, self._folder.schedule.items
        for key in sorted({key for item in items.values() for key in item.pictures}):
            if key not in folder.images or content_hash(folder.images[key]) != key:
                yield Fault(f"the image {key} is missing or was altered", folder.path / "stimuli")
        for trial in self._record.closed():
            if trial.number not in items or items[trial.number].present != trial.truth:
                message = f"trial {trial.number} was recorded with another label"
                yield Fault(message, folder.path / "schedule.json")

    def _levels(self) -> None:
        """A replay shows what its source did, whatever it has counted anew."""
        folder, items = self._folder, self._folder.schedule.items
        for number, trial in self._record.trials.items() if not folder.info.replay_of else ():
            if trial.start and number in items and items[number].levels:
                height = staircase_height(self._record, folder.protocol, number, trial.start.step)
                self._verdict.levels += 1
                if items[number].at(height).key != trial.start.key:
                    self._differs(None, number, "the staircase now gives another level")

    def _confidences(self, seat: str, advance: Callable[[], None]) -> None:
        verdict, decoder = (
            self._verdict,
            EngineName("decoder", self._folder.protocol.decoder.engine),
        )
        recorded = [
            trial.confidences[seat]
            for number, trial in self._again.items()
            if seat in trial.confidences
            if not trial.broken and not self._has_changed(decoder, number) and trial.uses_eeg(seat)
        ]
        for said, again in confidences_again(self._folder, self._record, recorded, advance):
            if again is None:
                self._differs(seat, said.trial, "its epoch or model cannot be made from the record")
                continue
            verdict.confidences += 1
            difference = abs(again.weight - said.weight)
            verdict.largest_difference = max(verdict.largest_difference, difference)
            if not difference <= TOLERANCE:
                change = f"the confidence was {said.weight:.5f}, now {again.weight:.5f}"
                self._differs(seat, said.trial, change)
            for change in _changes(said, again, "eeg_evidence", "rt_evidence", "rating_evidence"):
                self._differs(seat, said.trial, change)
            self._again[said.trial].confidences[seat] = again

    def _machine_votes(self, advance: Callable[[], None]) -> None:
        # A machine's votes rest on all that it saw before, so a change costs the whole session's.
        machines = {m.name: EngineName("machine", m.engine) for m in self._folder.protocol.machines}
        voters = (name for trial in self._again.values() for name in trial.machines)
        unchanged = {name for name in voters if not self._has_changed(machines[name])}
        for said, vote in machine_votes_again(self._folder, self._record, unchanged, self._pixels):
            advance()
            self._again[said.trial].machines[said.machine] = vote
            self._verdict.machine_votes += 1
            if not _same_vote(said, vote):
                change = f"{said.machine} said {_words(said)}, now {_words(vote)}"
                self._differs(None, said.trial, change)

    def _decisions(self) -> None:
        folder = self._folder
        fusion = RuleEvaluator(
            folder.protocol, list(folder.voters), starting_models.expected_crowd(folder)
        )
        for number, trial in self._again.items():
            if trial.broken or (decision := trial.first.decision) is None:
                continue
            if not trial.whole:
                self._differs(None, number, "an input of the decision is not on record")
                continue
            fusion.learn(decision.learnt_from)
            rules = self._unchanged_rules(decision)
            self._compare(
                decision, fusion.outcomes(rules, number, trial.counted(), trial.first.advice)
            )
            if second := trial.second.decision:
                rules = self._unchanged_rules(second)
                again = trial.counted(2)
                outcomes = fusion.second_ruling(rules, decision.rule, number, trial, again).outcomes
                self._compare(second, {rule: outcomes[rule] for rule in rules if rule in outcomes})
            if trial.truth is not None:
                fusion.closed(number, trial.truth)

    def _unchanged_rules(self, decision: Decided) -> list[str]:
        return [
            rule
            for rule in decision.outcomes
            if rule == JOINT or not self._has_changed(EngineName("rule", rule), decision.trial)
        ]

    def _compare(self, decision: Decided, outcomes: Mapping[str, Outcome]) -> None:
        self._verdict.decisions += len(outcomes)
        for rule, outcome in outcomes.items():
            said = decision.outcomes[rule]
            if outcome.present != said.present:
                self._differs(None, decision.trial, f"{rule} now decides the other way")
            for change in _changes(said, outcome, "margin", "p_present"):
                self._differs(None, decision.trial, f"{rule}'s {change}")


def _changes(said: object, again: object, *names: str) -> Iterator[str]:
    """Word each of these numbers that differs. They are log-odds, or made from them."""
    for name in names:
        old, new = getattr(said, name), getattr(again, name)
        if (old is None) != (new is None) or abs((old or 0) - (new or 0)) > _ODDS_TOLERANCE:
            yield f"{name} was {old}, now {new}"


def _same_vote(said: MachineVote, vote: MachineVote) -> bool:
    gaps = (
        said.weight - vote.weight,
        said.p_present - vote.p_present,
        (said.distance or 0) - (vote.distance or 0),
        (said.threshold or 0) - (vote.threshold or 0),
    )
    return said.present == vote.present and max(map(abs, gaps)) <= TOLERANCE


def _words(vote: MachineVote) -> str:
    return f"{'present' if vote.present else 'absent'} with weight {vote.weight:.5f}"
