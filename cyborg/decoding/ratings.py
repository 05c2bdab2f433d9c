"""A decoder that has learnt a person's ratings, and from them gives their chance of being right."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cyborg.arrays import Flags, Floats
from cyborg.decoding.default.calibration import shrunk_accuracy
from cyborg.decoding.trials import SUREST, Judgement, Trials
from cyborg.odds import logit, sigmoid

_OVERALL_WORTH = (
    8  # trials that the person's overall accuracy counts for, among high or low ratings
)


@dataclass(frozen=True)
class RatedJudgement(Judgement):
    """With the EEG's own log-odds that the rating was high."""

    rating_evidence: Floats


@dataclass(frozen=True)
class RatingModel:
    """P(right) = P(high) P(right | high) + P(low) P(right | low).

    So a person whose ratings say nothing of being right gets their base rate, however well those
    ratings are decoded.
    """

    inner: Any
    """Any engine's model, which has learnt high for right."""
    rates: Floats
    """The shares of right answers with a low rating, and with a high one."""

    def judge(self, trials: Trials) -> RatedJudgement:
        high = self.inner.judge(trials)
        with_rt = logit(high.p_correct)
        with_eeg = with_rt - high.rt_evidence
        base, eeg, whole = map(self._right, (with_eeg - high.eeg_evidence, with_eeg, with_rt))
        return RatedJudgement(sigmoid(whole), eeg - base, whole - eeg, high.eeg_evidence)

    def _right(self, odds_of_high: Floats) -> Floats:
        low, high = self.rates
        return logit(np.clip(low + (high - low) * sigmoid(odds_of_high), 1 - SUREST, SUREST))


def rates_of(high: Flags, correct: Flags, expected: float) -> Floats:
    """Return a RatingModel's `rates`, each shrunk towards the person's accuracy."""
    overall = shrunk_accuracy(correct, expected)
    right, count = (np.bincount(high, weights, 2) for weights in (correct, None))
    return np.asarray((right + _OVERALL_WORTH * overall) / (count + _OVERALL_WORTH))


def rating_evidence(judgement: Judgement) -> float | None:
    """Return that of a single trial, if its model has learnt ratings."""
    return float(judgement.rating_evidence[0]) if isinstance(judgement, RatedJudgement) else None
