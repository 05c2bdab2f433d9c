"""Refits as jobs, so that a live session can run them elsewhere."""

from dataclasses import dataclass

import numpy as np

from cyborg.arrays import Samples
from cyborg.decoding import csp
from cyborg.decoding.montage import Montage
from cyborg.protocol.protocol import Decoder


@dataclass(frozen=True)
class Example:
    trial: int
    epoch: Samples
    correct: bool


@dataclass(frozen=True)
class Fitted:
    seat: str
    trials: tuple[int, ...]
    model: csp.CspModel | None


@dataclass(frozen=True)
class Refit:
    seat: str
    examples: tuple[Example, ...]
    montage: Montage
    settings: Decoder

    def run(self) -> Fitted:
        epochs = np.stack([example.epoch for example in self.examples])
        correct = np.array([example.correct for example in self.examples])
        model = csp.fit(epochs, correct, self.montage, self.settings)
        return Fitted(self.seat, tuple(example.trial for example in self.examples), model)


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
