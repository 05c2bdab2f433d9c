"""The voting rules. Each is the sign of a weighted sum, and a zero sum is a coin toss."""

import hashlib
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from cyborg.messages.bodies import Outcome
from cyborg.protocol.protocol import Protocol

_TIE = 1e-9  # ratings such as 0.1 + 0.2 against 0.3 must tie


@dataclass(frozen=True)
class Vote:
    member: str
    present: bool
    confidence: float
    rating: float = 0.0

    def signed(self, weight: float) -> float:
        return weight if self.present else -weight


@dataclass(frozen=True)
class Ballot:
    """The votes on one trial. Whoever abstains is not on it."""

    people: tuple[Vote, ...]
    machine: Vote | None

    @property
    def everyone(self) -> tuple[Vote, ...]:
        return (*self.people, self.machine) if self.machine else self.people


Coin = Callable[[str], bool]


def _sum(terms: Iterable[float]) -> float:
    total = math.fsum(terms)
    return 0.0 if abs(total) < _TIE else total


def _heads(votes: Iterable[Vote]) -> float:
    return _sum(vote.signed(1) for vote in votes)


def _weighted(votes: Iterable[Vote]) -> float:
    return _sum(vote.signed(vote.confidence) for vote in votes)


def _paired(ballot: Ballot, coin: Coin) -> float:
    partner = (ballot.machine,) if ballot.machine else ()
    if not ballot.people:
        return _weighted(partner)
    margins = {person.member: _weighted((person, *partner)) for person in ballot.people}
    return _sum(1 if (margin > 0 if margin else coin(m)) else -1 for m, margin in margins.items())


@dataclass(frozen=True)
class Rule:
    margin: Callable[[Ballot, Coin], float]
    needs: tuple[str, ...] = ()


EEG, MACHINE, RATINGS = "a seat with EEG", "a machine", "ratings"

# In the order in which `announce: auto` prefers them.
RULES = {
    "bci_resnet": Rule(lambda ballot, _: _weighted(ballot.everyone), (EEG, MACHINE)),
    "bci": Rule(lambda ballot, _: _weighted(ballot.people), (EEG,)),
    "majority_resnet": Rule(lambda ballot, _: _heads(ballot.everyone), (MACHINE,)),
    "majority": Rule(lambda ballot, _: _heads(ballot.people)),
    "paired": Rule(_paired, (EEG, MACHINE)),
    "reported": Rule(
        lambda ballot, _: _sum(vote.signed(vote.rating) for vote in ballot.people), (RATINGS,)
    ),
}


def decide(rule: str, ballot: Ballot, seed: int, trial: int) -> Outcome:
    def coin(member: str) -> bool:
        return hashlib.sha256(f"{seed} {trial} {rule} {member}".encode()).digest()[0] < 128

    margin = RULES[rule].margin(ballot, coin)
    return Outcome(present=margin > 0 if margin else coin(""), margin=margin)


def lacking(rule: str, protocol: Protocol, has_eeg: bool) -> list[str]:
    """Return the inputs that the rule needs and the session does not have."""
    has = {EEG: has_eeg, MACHINE: protocol.has_machine, RATINGS: protocol.rating.window_ms > 0}
    return [need for need in RULES[rule].needs if not has[need]]


def available_rules(protocol: Protocol, has_eeg: bool) -> list[str]:
    fusion = protocol.fusion
    wanted = dict.fromkeys((*fusion.rules, fusion.announce))
    return [rule for rule in wanted if rule != "auto" and not lacking(rule, protocol, has_eeg)]


def announced_rule(protocol: Protocol, has_eeg: bool) -> str | None:
    """Return the rule that speaks for the group, or None if the session cannot give it."""
    available = available_rules(protocol, has_eeg)
    choice = protocol.fusion.announce
    return next((rule for rule in RULES if rule in available and choice in ("auto", rule)), None)
