"""Simulated participants, with the published accuracies and errors that they partly share."""

import hashlib
import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from cyborg.protocol.forms import Question
from cyborg.protocol.schedule import Item
from cyborg.protocol.simulation import Simulation
from cyborg.simulation import behaviour

_FORM_SD = 0.1  # of a scale's length: between people, and again between items
_HARDEST, _EASIEST = 2.5, -4.0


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

    def __init__(self, settings: Simulation, seed: int, seat: str, visit: int = 1) -> None:
        """Another visit is the same person with other luck."""
        self._settings, self._seed, self._seat = settings, seed, seat
        self._luck = (seed, seat) if visit == 1 else (seed, seat, f"visit {visit}")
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
        settings, rng = self._settings, generator(*self._luck, trial)
        rate = self.sensitivity if item.present else self.specificity
        effect = settings.effects.get(condition or "", 0.0)
        chance = behaviour.chance_right(
            settings, rate, viewing_ms, difficulty_of(settings, item), effect
        )
        of_scene = generator(self._seed, item.key).normal()
        if item.height is not None:
            d_prime = float(ndtri(self.sensitivity) + ndtri(self.specificity))
            seen = viewing_ms, difficulty_of(settings, item)
            chance = np.clip(
                behaviour.chance_at_level(settings, rate, d_prime, *seen) + effect, 0, 1
            )
            of_scene = rng.normal()  # a level's pictures recur in many trials
        wrong = bool(behaviour.errs(settings, chance, of_scene, rng.normal()))
        insight = settings.insight_effects.get(condition or "", 0.0)
        return SimulatedAnswer(
            present=bool(item.present) != wrong,
            rt_ms=float(behaviour.response_ms(settings, wrong, rng.normal())),
            rating_percent=float(behaviour.rating_percent(settings, wrong, rng.normal(), insight)),
        )

    def advised(self, trial: int, stage: int, own: SimulatedAnswer, lean: int) -> SimulatedAnswer:
        """Return what they say after advice; see `behaviour.after_advice`.

        Whoever gives way is as slow and as unsure as on an error, whatever the truth.
        """
        settings, rng = self._settings, generator(*self._luck, trial, stage)
        present = bool(behaviour.after_advice(settings, own.present, lean, rng.random()))
        gave_way = present != own.present
        rt_ms = float(behaviour.response_ms(settings, gave_way, rng.normal()))
        if not gave_way:
            return SimulatedAnswer(present, own.rt_ms if stage == 1 else rt_ms, own.rating_percent)
        rating = float(behaviour.rating_percent(settings, gave_way, rng.normal()))
        return SimulatedAnswer(present, rt_ms, rating)

    def fill_in(
        self, part: int, name: str, place: int, item: Question, condition: str | None
    ) -> int:
        """Return their answer to a form's item. On scales they have a lasting lean of their own."""
        rng = generator(*self._luck, "form", part, place)
        if not item.scale:
            return item.values[
                generator(self._seed, self._seat, item.id).integers(len(item.values))
            ]
        points, effect = len(item.scale), self._settings.form_effects.get(condition or "", 0.0)
        lean = generator(self._seed, self._seat, name).normal()
        felt = (points + 1) / 2 + effect + _FORM_SD * (points - 1) * (lean + rng.normal())
        point = min(max(math.floor(felt + rng.random()), 1), points)  # rounded without a bias
        return points + 1 - point if item.reverse else point


def difficulty_of(settings: Simulation, item: Item) -> float:
    """Return the number in the manifest's column of difficulties, or else go by any level."""
    number = item.number(settings.difficulty_column)
    usual = 0.0 if item.height is None else _HARDEST + (_EASIEST - _HARDEST) * item.height
    return number if math.isfinite(number) else usual
