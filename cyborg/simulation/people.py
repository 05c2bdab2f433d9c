"""Simulated participants, with the published accuracies and errors that they partly share."""

import hashlib
import math
from dataclasses import dataclass

import numpy as np

from cyborg.protocol.schedule import Item
from cyborg.protocol.simulation import Simulation
from cyborg.simulation import behaviour


def generator(*names: object) -> np.random.Generator:
    """Return random numbers that depend on these names alone, not on what was drawn before."""
    return np.random.default_rng(list(hashlib.sha256(repr(names).encode()).digest()))


@dataclass(frozen=True)
class SimulatedAnswer:
    """What a simulated person says in one trial."""

    present: bool
    rt_ms: float
    rating_percent: float


class SimulatedPerson:
    """Right whenever their skill outweighs a scene's difficulty, which is partly everyone's."""

    def __init__(self, settings: Simulation, seed: int, seat: str) -> None:
        self._settings, self._seed, self._seat = settings, seed, seat
        rng, draw = generator(seed, seat, "person"), behaviour.draw_rates
        self.sensitivity = float(draw(settings.sensitivity, settings.sensitivity_sd, rng)[0])
        self.specificity = float(draw(settings.specificity, settings.specificity_sd, rng)[0])

    def answer(
        self,
        trial: int,
        item: Item,
        condition: str | None = None,
        viewing_ms: float = behaviour.PUBLISHED_VIEWING_MS,
    ) -> SimulatedAnswer:
        """Return what they would say on their own. A scene without a label counts as absent."""
        settings, rng = self._settings, generator(self._seed, self._seat, trial)
        rate = self.sensitivity if item.present else self.specificity
        effect = settings.effects.get(condition or "", 0.0)
        chance = behaviour.chance_right(
            settings, rate, viewing_ms, difficulty_of(settings, item), effect
        )
        of_scene = generator(self._seed, item.key).normal()
        wrong = bool(behaviour.errs(settings, chance, of_scene, rng.normal()))
        return SimulatedAnswer(
            present=bool(item.present) != wrong,
            rt_ms=float(behaviour.response_ms(settings, wrong, rng.normal())),
            rating_percent=float(behaviour.rating_percent(settings, wrong, rng.normal())),
        )

    def advised(self, trial: int, stage: int, own: SimulatedAnswer, lean: int) -> SimulatedAnswer:
        """Return what they say after advice; see `behaviour.after_advice`.

        Whoever gives way is as slow and as unsure as on an error, whatever the truth.
        """
        settings, rng = self._settings, generator(self._seed, self._seat, trial, stage)
        present = bool(behaviour.after_advice(settings, own.present, lean, rng.random()))
        gave_way = present != own.present
        rt_ms = float(behaviour.response_ms(settings, gave_way, rng.normal()))
        if not gave_way:
            return SimulatedAnswer(present, own.rt_ms if stage == 1 else rt_ms, own.rating_percent)
        rating = float(behaviour.rating_percent(settings, gave_way, rng.normal()))
        return SimulatedAnswer(present, rt_ms, rating)


def difficulty_of(settings: Simulation, item: Item) -> float:
    """Return the number in the manifest's column of difficulties, or 0 where it holds none."""
    number = item.number(settings.difficulty_column)
    return number if math.isfinite(number) else 0.0
