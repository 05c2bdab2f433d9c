"""The `bayes` rule: the prior odds plus each member's log-likelihood ratio.

It holds only rates and weights, so it cannot count how many targets a block has left.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from cyborg.aggregation.hit_rates import HitRates, fit_records
from cyborg.aggregation.votes import Votes
from cyborg.arrays import Flags, Floats
from cyborg.odds import Belief, logit, near, weigh

_SHARE_WORTH = 32  # trials that the expected share of targets counts for
_PERSON_WORTH, _VOTE_WORTH = 2, 6  # trials before a cue's own mean counts as much as the wider one
_LARGEST_SDS = 3.0
_LARGEST_EVIDENCE = 6.0
_SUREST_MACHINE = 0.995
# The chance that each cue says anything about being right, and its weight if so. The EEG's evidence
# is in log-odds already; log response time and rating are in a person's own SDs.
_CUES = ((0.9, 0.9, 0.4), (0.5, -0.25, 0.35), (0.7, 0.4, 0.35))
_MACHINE_SD = 0.35


@dataclass(frozen=True)
class Crowd:
    """What is known of some people. The default is what is assumed of anybody."""

    target_share: float
    records: HitRates = field(default_factory=HitRates)
    centres: Floats = field(default_factory=lambda: np.zeros((3, 1, 2)))
    """(cues, people, 2): the value of a cue that says nothing, with an absent or a present vote."""
    spreads: Floats = field(default_factory=lambda: np.array([[1.0], [np.inf], [np.inf]]))
    cue_weights: Floats = field(default_factory=lambda: np.zeros(0))
    machine_weights: Floats = field(default_factory=lambda: np.zeros(0))

    def log_odds(self, votes: Votes, groups: Floats) -> Floats:
        """Return (groups, trials) for present. `groups` is (groups, people), of ones and zeros."""
        return self.weighing(votes)(groups)

    def weighing(self, votes: Votes) -> Callable[[Floats], Floats]:
        """Return `log_odds` for these votes, with all done that does not depend on the groups."""
        rejections, hits = self.records.rates.T[:, :, None]
        for_present = np.log(hits / (1 - rejections))
        for_absent = np.log(rejections / (1 - hits))
        weights = self.cue_weights if len(self.cue_weights) else _belief(self).expected
        eeg, rt, rating = _standard(votes, self.centres, self.spreads) * weights[:, None, None]
        shared = votes.signs * (np.where(votes.signs > 0, for_present, for_absent) + rt + rating)
        skill = np.abs(votes.signs) * (for_present + for_absent) / 2
        machines = _machine_evidence(votes, self.target_share)
        trusted = self.machine_weights
        if len(trusted) != len(machines):
            trusted = np.full(len(machines), 1 / max(1, len(machines)))
        others = (logit(self.target_share) + trusted @ machines).astype(shared.dtype)
        people = _together(shared, skill, votes.signs, self.records.correlation)
        if not eeg.any():
            return lambda groups: people(groups) + others
        # The noise in a person's EEG is theirs alone, so that evidence simply adds up.
        eeg = votes.signs * eeg
        return lambda groups: people(groups) + groups @ eeg + others


def _together(
    evidence: Floats, skill: Floats, signs: Floats, correlation: float
) -> Callable[[Floats], Floats]:
    """Sum the evidence of people whose errors are all equally correlated, by least squares.

    What they agree on counts for less than their number, since a hard scene misleads them all.
    Where the more skilled differ from the rest, that difference is free of the shared part.
    """
    signed = signs * skill
    # Where everyone voted, these two are the same on all trials.
    voted, skill = (each[:, :1] if signs.all() else each for each in (np.abs(signs), skill))

    def of(groups: Floats) -> Floats:
        voters = np.maximum(groups @ voted, 1)
        agreed = 1 / (1 + (voters - 1) * correlation)
        differing = groups @ signed - (groups @ skill / voters) * (groups @ signs)
        total: Floats = agreed * (groups @ evidence) + (1 / (1 - correlation) - agreed) * differing
        return total

    return of


def fit_crowd(votes: Votes, truth: Flags, expected: Crowd) -> Crowd:
    """Learn from closed trials how far each member's votes can be trusted."""
    if not len(truth):
        return expected
    share = (truth.sum() + _SHARE_WORTH * expected.target_share) / (len(truth) + _SHARE_WORTH)
    records = fit_records(votes.signs, truth, expected.records)
    rejections, hits = records.rates.T
    right_odds = np.column_stack(
        [
            (1 - share) * rejections / (share * (1 - hits)),
            share * hits / ((1 - share) * (1 - rejections)),
        ]
    )
    sides = np.array([votes.signs < 0, votes.signs > 0])
    right = votes.signs == np.where(truth, 1, -1)
    centres, spreads = _scales(_cues(votes), sides, right, right_odds / (1 + right_odds))

    voted = votes.signs != 0
    offsets = np.log(np.where(sides[1], right_odds[:, 1:], right_odds[:, :1]))
    cues = _standard(votes, centres, spreads)[:, voted].T
    cue_weights = weigh(cues, right[voted], offsets[voted], _belief(expected))
    cue_weights[0] = max(0, cue_weights[0])

    machines = _machine_evidence(votes, share)
    machine_weights = np.zeros(0)
    if len(machines):
        belief = Belief.of(*[(0.99, 1 / len(machines), _MACHINE_SD)] * len(machines))
        prior_odds = np.full(len(truth), logit(share))
        machine_weights = weigh(machines.T, truth, prior_odds, belief).clip(0)
    return Crowd(float(share), records, centres, spreads, cue_weights, machine_weights)


def _belief(expected: Crowd) -> Belief:
    """A cue that earlier sessions lacked keeps the weight assumed of anybody."""
    if not len(expected.cue_weights):
        return Belief.of(*_CUES)
    usual = Belief.of(*_CUES).expected
    cues = zip(_CUES, usual, expected.cue_weights, strict=True)
    return Belief.of(*(cue if weight == same else near(weight) for cue, same, weight in cues))


def _cues(votes: Votes) -> Floats:
    eeg = votes.eeg_evidence.clip(-_LARGEST_EVIDENCE, _LARGEST_EVIDENCE)
    return np.array([eeg, np.log(np.maximum(votes.rt_ms, 1)), votes.ratings])


def _standard(votes: Votes, centres: Floats, spreads: Floats) -> Floats:
    """Return (cues, people, trials), with 0 for what is missing."""
    centre = np.where(votes.signs > 0, centres[..., 1:], centres[..., :1])
    standard = (_cues(votes) - centre) / spreads[..., None]
    standard[1:] = standard[1:].clip(-_LARGEST_SDS, _LARGEST_SDS)
    return np.where(np.isnan(standard), 0, standard)


def _scales(cues: Floats, sides: Flags, right: Flags, rates: Floats) -> tuple[Floats, Floats]:
    """Return each cue's centres and spreads.

    A cue is measured from its mean for that person and that vote. So what merely tells the votes
    apart, such as EEG that shows which finger moved, adds nothing to the vote itself.
    """
    known = ~np.isnan(cues) & sides.any(axis=0)
    values = np.where(known, cues, 0)
    counts = np.einsum("cpt,vpt->cpv", known.astype(float), sides.astype(float))
    sums = np.einsum("cpt,vpt->cpv", values, sides.astype(float))
    everyone = sums.sum(axis=1, keepdims=True) / (counts.sum(axis=1, keepdims=True) + 1e-9)
    surplus = sums - counts * everyone
    person = surplus.sum(axis=2, keepdims=True) / (
        counts.sum(axis=2, keepdims=True) + _PERSON_WORTH
    )
    means = everyone + (surplus + _VOTE_WORTH * person) / (counts + _VOTE_WORTH)

    centred = known * (values - np.where(sides[1], means[..., 1:], means[..., :1]))
    squares, seen = (centred**2).sum(axis=2), counts.sum(axis=2)
    pooled = squares.sum(axis=1, keepdims=True) / np.maximum(1, seen.sum(axis=1, keepdims=True) - 2)
    spreads = np.sqrt((squares + _VOTE_WORTH * pooled) / (seen + _VOTE_WORTH))
    spreads = np.where((spreads > 1e-9) & (seen.sum(axis=1, keepdims=True) > 8), spreads, np.inf)
    spreads[0] = 1

    # A cue says nothing midway between right and wrong answers, and their mean is nearer the right.
    surprise = known * (right - np.where(sides[1], rates[:, 1:], rates[:, :1]))
    apart = (surprise * centred / spreads[..., None]).sum(axis=(1, 2))
    apart /= (surprise**2).sum(axis=(1, 2)) + 1
    centres = means - (apart[:, None] * np.where(np.isinf(spreads), 0, spreads))[..., None] * (
        rates - 0.5
    )
    # The decoder's evidence is centred already; its few first values should not move it.
    settled = seen[0].sum() / (seen[0].sum() + _VOTE_WORTH)
    centres[0] *= settled
    return centres, spreads


def _machine_evidence(votes: Votes, share: float) -> Floats:
    """A machine's probability holds the prior already, which must count only once."""
    p_present = votes.machine_p_present.clip(1 - _SUREST_MACHINE, _SUREST_MACHINE)
    evidence = logit(p_present) - logit(share)
    return np.where(np.isnan(evidence) | (votes.machine_signs == 0), 0, evidence)
