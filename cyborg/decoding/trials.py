"""What a decoder is given, and what it answers."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from cyborg.arrays import Flags, Floats, Samples

SUREST = 0.999  # a few hundred trials can justify no more


@dataclass(frozen=True)
class Trials:
    """Can be indexed like an array of trials, so scikit-learn can split it."""

    epochs: Samples
    """(trials, rows, samples), in microvolts."""
    rt_ms: Floats
    """NaN where unknown."""
    votes: Flags
    """Which button was pressed; all alike where unknown."""
    ratings: Floats | None = None
    """Only for learning them, with NaN where there is none."""

    @classmethod
    def of(cls, epochs: Any, rt_ms: Any = np.nan, votes: Any = False, ratings: Any = None) -> Self:
        epochs = np.asarray(epochs, np.float32)
        count = len(epochs)
        rated = None if ratings is None else np.array(ratings, float)
        return cls(epochs, np.full(count, rt_ms, float), np.full(count, votes, bool), rated)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.epochs.shape

    def __len__(self) -> int:
        return len(self.epochs)

    def __getitem__(self, which: Any) -> "Trials":
        ratings = None if self.ratings is None else self.ratings[which]
        return Trials(self.epochs[which], self.rt_ms[which], self.votes[which], ratings)


@dataclass(frozen=True)
class Judgement:
    """One value a trial. Evidence is in natural log-odds of a right answer; 0 says nothing."""

    p_correct: Floats
    eeg_evidence: Floats
    rt_evidence: Floats
