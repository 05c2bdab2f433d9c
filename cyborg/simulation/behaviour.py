"""How simulated people judge, as plain functions of numbers or of arrays that broadcast.

A signal detection model: what makes a scene easier raises d-prime and leaves the
person's bias alone. All randomness comes in as arguments.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from cyborg.arrays import Flags, Floats
from cyborg.protocol.schedule import Item
from cyborg.protocol.simulation import Simulation
from cyborg.protocol.timeline import Timeline
from cyborg.protocol.trial import RatingScale

PUBLISHED_VIEWING_MS = 300.0
_RATES = (0.001, 0.999)
_RESPONSE_SPREAD = 0.25  # standard deviation of the log response time
RATING_MEAN, RATING_SD = 68, 18
_LEAST_D_PRIME = 0.3


def draw_rates(mean: float, sd: float, rng: np.random.Generator, people: int = 1) -> Floats:
    """Draw from the beta distribution with this mean and spread, or the nearest that exists."""
    if sd == 0:
        return np.full(people, mean)
    size = max(mean * (1 - mean) / sd**2 - 1, 0.5)
    return np.clip(rng.beta(mean * size, (1 - mean) * size, people), *_RATES)


def viewing_ms(line: Timeline, item: Item) -> float:
    """Return for how long the main scene is seen before the first answer: inf if self-paced."""
    line = line.drawn(line.listed(item.number))
    question, column = line.places("answer")[0], line.scenes[line.main_scene].image[0]
    looks = (scene for n, scene in line.scenes.items() if n < question and column in scene.image)
    return sum(scene.ms or math.inf for scene in looks)


def chance_right(
    settings: Simulation,
    rate: ArrayLike,
    viewing_ms: ArrayLike = PUBLISHED_VIEWING_MS,
    difficulty: ArrayLike = 0.0,
    effect: ArrayLike = 0.0,
) -> Floats:
    """`rate` is the person's sensitivity where the target is present, or else their specificity."""
    gain = _gain(settings, viewing_ms, difficulty)
    d_prime = max(ndtri(settings.sensitivity) + ndtri(settings.specificity), 0)
    chance: Floats = np.clip(ndtr(ndtri(rate) + (gain - 1) * d_prime / 2) + effect, 0, 1)
    return chance


def chance_at_level(
    settings: Simulation, rate: float, d_prime: float, viewing_ms: float, difficulty: float
) -> float:
    """The same for a staircase, whose hardest level must bring the most skilled near to chance.

    So the level scales the person's own `d_prime`, and not the average one.
    """
    gain = _gain(settings, viewing_ms, difficulty)
    return float(ndtr(ndtri(rate) + (gain * max(d_prime, _LEAST_D_PRIME) - d_prime) / 2))


def _gain(settings: Simulation, viewing_ms: ArrayLike, difficulty: ArrayLike) -> Floats:
    ceiling = settings.unhurried_gain
    gain = ceiling / (1 + (ceiling - 1) * PUBLISHED_VIEWING_MS / np.asarray(viewing_ms))
    return np.asarray(gain * 0.5 ** np.clip(difficulty, -10, 10))


def errs(settings: Simulation, chance: ArrayLike, scenes: ArrayLike, own: ArrayLike) -> Flags:
    """`scenes` and `own` are standard normal: one for each scene, and one for each answer."""
    shared = settings.shared_difficulty
    noise = math.sqrt(shared) * np.asarray(scenes) + math.sqrt(1 - shared) * np.asarray(own)
    wrong: Flags = noise > ndtri(chance)
    return wrong


def response_ms(settings: Simulation, unsure: ArrayLike, draws: ArrayLike) -> Floats:
    """People are `unsure` on an error, and when they give way. `draws` are standard normal."""
    median_ms = settings.response_ms + np.asarray(unsure) * settings.slower_when_wrong_ms
    return np.asarray(median_ms * np.exp(_RESPONSE_SPREAD * np.asarray(draws)), float)


def rating_percent(
    settings: Simulation, unsure: ArrayLike, draws: ArrayLike, insight: ArrayLike = 0.0
) -> Floats:
    """Return simulated ratings, from standard normal `draws`. They are lower where `unsure`."""
    mean = RATING_MEAN - np.asarray(unsure) * (settings.rating_drop_percent + np.asarray(insight))
    return np.asarray(mean + RATING_SD * np.asarray(draws), float)


def rating_shift(settings: Simulation, others_percent: ArrayLike) -> Floats:
    """Return how far ratings move among others who are this sure on average, or NaN if unknown."""
    pull = np.asarray(others_percent, float) - RATING_MEAN
    return np.asarray(settings.follows_confidence_share * np.nan_to_num(pull))


def rating_again(settings: Simulation, percent: ArrayLike, support: ArrayLike) -> Floats:
    """Return a rating after advice. `support` is above 0 where most of the others agreed."""
    return np.asarray(np.asarray(percent) + np.sign(support) * settings.rating_drop_percent, float)


def nearest_point(scale: RatingScale, percent: ArrayLike) -> Floats:
    """Return where on the scale a person who is this sure leaves it."""
    points = np.array(scale.points, float)
    return np.asarray(points[np.searchsorted((points[1:] + points[:-1]) / 2, percent)])


def after_advice(settings: Simulation, own: ArrayLike, lean: ArrayLike, draws: ArrayLike) -> Flags:
    """Return the answers of people whose own would be `own`. `draws` are uniform from 0 to 1.

    `lean` is how many more of the others' opinions say present than absent. A tie moves nobody.
    """
    follows = (np.asarray(lean) != 0) & (np.asarray(draws) < settings.follows_advice_share)
    return np.where(follows, np.asarray(lean) > 0, np.asarray(own, bool))
