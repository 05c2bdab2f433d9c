"""Refits as jobs, so that a live session can run them elsewhere."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cyborg.arrays import Samples
from cyborg.decoding import engines
from cyborg.decoding.interpolation import interpolation
from cyborg.decoding.montage import Montage
from cyborg.decoding.trials import Trials
from cyborg.plugins import PluginError
from cyborg.protocol.protocol import Decoder


@dataclass(frozen=True)
class Answer:
    """A click with its epoch."""

    trial: int
    epoch: Samples
    vote: bool
    rt_ms: float | None

    def without(self, bad: Collection[str], montage: Montage) -> "Answer":
        """Return it with each bad channel made up from its neighbours."""
        mixing = interpolation(montage, tuple(bad)) if bad else None
        return self if mixing is None else replace(self, epoch=mixing @ self.epoch)


def as_trials(answers: Sequence[Answer]) -> Trials:
    epochs = np.array([answer.epoch for answer in answers])
    return Trials.of(epochs, [each.rt_ms for each in answers], [each.vote for each in answers])


@dataclass(frozen=True)
class Fitted:
    seat: str
    trials: tuple[int, ...]
    model: engines.Model | None
    bad: tuple[str, ...] = ()
    failure: str | None = None


@dataclass(frozen=True)
class Refit:
    seat: str
    answers: tuple[Answer, ...]
    truths: tuple[bool, ...]
    montage: Montage
    settings: Decoder
    earlier: engines.Earlier | None = None
    bad: tuple[str, ...] = ()

    def run(self) -> Fitted:
        trials = as_trials([answer.without(self.bad, self.montage) for answer in self.answers])
        correct = trials.votes == np.array(self.truths)
        try:
            model = engines.fit(trials, correct, self.montage, self.settings, self.earlier)
        except PluginError as error:
            return Fitted(self.seat, (), None, failure=str(error))
        return Fitted(self.seat, tuple(answer.trial for answer in self.answers), model, self.bad)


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

    @property
    def failure(self) -> str | None:
        """Why no more models will come, if so."""
        return None

    def close(self) -> None:
        """Stop whatever runs the refits."""
