"""Refits as jobs, so that a live session can run them elsewhere, and the epochs that they take."""

import logging
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from cyborg.arrays import Samples
from cyborg.decoding import engines
from cyborg.decoding.physiology import places
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.decoding.trials import Trials
from cyborg.protocol.engines import Decoder
from cyborg.util.plugins import PluginError

_NEIGHBOURS = 4


@dataclass(frozen=True)
class ResponseEpoch:
    """A click with its epoch."""

    trial: int
    epoch: Samples
    vote: bool
    rt_ms: float | None
    dead: tuple[str, ...] = ()
    rating: float | None = None

    def without(self, bad: Collection[str], montage: Montage) -> "ResponseEpoch":
        """Return it with each bad channel, and each dead one, made up from its neighbours."""
        if not (left_out := tuple(sorted({*bad, *self.dead}))):
            return self
        return replace(self, epoch=interpolation(montage, left_out) @ self.epoch)


def mostly_dead_channels(answers: Sequence[ResponseEpoch], montage: Montage) -> tuple[str, ...]:
    """Return the rows that are dead in over half of these epochs.

    A model would take such a channel for a copy of its neighbours, and its real signal for an
    artefact. So it is left out of all that the model learns from and judges.
    """
    counts = Counter(name for answer in answers for name in answer.dead)
    rows = montage.channel_names[: len(montage.rows)]
    return tuple(name for name in rows if 2 * counts[name] > len(answers))


def as_trials(answers: Sequence[ResponseEpoch]) -> Trials:
    """Stack answers into the arrays that an engine takes."""
    epochs = np.array([answer.epoch for answer in answers])
    return Trials.of(epochs, *zip(*((a.rt_ms, a.vote, a.rating) for a in answers), strict=True))


@dataclass(frozen=True)
class Fitted:
    """The result of a refit. `trials` are those that the model has learnt from."""

    seat: str
    trials: tuple[int, ...]
    model: engines.Model | None
    bad: tuple[str, ...] = ()
    failure: str | None = None


@dataclass(frozen=True)
class Refit:
    """All that it takes to fit one seat's model again, in this process or another."""

    seat: str
    answers: tuple[ResponseEpoch, ...]
    truths: tuple[bool, ...]
    montage: Montage
    settings: Decoder
    earlier: engines.Earlier | None = None
    bad: tuple[str, ...] = ()

    def run(self) -> Fitted:
        """A failure is returned, not raised: it must cost no other seat its learning."""
        bad = tuple(dict.fromkeys((*self.bad, *mostly_dead_channels(self.answers, self.montage))))
        try:
            trials = as_trials([answer.without(bad, self.montage) for answer in self.answers])
            correct = trials.votes == np.array(self.truths)
            model = engines.fit(trials, correct, self.montage, self.settings, self.earlier)
        except Exception as error:
            return Fitted(self.seat, (), None, failure=failure_of(error))
        return Fitted(self.seat, tuple(answer.trial for answer in self.answers), model, bad)


def failure_of(error: Exception) -> str:
    """Word what an engine has raised for the operator, and log where it did."""
    logging.getLogger(__name__).warning("The decoder's engine failed.", exc_info=error)
    if isinstance(error, PluginError):
        return str(error)
    return f"the decoder failed ({type(error).__name__}; the session's logs say where)"


class Trainer:
    """Runs each refit on the spot, as a virtual clock allows."""

    def __init__(self) -> None:
        self._finished: list[Fitted] = []

    def submit(self, refit: Refit) -> None:
        self._finished.append(refit.run())

    def collect(self) -> list[Fitted]:
        """Return the refits that have finished since the last call."""
        finished, self._finished = self._finished, []
        return finished

    def close(self) -> None:
        """Stop whatever runs the refits."""


@lru_cache(maxsize=64)
def interpolation(montage: Montage, bad: tuple[str, ...]) -> Samples:
    """Return (rows, rows), in which a bad electrode is a mean of its nearest good ones.

    Where sites are unknown it is the mean of all, and a bad eye electrode is zero.
    """
    rows, scalp = len(montage.rows), len(montage.scalp)
    marked = montage.among(bad)[:rows]
    mixing = np.diag(~marked).astype(np.float32)
    good, where = np.flatnonzero(~marked[:scalp]), places(montage.row_sites[:scalp])
    for row in np.flatnonzero(marked[:scalp]) if len(good) else ():
        distances = np.linalg.norm(where[good] - where[row], axis=1)
        nearest = np.argsort(distances, kind="stable")[:_NEIGHBOURS]
        weights = 1 / np.maximum(distances[nearest], 1e-3)
        if np.isnan(weights).any():
            mixing[row, good] = 1 / len(good)
        else:
            mixing[row, good[nearest]] = weights / weights.sum()
    return mixing
