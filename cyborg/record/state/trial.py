"""All that has been said about one trial, and which of it the group's decision counted."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from cyborg.record.messages.bodies import Body, member_of
from cyborg.record.messages.conductor import Advice, Broken, Closed, Opinion, Start, TrialFeedback
from cyborg.record.messages.results import (
    Confidence,
    Decided,
    Decision,
    Inputs,
    MachineVote,
    is_final,
)
from cyborg.record.messages.seat import (
    Advised,
    Click,
    Hidden,
    RatingBase,
    Shown,
    Stepped,
    Viewed,
)

JOINT = "joint"
"""In place of a rule: the answer that one member gave for the group, or that all agreed on."""
_NOTHING = Inputs(votes=(), confidences=(), ratings=(), machines=())


@dataclass(frozen=True)
class Counted:
    """The inputs of a decision, by seat or machine: only those that came before their deadline."""

    responses: Mapping[str, Click]
    confidences: Mapping[str, Confidence]
    ratings: Mapping[str, RatingBase]
    machines: Mapping[str, MachineVote]

    def vote(self, seat: str) -> bool | None:
        return self.responses[seat].present if seat in self.responses else None

    def weight(self, seat: str, neutral: float) -> float:
        """Return what a person's vote weighs in the `bci` rules."""
        return self.confidences[seat].weight if seat in self.confidences else neutral

    def rating(self, seat: str) -> int | None:
        return self.ratings[seat].percent if seat in self.ratings else None

    def machine_vote(self, name: str) -> bool | None:
        return self.machines[name].present if name in self.machines else None


@dataclass
class StageState:
    """One of a trial's two answers: the advice before it, what was said, and the decision."""

    advice: Advice | None = None
    advised: dict[str, Advised] = field(default_factory=dict)
    responses: dict[str, Click] = field(default_factory=dict)
    ratings: dict[str, RatingBase] = field(default_factory=dict)
    """These three by seat."""
    decision: Decided | None = None

    @property
    def advice_at(self) -> float | None:
        return self.advice.at if self.advice else None

    @property
    def opinions(self) -> tuple[Opinion, ...]:
        return self.advice.opinions if self.advice else ()

    @property
    def asked(self) -> tuple[str, ...]:
        """The seats that the advice asked to answer again."""
        return self.advice.asked if self.advice else ()


@dataclass
class TrialState:
    """All messages about one trial. Senders are not in step, so the parts fill in any order."""

    start: Start | None = None
    shown: dict[str, Shown] = field(default_factory=dict)
    hidden: dict[str, Hidden] = field(default_factory=dict)
    confidences: dict[str, Confidence] = field(default_factory=dict)
    machines: dict[str, MachineVote] = field(default_factory=dict)
    stages: dict[int, StageState] = field(
        default_factory=lambda: {1: StageState(), 2: StageState()}
    )
    stepped: dict[str, Stepped] = field(default_factory=dict)
    feedback: dict[str, Viewed] = field(default_factory=dict)
    told: TrialFeedback | None = None
    closed: bool = False
    truth: bool | None = None
    broken: str | None = None
    """Why it never closed."""
    sent: dict[tuple[type, str | None], float] = field(default_factory=dict)
    """The time of each kind of message, by seat or machine."""

    @property
    def first(self) -> StageState:
        return self.stages[1]

    @property
    def second(self) -> StageState:
        """It stays empty in a trial with one answer."""
        return self.stages[2]

    def hear(self, body: Body, time: float) -> bool:
        """Return whether it is news. Of two messages that say the same thing, the first stands."""
        if isinstance(body, Advice):
            stage = self.stages[body.stage]
            stage.advice = stage.advice or body
            return stage.advice is body
        if isinstance(body, Advised):
            return self.stages[body.stage].advised.setdefault(body.seat, body) is body
        key = (type(body), member_of(body))
        # A conductor that restarts may begin a trial anew, if nobody has seen its scene.
        anew = isinstance(body, Start) and self.start is not None and body.step > self.start.step
        if key in self.sent and not anew:
            return False
        self.sent[key] = time
        match body:
            case Start():
                self.start = body
                if anew:
                    self.first.advice = self.second.advice = None
            case Shown():
                self.shown[body.seat] = body
            case Hidden():
                self.hidden[body.seat] = body
            case Click():
                self.stages[body.stage].responses[body.seat] = body
            case RatingBase():
                self.stages[body.stage].ratings[body.seat] = body
            case Decided():
                self.stages[body.stage].decision = body
            case Confidence():
                self.confidences[body.seat] = body
            case MachineVote():
                self.machines[body.machine] = body
            case Stepped():
                self.stepped[body.seat] = body
            case Viewed():
                self.feedback[body.seat] = body
            case Closed():
                self.closed, self.truth = True, body.present
            case Broken():
                self.broken = body.reason
        return True

    @property
    def settled(self) -> bool:
        return self.closed or self.broken is not None

    @property
    def onset(self) -> float | None:
        """When its scene first stood on any screen."""
        return min((each.time for each in self.shown.values()), default=None)

    @property
    def final(self) -> Decided | None:
        """The decision after which it closes."""
        return self.first.decision if is_final(self.first.decision) else self.second.decision

    def machine_latency_ms(self, name: str) -> float | None:
        return None if self.onset is None else (self.sent[MachineVote, name] - self.onset) * 1e3

    def took_part(self, seat: str) -> bool:
        """Whether the seat had not been dropped as the trial began."""
        return self.start is None or seat not in self.start.absent

    def seats_machine(self, name: str) -> bool:
        return self.start is None or name not in self.start.without_machines

    def uses_eeg(self, seat: str) -> bool:
        """Whether neither the seat nor its EEG had been dropped as the trial began."""
        return self.start is None or self.start.decodes(seat)

    def right(self, vote: object) -> bool | None:
        return None if vote is None or self.truth is None else vote == self.truth

    def counted(self, stage: int = 1, inputs: Inputs | None = None) -> Counted:
        """Return those inputs of a stage's decision, or of these `inputs`, that have been heard."""
        said = self.stages[stage]
        inputs = inputs or (said.decision.inputs if said.decision else _NOTHING)
        return Counted(
            {seat: said.responses[seat] for seat in inputs.votes if seat in said.responses},
            {s: self.confidences[s] for s in inputs.confidences if s in self.confidences},
            {seat: said.ratings[seat] for seat in inputs.ratings if seat in said.ratings},
            {name: self.machines[name] for name in inputs.machines if name in self.machines},
        )

    @property
    def joint_missed(self) -> bool:
        """Whether one member was to answer for the group, and did not do so in time."""
        advice = self.second.advice
        due = self.second.decision and advice and advice.for_group and advice.asked
        return bool(due) and not self.counted(2).responses

    def is_whole(self, stage: int) -> bool:
        """Whether a stage is decided, and its advice and all inputs of that have been heard."""
        said = self.stages[stage]
        if (decision := said.decision) is None:
            return False
        follows_advice = not isinstance(decision, Decision) or decision.after_advice
        heard = [len(inputs) for inputs in vars(self.counted(stage)).values()]
        named = [len(names) for _, names in decision.inputs]
        return heard == named and (said.advice is not None or not follows_advice)

    @property
    def whole(self) -> bool:
        """The same for all its stages."""
        return self.is_whole(1) and (is_final(self.first.decision) or self.is_whole(2))


@dataclass(frozen=True)
class ClosedTrial:
    """A trial that counts: it has a decision, and its truth has been told."""

    number: int
    state: TrialState
    decision: Decided
    truth: bool | None
    counted: Counted
    """`decision` and these are of the first answers."""

    @property
    def final(self) -> Decided:
        return self.state.second.decision or self.decision

    @property
    def last_decisions(self) -> dict[str, bool | None]:
        """By rule. A missed joint answer is None; cyborg 0.2 recorded a rule's in its place."""
        decided = {rule: outcome.present for rule, outcome in self.final.outcomes.items()}
        return {**decided, JOINT: None} if self.state.joint_missed else {**decided}

    @property
    def group_rule(self) -> str:
        """The rule that spoke for the group, or JOINT."""
        return JOINT if self.state.joint_missed else self.final.rule

    @property
    def group_vote(self) -> bool | None:
        return self.last_decisions[self.group_rule]

    def last_vote(self, seat: str) -> bool | None:
        second = self.state.counted(2).vote(seat)
        return self.counted.vote(seat) if second is None else second


def as_run(numbered: tuple[int, TrialState]) -> tuple[float, int]:
    """Sort a number with its trial by when it began. A later practice does not go by number."""
    number, trial = numbered
    return trial.start.step if trial.start else math.inf, number
