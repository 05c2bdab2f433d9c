"""All that has been said about one trial, and which of it the group's decision counted."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cyborg.record.messages.bodies import (
    Advice,
    Advised,
    Body,
    Broken,
    Click,
    Closed,
    Confidence,
    Decided,
    Decision,
    Hidden,
    Inputs,
    MachineVote,
    Rating,
    Response,
    SecondDecision,
    SecondRating,
    SecondResponse,
    Shown,
    Start,
    Stepped,
    Sureness,
    member_of,
)

JOINT = "joint"
"""In place of a rule: the answer that one member gave for the group, or that all agreed on."""
_NOTHING = Inputs(votes=(), confidences=(), ratings=(), machines=())


@dataclass(frozen=True)
class Counted:
    """The inputs of a decision, by seat or machine: only those that came before their deadline."""

    responses: Mapping[str, Click]
    confidences: Mapping[str, Confidence]
    ratings: Mapping[str, Sureness]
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
class TrialState:
    """Senders are not in step with each other, so the parts fill in any order."""

    start: Start | None = None
    shown: dict[str, Shown] = field(default_factory=dict)
    hidden: dict[str, Hidden] = field(default_factory=dict)
    responses: dict[str, Response] = field(default_factory=dict)
    confidences: dict[str, Confidence] = field(default_factory=dict)
    ratings: dict[str, Rating] = field(default_factory=dict)
    machines: dict[str, MachineVote] = field(default_factory=dict)
    decision: Decision | None = None
    advice: dict[int, Advice] = field(default_factory=dict)
    """By stage."""
    advised: dict[tuple[str, int], Advised] = field(default_factory=dict)
    """By seat and stage."""
    second_responses: dict[str, SecondResponse] = field(default_factory=dict)
    second_ratings: dict[str, SecondRating] = field(default_factory=dict)
    second_decision: SecondDecision | None = None
    stepped: dict[str, Stepped] = field(default_factory=dict)
    closed: bool = False
    truth: bool | None = None
    broken: str | None = None
    """Why it never closed."""
    sent: dict[tuple[type, str | None], float] = field(default_factory=dict)
    """The time of each kind of message, by seat or machine."""

    def hear(self, body: Body, time: float) -> bool:
        """Return whether it is news. Of two messages that say the same thing, the first stands."""
        if isinstance(body, Advice):
            return self.advice.setdefault(body.stage, body) is body
        if isinstance(body, Advised):
            return self.advised.setdefault((body.seat, body.stage), body) is body
        key = (type(body), member_of(body))
        # A conductor that restarts may begin a trial anew, if nobody has seen its scene.
        anew = isinstance(body, Start) and self.start is not None and body.step > self.start.step
        if key in self.sent and not anew:
            return False
        self.sent[key] = time
        match body:
            case Start():
                self.start = body
                self.advice = {} if anew else self.advice
            case Shown():
                self.shown[body.seat] = body
            case Hidden():
                self.hidden[body.seat] = body
            case Response():
                self.responses[body.seat] = body
            case Confidence():
                self.confidences[body.seat] = body
            case Rating():
                self.ratings[body.seat] = body
            case MachineVote():
                self.machines[body.machine] = body
            case Decision():
                self.decision = body
            case SecondResponse():
                self.second_responses[body.seat] = body
            case SecondRating():
                self.second_ratings[body.seat] = body
            case SecondDecision():
                self.second_decision = body
            case Stepped():
                self.stepped[body.seat] = body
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
        return self.decision if self.decision and self.decision.last else self.second_decision

    def advice_at(self, stage: int) -> float | None:
        return self.advice[stage].at if stage in self.advice else None

    def has_advice(self, stage: int) -> bool:
        """Whether any opinion was given before the answer of that stage."""
        return stage in self.advice and bool(self.advice[stage].opinions)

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

    def counted(self, inputs: Inputs | None = None) -> Counted:
        """Return those of the decision's inputs, or of these, that have been heard."""
        inputs = inputs or (self.decision.inputs if self.decision else _NOTHING)
        return Counted(
            {seat: self.responses[seat] for seat in inputs.votes if seat in self.responses},
            {s: self.confidences[s] for s in inputs.confidences if s in self.confidences},
            {seat: self.ratings[seat] for seat in inputs.ratings if seat in self.ratings},
            {name: self.machines[name] for name in inputs.machines if name in self.machines},
        )

    def counted_again(self, inputs: Inputs | None = None) -> Counted:
        """The same for the second answers and their ratings."""
        inputs = inputs or (self.second_decision.inputs if self.second_decision else _NOTHING)
        answers, ratings = self.second_responses, self.second_ratings
        return Counted(
            {seat: answers[seat] for seat in inputs.votes if seat in answers},
            {},
            {seat: ratings[seat] for seat in inputs.ratings if seat in ratings},
            {},
        )

    @property
    def joint_missed(self) -> bool:
        """Whether one member was to answer for the group, and did not do so in time."""
        advice = self.advice.get(2)
        due = self.second_decision and advice and advice.for_group and advice.asked
        return bool(due) and not self.counted_again().responses

    @property
    def first_is_whole(self) -> bool:
        """Whether the first answers are decided, and every input of that has been heard too."""
        lacks_advice = self.decision and self.decision.after_advice and 1 not in self.advice
        return _has_inputs(self.decision, self.counted()) and not lacks_advice

    @property
    def whole(self) -> bool:
        """The same for all its stages."""
        second = 2 in self.advice and _has_inputs(self.final, self.counted_again())
        return self.first_is_whole and (self.final is self.decision or second)


def _has_inputs(decision: Decided | None, heard: Counted) -> bool:
    named = (names for _, names in decision.inputs) if decision else ()
    return list(map(len, vars(heard).values())) == list(map(len, named))


@dataclass(frozen=True)
class ClosedTrial:
    """A trial that counts: it has a decision, and its truth has been told."""

    number: int
    state: TrialState
    decision: Decision
    truth: bool | None
    counted: Counted
    """`decision` and these are of the first answers."""

    @property
    def final(self) -> Decided:
        return self.state.second_decision or self.decision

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
        second = self.state.counted_again().vote(seat)
        return self.counted.vote(seat) if second is None else second
