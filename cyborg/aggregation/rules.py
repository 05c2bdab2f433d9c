"""The voting rules, for any number of groups and trials at once. Live, there is one of each.

A rule gives a margin: above zero for present, below for absent. Zero is a tie.
"""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from cyborg.aggregation.bayes import Crowd
from cyborg.aggregation.votes import Votes
from cyborg.arrays import Floats, Samples
from cyborg.protocol.protocol import Protocol
from cyborg.util.errors import InputError
from cyborg.util.plugins import RULE

_TIE = 1e-9  # ratings such as 0.1 + 0.2 against 0.3 must tie


@dataclass(frozen=True)
class Setting:
    """All that a rule may use besides the votes."""

    crowd: Crowd
    neutral_confidence: float
    neutral_rating: float
    miss_cost: float = 1.0
    pair_coins: Floats | float = 0.0
    """1 or -1 for each person: how a tie between them and the machine falls."""


def _weighted(signs: Floats, weights: Floats, neutral: float) -> Floats:
    missing = np.isnan(weights)
    return signs * (np.where(missing, neutral, weights) if missing.any() else weights)


def _bci(votes: Votes, setting: Setting) -> Floats:
    return _weighted(votes.signs, votes.confidences, setting.neutral_confidence)


def _resnet(votes: Votes) -> Floats:
    total: Floats = _weighted(votes.machine_signs, votes.machine_weights, 0).sum(axis=0)
    return total


def _paired(votes: Votes, groups: Floats, setting: Setting) -> Floats:
    pairs = _without_rounding(_bci(votes, setting) + _resnet(votes))
    voted = np.abs(votes.signs)
    margins = groups @ (voted * np.where(pairs, np.sign(pairs), setting.pair_coins))
    return np.where(groups @ voted, margins, _resnet(votes))


def _bayes(votes: Votes, groups: Floats, setting: Setting) -> Floats:
    return setting.crowd.log_odds(votes, groups) + math.log(setting.miss_cost)


EEG, MACHINE, RATINGS = "a seat with EEG", "a machine", "ratings"


@dataclass(frozen=True)
class Rule:
    """`margins` takes the groups as (groups, people), of ones and zeros. A plugin is one too."""

    margins: Callable[[Votes, Floats, Setting], Floats]
    needs: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not set(self.needs) <= {EEG, MACHINE, RATINGS}:
            raise ValueError("a rule's needs are a tuple of any of EEG, MACHINE and RATINGS")


# In the order in which `announce: auto` prefers them.
RULES = {
    "bayes": Rule(_bayes),
    "bci_resnet": Rule(lambda v, groups, s: groups @ _bci(v, s) + _resnet(v), (EEG, MACHINE)),
    "bci": Rule(lambda v, groups, s: groups @ _bci(v, s), (EEG,)),
    "majority_resnet": Rule(
        lambda v, groups, s: groups @ v.signs + v.machine_signs.sum(axis=0), (MACHINE,)
    ),
    "majority": Rule(lambda v, groups, s: groups @ v.signs),
    "paired": Rule(_paired, (EEG, MACHINE)),
    "reported": Rule(
        lambda v, groups, s: groups @ _weighted(v.signs, v.ratings, s.neutral_rating), (RATINGS,)
    ),
}


def _without_rounding(values: Floats) -> Floats:
    return np.where(np.abs(values) < _TIE, 0.0, values)


def margins(rule: str, votes: Votes, groups: Floats, setting: Setting) -> Floats:
    """Return (groups, trials). A plugin that gives anything else raises PluginError."""
    return _without_rounding(_unrounded(rule, votes, groups, setting))


def decider(rule: str, votes: Votes, setting: Setting) -> Callable[[Floats], Samples]:
    """Return what gives the signs of groups' margins, several times sooner than by way of them."""
    margins_of: Callable[[Floats], Floats] = partial(_unrounded, rule, votes, setting=setting)
    even = 0.0
    if rule == "bayes":
        margins_of, even = setting.crowd.weighing(votes), -math.log(setting.miss_cost)

    def decided(groups: Floats) -> Samples:
        margin = margins_of(groups)
        present, absent = margin >= even + _TIE, margin <= even - _TIE
        return (present.view(np.int8) - absent.view(np.int8)).astype(np.float32)

    return decided


def _unrounded(rule: str, votes: Votes, groups: Floats, setting: Setting) -> Floats:
    if rule in RULES:
        return RULES[rule].margins(votes, groups, setting)
    plugin, shape = find_rule(rule), (len(groups), votes.signs.shape[1])
    with RULE.guard(rule):
        # Copies, because the other rules go on to read the same arrays.
        given = np.asarray(plugin.margins(*deepcopy((votes, groups, setting))))
    if given.dtype.kind not in "iuf" or given.shape != shape:
        what = f"returned {given.dtype} of shape {given.shape}, not numbers of shape {shape}"
        raise RULE.error(rule, what)
    if not np.isfinite(given).all():
        raise RULE.error(rule, "returned NaN or infinity; what a member did not say comes as NaN")
    return given.astype(float)


@cache
def find_rule(name: str) -> Rule:
    """Return cyborg's rule of this name, or a plugin's."""
    return RULES.get(name) or RULE.load(name, Rule)


def lacking(rule: str, protocol: Protocol, has_eeg: bool) -> list[str]:
    """Return the inputs that the rule needs and the session does not have."""
    rated = protocol.timeline().rates()
    has = {EEG: has_eeg, MACHINE: bool(protocol.machines), RATINGS: rated}
    try:
        return [need for need in find_rule(rule).needs if not has[need]]
    except InputError:
        return ["its plugin, installed and working"]


def available_rules(protocol: Protocol, has_eeg: bool) -> list[str]:
    """Return those of the protocol's rules whose inputs the session has."""
    fusion = protocol.fusion
    wanted = dict.fromkeys((*fusion.rules, fusion.announce))
    return [rule for rule in wanted if rule != "auto" and not lacking(rule, protocol, has_eeg)]


def announced_rule(protocol: Protocol, has_eeg: bool) -> str | None:
    """Return the rule that speaks for the group, or None if the session cannot give it."""
    available = available_rules(protocol, has_eeg)
    choice = protocol.fusion.announce
    preferred = [rule for rule in (*RULES, *available) if rule in available]
    return next((rule for rule in preferred if choice in ("auto", rule)), None)
